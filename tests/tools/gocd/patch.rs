use forgeline_registry::FailureKind;
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{
    assert_says,
    config::{SINK, assert_no_secret, holding},
    recorded, recorded_json,
};
use crate::harness::assert_holds;

const PATCH: &str = "patch_pipeline_config";

fn named(mut patch: Value) -> Value {
    patch["name"] = "kitchen-sink".into();
    patch
}

/// Checks that what is written differs from what was read by `change` alone, and gives the answer.
async fn assert_changes(patch: Value, change: impl FnOnce(&mut Value)) -> Value {
    let mut config = recorded_json(SINK);
    config["unknown_to_the_spec"] = json!({ "kept": [1, null] });
    let world = holding(Reply::edited(&format!("gocd/25.4.0/{SINK}"), |served| {
        *served = config.clone()
    }));
    let answer = world.call(PATCH, named(patch)).await;
    change(&mut config);
    assert_eq!(world.gocd.writes()[0].json(), config);
    answer
}

fn push(list: &mut Value, item: Value) {
    list.as_array_mut().unwrap().push(item);
}

#[tokio::test]
async fn one_parameter_is_all_that_changes() {
    let patch = json!({ "parameters": [{ "name": "THREADS", "value": 8 }] });
    assert_changes(patch, |config| {
        config["parameters"][0]["value"] = "8".into()
    })
    .await;
}

#[tokio::test]
async fn a_secure_variable_stays_secure_wherever_it_is() {
    let patch = json!({ "variables": [{ "name": "api_key", "value": "new" }, { "name": "JOB_KEY", "value": "" }] });
    assert_changes(patch, |config| {
        config["environment_variables"][1] =
            json!({ "name": "API_KEY", "secure": true, "value": "new" });
        config["stages"][0]["jobs"][0]["environment_variables"][1] =
            json!({ "name": "JOB_KEY", "secure": true, "value": "" });
    })
    .await;

    let patch = json!({ "variables": [{ "name": "API_KEY", "value": "new", "stage": "FIRST" }] });
    let overriding = json!({ "name": "API_KEY", "secure": true, "value": "new" });
    assert_changes(patch, |config| {
        push(
            &mut config["stages"][0]["environment_variables"],
            overriding,
        )
    })
    .await;
}

#[tokio::test]
async fn a_change_that_may_not_do_what_was_meant_has_a_warning() {
    let patch = json!({ "variables": [{ "name": "LEVEL", "value": "x" }, { "name": "BLANC", "value": "y" }] });
    let answer = assert_changes(patch, |config| {
        config["environment_variables"][0]["value"] = "x".into();
        push(
            &mut config["environment_variables"],
            json!({ "name": "BLANC", "secure": false, "value": "y" }),
        );
    })
    .await;
    let warnings = [
        "…also set in the stage first and the job first/everything…",
        "…Did you mean `BLANK`?",
        "…",
    ];
    assert_holds(&answer, json!({ "warnings": warnings }));
}

#[tokio::test]
async fn paths_name_places_in_the_config_as_it_was_read() {
    let job = "stages/first/jobs/everything";
    let patch = json!({
        "set": {
            format!("{job}/resources/-"): "arm",
            format!("{job}/tasks/1/attributes/arguments"): ["check"],
            "stages[0].jobs[1].timeout": 30,
            "materials/git-login/attributes/password": "new",
        },
        "remove": [format!("{job}/tasks/0"), format!("{job}/tasks/2"), format!("{job}/resources/LINUX"), "timer"],
    });
    assert_changes(patch, |config| {
        let job = &mut config["stages"][0]["jobs"][0];
        job["resources"] = json!(["big disk", "arm"]);
        job["tasks"][1]["attributes"] =
            json!({ "run_if": ["failed", "passed"], "command": "make", "arguments": ["check"] });
        job["tasks"].as_array_mut().unwrap().remove(2);
        job["tasks"].as_array_mut().unwrap().remove(0);
        config["stages"][0]["jobs"][1]["timeout"] = 30.into();
        let login = config["materials"][1]["attributes"]
            .as_object_mut()
            .unwrap();
        login.remove("encrypted_password");
        login.insert("password".to_owned(), "new".into());
        config.as_object_mut().unwrap().remove("timer");
    })
    .await;
}

