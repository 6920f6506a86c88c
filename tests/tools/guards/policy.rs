use forgeline_registry::{
    FailureKind, Policy, TOOLS,
    model::{Format, Kind, TargetKind},
};
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::pausable;
use crate::{contract::Example, harness::World};

fn under(policy: &str) -> World {
    let world = pausable().with(|options| options.policy = policy.parse().unwrap());
    let agent = Reply::recorded("gocd/25.4.0/agents/get");
    world.gocd.always("GET /go/api/agents/*", agent);
    world
}

/// Whether the policy refuses the call. Otherwise the call goes on to the server.
async fn refuses(policy: &str, tool: &str, arguments: Value) -> bool {
    let world = under(policy);
    let refusal = Reply::json(403, json!({ "message": "no" }));
    for (server, pattern) in [(&world.gocd, "PATCH /**"), (&world.forgejo, "* /**")] {
        server.always(pattern, refusal.clone());
    }
    let failure = world.fail(tool, arguments).await;
    let reached = !(world.gocd.writes().is_empty() && world.forgejo.requests().is_empty());
    assert_eq!(failure.message.contains("policy"), !reached, "{failure}");
    !reached
}

#[tokio::test]
async fn every_write_answers_to_a_rule_for_each_kind_that_it_names() {
    for tool in TOOLS.iter().filter(|tool| tool.writes()) {
        let example = Example::all().find(|example| example.tool == tool.name);
        let (mut arguments, mut kinds) = (example.unwrap().arguments, Vec::new());
        arguments.remove("dry_run");
        for input in tool.inputs {
            kinds.extend(input.inner_targets.iter().map(|(_, kind)| *kind));
            if input.inner_targets == [("[]", TargetKind::Pipeline)] {
                arguments.insert(input.name.to_owned(), json!(["soak"]));
            }
            let Some(kind) = input.target else { continue };
            // No rule could match a pasted address.
            let is_name = matches!(
                input.kind,
                Kind::Text {
                    format: Format::Name | Format::Repository,
                    ..
                }
            );
            assert!(is_name, "`{}` of {}", input.name, tool.name);
            kinds.push(kind);
            if kind == TargetKind::Pipeline {
                arguments.insert(input.name.to_owned(), "soak".into());
                kinds.push(TargetKind::Group);
            }
        }
        assert!(!kinds.is_empty(), "{}", tool.name);
        for kind in kinds {
            let rule = format!("{}:*=readonly", kind.as_str());
            let world = under(&rule);
            let failure = world.fail(tool.name, arguments.clone().into()).await;
            assert!(failure.message.contains(&rule), "{}: {failure}", tool.name);
            assert!(world.gocd.writes().is_empty() && world.forgejo.writes().is_empty());
        }
    }
}

#[tokio::test]
async fn a_repository_rule_covers_each_spelling_of_its_repository() {
    let policy = "repository:*=readonly, repository:acme/*=actions, repository:acme/kit=readonly";
    for (repository, refused) in [
        ("acme/shop", false),
        ("acme/kit-2", false),
        ("acme/kit", true),
        (" ACME/Kit.git ", true),
        ("acme/\u{212a}it", true),
        ("acme-2/shop", true),
    ] {
        let arguments = json!({ "repository": repository, "number": 1, "body": "b" });
        let result = refuses(policy, "forgejo_issue_comment", arguments).await;
        assert_eq!(result, refused, "{repository}");
    }
}

#[tokio::test]
async fn an_agent_goes_by_its_uuid_and_its_host_name() {
    let uuid = "7af897ca-e721-4f68-b182-94a757a663ab";
    for (policy, refused) in [
        ("agent:AGENT-*=actions", true),
        ("agent:7af897ca-*=readonly", true),
        ("agent:win-*=readonly", false),
        ("agent:*=readonly, agent:agent-1=full", false),
    ] {
        let arguments = json!({ "uuid": uuid, "patch": { "agent_config_state": "Disabled" } });
        let result = refuses(policy, "update_agent", arguments).await;
        assert_eq!(result, refused, "{policy}");
    }
}

#[tokio::test]
async fn a_name_in_a_form_that_only_gocd_would_read_stops_the_write() {
    let config = json!({ "name": "soak", "etag": "e", "config": { "group": ["vault"] } });
    assert!(refuses("group:vault=readonly", "update_pipeline_config", config).await);
    let pause = json!({ "name": "soa\u{212a}", "cause": "c" });
    assert!(refuses("pipeline:soak=readonly", "pause_pipeline", pause).await);
}

