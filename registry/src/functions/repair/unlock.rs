//! `unlock_pipeline`.

use forgeline_delivery::{
    model::{Gate, State},
    timeline::Timeline,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::set_off;
use crate::{
    context::Context,
    expanded::arguments::UnlockPipeline,
    failure::Result,
    functions::{
        question::{Next, offered},
        run::{StateSchema, summary},
    },
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Unlocked {
    ok: bool,
    detail: String,
    /// The run that held the lock, inferred from which run last started a stage.
    released_from: Option<i64>,
    /// That run's state, which unlocking does not change.
    #[schemars(with = "Option<StateSchema>")]
    state: Option<State>,
    url: Option<String>,
    next: Vec<Next>,
}

pub(crate) async fn unlock(cx: &Context<'_>, given: UnlockPipeline) -> Result<Unlocked> {
    let name = &given.name;
    let (timeline, status) =
        tokio::join!(Timeline::read(cx.reader(), name), super::status(cx, name));
    let (timeline, holds) = (timeline?, status?.map(|status| status.holds));
    let is_free = holds.as_ref().is_some_and(|holds| !holds.locked);
    let holder = match is_free {
        true => None,
        false => timeline.lock().await.found().map(|lock| lock.run.clone()),
    };
    match (&holder, given.counter) {
        _ if is_free => cx.refuse(format!("`{name}` is not locked."))?,
        (Some(holder), Some(expected)) if holder.counter != expected => cx.refuse(format!(
            "The lock of `{name}` is held by run {}, not by run {expected}.",
            holder.counter
        ))?,
        (None, Some(expected)) => cx.refuse(format!(
            "Could not confirm that run {expected} holds the lock of `{name}`. Leave `counter` out to unlock it anyway."
        ))?,
        (Some(holder), _) if holder.state().is_active() => cx.refuse(format!(
            "Run {} holds the lock and has not finished ({}). Use wait_for_run, or cancel_stage first.",
            holder.counter,
            summary(holder)
        ))?,
        _ => {}
    }
    set_off::of_resuming(cx, name).await?;

    let request = cx.gocd()?.unlock_pipeline().pipeline_name(name);
    request.send().await?.decode().await?;
    if let Some(pause) = holds.and_then(|holds| holds.pause) {
        cx.warn(super::paused(name, &pause));
    }
    let held =
        (holder.as_ref()).map(|it| format!(", which run {} held ({})", it.counter, summary(it)));
    let (held, runs) = (held.unwrap_or_default(), &timeline.runs);
    let first = runs.first().and_then(|run| run.stages.first());
    let (then, next) = if first.is_some_and(|first| first.gate == Gate::Manual) {
        let trigger = json!({ "name": name, "dry_run": true });
        (
            "It starts only when triggered.",
            Next::new(
                "trigger_pipeline",
                trigger,
                "Start a new run; leave out `dry_run` to do it.",
            ),
        )
    } else {
        let coming =
            json!({ "name": name, "counter": runs.first().map_or(1, |run| run.counter + 1) });
        (
            "A change that was waiting now starts a run by itself.",
            Next::new(
                "wait_for_run",
                coming,
                "Wait for that run, if a change was waiting.",
            ),
        )
    };
    Ok(Unlocked {
        ok: true,
        detail: format!("Released the lock of `{name}`{held}. {then}"),
        released_from: holder.as_ref().map(|holder| holder.counter),
        state: holder.as_ref().map(|holder| holder.state()),
        url: holder.and_then(|holder| holder.locator().url(cx)),
        next: offered(cx, vec![next]),
    })
}
