use forgeline_registry::FailureKind;
use serde_json::{Value, json};

use super::{ask, assert_says, estate};
use crate::harness::assert_holds;

async fn trace(user: &str, change: &str) -> Value {
    let answer = (estate(user).call("trace_change", json!({ "repository": change }))).await;
    assert_eq!(answer["unchecked"], json!([]), "{change}");
    answer
}

fn pipeline<'a>(answer: &'a Value, name: &str) -> &'a Value {
    let mut pipelines = answer["pipelines"].as_array().unwrap().iter();
    pipelines.find(|it| it["name"] == name).unwrap()
}

#[tokio::test]
async fn a_cherry_pick_without_a_trailer_has_shipped() {
    let answer = trace("viewer", "acme/kiosk#1").await;
    let expected = json!({ "status": "passed", "live": true, "first_run": 2, "as_commit": "…" });
    assert_holds(pipeline(&answer, "kiosk-release"), expected);
    assert_says(
        &answer["verdict"],
        &[
            "It has passed kiosk-prod, ",
            "kiosk-release (as the commit 7f206c9076)",
        ],
        &["not reached"],
    );
}

#[tokio::test]
async fn a_squashed_revert_is_known_by_its_content() {
    let answer = trace("viewer", "acme/kiosk#2").await;
    assert_says(
        &answer["verdict"],
        &["acme/kiosk#3 \"Take the banner out\" by dev3 reverts it"],
        &[],
    );
    for (name, status, live) in [
        ("kiosk-prod", "reverted", false),
        // The run with the revert still waits at its gate.
        ("kiosk-gated", "passed", true),
        ("kiosk-release", "not_reached", false),
    ] {
        assert_holds(
            pipeline(&answer, name),
            json!({ "status": status, "live": live }),
        );
    }
}

#[tokio::test]
async fn a_comparison_is_net_of_reverts() {
    let expected = json!({ "changes": [{ "pull_request": 3 }], "removed": [{ "pull_request": 2, "reverted_by": "…" }] });
    assert_holds(
        &ask("viewer", "compare_runs", "kiosk-gated").await,
        expected,
    );

    let across = json!({ "name": "kiosk-prod", "from": 2, "to": 4 });
    let answer = estate("viewer").call("compare_runs", across).await;
    assert_holds(
        &answer,
        json!({ "changes": [{ "pull_request": 3 }], "removed": [] }),
    );
    assert_says(
        &answer["verdict"],
        &["added and reverted since, 1 change: acme/kiosk#2"],
        &[],
    );

    let back = json!({ "name": "kiosk-prod", "from": 4, "to": 3 });
    let expected =
        json!({ "changes": [{ "pull_request": 2 }], "removed": [{ "pull_request": 3 }] });
    assert_holds(&estate("viewer").call("compare_runs", back).await, expected);
}

#[tokio::test]
async fn a_commit_pushed_after_the_merge_is_in_no_run() {
    let answer = trace("viewer", "acme/kiosk@round-to-the-nearest-cent").await;
    assert_holds(
        &answer,
        json!({ "change": { "title": "Add a late thought", "pull_request": null } }),
    );
    assert_says(&answer["verdict"], &["No pipeline has built it"], &[]);
}

#[tokio::test]
async fn a_renamed_repository_is_followed_under_either_name() {
    for name in ["acme/cashier#1", "acme/till#1"] {
        let expected = json!({
            "change": { "repository": "acme/cashier" },
            "pipelines": [{ "name": "till-build", "status": "passed", "first_run": 2 }],
        });
        assert_holds(&trace("viewer", name).await, expected);
    }
    let arguments = json!({ "name": "till-build", "from": 1 });
    let expected = json!({ "changes": [{ "repository": "acme/cashier", "pull_request": 1 }], "unchecked": [] });
    assert_holds(
        &estate("viewer").call("compare_runs", arguments).await,
        expected,
    );
}

#[tokio::test]
async fn a_filter_is_read_by_an_admin_and_allowed_for_by_a_viewer() {
    let answer = trace("admin", "acme/mall#1").await;
    for (name, status) in [
        ("mall-site", "passed"),
        ("mall-server", "filtered_out"),
        ("mall-manual", "filtered_out"),
    ] {
        assert_eq!(pipeline(&answer, name)["status"], status);
    }
    let answer = trace("viewer", "acme/mall#1").await;
    for name in ["mall-server", "mall-manual"] {
        assert_says(&pipeline(&answer, name)["summary"], &["a filter may"], &[]);
    }
}

