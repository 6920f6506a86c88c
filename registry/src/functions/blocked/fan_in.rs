//! Whether a change waits because the pipelines before this one passed on different revisions.

use super::{
    cause::{Cause, Kind},
    facts::Facts,
    sources::Untaken,
    upstream::Upstream,
};
use crate::functions::{
    change::{Input, Reads, Source, is_older},
    question::listed,
};

/// What a change or a run rests on, through every step upstream.
pub(super) struct Lineage {
    pub inputs: Vec<Input>,
    /// Some run on the way was not read.
    pub has_gaps: bool,
}

impl Lineage {
    /// Two revisions of one material.
    fn mismatch<'a>(&'a self, other: &'a Self) -> Option<(&'a Input, &'a Input)> {
        self.inputs
            .iter()
            .find_map(|own| Some((own, other.inputs.iter().find(|theirs| differ(own, theirs))?)))
    }
}

/// `None` when all that share a source with the change have passed on the same revision of it.
pub(super) async fn cause(
    facts: &Facts<'_>,
    reads: &Reads<'_>,
    upstream: &Upstream,
    change: &Untaken,
) -> Option<Cause> {
    let mut doubtful = Vec::new();
    for other in upstream.sharing(change) {
        let lineage = upstream.lineage(other);
        let Some((own, theirs)) = change.lineage.mismatch(&lineage) else {
            doubtful.extend((change.lineage.has_gaps || lineage.has_gaps).then_some(other));
            continue;
        };
        let (behind, wanted) = match is_older(reads, theirs, own).await {
            Ok(true) => (other, own),
            Ok(false) if change.is_upstream => (change.origin.as_str(), theirs),
            _ => {
                doubtful.push(other);
                continue;
            }
        };
        let wanted = match wanted.source {
            Source::Upstream { .. } => wanted.revision.clone(),
            _ => format!("{:.10} of {}", wanted.revision, wanted.name(&reads.hosts)),
        };
        let remedy = format!(
            "Get {behind} to pass on {wanted}. If its filter ignores that change, only a trigger of {behind} builds it."
        );
        let why = format!("{behind} has not passed on {wanted}");
        return Some(waiting(facts, change, &why, &remedy));
    }
    let why = format!("it shares a source with {}", listed(&doubtful, 5));
    let remedy = "Get every upstream pipeline to pass on one revision of what they share.";
    (!doubtful.is_empty()).then(|| waiting(facts, change, &why, remedy))
}

fn differ(own: &Input, theirs: &Input) -> bool {
    match (&own.source, &theirs.source) {
        (
            Source::Upstream { pipeline, counter },
            Source::Upstream {
                pipeline: other,
                counter: their,
            },
        ) => pipeline.eq_ignore_ascii_case(other) && counter != their,
        _ => own.fingerprint == theirs.fingerprint && own.revision != theirs.revision,
    }
}

fn waiting(facts: &Facts<'_>, change: &Untaken, why: &str, remedy: &str) -> Cause {
    let name = &facts.name;
    let summary = format!(
        "No run of {name} has taken {}, most likely because of fan-in: {why}, and GoCD waits until all have passed on the same revision.",
        change.what
    );
    Cause::new(Kind::FanIn, summary).remedy(
        format!("{remedy} A trigger of {name} skips this check, and may mix revisions."),
        "The operators of the upstream pipelines.",
    )
}
