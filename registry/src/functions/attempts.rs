//! The attempts of a stage before its latest. A run that was rerun until green hides them.

use std::collections::HashMap;

use forgeline_sdk::gocd::types::{PipelineInstance, PipelineInstanceStage, RunResult};
use schemars::JsonSchema;
use serde::Serialize;

use super::{question::in_parallel, run};
use crate::{context::Context, failure::Result};

/// Each attempt is one request.
const MOST_READ: usize = 20;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Attempt {
    /// Other tools take it as `stage_counter`.
    counter: i64,
    result: Option<String>,
    failed_jobs: Option<Vec<String>>,
    scheduled_at: Option<String>,
}

/// By the run's counter and the stage's name.
pub(crate) struct EarlierAttempts(HashMap<(i64, String), Vec<Attempt>>);

impl EarlierAttempts {
    /// What cannot be read becomes a warning.
    pub async fn read(cx: &Context<'_>, runs: &[PipelineInstance]) -> Self {
        let mut wanted = Vec::new();
        for run in runs {
            for stage in &run.stages {
                let earlier = (1..run::attempt(stage).unwrap_or(1)).rev();
                wanted.extend(
                    earlier
                        .take(MOST_READ + 1)
                        .map(|attempt| (run, stage, attempt)),
                );
            }
        }
        if let Some((run, stage, attempt)) = wanted.get(MOST_READ) {
            cx.warn(format!(
                "One call reads at most {MOST_READ} earlier attempts, so those from {}/{}/{attempt} back are not shown. A stage's `counter` is its number of attempts.",
                run.counter, stage.name
            ));
        }
        wanted.truncate(MOST_READ);
        let reads = wanted
            .iter()
            .map(|(run, stage, attempt)| read_one(cx, run, stage, *attempt));
        let results = in_parallel(reads).await;
        let mut found: HashMap<_, Vec<_>> = HashMap::new();
        let (mut unread, mut cause) = (Vec::new(), None);
        for ((run, stage, attempt), result) in wanted.into_iter().zip(results) {
            match result {
                Ok(attempt) => found
                    .entry((run.counter, stage.name.clone()))
                    .or_default()
                    .push(attempt),
                Err(failure) => {
                    unread.push(format!("{}/{}/{attempt}", run.counter, stage.name));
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
        Self(found)
    }

    pub fn take(
        &mut self,
        run: &PipelineInstance,
        stage: &PipelineInstanceStage,
    ) -> Option<Vec<Attempt>> {
        self.0.remove(&(run.counter, stage.name.clone()))
    }
}

async fn read_one(
    cx: &Context<'_>,
    run: &PipelineInstance,
    stage: &PipelineInstanceStage,
    attempt: i64,
) -> Result<Attempt> {
    let stage = run::stage_instance(cx, run, &stage.name, attempt).await?;
    let failed: Vec<String> = (stage.jobs.into_iter())
        .filter(|job| job.result == Some(RunResult::Failed))
        .map(|job| job.name)
        .collect();
    Ok(Attempt {
        counter: attempt,
        result: stage.result.map(|result| result.to_string()),
        failed_jobs: (!failed.is_empty()).then_some(failed),
        scheduled_at: stage.scheduled_at.and_then(run::iso),
    })
}
