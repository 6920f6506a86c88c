use std::fmt::Write;

use forgeline_registry::FailureKind;
use forgeline_test_support::{recordings, replay::Reply};
use serde_json::{Value, json};

use super::assert_says;
use crate::harness::{World, assert_holds};

const LOG: &str = "get_job_console_log";
const UNIT: &str = "shop-build/4/test/1/unit";
const RUNNING: &str = "soak/2/soak/1/long";

fn route(job: &str) -> String {
    format!("GET /go/files/{job}/cruise-output/console.log")
}

/// Without its colours.
fn recorded_log(job: &str) -> String {
    let exchange = recordings::find(&format!("incidents/gocd {}", route(job)));
    let colours = regex::Regex::new("\x1b[^m]*m").unwrap();
    colours
        .replace_all(exchange.response.body.text.as_deref().unwrap(), "")
        .into_owned()
}

fn with_log(job: &str, log: impl Into<String>) -> World {
    let world = World::incidents("viewer");
    world.gocd.always(&route(job), Reply::text(200, log));
    world
}

fn log_of(answer: &Value) -> &str {
    answer["log"].as_str().unwrap()
}

#[tokio::test]
async fn the_default_is_the_last_200_lines_as_gocd_wrote_them() {
    let answer = World::incidents("viewer")
        .call(LOG, json!({ "pipeline": UNIT }))
        .await;
    let recorded = recorded_log(UNIT);
    let lines: Vec<&str> = recorded.lines().collect();
    assert_eq!(log_of(&answer), lines[172..].join("\n"));
    assert_holds(
        &answer,
        json!({ "first_line": 173, "left_out": "Lines 1 to 172…", "more": false, "next_cursor": null }),
    );
}

#[tokio::test]
async fn the_tail_of_three_million_lines_is_their_true_end() {
    let world = with_log(UNIT, "&1|17:12:35 x\n".repeat(2_999_999) + "FATAL-END\n");
    let answer = world
        .call(LOG, json!({ "pipeline": UNIT, "tail_lines": 50 }))
        .await;
    assert_eq!(log_of(&answer), "&1|17:12:35 x\n".repeat(49) + "FATAL-END");
    assert_holds(
        &answer,
        json!({ "total_lines": 3_000_000, "left_out": "Lines 1 to 2999950…" }),
    );
}

#[tokio::test]
async fn a_tail_over_the_bound_keeps_its_end_and_pages_backward() {
    let world = World::incidents("viewer").with(|options| options.max_answer_chars = 5000);
    let pages = world
        .pages(LOG, json!({ "pipeline": UNIT, "tail_lines": 1000 }))
        .await;
    let parts: Vec<&str> = pages.iter().rev().map(log_of).collect();
    assert_eq!(parts.join("\n"), recorded_log(UNIT).trim_end());
    assert_holds(
        &pages[0],
        json!({ "last_line": 372, "more": true, "truncated": null }),
    );
}

#[tokio::test]
async fn zero_or_fewer_lines_is_the_whole_log() {
    for (tail_lines, bound) in [(0, 30_000), (-1, 30_000), (0, 4000)] {
        let world = World::incidents("viewer").with(|options| options.max_answer_chars = bound);
        let pages = world
            .pages(LOG, json!({ "pipeline": UNIT, "tail_lines": tail_lines }))
            .await;
        assert_eq!(
            pages.iter().map(log_of).collect::<String>(),
            recorded_log(UNIT)
        );
        assert_eq!(pages[0]["left_out"].is_string(), bound == 4000);
    }
}

