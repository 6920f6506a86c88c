//! Merging a pull request. Forgejo's answer does not tell whether it merged; the pull request does.

use std::time::Duration;

use forgeline_sdk::{ErrorKind, forgejo::types::MergePullRequestOption};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    config_change, foresight, lookup,
    protection::{self, Depth},
    quoted, unless_empty, wire,
};
use crate::{
    context::Context,
    expanded::arguments::ForgejoPrMerge,
    failure::{Failure, Result},
    functions::repair::set_off,
};

/// After a push, Forgejo refuses to merge until it has looked for conflicts again.
const CHECK_PAUSES_MS: [u64; 5] = [250, 500, 1000, 1500, 1750];

#[derive(Serialize, JsonSchema)]
pub(crate) struct Merged {
    ok: bool,
    number: i64,
    merged: bool,
    /// The commit on the base branch, which builds will name.
    merge_commit_sha: Option<String>,
    base: String,
    method: String,
    url: String,
}

pub(crate) async fn merge(cx: &Context<'_>, given: ForgejoPrMerge) -> Result<Merged> {
    let (name, number) = (&given.repository, given.number);
    let before = once_checked(cx, &given).await?;
    let method = method(cx, &given, &before)?;
    match obstacle(&given, &before) {
        Some(why) => cx.refuse(why)?,
        None => {
            // In a real call, the forge is the judge of its rules.
            let rules = protection::of(cx, name, &before, Depth::Required).await;
            let rules =
                foresight::checked(cx, "the branch's protection", rules).unwrap_or_default();
            rules.remarks.into_iter().for_each(|it| cx.warn(it));
            if cx.is_dry_run() {
                rules.doubts.into_iter().for_each(|it| cx.warn(it));
                config_change::foresee_merge(cx, name, &before).await;
                rules.unmet.into_iter().try_for_each(|why| cx.refuse(why))?;
            }
        }
    }
    set_off::of_push(cx, name, &before.base.label).await?;

    let body = MergePullRequestOption {
        do_: method.as_str().into(),
        head_commit_id: Some(given.head_sha.clone()),
        delete_branch_after_merge: Some(given.delete_branch),
        merge_title_field: given.title.clone(),
        merge_message_field: given.message.clone(),
        ..Default::default()
    };
    let request = in_repository!(cx, name, repo_merge_pull_request).index(number);
    let failure = match request.body(body).send().await {
        Err(error) if !cx.scope.write_sent() => return Err(error.into()),
        sent => sent.err().map(Failure::from),
    };
    let after = match (lookup::pull(cx, name, number).await, failure) {
        (Ok(after), failure) if after.merged => {
            if let Some(failure) = failure {
                let how = how_merged(&after);
                cx.warn(format!(
                    "It is merged{how}, although the request failed: {failure}"
                ));
            }
            after
        }
        (Ok(after), failure) => return Err(not_merged(cx, &given, &after, &method, failure).await),
        (Err(_), Some(failure)) => {
            return Err(failure
                .and("The pull request could not be read again: do that before you repeat this."));
        }
        (Err(unread), None) => return Err(unread),
    };
    if given.delete_branch && !after.head.reference.starts_with("refs/pull/") {
        cx.warn(format!(
            "The branch `{}` was not deleted.",
            after.head_name()
        ));
    }
    Ok(Merged {
        ok: true,
        number,
        merged: true,
        merge_commit_sha: unless_empty(after.merge_commit_sha),
        base: after.base.label,
        method,
        url: after.issue.html_url,
    })
}

/// The pull request, after a short wait if only Forgejo's check may be in the way.
async fn once_checked(cx: &Context<'_>, given: &ForgejoPrMerge) -> Result<wire::Pull> {
    let mut pull = lookup::pull(cx, &given.repository, given.number).await?;
    for pause in CHECK_PAUSES_MS {
        if pull.mergeable || lasting_obstacle(given, &pull).is_some() {
            break;
        }
        cx.progress("Waiting for Forgejo's check for conflicts")
            .await;
        tokio::time::sleep(Duration::from_millis(pause)).await;
        pull = lookup::pull(cx, &given.repository, given.number).await?;
    }
    Ok(pull)
}

