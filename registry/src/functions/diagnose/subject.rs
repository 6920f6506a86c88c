//! Which run, attempt and jobs a diagnosis is about.

use std::sync::Arc;

use forgeline_delivery::{
    Reader,
    model::{Job as JobResult, Locator, Run},
};

use super::{evidence::Job, streak::failed_jobs};
use crate::{
    failure::{Failure, Result},
    functions::run::stage_named,
};

/// The run as it stood at the attempt that `locator` names. GoCD's own shows only the latest.
pub(super) async fn at_attempt(
    reader: &Reader,
    run: Arc<Run>,
    locator: &Locator,
) -> Result<Arc<Run>> {
    let Some(name) = &locator.stage else {
        return Ok(run);
    };
    let stage = stage_named(&run, name)?;
    let latest = stage.attempt;
    let Some(wanted) = locator.attempt.filter(|wanted| Some(*wanted) != latest) else {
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
    let earlier = reader.attempt(&run, &stage.name, wanted).await?;
    let mut then = run.as_ref().clone();
    for stage in then.stages.iter_mut().filter(|it| it.name == stage.name) {
        stage.attempt = Some(wanted);
        stage.status = earlier.result.clone();
        stage.jobs.clone_from(&earlier.jobs);
    }
    Ok(Arc::new(then))
}

/// The failed jobs and then the cancelled ones. Where `locator` names a stage or job that failed, only those.
pub(super) fn jobs(run: &Arc<Run>, locator: &Locator) -> Vec<Job> {
    let stages = run.stages.iter();
    let mut jobs: Vec<Job> = stages.flat_map(|stage| failed_jobs(run, stage)).collect();
    let mut narrow = |wanted: &Option<String>, name: fn(&Job) -> &String| {
        let is_wanted = |job: &Job| wanted.iter().any(|it| it.eq_ignore_ascii_case(name(job)));
        if jobs.iter().any(is_wanted) {
            jobs.retain(is_wanted);
        }
    };
    narrow(&locator.stage, |job| &job.stage);
    narrow(&locator.job, |job| &job.name);
    jobs.sort_by_key(|job| job.was_cancelled);
    jobs
}

pub(super) fn has_failed_job(run: &Arc<Run>) -> bool {
    let mut jobs = run.stages.iter().flat_map(|stage| &stage.jobs);
    jobs.any(JobResult::has_failed)
}

/// The newest earlier run that failed at a stage which no run has passed since. A rerun counts from when it began.
pub(super) fn standing_failure<'a>(
    recent: &'a [Arc<Run>],
    latest: &Arc<Run>,
) -> Option<&'a Arc<Run>> {
    let earlier = recent.iter().filter(|run| run.counter < latest.counter);
    earlier.into_iter().find(|run| {
        let mut failed = (run.stages.iter()).filter(|it| it.has_failed());
        failed.any(|stage| {
            let newer = recent.iter().filter(|other| other.counter > run.counter);
            let mut passes =
                (newer.filter_map(|other| other.stage(&stage.name))).filter(|it| it.has_passed());
            latest.stage(&stage.name).is_some()
                && !passes.any(|pass| pass.started_at >= stage.started_at)
        })
    })
}
