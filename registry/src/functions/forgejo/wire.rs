//! The parts of Forgejo's replies that the functions read.

use forgeline_macros::Narrow;
use forgeline_sdk::lenient::null_as_default;
use serde::Deserialize;

use super::unless_empty;

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::User)]
pub(super) struct User {
    pub login: String,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::Repository)]
pub(super) struct Repository {
    pub full_name: String,
    pub description: Option<String>,
    pub private: bool,
    pub archived: bool,
    pub empty: bool,
    pub default_branch: String,
    pub default_merge_style: Option<String>,
    pub updated_at: String,
    pub has_issues: bool,
    pub has_pull_requests: bool,
    pub permissions: Option<Permissions>,
    allow_merge_commits: Option<bool>,
    allow_squash_merge: Option<bool>,
    allow_rebase: Option<bool>,
    allow_rebase_explicit: Option<bool>,
    allow_fast_forward_only_merge: Option<bool>,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::Permission)]
pub(super) struct Permissions {
    pub push: bool,
}

impl Repository {
    pub fn owner(&self) -> &str {
        self.full_name.split('/').next().unwrap_or_default()
    }

    pub fn is_read_only(&self) -> bool {
        self.permissions.as_ref().is_some_and(|may| !may.push)
    }

    /// The ways of merging that are not turned off.
    pub fn merge_methods(&self) -> Vec<&'static str> {
        let methods = [
            ("merge", self.allow_merge_commits),
            ("squash", self.allow_squash_merge),
            ("rebase", self.allow_rebase),
            ("rebase-merge", self.allow_rebase_explicit),
            ("fast-forward-only", self.allow_fast_forward_only_merge),
        ];
        let allowed = methods.into_iter().filter(|(_, on)| *on != Some(false));
        allowed.map(|(method, _)| method).collect()
    }
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::Branch)]
pub(super) struct Branch {
    pub commit: BranchTip,
    pub protected: bool,
    /// Told only to an admin of the repository.
    pub effective_branch_protection_name: Option<String>,
    pub user_can_push: bool,
    pub user_can_merge: bool,
    pub required_approvals: usize,
    pub enable_status_check: bool,
    #[serde(default, deserialize_with = "null_as_default")]
    pub status_check_contexts: Vec<String>,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::PayloadCommit)]
pub(super) struct BranchTip {
    pub id: String,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::Commit)]
pub(super) struct Commit {
    pub sha: String,
    pub created: String,
    pub commit: GitCommit,
    /// The account that has the author's address.
    pub author: Option<User>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub parents: Vec<Sha>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub files: Vec<TouchedFile>,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::RepoCommit)]
pub(super) struct GitCommit {
    pub message: String,
    pub author: Signature,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::CommitUser)]
pub(super) struct Signature {
    pub name: String,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::CommitMeta, forgejo::FileCommitResponse)]
pub(super) struct Sha {
    pub sha: String,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::CommitAffectedFiles)]
pub(super) struct TouchedFile {
    pub filename: String,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::Contents)]
#[serde(untagged, expecting = "a file or a directory")]
pub(super) enum Contents {
    Directory(Vec<Entry>),
    One(Box<Entry>),
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::ContentsResponse)]
pub(super) struct Entry {
    pub path: String,
    pub sha: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub size: u64,
    /// Base64. Empty or null for a file over the server's limit, too.
    pub content: Option<String>,
    pub target: Option<String>,
    pub submodule_git_url: Option<String>,
    pub html_url: Option<String>,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::References)]
#[serde(untagged, expecting = "a ref or a list of refs")]
pub(super) enum References {
    Many(Vec<Reference>),
    One(Reference),
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::Reference)]
pub(super) struct Reference {
    #[serde(rename = "ref")]
    pub name: String,
}

#[derive(Clone, Deserialize, Narrow)]
#[narrow(forgejo::Label)]
pub(super) struct Label {
    pub id: i64,
    pub name: String,
    #[serde(default)]
    pub exclusive: bool,
}

impl Label {
    /// Of the exclusive labels that agree up to their last slash, an issue has one at most.
    fn scope(&self) -> Option<&str> {
        let (scope, _) = self.name.rsplit_once('/').filter(|_| self.exclusive)?;
        Some(scope)
    }

    pub fn takes_place_of(&self, other: &Self) -> bool {
        self.id == other.id || (self.scope().is_some() && self.scope() == other.scope())
    }
}

