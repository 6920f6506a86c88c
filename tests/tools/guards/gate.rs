use forgeline_registry::{FailureKind, Grant, Link, Selection, TOOLS, Tier};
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

fn grant(tier: Tier) -> Option<Grant> {
    Some(Grant {
        id: "1".to_owned(),
        client_id: "2".to_owned(),
        client_name: "An app".to_owned(),
        tier,
        tier_needed: Default::default(),
    })
}

#[tokio::test]
async fn a_grant_lists_the_tools_above_it_and_says_which_tier_each_needs() {
    let mut world = pausable();
    let all = listed(&world);
    for tier in [Tier::Readonly, Tier::Actions] {
        let closed =
            (TOOLS.iter()).filter(|it| it.tier > tier || (tier == Tier::Readonly && !it.delegable));
        for tool in closed {
            world.tools.caller.grant = grant(tier);
            let failure = world.fail(tool.name, json!({})).await;
            assert!(failure.message.contains("approve more"), "{failure}");
            let needed = world.caller.grant.as_ref().unwrap().tier_needed.get();
            let least = if tool.opt_in {
                Tier::Full
            } else {
                Tier::Actions
            };
            assert_eq!(needed, Some(&tool.tier.max(least)), "{failure}");
        }
        assert_eq!(listed(&world), all);
    }
    assert!(world.gocd.requests().is_empty() && world.forgejo.requests().is_empty());
}

#[tokio::test]
async fn a_grant_bounds_an_input_that_has_a_tier_of_its_own() {
    let mut world = pausable();
    world.tools.caller.grant = grant(Tier::Actions);
    let tools = TOOLS.iter().filter(|tool| tool.tier == Tier::Actions);
    let (tool, input) = (tools.flat_map(|tool| tool.inputs.iter().map(move |input| (tool, input))))
        .find(|(_, input)| input.tier == Tier::Full)
        .unwrap();
    let failure = world.fail(tool.name, json!({ input.name: "x" })).await;
    assert!(
        failure.message.contains("`full`, and this app"),
        "{failure}"
    );
}

#[tokio::test]
async fn no_grant_is_wider_than_the_server() {
    let mut world = pausable().with(|options| options.tier = Tier::Readonly);
    world.tools.caller.grant = grant(Tier::Full);
    assert_closed(&world, |tool| !tool.delegable, "`").await;
    assert_eq!(world.caller.grant.as_ref().unwrap().tier_needed.get(), None);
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
