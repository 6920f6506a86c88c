use forgeline_registry::FailureKind;
use forgeline_test_support::{recordings, replay::Reply};
use serde_json::{Value, json};

use super::{ask, edit_runs, incidents, take_down, without_forge};
use crate::harness::{World, assert_holds};

pub(super) async fn diagnose(world: &World, name: &str, most_requests: usize) -> Value {
    ask(
        world,
        "diagnose_pipeline",
        json!({ "name": name }),
        most_requests,
    )
    .await
}

#[tokio::test]
async fn the_failed_task_is_cut_out_from_before_the_clean_up() {
    let answer = diagnose(&incidents(), "shop-build", 9).await;
    let expected = json!({
        "verdict": "…Red since run 3; the last green is 2. 2 changes came with it. The likeliest, as a guess from their files, is acme/shop#3 \"Use integer maths for discounts\" by dev3: it changes prices.py, …",
        "failed_jobs": [{
            "command": "python3 -m pytest --color=yes --junitxml=reports/unit.xml",
            "last_lines": "…1 failed, 3 passed, 1 skipped in 0.11s ====================",
            "finished_at": "2026-12-25T17:13:16Z",
        }],
        "next": [{ "tool": "forgejo_pr_diff", "arguments": { "number": 3 } }, "…"],
    });
    assert_holds(&answer, expected);
}

#[tokio::test]
async fn a_change_is_followed_through_an_upstream_pipeline() {
    let expected = json!({
        "failed_jobs": [{ "exit_code": 2, "last_lines": "billing API version 2 is not supported" }],
        "suspects": [{ "repository": "acme/billing", "pull_request": 1, "author": "dev3", "via": "billing-lib/2/build/1" }],
        "unchecked": [],
    });
    assert_holds(&diagnose(&incidents(), "invoices", 6).await, expected);
}

#[tokio::test]
async fn revisions_that_passed_before_have_no_suspect() {
    let world = incidents();
    let expected = json!({
        "verdict": "…The same revisions passed in run 2 (attempt 2) and run 1, …",
        "failed_jobs": [{ "locator": "shop-e2e/3/browser/1/suite-runInstance-2" }],
        "suspects": [],
        "next": [{ "tool": "rerun_jobs" }, "…"],
    });
    assert_holds(&diagnose(&world, "shop-e2e", 5).await, expected);
    let expected = json!({ "verdict": "…This is attempt 2 of browser.", "failed_jobs": [] });
    assert_holds(&diagnose(&world, "shop-e2e/2", 1).await, expected);
    let expected = json!({
        "failed_jobs": [{ "locator": "shop-e2e/2/browser/1/suite-runInstance-2" }],
        "same_revisions_passed": ["shop-e2e/2/browser/2", "shop-e2e/1/browser/1"],
    });
    assert_holds(&diagnose(&world, "shop-e2e/2/browser/1", 6).await, expected);
}

#[tokio::test]
async fn a_job_that_failed_is_found_in_a_running_or_cancelled_stage() {
    let world = incidents();
    let expected = json!({
        "verdict": "soak/2 is still running, and already failing at soak: job short failed in `load-generator --quick`…",
        "failed_jobs": [{ "last_lines": "…can be executed on this agent…", "exit_code": null }],
    });
    assert_holds(&diagnose(&world, "soak", 7).await, expected);
    let expected = json!({
        "verdict": "soak/1 was cancelled by operator after a failure at soak: job short …",
        "failed_jobs": [{ "failed_in": "task" }, { "failed_in": "cancelled" }],
    });
    assert_holds(&diagnose(&world, "soak/1", 5).await, expected);
}

#[tokio::test]
async fn a_pipeline_that_never_passed_blames_nobody_and_shows_no_password() {
    let answer = diagnose(&incidents(), "db-migrate", 4).await;
    assert_holds(
        &answer,
        json!({ "verdict": "…No earlier run is green…", "suspects": [], "materials": [{ "material": "acme/ops" }] }),
    );
    assert!(!answer.to_string().contains("example-url-password"));
}

#[tokio::test]
async fn what_is_not_red_is_not_called_red() {
    let world = incidents();
    for (name, verdict) in [
        ("shop-prod", "…has failed: waiting for approval of deploy."),
        (
            "ios-build",
            "…has failed: waiting for an agent to take build.",
        ),
        (
            "windows-installer",
            "…has failed: waiting for an agent to take build.",
        ),
        ("legacy-import", "legacy-import has never run…"),
        ("never-run", "never-run has never run…"),
        ("noisy-log", "…has failed: passed."),
        ("nightly-report", "…has failed: passed."),
        ("docs-site", "…has failed: passed."),
    ] {
        let answer = diagnose(&world, name, 2).await;
        assert_holds(&answer, json!({ "verdict": verdict, "failed_jobs": [] }));
    }
    let hidden = world.fail("diagnose_pipeline", json!({ "name": "payroll" }));
    assert_eq!(hidden.await.kind, FailureKind::Refused);
}

