//! What a host is shown, under each choice of tier, services and `TOOLS`.

use forgeline_registry::{Link, TOOLS, Tier};
use serde_json::json;

use crate::harness::World;

const MAX_LISTED: usize = 60;
const MAX_LIST_BYTES: usize = 42_000;

fn server(tier: Tier, tools: &str) -> World {
    World::recorded_in("delivery", "operator").with(|options| {
        (options.tier, options.selection) = (tier, tools.parse().unwrap());
    })
}

#[test]
fn the_default_list_is_short() {
    let world = server(Tier::Full, "");
    let tools = world.registry.describe(&world.caller);
    let shown = tools.iter().map(|it| json!({ "name": it.name, "description": it.description, "inputSchema": it.input_schema }));
    let bytes: usize = shown.map(|it| it.to_string().len()).sum();
    assert!(
        tools.len() <= MAX_LISTED && bytes <= MAX_LIST_BYTES,
        "{} tools take {bytes} bytes",
        tools.len()
    );
}

#[test]
fn no_description_points_to_a_tool_that_is_not_listed() {
    let lone = TOOLS.iter().map(|tool| (Tier::Full, tool.name, true));
    let usual = [
        (Tier::Full, "", true),
        (Tier::Full, "", false),
        (Tier::Actions, "", true),
        (Tier::Readonly, "", true),
        (Tier::Full, "gocd-mcp", true),
    ];
    for (tier, selection, has_forge) in usual.into_iter().chain(lone) {
        let world = server(tier, selection);
        let mut caller = world.caller.clone();
        if !has_forge {
            caller.forgejo = Link::Absent;
        }
        let tools = world.registry.describe(&caller);
        let text = format!("{} {}", json!(tools), world.registry.instructions(&caller));
        let words = Vec::from_iter(text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_'));
        for tool in TOOLS.iter().filter(|tool| words.contains(&tool.name)) {
            assert!(
                tools.iter().any(|it| it.name == tool.name),
                "{tier} {selection:?} points to {}",
                tool.name
            );
        }
        for (tool, whole) in tools
            .iter()
            .map(|it| (it, world.registry.find(&it.name).unwrap().tool))
        {
            let first = whole.description.split(". ").next().unwrap();
            assert!(
                tool.description.as_ref().unwrap().starts_with(first),
                "{} lost its first sentence",
                tool.name
            );
        }
    }
}

#[test]
fn gocd_mcps_releases_have_their_numbers_of_tools() {
    for (tier, selection, count) in [
        (Tier::Full, "gocd-mcp", 17),
        (Tier::Full, "gocd-mcp-1.2", 23),
        (Tier::Actions, "gocd-mcp-1.2", 16),
        (Tier::Readonly, "gocd-mcp-1.2", 10),
    ] {
        let world = server(tier, selection);
        assert_eq!(
            world.registry.list(&world.caller).len(),
            count,
            "{tier} {selection}"
        );
    }
}

#[tokio::test]
async fn below_full_trigger_stage_opens_a_gate_only_where_it_is_named_outright() {
    let gate = json!({ "pipeline": "badge", "pipeline_counter": 5, "stage": "deploy", "allow": ["older_run"], "dry_run": true });
    for (tier, selection, policy, is_listed, may) in [
        (Tier::Full, "", "", false, true),
        (Tier::Full, "*", "", true, true),
        (Tier::Full, "", "pipeline:badge=actions", false, false),
        (
            Tier::Full,
            "*,trigger_stage",
            "pipeline:badge=actions",
            true,
            true,
        ),
        (Tier::Actions, "", "", false, false),
        (Tier::Actions, "trigger_*", "", false, false),
        (Tier::Actions, "gocd,repairs", "", false, false),
        (Tier::Actions, "trigger_stage", "", true, true),
        (Tier::Actions, "GoCD-MCP-1.2", "", true, true),
        (Tier::Readonly, "trigger_stage", "", false, false),
    ] {
        let world =
            server(tier, selection).with(|options| options.policy = policy.parse().unwrap());
        let listed = world
            .registry
            .list(&world.caller)
            .iter()
            .any(|it| it.tool.name == "trigger_stage");
        let answer = world.try_call("trigger_stage", gate.clone()).await;
        let passed = answer.as_ref().is_ok_and(|it| it.get("refusal").is_none());
        assert_eq!(
            (listed, passed),
            (is_listed, may),
            "{tier} {selection:?} {policy:?}: {answer:?}"
        );
    }
}
