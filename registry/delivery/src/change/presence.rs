//! Whether a revision has a change: by descent, and then by what later commits do to its files.

use std::{collections::HashMap, sync::Arc};

use super::{
    Change, Subject,
    patch::{Edit, Patch},
};
use crate::{
    Failure, Memo, Repo, Result, in_parallel,
    model::{
        Commit, Pointer, SeenCommit, picked_shas, pull_number_in, reverted_shas, short, title,
    },
};

/// The files of a change that are looked at, once the first shows a revert or a copy.
const MAX_FILES: usize = 3;
/// The later commits on one file whose diffs are read.
const MAX_DIFFS: usize = 20;
const HINTS: [&str; 7] = [
    "revert", "undo", "back out", "reapply", "reland", "cherry", "backport",
];

/// From the least to the most, so that a run has the most that any of its revisions has.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Lacks,
    /// It had the change, until this commit.
    Reverted(String),
    Unknown,
    /// Some of the change was reverted, or only some of it was copied.
    InPart,
    /// As this other commit, such as a cherry-pick.
    Copied(String),
    Has,
}

impl Presence {
    pub fn has(&self) -> bool {
        *self > Self::Unknown
    }
}

/// Follows one change through the revisions of its repository.
pub struct Tracker<'a> {
    pub repo: Repo<'a>,
    pub subject: Subject,
    /// Without the forge: what GoCD's order of commits says of each revision.
    by_order: Option<HashMap<String, Presence>>,
    content: Memo<(), Option<Arc<Patch>>>,
    revisions: Memo<String, Presence>,
}

/// A later commit on one of the change's files.
pub(super) struct Step<'a> {
    pub sha: &'a str,
    pub message: &'a str,
    /// What it does to that file, if its diff was read.
    pub edit: Option<Edit>,
}

impl<'a> Tracker<'a> {
    pub fn new(repo: Repo<'a>, subject: Subject) -> Self {
        Self {
            repo,
            subject,
            by_order: None,
            content: Memo::default(),
            revisions: Memo::default(),
        }
    }

    /// Finds the change among the commits that GoCD has seen of these materials, and takes each later
    /// one to contain it, until a message says otherwise.
    pub async fn by_order(repo: Repo<'a>, materials: &[&str], pointer: &Pointer) -> Result<Self> {
        let is_it = |commit: &SeenCommit| match pointer {
            Pointer::Commit(start) => {
                start.len() >= 7 && commit.id.starts_with(&start.to_lowercase())
            }
            Pointer::Pull(number) => pull_number_in(&commit.message) == Some(*number),
        };
        // Some more, for the revisions that older runs built.
        let is_enough = |commits: &[SeenCommit]| commits.iter().rev().skip(50).any(is_it);
        let records = (materials.iter()).map(|it| repo.reader.seen_commits(it, &is_enough));
        let (mut change, mut order) = (None, HashMap::new());
        for commits in in_parallel(records).await {
            let commits = commits?;
            let Some(index) = commits.iter().position(is_it) else {
                continue;
            };
            let own = &commits[index];
            change.get_or_insert_with(|| Change::of_seen(&repo.name().to_string(), own));
            order.extend((commits[index..].iter()).map(|it| (it.id.clone(), Presence::Lacks)));
            let mut fold = Fold::new(true, &[&own.id], None);
            for commit in commits[..=index].iter().rev() {
                fold.step(&Step {
                    sha: &commit.id,
                    message: &commit.message,
                    edit: None,
                });
                order.insert(commit.id.clone(), fold.presence.clone());
            }
        }
        let change = change.ok_or_else(|| {
            Failure::unavailable("GoCD's own list of commits does not show the change either.")
        })?;
        Ok(Self {
            by_order: Some(order),
            ..Self::new(repo, Subject::of(change))
        })
    }

    pub fn is_by_order(&self) -> bool {
        self.by_order.is_some()
    }

    /// What the change does. `None` if its diff could not be read.
    pub async fn content(&self) -> Option<Arc<Patch>> {
        let Subject { change, inner, .. } = &self.subject;
        let read = async {
            let patch = match (inner, change.pull_request) {
                _ if self.is_by_order() => return None,
                (None, Some(number)) => self.repo.pull_patch(number).await,
                (inner, _) => {
                    (self
                        .repo
                        .commit_patch(inner.as_ref().unwrap_or(&change.commit)))
                    .await
                }
            };
            self.repo.reader.gaps.ok(self.content_subject(), patch)
        };
        self.content.get((), read).await
    }

