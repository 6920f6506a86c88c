//! `wait_for_run`: polls one run until there is something to act on.

use std::time::Duration;

use forgeline_sdk::gocd::types::{JobState, JobSummary, PipelineInstance, RunResult};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::{
    locator::Locator,
    question::{Next, Unchecked, listed, offered},
    run::{self, Dashboard, Gates, LEAST_PAGE, StageBrief, Standing, State},
    subject,
};
use crate::{
    context::Context,
    expanded::arguments::WaitForRun,
    failure::{Failure, FailureKind, Result},
};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// How long after the time is up the last look may take.
const GRACE: Duration = Duration::from_secs(3);
const MOST_JOBS: usize = 20;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Waited {
    verdict: String,
    outcome: Outcome,
    pipeline: String,
    counter: i64,
    label: Option<String>,
    /// The state of the whole run.
    state: Option<State>,
    /// A login, `changes` or `timer`.
    triggered_by: Option<String>,
    scheduled_at: Option<String>,
    url: Option<String>,
    waited_seconds: u64,
    stages: Vec<StageBrief>,
    failed_jobs: Vec<Job>,
    unfinished_jobs: Vec<Job>,
    unchecked: Vec<String>,
    next: Vec<Next>,
}

/// Why the wait ended. `failing`: a job has failed, and others go on. `stalled`: the next stage will not start by itself.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Passed,
    Failed,
    Cancelled,
    Failing,
    NeedsApproval,
    Stalled,
    StillRunning,
    NotStarted,
}

#[derive(Serialize, JsonSchema)]
struct Job {
    locator: String,
    /// `Scheduled` means that no agent has taken it.
    state: Option<String>,
    url: Option<String>,
}

struct Watch {
    place: Locator,
    counter: i64,
    until_finished: bool,
    /// The latest runs when last read, and the run itself once it exists.
    runs: Vec<PipelineInstance>,
    run: Option<PipelineInstance>,
    gates: Gates,
    /// Whether the pipeline was paused at the last look at the dashboard; `None` before one.
    paused: Option<bool>,
    unchecked: Unchecked,
}

pub(crate) async fn wait(cx: &Context<'_>, given: WaitForRun) -> Result<Waited> {
    let began = Instant::now();
    let deadline = began + Duration::from_secs(given.timeout_seconds.unsigned_abs());
    let mut watch = Watch::begin(cx, given).await?;
    let (mut pause, mut stale) = (FIRST_PAUSE, None);
    while !watch.is_over() && Instant::now() < deadline {
        cx.progress(watch.judge().1).await;
        sleep_until(deadline.min(Instant::now() + pause)).await;
        pause = (pause * 3 / 2).min(LONGEST_PAUSE);
        stale = match timeout_at(deadline + GRACE, watch.look(cx)).await {
            Ok(Ok(())) => None,
            Ok(Err(failure)) if failure.kind == FailureKind::Unavailable => Some(failure.message),
            Ok(Err(failure)) => return Err(failure),
            Err(_) => Some("GoCD did not answer in time.".to_owned()),
        };
    }
    if let Some(reason) = stale {
        let note = format!("The last look failed, so this is an earlier state: {reason}");
        watch.unchecked.note(note);
    }
    Ok(watch.answer(cx, began.elapsed().as_secs()))
}

impl Watch {
    async fn begin(cx: &Context<'_>, given: WaitForRun) -> Result<Self> {
        let mut place = subject::pipeline(cx, &given.name)
            .await?
            .with_counter(given.counter)?;
        place.stage = given.stage.or(place.stage);
        let runs = run::history_page(cx, &place.pipeline, LEAST_PAGE, None)
            .await?
            .runs;
        let latest = runs.first().map_or(0, |run| run.counter);
        let counter = place.counter.unwrap_or(latest.max(1));
        let run = match counter - latest {
            ..=0 => Some(run::among(cx, &runs, &place.pipeline, counter).await?),
            1 => None,
            _ => {
                return Err(Failure::not_found(format!(
                    "`{}` has no run {counter}; its next will be run {}.",
                    place.pipeline,
                    latest + 1
                )));
            }
        };
        let mut watch = Self {
            gates: Gates::seen_in(&runs),
            until_finished: given.until_finished,
            paused: None,
            unchecked: Unchecked::default(),
            place,
            counter,
            runs,
            run,
        };
        watch.explain_halt(cx).await?;
        Ok(watch)
    }

