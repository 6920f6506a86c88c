//! explain_blocked, as a viewer, on two recorded servers.

use forgeline_registry::Tier;
use forgeline_test_support::replay::{Replay, Reply};
use serde_json::{Value, json};

use super::{assert_says, each, edit, gridlock};
use crate::harness::{Tools, World, assert_holds};

const MAINTENANCE: &str = "Maintenance mode: GoCD shows it only to system administrators.";

/// A pipeline, the kinds of its causes, a part of the verdict, and the most requests allowed.
type Case<'a> = (&'a str, &'a [&'a str], &'a str, usize);

async fn assert_explained(gocd: &Replay, tools: &Tools, cases: &[Case<'_>]) {
    for (name, kinds, part, requests) in cases {
        gocd.clear_requests();
        let answer = explain(tools, name).await;
        assert_eq!(each(&answer["causes"], "kind"), *kinds, "{answer:#}");
        assert_says(answer["verdict"].as_str().unwrap(), &[part]);
        assert!(
            answer["unchecked"]
                .as_array()
                .unwrap()
                .contains(&MAINTENANCE.into())
        );
        let remedies = [
            each(&answer["causes"], "remedy"),
            each(&answer["causes"], "who"),
        ];
        assert!(!remedies.concat().contains(&""), "{answer:#}");
        assert!(
            !answer["next"].to_string().contains("dry_run"),
            "a viewer is offered a write: {answer:#}"
        );
        assert!(
            gocd.requests().len() <= *requests,
            "{name}: {} requests",
            gocd.requests().len()
        );
    }
}

async fn explain(tools: &Tools, name: &str) -> Value {
    tools.call("explain_blocked", json!({ "name": name })).await
}

#[tokio::test]
async fn each_incident_has_its_true_causes() {
    let world = World::incidents("viewer");
    let cases: &[Case<'_>] = &[
        (
            "nightly-report",
            &["paused"],
            "nightly-report is paused by operator (",
            7,
        ),
        (
            "db-migrate",
            &["locked"],
            "locked by run 1, which failed at migrate",
            7,
        ),
        (
            "shop-prod",
            &["manual_gate", "upstream_failed"],
            "shop-prod/2 is waiting for approval of deploy.",
            7,
        ),
        (
            "shop-staging",
            &["upstream_failed"],
            "shop-build failed at test in run 4",
            5,
        ),
        (
            "ios-build",
            &["no_agent"],
            "ios-build/1/build/1/xcode is queued: no agent has `macos`.",
            10,
        ),
        ("windows-installer", &["no_agent"], "win-01, is lost", 10),
        (
            "legacy-import",
            &["material_error"],
            "repository 'https://forge.example.com/acme/gone.git/' not found",
            7,
        ),
        (
            "docs-site",
            &["config_repo_error"],
            "new commits start no run",
            6,
        ),
        (
            "shop-build",
            &["failed_stage"],
            "blocks a new run of shop-build. shop-build/4 failed at test, so package did not run.",
            6,
        ),
        (
            "invoices",
            &[],
            "Nothing was found that blocks invoices. Run 2: Failed at test.",
            7,
        ),
        ("billing-lib", &[], "Run 2: Passed.", 6),
        ("soak", &[], "soak/2 is under way.", 9),
        (
            "shop-e2e",
            &["manual_trigger", "not_polled"],
            "is manual",
            7,
        ),
        (
            "noisy-log",
            &["manual_trigger", "not_polled"],
            "is manual",
            7,
        ),
        ("never-run", &["not_polled"], "never-run has never run.", 7),
    ];
    assert_explained(&world.gocd, &world, cases).await;
}

#[tokio::test]
async fn each_pipeline_in_the_gridlock_has_its_true_causes() {
    let (gocd, tools) = gridlock("viewer");
    // The order of commits was not recorded, so the fan-in is told without it.
    gocd.always(
        "GET /go/api/internal/materials/*/modifications",
        Reply::text(503, "Down."),
    );
    let cases: &[Case<'_>] = &[
        (
            "site",
            &["upstream_failed", "fan_in"],
            "No run of site has taken lib/2/build/1",
            7,
        ),
        (
            "schema",
            &["locked"],
            "locked by run 1, which failed at migrate",
            5,
        ),
        (
            "ship",
            &["manual_gate", "failed_stage"],
            "ship/2 is waiting for approval of deploy.",
            6,
        ),
        (
            "ship/1",
            &["manual_gate"],
            "ship/1 is waiting for approval of deploy.",
            6,
        ),
        (
            "announce",
            &["upstream_failed", "upstream_unfinished", "fan_in"],
            "ship is waiting for approval of deploy in run 2",
            6,
        ),
        (
            "halted",
            &["paused", "stage_not_started"],
            "unpausing it will not start the stage",
            5,
        ),
        (
            "mirror",
            &["upstream_blocked", "upstream_unfinished"],
            "halted is paused by operator (disk swap)",
            6,
        ),
        (
            "filtered",
            &["change_not_taken"],
            "a filter may be the reason",
            5,
        ),
        (
            "hog",
            &["first_stage_busy"],
            "cannot start until the first stage ends in hog/1/soak/1",
            7,
        ),
        (
            "reports",
            &["config_repo_error"],
            "It runs on its last good config",
            5,
        ),
        ("stranded", &["no_agent"], "lost-1, is lost", 9),
        (
            "edge-deploy",
            &["no_agent"],
            "no agent in the environment `edge` suits it",
            9,
        ),
        (
            "sweep",
            &["scheduling_error"],
            "Could not find matching agents to run job [clean]",
            5,
        ),
        (
            "train",
            &["no_agent"],
            "(linux-2 is busy with hog/soak/soak; lost-1 is lost; old-1 is disabled)",
            9,
        ),
        ("lib", &[], "Nothing was found that blocks lib.", 5),
    ];
    assert_explained(&gocd, &tools, cases).await;
}

#[tokio::test]
async fn near_misses_come_nearest_first_each_with_its_reason() {
    let (_gocd, tools) = gridlock("viewer");
    let misses = json!([
        { "hostname": "linux-2", "reason": "busy with hog/soak/soak" },
        { "hostname": "lost-1", "reason": "lost" },
        { "hostname": "old-1", "reason": "disabled" },
        { "hostname": "prod-1", "reason": "in another environment (prod)" },
        { "hostname": "linux-1", "reason": "without `GPU`" },
    ]);
    assert_holds(
        &explain(&tools, "train").await,
        json!({ "causes": [{ "near_misses": misses }] }),
    );
}

#[tokio::test]
async fn a_job_that_is_stuck_on_its_agent_is_not_called_running() {
    let world = World::incidents("viewer");
    edit(&world, "/go/api/agents", "viewer", |agents| {
        agents["_embedded"]["agents"][0]["agent_state"] = "LostContact".into()
    });
    let verdict = "soak/2/soak/1/long looks as if it is running, but its agent, build-02, is lost.";
    assert_holds(
        &explain(&world, "soak").await,
        json!({ "verdict": verdict, "causes": [{ "kind": "agent_lost" }] }),
    );
}

#[tokio::test]
async fn a_silent_job_may_be_hung_but_a_queued_one_is_not() {
    let (gocd, tools) = gridlock("viewer");
    gocd.always(
        "GET /go/api/server_health_messages",
        Reply::recorded("gridlock/later/hung-jobs"),
    );
    let hung = json!({ "kind": "hung_job", "locator": "hog/1/soak/1/soak", "detail": "Job hog/soak/soak is currently running…" });
    assert_holds(
        &explain(&tools, "hog").await,
        json!({ "causes": [hung, "…"], "next": [{ "tool": "get_job_console_log" }, "…"] }),
    );
    assert_eq!(
        each(&explain(&tools, "train").await["causes"], "kind"),
        ["no_agent"]
    );
}

#[tokio::test]
async fn an_automatic_stage_waits_for_an_older_run_or_is_overtaken() {
    for (unstarted, part, outcome) in [
        (
            2,
            "shop-build/1/package/1 has not finished",
            "still_running",
        ),
        (1, "run 2 overtook it there", "stalled"),
    ] {
        let world = World::incidents("viewer");
        edit(
            &world,
            "/go/api/pipelines/shop-build/history",
            "viewer",
            |history| {
                let runs = history["pipelines"].as_array_mut().unwrap();
                runs[3]["stages"][1]["status"] = "Building".into();
                runs[4 - unstarted]["stages"][1] = runs[0]["stages"][1].clone();
            },
        );
        let name = format!("shop-build/{unstarted}");
        let cause = json!({ "kind": "stage_not_started", "summary": format!("…{part}…") });
        assert_holds(&explain(&world, &name).await, json!({ "causes": [cause] }));
        let waited = world
            .call(
                "wait_for_run",
                json!({ "name": name, "timeout_seconds": 0 }),
            )
            .await;
        assert_eq!(waited["outcome"], outcome);
    }
}

#[tokio::test]
async fn a_full_disk_stops_every_pipeline() {
    let world = World::incidents("viewer");
    edit(
        &world,
        "/go/api/server_health_messages",
        "viewer",
        |messages| {
            messages[0]["message"] =
                "GoCD Server has run out of artifacts disk space. Scheduling has been stopped"
                    .into();
        },
    );
    assert_eq!(
        each(&explain(&world, "billing-lib").await["causes"], "kind"),
        ["disk_full"]
    );
}

#[tokio::test]
async fn an_elastic_job_is_not_matched_with_static_agents() {
    let world = World::incidents("viewer");
    edit(
        &world,
        "/go/api/internal/pipeline_structure",
        "viewer",
        |structure| {
            structure["groups"][2]["pipelines"][3]["stages"][0]["jobs"][0]["is_elastic"] =
                true.into();
        },
    );
    // An elastic job has no resources.
    let feed = "<scheduledJobs><job><buildLocator>ios-build/1/build/1/xcode</buildLocator></job></scheduledJobs>";
    (world.gocd).always(
        "GET /go/api/feed/jobs/scheduled.xml",
        Reply::text(200, feed),
    );
    assert_holds(
        &explain(&world, "ios-build").await,
        json!({ "verdict": "…needs an elastic agent…" }),
    );
}

#[tokio::test]
async fn an_idle_agent_that_suits_points_a_viewer_at_maintenance_mode() {
    let world = World::incidents("viewer");
    edit(&world, "/go/api/agents", "viewer", |agents| {
        agents["_embedded"]["agents"][3]["agent_state"] = "Idle".into()
    });
    let cause =
        json!({ "summary": "…win-01 suits it and is idle…", "remedy": "…maintenance mode…" });
    assert_holds(
        &explain(&world, "windows-installer").await,
        json!({ "causes": [cause] }),
    );
}

#[tokio::test]
async fn an_admin_is_told_of_maintenance_mode_and_of_the_approvers() {
    let world = World::incidents("admin");
    world.gocd.always(
        "GET /go/api/admin/maintenance_mode/info",
        Reply::recorded("gocd/25.4.0/maintenance-mode/info-on"),
    );
    let gate = json!({ "kind": "manual_gate", "who": "Only the user admin,…", "you_may": true });
    let expected = json!({ "verdict": "GoCD is in maintenance mode, turned on by admin…", "causes": [{ "kind": "maintenance" }, gate, "…"], "unchecked": [] });
    assert_holds(&explain(&world, "shop-prod").await, expected);
    assert_holds(
        &world.call("get_overview", json!({})).await,
        json!({ "verdict": "GoCD is in maintenance mode…" }),
    );
}

#[tokio::test]
async fn a_repair_is_suggested_only_where_it_would_be_allowed() {
    for (world, name, next) in [
        (
            World::incidents("operator"),
            "db-migrate",
            &["diagnose_pipeline", "unlock_pipeline"][..],
        ),
        (
            World::incidents("operator"),
            "shop-prod",
            &["compare_runs", "diagnose_pipeline"],
        ),
        (
            World::incidents("admin"),
            "shop-prod",
            &["compare_runs", "run_stage", "diagnose_pipeline"],
        ),
        (
            World::incidents("admin").with(|options| options.tier = Tier::Actions),
            "shop-prod",
            &["compare_runs", "diagnose_pipeline"],
        ),
        (
            World::incidents("operator"),
            "nightly-report",
            &["unpause_pipeline"],
        ),
        (
            World::incidents("operator"),
            "shop-build",
            &["diagnose_pipeline", "rerun_jobs"],
        ),
    ] {
        let answer = explain(&world, name).await;
        assert_eq!(each(&answer["next"], "tool"), next, "{name}");
        for call in answer["next"].as_array().unwrap() {
            let answer = world
                .call(call["tool"].as_str().unwrap(), call["arguments"].clone())
                .await;
            assert_eq!(answer.get("refusal"), None, "{call}");
        }
        assert_eq!(world.gocd.writes().len(), 0);
    }
}

#[tokio::test]
async fn what_cannot_be_seen_is_named() {
    let (_gocd, viewer) = gridlock("viewer");
    assert_says(
        &explain(&viewer, "audit").await["unchecked"].to_string(),
        &["upstream pipeline secrets: you cannot see it"],
    );
    // The operator's dashboard view hides all but `lib`.
    let (_gocd, operator) = gridlock("operator");
    let answer = explain(&operator, "schema").await;
    assert_eq!(each(&answer["causes"], "kind"), ["locked"]);
    assert_says(
        &answer["unchecked"].to_string(),
        &["dashboard view hides this pipeline"],
    );
}

#[tokio::test]
async fn a_read_that_fails_is_never_taken_for_no_cause() {
    for (name, path, what) in [
        ("ios-build", "/go/api/agents", "The agents"),
        (
            "ios-build",
            "/go/api/feed/jobs/scheduled.xml",
            "What the queued jobs need",
        ),
        ("nightly-report", "/go/api/dashboard", "Pause, lock"),
        (
            "legacy-import",
            "/go/api/server_health_messages",
            "Material, config and server errors",
        ),
        (
            "shop-staging",
            "/go/api/internal/pipeline_structure",
            "Upstream pipelines",
        ),
        (
            "shop-staging",
            "/go/api/pipelines/shop-build/history",
            "The upstream pipeline shop-build",
        ),
    ] {
        let world = World::incidents("viewer");
        world.gocd.always(&format!("GET {path}"), Reply::empty(500));
        let answer = explain(&world, name).await;
        assert_says(&answer["unchecked"].to_string(), &[what]);
        assert_says(
            answer["verdict"].as_str().unwrap(),
            &["Not certain: could not check"],
        );
    }
}

#[tokio::test]
async fn a_missing_pipeline_may_be_one_that_a_broken_config_repository_defines() {
    let world = World::incidents("viewer");
    let failure = world
        .fail("explain_blocked", json!({ "name": "docs-links" }))
        .await;
    assert_says(
        &failure.message,
        &["links.gocd.yaml", "no pipeline `docs-links`"],
    );
}

#[tokio::test]
async fn a_tight_bound_drops_whole_causes_and_says_so() {
    let world = World::incidents("viewer").with(|options| options.max_answer_chars = 6500);
    let answer = explain(&world, "shop-prod").await;
    assert_holds(
        &answer,
        json!({ "causes": [{ "kind": "manual_gate" }], "notes": ["Left out for size: 1 cause, about shop-build/4/test/1…"], "truncated": null }),
    );
}
