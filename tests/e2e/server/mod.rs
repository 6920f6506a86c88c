//! The server around the tools: settings, transports, identity, limits and operations.

mod authentication;
mod cancellation;
mod conformance;
mod limits;
mod log_faults;
mod logs;
mod protocol;
mod replicas;
mod routes;
mod secrets;
mod sharing;
mod shutdown;
mod start;
mod stdio;
mod tls;
mod upstream_faults;

use serde_json::{Value, json};
use tokio::task::JoinHandle;

use crate::harness::{Answer, Server, request, tool_call};

const CURRENT_USER: &str = "GET /go/api/current_user";

fn ping() -> Value {
    request("ping", json!({}))
}

async fn status_of(server: &Server, token: &str, pipeline: &str) -> Result<Value, String> {
    server
        .call(token, "get_pipeline_status", json!({ "name": pipeline }))
        .await
}

/// Starts a call that the stub holds until it is released.
fn held_call(server: &Server, token: &str) -> JoinHandle<Answer> {
    let call = tool_call("get_pipeline_status", json!({ "name": "held" }));
    tokio::spawn(Answer::of(server.post(call).bearer_auth(token)))
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in: {text}");
}

#[track_caller]
fn assert_answer(answer: &Answer, status: u16, part: &str) {
    assert_eq!(answer.status, status, "{answer:?}");
    assert_says(&answer.text, part);
}
