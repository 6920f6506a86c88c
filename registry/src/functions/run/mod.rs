//! What every tool that speaks of a run shares: reading runs, and saying how they stand.

mod dashboard;
mod holds;
mod standing;

use chrono::{DateTime, SecondsFormat};
use forgeline_sdk::{
    after_cursor,
    gocd::types::{
        JobState, JobSummary, PipelineInstance, PipelineInstanceStage, RunResult, StageInstance,
        StageStatus,
    },
};
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::{dashboard::*, holds::*, standing::*};
use super::question::in_parallel;
use crate::{
    context::Context,
    failure::{Failure, Result},
};

/// GoCD refuses a page size outside these, and takes the least when given none.
pub(crate) const LEAST_PAGE: usize = 10;
pub(crate) const MOST_PAGE: usize = 100;

const MOST_EARLIER_ATTEMPTS: usize = 5;

pub(crate) struct HistoryPage {
    /// Newest first.
    pub runs: Vec<PipelineInstance>,
    /// The `after` of the next page. It is a database id, not a counter.
    pub older: Option<i64>,
}

/// One page of a pipeline's runs, of the size nearest to `size` that GoCD takes.
pub(crate) async fn history_page(
    cx: &Context<'_>,
    pipeline: &str,
    size: usize,
    after: Option<i64>,
) -> Result<HistoryPage> {
    let mut request = cx.gocd()?.get_pipeline_history().pipeline_name(pipeline);
    if size > LEAST_PAGE {
        request = request.page_size(size.min(MOST_PAGE) as i64);
    }
    if let Some(after) = after {
        request = request.after(after);
    }
    let page = request.send().await?.decode().await?;
    let older = match page.links.and_then(|links| links.next) {
        Some(next) => Some(
            after_cursor(&next.href)
                .ok_or_else(|| Failure::bad_reply("its link to the next page has no cursor"))?,
        ),
        None => None,
    };
    let mut runs = page.pipelines;
    // A run that is still being prepared has no counter yet.
    runs.retain(|run| run.counter > 0);
    Ok(HistoryPage { runs, older })
}

/// The same, for a caller that tells a queued job from one that an agent has. GoCD keeps its copy of
/// a run until a stage changes, so there a job stays queued while it builds; the stage's own is current.
pub(crate) async fn current_page(
    cx: &Context<'_>,
    pipeline: &str,
    size: usize,
    after: Option<i64>,
) -> Result<HistoryPage> {
    let mut page = history_page(cx, pipeline, size, after).await?;
    in_parallel(page.runs.iter_mut().map(|run| update_queued_jobs(cx, run))).await;
    Ok(page)
}

async fn update_queued_jobs(cx: &Context<'_>, run: &mut PipelineInstance) {
    let is_queued = |job: &JobSummary| job.state == Some(JobState::Scheduled);
    let mut stages = run.stages.iter().enumerate();
    let found = stages.find(|(_, stage)| is_active(stage) && stage.jobs.iter().any(is_queued));
    let Some((place, stage)) = found else {
        return;
    };
    let current = match stage_instance(cx, run, &stage.name, attempt(stage).unwrap_or(1)).await {
        Ok(current) => current,
        Err(failure) => {
            let stage = stage_locator(run, stage);
            return cx.warn(format!(
                "Could not check whether an agent has taken {stage}. {failure}"
            ));
        }
    };
    for job in run.stages[place]
        .jobs
        .iter_mut()
        .filter(|job| is_queued(job))
    {
        if let Some(current) = current.jobs.iter().find(|it| it.name == job.name) {
            (job.state, job.result) = (current.state.clone(), current.result.clone());
        }
    }
}

/// The run with that counter, or else the latest.
pub(crate) async fn instance(
    cx: &Context<'_>,
    pipeline: &str,
    counter: Option<i64>,
) -> Result<PipelineInstance> {
    let Some(counter) = counter else {
        let runs = history_page(cx, pipeline, LEAST_PAGE, None).await?.runs;
        return latest(runs, pipeline);
    };
    let request = cx
        .gocd()?
        .get_pipeline_instance()
        .pipeline_name(pipeline)
        .pipeline_counter(counter);
    Ok(request.send().await?.decode().await?)
}

