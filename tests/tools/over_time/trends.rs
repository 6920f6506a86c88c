//! `get_trends`, and what `diagnose_pipeline` says of earlier flakes.

use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{cart, edit, recorded};
use crate::harness::{World, assert_holds};

#[tokio::test]
async fn each_staged_fault_is_found_and_told_from_the_others() {
    let answer = cart()
        .call("get_trends", json!({ "name": "cart-build" }))
        .await;
    let jobs = json!([
        { "job": "package/scan", "state": "broken", "failing_since": 21, "flips": 0, "passed": 20, "failed": 3 },
        { "job": "test/unit", "state": "flaky", "flipped_in": [4, 11, 17], "passed": 23, "failed": 4, "pass_rate": 85 },
        { "job": "package/image", "state": "passing", "run_time": { "trend": "slower", "samples": 23, "moved": { "since_run": 14, "after_run": null } } },
        { "job": "package/browser", "state": "fails_on_agent", "flips": 0, "agents": [{ "agent": "build-02", "failed": 9, "ran": 9, "suspect": true }, { "failed": 0, "suspect": null }] },
        // The reruns of `unit` carried it over, which is no further pass.
        { "job": "test/lint", "passed": 24, "run_time": { "trend": "no_clear_move" } },
    ]);
    let job = |name: &Value| {
        answer["jobs"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["job"] == *name)
            .unwrap()
    };
    for expected in jobs.as_array().unwrap() {
        assert_holds(job(&expected["job"]), expected.clone());
    }
    let tests = json!([
        { "name": "test_licences_are_allowed", "state": "broken", "runs": [21, 22, 23] },
        { "name": "test_expires_idle_basket", "state": "flaky", "failures": 4 },
    ]);
    assert_holds(
        &answer,
        json!({ "tests": tests, "unchecked": [], "more": false, "jobs": [{ "state": "broken" }, "…"] }),
    );
}

#[tokio::test]
async fn a_span_holds_the_runs_that_started_in_it_though_a_rerun_has_moved_a_date() {
    let world = cart();
    let path = "/go/api/pipelines/cart-build/history?page_size=100";
    let started = |run: usize| recorded(path)["pipelines"][24 - run]["scheduled_date"].clone();
    let time = |run| {
        chrono::DateTime::from_timestamp_millis(started(run).as_i64().unwrap())
            .unwrap()
            .to_rfc3339()
    };
    edit(&world, path, |page| {
        page["pipelines"][24 - 2]["scheduled_date"] = started(24)
    });
    let runs = async |mut arguments: Value| {
        arguments["name"] = "cart-build".into();
        world.call("get_trends", arguments).await["runs"].take()
    };
    assert_holds(
        &runs(json!({ "since": time(5), "until": time(9) })).await,
        json!({ "first": 5, "last": 9 }),
    );
    assert_holds(
        &runs(json!({ "since": time(22) })).await,
        json!({ "first": 22, "count": 3 }),
    );
    assert_holds(
        &runs(json!({ "until": time(3) })).await,
        json!({ "first": 1, "count": 3 }),
    );
}

#[tokio::test]
async fn a_diagnosis_says_that_a_test_has_flaked_and_not_so_of_a_broken_one() {
    let world = cart();
    let flaky = world
        .call("diagnose_pipeline", json!({ "name": "cart-build" }))
        .await;
    let verdict = "…test_expires_idle_basket (runs 4, 11 and 17) has flaked before…";
    assert_holds(
        &flaky,
        json!({ "verdict": verdict, "failed_jobs": [{ "failed_tests": [{ "flaked_in": [4, 11, 17] }] }] }),
    );
    let broken = world
        .call(
            "diagnose_pipeline",
            json!({ "name": "cart-build", "counter": 23 }),
        )
        .await;
    assert_holds(
        &broken,
        json!({ "failed_jobs": [{ "failed_tests": [{ "flaked_in": null }] }] }),
    );
    assert!(!broken["verdict"].as_str().unwrap().contains("flaked"));
}

/// Serves a history in GoCD's pages. A cursor is the number of entries before its page.
fn serve_history(world: &World, path: &str, key: &str, entries: &[Value]) {
    for (query, start, size) in [
        ("", 0, 10),
        ("?page_size=100", 0, 100),
        ("?after=10", 10, 100),
        ("?after=100", 100, 100),
        ("?after=110", 110, 100),
    ] {
        let mut page = json!({ key: entries.iter().skip(start).take(size).collect::<Vec<_>>() });
        if start + size < entries.len() {
            page["_links"] = json!({ "next": { "href": format!("https://gocd.example.com{path}?after={}", start + size) } });
        }
        world
            .gocd
            .always(&format!("GET {path}{query}"), Reply::json(200, page));
    }
}

