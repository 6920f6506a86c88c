//! The change that a pull request's number or a commit's name stands for.

use super::Change;
use crate::{
    Failure, FailureKind, Repo, Result, in_parallel,
    model::{Commit, Millis, Pointer, Pull},
};

/// Of the newest pull requests, those whose commits are searched for the one given.
const MAX_PULLS_SEARCHED: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Subject {
    pub change: Change,
    pub pull: Option<Pull>,
    /// The commit that was given, if it is inside the pull request. A squash or rebase leaves two to look for.
    pub inner: Option<String>,
    /// The pull requests that took its branch further, in order. A squash gives it yet another commit.
    pub onward: Vec<Pull>,
    /// A time before which no run is likely to have had it.
    pub made_at: Option<Millis>,
}

impl Subject {
    pub async fn find(repo: &Repo<'_>, pointer: &Pointer) -> Result<Self> {
        let missing = |what: String, failure: Failure| match failure.kind {
            FailureKind::NotFound => Failure::not_found(format!(
                "Forgejo has no {what} in {}, or the token may not see that repository.",
                repo.name()
            )),
            _ => failure,
        };
        match pointer {
            Pointer::Pull(number) => match repo.pull(*number).await {
                Ok(pull) => Ok(Self::of_pull(repo, pull)),
                Err(failure) => Err(missing(format!("pull request {number}"), failure)),
            },
            Pointer::Commit(name) => match repo.commit(name).await {
                Ok(commit) => Self::of_commit(repo, &commit).await,
                Err(failure) => Err(missing(format!("commit, branch or tag `{name}`"), failure)),
            },
        }
    }

    /// The whole change that a commit is part of.
    pub(crate) async fn around(repo: &Repo<'_>, commit: &Commit) -> Result<Self> {
        let pull = pull_with(repo, commit).await?;
        Ok(match pull.filter(|pull| pull.merged_as.is_some()) {
            Some(pull) => Self::of_pull(repo, pull),
            None => Self::of(Change::of_commit(&repo.name().to_string(), commit)),
        })
    }

    pub(crate) fn of(change: Change) -> Self {
        Self {
            made_at: change.at,
            change,
            ..Self::default()
        }
    }

    async fn of_commit(repo: &Repo<'_>, commit: &Commit) -> Result<Self> {
        let pull = pull_with(repo, commit).await;
        let Some(pull) = (repo.reader.gaps.ok("The commit's pull request", pull)).flatten() else {
            return Ok(Self::of(Change::of_commit(
                &repo.name().to_string(),
                commit,
            )));
        };
        let merged_as = pull.merged_as.clone();
        let mut subject = Self::of_pull(repo, pull);
        subject.inner = Some(commit.sha.clone()).filter(|sha| merged_as.as_ref() != Some(sha));
        subject.made_at = commit.committed_at;
        let is_rewritten = match &merged_as {
            Some(last) => !repo.contains(last, &commit.sha).await?,
            None => false,
        };
        if !is_rewritten {
            subject.change.commit.clone_from(&commit.sha);
        }
        Ok(subject)
    }

    fn of_pull(repo: &Repo<'_>, pull: Pull) -> Self {
        let mut change = Change {
            repository: repo.name().to_string(),
            commit: pull.merged_as.as_ref().unwrap_or(&pull.head_sha).clone(),
            ..Change::default()
        };
        change.take_from(&pull);
        Self {
            change,
            made_at: pull.merged_at.or(pull.created_at),
            pull: Some(pull),
            ..Self::default()
        }
    }

    pub fn merged_into(&self) -> Option<&str> {
        let merged = self.pull.as_ref().filter(|pull| pull.merged_as.is_some());
        merged.map(|pull| pull.base.as_str())
    }

    /// A revision that descends from any of these got the change.
    pub fn commits(&self) -> Vec<&str> {
        let mut commits = vec![self.change.commit.as_str()];
        commits.extend(self.inner.as_deref());
        commits.extend((self.onward.iter()).filter_map(|pull| pull.merged_as.as_deref()));
        commits.dedup();
        commits
    }

    /// For a pull request into a branch that was itself merged afterwards.
    pub async fn follow_onward(&mut self, repo: &Repo<'_>) -> Result<()> {
        let Some(mut branch) = self.merged_into().map(str::to_owned) else {
            return Ok(());
        };
        let (mut merged_at, mut commit) = (self.change.at, self.change.commit.clone());
        let mut pulls = repo.newest_pulls().await?;
        pulls.sort_by_key(|pull| pull.merged_at);
        for pull in pulls {
            if self.onward.len() < MAX_PULLS_SEARCHED
                && pull.head == branch
                && pull.merged_at >= merged_at
                && let Some(merged_as) = &pull.merged_as
                && repo.contains(&pull.head_sha, &commit).await?
            {
                (branch, merged_at) = (pull.base.clone(), pull.merged_at);
                commit.clone_from(merged_as);
                self.onward.push(pull);
            }
        }
        Ok(())
    }
}

/// The forge has no look-up for a pull request's inner commits, which a squash or rebase leaves behind.
async fn pull_with(repo: &Repo<'_>, commit: &Commit) -> Result<Option<Pull>> {
    if let Some(pull) = repo.pull_merged_as(&commit.sha).await? {
        return Ok(Some(pull));
    }
    let mut pulls = repo.newest_pulls().await?;
    let closed_at = |pull: &Pull| pull.closed_at.unwrap_or(Millis::MAX);
    pulls.retain(|pull| Some(closed_at(pull)) >= commit.committed_at);
    pulls.sort_by_key(|pull| {
        (
            pull.head_sha != commit.sha,
            pull.author.as_ref() != Some(&commit.author),
            pull.merged_as.is_none(),
            closed_at(pull),
        )
    });
    // Only while it is open: the head of a merged one follows later pushes to its branch.
    let is_open_head = |pull: &&Pull| pull.head_sha == commit.sha && pull.closed_at.is_none();
    if let Some(pull) = pulls.first().filter(is_open_head) {
        return Ok(Some(pull.clone()));
    }
    pulls.truncate(MAX_PULLS_SEARCHED);
    let lists = in_parallel(pulls.iter().map(|pull| repo.pull_commits(pull.number))).await;
    for (pull, commits) in pulls.into_iter().zip(lists) {
        if commits?.iter().any(|other| other.sha == commit.sha) {
            return Ok(Some(pull));
        }
    }
    Ok(None)
}
