use super::*;

/// Each line is a tag, a space and the text.
fn read(log: &[&str], was_cancelled: bool) -> Console {
    let mut reader = Reader::default();
    for line in log {
        reader.push(&format!("{}|12:00:00.000{}", &line[..2], &line[2..]));
    }
    reader.finish(was_cancelled)
}

#[test]
fn the_first_failed_task_is_the_cause() {
    let console = read(
        &[
            "!! [go] Task: sh -c \"make",
            "!! make test\"",
            "&1 ?1|12:00:00.000 [go] Task status: failed (1 ms) (exit code: 9)",
            "?1 [go] Task status: failed (1 ms) (exit code: -1)",
            "!! [go] Task: clean-up",
            "?1 [go] Task status: failed (1 ms) (exit code: 2)",
        ],
        true,
    );
    let task = console.section;
    assert_eq!(task.command.unwrap(), "sh -c \"make\nmake test\"");
    assert_eq!((console.phase, task.exit_code), (Phase::Task, Some(-1)));
    assert_eq!(console.later_failures, ["clean-up"]);
}

#[test]
fn a_rescheduled_job_is_judged_by_its_last_start() {
    let console = read(
        &[
            "!! [go] Task: make",
            "?1 [go] Task status: failed (1 ms)",
            "## [go] Job Started: today",
            "pr [go] Start to update materials.",
            "pe fatal: no such host",
        ],
        false,
    );
    assert_eq!(console.phase, Phase::Checkout);
    assert_eq!(console.section.last_lines[0].number, 5);
}

#[test]
fn only_a_line_that_reports_trouble_is_an_error() {
    for (line, is_error) in [
        ("ValueError: no", true),
        ("npm ERR! code 1", true),
        ("[ERROR] Tests run: 2, Failures: 1", true),
        ("--- FAIL: TestX (0.00s)", true),
        ("   Compiling thiserror v2.0.0", false),
        ("  Downloaded quick-error v1.2.3", false),
        ("test_a.py::test[error] PASSED  [ 50%]", false),
        ("test result: ok. 3 passed; 0 failed", false),
        ("+ curl --fail https://example.com", false),
    ] {
        let mut section = Section::default();
        section.push(1, line);
        assert_eq!(section.closing_error().is_some(), is_error, "{line}");
    }
}

#[test]
fn a_long_task_keeps_its_first_error_and_its_last_lines() {
    let mut log = vec![
        "!! [go] Task: make",
        "&2 a.c:3: error: first",
        "&1 0 errors",
    ];
    log.extend(["&2 error: again"; 5000]);
    let task = read(&log, false).section;
    assert_eq!(task.error_lines[0].text, "a.c:3: error: first");
    assert_eq!(task.error_lines[1].text, "error: again");
    let kept = (task.error_lines.len(), task.last_lines.len());
    assert_eq!(kept, (MOST_ERROR_LINES, MOST_LAST_LINES));
}
