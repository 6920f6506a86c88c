//! get_overview, as a viewer, on two recorded servers and on one of 2,000 pipelines.

use std::collections::HashSet;

use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{assert_says, each, edit, gridlock};
use crate::harness::{World, assert_holds};

fn sorted_names(section: &Value) -> Vec<&str> {
    let mut names = each(section, "name");
    names.sort_unstable();
    names
}

fn entry<'a>(section: &'a Value, name: &str) -> &'a Value {
    let mut entries = section.as_array().unwrap().iter();
    entries.find(|entry| entry["name"] == name).unwrap()
}

#[tokio::test]
async fn each_incident_is_in_its_section() {
    let world = World::incidents("viewer");
    let answer = world.call("get_overview", json!({})).await;
    for (section, names) in [
        (
            "red",
            &["db-migrate", "invoices", "shop-build", "shop-e2e", "soak"][..],
        ),
        ("queued", &["ios-build", "windows-installer"]),
        ("running", &["soak"]),
        ("waiting", &["shop-prod"]),
        ("locked", &["db-migrate"]),
        ("paused", &["nightly-report"]),
        ("never_ran", &["legacy-import", "never-run"]),
    ] {
        assert_eq!(sorted_names(&answer[section]), names, "{section}");
    }
    for (section, name, expected) in [
        (
            "red",
            "shop-build",
            json!({ "counter": 4, "summary": "Failed at test; red since run 3", "since": "2026-12-25T17:12:…" }),
        ),
        ("red", "shop-e2e", json!({ "summary": "Failed at browser" })),
        ("red", "soak", json!({ "state": "failing" })),
        (
            "queued",
            "ios-build",
            json!({ "state": "queued", "summary": "…no agent has `macos`" }),
        ),
        (
            "locked",
            "db-migrate",
            json!({ "summary": "Locked by run 1: Failed at migrate" }),
        ),
        (
            "paused",
            "nightly-report",
            json!({ "summary": "Paused by operator…", "since": "2026-…" }),
        ),
    ] {
        assert_holds(entry(&answer[section], name), expected);
    }
    assert_holds(
        &answer,
        json!({ "more": false, "unchecked": ["Maintenance mode…"] }),
    );
    assert!(!answer.to_string().contains("payroll"));
}

#[tokio::test]
async fn it_finds_what_the_dashboard_does_not_show() {
    let (gocd, tools) = gridlock("viewer");
    let answer = tools.call("get_overview", json!({})).await;
    assert_eq!(sorted_names(&answer["running"]), ["hog"]);
    assert!(
        gocd.requests().len() <= 10,
        "{} requests",
        gocd.requests().len()
    );
    for (section, name, expected) in [
        ("red", "ship", json!({ "counter": 3 })),
        (
            "waiting",
            "ship",
            json!({ "counter": 2, "summary": "Waiting for approval of deploy; 1 older run too, back to run 1" }),
        ),
        (
            "waiting",
            "halted",
            json!({ "summary": "…the automatic stage package has not started" }),
        ),
        (
            "locked",
            "schema",
            json!({ "counter": 1, "state": "failed", "summary": "Locked by run 1: Failed at migrate" }),
        ),
        ("queued", "stranded", json!({ "state": "queued" })),
        (
            "queued",
            "train",
            json!({ "summary": "…linux-2 is busy with hog/soak/soak…" }),
        ),
    ] {
        assert_holds(entry(&answer[section], name), expected);
    }
}

#[tokio::test]
async fn a_failure_is_recalled_behind_a_newer_run() {
    let world = World::incidents("viewer");
    edit(
        &world,
        "/go/api/pipelines/shop-prod/history",
        "viewer",
        |history| history["pipelines"][1]["stages"][1]["status"] = "Failed".into(),
    );
    edit(
        &world,
        "/go/api/pipelines/soak/history",
        "viewer",
        |history| history["pipelines"][1]["stages"][0]["status"] = "Failed".into(),
    );
    let expected = json!({
        "waiting": [{ "summary": "Waiting for approval of deploy; the last try, shop-prod/1/deploy/1, failed" }],
        "running": [{ "summary": "…; run 1 before it failed" }],
    });
    assert_holds(&world.call("get_overview", json!({})).await, expected);
}

#[tokio::test]
async fn pipelines_that_a_saved_view_hides_are_named_and_their_queued_jobs_shown() {
    let (_gocd, tools) = gridlock("operator");
    let answer = tools.call("get_overview", json!({})).await;
    assert_holds(
        &answer,
        json!({ "verdict": "…Your dashboard view hides 15 more…", "counts": { "pipelines": 1 } }),
    );
    assert_eq!(
        sorted_names(&answer["queued"]),
        ["edge-deploy", "stranded", "train"]
    );
}

