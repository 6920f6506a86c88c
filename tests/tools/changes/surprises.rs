//! Incidents whose likeliest reading is wrong.

use forgeline_test_support::replay::Reply;
use serde_json::json;

use super::{ask, assert_reads, edit_runs, incidents, take_down};
use crate::harness::{World, assert_holds};

fn surprises(user: &str) -> World {
    World::recorded_in("surprises", user)
}

async fn verdict(tool: &str, argument: &str, text: &str) -> String {
    let answer = ask(&surprises("viewer"), tool, json!({ argument: text }), 30).await;
    answer["verdict"].as_str().unwrap().to_owned()
}

async fn diagnosis(name: &str) -> String {
    verdict("diagnose_pipeline", "name", name).await
}

async fn trace(change: &str) -> String {
    verdict("trace_change", "repository", change).await
}

#[tokio::test]
async fn jobs_that_go_red_together_each_get_their_own_suspect() {
    let guess =
        "3 changes came with it. The likeliest, as a guess from their files, is acme/three-jobs";
    let own = [
        &*format!("For pack: {guess}#3"),
        &format!("For py: {guess}#2"),
        "the failed test is adds",
    ];
    assert_reads(&diagnosis("three-jobs").await, &own, &[]);
}

#[tokio::test]
async fn a_test_that_failed_in_the_last_green_too_is_not_the_failure() {
    let verdict = diagnosis("three-jobs/3/test/1/pack").await;
    assert_reads(
        &verdict,
        &["tar: missing", "#3 \"Pack\""],
        &["test_quarantined"],
    );
}

#[tokio::test]
async fn each_cause_is_named_for_what_it_is() {
    for (name, has, lacks) in [
        (
            "renamed",
            "Red since run 2; the last green is 1. The only code change",
            "is new",
        ),
        (
            "renamed-job",
            "Red since run 2; the last green is 1. The only code change",
            "is new",
        ),
        (
            "switched",
            "went from the branch main to release",
            "same revisions",
        ),
        (
            "go-build",
            "saying \"pkg/cart/cart.go:12:9: undefined",
            "\"FAIL",
        ),
        (
            "rolled",
            "But run 1 failed at a stage that no run has passed since",
            "suspect",
        ),
        ("mono-api", "is acme/mono#2 \"Api change\"", "Web deps"),
        (
            "merge-edit",
            "\"Merge side\" by dev3: it changes app.txt",
            "documentation",
        ),
        (
            "defined",
            "Its config comes from acme/definitions",
            "same revisions",
        ),
        ("fetch", "Unsuccessful response '404'", "notify failed"),
        (
            "templated",
            "KEY is secure in only one of the two",
            "oneoffsecret",
        ),
        (
            "acme/smoke#1",
            "Run 2 had it earlier, and failed. smoke/2 failed at smoke",
            "No job",
        ),
    ] {
        assert_reads(&diagnosis(name).await, &[has], &[lacks]);
    }
}

#[tokio::test]
async fn a_branch_that_never_got_a_change_does_not_make_it_partial() {
    assert_reads(
        &trace("acme/two-branches#1").await,
        &["It has passed"],
        &["in part"],
    );
}

/// The titles of the reverts are all the same.
#[tokio::test]
async fn without_the_forge_a_revert_is_known_by_the_commit_that_it_names() {
    for (number, has, lacks) in [
        (1, "It has passed", "reverts"),
        (2, "879b185410 reverts it", "passed"),
    ] {
        let world = surprises("viewer");
        take_down(&world.forgejo);
        let history = "surprises/gocd GET /go/api/pipelines/same-title/history";
        let seen = Reply::edited(history, |page| {
            let runs = page["pipelines"].as_array().unwrap().iter();
            let commits = runs.flat_map(|run| {
                run["build_cause"]["material_revisions"][0]["modifications"]
                    .as_array()
                    .unwrap()
            });
            let commits: Vec<_> = commits
                .map(|it| json!({ "revision": it["revision"], "comment": it["comment"] }))
                .collect();
            *page = json!({ "modifications": commits });
        });
        world.gocd.always(
            "GET /go/api/internal/materials/*/modifications",
            seen.unchecked(),
        );
        let change = json!({ "repository": "acme/same-title", "number": number });
        let answer = world.call("trace_change", change).await;
        assert_reads(answer["verdict"].as_str().unwrap(), &[has], &[lacks]);
    }
}

#[tokio::test]
async fn a_change_is_followed_through_a_squashed_branch_and_into_a_config() {
    let onward = "merged into feature, and from there into main by #2. It has passed stacked.";
    assert_reads(&trace("acme/stacked#1").await, &[onward], &[]);
    assert_reads(
        &trace("acme/definitions#1").await,
        &["config repository of defined"],
        &[],
    );
}

#[tokio::test]
async fn a_cancelled_second_attempt_takes_nothing_back() {
    let live = [
        "Run 2 of twice is live",
        "a later attempt of b was cancelled",
    ];
    assert_reads(&verdict("compare_runs", "name", "twice").await, &live, &[]);
    let passed = "It has passed twice. It has yet to be taken by after-twice.";
    assert_reads(&trace("acme/twice#1").await, &[passed], &[]);
    let blocked = verdict("explain_blocked", "name", "after-twice").await;
    assert_reads(&blocked, &["GoCD has seen twice/2/b/1"], &["cancelled"]);
}

