//! No write turns a secret into plain text, and no answer hands one out.

use forgeline_registry::FailureKind;
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{
    assert_says,
    config::{ENVIRONMENTS, READ, SINK, TRIGGER_OPTIONS, holding},
    recorded, recorded_json,
};
use crate::harness::{World, assert_holds};

const PATCH: &str = "patch_pipeline_config";

fn sink_with(edit: impl FnOnce(&mut Value)) -> World {
    holding(Reply::edited(&format!("gocd/25.4.0/{SINK}"), edit))
}

fn setting(variable: Value) -> Value {
    json!({ "name": "kitchen-sink", "variables": [variable] })
}

fn add(list: &mut Value, item: Value) {
    list.as_array_mut().unwrap().push(item);
}

/// The pipeline's own variable of that name, in the last write.
fn written(world: &World, name: &str) -> Value {
    let config = world.gocd.writes().last().unwrap().json();
    let mut variables = config["environment_variables"].as_array().unwrap().iter();
    variables.find(|it| it["name"] == name).unwrap().clone()
}

#[tokio::test]
async fn an_environment_s_secret_is_not_overridden_unasked() {
    let world = sink_with(|config| config["name"] = "from-template".into());
    let new = json!({ "name": "KEY", "value": "hunter2" });
    let by_path = json!({ "name": "p", "set": { "environment_variables/-": new } });
    for patch in [setting(new), by_path] {
        let failure = world.fail(PATCH, patch).await;
        assert_says(
            &failure,
            FailureKind::Refused,
            &["the environment `staging`"],
        );
    }

    let hidden = sink_with(|config| config["environment_variables"] = json!([]));
    (hidden.gocd).always(
        TRIGGER_OPTIONS,
        recorded("pipelines/trigger-options-never-run"),
    );
    let plain = setting(json!({ "name": "API_KEY", "value": "hunter2", "secure": false }));
    let failure = hidden.fail(PATCH, plain.clone()).await;
    assert_says(
        &failure,
        FailureKind::Refused,
        &["the pipeline's environment"],
    );
    hidden.gocd.always(ENVIRONMENTS, Reply::empty(500));
    assert!(
        hidden
            .fail(PATCH, plain)
            .await
            .message
            .contains("could not be read")
    );
    assert!(world.gocd.writes().is_empty() && hidden.gocd.writes().is_empty());

    let meant = json!({ "name": "KEY", "value": "hunter2", "secure": true });
    world.call(PATCH, setting(meant.clone())).await;
    assert_eq!(written(&world, "KEY"), meant);
}

#[tokio::test]
async fn a_value_in_place_of_a_secret_manager_s_is_stored_secure() {
    let world = holding(recorded(SINK));
    let mut whole = world
        .call("get_pipeline_config", json!({ "name": "p" }))
        .await;
    whole["name"] = "p".into();
    whole["config"]["environment_variables"][4]["value"] = "hunter2".into();
    for (tool, arguments) in [
        (
            PATCH,
            setting(json!({ "name": "LOOKED_UP", "value": "hunter2" })),
        ),
        (
            PATCH,
            json!({ "name": "p", "set": { "environment_variables/LOOKED_UP/value": "hunter2" } }),
        ),
        ("update_pipeline_config", whole),
    ] {
        let answer = world.call(tool, arguments).await.to_string();
        assert!(
            answer.contains("link to the secret manager goes"),
            "{answer}"
        );
        assert_holds(
            &written(&world, "LOOKED_UP"),
            json!({ "secure": true, "value": "hunter2" }),
        );
    }
}

#[tokio::test]
async fn a_new_variable_is_secure_for_its_name_or_for_another_level() {
    let world = holding(recorded(SINK));
    for (name, stated, secure) in [
        ("DB_PASSWORD", None, true),
        ("DB_PASSWORD", Some(false), false),
        ("REGION", None, false),
    ] {
        let variable = json!({ "name": name, "value": "hunter2", "secure": stated });
        world.call(PATCH, setting(variable)).await;
        assert_eq!(written(&world, name)["secure"], secure, "{name}");
    }
    let plain = json!({ "name": "SEALED", "value": "hunter2", "secure": false, "stage": "first" });
    let failure = world.fail(PATCH, setting(plain)).await;
    assert_says(
        &failure,
        FailureKind::Refused,
        &["a secret of the pipeline"],
    );

    let mut pipeline = recorded_json("pipeline-config/create");
    pipeline["materials"] = json!([]);
    pipeline["environment_variables"] = json!([{ "name": "NPM_TOKEN", "value": "hunter2" }]);
    let create = json!({ "group": "shop", "pipeline": pipeline, "dry_run": true });
    assert_holds(
        &world.call("create_pipeline", create).await["request"]["body"]["pipeline"],
        json!({ "environment_variables": [{ "secure": true, "value": "******" }] }),
    );
}

