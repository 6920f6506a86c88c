//! One repository's commits, pull requests and diffs, under whichever name it has had.

use std::sync::{Arc, PoisonError};

use forgeline_macros::Narrow;
use forgeline_sdk::{ErrorKind, Reply, forgejo::Client, lenient::null_as_default};
use futures_util::TryStreamExt;
use serde::Deserialize;

use super::Reader;
use crate::{
    Failure, Result, Sparse,
    change::Patch,
    model::{Commit, Pull, Remote, Repository, millis, ref_of_branch},
};

const PAGE: i64 = 50;
const MAX_PAGES: i64 = 6;
const MAX_DIFF_BYTES: usize = 2 << 20;

#[derive(Clone)]
pub struct Repo<'a> {
    pub reader: &'a Reader,
    given: Repository,
}

pub struct Range {
    /// Newest first.
    pub commits: Vec<Commit>,
    /// The older commits that were not read.
    pub unread: usize,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct LogQuery {
    head: String,
    not: Option<String>,
    path: Option<String>,
    with_files: bool,
    page: i64,
    limit: i64,
}

/// With the count on all pages, where the forge gives it.
pub(super) type LogPage = (Vec<Commit>, Option<usize>);

impl<'a> Repo<'a> {
    pub(super) fn new(reader: &'a Reader, name: &Repository) -> Self {
        Self {
            reader,
            given: name.clone(),
        }
    }

    /// Its present name, as far as any reply has told.
    pub fn name(&self) -> Repository {
        let renames = (self.reader.cache.renames.lock()).unwrap_or_else(PoisonError::into_inner);
        let renamed = renames.get(&self.given.to_string().to_lowercase());
        renamed.unwrap_or(&self.given).clone()
    }

    /// Whether a remote is this repository. A server without a forge goes by the path alone.
    pub fn is_at(&self, remote: &Remote) -> bool {
        let hosts = &self.reader.hosts;
        let is_it = |name: Repository| self.reader.repo(&name).name().is(&self.name());
        (hosts.has(remote) || hosts.is_empty()) && remote.repository().is_some_and(is_it)
    }

    /// `name` is a SHA or the start of one, or a ref.
    pub async fn commit(&self, name: &str) -> Result<Commit> {
        let read = async {
            let reply = self.send(|forge, repo| {
                (forge.repo_get_single_commit().owner(repo.owner))
                    .repo(repo.name)
                    .sha(name)
                    .stat(false)
                    .verification(false)
                    .files(false)
                    .send()
            });
            Ok(reply.await?.read::<ListedCommit>().await?.into())
        };
        let key = (self.key(), name.to_owned());
        self.reader.cache.commits.get(key, read).await
    }

    /// The commit that a material's branch is at.
    pub async fn tip(&self, branch: &str) -> Result<String> {
        Ok(self.commit(&ref_of_branch(branch)).await?.sha)
    }

