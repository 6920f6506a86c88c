//! Changing an issue or pull request. Its labels have operations of their own.

use forgeline_sdk::{
    ErrorKind,
    forgejo::types::{EditIssueOption, IssueLabelsOption},
};
use serde_json::{Value, json};

use super::{
    foresight, lookup, names,
    wanted::{NO_MILESTONE, Resolver, Saved, Wanted, absent},
    wire,
};
use crate::{
    context::Context,
    expanded::arguments::ForgejoIssueEdit,
    failure::{Failure, Result},
    input::Repository,
};

const WHO_EDITS: &str = "Only its author, or a user with write access, may edit it.";
const WHO_LABELS: &str = "Changing labels takes write access to the repository.";

pub(crate) async fn edit(cx: &Context<'_>, given: ForgejoIssueEdit) -> Result<Saved> {
    let clears = |field: &str| given.clear.iter().flatten().any(|other| other == field);
    let (clears_body, clears_milestone) = (clears("body"), clears("milestone"));
    let is_filled = |list: &Option<Vec<String>>| list.as_ref().is_some_and(|list| !list.is_empty());
    let texts = [&given.title, &given.body, &given.state, &given.milestone];
    let sets_fields = texts.iter().any(|text| text.is_some())
        || given.assignees.is_some()
        || is_filled(&given.clear);
    let sets_labels = is_filled(&given.add_labels) || is_filled(&given.remove_labels);
    let mistake = match (sets_fields, sets_labels) {
        (false, false) => "Give at least one thing to change.",
        (true, true) => {
            "Forgejo changes labels apart from the other fields, and a call sends one write. Make two calls: one with `add_labels` or `remove_labels`, and one with the rest."
        }
        _ if clears_body && given.body.is_some() => "Give `body` or clear it, not both.",
        _ if clears_milestone && given.milestone.is_some() => {
            "Give `milestone` or clear it, not both."
        }
        _ => "",
    };
    if !mistake.is_empty() {
        return Err(Failure::usage(format!("{mistake} Nothing was sent.")));
    }

    let (repository, number) = (&given.repository, given.number);
    let before = lookup::issue(cx, repository, number).await?;
    if sets_labels {
        return relabel(cx, &given, before).await;
    }
    let (resolve, present) = (Resolver { cx, repository }, before.assignee_logins());
    let milestone = resolve.milestone(given.milestone).await?;
    let wanted = Wanted {
        title: given.title,
        body: given.body.or(clears_body.then(String::new)),
        state: given.state,
        labels: None,
        assignees: resolve.assignees(given.assignees, &present).await?,
        milestone: milestone.or(clears_milestone.then_some(NO_MILESTONE)),
    };
    foresee(cx, &wanted, &before, repository).await?;
    let request = in_repository!(cx, repository, issue_edit_issue).index(number);
    let failure = match request.body(edit_of(&wanted)).send().await {
        Ok(reply) => return Ok(saved(cx, &wanted, reply.read().await?)),
        Err(error) => foresight::with_rule(error, Some(WHO_EDITS)),
    };
    // The fields are saved one by one, so a failure can leave some of them changed.
    let kinds = [ErrorKind::Server, ErrorKind::Conflict, ErrorKind::Invalid];
    if !kinds.into_iter().any(|kind| failure.is(kind)) {
        return Err(failure);
    }
    Err(match lookup::issue(cx, repository, number).await {
        Ok(after) => {
            let (was, is) = (fields(&before), fields(&after));
            let keys = is.as_object().into_iter().flat_map(|fields| fields.keys());
            match super::quoted(keys.filter(|key| was[key] != is[key])) {
                changed if changed.is_empty() => failure.and("Read again, it is unchanged."),
                changed => failure.and(format!("Read again, it has changed in {changed} only.")),
            }
        }
        Err(_) => failure.and("It could not be read again, and may be changed in part."),
    })
}

fn edit_of(wanted: &Wanted) -> EditIssueOption {
    EditIssueOption {
        title: wanted.title.clone(),
        body: wanted.body.clone(),
        state: wanted.state.clone(),
        assignees: wanted.assignees.clone(),
        milestone: wanted.milestone,
        ..Default::default()
    }
}