    async fn look(&mut self, cx: &Context<'_>) -> Result<()> {
        let name = &self.place.pipeline;
        let is_halted = self
            .standing()
            .is_some_and(|standing| standing.state == State::Waiting);
        // The other runs matter only to one that has yet to start, or to go on.
        if self.run.is_none() || is_halted {
            self.runs = run::history_page(cx, name, LEAST_PAGE, None).await?.runs;
            if self
                .runs
                .first()
                .is_some_and(|latest| latest.counter >= self.counter)
            {
                self.run = Some(run::among(cx, &self.runs, name, self.counter).await?);
            }
        } else {
            self.run = Some(run::instance(cx, name, Some(self.counter)).await?);
        }
        self.explain_halt(cx).await
    }

    /// A run does not say whether its next stage is a gate, or its pipeline paused; the dashboard does.
    async fn explain_halt(&mut self, cx: &Context<'_>) -> Result<()> {
        if let (Some(run), Some(stage)) = (&self.run, &self.place.stage) {
            run::stage_named(run, stage)?;
        }
        let is_unexplained = |standing: Standing| {
            standing.state == State::Waiting && standing.needs_approval != Some(true)
        };
        if !self.standing().is_some_and(is_unexplained) {
            self.paused = None;
        } else if self.paused.is_none() {
            let dashboard = self.unchecked.ok(
                "Its gates, and whether it is paused",
                Dashboard::read(cx).await,
            );
            let shown = dashboard
                .as_ref()
                .and_then(|all| all.find(&self.place.pipeline));
            if dashboard.is_some() && shown.is_none() {
                self.unchecked.note(
                    "Its gates, and whether it is paused: your Default dashboard view hides it.",
                );
            }
            self.paused = Some(shown.is_some_and(|shown| shown.pause_info.paused));
            self.gates
                .update(shown.map(|shown| shown.gates()).unwrap_or_default());
        }
        Ok(())
    }

    /// The run, cut down to what decides the stage that is waited for, if one is.
    fn watched(&self) -> Option<PipelineInstance> {
        let mut run = self.run.clone()?;
        let is_it = |name: &str| {
            self.place
                .stage
                .as_ref()
                .is_some_and(|stage| stage.eq_ignore_ascii_case(name))
        };
        if let Some(index) = run.stages.iter().position(|stage| is_it(&stage.name)) {
            run.stages.truncate(index + 1);
            let from = run.stages.iter().rposition(|stage| stage.scheduled);
            run.stages.drain(..from.unwrap_or(0));
        }
        Some(run)
    }

    fn standing(&self) -> Option<Standing> {
        Some(Standing::of(&self.watched()?, &self.gates))
    }

    fn is_over(&self) -> bool {
        match self.judge().0 {
            Outcome::StillRunning => false,
            Outcome::NotStarted => self.place.counter.is_none(),
            Outcome::Failing => !self.until_finished,
            _ => true,
        }
    }

    fn judge(&self) -> (Outcome, String) {
        let Some((run, standing)) = self.watched().zip(self.standing()) else {
            let name = &self.place.pipeline;
            return (
                Outcome::NotStarted,
                match self.runs.is_empty() {
                    true => format!("{name} has never run."),
                    false => format!("{name}/{} has not started.", self.counter),
                },
            );
        };
        let whole = Locator::of_run(&run.name, run.counter);
        let stage = standing.stage.as_deref().unwrap_or_default();
        let failed = || {
            let jobs = run::find_stage(&run, stage)
                .into_iter()
                .flat_map(|stage| &stage.jobs);
            listed(jobs.filter(|job| has_failed(job)).map(|job| &job.name), 5)
        };
        let overtaker = run::overtaken_by(&self.runs, &run, stage).map(|newer| newer.counter);
        match (standing.state, standing.needs_approval, overtaker) {
            (State::Passed, ..) => (
                Outcome::Passed,
                match (&self.place.stage, run.stages.last()) {
                    (Some(_), Some(last)) => format!("{} passed.", run::stage_locator(&run, last)),
                    _ => format!("{whole} passed."),
                },
            ),
            (State::Failed, ..) => (
                Outcome::Failed,
                format!("{whole} failed at {stage}, in {}.", failed()),
            ),
            (State::Cancelled, ..) => (
                Outcome::Cancelled,
                format!("{whole} was cancelled at {stage}."),
            ),
            (State::Failing, ..) => (
                Outcome::Failing,
                format!(
                    "{whole} is failing: {} failed in {stage}, and other jobs are still running.",
                    failed()
                ),
            ),
            (State::Waiting, Some(true), newer) => (
                Outcome::NeedsApproval,
                format!(
                    "{whole} is waiting for approval of {stage}.{}",
                    newer.map_or_else(String::new, |newer| format!(
                        " The newer run {newer} has already started that stage."
                    ))
                ),
            ),
            (State::Waiting, _, Some(newer)) => (
                Outcome::Stalled,
                format!(
                    "{whole} has passed so far, but will not start {stage} by itself: run {newer} has overtaken it there."
                ),
            ),
            (State::Waiting, ..) if self.paused == Some(true) => (
                Outcome::Stalled,
                format!(
                    "{whole} has passed so far, but {stage} will not start by itself: the pipeline is paused."
                ),
            ),
            (State::Waiting | State::Unknown, ..) => (
                Outcome::StillRunning,
                format!("{whole} has no result yet. {}.", standing.summary),
            ),
            (State::Queued, ..) => (
                Outcome::StillRunning,
                format!("{whole} is still running, but queued: no agent has taken {stage}."),
            ),
            (State::Preparing, ..) => (
                Outcome::StillRunning,
                format!("{whole} is still running: it is being prepared."),
            ),
            (State::Running, ..) => (
                Outcome::StillRunning,
                format!("{whole} is still running {stage}."),
            ),
        }
    }

