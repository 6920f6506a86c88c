//! `pause_pipeline` and `unpause_pipeline`.

use forgeline_delivery::{model::Pause, timeline::stranded_by_pause};
use forgeline_sdk::gocd::types::PauseRequest;
use schemars::JsonSchema;
use serde::Serialize;

use super::set_off;
use crate::{
    context::Context,
    expanded::arguments::{PausePipeline, UnpausePipeline},
    failure::{FailureKind, Result},
    functions::run::{paused, stranded},
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Done {
    ok: bool,
    detail: String,
}

pub(crate) async fn pause(cx: &Context<'_>, given: PausePipeline) -> Result<Done> {
    let name = &given.name;
    if cx.is_dry_run() {
        foresee_pause(cx, name).await?;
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

#[derive(Serialize, JsonSchema)]
pub(crate) struct Unpaused {
    ok: bool,
    detail: String,
    /// Whose pause was lifted.
    paused_by: Option<String>,
    paused_cause: Option<String>,
}

pub(crate) async fn unpause(cx: &Context<'_>, given: UnpausePipeline) -> Result<Unpaused> {
    let (name, login) = (&given.name, &cx.caller.login);
    set_off::of_resuming(cx, name).await?;
    // Last before the write, since GoCD cannot be told whose pause to lift.
    let status = match super::status(cx, name).await {
        Err(failure)
            if given.only_mine
                || matches!(failure.kind, FailureKind::NotFound | FailureKind::Refused) =>
        {
            return Err(failure);
        }
        status => cx.reader().gaps.ok("Whose pause it is", status).flatten(),
    };
    let pause = status.as_ref().and_then(|it| it.holds.pause.clone());
    match &pause {
        None if status.is_some() => cx.refuse(format!("`{name}` is not paused."))?,
        Some(pause) if !pause.by.iter().any(|by| by.eq_ignore_ascii_case(login)) => {
            let whose = format!("`{name}` was {}, not by you", paused(pause));
            match given.only_mine {
                true => cx.refuse(format!("{whose}, so it stays paused."))?,
                false => cx.warn(format!("{whose}.")),
            }
        }
        _ => {}
    }
    if cx.is_dry_run() && pause.is_some() {
        warn_of_stranded(cx, name, false).await;
    }
    let reply = cx.gocd()?.unpause_pipeline().pipeline_name(name);
    let mut detail = reply.send().await?.decode().await?.message;
    detail.extend(
        pause
            .iter()
            .map(|pause| format!(" It was {}.", paused(pause))),
    );
    warn_of_stranded(cx, name, false).await;
    let Pause { by, reason, .. } = pause.unwrap_or_default();
    Ok(Unpaused {
        ok: true,
        detail,
        paused_by: by,
        paused_cause: reason,
    })
}

/// What GoCD itself would refuse, and what the real call would warn of.
async fn foresee_pause(cx: &Context<'_>, name: &str) -> Result<()> {
    let status = match super::status(cx, name).await {
        Err(failure) if failure.kind == FailureKind::NotFound => return Err(failure),
        status => cx
            .reader()
            .gaps
            .ok(format!("Whether `{name}` is paused"), status),
    };
    match status.flatten().map(|status| status.holds.pause.is_some()) {
        Some(true) => cx.refuse(format!("`{name}` is paused already.")),
        _ => {
            warn_of_stranded(cx, name, true).await;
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
