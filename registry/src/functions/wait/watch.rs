//! One run as last seen, and what its state means to someone who waits for it.

use std::time::Duration;

use forgeline_sdk::gocd::types::{JobSummary, PipelineInstance, RunResult};
use serde_json::json;
use tokio::time::Instant;

use super::Outcome;
use crate::{
    context::Context,
    expanded::arguments::WaitForRun,
    failure::{Failure, Result},
    functions::{
        change::Reads,
        locator::Locator,
        named::Named,
        question::{Next, Unchecked, listed},
        run::{self, Dashboard, Gates, LEAST_PAGE, Standing, State},
    },
};

/// GoCD starts an automatic stage as the one before it ends, or never.
const LONGEST_GAP: Duration = Duration::from_secs(8);
/// The jobs of one attempt are scheduled within this of each other.
const SCHEDULING_MILLIS: i64 = 1000;

pub(super) struct Watch {
    pub place: Locator,
    pub counter: i64,
    given: WaitForRun,
    pub preface: Option<String>,
    /// It is a change, and no run has taken it.
    is_untaken: bool,
    /// The latest runs when last read, and the run itself once it exists.
    runs: Vec<PipelineInstance>,
    pub run: Option<PipelineInstance>,
    pub gates: Gates,
    /// Whether the pipeline was paused at the last look at the dashboard; `None` before one.
    paused: Option<bool>,
    /// Since when it has been seen before an automatic stage that no other run is in.
    halted_since: Option<Instant>,
    pub unchecked: Unchecked,
}

impl Watch {
    pub async fn begin(cx: &Context<'_>, given: WaitForRun) -> Result<Self> {
        let reads = Reads::new(cx);
        let named = Named::read(&reads, &given.name, given.counter).await?;
        let is_untaken = named.is_untaken();
        let place = named.place.with(Locator {
            stage: given.stage.clone(),
            ..Locator::default()
        })?;
        let runs = reads.recent(&place.pipeline).await?;
        let runs: Vec<_> = runs.iter().map(|run| run.as_ref().clone()).collect();
        let latest = runs.first().map_or(0, |run| run.counter);
        let counter = (place.counter).unwrap_or((latest + i64::from(is_untaken)).max(1));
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
            paused: None,
            halted_since: None,
            unchecked: reads.unchecked,
            preface: named.preface,
            given,
            is_untaken,
            place,
            counter,
            runs,
            run,
        };
        watch.explain_halt(cx).await?;
        Ok(watch)
    }

    pub async fn look(&mut self, cx: &Context<'_>) -> Result<()> {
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
                // A new run need not have the change.
                if self.is_untaken {
                    *self = Box::pin(Self::begin(cx, self.given.clone())).await?;
                    return Ok(());
                }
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
        let is_halted = self.standing().is_some_and(|standing| {
            let stage = standing.stage.unwrap_or_default();
            let mut others = (self.runs.iter()).filter_map(|run| run::find_stage(run, &stage));
            standing.needs_approval == Some(false) && !others.any(run::is_active)
        });
        self.halted_since = is_halted.then(|| self.halted_since.unwrap_or_else(Instant::now));
        Ok(())
    }

    /// Whether every failure is one that a rerun of other jobs carried over.
    fn fails_only_as_before(&self) -> bool {
        let mut stages = self.run.iter().flat_map(|run| &run.stages);
        stages.all(|stage| {
            let began = run::scheduled_millis(stage).map(|time| time - SCHEDULING_MILLIS);
            let mut failed = stage.jobs.iter().filter(|job| has_failed(job));
            failed.all(|job| run::attempt(stage) > Some(1) && job.scheduled_date < began)
        }) && self
            .run
            .iter()
            .flat_map(|run| &run.stages)
            .flat_map(|stage| &stage.jobs)
            .any(has_failed)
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

    pub fn is_over(&self) -> bool {
        match self.judge().0 {
            Outcome::StillRunning => false,
            Outcome::NotStarted => self.place.counter.is_none() && !self.is_untaken,
            Outcome::Failing => !self.given.until_finished && !self.fails_only_as_before(),
            _ => true,
        }
    }

    pub fn judge(&self) -> (Outcome, String) {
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
            match listed(jobs.filter(|job| has_failed(job)).map(|job| &job.name), 5) {
                none if none.is_empty() => "a job".to_owned(),
                names => names,
            }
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
            (State::Waiting, ..)
                if self
                    .halted_since
                    .is_some_and(|it| it.elapsed() > LONGEST_GAP) =>
            {
                (
                    Outcome::Stalled,
                    format!(
                        "{whole} has passed so far, but GoCD has not started the automatic stage {stage}, and no other run is in it."
                    ),
                )
            }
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

    pub fn next(&self, name: &str, outcome: Outcome) -> Vec<Next> {
        let run = json!({ "name": name, "counter": self.counter });
        let mut again = match self.is_untaken {
            true => json!({ "name": self.given.name }),
            false => run.clone(),
        };
        if let Some(stage) = &self.place.stage {
            again["stage"] = stage.as_str().into();
        }
        if self.given.until_finished || outcome == Outcome::Failing {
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
}

pub(super) fn has_failed(job: &JobSummary) -> bool {
    job.result == Some(RunResult::Failed)
}
