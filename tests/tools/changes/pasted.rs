//! A pull request or commit in place of a pipeline's name.

use forgeline_registry::FailureKind;
use forgeline_test_support::replay::Reply;
use serde_json::json;

use super::{ask, edit_runs, incidents};
use crate::harness::assert_holds;

#[tokio::test]
async fn a_change_stands_for_the_run_that_built_it_and_not_the_latest() {
    let world = incidents();
    let passed = "https://forge.example.com/acme/shop/pulls/1";
    let verdict = "acme/shop#1 \"Add a health page\" by dev2 is merged into main. In shop-build: passed in run 2. The latest run, 4: failed at test. …";
    for (tool, expected) in [
        (
            "diagnose_pipeline",
            json!({ "run": { "counter": 2 }, "failed_jobs": [] }),
        ),
        ("compare_runs", json!({ "to": { "counter": 2 } })),
        ("explain_blocked", json!({ "run": { "counter": 2 } })),
        ("wait_for_run", json!({ "counter": 2, "outcome": "passed" })),
    ] {
        let answer = ask(&world, tool, json!({ "name": passed }), 10).await;
        assert_holds(&answer, expected);
        assert_holds(&answer, json!({ "verdict": verdict }));
    }
    let answer = ask(
        &world,
        "diagnose_pipeline",
        json!({ "name": "acme/shop#3" }),
        11,
    )
    .await;
    assert_holds(
        &answer,
        json!({ "run": { "counter": 4 }, "first_red": { "counter": 3 } }),
    );
    let chosen = json!({ "name": passed, "counter": 3 });
    let answer = ask(&world, "diagnose_pipeline", chosen, 11).await;
    assert_holds(&answer, json!({ "run": { "counter": 3 } }));
}

#[tokio::test]
async fn an_open_pull_request_is_not_given_the_failure_of_main() {
    let world = incidents();
    for tool in [
        "diagnose_pipeline",
        "compare_runs",
        "explain_blocked",
        "wait_for_run",
    ] {
        let failure = world.fail(tool, json!({ "name": "acme/shop#4" })).await;
        assert_eq!(failure.kind, FailureKind::NotFound);
        assert_holds(
            &failure.message.into(),
            json!(
                "…is open, and not merged. No pipeline that you can see builds it. In shop-build: not reached: it is not on the branch main."
            ),
        );
    }
}

#[tokio::test]
async fn a_change_that_no_run_has_taken_is_never_given_an_older_runs_result() {
    let world = incidents();
    edit_runs(&world, "shop-build", |runs| drop(runs.drain(..2)));
    let name = json!({ "name": "acme/shop#3" });
    for tool in ["diagnose_pipeline", "compare_runs"] {
        let failure = world.fail(tool, name.clone()).await;
        assert!(failure.message.contains("no run here has taken it"));
    }
    let look = json!({ "name": "acme/shop#3", "timeout_seconds": 0 });
    let expected = json!({ "outcome": "not_started", "next": [{ "tool": "explain_blocked" }, { "arguments": name }] });
    assert_holds(&ask(&world, "wait_for_run", look, 5).await, expected);
}

#[tokio::test]
async fn a_wait_for_a_change_passes_over_a_new_run_that_lacks_it() {
    let world = incidents();
    let path = "/go/api/pipelines/shop-build/history";
    // Run 2 passed without the change; run 3 has it.
    for newest in [1, 2, 2] {
        let page = Reply::edited(&format!("incidents/gocd GET {path} as viewer"), |page| {
            drop(
                page["pipelines"]
                    .as_array_mut()
                    .unwrap()
                    .drain(..4 - newest),
            );
        });
        world.gocd.script(&format!("GET {path}"), page);
    }
    let answer = world
        .call("wait_for_run", json!({ "name": "acme/shop#3" }))
        .await;
    assert_holds(&answer, json!({ "outcome": "failed", "counter": 4 }));
}
