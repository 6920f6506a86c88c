use forgeline_registry::FailureKind;
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{ask, edit_runs, incidents, releases, take_down, without_forge};
use crate::harness::{World, assert_holds};

async fn trace(world: &World, change: &str, most_requests: usize) -> Value {
    ask(
        world,
        "trace_change",
        json!({ "repository": change }),
        most_requests,
    )
    .await
}

fn pipeline<'a>(answer: &'a Value, name: &str) -> &'a Value {
    let mut pipelines = answer["pipelines"].as_array().unwrap().iter();
    pipelines.find(|it| it["name"] == name).unwrap()
}

#[tokio::test]
async fn each_recorded_pull_request_is_where_it_really_is() {
    let world = incidents();
    let stopped = "…It stopped at a failure in shop-build (run 4: failed at test). It has not reached shop-prod (production) and shop-staging (staging).";
    for (number, verdict, most_requests) in [
        (
            1,
            "…It waits in shop-prod (production; run 2: waiting for approval of deploy, after passing plan). It has passed shop-staging (staging) and shop-build.",
            7,
        ),
        (2, stopped, 5),
        (3, stopped, 5),
        (4, "…is open, and not merged. No pipeline has built it.…", 4),
    ] {
        let answer = trace(&world, &format!("acme/shop#{number}"), most_requests).await;
        assert_holds(&answer, json!({ "verdict": verdict, "unchecked": [] }));
    }
}

#[tokio::test]
async fn ssh_and_scp_materials_are_found_under_another_pipelines_name() {
    let world = incidents();
    let expected = json!({ "pipelines": [
        { "name": "billing-lib", "status": "passed" },
        { "name": "invoices", "upstream": ["billing-lib"], "status": "failed" },
    ] });
    let answer = trace(
        &world,
        "https://forge.example.com/ACME/billing/pulls/1/files",
        5,
    )
    .await;
    assert_holds(&answer, expected);
    let expected = json!({ "pipelines": [{ "name": "invoices", "status": "passed", "summary": "Passed in run 1. The latest run, 2: failed at test" }] });
    assert_holds(&trace(&world, "acme/invoices@main", 4).await, expected);
}

#[tokio::test]
async fn a_commit_that_no_run_built_by_itself_is_in_a_later_one() {
    let world = incidents();
    let answer = trace(&world, "acme/shop@4d105e4", 7).await;
    assert_holds(
        pipeline(&answer, "shop-prod"),
        json!({ "status": "passed", "first_run": 1 }),
    );
    let answer = trace(&world, "acme/ops@main", 26).await;
    let expected =
        json!({ "first_run": 1, "summary": "Passed in run 1, and is in run 23, the last to pass" });
    assert_holds(pipeline(&answer, "nightly-report"), expected);
    assert_holds(
        pipeline(&answer, "never-run"),
        json!({ "status": "pending" }),
    );
}

#[tokio::test]
async fn a_runs_address_stands_for_the_commit_that_it_built() {
    let world = incidents();
    let page = format!(
        "{}/go/pipelines/value_stream_map/shop-prod/2",
        world.gocd.url()
    );
    assert_holds(
        &trace(&world, &page, 7).await,
        json!({ "change": { "pull_request": 1 } }),
    );
}

#[tokio::test]
async fn a_merged_change_that_no_run_has_taken_is_pending() {
    let world = incidents();
    edit_runs(&world, "shop-build", |runs| drop(runs.drain(..2)));
    let expected = json!({
        "pipelines": [{ "status": "pending", "summary": "It is on the branch main, but no run here has taken it; a filter may be the reason…" }, "…"],
        "next": [{ "tool": "explain_blocked" }],
    });
    assert_holds(&trace(&world, "acme/shop#3", 6).await, expected);
}

