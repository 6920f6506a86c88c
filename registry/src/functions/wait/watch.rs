//! One run as last seen.

use forgeline_sdk::gocd::types::{JobSummary, PipelineInstance, RunResult};
use tokio::time::Instant;

use crate::{
    context::Context,
    expanded::arguments::WaitForRun,
    failure::{Failure, Result},
    functions::{
        change::Reads,
        locator::Locator,
        named::Named,
        question::Unchecked,
        run::{self, Dashboard, Gates, LEAST_PAGE, Standing, State},
    },
};

/// The jobs of one attempt are scheduled within this of each other.
const SCHEDULING_MILLIS: i64 = 1000;

pub(super) struct Watch {
    pub place: Locator,
    pub counter: i64,
    pub given: WaitForRun,
    pub preface: Option<String>,
    /// It is a change, and no run has taken it.
    pub is_untaken: bool,
    /// The latest runs when last read, and the run itself once it exists.
    pub runs: Vec<PipelineInstance>,
    pub run: Option<PipelineInstance>,
    pub gates: Gates,
    /// Whether the pipeline was paused at the last look at the dashboard; `None` before one.
    pub paused: Option<bool>,
    /// Since when it has been seen before an automatic stage that no other run is in.
    pub halted_since: Option<Instant>,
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
        self.runs = run::current_page(cx, name, LEAST_PAGE, None).await?.runs;
        if (self.runs.first()).is_some_and(|latest| latest.counter >= self.counter) {
            // A new run need not have the change.
            if self.is_untaken {
                *self = Box::pin(Self::begin(cx, self.given.clone())).await?;
                return Ok(());
            }
            self.run = Some(run::among(cx, &self.runs, name, self.counter).await?);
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
            let read = self.unchecked.ok(
                "Its gates, and whether it is paused",
                Dashboard::pipeline(cx, &self.place.pipeline).await,
            );
            let shown = read.as_ref().and_then(Option::as_ref);
            if read.is_some() && shown.is_none() {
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
    pub fn fails_only_as_before(&self) -> bool {
        let stages = self.run.iter().flat_map(|run| &run.stages);
        let carried_over = stages.flat_map(|stage| {
            let began = run::scheduled_millis(stage).map(|time| time - SCHEDULING_MILLIS);
            let failed = stage.jobs.iter().filter(|job| has_failed(job));
            failed.map(move |job| run::attempt(stage) > Some(1) && job.scheduled_date < began)
        });
        let mut carried_over = carried_over.peekable();
        carried_over.peek().is_some() && carried_over.all(|it| it)
    }

    /// The run, cut down to what decides the stage that is waited for, if one is.
    pub fn watched(&self) -> Option<PipelineInstance> {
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

    pub fn standing(&self) -> Option<Standing> {
        Some(Standing::of(&self.watched()?, &self.gates))
    }
}

pub(super) fn has_failed(job: &JobSummary) -> bool {
    job.result == Some(RunResult::Failed)
}
