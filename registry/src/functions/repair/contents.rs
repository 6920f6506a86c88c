//! The `removed_commit` guard of a stage. A run keeps its commits, and its artifacts, after a
//! force-push has taken them off their branch.

use forgeline_sdk::Service;

use super::guards::Plan;
use crate::functions::{
    change::{Contents, Input, Reads, Source, distinct},
    guard::Guard,
    question::listed,
};

const MAX_NAMED: usize = 5;

impl Plan {
    pub(super) async fn check_contents(&mut self, reads: &Reads<'_>) {
        let mut contents = Contents::of(reads, &self.run).await;
        if let Some(mixture) = contents.mixture() {
            reads.cx.warn(mixture);
        }
        let skipped = contents.set_aside(|input| is_beyond_forge(reads, input));
        warn_of_skipped(reads, &skipped);
        if let Some(reason) = contents.off_branch().await {
            self.objections.add(Guard::RemovedCommit, reason);
        }
    }
}

/// Whether there is no forge to ask about this source code. That is no failed read, so it stops no
/// write: it would stop every one.
pub(super) fn is_beyond_forge(reads: &Reads<'_>, input: &Input) -> bool {
    !matches!(input.source, Source::Upstream { .. })
        && (!reads.cx.caller.has(Service::Forgejo) || input.repository(&reads.hosts).is_none())
}

pub(super) fn warn_of_skipped(reads: &Reads<'_>, skipped: &[Input]) {
    if skipped.is_empty() {
        return;
    }
    let names = Vec::from_iter(skipped.iter().map(|input| input.name(&reads.hosts)));
    let names = listed(distinct(names.iter().map(String::as_str)), MAX_NAMED);
    let needs = match reads.cx.caller.has(Service::Forgejo) {
        true => "a Git material on this forge, under a name in FORGEJO_HOST_ALIASES",
        false => "a Forgejo token",
    };
    reads.cx.warn(format!(
        "Not checked for a force-push: {names}. That takes {needs}."
    ));
}