    /// What `head` has and `base` lacks, with each commit's files.
    pub async fn range(&self, base: &str, head: &str) -> Result<Range> {
        let (mut commits, mut total) = (Vec::new(), 0);
        for page in 1..=MAX_PAGES {
            let query = LogQuery {
                not: Some(base.to_owned()),
                with_files: true,
                page,
                ..LogQuery::first_page(head)
            };
            let (more, count) = self.log(query).await?;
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
    pub async fn contains(&self, head: &str, commit: &str) -> Result<bool> {
        let query = LogQuery {
            not: Some(head.to_owned()),
            limit: 1,
            ..LogQuery::first_page(commit)
        };
        Ok(head == commit || self.log(query).await?.0.is_empty())
    }

    /// The newest commits of `head` that change a file, without those that `not` has.
    pub async fn file_history(&self, head: &str, not: Option<&str>, path: &str) -> Result<Range> {
        let query = LogQuery {
            not: not.map(str::to_owned),
            path: Some(path.to_owned()),
            with_files: true,
            ..LogQuery::first_page(head)
        };
        let (commits, total) = match self.log(query).await {
            // The forge's word for an empty list.
            Err(failure) if failure.is(ErrorKind::NotFound) => LogPage::default(),
            page => page?,
        };
        let unread = total.map_or(0, |total| total.saturating_sub(commits.len()));
        Ok(Range { commits, unread })
    }

    /// The newest commits of a branch; none if there is no such branch.
    pub async fn newest_commits(&self, branch: &str) -> Result<Vec<Commit>> {
        match self.log(LogQuery::first_page(&ref_of_branch(branch))).await {
            Err(failure) if failure.is(ErrorKind::NotFound) => Ok(Vec::new()),
            page => Ok(page?.0),
        }
    }

    pub async fn pull(&self, number: i64) -> Result<Pull> {
        let read = async {
            let reply = self.send(|forge, repo| {
                let request = forge.repo_get_pull_request().owner(repo.owner);
                request.repo(repo.name).index(number).send()
            });
            Ok(reply.await?.read::<ListedPull>().await?.into())
        };
        (self.reader.cache.pulls.get((self.key(), number), read)).await
    }

    /// The forge knows a pull request only by the last commit that merging it made.
    pub async fn pull_merged_as(&self, sha: &str) -> Result<Option<Pull>> {
        let read = async {
            let reply = self.send(|forge, repo| {
                let request = forge.repo_get_commit_pull_request().owner(repo.owner);
                request.repo(repo.name).sha(sha).send()
            });
            let pull: Pull = match reply.await {
                Err(failure) if failure.is(ErrorKind::NotFound) => return Ok(None),
                reply => reply?.read::<ListedPull>().await?.into(),
            };
            Ok(Some(pull).filter(|pull| pull.merged_as.as_deref() == Some(sha)))
        };
        let key = (self.key(), sha.to_owned());
        self.reader.cache.merged_pulls.get(key, read).await
    }

    /// The newest page of them, as they were when it was merged, before any squash or rebase.
    pub async fn pull_commits(&self, number: i64) -> Result<Vec<Commit>> {
        let read = async {
            let reply = self.send(|forge, repo| {
                (forge.repo_get_pull_request_commits().owner(repo.owner))
                    .repo(repo.name)
                    .index(number)
                    .verification(false)
                    .files(false)
                    .page(1)
                    .limit(PAGE)
                    .send()
            });
            let commits: Vec<ListedCommit> = reply.await?.read().await?;
            Ok(commits.into_iter().map(Commit::from).collect())
        };
        let key = (self.key(), number);
        self.reader.cache.pull_commits.get(key, read).await
    }

    pub async fn newest_pulls(&self) -> Result<Vec<Pull>> {
        let read = async {
            let reply = self.send(|forge, repo| {
                let request = forge.repo_list_pull_requests().owner(repo.owner);
                (request.repo(repo.name).state("all").page(1).limit(PAGE)).send()
            });
            let pulls: Sparse<ListedPull> = reply.await?.read().await?;
            Ok(pulls.0.into_iter().flatten().map(Pull::from).collect())
        };
        self.reader.cache.newest_pulls.get(self.key(), read).await
    }

    /// Against its first parent.
    pub async fn commit_patch(&self, sha: &str) -> Result<Arc<Patch>> {
        let reply = self.send(|forge, repo| {
            let request = forge.repo_download_commit_diff_or_patch().owner(repo.owner);
            request.repo(repo.name).sha(sha).diff_type("diff").send()
        });
        let read = async { patch_in(reply.await?).await };
        let key = (self.key(), sha.to_owned());
        self.reader.cache.patches.get(key, read).await
    }

    pub async fn pull_patch(&self, number: i64) -> Result<Arc<Patch>> {
        let reply = self.send(|forge, repo| {
            let request = forge.repo_download_pull_diff_or_patch().owner(repo.owner);
            (request.repo(repo.name).index(number).diff_type("diff")).send()
        });
        let read = async { patch_in(reply.await?).await };
        let key = (self.key(), format!("#{number}"));
        self.reader.cache.patches.get(key, read).await
    }

    async fn log(&self, query: LogQuery) -> Result<LogPage> {
        let read = async {
            let reply = self.send(|forge, repo| {
                let mut request = (forge.repo_get_all_commits().owner(repo.owner))
                    .repo(repo.name)
                    .sha(&query.head)
                    .stat(false)
                    .verification(false)
                    .files(query.with_files)
                    .page(query.page)
                    .limit(query.limit);
                if let Some(not) = &query.not {
                    request = request.not(not);
                }
                if let Some(path) = &query.path {
                    request = request.path(path);
                }
                request.send()
            });
            let reply = reply.await?;
            let total = reply.total_count().and_then(|total| total.try_into().ok());
            let commits: Vec<ListedCommit> = reply.read().await?;
            Ok((commits.into_iter().map(Commit::from).collect(), total))
        };
        let key = (self.key(), query.clone());
        self.reader.cache.logs.get(key, read).await
    }

    fn key(&self) -> String {
        self.name().to_string().to_lowercase()
    }

    /// Git follows a rename, so GoCD builds on by the old address. The API only points to the new one.
    async fn send<T, F>(&self, request: impl Fn(&'a Client, Repository) -> F) -> Result<Reply<T>>
    where
        F: Future<Output = Result<Reply<T>, forgeline_sdk::Error>>,
    {
        let turn = self.reader.forge.turn().await?;
        let error = match request(turn.client, self.name()).await {
            Ok(reply) => return Ok(reply),
            Err(error) => error,
        };
        let Some(renamed) = error.moved_to().and_then(repository_in) else {
            return Err(error.into());
        };
        (self.reader.cache.renames.lock())
            .unwrap_or_else(PoisonError::into_inner)
            .insert(self.given.to_string().to_lowercase(), renamed.clone());
        Ok(request(turn.client, renamed).await?)
    }
}

impl LogQuery {
    fn first_page(head: &str) -> Self {
        Self {
            head: head.to_owned(),
            page: 1,
            limit: PAGE,
            ..Self::default()
        }
    }
}

fn repository_in(path: &str) -> Option<Repository> {
    let mut segments = path.split_once("/repos/")?.1.split('/');
    Some(Repository {
        owner: segments.next()?.to_owned(),
        name: segments.next()?.to_owned(),
    })
}

async fn patch_in<T>(reply: Reply<T>) -> Result<Arc<Patch>> {
    let memory = reply.reservation();
    let (mut chunks, mut bytes) = (reply.into_stream(), Vec::new());
    while let Some(chunk) = chunks.try_next().await? {
        memory.grow_to(bytes.len() + chunk.len()).await?;
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_DIFF_BYTES {
            let limit = format!(
                "A diff of over {} MiB is not compared.",
                MAX_DIFF_BYTES >> 20
            );
            return Err(Failure::refused(limit));
        }
    }
    Ok(Arc::new(Patch::of_diff(&String::from_utf8_lossy(&bytes))))
}

impl From<ListedCommit> for Commit {
    fn from(listed: ListedCommit) -> Self {
        let (git, files) = (listed.commit, listed.files);
        let login = listed.author.map(|user| user.login);
        let old = (files.iter()).filter(|file| file.status.as_deref() != Some("added"));
        Self {
            sha: listed.sha,
            url: listed.html_url,
            message: git.message,
            author: (login.filter(|login| !login.is_empty())).unwrap_or(git.author.name.clone()),
            author_name: git.author.name,
            committed_at: millis(&git.committer.date),
            parents: listed.parents.into_iter().map(|it| it.sha).collect(),
            old_files: old.map(|file| file.filename.clone()).collect(),
            files: files.into_iter().map(|file| file.filename).collect(),
        }
    }
}

impl From<ListedPull> for Pull {
    fn from(pull: ListedPull) -> Self {
        let time = |time: Option<String>| time.as_deref().and_then(millis);
        Self {
            number: pull.number,
            title: pull.title,
            state: match pull.merged {
                true => "merged".to_owned(),
                false => pull.state,
            },
            author: pull.user.map(|user| user.login),
            url: pull.html_url,
            merged_as: pull.merge_commit_sha.filter(|_| pull.merged),
            merged_by: pull.merged_by.map(|user| user.login),
            merged_at: time(pull.merged_at),
            created_at: millis(&pull.created_at),
            closed_at: time(pull.closed_at),
            base: pull.base.label,
            head: pull.head.label,
            head_sha: pull.head.sha,
        }
    }
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::Commit)]
struct ListedCommit {
    sha: String,
    html_url: Option<String>,
    commit: GitCommit,
    author: Option<User>,
    #[serde(default, deserialize_with = "null_as_default")]
    parents: Vec<Parent>,
    #[serde(default, deserialize_with = "null_as_default")]
    files: Vec<File>,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::RepoCommit)]
struct GitCommit {
    message: String,
    author: Signature,
    committer: Signature,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::CommitUser)]
struct Signature {
    name: String,
    date: String,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::CommitMeta)]
struct Parent {
    sha: String,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::CommitAffectedFiles)]
struct File {
    filename: String,
    status: Option<String>,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::User)]
struct User {
    login: String,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::PullRequest)]
struct ListedPull {
    number: i64,
    title: String,
    state: String,
    user: Option<User>,
    html_url: Option<String>,
    merged: bool,
    merged_by: Option<User>,
    merged_at: Option<String>,
    created_at: String,
    closed_at: Option<String>,
    merge_commit_sha: Option<String>,
    base: Branch,
    head: Branch,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::PrBranchInfo)]
struct Branch {
    label: String,
    sha: String,
}
