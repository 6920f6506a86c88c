//! `trace_change`: which pipelines have built a change, and where it waits.

mod answer;
mod config_repository;
mod verdict;
mod wording;

use forgeline_delivery::{
    lineage::{Extent, Journey, Lineage},
    model::{Locator, Pointer, Repository, short},
};

use self::answer::{Trace, TracedPipeline};
pub(crate) use self::wording::Wording;
use super::question::{conclude, listed, offered};
use crate::{
    context::Context,
    expanded::arguments::TraceChange,
    failure::{Failure, Result},
};

pub(crate) async fn trace(cx: &Context<'_>, given: TraceChange) -> Result<Trace> {
    let (repository, pointer) = named(cx, given).await?;
    let journey = Journey::follow(cx.reader(), &repository, &pointer, Extent::Downstream).await?;
    let passages = cx.reader().gaps.ok("The pipelines", journey.passages);
    let known = passages.as_deref().unwrap_or_default();
    let words = Wording::read(&journey.tracker, known).await;
    let mut verdict = match &passages {
        None => format!(
            "{} GoCD could not be asked, so whether it was built or shipped is not known.",
            words.about()
        ),
        Some(none) if none.is_empty() => {
            let as_config = config_repository::effect(cx, &journey.tracker).await;
            let unbuilt = "No pipeline that you can see checks this repository out.";
            format!(
                "{} {}",
                words.about(),
                as_config.as_deref().unwrap_or(unbuilt)
            )
        }
        Some(passages) => verdict::of(&words, passages),
    };
    let unchecked = conclude(cx.reader(), &mut verdict);
    if known.is_empty() && !unchecked.is_empty() && !verdict.contains("`unchecked`") {
        verdict += " But see `unchecked`.";
    }
    Ok(Trace {
        verdict,
        change: (&journey.tracker.subject).into(),
        pipelines: (known.iter().map(|it| TracedPipeline::of(cx, &words, it))).collect(),
        unchecked,
        next: offered(cx, verdict::next(known)),
    })
}

async fn named(cx: &Context<'_>, given: TraceChange) -> Result<(Repository, Pointer)> {
    let text = &given.repository;
    let on_gocd = Locator::parse(cx, text)
        .ok()
        .filter(|_| text.contains("://"));
    let (repository, own) = match on_gocd {
        Some(locator) => built_by(cx, &locator).await?,
        // An address of GoCD cannot be told for one while GoCD is down.
        None => (cx.reader().hosts.parse(text)).map_err(|failure| match cx.gocd() {
            Err(down) if text.contains("/go/") => down,
            _ => failure,
        })?,
    };
    let pointers = [
        own,
        given.commit.map(Pointer::Commit),
        given.number.map(Pointer::Pull),
    ];
    let mut pointers: Vec<Pointer> = pointers.into_iter().flatten().collect();
    pointers.dedup();
    match (pointers.pop(), pointers.is_empty()) {
        (Some(pointer), true) => Ok((repository, pointer)),
        (Some(_), false) => Err(Failure::usage(
            "That names two changes. Give one of `commit`, `number`, or an address that holds either.",
        )),
        (None, _) => Err(Failure::usage(format!(
            "Say which change of {repository}: give `commit`, or the `number` of a pull request."
        ))),
    }
}

/// The commit that a run built: its own, or else those upstream.
async fn built_by(cx: &Context<'_>, locator: &Locator) -> Result<(Repository, Option<Pointer>)> {
    let reader = cx.reader();
    let mut commits = Vec::new();
    if let Some(run) = reader
        .run_or_latest(&locator.pipeline, locator.counter)
        .await?
    {
        let has_own = (run.revisions.iter()).any(|it| reader.repository_of(&it.material).is_some());
        let lineage = Lineage::from_revisions(reader, &run, &run.revisions, &|_| !has_own).await;
        if lineage.has_gaps {
            return Err(Failure::unavailable(format!(
                "Not all the runs upstream of `{locator}` could be read. Give the repository and commit."
            )));
        }
        for revision in lineage.held.into_iter().map(|held| held.revision) {
            let commit = reader
                .repository_of(&revision.material)
                .map(|it| (it, revision.id));
            commits.extend(commit.filter(|commit| !commits.contains(commit)));
        }
    }
    match &commits[..] {
        [(repository, sha)] => Ok((repository.clone(), Some(Pointer::Commit(sha.clone())))),
        [] => Err(Failure::usage(format!(
            "`{locator}` has built no commit of this forge."
        ))),
        several => Err(Failure::usage(format!(
            "`{locator}` built {}. Give one of them as `repository`.",
            listed(
                several
                    .iter()
                    .map(|(name, sha)| format!("{name}@{}", short(sha))),
                10
            )
        ))),
    }
}
