//! Why a stage should not be started. GoCD will deploy twice, or deploy an old run, if asked.

use std::sync::Arc;

use forgeline_delivery::{
    graph::{SetOff, automatic_from},
    in_parallel,
    lineage::{Detail, Difference, Lineage},
    model::{Attempt, Run, Search, Stage},
    timeline::{Timeline, busy_with, may_deploy},
};

use super::{purged, set_off};
use crate::{
    context::Context,
    failure::Result,
    functions::{
        change::{mixture, off_branch},
        compare::enumerated,
        guard::{Guard, Objections},
        question::listed,
        run::{outcome_of, stage_named},
    },
};

/// A stage that is about to be started, and what speaks against it.
pub(super) struct Plan<'a> {
    cx: &'a Context<'a>,
    timeline: Timeline<'a>,
    pub run: Arc<Run>,
    index: usize,
    pub objections: Objections,
}

impl<'a> Plan<'a> {
    pub async fn read(
        cx: &'a Context<'a>,
        pipeline: &str,
        counter: i64,
        stage: &str,
    ) -> Result<Self> {
        let timeline = Timeline::read(cx.reader(), pipeline).await?;
        let run = cx.reader().run(pipeline, counter).await?;
        let name = &stage_named(&run, stage)?.name;
        let index = run.stages.iter().take_while(|it| it.name != *name).count();
        let run = timeline.with_present_gates(run, index + 1).await;
        Ok(Self {
            cx,
            timeline,
            run,
            index,
            objections: Objections::default(),
        })
    }

    pub fn stage(&self) -> &Stage {
        &self.run.stages[self.index]
    }

    /// Whether the run's overall state will mislead about this attempt, as results around it stay.
    pub fn is_out_of_order(&self) -> bool {
        let (before, rest) = self.run.stages.split_at(self.index);
        !before.iter().all(Stage::has_passed) || rest[1..].iter().any(Stage::has_run)
    }

    pub async fn check(&mut self, allowed: &[String]) -> Result<()> {
        let (cx, reader) = (self.cx, self.cx.reader());
        let impossible = self.impossible().await?;
        if let Some(reason) = &impossible {
            cx.refuse(reason)?;
        }
        self.check_neighbours();
        let set_off = SetOff::of_stages(reader, &self.run, self.index).await;
        set_off::announce(cx, &set_off)?;
        let lineage = async {
            let lineage = Lineage::of(reader, &self.run).await;
            let counter = self.run.counter;
            (
                off_branch(reader, counter, &lineage).await,
                mixture(reader, counter, &lineage),
            )
        };
        let (step_back, (off_branch, mixture)) =
            tokio::join!(Box::pin(self.step_back(&set_off)), Box::pin(lineage));
        for (guard, reason) in [
            (Guard::OlderRun, step_back),
            (Guard::RemovedCommit, off_branch),
        ] {
            reason
                .into_iter()
                .for_each(|it| self.objections.add(guard, it));
        }
        mixture.into_iter().for_each(|it| cx.warn(it));
        self.objections.take_gaps(cx);
        self.objections.enforce(cx, allowed, impossible.is_none())?;
        // GoCD keeps the artifacts of each stage's latest run.
        if self
            .timeline
            .latest()
            .is_some_and(|it| it.counter != self.run.counter)
        {
            let earlier = self.run.stages[..self.index]
                .iter()
                .map(|it| self.run.locator_of(it).to_string());
            let upstream = self
                .run
                .revisions
                .iter()
                .filter(|it| it.upstream_run().is_some());
            purged::warn(
                cx,
                earlier.chain(upstream.map(|it| it.id.clone())).collect(),
            )
            .await;
        }
        Ok(())
    }