#[derive(Clone, Deserialize, Narrow)]
#[narrow(forgejo::Milestone)]
pub(super) struct Milestone {
    pub id: i64,
    pub title: String,
}

/// An issue, or what a pull request has in common with one.
#[derive(Deserialize, Narrow)]
#[narrow(forgejo::Issue, forgejo::PullRequest)]
pub(super) struct Issue {
    pub number: i64,
    pub title: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub body: String,
    pub state: String,
    #[serde(flatten)]
    pub author: Author,
    #[serde(default, deserialize_with = "null_as_default")]
    pub labels: Vec<Label>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub assignees: Vec<User>,
    pub milestone: Option<Milestone>,
    /// Gitea leaves a zero out of a pull request.
    #[serde(default)]
    pub comments: u64,
    pub created_at: String,
    pub updated_at: String,
    pub html_url: String,
    #[narrow(only(Issue))]
    pull_request: Option<PullMark>,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::PullRequestMeta)]
struct PullMark {
    merged: bool,
}

impl Issue {
    pub fn is_merged_pull(&self) -> bool {
        self.pull_request.as_ref().is_some_and(|pull| pull.merged)
    }

    pub fn label_names(&self) -> Vec<String> {
        self.labels.iter().map(|label| label.name.clone()).collect()
    }

    pub fn assignee_logins(&self) -> Vec<String> {
        let users = self.assignees.iter();
        users.map(|user| user.login.clone()).collect()
    }
}

#[derive(Deserialize, Narrow)]
#[narrow(
    forgejo::Issue,
    forgejo::PullRequest,
    forgejo::Comment,
    forgejo::PullReviewComment
)]
pub(super) struct Author {
    user: Option<User>,
    /// Set on what was migrated from another forge, where `user` only imported it.
    #[narrow(only(Issue, Comment))]
    original_author: Option<String>,
}

impl Author {
    pub fn name(&self) -> String {
        let login = || Some(self.user.as_ref()?.login.clone());
        let name = unless_empty(self.original_author.clone()).or_else(login);
        name.unwrap_or_else(|| "Ghost".to_owned())
    }
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::PullRequest)]
pub(super) struct Pull {
    #[serde(flatten)]
    pub issue: Issue,
    pub head: Side,
    pub base: Side,
    #[serde(default)]
    pub draft: bool,
    pub mergeable: bool,
    pub merged: bool,
    pub merged_by: Option<User>,
    pub merge_commit_sha: Option<String>,
    pub merge_base: Option<String>,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::PullRequest)]
pub(super) struct WholePull {
    #[serde(flatten)]
    pub pull: Pull,
    pub requested_reviewers: Option<Vec<Option<User>>>,
    pub changed_files: Option<i64>,
    pub additions: Option<i64>,
    pub deletions: Option<i64>,
    pub merged_at: Option<String>,
    pub closed_at: Option<String>,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::PrBranchInfo)]
pub(super) struct Side {
    /// The branch's name, even after it is deleted.
    pub label: String,
    #[serde(rename = "ref")]
    pub reference: String,
    pub sha: String,
    pub repo: Option<Repository>,
}

impl Pull {
    /// `open`, `closed` or `merged`.
    pub fn state(&self) -> &str {
        if self.merged {
            "merged"
        } else {
            &self.issue.state
        }
    }

    /// Says so, if the head is not the commit that the caller saw.
    pub fn moved_from(&self, seen: &str) -> Option<String> {
        (self.head.sha != seen).then(|| format!(
            "The head of pull request {} is {}, not {seen}. Look at what has changed, then pass the new `head_sha`.",
            self.issue.number, self.head.sha
        ))
    }

    /// The head branch, after its owner where it is in a fork.
    pub fn head_name(&self) -> String {
        match (&self.head.repo, &self.base.repo) {
            // Pushed with AGit, it has no branch.
            _ if self.head.label.is_empty() => self.head.reference.clone(),
            (Some(head), Some(base)) if head.full_name != base.full_name => {
                format!("{}:{}", head.owner(), self.head.label)
            }
            // Its fork is gone, so the name is no branch of this repository.
            (None, Some(_)) => format!("Ghost:{}", self.head.label),
            _ => self.head.label.clone(),
        }
    }
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::Comment)]
pub(super) struct Comment {
    pub id: i64,
    pub body: String,
    #[serde(flatten)]
    pub author: Author,
    pub created_at: String,
    pub updated_at: String,
    pub html_url: String,
}