    fn next(&self, name: &str, outcome: Outcome) -> Vec<Next> {
        let run = json!({ "name": name, "counter": self.counter });
        let mut again = run.clone();
        if let Some(stage) = &self.place.stage {
            again["stage"] = stage.as_str().into();
        }
        if self.until_finished || outcome == Outcome::Failing {
            again["until_finished"] = true.into();
        }
        let again = Next::new("wait_for_run", again, "Go on waiting.");
        let diagnose = Next::new(
            "diagnose_pipeline",
            run.clone(),
            "Find why it failed, and whose change it was.",
        );
        let explain = |arguments, why: &str| Next::new("explain_blocked", arguments, why);
        let is_moving = self
            .standing()
            .is_some_and(|standing| standing.state == State::Running);
        match outcome {
            Outcome::Passed | Outcome::Cancelled => Vec::new(),
            Outcome::Failed => vec![diagnose],
            Outcome::Failing => vec![diagnose, again],
            Outcome::NeedsApproval => vec![explain(run, "See who may approve it, and how.")],
            Outcome::Stalled => vec![explain(run, "See how to get it going.")],
            Outcome::StillRunning if is_moving => vec![again],
            Outcome::StillRunning => vec![explain(run, "Find what it waits for."), again],
            Outcome::NotStarted => vec![
                explain(json!({ "name": name }), "Find why no run has started."),
                again,
            ],
        }
    }

    fn answer(self, cx: &Context<'_>, waited_seconds: u64) -> Waited {
        let (outcome, verdict) = self.judge();
        let run = self.run.as_ref();
        let pipeline = run.map_or(&self.place.pipeline, |run| &run.name).clone();
        let jobs = |what: &str, wanted: fn(&JobSummary) -> bool| {
            let mut jobs = Vec::new();
            for (run, stage) in run
                .iter()
                .flat_map(|run| run.stages.iter().map(move |stage| (run, stage)))
            {
                jobs.extend(stage.jobs.iter().filter(|job| wanted(job)).map(|job| {
                    let locator = run::stage_locator(run, stage).job(&job.name);
                    Job {
                        state: job.state.as_ref().map(ToString::to_string),
                        url: locator.url(cx),
                        locator: locator.to_string(),
                    }
                }));
            }
            if jobs.len() > MOST_JOBS {
                cx.warn(format!(
                    "{MOST_JOBS} of {} {what} jobs are shown; get_pipeline_instance lists all.",
                    jobs.len()
                ));
            }
            jobs.truncate(MOST_JOBS);
            jobs
        };
        Waited {
            verdict,
            outcome,
            counter: self.counter,
            label: run.and_then(|run| run.label.clone()),
            state: run.map(|run| Standing::of(run, &self.gates).state),
            triggered_by: run.and_then(|run| run.build_cause.as_ref()?.approver.clone()),
            scheduled_at: run.and_then(|run| run::iso(run.scheduled_date?)),
            url: run.and_then(|run| Locator::of_run(&run.name, run.counter).url(cx)),
            waited_seconds,
            stages: run
                .iter()
                .flat_map(|run| &run.stages)
                .map(StageBrief::of)
                .collect(),
            failed_jobs: jobs("failed", has_failed),
            unfinished_jobs: jobs("unfinished", |job| job.state != Some(JobState::Completed)),
            next: offered(cx, self.next(&pipeline, outcome)),
            unchecked: self.unchecked.into_list(),
            pipeline,
        }
    }
}

fn has_failed(job: &JobSummary) -> bool {
    job.result == Some(RunResult::Failed)
}
