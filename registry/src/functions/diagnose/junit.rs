//! The failed tests in a report: JUnit's XML as most runners write it, NUnit, xUnit.net, TRX and CTest.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use regex::Regex;
use roxmltree::{Document, Node, NodeId};

use super::console::pattern;
use crate::functions::change::excerpt;

pub(super) const MAX_NAME_BYTES: usize = 200;
const MAX_DETAIL_BYTES: usize = 4000;
/// Of attributes on one element, and of namespace prefixes. The parser compares them pair by pair.
const MAX_NAMES: usize = 100;

/// Runners copy control characters from a test's output, though XML forbids them.
static FORBIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(\x1b|&#27;|&#x0*1[bB];|#x1B)(\[[0-9;]*m)?|[\x00-\x08\x0b\x0c\x0e-\x1f]|&#([0-8]|1[124-9]|2[0-9]|3[01]|x0*([0-8bBcCeEfF]|1[0-9a-fA-F]));",
    )
});

#[derive(Clone, Debug, PartialEq)]
pub(super) struct FailedTest {
    pub name: String,
    /// Its class, module or package.
    pub suite: Option<String>,
    pub message: String,
    /// The stack trace, and the test's file where the report names it.
    pub detail: String,
    /// In Go a test fails, with nothing to say, when one of its subtests does.
    pub is_only_parent: bool,
}

impl FailedTest {
    pub fn is(&self, other: &Self) -> bool {
        (&self.suite, &self.name) == (&other.suite, &other.name)
    }
}

#[derive(Debug, Default)]
pub(super) struct Report {
    pub failed: Vec<FailedTest>,
    /// The names of tests that failed, and then passed on a retry.
    pub flaky: Vec<String>,
}

/// XML of another kind has no tests.
pub(super) fn read_report(bytes: &[u8]) -> Result<Report, String> {
    let text = decoded(bytes);
    if ![
        "<testcase",
        "<testsuite",
        "<test-case",
        "<test ",
        "<UnitTestResult",
        "<Test ",
    ]
    .iter()
    .any(|tag| text.contains(tag))
    {
        return Ok(Report::default());
    }
    let text = FORBIDDEN.replace_all(text.trim_start_matches('\u{feff}').trim_start(), "");
    if has_too_many_names(&text) {
        return Err(format!(
            "it has over {MAX_NAMES} attributes on one element, or as many namespaces"
        ));
    }
    let document = Document::parse(&text).map_err(|error| error.to_string())?;
    let cases = (document.descendants()).filter_map(|case| Some((case, has_failed(case)?)));
    let last_attempts: HashMap<_, _> = (cases.clone())
        .filter_map(|(case, failed)| Some((identity(case)?, (case.id(), failed))))
        .collect();
    let (mut tests, mut flaky) = (Vec::new(), Vec::new());
    for (case, failed) in cases {
        match identity(case).map(|it| last_attempts[&it]) {
            Some((_, false)) if failed || case.children().any(is_flaky_attempt) => {
                flaky.push(described(case).name)
            }
            Some((last, true)) if last != case.id() => {}
            _ if failed => tests.push(described(case)),
            _ => {}
        }
    }
    flaky.dedup();
    let parents = tests.iter().filter_map(|it| it.name.rsplit_once('/'));
    let parents: HashSet<String> = parents.map(|(parent, _)| parent.to_owned()).collect();
    for test in &mut tests {
        test.is_only_parent = parents.contains(&test.name) && test.detail.trim().is_empty();
    }
    tests.sort_by_key(|test| test.is_only_parent);
    Ok(Report {
        failed: tests,
        flaky,
    })
}

/// Surefire and nextest put a failed attempt inside the case that passed.
fn is_flaky_attempt(node: Node<'_, '_>) -> bool {
    node.has_tag_name("flakyFailure") || node.has_tag_name("flakyError")
}

fn has_too_many_names(xml: &str) -> bool {
    let mut prefixes = HashSet::new();
    // No value holds a `<`, so each piece begins with a whole tag.
    let mut tags = xml
        .split('<')
        .filter(|tag| !tag.starts_with(['!', '?', '/']));
    tags.any(|tag| {
        let names =
            attribute_names(tag).inspect(|name| prefixes.extend(name.strip_prefix("xmlns:")));
        names.count() > MAX_NAMES || prefixes.len() > MAX_NAMES
    })
}

fn attribute_names(mut tag: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (before, value) = tag.split_at(tag.find(['"', '\'', '>'])?);
        let quote = value.chars().next().filter(|first| *first != '>')?;
        tag = value[1..].split_once(quote)?.1;
        before
            .trim_end()
            .strip_suffix('=')?
            .split_ascii_whitespace()
            .next_back()
    })
}

fn decoded(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return String::from_utf8_lossy(bytes),
    };
    let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units).into()
}

