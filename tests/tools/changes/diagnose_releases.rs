//! Incidents in which the obvious answer is the wrong one.

use serde_json::json;

use super::{diagnose::diagnose, releases};
use crate::harness::assert_holds;

#[tokio::test]
async fn a_failure_that_changed_during_the_red_is_laid_to_the_later_change() {
    let expected = json!({
        "verdict": "…Run 2 failed differently; the present failure shows from run 4.…",
        "suspects": [{ "title": "Lower the VAT rate", "author": "dev3", "co_authors": ["dev2"], "run": 4, "files": ["docs/vat.md", "rates.csv", "tax.py"] }, "…"],
        "later_changes": ["…\"Add a logger\" by dev1"],
    });
    assert_holds(&diagnose(&releases(), "api-build", 15).await, expected);
}

#[tokio::test]
async fn jobs_that_broke_in_different_runs_each_have_their_suspect() {
    let answer = diagnose(&releases(), "mono", 10).await;
    let suspects = json!([
        { "title": "Loosen the style", "author": "dev2", "run": 2, "pull_request": null },
        { "title": "Change the unit", "author": "dev3", "run": 3, "pull_request": 1 },
        { "title": "Add a feature", "author": "dev2" },
        { "title": "Release" },
    ]);
    assert_holds(
        &answer,
        json!({ "verdict": "…Failing more recently: unit since run 3. For lint: The only code change…", "suspects": suspects }),
    );
}

#[tokio::test]
async fn what_a_force_push_or_an_old_revision_took_away_is_a_suspect() {
    let world = releases();
    let expected = json!({ "suspects": [{ "title": "Add a parser", "removed": true }, { "title": "Use the parser" }] });
    assert_holds(&diagnose(&world, "cli-build", 5).await, expected);
    let expected =
        json!({ "verdict": "…is the loss of changes/cli#1 …", "suspects": [{ "removed": true }] });
    assert_holds(&diagnose(&world, "cli-old", 5).await, expected);
}

#[tokio::test]
async fn the_last_green_is_found_beyond_the_first_page() {
    let expected = json!({
        "first_red": { "counter": 2 },
        "last_green": { "counter": 1 },
        "suspects": [{ "pull_request": 1, "why": "it changes schema.sql, which the failure names" }, { "author": "dev2" }],
    });
    assert_holds(&diagnose(&releases(), "batch", 8).await, expected);
}

#[tokio::test]
async fn failures_outside_any_task_are_told_apart() {
    let world = releases();
    for (name, verdict, job) in [
        (
            "upload",
            "…failed to upload its artifacts…",
            json!({ "failed_in": "artifact_upload", "last_lines": "…dist/*.tgz…" }),
        ),
        (
            "checkout",
            "…failed to check out its materials…",
            json!({ "failed_in": "checkout", "last_lines": "…gone.git…" }),
        ),
        (
            "hang",
            "…timed out during `sh -c…",
            json!({ "failed_in": "timeout", "last_lines": "waiting for the lock…" }),
        ),
        (
            "stopped",
            "stopped/1 was cancelled by operator at build; no job had failed.",
            json!({ "failed_in": "cancelled" }),
        ),
    ] {
        let answer = diagnose(&world, name, 5).await;
        assert_holds(
            &answer,
            json!({ "verdict": verdict, "failed_jobs": [job], "unchecked": [] }),
        );
    }
}

#[tokio::test]
async fn among_many_reports_the_one_that_the_log_names_is_read() {
    let expected = json!({
        "failed_jobs": [{
            "failed_tests": [{ "suite": "com.example.ZoneTest", "name": "rounds" }],
            "earlier_errors": ["…[ERROR] ZoneTest.rounds:4 expected 1 but was 2"],
        }],
        "unchecked": ["11 more XML files of classes/1/test/1/maven…"],
    });
    assert_holds(&diagnose(&releases(), "classes", 44).await, expected);
}

#[tokio::test]
async fn an_upstream_that_the_viewer_cannot_see_is_not_taken_for_no_change() {
    let expected = json!({
        "verdict": "…The changes in keys could not be read.",
        "unchecked": ["The changes in keys/1: …", "The changes in keys/2: …"],
    });
    assert_holds(&diagnose(&releases(), "signer", 6).await, expected);
}

#[tokio::test]
async fn a_secret_variable_that_changed_is_named_and_not_shown() {
    let world = releases();
    for exchange in forgeline_test_support::recordings::load("releases/gocd") {
        let path = &exchange.request.path;
        if path.starts_with("/go/files/edited/") && path.ends_with("console.log") {
            let log = exchange.response.body.text.as_deref().unwrap();
            let log = log.replace("'REGION' to value '", "'DB_PASSWORD' to value 'hunter-");
            let log = log.replace("'REGION' with value '", "'DB_PASSWORD' with value 'hunter-");
            let log = log.replace("?1|", "&2|10:00:00.000 error: hunter-us was refused\n?1|");
            let reply = forgeline_test_support::replay::Reply::text(200, log);
            world.gocd.always(&format!("GET {path}"), reply);
        }
    }
    let answer = world
        .call("diagnose_pipeline", json!({ "name": "edited" }))
        .await;
    assert!(!answer.to_string().contains("hunter"), "{answer}");
    for part in ["…DB_PASSWORD has another value…", "…****** was refused…"] {
        assert_holds(&answer, json!({ "verdict": part }));
    }
}

#[tokio::test]
async fn an_edit_to_the_config_is_seen_in_the_logs() {
    let expected = json!({
        "verdict": "…Its set-up has changed since then, which may be the cause: …",
        "setup_changes": ["the command `sh -c \"test $REGION = eu\"` is new", "REGION went from 'eu' to 'us'"],
        "suspects": [{ "why": "the failure names none of its files" }],
    });
    assert_holds(&diagnose(&releases(), "edited", 6).await, expected);
}
