//! Limits of size, nesting, time, concurrency and rate.

use std::io;

use forgeline_test_support::replay::Replay;
use futures_util::future::join_all;
use futures_util::stream;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{assert_answer, assert_says, held_call, ping, status_of};
use crate::harness::{Answer, Launch, PATIENCE, Server, Stub, tool_call, tool_result};

const TOKEN: &str = "token-ann";
const HEALTH_CHECK: &str = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n";

async fn send_raw(server: &Server, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.address).await.unwrap();
    stream.write_all(text.as_bytes()).await.unwrap();
    stream
}

/// All that the server sends before it closes the connection.
async fn until_closed(mut stream: TcpStream) -> String {
    let mut bytes = Vec::new();
    tokio::time::timeout(PATIENCE, stream.read_to_end(&mut bytes))
        .await
        .expect("the connection stayed open")
        .ok();
    String::from_utf8(bytes).unwrap()
}

#[tokio::test]
async fn a_large_request_is_413_whether_or_not_it_gives_its_length() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url).serve().await;
    let call = tool_call(
        "get_pipeline_status",
        json!({ "name": "x".repeat(10_000_000) }),
    )
    .to_string();
    assert_answer(
        &Answer::of(server.post(&call).bearer_auth(TOKEN)).await,
        413,
        "MAX_REQUEST_BYTES",
    );
    let chunked = reqwest::Body::wrap_stream(stream::iter([io::Result::Ok(call)]));
    assert_answer(
        &Answer::of(server.post("").body(chunked).bearer_auth(TOKEN)).await,
        413,
        "MAX_REQUEST_BYTES",
    );

    let padded = format!("{}{}", ping(), " ".repeat(4_000_000));
    assert_eq!(
        Answer::of(server.post(padded).bearer_auth(TOKEN))
            .await
            .status,
        200
    );
}

#[tokio::test]
async fn deep_nesting_is_refused_and_the_server_goes_on() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url).serve().await;
    let nested = |levels: usize| {
        let call = tool_call("get_pipeline_status", json!({ "name": "HERE" })).to_string();
        call.replace(
            "\"HERE\"",
            &("[".repeat(levels - 3) + &"]".repeat(levels - 3)),
        )
    };
    let post = |body: String| Answer::of(server.post(body).bearer_auth(TOKEN));
    for levels in [128, 20_000] {
        assert_answer(&post(nested(levels)).await, 400, "recursion limit");
        assert_says(
            &post(format!("[{}]", nested(levels))).await.text,
            "recursion limit",
        );
    }
    assert_answer(&post(nested(2_000_000)).await, 413, "MEMORY_BUDGET_BYTES");
    assert_says(
        &tool_result(&post(nested(127)).await.result()).unwrap_err(),
        "name",
    );
}

#[tokio::test]
async fn oversized_headers_are_431() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url).serve().await;
    let unfinished = format!("GET /healthz HTTP/1.1\r\nX-Padding: {:x<65500}", "");
    let stream = send_raw(&server, &format!("{unfinished:x<65535}x")).await;
    assert_says(&until_closed(stream).await, "431");
}

#[tokio::test]
async fn slow_headers_lose_the_connection_but_an_idle_one_stays() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url)
        .env("CLIENT_HEADER_TIMEOUT", "3s")
        .env("CLIENT_IDLE_TIMEOUT", "0")
        .serve()
        .await;
    let mut idle = send_raw(&server, HEALTH_CHECK).await;
    idle.read_u8().await.unwrap();
    let (silent, slow) = (
        send_raw(&server, "").await,
        send_raw(&server, "GET /healthz HTTP/1.1\r\nHo").await,
    );
    assert_eq!(until_closed(silent).await, "");
    assert_eq!(until_closed(slow).await, "");

    idle.write_all(HEALTH_CHECK.as_bytes()).await.unwrap();
    server
        .log
        .wait_where("request", |_| server.log.lines("request").len() == 2)
        .await;
    idle.write_all(b"GET /hea").await.unwrap();
    assert_eq!(until_closed(idle).await.matches("200 OK").count(), 2);
}

#[tokio::test]
async fn an_idle_connection_is_closed_but_a_long_call_is_not() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url)
        .env("CLIENT_IDLE_TIMEOUT", "1s")
        .serve()
        .await;
    let long = held_call(&server, TOKEN);
    gocd.holds(1).await;
    assert_says(
        &until_closed(send_raw(&server, HEALTH_CHECK).await).await,
        "200 OK",
    );
    gocd.release();
    assert!(tool_result(&long.await.unwrap().result()).is_ok());
}

