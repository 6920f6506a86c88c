//! The writes that start, stop and release runs.

mod age;
pub(crate) mod cancel;
mod contents;
mod guards;
mod latest;
mod options;
pub(crate) mod stage;
pub(crate) mod trigger;
pub(crate) mod unlock;
mod variables;

use forgeline_sdk::{ErrorKind, gocd::types::PipelineStatus};

use crate::{context::Context, failure::Result, functions::run::Pause};

/// The pipeline's status. Reading it takes the same permission as any repair, so `None` means that
/// the caller lacks it, and the call has been refused.
async fn status(cx: &Context<'_>, pipeline: &str) -> Result<Option<PipelineStatus>> {
    let request = cx.gocd()?.get_pipeline_status().pipeline_name(pipeline);
    match request.send().await {
        Ok(reply) => Ok(Some(reply.decode().await?)),
        Err(error) if error.kind() == ErrorKind::Forbidden => {
            cx.refuse(format!(
                "You lack operate permission on the group of `{pipeline}`."
            ))?;
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}

fn paused(pipeline: &str, status: &PipelineStatus) -> String {
    let paused = Pause::from(status).described();
    format!("`{pipeline}` is {paused}; it starts nothing until unpause_pipeline.")
}
