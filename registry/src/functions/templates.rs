//! What a dry run says of a change to a template: the pipelines that it reaches.

use super::question::{counted, listed};
use crate::{
    context::Context,
    directory,
    expanded::arguments::{DeleteTemplate, UpdateTemplate},
    failure::Result,
};

const MAX_NAMED: usize = 50;

pub(crate) async fn foresee_update(cx: &Context<'_>, given: UpdateTemplate) -> Result<()> {
    match users(cx, given.name).await {
        Some(users) if users.is_empty() => cx.warn("No pipeline uses this template."),
        Some(users) => cx.warn(format!(
            "This changes {}: {}.",
            counted(users.len(), "pipeline"),
            listed(users, MAX_NAMED)
        )),
        None => {}
    }
    Ok(())
}

pub(crate) async fn foresee_delete(cx: &Context<'_>, given: DeleteTemplate) -> Result<()> {
    match users(cx, given.name).await {
        Some(users) if !users.is_empty() => cx.refuse(format!(
            "GoCD keeps a template that is in use, as this one is by {}.",
            listed(users, MAX_NAMED)
        )),
        _ => Ok(()),
    }
}

async fn users(cx: &Context<'_>, template: String) -> Option<Vec<String>> {
    let users = directory::pipelines_using(cx.caller, &[template]).await;
    cx.reader()
        .gaps
        .ok("Which pipelines use the template", users)
}