#[tokio::test]
async fn markup_stays_colours_go_and_hidden_characters_show() {
    let line =
        "Vec<String> a < b && c \u{1b}[31mred\u{1b}[0m \u{e0041} https://ci:s3cret@git.test/r";
    let world = with_log(UNIT, line);
    let answer = world.call(LOG, json!({ "pipeline": UNIT })).await;
    assert_eq!(
        log_of(&answer),
        "Vec<String> a < b && c red ⟦U+E0041⟧ https://ci:******@git.test/r"
    );
    for (search, matches) in [("c red", 1), ("s3cret", 0)] {
        let answer = world
            .call(LOG, json!({ "pipeline": UNIT, "search": search }))
            .await;
        assert_eq!(answer["matches"], matches, "{search}");
    }
}

#[tokio::test]
async fn a_long_line_is_shortened_only_where_it_would_crowd_out_the_rest() {
    let arguments = json!({ "pipeline": "noisy-log" });
    let roomy = World::incidents("viewer")
        .call(LOG, arguments.clone())
        .await;
    assert!(log_of(&roomy).contains(&"x".repeat(20_000)));

    let world = World::incidents("viewer").with(|options| options.max_answer_chars = 10_000);
    let expected = json!({ "first_line": 1, "log": "…xxx[… 18684 bytes …]xxx…", "left_out": "Part of each long line…" });
    assert_holds(&world.call(LOG, arguments).await, expected);
}

#[tokio::test]
async fn a_pattern_matches_as_text_and_as_a_regular_expression() {
    let world = World::incidents("viewer");
    for (search, shown, warned) in [
        ("discounted(995, 12)", "where 875", false),
        ("no-such-word|STATUS: f.iled", "status: failed", false),
        (r"^\[go\] job completed", "372:ex|", false),
        ("?1|", ":?1|", true),
    ] {
        let answer = world
            .call(
                LOG,
                json!({ "pipeline": UNIT, "search": search, "context_lines": 0 }),
            )
            .await;
        assert!(log_of(&answer).contains(shown), "{search}: {answer}");
        assert_eq!(answer["warnings"].is_array(), warned, "{search}");
    }
    let answer = world
        .call(LOG, json!({ "pipeline": UNIT, "search": "no-such-word" }))
        .await;
    assert_holds(
        &answer,
        json!({ "log": "", "matches": 0, "total_lines": 372 }),
    );
}

#[tokio::test]
async fn a_pattern_past_the_limits_is_refused_before_any_request() {
    let world = World::incidents("viewer");
    for (search, part) in [
        ("((a{100}){100}){100}".to_owned(), "too large"),
        ("a".repeat(513), "512"),
    ] {
        let failure = world
            .fail(LOG, json!({ "pipeline": UNIT, "search": search }))
            .await;
        assert_says(&failure, FailureKind::Usage, &[part]);
    }
    assert!(world.gocd.requests().is_empty());
}

#[tokio::test]
async fn a_search_counts_what_does_not_fit_and_pages_to_it() {
    let log = (1..=5000).fold(String::new(), |mut log, number| {
        writeln!(
            log,
            "{} {number}",
            if number % 2 == 0 { "error" } else { "fine" }
        )
        .unwrap();
        log
    });
    let pages = with_log(UNIT, log)
        .pages(LOG, json!({ "pipeline": UNIT, "search": "error" }))
        .await;
    let matches = |page: &Value, field: &str| page[field].as_u64().unwrap();
    assert_eq!(
        matches(&pages[0], "matches") + matches(&pages[0], "more_matches"),
        2500
    );
    assert_eq!(
        pages
            .iter()
            .map(|page| matches(page, "matches"))
            .sum::<u64>(),
        2500
    );
}

