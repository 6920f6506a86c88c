//! The questions that join runs to changes, asked by a viewer.

mod compare;
mod diagnose;
mod diagnose_at_scale;
mod diagnose_causes;
mod diagnose_releases;
mod pasted;
mod prompts;
mod rewritten;
mod stale;
mod surprises;
mod trace;

use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use crate::harness::{Tools, World};

fn incidents() -> World {
    World::incidents("viewer")
}

/// Further incidents, with only the reads that their questions make.
fn releases() -> World {
    World::recorded_in("releases", "viewer")
}

/// Also holds the call to a count of requests to GoCD, to the size bound, and to `next` calls that are valid.
async fn ask(world: &World, tool: &str, arguments: Value, most_requests: usize) -> Value {
    world.gocd.clear_requests();
    let answer = world.call(tool, arguments).await;
    let sent: Vec<String> = world.gocd.requests().iter().map(|it| it.line()).collect();
    assert!(
        sent.len() <= most_requests,
        "{} requests: {sent:#?}",
        sent.len()
    );
    assert!(answer.to_string().len() <= 12_000);
    assert_eq!(
        answer.as_object().unwrap().keys().next().unwrap(),
        "verdict"
    );
    assert!(answer.get("truncated").is_none(), "{answer:#}");
    for next in answer["next"].as_array().unwrap() {
        let tool = world.registry.find(next["tool"].as_str().unwrap()).unwrap();
        let mut schema = Value::Object(tool.described().input_schema.as_ref().clone());
        schema["additionalProperties"] = false.into();
        assert!(jsonschema::is_valid(&schema, &next["arguments"]), "{next}");
    }
    answer
}

#[track_caller]
fn assert_reads(verdict: &str, has: &[&str], lacks: &[&str]) {
    for part in has {
        assert!(verdict.contains(part), "expected {part:?} in: {verdict}");
    }
    for part in lacks {
        assert!(!verdict.contains(part), "found {part:?} in: {verdict}");
    }
}

fn take_down(replay: &forgeline_test_support::replay::Replay) {
    replay.always("GET /**", Reply::json(503, json!({ "message": "Down." })));
}

/// The incidents, on a server that knows no forge.
fn without_forge() -> World {
    let world = incidents();
    let token = world.gocd.token("viewer");
    let tools = Tools::new("viewer", Some((world.gocd.url(), &token)), None);
    World { tools, ..world }.with(|options| options.forgejo_host_aliases.clear())
}

/// Makes the incidents' GoCD answer with a pipeline's recorded runs, changed.
fn edit_runs(world: &World, pipeline: &str, change: impl FnOnce(&mut Vec<Value>)) {
    let path = format!("/go/api/pipelines/{pipeline}/history");
    let reply = Reply::edited(&format!("incidents/gocd GET {path} as viewer"), |page| {
        change(page["pipelines"].as_array_mut().unwrap());
    });
    world.gocd.always(&format!("GET {path}"), reply);
}
