//! What a dry run finds out that a real call leaves to Forgejo.

use super::{lookup, wire};
use crate::{context::Context, failure::Result, input::Repository};

/// The value, or else a warning that `what` could not be checked.
pub(super) fn checked<T>(cx: &Context<'_>, what: &str, result: Result<T>) -> Option<T> {
    result
        .map_err(|failure| cx.warn(format!("Could not check {what}: {failure}")))
        .ok()
}

/// The repository, in a dry run that can read it.
pub(super) async fn repository(cx: &Context<'_>, name: &Repository) -> Option<wire::Repository> {
    if !cx.is_dry_run() {
        return None;
    }
    let found = lookup::repository(cx, name).await;
    checked(cx, "the repository's settings", found)
}

pub(super) fn refuse_archived(cx: &Context<'_>, repository: &wire::Repository) -> Result<()> {
    if repository.archived {
        let name = &repository.full_name;
        cx.refuse(format!("`{name}` is archived, and so read-only."))?;
    }
    Ok(())
}
