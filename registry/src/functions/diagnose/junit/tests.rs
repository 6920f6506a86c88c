use bytes::Bytes;
use forgeline_sdk::MemoryBudget;
use futures_util::{StreamExt, stream};

use super::{FailedTest, Report, collect::MAX_TRACKED};
use crate::failure::Failure;

fn read_report(bytes: &[u8]) -> Result<Report, String> {
    let chunks = Vec::from_iter(bytes.chunks(50).map(Bytes::copy_from_slice));
    let chunks = stream::iter(chunks).map(Ok::<_, Failure>);
    let memory = MemoryBudget::new(usize::MAX).reservation();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    (runtime.block_on(super::read_report(chunks, memory))).map_err(|failure| failure.message)
}

fn failed_tests(bytes: &[u8]) -> Result<Vec<FailedTest>, String> {
    read_report(bytes).map(|report| report.failed)
}

fn read(xml: &str) -> Vec<(String, String)> {
    let tests = failed_tests(xml.as_bytes()).unwrap().into_iter();
    tests.map(|test| (test.name, test.message)).collect()
}

#[test]
fn each_runner_gives_its_failed_test_and_no_other() {
    for (runner, xml, message) in [
        (
            "surefire",
            r#"<testsuite><testcase name="flaky"><flakyFailure message="once"/></testcase>
                <testcase name="t" classname="a.B"><error message="boom" type="E"><![CDATA[E: boom]]></error><rerunError/></testcase></testsuite>"#,
            "boom",
        ),
        (
            "gradle",
            r#"<testsuite><testcase name="s"><skipped/></testcase><testcase name="t"><failure message="expected: &lt;1&gt;">trace</failure></testcase></testsuite>"#,
            "expected: <1>",
        ),
        (
            "jest",
            "\u{feff}<testsuites><testcase name=\"t\" classname=\"t\"><failure>Error: \u{1b}[2mexpect&#27;[22m\n\nReceived: 2\n    at x (a.js:1:1)</failure></testcase></testsuites>",
            "Error: expect\nReceived: 2",
        ),
        (
            "go",
            "<testsuites><testcase name=\"t\"><failure message=\"Failed\">=== RUN   t\n    a_test.go:9: got 2\n--- FAIL: t (0.00s)</failure></testcase></testsuites>",
            "a_test.go:9: got 2",
        ),
        (
            "nextest",
            r#"<testsuite><testcase name="t"><failure type="test failure"/><system-err>panicked at src/a.rs:1:1</system-err></testcase></testsuite>"#,
            "panicked at src/a.rs:1:1",
        ),
        (
            "node",
            r#"<testsuites><testcase name="later"><skipped type="todo"/><failure message="x"/></testcase><testcase name="t"><failure message="no"/></testcase></testsuites>"#,
            "no",
        ),
        (
            "NUnit",
            r#"<test-run><test-case name="ok" result="Passed"/><test-case name="t" result="Failed"><failure><message>no</message></failure></test-case></test-run>"#,
            "no",
        ),
        (
            "NUnit 2.4",
            r#"<test-results><test-case name="off" executed="False" success="False"/><test-case name="t" executed="True" success="False"><failure><message>no</message></failure></test-case></test-results>"#,
            "no",
        ),
        (
            "NUnit 2.6",
            r#"<test-results><test-case name="unsure" result="Inconclusive" success="False"/><test-case name="t" result="NotRunnable" executed="False"><reason><message>no</message></reason></test-case></test-results>"#,
            "no",
        ),
        (
            "Ant",
            r#"<testsuite name="t"><error message="no" type="java.lang.NoClassDefFoundError"/></testsuite>"#,
            "no",
        ),
        (
            "TRX, aborted",
            r#"<TestRun><UnitTestResult testName="t" outcome="Aborted"/></TestRun>"#,
            "",
        ),
        (
            "xUnit.net",
            r#"<assembly><test name="t" result="Fail"><failure><message>no</message></failure></test></assembly>"#,
            "no",
        ),
        (
            "TRX",
            r#"<TestRun xmlns="urn:x"><UnitTestResult testName="t" outcome="Failed"><Output><ErrorInfo><Message>no</Message></ErrorInfo></Output></UnitTestResult></TestRun>"#,
            "no",
        ),
    ] {
        assert_eq!(read(xml), [("t".into(), message.into())], "{runner}");
    }
}

#[test]
fn a_test_that_passed_on_a_retry_is_flaky_and_one_that_never_did_counts_once() {
    let failed = |name: &str| format!("<testcase name='{name}'><failure/></testcase>");
    let [once, always] = ["once", "always"].map(failed);
    let xml = format!(
        "<all><testsuite>{once}<testcase name='once'/>{always}{always}</testsuite><testsuite><testcase name='always'/></testsuite></all>"
    );
    assert_eq!(read(&xml), [("always".into(), String::new())]);
    assert_eq!(read_report(xml.as_bytes()).unwrap().flaky, ["once"]);
}

#[test]
fn ctest_s_own_report_is_read() {
    let tests = read(include_str!("../../../../../tests/builds/ctest.xml"));
    assert_eq!(tests, [("rounds".into(), "got 1 cent and not 2".into())]);
}

#[test]
fn utf_16_reads_like_utf_8() {
    let xml = "\u{feff}<testsuite><testcase name=\"é\"><failure/></testcase></testsuite>";
    let bytes: Vec<u8> = xml.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(failed_tests(&bytes).unwrap()[0].name, "é");
}

#[test]
fn a_broken_report_is_an_error_and_other_xml_is_no_report() {
    assert!(failed_tests(b"<testsuite><testcase name=").is_err());
    assert!(failed_tests(b"<!DOCTYPE a [<!ENTITY b 'c'>]><testcase name='&b;'/>").is_err());
    assert_eq!(read("<!DOCTYPE report><report/>"), []);
}

#[test]
fn a_failure_is_found_behind_any_amount_of_output() {
    let output = "<system-out>a line of output</system-out>".repeat(1000);
    let long = "a line of output\n".repeat(20_000);
    let xml = format!(
        "<testsuite><testcase name='t'>{output}<system-err>{long}</system-err><failure message='no'>{long}</failure></testcase></testsuite>"
    );
    assert_eq!(read(&xml), [("t".into(), "no".into())]);
}

#[test]
fn failures_past_those_that_are_kept_are_counted() {
    let case = |number| format!("<testcase name='t{number}'><failure message='no'/></testcase>");
    let cases: String = (0..MAX_TRACKED + 7).map(case).collect();
    let report = read_report(format!("<testsuite>{cases}</testsuite>").as_bytes()).unwrap();
    assert_eq!((report.failed.len(), report.untracked), (MAX_TRACKED, 7));
    assert_eq!(
        (&*report.failed[0].name, &*report.failed[0].message),
        ("t0", "no")
    );
}
