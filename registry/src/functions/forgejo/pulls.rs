//! Listing, viewing and opening pull requests.

use forgeline_sdk::{ErrorKind, forgejo::types::CreatePullRequestOption};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    foresight, lists, lookup, names, newest_first, protection, unless_empty,
    wanted::{Resolver, Saved, Wanted},
    wire,
};
use crate::{
    context::Context,
    expanded::arguments::{ForgejoPrCreate, ForgejoPrList, ForgejoPrView},
    failure::{Failure, Result},
    input::Repository,
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Pulls {
    pull_requests: Vec<Listed>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    number: i64,
    title: String,
    /// open, closed or merged.
    state: String,
    author: String,
    labels: Vec<String>,
    #[serde(flatten)]
    branches: Branches,
    merge_commit_sha: Option<String>,
    updated_at: String,
}

#[derive(Serialize, JsonSchema)]
struct Branches {
    draft: bool,
    /// `owner:branch` in a fork.
    head: String,
    /// While the branch exists, its tip: after a merge, that can be newer than what was merged.
    head_sha: String,
    base: String,
}

impl From<&wire::Pull> for Branches {
    fn from(pull: &wire::Pull) -> Self {
        Self {
            draft: pull.draft,
            head: pull.head_name(),
            head_sha: pull.head.sha.clone(),
            base: pull.base.label.clone(),
        }
    }
}

pub(crate) async fn list(cx: &Context<'_>, given: ForgejoPrList) -> Result<Pulls> {
    let name = &given.repository;
    let found = match matching(cx, &given).await {
        Ok(found) => found,
        Err(failure) => match lookup::behind(cx, name, &failure).await {
            Some(found) if !found.has_pull_requests => return Err(turned_off(name)),
            Some(found) if found.empty => {
                cx.total(0);
                Vec::new()
            }
            _ => return Err(failure),
        },
    };
    Ok(Pulls {
        pull_requests: found,
    })
}

fn listed(pull: wire::Pull) -> Listed {
    Listed {
        branches: Branches::from(&pull),
        state: pull.state().to_owned(),
        author: pull.issue.author.name(),
        labels: pull.issue.label_names(),
        number: pull.issue.number,
        title: pull.issue.title,
        merge_commit_sha: unless_empty(pull.merge_commit_sha),
        updated_at: pull.issue.updated_at,
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Viewed {
    number: i64,
    title: String,
    /// open, closed or merged.
    state: String,
    merged: bool,
    /// `Ghost` is a deleted user.
    author: String,
    #[serde(flatten)]
    branches: Branches,
    head_repository: Option<String>,
    /// Only whether Git can merge it; go by `can_merge`.
    mergeable: bool,
    /// For an open one: whether you could merge it now, rules on signed commits and protected files aside. Left out where that could not be checked.
    can_merge: Option<bool>,
    /// Why you could not.
    merge_blockers: Option<Vec<String>>,
    merge_commit_sha: Option<String>,
    merged_by: Option<String>,
    merged_at: Option<String>,
    labels: Vec<String>,
    assignees: Vec<String>,
    /// Those asked for a review, and those who gave one.
    reviewers: Vec<String>,
    milestone: Option<String>,
    changed_files: Option<i64>,
    additions: Option<i64>,
    deletions: Option<i64>,
    created_at: String,
    updated_at: String,
    closed_at: Option<String>,
    url: String,
    body: String,
}

pub(crate) async fn view(cx: &Context<'_>, given: ForgejoPrView) -> Result<Viewed> {
    let request = in_repository!(cx, given.repository, repo_get_pull_request).index(given.number);
    let whole: wire::WholePull = request.send().await?.read().await?;
    let pull = whole.pull;
    let reviewers = whole.requested_reviewers.into_iter().flatten().flatten();
    let is_open = pull.state() == "open";
    let (can_merge, merge_blockers) = match is_open {
        true => prospects(cx, &given.repository, &pull).await,
        false => (None, None),
    };
    Ok(Viewed {
        can_merge,
        merge_blockers,
        branches: Branches::from(&pull),
        state: pull.state().to_owned(),
        author: pull.issue.author.name(),
        labels: pull.issue.label_names(),
        assignees: pull.issue.assignee_logins(),
        number: pull.issue.number,
        title: pull.issue.title,
        merged: pull.merged,
        head_repository: pull.head.repo.map(|it| it.full_name),
        mergeable: pull.mergeable,
        merge_commit_sha: unless_empty(pull.merge_commit_sha),
        merged_by: pull.merged_by.map(|user| user.login),
        merged_at: whole.merged_at,
        reviewers: reviewers.map(|user| user.login).collect(),
        milestone: pull.issue.milestone.map(|it| it.title),
        changed_files: whole.changed_files,
        additions: whole.additions,
        deletions: whole.deletions,
        created_at: pull.issue.created_at,
        updated_at: pull.issue.updated_at,
        closed_at: whole.closed_at,
        url: pull.issue.html_url,
        body: pull.issue.body,
    })
}

async fn prospects(
    cx: &Context<'_>,
    name: &Repository,
    pull: &wire::Pull,
) -> (Option<bool>, Option<Vec<String>>) {
    let mut blockers = Vec::from_iter(protection::draft_or_conflict(pull));
    let rules = protection::of(cx, name, pull, protection::Depth::All).await;
    let rules = foresight::checked(cx, "its approvals and checks", rules);
    let is_certain = rules.as_ref().is_some_and(|rules| rules.doubts.is_empty());
    if let Some(rules) = rules {
        (rules.doubts.into_iter().chain(rules.remarks)).for_each(|it| cx.warn(it));
        blockers.extend(rules.unmet);
    }
    match blockers.is_empty() {
        true => (is_certain.then_some(true), None),
        false => (Some(false), Some(blockers)),
    }
}

fn turned_off(name: &Repository) -> Failure {
    Failure::refused(format!("`{name}` has its pull requests turned off."))
}

/// Forgejo has no filter for merged ones, and some versions ignore those for branches and author.
async fn matching(cx: &Context<'_>, given: &ForgejoPrList) -> Result<Vec<Listed>> {
    let only_merged = given.state == "merged";
    let mut request = in_repository!(cx, given.repository, repo_list_pull_requests)
        .state(if only_merged { "closed" } else { &given.state });
    let author = (given.author.as_deref()).map(|login| login.trim_start_matches('@'));
    if let Some(author) = author {
        request = request.poster(author);
    }
    let [head, base] = [&given.head, &given.base].map(|b| b.as_deref().map(lookup::branch_name));
    let send = |page: u32, size: u32| request.clone().page(page).limit(size).send();
    let matches = |pull: &wire::Pull| {
        (pull.merged || !only_merged)
            && author.is_none_or(|author| names::same(author, &pull.issue.author.name()))
            && head.is_none_or(|head| head == pull.head.label || head == pull.head_name())
            && base.is_none_or(|base| base == pull.base.label)
    };
    let keep = (only_merged || [author, head, base] != [None; 3]).then_some(matches);
    newest_first::page(cx, send, keep, listed).await
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Opened {
    #[serde(flatten)]
    saved: Saved,
    #[serde(flatten)]
    branches: Branches,
}

pub(crate) async fn create(cx: &Context<'_>, given: ForgejoPrCreate) -> Result<Opened> {
    let repository = &given.repository;
    let found = lookup::repository(cx, repository).await?;
    foresight::refuse_archived(cx, &found)?;
    if !found.has_pull_requests {
        return Err(turned_off(repository));
    }
    let base = lookup::branch_name(given.base.as_ref().unwrap_or(&found.default_branch));
    let head = match given.head.split_once(':') {
        Some((owner, branch)) if names::same(owner, &repository.owner) => branch,
        _ => lookup::branch_name(&given.head),
    };
    check_branches(cx, repository, head, base).await?;
    let resolve = Resolver { cx, repository };
    let wanted = Wanted {
        title: Some(given.title),
        body: given.body,
        state: None,
        labels: resolve.labels(given.labels).await?,
        assignees: resolve.assignees(given.assignees, &[]).await?,
        milestone: resolve.milestone(given.milestone).await?,
    };
    wanted.foresee_drops(cx, &found);
    if cx.is_dry_run() {
        let twin = already_open(cx, repository, head, base).await;
        if let Some(why) = foresight::checked(cx, "the open pull requests", twin).flatten() {
            cx.refuse(why)?;
        }
    }

    let body = CreatePullRequestOption {
        head: Some(head.to_owned()),
        base: Some(base.to_owned()),
        title: wanted.title.clone(),
        body: wanted.body.clone(),
        labels: wanted.label_ids(),
        assignees: wanted.assignees.clone(),
        milestone: wanted.milestone,
        ..Default::default()
    };
    let request = in_repository!(cx, repository, repo_create_pull_request);
    let pull: wire::Pull = match request.body(body).send().await {
        Err(error) if error.kind() == ErrorKind::Conflict => {
            let twin = already_open(cx, repository, head, base).await;
            return Err(twin.ok().flatten().map_or(error.into(), Failure::refused));
        }
        Err(error) if error.kind() == ErrorKind::Server && head.contains(':') => {
            return Err(Failure::from(error).and("It does so when the fork has no such branch."));
        }
        reply => reply?.read().await?,
    };
    wanted.report(cx, &pull.issue);
    if pull.merge_base.as_ref() == Some(&pull.head.sha) {
        cx.warn(format!(
            "It is empty: `{base}` has every commit of `{head}`."
        ));
    }
    Ok(Opened {
        branches: Branches::from(&pull),
        saved: pull.issue.into(),
    })
}

/// Forgejo answers a missing head with a 500 and no reason.
async fn check_branches(cx: &Context<'_>, name: &Repository, head: &str, base: &str) -> Result<()> {
    if head == base {
        cx.refuse(format!("`head` and `base` are both `{base}`."))?;
    }
    for branch in [head, base] {
        let is_in_fork = branch.contains(':');
        if !is_in_fork && lookup::if_found(lookup::branch(cx, name, branch).await)?.is_none() {
            cx.refuse(format!(
                "`{name}` has no branch `{branch}`. Push it first; for a fork's, write `owner:branch`."
            ))?;
        }
    }
    Ok(())
}

/// Says so, if a pull request between these branches is open.
async fn already_open(
    cx: &Context<'_>,
    name: &Repository,
    head: &str,
    base: &str,
) -> Result<Option<String>> {
    let request = in_repository!(cx, name, repo_list_pull_requests).state("open");
    let send = |page: u32, size: u32| request.clone().page(page).limit(size).send();
    let is_twin = |pull: &wire::Pull| pull.head_name() == head && pull.base.label == base;
    Ok(lists::first(cx, send, is_twin).await?.map(|twin| {
        let wire::Issue {
            number, html_url, ..
        } = twin.issue;
        format!("Pull request {number} is open from `{head}` to `{base}` already: {html_url}")
    }))
}
