//! The repairs, and the questions about what runs and what does not.

mod blocked;
mod overview;
mod stages;
mod trigger;
mod waiting;

use forgeline_test_support::replay::{Replay, Reply};
use serde_json::Value;

use crate::harness::{Tools, World, lend_gocd_reads};

/// A GoCD alone, and the tools as one of its users.
fn over(gocd: Replay, user: &str) -> (Replay, Tools) {
    lend_gocd_reads(&gocd);
    let tools = Tools::new(user, Some((gocd.url(), &gocd.token(user))), None);
    (gocd, tools)
}

/// A second recorded server, on which every pipeline is stuck in its own way.
fn gridlock(user: &str) -> (Replay, Tools) {
    over(Replay::gocd_in("gridlock"), user)
}

/// Makes the incidents' GoCD answer a read with its recording, changed.
fn edit(world: &World, path: &str, user: &str, change: impl FnOnce(&mut Value)) {
    let reply = Reply::edited(&format!("incidents/gocd GET {path} as {user}"), change);
    world.gocd.always(&format!("GET {path}"), reply);
}

/// One field of each item of a list.
fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    let items = list.as_array().into_iter().flatten();
    items.map(|item| item[field].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in: {text}");
    }
}
