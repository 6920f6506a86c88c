//! The guards of a trigger. For a material that is not pinned, GoCD takes the revision that it saw
//! last, which need not be the newest.

use forgeline_sdk::gocd::types::{PinnedRevision, PipelineInstance};

use super::guards::{Guard, enforce};
use crate::{
    context::Context,
    failure::Result,
    functions::{
        change::{Input, Reads, Rewound, Source, inputs, polled},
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
    let mut open = inputs(latest);
    open.retain(|input| pins.iter().all(|pin| pin.fingerprint != input.fingerprint));
    let checks = (open.iter()).map(|input| objection(&reads, latest.counter, input));
    let mut objections = Vec::new();
    for (input, found) in open.iter().zip(in_parallel(checks).await) {
        match found {
            Ok(objection) => objections.extend(objection),
            Err(failure) => cx.warn(format!(
                "Could not check that GoCD takes the newest revision of {}. {failure}",
                input.name(&reads.hosts)
            )),
        }
    }
    enforce(cx, &objections, allowed, true)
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
