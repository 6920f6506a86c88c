//! What a run's state means to someone who waits for it.

use std::time::Duration;

use forgeline_delivery::{model::State, timeline::overtaken_by};
use serde_json::json;

use super::{Outcome, watch::Watch};
use crate::functions::{
    question::{Next, listed},
    run::{RunState, by_whom},
};

/// GoCD starts an automatic stage as the one before it ends, or never.
const LONGEST_GAP: Duration = Duration::from_secs(8);

impl Watch {
    pub fn is_over(&self) -> bool {
        match self.judge().0 {
            Outcome::StillRunning | Outcome::NotStarted => false,
            Outcome::Failing => !self.given.until_finished && !self.fails_only_as_before(),
            _ => true,
        }
    }

    pub fn judge(&self) -> (Outcome, String) {
        let Some(run) = self.watched() else {
            let name = &self.locator.pipeline;
            return (
                Outcome::NotStarted,
                match self.runs.is_empty() {
                    true => format!("{name} has never run."),
                    false => format!("{name}/{} has not started.", self.counter),
                },
            );
        };
        let (whole, state) = (run.locator(), RunState::of(&run));
        let stage = state.stage.as_deref().unwrap_or_default();
        let failed = || {
            let jobs = run.stage(stage).into_iter().flat_map(|stage| &stage.jobs);
            match listed(jobs.filter(|job| job.has_failed()).map(|job| &job.name), 5) {
                none if none.is_empty() => "a job".to_owned(),
                names => names,
            }
        };
        let overtaker = overtaken_by(&self.runs, &run, stage).map(|newer| newer.counter);
        match (state.state, state.needs_approval, overtaker) {
            (State::Passed, ..) => (
                Outcome::Passed,
                match (&self.locator.stage, run.stages.last()) {
                    (Some(_), Some(last)) => format!("{} passed.", run.locator_of(last)),
                    _ => format!("{whole} passed."),
                },
            ),
            (State::Failed, ..) => (
                Outcome::Failed,
                format!("{whole} failed at {stage}, in {}.", failed()),
            ),
            (State::Cancelled, ..) => (
                Outcome::Cancelled,
                format!(
                    "{whole} was cancelled at {stage}{}.",
                    run.stage(stage).map(by_whom).unwrap_or_default()
                ),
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
            (State::Waiting, ..) if self.is_paused => (
                Outcome::Stalled,
                format!(
                    "{whole} has passed so far, but the pipeline is paused, and {stage} will not start by itself, even after unpausing."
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
                format!("{whole} has no result yet. {}.", state.summary),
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
        if let Some(change) = self.given.change.as_deref().filter(|_| self.is_untaken) {
            again["change"] = change.into();
        }
        if let Some(stage) = &self.locator.stage {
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
            .watched()
            .is_some_and(|run| run.state() == State::Running);
        match outcome {
            Outcome::Passed => Vec::new(),
            Outcome::Cancelled => vec![Next::new(
                "diagnose_pipeline",
                run,
                "Find who cancelled it, or what hung.",
            )],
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
