//! The tools that replace gocd-mcp's, on what made it and others give wrong answers.

mod artifacts;
mod config;
mod errors;
mod history;
mod logs;
mod patch;
mod pipelines;
mod resources;
mod secrets;
mod templates;
mod writes;

use forgeline_registry::{Failure, FailureKind};
use forgeline_test_support::{recordings, replay::Reply};
use serde_json::Value;

/// A reply from the tour of GoCD 25.4.0.
fn recorded(name: &str) -> Reply {
    Reply::recorded(&format!("gocd/25.4.0/{name}"))
}

fn recorded_json(name: &str) -> Value {
    recordings::find(&format!("gocd/25.4.0/{name}"))
        .json()
        .clone()
}

/// One field of each item in a list, over all pages.
fn column(pages: &[Value], list: &str, field: &str) -> Vec<Value> {
    let items = pages.iter().flat_map(|page| page[list].as_array().unwrap());
    items.map(|item| item[field].clone()).collect()
}

#[track_caller]
fn assert_says(failure: &Failure, kind: FailureKind, parts: &[&str]) {
    assert_eq!(failure.kind, kind, "{failure}");
    for part in parts {
        assert!(
            failure.message.contains(part),
            "expected {part:?} in: {failure}"
        );
    }
}
