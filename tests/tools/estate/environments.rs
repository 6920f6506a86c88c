use serde_json::{Value, json};

use super::estate;
use crate::harness::assert_holds;

fn setting(variable: Value) -> Value {
    json!({ "name": "store-staging", "variables": [variable], "dry_run": true })
}

#[tokio::test]
async fn a_secret_stays_secure_and_no_answer_shows_it() {
    let admin = estate("admin");
    for name in ["db_password", "API_TOKEN"] {
        let answer = admin
            .call(
                "update_environment",
                setting(json!({ "name": name, "value": "hunter2-hunter2" })),
            )
            .await;
        let added = &answer["request"]["body"]["environment_variables"]["add"];
        assert_holds(
            added,
            json!([{ "name": name.to_uppercase(), "secure": true }]),
        );
        assert!(!answer.to_string().contains("hunter2"), "{answer}");
    }
    let plain = setting(json!({ "name": "DB_PASSWORD", "value": "x", "secure": false }));
    assert!(
        admin
            .fail("update_environment", plain)
            .await
            .message
            .contains("stays one")
    );
    let mask = admin
        .call(
            "update_environment",
            setting(json!({ "name": "DB_PASSWORD", "value": "******" })),
        )
        .await;
    assert_holds(&mask, json!({ "refusal": "…holds a mask…" }));
    assert!(
        !admin
            .call("list_environments", json!({}))
            .await
            .to_string()
            .contains("AES:")
    );
}

#[tokio::test]
async fn what_gocd_would_refuse_is_foreseen() {
    for (change, refusal) in [
        (
            json!({ "remove_pipelines": ["search-staging"] }),
            "The config repository `store-pipelines`…",
        ),
        (
            json!({ "add_pipelines": ["cart-prod"] }),
            "`cart-prod` is in the environment `store-prod`…",
        ),
        (
            json!({ "add_pipelines": ["cart-laod"] }),
            "…Did you mean `cart-load`…",
        ),
    ] {
        let mut arguments = change;
        (arguments["name"], arguments["dry_run"]) = (json!("store-staging"), json!(true));
        let answer = estate("admin").call("update_environment", arguments).await;
        assert_holds(&answer, json!({ "refusal": refusal }));
    }
}

#[tokio::test]
async fn a_viewer_is_not_told_that_there_are_none() {
    let answer = estate("viewer")
        .call("list_environments", json!({ "name": "store-staging" }))
        .await;
    assert_holds(
        &answer,
        json!({
            "environments": [{ "pipelines": ["cart-staging", "search-staging"] }],
            "warnings": ["Could not read the variables of store-staging…"],
        }),
    );
    assert_eq!(answer["environments"][0].get("variables"), None);
}

#[tokio::test]
async fn an_environments_rule_covers_its_pipelines_and_agents_and_theirs_cover_it() {
    let variable = json!({ "name": "store-prod", "remove_variables": ["REGION"] });
    let prod = "environment:store-prod=readonly";
    for (rule, tool, arguments) in [
        (prod, "update_environment", variable.clone()),
        (
            prod,
            "pause_pipeline",
            json!({ "name": "CART-prod", "cause": "x" }),
        ),
        (prod, "run_stage", json!({ "name": "cart-prod/1/deploy" })),
        (prod, "delete_template", json!({ "name": "store-deploy" })),
        (
            prod,
            "update_agent",
            json!({ "name": "linux-02", "patch": { "environments": ["store-prod"] } }),
        ),
        (
            prod,
            "update_environment",
            json!({ "name": "store-staging", "add_pipelines": ["cart-prod"] }),
        ),
        (
            "pipeline:cart-prod=actions",
            "update_environment",
            variable.clone(),
        ),
        (
            "group:store-private=actions",
            "update_environment",
            variable,
        ),
        (
            "agent:linux-*=readonly",
            "update_agent",
            json!({ "name": "linux-02", "patch": { "resources": [] } }),
        ),
    ] {
        let admin = estate("admin").with(|options| options.policy = rule.parse().unwrap());
        let failure = admin.fail(tool, arguments).await;
        assert!(
            failure
                .message
                .contains(&format!("The policy rule `{rule}` covers")),
            "{tool}: {failure}"
        );
        assert!(admin.gocd.writes().is_empty());
    }
    let admin = estate("admin").with(|options| options.policy = prod.parse().unwrap());
    let elsewhere = admin
        .call(
            "update_environment",
            setting(json!({ "name": "REGION", "value": "us" })),
        )
        .await;
    assert_eq!(elsewhere.get("refusal"), None);
}

#[tokio::test]
async fn a_new_pipeline_may_have_no_ignored_key_and_lack_no_parameter() {
    let admin = estate("admin");
    let pipeline = json!({
        "name": "cart-canary", "template": "store-deploy", "environment": "store-prod",
        "parameters": [{ "name": "POOL", "value": "linux" }],
        "materials": [{ "type": "git", "attributes": { "url": "https://forge.example.com/store/cart.git", "brnach": "main" } }],
    });
    let mut arguments = json!({ "group": "store", "pipeline": pipeline });
    let refusal = admin
        .fail("create_pipeline", arguments.clone())
        .await
        .message;
    assert!(
        refusal.contains("ignore `environment`") && refusal.contains("Did you mean `branch`"),
        "{refusal}"
    );
    arguments["dry_run"] = true.into();
    assert_holds(
        &admin.call("create_pipeline", arguments).await,
        json!({ "refusal": "…needs a value for `service`.…" }),
    );
    assert!(admin.gocd.writes().is_empty());
}

#[tokio::test]
async fn a_template_and_its_pipelines_name_each_other() {
    let admin = estate("admin");
    let config = admin
        .call("get_pipeline_config", json!({ "name": "cart-staging" }))
        .await;
    assert_holds(&config, json!({ "note": "…the template `store-deploy`…" }));
    let mut edit = admin
        .call("get_template", json!({ "name": "store-deploy" }))
        .await;
    (edit["name"], edit["dry_run"]) = (json!("store-deploy"), json!(true));
    let warning = "This changes 3 pipelines: cart-staging, cart-prod and search-staging.";
    assert_holds(
        &admin.call("update_template", edit).await,
        json!({ "warnings": [warning] }),
    );
}

#[tokio::test]
async fn a_templates_gate_counts_before_its_pipelines_first_run() {
    // Of the template's two pipelines downstream, the operator may read only cart-prod's config.
    let operator = estate("operator");
    let trigger = operator
        .call(
            "trigger_pipeline",
            json!({ "name": "cart-build", "dry_run": true }),
        )
        .await;
    let warning = "With no gate between, this may start cart-staging (store-staging).";
    assert_holds(&trigger, json!({ "warnings": [warning] }));
    let blocked = operator
        .call("explain_blocked", json!({ "name": "cart-prod" }))
        .await;
    assert_holds(
        &blocked,
        json!({ "verdict": "…The first stage of cart-prod is manual…" }),
    );
}
