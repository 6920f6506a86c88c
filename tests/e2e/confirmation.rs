//! `CONFIRM_DESTRUCTIVE`, with rmcp's client asking a scripted person.

use std::sync::{Arc, Mutex};

use forgeline_test_support::replay::{Replay, Reply};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ClientCapabilities, ClientConfig, ElicitRequestParams,
    ElicitResult, ProtocolVersion,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RequestContext, RunningService};
use rmcp::transport::TokioChildProcess;
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde_json::{Value, json};

use crate::harness::{Answer, Launch, Server, request, tool_result};

const TOOL: &str = "update_pipeline_config";

#[derive(Clone)]
struct Person {
    reply: Value,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Person {
    fn replying(reply: Value) -> Self {
        Self {
            reply,
            asked: Arc::default(),
        }
    }

    async fn over_http(self, server: &Server, gocd: &Replay) -> RunningService<RoleClient, Self> {
        let transport =
            server.transport(&[("authorization", &format!("Bearer {}", gocd.token("admin")))]);
        self.serve_with_lifecycle(transport, modern())
            .await
            .unwrap()
    }
}

impl ClientHandler for Person {
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.capabilities = ClientCapabilities::builder().enable_elicitation().build();
        info
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        self.asked
            .lock()
            .unwrap()
            .push(json!(request)["message"].as_str().unwrap().to_owned());
        Ok(serde_json::from_value(self.reply.clone()).unwrap())
    }
}

fn modern() -> ClientLifecycleMode {
    ClientLifecycleMode::Discover {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
    }
}

fn yes() -> Value {
    json!({ "action": "accept", "content": { "confirm": true } })
}

fn guarded() -> (Replay, Launch) {
    let gocd = Replay::gocd();
    gocd.always(
        "PUT /go/api/admin/pipelines/db-migrate",
        Reply::recorded("gocd/25.4.0/pipeline-config/update"),
    );
    let launch = Launch::gocd(gocd.url())
        .env("CONFIRM_DESTRUCTIVE", "true")
        .env("GOCD_TOKEN", gocd.token("admin"));
    (gocd, launch)
}

/// The arguments that change the label of a pipeline whose config holds secrets.
async fn edit(server: &Server, gocd: &Replay) -> Value {
    let read = server
        .call(
            &gocd.token("admin"),
            "get_pipeline_config",
            json!({ "name": "db-migrate" }),
        )
        .await;
    let mut read = read.unwrap();
    read["config"]["label_template"] = "v2-${COUNT}".into();
    json!({ "name": "db-migrate", "etag": read["etag"], "config": read["config"] })
}

fn params(arguments: &Value) -> CallToolRequestParams {
    CallToolRequestParams::new(TOOL)
        .with_arguments(serde_json::from_value(arguments.clone()).unwrap())
}

#[tokio::test]
async fn only_a_yes_lets_the_write_out_on_each_transport_that_can_ask() {
    let (gocd, launch) = guarded();
    let server = launch.serve().await;
    let arguments = edit(&server, &gocd).await;
    let unticked = json!({ "action": "accept", "content": { "confirm": false } });
    for reply in [
        yes(),
        unticked,
        json!({ "action": "decline" }),
        json!({ "action": "cancel" }),
    ] {
        for stdio in [None, Some(ClientLifecycleMode::Initialize), Some(modern())] {
            gocd.clear_requests();
            let person = Person::replying(reply.clone());
            let client = match stdio {
                None => person.clone().over_http(&server, &gocd).await,
                Some(lifecycle) => {
                    let child = TokioChildProcess::builder(launch.command(&["mcp"]))
                        .stderr(std::process::Stdio::null());
                    person
                        .clone()
                        .serve_with_lifecycle(child.spawn().unwrap().0, lifecycle)
                        .await
                        .unwrap()
                }
            };
            let result = tool_result(&json!(client.call_tool(params(&arguments)).await.unwrap()));
            assert_eq!(
                gocd.writes().len(),
                usize::from(reply == yes()),
                "{reply}: {result:?}"
            );
            assert_eq!(
                result
                    .err()
                    .is_some_and(|text| text.contains("was not confirmed")),
                reply != yes()
            );

            let asked = person.asked.lock().unwrap();
            let [question] = asked.as_slice() else {
                panic!("asked {asked:?}")
            };
            assert!(
                question.contains("as admin?")
                    && question.contains("+  \"label_template\": \"v2-${COUNT}\""),
                "{question}"
            );
            assert!(!question.contains("AES:"), "{question}");
        }
    }
}

