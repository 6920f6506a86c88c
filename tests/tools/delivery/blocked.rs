use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{ask, assert_says, estate};
use crate::harness::{World, assert_holds};

fn edit(world: &World, folder: &str, path: &str, change: impl FnOnce(&mut Value)) {
    let read = format!("GET {path}");
    world.gocd.always(
        &read,
        Reply::edited(&format!("{folder}/gocd {read}"), change),
    );
}

#[tokio::test]
async fn each_pipeline_has_its_true_cause() {
    for (user, name, kind, part) in [
        (
            "viewer",
            "later",
            "manual_gate",
            "later/3 is waiting for approval of deploy",
        ),
        ("viewer", "locks", "locked", "locked by run 2"),
        (
            "viewer",
            "beyond",
            "fan_in",
            "No run of join has taken right/2/build/1, most likely because of fan-in: left has not passed",
        ),
        (
            "viewer",
            "clock",
            "timer_error",
            "could not register the timer",
        ),
        ("viewer", "strand", "paused", "smoke of strand/1"),
        (
            "viewer",
            "mall-manual",
            "change_not_taken",
            "a filter may be the reason",
        ),
        (
            "admin",
            "mall-manual",
            "change_not_taken",
            "so docs/a.md started no run; `docs/**/*` would match it",
        ),
    ] {
        let answer = ask(user, "explain_blocked", name).await;
        assert_eq!(answer["causes"][0]["kind"], kind, "{answer}");
        assert_says(&answer["causes"][0], &[part], &[]);
    }
}

#[tokio::test]
async fn a_red_streak_has_one_account() {
    let overview = ask("viewer", "get_overview", "streak").await;
    assert_says(&overview["red"], &["red since run 2"], &[]);
    let diagnosis = ask("viewer", "diagnose_pipeline", "streak").await;
    assert_says(
        &diagnosis["verdict"],
        &["last passed in run 2", "red since run 2"],
        &["last green"],
    );
}

#[tokio::test]
async fn a_job_that_timed_out_is_named() {
    let world = estate("viewer");
    edit(
        &world,
        "delivery",
        "/go/api/stages/streak/3/test/1",
        |stage| {
            stage["cancelled_by"] = "GoCD".into();
            stage["jobs"][0]["job_state_transitions"] =
                json!([{ "state": "Preparing", "state_change_time": 1 }]);
            stage["jobs"][1]["job_state_transitions"] = json!([]);
        },
    );
    let answer = world
        .call("wait_for_run", json!({ "name": "streak", "counter": 3 }))
        .await;
    let expected = json!({ "verdict": "streak/3 was cancelled at test, where a timed out.", "failed_jobs": [{ "locator": "streak/3/test/1/a" }] });
    assert_holds(&answer, expected);
}

#[tokio::test]
async fn a_red_pipeline_is_red_though_the_dashboard_hides_it() {
    let world = estate("admin");
    edit(&world, "delivery", "/go/api/dashboard", |dashboard| {
        let shown = dashboard["_embedded"]["pipelines"].as_array_mut().unwrap();
        shown.retain(|pipeline| pipeline["name"] != "relay");
    });
    let answer = world.call("get_overview", json!({ "name": "relay" })).await;
    assert_holds(
        &answer,
        json!({ "red": [{ "name": "relay", "summary": "Failed at smoke" }] }),
    );
}

#[tokio::test]
async fn the_queue_is_found_without_gocds_feed() {
    for (user, reason) in [
        ("admin", "no agent has `macos`"),
        ("viewer", "could not be"),
    ] {
        let world = World::incidents(user);
        world
            .gocd
            .always("GET /go/api/feed/jobs/scheduled.xml", Reply::empty(404));
        let name = json!({ "name": "ios-build" });
        let overview = world.call("get_overview", name.clone()).await;
        assert_says(
            &overview["queued"],
            &["ios-build/1/build/1/xcode is queued", reason],
            &[],
        );
        assert_says(
            &world.call("explain_blocked", name).await["verdict"],
            &[reason],
            &[],
        );
    }
}

