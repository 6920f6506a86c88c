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
    assert_eq!(console.section.output.last_lines[0].number, 5);
}

fn task(output: &str) -> Console {
    let lines = Vec::from_iter(output.lines().map(|line| format!("&1 {line}")));
    let mut log = vec!["!! [go] Task: build"];
    log.extend(lines.iter().map(String::as_str));
    log.push("?1 [go] Task status: failed (1 ms) (exit code: 1)");
    read(&log, false)
}

fn quoted(console: &Console) -> String {
    let lines = console.section.output.quoted().into_iter();
    Vec::from_iter(lines.map(|it| it.text.trim())).join("\n")
}

fn real_build(name: &str) -> String {
    let path = format!("{}/../tests/builds/{name}.log", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap()
}

/// A build of tests/builds, what must be quoted of it, and its failed test.
#[rustfmt::skip]
const BUILDS: &[(&str, &[&str], Option<&str>)] = &[
    ("rustc", &["mismatched types", "src/lib.rs:3:5"], None),
    ("cargo_test", &["src/lib.rs:8:5", "rounds to the nearest"], Some("rounds")),
    ("go_build", &["main.go:4:18: cannot use"], None),
    ("go_test", &["cart_test.go:7: got 1 cents, want 2"], Some("TestRounds/half")),
    ("javac", &["Cart.java:2: error: cannot find symbol", "method price()"], None),
    ("maven_compile", &["Cart.java:[2,24] cannot find symbol", "method price()"], None),
    ("maven_test", &["cents in the total expected:<2> but was:<1>"], Some("rounds(CartTest)")),
    ("gradle", &["Cart.java:2: error: cannot find symbol"], None),
    ("gcc", &["cart.c:3:10: error"], None),
    ("clang", &["cart.c:3:10: error"], None),
    ("ld", &["in function `main'", "undefined reference to `total'"], None),
    ("ctest", &["got 1 cent and not 2"], Some("rounds")),
    ("msbuild", &["Cart.cs(2,24): error CS0103"], None),
    ("tsc", &["cart.ts(1,7): error TS2322"], None),
    ("eslint", &["cart.js", "'cents' is not defined"], None),
    ("jest", &["Expected: 2", "Received: 1"], Some("cart › rounds")),
    ("node", &["Cannot find module './prices'"], None),
    ("node_test", &["cents in the total"], Some("rounds")),
    ("npm_script", &["Missing script: \"build\""], None),
    ("pytest", &["assert 1 == 2"], Some("test_rounds")),
    ("unittest", &["AssertionError: 1 != 2"], Some("test_rounds")),
    ("traceback", &["main.py\", line 2, in price", "KeyError: 'pear'"], None),
    ("rspec", &["expected: 2", "got: 1"], Some("Cart rounds")),
    ("terraform", &["undeclared input variable", "on main.tf line 2"], None),
    ("kubectl", &["accumulating resources from 'deployment.yaml'"], None),
    ("shell", &["line 3: helmm: command not found"], None),
];

#[test]
fn a_real_build_gives_its_cause_also_through_a_wrapper_and_before_a_clean_up() {
    for (name, parts, test) in BUILDS {
        let log = real_build(name);
        let in_docker: String = log
            .lines()
            .map(|line| format!("#9 1.204 {line}\n"))
            .collect();
        let cleaned_up = format!("{log}{}", "Removing a cached layer\n".repeat(30));
        for (form, log) in [
            ("alone", log),
            ("in Docker", in_docker),
            ("cleaned up", cleaned_up),
        ] {
            let console = task(&log);
            let quoted = quoted(&console);
            assert!(
                parts.iter().all(|it| quoted.contains(it)),
                "{name}, {form}: {quoted}"
            );
            assert!(!quoted.contains("as planned"), "{name}, {form}: {quoted}");
            let (tests, _) = console.section.output.failed_tests();
            assert_eq!(
                tests.first().and_then(|it| it.test.as_deref()),
                *test,
                "{name}, {form}"
            );
            assert_eq!(console.section.machinery(), None, "{name}, {form}");
        }
    }
}

#[test]
fn a_failure_of_the_machinery_is_told_from_a_test_about_one() {
    for (name, machinery) in [
        ("java_heap", Machinery::Memory),
        ("full_disk", Machinery::Disk),
        ("npm_outage", Machinery::Network),
    ] {
        assert_eq!(task(&real_build(name)).section.machinery(), Some(machinery));
    }
    for reason in ["503 Service Unavailable", "No space left on device"] {
        let log = real_build("pytest").replace("cents in the total", reason);
        assert_eq!(task(&log).section.machinery(), None, "{reason}");
    }
    let retried = format!(
        "curl: (6) Could not resolve host: a.test\n{}",
        real_build("gcc")
    );
    assert_eq!(task(&retried).section.machinery(), None);
    let killed = [
        "!! [go] Task: make",
        "?1 [go] Task status: failed (1 ms) (exit code: 137)",
    ];
    assert_eq!(
        read(&killed, false).section.machinery(),
        Some(Machinery::Memory)
    );
}

/// These lines are written in the tools' forms: they need a daemon, a cluster or another language.
#[test]
fn the_first_specific_error_beats_what_follows_it() {
    let harmless = "Copying a file\n".repeat(30);
    for (cause, after) in [
        (
            "Cart.cs(2,24): CS0103: Der Name ist nicht vorhanden.",
            &*harmless,
        ),
        (
            "Cart.cs(2,24): Fehler CS0103: Der Name ist nicht vorhanden.",
            &harmless,
        ),
        (
            "Cart.cs(2,24): ошибка CS0103: Имя не существует.",
            &harmless,
        ),
        (
            "#7 0.312 /bin/sh: 1: npmm: not found",
            "ERROR: failed to solve: process \"/bin/sh -c npmm ci\" did not complete successfully: exit code: 127",
        ),
        ("Illegal switch 'j' specified!", "make: *** [test] Error 1"),
        (
            "Error from server (Forbidden): deployments.apps \"app\" is forbidden",
            "make: *** [Makefile:2: deploy] Error 1",
        ),
    ] {
        assert_eq!(quoted(&task(&format!("{cause}\n{after}"))), cause);
    }
}

#[test]
fn only_a_line_that_reports_trouble_is_an_error() {
    for (line, is_error) in [
        ("ValueError: no", true),
        ("--- FAIL: TestX (0.00s)", true),
        ("e\0r\0r\0o\0r\0:\0 \0n\0o\0", true),
        ("npm ERR! code 1", false),
        ("   Compiling thiserror v2.0.0", false),
        ("  Downloaded quick-error v1.2.3", false),
        ("test_a.py::test[error] PASSED  [ 50%]", false),
        ("test result: ok. 3 passed; 0 failed", false),
        ("+ curl --fail https://example.com", false),
    ] {
        assert_eq!(
            task(line).section.output.cause().is_some(),
            is_error,
            "{line}"
        );
    }
}

#[test]
fn what_the_last_pass_printed_too_is_not_the_cause() {
    let noise = |time: u32| format!("probe.c:1:1: error: no such header, after {time}ms\n");
    let mut failed = task(&format!("{}error: the bucket is gone", noise(12)));
    assert!(quoted(&failed).starts_with("probe.c"));
    failed.discount(&task(&noise(7)));
    assert_eq!(quoted(&failed), "error: the bucket is gone");
}

#[test]
fn a_long_task_keeps_its_first_error_and_counts_its_tests_in_little_memory() {
    let log: String = (0..1000)
        .map(|n| format!("--- FAIL: Test{n} (0.00s)\n"))
        .collect();
    let output = task(&log).section.output;
    assert_eq!(output.cause().unwrap().test.as_deref(), Some("Test0"));
    assert_eq!(output.failed_tests().1, 1000);
    assert!(output.kept_lines().count() < 200);
}
