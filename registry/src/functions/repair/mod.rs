//! The writes that start, stop and release runs.

pub(crate) mod cancel;
mod latest;
mod options;
pub(crate) mod pause;
mod plan;
mod purged;
pub(crate) mod set_off;
pub(crate) mod stage;
pub(crate) mod trigger;
pub(crate) mod unlock;
mod variables;

use forgeline_delivery::{PipelineStatus, model::Pause};

use crate::{context::Context, failure::Result, functions::run};

/// The pipeline's status. Reading it takes the same permission as any repair, so `None` means that
/// the caller lacks it, and the call has been refused.
async fn status(cx: &Context<'_>, pipeline: &str) -> Result<Option<PipelineStatus>> {
    let status = cx.reader().status(pipeline).await?;
    if status.is_none() {
        cx.refuse(format!(
            "You lack operate permission on the group of `{pipeline}`."
        ))?;
    }
    Ok(status)
}

fn paused(pipeline: &str, pause: &Pause) -> String {
    let paused = run::paused(pause);
    format!("`{pipeline}` is {paused}; it starts nothing until unpause_pipeline.")
}