#[tokio::test]
async fn a_client_that_cannot_ask_is_refused_but_may_rehearse() {
    let (gocd, launch) = guarded();
    let server = launch.serve().await;
    let mut arguments = edit(&server, &gocd).await;
    let refusal = server
        .call(&gocd.token("admin"), TOOL, arguments.clone())
        .await
        .unwrap_err();
    assert!(refusal.contains("this client cannot ask"), "{refusal}");
    assert_eq!(server.log.wait_for("audit").await["outcome"], "refused");

    arguments["dry_run"] = true.into();
    let rehearsal = server
        .call(&gocd.token("admin"), TOOL, arguments)
        .await
        .unwrap();
    assert_eq!(rehearsal["request"]["method"], "PUT");
    assert!(gocd.writes().is_empty());
}

#[tokio::test]
async fn a_2026_client_that_declared_no_forms_gets_the_protocols_error() {
    let (gocd, launch) = guarded();
    let server = launch.serve().await;
    let arguments = edit(&server, &gocd).await;
    for capabilities in [json!({}), json!({ "elicitation": { "url": {} } })] {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": capabilities,
        });
        let call = json!({ "name": TOOL, "arguments": arguments, "_meta": meta });
        let post = (server.post(request("tools/call", call)))
            .bearer_auth(gocd.token("admin"))
            .header("mcp-protocol-version", "2026-07-28")
            .header("mcp-method", "tools/call")
            .header("mcp-name", TOOL);
        let answer = Answer::of(post).await;
        let error = &answer.json()["error"];
        assert_eq!((answer.status, &error["code"]), (400, &json!(-32021)));
        assert_eq!(
            error["data"]["requiredCapabilities"],
            json!({ "elicitation": { "form": {} } })
        );
        assert!(answer.text.contains("Nothing was sent"), "{answer:?}");
    }
    assert_eq!(server.log.wait_for("audit").await["outcome"], "refused");
    assert!(gocd.writes().is_empty());
}

#[tokio::test]
async fn a_yes_counts_once_for_its_own_call_on_any_replica_with_the_key() {
    let (gocd, launch) = guarded();
    let keyed = launch.clone().env("CONFIRMATION_KEY", "k".repeat(32));
    let mut clients = Vec::new();
    let servers = [
        keyed.serve().await,
        keyed.serve().await,
        launch.serve().await,
    ];
    for server in &servers {
        clients.push(Person::replying(yes()).over_http(server, &gocd).await);
    }
    let arguments = edit(&servers[0], &gocd).await;
    let CallToolResponse::InputRequired(question) =
        clients[0].call_tool_once(params(&arguments)).await.unwrap()
    else {
        panic!("nobody was asked")
    };
    let mut other = arguments.clone();
    other["config"]["label_template"] = "v3".into();
    for (replica, arguments, writes) in [
        (1, &other, 0),
        (2, &arguments, 0),
        (1, &arguments, 1),
        (1, &arguments, 1),
    ] {
        let mut answered = params(arguments);
        answered.input_responses = Some([("confirm".to_owned(), yes())].into());
        answered.request_state = question.request_state.clone();
        clients[replica].call_tool_once(answered).await.unwrap();
        assert_eq!(gocd.writes().len(), writes);
    }
}

#[tokio::test]
async fn the_question_shows_no_new_secret_and_names_the_user_who_would_act() {
    let ((gocd, launch), forgejo) = (guarded(), Replay::forgejo());
    forgejo.allow_unrecorded();
    let server = launch.env("FORGEJO_BASE_URL", forgejo.url()).serve().await;
    let transport = server.transport(&[
        ("authorization", &format!("Bearer {}", gocd.token("admin"))),
        ("x-forgejo-token", &forgejo.token("dev1")),
    ]);
    let person = Person::replying(json!({ "action": "decline" }));
    let client = person.clone().serve_with_lifecycle(transport, modern());
    let client = client.await.unwrap();
    let variables = json!([{ "name": "DB_PASSWORD", "value": "hunter2" }]);
    for (tool, arguments) in [
        (
            "forgejo_issue_edit",
            json!({ "repository": "acme/shop", "number": 3, "state": "closed" }),
        ),
        (
            "patch_pipeline_config",
            json!({ "name": "db-migrate", "variables": variables }),
        ),
    ] {
        let call = CallToolRequestParams::new(tool)
            .with_arguments(serde_json::from_value(arguments).unwrap());
        client.call_tool(call).await.unwrap();
    }
    let asked = person.asked.lock().unwrap().clone();
    assert!(asked[0].contains("as dev1?"), "{asked:?}");
    assert!(
        asked[1].contains("DB_PASSWORD") && !asked[1].contains("hunter2"),
        "{asked:?}"
    );
    let audit = server.log.wait_for("audit").await;
    assert!(
        audit["login"] == "admin" && audit["forgejo_login"] == "dev1",
        "{audit}"
    );
}
