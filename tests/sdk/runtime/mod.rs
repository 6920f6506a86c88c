//! The hand-written part of the SDK, through the generated clients.

mod environment;
mod examples;
mod faults;
mod memory;
mod paging;
mod paths;
mod redaction;
mod refusals;
mod replies;
mod requests;
mod scopes;
mod sharing;
mod siphon;
mod tls;
mod update;
mod wire;

use forgeline_sdk::{Connection, ConnectionBuilder, Error, Service, Token, forgejo, gocd};
use forgeline_test_support::replay::{Replay, Reply};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

const TOKEN: &str = "marker-token-0123456789";
const STATUS: &str = r#"{"paused":false,"locked":true,"schedulable":true}"#;

fn connection(url: &str) -> ConnectionBuilder {
    Connection::builder(Service::Gocd, url)
}

fn client(connection: ConnectionBuilder) -> gocd::Client {
    gocd::Client::over(
        &connection.build().unwrap(),
        Some(Token::new(TOKEN).unwrap()),
    )
}

fn admin_of(replay: &Replay) -> gocd::Client {
    gocd::Client::connect(replay.url(), replay.token("admin")).unwrap()
}

/// A GoCD that gives `reply` to everything, and a client that does not retry.
fn gocd_answering(reply: Reply) -> (Replay, gocd::Client) {
    let replay = Replay::gocd();
    replay.always("* /**", reply.unchecked());
    let client = client(connection(replay.url()).retries(0));
    (replay, client)
}

fn forgejo_answering(reply: Reply) -> (Replay, forgejo::Client) {
    let replay = Replay::forgejo();
    replay.always("* /**", reply.unchecked());
    let client = forgejo::Client::connect(replay.url(), TOKEN).unwrap();
    (replay, client)
}

/// A read.
async fn status(gocd: &gocd::Client) -> Result<gocd::types::PipelineStatus, Error> {
    gocd.get_pipeline_status()
        .pipeline_name("soak")
        .send()
        .await?
        .decode()
        .await
}

/// A write.
async fn unpause(gocd: &gocd::Client) -> Result<(), Error> {
    gocd.unpause_pipeline()
        .pipeline_name("soak")
        .send()
        .await
        .map(drop)
}

async fn save(gocd: &gocd::Client, etag: &str, config: Value) -> Result<(), Error> {
    let request = gocd.update_pipeline_config_raw().pipeline_name("soak");
    request.if_match(etag).body(config).send().await.map(drop)
}

fn console_log(gocd: &gocd::Client) -> gocd::builder::GetConsoleLog<'_> {
    let stage = gocd
        .get_console_log()
        .pipeline_name("p")
        .pipeline_counter("1")
        .stage_name("s");
    stage.stage_counter("1").job_name("j")
}

fn artifact<'a>(gocd: &'a gocd::Client, path: &str) -> gocd::builder::GetArtifact<'a> {
    let stage = gocd
        .get_artifact()
        .pipeline_name("p")
        .pipeline_counter("1")
        .stage_name("s");
    stage.stage_counter("1").job_name("j").path(path)
}

#[track_caller]
fn assert_says(error: &Error, words: &[&str]) {
    let text = error.to_string();
    for words in words {
        assert!(text.contains(words), "{words:?} is not in: {text}");
    }
}

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}
