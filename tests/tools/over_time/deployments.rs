//! `list_deployments`, and the approvals in a pipeline's history.

use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::cart;
use crate::harness::assert_holds;

#[tokio::test]
async fn a_rerun_of_an_old_deployment_is_a_rollback_with_its_own_time_and_approver() {
    let world = cart();
    let answer = world
        .call("list_deployments", json!({ "name": "cart-prod" }))
        .await;
    let vouchers = json!([{ "title": "Cap the quantity at 99", "pull_request": null }, { "pull_request": 4, "author": "dev1" }]);
    let at = "2026-12-30T23:37:09Z";
    let expected = json!([
        { "locator": "cart-prod/8/deploy/3", "kind": "rollback", "started_at": at, "approved_by": "admin", "replaced": 10, "live": true, "added": [], "removed": vouchers },
        { "locator": "cart-prod/10/deploy/1", "kind": "deploy", "approved_by": "operator", "live": null, "added": vouchers, "removed": [] },
        { "locator": "cart-prod/8/deploy/2", "kind": "deploy", "replaced": 2 },
        { "locator": "cart-prod/2/deploy/2", "kind": "rollback" },
        { "locator": "cart-prod/5/deploy/1", "kind": "deploy" },
        { "locator": "cart-prod/2/deploy/1", "kind": "first", "added": null },
    ]);
    assert_holds(
        &answer,
        json!({ "deployments": expected, "failed_attempts": ["cart-prod/8/deploy/1 failed…"], "unchecked": [] }),
    );

    let history = world
        .call(
            "get_pipeline_history",
            json!({ "name": "cart-prod", "offset": 15, "limit": 1 }),
        )
        .await;
    let earlier = json!([{ "approved_by": "operator" }, { "result": "Failed" }]);
    let stages = json!([{ "approved_by": null }, { "approved_by": "admin", "scheduled_at": at, "earlier_attempts": earlier }]);
    assert_holds(
        &history,
        json!({ "runs": [{ "counter": 8, "stages": stages }] }),
    );
}

#[tokio::test]
async fn a_new_run_on_an_old_revision_is_a_rollback_and_a_renamed_stage_keeps_its_past() {
    let answer = cart()
        .call("list_deployments", json!({ "name": "cart-docs" }))
        .await;
    let expected = json!([
        { "locator": "cart-docs/4/release/1", "kind": "rollback", "removed": [{ "title": "Describe delivery" }, {}] },
        { "locator": "cart-docs/3/release/1", "kind": "deploy" },
        { "locator": "cart-docs/2/publish/1", "kind": "deploy" },
        { "locator": "cart-docs/1/publish/1", "kind": "first" },
    ]);
    assert_holds(&answer, json!({ "deployments": expected }));
}

#[tokio::test]
async fn an_environment_is_listed_in_order_of_time_across_pages() {
    let world = cart().with(|options| options.max_answer_chars = 12_000);
    let pages = world
        .pages("list_deployments", json!({ "environment": "Cart-Live" }))
        .await;
    let all = |key: &str| -> Vec<&Value> {
        pages
            .iter()
            .flat_map(|page| page[key].as_array())
            .flatten()
            .collect()
    };
    let times: Vec<&str> = all("deployments")
        .iter()
        .map(|it| it["started_at"].as_str().unwrap())
        .collect();
    assert!(
        pages.len() > 2 && times.len() == 10 && times.is_sorted_by(|a, b| a > b),
        "{pages:#?}"
    );
    assert_eq!(all("failed_attempts").len(), 1);
}

#[tokio::test]
async fn the_first_deployment_of_a_span_is_compared_with_the_one_before_the_span() {
    let arguments = json!({ "name": "cart-prod", "since": "2026-12-31T00:35:32+01:00", "until": "2026-12-30T23:35:32Z", "zone": "Europe/Berlin" });
    let answer = cart().call("list_deployments", arguments).await;
    let only = json!({ "started_at": "2026-12-31T00:35:32+01:00", "kind": "rollback", "replaced": 5, "live": null });
    assert_holds(
        &answer,
        json!({ "deployments": [only], "failed_attempts": null }),
    );
}

#[tokio::test]
async fn a_history_that_cannot_be_read_is_not_taken_for_an_empty_one() {
    let world = cart();
    world.gocd.always(
        "GET /go/api/stages/cart-prod/deploy/history",
        Reply::text(500, "down"),
    );
    let answer = world
        .call("list_deployments", json!({ "name": "cart-prod" }))
        .await;
    assert_holds(
        &answer,
        json!({ "verdict": "Not certain: could not check the earlier deployments…" }),
    );
}

#[tokio::test]
async fn a_wrong_subject_is_told_with_the_fix() {
    let world = cart();
    for (arguments, expected) in [
        (json!({}), "Give either"),
        (
            json!({ "name": "cart-prod", "environment": "cart-live" }),
            "Give either",
        ),
        (
            json!({ "environment": "cart-life" }),
            "Did you mean `cart-live`?",
        ),
    ] {
        let failure = world.fail("list_deployments", arguments).await;
        assert!(failure.message.contains(expected), "{failure}");
    }
}
