//! Runs the expansion of `tests.toml`. A dry run sends nothing, so there is no server.

use forgeline_sdk::{Connection, Service, gocd};
use serde_json::{Value, json};

use crate::{
    Caller, Channel, Link, Options, context::Context, cursor::Cursor, input::Arguments, model::Tool,
};

#[allow(dead_code, reason = "it has no resources or prompts")]
mod expansion {
    forgeline_macros::registry!("tests.toml");
}

fn call(name: &str, mut arguments: Value) -> (&'static Tool, Arguments) {
    let tool = expansion::TOOLS.iter().find(|it| it.name == name).unwrap();
    if tool.writes() {
        arguments["dry_run"] = true.into();
    }
    let arguments = serde_json::from_value(arguments).unwrap();
    (
        tool,
        Arguments::check(tool.all_inputs(), arguments).unwrap(),
    )
}

async fn body(name: &str, arguments: Value) -> Value {
    let connection = Connection::builder(Service::Gocd, "http://gocd.invalid").build();
    let caller = Caller {
        gocd: Link::Ready(gocd::Client::over(&connection.unwrap(), None)),
        ..Caller::default()
    };
    let ((tool, given), options) = (call(name, arguments), Options::default());
    let channel = Channel::default();
    let cx = Context::new(tool, &caller, &options, &channel, &given, Cursor::default());
    (tool.handler)(&cx, &given).await.unwrap_err();
    cx.scope.withheld().unwrap().body.unwrap()
}

#[tokio::test]
async fn one_value_is_sent_as_a_list_of_one_and_none_as_no_list() {
    assert_eq!(
        body("disable_agent", json!({ "uuid": "a" })).await,
        json!({ "uuids": ["a"], "agent_config_state": "Disabled" })
    );
    assert_eq!(
        body("disable_agent", json!({ "uuid": "a", "drop": "gpu" })).await["operations"],
        json!({ "resources": { "remove": ["gpu"] } })
    );
}

fn under(policy: &str) -> Options {
    Options {
        policy: policy.parse().unwrap(),
        ..Options::default()
    }
}

#[tokio::test]
async fn the_policy_sees_every_item_of_a_list() {
    let options = under("pipeline:prod-*=readonly");
    let refusal = async |pipelines: Value| {
        let arguments = json!({ "environment": "live", "pipelines": pipelines });
        let (tool, given) = call("add_pipelines", arguments);
        options
            .policy_refusal(&Caller::default(), tool, &given)
            .await
    };
    assert_eq!(refusal(json!(["a", "b"])).await.unwrap(), None);
    let refused = refusal(json!(["a", "Prod-b"])).await.unwrap().unwrap();
    assert!(refused.contains("covers `Prod-b`"), "{refused}");
    let empty = refusal(json!([])).await.unwrap_err();
    assert!(empty.message.contains("names nothing"), "{empty}");
}

#[tokio::test]
async fn a_read_needs_no_target() {
    let options = under("pipeline:*=readonly");
    let (tool, given) = call("get_version", json!({}));
    let refusal = options
        .policy_refusal(&Caller::default(), tool, &given)
        .await;
    assert_eq!(refusal.unwrap(), None);
}
