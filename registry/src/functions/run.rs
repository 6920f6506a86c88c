//! How every tool words a run.

use std::sync::Arc;

use chrono::{DateTime, SecondsFormat};
use forgeline_delivery::model::{Cancellation, Gate, Millis, Pause, Run, Stage, State, Status};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    change::excerpt,
    question::{as_clause, listed},
};
use crate::{
    context::Context,
    failure::{Failure, Result},
};

/// `failing` is still running, though a job has failed. `waiting` has passed so far, and its next stage has not started.
#[derive(JsonSchema)]
#[schemars(rename_all = "snake_case")]
#[expect(dead_code, reason = "it only describes `State`")]
pub(crate) enum StateSchema {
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

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct RunState {
    #[schemars(with = "StateSchema")]
    pub state: State,
    /// The stage that decides the state.
    pub stage: Option<String>,
    /// Whether a waiting run's next stage is a manual gate, where that is known.
    pub needs_approval: Option<bool>,
    pub summary: String,
}

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct RunBrief {
    pub locator: String,
    pub counter: i64,
    pub label: Option<String>,
    #[schemars(with = "StateSchema")]
    pub state: State,
    pub summary: String,
    pub scheduled_at: Option<String>,
    /// Who started it by hand, or `timer`.
    pub forced_by: Option<String>,
    pub comment: Option<String>,
    pub url: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct StageBrief {
    pub name: String,
    pub status: String,
    /// The latest attempt, which other tools take as `stage_counter`.
    pub counter: Option<i64>,
    /// False for a stage that has not run.
    pub scheduled: bool,
}

impl RunState {
    pub fn of(run: &Run) -> Self {
        Self {
            state: run.state(),
            stage: run.deciding_stage().map(|stage| stage.name.clone()),
            needs_approval: run.needs_approval(),
            summary: summary(run),
        }
    }
}

impl RunBrief {
    pub async fn read(cx: &Context<'_>, run: &Arc<Run>) -> Self {
        Self::of(cx, &*cx.reader().complete(run).await)
    }

    pub fn of(cx: &Context<'_>, run: &Run) -> Self {
        Self {
            locator: run.locator().to_string(),
            counter: run.counter,
            label: (run.label.clone()).filter(|label| *label != run.counter.to_string()),
            state: run.state(),
            summary: summary(run),
            scheduled_at: run.scheduled_at.and_then(iso),
            forced_by: run.trigger.by.clone().filter(|_| run.trigger.is_forced),
            comment: run.comment.as_deref().map(|comment| excerpt(comment, 200)),
            url: run.locator().url(cx),
        }
    }

    /// The summary, to follow a colon.
    pub fn clause(&self) -> String {
        as_clause(&self.summary)
    }
}

impl StageBrief {
    pub fn of(stage: &Stage) -> Self {
        Self {
            name: stage.name.clone(),
            status: stage.status.to_string(),
            counter: stage.attempt,
            scheduled: stage.has_run(),
        }
    }
}

pub(crate) fn summary(run: &Run) -> String {
    let Some(stage @ Stage { name, .. }) = run.deciding_stage() else {
        return match run.state() {
            State::Passed => "Passed",
            _ => "Being prepared; no stage has started",
        }
        .to_owned();
    };
    match (run.state(), stage.gate) {
        (State::Failing, _) => match run.stages.iter().find(|it| it.status == Status::Building) {
            Some(other) if !stage.is_active() => {
                format!("Failed at {name}, and {} has not finished", other.name)
            }
            _ => format!("A job of {name} has failed, and others have not finished"),
        },
        (State::Queued, _) => format!("Waiting for an agent to take {name}"),
        (State::Running, _) if stage.jobs.is_empty() => {
            format!("Running {name}, or waiting for an agent to take it")
        }
        (State::Running, _) => format!("Running {name}"),
        (State::Failed, _) => format!("Failed at {name}"),
        (State::Cancelled, _) => format!("Cancelled at {name}{}", by_whom(stage)),
        (State::Waiting, Gate::Manual) => format!("Waiting for approval of {name}"),
        (State::Waiting, Gate::Automatic) => {
            format!("Passed so far; the automatic stage {name} has not started")
        }
        (State::Waiting, Gate::Unknown) => {
            format!("Passed so far; {name} has not started, and may need approval")
        }
        _ => format!("GoCD gives {name} the status {}", stage.status),
    }
}

/// GoCD calls a job that timed out cancelled.
pub(crate) fn by_whom(stage: &Stage) -> String {
    match &stage.cancellation {
        Some(Cancellation::ByUser(user)) => format!(" by {user}"),
        Some(Cancellation::TimedOut(jobs)) => format!(", where {} timed out", listed(jobs, 3)),
        Some(Cancellation::ByGocd) => " by GoCD itself, as for a job's timeout".to_owned(),
        None => ", by a person or by GoCD, as for a job's timeout".to_owned(),
    }
}

/// "passed", "failed": what follows an attempt's locator in a sentence.
pub(crate) fn status_phrase(status: &Status) -> &'static str {
    match status {
        Status::Passed => "passed",
        Status::Failed => "failed",
        Status::Cancelled => "was cancelled",
        Status::Building | Status::Failing => "has not finished",
        Status::Unknown => "has not run",
        Status::Other(_) => "has an unknown status",
    }
}

/// "build/3/test/1 failed".
pub(crate) fn outcome_of(run: &Run, stage: &Stage) -> String {
    format!("{} {}", run.locator_of(stage), status_phrase(&stage.status))
}

/// "paused by operator (database migration)".
pub(crate) fn paused(pause: &Pause) -> String {
    let by = pause.by.iter().map(|by| format!(" by {by}"));
    let reason = pause.reason.iter().map(|reason| format!(" ({reason})"));
    format!("paused{}", by.chain(reason).collect::<String>())
}

/// A sentence on the runs that a pause leaves before an automatic stage.
pub(crate) fn stranded(runs: &[(&Arc<Run>, &Stage)]) -> Option<String> {
    let each = runs
        .iter()
        .map(|(run, stage)| format!("{} of {}", stage.name, run.locator()));
    let stages = Some(listed(each, 3)).filter(|it| !it.is_empty())?;
    Some(format!(
        "An automatic stage that falls due during a pause never starts by itself, even after unpausing; run_stage starts it. That applies to {stages}."
    ))
}

pub(crate) fn stage_named<'a>(run: &'a Run, name: &str) -> Result<&'a Stage> {
    run.stage(name).ok_or_else(|| {
        let known: Vec<&str> = run.stages.iter().map(|stage| stage.name.as_str()).collect();
        let (run, known) = (run.locator(), known.join("`, `"));
        Failure::not_found(format!("{run} has no stage `{name}`; it has `{known}`."))
    })
}

/// In UTC, to the second.
pub(crate) fn iso(time: Millis) -> Option<String> {
    Some(DateTime::from_timestamp_millis(time)?.to_rfc3339_opts(SecondsFormat::Secs, true))
}
