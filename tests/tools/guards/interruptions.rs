use std::{sync::Arc, time::Duration};

use forgeline_registry::{Channel, Failure, FailureKind, Link};
use forgeline_sdk::{Connection, ErrorKind, Operation, RequestObserver, Service, Token, gocd};
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::pausable;
use crate::harness::World;

struct Panics;

impl RequestObserver for Panics {
    fn request_finished(&self, _: &'static Operation, _: Result<u16, ErrorKind>, _: Duration) {
        panic!("planted by a test");
    }
}

#[tokio::test]
async fn a_panic_is_an_error_that_admits_the_write_may_be_out() {
    let mut world = pausable();
    let connection =
        Connection::builder(Service::Gocd, world.gocd.url()).observer(Arc::new(Panics));
    let token = Token::new(world.gocd.token("admin")).unwrap();
    world.tools.caller.gocd = Link::Ready(gocd::Client::over(
        &connection.build().unwrap(),
        Some(token),
    ));

    let read = world
        .fail("get_pipeline_status", json!({ "name": "soak" }))
        .await;
    assert_eq!(read.kind, FailureKind::Internal);
    assert!(
        !read.message.contains("write") && !read.message.contains("planted"),
        "{read}"
    );
    let write = world
        .fail("pause_pipeline", json!({ "name": "soak", "cause": "c" }))
        .await;
    assert!(write.message.contains("may have been sent"), "{write}");
}

/// Cancels the call as soon as GoCD has its first request.
async fn cancelled(world: &World, tool: &str, arguments: Value) -> Result<Value, Failure> {
    let cancel = CancellationToken::new();
    let channel = Channel {
        cancel: Some(cancel.clone()),
        ..Channel::default()
    };
    let arguments = serde_json::from_value(arguments).unwrap();
    let call = world
        .registry
        .call_over(&channel, &world.caller, tool, arguments);
    let watch = async {
        while world.gocd.requests().is_empty() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        cancel.cancel();
    };
    tokio::join!(call, watch).0
}

#[tokio::test]
async fn cancelling_before_the_write_sends_none() {
    let world = pausable();
    let slow = Reply::recorded("gocd/25.4.0/pipeline-config/get").after(Duration::from_secs(3600));
    world.gocd.always("GET /go/api/admin/pipelines/soak", slow);
    let arguments = json!({ "name": "soak", "etag": "e", "config": { "name": "soak" } });
    let failure = cancelled(&world, "update_pipeline_config", arguments)
        .await
        .unwrap_err();
    assert!(
        failure.message.contains("cancelled before any write"),
        "{failure}"
    );
    assert!(world.gocd.writes().is_empty());
}

#[tokio::test]
async fn cancelling_after_the_write_still_learns_its_outcome() {
    let world = pausable();
    let slow = Reply::recorded("gocd/25.4.0/pipelines/pause").after(Duration::from_millis(200));
    world.gocd.always("POST /go/api/pipelines/soak/pause", slow);
    let answer = cancelled(
        &world,
        "pause_pipeline",
        json!({ "name": "soak", "cause": "c" }),
    )
    .await;
    assert_eq!(answer.unwrap()["ok"], true);
}

#[tokio::test]
async fn a_write_whose_answer_cannot_fit_is_still_reported_as_done() {
    let world = pausable().with(|options| options.max_answer_chars = 100);
    let reply = Reply::json(200, json!({ "message": "x".repeat(200) }));
    world
        .gocd
        .always("POST /go/api/pipelines/soak/pause", reply);
    let arguments = json!({ "name": "soak", "cause": "c" });
    let answer = world.call("pause_pipeline", arguments).await;
    assert!(answer["ok"] == true && answer["truncated"].is_string());
}