#[tokio::test]
async fn a_slip_is_named_and_nothing_is_written() {
    let world = holding(recorded(SINK));
    for (patch, part) in [
        (json!({}), "at least one"),
        (
            json!({ "set": { "stages/first/jobs/numbers/timout": 5 } }),
            "Did you mean `timeout`?",
        ),
        (
            json!({ "set": { "stages/frist/fetch_materials": true } }),
            "Did you mean `first`?",
        ),
        (json!({ "set": { "label_template/x": 1 } }), "has no parts"),
        (json!({ "set": { "/": 1 } }), "1 to 32 parts"),
        (
            json!({ "set": { "/group": "prod" } }),
            "update_pipeline_config",
        ),
        (
            json!({ "set": { "stages/0/jobs/1/timeout": 5 }, "remove": ["stages/first"] }),
            "overlap",
        ),
        (
            json!({ "remove": ["environment_variables/NOPE"] }),
            "no item `NOPE`",
        ),
        (
            json!({ "variables": [{ "name": "API_KEY", "value": "x", "secure": false }] }),
            "stays so",
        ),
        (
            json!({ "variables": [{ "name": "NEW" }] }),
            "needs a `value`",
        ),
        (
            json!({ "variables": [{ "name": "A", "value": "x", "job": "numbers" }] }),
            "needs its `stage`",
        ),
        (
            json!({ "variables": [{ "name": "A", "value": "x", "stage": "third" }] }),
            "no stage or job `third`",
        ),
        (
            json!({ "variables": [{ "name": "LEVEL", "value": "x" }], "remove": ["environment_variables/LEVEL"] }),
            "Say which",
        ),
    ] {
        assert_says(
            &world.fail(PATCH, named(patch)).await,
            FailureKind::Usage,
            &[part],
        );
    }
    let stale = named(json!({ "etag": "old", "remove": ["timer"] }));
    assert_says(
        &world.fail(PATCH, stale).await,
        FailureKind::Refused,
        &["has changed since"],
    );
    let same = world
        .call(
            PATCH,
            named(json!({ "parameters": [{ "name": "threads", "value": "4" }] })),
        )
        .await;
    assert_holds(
        &same,
        json!({ "ok": true, "warnings": ["…nothing was written."] }),
    );
    assert!(world.gocd.writes().is_empty());

    let templated = holding(recorded("pipeline-config/get-with-template"));
    let failure = templated
        .fail(
            PATCH,
            named(json!({ "set": { "stages/a/jobs/b/timeout": 5 } })),
        )
        .await;
    assert_says(&failure, FailureKind::Usage, &["come from the template"]);
}

#[tokio::test]
async fn a_dry_run_s_diff_shows_the_change_and_no_secret_old_or_new() {
    let world = holding(recorded(SINK));
    let patch = json!({ "dry_run": true, "variables": [{ "name": "API_KEY", "value": "fake-new" }], "set": { "materials/0/attributes/branch": "next" } });
    let answer = world.call(PATCH, named(patch)).await;
    assert_no_secret(&answer);
    let diff = answer["diff"].as_str().unwrap();
    let added: Vec<&str> = diff
        .lines()
        .skip(2)
        .filter_map(|line| Some(line.strip_prefix('+')?.trim()))
        .collect();
    assert_eq!(
        added,
        [
            r#""secure": true,"#,
            r#""value": "******""#,
            r#""branch": "next","#
        ]
    );

    let url = "https://deploy:fake-new@forge.example.com/acme/sink.git";
    let answer = world
        .call(
            PATCH,
            named(json!({ "dry_run": true, "set": { "materials/0/attributes/url": url } })),
        )
        .await;
    assert_holds(&answer, json!({ "diff": "Only a masked secret changes…" }));
    assert_no_secret(&answer);
}

#[tokio::test]
async fn a_hash_in_a_value_reaches_the_job_as_given() {
    let value = "a#b ## #{nope} #{THREADS}";
    let patch = json!({ "variables": [{ "name": "LEVEL", "value": value }, { "name": "API_KEY", "value": value }] });
    assert_changes(patch, |config| {
        config["environment_variables"][0]["value"] = "a##b #### ##{nope} #{THREADS}".into();
        config["environment_variables"][1] =
            json!({ "name": "API_KEY", "secure": true, "value": value });
    })
    .await;
}
