//! Whether one run has older code than another, by GoCD's records alone.

use std::collections::HashSet;

use forgeline_sdk::gocd::types::PipelineInstance;

use super::{Input, MOST_UPSTREAM_RUNS, Polled, Reads, Source, inputs, polled};
use crate::failure::{Failure, Result};

/// The first material, here or upstream, of which `run` has an older revision than `other`.
pub(crate) async fn older_material(
    reads: &Reads<'_>,
    run: &PipelineInstance,
    other: &PipelineInstance,
) -> Result<Option<String>> {
    let (mut open, mut seen) = (differing(run, other), HashSet::new());
    while let Some((own, theirs)) = open.pop() {
        if let (Source::Upstream { pipeline, counter }, Source::Upstream { counter: their, .. }) =
            (&own.source, &theirs.source)
            && counter > their
            && seen.insert((pipeline.clone(), *counter, *their))
        {
            if seen.len() > MOST_UPSTREAM_RUNS {
                let why = format!("One call follows {MOST_UPSTREAM_RUNS} upstream pipelines.");
                return Err(Failure::refused(why));
            }
            let (run, other) =
                tokio::try_join!(reads.run(pipeline, *counter), reads.run(pipeline, *their))?;
            open.extend(differing(&run, &other));
        }
        if is_older(reads, &own, &theirs).await? {
            return Ok(Some(own.name(&reads.hosts)));
        }
    }
    Ok(None)
}

/// Only a forced run can be given an old commit, so the others' need no look.
fn differing(run: &PipelineInstance, other: &PipelineInstance) -> Vec<(Input, Input)> {
    let is_forced = (run.build_cause.as_ref()).is_some_and(|it| it.trigger_forced == Some(true));
    let theirs = inputs(other);
    let pairs = inputs(run).into_iter().filter_map(|own| {
        let other = theirs.iter().find(|it| it.fingerprint == own.fingerprint)?;
        let may_be_older = is_forced || matches!(own.source, Source::Upstream { .. });
        (may_be_older && own.revision != other.revision).then(|| (own, other.clone()))
    });
    pairs.collect()
}

/// Of two revisions of one material.
pub(crate) async fn is_older(reads: &Reads<'_>, own: &Input, theirs: &Input) -> Result<bool> {
    match (&own.source, &theirs.source) {
        (Source::Upstream { counter, .. }, Source::Upstream { counter: their, .. }) => {
            Ok(counter < their)
        }
        _ => was_polled_before(reads, own, theirs).await,
    }
}

async fn was_polled_before(reads: &Reads<'_>, own: &Input, theirs: &Input) -> Result<bool> {
    let newer = |commits: &[Polled]| {
        let mut revisions = commits.iter().map(|commit| &commit.revision);
        revisions
            .find(|it| [&own.revision, &theirs.revision].contains(it))
            .cloned()
    };
    let commits = polled(reads, &own.fingerprint, &|commits| newer(commits).is_some()).await?;
    match newer(&commits) {
        Some(newer) => Ok(newer == theirs.revision),
        None => Err(Failure::not_found(
            "GoCD's recent record of the material has neither revision.",
        )),
    }
}
