//! The generated types and builders as a script uses them.

use forgeline_sdk::{ErrorKind, Upload, forgejo, gocd};
use forgeline_test_support::recordings;
use forgeline_test_support::replay::{Replay, Reply};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn read<T: DeserializeOwned>(json: Value) -> Result<T, String> {
    serde_json::from_value(json).map_err(|error| error.to_string())
}

fn without_nulls(mut json: Value) -> Value {
    match &mut json {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields
                .values_mut()
                .for_each(|value| *value = without_nulls(value.take()));
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| *item = without_nulls(item.take())),
        _ => {}
    }
    json
}

#[test]
fn a_pipeline_config_is_written_as_it_was_read_but_for_its_nulls() {
    let recorded = recordings::find("gocd/25.4.0/pipeline-config/get-kitchen-sink").json();
    let config: gocd::types::PipelineConfig = read(recorded.clone()).unwrap();
    assert_eq!(json!(config), without_nulls(recorded.clone()));
}

#[test]
fn a_task_of_an_unknown_kind_is_kept_and_a_broken_one_is_an_error() {
    for kept in [
        json!({"type": "gradle", "attributes": {"goal": null}}),
        json!({}),
    ] {
        let task: gocd::types::Task = read(kept.clone()).unwrap();
        assert!(matches!(task, gocd::types::Task::Other(_)));
        assert_eq!(json!(task), kept);
    }
    for (broken, field) in [
        (json!({"type": "exec", "attributes": {}}), "command"),
        (json!({"message": "Sorry"}), "type"),
    ] {
        assert_eq!(
            read::<gocd::types::Task>(broken),
            Err(format!("missing field `{field}`"))
        );
    }
}

#[test]
fn a_task_made_from_defaults_names_its_kind_and_nothing_unset() {
    use gocd::types::{ExecTask, ExecTaskAttributes, Task};
    let attributes = ExecTaskAttributes {
        command: "make".into(),
        arguments: Some(vec![]),
        ..Default::default()
    };
    let task = Task::Exec(ExecTask {
        attributes,
        ..Default::default()
    });
    assert_eq!(
        json!(task),
        json!({"type": "exec", "attributes": {"command": "make", "arguments": []}})
    );
}

#[test]
fn a_timeout_is_a_number_a_word_or_something_new() {
    use gocd::types::JobTimeout;
    for (json, timeout) in [
        (json!(5), JobTimeout::Integer(5)),
        (json!("never"), JobTimeout::Never),
        (json!("5m"), JobTimeout::Other(json!("5m"))),
    ] {
        assert_eq!(json!(timeout), json);
        assert_eq!(read(json), Ok(timeout));
    }
}

#[test]
fn nulls_are_empty_but_a_missing_identity_is_an_error() {
    let issue = json!({"id": 1, "number": 2, "state": "frozen", "assignees": null, "user": null, "closed_at": null, "labels": [null, {"id": 3, "name": "bug"}]});
    let issue: forgejo::types::Issue = read(issue).unwrap();
    assert!(issue.assignees.is_empty() && issue.user.is_none() && issue.closed_at.is_none());
    assert_eq!(issue.labels[0].name, "bug");
    assert_eq!(issue.state.unwrap().as_str(), "frozen");
    for wrong in [
        json!({"message": "Sorry"}),
        json!({"id": 1, "number": null}),
        json!([1, 2]),
    ] {
        assert!(read::<forgejo::types::Issue>(wrong).is_err());
    }
}

#[tokio::test]
async fn a_missing_argument_or_body_is_named_and_nothing_is_sent() {
    let replay = Replay::gocd();
    let client = gocd::Client::connect(replay.url(), replay.token("admin")).unwrap();
    let update = client.update_pipeline_config().pipeline_name("soak");
    for (builder, fix) in [
        (update.clone(), "`.if_match(..)`"),
        (update.if_match("\"1\""), "needs a body"),
    ] {
        let error = builder.send().await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidRequest);
        assert!(error.to_string().contains(fix), "{error}");
    }
    assert!(replay.requests().is_empty());
}

#[tokio::test]
async fn a_list_of_uploads_is_one_part_each() {
    let replay = Replay::gocd();
    replay.script(
        "POST /go/api/admin/config_repo_ops/preflight",
        Reply::json(200, json!({"valid": true, "errors": []})).unchecked(),
    );
    let client = gocd::Client::connect(replay.url(), replay.token("admin")).unwrap();
    let files = vec![
        Upload::new("a.yaml", "first"),
        Upload::new("b.yaml", "second"),
    ];
    client
        .preflight_config_repo()
        .plugin_id("yaml")
        .files(files)
        .send()
        .await
        .unwrap();
    let sent = &replay.writes()[0];
    assert!(sent.path.ends_with("?pluginId=yaml"), "{}", sent.path);
    let body = String::from_utf8_lossy(&sent.body);
    for part in [
        "name=\"files[]\"; filename=\"a.yaml\"\r\n\r\nfirst",
        "name=\"files[]\"; filename=\"b.yaml\"\r\n\r\nsecond",
    ] {
        assert!(body.contains(part), "{body}");
    }
}

#[test]
fn debug_output_masks_the_tokens_and_passwords_in_a_body() {
    let token = json!({"id": 1, "revoked": false, "username": "dev1", "token": "marker"});
    let git = json!({"url": "u", "password": "marker", "encrypted_password": "marker"});
    let shown = format!(
        "{:?} {:?} {:?} {:?}",
        read::<gocd::types::AccessToken>(token).unwrap(),
        read::<gocd::types::Material>(json!({"type": "git", "attributes": git})).unwrap(),
        read::<gocd::types::EncryptedValue>(json!({"encrypted_value": "marker"})).unwrap(),
        read::<forgejo::types::AccessToken>(json!({"name": "ci", "sha1": "marker"})).unwrap(),
    );
    assert!(!shown.contains("marker"), "{shown}");
    for kept in [r#"token: Some("******")"#, r#"username: "dev1""#] {
        assert!(shown.contains(kept), "{shown}");
    }
}

#[test]
fn every_operation_has_an_effect() {
    let all = gocd::OPERATIONS.iter().chain(forgejo::OPERATIONS);
    let without = Vec::from_iter(all.filter(|it| it.effect.is_none()).map(|it| it.id));
    assert!(
        without.is_empty(),
        "give these an `x-effect`, Forgejo's in its overlay: {without:?}"
    );
}
