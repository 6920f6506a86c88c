//! `forgeline mcp`.

use std::collections::HashSet;

use forgeline_test_support::replay::{Replay, Reply};
use rmcp::model::ProtocolVersion;
use rmcp::service::ClientLifecycleMode;
use serde_json::{Value, json};

use super::{CURRENT_USER, assert_says};
use crate::harness::{
    ClosedPort, Launch, PATIENCE, Stub, eventually, request, tool_call, tool_result,
};

#[tokio::test]
async fn a_real_client_lists_and_calls_in_both_eras() {
    let gocd = Replay::gocd();
    let launch = Launch::gocd(gocd.url()).env("GOCD_TOKEN", gocd.token("admin"));
    let modern = ClientLifecycleMode::Discover {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
    };
    for lifecycle in [ClientLifecycleMode::Initialize, modern] {
        let (client, log) = launch.stdio_with(lifecycle).await;
        assert!(client.tool_names().await.contains(&"whoami".to_owned()));
        for _ in 0..2 {
            let status = client
                .call("get_pipeline_status", json!({ "name": "nightly-report" }))
                .await
                .unwrap();
            assert_eq!(status["paused_by"], "operator");
        }
        let calls = eventually("two lines", async || {
            Some(log.lines("tool_call")).filter(|lines| lines.len() == 2)
        })
        .await;
        assert_eq!(calls[0]["login"], "admin");
        assert_eq!(
            calls
                .iter()
                .map(|call| &call["request_id"])
                .collect::<HashSet<_>>()
                .len(),
            2
        );
    }
}

#[tokio::test]
async fn with_the_upstream_down_standard_output_holds_only_protocol() {
    let gocd = ClosedPort::default();
    let launch = Launch::gocd(&gocd.url)
        .env("GOCD_TOKEN", "any")
        .env("UPSTREAM_RETRIES", "0");
    let launch = launch
        .env("LOG_LEVEL", "debug")
        .env("LOG_FILE", "/dev/stdout")
        .file("CONFIG_FILE", "colour: blue");
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    let initialized = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let input = format!(
        "{}\n{initialized}\n{}\n",
        request("initialize", hello),
        // Null stands for no arguments.
        tool_call("whoami", Value::Null)
    );
    let output = launch.run_with_input(&["mcp"], &input).await;

    assert_eq!(output.status, 0, "{output:?}");
    let replies: Vec<Value> = output
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(
        replies.len() == 2 && replies.iter().all(|reply| reply["jsonrpc"] == "2.0"),
        "{output:?}"
    );
    assert_says(
        &tool_result(&replies[1]["result"]).unwrap_err(),
        "could not be checked",
    );
    assert_says(&output.stderr, "setting ignored");
}

#[tokio::test]
async fn a_session_that_starts_in_an_outage_works_after_it() {
    let port = ClosedPort::default();
    let (client, _log) = Launch::gocd(&port.url)
        .env("GOCD_TOKEN", "token-ann")
        .stdio()
        .await;
    client.call("whoami", json!({})).await.unwrap_err();
    let _gocd = Stub::on(port);
    let whoami = eventually("an answer", async || {
        client.call("whoami", json!({})).await.ok()
    })
    .await;
    assert_eq!(whoami["login"], "ann");
}

#[tokio::test]
async fn a_hanging_upstream_does_not_hold_up_the_handshake_or_the_list() {
    let gocd = Replay::gocd();
    gocd.always(CURRENT_USER, Reply::hang_up().after(PATIENCE));
    let (client, _log) = Launch::gocd(gocd.url())
        .env("GOCD_TOKEN", gocd.token("admin"))
        .stdio()
        .await;
    assert!(!client.tool_names().await.is_empty());
    assert_eq!(gocd.requests().len(), 0);
}

#[tokio::test]
async fn a_refused_token_is_a_tool_error_and_a_missing_one_stops_the_start() {
    let gocd = Replay::gocd();
    let (client, _log) = Launch::gocd(gocd.url())
        .env("GOCD_TOKEN", "mistyped")
        .stdio()
        .await;
    assert_says(
        &client.call("whoami", json!({})).await.unwrap_err(),
        "GoCD refused the token",
    );

    let output = Launch::gocd(gocd.url())
        .env("FORGEJO_TOKEN", "for another service")
        .run(&["mcp"])
        .await;
    assert_eq!((output.status, output.stdout.as_str()), (2, ""));
    let output = Launch::gocd(gocd.url())
        .env("FORGEJO_TOKEN", "unused")
        .run(&["mcp"])
        .await;
    assert_says(&output.stderr, "set GOCD_TOKEN");
    assert_eq!(
        Launch::gocd(gocd.url())
            .env("GOCD_TOKEN", "any")
            .run(&["mcp"])
            .await
            .status,
        0
    );
}