#[tokio::test]
async fn a_change_in_a_monorepo_stands_for_the_pipeline_that_it_started() {
    for user in ["admin", "viewer"] {
        let expected = json!({ "pipeline": "mall-site", "counter": 2, "outcome": "passed" });
        assert_holds(&ask(user, "wait_for_run", "acme/mall#1").await, expected);
        let expected = json!({ "run": { "locator": "mall-server/2" }, "suspects": [{ "pull_request": 2 }, { "pull_request": 1 }] });
        assert_holds(
            &ask(user, "diagnose_pipeline", "acme/mall#2").await,
            expected,
        );
    }
}

#[tokio::test]
async fn a_pipeline_and_a_change_are_taken_together() {
    let world = estate("admin");
    let arguments = json!({ "name": "kiosk-prod", "change": "acme/kiosk#1" });
    assert_holds(
        &world.call("wait_for_run", arguments).await,
        json!({ "counter": 2, "outcome": "passed" }),
    );
    let arguments = json!({ "name": "relay", "change": "acme/ticket#2" });
    assert_holds(
        &world.call("diagnose_pipeline", arguments).await,
        json!({ "run": { "counter": 3 } }),
    );

    for (arguments, kind, reason) in [
        (
            json!({ "name": "mall-manual", "change": "acme/mall#1" }),
            FailureKind::NotFound,
            "filtered out",
        ),
        (
            json!({ "name": "relay", "change": "acme/ticket" }),
            FailureKind::Usage,
            "names no change",
        ),
        (
            json!({ "name": "relay", "counter": 1, "change": "acme/ticket#2" }),
            FailureKind::Usage,
            "Give one of them",
        ),
    ] {
        let failure = world.fail("wait_for_run", arguments).await;
        assert_eq!(failure.kind, kind);
        assert_says(&failure.message.into(), &[reason], &[]);
    }
}

#[tokio::test]
async fn a_deployment_whose_smoke_test_failed_is_live_and_the_doubt_comes_first() {
    let doubt = "relay/3 passed deploy, so it is live, but its stage smoke failed.…";
    let answer = trace("viewer", "acme/ticket#2").await;
    assert_holds(&answer, json!({ "verdict": doubt }));
    assert_holds(
        pipeline(&answer, "relay"),
        json!({ "status": "deployed", "live": true }),
    );
    assert_holds(
        pipeline(&answer, "ticket"),
        json!({ "status": "rolled_back", "live": false }),
    );
    assert_holds(
        &ask("viewer", "compare_runs", "relay").await,
        json!({ "verdict": doubt, "from": { "counter": 3 } }),
    );
}

#[tokio::test]
async fn a_pass_stands_behind_any_number_of_failed_attempts() {
    let expected = json!({ "verdict": "In retry/2, a later attempt of deploy failed.…", "from": { "counter": 2 } });
    assert_holds(&ask("viewer", "compare_runs", "retry").await, expected);
}

#[tokio::test]
async fn a_change_to_a_config_repository_is_applied_or_rejected() {
    for (user, number, effect) in [
        ("admin", 1, "GoCD has applied it"),
        (
            "admin",
            2,
            "GoCD has rejected the commit that brought it: b.gocd.yaml",
        ),
        ("viewer", 2, "whose newest commit GoCD rejects: b.gocd.yaml"),
    ] {
        let answer = trace(user, &format!("acme/definitions#{number}")).await;
        assert_says(&answer["verdict"], &[effect], &["No pipeline"]);
    }
}

#[tokio::test]
async fn a_change_that_both_runs_have_is_no_news_when_its_backport_is_merged_back() {
    let world = crate::harness::World::recorded_in("backport", "viewer");
    let red = world
        .call(
            "diagnose_pipeline",
            json!({ "name": "till-build", "counter": 2 }),
        )
        .await;
    assert_holds(&red, json!({ "suspects": [{ "title": "Add a receipt" }] }));
    // Its material went from the release branch to main, which has the original and the backport.
    let moved = world
        .call(
            "compare_runs",
            json!({ "name": "till-hotfix", "from": 1, "to": 3 }),
        )
        .await;
    assert_holds(
        &moved,
        json!({ "changes": [{ "title": "Add a receipt" }, { "title": "Add VAT" }], "unchecked": [] }),
    );
}
