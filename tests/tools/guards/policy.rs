use forgeline_registry::{FailureKind, Policy};
use forgeline_test_support::replay::Reply;
use serde_json::json;

use super::pausable;
use crate::harness::World;

fn under(policy: &str) -> World {
    pausable().with(|options| options.policy = policy.parse().unwrap())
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
        ("pipeline:[a=readonly", "unclosed"),
        ("repository:shop=readonly", "*/shop"),
    ] {
        let mistake = policy.parse::<Policy>().unwrap_err();
        assert!(mistake.contains(fix), "{policy}: {mistake}");
    }
}
