//! Older runs in which a stage was tried after the latest run had passed it, as for a rollback, and did
//! not pass. The dashboard shows none of them; the CCTray feed has each stage's last attempt in time.

use std::collections::HashMap;

use forgeline_sdk::gocd::types::{PipelineInstance, StageStatus};

use crate::{
    context::Context,
    failure::{Failure, Result},
    functions::{
        question::{Unchecked, in_parallel, listed},
        run::{self, DashboardPipeline},
    },
};

const MOST_READ: usize = 8;

/// By pipeline, the stages whose last attempt failed or was cancelled, each with its run's counter.
pub(super) type LastFailures = HashMap<String, Vec<(String, i64)>>;

pub(super) async fn last_failures(cx: &Context<'_>) -> Result<LastFailures> {
    let xml = cx.gocd()?.get_cctray().send().await?.text().await?;
    let feed = roxmltree::Document::parse(&xml).ok();
    let feed = feed
        .filter(|feed| feed.root_element().has_tag_name("Projects"))
        .ok_or_else(|| Failure::bad_reply("it is not a CCTray feed"))?;
    let mut failures = LastFailures::new();
    for (pipeline, stage, counter) in feed.root_element().children().filter_map(failed_stage) {
        let of_pipeline = failures.entry(pipeline.to_lowercase()).or_default();
        of_pipeline.push((stage.to_owned(), counter));
    }
    Ok(failures)
}

/// While a stage runs again, the feed keeps the status of the attempt before.
fn failed_stage<'a>(project: roxmltree::Node<'a, '_>) -> Option<(&'a str, &'a str, i64)> {
    let (pipeline, stage) = project.attribute("name")?.split_once(" :: ")?;
    let is_job = stage.contains(" :: ");
    let has_failed = project.attribute("lastBuildStatus")? == "Failure"
        && project.attribute("activity")? == "Sleeping";
    // The address ends in COUNTER/STAGE/ATTEMPT.
    let counter = project.attribute("webUrl")?.rsplit('/').nth(2)?;
    (has_failed && !is_job).then_some((pipeline, stage, counter.parse().ok()?))
}

pub(super) async fn read(
    cx: &Context<'_>,
    shown: &[&DashboardPipeline],
    failures: &LastFailures,
    unchecked: &Unchecked,
) -> Vec<PipelineInstance> {
    let mut found: Vec<(&str, i64)> = (shown.iter())
        .filter_map(|pipeline| Some((pipeline.name.as_str(), retried(pipeline, failures)?)))
        .collect();
    if found.len() > MOST_READ {
        let rest = found.split_off(MOST_READ).into_iter();
        unchecked.note(format!(
            "A stage's last try, in an older run, did not pass in {}. Narrow the overview to see.",
            listed(rest.map(|(name, _)| name), 3)
        ));
    }
    let reads = found.into_iter().map(async |(name, counter)| {
        let what = format!("{name}/{counter}, where a stage's last try did not pass");
        unchecked.ok(what, run::instance(cx, name, Some(counter)).await)
    });
    in_parallel(reads).await.into_iter().flatten().collect()
}

fn retried(pipeline: &DashboardPipeline, failures: &LastFailures) -> Option<i64> {
    let failures = failures.get(&pipeline.name.to_lowercase())?;
    let latest = (pipeline.last_run()).filter(|run| !run.standing().state.is_red())?;
    let has_passed = |name: &str| {
        let mut stages = latest.stages().iter();
        stages.any(|own| own.name.eq_ignore_ascii_case(name) && own.status == StageStatus::Passed)
    };
    // The last stage is the likeliest to deploy.
    let mut failures = failures.iter().rev();
    let (_, counter) =
        failures.find(|(stage, counter)| *counter < latest.counter && has_passed(stage))?;
    Some(*counter)
}
