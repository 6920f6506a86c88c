//! wait_for_run: what ends a wait, and what does not.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use forgeline_registry::{Channel, FailureKind};
use forgeline_test_support::replay::Reply;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{assert_says, each, edit, gridlock};
use crate::harness::{World, assert_holds};

const IOS_HISTORY: &str = "GET /go/api/pipelines/ios-build/history";

fn queued() -> Reply {
    Reply::recorded(&format!("incidents/gocd {IOS_HISTORY}"))
}

#[tokio::test]
async fn each_incident_has_its_outcome_at_once() {
    let world = World::incidents("viewer");
    let page = format!(
        "{}/go/pipelines/value_stream_map/shop-build/2",
        world.gocd.url()
    );
    for (name, outcome, verdict, next) in [
        (
            "shop-build",
            "failed",
            "shop-build/4 failed at test, in unit. It was so before this call; the run began at 2026-12-25T17:13:11Z.",
            &["diagnose_pipeline"][..],
        ),
        (&page, "passed", "shop-build/2 passed.", &[]),
        ("shop-e2e/2", "passed", "shop-e2e/2 passed.", &[]),
        (
            "SHOP-PROD",
            "needs_approval",
            "shop-prod/2 is waiting for approval of deploy.…",
            &["explain_blocked"],
        ),
        (
            "shop-build/4/package",
            "failed",
            "shop-build/4 failed at test, in unit.",
            &["diagnose_pipeline"],
        ),
        (
            "soak",
            "failing",
            "soak/2 is failing: short failed in soak…",
            &["diagnose_pipeline", "wait_for_run"],
        ),
        (
            "soak/1",
            "cancelled",
            "soak/1 was cancelled at soak by operator.",
            &["diagnose_pipeline"],
        ),
        (
            "legacy-import",
            "not_started",
            "legacy-import has never run.",
            &["explain_blocked", "wait_for_run"],
        ),
    ] {
        world.gocd.clear_requests();
        let answer = world.call("wait_for_run", json!({ "name": name, "timeout_seconds": if outcome == "not_started" { 0 } else { 45 } })).await;
        assert_holds(
            &answer,
            json!({ "outcome": outcome, "verdict": verdict, "unchecked": [] }),
        );
        assert_eq!(each(&answer["next"], "tool"), next, "{name}");
        // Only the dashboard has a gate as it is configured now, and only an attempt who cancelled it.
        let requests = 1 + usize::from(["SHOP-PROD", "soak/1"].contains(&name));
        assert_eq!(world.gocd.requests().len(), requests, "{name}");
    }
}

#[tokio::test]
async fn it_follows_a_run_through_an_outage_to_its_end() {
    let world = World::incidents("viewer");
    let passed = Reply::edited(&format!("incidents/gocd {IOS_HISTORY}"), |page| {
        let stage = &mut page["pipelines"][0]["stages"][0];
        stage["status"] = "Passed".into();
        stage["jobs"][0]["state"] = "Completed".into();
    });
    for reply in [queued(), Reply::empty(503), passed] {
        world.gocd.script(IOS_HISTORY, reply);
    }
    let answer = world
        .call("wait_for_run", json!({ "name": "ios-build" }))
        .await;
    assert_holds(
        &answer,
        json!({ "outcome": "passed", "unfinished_jobs": [], "unchecked": [] }),
    );
}

#[tokio::test]
async fn a_run_that_never_ends_is_still_running_and_a_stale_state_says_so() {
    let world = World::incidents("viewer");
    let arguments = json!({ "name": "ios-build", "timeout_seconds": 1 });
    let answer = world.call("wait_for_run", arguments.clone()).await;
    assert_holds(
        &answer,
        json!({ "outcome": "still_running", "state": "queued", "verdict": "…still running, but queued…", "unchecked": [] }),
    );
    world.gocd.script(IOS_HISTORY, queued());
    world.gocd.always(IOS_HISTORY, Reply::empty(503));
    let answer = world.call("wait_for_run", arguments).await;
    assert_holds(
        &answer,
        json!({ "outcome": "still_running", "unchecked": ["Its present state: the last look failed…"] }),
    );
}

#[tokio::test]
async fn it_waits_for_the_next_run_to_appear_but_for_no_later_one() {
    let world = World::incidents("viewer");
    let history = "/go/api/pipelines/shop-build/history";
    let before = Reply::edited(&format!("incidents/gocd GET {history}"), |page| {
        drop(page["pipelines"].as_array_mut().unwrap().remove(0))
    });
    world.gocd.script(&format!("GET {history}"), before);
    let answer = world
        .call(
            "wait_for_run",
            json!({ "name": "shop-build", "counter": 4 }),
        )
        .await;
    assert_holds(
        &answer,
        json!({ "outcome": "failed", "counter": 4, "triggered_by": "changes" }),
    );
    let failure = world
        .fail(
            "wait_for_run",
            json!({ "name": "shop-build", "counter": 6 }),
        )
        .await;
    assert_says(&failure.message, &["its next will be run 5"]);
}

