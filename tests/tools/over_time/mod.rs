//! Trends, deployments, published statuses and unseen pushes, on 24 recorded runs of `cart-build`.
//!
//! There, `unit` flakes in runs 4, 11, 17 and 24, `browser` fails on one agent, `image` is slower from
//! run 14, and `scan` is broken from run 21. `cart-prod` and `cart-docs` were each rolled back.

mod deployments;
mod publish;
mod pushes;
mod trends;

use forgeline_test_support::{recordings, replay::Reply};
use serde_json::Value;

use crate::harness::World;

fn cart() -> World {
    World::recorded_in("trends", "viewer")
}

fn recorded(path: &str) -> &'static Value {
    recordings::find(&format!("trends/gocd GET {path}")).json()
}

/// Makes GoCD answer a read with its recording, changed.
fn edit(world: &World, path: &str, change: impl FnOnce(&mut Value)) {
    let reply = Reply::edited(&format!("trends/gocd GET {path}"), change);
    world.gocd.always(&format!("GET {path}"), reply);
}
