use forgeline_registry::FailureKind;
use forgeline_test_support::{recordings, replay::Reply};
use serde_json::{Value, json};

use super::{assert_says, recorded, recorded_json};
use crate::harness::{World, assert_holds};

pub const READ: &str = "GET /go/api/admin/pipelines/*";
pub const WRITE: &str = "PUT /go/api/admin/pipelines/*";
pub const ENVIRONMENTS: &str = "GET /go/api/admin/internal/environments/merged";
pub const TRIGGER_OPTIONS: &str = "GET /go/api/pipelines/*/trigger_options";
pub const SINK: &str = "pipeline-config/get-kitchen-sink";

/// A GoCD that has this config, and takes any write to it.
pub fn holding(config: Reply) -> World {
    let world = World::incidents("admin");
    world
        .gocd
        .always(READ, config.clone())
        .always(WRITE, config)
        .always(ENVIRONMENTS, recorded("environments/internal-merged"))
        .always(
            TRIGGER_OPTIONS,
            recorded("pipelines/trigger-options-with-upstream"),
        );
    world
}

/// Reads the config, and writes it back as `edit` leaves it.
async fn edited(world: &World, edit: impl FnOnce(&mut Value)) -> Value {
    let mut read = world
        .call("get_pipeline_config", json!({ "name": "p" }))
        .await;
    edit(&mut read["config"]);
    read["name"] = "p".into();
    read
}

#[track_caller]
pub fn assert_no_secret(text: &impl ToString) {
    let text = text.to_string();
    assert!(!text.contains("fake-") && !text.contains("AES:"), "{text}");
}

#[tokio::test]
async fn secrets_never_show_yet_survive_a_read_an_edit_and_a_write() {
    for name in [SINK, "pipeline-config/create-with-odd-credentials"] {
        let world = holding(recorded(name));
        let edit = |config: &mut Value| {
            config["label_template"] = "v${COUNT}".into();
            config["environment_variables"]
                .as_array_mut()
                .unwrap()
                .reverse();
        };
        let mut arguments = edited(&world, edit).await;
        assert_no_secret(&arguments);
        assert_no_secret(
            &world
                .call("update_pipeline_config", arguments.clone())
                .await,
        );
        let mut expected = recorded_json(name);
        edit(&mut expected);
        assert_eq!(world.gocd.writes()[0].json(), expected);

        arguments["dry_run"] = true.into();
        arguments["config"]["materials"] = json!([]);
        assert_no_secret(&world.call("update_pipeline_config", arguments).await);
    }
}

#[tokio::test]
async fn no_path_leads_to_a_secret() {
    let world = holding(recorded(SINK));
    for (path, shown) in [
        ("environment_variables/API_KEY/encrypted_value", "[secret …"),
        (
            "materials/git-login/attributes/encrypted_password",
            "[secret …",
        ),
        ("materials[0].attributes.url", "https://deploy:******@…"),
    ] {
        let answer = world
            .call("get_pipeline_config", json!({ "name": "p", "path": path }))
            .await;
        assert_holds(&answer["config"], json!({ path: shown }));
    }
}

#[tokio::test]
async fn a_mask_that_cannot_be_undone_is_never_written() {
    let masked_by_gocd = holding(Reply::recorded(
        "gocd/26.1.0/pipeline-config/get-url-password",
    ));
    let arguments = edited(&masked_by_gocd, |config| {
        config["label_template"] = "v${COUNT}".into()
    })
    .await;
    let failure = masked_by_gocd
        .fail("update_pipeline_config", arguments)
        .await;
    assert_says(
        &failure,
        FailureKind::Refused,
        &["materials[0].attributes.url", "`username` and `password`"],
    );
    let patch = json!({ "name": "p", "set": { "label_template": "v${COUNT}" } });
    assert_says(
        &masked_by_gocd.fail("patch_pipeline_config", patch).await,
        FailureKind::Refused,
        &["asterisks"],
    );

    // Otherwise the password could be sent to a host of the caller's choice.
    let world = holding(recorded(SINK));
    let moved = edited(&world, |config| {
        config["materials"][0]["attributes"]["url"] =
            "https://deploy:******@other.test/r.git".into()
    })
    .await;
    assert_says(
        &world.fail("update_pipeline_config", moved.clone()).await,
        FailureKind::Refused,
        &["masked credential"],
    );
    let copy = json!({ "group": "shop", "pipeline": moved["config"] });
    assert_says(
        &world.fail("create_pipeline", copy).await,
        FailureKind::Refused,
        &["holds a mask"],
    );
    assert!(masked_by_gocd.gocd.writes().is_empty() && world.gocd.writes().is_empty());
}

