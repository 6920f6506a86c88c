//! What a verdict says when the machinery failed, and not the code.

use super::{Findings, console::cause::Machinery};
use crate::functions::question::counted;

/// The first job's, if every job that failed did so for such a reason.
pub(super) fn of(findings: &Findings) -> Option<Machinery> {
    let failures = findings.jobs.iter().filter(|it| !it.was_only_cancelled());
    let all: Option<Vec<Machinery>> = failures.map(|it| it.evidence.machinery()).collect();
    all?.first().copied()
}

/// It takes the place of the sentence on whose change it was.
pub(super) fn sentence(findings: &Findings) -> Option<String> {
    let (what, remedy) = match of(findings)? {
        Machinery::Memory => ("it ran out of memory, or was killed", "Rerun it"),
        Machinery::Disk => ("a disk is full", "Free some space, and rerun it"),
        Machinery::Network => ("a registry or the network did not answer", "Rerun it"),
        Machinery::PurgedArtifact => (
            "an artifact that it fetches was purged, or never published",
            "Rerun the stage that makes the artifact, and then this job",
        ),
    };
    let changes = match findings.inquiry.suspects.len() {
        0 => String::new(),
        count => format!(
            "; look at the {} that came with it only if it fails again",
            counted(count, "change")
        ),
    };
    Some(format!(
        "This reads as a failure of the machinery, not of the code: {what}. {remedy}{changes}."
    ))
}
