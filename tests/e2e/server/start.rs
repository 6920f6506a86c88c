//! Settings as the binary takes them, and its exit statuses.

use forgeline_test_support::replay::{Replay, Reply};
use serde_json::json;

use super::{assert_says, status_of};
use crate::harness::{ClosedPort, Launch, Stub};

#[tokio::test]
async fn bad_settings_exit_with_2_and_name_the_fix() {
    let gocd = ClosedPort::default();
    let launch = || Launch::gocd(&gocd.url);
    for (launch, part) in [
        (
            Launch::default(),
            "set GOCD_BASE_URL, FORGEJO_BASE_URL or both",
        ),
        (Launch::gocd("gocd.test"), "GOCD_BASE_URL"),
        (
            launch().env("TOOLSET", "read-only"),
            "did you mean \"readonly\"",
        ),
        (launch().env("TOOLS", "whoamii"), "whoami"),
        (
            launch().file("CONFIG_FILE", "Toolset: readonly"),
            "did you mean \"toolset\"",
        ),
        (launch().env("CONFIG_FILE", "missing.yaml"), "missing.yaml"),
        (launch().env("TLS_KEY_FILE", "key.pem"), "both or neither"),
        (
            launch().env("LOG_FILE", "missing/forgeline.log"),
            "LOG_FILE",
        ),
    ] {
        let output = launch.run(&[]).await;
        assert_eq!(output.status, 2, "{output:?}");
        assert_says(&output.stderr, part);
    }
}

#[tokio::test]
async fn a_port_in_use_exits_with_1() {
    let gocd = Stub::start();
    let taken = gocd.url.trim_start_matches("http://");
    let output = Launch::gocd(&gocd.url)
        .env("LISTEN_ADDR", taken)
        .run(&[])
        .await;
    assert_eq!(output.status, 1);
    assert_says(
        &output.stderr,
        &format!(r#""level":"ERROR","msg":"server exited","error":"cannot listen on {taken}"#),
    );
}

#[tokio::test]
async fn a_harmless_mistake_is_logged_and_the_server_starts() {
    let gocd = ClosedPort::default();
    let server = Launch::gocd(&gocd.url)
        .file("CONFIG_FILE", "log_levl: debug")
        .serve()
        .await;
    let warning = server.log.wait_for("setting ignored").await;
    assert_says(
        warning["problem"].as_str().unwrap(),
        "did you mean \"log_level\"",
    );
}

#[tokio::test]
async fn check_config_shows_each_value_and_its_source() {
    let launch = Launch::default()
        .env("TOOLSET", "actions")
        .env("TOKEN_CACHE_TTL", "2m")
        .file(
            "CONFIG_FILE",
            "toolset: readonly\ngocd_base_url: https://bob:hunter2@gocd.test/ci/\ncolour: blue",
        );
    let output = launch.run(&["check-config"]).await;
    assert_eq!(output.status, 0, "{output:?}");
    let rows: Vec<Vec<&str>> = output
        .stdout
        .lines()
        .map(|line| line.split_whitespace().collect())
        .collect();
    for row in [
        ["GOCD_BASE_URL", "file", "https://***@gocd.test/ci"],
        ["TOOLSET", "file", "readonly"],
        ["TOKEN_CACHE_TTL", "environment", "2m"],
        ["MCP_ENDPOINT_PATH", "default", "/mcp"],
    ] {
        assert!(
            rows.contains(&row.to_vec()),
            "{row:?} is not in:\n{}",
            output.stdout
        );
    }
    assert_says(&output.stderr, "\"colour\" in the file is not a setting");

    let unloadable = launch.file("TLS_CERT_FILE", "").file("TLS_KEY_FILE", "");
    assert_eq!(unloadable.run(&["check-config"]).await.status, 1);
    assert_eq!(Launch::default().run(&["check-config"]).await.status, 2);
}

#[tokio::test]
async fn a_base_url_may_have_a_prefix_and_end_in_go() {
    let gocd = Replay::gocd();
    let user = Reply::json(200, json!({ "login_name": "ann" })).unchecked();
    gocd.always("GET /ci/go/api/current_user", user);
    for ending in ["/ci", "/ci//", "/ci/go", "/ci/go/"] {
        let server = Launch::gocd(&format!("{}{ending}", gocd.url()))
            .serve()
            .await;
        assert_eq!(
            server.rpc("any", "ping", json!({})).await.status,
            200,
            "{ending}"
        );
    }
}

#[tokio::test]
async fn extra_headers_go_only_to_their_own_service() {
    let (gocd, forgejo) = (Replay::gocd(), Replay::forgejo());
    let config = "gocd_headers:\n  X-Proxy-Key: for GoCD, only\n";
    let server = Launch::both(gocd.url(), forgejo.url())
        .file("CONFIG_FILE", config)
        .serve()
        .await;
    server.get("/readyz").await;
    assert_eq!(gocd.requests()[0].headers["x-proxy-key"], "for GoCD, only");
    assert!(!forgejo.requests()[0].headers.contains_key("x-proxy-key"));
}

#[tokio::test]
async fn the_proxy_variables_apply() {
    // Only the proxy, which answers in its place, can reach a name under `.test`.
    let proxy = Stub::start();
    let server = Launch::gocd("http://gocd.test")
        .env("HTTP_PROXY", &proxy.url)
        .serve()
        .await;
    assert_eq!(
        status_of(&server, "token-ann", "build").await.unwrap()["paused_by"],
        "ann"
    );
}

#[tokio::test]
async fn a_zero_timeout_is_no_timeout() {
    let gocd = Stub::start();
    let zeros = "gocd_request_timeout: 0\nclient_header_timeout: 0\nclient_body_timeout: 0\nclient_idle_timeout: 0\n\
        max_calls_in_flight: 0\nmax_calls_in_flight_per_user: 0\nmax_calls_per_minute_per_user: 0";
    let server = Launch::gocd(&gocd.url)
        .file("CONFIG_FILE", zeros)
        .serve()
        .await;
    assert_eq!(server.get("/readyz").await.status, 200);
    assert!(status_of(&server, "token-ann", "build").await.is_ok());
}