#[tokio::test]
async fn a_tag_that_compression_changed_still_matches() {
    for (served, given) in [
        (r#""abc--gzip""#, r#""abc""#),
        (r#"W/"abc""#, r#"W/"abc""#),
        (r#""abc""#, "abc"),
    ] {
        let world = holding(recorded(SINK).header("etag", served));
        let mut arguments = edited(&world, |_| {}).await;
        assert_eq!(arguments["etag"], r#""abc""#);
        arguments["etag"] = given.into();
        world.call("update_pipeline_config", arguments).await;
        assert_eq!(world.gocd.writes()[0].header("if-match"), Some(r#""abc""#));
    }
}

#[tokio::test]
async fn a_stale_tag_is_reported_and_never_retried() {
    let world = holding(recorded(SINK));
    let mut arguments = edited(&world, |_| {}).await;
    world
        .gocd
        .script(WRITE, recorded("pipeline-config/update-stale"));
    assert_says(
        &world
            .fail("update_pipeline_config", arguments.clone())
            .await,
        FailureKind::Refused,
        &["Read it again"],
    );
    arguments["etag"] = "old".into();
    assert_says(
        &world.fail("update_pipeline_config", arguments).await,
        FailureKind::Refused,
        &["has changed since"],
    );
    assert_eq!(world.gocd.writes().len(), 1);
}

#[tokio::test]
async fn a_rejected_config_gives_each_field_s_path_and_no_secret() {
    let world = holding(recorded(SINK));
    world
        .gocd
        .script(WRITE, recorded("pipeline-config/update-invalid"));
    let failure = world
        .fail("update_pipeline_config", edited(&world, |_| {}).await)
        .await;
    assert_says(
        &failure,
        FailureKind::Refused,
        &["stages[0].jobs[0].tasks[0].command: "],
    );
    assert_no_secret(&failure);

    for (version, part) in [
        ("25.4.0", "stages[0].approval.authorization."),
        ("26.1.0", "the group is not at fault"),
    ] {
        let id = format!("gocd/{version}/pipeline-config/create-invalid");
        world
            .gocd
            .script("POST /go/api/admin/pipelines", Reply::recorded(&id));
        let failure = world
            .fail(
                "create_pipeline",
                recordings::find(&id).request.body.json.clone().unwrap(),
            )
            .await;
        assert_says(&failure, FailureKind::Refused, &[part]);
        assert_no_secret(&failure);
    }
}

#[tokio::test]
async fn a_write_shows_what_it_reset() {
    let world = holding(recorded("pipeline-config/get-url-password"));
    world
        .gocd
        .script(WRITE, recorded("pipeline-config/update-omitting-fields"));
    let answer = world
        .call("update_pipeline_config", edited(&world, |_| {}).await)
        .await;
    assert_holds(
        &answer,
        json!({ "changes": "…-        \"type\": \"manual\"…" }),
    );
    assert_no_secret(&answer);
}

#[tokio::test]
async fn a_config_over_the_bound_is_refused_and_read_by_parts() {
    let world = holding(recorded(SINK)).with(|options| options.max_answer_chars = 4000);
    let failure = world
        .fail("get_pipeline_config", json!({ "name": "p" }))
        .await;
    assert_says(
        &failure,
        FailureKind::Refused,
        &["never cut", "materials, stages/first, stages/second"],
    );
    let part = world
        .call(
            "get_pipeline_config",
            json!({ "name": "p", "path": "stages/second" }),
        )
        .await;
    assert_eq!(
        part["config"]["stages/second"],
        recorded_json(SINK)["stages"][1]
    );
}

#[tokio::test]
async fn a_pipeline_from_a_config_repository_points_there() {
    let world = World::incidents("admin");
    let missing =
        forgeline_test_support::replay::Reply::recorded("forgejo/11.0.1/pulls/view-missing");
    world
        .forgejo
        .always("GET /api/v1/repos/acme/docs/git/trees/*", missing);
    let patch = json!({ "name": "docs-site", "variables": [{ "name": "A", "value": "b" }] });
    let place = "https://forge.example.com/acme/docs.git on the branch main";
    assert_says(
        &world.fail("patch_pipeline_config", patch.clone()).await,
        FailureKind::Refused,
        &["`docs`", place],
    );
    let rehearsal = world
        .call(
            "delete_pipeline",
            json!({ "name": "docs-site", "dry_run": true }),
        )
        .await;
    assert_holds(&rehearsal, json!({ "refusal": format!("…{place}…") }));

    world.gocd.always(
        "GET /go/api/admin/config_repos/docs",
        recorded("pipeline-config/get-forbidden"),
    );
    assert_says(
        &world.fail("patch_pipeline_config", patch).await,
        FailureKind::Refused,
        &["Change it in https://forge.example.com/acme/docs.git."],
    );
    assert!(world.gocd.writes().is_empty());
}
