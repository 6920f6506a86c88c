//! A log that is full, unread or deleted.

use forgeline_test_support::replay::{Replay, Reply};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{assert_says, status_of};
use crate::harness::{Launch, Server, eventually};

const REFUSAL: &str = "audit log cannot be written";

fn gocd() -> Replay {
    let gocd = Replay::gocd();
    gocd.always(
        "POST /go/api/pipelines/soak/pause",
        Reply::recorded("gocd/25.4.0/pipelines/pause"),
    );
    gocd
}

fn arguments() -> Value {
    json!({ "name": "soak", "cause": "a test" })
}

async fn pause(server: &Server, gocd: &Replay) -> Result<Value, String> {
    let token = gocd.token("admin");
    server.call(&token, "pause_pipeline", arguments()).await
}

#[tokio::test]
async fn a_full_disk_stops_the_writes_of_stdio_and_the_shell() {
    let gocd = gocd();
    let launch = Launch::gocd(gocd.url())
        .env("GOCD_TOKEN", gocd.token("admin"))
        .env("LOG_FILE", "/dev/full");
    let (client, _) = launch.stdio().await;
    let refusal = client.call("pause_pipeline", arguments()).await;
    assert_says(&refusal.unwrap_err(), "No space left on device");
    assert!(client.call("whoami", json!({})).await.is_ok());

    let command = ["call", "pause_pipeline", "--name", "soak", "--cause", "x"];
    let output = launch.run(&command).await;
    assert_eq!(output.status, 3, "{output:?}");
    assert_says(&output.stderr, REFUSAL);
    assert!(gocd.writes().is_empty());
}

#[tokio::test]
async fn a_closed_pipe_stops_writes_and_its_lost_lines_are_counted() {
    let gocd = gocd();
    let launch = Launch::gocd(gocd.url()).env("METRICS_PATH", "/metrics");
    let (server, pipe) = launch.serve_logging_to_pipe().await;
    let none_lost = "forgeline_log_lines_lost_total 0\n";
    assert_says(&server.get("/metrics").await.text, none_lost);

    drop(pipe);
    assert_says(&pause(&server, &gocd).await.unwrap_err(), "Broken pipe");
    assert!(gocd.writes().is_empty());
    let metrics = server.get("/metrics").await.text;
    assert!(metrics.contains("log_lines_lost_total") && !metrics.contains(none_lost));
}

#[tokio::test]
async fn an_unread_pipe_stops_only_writes_and_only_until_it_is_read() {
    let gocd = gocd();
    let (mut server, mut pipe) = Launch::gocd(gocd.url()).serve_logging_to_pipe().await;
    // Each request logs a kilobyte, and a pipe holds 64.
    let path = format!("/{}", "x".repeat(1000));
    let fill = async |server: &Server| drop(join_all((0..200).map(|_| server.get(&path))).await);
    fill(&server).await;

    assert_eq!(server.get("/healthz").await.status, 200);
    assert!(
        status_of(&server, &gocd.token("admin"), "soak")
            .await
            .is_ok()
    );
    assert_says(&pause(&server, &gocd).await.unwrap_err(), REFUSAL);
    assert!(gocd.writes().is_empty());

    let refused = r#""outcome":"refused""#;
    while !pipe.next_line().await.unwrap().unwrap().contains(refused) {}
    pause(&server, &gocd).await.unwrap();
    assert_eq!(gocd.writes().len(), 1);

    fill(&server).await;
    server.stop().await;
}

#[tokio::test]
async fn a_deleted_log_file_is_made_anew_or_else_writes_stop() {
    let gocd = gocd();
    let launch = Launch::gocd(gocd.url())
        .env("LOG_FILE", "logs/forgeline.log")
        .env("LOG_LEVEL", "error");
    let folder = launch.path("logs");
    std::fs::create_dir(&folder).unwrap();
    let server = launch.serve().await;

    std::fs::remove_dir_all(&folder).unwrap();
    assert_says(&pause(&server, &gocd).await.unwrap_err(), REFUSAL);
    assert!(gocd.writes().is_empty());

    std::fs::create_dir(&folder).unwrap();
    eventually("a write", async || pause(&server, &gocd).await.ok()).await;
    assert_eq!(server.log.lines("write_started").len(), 1);
    assert!(server.log.wait_for("log lines lost").await["lines"].as_u64() > Some(0));
}
