//! A commit's progress in a stage, as a status. It holds names of stages and jobs and their results,
//! and nothing else of GoCD's: a repository's readers may have no access there.

use forgeline_delivery::{
    model::{CommitStatus, GocdSite, Locator, Stage, Status},
    timeline::{Outcome, Progress},
};

use crate::{
    failure::{Result, clipped},
    functions::{question::listed, run::status_phrase},
};

pub(super) const PENDING: &str = "pending";
const MAX_DESCRIPTION_BYTES: usize = 240;

/// The GoCD that statuses link to.
pub(super) struct Site(String);

impl Site {
    pub fn new(base: &str) -> Self {
        let base = base.trim_end_matches('/');
        Self(base.strip_suffix("/go").unwrap_or(base).to_owned())
    }

    /// The run or attempt that a status links to, if it is one of ours.
    pub fn source_of(&self, status: &CommitStatus) -> Option<Locator> {
        let locator = Locator::parse(self, &status.target_url).ok()?;
        let prefix = context(&locator.pipeline, "").to_lowercase();
        status
            .context
            .to_lowercase()
            .starts_with(&prefix)
            .then_some(locator)
    }
}

impl GocdSite for Site {
    fn gocd_url(&self) -> Result<&str> {
        Ok(&self.0)
    }
}

fn context(pipeline: &str, stage: &str) -> String {
    format!("gocd/{pipeline}/{stage}")
}

/// Gitea lets `warning` satisfy a required check. So it is given only where the stage did pass, or
/// where the branch has moved past the commit.
pub(super) fn of(
    site: &Site,
    Progress {
        run,
        stage,
        outcome,
    }: &Progress,
) -> CommitStatus {
    let (state, words) = match outcome {
        Outcome::Ran => result(stage),
        Outcome::RolledBack => ("warning", "passed, but has been rolled back".to_owned()),
        Outcome::Behind(earlier) => (PENDING, format!("waits for {earlier}")),
        Outcome::AtGate(gate) => (PENDING, format!("waits for approval of {gate}")),
        Outcome::Due(next) => (PENDING, format!("waits for {next} to start")),
        Outcome::Stalled(next) => ("error", format!("not run, as {next} did not start")),
        Outcome::Stopped(earlier, Status::Failing) => {
            ("error", format!("not run, as {earlier} failed"))
        }
        Outcome::Stopped(earlier, status) => (
            "error",
            format!("not run, as {earlier} {}", status_phrase(status)),
        ),
        Outcome::Overtaken { has_commit: true } => (
            "warning",
            "not run; overtaken by a later run with this commit".to_owned(),
        ),
        Outcome::Overtaken { has_commit: false } => (
            "error",
            "not run; overtaken by a later run without this commit".to_owned(),
        ),
    };
    let attempt = stage.attempt.filter(|attempt| *attempt > 1);
    let attempt = attempt
        .map(|attempt| format!(", attempt {attempt}"))
        .unwrap_or_default();
    CommitStatus {
        context: context(&run.name, &stage.name),
        state: state.to_owned(),
        description: clipped(
            &format!("Run {}{attempt}: {words}", run.counter),
            MAX_DESCRIPTION_BYTES,
        ),
        target_url: run.locator_of(stage).url(site).unwrap_or_default(),
    }
}

fn result(stage: &Stage) -> (&'static str, String) {
    match stage.status {
        Status::Passed => ("success", "passed".to_owned()),
        Status::Building => (PENDING, "under way".to_owned()),
        Status::Failed | Status::Failing => {
            let failed = stage.jobs.iter().filter(|job| job.has_failed());
            let mut failed: Vec<&String> = failed.map(|job| &job.name).collect();
            failed.sort();
            (
                "failure",
                format!("{} failed", listed(failed, 3))
                    .trim_start()
                    .to_owned(),
            )
        }
        Status::Cancelled => ("error", "cancelled, or timed out".to_owned()),
        Status::Unknown | Status::Other(_) => ("error", "GoCD gives no result".to_owned()),
    }
}

/// Ends a pending status whose stage or pipeline no longer exists.
pub(super) fn orphaned(pending: &CommitStatus, what: &str) -> CommitStatus {
    CommitStatus {
        state: "error".to_owned(),
        description: format!("No result: the {what} was removed or renamed"),
        ..pending.clone()
    }
}
