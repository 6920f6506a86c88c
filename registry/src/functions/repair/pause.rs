//! `pause_pipeline` and `unpause_pipeline`.

use forgeline_delivery::timeline::stranded_by_pause;
use forgeline_sdk::gocd::types::PauseRequest;
use schemars::JsonSchema;
use serde::Serialize;

use super::set_off;
use crate::{
    context::Context,
    expanded::arguments::{PausePipeline, UnpausePipeline},
    failure::{FailureKind, Result},
    functions::run::stranded,
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Done {
    ok: bool,
    detail: String,
}

pub(crate) async fn pause(cx: &Context<'_>, given: PausePipeline) -> Result<Done> {
    let name = &given.name;
    if cx.is_dry_run() {
        foresee(cx, name, true).await?;
    }
    let body = PauseRequest {
        pause_cause: Some(given.cause),
        ..PauseRequest::default()
    };
    let reply = cx.gocd()?.pause_pipeline().pipeline_name(name).body(body);
    let detail = reply.send().await?.decode().await?.message;
    // Only now, so that no read delays a pause.
    warn_of_stranded(cx, name, true).await;
    Ok(Done { ok: true, detail })
}

pub(crate) async fn unpause(cx: &Context<'_>, given: UnpausePipeline) -> Result<Done> {
    let name = &given.name;
    if cx.is_dry_run() {
        foresee(cx, name, false).await?;
    }
    set_off::of_resuming(cx, name).await?;
    let reply = cx.gocd()?.unpause_pipeline().pipeline_name(name);
    let detail = reply.send().await?.decode().await?.message;
    warn_of_stranded(cx, name, false).await;
    Ok(Done { ok: true, detail })
}

/// What GoCD itself would refuse, and what the real call would warn of.
async fn foresee(cx: &Context<'_>, name: &str, pausing: bool) -> Result<()> {
    let status = match super::status(cx, name).await {
        Err(failure) if failure.kind == FailureKind::NotFound => return Err(failure),
        status => cx
            .reader()
            .gaps
            .ok(format!("Whether `{name}` is paused"), status),
    };
    match status.flatten().map(|status| status.holds.pause.is_some()) {
        Some(true) if pausing => cx.refuse(format!("`{name}` is paused already.")),
        Some(false) if !pausing => cx.refuse(format!("`{name}` is not paused.")),
        _ => {
            warn_of_stranded(cx, name, pausing).await;
            Ok(())
        }
    }
}

async fn warn_of_stranded(cx: &Context<'_>, name: &str, pausing: bool) {
    let (reader, subject) = (cx.reader(), "Whether the pause strands a run");
    let Some(recent) = reader.gaps.ok(subject, reader.recent(name).await) else {
        return;
    };
    let mut runs = stranded_by_pause(&recent.runs);
    // Once unpaused, a run that is still going starts its next stage as usual.
    runs.retain(|(run, _)| pausing || !run.state().is_active());
    stranded(&runs).into_iter().for_each(|it| cx.warn(it));
}
