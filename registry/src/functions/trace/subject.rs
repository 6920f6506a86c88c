//! Which commit stands for the change that was asked about.

use chrono::DateTime;

use super::answer::Subject;
use crate::{
    FailureKind,
    expanded::arguments::TraceChange,
    failure::{Failure, Result},
    functions::{
        change::{Change, Commit, Pointer, Pull, Reads, Repo, Source, inputs, short},
        locator::Locator,
        question::{in_parallel, listed},
    },
    input::Repository,
};

/// Of the newest pull requests, those whose commits are searched for the one given.
const MOST_PULLS_SEARCHED: usize = 5;
const MOST_UPSTREAM_RUNS: usize = 20;

pub(super) struct Found {
    pub subject: Subject,
    /// The commit that was given, if it is inside the pull request. A squash or rebase leaves two to look for.
    pub inner: Option<String>,
    /// The pull requests that took its branch further, in order. A squash gives it yet another commit.
    pub onward: Vec<Pull>,
    /// In epoch milliseconds, a time before which no run can have had it.
    pub made_at: Option<i64>,
}

impl Found {
    /// A revision has the change if it contains any of these.
    pub fn commits(&self) -> Vec<&str> {
        let mut commits = vec![self.subject.commit.as_str()];
        commits.extend(self.inner.as_deref());
        commits.extend((self.onward.iter()).filter_map(|pull| pull.merge_commit_sha.as_deref()));
        commits.dedup();
        commits
    }

    /// For a pull request into a branch that was itself merged afterwards.
    pub async fn follow_onward(&mut self, repo: Repo<'_>) -> Result<()> {
        let Some(mut branch) = self.subject.merged_into.clone() else {
            return Ok(());
        };
        let mut merged_at = self.subject.at.as_deref().and_then(millis);
        let time = |pull: &Pull| pull.merged_at.as_deref().and_then(millis);
        let mut pulls = repo.newest_pulls().await?;
        pulls.retain(|pull| pull.merged);
        pulls.sort_by_key(time);
        let mut commit = self.subject.commit.clone();
        for pull in pulls {
            if self.onward.len() < MOST_PULLS_SEARCHED
                && pull.head.label == branch
                && time(&pull) >= merged_at
                && let Some(merged_as) = &pull.merge_commit_sha
                && repo.contains(&pull.head.sha, &commit).await?
            {
                (branch, merged_at, commit) =
                    (pull.base.label.clone(), time(&pull), merged_as.clone());
                self.onward.push(pull);
            }
        }
        Ok(())
    }
}

pub(super) async fn named(reads: &Reads<'_>, given: TraceChange) -> Result<(Repository, Pointer)> {
    let text = &given.repository;
    let on_gocd = Locator::parse(reads.cx, text)
        .ok()
        .filter(|_| text.contains("://"));
    let (repository, own) = match on_gocd {
        Some(place) => built_by(reads, &place).await?,
        // An address of GoCD cannot be told for one while GoCD is down.
        None => (reads.hosts.place(text)).map_err(|failure| match reads.cx.gocd() {
            Err(down) if text.contains("/go/") => down,
            _ => failure,
        })?,
    };
    let pointers = [
        own,
        given.commit.map(Pointer::Commit),
        given.number.map(Pointer::Pull),
    ];
    let mut pointers: Vec<Pointer> = pointers.into_iter().flatten().collect();
    pointers.dedup();
    match (pointers.pop(), pointers.is_empty()) {
        (Some(pointer), true) => Ok((repository, pointer)),
        (Some(_), false) => Err(Failure::usage(
            "That names two changes. Give one of `commit`, `number`, or an address that holds either.",
        )),
        (None, _) => Err(Failure::usage(format!(
            "Say which change of {repository}: give `commit`, or the `number` of a pull request."
        ))),
    }
}

/// The commit that a run built: its own, or else the nearest upstream.
async fn built_by(reads: &Reads<'_>, place: &Locator) -> Result<(Repository, Option<Pointer>)> {
    let run = reads.run_or_latest(&place.pipeline, place.counter).await?;
    let mut runs = Vec::from_iter(run);
    let mut commits = Vec::new();
    let mut read = 0;
    while commits.is_empty() && read < runs.len().min(MOST_UPSTREAM_RUNS) {
        let level: Vec<_> = runs[read..].iter().flat_map(|run| inputs(run)).collect();
        read = runs.len();
        for input in &level {
            let commit = input
                .repository(&reads.hosts)
                .map(|it| (it, input.revision.clone()));
            commits.extend(commit.filter(|commit| !commits.contains(commit)));
        }
        for input in level.iter().filter(|_| commits.is_empty()) {
            if let Source::Upstream { pipeline, counter } = &input.source {
                runs.push(reads.run(pipeline, *counter).await?);
            }
        }
    }
    match &commits[..] {
        [(repository, sha)] => Ok((repository.clone(), Some(Pointer::Commit(sha.clone())))),
        [] => Err(Failure::usage(format!(
            "`{place}` has built no commit of this forge."
        ))),
        several => Err(Failure::usage(format!(
            "`{place}` built {}. Give one of them as `repository`.",
            listed(
                several
                    .iter()
                    .map(|(name, sha)| format!("{name}@{}", short(sha))),
                10
            )
        ))),
    }
}

