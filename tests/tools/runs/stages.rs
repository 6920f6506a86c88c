//! The guards of run_stage, rerun_jobs, cancel_stage and unlock_pipeline.

use forgeline_registry::FailureKind;
use forgeline_test_support::replay::{Replay, Reply};
use serde_json::{Value, json};

use super::{assert_says, edit, gridlock, over};
use crate::harness::{Tools, World, assert_holds, lend_seen_commits};

/// The arguments that name `pipeline/counter/stage`, with or without `/attempt`.
fn at(locator: &str) -> Value {
    let keys = ["pipeline", "pipeline_counter", "stage", "stage_counter"];
    keys.into_iter().zip(locator.split('/')).collect()
}

fn with(mut arguments: Value, key: &str, value: Value) -> Value {
    arguments[key] = value;
    arguments
}

/// A real call is refused and sends no write, and a dry run foresees the same.
async fn assert_refused(
    gocd: &Replay,
    tools: &Tools,
    tool: &str,
    arguments: Value,
    parts: &[&str],
) {
    let failure = tools.fail(tool, arguments.clone()).await;
    assert_eq!(failure.kind, FailureKind::Refused, "{failure}");
    assert_says(&failure.message, parts);
    let rehearsed = tools
        .call(tool, with(arguments, "dry_run", true.into()))
        .await;
    assert_says(rehearsed["refusal"].as_str().unwrap(), &[&failure.message]);
    assert_eq!(gocd.writes().len(), 0);
}

/// Exactly these guards stand in the way: each alone still refuses, and without them the write goes.
async fn assert_guarded(world: &World, tool: &str, arguments: Value, guards: &[&str], part: &str) {
    assert_refused(
        &world.gocd,
        world,
        tool,
        arguments.clone(),
        &[part, &format!("{guards:?}")],
    )
    .await;
    let all = [
        "repeat",
        "superseded_attempt",
        "older_run",
        "failed_predecessor",
    ];
    for guard in guards {
        let others: Vec<&str> = all.into_iter().filter(|other| other != guard).collect();
        let arguments = with(arguments.clone(), "allow", others.into());
        assert_refused(&world.gocd, world, tool, arguments, &[guard]).await;
    }
    let allowed = with(
        with(arguments, "allow", guards.into()),
        "dry_run",
        true.into(),
    );
    let answer = world.call(tool, allowed).await;
    assert_holds(
        &answer,
        json!({ "refusal": null, "request": { "method": "POST" } }),
    );
    assert_says(&answer["warnings"].to_string(), &[part]);
}

#[tokio::test]
async fn each_guard_refuses_until_it_is_lifted() {
    let world = World::incidents("admin");
    let chosen = with(at("shop-build/4/test/1"), "jobs", json!(["lint", "unit"]));
    for (tool, arguments, guards, part) in [
        (
            "run_stage",
            at("shop-prod/1/deploy"),
            &["repeat"][..],
            "shop-prod/1/deploy/1 passed, started by admin",
        ),
        (
            "run_stage",
            at("shop-staging/1/deploy"),
            &["repeat", "older_run"],
            "shop-staging/2/deploy/1 passed",
        ),
        (
            "run_stage",
            at("shop-build/4/package"),
            &["failed_predecessor"],
            "shop-build/4/test/1 failed",
        ),
        (
            "run_stage",
            at("shop-build/2/test"),
            &["repeat"],
            "run again, though shop-build/2/package/1 passed",
        ),
        (
            "rerun_jobs",
            at("shop-e2e/2/browser/1"),
            &["superseded_attempt"],
            "superseded by attempt 2, which passed",
        ),
        ("rerun_jobs", chosen, &["repeat"], "lint already passed"),
    ] {
        assert_guarded(&world, tool, arguments, guards, part).await;
    }
}

#[tokio::test]
async fn what_is_in_order_passes_the_guards() {
    let world = World::incidents("admin");
    let instances = with(
        with(at("shop-e2e/3/BROWSER/1"), "jobs", json!(["suite"])),
        "allow",
        json!(["repeat"]),
    );
    let all =
        json!({ "jobs": ["suite-runInstance-1", "suite-runInstance-2", "suite-runInstance-3"] });
    for (tool, arguments, request) in [
        (
            "run_stage",
            at("shop-prod/2/deploy"),
            json!({ "path": "/go/api/stages/shop-prod/2/deploy/run" }),
        ),
        // Run 4 is newer, but it failed too.
        (
            "rerun_jobs",
            at("shop-build/3/test/1"),
            json!({ "path": "…/shop-build/3/test/1/run-failed-jobs" }),
        ),
        (
            "rerun_jobs",
            at("db-migrate/1/migrate/1"),
            json!({ "path": "…/run-failed-jobs" }),
        ),
        (
            "rerun_jobs",
            instances,
            json!({ "path": "…/browser/1/run-selected-jobs", "body": all }),
        ),
    ] {
        let answer = world
            .call(tool, with(arguments, "dry_run", true.into()))
            .await;
        assert_holds(&answer, json!({ "refusal": null, "request": request }));
    }
}

#[tokio::test]
async fn a_new_run_on_old_revisions_is_older_but_a_rebased_commit_is_not() {
    let old = "repairs/order/old-revisions";
    let (gocd, tools) = over(Replay::of(&[old]), "operator");
    lend_seen_commits(&gocd, old, |commits| drop(commits.remove(0)));
    assert_refused(
        &gocd,
        &tools,
        "run_stage",
        at("shop/3/deploy"),
        &["shop/2/deploy/1 passed, and run 3 would take back"],
    )
    .await;
    let rebased = "repairs/order/old-author-date";
    let (gocd, tools) = over(Replay::of(&[rebased]), "operator");
    lend_seen_commits(&gocd, rebased, |_| {});
    let answer = tools
        .call(
            "run_stage",
            with(at("shop/4/deploy"), "dry_run", true.into()),
        )
        .await;
    assert_holds(
        &answer,
        json!({ "refusal": null, "warnings": ["…", "…was rewritten…", "…is still on its branch…"] }),
    );
}

