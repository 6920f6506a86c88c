//! The tests that failed in a job's earlier executions, and which of them have flaked.

use forgeline_delivery::{
    Gaps, Reader, in_parallel,
    trend::{Execution, JobSeries},
};

use super::{
    Finding,
    evidence::{Evidence, Job},
    junit::FailedTest,
};
use crate::functions::question::listed;

const MAX_REPORTS: usize = 8;
/// What a diagnosis spends on the past of its failed tests.
const MAX_RUNS_BACK: usize = 50;
const MAX_FLAKES_READ: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TestId {
    pub name: String,
    pub suite: Option<String>,
}

/// The tests of one failed execution.
pub(crate) struct TestFailures<'a> {
    pub execution: &'a Execution,
    pub failed: Vec<TestId>,
    /// The names of those that passed on the runner's own retry.
    pub retried: Vec<String>,
}

/// A test that fails now, and the runs in which it failed though its job passed on the same revisions.
pub(super) struct Flaked {
    pub test: TestId,
    pub runs: Vec<i64>,
}

/// Reads some failures of one job. One of which nothing could be read is left out, with a gap.
pub(crate) async fn failed_tests<'a>(
    reader: &Reader,
    series: &JobSeries,
    failures: &[&'a Execution],
) -> Vec<TestFailures<'a>> {
    let read = async |execution: &Execution| {
        let job = Job {
            run: execution.run.clone(),
            stage: series.stage.clone(),
            attempt: execution.attempt,
            name: execution.job.name.clone(),
            was_cancelled: false,
        };
        let gaps = Gaps::default();
        let evidence = job.evidence(reader, &gaps, MAX_REPORTS).await;
        let subject = format!(
            "Some earlier test results of {}/{}",
            series.stage, series.name
        );
        let gaps = gaps.take();
        if let Some(gap) = gaps.first() {
            reader.gaps.note(subject, &gap.reason);
        }
        (gaps.is_empty() || evidence.failed_test_count() > 0).then_some(evidence)
    };
    let mut found: Vec<Option<Evidence>> = in_parallel(failures.iter().map(|it| read(it))).await;
    let pass = series.results().rfind(|it| it.job.has_passed());
    if let Some(pass) = pass.filter(|_| found.iter().flatten().any(Evidence::has_unnamed_tests))
        && let Some(passed) = read(pass).await
    {
        (found.iter_mut().flatten()).for_each(|it| it.forget_tolerated(&passed));
    }
    let found = failures
        .iter()
        .zip(found)
        .filter_map(|(execution, evidence)| {
            let evidence = evidence?;
            Some(TestFailures {
                execution,
                failed: ids(&evidence),
                retried: evidence.flaky_tests,
            })
        });
    found.collect()
}

fn ids(evidence: &Evidence) -> Vec<TestId> {
    let tests = evidence.failed_tests().into_iter();
    tests
        .map(|it| TestId {
            name: it.name,
            suite: it.suite,
        })
        .collect()
}

/// Those of the failed tests that have flaked in the runs before, or in this run's earlier attempts.
pub(super) async fn before(reader: &Reader, findings: &[Finding]) -> Vec<Flaked> {
    let with_tests = findings
        .iter()
        .filter(|it| it.evidence.failed_test_count() > 0);
    let with_tests: Vec<&Finding> = with_tests.collect();
    let Some(first) = with_tests.first() else {
        return Vec::new();
    };
    let mut runs = vec![first.job.run.clone()];
    while let Some(run) = runs.last().filter(|_| runs.len() < MAX_RUNS_BACK) {
        let earlier = reader.before(run).await;
        match reader
            .gaps
            .ok("Whether its tests have flaked before", earlier)
            .flatten()
        {
            Some(earlier) => runs.push(earlier),
            None => break,
        }
    }
    runs.reverse();
    let has_failed = |stage: &str| with_tests.iter().any(|it| it.job.stage == stage);
    let all = JobSeries::read(reader, &runs, &has_failed).await;
    let (mut flaked, mut left) = (Vec::<Flaked>::new(), MAX_FLAKES_READ);
    for Finding { job, evidence, .. } in with_tests {
        let Some(series) = all
            .iter()
            .find(|it| it.stage == job.stage && it.name == job.name)
        else {
            continue;
        };
        let flakes = series
            .flips()
            .into_iter()
            .rev()
            .flat_map(|flip| flip.failures);
        let is_earlier =
            |it: &&Execution| (it.run.counter, it.attempt) < (job.run.counter, job.attempt);
        let flakes: Vec<&Execution> = flakes.filter(is_earlier).take(left).collect();
        left -= flakes.len();
        let past = failed_tests(reader, series, &flakes).await;
        for test in ids(evidence) {
            let then = past.iter().rev().filter(|it| it.failed.contains(&test));
            let mut runs: Vec<i64> = then.map(|it| it.execution.run.counter).collect();
            runs.dedup();
            if !runs.is_empty() && flaked.iter().all(|known| known.test != test) {
                flaked.push(Flaked { test, runs });
            }
        }
    }
    flaked
}

pub(super) fn runs_of(flaked: &[Flaked], test: &FailedTest) -> Option<Vec<i64>> {
    let is_it = |it: &&Flaked| (&it.test.suite, &it.test.name) == (&test.suite, &test.name);
    flaked.iter().find(is_it).map(|it| it.runs.clone())
}

pub(super) fn sentence(flaked: &[Flaked]) -> Option<String> {
    let each = flaked.iter().map(|Flaked { test, runs }| {
        let noun = if runs.len() == 1 { "run" } else { "runs" };
        format!("{} ({noun} {})", test.name, listed(runs, MAX_FLAKES_READ))
    });
    let tests = Some(listed(each, 3)).filter(|it| !it.is_empty())?;
    let has = if flaked.len() == 1 { "has" } else { "have" };
    Some(format!(
        "{tests} {has} flaked before, failing where the same revisions also passed."
    ))
}
