//! What the server keeps between calls, and its bound on memory.

use std::time::Duration;

use forgeline_test_support::replay::{Replay, Reply};
use serde_json::json;

use super::{assert_answer, assert_says, status_of};
use crate::harness::{Answer, Launch, tool_call};

const DASHBOARD: &str = "GET /go/api/dashboard";

/// Of the requests to a path so far: how many there were, and how many were conditional.
fn reads(gocd: &Replay, path: &str) -> (usize, usize) {
    let mut requests = gocd.requests();
    requests.retain(|request| request.path == path);
    let conditional = (requests.iter()).filter(|it| it.headers.contains_key("if-none-match"));
    (requests.len(), conditional.count())
}

fn unchanged() -> Reply {
    Reply::empty(304).unchecked()
}

#[tokio::test]
async fn an_unchanged_dashboard_gives_the_same_answer_to_its_own_token_until_that_is_revoked() {
    let gocd = Replay::gocd();
    let server = Launch::gocd(gocd.url()).serve().await;
    let list = async |user| (server.call(&gocd.token(user), "list_pipelines", json!({}))).await;
    let first = list("admin").await.unwrap();
    list("viewer").await.unwrap();
    assert_eq!(reads(&gocd, "/go/api/dashboard"), (2, 0));

    gocd.script(DASHBOARD, unchanged());
    assert_eq!(list("admin").await.unwrap(), first);
    assert_eq!(reads(&gocd, "/go/api/dashboard"), (3, 1));

    gocd.script(DASHBOARD, Reply::empty(401).unchecked());
    assert_says(
        &list("admin").await.unwrap_err(),
        "did not accept the token",
    );
}

#[tokio::test]
async fn the_cctray_feed_is_kept_only_with_a_dashboard_that_has_settled() {
    let gocd = Replay::gocd();
    let server = Launch::gocd(gocd.url()).serve().await;
    let feeds_after_overview = async |is_unchanged| {
        if is_unchanged {
            gocd.script(DASHBOARD, unchanged());
        }
        let token = gocd.token("admin");
        server
            .call(&token, "get_overview", json!({}))
            .await
            .unwrap();
        reads(&gocd, "/go/cctray.xml").0
    };
    assert_eq!(feeds_after_overview(false).await, 1);
    tokio::time::sleep(Duration::from_secs(5)).await;
    assert_eq!(feeds_after_overview(true).await, 2);
    assert_eq!(feeds_after_overview(true).await, 2);
    assert_eq!(feeds_after_overview(false).await, 3);
}

#[tokio::test]
async fn what_can_never_fit_in_memory_is_refused_with_the_setting_and_the_server_goes_on() {
    let gocd = Replay::gocd();
    let launch = Launch::gocd(gocd.url()).env("MEMORY_BUDGET_BYTES", "1MiB");
    let (server, token) = (launch.serve().await, gocd.token("admin"));
    let swelling = json!({ "name": vec![0; 100_000] });

    let request = server.post(tool_call("get_pipeline_status", swelling.clone()));
    let answer = Answer::of(request.bearer_auth(&token)).await;
    assert_answer(&answer, 413, "MEMORY_BUDGET_BYTES");

    gocd.script(
        "GET /go/api/pipelines/*/status",
        Reply::json(200, swelling).unchecked(),
    );
    let refusal = status_of(&server, &token, "shop-build").await.unwrap_err();
    assert_says(&refusal, "MEMORY_BUDGET_BYTES");
    status_of(&server, &token, "shop-build").await.unwrap();
}
