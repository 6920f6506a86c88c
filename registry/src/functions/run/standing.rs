//! One overall state for a run. GoCD has none: only stages have a status.

use std::collections::HashMap;

use forgeline_sdk::gocd::types::{JobState, PipelineInstance, PipelineInstanceStage, StageStatus};
use schemars::JsonSchema;
use serde::Serialize;

use super::Dashboard;
use crate::context::Context;

/// `failing` is still running, though a job has failed. `waiting` has passed so far, and its next stage has not started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Preparing,
    Queued,
    Running,
    Failing,
    Waiting,
    Passed,
    Failed,
    Cancelled,
    Unknown,
}

impl State {
    pub fn is_active(self) -> bool {
        matches!(
            self,
            Self::Preparing | Self::Queued | Self::Running | Self::Failing
        )
    }

    pub fn is_red(self) -> bool {
        matches!(self, Self::Failing | Self::Failed)
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Standing {
    pub state: State,
    /// The stage that decides the state.
    pub stage: Option<String>,
    /// Whether a waiting run's next stage is a manual gate, where that is known.
    pub needs_approval: Option<bool>,
    pub summary: String,
}

/// What the state rests on, whichever reply a stage came from.
pub(super) struct StageFacts<'a> {
    pub name: &'a str,
    pub status: &'a StageStatus,
    pub scheduled: bool,
    pub manual: Option<bool>,
    /// Whether all its unfinished jobs wait for an agent.
    pub queued: Option<bool>,
    pub cancelled_by: Option<&'a str>,
}

impl Standing {
    pub fn of(run: &PipelineInstance, gates: &Gates) -> Self {
        let stages = run.stages.iter().map(|stage| StageFacts {
            name: &stage.name,
            status: stage.status.as_ref().unwrap_or(&StageStatus::Unknown),
            scheduled: stage.scheduled,
            manual: gates.is_manual(&stage.name),
            queued: Some(is_queued(stage)),
            cancelled_by: None,
        });
        Self::of_stages(&stages.collect::<Vec<_>>())
    }

    pub(super) fn of_stages(stages: &[StageFacts<'_>]) -> Self {
        use StageStatus::{Building, Cancelled, Failed, Failing, Passed};
        let at = |state, stage: &StageFacts<'_>, summary| Self {
            state,
            stage: Some(stage.name.to_owned()),
            needs_approval: None,
            summary,
        };
        let whole = |state, summary: &str| Self {
            state,
            stage: None,
            needs_approval: None,
            summary: summary.to_owned(),
        };
        let first = |status: StageStatus| {
            stages
                .iter()
                .find(|stage| stage.scheduled && *stage.status == status)
        };
        let Some(last_run) = stages.iter().rposition(|stage| stage.scheduled) else {
            return whole(State::Preparing, "Being prepared; no stage has started");
        };
        if let Some(stage) = first(Failing) {
            return at(
                State::Failing,
                stage,
                format!(
                    "A job of {} has failed, and others have not finished",
                    stage.name
                ),
            );
        }
        if let Some(stage @ StageFacts { name, .. }) = first(Building) {
            return match (first(Failed), stage.queued) {
                (Some(failed), _) => at(
                    State::Failing,
                    failed,
                    format!("Failed at {}, and {name} has not finished", failed.name),
                ),
                (None, Some(true)) => at(
                    State::Queued,
                    stage,
                    format!("Waiting for an agent to take {name}"),
                ),
                (None, Some(false)) => at(State::Running, stage, format!("Running {name}")),
                (None, None) => at(
                    State::Running,
                    stage,
                    format!("Running {name}, or waiting for an agent to take it"),
                ),
            };
        }
        if let Some(stage) = stages
            .iter()
            .find(|stage| stage.scheduled && *stage.status != Passed)
        {
            return match stage.status {
                Failed => at(State::Failed, stage, format!("Failed at {}", stage.name)),
                Cancelled => at(
                    State::Cancelled,
                    stage,
                    format!("Cancelled at {}{}", stage.name, by_whom(stage.cancelled_by)),
                ),
                other => at(
                    State::Unknown,
                    stage,
                    format!("GoCD gives {} the status {other}", stage.name),
                ),
            };
        }
        let Some(next @ StageFacts { name, .. }) = stages.get(last_run + 1) else {
            return whole(State::Passed, "Passed");
        };
        let summary = match next.manual {
            Some(true) => format!("Waiting for approval of {name}"),
            Some(false) => format!("Passed so far; the automatic stage {name} has not started"),
            None => format!("Passed so far; {name} has not started, and may need approval"),
        };
        Self {
            needs_approval: next.manual,
            ..at(State::Waiting, next, summary)
        }
    }
}

/// GoCD calls a job that timed out cancelled, and a run does not say by whom.
pub(crate) fn by_whom(cancelled_by: Option<&str>) -> String {
    match cancelled_by {
        Some("GoCD") => " by GoCD itself, as for a job's timeout".to_owned(),
        Some(user) => format!(" by {user}"),
        None => ", by a person or by GoCD, as for a job's timeout".to_owned(),
    }
}

fn is_queued(stage: &PipelineInstanceStage) -> bool {
    let mut unfinished = stage
        .jobs
        .iter()
        .filter(|job| job.state != Some(JobState::Completed))
        .peekable();
    unfinished.peek().is_some() && unfinished.all(|job| job.state == Some(JobState::Scheduled))
}

/// Which of one pipeline's stages are manual. A run does not say so of a stage that has not run.
#[derive(Clone, Default)]
pub(crate) struct Gates(HashMap<String, bool>);

impl Gates {
    /// Goes by the newest of `runs` that ran each stage, and reads the dashboard only where that
    /// leaves a waiting run unexplained.
    pub async fn learn(cx: &Context<'_>, runs: &[PipelineInstance]) -> Self {
        let mut gates = Self::seen_in(runs);
        let unexplained = runs.iter().find(|run| {
            let standing = Standing::of(run, &gates);
            standing.state == State::Waiting && standing.needs_approval.is_none()
        });
        if let Some(run) = unexplained {
            match Dashboard::pipeline(cx, &run.name).await {
                Ok(Some(pipeline)) => gates.update(pipeline.gates()),
                Ok(None) => {}
                Err(failure) => cx.warn(format!(
                    "Could not check which stages need approval. {failure}"
                )),
            }
        }
        gates
    }

