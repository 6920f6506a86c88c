//! Streamable HTTP, in every revision.

use forgeline_test_support::replay::Replay;
use rmcp::model::ProtocolVersion;
use rmcp::service::ClientLifecycleMode;
use serde_json::{Value, json};

use super::{assert_answer, ping};
use crate::harness::{Answer, Launch, Server, Stub, request, tool_call, tool_result};

const TOKEN: &str = "token-ann";

async fn start() -> (Stub, Server) {
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url).serve().await;
    (gocd, server)
}

#[tokio::test]
async fn a_real_client_lists_and_calls_in_both_eras() {
    let gocd = Replay::gocd();
    let server = Launch::gocd(gocd.url()).serve().await;
    let bearer = format!("Bearer {}", gocd.token("admin"));
    let modern = ClientLifecycleMode::Discover {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
    };
    for lifecycle in [ClientLifecycleMode::Initialize, modern] {
        let client = server
            .client_with(&[("authorization", &bearer)], lifecycle)
            .await;
        assert!(
            client
                .tool_names()
                .await
                .contains(&"get_pipeline_status".to_owned())
        );
        let status = client
            .call("get_pipeline_status", json!({ "name": "nightly-report" }))
            .await
            .unwrap();
        assert_eq!(
            (&status["paused"], &status["paused_by"]),
            (&json!(true), &json!("operator"))
        );
    }
}

