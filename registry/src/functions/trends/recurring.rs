//! The tests that fail again and again.

use std::cmp::Reverse;

use forgeline_delivery::{
    Reader, in_parallel,
    trend::{Execution, Health, JobSeries},
};
use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::Serialize;

use crate::functions::diagnose::flaked::{TestFailures, TestId, failed_tests};

/// Shared among the jobs. Each costs a log, a list of artifacts and its reports.
const MAX_FAILURES_READ: usize = 40;
const MAX_RUNS_NAMED: usize = 5;

/// `broken`: it failed in each of its job's last runs. `flaky`: it failed where the same revisions also passed. `recurring`: neither is shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum TestState {
    Broken,
    Flaky,
    Recurring,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct TestTrend {
    pub name: String,
    suite: Option<String>,
    pub job: String,
    pub state: TestState,
    /// Among the failures that were read.
    failures: usize,
    /// The latest in which it failed.
    runs: Vec<i64>,
}

/// The tests, the worst first, and the number of job failures that were read for them.
pub(super) async fn tests(reader: &Reader, jobs: &[JobSeries]) -> (Vec<TestTrend>, usize) {
    let wanted: Vec<_> = jobs.iter().map(telling_failures).collect();
    // In turns, so that one broken job does not use up the reads.
    let turns = (0..MAX_FAILURES_READ).flat_map(|turn| {
        let having = wanted
            .iter()
            .enumerate()
            .filter(move |(_, failures)| turn < failures.len());
        having.map(|(job, _)| job)
    });
    let turns: Vec<usize> = turns.take(MAX_FAILURES_READ).collect();
    let reads = jobs
        .iter()
        .zip(&wanted)
        .enumerate()
        .map(|(at, (job, failures))| {
            let share = turns.iter().filter(|turn| **turn == at).count();
            failed_tests(reader, job, &failures[..share])
        });
    let found = in_parallel(reads).await;
    let read = found.iter().map(Vec::len).sum();
    let mut tests: Vec<TestTrend> = jobs
        .iter()
        .zip(found)
        .flat_map(|(job, found)| of_job(job, found))
        .collect();
    tests.sort_by_key(|test| (test.state, Reverse(test.failures)));
    (tests, read)
}

/// The newest first, but the last two and the flakes before the others.
fn telling_failures(job: &JobSeries) -> Vec<&Execution> {
    let flakes = flakes(job);
    let mut failures: Vec<&Execution> = job.failures().rev().filter(|_| !job.is_removed).collect();
    if let Some(older) = failures.get_mut(2..) {
        older.sort_by_key(|it| !flakes.contains(&key(it)));
    }
    failures
}

fn key(execution: &Execution) -> (i64, i64) {
    (execution.run.counter, execution.attempt)
}

fn flakes(job: &JobSeries) -> Vec<(i64, i64)> {
    job.flips()
        .into_iter()
        .flat_map(|flip| flip.failures)
        .map(key)
        .collect()
}

fn of_job(job: &JobSeries, mut found: Vec<TestFailures<'_>>) -> Vec<TestTrend> {
    found.sort_by_key(|it| key(it.execution));
    let flakes = flakes(job);
    let is_broken = matches!(job.health(), Health::Broken { .. });
    let streak: Vec<_> = job.red_streak().into_iter().map(key).collect();
    let mut all: IndexSet<TestId> = found.iter().flat_map(|it| it.failed.clone()).collect();
    for name in found.iter().flat_map(|it| &it.retried) {
        if all.iter().all(|known| known.name != *name) {
            all.insert(TestId {
                name: name.clone(),
                suite: None,
            });
        }
    }
    let trend = |test: TestId| {
        let was_retried = |it: &TestFailures<'_>| it.retried.contains(&test.name);
        let own: Vec<_> = found
            .iter()
            .filter(|it| it.failed.contains(&test) || was_retried(it))
            .collect();
        let has_flaked = own
            .iter()
            .any(|it| was_retried(it) || flakes.contains(&key(it.execution)));
        let in_streak = found
            .iter()
            .rev()
            .filter(|it| streak.contains(&key(it.execution)));
        let mut lately: Vec<i64> = (in_streak.clone().take_while(|it| it.failed.contains(&test)))
            .map(|it| it.execution.run.counter)
            .collect();
        let fills_streak = lately.len() == in_streak.count();
        lately.dedup();
        let state = match has_flaked {
            _ if is_broken && lately.len() > 1 && (fills_streak || !has_flaked) => {
                TestState::Broken
            }
            true => TestState::Flaky,
            false => TestState::Recurring,
        };
        let mut runs: Vec<i64> = own.iter().map(|it| it.execution.run.counter).collect();
        runs.dedup();
        runs.drain(..runs.len().saturating_sub(MAX_RUNS_NAMED));
        (has_flaked || runs.len() > 1).then(|| TestTrend {
            job: format!("{}/{}", job.stage, job.name),
            failures: own.len(),
            name: test.name.clone(),
            suite: test.suite.clone(),
            state,
            runs,
        })
    };
    all.into_iter().filter_map(trend).collect()
}
