//! What a dry run finds out that a real call leaves to Forgejo.

use forgeline_sdk::{Error, ErrorKind};

use super::{lookup, wire};
use crate::{
    context::Context,
    failure::{Failure, Result},
    input::Repository,
};

/// The value, or else a warning that `what` could not be checked.
pub(super) fn checked<T>(cx: &Context<'_>, what: &str, result: Result<T>) -> Option<T> {
    result
        .map_err(|failure| cx.warn(format!("Could not check {what}: {failure}")))
        .ok()
}

/// The repository, in a dry run that can read it.
pub(super) async fn repository(
    cx: &Context<'_>,
    name: &Repository,
) -> Result<Option<wire::Repository>> {
    if !cx.is_dry_run() {
        return Ok(None);
    }
    match lookup::repository(cx, name).await {
        Err(failure) if failure.is(ErrorKind::NotFound) || failure.is(ErrorKind::Redirect) => {
            Err(failure)
        }
        found => Ok(checked(cx, "the repository's settings", found)),
    }
}

pub(super) fn refuse_archived(cx: &Context<'_>, repository: &wire::Repository) -> Result<()> {
    if repository.archived {
        let name = &repository.full_name;
        cx.refuse(format!("`{name}` is archived, and so read-only."))?;
    }
    Ok(())
}

/// Adds the rule that a dry run would have named to a 403, unless that is about the token's scopes.
pub(super) fn with_rule(error: Error, rule: Option<&str>) -> Failure {
    let failure = Failure::from(error);
    match rule.filter(|_| failure.is(ErrorKind::Forbidden) && !lookup::lacks_scope(&failure)) {
        Some(rule) => failure.and(rule),
        None => failure,
    }
}
