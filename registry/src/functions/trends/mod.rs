//! `get_trends`: how a pipeline's jobs do over many runs.

mod jobs;
mod recurring;
mod verdict;

use std::{collections::HashMap, sync::Arc};

use forgeline_delivery::{
    Reader,
    model::{Locator, Run, State},
    trend::{JobSeries, Times, Window},
};
use schemars::JsonSchema;
use serde::Serialize;

use self::{jobs::JobTrend, recurring::TestTrend};
use super::{
    dates::Dates,
    question::{Next, conclude, counted, offered},
};
use crate::{context::Context, expanded::arguments::GetTrends, failure::Result};

const DEFAULT_RUNS: usize = 50;
/// Also the `max` of the input `runs`.
const MAX_RUNS: usize = 500;
const MAX_TESTS: usize = 8;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Trends {
    verdict: String,
    pipeline: String,
    runs: Option<Runs>,
    /// Those that need attention first.
    jobs: Vec<JobTrend>,
    /// Those that failed more than once, or flaked.
    tests: Vec<TestTrend>,
    /// What the times and the tests were taken from.
    sampled: Option<String>,
    /// What was left out to keep this short.
    omitted: Option<String>,
    unchecked: Vec<String>,
    next: Vec<Next>,
}

#[derive(Serialize, JsonSchema)]
struct Runs {
    count: usize,
    first: i64,
    last: i64,
    first_at: Option<String>,
    last_at: Option<String>,
    /// The zone of plain days, and of these times.
    zone: String,
    /// A letter a run, oldest first: P passed, R passed with a stage rerun, F failed, C cancelled, W waiting, B building, ? unknown.
    strip: String,
}

pub(crate) async fn trends(cx: &Context<'_>, given: GetTrends) -> Result<Trends> {
    let reader = cx.reader();
    let dates = Dates::parse(
        given.since.as_deref(),
        given.until.as_deref(),
        given.zone.as_deref(),
    )?;
    let named = Locator::parse(cx, &given.name)?.pipeline;
    let asked = given.runs.and_then(|runs| usize::try_from(runs).ok());
    let most = asked.unwrap_or(dates.span.since.map_or(DEFAULT_RUNS, |_| MAX_RUNS));
    let Window { runs, is_cut } = Window::read(reader, &named, dates.span, most).await?;
    let pipeline = runs.first().map_or(named, |run| run.name.clone());

    let mut series = JobSeries::read(reader, &runs, &|_| true).await;
    JobSeries::read_agents(reader, &mut series).await;
    let hosts = host_names(reader, &series).await;
    let times = Box::pin(Times::read(reader, &runs, &series)).await;
    let (mut tests, failures_read) = Box::pin(recurring::tests(reader, &series)).await;
    let mut jobs: Vec<JobTrend> = (series.iter())
        .map(|job| JobTrend::of(job, &times.of(job), &runs, &hosts))
        .collect();
    jobs.sort_by_key(JobTrend::urgency);
    cx.total(jobs.len() as u64);

    let failures = series.iter().flat_map(JobSeries::failures).count();
    let (timed, attempts) = times.coverage();
    let mut sampled = format!(
        "Times are from {timed} of {}.",
        counted(attempts, "stage run")
    );
    if failures > 0 {
        sampled += &format!(
            " Tests are from {failures_read} of {}.",
            counted(failures, "job failure")
        );
    }
    let mut verdict = verdict::of(&pipeline, &runs, &dates, &jobs, &tests);
    if is_cut && asked.is_none() && dates.span.since.is_some() {
        verdict += " The span has older runs too; an earlier `until` reaches them.";
    }
    let omitted = tests.split_off(tests.len().min(MAX_TESTS)).len();
    Ok(Trends {
        unchecked: conclude(reader, &mut verdict),
        next: offered(cx, verdict::next(&pipeline, &jobs)),
        verdict,
        pipeline,
        sampled: (!jobs.is_empty()).then_some(sampled),
        runs: Runs::of(&runs, &dates),
        jobs,
        tests,
        omitted: (omitted > 0).then(|| {
            format!(
                "Left out: {} that failed less often; diagnose_pipeline lists those of one run.",
                counted(omitted, "test")
            )
        }),
    })
}

/// By UUID. An agent that has since been deleted has none.
async fn host_names(reader: &Reader, series: &[JobSeries]) -> HashMap<String, String> {
    if series.iter().all(|job| job.failures().next().is_none()) {
        return HashMap::new();
    }
    let agents = reader
        .gaps
        .ok("The agents' names", reader.agents().await)
        .unwrap_or_default();
    let names = agents.iter().map(|agent| {
        let is_shared = agents
            .iter()
            .filter(|it| it.hostname == agent.hostname)
            .count()
            > 1;
        let name = match is_shared {
            true => format!("{} ({})", agent.hostname, agent.uuid),
            false => agent.hostname.clone(),
        };
        (agent.uuid.clone(), name)
    });
    names.collect()
}

impl Runs {
    fn of(runs: &[Arc<Run>], dates: &Dates) -> Option<Self> {
        let (first, last) = runs.first().zip(runs.last())?;
        Some(Self {
            count: runs.len(),
            first: first.counter,
            last: last.counter,
            first_at: first.scheduled_at.and_then(|at| dates.show(at)),
            last_at: last.scheduled_at.and_then(|at| dates.show(at)),
            zone: dates.zone(),
            strip: runs.iter().map(|run| letter(run)).collect(),
        })
    }
}

fn letter(run: &Run) -> char {
    match run.state() {
        State::Passed if run.stages.iter().any(|stage| stage.attempt > Some(1)) => 'R',
        State::Passed => 'P',
        State::Failed | State::Failing => 'F',
        State::Cancelled => 'C',
        State::Waiting => 'W',
        State::Preparing | State::Queued | State::Running => 'B',
        State::Unknown => '?',
    }
}
