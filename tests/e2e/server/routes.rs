//! HTTP outside MCP: probes, paths, `Host` and `Origin`, metrics.

use std::collections::HashSet;
use std::time::Instant;

use forgeline_test_support::replay::{Replay, Reply};
use futures_util::future::join_all;
use http::Method;
use serde_json::json;

use super::{CURRENT_USER, assert_answer, assert_says, ping, status_of};
use crate::harness::{Answer, ClosedPort, Launch, Server, Stub, eventually};

async fn ping_at(server: &Server, path: &str) -> Answer {
    Answer::of(
        server
            .http
            .post(server.url(path))
            .json(&ping())
            .bearer_auth("token-ann"),
    )
    .await
}

#[tokio::test]
async fn probes_take_get_and_head_with_no_token_and_any_host() {
    let gocd = Replay::gocd();
    let server = Launch::gocd(gocd.url())
        .env("ALLOWED_HOSTS", "mcp.test")
        .serve()
        .await;
    for (path, text) in [("/healthz", "ok"), ("/readyz", "ready")] {
        let send = |method| {
            Answer::of(
                server
                    .http
                    .request(method, server.url(path))
                    .header("host", "other.test"),
            )
        };
        let got = send(Method::GET).await;
        assert_eq!((got.status, got.text.as_str()), (200, text));
        assert_says(got.header("content-type"), "text/plain");
        assert_eq!(send(Method::HEAD).await.status, 200);
        let posted = send(Method::POST).await;
        assert_eq!((posted.status, posted.header("allow")), (405, "GET, HEAD"));
    }
    let probe = &gocd.requests()[0];
    assert_eq!(
        (probe.line().as_str(), probe.headers.get("authorization")),
        (CURRENT_USER, None)
    );
}

#[tokio::test]
async fn many_probes_share_one_upstream_request() {
    let gocd = Replay::gocd();
    let server = Launch::gocd(gocd.url()).serve().await;
    let started = Instant::now();
    let answers = join_all((0..100).map(|_| server.get("/readyz"))).await;
    assert!(answers.iter().all(|answer| answer.status == 200));
    assert!(gocd.requests().len() as u64 <= 1 + started.elapsed().as_secs() / 2);
}

#[tokio::test]
async fn readiness_names_what_is_down_and_fails_only_when_nothing_answers() {
    let (gocd, forgejo) = (Replay::gocd(), ClosedPort::default());
    let server = Launch::both(gocd.url(), &forgejo.url)
        .env("UPSTREAM_RETRIES", "0")
        .serve()
        .await;
    let partly = server.get("/readyz").await;
    assert_answer(&partly, 200, "Forgejo is down");
    assert!(
        !partly.text.contains("GoCD") && !partly.text.contains("127.0.0.1"),
        "{partly:?}"
    );

    gocd.always(CURRENT_USER, Reply::empty(503).unchecked());
    let down = eventually("a 503", async || {
        Some(server.get("/readyz").await).filter(|answer| answer.status == 503)
    })
    .await;
    assert_answer(&down, 503, "GoCD is down");
    assert_eq!(server.get("/healthz").await.status, 200);
}

#[tokio::test]
async fn the_endpoint_path_matches_exactly_whatever_the_query() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url).serve().await;
    assert_eq!(ping_at(&server, "/mcp?team=ci").await.status, 200);
    for path in [
        "/",
        "/mcp/",
        "/mcp/x",
        "/MCP",
        "/.well-known/oauth-protected-resource",
        "/metrics",
        "/account",
    ] {
        let answer = ping_at(&server, path).await;
        assert_eq!(answer.status, 404, "{path}");
        assert_says(answer.header("content-type"), "text/plain");
    }
}

