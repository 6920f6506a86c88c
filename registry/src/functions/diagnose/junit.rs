//! The failed tests in a report: JUnit's XML as most runners write it, NUnit, xUnit.net and TRX.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;
use roxmltree::{Document, Node};

use super::console::pattern;
use crate::functions::change::excerpt;

const MOST_NAME_BYTES: usize = 200;
const MOST_DETAIL_BYTES: usize = 4000;
/// Of attributes on one element, and of namespace prefixes. The parser compares them pair by pair.
const MOST_NAMES: usize = 100;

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
}

impl FailedTest {
    pub fn is(&self, other: &Self) -> bool {
        (&self.suite, &self.name) == (&other.suite, &other.name)
    }
}

/// XML of another kind has none.
pub(super) fn failed_tests(bytes: &[u8]) -> Result<Vec<FailedTest>, String> {
    let text = decoded(bytes);
    if !["<testcase", "<test-case", "<test ", "<UnitTestResult"]
        .iter()
        .any(|tag| text.contains(tag))
    {
        return Ok(Vec::new());
    }
    let text = FORBIDDEN.replace_all(text.trim_start_matches('\u{feff}').trim_start(), "");
    if has_too_many_names(&text) {
        return Err(format!(
            "it has over {MOST_NAMES} attributes on one element, or as many namespaces"
        ));
    }
    let document = Document::parse(&text).map_err(|error| error.to_string())?;
    let mut tests: Vec<FailedTest> = document.descendants().filter_map(failed_test).collect();
    // In Go a test fails, with nothing to say, when one of its subtests does.
    let parents = tests.iter().filter_map(|it| it.name.rsplit_once('/'));
    let parents: HashSet<String> = parents.map(|(parent, _)| parent.to_owned()).collect();
    tests.retain(|it| !(parents.contains(&it.name) && it.detail.trim().is_empty()));
    Ok(tests)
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
        names.count() > MOST_NAMES || prefixes.len() > MOST_NAMES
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

fn failed_test(case: Node<'_, '_>) -> Option<FailedTest> {
    let inside = |names: &[&str]| {
        let mut nodes = case.descendants().take(100);
        let node = nodes.find(|node| names.contains(&node.tag_name().name()));
        node.map(text_of).unwrap_or_default()
    };
    let outcome = || case.attribute("result").or(case.attribute("outcome"));
    let (message, trace) = match case.tag_name().name() {
        // Node writes both for a test that is marked as still to do.
        "testcase" if case.children().any(|it| it.has_tag_name("skipped")) => return None,
        "testcase" => {
            let mut children = case.children();
            let failure =
                children.find(|it| it.has_tag_name("failure") || it.has_tag_name("error"))?;
            let message = failure.attribute("message").unwrap_or_default().to_owned();
            match text_of(failure) {
                trace if trace.is_empty() => (message, inside(&["system-err"])),
                trace => (message, trace),
            }
        }
        "test-case" | "test" | "UnitTestResult"
            if matches!(
                outcome()?,
                "Failed" | "Failure" | "Fail" | "Error" | "Timeout"
            ) =>
        {
            (
                inside(&["message", "Message"]),
                inside(&["stack-trace", "StackTrace"]),
            )
        }
        _ => return None,
    };
    let name = case.attribute("name").or(case.attribute("testName"));
    let name = name.unwrap_or_default().trim();
    let suite = case.attribute("classname").map(str::trim);
    // Go's reporters write only "Failed", and jest's nothing.
    let says_little = matches!(message.trim(), "" | "Failed" | "failed") && !trace.is_empty();
    let file = case.attribute("file").unwrap_or_default();
    Some(FailedTest {
        name: excerpt(name, MOST_NAME_BYTES),
        suite: (suite.filter(|suite| !name.contains(suite)))
            .map(|suite| excerpt(suite, MOST_NAME_BYTES)),
        message: gist(if says_little { &trace } else { &message }),
        detail: excerpt(&format!("{file}\n{trace}"), MOST_DETAIL_BYTES),
    })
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
            (0..=MOST_NAMES)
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
