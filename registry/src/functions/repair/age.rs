//! The `older_run` guard. A run is older by its counter, or by its revisions: a new run can be
//! triggered on old ones.

use std::cmp::Reverse;

use forgeline_sdk::gocd::types::{PipelineInstance, PipelineInstanceStage, RunResult};

use super::guards::Plan;
use crate::{
    context::Context,
    failure::Result,
    functions::{
        change::{Reads, inputs, modifications, older_material},
        guard::Guard,
        run::{self, MOST_PAGE, has_passed, is_active, stage_locator},
    },
};

/// How far back the search for a newer deployment goes.
const MOST_RUNS: usize = 500;

impl Plan {
    pub(super) async fn check_age(&mut self, reads: &Reads<'_>) -> Result<()> {
        let (cx, counter) = (reads.cx, self.run.counter);
        // Only a trigger picks old revisions, and GoCD's natural order hints at which run had them.
        let is_forced = self
            .run
            .build_cause
            .as_ref()
            .is_some_and(|cause| cause.trigger_forced == Some(true));
        let hint = self
            .run
            .natural_order
            .filter(|order| is_forced && *order >= 1.0);
        let reach = hint.map_or(counter, |order| counter.min(order as i64));
        let reason = loop {
            if let Some(reason) = self.newer_deployment(cx).await? {
                break reason;
            }
            let oldest = self.runs.last().map_or(0, |oldest| oldest.counter);
            let Some(after) = self.older.filter(|_| oldest > reach) else {
                match self.step_back(reads).await? {
                    Some(reason) => break reason,
                    None => return Ok(()),
                }
            };
            if self.runs.len() >= MOST_RUNS {
                if oldest <= counter {
                    self.objections.unchecked(format!("whether run {counter} was triggered on revisions from more than {MOST_RUNS} runs ago; compare_runs would show."));
                    return Ok(());
                }
                break format!(
                    "Run {counter} is behind more than {MOST_RUNS} others, so a newer deployment could not be ruled out."
                );
            }
            let page = run::history_page(cx, &self.run.name, MOST_PAGE, Some(after)).await?;
            self.runs.extend(page.runs);
            self.older = page.older;
        };
        self.objections.add(Guard::OlderRun, reason);
        Ok(())
    }

    /// Against the run that passed the stage last, through upstream pipelines too.
    async fn step_back(&self, reads: &Reads<'_>) -> Result<Option<String>> {
        let (run, name) = (&self.run, &self.stage().name);
        let others = self
            .runs
            .iter()
            .filter(|other| other.counter != run.counter);
        let passes = others.filter_map(|other| Some((other, run::same_stage(other, run, name)?)));
        let last = (passes.filter(|(_, stage)| has_passed(stage)))
            .max_by_key(|(_, stage)| run::scheduled_millis(stage));
        let Some((deployed, stage)) = last else {
            return Ok(None);
        };
        let older = older_material(reads, run, deployed).await?;
        Ok(older.map(|material| {
            format!(
                "Run {} has an older revision of {material} than run {}, and {} passed, so this would be a step back.",
                run.counter,
                deployed.counter,
                stage_locator(deployed, stage)
            )
        }))
    }

    /// Goes by which revision the pipeline saw first. The natural order would not do: it goes by
    /// the author's date, and so takes a rebased commit for an old one.
    fn has_older_revisions_than(&self, other: &PipelineInstance) -> bool {
        let first_seen = |revision: &str| {
            self.runs.iter().rev().find_map(|run| {
                let index = modifications(run).position(|seen| seen.revision == revision)?;
                Some((run.counter, Reverse(index)))
            })
        };
        let theirs = inputs(other);
        inputs(&self.run).iter().any(|own| {
            let mut same_material = theirs
                .iter()
                .filter(|input| input.fingerprint == own.fingerprint);
            same_material.any(|input| {
                input.revision != own.revision
                    && first_seen(&own.revision)
                        .is_some_and(|seen| Some(seen) < first_seen(&input.revision))
            })
        })
    }

    async fn newer_deployment(&self, cx: &Context<'_>) -> Result<Option<String>> {
        let run = &self.run;
        let is_newer = |other: &&PipelineInstance| {
            other.counter > run.counter || self.has_older_revisions_than(other)
        };
        let stages: Vec<&PipelineInstanceStage> =
            [self.stage()].into_iter().chain(self.followers()).collect();
        let newer_runs: Vec<&PipelineInstance> = self.runs.iter().filter(is_newer).collect();
        for stage in stages {
            let newer: Vec<_> = newer_runs
                .iter()
                .copied()
                .filter_map(|other| Some((other, run::same_stage(other, run, &stage.name)?)))
                .collect();
            let mut found = newer
                .iter()
                .find(|(_, own)| has_passed(own) || is_active(own))
                .map(|(other, own)| {
                    (
                        other.counter,
                        format!("{} {}", stage_locator(other, own), run::fate(own)),
                    )
                });
            // A run shows only its latest attempt, and an earlier one may have passed.
            if found.is_none() && newer.iter().any(|(_, own)| run::attempt(own) > Some(1)) {
                let request = cx.gocd()?.get_stage_history().pipeline_name(&run.name);
                let request = request.stage_name(&stage.name).page_size(MOST_PAGE as i64);
                let attempts = request.send().await?.decode().await?.stages;
                found = attempts.iter().find_map(|attempt| {
                    let counter = attempt.pipeline_counter?;
                    let counts = attempt.result == Some(RunResult::Passed)
                        && newer.iter().any(|(other, _)| other.counter == counter);
                    counts.then(|| {
                        (
                            counter,
                            format!(
                                "{}/{counter}/{}/{} passed",
                                run.name, stage.name, attempt.counter
                            ),
                        )
                    })
                });
            }
            if let Some((counter, what)) = found {
                let how = if counter > run.counter {
                    "is older"
                } else {
                    "has older revisions"
                };
                return Ok(Some(format!(
                    "Run {} {how} than run {counter}, and {what}, so this would be a step back.",
                    run.counter
                )));
            }
        }
        Ok(None)
    }
}