fn saved(cx: &Context<'_>, wanted: &Wanted, issue: wire::Issue) -> Saved {
    let is_whole = wanted.report(cx, &issue);
    let mut saved = Saved::from(issue);
    saved.ok = is_whole;
    saved
}

fn fields(issue: &wire::Issue) -> Value {
    let mut assignees = issue.assignee_logins();
    assignees.sort();
    json!({
        "title": issue.title, "body": issue.body, "state": issue.state, "assignees": assignees,
        "milestone": issue.milestone.as_ref().map_or(NO_MILESTONE, |milestone| milestone.id),
    })
}

async fn foresee(
    cx: &Context<'_>,
    wanted: &Wanted,
    before: &wire::Issue,
    repository: &Repository,
) -> Result<()> {
    let (was, mut will_be) = (fields(before), fields(before));
    if let (Value::Object(all), Value::Object(changed)) = (&mut will_be, json!(edit_of(wanted))) {
        all.extend(changed);
    }
    cx.preview(&was, &will_be);
    if before.is_merged_pull() && wanted.state.is_some() {
        cx.refuse("A merged pull request cannot be closed or reopened.")?;
    }
    let found = foresight::repository(cx, repository).await?;
    if let Some(found) = found.filter(wire::Repository::is_read_only) {
        wanted.foresee_drops(cx, &found);
        let login = foresight::checked(cx, "the caller", lookup::own_login(cx).await).flatten();
        if login.is_some_and(|login| login != before.author.name()) {
            cx.refuse(WHO_EDITS)?;
        }
    }
    Ok(())
}

async fn relabel(
    cx: &Context<'_>,
    given: &ForgejoIssueEdit,
    mut issue: wire::Issue,
) -> Result<Saved> {
    let (repository, before) = (&given.repository, issue.label_names());
    let removed = given.remove_labels.as_deref().unwrap_or_default();
    if let Some(absent) = absent(removed, &before) {
        cx.warn(format!("It did not have the labels {absent}."));
    }
    let resolve = Resolver { cx, repository };
    let added = resolve.labels(given.add_labels.clone()).await?;
    let added = added.unwrap_or_default();
    let is_removed = |label: &wire::Label| removed.iter().any(|n| names::same(n, &label.name));
    let only_adds = !issue.labels.iter().any(is_removed);
    // Given two labels that exclude each other, Forgejo may keep the old one.
    let gives_way = |label: &wire::Label| added.iter().any(|new| new.takes_place_of(label));
    let kept = (issue.labels.iter()).filter(|label| !is_removed(label) && !gives_way(label));
    let all: Vec<wire::Label> = kept.chain(&added).cloned().collect();
    let names: Vec<String> = all.iter().map(|label| label.name.clone()).collect();
    if let Some(displaced) = absent(&before, &[&names, removed].concat()) {
        cx.warn(format!(
            "This takes off {displaced}, which a new label excludes."
        ));
    }
    cx.preview(&json!({ "labels": before }), &json!({ "labels": names }));
    let settings = foresight::repository(cx, repository).await?;
    if settings.is_some_and(|found| found.is_read_only()) {
        cx.refuse(WHO_LABELS)?;
    }
    if only_adds && added.is_empty() {
        return Ok(issue.into());
    }

    // Adding alone keeps a label that someone else sets meanwhile.
    let wanted = Wanted {
        labels: Some(if only_adds { added } else { all }),
        ..Wanted::default()
    };
    let body = IssueLabelsOption {
        labels: (wanted.label_ids()).map(|ids| ids.into_iter().map(Value::from).collect()),
        ..Default::default()
    };
    let sent = if only_adds {
        let request = in_repository!(cx, repository, issue_add_label).index(given.number);
        request.body(body).send().await
    } else {
        let request = in_repository!(cx, repository, issue_replace_labels).index(given.number);
        request.body(body).send().await
    };
    let reply = sent.map_err(|error| foresight::with_rule(error, Some(WHO_LABELS)))?;
    issue.labels = reply.read().await?;
    Ok(saved(cx, &wanted, issue))
}