#[tokio::test]
async fn it_narrows_by_name_group_environment_and_section() {
    let world = World::incidents("viewer");
    for (arguments, pipelines, red) in [
        (
            json!({ "name": "SHOP-*" }),
            4,
            &["shop-build", "shop-e2e"][..],
        ),
        (
            json!({ "name": format!("{}/go/pipeline/activity/soak", world.gocd.url()) }),
            1,
            &["soak"],
        ),
        (json!({ "group": "Billing" }), 2, &["invoices"]),
        (json!({ "environment": "production" }), 1, &[]),
        (json!({ "only": "queued" }), 15, &[]),
    ] {
        let answer = world.call("get_overview", arguments.clone()).await;
        assert_eq!(answer["counts"]["pipelines"], pipelines, "{arguments}");
        assert_eq!(sorted_names(&answer["red"]), red, "{arguments}");
    }
    for (arguments, part) in [
        (json!({ "group": "biling" }), "Did you mean `billing`?"),
        (json!({ "environment": "prod" }), "`production`"),
        (json!({ "name": "shop-biuld" }), "Did you mean `shop-build`"),
        (json!({ "name": "shop-[" }), "not a pattern"),
    ] {
        assert_says(
            &world.fail("get_overview", arguments).await.message,
            &[part],
        );
    }
}

#[tokio::test]
async fn what_could_not_be_read_has_no_count() {
    for (path, count) in [
        ("feed/jobs/scheduled.xml", "queued"),
        ("agents", "lost_agents"),
        ("server_health_messages", "server_errors"),
    ] {
        let world = World::incidents("viewer");
        world
            .gocd
            .always(&format!("GET /go/api/{path}"), Reply::empty(500));
        let answer = world.call("get_overview", json!({})).await;
        assert_holds(
            &answer,
            json!({ "counts": { count: null, "red": 5 }, "verdict": "Not certain: could not check …" }),
        );
    }
}

#[tokio::test]
async fn at_2000_pipelines_every_section_shows_and_paging_gives_each_once() {
    let world = World::incidents("viewer");
    edit(&world, "/go/api/dashboard", "viewer", |dashboard| {
        let pipelines = dashboard["_embedded"]["pipelines"].as_array_mut().unwrap();
        let models = pipelines.clone();
        let names: Vec<String> = (models.len()..2000)
            .map(|index| format!("service-{index}"))
            .collect();
        for (name, model) in names.iter().zip(models.iter().cycle()) {
            let mut copy = model.clone();
            copy["name"] = name.as_str().into();
            pipelines.push(copy);
        }
        let groups = dashboard["_embedded"]["pipeline_groups"]
            .as_array_mut()
            .unwrap();
        groups.push(json!({ "name": "services", "pipelines": names }));
    });
    let history = Reply::recorded("incidents/gocd GET /go/api/pipelines/shop-build/history");
    world
        .gocd
        .always("GET /go/api/pipelines/*/history", history);
    let first = world.call("get_overview", json!({})).await;
    assert!(first.to_string().len() <= 12_000 && world.gocd.requests().len() <= 25);
    assert_holds(
        &first,
        json!({ "counts": { "pipelines": 2000 }, "more": true, "truncated": null }),
    );
    for section in [
        "red",
        "queued",
        "running",
        "waiting",
        "locked",
        "paused",
        "server_errors",
        "lost_agents",
    ] {
        assert!(first[section].is_array(), "no {section} in {first:#}");
    }
    let pages = world
        .pages("get_overview", json!({ "only": "locked" }))
        .await;
    let names: Vec<&str> = pages
        .iter()
        .flat_map(|page| each(&page["locked"], "name"))
        .collect();
    assert!(pages.len() > 1 && pages.iter().all(|page| page.get("truncated").is_none()));
    assert_eq!(first["counts"]["locked"], names.len());
    assert_eq!(names.iter().collect::<HashSet<_>>().len(), names.len());
}

#[tokio::test]
async fn a_narrowed_overview_has_only_the_errors_and_agents_that_bear_on_it() {
    let world = World::recorded_in("incidents", "viewer");
    for (name, errors, agents) in [
        ("shop-*", 0, 0),
        ("windows-installer", 0, 1),
        ("legacy-import", 1, 0),
    ] {
        let answer = world.call("get_overview", json!({ "name": name })).await;
        let counts = json!({ "server_errors": errors, "lost_agents": agents });
        assert_holds(
            &answer,
            json!({ "verdict": "…Left out as unrelated: …", "counts": counts }),
        );
    }
}
