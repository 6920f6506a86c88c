//! Pauses and agents.

use forgeline_registry::FailureKind;
use serde_json::json;

use super::{assert_says, recorded};
use crate::harness::{World, assert_holds};

#[tokio::test]
async fn a_pause_in_the_wrong_state_gives_gocd_s_reason_and_a_dry_run_foresees_it() {
    let world = World::incidents("operator");
    world.gocd.script(
        "POST /go/api/pipelines/*/pause",
        recorded("pipelines/pause-again"),
    );
    for (tool, mut arguments, reason, foreseen) in [
        (
            "pause_pipeline",
            json!({ "name": "nightly-report", "cause": "x" }),
            "already paused",
            "…is paused already.",
        ),
        (
            "unpause_pipeline",
            json!({ "name": "shop-build" }),
            "is not paused",
            "…is not paused.",
        ),
    ] {
        let failure = world.fail(tool, arguments.clone()).await;
        assert_says(&failure, FailureKind::Refused, &[reason]);
        assert!(!failure.message.contains("ETag"));
        arguments["dry_run"] = true.into();
        assert_holds(
            &world.call(tool, arguments).await,
            json!({ "refusal": foreseen }),
        );
    }
}

#[tokio::test]
async fn an_agent_s_lost_resources_are_foretold_and_reported() {
    let world = World::incidents("admin");
    world
        .gocd
        .always("GET /go/api/agents/*", recorded("agents/get-disabled"));
    world
        .gocd
        .always("PATCH /go/api/agents/*", recorded("agents/update"));
    let patch = json!({ "resources": ["java"], "config_state": "Enabled" });
    let rehearsal = world
        .call(
            "update_agent",
            json!({ "uuid": "u", "patch": patch, "dry_run": true }),
        )
        .await;
    assert_holds(
        &rehearsal,
        json!({ "diff": "…-    \"arm\",\n-    \"node\"\n+    \"java\"…" }),
    );

    let answer = world
        .call("update_agent", json!({ "uuid": "u", "patch": patch }))
        .await;
    let expected = json!({ "detail": "…lost the resources arm, node…", "warnings": ["…Did you mean `agent_config_state`?"] });
    assert_holds(&answer, expected);
    assert!(!answer.to_string().contains("Missing"), "{answer}");
    assert_eq!(world.gocd.writes()[0].json(), patch);

    let failure = world
        .fail(
            "update_agent",
            json!({ "uuid": "u", "patch": { "config_state": "Disabled" } }),
        )
        .await;
    assert_says(
        &failure,
        FailureKind::Usage,
        &["nothing was sent", "Did you mean `agent_config_state`?"],
    );
}

#[tokio::test]
async fn a_dry_run_of_a_create_foresees_a_taken_name_and_a_new_group() {
    let world = World::incidents("admin");
    for (group, name, expected) in [
        (
            "shop",
            "SHOP-BUILD",
            json!({ "refusal": "…exists already." }),
        ),
        (
            "shpo",
            "new",
            json!({ "refusal": null, "warnings": ["…makes a group that is missing."] }),
        ),
    ] {
        let arguments = json!({ "group": group, "pipeline": { "name": name }, "dry_run": true });
        assert_holds(&world.call("create_pipeline", arguments).await, expected);
    }
}
