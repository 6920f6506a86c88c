//! The refusals that a dry run of a pause, or of its end, can foresee.

use forgeline_sdk::ErrorKind;

use crate::{
    context::Context,
    expanded::arguments::{PausePipeline, UnpausePipeline},
    failure::Result,
};

pub(crate) async fn foresee_pause(cx: &Context<'_>, given: PausePipeline) -> Result<()> {
    foresee(cx, &given.name, true).await
}

pub(crate) async fn foresee_unpause(cx: &Context<'_>, given: UnpausePipeline) -> Result<()> {
    foresee(cx, &given.name, false).await
}

async fn foresee(cx: &Context<'_>, name: &str, pausing: bool) -> Result<()> {
    let request = cx.gocd()?.get_pipeline_status().pipeline_name(name);
    match async { request.send().await?.decode().await }.await {
        Ok(status) if status.paused != pausing => Ok(()),
        Ok(_) if pausing => cx.refuse(format!("`{name}` is paused already.")),
        Ok(_) => cx.refuse(format!("`{name}` is not paused.")),
        // Reading the status takes the same permission as changing it.
        Err(error) if error.kind() == ErrorKind::Forbidden => cx.refuse(format!(
            "You lack operate permission on the group of `{name}`."
        )),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(error.into()),
        Err(error) => {
            cx.warn(format!(
                "Could not check whether `{name}` is paused. {error}"
            ));
            Ok(())
        }
    }
}
