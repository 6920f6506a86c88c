//! The trends in a few sentences, and the calls to make after them.

use std::sync::Arc;

use forgeline_delivery::{model::Run, trend::MIN_RUNS};
use serde_json::json;

use super::{
    jobs::{JobState, JobTrend, Moved, Timing, Trend},
    letter,
    recurring::{TestState, TestTrend},
};
use crate::functions::{
    dates::Dates,
    question::{Next, counted, listed},
};

const MAX_NAMED: usize = 3;

pub(super) fn of(
    pipeline: &str,
    runs: &[Arc<Run>],
    dates: &Dates,
    jobs: &[JobTrend],
    tests: &[TestTrend],
) -> String {
    if runs.is_empty() {
        return match dates.span.is_unbounded() {
            true => format!("{pipeline} has never run."),
            false => format!("No run of {pipeline} started{}.", dates.phrase()),
        };
    }
    let mut sentences = vec![format!(
        "{pipeline}, {}{}: {}.",
        counted(runs.len(), "run"),
        dates.phrase(),
        tally(runs)
    )];
    if runs.len() < MIN_RUNS {
        sentences.push(format!(
            "That is too few to support a claim, which takes {MIN_RUNS}."
        ));
        let flipped = jobs.iter().filter(|job| job.flips > 0).map(|job| &job.job);
        sentences.extend(labelled(
            "Seen to pass and fail on the same revisions",
            flipped,
        ));
        return sentences.join(" ");
    }
    let in_state = |state| jobs.iter().filter(move |job| job.state == state);
    let since = |job: &JobTrend| job.failing_since.unwrap_or_default();
    let broken = in_state(JobState::Broken).map(|job| {
        // Its first failure may lie before the runs that were read.
        let or_before = if job.passed == 0 && runs[0].counter > 1 {
            " or before"
        } else {
            ""
        };
        format!(
            "{} since run {}{or_before}{}",
            job.job,
            since(job),
            with_tests(job, tests, TestState::Broken)
        )
    });
    let flaky = in_state(JobState::Flaky).map(|job| {
        let (flips, tests) = (
            counted(job.flips, "flip"),
            with_tests(job, tests, TestState::Flaky),
        );
        format!("{} with {flips} on the same revisions{tests}", job.job)
    });
    let failing =
        in_state(JobState::Failing).map(|job| format!("{} in run {}", job.job, since(job)));
    let agents = jobs.iter().filter_map(|job| {
        let it = job
            .agents
            .iter()
            .flatten()
            .find(|it| it.suspect.is_some())?;
        Some(format!(
            "{} failed {} of {} times on {}",
            job.job, it.failed, it.ran, it.agent
        ))
    });
    let moved = |trend: Trend, timing: fn(&JobTrend) -> &Option<Timing>| {
        jobs.iter().filter_map(move |job| {
            let moved = timing(job)
                .as_ref()
                .filter(|it| it.trend == trend)?
                .moved
                .as_ref()?;
            Some(format!("{} {}", job.job, movement(moved)))
        })
    };
    let findings = [
        labelled("Broken", broken),
        labelled("Flaky", flaky),
        labelled("Failed the last time", failing),
        labelled("An agent stands out", agents),
        labelled("Slower", moved(Trend::Slower, |job| &job.run_time)),
        labelled(
            "Queued for longer",
            moved(Trend::Slower, |job| &job.queue_time),
        ),
        labelled("Faster", moved(Trend::Faster, |job| &job.run_time)),
    ];
    sentences.extend(findings.into_iter().flatten());
    if jobs.iter().all(|job| job.flips == 0) {
        sentences.push("No job flipped on the same revisions.".to_owned());
    }
    let trends = || {
        jobs.iter()
            .filter_map(|job| Some(job.run_time.as_ref()?.trend))
    };
    if trends().all(|trend| trend == Trend::TooFewSamples) {
        sentences.push("Too few runs passed to say whether times have moved.".to_owned());
    } else if trends().all(|trend| !matches!(trend, Trend::Slower | Trend::Faster)) {
        sentences.push("No run time has clearly moved.".to_owned());
    }
    sentences.extend(labelled(
        "Too few runs to judge",
        in_state(JobState::TooFewRuns).map(|job| &job.job),
    ));
    sentences.join(" ")
}

fn tally(runs: &[Arc<Run>]) -> String {
    let kinds = [
        ('P', "passed"),
        ('R', "passed with a stage rerun"),
        ('F', "failed"),
        ('C', "cancelled"),
        ('W', "waiting before a later stage"),
        ('B', "under way"),
        ('?', "unknown"),
    ];
    let counts = kinds.into_iter().filter_map(|(kind, words)| {
        let count = runs.iter().filter(|run| letter(run) == kind).count();
        (count > 0).then(|| format!("{count} {words}"))
    });
    listed(counts, kinds.len())
}

fn labelled(label: &str, items: impl Iterator<Item = impl std::fmt::Display>) -> Option<String> {
    let items = Some(listed(items, MAX_NAMED)).filter(|it| !it.is_empty())?;
    Some(format!("{label}: {items}."))
}

fn with_tests(job: &JobTrend, tests: &[TestTrend], state: TestState) -> String {
    let own = tests
        .iter()
        .filter(|test| test.job == job.job && test.state == state);
    match listed(own.map(|test| &test.name), 1) {
        none if none.is_empty() => none,
        names => format!(" ({names})"),
    }
}

fn movement(moved: &Moved) -> String {
    let when = match (moved.gradual, moved.after_run) {
        (Some(_), _) => "gradually".to_owned(),
        (None, Some(after)) => {
            format!("since one of the runs {} to {}", after + 1, moved.since_run)
        }
        (None, None) => format!("since run {}", moved.since_run),
    };
    format!("from {} s to {} s {when}", moved.from, moved.to)
}

pub(super) fn next(pipeline: &str, jobs: &[JobTrend]) -> Vec<Next> {
    let failed = jobs
        .iter()
        .filter(|job| job.state <= JobState::Failing)
        .filter_map(|job| {
            let arguments = json!({ "name": job.last_failure.as_ref()? });
            Some(Next::new(
                "diagnose_pipeline",
                arguments,
                format!("The last failure of {}.", job.job),
            ))
        });
    let slower = jobs.iter().filter_map(|job| {
        let moved = job.run_time.as_ref()?.moved.as_ref();
        let moved = moved.filter(|it| it.to > it.from && it.gradual.is_none())?;
        let from = moved.after_run.unwrap_or(moved.since_run - 1);
        let arguments = json!({ "name": pipeline, "from": from, "to": moved.since_run });
        Some(Next::new(
            "compare_runs",
            arguments,
            format!("What changed when {} got slower.", job.job),
        ))
    });
    failed.take(2).chain(slower.take(2)).collect()
}
