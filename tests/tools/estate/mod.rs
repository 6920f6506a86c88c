//! Environments, templates and config repositories, on a GoCD 25.4.0 that has all three.

mod config_repo;
mod environments;
mod find;

use crate::harness::World;

fn estate(user: &str) -> World {
    World::recorded_in("estate", user)
}
