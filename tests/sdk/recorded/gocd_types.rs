//! Every recorded GoCD reply through the generated types, and every config back out of them.

use std::collections::BTreeSet;

use forgeline_sdk::{ErrorKind, Operation, Service, gocd};
use forgeline_test_support::recordings::{self, Exchange};
use forgeline_test_support::replay::{Replay, Reply};
use serde_json::{Value, json};

use super::decoding::{Gocd, first_unknown_part, flaw_in_error};
use super::matching::operation_of;
use super::{assert_none, connection, exchanges, is_among, succeeded, token};

/// Successes that are faults of the server, and so must give an error.
const SERVER_FAULTS: &[&str] = &[
    // Rendering fails midway, after the 200 has gone.
    "pipeline-config/get-fractional-timeout",
    // A stage run that does not exist is made up.
    "stage-instances/get-stage-not-run",
    "stage-instances/get-unknown-stage",
    "stage-instances/get-unknown-stage-run",
    // An error page comes with a 200.
    "artifacts/console-bad-line-number",
];

fn with_operations() -> impl Iterator<Item = (&'static Operation, &'static Exchange)> {
    let exchanges = exchanges(Service::Gocd).into_iter();
    exchanges
        .filter(|exchange| !is_among(exchange, &["artifacts/get-json-file"]))
        .filter_map(|exchange| Some((operation_of(Service::Gocd, exchange)?, exchange)))
}

/// The reads of whatever has a PUT at the same path.
fn configs() -> impl Iterator<Item = (&'static Operation, &'static Exchange)> {
    with_operations().filter(|(read, exchange)| {
        let mut writes = gocd::OPERATIONS.iter();
        read.method == "GET"
            && exchange.response.status == 200
            && exchange.response.body.json.is_some()
            && writes.any(|write| write.method == "PUT" && write.path == read.path)
    })
}

#[tokio::test]
async fn every_reply_decodes_or_gives_a_clear_error() {
    let gocd = Gocd::new();
    let mut problems = Vec::new();
    let mut decoded = BTreeSet::new();
    for (operation, exchange) in with_operations() {
        let is_good = succeeded(exchange) && !is_among(exchange, SERVER_FAULTS);
        let problem = match gocd.receive(operation.id, exchange).await {
            Ok(_) if !is_good => Some("passes for a success".to_owned()),
            Ok(None) => None,
            Ok(Some(value)) => {
                decoded.insert(operation.id);
                first_unknown_part(&value).map(|part| format!("the spec lacks {part}"))
            }
            // A dashboard or a zip that is not ready yet.
            Err(error)
                if exchange.response.status == 202
                    && (operation.method == "GET" || exchange.response.body.json.is_none())
                    && error.kind() == ErrorKind::Unavailable =>
            {
                None
            }
            Err(error) if is_good => Some(error.to_string()),
            Err(error) => {
                flaw_in_error(exchange, &error).map(|flaw| format!("the error {flaw}: {error}"))
            }
        };
        problems.extend(problem.map(|problem| format!("{}: {problem}", exchange.id)));
    }
    assert_none(&problems);
    assert!(
        decoded.len() > 150,
        "only {} operations were decoded",
        decoded.len()
    );
}

#[tokio::test]
async fn every_config_survives_the_types_with_fields_that_they_do_not_know() {
    let gocd = Gocd::new();
    let mut problems = Vec::new();
    let mut kinds = BTreeSet::new();
    for (operation, exchange) in configs() {
        kinds.insert(operation.id);
        let mut extended = exchange.json().clone();
        add_unknown_fields(&mut extended);
        for config in [exchange.json(), &extended] {
            let problem = match gocd
                .decode(operation.id, Reply::json(200, config.clone()))
                .await
            {
                Ok(typed) => difference(config, &typed.as_ref().to_json(), ""),
                Err(error) => Some(error.to_string()),
            };
            problems.extend(problem.map(|problem| format!("{}: {problem}", exchange.id)));
        }
    }
    assert_none(&problems);
    assert!(kinds.len() >= 15, "only {kinds:?} were checked");
}

#[tokio::test]
async fn a_pipeline_is_written_back_with_tasks_materials_and_values_of_a_later_version() {
    let id = "incidents/gocd GET /go/api/admin/pipelines/db-migrate";
    let mut config = recordings::find(id).json().clone();
    let later = json!({ "type": "wasm", "attributes": { "module": "a.wasm", "run_if": ["passed"], "fuel": 1.5 } });
    config["lock_behavior"] = json!("lockAlways");
    config["materials"]
        .as_array_mut()
        .unwrap()
        .push(later.clone());
    let job = &mut config["stages"][0]["jobs"][0];
    job["tasks"][0]["attributes"]["on_cancel"] = later.clone();
    job["tasks"].as_array_mut().unwrap().push(later);
    job["artifacts"] = json!([{ "type": "cache", "key": "cargo" }]);
    add_unknown_fields(&mut config);

    let replay = Replay::gocd();
    replay.always(
        "* /go/api/admin/pipelines/db-migrate",
        Reply::edited(id, |body| body.clone_from(&config)),
    );
    let client = gocd::Client::over(&connection(Service::Gocd, &replay), token(&replay, "admin"));
    let read = client
        .get_pipeline_config()
        .pipeline_name("db-migrate")
        .send()
        .await
        .unwrap();
    let etag = read.etag().unwrap().to_owned();
    let write = client
        .update_pipeline_config()
        .pipeline_name("db-migrate")
        .if_match(etag);
    write
        .body(read.decode().await.unwrap())
        .send()
        .await
        .unwrap();

    assert_eq!(difference(&config, &replay.writes()[0].json(), ""), None);
}

fn add_unknown_fields(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(add_unknown_fields),
        Value::Object(fields) => {
            fields.values_mut().for_each(add_unknown_fields);
            fields.insert("added_later".to_owned(), json!(["kept"]));
        }
        _ => {}
    }
}

/// The first place where two documents differ. GoCD takes a null field for an absent one.
fn difference(read: &Value, written: &Value, path: &str) -> Option<String> {
    match (read, written) {
        (Value::Object(before), Value::Object(after)) => {
            let mut keys = before.keys().chain(after.keys());
            keys.find_map(|key| difference(&read[key], &written[key], &format!("{path}/{key}")))
        }
        (Value::Array(before), Value::Array(after)) if before.len() == after.len() => {
            (0..before.len()).find_map(|index| {
                difference(&read[index], &written[index], &format!("{path}/{index}"))
            })
        }
        _ => (read != written).then(|| format!("{path} was {read} and became {written}")),
    }
}

#[tokio::test]
async fn a_field_that_the_spec_lacks_is_noticed() {
    let mut version = recordings::find("gocd/25.4.0/version/get").json().clone();
    version["codename"] = json!("x");
    let typed = Gocd::new()
        .decode("get_version", Reply::json(200, version))
        .await
        .unwrap();
    assert!(first_unknown_part(&typed).unwrap().contains("codename"));
}
