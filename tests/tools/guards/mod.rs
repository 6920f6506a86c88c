//! What surrounds every call.

mod arguments;
mod gate;
mod interruptions;
mod listing;
mod policy;
mod spelling;

use forgeline_test_support::replay::Reply;

use crate::harness::World;

/// The recorded incidents, on a GoCD that takes any pause.
fn pausable() -> World {
    let world = World::incidents("admin");
    let paused = Reply::recorded("gocd/25.4.0/pipelines/pause");
    world.gocd.always("POST /go/api/pipelines/*/pause", paused);
    world
}