#[tokio::test]
async fn either_service_down_leaves_the_others_half() {
    let down = incidents();
    take_down(&down.forgejo);
    for world in [down, without_forge()] {
        let expected = json!({
            "verdict": "…this rests on GoCD's order of commits.",
            "pipelines": [{ "status": "passed" }, { "status": "passed" }, { "status": "waiting" }],

        });
        let answer = trace(&world, "acme/shop#1", 8).await;
        assert!(
            answer["unchecked"]
                .to_string()
                .contains("The change on the forge")
        );
        assert_holds(&answer, expected.clone());
        assert_holds(&trace(&world, "acme/shop@a774370", 8).await, expected);
        let unknown = world.fail("trace_change", json!({ "repository": "acme/shop#4" }));
        assert!(unknown.await.message.contains("does not show the change"));
    }
    let world = incidents();
    take_down(&world.gocd);
    let expected = json!({
        "verdict": "…is merged into main. GoCD could not be asked…",
        "change": { "author": "dev2" },
        "unchecked": ["The pipelines: …"],
    });
    assert_holds(&trace(&world, "acme/shop#1", 2).await, expected);
}

#[tokio::test]
async fn what_could_not_be_checked_is_never_not_built() {
    let world = incidents();
    let broken = Reply::json(500, json!({ "message": "" }));
    world
        .forgejo
        .always("GET /api/v1/repos/acme/shop/commits", broken);
    let answer = trace(&world, "acme/shop#2", 7).await;
    assert_holds(
        &answer,
        json!({ "pipelines": [{ "status": "unknown" }, "…"] }),
    );

    let world = incidents().with(|options| options.forgejo_host_aliases.clear());
    let expected = json!({ "verdict": "…But see `unchecked`.", "unchecked": ["…add it to FORGEJO_HOST_ALIASES."] });
    assert_holds(&trace(&world, "acme/shop#1", 5).await, expected);
}

#[tokio::test]
async fn a_change_must_be_named_once_and_exist() {
    let world = incidents();
    for (arguments, kind) in [
        (json!({ "repository": "acme/shop" }), FailureKind::Usage),
        (
            json!({ "repository": "acme/shop#1", "number": 2 }),
            FailureKind::Usage,
        ),
        (
            json!({ "repository": "acme/shop", "number": 99 }),
            FailureKind::NotFound,
        ),
        (
            json!({ "repository": "acme/shop", "commit": "0000000" }),
            FailureKind::NotFound,
        ),
    ] {
        assert_eq!(world.fail("trace_change", arguments).await.kind, kind);
    }
}

#[tokio::test]
async fn a_squashed_commit_is_followed_through_fan_in_to_production() {
    let answer = trace(&releases(), "changes/web@1851320bd7", 14).await;
    assert_holds(
        &answer,
        json!({ "verdict": "Not certain: could not check the runs of web-audit, and 2 more (see `unchecked`). 1851320bd7 is part of changes/web#1 \"Add a basket\" by dev2, which is merged into main by a squash or rebase…", "change": { "pull_request": 1 } }),
    );
    for (name, expected) in [
        (
            "web-prod",
            json!({ "status": "passed", "first_run": 2, "upstream": ["web-staging", "web-scan"] }),
        ),
        (
            "web-docs",
            json!({ "status": "pending", "summary": "…the pipeline is paused" }),
        ),
        (
            "web-release",
            json!({ "status": "not_reached", "summary": "Not reached…" }),
        ),
        (
            "web-mixed",
            json!({ "summary": "…Only in part: web-release/1/build/1 lacks it" }),
        ),
    ] {
        assert_holds(pipeline(&answer, name), expected);
    }
}

#[tokio::test]
async fn a_rollback_and_a_force_push_are_noticed() {
    let world = releases();
    let answer = trace(&world, "changes/web#2", 14).await;

    let expected = json!({ "status": "rolled_back", "summary": "Passed in run 3, but run 2 passed after that without it…" });
    assert_holds(pipeline(&answer, "web-prod"), expected);
    let answer = trace(&world, "changes/cli#1", 5).await;
    assert_holds(
        pipeline(&answer, "cli-build"),
        json!({ "summary": "Passed in run 2. The latest run, 3, without it: failed at test" }),
    );
}
