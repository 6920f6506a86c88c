use forgeline_registry::{FailureKind, Link};
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{assert_says, estate};
use crate::harness::{World, assert_holds};

fn deploy(pipeline: &str, counter: i64) -> Value {
    json!({ "pipeline": pipeline, "pipeline_counter": counter, "stage": "deploy" })
}

fn commit() -> Value {
    json!({ "repository": "acme/kiosk", "branch": "main", "path": "new.txt", "content": "x", "message": "Add" })
}

async fn rehearse(world: &World, tool: &str, mut arguments: Value) -> Value {
    arguments["dry_run"] = true.into();
    world.call(tool, arguments).await
}

fn under(policy: &str, user: &str) -> World {
    estate(user).with(|options| options.policy = policy.parse().unwrap())
}

#[tokio::test]
async fn a_step_back_is_refused_on_the_difference_that_a_comparison_prints() {
    // Run 4 was built from the same repository under its SSH address.
    let world = estate("admin");
    let compared = world
        .call("compare_runs", json!({ "name": "badge", "to": 5 }))
        .await;
    let lost = "would take back 2 changes: acme/ticket#2 \"Add c\" by dev2 and acme/ticket#1";
    assert_says(&compared["verdict"], &[lost], &[]);
    let failure = world.fail("run_stage", deploy("badge", 5)).await;
    assert_says(&failure.message.into(), &[lost, "[\"older_run\"]"], &[]);
    assert!(world.gocd.writes().is_empty());

    let mut without_forge = estate("admin");
    without_forge.tools.caller.forgejo = Link::Absent;
    let failure = without_forge.fail("run_stage", deploy("badge", 5)).await;
    assert_eq!(failure.kind, FailureKind::Refused);
}

#[tokio::test]
async fn a_step_forward_is_not_refused() {
    let mut rebuild = deploy("ticket", 2);
    (rebuild["stage"], rebuild["allow"]) = ("build".into(), json!(["repeat"]));
    // After a rollback to run 1; a revert; and a stage that deploys nothing. A tag is called `main` too.
    for arguments in [deploy("ticket", 2), deploy("kiosk-gated", 4), rebuild] {
        let answer = rehearse(&estate("admin"), "run_stage", arguments).await;
        assert_eq!(answer.get("refusal"), None);
    }
}

#[tokio::test]
async fn a_write_names_what_it_may_start() {
    let name = |name| json!({ "name": name });
    let mut again = deploy("kiosk-staging", 4);
    again["allow"] = json!(["repeat"]);
    for (tool, arguments, started) in [
        (
            "trigger_pipeline",
            name("kiosk-build"),
            "kiosk-staging and kiosk-prod.",
        ),
        // The trigger polls a material that nothing else does.
        ("trigger_pipeline", name("lint"), "publish"),
        ("unpause_pipeline", name("kiosk-staging"), "kiosk-prod."),
        ("run_stage", again, "kiosk-prod."),
        (
            "forgejo_file_write",
            commit(),
            "kiosk-build, kiosk-gated, kiosk-staging and kiosk-prod.",
        ),
    ] {
        let answer = rehearse(&estate("operator"), tool, arguments).await;
        assert_says(
            &answer["warnings"],
            &[&format!("this may start {started}")],
            &[],
        );
    }
}

#[tokio::test]
async fn the_policy_covers_what_a_write_may_start() {
    let protected = "pipeline:kiosk-prod=readonly";
    let rollback = json!({ "name": "kiosk-staging", "revisions_of_run": 1 });
    for (tool, arguments) in [
        ("trigger_pipeline", &rollback),
        ("forgejo_file_write", &commit()),
    ] {
        let world = under(protected, "operator");
        let failure = world.fail(tool, arguments.clone()).await;
        assert_says(
            &failure.message.into(),
            &["This may start `kiosk-prod`", protected],
            &[],
        );
        assert!(world.gocd.writes().is_empty() && world.forgejo.writes().is_empty());

        let marked = under(
            &format!("{protected}, downstream:kiosk-prod=full"),
            "operator",
        );
        assert_eq!(
            rehearse(&marked, tool, arguments.clone())
                .await
                .get("refusal"),
            None
        );
    }
    // To start it on old revisions takes more than to start it.
    let limited = under("pipeline:kiosk-prod=actions", "operator");
    assert_says(
        &rehearse(&limited, "trigger_pipeline", rollback).await["refusal"],
        &["kiosk-prod"],
        &[],
    );
    let plain = rehearse(
        &limited,
        "trigger_pipeline",
        json!({ "name": "kiosk-staging" }),
    )
    .await;
    assert_eq!(plain.get("refusal"), None);
}

#[tokio::test]
async fn the_policy_refuses_what_it_cannot_follow() {
    let broken = under("pipeline:kiosk-prod=readonly", "operator");
    broken
        .gocd
        .always("GET /go/api/internal/pipeline_structure", Reply::empty(503));
    let failure = broken
        .fail("trigger_pipeline", json!({ "name": "right" }))
        .await;
    assert_says(&failure.message.into(), &["Not all the pipelines"], &[]);

    let mut without_gocd = under("pipeline:kiosk-prod=readonly", "operator");
    without_gocd.tools.caller.gocd = Link::Absent;
    let failure = without_gocd.fail("forgejo_file_write", commit()).await;
    assert_says(&failure.message.into(), &["takes a GoCD token"], &[]);

    let unseen = "pipeline:payroll=readonly";
    let failure = under(unseen, "operator")
        .fail("forgejo_file_write", commit())
        .await;
    assert_says(
        &failure.message.into(),
        &["covers no pipeline that you can see"],
        &[],
    );
    let answer = rehearse(&under(unseen, "admin"), "forgejo_file_write", commit()).await;
    assert_eq!(answer.get("refusal"), None);
}

#[tokio::test]
async fn a_remedy_respects_the_policy() {
    let name = json!({ "name": "kiosk-gated" });
    let free = estate("admin").call("explain_blocked", name.clone()).await;
    assert_says(&free["next"], &["run_stage"], &[]);
    let held = under("pipeline:kiosk-gated=readonly", "admin")
        .call("explain_blocked", name)
        .await;
    assert_holds(
        &held,
        json!({ "causes": [{ "kind": "manual_gate", "you_may": false, "remedy": "…policy rule…" }] }),
    );
    assert_says(&held["next"], &[], &["run_stage"]);
}

#[tokio::test]
async fn an_unpause_names_the_run_that_the_pause_stranded() {
    let answer = rehearse(
        &estate("operator"),
        "unpause_pipeline",
        json!({ "name": "strand" }),
    )
    .await;
    assert_says(&answer["warnings"], &["smoke of strand/1"], &[]);
}

#[tokio::test]
async fn purged_artifacts_are_foreseen() {
    let (world, read) = (estate("admin"), "GET /go/api/stages/ticket/2/build/1");
    let purged = Reply::edited(&format!("delivery/gocd {read}"), |it| {
        it["artifacts_deleted"] = true.into()
    });
    world.gocd.always(read, purged);
    let answer = rehearse(&world, "run_stage", deploy("ticket", 2)).await;
    assert_says(
        &answer["warnings"],
        &["purged the artifacts of ticket/2/build/1"],
        &[],
    );
}
