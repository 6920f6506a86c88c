//! The conversation on an issue or pull request.

use std::sync::{Mutex, PoisonError};

use forgeline_sdk::{ErrorKind, forgejo::types::CreateIssueCommentOption};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{excerpt::fitting, foresight, lookup, wire};
use crate::{
    answer::{digest, mask::masked},
    context::Context,
    expanded::arguments::{ForgejoIssueComment, ForgejoIssueComments},
    failure::{Failure, Result},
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
    /// Such as `1 of 3`, for a comment too long for one answer.
    part: Option<String>,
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
        reply => Ok(reply?.read().await?),
    }
}

pub(crate) async fn list(cx: &Context<'_>, given: ForgejoIssueComments) -> Result<Comments> {
    let all = all(cx, &given.repository, given.number).await?;
    cx.total(all.len() as u64);
    let parts = all
        .iter()
        .flat_map(|comment| in_parts(comment, cx.bound / 2));
    Ok(Comments {
        comments: parts.collect(),
    })
}

fn in_parts(comment: &wire::Comment, room: usize) -> Vec<Comment> {
    // A secret that is cut would escape the mask.
    let body = masked(&comment.body);
    let (mut rest, mut texts) = (&*body, Vec::new());
    while texts.is_empty() || !rest.is_empty() {
        let text = fitting(rest, room);
        rest = &rest[text.len()..];
        texts.push(text);
    }
    let part = |(number, text): (usize, &&str)| Comment {
        id: comment.id,
        author: comment.author.name(),
        created_at: comment.created_at.clone(),
        edited_at: Some(comment.updated_at.clone()).filter(|time| *time != comment.created_at),
        part: (texts.len() > 1).then(|| format!("{number} of {}", texts.len())),
        body: (*text).to_owned(),
    };
    (1..).zip(&texts).map(part).collect()
}

/// Held from the look for an identical comment until the post, so that a retry cannot slip between.
struct Posting(String);

static POSTING: Mutex<Vec<String>> = Mutex::new(Vec::new());

impl Posting {
    fn begin(cx: &Context<'_>, given: &ForgejoIssueComment) -> Result<Self> {
        let key = json!([
            cx.forgejo()?.connection().base_url(),
            cx.caller.login,
            given.repository.to_string().to_lowercase(),
            given.number,
            digest(given.body.trim().as_bytes())
        ]);
        let key = key.to_string();
        let mut posting = POSTING.lock().unwrap_or_else(PoisonError::into_inner);
        if posting.contains(&key) {
            return Err(Failure::refused(
                "Another call is posting the same comment now, so nothing was sent. Call again to get it.",
            ));
        }
        posting.push(key.clone());
        Ok(Self(key))
    }
}

impl Drop for Posting {
    fn drop(&mut self) {
        let mut posting = POSTING.lock().unwrap_or_else(PoisonError::into_inner);
        posting.retain(|key| *key != self.0);
    }
}

pub(crate) async fn post(cx: &Context<'_>, given: ForgejoIssueComment) -> Result<Posted> {
    let (name, number) = (&given.repository, given.number);
    let is_guarded = !given.repeat && !cx.is_dry_run();
    let _posting = is_guarded.then(|| Posting::begin(cx, &given)).transpose()?;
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
    let request = in_repository!(cx, name, issue_create_comment).index(number);
    let body = CreateIssueCommentOption {
        body: given.body.clone(),
        ..Default::default()
    };
    let reply = request.body(body).send().await?;
    let comment: wire::Comment = reply.read().await?;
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