#[tokio::test]
async fn a_trigger_sends_no_secret_of_any_level_plain() {
    let world = sink_with(|config| {
        let job = &mut config["stages"][0]["jobs"][0];
        add(
            &mut job["environment_variables"],
            json!({ "name": "GREETING", "secure": true, "encrypted_value": "AES:x" }),
        );
    });
    let options = Reply::edited(
        "gocd/25.4.0/pipelines/trigger-options-never-run",
        |options| {
            add(
                &mut options["variables"],
                json!({ "name": "VAULTED", "secure": false, "value": "{{SECRET:[vault][db]}}" }),
            );
        },
    );
    world.gocd.always(TRIGGER_OPTIONS, options);
    // What GoCD has polled was not recorded, and has no bearing on variables.
    world.gocd.allow_unrecorded();
    world.forgejo.allow_unrecorded();
    let sent = async |name: &str| {
        let variables = json!([{ "name": name, "value": "hunter2", "secure": false }]);
        let arguments = json!({ "name": "shop-build", "variables": variables, "dry_run": true });
        let answer = world.call("trigger_pipeline", arguments).await;
        answer["request"]["body"]["environment_variables"][0]["secure"] == true
    };
    for name in ["GREETING", "JOB_KEY", "VAULTED"] {
        assert!(sent(name).await, "{name}");
    }
    assert!(!sent("FAIL").await);
    world.gocd.always(READ, Reply::empty(503));
    assert!(sent("FAIL").await);

    // An operator may not read the config, but sees what the jobs' logs mask.
    (world.gocd).always(READ, recorded("pipelines/trigger-options-forbidden"));
    let log =
        "pr|10:00:00.000 [go] overriding environment variable 'GREETING' with value '********'";
    world
        .gocd
        .always("GET /go/files/shop-build/**", Reply::text(200, log));
    assert!(sent("GREETING").await && !sent("FAIL").await);
}

#[tokio::test]
async fn a_template_does_not_override_its_pipeline_s_secret_in_plain() {
    let world = holding(recorded(SINK));
    let template = Reply::edited("gocd/25.4.0/templates/get", |it| {
        it["name"] = "service".into()
    });
    (world.gocd)
        .always("GET /go/api/admin/templates/service", template)
        .always("GET /go/api/admin/templates", recorded("templates/list"))
        .always(
            TRIGGER_OPTIONS,
            recorded("pipelines/trigger-options-never-run"),
        );
    let mut read = world
        .call("get_template", json!({ "name": "service" }))
        .await;
    read["name"] = "service".into();
    read["template"]["stages"][0]["environment_variables"] =
        json!([{ "name": "API_KEY", "value": "hunter2", "secure": false }]);
    let failure = world.fail("update_template", read).await;
    assert_says(
        &failure,
        FailureKind::Refused,
        &["the pipeline `from-template`"],
    );
}

#[tokio::test]
async fn plain_secrets_in_a_config_never_show_and_survive_a_write() {
    let with_secrets = |config: &mut Value| {
        add(
            &mut config["environment_variables"],
            json!({ "name": "DB_PASSWORD", "secure": false, "value": "hunter1" }),
        );
        add(
            &mut config["parameters"],
            json!({ "name": "apiToken", "value": "hunter2" }),
        );
        config["stages"][0]["jobs"][0]["tasks"][1]["attributes"]["arguments"] =
            json!(["--password", "hunter3", "PGPASSWORD=hunter4 psql"]);
    };
    let world = sink_with(with_secrets);
    let mut read = world
        .call("get_pipeline_config", json!({ "name": "p" }))
        .await;
    assert!(!read.to_string().contains("hunter"), "{read}");
    read["name"] = "p".into();
    world.call("update_pipeline_config", read).await;
    let mut expected = recorded_json(SINK);
    with_secrets(&mut expected);
    assert_eq!(world.gocd.writes()[0].json(), expected);

    let mut patch = setting(json!({ "name": "DB_PASSWORD", "value": "hunter5" }));
    patch["dry_run"] = true.into();
    let answer = world.call(PATCH, patch).await;
    assert!(!answer.to_string().contains("hunter"), "{answer}");
    assert_holds(
        &answer,
        json!({ "diff": "…environment_variables/DB_PASSWORD/value changes…" }),
    );
}

#[tokio::test]
async fn the_caller_s_own_tokens_are_masked_and_a_sha_is_not() {
    let world = World::incidents("viewer");
    let (gocd, forge) = (world.gocd.token("viewer"), world.forgejo.token("dev1"));
    let sha = "0123456789abcdef0123456789abcdef01234567";
    let log = Reply::text(200, format!("ex|10:00:00.000 {gocd} {forge} {sha}"));
    let job = "shop-build/4/test/1/unit";
    (world.gocd).always(
        &format!("GET /go/files/{job}/cruise-output/console.log"),
        log,
    );
    let answer = world
        .call("get_job_console_log", json!({ "pipeline": job }))
        .await;
    assert_eq!(
        answer["log"],
        format!("ex|10:00:00.000 ****** ****** {sha}")
    );
}
