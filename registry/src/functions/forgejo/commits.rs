//! A history, and the commits that one ref has over another.

use forgeline_sdk::ErrorKind;
use futures_util::future::try_join;
use schemars::JsonSchema;
use serde::Serialize;

use super::{lists, lookup, unless_empty, wire};
use crate::{
    context::Context,
    expanded::arguments::{ForgejoCompare, ForgejoRepoCommits},
    failure::{Failure, Result},
    input::Repository,
    paging::MAX_PAGE_SIZE,
};

const MAX_FILES_OF_A_COMMIT: usize = 30;

#[derive(Serialize, JsonSchema)]
pub(super) struct Commit {
    pub sha: String,
    pub message: String,
    /// The name in the commit. For a merge, it is the merger's.
    author: String,
    /// The author's account, if one has the address.
    login: Option<String>,
    committed_at: String,
    parents: Vec<String>,
}

impl From<wire::Commit> for Commit {
    fn from(commit: wire::Commit) -> Self {
        Self {
            sha: commit.sha,
            message: commit.commit.message,
            author: commit.commit.author.name,
            login: unless_empty(commit.author.map(|user| user.login)),
            committed_at: commit.created,
            parents: commit.parents.into_iter().map(|one| one.sha).collect(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct History {
    commits: Vec<Commit>,
}

pub(crate) async fn list(cx: &Context<'_>, given: ForgejoRepoCommits) -> Result<History> {
    let (name, path) = (&given.repository, unless_empty(given.path));
    let mut request = in_repository!(cx, name, repo_get_all_commits)
        .stat(false)
        .verification(false)
        .files(false);
    if let Some(reference) = &given.r#ref {
        request = request.sha(lookup::commit(cx, name, reference).await?.sha);
    }
    if let Some(path) = &path {
        request = request.path(path);
    }
    // A path's pages begin 50 commits apart whatever their size, so Forgejo 15 skips commits between smaller ones.
    let least_size = if path.is_some() { MAX_PAGE_SIZE } else { 1 };
    let send =
        |page: u32, size: u32| (request.clone().page(page).limit(size.max(least_size))).send();
    let commits: Vec<wire::Commit> = match (lists::paged(cx, send).await, path) {
        (Err(failure), _) if failure.is(ErrorKind::Conflict) => {
            cx.warn(lookup::no_commits(name));
            cx.total(0);
            Vec::new()
        }
        (Err(failure), Some(path)) => {
            let Some(found) = lookup::behind(cx, name, &failure).await else {
                return Err(failure);
            };
            let reference = given.r#ref.unwrap_or(found.default_branch);
            return Err(Failure::not_found(format!(
                "No commit on `{reference}` touches `{path}`. Give the path from the repository's root."
            )));
        }
        (result, _) => result?,
    };
    Ok(History {
        commits: commits.into_iter().map(Commit::from).collect(),
    })
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Comparison {
    base_sha: String,
    head_sha: String,
    /// The commits that only `head` has. With 0, `base` contains `head`.
    ahead: u64,
    /// The commits that only `base` has.
    behind: u64,
    /// Those that only `head` has, newest first.
    commits: Vec<CommitWithFiles>,
}

#[derive(Serialize, JsonSchema)]
struct CommitWithFiles {
    #[serde(flatten)]
    commit: Commit,
    files: Vec<String>,
    /// How many more it touches; forgejo_commit_diff lists all.
    files_left_out: Option<usize>,
}

/// Forgejo's own comparison is not paged, and takes unrelated histories for identical ones.
pub(crate) async fn compare(cx: &Context<'_>, given: ForgejoCompare) -> Result<Comparison> {
    let name = &given.repository;
    let base = lookup::commit(cx, name, &given.base).await?.sha;
    let head = lookup::commit(cx, name, &given.head).await?.sha;
    let counts = try_join(count(cx, name, &head, &base), count(cx, name, &base, &head));
    let (ahead, behind) = counts.await?;
    let request = in_repository!(cx, name, repo_get_all_commits);
    let request = request.stat(false).verification(false).files(true);
    let request = request.sha(&head).not(&base);
    let send = |page: u32, size: u32| request.clone().page(page).limit(size).send();
    let commits: Vec<wire::Commit> = lists::paged(cx, send).await?;
    let with_files = |mut commit: wire::Commit| {
        let files = std::mem::take(&mut commit.files);
        let left_out = files.len().saturating_sub(MAX_FILES_OF_A_COMMIT);
        let shown = files.into_iter().take(MAX_FILES_OF_A_COMMIT);
        CommitWithFiles {
            commit: commit.into(),
            files: shown.map(|file| file.filename).collect(),
            files_left_out: (left_out > 0).then_some(left_out),
        }
    };
    Ok(Comparison {
        base_sha: base,
        head_sha: head,
        ahead,
        behind,
        commits: commits.into_iter().map(with_files).collect(),
    })
}

async fn count(cx: &Context<'_>, name: &Repository, from: &str, without: &str) -> Result<u64> {
    let request = in_repository!(cx, name, repo_get_all_commits);
    let request = request.stat(false).verification(false).files(false);
    let request = request.sha(from).not(without).page(1).limit(1);
    let total = request.send().await?.total_count();
    total.ok_or_else(|| Failure::bad_reply("it has no X-Total-Count header"))
}