    /// `revision` is a SHA.
    pub async fn in_revision(&self, revision: &str) -> Presence {
        let find = async {
            if let Some(order) = &self.by_order {
                return order.get(revision).cloned().unwrap_or(Presence::Unknown);
            }
            let subject = format!("Whether {} contains the change", short(revision));
            let found = self.repo.reader.gaps.ok(subject, self.find(revision).await);
            found.unwrap_or(Presence::Unknown)
        };
        self.revisions.get(revision.to_owned(), find).await
    }

    /// `branch` is as a material names it.
    pub async fn on_branch(&self, branch: &str) -> Presence {
        if self.is_by_order() {
            return Presence::Unknown;
        }
        let subject = format!("Whether the change is on the branch {branch}");
        match self
            .repo
            .reader
            .gaps
            .ok(subject, self.repo.tip(branch).await)
        {
            Some(tip) => self.in_revision(&tip).await,
            None => Presence::Unknown,
        }
    }

    fn content_subject(&self) -> String {
        let commit = short(&self.subject.change.commit);
        format!("Whether {commit} was reverted or cherry-picked")
    }

    async fn find(&self, revision: &str) -> Result<Presence> {
        let own = self.subject.commits();
        if own.contains(&revision) {
            return Ok(Presence::Has);
        }
        let descent = in_parallel(
            own.iter()
                .map(|commit| self.repo.contains(revision, commit)),
        );
        // Asked for now, so that it costs no round trip of its own.
        let first_history = async {
            let patch = self.content().await?;
            let (path, _) = *patch.largest_edits().first()?;
            self.repo
                .file_history(revision, Some(own[0]), path)
                .await
                .ok()
        };
        let (descent, _) = tokio::join!(descent, first_history);
        let descends = descent
            .into_iter()
            .collect::<Result<Vec<_>>>()?
            .contains(&true);
        let by_descent = match descends {
            true => Presence::Has,
            false => Presence::Lacks,
        };
        let Some(patch) = self.content().await else {
            return Ok(by_descent);
        };
        let mut found = Vec::new();
        for (path, edit) in patch.largest_edits().into_iter().take(MAX_FILES) {
            let in_file = self.in_file(revision, descends, &patch, path, edit).await;
            match self.repo.reader.gaps.ok(self.content_subject(), in_file) {
                Some(presence) if !found.is_empty() || presence != by_descent => {
                    found.push(presence)
                }
                _ => break,
            }
        }
        Ok(match found.first() {
            None => by_descent,
            Some(first) if found.iter().all(|it| it.has() == first.has()) => first.clone(),
            Some(_) => Presence::InPart,
        })
    }

    async fn in_file(
        &self,
        revision: &str,
        descends: bool,
        patch: &Patch,
        path: &str,
        edit: &Edit,
    ) -> Result<Presence> {
        let own = self.subject.commits();
        let history = self.repo.file_history(revision, Some(own[0]), path).await?;
        let files = patch.files();
        // A revert or a copy touches no other file, unless it was squashed with more.
        let is_likely = |commit: &&Commit| {
            let message = commit.message.to_lowercase();
            commit.files.iter().all(|file| files.contains(file))
                || HINTS.iter().any(|hint| message.contains(hint))
                || title(&commit.message).contains(&self.subject.change.title)
        };
        let mut later = history.commits;
        later.retain(|commit| !commit.is_merge());
        let (mut read, others): (Vec<&Commit>, Vec<&Commit>) = later.iter().partition(is_likely);
        if read.len() > MAX_DIFFS || history.unread > 0 {
            let limit =
                format!("more commits change {path} than the {MAX_DIFFS} that one call compares.");
            self.repo.reader.gaps.note(self.content_subject(), limit);
        }
        read.extend(
            others
                .into_iter()
                .filter(|it| files.iter().all(|file| it.files.contains(file))),
        );
        read.truncate(MAX_DIFFS);
        let patches = in_parallel(read.iter().map(|it| self.repo.commit_patch(&it.sha))).await;
        let mut edits = HashMap::new();
        for (commit, patch) in read.into_iter().zip(patches) {
            let patch = self.repo.reader.gaps.ok(self.content_subject(), patch);
            edits.extend(patch.map(|patch| (&commit.sha, patch.edit(path))));
        }

        let parts = self.parts_named_by(&later).await?;
        let mut names = own.clone();
        names.extend(
            parts
                .iter()
                .filter(|_| parts.len() == 1)
                .map(String::as_str),
        );
        let mut fold = Fold::new(descends, &names, Some(edit));
        for commit in later.iter().rev() {
            fold.step(&Step {
                sha: &commit.sha,
                message: &commit.message,
                edit: edits.remove(&commit.sha),
            });
        }
        let names_a_part = |commit: &Commit| match descends {
            true => names_any(reverted_shas(&commit.message), &parts),
            false => names_any(picked_shas(&commit.message), &parts),
        };
        let is_untouched = matches!(fold.presence, Presence::Has | Presence::Lacks);
        Ok(
            match is_untouched && parts.len() > 1 && later.iter().any(names_a_part) {
                true => Presence::InPart,
                false => fold.presence,
            },
        )
    }

