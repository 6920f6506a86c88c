//! The conversation on an issue or pull request.

use forgeline_sdk::ErrorKind;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{foresight, lookup, wire};
use crate::{
    context::Context,
    expanded::arguments::{ForgejoIssueComment, ForgejoIssueComments},
    failure::Result,
    input::Repository,
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Comments {
    comments: Vec<Comment>,
}

#[derive(Serialize, JsonSchema)]
struct Comment {
    id: i64,
    /// `Ghost` is a deleted user.
    author: String,
    created_at: String,
    edited_at: Option<String>,
    body: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Posted {
    ok: bool,
    /// False when the same comment was there already.
    posted: bool,
    id: i64,
    url: String,
    detail: Option<String>,
}

/// Forgejo does not page them.
async fn all(cx: &Context<'_>, name: &Repository, number: i64) -> Result<Vec<wire::Comment>> {
    let request = in_repository!(cx, name, issue_get_comments).index(number);
    match request.send().await {
        // Gitea's answer for an issue that does not exist.
        Err(error) if error.kind() == ErrorKind::Server => {
            lookup::issue(cx, name, number).await?;
            Err(error.into())
        }
        reply => Ok(reply?.narrow().await?),
    }
}

pub(crate) async fn list(cx: &Context<'_>, given: ForgejoIssueComments) -> Result<Comments> {
    let all = all(cx, &given.repository, given.number).await?;
    cx.total(all.len() as u64);
    let listed = |comment: wire::Comment| Comment {
        id: comment.id,
        author: comment.author.name(),
        edited_at: Some(comment.updated_at).filter(|time| *time != comment.created_at),
        created_at: comment.created_at,
        body: comment.body,
    };
    Ok(Comments {
        comments: all.into_iter().map(listed).collect(),
    })
}

pub(crate) async fn post(cx: &Context<'_>, given: ForgejoIssueComment) -> Result<Posted> {
    let (name, number) = (&given.repository, given.number);
    let mut same = all(cx, name, number).await?;
    same.retain(|comment| comment.body.trim().lines().eq(given.body.trim().lines()));
    if !given.repeat
        && let Some(earlier) = own(cx, same).await?
    {
        return Ok(earlier);
    }
    if let Some(found) = foresight::repository(cx, name).await? {
        foresight::refuse_archived(cx, &found)?;
    }
    let request = in_repository!(cx, name, issue_create_comment_raw).index(number);
    let reply = request.body(json!({ "body": given.body })).send().await?;
    let comment: wire::Comment = reply.narrow().await?;
    Ok(Posted {
        ok: true,
        posted: true,
        id: comment.id,
        url: comment.html_url,
        detail: None,
    })
}

/// The newest of `same` that is the caller's, or may be.
async fn own(cx: &Context<'_>, mut same: Vec<wire::Comment>) -> Result<Option<Posted>> {
    if same.is_empty() {
        return Ok(None);
    }
    let login = lookup::own_login(cx).await?;
    if let Some(login) = &login {
        same.retain(|comment| comment.author.name() == *login);
    }
    let doubt = match login {
        Some(_) => "",
        None => " Without the scope read:user, the token cannot tell whether that is you.",
    };
    Ok(same.pop().map(|comment| Posted {
        ok: true,
        posted: false,
        detail: Some(format!(
            "Not posted: {} wrote the same comment at {}.{doubt} To post it anyway, set `repeat`.",
            comment.author.name(),
            comment.created_at
        )),
        id: comment.id,
        url: comment.html_url,
    }))
}