#[tokio::test]
async fn a_new_run_under_way_does_not_hide_the_failure_before_it() {
    let world = incidents();
    edit_runs(&world, "shop-build", |runs| {
        runs[0]["stages"][0]["status"] = "Building".into();
        runs[0]["stages"][0]["jobs"] = json!([{ "name": "unit", "state": "Building" }]);
    });
    let expected =
        json!({ "verdict": "The latest run, 4, has no result yet…", "run": { "counter": 3 } });
    assert_holds(&diagnose(&world, "shop-build", 6).await, expected);
}

#[tokio::test]
async fn addresses_are_read_and_another_hosts_is_never_fetched() {
    let world = incidents();
    let page = format!(
        "{}/go/tab/build/detail/shop-build/3/test/1/unit",
        world.gocd.url()
    );
    assert_holds(
        &diagnose(&world, &page, 6).await,
        json!({ "run": { "counter": 3 } }),
    );
    assert_holds(
        &diagnose(&world, "https://forge.example.com/acme/shop", 11).await,
        json!({ "run": { "locator": "shop-build/4" } }),
    );
    let world = incidents();
    for (tool, argument) in [
        ("diagnose_pipeline", "name"),
        ("compare_runs", "name"),
        ("trace_change", "repository"),
    ] {
        let arguments = json!({ argument: "https://other.example.com/acme/shop/pulls/3" });
        assert_eq!(world.fail(tool, arguments).await.kind, FailureKind::Refused);
    }
    assert!(world.gocd.requests().is_empty() && world.forgejo.requests().is_empty());
}

#[tokio::test]
async fn without_the_forge_the_commits_are_gocds_and_the_merger_is_no_author() {
    let down = incidents();
    take_down(&down.forgejo);
    for world in [down, without_forge()] {
        let expected = json!({
            "verdict": "…unranked for want of their files…",
            "failed_jobs": [{ "exit_code": 1 }],
            "suspects": [{ "author": "dev3" }, { "author": "dev2" }, { "pull_request": 3, "author": null, "merged_by": "dev1" }],
            "unchecked": ["Pull requests and changed files of …"],
        });
        assert_holds(&diagnose(&world, "shop-build", 11).await, expected);
    }
}

#[tokio::test]
async fn a_purged_log_and_a_broken_report_are_named() {
    let world = incidents();
    let job = "GET /go/files/invoices/2/test/1/contract";
    let listing = json!([{ "name": "unit.xml", "type": "file" }]);
    (world.gocd)
        .always(
            &format!("{job}/cruise-output/console.log"),
            Reply::text(404, "Purged."),
        )
        .always(&format!("{job}.json"), Reply::json(200, listing))
        .always(
            &format!("{job}/unit.xml"),
            Reply::text(200, "<testcase name="),
        );
    let expected = json!({
        "verdict": "…its log could not be read…",
        "failed_jobs": [{ "failed_in": "unknown" }],
        "suspects": [{ "author": "dev3" }],
        "unchecked": ["The log of invoices/2/test/1/contract: …", "The report unit.xml of …"],
    });
    assert_holds(&diagnose(&world, "invoices", 7).await, expected);
}

#[tokio::test]
async fn real_runners_reports_give_their_one_failed_test() {
    for (runner, name, message) in [
        ("jest-junit", "cart adds up", "…Expected: 3\nReceived: 2"),
        (
            "go-junit-report",
            "TestCart/adds_up",
            "cart_test.go:4: got 2, want 3",
        ),
        ("surefire", "addsUp", "expected:<3> but was:<2>"),
    ] {
        let world = incidents();
        let report = std::fs::read(recordings::root().join(format!("reports/{runner}.xml")));
        let report = report.unwrap();
        for red in [3, 4] {
            let path = format!("GET /go/files/shop-build/{red}/test/1/unit/reports/unit.xml");
            world.gocd.always(&path, Reply::bytes(200, report.clone()));
        }
        let job = json!({ "failed_tests": [{ "name": name, "message": message }] });
        assert_holds(
            &diagnose(&world, "shop-build", 12).await,
            json!({ "failed_jobs": [job] }),
        );
    }
}
