//! What must hold of every tool, tried on its examples.

use std::collections::HashSet;

use forgeline_registry::{
    FailureKind, TOOLS,
    model::{Format, Input, Kind, Tool},
};
use serde_json::{Map, Value, json};

use super::{
    Example,
    stage::{Fault, Sent, Stage},
};

fn successes(tool: &Tool) -> Vec<Example> {
    let examples: Vec<Example> = Example::all()
        .filter(|example| example.tool == tool.name && example.error.is_none())
        .collect();
    assert!(
        !examples.is_empty(),
        "{} has no example that succeeds",
        tool.name
    );
    examples
}

/// What a call sent and, if it succeeded, what it answered.
async fn observe(
    example: &Example,
    arguments: Map<String, Value>,
) -> (Vec<Sent>, Result<Value, FailureKind>) {
    let stage = Stage::set(example).await.allowing_other_requests();
    let result = stage
        .tools()
        .try_call(example.tool, arguments.into())
        .await
        .map(|mut answer| {
            // A cursor changes with any argument, whether or not the tool heeded it.
            answer.as_object_mut().unwrap().remove("next_cursor");
            answer
        });
    let mut sent = stage.sent();
    sent.dedup();
    (sent, result.map_err(|failure| failure.kind))
}

/// A valid value other than `value`.
fn other(kind: &Kind, value: &Value) -> Value {
    match kind {
        Kind::Text {
            values: values @ [_, ..],
            ..
        } => json!(values.iter().rev().find(|word| value != *word)),
        Kind::Text {
            format: Format::Sha,
            ..
        } => json!("f".repeat(40)),
        Kind::Text {
            format: Format::Repository,
            ..
        } => json!("other/other"),
        Kind::Text { .. } => json!(format!("{}x", value.as_str().unwrap_or_default())),
        Kind::Integer { min, .. } => json!(
            value
                .as_i64()
                .map_or(min.unwrap_or(0).max(1), |number| number + 1)
        ),
        Kind::Boolean => json!(value != true),
        Kind::Object => value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.as_str(), value.clone()))
            .chain([("other", json!(1))])
            .collect(),
        Kind::Record(fields) => fields
            .iter()
            .filter(|field| field.required || value.is_null() || !value[field.name].is_null())
            .map(|field| (field.name, other(&field.kind, &value[field.name])))
            .collect(),
        Kind::List(items) => json!([other(items, &value[0])]),
    }
}

async fn matters(example: &Example, input: &Input) -> bool {
    let default = input
        .default
        .map(|json| serde_json::from_str(json).unwrap());
    let given = example.arguments.get(input.name);
    let changed = other(
        &input.kind,
        given.or(default.as_ref()).unwrap_or(&Value::Null),
    );
    let (sent, answer) = observe(example, example.arguments.clone()).await;
    for value in [
        Some(changed),
        (given.is_some() && !input.required).then_some(Value::Null),
    ]
    .into_iter()
    .flatten()
    {
        let mut arguments = example.arguments.clone();
        arguments.insert(input.name.to_owned(), value);
        let (other_sent, other_answer) = observe(example, arguments).await;
        let refused_at_once = other_sent.is_empty() && other_answer == Err(FailureKind::Usage);
        if !refused_at_once && (other_sent != sent || other_answer != answer) {
            return true;
        }
    }
    false
}

#[tokio::test]
async fn each_argument_changes_the_request_or_the_answer() {
    let mut idle = Vec::new();
    for tool in TOOLS {
        let mut examples = successes(tool);
        'inputs: for input in tool.inputs {
            examples.sort_by_key(|example| !example.arguments.contains_key(input.name));
            for example in &examples {
                if matters(example, input).await {
                    continue 'inputs;
                }
            }
            idle.push(format!("{}.{}", tool.name, input.name));
        }
    }
    assert!(
        idle.is_empty(),
        "these change nothing in any example; mend them, or add an example where they matter: {idle:?}"
    );
}

