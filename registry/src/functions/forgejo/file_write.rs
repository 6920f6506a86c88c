//! Committing one text file, never over content that the caller has not read.

use base64::{Engine, engine::general_purpose::STANDARD};
use forgeline_macros::Narrow;
use forgeline_sdk::forgejo::types::{CreateFileOptions, UpdateFileOptions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    contents::{self, Decoded},
    foresight, lookup, start, wire,
};
use crate::{
    context::Context,
    expanded::arguments::ForgejoFileWrite,
    failure::{Failure, Result},
    functions::{
        config_repo::{self, Edit, Proposal},
        repair::set_off,
    },
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Written {
    ok: bool,
    path: String,
    branch: String,
    /// The file's blob SHA now, for the next write.
    sha: String,
    /// Absent when nothing had to change.
    commit_sha: Option<String>,
    url: Option<String>,
    detail: String,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::FileResponse)]
struct Committed {
    content: wire::Entry,
    commit: wire::Sha,
}

pub(crate) async fn write(cx: &Context<'_>, given: ForgejoFileWrite) -> Result<Written> {
    let (name, path) = (&given.repository, &given.path);
    start::check_path(path)?;
    let branch = lookup::branch_name(&given.branch);
    let start = start::of(cx, name, branch, given.base.as_ref()).await?;
    let is_new_branch = start.branch != branch;
    let current = start.file(cx, name, path).await?;
    let before = match &current {
        Some(file) => contents::inline_bytes(file)?,
        None => Some(Vec::new()),
    };
    if let Some(file) = &current
        && before.as_deref() == Some(given.content.as_bytes())
    {
        let detail = format!("`{path}` on `{}` already has this content.", start.branch);
        if is_new_branch {
            let why = format!("{detail} There is nothing to commit to `{branch}`.");
            return Err(Failure::refused(why));
        }
        return Ok(written(file, branch, None, detail));
    }
    if let Some(rule) = start.rule.as_ref().filter(|_| cx.is_dry_run()) {
        cx.refuse(rule)?;
    }
    start.check_sha(cx, path, current.as_ref(), given.sha.as_ref())?;
    if let Some(before) = start::check_content(cx, path, before.map(Decoded::from), &given.content)?
    {
        cx.preview(&before.into(), &given.content.as_str().into());
    }
    if current.is_none() {
        start::warn_of_new_script(cx, path, &given.content);
    }
    let edit = Edit {
        path: path.clone(),
        text: Some(given.content.clone()),
    };
    let proposal = Proposal::Edited(start.commit.clone(), vec![edit]);
    Box::pin(config_repo::foresee(
        cx,
        name,
        &start.branch,
        std::slice::from_ref(path),
        &proposal,
    ))
    .await;
    set_off::of_push(cx, name, branch).await?;

    let (content, message) = (STANDARD.encode(&given.content), Some(given.message.clone()));
    let (from, new_branch) = (
        Some(start.branch.clone()),
        is_new_branch.then(|| branch.to_owned()),
    );
    let (verb, sent) = if let Some(sha) = given.sha.clone() {
        let body = UpdateFileOptions {
            content,
            message,
            sha,
            branch: from,
            new_branch,
            ..Default::default()
        };
        let request = in_repository!(cx, name, repo_update_file).filepath(path);
        ("Replaced", request.body(body).send().await)
    } else {
        let body = CreateFileOptions {
            content,
            message,
            branch: from,
            new_branch,
            ..Default::default()
        };
        let request = in_repository!(cx, name, repo_create_file).filepath(path);
        ("Created", request.body(body).send().await)
    };
    let reply = sent.map_err(|error| foresight::with_rule(error, start.rule.as_deref()))?;
    let saved: Committed = reply.read().await?;
    let file = &saved.content;
    if file.path != *path {
        cx.warn(format!("Forgejo saved the file as `{}`.", file.path));
    }
    if file.size != given.content.len() as u64 {
        cx.warn("What was stored differs in size from `content`: the repository's .gitattributes may convert line endings, or keep this file in LFS.");
    }
    let detail = format!("{verb} `{}` on {}.", file.path, start.place(branch));
    Ok(written(file, branch, Some(saved.commit.sha), detail))
}

fn written(file: &wire::Entry, branch: &str, commit: Option<String>, detail: String) -> Written {
    Written {
        ok: true,
        path: file.path.clone(),
        branch: branch.to_owned(),
        sha: file.sha.clone(),
        commit_sha: commit,
        url: file.html_url.clone(),
        detail,
    }
}
