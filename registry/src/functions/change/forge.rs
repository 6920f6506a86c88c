//! Commits and pull requests, decoded narrowly.

use forgeline_macros::Narrow;
use forgeline_sdk::{ErrorKind, lenient::null_as_default};
use serde::Deserialize;

use super::Reads;
use crate::{failure::Result, input::Repository};

const PAGE: i64 = 50;
const MOST_PAGES: i64 = 6;

#[derive(Clone, Deserialize, Narrow)]
#[narrow(forgejo::Commit)]
pub(crate) struct Commit {
    pub sha: String,
    pub html_url: Option<String>,
    #[serde(rename = "commit")]
    pub git: GitCommit,
    author: Option<User>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub parents: Vec<Parent>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub files: Vec<File>,
}

#[derive(Clone, Deserialize, Narrow)]
#[narrow(forgejo::RepoCommit)]
pub(crate) struct GitCommit {
    pub message: String,
    pub author: Signature,
    pub committer: Signature,
}

#[derive(Clone, PartialEq, Deserialize, Narrow)]
#[narrow(forgejo::CommitUser)]
pub(crate) struct Signature {
    pub name: String,
    pub date: String,
}

#[derive(Clone, Deserialize, Narrow)]
#[narrow(forgejo::CommitMeta)]
pub(crate) struct Parent {
    pub sha: String,
}

#[derive(Clone, Deserialize, Narrow)]
#[narrow(forgejo::CommitAffectedFiles)]
pub(crate) struct File {
    pub filename: String,
}

#[derive(Clone, Deserialize, Narrow)]
#[narrow(forgejo::User)]
pub(crate) struct User {
    pub login: String,
}

#[derive(Clone, Deserialize, Narrow)]
#[narrow(forgejo::PullRequest)]
pub(crate) struct Pull {
    pub number: i64,
    pub title: String,
    pub state: String,
    pub user: Option<User>,
    pub html_url: Option<String>,
    pub merged: bool,
    pub merged_by: Option<User>,
    pub merged_at: Option<String>,
    pub created_at: String,
    pub closed_at: Option<String>,
    pub merge_commit_sha: Option<String>,
    pub base: Branch,
    pub head: Branch,
}

#[derive(Clone, Deserialize, Narrow)]
#[narrow(forgejo::PrBranchInfo)]
pub(crate) struct Branch {
    pub label: String,
    pub sha: String,
}

pub(crate) struct Range {
    /// Newest first.
    pub commits: Vec<Commit>,
    /// The older commits that were not read.
    pub unread: usize,
}

impl Commit {
    /// The login, or for someone without an account the name in the commit.
    pub fn author(&self) -> &str {
        let login = self.author.as_ref().map(|user| user.login.as_str());
        (login.filter(|login| !login.is_empty())).unwrap_or(&self.git.author.name)
    }

    pub fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }

    /// A rebase gives a commit another SHA, and keeps these.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        self.git.author.name == other.git.author.name
            && self.git.message.lines().next() == other.git.message.lines().next()
    }
}

/// One repository's reads.
#[derive(Clone, Copy)]
pub(crate) struct Repo<'a> {
    pub reads: &'a Reads<'a>,
    pub name: &'a Repository,
}

impl Repo<'_> {
    /// `name` is a branch, a tag, a SHA or the start of one.
    pub async fn commit(self, name: &str) -> Result<Commit> {
        let _turn = self.reads.forge_turn().await;
        let request = (self.reads.cx.forgejo()?.repo_get_single_commit())
            .owner(&self.name.owner)
            .repo(&self.name.name)
            .sha(name)
            .stat(false)
            .verification(false)
            .files(false);
        Ok(request.send().await?.read().await?)
    }

    /// What `head` has and `base` lacks.
    pub async fn range(self, base: &str, head: &str, with_files: bool) -> Result<Range> {
        let (mut commits, mut total) = (Vec::new(), 0);
        for page in 1..=MOST_PAGES {
            let (more, count) = self.log(base, head, with_files, page, PAGE).await?;
            let is_last = more.is_empty();
            commits.extend(more);
            total = count.unwrap_or(commits.len() + usize::from(!is_last));
            if is_last || commits.len() >= total {
                total = commits.len();
                break;
            }
        }
        let unread = total - commits.len();
        Ok(Range { commits, unread })
    }

    /// Whether `commit` is `head` or one of its ancestors.
    pub async fn contains(self, head: &str, commit: &str) -> Result<bool> {
        Ok(head == commit || self.log(head, commit, false, 1, 1).await?.0.is_empty())
    }

    async fn log(
        self,
        base: &str,
        head: &str,
        with_files: bool,
        page: i64,
        limit: i64,
    ) -> Result<(Vec<Commit>, Option<usize>)> {
        let _turn = self.reads.forge_turn().await;
        let request = (self.reads.cx.forgejo()?.repo_get_all_commits())
            .owner(&self.name.owner)
            .repo(&self.name.name)
            .sha(head)
            .not(base)
            .stat(false)
            .verification(false)
            .files(with_files)
            .page(page)
            .limit(limit);
        let reply = request.send().await?;
        let total = reply.total_count().and_then(|total| total.try_into().ok());
        Ok((reply.read().await?, total))
    }

    pub async fn pull(self, number: i64) -> Result<Pull> {
        let _turn = self.reads.forge_turn().await;
        let request = (self.reads.cx.forgejo()?.repo_get_pull_request())
            .owner(&self.name.owner)
            .repo(&self.name.name)
            .index(number);
        Ok(request.send().await?.read().await?)
    }

    /// The forge knows a pull request only by the last commit that merging it made.
    pub async fn pull_merged_as(self, sha: &str) -> Result<Option<Pull>> {
        let _turn = self.reads.forge_turn().await;
        let request = (self.reads.cx.forgejo()?.repo_get_commit_pull_request())
            .owner(&self.name.owner)
            .repo(&self.name.name)
            .sha(sha);
        match request.send().await {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            reply => Ok(Some(reply?.read().await?)),
        }
    }

    /// The newest page of them, as they were before any squash or rebase.
    pub async fn pull_commits(self, number: i64) -> Result<Vec<Commit>> {
        let _turn = self.reads.forge_turn().await;
        let request = (self.reads.cx.forgejo()?.repo_get_pull_request_commits())
            .owner(&self.name.owner)
            .repo(&self.name.name)
            .index(number)
            .verification(false)
            .files(false)
            .page(1)
            .limit(PAGE);
        Ok(request.send().await?.read().await?)
    }

    pub async fn newest_pulls(self) -> Result<Vec<Pull>> {
        let _turn = self.reads.forge_turn().await;
        let request = (self.reads.cx.forgejo()?.repo_list_pull_requests())
            .owner(&self.name.owner)
            .repo(&self.name.name)
            .state("all")
            .page(1)
            .limit(PAGE);
        Ok(request.send().await?.read().await?)
    }
}
