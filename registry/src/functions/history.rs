//! A pipeline's runs: a page of them, or one in full.

use forgeline_sdk::{
    ErrorKind,
    gocd::types::{JobSummary, PipelineInstance, PipelineInstanceStage},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    attempts::{Attempt, EarlierAttempts},
    locator::Locator,
    run::{self, Gates, StageBrief, Standing},
};
use crate::{
    context::Context,
    expanded::arguments::{GetPipelineHistory, GetPipelineInstance},
    failure::{Failure, Result},
};

/// Each hundred runs that `offset` skips costs GoCD a request.
const MOST_SKIPPED: usize = 10_000;

#[derive(Serialize, JsonSchema)]
pub(crate) struct History {
    /// Newest first.
    runs: Vec<Run>,
}

#[derive(Serialize, JsonSchema)]
struct Run {
    counter: i64,
    label: Option<String>,
    #[serde(flatten)]
    standing: Standing,
    scheduled_date_ms: Option<i64>,
    scheduled_at: Option<String>,
    trigger: Option<String>,
    comment: Option<String>,
    stages: Vec<Stage>,
}

#[derive(Serialize, JsonSchema)]
struct Stage {
    #[serde(flatten)]
    brief: StageBrief,
    /// Newest first. GoCD's own history shows only a stage's latest attempt.
    earlier_attempts: Option<Vec<Attempt>>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Instance {
    name: String,
    counter: i64,
    label: Option<String>,
    #[serde(flatten)]
    standing: Standing,
    scheduled_date_ms: Option<i64>,
    scheduled_at: Option<String>,
    trigger: Option<String>,
    /// Past the ten newest runs, GoCD may give one that has since been replaced; the history never does.
    comment: Option<String>,
    stages: Vec<StageWithJobs>,
    /// The revision of each material that it built.
    materials: Vec<Material>,
    url: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct StageWithJobs {
    #[serde(flatten)]
    stage: Stage,
    result: Option<String>,
    approved_by: Option<String>,
    jobs: Option<Vec<Job>>,
}

#[derive(Serialize, JsonSchema)]
struct Job {
    name: String,
    state: Option<String>,
    result: Option<String>,
    scheduled_date_ms: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
struct Material {
    name: Option<String>,
    revision: Option<String>,
    /// Whether it differs from the run before.
    changed: Option<bool>,
}

/// GoCD's cursor names only the end of one of its pages, so a counter says how far into the next.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
struct Place {
    after: Option<i64>,
    below: Option<i64>,
}

pub(crate) async fn page(cx: &Context<'_>, given: GetPipelineHistory) -> Result<History> {
    let pipeline = Locator::parse(cx, &given.name)?.pipeline;
    let runs = match cx.position()? {
        Some(place) => walk(cx, &pipeline, place, 0).await?,
        None => {
            let skip = usize::try_from(given.offset).unwrap_or(usize::MAX);
            walk(cx, &pipeline, Place::default(), skip).await?
        }
    };
    let (gates, mut earlier) =
        tokio::join!(Gates::learn(cx, &runs), EarlierAttempts::read(cx, &runs));
    let runs = runs.iter().map(|run| Run {
        counter: run.counter,
        label: filled(&run.label),
        standing: Standing::of(run, &gates),
        scheduled_date_ms: run.scheduled_date,
        scheduled_at: run.scheduled_date.and_then(run::iso),
        trigger: trigger(run),
        comment: filled(&run.comment),
        stages: (run.stages.iter())
            .map(|stage| Stage::of(run, stage, &mut earlier))
            .collect(),
    });
    Ok(History {
        runs: runs.collect(),
    })
}

async fn walk(
    cx: &Context<'_>,
    pipeline: &str,
    mut place: Place,
    mut skip: usize,
) -> Result<Vec<PipelineInstance>> {
    let mut runs = Vec::new();
    loop {
        let size = skip.saturating_add(cx.limit() - runs.len());
        let page = run::current_page(cx, pipeline, size, place.after).await?;
        for run in page.runs {
            if place.below.is_some_and(|below| run.counter >= below) {
                continue;
            }
            if runs.len() == cx.limit() {
                cx.more(place);
                return Ok(runs);
            }
            // No more runs are left than this one's counter says.
            if usize::try_from(run.counter).is_ok_and(|left| left <= skip) {
                return Ok(runs);
            }
            if skip > MOST_SKIPPED {
                return Err(Failure::usage(format!(
                    "`offset` may skip at most {MOST_SKIPPED} runs. The newest is {}; get_pipeline_instance reads any run by its counter.",
                    run.counter
                )));
            }
            place.below = Some(run.counter);
            match skip.checked_sub(1) {
                Some(fewer) => skip = fewer,
                None => runs.push(run),
            }
        }
        match (place.after, page.older) {
            (_, None) => return Ok(runs),
            (Some(after), Some(older)) if older >= after => {
                return Err(Failure::bad_reply("its next page is not an older one"));
            }
            (_, older) => place.after = older,
        }
        if runs.len() == cx.limit() {
            cx.more(place);
            return Ok(runs);
        }
    }
}

pub(crate) async fn instance(cx: &Context<'_>, given: GetPipelineInstance) -> Result<Instance> {
    let at = Locator::parse(cx, &given.name)?.with_counter(given.counter)?;
    let runs = [one_run(cx, &at).await?];
    let (gates, mut earlier) =
        tokio::join!(Gates::learn(cx, &runs), EarlierAttempts::read(cx, &runs));
    let [run] = &runs;
    let stages = run.stages.iter().map(|stage| StageWithJobs {
        stage: Stage::of(run, stage, &mut earlier),
        result: stage.result.as_ref().map(ToString::to_string),
        approved_by: filled(&stage.approved_by),
        jobs: (!stage.jobs.is_empty()).then(|| stage.jobs.iter().map(Job::of).collect()),
    });
    let revisions = run
        .build_cause
        .iter()
        .flat_map(|cause| &cause.material_revisions);
    let materials = revisions.map(|built| Material {
        name: filled(&built.material.name),
        revision: built
            .modifications
            .first()
            .map(|newest| newest.revision.clone()),
        changed: built.changed,
    });
    Ok(Instance {
        name: run.name.clone(),
        counter: run.counter,
        label: filled(&run.label),
        standing: Standing::of(run, &gates),
        scheduled_date_ms: run.scheduled_date,
        scheduled_at: run.scheduled_date.and_then(run::iso),
        trigger: trigger(run),
        comment: filled(&run.comment),
        stages: stages.collect(),
        materials: materials.collect(),
        url: Locator::of_run(&run.name, run.counter).url(cx),
    })
}

/// From the newest page of the history if it is there, since GoCD's copy of a single run can keep a
/// comment that has been replaced.
async fn one_run(cx: &Context<'_>, at: &Locator) -> Result<PipelineInstance> {
    let page = run::current_page(cx, &at.pipeline, run::LEAST_PAGE, None).await;
    let Some(counter) = at.counter else {
        return run::latest(page?.runs, &at.pipeline);
    };
    let newest = match page {
        Ok(page) => page.runs,
        Err(failure) if failure.is(ErrorKind::Timeout) => return Err(failure),
        Err(failure) => {
            cx.warn(format!(
                "Could not read the history, so the comment and the states of queued jobs may be out of date. {failure}"
            ));
            Vec::new()
        }
    };
    run::among(cx, &newest, &at.pipeline, counter).await
}

impl Stage {
    fn of(
        run: &PipelineInstance,
        stage: &PipelineInstanceStage,
        earlier: &mut EarlierAttempts,
    ) -> Self {
        Self {
            brief: StageBrief::of(stage),
            earlier_attempts: earlier.take(run, stage),
        }
    }
}

impl Job {
    fn of(job: &JobSummary) -> Self {
        Self {
            name: job.name.clone(),
            state: job.state.as_ref().map(ToString::to_string),
            result: job.result.as_ref().map(ToString::to_string),
            scheduled_date_ms: job.scheduled_date,
        }
    }
}

fn trigger(run: &PipelineInstance) -> Option<String> {
    filled(&run.build_cause.as_ref()?.trigger_message)
}

fn filled(text: &Option<String>) -> Option<String> {
    text.clone().filter(|text| !text.is_empty())
}
