//! The template tools, which are registry entries alone: documents, ETags and `template:` rules.

use forgeline_registry::{FailureKind, Policy};
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{assert_says, recorded};
use crate::harness::{World, assert_holds};

const TEMPLATE: &str = "/go/api/admin/templates/library";
const CIPHERTEXT: &str = "AES:c2FsdA==:Y2lwaGVy";

/// A GoCD whose template `library` has a secure variable in its stage.
fn with_secret() -> World {
    let world = World::incidents("admin");
    let template = Reply::edited("gocd/25.4.0/templates/get", |template| {
        let secret = json!({ "name": "DB", "secure": true, "encrypted_value": CIPHERTEXT });
        template["stages"][0]["environment_variables"] = json!([secret]);
    });
    (world.gocd.always(&format!("GET {TEMPLATE}"), template))
        .always(&format!("PUT {TEMPLATE}"), recorded("templates/update"))
        .always("GET /go/api/admin/templates", recorded("templates/list"));
    world
}

/// The arguments that write the template back, edited.
async fn edited(world: &World, edit: impl FnOnce(&mut Value)) -> Value {
    let mut read = world
        .call("get_template", json!({ "name": "library" }))
        .await;
    assert!(!read.to_string().contains(CIPHERTEXT), "{read}");
    edit(&mut read["template"]["stages"][0]);
    read["name"] = "library".into();
    read
}

fn written_stage(world: &World) -> Value {
    world.gocd.writes()[0].json()["stages"][0].take()
}

#[tokio::test]
async fn a_masked_secret_survives_a_read_an_edit_and_a_write() {
    let world = with_secret();
    let mut arguments = edited(&world, |stage| stage["jobs"][0]["timeout"] = 30.into()).await;
    world.call("update_template", arguments.clone()).await;
    assert_holds(
        &written_stage(&world),
        json!({ "environment_variables": [{ "encrypted_value": CIPHERTEXT }], "jobs": [{ "timeout": 30 }] }),
    );
    let sent = &world.gocd.writes()[0];
    assert_eq!(sent.header("if-match"), arguments["etag"].as_str());

    arguments["dry_run"] = true.into();
    let rehearsed = world.call("update_template", arguments).await;
    assert_holds(&rehearsed, json!({ "diff": "…\"timeout\": 30…" }));
    assert!(!rehearsed.to_string().contains(CIPHERTEXT), "{rehearsed}");
}

#[tokio::test]
async fn a_new_value_for_a_secure_variable_is_not_stored_plain() {
    let world = with_secret();
    let plain = json!([{ "name": "DB", "value": "hunter2" }]);
    let arguments = edited(&world, |stage| stage["environment_variables"] = plain).await;
    world.call("update_template", arguments).await;
    assert_holds(
        &written_stage(&world)["environment_variables"],
        json!([{ "secure": true, "value": "hunter2" }]),
    );
}

#[tokio::test]
async fn a_stale_tag_or_a_stray_mask_is_refused() {
    let world = with_secret();
    let read = edited(&world, |_| {}).await;
    let (mut stale, copy) = (read.clone(), json!({ "template": read["template"] }));
    stale["etag"] = "0123".into();
    let foreign = edited(&world, |stage| {
        stage["environment_variables"][0]["encrypted_value"] = "[secret 0123456789ab]".into();
    });
    for (tool, arguments, part) in [
        ("update_template", stale, "has changed since"),
        ("update_template", foreign.await, "holds a mask"),
        ("create_template", copy, "holds a mask"),
    ] {
        let failure = world.fail(tool, arguments).await;
        assert_says(&failure, FailureKind::Refused, &[part]);
    }
    assert!(world.gocd.writes().is_empty());
}

#[tokio::test]
async fn a_template_answers_to_its_own_rules_and_to_those_of_its_pipelines() {
    let delete = |name: &str| ("delete_template", json!({ "name": name }));
    let create = |name: Value| ("create_template", json!({ "template": { "name": name } }));
    for (policy, (tool, mut arguments), refusal) in [
        (
            "template:LIB*=actions",
            delete("library"),
            json!("…`template:LIB*=actions`…"),
        ),
        (
            "template:lib*=actions",
            create("Library".into()),
            json!("…covers `Library`…"),
        ),
        ("template:lib*=actions", delete("extracted"), Value::Null),
        ("pipeline:library=readonly", delete("library"), Value::Null),
        (
            "pipeline:from-*=readonly",
            delete("Service"),
            json!("…`from-template`, which uses this template…"),
        ),
        (
            "template:lib*=actions",
            create(json!(["library"])),
            json!("…is not a name…"),
        ),
    ] {
        let world = with_secret().with(|options| options.policy = policy.parse().unwrap());
        arguments["dry_run"] = true.into();
        assert_holds(
            &world.call(tool, arguments).await,
            json!({ "refusal": refusal }),
        );
    }
    let mistake = "template:a/b=readonly".parse::<Policy>().unwrap_err();
    assert!(mistake.contains("only letters"), "{mistake}");
}
