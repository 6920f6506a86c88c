//! A branch that was forced back. GoCD takes the commit that it saw last for a branch's latest, and
//! only a commit that it has never seen replaces that.

use forgeline_sdk::Service;

use super::{Input, Reads, Repo, Source, polled};
use crate::{failure::Result, input::Repository};

/// `None` for a material that is not Git, or a caller without a Forgejo token. Whoever sent one
/// counts on the check, and must hear that it could not be made.
pub(super) fn checked_branch<'a>(
    reads: &Reads<'_>,
    input: &'a Input,
) -> Result<Option<(Repository, &'a str)>> {
    match &input.source {
        Source::Git { branch, .. } if reads.cx.caller.has(Service::Forgejo) => {
            Ok(Some((input.on_forge(reads)?, branch)))
        }
        _ => Ok(None),
    }
}

pub(crate) struct Rewound {
    pub fingerprint: String,
    /// What GoCD would build.
    pub stale: String,
    pub tip: String,
    /// Whether the input in hand is at the tip.
    pub has_tip: bool,
    repository: String,
    branch: String,
}

impl Rewound {
    /// `None` also for a caller without a Forgejo token.
    pub async fn find(reads: &Reads<'_>, input: &Input) -> Result<Option<Self>> {
        let Some((name, branch)) = checked_branch(reads, input)? else {
            return Ok(None);
        };
        let repo = Repo { reads, name: &name };
        let (tip, seen) = tokio::try_join!(
            repo.commit(branch),
            polled(reads, &input.fingerprint, &|_| true)
        )?;
        let Some(latest) = seen.first().filter(|latest| latest.revision != tip.sha) else {
            return Ok(None);
        };
        let is_nothing_new = seen.iter().any(|commit| commit.revision == tip.sha)
            || repo.contains(&latest.revision, &tip.sha).await?;
        Ok(is_nothing_new.then(|| Self {
            fingerprint: input.fingerprint.clone(),
            stale: latest.revision.clone(),
            has_tip: input.revision == tip.sha,
            tip: tip.sha,
            repository: name.to_string(),
            branch: branch.to_owned(),
        }))
    }

    pub fn sentence(&self) -> String {
        format!(
            "The branch {} of {} was forced back to {:.10}, but GoCD still takes {:.10} for its latest commit, and a trigger would start a run on that.",
            self.branch, self.repository, self.tip, self.stale
        )
    }
}
