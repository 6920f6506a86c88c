use forgeline_registry::{FailureKind, Tier};
use serde_json::json;

use super::assert_says;
use crate::harness::{World, assert_holds};

#[tokio::test]
async fn each_resource_is_its_tool_s_list_or_object_in_the_lowest_tier() {
    let world = World::incidents("admin").with(|options| options.tier = Tier::Readonly);
    for (uri, tool, name, field) in [
        ("gocd://dashboard", "list_pipelines", None, "pipelines"),
        ("gocd://agents", "list_agents", None, "agents"),
        (
            "gocd://pipeline/nightly%2Dreport/history",
            "get_pipeline_history",
            Some("nightly-report"),
            "runs",
        ),
        (
            "gocd://pipeline/db-migrate/config",
            "get_pipeline_config",
            Some("db-migrate"),
            "config",
        ),
    ] {
        let answer = world
            .call(tool, name.map_or(json!({}), |name| json!({ "name": name })))
            .await;
        let resource = world.registry.read(&world.caller, uri).await.unwrap();
        assert_eq!(resource, answer[field], "{uri}");
        assert!(
            !resource.to_string().contains("example-url-password")
                && !resource.to_string().contains("AES:")
        );
    }
}

#[tokio::test]
async fn a_resource_is_whole_where_its_tool_would_page() {
    let world = World::incidents("viewer").with(|options| options.max_answer_chars = 2000);
    let page = world.call("list_pipelines", json!({})).await;
    assert_holds(&page, json!({ "more": true }));
    let resource = world
        .registry
        .read(&world.caller, "gocd://dashboard")
        .await
        .unwrap();
    assert_eq!(page["total"], resource.as_array().unwrap().len());
}

#[tokio::test]
async fn a_resource_that_fails_says_how() {
    let world = World::incidents("viewer");
    for (uri, kind, part) in [
        (
            "gocd://pipeline/nope/history",
            FailureKind::NotFound,
            "no pipeline `nope`",
        ),
        ("gocd://pipeline/soak/config", FailureKind::Refused, "admin"),
        (
            "gocd://pipeline/%2E%2E/config",
            FailureKind::Usage,
            "must be a name",
        ),
    ] {
        assert_says(
            &world.registry.read(&world.caller, uri).await.unwrap_err(),
            kind,
            &[part],
        );
    }
}