/// Operations whose success is any bytes, or none, so that JSON of any shape is a true answer.
fn takes_any_json(operation: &str) -> bool {
    let spec = if operation.starts_with("gocd.") {
        forgeline_sdk::gocd::OPERATIONS
    } else {
        forgeline_sdk::forgejo::OPERATIONS
    };
    spec.iter()
        .any(|known| known.to_string() == operation && !known.accept.contains("json"))
}

#[tokio::test]
async fn each_upstream_failure_is_a_tool_error() {
    let failures = [
        (
            403,
            "application/json",
            r#"{"message":"You are not authorized to perform this action."}"#,
        ),
        (
            404,
            "application/json",
            r#"{"message":"It was not found."}"#,
        ),
        (500, "application/json", r#"{"error":"It broke."}"#),
        (
            200,
            "text/html",
            "<!DOCTYPE html><html><body>Sign in</body></html>",
        ),
        (200, "application/json", r#"{"status":"ok"}"#),
        (302, "text/html", ""),
    ];
    let mut successes_seen = Vec::new();
    for tool in TOOLS {
        let example = &successes(tool)[0];
        for (status, content_type, body) in failures {
            if (status, content_type) == (200, "application/json")
                && tool
                    .operations
                    .iter()
                    .all(|operation| takes_any_json(operation))
            {
                continue;
            }
            for writes_only in [false, tool.writes()].into_iter().collect::<HashSet<_>>() {
                let fault = Fault {
                    status,
                    content_type,
                    body,
                    writes_only,
                };
                let stage = Stage::failing(example, fault).await;
                let result = stage
                    .tools()
                    .try_call(tool.name, example.arguments.clone().into())
                    .await;
                let writes = stage
                    .sent()
                    .iter()
                    .filter(|sent| sent.method != "GET")
                    .count();
                assert!(
                    !writes_only || writes == 1,
                    "{} sent {writes} writes; its first example must list the recordings of one",
                    tool.name
                );
                match result {
                    Ok(answer) => {
                        successes_seen.push(format!("{} on {fault:?}: {answer}", tool.name))
                    }
                    Err(failure) => assert!(
                        failure.kind != FailureKind::Internal && !failure.message.contains("<html"),
                        "{}: {failure}",
                        tool.name
                    ),
                }
            }
        }
    }
    assert!(successes_seen.is_empty(), "{successes_seen:#?}");
}

#[tokio::test]
async fn a_dry_run_sends_no_write_and_shows_the_one_it_withheld() {
    for tool in TOOLS.iter().filter(|tool| tool.writes()) {
        let example = &successes(tool)[0];
        let mut arguments = example.arguments.clone();
        arguments.insert("dry_run".to_owned(), true.into());
        let (sent, answer) = observe(example, arguments).await;
        let answer =
            answer.unwrap_or_else(|kind| panic!("a dry run of {} failed: {kind:?}", tool.name));
        assert!(
            sent.iter().all(|sent| sent.method == "GET"),
            "{} wrote in a dry run",
            tool.name
        );
        let write = example
            .expectations()
            .iter()
            .map(|expectation| &expectation.exchange().request)
            .find(|request| request.method != "GET")
            .unwrap();
        assert_eq!(
            (&answer["dry_run"], &answer["request"]["method"]),
            (&json!(true), &json!(write.method)),
            "{}: {answer}",
            tool.name
        );
        assert!(answer.get("ok").is_none(), "{}: {answer}", tool.name);
    }
}

#[tokio::test]
async fn an_unknown_or_missing_argument_is_named_and_sends_nothing() {
    for tool in TOOLS {
        let example = &successes(tool)[0];
        let required = tool
            .inputs
            .iter()
            .filter(|input| input.required)
            .map(|input| (input.name, input.alias.unwrap_or(input.name), Value::Null));
        for (name, shown, value) in required.chain([("colour", "colour", json!("red"))]) {
            let stage = Stage::set(example).await;
            let mut arguments = example.arguments.clone();
            arguments.insert(name.to_owned(), value);
            let failure = stage.tools().fail(tool.name, arguments.into()).await;
            assert!(
                failure.kind == FailureKind::Usage
                    && failure.message.contains(&format!("`{shown}`")),
                "{}: {failure}",
                tool.name
            );
            assert_eq!(stage.sent(), []);
        }
    }
}