#[tokio::test]
async fn a_newer_run_counts_though_only_an_earlier_attempt_passed() {
    let world = World::incidents("admin");
    edit(
        &world,
        "/go/api/pipelines/shop-staging/history",
        "admin",
        |history| {
            let stage = &mut history["pipelines"][0]["stages"][0];
            (stage["counter"], stage["status"]) = ("2".into(), "Failed".into());
        },
    );
    let guards = ["repeat", "older_run"];
    assert_guarded(
        &world,
        "run_stage",
        at("shop-staging/1/deploy"),
        &guards,
        "shop-staging/2/deploy/1 passed",
    )
    .await;
}

#[tokio::test]
async fn the_same_revisions_are_no_step_back() {
    let world = World::incidents("admin");
    assert_guarded(
        &world,
        "run_stage",
        at("shop-e2e/1/browser"),
        &["repeat"],
        "already ran",
    )
    .await;
}

#[tokio::test]
async fn what_gocd_would_refuse_is_foreseen() {
    let world = World::incidents("operator");
    for (tool, arguments, part) in [
        (
            "run_stage",
            at("shop-prod/2/deploy"),
            "You may not operate `deploy`",
        ),
        (
            "rerun_jobs",
            at("soak/2/soak/1"),
            "soak/2/soak/1 has not finished",
        ),
        (
            "rerun_jobs",
            at("soak/1/soak/1"),
            "soak/2/soak/1 has not finished, and a stage goes in one run at a time",
        ),
        (
            "rerun_jobs",
            at("shop-e2e/2/browser/2"),
            "No job of shop-e2e/2/browser/2 failed",
        ),
        (
            "rerun_jobs",
            at("shop-build/4/package/1"),
            "has not run in shop-build/4",
        ),
        (
            "cancel_stage",
            at("shop-build/4/test/1"),
            "has ended (it failed)",
        ),
        (
            "cancel_stage",
            at("shop-build/4/package/1"),
            "has not started",
        ),
        (
            "cancel_stage",
            at("soak/2/soak/2"),
            "stage `soak` with stage_counter 1",
        ),
        (
            "unlock_pipeline",
            json!({ "name": "shop-build" }),
            "is not locked",
        ),
        (
            "unlock_pipeline",
            json!({ "name": "db-migrate", "counter": 2 }),
            "held by run 1",
        ),
    ] {
        assert_refused(&world.gocd, &world, tool, arguments, &[part]).await;
    }
    let (gocd, tools) = gridlock("operator");
    assert_refused(
        &gocd,
        &tools,
        "run_stage",
        at("schema/2/verify"),
        &["locked by run 1"],
    )
    .await;
}

#[tokio::test]
async fn cancelling_a_replaced_attempt_names_the_live_one() {
    let (gocd, tools) = over(Replay::of(&["repairs/rerun/after"]), "operator");
    assert_refused(
        &gocd,
        &tools,
        "cancel_stage",
        at("flaky/1/test/1"),
        &["stage `test` with stage_counter 2"],
    )
    .await;
}

#[tokio::test]
async fn asking_twice_deploys_once() {
    let (gocd, tools) = over(
        Replay::of(&["repairs/approve/run", "repairs/approve/after"]),
        "operator",
    );
    for history in ["history", "history-deploying", "history-again"] {
        gocd.script(
            "GET /go/api/pipelines/release/history",
            Reply::recorded(&format!("repairs/approve/{history}")),
        );
    }
    let queued = Reply::recorded("incidents/gocd GET /go/api/stages/ios-build/1/build/1");
    gocd.always("GET /go/api/stages/release/2/deploy/1", queued);
    tools.call("run_stage", at("release/2/deploy")).await;
    for part in ["has not finished", "already ran"] {
        assert_says(
            &tools
                .fail("run_stage", at("release/2/deploy"))
                .await
                .message,
            &[part],
        );
    }
    assert_eq!(gocd.writes().len(), 1);
}

#[tokio::test]
async fn a_failed_look_afterwards_does_not_hide_the_write() {
    let (gocd, tools) = over(
        Replay::of(&["repairs/approve/history", "repairs/approve/run"]),
        "operator",
    );
    gocd.always("GET /go/api/pipelines/release/2", Reply::empty(502));
    let answer = tools.call("run_stage", at("release/2/deploy")).await;
    assert_holds(
        &answer,
        json!({ "ok": true, "locator": null, "detail": "…Don't repeat the call.", "next": [{ "tool": "wait_for_run" }] }),
    );
}

#[tokio::test]
async fn a_wrong_name_is_met_with_the_right_ones() {
    let world = World::incidents("admin");
    for (tool, arguments, part) in [
        ("run_stage", at("shop-prod/2/deplo"), "`plan`, `deploy`"),
        (
            "rerun_jobs",
            at("shop-build/4/test/2"),
            "the latest attempt is 1",
        ),
        (
            "rerun_jobs",
            with(at("shop-build/4/test/1"), "jobs", json!(["units"])),
            "Did you mean `unit`?",
        ),
    ] {
        assert_says(&world.fail(tool, arguments).await.message, &[part]);
    }
}
