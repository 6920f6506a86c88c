//! The guards of a trigger. For a material that is not pinned, GoCD takes the revision that it saw
//! last, which need not be the newest.

use forgeline_delivery::{
    Reader, in_parallel,
    lineage::Rewound,
    model::{Revision, Run, run_counter_in},
};
use forgeline_sdk::gocd::types::PinnedRevision;

use crate::{
    context::Context,
    failure::Result,
    functions::{
        change::forced_back,
        guard::{Guard, Objections},
    },
};

/// The pipeline's materials are taken to be those of its `latest` run.
pub(super) async fn check(
    cx: &Context<'_>,
    latest: &Run,
    pins: &[PinnedRevision],
    allowed: &[String],
) -> Result<()> {
    let reader = cx.reader();
    let is_open = |it: &&Revision| pins.iter().all(|pin| pin.fingerprint != it.fingerprint);
    let open: Vec<&Revision> = latest.revisions.iter().filter(is_open).collect();
    let found = in_parallel(open.iter().map(|it| objection(reader, latest.counter, it))).await;
    // GoCD answers 404 for a material that has left the config since that run.
    let configured = match found
        .iter()
        .any(|it| it.as_ref().is_err_and(|it| !it.is_out_of_reach()))
    {
        true => configured_materials(cx, &latest.name).await.ok(),
        false => None,
    };
    let is_dropped = |it: &Revision| {
        configured
            .as_ref()
            .is_some_and(|all| !all.contains(&it.fingerprint))
    };
    let mut objections = Objections::default();
    for (revision, found) in open.into_iter().zip(found) {
        let name = reader.name_of(&revision.material);
        if found.is_err() && is_dropped(revision) {
            cx.warn(format!(
                "The material {name} of run {} has left the config. What takes its place was not checked.",
                latest.counter
            ));
        } else if let Some(Some((guard, reason))) = reader.gaps.ok(
            format!("That GoCD takes the newest revision of {name}"),
            found,
        ) {
            objections.add(guard, reason);
        }
    }
    objections.take_gaps(cx);
    objections.enforce(cx, allowed, true)
}

/// Their fingerprints.
async fn configured_materials(cx: &Context<'_>, pipeline: &str) -> Result<Vec<String>> {
    let request = cx.gocd()?.get_trigger_options().pipeline_name(pipeline);
    let materials = request.send().await?.decode().await?.materials;
    Ok(materials.into_iter().map(|it| it.fingerprint).collect())
}

async fn objection(
    reader: &Reader,
    run: i64,
    revision: &Revision,
) -> Result<Option<(Guard, String)>> {
    let Some((pipeline, counter)) = revision.upstream_run() else {
        return Ok(Rewound::find(reader, revision).await?.map(|rewound| {
            let fix = format!("Push a new commit, or give {} in `revisions`.", rewound.tip);
            (
                Guard::RemovedCommit,
                format!("{} {fix}", forced_back(reader, &rewound)),
            )
        }));
    };
    let seen = reader
        .seen_commits(&revision.fingerprint, &|_| true)
        .await?;
    let is_older = |id: &&String| run_counter_in(id).is_some_and(|own| own < counter);
    Ok(seen.first().map(|last| &last.id).filter(is_older).map(|taken| {
        let reason = format!(
            "GoCD would take {taken}, which passed last, though run {run} has {pipeline}/{counter}; so this would be a step back. Give {counter} for {pipeline} in `revisions`, or let a newer run of it pass."
        );
        (Guard::OlderRun, reason)
    }))
}