#[tokio::test]
async fn the_handshake_agrees_to_each_old_revision_and_opens_no_session() {
    let (_gocd, server) = start().await;
    for (asked, agreed) in [
        ("2024-11-05", "2024-11-05"),
        ("2025-03-26", "2025-03-26"),
        ("2025-06-18", "2025-06-18"),
        ("2025-11-25", "2025-11-25"),
        ("1999-01-01", "2025-11-25"),
    ] {
        let hello = json!({ "protocolVersion": asked, "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        let answer = server.rpc(TOKEN, "initialize", hello).await;
        let result = answer.result();
        assert_eq!(result["protocolVersion"], agreed);
        assert!(
            ["tools", "resources"]
                .iter()
                .all(|name| result["capabilities"][name].is_object()),
            "{result}"
        );
        assert_eq!(answer.header("mcp-session-id"), "");

        let call = server
            .post(tool_call("whoami", json!({})))
            .bearer_auth(TOKEN)
            .header("mcp-protocol-version", agreed);
        assert_eq!(
            tool_result(&Answer::of(call).await.result()).unwrap()["login"],
            "ann"
        );
    }
}

#[tokio::test]
async fn the_small_methods_that_old_clients_send_succeed() {
    let (_gocd, server) = start().await;
    assert_eq!(
        server.rpc(TOKEN, "ping", json!({})).await.result(),
        json!({})
    );
    assert_eq!(
        server
            .rpc(TOKEN, "logging/setLevel", json!({ "level": "info" }))
            .await
            .result(),
        json!({})
    );
    assert!(server.rpc(TOKEN, "prompts/list", json!({})).await.result()["prompts"].is_array());
    let notification = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let accepted = Answer::of(server.post(notification).bearer_auth(TOKEN)).await;
    assert_eq!((accepted.status, accepted.text.as_str()), (202, ""));
}

#[tokio::test]
async fn media_types_are_negotiated() {
    let (_gocd, server) = start().await;
    for (content_type, accept, status) in [
        ("application/json", "*/*", 200),
        (
            "application/json",
            "text/event-stream;q=0.9, Application/JSON",
            200,
        ),
        ("application/json", "application/*, text/*", 200),
        ("application/json; charset=utf-8", "*/*", 200),
        ("application/json", "application/json", 400),
        ("text/plain", "*/*", 415),
    ] {
        let post = server
            .http
            .post(&server.endpoint)
            .bearer_auth(TOKEN)
            .body(ping().to_string());
        let answer = Answer::of(
            post.header("content-type", content_type)
                .header("accept", accept),
        )
        .await;
        assert_answer(
            &answer,
            status,
            if status == 200 {
                "\"result\""
            } else {
                "application/json"
            },
        );
    }
}

#[tokio::test]
async fn a_session_id_from_the_old_server_does_no_harm() {
    let (_gocd, server) = start().await;
    let in_session = |request: reqwest::RequestBuilder, token: &str| {
        Answer::of(
            request
                .bearer_auth(token)
                .header("mcp-session-id", "OLDSESSION"),
        )
    };
    for user in ["ann", "bob"] {
        let answer = in_session(
            server.post(tool_call("whoami", json!({}))),
            &format!("token-{user}"),
        )
        .await;
        assert_eq!(tool_result(&answer.result()).unwrap()["login"], user);
    }
    let stream = in_session(server.http.get(&server.endpoint), TOKEN).await;
    assert_eq!((stream.status, stream.header("allow")), (405, "POST"));
    assert_eq!(
        in_session(server.http.delete(&server.endpoint), TOKEN)
            .await
            .status,
        204
    );
    assert_eq!(
        Answer::of(server.http.delete(&server.endpoint).bearer_auth(TOKEN))
            .await
            .status,
        405
    );
}

#[tokio::test]
async fn a_batch_gets_one_reply_for_each_request() {
    let (_gocd, server) = start().await;
    let notification = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let with_id = |mut message: Value, id: Value| {
        message["id"] = id;
        message
    };
    let batch = json!([
        with_id(tool_call("whoami", json!({})), json!("a")),
        notification,
        with_id(request("no/such/method", json!({})), json!(2)),
        [ping()],
    ]);
    let post = |body: &Value, revision: &str| {
        Answer::of(
            server
                .post(format!(" \n{body}"))
                .bearer_auth(TOKEN)
                .header("mcp-protocol-version", revision),
        )
    };

    let replies = post(&batch, "2025-03-26").await.json();
    let ids: Vec<&Value> = replies
        .as_array()
        .unwrap()
        .iter()
        .map(|reply| &reply["id"])
        .collect();
    assert_eq!(ids, [&json!("a"), &json!(2), &Value::Null]);
    assert_eq!(replies[0]["result"]["structuredContent"]["login"], "ann");
    assert_eq!(
        (&replies[1]["error"]["code"], &replies[2]["error"]["code"]),
        (&json!(-32601), &json!(-32600))
    );

    assert_eq!(post(&json!([notification]), "2025-03-26").await.status, 202);
    assert_answer(&post(&batch, "2025-06-18").await, 400, "no batches after");
    assert_answer(&post(&json!([]), "2025-03-26").await, 400, "from 1 to 100");
    assert_answer(
        &post(&json!(vec![ping(); 101]), "2025-03-26").await,
        400,
        "from 1 to 100",
    );
}

#[tokio::test]
async fn a_body_that_is_not_json_rpc_is_a_json_rpc_error() {
    let (_gocd, server) = start().await;
    for (body, code) in [
        ("", -32700),
        ("{\"id\":", -32700),
        ("[1,", -32700),
        ("42", -32600),
        ("{\"id\":1}", -32600),
    ] {
        let answer = Answer::of(server.post(body).bearer_auth(TOKEN)).await;
        assert_eq!(
            (answer.status, &answer.json()["error"]["code"]),
            (400, &json!(code)),
            "{body}"
        );
    }
}

#[tokio::test]
async fn a_list_refuses_a_cursor_that_it_never_gave() {
    let (_gocd, server) = start().await;
    for list in ["tools", "resources", "resources/templates", "prompts"] {
        let method = format!("{list}/list");
        let from = |cursor| server.rpc(TOKEN, &method, json!({ "cursor": cursor }));
        assert_eq!(from("2").await.json()["error"]["code"], -32602, "{list}");
        assert!(from("").await.result().is_object());
    }
}

#[tokio::test]
async fn without_a_handshake_each_result_names_the_server() {
    let (_gocd, server) = start().await;
    let call = |name| json!({ "name": "get_pipeline_status", "arguments": { "name": name } });
    for (method, mut params) in [
        ("tools/list", json!({})),
        ("tools/call", call("build")),
        ("tools/call", call("html")),
    ] {
        let name_in = |answer: Answer| {
            answer.result()["_meta"]["io.modelcontextprotocol/serverInfo"]["name"].clone()
        };
        let legacy = server.rpc(TOKEN, method, params.clone()).await;
        assert_eq!(name_in(legacy), Value::Null);

        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let modern = server
            .post(request(method, params))
            .bearer_auth(TOKEN)
            .header("mcp-protocol-version", "2026-07-28")
            .header("mcp-method", method)
            .header("mcp-name", "get_pipeline_status");
        assert_eq!(name_in(Answer::of(modern).await), "forgeline");
    }
}

#[tokio::test]
async fn arguments_may_be_absent_or_null() {
    let (_gocd, server) = start().await;
    for params in [
        json!({ "name": "whoami" }),
        json!({ "name": "whoami", "arguments": null, "_meta": null }),
    ] {
        let answer = server.rpc(TOKEN, "tools/call", params).await;
        assert_eq!(tool_result(&answer.result()).unwrap()["login"], "ann");
    }
}