#[tokio::test]
async fn a_stage_added_at_the_end_leaves_the_last_run_live_and_nothing_to_wait_for() {
    let live = ["Run 4 of two-branches is live", "the last to pass deploy"];
    assert_reads(
        &verdict("compare_runs", "name", "two-branches").await,
        &live,
        &[],
    );
    let (world, name) = (surprises("viewer"), json!({ "name": "two-branches" }));
    let summary = "Passed so far; the automatic stage verify has not started";
    assert_holds(
        &world.call("get_overview", name.clone()).await,
        json!({ "waiting": [{ "summary": summary }] }),
    );
    assert_eq!(world.call("wait_for_run", name).await["outcome"], "stalled");
}

#[tokio::test]
async fn a_rollback_stage_is_not_taken_for_the_deployment() {
    let verdict = verdict("compare_runs", "name", "undoable").await;
    assert!(
        verdict.starts_with("Run 2 of undoable is live: it was the last to pass deploy."),
        "{verdict}"
    );
    assert_reads(&trace("acme/odd#1").await, &["It has passed"], &[]);
}

#[tokio::test]
async fn a_failed_rollback_and_a_removed_stage_put_the_live_run_in_doubt() {
    let doubt = ["rolled/1/deploy/2 failed; it began after rolled/2 deployed"];
    assert_reads(
        &verdict("compare_runs", "name", "rolled").await,
        &doubt,
        &[],
    );
    let world = incidents();
    edit_runs(&world, "shop-prod", |runs| {
        runs[0]["stages"].as_array_mut().unwrap().pop();
    });
    let answer = world
        .call("compare_runs", json!({ "name": "shop-prod" }))
        .await;
    let doubt =
        "Run 1 of shop-prod was the last to pass deploy, a stage that has since been removed.…";
    assert_holds(&answer, json!({ "verdict": doubt }));
}

#[tokio::test]
async fn a_failure_that_a_rerun_carried_over_does_not_end_the_wait() {
    let world = surprises("viewer");
    let path = "/go/api/pipelines/flaky/history";
    let id = format!("surprises/gocd GET {path}");
    let rerunning = Reply::edited(&id, |page| {
        let stages = &mut page["pipelines"][0]["stages"];
        (stages[0]["status"], stages[1]["scheduled"]) = ("Failing".into(), false.into());
        stages[0]["jobs"][0]["result"] = "Failed".into();
        stages[0]["jobs"][1]["state"] = "Building".into();
    });
    world.gocd.script(&format!("GET {path}"), rerunning);
    let answer = world.call("wait_for_run", json!({ "name": "flaky" })).await;
    assert_eq!(answer["outcome"], "passed");
}

#[tokio::test]
async fn old_code_in_a_new_run_is_a_step_back_however_it_came() {
    let world = surprises("admin");
    for (pipeline, counter, refusal) in [
        (
            "deployer",
            3,
            "…deployer/2/deploy/1 passed, and run 3 would take back 2 commits: acme/builder…",
        ),
        (
            "gate",
            2,
            "…gate/1/deploy/1 passed, and run 2 would take back…",
        ),
        // Run 1 was the last to pass the stage, under its new name, so it takes nothing back.
        (
            "renamed-gate",
            1,
            "The stage already ran: renamed-gate/1/production/1 passed, started by operator. Nothing…",
        ),
        // Nothing lifts this one, so no `allow` is offered.
        (
            "lock",
            1,
            "…An earlier stage did not pass: lock/1/t/1 failed.",
        ),
    ] {
        let stage = if pipeline == "renamed-gate" {
            "production"
        } else {
            "deploy"
        };
        let arguments = json!({ "pipeline": pipeline, "pipeline_counter": counter, "stage": stage, "dry_run": true, "allow": ["unchecked"] });
        assert_holds(
            &world.call("run_stage", arguments).await,
            json!({ "refusal": refusal }),
        );
    }
}

#[tokio::test]
async fn a_templates_secure_variable_is_neither_shadowed_nor_sent_in_clear() {
    let world = surprises("admin");
    let mut arguments =
        json!({ "name": "templated", "variables": [{ "name": "KEY", "value": "hunter2" }] });
    let failure = world.fail("patch_pipeline_config", arguments.clone()).await;
    assert_reads(
        &failure.message,
        &["of the template `standard`, where that value wins"],
        &[],
    );
    assert!(world.gocd.writes().is_empty());
    arguments["dry_run"] = true.into();
    // What GoCD has polled was not recorded, and has no bearing on variables.
    world.gocd.allow_unrecorded();
    world.forgejo.allow_unrecorded();
    assert_holds(
        &world.call("trigger_pipeline", arguments).await["request"]["body"],
        json!({ "environment_variables": [{ "secure": true, "value": "******" }] }),
    );
}

#[tokio::test]
async fn a_timeout_is_not_passed_off_as_a_persons_cancel() {
    let only = json!({ "only": "cancelled" });
    let answer = surprises("viewer").call("get_overview", only).await;
    let summary = |name: &str| {
        let mut entries = answer["cancelled"].as_array().unwrap().iter();
        &entries.find(|entry| entry["name"] == name).unwrap()["summary"]
    };
    assert_eq!(summary("env"), "Cancelled at b by operator");
    assert_eq!(
        summary("tmo"),
        "Cancelled at b by GoCD itself, as for a job's timeout"
    );
}