fn method(cx: &Context<'_>, given: &ForgejoPrMerge, pull: &wire::Pull) -> Result<String> {
    let repository = pull.base.repo.as_ref();
    let repository = repository.ok_or_else(|| Failure::bad_reply("it names no repository"))?;
    foresight::refuse_archived(cx, repository)?;
    let default = unless_empty(repository.default_merge_style.clone());
    let method = (given.method.clone().or(default)).unwrap_or_else(|| "merge".to_owned());
    let allowed = repository.merge_methods();
    if !allowed.contains(&method.as_str()) {
        let (name, allowed) = (&given.repository, quoted(allowed));
        cx.refuse(format!(
            "`{name}` does not allow the method `{method}`. It allows {allowed}."
        ))?;
    }
    let makes_no_commit = matches!(method.as_str(), "rebase" | "fast-forward-only");
    if makes_no_commit && (given.title.is_some() || given.message.is_some()) {
        cx.warn(format!(
            "`{method}` makes no commit of its own, so `title` and `message` are not used."
        ));
    }
    Ok(method)
}

fn how_merged(pull: &wire::Pull) -> String {
    let by = (pull.merged_by.as_ref()).map(|user| format!(" by {}", user.login));
    let commit = (pull.merge_commit_sha.as_ref()).map(|sha| format!(" as {sha}"));
    by.into_iter().chain(commit).collect()
}

fn lasting_obstacle(given: &ForgejoPrMerge, pull: &wire::Pull) -> Option<String> {
    let number = given.number;
    match pull.state() {
        "merged" => Some(format!(
            "Pull request {number} was merged already{}.",
            how_merged(pull)
        )),
        "closed" => Some(format!(
            "Pull request {number} is closed, and was not merged. Reopen it first."
        )),
        _ if pull.draft => protection::draft_or_conflict(pull),
        _ => pull.moved_from(&given.head_sha),
    }
}

fn obstacle(given: &ForgejoPrMerge, pull: &wire::Pull) -> Option<String> {
    lasting_obstacle(given, pull).or_else(|| protection::draft_or_conflict(pull))
}

async fn not_merged(
    cx: &Context<'_>,
    given: &ForgejoPrMerge,
    pull: &wire::Pull,
    method: &str,
    failure: Option<Failure>,
) -> Failure {
    let state = format!("Read again, it is {} and not merged.", pull.state());
    let Some(failure) = failure else {
        return Failure::bad_reply("it reported a merge that did not happen").and(state);
    };
    let rules = async || {
        let rules = protection::of(cx, &given.repository, pull, Depth::Required).await;
        rules
            .map(|it| [it.unmet, it.doubts].concat())
            .unwrap_or_default()
    };
    let reasons = match obstacle(given, pull) {
        // A check for conflicts that has begun anew must not hide the rule that refused it.
        Some(why) if lasting_obstacle(given, pull).is_none() => [rules().await, vec![why]].concat(),
        Some(why) => vec![why],
        None if failure.is(ErrorKind::OutcomeUnknown) => {
            vec!["Forgejo may still be merging it: read it again shortly.".to_owned()]
        }
        None if failure.is(ErrorKind::Conflict) => {
            vec!["If either branch was just pushed, try again shortly.".to_owned()]
        }
        None if method == "fast-forward-only"
            && pull.merge_base.as_ref() != Some(&pull.base.sha) =>
        {
            let base = &pull.base.label;
            vec![format!(
                "`{base}` has moved on, so it cannot be fast-forwarded. Rebase the branch, or choose another `method`."
            )]
        }
        None => rules().await,
    };
    reasons.into_iter().fold(failure.and(state), Failure::and)
}
