//! The failed tests in a report: JUnit's XML as most runners write it, NUnit, xUnit.net, TRX and CTest.

mod case;
mod collect;
#[cfg(test)]
mod tests;

use std::{num::NonZero, sync::LazyLock, thread::available_parallelism};

use bytes::Bytes;
use forgeline_delivery::xml::{Event, Parser};
use forgeline_sdk::Reservation;
use futures_util::{Stream, TryStreamExt};
use regex::bytes::Regex;
use tokio::{sync::Semaphore, task::spawn_blocking};

use self::collect::Collector;
pub(super) use self::collect::MAX_TRACKED;
use crate::{
    failure::{Failure, Result},
    functions::text::in_utf8,
};

pub(super) const MAX_NAME_BYTES: usize = 200;
const MAX_REPORT_BYTES: usize = 16 << 20;
/// What is gathered before a thread is asked to parse it.
const BATCH_BYTES: usize = 256 << 10;
/// No tag that `TEST_TAG` finds is longer.
const MAX_TEST_TAG_BYTES: usize = 16;

static TEST_TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("<(testcase|testsuite|test-case|test |UnitTestResult|Test )").expect("it is valid")
});
/// More threads than cores would only take time from those that serve.
static PARSING: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(available_parallelism().map_or(1, NonZero::get)));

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
    /// Failures past those in `failed`, which were only counted.
    pub untracked: usize,
}

#[derive(Default)]
struct Reading {
    parser: Parser,
    collector: Collector,
    fault: Option<String>,
    has_tests: bool,
    /// The end of the last batch, in which a tag may have begun.
    overlap: Vec<u8>,
}

/// Parses it while it arrives, off the runtime's threads. XML of another kind has no tests.
pub(super) async fn read_report<E: Into<Failure> + 'static>(
    chunks: impl Stream<Item = Result<Bytes, E>> + Send + 'static,
    memory: Reservation,
) -> Result<Report> {
    let (mut chunks, _) = in_utf8(chunks).await?;
    let (mut reading, mut length, mut has_ended) = (Box::<Reading>::default(), 0, false);
    while !has_ended {
        let mut batch = Vec::new();
        while batch.len() < BATCH_BYTES && !has_ended {
            match chunks.try_next().await? {
                Some(chunk) => batch.extend_from_slice(&chunk),
                None => has_ended = true,
            }
        }
        length += batch.len();
        if length > MAX_REPORT_BYTES {
            let most = MAX_REPORT_BYTES >> 20;
            return Err(Failure::refused(format!("It is over {most} MiB.")));
        }
        (memory.grow_to(reading.collector.kept_bytes() + 2 * batch.len())).await?;
        let _turn = PARSING.acquire().await;
        let parsed = spawn_blocking(move || {
            reading.push(&batch);
            reading
        });
        reading = (parsed.await).map_err(|_| Failure::unavailable("It could not be parsed."))?;
    }
    (reading.finish())
        .map_err(|fault| Failure::unavailable(format!("It is not readable XML: {fault}.")))
}

impl Reading {
    fn push(&mut self, batch: &[u8]) {
        if !self.has_tests {
            self.overlap.extend_from_slice(batch);
            self.has_tests = TEST_TAG.is_match(&self.overlap);
            self.overlap = batch[batch.len().saturating_sub(MAX_TEST_TAG_BYTES)..].to_vec();
        }
        if self.fault.is_none() {
            let mut hear = |event: Event<'_>| self.collector.hear(event);
            self.fault = self.parser.push(batch, &mut hear).err();
        }
    }

    fn finish(self) -> Result<Report, String> {
        match self.fault.or(self.parser.finish().err()) {
            _ if !self.has_tests => Ok(Report::default()),
            Some(fault) => Err(fault),
            None => Ok(self.collector.finish()),
        }
    }
}
