//! A server on which the latest run, or the revision that GoCD saw last, is not what counts.

use forgeline_registry::FailureKind;
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{ask, assert_reads};
use crate::harness::{World, assert_holds};

/// Of the branch that was forced back.
const TIP: &str = "74a22f19a397fbb33120d80a7a77a32e2a1674bf";

fn stale(user: &str) -> World {
    World::recorded_in("stale", user)
}

async fn causes(user: &str, name: &str) -> Value {
    let answer = ask(&stale(user), "explain_blocked", json!({ "name": name }), 12).await;
    let unchecked = answer["unchecked"].to_string();
    assert_reads(&unchecked, &[], &["forced back"]);
    answer["causes"].clone()
}

#[tokio::test]
async fn a_trigger_that_would_step_back_is_refused_until_allowed() {
    for (name, guard, reason) in [
        ("app", "older_run", "GoCD would take lib/1/build/2"),
        (
            "forced",
            "removed_commit",
            "forced back to 74a22f19a3, but GoCD still takes a768d924f5",
        ),
    ] {
        let world = stale("operator");
        let failure = (world.fail("trigger_pipeline", json!({ "name": name }))).await;
        assert_eq!(failure.kind, FailureKind::Refused);
        assert_reads(&failure.message, &[reason, guard], &[]);
        assert!(world.gocd.writes().is_empty());

        let allowed = json!({ "name": name, "allow": [guard], "dry_run": true });
        let answer = world.call("trigger_pipeline", allowed).await;
        assert_eq!(answer.get("refusal"), None);
        assert_reads(&answer["warnings"].to_string(), &[reason], &[]);
    }
}

#[tokio::test]
async fn a_trigger_that_could_not_be_checked_is_refused_until_allowed() {
    for (name, material) in [("app", "lib"), ("forced", "acme/forced")] {
        let world = stale("operator");
        let down = Reply::json(503, json!({ "message": "Down." }));
        (world.gocd.allow_unrecorded()).always("GET /go/api/internal/materials/**", down);
        let reason = format!("Could not check that GoCD takes the newest revision of {material}");
        let failure = (world.fail("trigger_pipeline", json!({ "name": name }))).await;
        assert_reads(&failure.message, &[&reason, "503", "[\"unchecked\"]"], &[]);
        assert!(world.gocd.writes().is_empty());

        let allowed = json!({ "name": name, "allow": ["unchecked"], "dry_run": true });
        let answer = world.call("trigger_pipeline", allowed).await;
        assert_eq!(answer.get("refusal"), None);
        assert_reads(
            &answer["warnings"].to_string(),
            &[&format!("Allowed by `unchecked`: {reason}")],
            &[],
        );
    }
}

#[tokio::test]
async fn a_material_that_has_left_the_config_does_not_stop_a_trigger() {
    let world = stale("operator");
    let gone = Reply::json(404, json!({ "message": "Material not found." }));
    let others = Reply::recorded("repairs/trigger-options/options");
    (world.gocd)
        .always("GET /go/api/internal/materials/**", gone)
        .always("GET /go/api/pipelines/app/trigger_options", others);
    let arguments = json!({ "name": "app", "dry_run": true });
    assert_holds(
        &world.call("trigger_pipeline", arguments).await,
        json!({ "refusal": null, "warnings": ["…has left the config…"] }),
    );
}

#[tokio::test]
async fn a_deleted_branch_is_named_as_the_fault() {
    let fault = "its branch topic does not exist";
    let arguments = json!({ "name": "gone", "dry_run": true });
    let world = stale("operator");
    // The trigger's options were not recorded.
    world.gocd.allow_unrecorded();
    let answer = world.call("trigger_pipeline", arguments).await;
    assert_reads(&answer["warnings"].to_string(), &[fault], &[]);
    assert_holds(
        &causes("viewer", "gone").await,
        json!([{ "kind": "material_error", "summary": format!("…{fault}…") }]),
    );
}

