//! The forge's commits and pull requests, and what their messages say of other commits.

use super::Millis;

/// The shortest start of a SHA that a message is trusted to name a commit by.
const MIN_SHA_LENGTH: usize = 7;

#[derive(Clone, Debug, Default)]
pub struct Commit {
    pub sha: String,
    pub url: Option<String>,
    pub message: String,
    /// The login, or for someone without an account the name in the commit.
    pub author: String,
    pub author_name: String,
    pub committed_at: Option<Millis>,
    pub parents: Vec<String>,
    /// Against its first parent. Empty where they were not asked for.
    pub files: Vec<String>,
    /// Those of `files` that it did not create.
    pub old_files: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Pull {
    pub number: i64,
    pub title: String,
    /// `open`, `closed` or `merged`.
    pub state: String,
    pub author: Option<String>,
    pub url: Option<String>,
    /// The last commit that merging it made.
    pub merged_as: Option<String>,
    pub merged_by: Option<String>,
    pub merged_at: Option<Millis>,
    pub created_at: Option<Millis>,
    pub closed_at: Option<Millis>,
    pub base: String,
    pub head: String,
    /// After a merge, Forgejo moves this on with the branch.
    pub head_sha: String,
}

/// One check on a commit.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct CommitStatus {
    pub context: String,
    /// The forge's own word.
    pub state: String,
    pub description: String,
    pub target_url: String,
}

impl Commit {
    pub fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }

    /// A rebase gives a commit another SHA, and keeps these.
    pub fn is_rebased_from(&self, other: &Self) -> bool {
        self.author_name == other.author_name && title(&self.message) == title(&other.message)
    }
}

pub fn short(sha: &str) -> &str {
    sha.get(..10).unwrap_or(sha)
}

pub fn title(message: &str) -> &str {
    message.lines().next().unwrap_or_default().trim_end()
}

/// The number in the forge's own message for a merge or a squash.
pub fn pull_number_in(message: &str) -> Option<i64> {
    let title = title(message);
    let (number, rest) = title.rsplit_once("(#")?.1.split_once(')')?;
    let is_merge = title.starts_with("Merge pull request ") && rest.starts_with(" from ");
    let number = number.parse().ok().filter(|number| *number > 0);
    number.filter(|_| is_merge || rest.is_empty())
}

/// The commits that git's own words in a message say that it reverts.
pub fn reverted_shas(message: &str) -> impl Iterator<Item = &str> {
    shas_after(message, "This reverts commit ")
}

/// The commits that `git cherry-pick -x` says that it copied.
pub fn picked_shas(message: &str) -> impl Iterator<Item = &str> {
    shas_after(message, "cherry picked from commit ")
}

fn shas_after<'a>(message: &'a str, phrase: &'a str) -> impl Iterator<Item = &'a str> {
    let starts = message.split(phrase).skip(1);
    let shas = starts.filter_map(|rest| rest.split(|it: char| !it.is_ascii_hexdigit()).next());
    shas.filter(|sha| sha.len() >= MIN_SHA_LENGTH)
}
