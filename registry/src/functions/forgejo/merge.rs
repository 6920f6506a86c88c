//! Merging a pull request. Forgejo's answer does not tell whether it merged; the pull request does.

use std::time::Duration;

use forgeline_sdk::{ErrorKind, forgejo::types::MergePullRequestOption};
use globset::Glob;
use schemars::JsonSchema;
use serde::Serialize;

use super::{foresight, lookup, quoted, reviews, statuses, unless_empty, wire};
use crate::{
    context::Context,
    expanded::arguments::ForgejoPrMerge,
    failure::{Failure, Result},
    functions::repair::set_off,
    input::Repository,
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
            // In a real call, the forge is the judge of its rules; but it counts a skipped check as passed.
            let rules = protection(cx, name, &before).await;
            let rules =
                foresight::checked(cx, "the branch's protection", rules).unwrap_or_default();
            rules.skipped.iter().for_each(|check| {
                cx.warn(format!(
                    "The required check `{check}` was skipped, so it did not run."
                ))
            });
            if cx.is_dry_run() {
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
        _ if pull.draft => Some(format!(
            "Pull request {number} is a draft. Take the prefix, such as `WIP:`, off its title first."
        )),
        _ => pull.moved_from(&given.head_sha),
    }
}

fn obstacle(given: &ForgejoPrMerge, pull: &wire::Pull) -> Option<String> {
    lasting_obstacle(given, pull).or_else(|| {
        (!pull.mergeable).then(|| format!(
            "Pull request {} conflicts with `{}`, or Forgejo is still checking that; its API does not say which. If either branch was just pushed, try again shortly; else resolve the conflicts.",
            given.number, pull.base.label
        ))
    })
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
    let reasons = match obstacle(given, pull) {
        // A check for conflicts that has begun anew must not hide the rule that refused it.
        Some(why) if lasting_obstacle(given, pull).is_none() => {
            let rules = protection(cx, &given.repository, pull).await;
            [rules.unwrap_or_default().unmet, vec![why]].concat()
        }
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
        None => {
            (protection(cx, &given.repository, pull).await)
                .unwrap_or_default()
                .unmet
        }
    };
    reasons.into_iter().fold(failure.and(state), Failure::and)
}

/// How a pull request stands with the rules of its base branch.
#[derive(Default)]
struct Protection {
    unmet: Vec<String>,
    /// The required checks that did not run.
    skipped: Vec<String>,
}

async fn protection(cx: &Context<'_>, name: &Repository, pull: &wire::Pull) -> Result<Protection> {
    let base = &pull.base.label;
    let rules = lookup::branch(cx, name, base).await?;
    let (mut unmet, mut skipped) = (Vec::new(), Vec::new());
    if !rules.user_can_merge {
        unmet.push(format!("This user may not merge into `{base}`."));
    }
    if rules.required_approvals > 0 {
        let all = reviews::all(cx, name, pull.issue.number).await?;
        let mut counting = reviews::standing(&all);
        counting.retain(|one| reviews::state(one) == "approved" && one.official == Some(true));
        let (has, needs) = (counting.len(), rules.required_approvals);
        if has < needs {
            unmet.push(format!(
                "It has {has} of the {needs} approvals that `{base}` requires."
            ));
        }
    }
    if rules.enable_status_check {
        let statuses = statuses::of_commit(cx, name, &pull.head.sha).await?;
        let mut required = rules.status_check_contexts;
        if required.is_empty() {
            required.push("*".to_owned());
        }
        unmet.extend(
            required
                .iter()
                .filter_map(|one| unmet_check(one, &statuses)),
        );
        let is_required = |name: &str| {
            required
                .iter()
                .filter_map(|it| Glob::new(it).ok())
                .any(|it| it.compile_matcher().is_match(name))
        };
        let not_run = statuses
            .into_iter()
            .filter(|it| it.was_skipped() && is_required(&it.context));
        skipped.extend(not_run.map(|it| it.context));
    }
    Ok(Protection { unmet, skipped })
}

fn unmet_check(pattern: &str, statuses: &[statuses::Status]) -> Option<String> {
    let glob = Glob::new(pattern).ok()?.compile_matcher();
    // They come worst first.
    match statuses.iter().find(|one| glob.is_match(&one.context)) {
        Some(worst) if worst.has_passed() => None,
        Some(worst) => Some(format!(
            "The required check `{}` says {}.",
            worst.context, worst.state
        )),
        None => Some(format!("The required check `{pattern}` has not reported.")),
    }
}
