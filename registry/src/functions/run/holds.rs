//! Which runs hold a pipeline up: by its lock or at a gate; and how a pause is worded.

use forgeline_sdk::gocd::types::{
    PipelineInstance, PipelineInstanceStage, PipelineStatus, StageStatus,
};

use super::{Gates, Pause, Standing, State, attempt, is_active, iso};
use crate::functions::locator::Locator;

/// The run that holds a locked pipeline's lock, if it is among `runs`. GoCD does not say, but any
/// stage takes the lock for its run, and no other run can start a stage while it is held.
pub(crate) fn lock_holder(runs: &[PipelineInstance]) -> Option<&PipelineInstance> {
    let (run, stage) = runs
        .iter()
        .flat_map(|run| run.stages.iter().map(move |stage| (run, stage)))
        .filter(|(_, stage)| stage.scheduled)
        .max_by_key(|(_, stage)| scheduled_millis(stage))?;
    let is_last = run.stages.last()?.name == stage.name;
    // The end of the last stage always releases the lock.
    (is_active(stage) || !is_last).then_some(run)
}

/// A rerun takes the lock anew, after the run had ended or another had started a stage.
pub(crate) fn locked_since(runs: &[PipelineInstance], holder: &PipelineInstance) -> Option<String> {
    let others = runs.iter().filter(|run| run.counter != holder.counter);
    let own_end = holder.stages.last().filter(|last| !is_active(last));
    let free_at = (others.flat_map(|run| &run.stages).chain(own_end))
        .filter_map(scheduled_millis)
        .max();
    let starts = holder.stages.iter().filter_map(scheduled_millis);
    let since = (holder.scheduled_date.into_iter().chain(starts)).filter(|at| Some(*at) > free_at);
    iso(since.min()?)
}

/// The runs that wait for an approval, newest first, each with its gate. One that a newer run has
/// overtaken at that stage no longer counts: nobody means to approve it.
pub(crate) fn waiting_at_gates<'a>(
    runs: &'a [PipelineInstance],
    gates: &Gates,
) -> Vec<(&'a PipelineInstance, &'a PipelineInstanceStage)> {
    runs.iter()
        .filter(|run| Standing::of(run, gates).needs_approval == Some(true))
        .filter_map(|run| Some((run, next_stage(run, gates)?)))
        .filter(|(run, gate)| overtaken_by(runs, run, &gate.name).is_none())
        .collect()
}

/// The stage that a waiting run has yet to start.
pub(crate) fn next_stage<'a>(
    run: &'a PipelineInstance,
    gates: &Gates,
) -> Option<&'a PipelineInstanceStage> {
    let standing = Standing::of(run, gates);
    let name = standing
        .stage
        .filter(|_| standing.state == State::Waiting)?;
    find_stage(run, &name)
}

/// The newest run after `run` that has started that stage.
pub(crate) fn overtaken_by<'a>(
    runs: &'a [PipelineInstance],
    run: &PipelineInstance,
    stage: &str,
) -> Option<&'a PipelineInstance> {
    runs.iter().find(|other| {
        other.counter > run.counter && find_stage(other, stage).is_some_and(|own| own.scheduled)
    })
}

pub(crate) fn find_stage<'a>(
    run: &'a PipelineInstance,
    name: &str,
) -> Option<&'a PipelineInstanceStage> {
    run.stages
        .iter()
        .find(|stage| stage.name.eq_ignore_ascii_case(name))
}

/// What `other` calls the stage that has this name in `run`. A rename leaves it in its place.
pub(crate) fn same_stage<'a>(
    other: &'a PipelineInstance,
    run: &PipelineInstance,
    name: &str,
) -> Option<&'a PipelineInstanceStage> {
    let place = run.stages.iter().position(|stage| stage.name == name);
    stage_or_former(other, run, name, |at, _| Some(at) == place)
}

/// That stage in `other`; or, where it has not run there, the first that `run` lacks and that
/// `is_former` picks, given its place.
pub(crate) fn stage_or_former<'a>(
    other: &'a PipelineInstance,
    run: &PipelineInstance,
    name: &str,
    is_former: impl Fn(usize, &PipelineInstanceStage) -> bool,
) -> Option<&'a PipelineInstanceStage> {
    let named = find_stage(other, name);
    let former = (other.stages.iter().enumerate())
        .find(|(at, stage)| find_stage(run, &stage.name).is_none() && is_former(*at, stage));
    (named.filter(|stage| stage.scheduled))
        .or(former.map(|(_, stage)| stage))
        .or(named)
}

pub(crate) fn has_passed(stage: &PipelineInstanceStage) -> bool {
    stage.status == Some(StageStatus::Passed)
}

/// "passed", "failed", "is running": what follows a stage's locator in a sentence.
pub(crate) fn fate(stage: &PipelineInstanceStage) -> &'static str {
    match stage.status {
        _ if !stage.scheduled => "has not run",
        Some(StageStatus::Passed) => "passed",
        Some(StageStatus::Failed) => "failed",
        Some(StageStatus::Cancelled) => "was cancelled",
        Some(StageStatus::Building | StageStatus::Failing) => "has not finished",
        _ => "has an unknown status",
    }
}

/// When the latest attempt was scheduled. Jobs that a rerun carried over keep their older time.
pub(crate) fn scheduled_millis(stage: &PipelineInstanceStage) -> Option<i64> {
    stage.jobs.iter().filter_map(|job| job.scheduled_date).max()
}

/// The stage's latest attempt, or its run if it has not started.
pub(crate) fn stage_locator(run: &PipelineInstance, stage: &PipelineInstanceStage) -> Locator {
    let locator = Locator::of_run(&run.name, run.counter);
    match attempt(stage) {
        Some(attempt) => locator.stage(&stage.name, attempt),
        None => locator,
    }
}

impl Pause {
    /// "paused by operator (database migration)".
    pub fn described(&self) -> String {
        let part = |before: &str, text: &Option<String>, after: &str| {
            let text = text.as_deref().filter(|text| !text.trim().is_empty());
            text.map_or_else(String::new, |text| format!("{before}{text}{after}"))
        };
        let (by, why) = (
            part(" by ", &self.paused_by, ""),
            part(" (", &self.pause_reason, ")"),
        );
        format!("paused{by}{why}")
    }
}

impl From<&PipelineStatus> for Pause {
    fn from(status: &PipelineStatus) -> Self {
        Self {
            paused: status.paused,
            paused_by: status.paused_by.clone(),
            pause_reason: status.paused_cause.clone(),
            paused_at: None,
        }
    }
}
