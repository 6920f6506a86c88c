//! A pipeline's runs: a page of them, or one in full.

use std::{collections::HashMap, fmt, str::FromStr, sync::Arc};

use forgeline_delivery::{
    in_parallel,
    model::{self, Gate, Locator, Status},
    timeline::person,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::run::{RunState, StageBrief, iso};
use crate::{
    context::Context,
    expanded::arguments::{GetPipelineHistory, GetPipelineInstance},
    failure::{Failure, Result},
    paging,
};

/// Each hundred runs that `offset` skips costs GoCD a request.
const MAX_SKIPPED: usize = 10_000;
/// Each is one request.
const MAX_EARLIER_ATTEMPTS: usize = 20;

#[derive(Serialize, JsonSchema)]
pub(crate) struct History {
    /// Newest first.
    runs: Vec<Run>,
    /// Pass it as `after` for the older runs. Absent on the last page.
    next_after: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Run {
    counter: i64,
    label: Option<String>,
    #[serde(flatten)]
    state: RunState,
    scheduled_date_ms: Option<i64>,
    scheduled_at: Option<String>,
    trigger: Option<String>,
    /// A login, `changes` or `timer`.
    triggered_by: Option<String>,
    /// By a person or a timer, and not by a change.
    trigger_forced: bool,
    comment: Option<String>,
    stages: Vec<Stage>,
}

#[derive(Serialize, JsonSchema)]
struct Stage {
    #[serde(flatten)]
    brief: StageBrief,
    /// Who started its latest attempt.
    approved_by: Option<String>,
    /// When they did: the time of an approval, a rerun or a rollback.
    scheduled_at: Option<String>,
    /// Newest first. GoCD's own history shows only a stage's latest attempt.
    earlier_attempts: Option<Vec<Attempt>>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Instance {
    name: String,
    counter: i64,
    label: Option<String>,
    #[serde(flatten)]
    state: RunState,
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
    /// `manual` or `success`, as it is configured now.
    approval_type: Option<&'static str>,
    /// Whether GoCD would start it now.
    can_run: bool,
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

#[derive(Serialize, JsonSchema)]
struct Attempt {
    /// Other tools take it as `stage_counter`.
    counter: i64,
    result: Option<String>,
    failed_jobs: Option<Vec<String>>,
    approved_by: Option<String>,
    scheduled_at: Option<String>,
}

/// By the run's counter and the stage's name. A run that was rerun until green hides them.
type EarlierAttempts = HashMap<(i64, String), Vec<Attempt>>;

/// GoCD's cursor names only the end of one of its pages, so a counter says how far into the next.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
struct Position {
    after: Option<i64>,
    below: Option<i64>,
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [after, below] = [self.after, self.below].map(Option::unwrap_or_default);
        write!(formatter, "{after}-{below}")
    }
}

/// A bare number is GoCD's own cursor, which gocd-mcp hands out.
impl FromStr for Position {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self> {
        let (after, below) = text.split_once('-').unwrap_or((text, "0"));
        let number = |text: &str| match text.parse::<u32>() {
            Ok(number) => Ok(Some(i64::from(number)).filter(|it| *it > 0)),
            Err(_) => Err(Failure::usage(
                "`after` takes the `next_after` of the page before, unchanged.",
            )),
        };
        Ok(Self {
            after: number(after)?,
            below: number(below)?,
        })
    }
}

pub(crate) async fn page(cx: &Context<'_>, given: GetPipelineHistory) -> Result<History> {
    let pipeline = Locator::parse(cx, &given.name)?.pipeline;
    let (start, skip) = match (cx.position()?, &given.after) {
        (Some(position), _) => (position, 0),
        (None, Some(_)) if given.offset > 0 => {
            return Err(Failure::usage("Give `after` or `offset`, not both."));
        }
        (None, Some(text)) => (text.parse()?, 0),
        (None, None) => (
            Position::default(),
            usize::try_from(given.offset).unwrap_or(usize::MAX),
        ),
    };
    let (runs, mut next) = walk(cx, &pipeline, start, skip).await?;
    let mut earlier = earlier_attempts(cx, &runs).await;
    let runs = runs.iter().map(|run| Run {
        counter: run.counter,
        label: run.label.clone(),
        state: RunState::of(run),
        scheduled_date_ms: run.scheduled_at,
        scheduled_at: run.scheduled_at.and_then(iso),
        trigger: run.trigger.message.clone(),
        triggered_by: run.trigger.by.clone(),
        trigger_forced: run.trigger.is_forced,
        comment: run.comment.clone(),
        stages: (run.stages.iter())
            .map(|stage| Stage::of(run, stage, &mut earlier))
            .collect(),
    });
    let mut runs = Vec::from_iter(runs);
    if paging::cut_to_fit(cx, &mut runs) {
        let below = runs.last().map(|run| run.counter);
        next = Some(Position { below, ..start });
    }
    next.iter().for_each(|position| cx.more(position));
    Ok(History {
        runs,
        next_after: next.map(|position| position.to_string()),
    })
}

async fn walk(
    cx: &Context<'_>,
    pipeline: &str,
    mut position: Position,
    mut skip: usize,
) -> Result<(Vec<Arc<model::Run>>, Option<Position>)> {
    let mut runs = Vec::new();
    loop {
        let size = skip.saturating_add(cx.limit() - runs.len());
        let page = cx.reader().page(pipeline, size, position.after).await?;
        for run in page.runs {
            if position.below.is_some_and(|below| run.counter >= below) {
                continue;
            }
            if runs.len() == cx.limit() {
                return Ok((runs, Some(position)));
            }
            // No more runs are left than this one's counter says.
            if usize::try_from(run.counter).is_ok_and(|left| left <= skip) {
                return Ok((runs, None));
            }
            if skip > MAX_SKIPPED {
                return Err(Failure::usage(format!(
                    "`offset` may skip at most {MAX_SKIPPED} runs. The newest is {}; get_pipeline_instance reads any run by its counter.",
                    run.counter
                )));
            }
            position.below = Some(run.counter);
            match skip.checked_sub(1) {
                Some(fewer) => skip = fewer,
                None => runs.push(run),
            }
        }
        match (position.after, page.older) {
            (_, None) => return Ok((runs, None)),
            (Some(after), Some(older)) if older >= after => {
                return Err(Failure::bad_reply("its next page is not an older one"));
            }
            (_, older) => position.after = older,
        }
        if runs.len() == cx.limit() {
            return Ok((runs, Some(position)));
        }
    }
}

pub(crate) async fn instance(cx: &Context<'_>, given: GetPipelineInstance) -> Result<Instance> {
    let at = Locator::parse(cx, &given.name)?.with_counter(given.counter)?;
    let run = cx.reader().run_or_latest(&at.pipeline, at.counter).await?;
    let runs =
        [run.ok_or_else(|| Failure::not_found(format!("`{}` has never run.", at.pipeline)))?];
    let (run, mut earlier) =
        tokio::join!(cx.reader().complete(&runs[0]), earlier_attempts(cx, &runs));
    let stages = run.stages.iter().map(|stage| StageWithJobs {
        stage: Stage {
            approved_by: stage.approved_by.clone(),
            scheduled_at: stage.started_at.and_then(iso),
            ..Stage::of(&run, stage, &mut earlier)
        },
        result: stage.has_run().then(|| match stage.status {
            Status::Building => Status::Unknown.to_string(),
            Status::Failing => Status::Failed.to_string(),
            _ => stage.status.to_string(),
        }),
        approval_type: match stage.gate {
            Gate::Manual => Some("manual"),
            Gate::Automatic => Some("success"),
            Gate::Unknown => None,
        },
        can_run: stage.can_run == Some(true),
        jobs: (!stage.jobs.is_empty()).then(|| stage.jobs.iter().map(Job::of).collect()),
    });
    let materials = run.revisions.iter().map(|revision| Material {
        name: revision.label.clone(),
        revision: Some(revision.id.clone()),
        changed: revision.changed,
    });
    Ok(Instance {
        name: run.name.clone(),
        counter: run.counter,
        label: run.label.clone(),
        state: RunState::of(&run),
        scheduled_date_ms: run.scheduled_at,
        scheduled_at: run.scheduled_at.and_then(iso),
        trigger: run.trigger.message.clone(),
        comment: run.comment.clone(),
        stages: stages.collect(),
        materials: materials.collect(),
        url: run.locator().url(cx),
    })
}

async fn earlier_attempts(cx: &Context<'_>, runs: &[Arc<model::Run>]) -> EarlierAttempts {
    let mut wanted = Vec::new();
    for (run, stage) in runs
        .iter()
        .flat_map(|run| run.stages.iter().map(move |it| (run, it)))
    {
        let earlier = (1..stage.attempt.unwrap_or(1))
            .rev()
            .take(MAX_EARLIER_ATTEMPTS + 1);
        wanted.extend(earlier.map(|attempt| (run, &stage.name, attempt)));
    }
    if let Some((run, stage, attempt)) = wanted.get(MAX_EARLIER_ATTEMPTS) {
        cx.warn(format!(
            "One call reads at most {MAX_EARLIER_ATTEMPTS} earlier attempts, so those from {}/{stage}/{attempt} back are not shown. A stage's `counter` is its number of attempts.",
            run.counter
        ));
    }
    wanted.truncate(MAX_EARLIER_ATTEMPTS);
    let reads =
        (wanted.iter()).map(|(run, stage, attempt)| cx.reader().attempt(run, stage, *attempt));
    let (mut found, mut unread, mut cause) = (EarlierAttempts::new(), Vec::new(), None);
    for ((run, stage, counter), read) in wanted.iter().zip(in_parallel(reads).await) {
        match read {
            Ok(attempt) => {
                let of_stage = found
                    .entry((run.counter, String::clone(stage)))
                    .or_default();
                of_stage.push(Attempt::of(&attempt));
            }
            Err(failure) => {
                unread.push(format!("{}/{stage}/{counter}", run.counter));
                cause.get_or_insert(failure);
            }
        }
    }
    if let Some(cause) = cause {
        cx.warn(format!(
            "Could not read the earlier attempts {}. {cause}",
            unread.join(", ")
        ));
    }
    found
}

impl Stage {
    fn of(run: &model::Run, stage: &model::Stage, earlier: &mut EarlierAttempts) -> Self {
        let approver = person(stage.approved_by.as_deref());
        Self {
            brief: StageBrief::of(stage),
            approved_by: approver.map(str::to_owned),
            scheduled_at: approver.and(stage.started_at).and_then(iso),
            earlier_attempts: earlier.remove(&(run.counter, stage.name.clone())),
        }
    }
}

impl Attempt {
    fn of(attempt: &model::Attempt) -> Self {
        let failed = attempt.jobs.iter().filter(|job| job.has_failed());
        let failed: Vec<String> = failed.map(|job| job.name.clone()).collect();
        Self {
            counter: attempt.counter,
            result: Some(attempt.result.to_string()),
            failed_jobs: (!failed.is_empty()).then_some(failed),
            approved_by: person(attempt.approved_by.as_deref()).map(str::to_owned),
            scheduled_at: attempt.started_at.and_then(iso),
        }
    }
}

impl Job {
    fn of(job: &model::Job) -> Self {
        Self {
            name: job.name.clone(),
            state: job.state.clone(),
            result: job.result.as_ref().map(ToString::to_string),
            scheduled_date_ms: job.scheduled_at,
        }
    }
}