/// Whether a test of any format failed. `None` for one that did not run, and for other elements.
fn has_failed(case: Node<'_, '_>) -> Option<bool> {
    let has = |tag: &str| case.children().any(|it| it.has_tag_name(tag));
    let outcome = ["result", "outcome", "Status", "success"]
        .into_iter()
        .find_map(|it| case.attribute(it));
    match (case.tag_name().name(), outcome) {
        // Node writes both for a test that is marked as still to do.
        ("testcase", _) if has("skipped") => None,
        ("testcase", _) => Some(has("failure") || has("error")),
        // Ant puts it there when a class does not load.
        ("testsuite", _) => has("error").then_some(true),
        ("test-case", None) => Some(has("failure")),
        ("test-case" | "test" | "UnitTestResult" | "Test", Some(outcome)) => {
            match outcome.to_ascii_lowercase().as_str() {
                "passed" | "pass" | "success" | "true" => Some(false),
                "failed" | "failure" | "fail" | "error" | "timeout" | "aborted" | "invalid" => {
                    Some(true)
                }
                // In TRX it is a kind of test that this runner cannot run.
                "notrunnable" => case.has_tag_name("test-case").then_some(true),
                "false" => (case.attribute("executed") != Some("False")).then_some(true),
                _ => None,
            }
        }
        _ => None,
    }
}

/// What the attempts of one test share.
fn identity<'a>(case: Node<'a, '_>) -> Option<(NodeId, [Option<&'a str>; 4])> {
    let names = ["name", "classname", "file", "line"].map(|it| case.attribute(it));
    (names[0].is_some() && case.has_tag_name("testcase")).then_some((case.parent()?.id(), names))
}

fn described(case: Node<'_, '_>) -> FailedTest {
    let inside = |names: &[&str]| {
        let mut nodes = case.descendants().take(100);
        let node = nodes.find(|node| names.contains(&node.tag_name().name()));
        node.map(text_of).unwrap_or_default()
    };
    let mut children = case.children();
    let failure = children.find(|it| it.has_tag_name("failure") || it.has_tag_name("error"));
    let (message, trace) = match (case.tag_name().name(), failure) {
        ("testcase" | "testsuite", Some(failure)) => {
            let message = failure.attribute("message").unwrap_or_default().to_owned();
            match text_of(failure) {
                trace if trace.is_empty() => (message, inside(&["system-err"])),
                trace => (message, trace),
            }
        }
        ("Test", _) => (String::new(), ctest_output(case)),
        _ => (
            inside(&["message", "Message"]),
            inside(&["stack-trace", "StackTrace"]),
        ),
    };
    let named_inside = inside(&["Name"]);
    let name = case.attribute("name").or(case.attribute("testName"));
    let name = name.unwrap_or(&named_inside).trim();
    let suite = case.attribute("classname").map(str::trim);
    // Go's reporters write only "Failed", and jest's nothing.
    let says_little = matches!(message.trim(), "" | "Failed" | "failed") && !trace.is_empty();
    let file = case.attribute("file").unwrap_or_default();
    FailedTest {
        name: excerpt(name, MAX_NAME_BYTES),
        suite: (suite.filter(|suite| !name.contains(suite)))
            .map(|suite| excerpt(suite, MAX_NAME_BYTES)),
        message: gist(if says_little { &trace } else { &message }),
        detail: excerpt(&format!("{file}\n{trace}"), MAX_DETAIL_BYTES),
        is_only_parent: false,
    }
}

/// CTest may compress a test's output, and then only the way that it ended can be read.
fn ctest_output(test: Node<'_, '_>) -> String {
    let value = |is_wanted: fn(&Node<'_, '_>) -> bool| {
        let value = test.descendants().find(is_wanted)?.first_element_child()?;
        Some(text_of(value)).filter(|text| !text.is_empty() && !value.has_attribute("encoding"))
    };
    let output = value(|it| it.has_tag_name("Measurement"));
    (output.or_else(|| value(|it| it.attribute("name") == Some("Exit Code")))).unwrap_or_default()
}

fn text_of(node: Node<'_, '_>) -> String {
    let parts = node.children().filter(Node::is_text);
    let text: String = parts.filter_map(|part| part.text()).collect();
    text.trim().to_owned()
}

/// The first lines that say something.
fn gist(text: &str) -> String {
    let is_noise = |line: &str| {
        ["=== ", "--- FAIL", "at "]
            .iter()
            .any(|it| line.starts_with(it))
    };
    let lines = text.lines().map(str::trim);
    let lines = lines.filter(|line| !line.is_empty() && !is_noise(line));
    excerpt(&lines.take(4).collect::<Vec<_>>().join("\n"), 600)
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let tests = read(include_str!("../../../../tests/builds/ctest.xml"));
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
    fn a_report_that_would_take_minutes_to_parse_is_refused() {
        let many = |form: &str| -> String {
            (0..=MAX_NAMES)
                .map(|n| form.replace('N', &n.to_string()))
                .collect()
        };
        for xml in [
            format!("<testcase{}/>", many(" aN='>'")),
            format!("<testcase>{}</testcase>", many("<a xmlns:pN='u'/>")),
        ] {
            assert!(
                failed_tests(xml.as_bytes())
                    .unwrap_err()
                    .contains("over 100")
            );
        }
        assert_eq!(
            read(&format!("<testcase>{}</testcase>", many(" aN='1'"))),
            []
        );
    }
}
