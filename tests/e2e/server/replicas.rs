//! Two replicas behind nginx, set up as `packaging/nginx.conf` says.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{
    Answer, Launch, Nginx, Stub, eventually, tool_call, tool_result, unused_address,
};

const NAME: &str = "mcp.example.com";
const CALLERS: usize = 16;
const ROUNDS: usize = 3;

async fn call_as(nginx: &Nginx, user: &str) {
    let call = tool_call("get_pipeline_status", json!({ "name": "build" }));
    let post = nginx.http.post(format!("{}/mcp", nginx.url)).json(&call);
    let answer = Answer::of(post.bearer_auth(format!("token-{user}"))).await;
    assert_eq!(answer.status, 200, "{answer:?}");
    assert_eq!(tool_result(&answer.result()).unwrap()["paused_by"], user);
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_NGINX"]
async fn restarting_each_in_turn_under_load_loses_no_call() {
    let gocd = Stub::start();
    let serve = async |address: SocketAddr| {
        let launch = Launch::gocd(&gocd.url).env("ALLOWED_HOSTS", NAME);
        launch.env("LISTEN_ADDR", address.to_string()).serve().await
    };
    let mut replicas = [serve(unused_address()).await, serve(unused_address()).await];
    let mut nginx = Nginx::new(NAME);
    nginx.start(&replicas, &[]).await;

    let done = AtomicBool::new(false);
    let load = join_all((0..CALLERS).map(async |caller| {
        let mut calls = 0;
        while !done.load(SeqCst) {
            call_as(&nginx, &format!("user{caller}")).await;
            calls += 1;
        }
        calls
    }));
    let restarts = async {
        let mut served = 0;
        for _ in 0..ROUNDS {
            for replica in &mut replicas {
                eventually("the replica to be busy", async || {
                    (replica.log.lines("tool_call").len() > 2 * CALLERS).then_some(())
                })
                .await;
                replica.stop().await;
                served += replica.log.lines("tool_call").len();
                *replica = serve(replica.address).await;
            }
        }
        done.store(true, SeqCst);
        served
    };
    let (calls, mut served) = tokio::join!(load, restarts);

    for replica in &mut replicas {
        replica.stop().await;
        served += replica.log.lines("tool_call").len();
    }
    assert_eq!(served, calls.iter().sum::<usize>(), "a call ran twice");
}
