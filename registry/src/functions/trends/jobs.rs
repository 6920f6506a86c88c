//! What `get_trends` says of one job.

use std::{collections::HashMap, sync::Arc};

use forgeline_delivery::{
    model::{Millis, Run},
    trend::{Health, JobSeries, JobTimes, MIN_RUNS, MIN_SAMPLES, Sample, Shift, percentile},
};
use schemars::JsonSchema;
use serde::Serialize;

const MAX_FLIPS_NAMED: usize = 5;
const MAX_AGENTS: usize = 3;

/// `flaky`: it passed and failed on the same revisions. `broken`: it has failed in every run since `failing_since`. `fails_on_agent`: see `agents`. `failing`: only in the last. `recovered`: it has passed since, on other revisions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum JobState {
    Broken,
    Flaky,
    FailsOnAgent,
    Failing,
    Recovered,
    TooFewRuns,
    Passing,
    Removed,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct JobTrend {
    /// stage/job
    pub job: String,
    pub state: JobState,
    /// The percentage that passed, of those that passed or failed. Earlier attempts count.
    pub pass_rate: Option<usize>,
    pub passed: usize,
    pub failed: usize,
    /// By a person, or for a timeout.
    pub cancelled: Option<usize>,
    pub failing_since: Option<i64>,
    /// How often it both passed and failed on the same revisions.
    pub flips: usize,
    /// The latest runs whose failure was such a flip.
    pub flipped_in: Option<Vec<i64>>,
    /// Those with the most failures.
    pub agents: Option<Vec<AgentFailures>>,
    /// Of its passes.
    pub run_time: Option<Timing>,
    pub queue_time: Option<Timing>,
    /// The locator of its last failure.
    #[serde(skip)]
    pub last_failure: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct AgentFailures {
    /// Its host name, or the UUID of one that is gone.
    pub agent: String,
    pub failed: usize,
    pub ran: usize,
    /// It has more of the failures than chance explains.
    pub suspect: Option<bool>,
}

/// In seconds.
#[derive(Serialize, JsonSchema)]
pub(super) struct Timing {
    median: f64,
    /// The 90th percentile.
    slow: f64,
    samples: usize,
    pub trend: Trend,
    pub moved: Option<Moved>,
    /// The samples of a run time, oldest first.
    series: Option<Vec<f64>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Trend {
    Slower,
    Faster,
    NoClearMove,
    TooFewSamples,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Moved {
    /// The medians before and after.
    pub from: f64,
    pub to: f64,
    /// The first sampled run at the new level.
    pub since_run: i64,
    /// The last sampled run at the old level, where others lie between the two.
    pub after_run: Option<i64>,
    /// It crept there, so that no one run is the cause.
    pub gradual: Option<bool>,
}

impl JobTrend {
    pub fn of(
        series: &JobSeries,
        times: &JobTimes,
        runs: &[Arc<Run>],
        hosts: &HashMap<String, String>,
    ) -> Self {
        let (results, failed) = (series.results().count(), series.failures().count());
        let flips = series.flips();
        let mut flipped_in: Vec<i64> = flips
            .iter()
            .map(|flip| flip.failures[0].run.counter)
            .collect();
        flipped_in.dedup();
        flipped_in.drain(..flipped_in.len().saturating_sub(MAX_FLIPS_NAMED));
        let agents = series
            .by_agent()
            .into_iter()
            .take(MAX_AGENTS)
            .map(|it| AgentFailures {
                agent: hosts
                    .get(it.uuid)
                    .map_or(it.uuid, String::as_str)
                    .to_owned(),
                failed: it.failed,
                ran: it.ran,
                suspect: (it.is_suspect && runs.len() >= MIN_RUNS).then_some(true),
            });
        let agents: Vec<AgentFailures> = agents.collect();
        let last_failure = series.failures().next_back().map(|it| {
            it.run
                .locator()
                .stage(&series.stage, it.attempt)
                .job(&it.job.name)
                .to_string()
        });
        let run_time = Timing::of(&times.running).map(|timing| Timing {
            series: Some(times.running.iter().map(|it| seconds(it.time)).collect()),
            ..timing
        });
        Self {
            job: format!("{}/{}", series.stage, series.name),
            state: match series.health() {
                Health::Failing | Health::Recovered
                    if agents.iter().any(|it| it.suspect.is_some()) =>
                {
                    JobState::FailsOnAgent
                }
                health => health.into(),
            },
            // Rounded down, so that only a job that never failed has 100.
            pass_rate: ((results - failed) * 100).checked_div(results),
            passed: results - failed,
            failed,
            cancelled: Some(
                series
                    .executions
                    .iter()
                    .filter(|it| it.job.was_cancelled())
                    .count(),
            )
            .filter(|count| *count > 0),
            failing_since: series
                .red_streak()
                .last()
                .filter(|_| !series.is_removed)
                .map(|it| it.run.counter),
            flips: flips.len(),
            flipped_in: Some(flipped_in).filter(|runs| !runs.is_empty()),
            agents: Some(agents).filter(|agents| !agents.is_empty()),
            run_time,
            queue_time: Timing::of(&times.queued),
            last_failure,
        }
    }

    /// Sorts the most urgent first.
    pub fn urgency(&self) -> (JobState, bool) {
        let mut times = self.run_time.iter().chain(&self.queue_time);
        let has_moved = times.any(|timing| timing.moved.is_some());
        let state = if has_moved {
            self.state.min(JobState::Recovered)
        } else {
            self.state
        };
        (state, !has_moved)
    }
}

impl From<Health> for JobState {
    fn from(health: Health) -> Self {
        match health {
            Health::Broken { .. } => Self::Broken,
            Health::Flaky => Self::Flaky,
            Health::Failing => Self::Failing,
            Health::Recovered => Self::Recovered,
            Health::TooFewRuns => Self::TooFewRuns,
            Health::Passing => Self::Passing,
            Health::Removed => Self::Removed,
        }
    }
}

impl Timing {
    fn of(samples: &[Sample]) -> Option<Self> {
        let shift = Shift::find(samples);
        Some(Self {
            median: seconds(percentile(samples, 50)?),
            slow: seconds(percentile(samples, 90)?),
            samples: samples.len(),
            trend: match shift {
                Some(shift) if shift.is_slower() => Trend::Slower,
                Some(_) => Trend::Faster,
                None if samples.len() < MIN_SAMPLES => Trend::TooFewSamples,
                None => Trend::NoClearMove,
            },
            moved: shift.map(|shift| Moved {
                from: seconds(shift.before),
                to: seconds(shift.after),
                since_run: shift.since,
                after_run: Some(shift.last_before).filter(|run| run + 1 < shift.since),
                gradual: shift.is_gradual.then_some(true),
            }),
            series: None,
        })
    }
}

/// To a tenth.
fn seconds(time: Millis) -> f64 {
    (time as f64 / 100.0).round() / 10.0
}