#[tokio::test]
async fn a_final_slash_covers_all_below_and_leaves_the_probes() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url)
        .env("MCP_ENDPOINT_PATH", "/x/")
        .serve()
        .await;
    assert_eq!(ping_at(&server, "/x/").await.status, 200);
    assert_eq!(ping_at(&server, "/x/y/z").await.status, 200);
    assert_eq!(ping_at(&server, "/xy").await.status, 404);
    let moved = ping_at(&server, "/x?a=1").await;
    assert_eq!((moved.status, moved.header("location")), (307, "/x/?a=1"));

    let server = Launch::gocd(&gocd.url)
        .env("MCP_ENDPOINT_PATH", "/")
        .serve()
        .await;
    assert_eq!(ping_at(&server, "/anything").await.status, 200);
    assert_eq!(server.get("/healthz").await.text, "ok");
}

#[tokio::test]
async fn every_response_has_a_request_id_of_its_own() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url).serve().await;
    let mut ids = HashSet::new();
    for path in ["/healthz", "/healthz", "/nowhere", "/mcp"] {
        let answer = Answer::of(
            server
                .http
                .get(server.url(path))
                .header("x-request-id", "0123456789abcdef"),
        )
        .await;
        let id = answer.header("x-request-id").to_owned();
        assert!(
            id.len() == 16 && id.bytes().all(|digit| digit.is_ascii_hexdigit()),
            "{id}"
        );
        assert!(id != "0123456789abcdef" && ids.insert(id));
    }
}

#[tokio::test]
async fn a_foreign_host_or_origin_is_refused_by_naming_the_setting() {
    let gocd = Stub::start();
    let with = async |server: &Server, name: &str, value: &str| {
        Answer::of(
            server
                .post(ping())
                .bearer_auth("token-ann")
                .header(name, value),
        )
        .await
    };
    let server = Launch::gocd(&gocd.url).serve().await;
    assert_answer(
        &with(&server, "host", "mcp.test").await,
        403,
        "ALLOWED_HOSTS",
    );
    assert_eq!(gocd.connections(), 0);
    assert_eq!(
        with(&server, "origin", "http://127.0.0.1:9001")
            .await
            .status,
        200
    );

    let allowing = Launch::gocd(&gocd.url)
        .env("ALLOWED_HOSTS", "mcp.test")
        .env("ALLOWED_ORIGINS", "https://app.test");
    let server = allowing.serve().await;
    assert_eq!(with(&server, "host", "mcp.test").await.status, 200);
    assert_eq!(
        with(&server, "origin", "https://app.test").await.status,
        200
    );
    assert_answer(
        &with(&server, "host", "other.test").await,
        403,
        "ALLOWED_HOSTS",
    );
    assert_answer(
        &with(&server, "origin", "https://other.test").await,
        403,
        "ALLOWED_ORIGINS",
    );
}

#[tokio::test]
async fn metrics_count_by_tool_outcome_and_operation_and_name_no_one() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url)
        .env("METRICS_PATH", "/metrics")
        .serve()
        .await;
    for pipeline in ["payroll", "payroll", "html"] {
        status_of(&server, "token-annabel", pipeline).await.ok();
    }
    server
        .rpc(
            "token-annabel",
            "tools/call",
            json!({ "name": "made_up_tool" }),
        )
        .await;
    let metrics = server.get("/metrics").await;
    for line in [
        r#"forgeline_tool_calls_total{tool="get_pipeline_status",outcome="ok"} 2"#,
        r#"forgeline_tool_call_duration_seconds_count{tool="get_pipeline_status"} 3"#,
        r#"forgeline_upstream_requests_total{service="gocd",operation="get_pipeline_status",outcome="200"}"#,
        r#"forgeline_upstream_request_duration_seconds_count{service="gocd",operation="get_current_user"} 1"#,
        r#"forgeline_http_requests_total{status="200"}"#,
    ] {
        assert_answer(&metrics, 200, line);
    }
    assert!(
        ["annabel", "payroll", "made_up"]
            .iter()
            .all(|name| !metrics.text.contains(name)),
        "{}",
        metrics.text
    );
}