#[tokio::test]
async fn a_template_that_a_viewer_cannot_read_leaves_open_whether_a_job_is_elastic() {
    let world = World::incidents("admin");
    let feed = "GET /go/api/feed/jobs/scheduled.xml";
    let xml = "<scheduledJobs><job><buildLocator>ios-build/1/build/1/xcode</buildLocator><environment>lab</environment></job></scheduledJobs>";
    world.gocd.always(feed, Reply::text(200, xml));
    edit(
        &world,
        "incidents",
        "/go/api/internal/pipeline_structure",
        |structure| {
            for group in structure["groups"].as_array_mut().unwrap() {
                for pipeline in group["pipelines"].as_array_mut().unwrap() {
                    pipeline["stages"] = json!([]);
                }
            }
        },
    );
    let answer = world
        .call("explain_blocked", json!({ "name": "ios-build" }))
        .await;
    assert_says(
        &answer["causes"],
        &["may need an elastic agent", "before adding any agent"],
        &[],
    );
}

#[tokio::test]
async fn a_job_whose_agents_die_is_not_passed_off_as_running() {
    let (world, job) = (World::incidents("admin"), "soak/2/soak/1/long");
    edit(
        &world,
        "incidents",
        "/go/api/stages/soak/2/soak/1",
        |stage| {
            let anew = stage["scheduled_at"].as_i64().unwrap() + 60_000;
            let jobs = stage["jobs"].as_array_mut().unwrap().iter_mut();
            jobs.filter(|job| job["name"] == "long")
                .for_each(|job| job["scheduled_date"] = anew.into());
        },
    );
    let start = |host| {
        format!("pr|17:13:11.000 [go] Start to prepare {job} on {host} [/var/lib/go-agent]\n")
    };
    let log = Reply::text(200, ["one", "two", "one"].map(start).concat());
    world.gocd.always(
        &format!("GET /go/files/{job}/cruise-output/console.log"),
        log,
    );
    let answer = world
        .call("explain_blocked", json!({ "name": "soak" }))
        .await;
    assert_says(
        &answer["verdict"],
        &["has started 3 times, on one, two and one"],
        &["Nothing was found"],
    );
}

#[tokio::test]
async fn a_plugin_that_builds_branches_in_turn_gives_no_baseline() {
    let world = estate("admin");
    edit(
        &world,
        "delivery",
        "/go/api/pipelines/mall-server/history",
        |history| {
            for run in history["pipelines"].as_array_mut().unwrap() {
                let material = &mut run["build_cause"]["material_revisions"][0]["material"];
                (material["type"], material["description"]) = (
                    "Github".into(),
                    "[url=https://forge.example.com/acme/mall]".into(),
                );
            }
        },
    );
    let answer = world
        .call("diagnose_pipeline", json!({ "name": "mall-server" }))
        .await;
    assert_holds(
        &answer,
        json!({ "verdict": "…no earlier run is a baseline.", "last_green": null, "suspects": [] }),
    );
}

#[tokio::test]
async fn a_verdict_that_rests_on_a_failed_read_says_so_first() {
    for (tool, argument, subject, path) in [
        ("get_overview", "name", "relay", "/go/api/agents"),
        (
            "explain_blocked",
            "name",
            "mall-manual",
            "/go/api/server_health_messages",
        ),
        (
            "trace_change",
            "repository",
            "acme/kiosk#1",
            "/go/api/internal/pipeline_structure",
        ),
        ("compare_runs", "name", "kiosk-gated", "/go/api/dashboard"),
        ("wait_for_run", "name", "kiosk-gated", "/go/api/dashboard"),
    ] {
        let world = estate("viewer");
        world.gocd.always(&format!("GET {path}"), Reply::empty(503));
        let answer = world.call(tool, json!({ argument: subject })).await;
        assert_holds(
            &answer,
            json!({ "verdict": "Not certain: could not check …" }),
        );
    }
}