#[tokio::test]
async fn the_gap_before_an_automatic_stage_is_no_gate() {
    let world = World::incidents("viewer");
    let history = "/go/api/pipelines/shop-build/history";
    let between = Reply::edited(&format!("incidents/gocd GET {history}"), |page| {
        let runs = page["pipelines"].as_array_mut().unwrap();
        runs[2]["stages"][1] = runs[0]["stages"][1].clone();
    });
    world.gocd.script(&format!("GET {history}"), between);
    let answer = world
        .call(
            "wait_for_run",
            json!({ "name": "shop-build", "counter": 2 }),
        )
        .await;
    assert_holds(&answer, json!({ "outcome": "passed" }));
}

#[tokio::test]
async fn a_first_gate_and_a_pause_end_the_wait() {
    let (_gocd, tools) = gridlock("viewer");
    for (name, outcome) in [("ship/2", "needs_approval"), ("halted", "stalled")] {
        assert_holds(
            &tools.call("wait_for_run", json!({ "name": name })).await,
            json!({ "outcome": outcome }),
        );
    }
}

#[tokio::test]
async fn a_stage_is_waited_for_though_an_earlier_one_failed() {
    let world = World::incidents("viewer");
    edit(
        &world,
        "/go/api/pipelines/shop-build/history",
        "viewer",
        |page| page["pipelines"][2]["stages"][0]["status"] = "Failed".into(),
    );
    let answer = world
        .call(
            "wait_for_run",
            json!({ "name": "shop-build", "counter": 2, "stage": "package" }),
        )
        .await;
    assert_holds(
        &answer,
        json!({ "outcome": "passed", "verdict": "shop-build/2/package/1 passed.", "state": "failed" }),
    );
}

#[tokio::test]
async fn it_reports_progress_and_stops_polling_when_cancelled() {
    let world = World::incidents("viewer");
    let (cancel, heard) = (CancellationToken::new(), Arc::new(Mutex::new(Vec::new())));
    let (stop, log) = (cancel.clone(), heard.clone());
    let channel = Channel {
        cancel: Some(cancel),
        progress: Some(Arc::new(move |message| {
            log.lock().unwrap().push(message);
            stop.cancel();
            Box::pin(async {})
        })),
        ..Channel::default()
    };
    let arguments = serde_json::from_value(json!({ "name": "ios-build" })).unwrap();
    let result = world
        .registry
        .call_over(&channel, &world.caller, "wait_for_run", arguments)
        .await;
    assert_says(&result.unwrap_err().message, &["cancelled"]);
    tokio::time::sleep(Duration::from_millis(1200)).await;
    assert_eq!(
        *heard.lock().unwrap(),
        ["ios-build/1 is still running, but queued: no agent has taken build."]
    );
    assert_eq!(world.gocd.requests().len(), 2);
}

#[tokio::test]
async fn an_address_on_another_host_is_refused_unfetched_by_each_question() {
    let world = World::incidents("viewer");
    for tool in ["wait_for_run", "explain_blocked", "get_overview"] {
        let failure = world
            .fail(
                tool,
                json!({ "name": "https://other.example.com/go/pipeline/activity/soak" }),
            )
            .await;
        assert_eq!(failure.kind, FailureKind::Refused, "{tool}");
    }
    assert_eq!(
        world.gocd.requests().len() + world.forgejo.requests().len(),
        0
    );
}

#[tokio::test]
async fn a_repository_s_address_stands_for_the_pipeline_that_builds_it() {
    let world = World::incidents("viewer");
    let pasted = json!({ "name": "https://forge.example.com/acme/billing/pulls/1" });
    for tool in ["wait_for_run", "explain_blocked"] {
        assert_holds(
            &world.call(tool, pasted.clone()).await,
            json!({ "pipeline": "billing-lib" }),
        );
    }
    let overview = world
        .call(
            "get_overview",
            json!({ "name": "https://forge.example.com/acme/shop" }),
        )
        .await;
    assert_eq!(each(&overview["red"], "name"), ["shop-build"]);
}

#[tokio::test]
async fn a_job_that_gocds_history_still_calls_queued_is_running_in_every_answer() {
    let world = World::incidents("viewer");
    edit(
        &world,
        "/go/api/stages/ios-build/1/build/1",
        "admin",
        |stage| {
            stage["jobs"][0]["state"] = "Building".into();
        },
    );
    for (tool, state) in [
        ("get_pipeline_instance", "/state"),
        ("get_pipeline_history", "/runs/0/state"),
        ("diagnose_pipeline", "/run/state"),
        ("explain_blocked", "/run/state"),
    ] {
        let answer = world.call(tool, json!({ "name": "ios-build" })).await;
        assert_eq!(answer.pointer(state).unwrap(), "running", "{tool}");
    }
    let look = json!({ "name": "ios-build", "timeout_seconds": 0 });
    assert_eq!(world.call("wait_for_run", look).await["state"], "running");
}
