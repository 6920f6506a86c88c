//! What one failed job left behind: its console log and its test reports.

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use forgeline_delivery::{
    Gaps, Reader,
    model::{Locator, Run},
};
use forgeline_sdk::{ErrorKind, gocd::types::ArtifactEntry};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{
    console::{
        Console, Reader as LogReader,
        cause::{Block, Line, Machinery, Output},
    },
    junit::{FailedTest, MAX_NAME_BYTES, MAX_TRACKED, Report, read_report},
};
use crate::{
    failure::{Failure, Result},
    functions::{change::excerpt, question::counted},
};

const MAX_REPORTS_AT_ONCE: usize = 10;
const MAX_TESTS_KEPT: usize = 200;

/// XML that builds commonly publish, and that holds no test results.
const OTHER_XML: [&str; 9] = [
    "pom",
    "coverage",
    "cobertura",
    "jacoco",
    "clover",
    "checkstyle",
    "spotbugs",
    "bom",
    "maven-metadata",
];

/// A job that failed or was cancelled.
#[derive(Clone)]
pub(super) struct Job {
    pub run: Arc<Run>,
    pub stage: String,
    pub attempt: i64,
    pub name: String,
    pub was_cancelled: bool,
}

#[derive(Default)]
pub(super) struct Evidence {
    /// `None` if the log was not read.
    pub console: Option<Console>,
    pub tests: Vec<FailedTest>,
    /// Those that passed on a retry.
    pub flaky_tests: Vec<String>,
    /// With those that were not kept.
    pub test_count: usize,
    /// Whether tests that are not in `tests` may have failed.
    lacks_tests: bool,
}

impl Job {
    pub fn locator(&self) -> Locator {
        let run = Locator::of_run(&self.run.name, self.run.counter);
        run.stage(&self.stage, self.attempt).job(&self.name)
    }

    /// Reads at most `most_reports` reports.
    pub async fn evidence(
        &self,
        reader: &Reader,
        unchecked: &Gaps,
        most_reports: usize,
    ) -> Evidence {
        let locator = self.locator();
        let (console, paths) = tokio::join!(self.console(reader), self.report_paths(reader));
        let console = unchecked.ok(format!("The log of {locator}"), console);
        let paths = unchecked.ok(format!("The test reports of {locator}"), paths);
        let mut paths = paths.unwrap_or_default();
        let is_cut = paths.len() > most_reports;
        if is_cut {
            likeliest_first(&mut paths, console.as_ref());
            let rest = counted(paths.split_off(most_reports).len(), "more XML file");
            unchecked.note(
                format!("{rest} of {locator}"),
                format!("{most_reports} were read, first those that its log names."),
            );
        }
        let mut evidence = Evidence {
            console,
            ..Evidence::default()
        };
        // Each is let go once it is taken in, so that few are in memory at a time.
        let reports = Vec::from_iter(paths.iter().map(|path| self.report(reader, path)));
        let mut reports = stream::iter(reports).buffered(MAX_REPORTS_AT_ONCE);
        let (mut seen, hasher) = (HashSet::new(), RandomState::new());
        let mut has_untracked = false;
        for path in &paths {
            let subject = format!("The report {path} of {locator}");
            let report = reports
                .next()
                .await
                .and_then(|it| unchecked.ok(&subject, it));
            let Report {
                failed,
                flaky,
                untracked,
            } = report.unwrap_or_default();
            evidence
                .flaky_tests
                .extend(flaky.into_iter().take(MAX_TESTS_KEPT));
            // A merged report repeats the tests of the others.
            let mut new = (failed.into_iter())
                .filter(|it| seen.insert(hasher.hash_one((&it.suite, &it.name))));
            let room = MAX_TESTS_KEPT - evidence.tests.len();
            evidence.tests.extend(new.by_ref().take(room));
            evidence.test_count += new.count() + untracked;
            has_untracked |= untracked > 0;
        }
        if has_untracked {
            unchecked.note(
                format!("Whether the count of failed tests in {locator} has retries or repeats"),
                format!("in one report, only the first {MAX_TRACKED} are told apart."),
            );
        }
        if let Some(Console { mask, .. }) = &mut evidence.console {
            for test in &mut evidence.tests {
                for text in [&mut test.name, &mut test.message, &mut test.detail] {
                    *text = mask.text(text).into_owned();
                }
            }
        }
        evidence.test_count += evidence.tests.len();
        evidence.lacks_tests = is_cut || evidence.test_count > MAX_TESTS_KEPT;
        evidence
    }

