//! What a diagnosis makes of real tools' output.

use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{assert_reads, diagnose::diagnose};
use crate::{
    failed_job::{JOB, failing_with},
    harness::assert_holds,
};

async fn diagnosis_of(log: &str) -> Value {
    diagnose(&failing_with(log.lines(), None), "shop-build", 12).await
}

#[tokio::test]
async fn a_failed_test_comes_from_the_log_when_there_is_no_report() {
    let clean_up = "Removing a cached layer\n".repeat(40);
    let answer =
        diagnosis_of(&(include_str!("../../builds/jest.log").to_owned() + &clean_up)).await;
    let expected = json!({
        "verdict": "…saying \"● cart › rounds / expect(received).toBe(expected)…",
        "failed_jobs": [{
            "failed_tests": [{ "name": "cart › rounds", "message": "…Expected: 2\nReceived: 1" }],
            "failed_test_count": 1,
            "cause": "…cart.test.js:3…",
        }],
    });
    assert_holds(&answer, expected);
}

#[tokio::test]
async fn an_outage_is_laid_to_no_pull_request_and_the_rerun_comes_first() {
    let answer = diagnosis_of(include_str!("../../builds/npm_outage.log")).await;
    let verdict = answer["verdict"].as_str().unwrap();
    assert_reads(
        verdict,
        &["503 Service Unavailable", "failure of the machinery"],
        &["acme/shop#"],
    );
    let expected = json!({
        "failed_jobs": [{ "machinery": "network" }],
        "next": [{ "tool": "rerun_jobs" }, "…"],
    });
    assert_holds(&answer, expected);
}

#[tokio::test]
async fn a_line_of_the_last_green_log_is_not_quoted() {
    let noise = "probe.c:1:1: error: no such header";
    let world = failing_with([noise, "error: the bucket is gone"], None);
    let green = format!("!!|10:00:00.000 [go] Task: ./build\n&2|10:00:00.000 {noise}\n");
    let route = "GET /go/files/shop-build/2/test/1/unit/cruise-output/console.log";
    world.gocd.always(route, Reply::text(200, green));
    let answer = diagnose(&world, "shop-build", 12).await;
    assert_holds(
        &answer,
        json!({ "verdict": "…saying \"error: the bucket is gone\"…" }),
    );
}

#[tokio::test]
async fn a_test_that_passed_on_a_retry_is_not_the_failure() {
    let report =
        "<testsuite><testcase name='once'><failure/></testcase><testcase name='once'/></testsuite>";
    let world = failing_with(["error: coverage fell"], Some(report.into()));
    let expected = json!({
        "verdict": "…saying \"error: coverage fell\". …",
        "failed_jobs": [{ "failed_tests": null, "flaky_tests": ["once"] }],
    });
    assert_holds(&diagnose(&world, "shop-build", 12).await, expected);
}

#[tokio::test]
async fn damaged_text_is_called_so_by_each_tool_that_shows_it() {
    for (line, is_damaged) in [
        ("error: gr\u{fffd}\u{fffd}er als 2", true),
        ("error: grÃ¶ÃŸer als 2", true),
        ("error: größer als 2, NÃO", false),
    ] {
        let world = failing_with([line], Some(line.into()));
        for (tool, arguments) in [
            ("diagnose_pipeline", json!({ "name": "shop-build" })),
            (
                "get_job_console_log",
                json!({ "pipeline": JOB, "search": "als 2" }),
            ),
            (
                "get_artifact",
                json!({ "pipeline": JOB, "path": "reports/unit.xml" }),
            ),
        ] {
            let answer = world.call(tool, arguments).await.to_string();
            assert_eq!(
                answer.contains("another encoding"),
                is_damaged,
                "{tool}: {answer}"
            );
        }
    }
}
