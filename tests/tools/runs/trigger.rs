//! trigger_pipeline: which run it claims, and its arguments of tier `full`.

use forgeline_registry::{FailureKind, Tier};
use forgeline_test_support::replay::{Replay, Reply};
use serde_json::{Value, json};

use super::{assert_says, over};
use crate::harness::{Tools, World, assert_holds};

const HISTORY: &str = "GET /go/api/pipelines/web/history";

/// `web` has run once. After the trigger, these runs appear: each an approver, and whether forced.
fn with_new_runs(new: &[(&str, bool)]) -> (Replay, Tools) {
    let gocd = Replay::of(&["repairs/trigger/health", "repairs/trigger/schedule"]);
    gocd.script(HISTORY, Reply::recorded("repairs/trigger/history"));
    let after = Reply::edited("repairs/trigger/history-after", |history| {
        let runs = history["pipelines"].as_array_mut().unwrap();
        let model = runs.remove(0);
        for (counter, (approver, forced)) in (2..).zip(new) {
            let mut run = model.clone();
            run["counter"] = counter.into();
            run["build_cause"]["approver"] = (*approver).into();
            run["build_cause"]["trigger_forced"] = (*forced).into();
            runs.insert(0, run);
        }
    });
    gocd.always(HISTORY, after);
    over(gocd, "operator")
}

#[tokio::test]
async fn it_claims_only_the_run_that_the_caller_forced() {
    let others = [
        ("timer", true),
        ("admin", true),
        ("operator", false),
        ("Operator", true),
        ("changes", false),
    ];
    let (gocd, tools) = with_new_runs(&others);
    let answer = tools
        .call("trigger_pipeline", json!({ "name": "web" }))
        .await;
    assert_holds(
        &answer,
        json!({ "ok": true, "counter": 5, "detail": "Started web #5. That this run is yours is inferred…" }),
    );
    assert_eq!(gocd.writes().len(), 1);
}

#[tokio::test]
async fn two_runs_that_fit_are_ambiguous() {
    let (gocd, tools) = with_new_runs(&[("operator", true), ("operator", true)]);
    let answer = tools
        .call("trigger_pipeline", json!({ "name": "web" }))
        .await;
    assert_holds(
        &answer,
        json!({ "outcome": "ambiguous", "candidates": [2, 3], "counter": null }),
    );
    assert_eq!(gocd.writes().len(), 1);
}

#[tokio::test]
async fn without_a_run_of_its_own_it_is_not_ok_and_no_error() {
    let (gocd, tools) = with_new_runs(&[("timer", true)]);
    let answer = tools
        .call("trigger_pipeline", json!({ "name": "web" }))
        .await;
    let next = json!([{ "tool": "wait_for_run", "arguments": { "counter": 3 } }, "…"]);
    assert_holds(
        &answer,
        json!({ "ok": false, "outcome": "accepted", "counter": null, "next": next }),
    );
    assert_eq!(gocd.writes().len(), 1);
}

#[tokio::test]
async fn an_accepted_trigger_that_fails_gives_the_reason_but_not_an_old_one() {
    const HEALTH: &str = "GET /go/api/server_health_messages";
    let failed = |detail: &'static str, time: &'static str| {
        Reply::edited(
            "gocd/25.4.0/server-health/messages-after-failed-triggers",
            move |messages| {
                messages[2]["message"] = "Could not trigger pipeline 'web'".into();
                (messages[2]["detail"], messages[2]["time"]) = (detail.into(), time.into());
            },
        )
    };
    let (gocd, tools) = with_new_runs(&[]);
    // A standing error is posted anew, with another time.
    gocd.script(HEALTH, failed("An old fault", "2026-12-25T17:00:00Z"))
        .script(HEALTH, failed("An old fault", "2026-12-25T17:30:00Z"));
    gocd.always(
        HEALTH,
        failed(
            "It does not appear to be a git repository",
            "2026-12-25T18:00:00Z",
        ),
    );
    let answer = tools
        .call("trigger_pipeline", json!({ "name": "web" }))
        .await;
    assert_holds(
        &answer,
        json!({ "ok": false, "outcome": "failed", "detail": "…does not appear to be a git repository…" }),
    );
    let looks = gocd
        .requests()
        .into_iter()
        .filter(|request| request.path.ends_with("messages"));
    assert_eq!(looks.count(), 3);
}