#[tokio::test]
async fn each_pipeline_has_its_true_cause() {
    for (user, name, expected) in [
        (
            "viewer",
            "forced",
            json!([{ "kind": "branch_rewound", "remedy": format!("Push a new commit, or use trigger_pipeline with {TIP}…") }]),
        ),
        (
            "viewer",
            "join",
            json!([{ "kind": "fan_in", "summary": "…left has not passed on 34a21b6641 of acme/fan…" }]),
        ),
        // Its upstream pipelines share a source, but agree on it.
        ("viewer", "quiet", json!([{ "kind": "change_not_taken" }])),
        (
            "admin",
            "quiet",
            json!([{ "detail": "By its config, source starts no run; middle starts no run." }]),
        ),
        (
            "admin",
            "left",
            json!([{ "detail": "…ignores changes in docs/*." }]),
        ),
        // A rerun took the lock, long after its run began.
        (
            "viewer",
            "relocked",
            json!([
                { "kind": "locked", "since": "2026-12-26T19:56:49Z" },
                { "remedy": "…once run 1 has released the lock." },
            ]),
        ),
        (
            "viewer",
            "nobody",
            json!([{ "kind": "scheduling_error" }, { "summary": "…GoCD failed to schedule it…" }]),
        ),
        (
            "viewer",
            "elastic",
            json!([{ "detail": "…GoCD reports: Plugin [cd.go.contrib.elasticagent.kubernetes]…" }]),
        ),
    ] {
        assert_holds(&causes(user, name).await, expected);
    }
}

#[tokio::test]
async fn a_remedy_that_was_followed_is_not_given_again() {
    let (world, read) = (stale("viewer"), "GET /go/api/pipelines/forced/history");
    let history = Reply::edited(&format!("stale/gocd {read} as viewer"), |page| {
        let used = &mut page["pipelines"][0]["build_cause"]["material_revisions"][0];
        used["modifications"][0]["revision"] = TIP.into();
    });
    world.gocd.always(read, history);
    let answer = (world.call("explain_blocked", json!({ "name": "forced" }))).await;
    assert_holds(
        &answer["causes"],
        json!([{ "kind": "branch_rewound", "remedy": "The latest run has the branch's true tip already…" }]),
    );
}

#[tokio::test]
async fn saving_a_config_warns_of_the_queued_instances_that_it_cancels() {
    let arguments =
        json!({ "name": "matrix", "variables": [{ "name": "A", "value": "b" }], "dry_run": true });
    let world = stale("admin");
    for (route, recording) in [
        (
            "admin/internal/environments/merged",
            "environments/internal-merged",
        ),
        (
            "pipelines/*/trigger_options",
            "pipelines/trigger-options-with-upstream",
        ),
    ] {
        let reply =
            forgeline_test_support::replay::Reply::recorded(&format!("gocd/25.4.0/{recording}"));
        world.gocd.always(&format!("GET /go/api/{route}"), reply);
    }
    let answer = world.call("patch_pipeline_config", arguments).await;
    assert_reads(
        &answer["warnings"].to_string(),
        &["shard-runInstance-1", "shard-runInstance-2"],
        &["plain"],
    );
}

#[tokio::test]
async fn a_rollback_that_did_not_pass_is_not_hidden_behind_a_passed_run() {
    let unknown = ", by a person or by GoCD, as for a job's timeout";
    for (status, by_whom, section) in [("Failed", "", "red"), ("Cancelled", unknown, "cancelled")] {
        let (world, read) = (stale("viewer"), "GET /go/api/pipelines/rollback/1");
        let run = Reply::edited(&format!("stale/gocd {read} as viewer"), |run| {
            let stages = run["stages"].as_array_mut().unwrap();
            stages.last_mut().unwrap()["status"] = status.into();
        });
        world.gocd.always(read, run);
        let answer = (world.call("get_overview", json!({ "name": "rollback" }))).await;
        let summary = format!(
            "{status} at deploy{by_whom}; this older run was tried after run 2 had passed that stage"
        );
        assert_holds(
            &answer,
            json!({ "counts": { section: 1, "passed": 0 }, section: [{ "counter": 1, "summary": summary }] }),
        );
        if section == "red" {
            let place = json!({ "name": "rollback", "counter": 1 });
            assert_eq!(answer["next"][0]["arguments"], place);
        }
    }
}

#[tokio::test]
async fn a_diagnosis_claims_no_more_about_other_runs_than_is_so() {
    for (arguments, has, lacks) in [
        // Run 1 passed on the same commit, but split the work otherwise.
        (
            json!({ "name": "shards" }),
            "shard-runInstance-3",
            "same revisions passed",
        ),
        // Run 2 passed, later.
        (
            json!({ "name": "rollback", "counter": 1 }),
            "No earlier run is green",
            "never passed",
        ),
    ] {
        let answer = ask(&stale("viewer"), "diagnose_pipeline", arguments, 15).await;
        assert_reads(answer["verdict"].as_str().unwrap(), &[has], &[lacks]);
    }
}
