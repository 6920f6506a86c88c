//! One run as last seen.

use std::sync::Arc;

use forgeline_delivery::{
    Gap, Reader,
    model::{Cancellation, Gate, Locator, Run, Stage},
    timeline::busy_with,
};
use tokio::time::Instant;

use crate::{
    context::Context,
    expanded::arguments::WaitForRun,
    failure::{Failure, Result},
    functions::{named::Named, run::stage_named},
};

/// The jobs of one attempt are scheduled within this of each other.
const SCHEDULING_MILLIS: i64 = 1000;

pub(super) struct Watch {
    pub locator: Locator,
    pub counter: i64,
    pub given: WaitForRun,
    pub preface: Option<String>,
    /// It is a change, and no run has taken it.
    pub is_untaken: bool,
    /// The latest runs when last read, and the run itself once it exists.
    pub runs: Vec<Arc<Run>>,
    pub run: Option<Arc<Run>>,
    /// Known only while an automatic stage has not started.
    pub is_paused: bool,
    /// Since when it has been seen before an automatic stage that no other run is in.
    pub halted_since: Option<Instant>,
    /// Of the last look alone.
    pub gaps: Vec<Gap>,
}

impl Watch {
    pub async fn begin(cx: &Context<'_>, reader: &Reader, given: WaitForRun) -> Result<Self> {
        let change = given.change.as_deref();
        let named = Named::read(reader, &given.name, given.counter, change).await?;
        let is_untaken = named.is_untaken();
        let locator = named.locator.with(Locator {
            stage: given.stage.clone(),
            ..Locator::default()
        })?;
        let latest = reader.run_or_latest(&locator.pipeline, None).await?;
        let latest = latest.map_or(0, |run| run.counter);
        let counter = (locator.counter).unwrap_or((latest + i64::from(is_untaken)).max(1));
        if counter - latest > 1 {
            return Err(Failure::not_found(format!(
                "`{}` has no run {counter}; its next will be run {}.",
                locator.pipeline,
                latest + 1
            )));
        }
        // What could not be checked of the change holds for every later look.
        cx.reader().gaps.extend(reader.gaps.take());
        let mut watch = Self {
            preface: named.preface,
            given,
            is_untaken,
            locator,
            counter,
            runs: Vec::new(),
            run: None,
            is_paused: false,
            halted_since: None,
            gaps: Vec::new(),
        };
        watch.read(reader).await?;
        Ok(watch)
    }

    pub async fn look(&mut self, cx: &Context<'_>) -> Result<()> {
        let reader = cx.new_reader();
        let latest = reader.run_or_latest(&self.locator.pipeline, None).await?;
        // A new run need not have the change.
        if self.is_untaken && latest.is_some_and(|latest| latest.counter >= self.counter) {
            cx.reader().gaps.take();
            *self = Box::pin(Self::begin(cx, &reader, self.given.clone())).await?;
            return Ok(());
        }
        self.read(&reader).await
    }

    async fn read(&mut self, reader: &Reader) -> Result<()> {
        let name = &self.locator.pipeline;
        self.runs = reader.recent(name).await?.runs;
        if (self.runs.first()).is_some_and(|latest| latest.counter >= self.counter) {
            let run = reader
                .complete(&reader.run(name, self.counter).await?)
                .await;
            if let Some(stage) = &self.locator.stage {
                stage_named(&run, stage)?;
            }
            self.run = Some(run);
        }
        let next = self.watched().and_then(|run| run.next_stage().cloned());
        let next = next.filter(|next| next.gate != Gate::Manual);
        self.is_paused = false;
        if next.is_some() {
            let dashboard = reader
                .gaps
                .ok("Whether it is paused", reader.dashboard().await);
            let shown = dashboard.as_ref().and_then(|it| it.find(name));
            self.is_paused = shown.is_some_and(|shown| shown.holds.pause.is_some());
        }
        let is_halted = next.is_some_and(|next| {
            next.gate == Gate::Automatic && busy_with(&self.runs, &next.name).is_none()
        });
        self.halted_since = is_halted.then(|| self.halted_since.unwrap_or_else(Instant::now));
        self.gaps = reader.gaps.take();
        Ok(())
    }

    pub fn timed_out(&self) -> &[String] {
        let stage = self.run.as_ref().and_then(|run| run.deciding_stage());
        match stage.and_then(|stage| stage.cancellation.as_ref()) {
            Some(Cancellation::TimedOut(jobs)) => jobs,
            _ => &[],
        }
    }

    /// Whether every failure is one that a rerun of other jobs carried over.
    pub fn fails_only_as_before(&self) -> bool {
        let stages = self.run.iter().flat_map(|run| &run.stages);
        let carried_over = stages.flat_map(|stage| {
            let began = stage.started_at.map(|time| time - SCHEDULING_MILLIS);
            let failed = stage.jobs.iter().filter(|job| job.has_failed());
            failed.map(move |job| stage.attempt > Some(1) && job.scheduled_at < began)
        });
        let mut carried_over = carried_over.peekable();
        carried_over.peek().is_some() && carried_over.all(|it| it)
    }

    /// The run, cut down to what decides the stage that is waited for, if one is.
    pub fn watched(&self) -> Option<Run> {
        let mut run = Run::clone(self.run.as_ref()?);
        let is_it = |stage: &Stage| {
            self.locator
                .stage
                .iter()
                .any(|it| it.eq_ignore_ascii_case(&stage.name))
        };
        if let Some(index) = run.stages.iter().position(is_it) {
            run.stages.truncate(index + 1);
            let from = run.stages.iter().rposition(Stage::has_run);
            run.stages.drain(..from.unwrap_or(0));
        }
        Some(run)
    }
}