#[tokio::test]
async fn a_conflict_is_an_error_at_once_whatever_runs_appear() {
    let (gocd, tools) = with_new_runs(&[("operator", true)]);
    gocd.script(
        "POST /go/api/pipelines/web/schedule",
        Reply::recorded("gocd/25.4.0/pipelines/schedule-paused"),
    );
    let failure = tools
        .fail("trigger_pipeline", json!({ "name": "web" }))
        .await;
    assert_says(&failure.message, &["is paused"]);
    assert_eq!(gocd.requests().last().unwrap().method, "POST");
}

#[tokio::test]
async fn a_lock_s_conflict_names_the_run_that_holds_it() {
    let world = World::incidents("operator");
    world.gocd.script(
        "POST /go/api/pipelines/db-migrate/schedule",
        Reply::recorded("gocd/25.4.0/pipelines/schedule-locked"),
    );
    let failure = world
        .fail("trigger_pipeline", json!({ "name": "db-migrate" }))
        .await;
    assert_says(
        &failure.message,
        &["Run 1 holds the lock: Failed at migrate."],
    );
}

async fn rehearse(world: &World, mut arguments: Value) -> Value {
    arguments["dry_run"] = true.into();
    world.call("trigger_pipeline", arguments).await
}

#[tokio::test]
async fn a_dry_run_foresees_refusals_and_warns_of_a_gate() {
    let world = World::incidents("operator");
    for (name, refusal) in [
        ("nightly-report", "…paused by operator…"),
        ("db-migrate", "…locked by run 1…"),
        ("soak", "…still running, in soak/2/soak/1…"),
    ] {
        assert_holds(
            &rehearse(&world, json!({ "name": name })).await,
            json!({ "refusal": refusal }),
        );
    }
    let warning = "shop-prod/2 is waiting for approval of `deploy`…";
    assert_holds(
        &rehearse(&world, json!({ "name": "shop-prod" })).await,
        json!({ "refusal": null, "warnings": [warning] }),
    );
    let as_viewer = rehearse(&World::incidents("viewer"), json!({ "name": "shop-build" })).await;
    assert_holds(
        &as_viewer,
        json!({ "refusal": "You lack operate permission…" }),
    );
}

#[tokio::test]
async fn a_material_is_found_by_name_or_any_spelling_of_its_address() {
    let world = World::incidents("operator");
    let sha = "8C9D47C80A3703729B3C2971EECD2C60AFD64836";
    let shop = "1a7a449b3f2222b6a51e2fd8d9201b239295f666cd4ea170d60e2d72680b90df";
    for material in [
        json!("SHOP"),
        json!("git@forge.example.com:acme/shop.git"),
        json!("https://forge.example.com/acme/shop"),
        json!(shop),
        json!(null),
    ] {
        let arguments = json!({ "name": "shop-build", "revisions": [{ "material": material, "revision": sha }] });
        let pins = json!([{ "fingerprint": shop, "revision": sha.to_lowercase() }]);
        assert_eq!(
            rehearse(&world, arguments).await["request"]["body"],
            json!({ "materials": pins })
        );
    }
    for (name, revisions, part) in [
        (
            "shop-build",
            json!([{ "material": "https://forge.example.com/acme/docs", "revision": sha }]),
            "it has `shop`",
        ),
        (
            "shop-build",
            json!([{ "revision": "main" }]),
            "no branch or tag",
        ),
        (
            "shop-build",
            json!([{ "revision": sha }, { "material": "shop", "revision": sha }]),
            "twice",
        ),
        ("invoices", json!([{ "revision": sha }]), "could be for"),
    ] {
        let failure = world
            .fail(
                "trigger_pipeline",
                json!({ "name": name, "revisions": revisions }),
            )
            .await;
        assert_eq!(failure.kind, FailureKind::Usage);
        assert_says(&failure.message, &[part]);
    }
    assert_eq!(world.gocd.writes().len(), 0);
}

