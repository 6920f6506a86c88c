//! Runs that passed, but hold code that nobody means to ship.

use forgeline_registry::{FailureKind, Link};
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{ask, assert_reads, take_down};
use crate::harness::{World, assert_holds, lend_seen_commits};

const REMOVED: &str = "da20c13370 in purged/2 is not on main of acme/purged";
const MIXED: &str =
    "Run 3 mixes revisions of acme/mixed (39ac512658 in mixed/3 and ad84959ee0 in mixed-lib/1)";

fn rewritten() -> World {
    let world = World::recorded_in("rewritten", "operator");
    lend_seen_commits(
        &world.gocd,
        "rewritten/gocd GET /go/api/pipelines/purged/history",
        |_| {},
    );
    let kept = Reply::recorded("incidents/gocd GET /go/api/stages/shop-build/1/test/1");
    for pipeline in ["purged", "purged-prod", "mixed", "mixed-lib"] {
        world.gocd.always(
            &format!("GET /go/api/stages/{pipeline}/*/*/1"),
            kept.clone(),
        );
    }
    world
}

fn gate(pipeline: &str, counter: i64) -> Value {
    json!({ "pipeline": pipeline, "pipeline_counter": counter, "stage": "deploy" })
}

/// The warnings of a dry run that is not refused.
async fn warnings(world: &World, tool: &str, mut arguments: Value) -> Value {
    arguments["dry_run"] = true.into();
    let answer = world.call(tool, arguments).await;
    assert_eq!(answer.get("refusal"), None);
    answer["warnings"].clone()
}

#[tokio::test]
async fn a_commit_that_was_forced_off_its_branch_is_refused_until_allowed() {
    let attempt = json!({ "pipeline": "purged-red", "pipeline_counter": 2, "stage": "build", "stage_counter": 1 });
    for (tool, mut arguments, reason) in [
        ("run_stage", gate("purged", 2), REMOVED),
        // It has the commit only through its upstream pipeline.
        ("run_stage", gate("purged-prod", 2), REMOVED),
        ("rerun_jobs", attempt, "da20c13370 in purged-red/2"),
    ] {
        let world = rewritten();
        let failure = world.fail(tool, arguments.clone()).await;
        assert_eq!(failure.kind, FailureKind::Refused);
        assert_reads(&failure.message, &[reason, "[\"removed_commit\"]"], &[]);
        assert!(world.gocd.writes().is_empty());

        arguments["allow"] = json!(["removed_commit"]);
        let told = warnings(&world, tool, arguments).await;
        assert_reads(&told.to_string(), &[reason], &[]);
    }
}

#[tokio::test]
async fn the_runs_before_and_after_a_force_push_go_unremarked() {
    for (pipeline, counter) in [
        ("purged", 3),
        ("purged-prod", 1),
        ("purged-prod", 3),
        ("mixed", 2),
    ] {
        let told = warnings(&rewritten(), "run_stage", gate(pipeline, counter)).await;
        assert_eq!(told, Value::Null, "{pipeline}/{counter}");
    }
}

#[tokio::test]
async fn a_branch_that_could_not_be_checked_is_refused_until_allowed() {
    let down = rewritten();
    take_down(&down.forgejo);
    let mut bad_token = rewritten();
    bad_token.tools.caller.forgejo = Link::Failed {
        kind: FailureKind::Refused,
        message: "Forgejo refused the token.".to_owned(),
    };
    for (world, mut arguments, cause) in [
        (down, gate("purged", 2), "503"),
        (bad_token, gate("purged", 2), "refused the token"),
        (rewritten(), gate("topic", 1), "commit doesn't exist: topic"),
    ] {
        arguments["allow"] = json!(["removed_commit"]);
        let failure = world.fail("run_stage", arguments.clone()).await;
        assert_eq!(failure.kind, FailureKind::Refused);
        let parts = ["still on its branch", cause, "[\"unchecked\"]"];
        assert_reads(&failure.message, &parts, &[]);
        assert!(world.gocd.writes().is_empty());

        arguments["allow"] = json!(["unchecked"]);
        let told = warnings(&world, "run_stage", arguments).await;
        assert_holds(
            &told,
            json!(["Allowed by `unchecked`: Could not check whether …"]),
        );
    }
}

#[tokio::test]
async fn allowing_what_is_unchecked_lifts_no_guard_that_did_check() {
    let mut arguments = gate("purged", 2);
    arguments["allow"] = json!(["unchecked"]);
    let failure = rewritten().fail("run_stage", arguments).await;
    assert_reads(&failure.message, &[REMOVED], &[]);
}

#[tokio::test]
async fn with_no_forge_to_ask_a_write_goes_on_and_says_what_was_not_checked() {
    let elsewhere = rewritten().with(|options| options.forgejo_host_aliases.clear());
    let mut no_token = rewritten();
    no_token.tools.caller.forgejo = Link::Absent;
    for (world, cause) in [
        (elsewhere, "FORGEJO_HOST_ALIASES"),
        (no_token, "a Forgejo token"),
    ] {
        let told = warnings(&world, "run_stage", gate("purged", 2)).await;
        assert_holds(
            &told,
            json!(["…was rewritten…", "…is still on its branch…"]),
        );
        assert_reads(&told.to_string(), &["acme/purged", cause], &[]);
    }
}

#[tokio::test]
async fn an_approval_warns_of_mixed_revisions() {
    let told = warnings(&rewritten(), "run_stage", gate("mixed", 3)).await;
    assert_holds(&told, json!([format!("{MIXED}…")]));
}

#[tokio::test]
async fn a_branch_is_read_once_however_many_of_its_revisions_a_run_has() {
    let world = rewritten();
    warnings(&world, "run_stage", gate("mixed", 3)).await;
    let sent = world.forgejo.requests();
    let tips = sent.iter().filter(|it| it.path.contains("heads%2Fmain"));
    assert_eq!(tips.count(), 1);
}

#[tokio::test]
async fn a_comparison_says_what_its_list_of_changes_hides() {
    for (name, to, has, lacks) in [
        ("purged", 2, REMOVED, "mixes"),
        ("purged-prod", 2, REMOVED, "mixes"),
        ("purged", 3, "Log the order number", "da20c13370"),
        ("mixed", 3, MIXED, "force-push"),
        ("mixed", 2, "Change the wire format", "mixes"),
    ] {
        let arguments = json!({ "name": name, "to": to });
        let answer = ask(&rewritten(), "compare_runs", arguments, 4).await;
        assert_reads(answer["verdict"].as_str().unwrap(), &[has], &[lacks]);
    }
}

/// The agent is called linux-01, and its machine vm.
#[tokio::test]
async fn a_diagnosis_tells_the_machine_from_the_agent() {
    let arguments = json!({ "name": "purged-red" });
    let answer = ask(&rewritten(), "diagnose_pipeline", arguments, 15).await;
    let job = json!({ "host": "vm", "agent_uuid": "4d022dec-6e57-4302-9911-144a03a56cc5" });
    assert_holds(&answer, json!({ "failed_jobs": [job] }));
}
