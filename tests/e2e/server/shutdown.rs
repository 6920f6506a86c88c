//! Stopping without losing a call.

use std::os::unix::process::ExitStatusExt;

use forgeline_test_support::replay::{Replay, Reply};
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::{assert_says, held_call, ping};
use crate::harness::{Answer, Launch, PATIENCE, Stub, eventually, tool_call, tool_result};

#[tokio::test]
async fn a_call_in_flight_finishes_and_the_exit_status_is_0() {
    for signal in ["TERM", "INT"] {
        let gocd = Stub::start();
        let mut server = Launch::gocd(&gocd.url)
            .env("SHUTDOWN_TIMEOUT", "10m")
            .serve()
            .await;
        let call = held_call(&server, "token-ann");
        gocd.holds(1).await;
        server.signal(signal).await;
        server.log.wait_for("shutdown signal received").await;
        gocd.release();
        assert_eq!(
            tool_result(&call.await.unwrap().result()).unwrap()["paused_by"],
            "ann"
        );
        assert_eq!(server.exit_status().await.code(), Some(0));
        assert_says(
            server.log.text().lines().last().unwrap(),
            "shutdown complete",
        );
    }
}

#[tokio::test]
async fn a_call_that_outlasts_the_wait_is_answered_with_an_error() {
    let gocd = Stub::start();
    let launch = Launch::gocd(&gocd.url)
        .env("SHUTDOWN_TIMEOUT", "100ms")
        .env("GOCD_REQUEST_TIMEOUT", "0");
    let mut server = launch.serve().await;
    let single = held_call(&server, "token-ann");
    gocd.holds(1).await;
    let batch = json!([
        ping(),
        tool_call("get_pipeline_status", json!({ "name": "held" })),
        ping()
    ]);
    let batch = tokio::spawn(Answer::of(server.post(batch).bearer_auth("token-ann")));
    gocd.holds(2).await;
    let (_, single, batch) = tokio::join!(server.stop(), single, batch);

    let reply = single.unwrap().json();
    assert_eq!(reply["id"], 1);
    assert_says(
        reply["error"]["message"].as_str().unwrap(),
        "the outcome of a write is unknown",
    );
    let replies = batch.unwrap().json();
    assert_eq!(replies[0]["result"], json!({}));
    assert_eq!(replies[1], reply);
    assert_says(
        replies[2]["error"]["message"].as_str().unwrap(),
        "Nothing was done",
    );
}

#[tokio::test]
async fn a_write_that_is_cut_off_is_still_audited() {
    let gocd = Replay::gocd();
    gocd.script(
        "POST /go/api/pipelines/soak/pause",
        Reply::hang_up().after(PATIENCE),
    );
    let mut server = Launch::gocd(gocd.url())
        .env("SHUTDOWN_TIMEOUT", "0")
        .serve()
        .await;
    let pause = tool_call("pause_pipeline", json!({ "name": "soak", "cause": "test" }));
    let call = tokio::spawn(Answer::of(
        server.post(pause).bearer_auth(gocd.token("admin")),
    ));
    eventually("the write", async || gocd.writes().pop()).await;
    server.stop().await;
    assert_says(&call.await.unwrap().text, "unknown");
    assert_eq!(
        server.log.lines("audit").pop().expect("no audit line")["target"],
        "soak"
    );
}

#[tokio::test]
async fn idle_and_stalled_connections_do_not_hold_up_the_exit() {
    let gocd = Stub::start();
    let launch = Launch::gocd(&gocd.url)
        .env("SHUTDOWN_TIMEOUT", "10m")
        .env("CLIENT_HEADER_TIMEOUT", "0");
    let mut server = launch.env("CLIENT_IDLE_TIMEOUT", "0").serve().await;
    let _client = server.client("token-ann").await;
    let _silent = TcpStream::connect(server.address).await.unwrap();
    let mut stalled = TcpStream::connect(server.address).await.unwrap();
    stalled
        .write_all(b"POST /mcp HTTP/1.1\r\nHo")
        .await
        .unwrap();
    server.stop().await;
}

#[tokio::test]
async fn sighup_kills_it() {
    // Under `nohup` the server would inherit an ignored signal; a handled one is reset for it.
    let _handled = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup()).unwrap();
    let gocd = Stub::start();
    let mut server = Launch::gocd(&gocd.url).serve().await;
    server.signal("HUP").await;
    assert_eq!(server.exit_status().await.signal(), Some(1));
}