    pub async fn console(&self, reader: &Reader) -> Result<Console> {
        let gocd = reader.gocd().await?;
        let request = (gocd.get_console_log())
            .pipeline_name(&self.run.name)
            .pipeline_counter(self.run.counter.to_string())
            .stage_name(&self.stage)
            .stage_counter(self.attempt.to_string())
            .job_name(&self.name);
        let mut log = LogReader::default();
        match request.send().await {
            // It was cancelled before an agent took it.
            Err(error) if error.kind() == ErrorKind::NotFound && self.was_cancelled => {}
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let why = "GoCD has none (404). It serves no log that was purged, nor that of a job or stage renamed since.";
                return Err(Failure::not_found(why));
            }
            reply => {
                let mut lines = reply?.into_stream().lines();
                while let Some(line) = lines.try_next().await? {
                    log.push(&line);
                }
            }
        }
        Ok(log.finish(self.was_cancelled))
    }

    async fn report_paths(&self, reader: &Reader) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        if self.was_cancelled {
            return Ok(paths);
        }
        let gocd = reader.gocd().await?;
        let request = (gocd.list_artifacts())
            .pipeline_name(&self.run.name)
            .pipeline_counter(self.run.counter.to_string())
            .stage_name(&self.stage)
            .stage_counter(self.attempt.to_string())
            .job_name(&self.name);
        collect_reports(&request.send().await?.decode().await?, "", &mut paths);
        Ok(paths)
    }

    async fn report(&self, reader: &Reader, path: &str) -> Result<Report> {
        let gocd = reader.gocd().await?;
        let request = (gocd.get_artifact())
            .pipeline_name(&self.run.name)
            .pipeline_counter(self.run.counter.to_string())
            .stage_name(&self.stage)
            .stage_counter(self.attempt.to_string())
            .job_name(&self.name)
            .path(path);
        let reply = request.send().await?;
        let memory = reply.reservation();
        read_report(reply.into_stream(), memory).await
    }
}

fn collect_reports(entries: &[ArtifactEntry], folder: &str, paths: &mut Vec<String>) {
    for entry in entries {
        let path = format!("{folder}{}", entry.name);
        collect_reports(&entry.files, &format!("{path}/"), paths);
        let name = entry.name.to_lowercase();
        let stem = name.strip_suffix(".xml").or(name.strip_suffix(".trx"));
        if entry.type_.as_str() == "file" && stem.is_some_and(|stem| !OTHER_XML.contains(&stem)) {
            paths.push(path);
        }
    }
}

/// Maven and Gradle write a report for each class, and name the failed classes in their output.
fn likeliest_first(paths: &mut [String], console: Option<&Console>) {
    let text = |errors: bool| {
        let sections = console.iter().map(|console| &console.section);
        let lines = sections.flat_map(|it| match errors {
            true => Vec::from_iter(it.output.error_lines()),
            false => Vec::from_iter(it.output.last_lines.iter().map(|line| &**line)),
        });
        lines
            .map(|line| line.text.as_str())
            .collect::<Vec<_>>()
            .join("\n")
    };
    let (errors, last) = (text(true), text(false));
    paths.sort_by_cached_key(|path| {
        let class = path.rsplit(['/', '.', '-']).nth(1).unwrap_or_default();
        let is_in = |text: &str| class.len() > 3 && super::rank::has_word(text, class);
        let lower = path.to_lowercase();
        let is_of_tests = ["test", "junit", "surefire"]
            .iter()
            .any(|it| lower.contains(it));
        (!is_in(&errors), !is_in(&last), !is_of_tests)
    });
}