#[tokio::test]
async fn following_gives_each_new_line_once_and_ends_with_the_job() {
    let world = with_log(RUNNING, "one\ntwo\n");
    let mut arguments = json!({ "pipeline": "soak", "job": "long", "tail_lines": 1 });
    for (log, ended_seconds_ago, expected) in [
        (
            "one\ntwo\n",
            None,
            json!({ "log": "two", "running": true, "more": false }),
        ),
        ("one\ntwo\n", None, json!({ "log": "", "running": true })),
        (
            "one\ntwo\nthree\nfo",
            None,
            json!({ "log": "three\nfo", "first_line": 3 }),
        ),
        (
            "one\ntwo\nthree\nfour\n",
            Some(1),
            json!({ "log": "four\n", "running": false }),
        ),
        // A cancelled job's agent writes on after the job has ended.
        ("one\ntwo\nthree\nfour\n", Some(5), json!({ "log": "" })),
        (
            "one\ntwo\nthree\nfour\nlate\n",
            Some(600),
            json!({ "log": "late\n", "next_cursor": null }),
        ),
    ] {
        world.gocd.always(&route(RUNNING), Reply::text(200, log));
        if let Some(seconds) = ended_seconds_ago {
            let at = chrono::Utc::now().timestamp_millis() - seconds * 1000;
            let ended = Reply::edited("gocd/25.4.0/jobs/get-cancelled", |job| {
                job["job_state_transitions"] =
                    json!([{ "state": "Completed", "state_change_time": at }]);
            });
            world
                .gocd
                .always(&format!("GET /go/api/jobs/{RUNNING}"), ended);
        }
        let answer = world.call(LOG, arguments.clone()).await;
        assert_holds(&answer, expected);
        arguments["cursor"] = answer["next_cursor"].clone();
    }
    let requests = world.gocd.requests();
    let lookups = requests
        .iter()
        .filter(|request| request.path.ends_with("/history"));
    assert_eq!(
        lookups.count(),
        1,
        "the cursor holds on to the run that was latest"
    );
}

#[tokio::test]
async fn an_earlier_attempt_s_log_is_its_own() {
    let world = World::incidents("viewer");
    for (attempt, job, status) in [
        (json!(1), "shop-e2e/2/browser/1", "failed"),
        (Value::Null, "shop-e2e/2/browser/2", "passed"),
    ] {
        let arguments = json!({ "pipeline": "shop-e2e", "pipeline_counter": 2, "stage_counter": attempt, "job": "SUITE-runInstance-2" });
        let expected = json!({ "job": format!("{job}/suite-runInstance-2"), "log": format!("…job status: {status}…") });
        assert_holds(&world.call(LOG, arguments).await, expected);
    }
}

#[tokio::test]
async fn a_missing_log_says_what_is_missing() {
    let world = World::incidents("viewer");
    for (job, part) in [
        ("ios-build/1/build/1/xcode", "waiting for an agent"),
        ("shop-build/4/test/1/unti", "Did you mean `unit`?"),
        ("shop-e2e/3/browser/1/suite", "`suite-runInstance-3`"),
        ("shop-build/4/tests/1/unit", "no stage `tests`"),
        ("shop-build/4/package/1/tar", "has not run"),
        ("shop-build/4/test/2/unit", "no attempt 2; its latest is 1"),
        ("shop-build/99/test/1/unit", "shop-build/99"),
        ("legacy-import", "has never run"),
    ] {
        assert_says(
            &world.fail(LOG, json!({ "pipeline": job })).await,
            FailureKind::NotFound,
            &[part],
        );
    }
    world.gocd.always(
        &route(UNIT),
        super::recorded("artifacts/console-not-started"),
    );
    assert_says(
        &world.fail(LOG, json!({ "pipeline": UNIT })).await,
        FailureKind::NotFound,
        &["purged"],
    );
}

#[tokio::test]
async fn what_could_mean_two_jobs_is_refused() {
    let world = World::incidents("viewer");
    for (arguments, part) in [
        (json!({ "pipeline": "shop-build" }), "test/unit (Failed)"),
        (
            json!({ "pipeline": UNIT, "job": "lint" }),
            "Give one of them",
        ),
        (
            json!({ "pipeline": UNIT, "from_line": 9, "to_line": 8 }),
            "`from_line`",
        ),
    ] {
        assert_says(
            &world.fail(LOG, arguments).await,
            FailureKind::Usage,
            &[part],
        );
    }
}
