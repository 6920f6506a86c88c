use serde_json::{Value, json};

use super::{ask, edit_runs, incidents, releases, without_forge};
use crate::harness::{World, assert_holds};

async fn compare(world: &World, name: &str, most_requests: usize) -> Value {
    ask(
        world,
        "compare_runs",
        json!({ "name": name }),
        most_requests,
    )
    .await
}

#[tokio::test]
async fn the_default_says_what_is_live_and_what_an_approval_would_ship() {
    let verdict = "Run 1 of shop-prod is live: it was the last to pass every stage. Run 2: waiting for approval of deploy. Going on would ship 1 change: acme/shop#1 \"Add a health page\" by dev2.";
    assert_holds(
        &compare(&incidents(), "shop-prod", 4).await,
        json!({ "verdict": verdict }),
    );
    let expected = json!({ "changes": [{ "pull_request": 1, "merged_by": "dev1" }, { "author": "dev2" }], "unchecked": ["Pull requests and changed files of …", "…is still on its branch…"] });
    assert_holds(&compare(&without_forge(), "shop-prod", 5).await, expected);
}

#[tokio::test]
async fn runs_of_the_same_revisions_differ_in_nothing() {
    let world = incidents();
    let expected =
        json!({ "verdict": "…both built the same revisions.", "changes": [], "materials": [] });
    assert_holds(&compare(&world, "shop-e2e", 1).await, expected);
    let expected = json!({ "from": { "counter": 23 }, "to": { "counter": 23 }, "changes": [] });
    assert_holds(&compare(&world, "nightly-report", 2).await, expected);
}

#[tokio::test]
async fn the_address_of_gocds_comparison_gives_both_runs() {
    let world = incidents();
    let page = format!("{}/go/compare/shop-build/1/with/3", world.gocd.url());
    let changes = json!([{ "pull_request": 3 }, { "pull_request": 2 }, { "pull_request": 1 }]);
    assert_holds(
        &compare(&world, &page, 1).await,
        json!({ "changes": changes }),
    );
}

#[tokio::test]
async fn nothing_is_called_live_that_has_not_passed() {
    let expected =
        json!({ "verdict": "No run of db-migrate has passed every stage…", "from": null });
    assert_holds(&compare(&incidents(), "db-migrate", 1).await, expected);
}

#[tokio::test]
async fn a_last_stage_that_is_never_used_does_not_hide_what_is_deployed() {
    let world = incidents();
    edit_runs(&world, "shop-prod", |runs| {
        let unused =
            json!({ "name": "undo", "counter": "1", "scheduled": false, "status": "Unknown" });
        for run in runs {
            run["stages"].as_array_mut().unwrap().push(unused.clone());
        }
    });
    let expected = json!({
        "verdict": "Run 1 of shop-prod is live: it was the last to pass deploy.…",
    });
    assert_holds(&compare(&world, "shop-prod", 4).await, expected);
}

#[tokio::test]
async fn after_a_rollback_the_older_run_is_live_and_fan_in_lists_a_change_once() {
    let expected = json!({
        "verdict": "…Run 3 passed deploy too, but run 2 passed it later, as in a rollback.",
        "from": { "counter": 2 },
        "changes": [{ "title": "Revert …", "author": "dev1" }, { "pull_request": 2, "author": "dev3" }],
    });
    assert_holds(&compare(&releases(), "web-prod", 5).await, expected);
}

#[tokio::test]
async fn each_way_of_merging_gives_one_change() {
    let changes = json!([
        { "title": "Add a logger", "pull_request": null },
        { "title": "Lower the VAT rate", "pull_request": 2 },
        { "title": "Count the first line again", "pull_request": 3 },
        { "title": "Explain the set-up", "pull_request": null },
        { "title": "Skip empty lines", "pull_request": 1 },
    ]);
    let world = releases();
    assert_holds(
        &compare(&world, "api-build", 1).await,
        json!({ "changes": changes }),
    );
    let expected = json!({ "from": { "counter": 1 }, "changes": [{ "pull_request": null }, { "pull_request": 1 }] });
    assert_holds(&compare(&world, "batch", 4).await, expected);
}
