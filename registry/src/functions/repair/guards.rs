//! Why a stage should not be started. GoCD will deploy twice, or deploy an old run, if asked.

use forgeline_sdk::gocd::types::{PipelineInstance, PipelineInstanceStage};

use crate::{
    context::Context,
    failure::Result,
    functions::{
        change::Reads,
        guard::{Guard, Objections},
        question::{as_clause, listed},
        run::{self, Gates, LEAST_PAGE, has_passed, is_active, stage_locator},
    },
};

/// A stage that is about to be started, and what speaks against it.
pub(super) struct Plan {
    pub run: PipelineInstance,
    index: usize,
    /// The latest runs, newest first, and the cursor to older ones.
    pub runs: Vec<PipelineInstance>,
    pub older: Option<i64>,
    pub objections: Objections,
}

impl Plan {
    pub async fn read(cx: &Context<'_>, pipeline: &str, counter: i64, stage: &str) -> Result<Self> {
        let page = run::history_page(cx, pipeline, LEAST_PAGE, None).await?;
        let run = run::among(cx, &page.runs, pipeline, counter).await?;
        let name = &run::stage_named(&run, stage)?.name;
        let index = run
            .stages
            .iter()
            .take_while(|one| one.name != *name)
            .count();
        Ok(Self {
            run,
            index,
            runs: page.runs,
            older: page.older,
            objections: Objections::default(),
        })
    }

    pub fn stage(&self) -> &PipelineInstanceStage {
        &self.run.stages[self.index]
    }

    /// Whether the run's overall state will mislead about this attempt, as results around it stay.
    pub fn is_out_of_order(&self) -> bool {
        let (before, after) = self.neighbours();
        !before.iter().all(has_passed) || after.iter().any(|stage| stage.scheduled)
    }

    fn neighbours(&self) -> (&[PipelineInstanceStage], &[PipelineInstanceStage]) {
        let stages = &self.run.stages;
        (&stages[..self.index], &stages[self.index + 1..])
    }

    pub async fn check(&mut self, cx: &Context<'_>, allowed: &[String]) -> Result<()> {
        let impossible = self.impossible(cx).await?;
        if let Some(reason) = &impossible {
            cx.refuse(reason)?;
        }
        self.check_neighbours();
        let reads = Reads::new(cx);
        if let Err(failure) = self.check_age(&reads).await {
            (self.objections).unchecked(format!("that this is no step back: {failure}"));
        }
        self.check_contents(&reads).await;
        for note in reads.unchecked.into_list() {
            self.objections.unchecked(as_clause(&note));
        }
        self.objections.enforce(cx, allowed, impossible.is_none())
    }

    /// What GoCD would refuse whatever is allowed, some of it only with a 500.
    async fn impossible(&self, cx: &Context<'_>) -> Result<Option<String>> {
        let (run, stage) = (&self.run, self.stage());
        let (pipeline, name) = (&run.name, &stage.name);
        if stage.operate_permission == Some(false) {
            return Ok(Some(format!(
                "You may not operate `{name}` of `{pipeline}`. Those whom its approval names may, or else the operators of its group."
            )));
        }
        if let Some(active) = run.stages.iter().find(|stage| is_active(stage)) {
            return Ok(Some(format!(
                "{} has not finished, and a run has one stage going at a time. Use wait_for_run, or cancel_stage.",
                stage_locator(run, active)
            )));
        }
        let previous = self.neighbours().0.last();
        if let Some(previous) = previous.filter(|previous| !previous.scheduled && !stage.scheduled)
        {
            return Ok(Some(format!(
                "`{name}` comes after `{}`, which has not run in {pipeline}/{}.",
                previous.name, run.counter
            )));
        }
        if stage.can_run != Some(false) {
            return Ok(None);
        }
        if let Some(busy) = self.runs.iter().find_map(|other| {
            let own = run::find_stage(other, name).filter(|own| is_active(own))?;
            Some(stage_locator(other, own))
        }) {
            return Ok(Some(format!(
                "{busy} has not finished, and a stage goes in one run at a time."
            )));
        }
        let Some(status) = super::status(cx, pipeline).await? else {
            return Ok(None);
        };
        let holder = run::lock_holder(&self.runs).map(|holder| holder.counter);
        Ok(match previous {
            _ if status.paused => Some(super::paused(pipeline, &status)),
            _ if status.locked && holder != Some(run.counter) => Some(format!(
                "`{pipeline}` is locked by {}; only that run can start a stage until unlock_pipeline.",
                holder.map_or_else(
                    || "another run".to_owned(),
                    |holder| format!("run {holder}")
                )
            )),
            Some(previous) if !has_passed(previous) && !stage.scheduled => Some(format!(
                "`{name}` is configured to run only after `{}` has passed, and {} {}.",
                previous.name,
                stage_locator(run, previous),
                run::fate(previous)
            )),
            _ => None,
        })
    }

    fn check_neighbours(&mut self) {
        let describe = |stage| format!("{} {}", stage_locator(&self.run, stage), run::fate(stage));
        let ended_badly = |stage: &&PipelineInstanceStage| {
            stage.scheduled && !has_passed(stage) && !is_active(stage)
        };
        let failed: Vec<String> = self
            .neighbours()
            .0
            .iter()
            .filter(ended_badly)
            .map(describe)
            .collect();
        let again: Vec<String> = self
            .followers()
            .filter(|stage| has_passed(stage))
            .map(describe)
            .collect();
        if !failed.is_empty() {
            let reason = format!("An earlier stage did not pass: {}.", listed(failed, 5));
            self.objections.add(Guard::FailedPredecessor, reason);
        }
        if !again.is_empty() {
            let reason = format!(
                "If it passes, the automatic stages after it run again, though {}.",
                listed(again, 5)
            );
            self.objections.add(Guard::Repeat, reason);
        }
    }

    /// The later stages that start by themselves once this one passes, as far as any run shows.
    pub fn followers(&self) -> impl Iterator<Item = &PipelineInstanceStage> {
        let gates = Gates::seen_in(self.runs.iter().chain([&self.run]));
        let later = self.neighbours().1.iter();
        later.take_while(move |stage| gates.is_manual(&stage.name) == Some(false))
    }
}
