//! A change is not a commit. It keeps its identity through a merge, a squash, a rebase and a
//! cherry-pick, and a revert takes it out.

mod attribute;
mod patch;
mod presence;
mod subject;
#[cfg(test)]
mod tests;

use indexmap::IndexSet;

pub(crate) use self::attribute::attribute;
pub use self::{
    patch::Patch,
    presence::{Presence, Tracker},
    subject::Subject,
};
use crate::model::{Commit, Millis, Pull, SeenCommit, pull_number_in, title};

/// A pull request, or a commit outside any.
#[derive(Clone, Debug, Default)]
pub struct Change {
    pub repository: String,
    pub pull_request: Option<i64>,
    pub title: String,
    pub author: Option<String>,
    /// Others who wrote commits in it.
    pub co_authors: Vec<String>,
    pub merged_by: Option<String>,
    /// The last of its commits.
    pub commit: String,
    pub at: Option<Millis>,
    /// The upstream run that brought it.
    pub via: Option<String>,
    pub url: Option<String>,
    /// `None` where the forge was not asked.
    pub files: Option<Vec<String>>,
    /// Its commits, where they were read.
    pub commits: Vec<Commit>,
    pub pull_is_unknown: bool,
    /// The commit that takes it out, in a run that has both.
    pub reverted_by: Option<String>,
}

impl Change {
    pub fn of_commit(repository: &str, commit: &Commit) -> Self {
        Self {
            repository: repository.to_owned(),
            title: title(&commit.message).to_owned(),
            author: Some(commit.author.clone()),
            commit: commit.sha.clone(),
            at: commit.committed_at,
            url: commit.url.clone(),
            files: Some(commit.files.clone()),
            commits: vec![commit.clone()],
            ..Self::default()
        }
    }

    fn of_pull(repository: &str, pull: &Pull, last: &Commit, members: &[&Commit]) -> Self {
        // A merge commit names the merger, and lists the files of everything that it joins.
        let own = || members.iter().filter(|commit| !commit.is_merge());
        let authors = own().map(|commit| &commit.author);
        let mut change = Self {
            files: Some(distinct(own().flat_map(|commit| &commit.files))),
            co_authors: distinct(authors.filter(|name| Some(*name) != pull.author.as_ref())),
            commits: members.iter().copied().cloned().collect(),
            ..Self::of_commit(repository, last)
        };
        change.take_from(pull);
        change
    }

    pub fn take_from(&mut self, pull: &Pull) {
        self.pull_request = Some(pull.number);
        self.title.clone_from(&pull.title);
        self.author.clone_from(&pull.author);
        self.merged_by.clone_from(&pull.merged_by);
        self.at = pull.merged_at;
        self.url.clone_from(&pull.url);
    }

    /// Without the forge, a pull request is known only by the message that merging it wrote.
    pub fn of_seen(repository: &str, commit: &SeenCommit) -> Self {
        let name = commit.author.as_deref();
        let name = name.map(|name| name.split(" <").next().unwrap_or(name).to_owned());
        let is_merge = [
            "Merge pull request ",
            "Merge branch ",
            "Merge remote-tracking ",
        ]
        .iter()
        .any(|start| commit.message.starts_with(start));
        Self {
            repository: repository.to_owned(),
            pull_request: pull_number_in(&commit.message),
            title: title(&commit.message).to_owned(),
            author: name.clone().filter(|_| !is_merge),
            merged_by: name.filter(|_| is_merge),
            commit: commit.id.clone(),
            at: commit.at,
            ..Self::default()
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        let same_pull = self.pull_request.is_some() && self.pull_request == other.pull_request;
        self.repository.eq_ignore_ascii_case(&other.repository)
            && (self.commit == other.commit || same_pull)
    }

    pub fn has_commit(&self, sha: &str) -> bool {
        self.commit == sha || self.commits.iter().any(|commit| commit.sha == sha)
    }
}

/// In the order of first appearance.
pub fn distinct(items: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let items = items.into_iter().map(|item| item.as_ref().to_owned());
    items.collect::<IndexSet<String>>().into_iter().collect()
}
