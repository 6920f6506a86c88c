//! Which run, attempt and jobs a diagnosis is about.

use std::sync::Arc;

use forgeline_sdk::gocd::types::{JobSummary, RunResult, StageStatus};

use super::{evidence::Job, streak::failed_jobs};
use crate::{
    failure::{Failure, Result},
    functions::{
        change::{Reads, Run},
        locator::Locator,
        run::{attempt, find_stage, has_passed, scheduled_millis, stage_named},
    },
};

/// The run as it stood at the attempt that `place` names. GoCD's own shows only the latest.
pub(super) async fn at_attempt(reads: &Reads<'_>, run: Run, place: &Locator) -> Result<Run> {
    let Some(name) = &place.stage else {
        return Ok(run);
    };
    let stage = stage_named(&run, name)?;
    let latest = attempt(stage);
    let Some(wanted) = place.attempt.filter(|wanted| Some(*wanted) != latest) else {
        return Ok(run);
    };
    if latest.is_none_or(|latest| wanted > latest) {
        return Err(Failure::not_found(format!(
            "{} of {}/{} has had {} attempts, so there is no attempt {wanted}.",
            stage.name,
            run.name,
            run.counter,
            latest.unwrap_or(0)
        )));
    }
    let earlier = reads.attempt(&run, &stage.name, wanted).await?;
    let mut then = run.as_ref().clone();
    for stage in then.stages.iter_mut().filter(|it| it.name == stage.name) {
        stage.counter = wanted.to_string();
        stage.status = (earlier.result.as_ref()).map(|result| result.as_str().into());
        let summary = |job: &forgeline_sdk::gocd::types::JobInstance| JobSummary {
            name: job.name.clone(),
            result: job.result.clone(),
            state: job.state.clone(),
            ..JobSummary::default()
        };
        stage.jobs = earlier.jobs.iter().map(summary).collect();
    }
    Ok(Arc::new(then))
}

/// The failed jobs and then the cancelled ones. Where `place` names a stage or job that failed, only those.
pub(super) fn jobs(run: &Run, place: &Locator) -> Vec<Job> {
    let stages = run.stages.iter();
    let mut jobs: Vec<Job> = stages.flat_map(|stage| failed_jobs(run, stage)).collect();
    let mut narrow = |wanted: &Option<String>, name: fn(&Job) -> &String| {
        let is_wanted = |job: &Job| wanted.iter().any(|it| it.eq_ignore_ascii_case(name(job)));
        if jobs.iter().any(is_wanted) {
            jobs.retain(is_wanted);
        }
    };
    narrow(&place.stage, |job| &job.stage);
    narrow(&place.job, |job| &job.name);
    jobs.sort_by_key(|job| job.was_cancelled);
    jobs
}

pub(super) fn has_failed_job(run: &Run) -> bool {
    let mut jobs = run.stages.iter().flat_map(|stage| &stage.jobs);
    jobs.any(|job| job.result == Some(RunResult::Failed))
}

/// The newest earlier run that failed at a stage which no run has passed since. A rerun counts from when it began.
pub(super) fn standing_failure<'a>(recent: &'a [Run], latest: &Run) -> Option<&'a Run> {
    let earlier = recent.iter().filter(|run| run.counter < latest.counter);
    earlier.into_iter().find(|run| {
        let mut failed = (run.stages.iter())
            .filter(|it| matches!(it.status, Some(StageStatus::Failed | StageStatus::Failing)));
        failed.any(|stage| {
            let newer = recent.iter().filter(|other| other.counter > run.counter);
            let mut passes = (newer.filter_map(|other| find_stage(other, &stage.name)))
                .filter(|it| has_passed(it));
            find_stage(latest, &stage.name).is_some()
                && !passes.any(|pass| scheduled_millis(pass) >= scheduled_millis(stage))
        })
    })
}
