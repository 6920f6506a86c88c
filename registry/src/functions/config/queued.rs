//! When a pipeline's config is saved, GoCD cancels each queued job whose name the config lacks. That
//! is also every instance of a job that runs several times or on all agents.

use forgeline_delivery::model::{Locator, configured_name};
use forgeline_macros::field;
use serde_json::Value;

use super::holder::{JOBS, STAGES, items, name_of};
use crate::{context::Context, functions::question::listed};

pub(super) async fn warn_of_cancels(cx: &Context<'_>, name: &str, current: &Value, edited: &Value) {
    let kept = Vec::from_iter(jobs(edited).map(names));
    let has_template = |config: &Value| field!(config, gocd::PipelineConfig.template).is_string();
    let is_safe = |job: (&Value, &Value)| {
        kept.contains(&names(job)) && field!(job.1, gocd::JobConfig.run_instance_count).is_null()
    };
    if !has_template(current) && jobs(current).all(is_safe) {
        return;
    }
    let queued = match cx.reader().queued_jobs().await {
        Ok(queued) => queued,
        Err(failure) => {
            return cx.warn(format!(
                "Could not check whether saving the config cancels a queued job. {failure}"
            ));
        }
    };
    let is_cancelled = |place: &Locator| {
        let [stage, job] = [&place.stage, &place.job].map(|name| name.clone().unwrap_or_default());
        let is_gone = !kept.contains(&(stage.to_lowercase(), job.to_lowercase()));
        place.pipeline.eq_ignore_ascii_case(name)
            && (configured_name(&job) != job || (is_gone && !has_template(edited)))
    };
    let places = queued.iter().map(|job| &job.locator);
    let cancelled = listed(places.filter(|place| is_cancelled(place)), 5);
    if !cancelled.is_empty() {
        cx.warn(format!(
            "Saving the config makes GoCD cancel what is still queued: {cancelled}. rerun_jobs starts a job again if the config still has it."
        ));
    }
}

/// Each job with its stage.
fn jobs(config: &Value) -> impl Iterator<Item = (&Value, &Value)> {
    let stages = items(&config[STAGES]).iter();
    stages.flat_map(|stage| items(&stage[JOBS]).iter().map(move |job| (stage, job)))
}

fn names((stage, job): (&Value, &Value)) -> (String, String) {
    let name = |part: &Value| name_of(part).to_lowercase();
    (name(stage), name(job))
}
