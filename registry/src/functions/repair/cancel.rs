//! `cancel_stage`. GoCD answers 200 even when it cancels nothing.

use forgeline_delivery::model::Stage;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    context::Context,
    expanded::arguments::CancelStage,
    failure::{Failure, Result},
    functions::run::{stage_named, status_phrase},
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Cancelled {
    ok: bool,
    detail: Option<String>,
    /// The attempt that was cancelled.
    locator: String,
    url: Option<String>,
}

pub(crate) async fn cancel(cx: &Context<'_>, given: CancelStage) -> Result<Cancelled> {
    let instance = cx
        .reader()
        .bare_run(&given.pipeline, Some(given.pipeline_counter))
        .await?;
    let stage = stage_named(&instance, &given.stage)?;
    let locator = instance.locator().stage(&stage.name, given.stage_counter);
    if let Some(reason) = not_running(stage, given.stage_counter) {
        let live = instance.stages.iter().find(|stage| stage.is_active());
        let live = match live.and_then(|stage| Some((&stage.name, stage.attempt?))) {
            Some((name, attempt)) => {
                format!("What runs now is stage `{name}` with stage_counter {attempt}.")
            }
            None => "No stage of this run is running.".to_owned(),
        };
        cx.refuse(format!(
            "Nothing was cancelled: {locator} {reason}, so GoCD would ignore the request. {live}"
        ))?;
    }
    if stage.may_operate == Some(false) {
        cx.refuse(format!("You lack operate permission on {locator}."))?;
    }
    let request = cx
        .gocd()?
        .cancel_stage()
        .pipeline_name(&instance.name)
        .pipeline_counter(instance.counter)
        .stage_name(&stage.name)
        .stage_counter(given.stage_counter);
    let message = request.send().await?.decode().await?.message;
    if message.to_lowercase().contains("ignored") {
        return Err(Failure::refused(format!(
            "Nothing was cancelled: {locator} ended just before the request, and GoCD ignored it. A later stage may have started since."
        )));
    }
    Ok(Cancelled {
        ok: true,
        detail: Some(format!(
            "Cancelled {locator}. A task with an on-cancel step keeps its agent until that ends."
        )),
        url: locator.url(cx),
        locator: locator.to_string(),
    })
}

fn not_running(stage: &Stage, asked: i64) -> Option<String> {
    match stage.attempt {
        None => Some("has not started".to_owned()),
        Some(latest) if asked > latest => {
            Some(format!("does not exist (the latest attempt is {latest})"))
        }
        Some(latest) if asked < latest => {
            Some(format!("has ended, and attempt {latest} has replaced it"))
        }
        Some(_) if stage.is_active() => None,
        Some(_) => Some(format!("has ended (it {})", status_phrase(&stage.status))),
    }
}
