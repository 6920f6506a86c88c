//! Lists the pipelines that are red, since which run, and the jobs that failed.
//!
//! ```sh
//! GOCD_BASE_URL=https://gocd.example.com GOCD_TOKEN=… cargo run -p forgeline-sdk --example red_pipelines
//! ```

use std::error::Error;
use std::io::Write;

use forgeline_sdk::TryStreamExt;
use forgeline_sdk::gocd::Client;
use forgeline_sdk::gocd::types::{PipelineInstance, RunResult};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    report(&Client::from_env()?, &mut std::io::stdout()).await
}

pub async fn report(gocd: &Client, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    // Not the dashboard, which leaves out what the user's saved view hides.
    let index = gocd
        .list_pipelines_by_group()
        .send()
        .await?
        .decode()
        .await?;
    let (mut red, mut all) = (0, 0);
    for pipeline in index.groups.iter().flat_map(|group| &group.pipelines) {
        all += 1;
        let runs = failing_streak(gocd, &pipeline.name).await?;
        if let Some((latest, first)) = runs.first().zip(runs.last()) {
            red += 1;
            let jobs = failed_jobs(latest).join(", ");
            writeln!(
                out,
                "{}: red since run {}; run {} failed in {jobs}",
                pipeline.name, first.counter, latest.counter
            )?;
        }
    }
    Ok(writeln!(out, "{red} of {all} pipelines are red")?)
}

/// The failed runs since the last good one, newest first. Older pages are fetched only if needed.
async fn failing_streak(
    gocd: &Client,
    name: &str,
) -> Result<Vec<PipelineInstance>, forgeline_sdk::Error> {
    let mut runs = gocd
        .get_pipeline_history()
        .pipeline_name(name)
        .page_size(10)
        .items();
    let mut streak = Vec::new();
    while let Some(run) = runs.try_next().await? {
        let results =
            || (run.stages.iter().filter(|stage| stage.scheduled)).map(|stage| &stage.result);
        // A run that is under way or was cancelled says nothing either way.
        if results().any(|result| *result == Some(RunResult::Failed)) {
            streak.push(run);
        } else if results().all(|result| *result == Some(RunResult::Passed)) {
            break;
        }
    }
    Ok(streak)
}

fn failed_jobs(run: &PipelineInstance) -> Vec<String> {
    let mut failed = Vec::new();
    for stage in &run.stages {
        let jobs = stage
            .jobs
            .iter()
            .filter(|job| job.result == Some(RunResult::Failed));
        failed.extend(jobs.map(|job| format!("{}/{}", stage.name, job.name)));
    }
    failed
}
