//! `unlock_pipeline`.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::{
    context::Context,
    expanded::arguments::UnlockPipeline,
    failure::Result,
    functions::{
        locator::Locator,
        question::{Next, offered},
        run::{self, Gates, MOST_PAGE, Standing, State},
    },
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Unlocked {
    ok: bool,
    detail: String,
    /// The run that held the lock, inferred from which run last started a stage.
    released_from: Option<i64>,
    /// That run's state, which unlocking does not change.
    state: Option<State>,
    url: Option<String>,
    next: Vec<Next>,
}

pub(crate) async fn unlock(cx: &Context<'_>, given: UnlockPipeline) -> Result<Unlocked> {
    let name = &given.name;
    let (history, status) = tokio::join!(
        run::history_page(cx, name, MOST_PAGE, None),
        super::status(cx, name)
    );
    let (runs, status) = (history?.runs, status?);
    let is_free = status.as_ref().is_some_and(|status| !status.locked);
    let holder = run::lock_holder(&runs).filter(|_| !is_free);
    let standing = holder.map(|holder| Standing::of(holder, &Gates::seen_in(&runs)));
    match (holder.zip(standing.as_ref()), given.counter) {
        _ if is_free => cx.refuse(format!("`{name}` is not locked."))?,
        (Some((holder, _)), Some(expected)) if holder.counter != expected => cx.refuse(format!(
            "The lock of `{name}` is held by run {}, not by run {expected}.",
            holder.counter
        ))?,
        (None, Some(expected)) => cx.refuse(format!(
            "Could not confirm that run {expected} holds the lock of `{name}`. Leave `counter` out to unlock it anyway."
        ))?,
        (Some((holder, standing)), _) if standing.state.is_active() => cx.refuse(format!(
            "Run {} holds the lock and has not finished ({}). Use wait_for_run, or cancel_stage first.",
            holder.counter, standing.summary
        ))?,
        _ => {}
    }
    let request = cx.gocd()?.unlock_pipeline().pipeline_name(name);
    request.send().await?.decode().await?;
    if let Some(status) = status.filter(|status| status.paused) {
        cx.warn(super::paused(name, &status));
    }
    let held = holder
        .zip(standing.as_ref())
        .map_or_else(String::new, |(holder, standing)| {
            format!(", which run {} held ({})", holder.counter, standing.summary)
        });
    let first_stage = runs.first().and_then(|run| run.stages.first());
    let is_manual = first_stage.and_then(|first| Gates::seen_in(&runs).is_manual(&first.name));
    let (then, next) = if is_manual == Some(true) {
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
        released_from: holder.map(|holder| holder.counter),
        state: standing.map(|standing| standing.state),
        url: holder.and_then(|holder| Locator::of_run(&holder.name, holder.counter).url(cx)),
        next: offered(cx, vec![next]),
    })
}