pub(super) async fn find(repo: Repo<'_>, pointer: &Pointer) -> Result<Found> {
    let missing = |what: String| {
        move |failure: Failure| match failure.kind {
            FailureKind::NotFound => Failure::not_found(format!(
                "Forgejo has no {what} in {}, or the token may not see that repository.",
                repo.name
            )),
            _ => failure,
        }
    };
    let name = match pointer {
        Pointer::Commit(name) => name,
        Pointer::Pull(number) => {
            let pull = repo.pull(*number).await;
            return Ok(of_pull(
                repo,
                &pull.map_err(missing(format!("pull request {number}")))?,
            ));
        }
    };
    let commit = repo.commit(name).await;
    let commit = commit.map_err(missing(format!("commit, branch or tag `{name}`")))?;
    let pull = pull_with(repo, &commit).await;
    let pull = (repo.reads.unchecked.ok("The commit's pull request", pull)).flatten();
    let change = Change::of_commit(repo.name, &commit);
    let mut found = Found {
        subject: subject(change, None),
        inner: None,
        onward: Vec::new(),
        made_at: None,
    };
    if let Some(pull) = &pull {
        found = of_pull(repo, pull);
        let is_last = pull.merged && found.subject.commit == commit.sha;
        found.inner = (!is_last).then(|| commit.sha.clone());
        if !pull.merged || repo.contains(&found.subject.commit, &commit.sha).await? {
            found.subject.commit.clone_from(&commit.sha);
        }
    }
    found.made_at = millis(&commit.git.committer.date);
    Ok(found)
}

fn of_pull(repo: Repo<'_>, pull: &Pull) -> Found {
    let merged_as = pull.merge_commit_sha.as_ref().filter(|_| pull.merged);
    let mut change = Change {
        repository: repo.name.to_string(),
        commit: merged_as.unwrap_or(&pull.head.sha).clone(),
        ..Change::default()
    };
    change.take_from(pull);
    Found {
        subject: subject(change, Some(pull)),
        inner: None,
        onward: Vec::new(),
        made_at: millis(pull.merged_at.as_ref().unwrap_or(&pull.created_at)),
    }
}

pub(super) fn subject(change: Change, pull: Option<&Pull>) -> Subject {
    let merged = pull.filter(|pull| pull.merged);
    Subject {
        repository: change.repository,
        commit: change.commit,
        title: change.title,
        author: change.author,
        pull_request: change.pull_request,
        state: pull.map(|pull| if pull.merged { "merged" } else { &pull.state }.to_owned()),
        merged_by: change.merged_by,
        merged_into: merged.map(|pull| pull.base.label.clone()),
        at: change.at,
        url: change.url,
    }
}

pub(super) fn millis(time: &str) -> Option<i64> {
    Some(DateTime::parse_from_rfc3339(time).ok()?.timestamp_millis())
}

/// The forge has no look-up for a pull request's inner commits, which a squash or rebase leaves behind.
async fn pull_with(repo: Repo<'_>, commit: &Commit) -> Result<Option<Pull>> {
    if let Some(pull) = repo.pull_merged_as(&commit.sha).await? {
        return Ok(Some(pull));
    }
    let mut pulls = repo.newest_pulls().await?;
    let closed = |pull: &Pull| {
        pull.closed_at
            .as_deref()
            .and_then(millis)
            .unwrap_or(i64::MAX)
    };
    pulls.retain(|pull| Some(closed(pull)) >= millis(&commit.git.committer.date));
    pulls.sort_by_key(|pull| {
        let is_authors = pull
            .user
            .as_ref()
            .is_some_and(|user| user.login == commit.author());
        (
            pull.head.sha != commit.sha,
            !is_authors,
            !pull.merged,
            closed(pull),
        )
    });
    if pulls
        .first()
        .is_some_and(|pull| pull.head.sha == commit.sha)
    {
        return Ok(pulls.into_iter().next());
    }
    pulls.truncate(MOST_PULLS_SEARCHED);
    let lists = in_parallel(pulls.iter().map(|pull| repo.pull_commits(pull.number))).await;
    for (pull, commits) in pulls.into_iter().zip(lists) {
        if commits?.iter().any(|other| other.sha == commit.sha) {
            return Ok(Some(pull));
        }
    }
    Ok(None)
}
