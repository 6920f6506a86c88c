//! A run, its stages and jobs, and its one overall state. GoCD has none: only stages have a status.

use std::fmt;

use serde::Serialize;

use super::{Locator, Millis, Revision};

#[derive(Clone, Debug, Default)]
pub struct Run {
    /// The pipeline's name.
    pub name: String,
    pub counter: i64,
    pub label: Option<String>,
    pub scheduled_at: Option<Millis>,
    pub comment: Option<String>,
    pub trigger: Trigger,
    pub stages: Vec<Stage>,
    /// Empty for a run from the dashboard.
    pub revisions: Vec<Revision>,
}

#[derive(Clone, Debug, Default)]
pub struct Trigger {
    pub message: Option<String>,
    /// By a person or a timer, and not by a change.
    pub is_forced: bool,
    /// A login, `changes` or `timer`.
    pub by: Option<String>,
}

/// A stage of one run, as of its latest attempt.
#[derive(Clone, Debug, Default)]
pub struct Stage {
    pub name: String,
    /// As it is configured now, which need not be how it was started.
    pub gate: Gate,
    pub status: Status,
    /// `None` if it has not run.
    pub attempt: Option<i64>,
    pub started_at: Option<Millis>,
    pub approved_by: Option<String>,
    /// Known from the dashboard, or after [`Reader::complete`](crate::Reader::complete).
    pub cancellation: Option<Cancellation>,
    pub may_operate: Option<bool>,
    pub can_run: Option<bool>,
    /// Empty for a run from the dashboard.
    pub jobs: Vec<Job>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Gate {
    Manual,
    Automatic,
    #[default]
    Unknown,
}

/// Displays as GoCD's own word. A job's result is never `Building` or `Failing`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Status {
    Building,
    /// Still running, though a job has failed.
    Failing,
    Passed,
    Failed,
    Cancelled,
    #[default]
    Unknown,
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cancellation {
    ByUser(String),
    /// GoCD ends a job that times out, and a queued one whose config is saved.
    ByGocd,
    /// These jobs had begun when GoCD ended them.
    TimedOut(Vec<String>),
}

#[derive(Clone, Debug, Default)]
pub struct Job {
    pub name: String,
    /// GoCD's own word.
    pub state: Option<String>,
    pub result: Option<Status>,
    pub scheduled_at: Option<Millis>,
    /// This and the times below are known only in an [`Attempt`].
    pub agent_uuid: Option<String>,
    pub began_at: Option<Millis>,
    pub last_changed_at: Option<Millis>,
}

/// One attempt of a stage.
#[derive(Clone, Debug, Default)]
pub struct Attempt {
    /// The run's counter.
    pub run: i64,
    pub stage: String,
    pub counter: i64,
    /// A running attempt can already say `Failed`.
    pub result: Status,
    pub started_at: Option<Millis>,
    pub ended_at: Option<Millis>,
    pub approved_by: Option<String>,
    pub cancellation: Option<Cancellation>,
    pub artifacts_purged: bool,
    pub jobs: Vec<Job>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Preparing,
    Queued,
    Running,
    /// Still running, though a job has failed.
    Failing,
    /// It has passed so far, and its next stage has not started.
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

impl Run {
    pub fn locator(&self) -> Locator {
        Locator::of_run(&self.name, self.counter)
    }

    /// The stage's latest attempt, or the run if it has not started.
    pub fn locator_of(&self, stage: &Stage) -> Locator {
        match stage.attempt {
            Some(attempt) => self.locator().stage(&stage.name, attempt),
            None => self.locator(),
        }
    }

    pub fn stage(&self, name: &str) -> Option<&Stage> {
        (self.stages.iter()).find(|stage| stage.name.eq_ignore_ascii_case(name))
    }

    /// Finds a stage of `other` in this run, following a rename. That leaves a stage in its position.
    pub fn same_stage(&self, other: &Self, name: &str) -> Option<&Stage> {
        let position = other.stages.iter().position(|stage| stage.name == name);
        self.stage_or_renamed(other, name, |at, _| Some(at) == position)
    }

    /// Finds a stage of `other` in this run. `was_it` picks its former self among the stages that `other` lacks.
    pub fn stage_or_renamed(
        &self,
        other: &Self,
        name: &str,
        was_it: impl Fn(usize, &Stage) -> bool,
    ) -> Option<&Stage> {
        let named = self.stage(name);
        let former = (self.stages.iter().enumerate())
            .find(|(at, stage)| other.stage(&stage.name).is_none() && was_it(*at, stage));
        (named.filter(|stage| stage.has_run()))
            .or(former.map(|(_, stage)| stage))
            .or(named)
    }

    pub fn state(&self) -> State {
        self.state_and_stage().0
    }

    /// The stage that decides the state.
    pub fn deciding_stage(&self) -> Option<&Stage> {
        self.state_and_stage().1
    }

    /// The stage that a waiting run has yet to start.
    pub fn next_stage(&self) -> Option<&Stage> {
        let (state, stage) = self.state_and_stage();
        stage.filter(|_| state == State::Waiting)
    }

