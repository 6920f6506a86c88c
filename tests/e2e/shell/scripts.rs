//! What a script leans on: a wait's exit status, and a freeze of many pipelines.

use forgeline_test_support::matching::assert_holds;
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{Incidents, answer, assert_fails, words};

#[tokio::test]
async fn a_waits_exit_status_is_its_runs_result() {
    let world = Incidents::start();
    for (line, status, outcome) in [
        ("wait shop-build 4", 0, "failed"),
        (
            "wait shop-build 2 --exit-status --timeout-seconds 7200",
            0,
            "passed",
        ),
        ("wait shop-build 4 --exit-status", 1, "failed"),
        ("wait soak 1 --exit-status", 1, "cancelled"),
        ("wait shop-prod 2 --exit-status", 7, "needs_approval"),
        ("wait shop-prod 2 --stage plan --exit-status", 0, "passed"),
        (
            "wait never-run --exit-status --timeout-seconds 1",
            7,
            "not_started",
        ),
    ] {
        let output = world.launch.run(&words(line)).await;
        let printed: Value = serde_json::from_str(&output.stdout).unwrap();
        assert_eq!(
            (output.status, &printed["outcome"]),
            (status, &json!(outcome)),
            "{line}: {output:?}"
        );
    }
}

#[tokio::test]
async fn an_old_green_run_does_not_pass_while_the_branch_cannot_be_read() {
    let world = Incidents::start();
    let down = Reply::json(500, json!({ "message": "down" })).unchecked();
    world
        .forgejo
        .always("GET /api/v1/repos/*/*/git/commits/*", down);
    let output = world
        .launch
        .run(&words("wait docs-site --exit-status"))
        .await;
    assert!(
        output.status == 7 && output.stderr.contains("may lack the newest commits"),
        "{output:?}"
    );
}

#[tokio::test]
async fn a_rerun_waits_for_its_own_run() {
    let world = Incidents::start();
    let accepted = Reply::recorded("repairs/rerun/run-failed-jobs");
    world.gocd.script(
        "POST /go/api/stages/shop-build/4/test/1/run-failed-jobs",
        accepted,
    );
    world.forgejo.allow_unrecorded();
    let output = world
        .launch
        .run(&words(
            "stage rerun shop-build/4/test/1 --yes --wait --exit-status",
        ))
        .await;
    assert_eq!(
        (output.status, world.gocd.writes().len()),
        (1, 1),
        "{output:?}"
    );
    assert_holds(
        &serde_json::from_str(&output.stdout).unwrap(),
        json!({ "counter": 4, "outcome": "failed" }),
    );
}

#[tokio::test]
async fn a_freeze_takes_a_pattern_or_a_group_and_goes_on_past_a_refusal() {
    let world = Incidents::start();
    let paused = Reply::recorded("gocd/25.4.0/pipelines/pause");
    world.gocd.always("POST /go/api/pipelines/*/pause", paused);
    let guarded = world
        .launch
        .clone()
        .env("POLICY", "pipeline:shop-e2e=readonly");
    let output = guarded
        .run(&words("pipeline pause SHOP-* --cause freeze"))
        .await;
    let rows = json!([
        { "name": "shop-build", "result": "paused" },
        { "name": "shop-e2e", "result": "failed", "detail": "…policy…" },
        { "name": "shop-prod", "result": "paused" },
        { "name": "shop-staging", "result": "paused" },
    ]);
    assert_holds(
        &serde_json::from_str(&output.stdout).unwrap(),
        json!({ "ok": false, "pipelines": rows }),
    );
    assert_eq!(
        (output.status, world.gocd.writes().len()),
        (3, 3),
        "{output:?}"
    );

    let thaw = answer(
        world
            .launch
            .run(&words(
                "pipeline unpause nightly-* --group ops --only-mine --dry-run",
            ))
            .await,
    );
    assert_holds(
        &thaw,
        json!({ "pipelines": [{ "name": "nightly-report" }] }),
    );
    assert_fails(
        world
            .launch
            .run(&words("pipeline pause nope-* --cause x"))
            .await,
        4,
        "nothing was changed",
    );
    assert_fails(
        world.launch.run(&words("pipeline pause --cause x")).await,
        2,
        "--group",
    );
    assert_eq!(world.gocd.writes().len(), 3);
}