    /// Goes by the first of `runs` that ran each stage.
    pub fn seen_in<'a>(
        runs: impl IntoIterator<Item = &'a PipelineInstance, IntoIter: DoubleEndedIterator>,
    ) -> Self {
        let stages = runs.into_iter().rev().flat_map(|run| &run.stages);
        stages
            .filter(|stage| stage.scheduled)
            .filter_map(|stage| {
                let is_manual = stage.approval_type.as_ref()?.as_str() == "manual";
                Some((stage.name.as_str(), is_manual))
            })
            .collect()
    }

    pub fn update(&mut self, newer: Self) {
        self.0.extend(newer.0);
    }

    pub fn is_manual(&self, stage: &str) -> Option<bool> {
        self.0.get(&stage.to_lowercase()).copied()
    }
}

impl<'a> FromIterator<(&'a str, bool)> for Gates {
    fn from_iter<I: IntoIterator<Item = (&'a str, bool)>>(stages: I) -> Self {
        Self(
            stages
                .into_iter()
                .map(|(name, manual)| (name.to_lowercase(), manual))
                .collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn standing(statuses: &[&str]) -> (State, Option<String>) {
        let statuses: Vec<StageStatus> = statuses.iter().map(|status| (*status).into()).collect();
        let stages = statuses
            .iter()
            .zip(["a", "b", "c"])
            .map(|(status, name)| StageFacts {
                name,
                status,
                scheduled: *status != StageStatus::Unknown,
                manual: None,
                queued: None,
                cancelled_by: None,
            });
        let standing = Standing::of_stages(&stages.collect::<Vec<_>>());
        (standing.state, standing.stage)
    }

    #[test]
    fn the_state_and_its_stage_follow_from_the_statuses() {
        for (statuses, state, stage) in [
            (&["Passed", "Passed"][..], State::Passed, None),
            (&["Unknown", "Unknown"], State::Preparing, None),
            (&["Passed", "Unknown", "Unknown"], State::Waiting, Some("b")),
            (&["Passed", "Unknown", "Passed"], State::Passed, None),
            (&["Failed", "Unknown"], State::Failed, Some("a")),
            (&["Failed", "Passed"], State::Failed, Some("a")),
            (&["Failed", "Building"], State::Failing, Some("a")),
            (&["Building", "Passed"], State::Running, Some("a")),
            (&["Passed", "Failing"], State::Failing, Some("b")),
            (&["Passed", "Cancelled"], State::Cancelled, Some("b")),
            (&["Passed", "Skipped"], State::Unknown, Some("b")),
        ] {
            assert_eq!(
                standing(statuses),
                (state, stage.map(str::to_owned)),
                "{statuses:?}"
            );
        }
    }
}
