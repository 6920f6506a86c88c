//! An ordinary estate: a release branch, a monorepo, rollbacks, a renamed repository and edited configs.

mod agreement;
mod blocked;
mod changes;
mod guards;

use serde_json::{Value, json};

use crate::harness::World;

fn estate(user: &str) -> World {
    World::recorded_in("delivery", user)
}

async fn ask(user: &str, tool: &str, name: &str) -> Value {
    estate(user).call(tool, json!({ "name": name })).await
}

#[track_caller]
fn assert_says(text: &Value, has: &[&str], lacks: &[&str]) {
    let text = text
        .as_str()
        .map_or_else(|| text.to_string(), str::to_owned);
    for part in has {
        assert!(text.contains(part), "expected {part:?} in: {text}");
    }
    for part in lacks {
        assert!(!text.contains(part), "found {part:?} in: {text}");
    }
}