    /// The pull request's own commits, read only if a message names some commit.
    async fn parts_named_by(&self, later: &[Commit]) -> Result<Vec<String>> {
        let Subject { change, inner, .. } = &self.subject;
        let names_another = later.iter().any(|Commit { message, .. }| {
            let mut named = reverted_shas(message).chain(picked_shas(message));
            named.any(|sha| !change.commit.starts_with(sha))
        });
        let Some(number) = (change.pull_request).filter(|_| names_another && inner.is_none())
        else {
            return Ok(Vec::new());
        };
        let commits = self.repo.pull_commits(number).await?;
        Ok(commits.into_iter().map(|commit| commit.sha).collect())
    }
}

/// Goes through the later commits on one file, oldest first. Commits in a row whose edits add up to
/// the change's are a copy, and to its inverse a revert. Git's own words in a message count too, as
/// a conflict can alter the edit.
pub(super) struct Fold<'a> {
    pub presence: Presence,
    descends: bool,
    /// The commits that are the change, or a copy of it.
    names: Vec<String>,
    edit: Option<&'a Edit>,
    /// What each series of commits that ends at the last step does.
    sums: Vec<Edit>,
}

impl<'a> Fold<'a> {
    pub fn new(descends: bool, names: &[&str], edit: Option<&'a Edit>) -> Self {
        Self {
            presence: match descends {
                true => Presence::Has,
                false => Presence::Lacks,
            },
            descends,
            names: names.iter().map(|name| (*name).to_owned()).collect(),
            edit,
            sums: Vec::new(),
        }
    }

    pub fn step(&mut self, step: &Step<'_>) {
        match &step.edit {
            Some(edit) => {
                self.sums.push(Edit::default());
                self.sums.iter_mut().for_each(|sum| sum.add(edit));
            }
            None => self.sums.clear(),
        }
        let adds_up_to = |edit: Option<Edit>| edit.is_some_and(|edit| self.sums.contains(&edit));
        let flips = match &self.presence {
            Presence::Has | Presence::Copied(_) => {
                adds_up_to(self.edit.map(Edit::inverse))
                    || names_any(reverted_shas(step.message), &self.names)
            }
            absent => {
                let undoes = |by: &String| reverted_shas(step.message).any(|it| by.starts_with(it));
                adds_up_to(self.edit.cloned())
                    || names_any(picked_shas(step.message), &self.names)
                    || matches!(absent, Presence::Reverted(by) if undoes(by))
            }
        };
        if !flips {
            return;
        }
        self.sums.clear();
        self.presence = match self.presence.has() {
            true => Presence::Reverted(step.sha.to_owned()),
            false if self.descends => Presence::Has,
            false => Presence::Copied(step.sha.to_owned()),
        };
        if self.presence.has() {
            self.names.push(step.sha.to_owned());
        }
    }
}

fn names_any<'a>(mut starts: impl Iterator<Item = &'a str>, commits: &[String]) -> bool {
    starts.any(|start| commits.iter().any(|commit| commit.starts_with(start)))
}