#[tokio::test]
async fn an_upstream_run_is_pinned_by_its_counter() {
    let world = World::incidents("operator");
    let path = "/go/api/internal/materials/01c5a9e0784cd873d2d8e5ce32a9ec39b095083656cb10988430075dac611047/modifications";
    world.gocd.always(
        &format!("GET {path}"),
        Reply::recorded(&format!("incidents/gocd GET {path}?page_size=100")),
    );
    let pin = |revision| json!({ "name": "shop-prod", "revisions": [{ "material": "shop-staging", "revision": revision }] });
    for arguments in [
        pin("1"),
        pin("shop-staging/1"),
        json!({ "name": "shop-prod", "revisions_of_run": 1 }),
    ] {
        let answer = rehearse(&world, arguments).await;
        assert_holds(
            &answer["request"]["body"],
            json!({ "materials": [{ "revision": "shop-staging/1/deploy/1" }] }),
        );
    }
    assert_says(
        &world.fail("trigger_pipeline", pin("7")).await.message,
        &["no run `7`"],
    );
}

#[tokio::test]
async fn a_secure_variable_stays_secure_and_unseen() {
    let ids =
        ["history", "health", "options"].map(|name| format!("repairs/trigger-options/{name}"));
    let (gocd, tools) = over(Replay::of(&ids.each_ref().map(String::as_str)), "operator");
    gocd.always(
        "GET /go/api/pipelines/web/status",
        Reply::recorded("gocd/25.4.0/pipelines/status"),
    );
    gocd.always(
        "GET /go/api/admin/pipelines/web",
        Reply::recorded("gocd/25.4.0/pipelines/trigger-options-forbidden"),
    );
    let variables = json!([{ "name": "api_key", "value": "hunter2", "secure": false }, { "name": "GREETNG", "value": "", "secure": false }]);
    let answer = tools
        .call(
            "trigger_pipeline",
            json!({ "name": "web", "variables": variables, "dry_run": true }),
        )
        .await;
    let sent = json!([{ "name": "API_KEY", "secure": true, "value": "******" }, { "name": "GREETNG", "secure": true, "value": "" }]);
    assert_holds(
        &answer,
        json!({ "request": { "body": { "environment_variables": sent } }, "warnings": ["…Did you mean `GREETING`?", "`GREETNG` goes as secure…", "Could not check that GoCD takes…"] }),
    );
}

#[tokio::test]
async fn its_options_exist_only_in_tier_full() {
    let by_toolset = World::incidents("operator").with(|options| options.tier = Tier::Actions);
    let by_policy = World::incidents("operator")
        .with(|options| options.policy = "group:shop=actions".parse().unwrap());
    let schema = &by_toolset
        .registry
        .find("trigger_pipeline")
        .unwrap()
        .described()
        .input_schema;
    assert_eq!(
        schema["properties"]
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["name", "allow", "dry_run"]
    );
    for (world, rule) in [
        (&by_toolset, "TOOLSET=actions"),
        (&by_policy, "group:shop=actions"),
    ] {
        for (input, value) in [
            ("variables", json!([{ "name": "VERBOSE", "value": "1" }])),
            (
                "variables",
                json!(r#"[{ "name": "VERBOSE", "value": "1" }]"#),
            ),
            ("revisions", json!([{ "revision": "8c9d47c8" }])),
            ("revisions_of_run", json!(1)),
        ] {
            let failure = world
                .fail(
                    "trigger_pipeline",
                    json!({ "name": "shop-build", input: value }),
                )
                .await;
            assert_eq!(failure.kind, FailureKind::Refused);
            assert_says(
                &failure.message,
                &[rule, &format!("with `{input}`"), "`full`"],
            );
        }
        assert_holds(
            &rehearse(world, json!({ "name": "shop-build" })).await,
            json!({ "refusal": null, "request": { "method": "POST" } }),
        );
        assert_eq!(world.gocd.writes().len(), 0);
    }
}
