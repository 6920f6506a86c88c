//! What one test's element says, in any of the formats.

use std::{borrow::Cow, sync::LazyLock};

use forgeline_delivery::xml::{Tag, Text};
use regex::Regex;

use super::{FailedTest, MAX_NAME_BYTES};
use crate::functions::{change::excerpt, diagnose::console::pattern};

const MAX_DETAIL_BYTES: usize = 4000;

/// Runners copy colours and control characters from a test's output, though XML forbids them.
static FORBIDDEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(\x1b|#x1B)(\[[0-9;]*m)?|[\x00-\x08\x0b\x0c\x0e-\x1f]"));

/// The elements that can be a test.
pub(super) const CASES: [&str; 5] = ["testcase", "test-case", "test", "UnitTestResult", "Test"];
/// The children that decide how a test ended.
pub(super) const OUTCOMES: [&str; 5] =
    ["failure", "error", "skipped", "flakyFailure", "flakyError"];

pub(super) struct Element {
    pub tag: Tag<'static>,
    pub texts: Vec<Text<'static>>,
    pub children: Vec<Element>,
}

impl Element {
    pub fn child(&self, names: &[&str]) -> Option<&Self> {
        (self.children.iter()).find(|it| names.contains(&it.tag.name()))
    }

    /// The first inside it, at any depth.
    fn find(&self, is_wanted: &dyn Fn(&Tag<'_>) -> bool) -> Option<&Self> {
        self.children
            .iter()
            .find_map(|child| match is_wanted(&child.tag) {
                true => Some(child),
                false => child.find(is_wanted),
            })
    }

    fn attribute(&self, name: &str) -> Option<String> {
        Some(
            FORBIDDEN
                .replace_all(&self.tag.attribute(name)?, "")
                .into_owned(),
        )
    }

    fn text(&self) -> String {
        let text: String = self.texts.iter().map(Text::decoded).collect();
        FORBIDDEN.replace_all(&text, "").trim().to_owned()
    }

    fn text_inside(&self, names: &[&str]) -> String {
        let found = self.find(&|tag| names.contains(&tag.name()));
        found.map(Self::text).unwrap_or_default()
    }

    /// Surefire and nextest put a failed attempt inside the case that passed.
    pub fn has_flaky_attempt(&self) -> bool {
        self.child(&["flakyFailure", "flakyError"]).is_some()
    }

    /// `None` for a test that did not run, and for other elements.
    pub fn has_failed(&self) -> Option<bool> {
        let has = |name: &str| self.child(&[name]).is_some();
        let name = match self.tag.name() {
            // Node writes both for a test that is marked as still to do.
            "testcase" if has("skipped") => return None,
            "testcase" => return Some(has("failure") || has("error")),
            // Ant puts it there when a class does not load.
            "testsuite" => return has("error").then_some(true),
            name => CASES.into_iter().find(|case| *case == name)?,
        };
        let mut outcomes = ["result", "outcome", "Status", "success"].into_iter();
        let Some(outcome) = outcomes.find_map(|it| self.tag.attribute(it)) else {
            return (name == "test-case").then(|| has("failure"));
        };
        match outcome.to_ascii_lowercase().as_str() {
            "passed" | "pass" | "success" | "true" => Some(false),
            "failed" | "failure" | "fail" | "error" | "timeout" | "aborted" | "invalid" => {
                Some(true)
            }
            // In TRX it is a kind of test that this runner cannot run.
            "notrunnable" => (name == "test-case").then_some(true),
            "false" => (self.tag.attribute("executed").as_deref() != Some("False")).then_some(true),
            _ => None,
        }
    }

    /// What the attempts of one test in one suite share.
    pub fn identity(&self) -> Option<[Option<Cow<'_, str>>; 4]> {
        let names = ["name", "classname", "file", "line"].map(|it| self.tag.attribute(it));
        (names[0].is_some() && self.tag.name() == "testcase").then_some(names)
    }

    /// With its name and suite alone.
    pub fn named(&self) -> FailedTest {
        let name = self
            .attribute("name")
            .or_else(|| self.attribute("testName"));
        let name = name.unwrap_or_else(|| self.text_inside(&["Name"]));
        let (name, suite) = (name.trim(), self.attribute("classname"));
        let suite = suite.as_deref().map(str::trim);
        FailedTest {
            name: excerpt(name, MAX_NAME_BYTES),
            suite: (suite.filter(|suite| !name.contains(suite)))
                .map(|suite| excerpt(suite, MAX_NAME_BYTES)),
            message: String::new(),
            detail: String::new(),
            is_only_parent: false,
        }
    }

    pub fn described(&self) -> FailedTest {
        let (message, trace) = match (self.tag.name(), self.child(&["failure", "error"])) {
            ("testcase" | "testsuite", Some(failure)) => {
                let message = failure.attribute("message").unwrap_or_default();
                match failure.text() {
                    trace if trace.is_empty() => (message, self.text_inside(&["system-err"])),
                    trace => (message, trace),
                }
            }
            ("Test", _) => (String::new(), self.ctest_output()),
            _ => (
                self.text_inside(&["message", "Message"]),
                self.text_inside(&["stack-trace", "StackTrace"]),
            ),
        };
        // Go's reporters write only "Failed", and jest's nothing.
        let says_little = matches!(message.trim(), "" | "Failed" | "failed") && !trace.is_empty();
        let file = self.attribute("file").unwrap_or_default();
        FailedTest {
            message: gist(if says_little { &trace } else { &message }),
            detail: excerpt(&format!("{file}\n{trace}"), MAX_DETAIL_BYTES),
            ..self.named()
        }
    }

    /// CTest may compress a test's output, and then only the way that it ended can be read.
    fn ctest_output(&self) -> String {
        let value = |is_wanted: fn(&Tag<'_>) -> bool| {
            let value = self.find(&is_wanted)?.children.first()?;
            Some(value.text()).filter(|it| !it.is_empty() && value.attribute("encoding").is_none())
        };
        let exit_code = || value(|it| it.attribute("name").as_deref() == Some("Exit Code"));
        (value(|it| it.name() == "Measurement").or_else(exit_code)).unwrap_or_default()
    }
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