/// The rule that refuses a pause, if one does.
async fn refusing_rule(policy: &str, pipeline: &str) -> Option<String> {
    let world = under(policy);
    let result = world
        .try_call("pause_pipeline", json!({ "name": pipeline, "cause": "c" }))
        .await;
    assert_eq!(world.gocd.writes().len(), usize::from(result.is_ok()));
    let failure = result.err()?;
    assert_eq!(failure.kind, FailureKind::Refused, "{failure}");
    failure.message.split('`').nth(1).map(str::to_owned)
}

#[tokio::test]
async fn the_narrowest_rule_holds_in_any_order_and_letter_case() {
    let mut rules = [
        "pipeline:*=readonly",
        "pipeline:shop-*=actions",
        "pipeline:shop-prod=readonly",
        "pipeline:*-e2e=readonly",
    ];
    for _ in 0..rules.len() {
        rules.rotate_left(1);
        for (pipeline, rule) in [
            ("shop-build", None),
            ("SHOP-Prod", Some("pipeline:shop-prod=readonly")),
            (" shop-prod ", Some("pipeline:shop-prod=readonly")),
            ("shop-e2e", Some("pipeline:*-e2e=readonly")),
            ("soak", Some("pipeline:*=readonly")),
        ] {
            assert_eq!(
                refusing_rule(&rules.join(","), pipeline).await.as_deref(),
                rule,
                "{pipeline}"
            );
        }
    }
}

#[tokio::test]
async fn a_group_rule_covers_its_pipelines_and_no_other_kind_lifts_it() {
    let policy = " Group : SHOP = ReadOnly ;\r\n pipeline:shop-build=full";
    assert_eq!(
        refusing_rule(policy, "Shop-Build").await.unwrap(),
        "group:SHOP=readonly"
    );
    assert_eq!(refusing_rule(policy, "payroll").await, None);
}

#[tokio::test]
async fn a_group_that_cannot_be_learnt_stops_the_write() {
    let world = under("group:shop=readonly");
    world.gocd.always(
        "GET /go/api/**",
        Reply::json(500, json!({ "message": "broken" })),
    );
    let failure = world
        .fail("pause_pipeline", json!({ "name": "soak", "cause": "c" }))
        .await;
    assert!(
        failure.message.contains("The policy could not be checked"),
        "{failure}"
    );
    assert!(world.gocd.writes().is_empty());
}

#[tokio::test]
async fn moving_a_pipeline_answers_to_the_group_that_it_would_join() {
    let world = under("group:vault=actions");
    let mut read = world
        .call("get_pipeline_config", json!({ "name": "soak" }))
        .await;
    read["config"]["group"] = "Vault".into();
    let arguments = json!({ "name": "soak", "etag": read["etag"], "config": read["config"] });
    let failure = world.fail("update_pipeline_config", arguments).await;
    assert!(
        failure.message.contains("`group:vault=actions`"),
        "{failure}"
    );
    assert!(world.gocd.writes().is_empty());
}

#[tokio::test]
async fn reads_pass_and_a_dry_run_foresees_the_refusal() {
    let world = under("pipeline:*=readonly");
    assert_eq!(
        world
            .call("get_pipeline_status", json!({ "name": "soak" }))
            .await["paused"],
        false
    );
    let answer = world
        .call(
            "pause_pipeline",
            json!({ "name": "soak", "cause": "c", "dry_run": true }),
        )
        .await;
    assert!(
        answer["refusal"]
            .as_str()
            .unwrap()
            .contains("`pipeline:*=readonly`"),
        "{answer}"
    );
    assert!(world.gocd.writes().is_empty());
}

#[test]
fn a_rule_that_could_not_match_is_a_mistake() {
    for (policy, fix) in [
        ("prod-*=readonly", "KIND:PATTERN=TIER"),
        ("pipelines:a=readonly", "the kind must be"),
        ("pipeline:a=read", "readonly"),
        ("pipeline:\"a\"=readonly", "without quotes"),
        (
            "pipeline:a=readonly pipeline:b=readonly",
            "a comma between rules",
        ),
        ("pipeline:=readonly", "one name or glob"),
        ("pipeline:prod-.*=readonly", "a glob"),
        ("pipeline:!staging=readonly", "cannot be negated"),
        ("pipeline:[a=readonly", "unclosed"),
        ("repository:shop=readonly", "*/shop"),
        ("repository:acme/shop.git=readonly", "no host or .git"),
        ("repository:git.test/acme/shop=readonly", "no host or .git"),
        ("repository:acme/=readonly", "acme/*"),
        ("pipeline:shop/deploy=readonly", "only letters"),
        ("group:“prod”=readonly", "only letters"),
    ] {
        let mistake = policy.parse::<Policy>().unwrap_err();
        assert!(mistake.contains(fix), "{policy}: {mistake}");
    }
}