pub(crate) fn latest(runs: Vec<PipelineInstance>, pipeline: &str) -> Result<PipelineInstance> {
    let latest = runs.into_iter().max_by_key(|run| run.counter);
    latest.ok_or_else(|| Failure::not_found(format!("`{pipeline}` has never run.")))
}

/// The run with that counter, read only if it is not among `runs`.
pub(crate) async fn among(
    cx: &Context<'_>,
    runs: &[PipelineInstance],
    pipeline: &str,
    counter: i64,
) -> Result<PipelineInstance> {
    match runs.iter().find(|run| run.counter == counter) {
        Some(run) => Ok(run.clone()),
        None => instance(cx, pipeline, Some(counter)).await,
    }
}

/// One attempt of a stage, with each job's agent and times.
pub(crate) async fn stage_instance(
    cx: &Context<'_>,
    run: &PipelineInstance,
    stage: &str,
    attempt: i64,
) -> Result<StageInstance> {
    let request = cx.gocd()?.get_stage_instance().pipeline_name(&run.name);
    let request = request.pipeline_counter(run.counter).stage_name(stage);
    Ok(request
        .stage_counter(attempt)
        .send()
        .await?
        .decode()
        .await?)
}

/// An attempt that passed.
#[derive(Clone, Copy)]
pub(crate) struct Pass {
    pub attempt: i64,
    pub scheduled_millis: Option<i64>,
}

/// A run shows only a stage's latest attempt. What an earlier one passed stays deployed, and open to downstream pipelines.
pub(crate) async fn last_pass(
    cx: &Context<'_>,
    run: &PipelineInstance,
    stage: &PipelineInstanceStage,
) -> Result<Option<Pass>> {
    let latest = attempt(stage).unwrap_or(0);
    if has_passed(stage) {
        return Ok(Some(Pass {
            attempt: latest,
            scheduled_millis: scheduled_millis(stage),
        }));
    }
    for attempt in (1..latest).rev().take(MOST_EARLIER_ATTEMPTS) {
        let earlier = stage_instance(cx, run, &stage.name, attempt).await?;
        if earlier.result == Some(RunResult::Passed) {
            return Ok(Some(Pass {
                attempt,
                scheduled_millis: earlier.scheduled_at,
            }));
        }
    }
    Ok(None)
}

/// A stage's latest attempt. GoCD says "1" even of a stage that has not run.
pub(crate) fn attempt(stage: &PipelineInstanceStage) -> Option<i64> {
    stage.counter.parse().ok().filter(|_| stage.scheduled)
}

pub(crate) fn stage_named<'a>(
    run: &'a PipelineInstance,
    name: &str,
) -> Result<&'a PipelineInstanceStage> {
    run.stages
        .iter()
        .find(|stage| stage.name.eq_ignore_ascii_case(name))
        .ok_or_else(|| {
            let known: Vec<&str> = run.stages.iter().map(|stage| stage.name.as_str()).collect();
            Failure::not_found(format!(
                "{}/{} has no stage `{name}`; it has `{}`.",
                run.name,
                run.counter,
                known.join("`, `")
            ))
        })
}

pub(crate) fn is_active(stage: &PipelineInstanceStage) -> bool {
    matches!(
        stage.status,
        Some(StageStatus::Building | StageStatus::Failing)
    )
}

/// GoCD's epoch milliseconds, in UTC to the second.
pub(crate) fn iso(millis: i64) -> Option<String> {
    Some(DateTime::from_timestamp_millis(millis)?.to_rfc3339_opts(SecondsFormat::Secs, true))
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

impl StageBrief {
    pub fn of(stage: &PipelineInstanceStage) -> Self {
        Self {
            name: stage.name.clone(),
            status: stage
                .status
                .as_ref()
                .unwrap_or(&StageStatus::Unknown)
                .to_string(),
            counter: attempt(stage),
            scheduled: stage.scheduled,
        }
    }
}