impl Evidence {
    /// Those of its reports, or else those that its log names.
    pub fn failed_tests(&self) -> Vec<FailedTest> {
        if !self.tests.is_empty() {
            return Vec::from_iter(self.tests.iter().filter(|it| !it.is_only_parent).cloned());
        }
        let described = |block: &Block| {
            let reasons = Vec::from_iter(block.reasons().into_iter().map(Line::body));
            FailedTest {
                name: excerpt(block.test.as_deref().unwrap_or_default(), MAX_NAME_BYTES),
                suite: None,
                message: reasons.join("\n"),
                detail: String::new(),
                is_only_parent: false,
            }
        };
        self.tests_in_log().0.into_iter().map(described).collect()
    }

    pub fn failed_test_count(&self) -> usize {
        match self.test_count {
            0 => self.tests_in_log().1,
            count => count,
        }
    }

    /// A runner that retries prints the failed attempts too, and then only its report is right.
    fn tests_in_log(&self) -> (Vec<&Block>, usize) {
        let output = self.console.as_ref().map(|it| &it.section.output);
        let failed_in_tests = |it: &&Output| it.cause().is_some_and(|it| it.test.is_some());
        let output = output
            .filter(|_| self.flaky_tests.is_empty())
            .filter(failed_in_tests);
        output.map(Output::failed_tests).unwrap_or_default()
    }

    /// A report's failed tests outweigh an outage in the log, which may be one that a test staged.
    pub fn machinery(&self) -> Option<Machinery> {
        let machinery = self.console.as_ref()?.section.machinery();
        machinery.filter(|it| *it != Machinery::Network || self.tests.is_empty())
    }

    /// A report may come from another task than the one that failed, as after `pytest || true`.
    pub fn has_unnamed_tests(&self) -> bool {
        let sections = self.console.iter().map(|console| &console.section);
        let mut lines = sections.flat_map(|it| it.output.kept_lines());
        let names_one = |line: &Line| self.tests.iter().any(|test| line.text.contains(&test.name));
        !self.tests.is_empty() && !lines.any(names_one)
    }

    /// Drops the tests that failed while the job passed.
    pub fn forget_tolerated(&mut self, passed: &Self) {
        let before = self.tests.len();
        (self.tests).retain(|test| !passed.tests.iter().any(|it| it.is(test)));
        self.test_count -= before - self.tests.len();
    }

    /// Whether `earlier` already shows this failure. `None` if either log is missing.
    pub fn is_shown_by(&self, earlier: &Self) -> Option<bool> {
        let (now, then) = self.console.as_ref().zip(earlier.console.as_ref())?;
        // GoCD purges reports before logs.
        if !self.tests.is_empty() && !earlier.tests.is_empty() {
            let failed_then = |test: &FailedTest| earlier.tests.iter().any(|it| it.is(test));
            return Some(match earlier.lacks_tests {
                true => self.tests.iter().any(failed_then),
                false => self.tests.iter().all(failed_then),
            });
        }
        let (phase, now, then) = (now.phase == then.phase, &now.section, &then.section);
        let said_then = |line: &Line| {
            let mut lines = then.output.kept_lines();
            lines.any(|it| alike(&it.text, &line.text))
        };
        let same_words = match now.output.cause() {
            Some(cause) => said_then(cause.head()),
            None => now
                .output
                .quoted()
                .last()
                .is_none_or(|line| said_then(line)),
        };
        Some(phase && now.command == then.command && same_words)
    }
}

/// Equal but for times, counters and hashes.
pub(super) fn alike(a: &str, b: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        let words = text.split(|letter: char| !letter.is_alphanumeric());
        words.filter(|word| !word.is_empty() && !word.contains(|it: char| it.is_ascii_digit()))
    }
    words(a).eq(words(b))
}