/// The recorded shapes, as 100 runs of 10 jobs in 3 stages. Every job fails its first attempt in
/// every seventh run, and each stage's jobs take twice as long from a run of their own.
fn grow(world: &World, stages: [(&str, usize, i64); 3]) {
    let run_shape = &recorded("/go/api/pipelines/cart-build/history")["pipelines"][0];
    let attempt_shape = recorded("/go/api/stages/cart-build/1/test/1");
    let attempts_of = |run: i64| if run % 7 == 0 { 2 } else { 1 };
    let attempt = |(stage, jobs, slower_from): (&str, usize, i64), run: i64, counter: i64| {
        let result = if counter < attempts_of(run) {
            "Failed"
        } else {
            "Passed"
        };
        let start = run * 3_600_000 + counter * 600_000;
        let took = if run < slower_from { 60_000 } else { 120_000 } + run * 7919 % 5000;
        let changes = [("Preparing", 3000), ("Completed", 3000 + took)];
        let changes =
            changes.map(|(state, at)| json!({ "state": state, "state_change_time": start + at }));
        let job = |at: usize| {
            json!({
                "name": format!("job-with-a-long-name-{at}"), "state": "Completed", "result": result, "scheduled_date": start,
                "agent_uuid": attempt_shape["jobs"][0]["agent_uuid"], "job_state_transitions": changes,
                "pipeline_counter": run, "stage_counter": counter.to_string(),
            })
        };
        json!({
            "name": stage, "counter": counter.to_string(), "pipeline_counter": run, "result": result, "status": result,
            "scheduled": true, "jobs": (0..jobs).map(job).collect::<Vec<_>>(),
        })
    };
    let runs = (1..=100).rev().map(|counter| {
        let mut run = run_shape.clone();
        run["counter"] = counter.into();
        run["build_cause"]["material_revisions"][0]["modifications"][0]["revision"] =
            format!("{counter:040}").into();
        run["stages"] = json!(stages.map(|stage| attempt(stage, counter, attempts_of(counter))));
        run
    });
    serve_history(
        world,
        "/go/api/pipelines/cart-build/history",
        "pipelines",
        &runs.collect::<Vec<_>>(),
    );
    for stage @ (name, jobs, _) in stages {
        let all = (1..=100).rev().flat_map(|run| {
            (1..=attempts_of(run))
                .rev()
                .map(move |counter| (run, counter))
        });
        let history: Vec<Value> = all
            .map(|(run, counter)| attempt(stage, run, counter))
            .collect();
        serve_history(
            world,
            &format!("/go/api/stages/cart-build/{name}/history"),
            "stages",
            &history,
        );
        for at in 0..jobs {
            let own: Vec<Value> = history.iter().map(|it| it["jobs"][at].clone()).collect();
            let path = format!("/go/api/jobs/cart-build/{name}/job-with-a-long-name-{at}/history");
            serve_history(world, &path, "jobs", &own);
        }
        for run in 1..=100 {
            let mut whole = attempt(stage, run, attempts_of(run));
            whole["counter"] = attempts_of(run).into();
            world.gocd.always(
                &format!("GET /go/api/stages/cart-build/{run}/{name}/*"),
                Reply::json(200, whole),
            );
        }
    }
    let files = "trends/gocd GET /go/files/cart-build/4/test/1/unit";
    for (pattern, rest) in [
        ("*", ".json"),
        ("*/cruise-output/*", "/cruise-output/console.log"),
        ("*/reports/*", "/reports/junit.xml"),
    ] {
        let pattern = format!("GET /go/files/cart-build/*/*/*/{pattern}");
        world
            .gocd
            .always(&pattern, Reply::recorded(&format!("{files}{rest}")));
    }
}

#[tokio::test]
async fn a_hundred_runs_of_ten_jobs_take_one_answer_and_at_most_a_hundred_requests() {
    let world = cart();
    let stages = [("compile", 3, 23), ("check", 5, 58), ("pack", 2, 90)];
    grow(&world, stages);
    let answer = world
        .call("get_trends", json!({ "name": "cart-build", "runs": 100 }))
        .await;
    let requests = world.gocd.requests();
    let reads = requests
        .iter()
        .filter(|it| !it.path.starts_with("/go/files/"))
        .count();
    assert!(reads <= 100, "{reads} requests");
    assert_holds(
        &answer,
        json!({ "more": false, "total": 10, "unchecked": [], "truncated": null, "sampled": "…of 300 stage runs. Tests are from 40 of 140 job failures." }),
    );
    for job in answer["jobs"].as_array().unwrap() {
        let (.., since) = stages
            .iter()
            .find(|(name, ..)| job["job"].as_str().unwrap().starts_with(name))
            .unwrap();
        let moved = json!({ "since_run": since, "after_run": null });
        assert_holds(
            job,
            json!({ "flips": 14, "passed": 100, "failed": 14, "run_time": { "moved": moved }, "queue_time": { "median": 3.0 } }),
        );
    }
}
