//! The variables that GoCD masked when a pipeline's jobs last ran. It is all that a caller who may
//! not read the config can learn of its stages, jobs and template.

use forgeline_sdk::gocd::types::{PipelineInstance, PipelineInstanceStage};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{context::Context, failure::Result};

const MAX_LOGS: usize = 40;
const LOGS_AT_ONCE: usize = 4;

#[derive(Default)]
pub(crate) struct Logged {
    /// Each masked variable, and a job that had it.
    pub masked: Vec<(String, String)>,
    /// Whether a log of every job was read.
    pub is_complete: bool,
}

struct LastRun<'a> {
    run: &'a PipelineInstance,
    stage: &'a PipelineInstanceStage,
    job: &'a str,
}

pub(crate) async fn masked_in_logs(cx: &Context<'_>, pipeline: &str) -> Result<Logged> {
    let request = cx.gocd()?.get_pipeline_history().pipeline_name(pipeline);
    let runs = request.send().await?.decode().await?.pipelines;
    let (mut jobs, mut has_all_jobs) = (Vec::new(), !runs.is_empty());
    for configured in runs.iter().take(1).flat_map(|run| &run.stages) {
        let latest = runs.iter().find_map(|run| {
            let stage = run
                .stages
                .iter()
                .find(|it| it.name == configured.name && it.scheduled)?;
            Some((run, stage))
        });
        has_all_jobs &= latest.is_some();
        if let Some((run, stage)) = latest {
            jobs.extend(stage.jobs.iter().map(|job| LastRun {
                run,
                stage,
                job: &job.name,
            }));
        }
    }
    let reads = Vec::from_iter(jobs.iter().take(MAX_LOGS).map(|it| masked_in_log(cx, it)));
    let logs: Vec<_> = stream::iter(reads).buffered(LOGS_AT_ONCE).collect().await;
    let is_whole = |log: &Result<Logged>| log.as_ref().is_ok_and(|it| it.is_complete);
    Ok(Logged {
        is_complete: has_all_jobs && jobs.len() <= MAX_LOGS && logs.iter().all(is_whole),
        masked: logs
            .into_iter()
            .flatten()
            .flat_map(|it| it.masked)
            .collect(),
    })
}

async fn masked_in_log(cx: &Context<'_>, at: &LastRun<'_>) -> Result<Logged> {
    let request = (cx.gocd()?.get_console_log())
        .pipeline_name(&at.run.name)
        .pipeline_counter(at.run.counter.to_string())
        .stage_name(&at.stage.name)
        .stage_counter(&at.stage.counter)
        .job_name(at.job);
    let (mut lines, mut logged) = (
        request.send().await?.into_stream().lines(),
        Logged::default(),
    );
    while !logged.is_complete
        && let Some(line) = lines.try_next().await?
    {
        // The variables come before the first task.
        logged.is_complete = line.starts_with("!!|");
        let variable = line.split_once(" environment variable '");
        let variable = variable.filter(|(_, rest)| rest.trim_end().ends_with(" value '********'"));
        if let Some((name, _)) = variable.and_then(|(_, rest)| rest.split_once('\'')) {
            let job = format!("{}/{}", at.stage.name, at.job);
            logged.masked.push((name.to_owned(), job));
        }
    }
    Ok(logged)
}
