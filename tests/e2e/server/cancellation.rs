//! `notifications/cancelled`, which clients before revision 2026-07-28 send in place of hanging up.

use serde_json::{Value, json};

use super::{assert_says, held_call};
use crate::harness::{Answer, Launch, Server, Stub, tool_result};

async fn cancel(server: &Server, token: &str, id: Value) {
    let notification = json!({
        "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id },
    });
    let answer = Answer::of(server.post(notification).bearer_auth(token)).await;
    assert_eq!(answer.status, 202);
}

#[tokio::test]
async fn it_stops_the_senders_own_call_and_its_upstream_read() {
    let gocd = Stub::start();
    let launch = Launch::gocd(&gocd.url).env("GOCD_REQUEST_TIMEOUT", "0");
    let server = launch.serve().await;
    let (anns, bobs) = (
        held_call(&server, "token-ann"),
        held_call(&server, "token-bob"),
    );
    gocd.holds(2).await;

    cancel(&server, "token-bob", json!(2)).await;
    cancel(&server, "token-bob", json!("1")).await;
    cancel(&server, "token-ann", json!(1)).await;
    assert_says(&anns.await.unwrap().text, "cancelled");
    gocd.holds(1).await;
    gocd.release();
    assert!(tool_result(&bobs.await.unwrap().result()).is_ok());
}

#[tokio::test]
async fn it_stops_nothing_when_two_calls_have_the_id() {
    let gocd = Stub::start();
    let launch = Launch::gocd(&gocd.url).env("GOCD_REQUEST_TIMEOUT", "0");
    let server = launch.serve().await;
    let first = held_call(&server, "token-ann");
    gocd.holds(1).await;
    let calls = [first, held_call(&server, "token-ann")];
    gocd.holds(2).await;

    cancel(&server, "token-ann", json!(1)).await;
    gocd.release();
    for call in calls {
        assert!(tool_result(&call.await.unwrap().result()).is_ok());
    }
}
