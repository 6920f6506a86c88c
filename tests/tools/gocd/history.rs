use forgeline_registry::FailureKind;
use forgeline_test_support::{recordings, replay::Reply};
use serde_json::{Value, json};

use super::{assert_says, column, recorded};
use crate::harness::{World, assert_holds};

const HISTORY: &str = "get_pipeline_history";

fn counters(pages: &[Value]) -> Vec<i64> {
    let counters = column(pages, "runs", "counter");
    counters
        .iter()
        .map(|counter| counter.as_i64().unwrap())
        .collect()
}

#[tokio::test]
async fn an_offset_skips_that_many_runs() {
    let world = World::incidents("viewer");
    for (offset, expected) in [
        (0, 14..24),
        (10, 4..14),
        (20, 1..4),
        (22, 1..2),
        (23, 0..0),
        (1_000_000, 0..0),
    ] {
        let page = world
            .call(
                HISTORY,
                json!({ "name": "nightly-report", "offset": offset }),
            )
            .await;
        assert_eq!(page["more"], expected.start > 1, "{offset}");
        assert_eq!(counters(&[page]), expected.rev().collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn pages_of_any_size_give_each_run_once() {
    for (limit, offset, bound) in [
        (3, 0, 30_000),
        (10, 0, 30_000),
        (7, 5, 30_000),
        (100, 0, 30_000),
        (15, 2, 3_000),
    ] {
        let world = World::incidents("viewer").with(|options| options.max_answer_chars = bound);
        let arguments = json!({ "name": "nightly-report", "limit": limit, "offset": offset });
        let pages = world.pages(HISTORY, arguments).await;
        assert_eq!(
            counters(&pages),
            (1..=23 - offset).rev().collect::<Vec<_>>(),
            "{limit}"
        );
    }
}

#[tokio::test]
async fn a_run_that_arrives_between_pages_repeats_none() {
    let world = World::incidents("viewer");
    let path = "/go/api/pipelines/nightly-report/history";
    // Before the newest run began.
    let earlier = Reply::edited(&format!("incidents/gocd GET {path}"), |page| {
        page["pipelines"].as_array_mut().unwrap().remove(0);
    });
    world.gocd.script(&format!("GET {path}"), earlier);
    let pages = world
        .pages(HISTORY, json!({ "name": "nightly-report", "limit": 3 }))
        .await;
    assert_eq!(counters(&pages), (1..=22).rev().collect::<Vec<_>>());
}

#[tokio::test]
async fn each_run_has_its_one_state() {
    let world = World::incidents("viewer");
    for (name, runs) in [
        (
            "shop-prod",
            json!([{ "state": "waiting", "summary": "Waiting for approval of deploy", "needs_approval": true }, { "state": "passed" }]),
        ),
        (
            "soak",
            json!([{ "state": "failing" }, { "state": "cancelled" }]),
        ),
        ("ios-build", json!([{ "state": "queued" }])),
        (
            "db-migrate",
            json!([{ "state": "failed", "stage": "migrate", "stages": [{ "counter": 1 }, { "status": "Unknown", "scheduled": false, "counter": null }] }]),
        ),
        ("legacy-import", json!([])),
    ] {
        assert_holds(
            &world.call(HISTORY, json!({ "name": name })).await["runs"],
            runs,
        );
    }
}

#[tokio::test]
async fn an_attempt_that_cannot_be_read_is_named() {
    let world = World::incidents("viewer");
    world
        .gocd
        .always("GET /go/api/stages/**", Reply::empty(500));
    let run = world
        .call(
            "get_pipeline_instance",
            json!({ "name": "shop-e2e", "counter": 2 }),
        )
        .await;
    let expected = json!({ "stages": [{ "counter": 2, "earlier_attempts": null }], "warnings": ["Could not read the earlier attempts 2/browser/1…"] });
    assert_holds(&run, expected);
}

#[tokio::test]
async fn a_stage_rerun_without_end_costs_a_bounded_number_of_requests() {
    let world = World::incidents("viewer");
    let path = "GET /go/api/pipelines/shop-e2e/history";
    let run = Reply::edited(&format!("incidents/gocd {path}"), |page| {
        page["pipelines"][1]["stages"][0]["counter"] = "500".into()
    });
    let attempt = Reply::recorded("incidents/gocd GET /go/api/stages/shop-e2e/2/browser/1");
    world
        .gocd
        .always(path, run)
        .always("GET /go/api/stages/**", attempt);
    let run = world
        .call("get_pipeline_instance", json!({ "name": "shop-e2e/2" }))
        .await;
    assert_holds(
        &run,
        json!({ "warnings": ["…from 2/browser/479 back are not shown…"] }),
    );
    assert_eq!(world.gocd.requests().len(), 21);
}

#[tokio::test]
async fn pasted_addresses_name_a_run_and_another_host_s_is_never_fetched() {
    let world = World::incidents("viewer");
    let recorded_run = recordings::find("incidents/gocd GET /go/api/pipelines/shop-build/3").json();
    let revision =
        &recorded_run["build_cause"]["material_revisions"][0]["modifications"][0]["revision"];
    for page in [
        "tab/build/detail/shop-build/3/test/1/unit",
        "pipelines/shop-build/3/test/1",
        "pipelines/value_stream_map/shop-build/3",
    ] {
        let name = format!("{}/go/{page}", world.gocd.url());
        let run = world
            .call("get_pipeline_instance", json!({ "name": name }))
            .await;
        assert_holds(
            &run,
            json!({ "name": "shop-build", "counter": 3, "materials": [{ "revision": revision }] }),
        );
    }
    world.gocd.clear_requests();
    let name = "https://other.example.com/go/pipelines/value_stream_map/shop-build/3";
    let failure = world
        .fail("get_pipeline_instance", json!({ "name": name }))
        .await;
    assert_says(&failure, FailureKind::Refused, &["nothing was fetched"]);
    assert!(world.gocd.requests().is_empty());
}

/// GoCD 25.4.0 goes on serving a single run from its cache, without the new comment.
#[tokio::test]
async fn a_comment_is_read_from_the_history_and_handed_back_when_replaced() {
    let world = World::incidents("operator");
    let path = "GET /go/api/pipelines/shop-build/history";
    let commented = Reply::edited(&format!("incidents/gocd {path}"), |page| {
        page["pipelines"][0]["comment"] = "first".into()
    });
    world.gocd.always(path, commented).always(
        "POST /go/api/pipelines/*/*/comment",
        recorded("pipeline-instances/comment"),
    );
    let run = world
        .call(
            "get_pipeline_instance",
            json!({ "name": "shop-build", "counter": 4 }),
        )
        .await;
    assert_eq!(run["comment"], "first");

    let mut arguments = json!({ "name": "shop-build", "counter": 4, "comment": "second" });
    let answer = world.call("comment_on_pipeline", arguments.clone()).await;
    assert_holds(
        &answer,
        json!({ "ok": true, "detail": "Replaced…", "replaced": "first" }),
    );
    arguments["dry_run"] = true.into();
    assert_holds(
        &world.call("comment_on_pipeline", arguments).await,
        json!({ "diff": "…-first\n+second\n" }),
    );
}

#[tokio::test]
async fn a_run_beyond_the_first_page_is_found_and_one_that_never_was_is_not() {
    let world = World::incidents("operator");
    world.gocd.always(
        "POST /go/api/pipelines/*/*/comment",
        recorded("pipeline-instances/comment"),
    );
    let run = world
        .call(
            "get_pipeline_instance",
            json!({ "name": "nightly-report", "counter": 2 }),
        )
        .await;
    assert_eq!(run["counter"], 2);
    let comment =
        |counter: i64| json!({ "name": "nightly-report", "counter": counter, "comment": "x" });
    assert_holds(
        &world.call("comment_on_pipeline", comment(2)).await,
        json!({ "detail": "…had no comment." }),
    );
    assert_says(
        &world.fail("comment_on_pipeline", comment(24)).await,
        FailureKind::NotFound,
        &["no run 24"],
    );
    assert_eq!(world.gocd.writes().len(), 1);
}

#[tokio::test]
async fn next_after_leads_through_every_run_once_even_where_pages_are_cut() {
    for bound in [30_000, 3000] {
        let world = crate::harness::World::recorded_in("incidents", "viewer")
            .with(|options| options.max_answer_chars = bound);
        let (mut counters, mut arguments) = (Vec::new(), json!({ "name": "nightly-report" }));
        loop {
            let page = world.call("get_pipeline_history", arguments.clone()).await;
            counters.extend(
                page["runs"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|run| run["counter"].clone()),
            );
            match page.get("next_after") {
                Some(after) => arguments["after"] = after.clone(),
                None => break,
            }
        }
        assert_eq!(counters, Vec::from_iter((1..=23).rev()));
    }
}
