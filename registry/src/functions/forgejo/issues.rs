//! Listing and opening issues.

use forgeline_sdk::forgejo::types::CreateIssueOption;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    foresight, lookup, names, newest_first,
    wanted::{Resolver, Saved, Wanted},
    wire,
};
use crate::{
    context::Context,
    expanded::arguments::{ForgejoIssueCreate, ForgejoIssueList},
    failure::{Failure, Result},
    input::Repository,
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Issues {
    issues: Vec<Listed>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    number: i64,
    title: String,
    state: String,
    author: String,
    labels: Vec<String>,
    assignees: Vec<String>,
    milestone: Option<String>,
    comments: u64,
    updated_at: String,
}

pub(crate) async fn list(cx: &Context<'_>, given: ForgejoIssueList) -> Result<Issues> {
    let found = match matching(cx, &given).await {
        Ok(found) => found,
        Err(failure) => {
            let name = &given.repository;
            return Err(match lookup::behind(cx, name, &failure).await {
                Some(found) if !found.has_issues => Failure::refused(no_issues(name)),
                _ => failure,
            });
        }
    };
    Ok(Issues { issues: found })
}

fn listed(issue: wire::Issue) -> Listed {
    Listed {
        author: issue.author.name(),
        labels: issue.label_names(),
        assignees: issue.assignee_logins(),
        number: issue.number,
        title: issue.title,
        state: issue.state,
        milestone: issue.milestone.map(|milestone| milestone.title),
        comments: issue.comments,
        updated_at: issue.updated_at,
    }
}

/// Forgejo turns a filter off when it does not know the name, and some versions know no label of
/// an organisation. So names are looked up first, and every issue is checked against them.
async fn matching(cx: &Context<'_>, given: &ForgejoIssueList) -> Result<Vec<Listed>> {
    let (name, labels) = (&given.repository, given.labels.as_deref().unwrap_or(&[]));
    let mut request = in_repository!(cx, name, issue_list_issues)
        .type_("issues")
        .state(&given.state);
    if let Some(query) = &given.query {
        request = request.q(query);
    }
    if let Some(author) = &given.author {
        request = request.created_by(author.trim_start_matches('@'));
    }
    if let Some(assignee) = &given.assignee {
        request = request.assigned_by(assignee.trim_start_matches('@'));
    }
    if let Some(filter) = label_filter(cx, name, labels).await? {
        request = request.labels(filter);
    }
    let mut milestone = None;
    if let Some(title) = &given.milestone {
        let known = names::milestones(cx, name).await?;
        let found = known.find(title);
        let found = found.ok_or_else(|| Failure::not_found(known.lack(name, title)))?;
        if known.can_filter_by(&found.title) {
            request = request.milestones(&found.title);
        }
        milestone = Some(found.id);
    }
    let send = |page: u32, size: u32| request.clone().page(page).limit(size).send();
    let matches = |issue: &wire::Issue| {
        let has = |label: &String| issue.labels.iter().any(|own| names::same(&own.name, label));
        let own_milestone = issue.milestone.as_ref().map(|own| own.id);
        labels.iter().all(has) && (milestone.is_none() || own_milestone == milestone)
    };
    let keep = (!labels.is_empty() || milestone.is_some()).then_some(matches);
    newest_first::page(cx, send, keep, listed).await
}

async fn label_filter(
    cx: &Context<'_>,
    name: &Repository,
    labels: &[String],
) -> Result<Option<String>> {
    let known = names::labels(cx, name, labels).await?;
    let mut filter = Vec::new();
    for label in labels {
        match known.find(label) {
            Some(found) if known.can_filter_by(&found.name) => filter.push(found.name.as_str()),
            Some(_) => {}
            None if known.gap.is_some() => cx.warn(known.lack(name, label)),
            None => return Err(Failure::not_found(known.lack(name, label))),
        }
    }
    Ok(super::unless_empty(filter.join(",")))
}

pub(crate) async fn create(cx: &Context<'_>, given: ForgejoIssueCreate) -> Result<Saved> {
    let repository = &given.repository;
    let resolve = Resolver { cx, repository };
    let wanted = Wanted {
        title: Some(given.title.clone()),
        body: given.body,
        state: None,
        labels: resolve.labels(given.labels).await?,
        assignees: resolve.assignees(given.assignees, &[]).await?,
        milestone: resolve.milestone(given.milestone).await?,
    };
    // Gitea lets an administrator open an issue where they are turned off, and nobody can read it.
    match lookup::repository(cx, repository).await {
        Err(failure) if lookup::lacks_scope(&failure) => cx.warn(
            "Not checked: whether the repository takes issues. That takes the scope read:repository.",
        ),
        Err(failure) => return Err(failure),
        Ok(found) if !found.has_issues => cx.refuse(no_issues(repository))?,
        Ok(found) => {
            foresight::refuse_archived(cx, &found)?;
            wanted.foresee_drops(cx, &found);
        }
    }
    let body = CreateIssueOption {
        title: given.title,
        body: wanted.body.clone(),
        labels: wanted.label_ids(),
        assignees: wanted.assignees.clone(),
        milestone: wanted.milestone,
        ..Default::default()
    };
    let request = in_repository!(cx, repository, issue_create_issue);
    let reply = request.body(body).send().await?;
    let issue: wire::Issue = reply.read().await?;
    wanted.report(cx, &issue);
    Ok(issue.into())
}

fn no_issues(name: &Repository) -> String {
    format!("`{name}` has its issues turned off.")
}
