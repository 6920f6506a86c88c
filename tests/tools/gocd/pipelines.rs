use forgeline_registry::FailureKind;
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{assert_says, column, recorded};
use crate::harness::{World, assert_holds};

const DASHBOARD: &str = "GET /go/api/dashboard";
const NAMES: &str = "GET /go/api/internal/pipeline_selection/pipelines_data";
const INDEX: &str = "GET /go/api/internal/pipeline_groups";
const RECORDED: &str = "incidents/gocd GET /go/api/dashboard";

fn named<'a>(answer: &'a Value, name: &str) -> &'a Value {
    let pipelines = answer["pipelines"].as_array().unwrap();
    pipelines
        .iter()
        .find(|pipeline| pipeline["name"] == name)
        .unwrap()
}

#[tokio::test]
async fn a_viewer_sees_each_incident_s_state_pause_and_lock() {
    let answer = World::incidents("viewer")
        .call("list_pipelines", json!({ "group": "" }))
        .await;
    for (name, expected) in [
        (
            "shop-build",
            json!({ "group": "shop", "last_run": { "counter": 4, "state": "failed" } }),
        ),
        (
            "soak",
            json!({ "last_run": { "counter": 2, "state": "failing" } }),
        ),
        (
            "db-migrate",
            json!({ "locked": true, "paused": false, "pause_reason": null }),
        ),
        (
            "nightly-report",
            json!({ "paused": true, "paused_by": "operator" }),
        ),
        (
            "docs-site",
            json!({ "from_config_repo": true, "last_run": { "state": "passed" } }),
        ),
        ("legacy-import", json!({ "last_run": null })),
    ] {
        assert_holds(named(&answer, name), expected);
    }
    assert_holds(
        &answer,
        json!({ "more": false, "warnings": null, "hidden_by_view": null }),
    );
}

#[tokio::test]
async fn a_loading_dashboard_is_waited_for_and_never_an_empty_list() {
    let world = World::incidents("viewer");
    world
        .gocd
        .script(DASHBOARD, recorded("dashboard/get-before-first-load"));
    named(&world.call("list_pipelines", json!({})).await, "shop-build");

    world
        .gocd
        .always(DASHBOARD, recorded("dashboard/get-before-first-load"));
    let failure = world.fail("list_pipelines", json!({})).await;
    assert_says(&failure, FailureKind::Unavailable, &["still preparing"]);
}

#[tokio::test]
async fn what_a_saved_view_hides_is_named() {
    let world = World::incidents("viewer");
    world.gocd.always(
        DASHBOARD,
        recorded("dashboard/get-filtered-by-default-view"),
    );
    world
        .gocd
        .always(INDEX, recorded("pipeline-structure/groups"));
    let answer = world.call("list_pipelines", json!({})).await;
    let expected = json!({ "pipelines": [{ "name": "release" }], "hidden_by_view": ["build", "tick", "…"], "warnings": ["…hides 11 more…"] });
    assert_holds(&answer, expected);

    let resource = world
        .registry
        .read(&world.caller, "gocd://dashboard")
        .await
        .unwrap();
    let hidden =
        json!({ "name": "build", "group": "shop", "hidden_by_view": true, "paused": null });
    assert_holds(
        &resource,
        json!([{ "name": "release", "hidden_by_view": null }, hidden, "…"]),
    );

    world.gocd.always(INDEX, Reply::empty(500));
    let answer = world.call("list_pipelines", json!({})).await;
    assert_holds(&answer, json!({ "warnings": ["Could not check whether…"] }));
}

#[tokio::test]
async fn a_misspelt_group_is_an_error_that_names_the_groups() {
    let failure = World::incidents("viewer")
        .fail("list_pipelines", json!({ "group": "shpo" }))
        .await;
    assert_says(
        &failure,
        FailureKind::NotFound,
        &["Did you mean `shop`?", "`ops`"],
    );
}

#[tokio::test]
async fn a_first_run_being_prepared_has_no_counter() {
    let world = World::incidents("admin");
    let preparing = Reply::edited(RECORDED, |dashboard| {
        let pipelines = dashboard["_embedded"]["pipelines"].as_array_mut().unwrap();
        let pipeline = pipelines
            .iter_mut()
            .find(|pipeline| pipeline["name"] == "never-run")
            .unwrap();
        pipeline["_embedded"]["instances"] =
            json!([{ "counter": -1, "label": "TBD", "_embedded": { "stages": [] } }]);
    });
    world.gocd.always(DASHBOARD, preparing);
    let answer = world.call("list_pipelines", json!({})).await;
    assert_holds(
        named(&answer, "never-run"),
        json!({ "last_run": null, "preparing": true }),
    );
}

/// A dashboard of the smallest rows there can be, in the groups `even` and `odd`.
fn crowded(names: &[Value]) -> World {
    let world = World::incidents("admin");
    let large = Reply::edited(RECORDED, |dashboard| {
        let dashboard = &mut dashboard["_embedded"];
        let small = json!({ "locked": true, "pause_info": { "paused": true }, "from_config_repo": true, "_embedded": { "instances": [] } });
        let pipelines = names.iter().map(|name| {
            let mut pipeline = small.clone();
            pipeline["name"] = name.clone();
            pipeline
        });
        dashboard["pipelines"] = pipelines.collect();
        let group = |name, first| json!({ "name": name, "pipelines": Vec::from_iter(names.iter().skip(first).step_by(2)) });
        dashboard["pipeline_groups"] = json!([group("even", 0), group("odd", 1)]);
    });
    world
        .gocd
        .always(DASHBOARD, large)
        .always(NAMES, Reply::json(200, json!({ "pipelines": {} })));
    world
}

#[tokio::test]
async fn two_thousand_pipelines_come_in_full_pages_each_once() {
    let name = |number: usize| Value::from(format!("p{number}"));
    let world = crowded(&Vec::from_iter((0..2000).map(name)));
    let has_one = |number: usize| number.to_string().contains('1');
    let cases: [(_, &dyn Fn(usize) -> bool, _); 4] = [
        (json!({}), &|_| true, 6),
        (json!({ "group": "ODD" }), &|number| number % 2 == 1, 3),
        (json!({ "name_contains": "1" }), &has_one, 4),
        (
            json!({ "group": "even", "name_contains": "1" }),
            &|number| number % 2 == 0 && has_one(number),
            2,
        ),
    ];
    for (arguments, is_wanted, page_count) in cases {
        let wanted = Vec::from_iter((0..2000).filter(|number| is_wanted(*number)).map(name));
        let pages = world.pages("list_pipelines", arguments).await;
        assert_eq!(column(&pages, "pipelines", "name"), wanted);
        assert_eq!(pages.len(), page_count);
        assert!(pages.iter().all(|page| page["total"] == wanted.len()));
    }
}

#[tokio::test]
async fn every_agent_is_listed_whatever_its_free_space() {
    let world = World::incidents("viewer");
    let agents = Reply::edited("gocd/25.4.0/agents/list", |list| {
        let agents = &mut list["_embedded"]["agents"];
        (agents[0]["free_space"], agents[1]["free_space"]) = (json!(1024), json!("unknown"));
        agents[2] = super::recorded_json("agents/get-building");
    });
    world.gocd.always("GET /go/api/agents", agents);
    let answer = world.call("list_agents", json!({})).await;
    assert_eq!(answer["agents"].as_array().unwrap().len(), 5);
    assert_holds(
        &answer["agents"][4],
        json!({ "environments": null, "building": { "pipeline": "slow", "job": "wait" } }),
    );
}
