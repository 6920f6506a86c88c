//! An upstream that misbehaves gives a clear error, and the server goes on.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use forgeline_test_support::replay::{Replay, Reply};
use serde_json::json;

use super::{assert_says, held_call, status_of};
use crate::harness::{Launch, Stub, eventually, tool_result};

const TOKEN: &str = "token-ann";

#[tokio::test]
async fn a_reset_html_or_broken_json_is_a_tool_error() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url).serve().await;
    for pipeline in ["reset", "html", "broken"] {
        let error = status_of(&server, TOKEN, pipeline).await.unwrap_err();
        assert!(
            error.contains("GoCD") && !error.contains("<html>"),
            "{error}"
        );
        assert!(status_of(&server, TOKEN, "build").await.is_ok());
    }
}

#[tokio::test]
async fn a_hang_or_a_drip_ends_at_the_timeout() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url)
        .env("GOCD_REQUEST_TIMEOUT", "2s")
        .env("TOKEN_CACHE_TTL", "1h")
        .serve()
        .await;
    eventually("the token's check", async || {
        (server.rpc(TOKEN, "ping", json!({})).await.status == 200).then_some(())
    })
    .await;
    let (hang, drip) = tokio::join!(
        status_of(&server, TOKEN, "held"),
        status_of(&server, TOKEN, "drip")
    );
    assert_says(&hang.unwrap_err(), "within 2s");
    assert_says(&drip.unwrap_err(), "GOCD_REQUEST_TIMEOUT");
    gocd.holds(0).await;
}

#[tokio::test]
async fn a_read_outlives_a_restart() {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url).serve().await;
    let call = held_call(&server, TOKEN);
    gocd.holds(1).await;
    let before = gocd.connections();
    gocd.restart();
    eventually("a new connection", async || {
        (gocd.connections() > before).then_some(())
    })
    .await;
    gocd.release();
    assert_eq!(
        tool_result(&call.await.unwrap().result()).unwrap()["paused_by"],
        "ann"
    );
}

#[tokio::test]
async fn a_write_is_sent_once_whatever_becomes_of_it() {
    let gocd = Replay::gocd();
    let server = Launch::gocd(gocd.url()).serve().await;
    let maintenance = Reply::json(
        503,
        json!({ "message": "Server is in maintenance mode. Please try after some time." }),
    );
    for (reply, reason) in [
        (Reply::hang_up(), "may have been"),
        (maintenance, "maintenance"),
    ] {
        gocd.clear_requests();
        gocd.script("POST /go/api/pipelines/soak/pause", reply);
        let pause = server
            .call(
                &gocd.token("admin"),
                "pause_pipeline",
                json!({ "name": "soak", "cause": "test" }),
            )
            .await;
        assert_says(&pause.unwrap_err(), reason);
        assert_eq!(gocd.writes().len(), 1);
    }
}

#[tokio::test]
async fn a_reply_is_bounded_after_decompression() {
    let gocd = Replay::gocd();
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    write!(
        gzip,
        "{}{}",
        json!({ "paused": false, "locked": false, "schedulable": true }),
        " ".repeat(2_000_000)
    )
    .unwrap();
    let reply =
        Reply::bytes(200, gzip.finish().unwrap()).header("content-type", "application/json");
    gocd.always(
        "GET /go/api/pipelines/soak/status",
        reply.header("content-encoding", "gzip"),
    );
    for (limit, fits) in [("1MB", false), ("3MB", true)] {
        let server = Launch::gocd(gocd.url())
            .env("MAX_UPSTREAM_REPLY_BYTES", limit)
            .serve()
            .await;
        let status = status_of(&server, &gocd.token("admin"), "soak").await;
        match fits {
            true => assert_eq!(status.unwrap()["schedulable"], true),
            false => assert_says(&status.unwrap_err(), "MAX_UPSTREAM_REPLY_BYTES"),
        }
    }
}

#[tokio::test]
async fn a_log_that_keeps_flowing_outlasts_the_timeout() {
    let gocd = Stub::start();
    let launch = Launch::gocd(&gocd.url).env("GOCD_REQUEST_TIMEOUT", "4s");
    let server = launch.serve().await;
    let job = json!({
        "pipeline": "drip", "pipeline_counter": 1, "stage": "test", "stage_counter": 1, "job": "unit", "tail_lines": 2,
    });
    let tail = server.call(TOKEN, "get_job_console_log", job).await;
    assert_eq!(tail.unwrap()["log"], "line\nFATAL-END");
}
