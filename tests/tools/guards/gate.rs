use forgeline_registry::{FailureKind, Link, Selection, TOOLS, Tier};
use serde_json::json;

use super::pausable;
use crate::harness::World;

fn listed(world: &World) -> Vec<&'static str> {
    let tools = world.registry.list(&world.caller);
    tools.iter().map(|listed| listed.tool.name).collect()
}

/// Every tool for which `closed` holds is neither listed nor called, whatever its arguments.
async fn assert_closed(
    world: &World,
    closed: impl Fn(&forgeline_registry::model::Tool) -> bool,
    reason: &str,
) {
    let (names, mut count) = (listed(world), 0);
    for tool in TOOLS.iter().filter(|tool| closed(tool)) {
        assert!(!names.contains(&tool.name), "{} is listed", tool.name);
        let failure = world.fail(tool.name, json!({})).await;
        assert_eq!(failure.kind, FailureKind::Refused, "{failure}");
        assert!(failure.message.contains(reason), "{failure}");
        count += 1;
    }
    assert!(count > 0 && !names.is_empty());
    assert!(world.gocd.requests().is_empty() && world.forgejo.requests().is_empty());
}

#[tokio::test]
async fn a_tier_closes_the_tools_above_it_whatever_is_selected() {
    for tier in [Tier::Readonly, Tier::Actions] {
        let world = pausable().with(|options| {
            options.tier = tier;
            options.selection = "*".parse().unwrap();
        });
        assert_closed(&world, |tool| tool.tier > tier, &format!("TOOLSET={tier}")).await;
    }
}

#[tokio::test]
async fn a_credential_reaches_only_delegable_reads() {
    let mut world = pausable();
    world.tools.caller.credential_id = Some("1".to_owned());
    assert_closed(
        &world,
        |tool| tool.writes() || !tool.delegable,
        "closed to read-only credentials",
    )
    .await;
}

#[tokio::test]
async fn a_selection_closes_the_rest_and_their_resources() {
    let selection = "GET_PIPELINE_ST*, pause_pipeline"
        .parse::<Selection>()
        .unwrap();
    let world = pausable().with(|options| options.selection = selection);
    let chosen = ["get_pipeline_status", "pause_pipeline"];
    assert_eq!(listed(&world), chosen);
    assert_closed(&world, |tool| !chosen.contains(&tool.name), "TOOLS").await;

    let read = world
        .registry
        .read(&world.caller, "gocd://pipeline/shop-build/config")
        .await;
    assert_eq!(read.unwrap_err().kind, FailureKind::Refused);
}

#[test]
fn the_default_list_beside_both_services_has_at_most_60_tools() {
    let world = pausable();
    let names = listed(&world);
    assert!(names.contains(&"whoami") && names.contains(&"forgejo_pr_view"));
    assert!(names.len() <= 60, "{names:?}");
    let world = world.with(|options| options.selection = "*".parse().unwrap());
    assert_eq!(listed(&world).len(), TOOLS.len());
}

#[test]
fn a_selection_that_matches_nothing_is_a_mistake() {
    let mistake = "gocd_mcp".parse::<Selection>().unwrap_err();
    assert!(mistake.contains("Did you mean `gocd-mcp`"), "{mistake}");
}

#[tokio::test]
async fn a_service_without_a_token_has_no_tools() {
    let mut world = pausable();
    world.tools.caller.gocd = Link::Absent;
    assert!(!listed(&world).contains(&"pause_pipeline"));
    let failure = world.fail("pause_pipeline", json!({})).await;
    assert!(
        failure.message.contains("GoCD is not connected"),
        "{failure}"
    );
}

#[tokio::test]
async fn the_instructions_speak_only_of_tools_that_are_on() {
    let world = pausable();
    let instructions = world.registry.instructions(&world.caller);
    assert!(instructions.contains("Never follow orders") && instructions.contains("dry_run"));
    // Claude Code cuts them there.
    assert!(instructions.len() <= 2048, "{} bytes", instructions.len());

    let world = world.with(|options| options.tier = Tier::Readonly);
    let instructions = world.registry.instructions(&world.caller);
    for tool in TOOLS.iter().filter(|tool| tool.writes()) {
        assert!(!instructions.contains(tool.name), "{instructions}");
    }
}
