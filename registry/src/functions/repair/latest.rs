//! The guards of a trigger. For a material that is not pinned, GoCD takes the revision that it saw
//! last, which need not be the newest.

use forgeline_sdk::gocd::types::{PinnedRevision, PipelineInstance};

use super::contents::{is_beyond_forge, warn_of_skipped};
use crate::{
    context::Context,
    failure::Result,
    functions::{
        change::{Input, Reads, Rewound, Source, inputs, polled},
        guard::{Guard, Objections},
        question::in_parallel,
    },
};

/// The pipeline's materials are taken to be those of its `latest` run.
pub(super) async fn check(
    cx: &Context<'_>,
    latest: &PipelineInstance,
    pins: &[PinnedRevision],
    allowed: &[String],
) -> Result<()> {
    let reads = Reads::new(cx);
    let (skipped, open): (Vec<Input>, Vec<Input>) = (inputs(latest).into_iter())
        .filter(|input| pins.iter().all(|pin| pin.fingerprint != input.fingerprint))
        .partition(|input| is_beyond_forge(&reads, input));
    warn_of_skipped(&reads, &skipped);
    let checks = (open.iter()).map(|input| objection(&reads, latest.counter, input));
    let found = in_parallel(checks).await;
    // GoCD answers 404 for a material that has left the config since that run.
    let configured = match found.iter().any(Result::is_err) {
        true => configured_materials(cx, &latest.name).await.ok(),
        false => None,
    };
    let is_dropped =
        |input: &Input| (configured.as_ref()).is_some_and(|all| !all.contains(&input.fingerprint));
    let mut objections = Objections::default();
    for (input, found) in open.iter().zip(found) {
        let name = input.name(&reads.hosts);
        match found {
            Ok(None) => {}
            Ok(Some((guard, reason))) => objections.add(guard, reason),
            Err(_) if is_dropped(input) => cx.warn(format!(
                "The material {name} of run {} has left the config. What takes its place was not checked.",
                latest.counter
            )),
            Err(failure) => objections.unchecked(format!(
                "that GoCD takes the newest revision of {name}: {failure}"
            )),
        }
    }
    objections.enforce(cx, allowed, true)
}

/// Their fingerprints.
async fn configured_materials(cx: &Context<'_>, pipeline: &str) -> Result<Vec<String>> {
    let request = cx.gocd()?.get_trigger_options().pipeline_name(pipeline);
    let materials = request.send().await?.decode().await?.materials;
    Ok(materials.into_iter().map(|it| it.fingerprint).collect())
}

async fn objection(reads: &Reads<'_>, run: i64, input: &Input) -> Result<Option<(Guard, String)>> {
    let Source::Upstream { pipeline, counter } = &input.source else {
        let rewound = Rewound::find(reads, input).await?;
        return Ok(rewound.map(|rewound| {
            let fix = format!("Push a new commit, or give {} in `revisions`.", rewound.tip);
            (
                Guard::RemovedCommit,
                format!("{} {fix}", rewound.sentence()),
            )
        }));
    };
    let seen = polled(reads, &input.fingerprint, &|_| true).await?;
    let is_older = |revision: &&String| {
        let own = revision.split('/').nth(1).and_then(|own| own.parse().ok());
        own.is_some_and(|own: i64| own < *counter)
    };
    let taken = seen.first().map(|last| &last.revision).filter(is_older);
    Ok(taken.map(|taken| {
        let reason = format!(
            "GoCD would take {taken}, which passed last, though run {run} has {pipeline}/{counter}; so this would be a step back. Give {counter} for {pipeline} in `revisions`, or let a newer run of it pass."
        );
        (Guard::OlderRun, reason)
    }))
}
