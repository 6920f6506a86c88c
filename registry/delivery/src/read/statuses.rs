//! The checks that the forge shows on a commit.

use std::cmp::Reverse;

use super::Repo;
use crate::{Result, model::CommitStatus};

impl Repo<'_> {
    /// The latest report of each check. It is never cached.
    pub async fn statuses(&self, sha: &str) -> Result<Vec<CommitStatus>> {
        let read = async || {
            let (forge, repo) = (self.reader.forge.turn().await?, self.name());
            let request = forge.repo_get_combined_status_by_ref().owner(repo.owner);
            Result::<_>::Ok(request.repo(repo.name).ref_(sha).items().all().await)
        };
        let mut reports = match read().await? {
            Err(error) if error.moved_to().is_some() => {
                // That read learns the repository's new name.
                self.commit(sha).await?;
                read().await??
            }
            reports => reports?,
        };
        reports.sort_by_key(|report| (report.context.clone(), Reverse(report.id)));
        reports.dedup_by(|later, first| later.context == first.context);
        let statuses = reports.into_iter().map(|report| CommitStatus {
            context: report.context.unwrap_or_default(),
            state: report.status.unwrap_or_default().to_string(),
            description: report.description.unwrap_or_default(),
            target_url: report.target_url.unwrap_or_default(),
        });
        Ok(statuses.collect())
    }
}