#[tokio::test]
async fn a_slow_body_is_408() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url)
        .env("CLIENT_BODY_TIMEOUT", "200ms")
        .serve()
        .await;
    let head = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n\
         Content-Type: application/json\r\nContent-Length: 100\r\n\r\n{{"
    );
    let answer = until_closed(send_raw(&server, &head).await).await;
    assert_says(&answer, "408 Request Timeout");
    assert_says(&answer, "CLIENT_BODY_TIMEOUT");
}

#[tokio::test]
async fn calls_in_flight_are_capped_for_each_user_and_overall() {
    let gocd = Stub::start();
    let launch = Launch::gocd(&gocd.url)
        .env("MAX_CALLS_IN_FLIGHT", "3")
        .env("MAX_CALLS_IN_FLIGHT_PER_USER", "2");
    let server = launch.serve().await;
    let mut held = vec![held_call(&server, TOKEN)];
    gocd.holds(1).await;
    held.push(held_call(&server, TOKEN));
    gocd.holds(2).await;
    let busy = server.rpc(TOKEN, "ping", json!({})).await;
    assert_answer(&busy, 429, "MAX_CALLS_IN_FLIGHT_PER_USER");
    assert_eq!(busy.header("retry-after"), "1");

    held.push(held_call(&server, "token-bob"));
    gocd.holds(3).await;
    assert_answer(
        &server.rpc("token-cy", "ping", json!({})).await,
        503,
        "try again in 1 s",
    );
    assert_eq!(server.get("/healthz").await.status, 200);

    gocd.release();
    assert!(
        join_all(held)
            .await
            .iter()
            .all(|answer| answer.as_ref().unwrap().status == 200)
    );
    assert!(status_of(&server, TOKEN, "build").await.is_ok());
}

#[tokio::test]
async fn the_rate_is_limited_for_each_user_in_batches_too() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url)
        .env("MAX_CALLS_PER_MINUTE_PER_USER", "2")
        .serve()
        .await;
    let replies = Answer::of(
        server
            .post(json!([ping(), ping(), ping()]))
            .bearer_auth(TOKEN),
    )
    .await
    .json();
    assert_eq!(replies[1]["result"], json!({}));
    assert_says(
        replies[2]["error"]["message"].as_str().unwrap(),
        "MAX_CALLS_PER_MINUTE_PER_USER",
    );

    let busy = server.rpc(TOKEN, "ping", json!({})).await;
    assert_eq!(busy.status, 429);
    assert!((1..=30).contains(&busy.header("retry-after").parse::<u32>().unwrap()));
    assert_eq!(server.rpc("token-bob", "ping", json!({})).await.status, 200);
}

#[tokio::test]
async fn a_client_that_vanishes_cancels_its_read_and_frees_its_slot() {
    let gocd = Stub::start();
    let launch = Launch::gocd(&gocd.url)
        .env("GOCD_REQUEST_TIMEOUT", "0")
        .env("MAX_CALLS_IN_FLIGHT_PER_USER", "1");
    let server = launch.serve().await;
    let call = held_call(&server, TOKEN);
    gocd.holds(1).await;
    call.abort();
    gocd.holds(0).await;
    assert_eq!(server.log.wait_for("request").await["status"], 499);
    assert!(status_of(&server, TOKEN, "build").await.is_ok());
}

#[tokio::test]
async fn upstream_connections_are_pooled() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url).serve().await;
    join_all((0..32).map(async |_| {
        for _ in 0..20 {
            status_of(&server, TOKEN, "build").await.unwrap();
        }
    }))
    .await;
    assert!(
        gocd.connections() <= 64,
        "640 calls opened {} connections",
        gocd.connections()
    );
}

#[tokio::test]
async fn a_namesake_on_the_forge_has_limits_of_their_own() {
    let (gocd, forgejo) = (Stub::start(), Replay::forgejo());
    let launch = Launch::both(&gocd.url, forgejo.url()).env("MAX_CALLS_IN_FLIGHT_PER_USER", "1");
    let server = launch.serve().await;
    let _held = held_call(&server, "token-dev1");
    gocd.holds(1).await;
    assert_eq!(
        server.rpc("token-dev1", "ping", json!({})).await.status,
        429
    );
    let namesake = server
        .post(ping())
        .header("x-forgejo-token", forgejo.token("dev1"));
    assert_eq!(Answer::of(namesake).await.status, 200);
}
