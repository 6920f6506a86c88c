//! A marker planted as a secret must come out nowhere.

use forgeline_test_support::replay::{Replay, Reply};
use serde_json::json;

use super::{CURRENT_USER, assert_says};
use crate::harness::{Answer, Launch, tool_call};

#[tokio::test]
async fn no_secret_reaches_an_answer_a_log_or_a_metric() {
    const STATUS: &str = "GET /go/api/pipelines/build/status";
    let (gocd, forgejo) = (Replay::gocd(), Replay::forgejo());
    let with_password = |url: &str| url.replace("://", "://bob:MARKER-password@");
    let launch = Launch::both(&with_password(gocd.url()), &with_password(forgejo.url()))
        .env("GOCD_HEADERS", "X-Proxy-Key: MARKER-header")
        .env("CONFIRMATION_KEY", "MARKER-key".repeat(4))
        .env("LOG_LEVEL", "debug")
        .env("RUST_LOG", "trace")
        .env("METRICS_PATH", "/metrics")
        .env("TOKEN_CACHE_TTL", "0")
        .env("UPSTREAM_RETRIES", "0");
    let mut server = launch.serve().await;

    let echo = "MARKER-token and MARKER-header were sent to https://bob:MARKER-url@git.test/r.git";
    let failures = || {
        let json = [401, 403, 404, 422, 500, 503]
            .map(|status| Reply::json(status, json!({ "message": echo })));
        let page = |status| {
            Reply::bytes(status, "<html>MARKER-page</html>").header("content-type", "text/html")
        };
        let redirect = Reply::empty(302).header(
            "location",
            "https://bob:MARKER-url@login.test/?t=MARKER-token",
        );
        let odd = [
            page(200),
            page(502),
            redirect,
            Reply::json(200, json!({ "paused": echo })),
            Reply::hang_up(),
        ];
        json.into_iter().chain(odd).map(Reply::unchecked)
    };
    let call = || {
        let call = server.post(tool_call("get_pipeline_status", json!({ "name": "build" })));
        Answer::of(
            call.bearer_auth("MARKER-token")
                .header("x-forgejo-token", "MARKER-forgejo-token"),
        )
    };
    let mut seen = Vec::new();
    for failure in failures() {
        gocd.script(CURRENT_USER, failure);
        seen.push(call().await);
    }
    gocd.always(
        CURRENT_USER,
        Reply::json(200, json!({ "login_name": "ann" })).unchecked(),
    );
    gocd.allow_unrecorded();
    for failure in failures() {
        gocd.script(STATUS, failure);
        let answer = call().await;
        assert_eq!(answer.result()["isError"], true);
        seen.push(answer);
    }
    seen.extend([
        server.get("/readyz").await,
        server.get("/metrics?token=MARKER-query").await,
    ]);
    server.stop().await;

    let everything = format!(
        "{seen:#?}\n{}\n{:#?}",
        server.log.text(),
        launch.run(&["check-config"]).await
    );
    assert_says(&everything, "were sent to");
    let leaks: Vec<&str> = everything
        .lines()
        .filter(|line| line.contains("MARKER"))
        .collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}