    /// What GoCD would refuse whatever is allowed, some of it only with a 500.
    async fn impossible(&self) -> Result<Option<String>> {
        let (run, stage) = (&self.run, self.stage());
        let (pipeline, name) = (&run.name, &stage.name);
        if stage.may_operate == Some(false) {
            return Ok(Some(format!(
                "You may not operate `{name}` of `{pipeline}`. Those whom its approval names may, or else the operators of its group."
            )));
        }
        if let Some(active) = run.stages.iter().find(|stage| stage.is_active()) {
            return Ok(Some(format!(
                "{} has not finished, and a run has one stage going at a time. Use wait_for_run, or cancel_stage.",
                run.locator_of(active)
            )));
        }
        let previous = run.stages[..self.index].last().filter(|_| !stage.has_run());
        if let Some(previous) = previous.filter(|previous| !previous.has_run()) {
            let (previous, run) = (&previous.name, run.locator());
            return Ok(Some(format!(
                "`{name}` comes after `{previous}`, which has not run in {run}."
            )));
        }
        if stage.can_run != Some(false) {
            return Ok(None);
        }
        if let Some((other, own)) = busy_with(&self.timeline.runs, name) {
            let busy = other.locator_of(own);
            return Ok(Some(format!(
                "{busy} has not finished, and a stage goes in one run at a time."
            )));
        }
        let Some(status) = super::status(self.cx, pipeline).await? else {
            return Ok(None);
        };
        if let Some(pause) = &status.holds.pause {
            return Ok(Some(super::paused(pipeline, pause)));
        }
        if status.holds.locked
            && let Search::Found(lock) = self.timeline.lock().await
            && lock.run.counter != run.counter
        {
            return Ok(Some(format!(
                "`{pipeline}` is locked by run {}; only that run can start a stage until unlock_pipeline.",
                lock.run.counter
            )));
        }
        Ok(previous.filter(|it| !it.has_passed()).map(|previous| {
            let outcome = outcome_of(run, previous);
            format!(
                "`{name}` is configured to run only after `{}` has passed, and {outcome}.",
                previous.name
            )
        }))
    }

    fn check_neighbours(&mut self) {
        let (run, describe) = (&self.run, |stage| outcome_of(&self.run, stage));
        let ended_badly =
            |stage: &&Stage| stage.has_run() && !stage.has_passed() && !stage.is_active();
        let failed = listed(
            run.stages[..self.index]
                .iter()
                .filter(ended_badly)
                .map(describe),
            5,
        );
        let followers = automatic_from(&run.stages, self.index).iter().skip(1);
        let again = listed(
            followers.filter(|stage| stage.has_passed()).map(describe),
            5,
        );
        if !failed.is_empty() {
            let reason = format!("An earlier stage did not pass: {failed}.");
            self.objections.add(Guard::FailedPredecessor, reason);
        }
        if !again.is_empty() {
            let reason =
                format!("If it passes, the automatic stages after it run again, though {again}.");
            self.objections.add(Guard::Repeat, reason);
        }
    }

    /// Against what is live or under way at each stage that would run, and that deploys or starts another pipeline.
    async fn step_back(&self, set_off: &SetOff) -> Option<String> {
        let (reader, run) = (self.cx.reader(), &self.run);
        let started = (self.index..).zip(automatic_from(&run.stages, self.index));
        let matters = |(at, stage): &(usize, &Stage)| {
            may_deploy(&run.stages, *at) || set_off.feeding_stages.contains(&stage.name)
        };
        let stages: Vec<&Stage> = started.filter(matters).map(|(_, stage)| stage).collect();
        let ahead = in_parallel(
            stages
                .iter()
                .rev()
                .map(|it| self.timeline.ahead_at(run, &it.name)),
        )
        .await;
        let mut compared = vec![run.counter];
        for pass in ahead.into_iter().flatten() {
            if compared.contains(&pass.run.counter) {
                continue;
            }
            compared.push(pass.run.counter);
            let difference = Difference::between(reader, &pass.run, run, Detail::Removals).await;
            let lost: Vec<_> = difference.steps_back().collect();
            if !lost.is_empty() {
                return Some(format!(
                    "This would be a step back: {}, and run {} would take back {}.",
                    described(&pass.attempt, &run.name),
                    run.counter,
                    enumerated(&lost, difference.is_partial)
                ));
            }
        }
        None
    }
}

fn described(attempt: &Attempt, pipeline: &str) -> String {
    let outcome = if attempt.has_passed() {
        "passed"
    } else {
        "is under way"
    };
    format!("{} {outcome}", attempt.locator(pipeline))
}
