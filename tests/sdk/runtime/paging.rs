//! Streams of items end where the list does.

use forgeline_sdk::{ErrorKind, StreamExt, TryStreamExt, after_cursor, forgejo};
use forgeline_test_support::replay::{Replay, Reply};
use serde_json::{Value, json};

use super::{admin_of, assert_says, forgejo_answering, gocd_answering};

#[tokio::test]
async fn a_history_gives_each_run_once_and_fetches_only_what_is_read() {
    let replay = Replay::gocd();
    let gocd = admin_of(&replay);
    let runs = || {
        gocd.get_pipeline_history()
            .pipeline_name("nightly-report")
            .page_size(10)
            .items()
    };
    let counters: Vec<_> = runs()
        .map_ok(|run| run.counter)
        .try_collect()
        .await
        .unwrap();
    assert_eq!(counters, (1..=23).rev().collect::<Vec<_>>());
    let requests = replay.requests();
    assert!(
        requests.len() == 3
            && requests
                .iter()
                .all(|request| request.path.contains("page_size=10"))
    );

    replay.clear_requests();
    let newest = runs().take(10).all().await.unwrap();
    assert_eq!((newest.len(), replay.requests().len()), (10, 1));
    assert_eq!(runs().skip(20).count().await, 3);
}

#[tokio::test]
async fn a_cursor_that_leads_nowhere_is_an_error_and_not_a_loop_or_an_end() {
    for href in [
        "https://gocd.test/history?after=5",
        "https://gocd.test/history",
    ] {
        let (_replay, gocd) = gocd_answering(Reply::json(
            200,
            json!({"pipelines": [], "_links": {"next": {"href": href}}}),
        ));
        let error = gocd
            .get_pipeline_history()
            .pipeline_name("p")
            .items()
            .all()
            .await
            .unwrap_err();
        assert_says(&error, &["leads no further"]);
    }
}

#[tokio::test]
async fn a_page_of_another_shape_is_not_an_empty_list() {
    for body in ["{}", "[]", "", r#"{"pipelines": 1}"#] {
        let (_replay, gocd) = gocd_answering(Reply::text(200, body));
        let error = gocd
            .get_pipeline_history()
            .pipeline_name("p")
            .items()
            .all()
            .await
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BadReply, "{body}");
    }
}

#[test]
fn only_a_positive_after_is_a_cursor() {
    assert_eq!(
        after_cursor("/history?pattern=after%3D1&after=41&page_size=10"),
        Some(41)
    );
    for href in [
        "/history?before=41",
        "/history?after=0",
        "/history?after=-1",
        "/history?after=x",
        "after=4",
    ] {
        assert_eq!(after_cursor(href), None, "{href}");
    }
}

#[tokio::test]
async fn offsets_advance_to_the_total() {
    // Ten jobs of a total of 34.
    let (replay, gocd) = gocd_answering(Reply::recorded("gocd/25.4.0/agents/job-history"));
    gocd.get_agent_job_history()
        .uuid("a")
        .offset(10)
        .items()
        .all()
        .await
        .unwrap();
    let offsets = replay.requests().into_iter().map(|request| {
        let mut pairs = request.path.split(['?', '&']);
        pairs
            .find_map(|pair| pair.strip_prefix("offset=").map(str::to_owned))
            .unwrap()
    });
    assert_eq!(offsets.collect::<Vec<_>>(), ["10", "20", "30"]);
}

fn page(ids: impl IntoIterator<Item = i64>, total: usize) -> Reply {
    let items: Vec<Value> = ids
        .into_iter()
        .map(|id| json!({"id": id, "name": "label"}))
        .collect();
    Reply::json(200, items.into()).header("x-total-count", total)
}

/// A forge that gives these pages, and fails if asked for another.
fn forge_with(pages: Vec<Reply>) -> (Replay, forgejo::Client) {
    let (replay, forge) = forgejo_answering(Reply::empty(500));
    for (index, page) in pages.into_iter().enumerate() {
        replay.script(&format!("GET /**?page={}", index + 1), page.unchecked());
    }
    (replay, forge)
}

async fn label_ids(pages: Vec<Reply>, limit: i64) -> Result<Vec<i64>, forgeline_sdk::Error> {
    let (_replay, forge) = forge_with(pages);
    let labels = forge
        .issue_list_labels()
        .owner("a")
        .repo("b")
        .limit(limit)
        .items();
    labels.map_ok(|label| label.id).try_collect().await
}

#[tokio::test]
async fn a_page_that_the_server_capped_is_not_the_end() {
    let recorded = ["labels-capped", "labels-capped-last"]
        .map(|name| Reply::recorded(&format!("forgejo/11.0.1/paging/{name}")));
    assert_eq!(label_ids(recorded.into(), 100).await.unwrap().len(), 55);

    let capped_at_two = vec![page([1, 2], 5), page([3, 4], 5), page([5], 5)];
    assert_eq!(label_ids(capped_at_two, 50).await.unwrap(), [1, 2, 3, 4, 5]);
}

#[tokio::test]
async fn a_page_whose_items_are_hidden_is_not_the_end() {
    let without_links = vec![page([], 8), page([3], 8), page([], 8), page([7, 8], 8)];
    assert_eq!(label_ids(without_links, 2).await.unwrap(), [3, 7, 8]);

    let first = Reply::recorded("forgejo/11.0.1/paging/org-repos-empty-first-page");
    let last = page([], 8).header("link", r#"<https://forge.test/?page=1>; rel="first""#);
    assert_eq!(
        label_ids(vec![first, page([3], 8), last], 2).await.unwrap(),
        [3]
    );
}

#[tokio::test]
async fn a_list_that_fits_one_page_costs_one_request() {
    assert_eq!(
        label_ids(vec![page(1..=3, 3)], 50).await.unwrap(),
        [1, 2, 3]
    );
    assert!(
        label_ids(vec![Reply::text(200, "null\n")], 50)
            .await
            .unwrap()
            .is_empty()
    );
}

#[tokio::test]
async fn a_list_that_ignores_paging_comes_once_or_fails() {
    let whole = Reply::json(200, json!([{"id": 1, "name": "label"}]));
    assert_eq!(
        label_ids(vec![whole.clone(), whole], 50).await.unwrap(),
        [1]
    );
    assert_says(
        &label_ids(vec![page([1], 9), page([1], 9)], 50)
            .await
            .unwrap_err(),
        &["same page"],
    );
}

#[tokio::test]
async fn a_failure_on_a_later_page_is_not_an_end() {
    assert_eq!(
        label_ids(vec![page([1, 2], 5)], 2)
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::Server
    );
}

#[tokio::test]
async fn neither_the_timelines_false_total_nor_an_empty_page_ends_it() {
    let recorded = |name| Reply::recorded(&format!("forgejo/11.0.1/paging/timeline-{name}"));
    let other = Reply::edited("forgejo/11.0.1/paging/timeline-second-page", |events| {
        events[0]["id"] = json!(9_000)
    });
    // A review's inline comments take up places, and are then left out.
    let mut pages = vec![recorded("past-the-end"); 11];
    (pages[0], pages[5]) = (recorded("second-page"), other);
    let (_replay, forge) = forge_with(pages);
    let events = forge
        .issue_get_comments_and_timeline()
        .owner("a")
        .repo("b")
        .index(1)
        .items();
    assert_eq!(events.all().await.unwrap().len(), 2);
}
