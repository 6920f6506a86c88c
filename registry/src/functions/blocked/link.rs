//! What is the matter with one upstream pipeline.

use forgeline_sdk::gocd::types::PipelineInstance;
use serde_json::json;

use super::{
    cause::{Cause, Kind, NOBODY},
    facts::Facts,
};
use crate::functions::{
    health::{self, Trouble},
    locator::Locator,
    question::listed,
    run::{self, Gates, LEAST_PAGE, Standing, State},
};

/// A pipeline upstream, and the stage of it that the next one depends on.
pub(super) struct Link {
    pub pipeline: String,
    pub stage: String,
    /// The pipelines between, from the nearest to the one asked about.
    pub through: Vec<String>,
    pub runs: Option<Vec<PipelineInstance>>,
    /// The attempt of the newest run that passed that stage.
    pub last_passed: Option<Locator>,
}

impl Link {
    pub fn latest(&self) -> Option<&PipelineInstance> {
        self.runs.as_ref()?.first()
    }

    pub async fn read(&mut self, facts: &Facts<'_>) {
        let read = async {
            let runs = run::current_page(facts.cx, &self.pipeline, LEAST_PAGE, None)
                .await?
                .runs;
            for run in &runs {
                if let Some(stage) = run::find_stage(run, &self.stage)
                    && let Some(pass) = run::last_pass(facts.cx, run, stage).await?
                {
                    let place = Locator::of_run(&run.name, run.counter);
                    self.last_passed = Some(place.stage(&stage.name, pass.attempt));
                    break;
                }
            }
            Ok(runs)
        };
        let runs = read.await;
        let what = format_args!("The upstream pipeline {}", self.pipeline);
        self.runs = facts.unchecked.ok(what, runs);
    }

    /// "The upstream pipeline shop-build (through shop-staging)".
    fn subject(&self) -> String {
        match self.through.is_empty() {
            true => format!("The upstream pipeline {}", self.pipeline),
            false => format!(
                "The upstream pipeline {} (through {})",
                self.pipeline,
                listed(self.through.iter().rev(), 4)
            ),
        }
    }

    fn explain(&self, cause: Cause, facts: &Facts<'_>) -> Cause {
        let name = &self.pipeline;
        cause
            .remedy(
                format!("Get {name} going; explain_blocked on it says how."),
                facts.operators(name),
            )
            .ask(
                "explain_blocked",
                json!({ "name": name }),
                "See what holds up the upstream pipeline.",
            )
    }

    fn gates(&self, facts: &Facts<'_>) -> Gates {
        let mut gates = Gates::seen_in(self.runs.iter().flatten());
        let shown = facts
            .dashboard
            .as_ref()
            .and_then(|all| all.find(&self.pipeline));
        gates.update(shown.map(|shown| shown.gates()).unwrap_or_default());
        gates
    }

    /// A run behind the latest that an approval would let through.
    pub fn of_older_gate(&self, facts: &Facts<'_>) -> Option<Cause> {
        let (run, gate) =
            *run::waiting_at_gates(self.runs.as_ref()?, &self.gates(facts)).first()?;
        let is_before = run::find_stage(run, &self.stage).is_some_and(|needed| !needed.scheduled);
        (is_before && run.counter != self.latest()?.counter).then(|| {
            let summary = format!(
                "{} is waiting for approval of {} in run {}.",
                self.subject(),
                gate.name,
                run.counter
            );
            let place = Locator::of_run(&run.name, run.counter);
            self.explain(
                Cause::new(Kind::UpstreamUnfinished, summary).at(facts.cx, &place),
                facts,
            )
        })
    }

