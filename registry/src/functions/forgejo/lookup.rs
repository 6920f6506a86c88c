//! Reads of one thing, with Forgejo's bare 404s explained.

use forgeline_sdk::ErrorKind;

use super::wire;
use crate::{
    context::Context,
    failure::{Failure, FailureKind, Result},
    input::Repository,
};

pub(super) async fn repository(cx: &Context<'_>, name: &Repository) -> Result<wire::Repository> {
    let reply = in_repository!(cx, name, repo_get).send().await?;
    Ok(reply.read().await?)
}

/// The repository, where `failure` is a 404 for something in it.
pub(super) async fn behind(
    cx: &Context<'_>,
    name: &Repository,
    failure: &Failure,
) -> Option<wire::Repository> {
    if failure.kind != FailureKind::NotFound {
        return None;
    }
    repository(cx, name).await.ok()
}

pub(super) fn no_commits(name: &Repository) -> String {
    format!("`{name}` is empty: it has no commits yet.")
}

/// `None` for a 404.
pub(super) fn if_found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(failure) if failure.kind == FailureKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// The commit that a branch, tag or SHA names. Other routes take fewer forms of a name, and some
/// answer an unknown one with a 500 or an empty success, so every ref is resolved here first.
pub(super) async fn commit(
    cx: &Context<'_>,
    name: &Repository,
    reference: &str,
) -> Result<wire::Commit> {
    let failure = match named_commit(cx, name, reference).await {
        Ok(commit) => return Ok(commit),
        Err(failure) => failure,
    };
    Err(match behind(cx, name, &failure).await {
        Some(found) if found.empty => Failure::not_found(no_commits(name)),
        Some(found) => Failure::not_found(format!(
            "`{name}` has no branch, tag or commit `{reference}`. Letter case matters; its default branch is `{}`.",
            found.default_branch
        )),
        None => failure,
    })
}

pub(super) async fn named_commit(
    cx: &Context<'_>,
    name: &Repository,
    reference: &str,
) -> Result<wire::Commit> {
    // In a path, such an ending asks for the diff of another ref.
    if reference.ends_with(".diff") || reference.ends_with(".patch") {
        let request = in_repository!(cx, name, repo_get_all_commits);
        let request = request.stat(false).verification(false).files(false);
        let reply = request.sha(reference).page(1).limit(1).send().await?;
        let newest = reply.read::<Vec<wire::Commit>>().await?.pop();
        return newest.ok_or_else(|| Failure::bad_reply("it lists no commit"));
    }
    let request = in_repository!(cx, name, repo_get_single_commit);
    let request = request.stat(false).verification(false).files(false);
    Ok(request.sha(reference).send().await?.read().await?)
}

pub(super) async fn branch(
    cx: &Context<'_>,
    name: &Repository,
    branch: &str,
) -> Result<wire::Branch> {
    let request = in_repository!(cx, name, repo_get_branch).branch(branch);
    Ok(request.send().await?.read().await?)
}

/// A branch whose name is a folder of `branch`, or the other way round. Forgejo answers that with a 500.
pub(super) async fn clashing_branch(
    cx: &Context<'_>,
    name: &Repository,
    branch: &str,
) -> Result<Option<String>> {
    let top = branch.split('/').next().unwrap_or(branch);
    let request = in_repository!(cx, name, repo_list_git_refs).ref_(format!("heads/{top}"));
    let found = match request.send().await {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        reply => reply?.read().await?,
    };
    let refs = match found {
        wire::References::Many(refs) => refs,
        wire::References::One(only) => vec![only],
    };
    let is_within = |inner: &str, outer| inner.starts_with(&format!("{outer}/"));
    let mut others = refs.iter().map(|it| branch_name(&it.name));
    let clash = others.find(|other| is_within(other, branch) || is_within(branch, other));
    Ok(clash.map(str::to_owned))
}

/// A branch's own name, also from the full name of its ref.
pub(super) fn branch_name(given: &str) -> &str {
    given.strip_prefix("refs/heads/").unwrap_or(given)
}

pub(super) async fn issue(cx: &Context<'_>, name: &Repository, number: i64) -> Result<wire::Issue> {
    let request = in_repository!(cx, name, issue_get_issue).index(number);
    Ok(request.send().await?.read().await?)
}

pub(super) async fn pull(cx: &Context<'_>, name: &Repository, number: i64) -> Result<wire::Pull> {
    let request = in_repository!(cx, name, repo_get_pull_request).index(number);
    Ok(request.send().await?.read().await?)
}

/// The caller's login; `None` for a token without `read:user`.
pub(super) async fn own_login(cx: &Context<'_>) -> Result<Option<String>> {
    let reply = cx.forgejo()?.user_get_current().send().await;
    match reply.map_err(Failure::from) {
        Err(failure) if lacks_scope(&failure) => Ok(None),
        reply => Ok(Some(reply?.read::<wire::User>().await?.login)),
    }
}

/// Whether the token was made without the scope for a read. Like having no token, that is no failed
/// read: a write goes on, and says what it did not check. Any other 403 stops it.
pub(super) fn lacks_scope(failure: &Failure) -> bool {
    failure.is(ErrorKind::Forbidden) && failure.message.contains("scope")
}