    /// Whether a waiting run's next stage is a manual gate, where that is known.
    pub fn needs_approval(&self) -> Option<bool> {
        self.next_stage()?.gate.is_manual()
    }

    /// Its last stage has passed, and so has each other that ran: an operator may start past a gate.
    pub fn passed_every_stage(&self) -> bool {
        self.state() == State::Passed
    }

    pub fn has_same_revisions(&self, other: &Self) -> bool {
        let has_all = |run: &Self, of: &Self| {
            (of.revisions.iter()).all(|one| run.revisions.iter().any(|own| own.is(one)))
        };
        !self.revisions.is_empty() && has_all(self, other) && has_all(other, self)
    }

    fn state_and_stage(&self) -> (State, Option<&Stage>) {
        let ran = || self.stages.iter().filter(|stage| stage.has_run());
        let first = |status| ran().find(|stage| stage.status == status);
        let Some(last_run) = self.stages.iter().rposition(Stage::has_run) else {
            return (State::Preparing, None);
        };
        if let Some(stage) = first(Status::Failing) {
            return (State::Failing, Some(stage));
        }
        if let Some(stage) = first(Status::Building) {
            return match first(Status::Failed) {
                Some(failed) => (State::Failing, Some(failed)),
                None if stage.is_queued() => (State::Queued, Some(stage)),
                None => (State::Running, Some(stage)),
            };
        }
        if let Some(stage) = ran().find(|stage| !stage.has_passed()) {
            let state = match stage.status {
                Status::Failed => State::Failed,
                Status::Cancelled => State::Cancelled,
                _ => State::Unknown,
            };
            return (state, Some(stage));
        }
        match self.stages.get(last_run + 1) {
            Some(next) => (State::Waiting, Some(next)),
            None => (State::Passed, None),
        }
    }
}

impl Stage {
    pub fn has_run(&self) -> bool {
        self.attempt.is_some()
    }

    pub fn has_passed(&self) -> bool {
        self.status == Status::Passed
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.status, Status::Failed | Status::Failing)
    }

    pub fn is_active(&self) -> bool {
        matches!(self.status, Status::Building | Status::Failing)
    }

    /// Whether all its unfinished jobs wait for an agent. GoCD calls that `Building` too.
    pub fn is_queued(&self) -> bool {
        self.jobs.iter().any(Job::is_queued)
            && (self.jobs.iter()).all(|job| job.is_queued() || job.has_ended())
    }
}

impl Attempt {
    /// The latest attempt of a stage that has run.
    pub fn latest(run: &Run, stage: &Stage) -> Option<Self> {
        Some(Self {
            run: run.counter,
            stage: stage.name.clone(),
            counter: stage.attempt?,
            result: stage.status.clone(),
            started_at: stage.started_at,
            approved_by: stage.approved_by.clone(),
            cancellation: stage.cancellation.clone(),
            jobs: stage.jobs.clone(),
            ..Self::default()
        })
    }

    pub fn locator(&self, pipeline: &str) -> Locator {
        Locator::of_run(pipeline, self.run).stage(&self.stage, self.counter)
    }

    pub fn has_passed(&self) -> bool {
        self.result == Status::Passed
    }

    pub fn is_active(&self) -> bool {
        matches!(self.result, Status::Building | Status::Failing)
    }
}

impl Job {
    pub fn is_queued(&self) -> bool {
        self.state.as_deref() == Some("Scheduled")
    }

    pub fn has_ended(&self) -> bool {
        self.state.as_deref() == Some("Completed")
    }

    pub fn has_passed(&self) -> bool {
        self.result == Some(Status::Passed)
    }

    pub fn has_failed(&self) -> bool {
        self.result == Some(Status::Failed)
    }

    pub fn was_cancelled(&self) -> bool {
        self.result == Some(Status::Cancelled)
    }
}

/// A job's name in the config: without the number of its instance.
pub fn configured_name(job: &str) -> &str {
    let marks = ["-runInstance-", "-runOnAll-"];
    let base = marks.iter().find_map(|mark| job.rsplit_once(mark));
    base.map_or(job, |(base, _)| base)
}

impl Gate {
    pub fn is_manual(self) -> Option<bool> {
        (self != Self::Unknown).then_some(self == Self::Manual)
    }
}

impl From<&str> for Gate {
    /// An automatic stage is `success` in a config and `auto` on the dashboard.
    fn from(approval_type: &str) -> Self {
        match approval_type {
            "manual" => Self::Manual,
            _ => Self::Automatic,
        }
    }
}

impl From<&str> for Status {
    fn from(word: &str) -> Self {
        match word {
            "Building" => Self::Building,
            "Failing" => Self::Failing,
            "Passed" => Self::Passed,
            "Failed" => Self::Failed,
            "Cancelled" => Self::Cancelled,
            "Unknown" => Self::Unknown,
            other => Self::Other(other.to_owned()),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Other(word) => formatter.write_str(word),
            known => fmt::Debug::fmt(known, formatter),
        }
    }
}

impl From<&str> for Cancellation {
    fn from(by: &str) -> Self {
        match by {
            "GoCD" => Self::ByGocd,
            user => Self::ByUser(user.to_owned()),
        }
    }
}
