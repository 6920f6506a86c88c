//! A run is named alike in every tool: by `name` and `counter`, or by a locator.

use forgeline_registry::{FailureKind, TOOLS};
use serde_json::json;

use crate::harness::World;

fn incidents() -> World {
    World::recorded_in("incidents", "admin")
}

#[test]
fn every_tool_that_names_a_run_takes_name_and_counter() {
    for tool in TOOLS {
        let names = Vec::from_iter(tool.inputs.iter().map(|it| it.alias.unwrap_or(it.name)));
        assert!(!names.contains(&"pipeline_counter"), "{}", tool.name);
        assert!(
            !names.contains(&"counter") || names.contains(&"name"),
            "{}",
            tool.name
        );
    }
}

#[tokio::test]
async fn each_spelling_makes_the_same_call() {
    let world = incidents();
    let page = format!(
        "{}/go/tab/build/detail/shop-build/4/test/1/unit",
        world.gocd.url()
    );
    let mut answers = Vec::new();
    for mut arguments in [
        json!({ "pipeline": "shop-build", "pipeline_counter": 4, "stage": "test", "stage_counter": 1, "jobs": ["unit"] }),
        json!({ "name": "shop-build", "counter": 4, "stage": "test", "stage_counter": 1, "jobs": ["unit"] }),
        json!({ "name": "shop-build/4", "counter": "4", "stage": "test", "stage_counter": 1, "jobs": ["unit"], "pipeline": null }),
        json!({ "name": "shop-build/4/test/1/unit" }),
        json!({ "pipeline": page }),
    ] {
        arguments["dry_run"] = true.into();
        answers.push(world.call("rerun_jobs", arguments).await);
    }
    assert_eq!(
        answers[0]["request"]["path"],
        "/go/api/stages/shop-build/4/test/1/run-selected-jobs"
    );
    assert!(answers.iter().all(|it| *it == answers[0]), "{answers:#?}");
}

#[tokio::test]
async fn spellings_that_disagree_or_name_too_much_send_nothing() {
    let world = incidents();
    for (tool, arguments, mistake) in [
        (
            "run_stage",
            json!({ "name": "a/1/s", "counter": 2 }),
            "says 1",
        ),
        (
            "run_stage",
            json!({ "name": "a", "pipeline": "b", "counter": 1, "stage": "s" }),
            "Give one of them",
        ),
        (
            "run_stage",
            json!({ "name": "a/latest/s" }),
            "`counter` is required",
        ),
        (
            "cancel_stage",
            json!({ "name": "a/1/s/1/job" }),
            "names a job",
        ),
        (
            "comment_on_pipeline",
            json!({ "name": "a/1/s", "comment": "x" }),
            "names a stage",
        ),
        (
            "unlock_pipeline",
            json!({ "name": "../1" }),
            "names no pipeline",
        ),
    ] {
        let failure = world.fail(tool, arguments).await;
        assert!(
            failure.kind == FailureKind::Usage && failure.message.contains(mistake),
            "{tool}: {failure}"
        );
    }
    assert!(world.gocd.requests().is_empty());
}
