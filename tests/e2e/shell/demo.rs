//! Runs the demo's own code, and does what it prints.

#[path = "../../demo/main.rs"]
#[expect(dead_code, reason = "its `main` only adds a log and a signal")]
mod example;

use forgeline_test_support::matching::assert_holds;
use serde_json::{Value, json};

use super::{answer, words};
use crate::harness::{Answer, Launch, http_client, request, tool_call, tool_result};

/// Sends a message as a host would that was given the guide's snippet.
async fn as_host(guide: &str, message: Value) -> Value {
    let snippet = guide.split("\n\n").find(|part| part.starts_with('{'));
    let snippet: Value = serde_json::from_str(snippet.unwrap()).unwrap();
    let server = &snippet["mcpServers"]["forgeline-demo"];
    let mut post = http_client()
        .build()
        .unwrap()
        .post(server["url"].as_str().unwrap());
    for (name, value) in server["headers"].as_object().unwrap() {
        post = post.header(name, value.as_str().unwrap());
    }
    let post = post.header("accept", "application/json, text/event-stream");
    Answer::of(post.json(&message)).await.result()
}

async fn follow(guide: &str) {
    assert!(guide.lines().next().unwrap().contains("a recording"));
    let client = json!({ "name": "host", "version": "1" });
    let hello =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
    let greeting = as_host(guide, request("initialize", hello)).await;
    assert!(
        greeting["instructions"]
            .as_str()
            .unwrap()
            .contains("a recording")
    );

    let call =
        async |tool, arguments| tool_result(&as_host(guide, tool_call(tool, arguments)).await);
    let diagnosis = call("diagnose_pipeline", json!({ "name": "shop-build" })).await;
    let verdict = diagnosis.unwrap()["verdict"].take();
    assert!(verdict.as_str().unwrap().contains("dev3"), "{verdict}");
    let trends = call("get_trends", json!({ "name": "cart-build" })).await;
    assert_holds(
        &trends.unwrap(),
        json!({ "verdict": "…Flaky: test/unit…", "unchecked": [] }),
    );
    let live = call("list_deployments", json!({ "environment": "cart-live" })).await;
    assert_holds(
        &live.unwrap(),
        json!({ "verdict": "…Rolled back…", "unchecked": [] }),
    );
    let pause = call("pause_pipeline", json!({ "name": "soak", "cause": "x" })).await;
    assert!(pause.unwrap_err().contains("nothing can be changed"));

    let exports = guide
        .lines()
        .filter_map(|line| line.strip_prefix("export "));
    let variables = exports
        .flat_map(words)
        .map(|pair| pair.split_once('=').unwrap());
    let shell = variables.fold(Launch::default(), |shell, (name, value)| {
        shell.env(name, value)
    });
    let (_, command) = guide.rsplit_once(" -- ").unwrap();
    let from_shell = answer(shell.run(&words(command)).await);
    assert!(from_shell["verdict"].as_str().unwrap().contains("dev3"));
}

#[tokio::test]
async fn the_demo_serves_both_halves_to_a_host_and_a_shell_set_up_as_it_says() {
    let demo = example::Demo::start("127.0.0.1:0").await.unwrap();
    let guide = demo.guide.clone();
    demo.run(follow(&guide)).await.unwrap();
}
