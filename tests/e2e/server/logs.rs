//! The log lines that operators query.

use std::os::unix::fs::PermissionsExt;

use forgeline_test_support::replay::{Replay, Reply};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{CURRENT_USER, assert_says, status_of};
use crate::harness::{Answer, ClosedPort, Launch, Stub, tool_call, tool_result};

#[track_caller]
fn assert_fields(line: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&line[name], value, "{name} in {line}");
    }
    assert!(
        chrono::DateTime::parse_from_rfc3339(line["time"].as_str().unwrap()).is_ok(),
        "{line}"
    );
}

#[tokio::test]
async fn the_start_line_keeps_the_old_name_where_the_binary_does() {
    let gocd = Stub::start();
    let launch = Launch::gocd(&format!("{}/", gocd.url)).env("TOOLSET", "actions");
    for (launch, message) in [
        (launch.clone(), "starting forgeline"),
        (launch.installed_as("gocd-mcp"), "starting gocd-mcp"),
    ] {
        let server = launch.serve().await;
        let fields = json!({
            "level": "INFO", "addr": "127.0.0.1:0", "endpoint": "/mcp", "gocd": gocd.url, "toolset": "actions", "tls": false,
        });
        assert_fields(&server.log.wait_for(message).await, fields);
        assert!(
            server
                .log
                .text()
                .contains(r#""level":"WARN","msg":"TLS is off"#)
        );
    }
}

#[tokio::test]
async fn a_call_and_its_request_share_the_id_that_the_client_got() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url).serve().await;
    for (pipeline, ok) in [("build", true), ("html", false)] {
        let call = tool_call("get_pipeline_status", json!({ "name": pipeline }));
        let answer = Answer::of(server.post(call).bearer_auth("token-ann")).await;
        let same_id = |line: &Value| line["request_id"] == answer.header("x-request-id");
        let request = server.log.wait_where("request", same_id).await;
        assert_fields(
            &request,
            json!({ "level": "INFO", "method": "POST", "path": "/mcp", "status": 200, "login": "ann" }),
        );
        let call = server.log.wait_where("tool_call", same_id).await;
        assert_fields(
            &call,
            json!({ "level": "INFO", "tool": "get_pipeline_status", "login": "ann", "ok": ok }),
        );
        assert!(request["duration_ms"].is_u64() && call["duration_ms"].is_u64());
    }
    server.get("/healthz?secret=1").await;
    let probe = server
        .log
        .wait_where("request", |line| line["path"] == "/healthz")
        .await;
    assert_eq!(probe.get("login"), None);
}

#[tokio::test]
async fn audit_lines_are_written_at_every_level_with_the_request_id_and_outcome() {
    let gocd = Replay::gocd();
    gocd.always(
        "POST /go/api/pipelines/soak/pause",
        Reply::recorded("gocd/25.4.0/pipelines/pause"),
    );
    let mut server = Launch::gocd(gocd.url())
        .env("LOG_LEVEL", "ERROR")
        .serve()
        .await;
    let pause = tool_call(
        "pause_pipeline",
        json!({ "name": "soak", "cause": "a private reason" }),
    );
    let answer = Answer::of(server.post(pause).bearer_auth(gocd.token("admin"))).await;
    server.stop().await;

    let audit = server.log.lines("audit").pop().expect("no audit line");
    let id = answer.header("x-request-id");
    assert_fields(
        &audit,
        json!({ "action": "pause_pipeline", "login": "admin", "target": "soak", "request_id": id }),
    );
    assert!(audit["outcome"].is_string(), "{audit}");
    assert!(server.log.lines("request").is_empty() && server.log.lines("tool_call").is_empty());
    assert!(!server.log.text().contains("a private reason"));
}

#[tokio::test]
async fn a_deploy_past_a_guard_is_audited_as_such_and_never_said_to_be_undone() {
    let gocd = Replay::of(&[
        "repairs/approve/history",
        "repairs/approve/run",
        "repairs/approve/after",
        "gocd/25.4.0/dashboard/get",
        "gocd/25.4.0/pipeline-structure/structure",
    ]);
    let operator = Reply::recorded(&format!("incidents/gocd {CURRENT_USER} as operator"));
    gocd.always(CURRENT_USER, operator);
    let forgejo = ClosedPort::default();
    let mut server = Launch::both(gocd.url(), &forgejo.url)
        .env("FORGEJO_HOST_ALIASES", "forge.example.com")
        .env("UPSTREAM_RETRIES", "0")
        .serve()
        .await;
    let deploy = async |allow: Value| {
        let gate = json!({ "pipeline": "release", "pipeline_counter": 2, "stage": "deploy", "allow": allow });
        let call = server.post(tool_call("run_stage", gate));
        let call = call.bearer_auth(gocd.token("operator"));
        tool_result(
            &Answer::of(call.header("x-forgejo-token", "any"))
                .await
                .result(),
        )
    };
    assert_says(&deploy(json!(["repeat"])).await.unwrap_err(), "unchecked");
    let answer = deploy(json!(["repeat", "unchecked"])).await.unwrap();
    server.stop().await;

    let warnings = answer["warnings"].to_string();
    assert_says(&warnings, "Allowed by `unchecked`");
    assert!(!warnings.contains("nothing was"), "{warnings}");
    let audits = server.log.lines("audit");
    assert_fields(&audits[0], json!({ "outcome": "refused", "lifted": null }));
    assert_fields(
        &audits[1],
        json!({ "outcome": "ok", "lifted": "unchecked" }),
    );
}

#[tokio::test]
async fn no_request_makes_a_long_line_or_forges_one() {
    let gocd = Stub::start();
    let mut server = Launch::gocd(&gocd.url)
        .env("LOG_LEVEL", "debug")
        .serve()
        .await;
    let name = format!("\"}}\n{{\"msg\":\"forged\"}}\n{}", "é".repeat(1_000_000));
    server
        .call(
            "token-ann",
            "pause_pipeline",
            json!({ "name": name, "cause": "x" }),
        )
        .await
        .unwrap_err();
    server
        .rpc("token-ann", "tools/call", json!({ "name": name }))
        .await;
    server.get(&format!("/{}", "x".repeat(30_000))).await;
    server.stop().await;
    assert_eq!(server.log.lines("request").len(), 3);
    assert!(server.log.lines("forged").is_empty());
    assert!(server.log.text().lines().all(|line| line.len() < 4096));
}

#[tokio::test]
async fn under_load_every_line_arrives_without_waiting_for_another() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url).serve().await;
    join_all((0..200).map(|_| server.get("/healthz"))).await;
    server
        .log
        .wait_where("request", |_| server.log.lines("request").len() == 200)
        .await;
}

#[tokio::test]
async fn a_log_file_is_private_appended_to_and_survives_truncation() {
    let gocd = Stub::start();
    let launch = Launch::gocd(&gocd.url).env("LOG_FILE", "forgeline.log");
    let path = launch.path("forgeline.log");
    let mut server = launch.serve().await;
    assert_eq!(
        path.metadata().unwrap().permissions().mode() & 0o777 & !0o640,
        0
    );

    std::fs::write(&path, "{\"msg\":\"rotated\"}\n").unwrap();
    status_of(&server, "token-ann", "build").await.unwrap();
    server.stop().await;
    assert_eq!(
        ["rotated", "listening", "tool_call"].map(|message| server.log.lines(message).len()),
        [1, 0, 1]
    );
}