    pub fn of_latest_run(&self, facts: &Facts<'_>) -> Option<Cause> {
        let (runs, subject, needed) = (self.runs.as_ref()?, self.subject(), &self.stage);
        let Some(latest) = runs.first() else {
            let summary = format!("{subject} has never run, and must pass {needed} first.");
            return Some(self.explain(Cause::new(Kind::UpstreamBlocked, summary), facts));
        };
        if self.last_passed.as_ref().and_then(|pass| pass.counter) == Some(latest.counter) {
            return None;
        }
        let gates = self.gates(facts);
        let (standing, counter) = (Standing::of(latest, &gates), latest.counter);
        let stage = run::find_stage(latest, standing.stage.as_deref()?)?;
        let cause = |kind, what: &str| {
            let summary = format!(
                "{subject} {what} {} in run {counter}, so its changes have not come through.",
                stage.name
            );
            let last = match &self.last_passed {
                Some(passed) => format!("It last passed {needed} in {passed}."),
                None => format!("No recent run of it has passed {needed}."),
            };
            Cause::new(kind, summary)
                .at(facts.cx, &run::stage_locator(latest, stage))
                .since(
                    run::scheduled_millis(stage)
                        .or(latest.scheduled_date)
                        .and_then(run::iso),
                )
                .detail(Some(last))
        };
        let run = json!({ "name": self.pipeline, "counter": counter });
        Some(match standing.state {
            State::Failed | State::Failing => cause(Kind::UpstreamFailed, "failed at")
                .remedy(
                    format!(
                        "Get {} to pass {needed}: push a fix, or use rerun_jobs.",
                        self.pipeline
                    ),
                    format!(
                        "The author of the change. {}",
                        facts.operators(&self.pipeline)
                    ),
                )
                .ask(
                    "diagnose_pipeline",
                    run,
                    "Find why the upstream pipeline failed.",
                ),
            State::Cancelled => {
                self.explain(cause(Kind::UpstreamFailed, "was cancelled at"), facts)
            }
            State::Running => cause(Kind::UpstreamUnfinished, "is still running")
                .remedy("Wait for it.", NOBODY)
                .ask("wait_for_run", run, "Wait for the upstream run."),
            State::Queued => self.explain(
                cause(Kind::UpstreamUnfinished, "is waiting for an agent to take"),
                facts,
            ),
            _ if standing.needs_approval == Some(true) => self.explain(
                cause(Kind::UpstreamUnfinished, "is waiting for approval of"),
                facts,
            ),
            _ => self.explain(cause(Kind::UpstreamUnfinished, "has not started"), facts),
        })
    }

    /// What keeps the upstream pipeline from making new runs.
    pub fn of_holds(&self, facts: &Facts<'_>) -> Option<Cause> {
        let shown = facts.dashboard.as_ref()?.find(&self.pipeline);
        if shown.is_none() {
            facts.unchecked.note(format!(
                "Whether {} is paused or locked: your Default dashboard view hides it.",
                self.pipeline
            ));
        }
        let is_running = self
            .latest()
            .is_some_and(|latest| latest.stages.iter().any(run::is_active));
        let has = |trouble| {
            (facts.health.iter())
                .any(|message| health::trouble(message, &self.pipeline) == Some(trouble))
        };
        let config_url = shown.and_then(|shown| shown.config_repo_material_url.as_deref());
        let has_bad_config = |url| {
            (facts.health.iter())
                .any(|message| health::is_config_error(message) && health::names_url(message, url))
        };
        let holds = [
            shown
                .filter(|shown| shown.pause_info.paused)
                .map(|shown| format!("is {}", shown.pause_info.described())),
            shown
                .filter(|shown| shown.locked && !is_running)
                .map(|_| "is locked".to_owned()),
            has(Trouble::Material).then(|| "has a material that GoCD cannot read".to_owned()),
            has(Trouble::FanIn).then(|| "has no compatible upstream revisions".to_owned()),
            config_url
                .is_some_and(has_bad_config)
                .then(|| "has a config repository that GoCD rejects".to_owned()),
        ];
        let holds = Some(listed(holds.into_iter().flatten(), usize::MAX))
            .filter(|holds| !holds.is_empty())?;
        let place = Locator::of_pipeline(&self.pipeline);
        let cause = Cause::new(
            Kind::UpstreamBlocked,
            format!("{} {holds}.", self.subject()),
        );
        Some(self.explain(cause.at(facts.cx, &place), facts))
    }
}
