//! Committing one text file, never over content that the caller has not read.

use base64::{Engine, engine::general_purpose::STANDARD};
use forgeline_macros::Narrow;
use forgeline_sdk::forgejo::types::{CreateFileOptions, UpdateFileOptions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    contents::{self, Decoded},
    foresight, lookup, wire,
};
use crate::{
    context::Context,
    expanded::arguments::ForgejoFileWrite,
    failure::{Failure, Result},
    functions::repair::set_off,
};

/// One that may well have been read in part.
const LONG_FILE_LINES: usize = 100;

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

/// The branch that the commit builds on.
struct Start {
    branch: String,
    /// `None` in an empty repository.
    commit: Option<String>,
    /// What is likely to stop the push. It has exceptions, so a real call lets Forgejo decide.
    rule: Option<String>,
}

pub(crate) async fn write(cx: &Context<'_>, given: ForgejoFileWrite) -> Result<Written> {
    let (name, path) = (&given.repository, &given.path);
    if path.is_empty()
        || path
            .split('/')
            .any(|part| part.eq_ignore_ascii_case(".git"))
    {
        let mistake = "`path` must name a file outside `.git`. Nothing was sent.";
        return Err(Failure::usage(mistake));
    }
    let branch = lookup::branch_name(&given.branch);
    let start = start(cx, &given, branch).await?;
    let is_new_branch = start.branch != branch;
    let current = current_file(cx, &given, &start).await?;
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
    check_sha(cx, &given, &start, current.as_ref())?;
    check_content(cx, &given, before.map(Decoded::from))?;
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
    let place = match is_new_branch {
        true => format!("the new branch `{branch}`, made from `{}`", start.branch),
        false => format!("`{branch}`"),
    };
    let detail = format!("{verb} `{}` on {place}.", file.path);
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

async fn start(cx: &Context<'_>, given: &ForgejoFileWrite, branch: &str) -> Result<Start> {
    let name = &given.repository;
    let repository = lookup::repository(cx, name).await?;
    foresight::refuse_archived(cx, &repository)?;
    let no_access = (repository.is_read_only())
        .then(|| format!("Writing a file takes write access to `{name}`."));
    let on = |branch: &str, commit| Start {
        branch: branch.to_owned(),
        commit,
        rule: no_access.clone(),
    };
    if repository.empty {
        return Ok(on(branch, None));
    }
    if let Some(found) = lookup::if_found(lookup::branch(cx, name, branch).await)? {
        if given.base.is_some() {
            cx.warn(format!("`{branch}` exists already, so `base` is not used."));
        }
        let mut start = on(branch, Some(found.commit.id));
        if found.user_can_push {
            start.rule = None;
        } else if found.protected && start.rule.is_none() {
            start.rule = Some(format!(
                "`{branch}` is protected from this user's pushes, unless its rule exempts the file. Write to a new branch, and open a pull request."
            ));
        }
        return Ok(start);
    }
    if lookup::if_found(lookup::named_commit(cx, name, branch).await)?.is_some() {
        cx.refuse(format!("`{branch}` names a tag or a commit, and a new branch of that name would be ambiguous. Choose another name."))?;
    }
    if let Some(other) = lookup::clashing_branch(cx, name, branch).await? {
        cx.refuse(format!("Git cannot have a branch `{branch}` beside `{other}`: one name would be a folder of the other. Choose another name."))?;
    }
    let base = lookup::branch_name(given.base.as_ref().unwrap_or(&repository.default_branch));
    match lookup::if_found(lookup::branch(cx, name, base).await)? {
        Some(found) => Ok(on(base, Some(found.commit.id))),
        None => Err(Failure::not_found(format!(
            "`{name}` has no branch `{base}` to make `{branch}` from. `base` must be a branch, not a tag or a commit."
        ))),
    }
}

async fn current_file(
    cx: &Context<'_>,
    given: &ForgejoFileWrite,
    start: &Start,
) -> Result<Option<wire::Entry>> {
    let Some(commit) = &start.commit else {
        return Ok(None);
    };
    let found = contents::at(cx, &given.repository, &given.path, Some(commit)).await;
    let kind = match lookup::if_found(found)? {
        None => return Ok(None),
        Some(wire::Contents::One(entry)) if entry.kind == "file" => return Ok(Some(*entry)),
        Some(wire::Contents::One(entry)) => entry.kind,
        Some(wire::Contents::Directory(_)) => "directory".to_owned(),
    };
    let why = format!("`{}` is a {kind}, not a file.", given.path);
    Err(Failure::refused(why))
}

/// The refusals leave the present SHA out: it is the proof of having read the file.
fn check_sha(
    cx: &Context<'_>,
    given: &ForgejoFileWrite,
    start: &Start,
    current: Option<&wire::Entry>,
) -> Result<()> {
    let place = format!("`{}` on `{}`", given.path, start.branch);
    cx.refuse(match (current, &given.sha) {
        (Some(_), None) => format!("{place} exists. To replace it, read it with forgejo_repo_contents and pass its `sha`."),
        (Some(file), Some(sha)) if file.sha != *sha => format!("{place} has changed since `sha` was read, or that is another file's or a commit's. Read it again with forgejo_repo_contents, and redo the edit."),
        (None, Some(_)) => format!("{place} does not exist, so there is nothing to replace. To create it, leave `sha` out."),
        _ => return Ok(()),
    })
}

fn check_content(
    cx: &Context<'_>,
    given: &ForgejoFileWrite,
    before: Option<Decoded>,
) -> Result<()> {
    let (path, after) = (&given.path, &given.content);
    let before = match before {
        Some(Decoded::Utf8(text)) => text,
        Some(Decoded::Lossy(text)) if after.contains(char::REPLACEMENT_CHARACTER) => {
            cx.refuse(format!("`{path}` is not UTF-8, and `content` still has U+FFFD for the letters that could not be read. Writing it would lose them."))?;
            text
        }
        Some(Decoded::Utf16(text) | Decoded::Lossy(text)) => {
            cx.warn(format!("This changes the encoding of `{path}` to UTF-8."));
            text
        }
        Some(Decoded::Binary) | None => {
            cx.warn(format!("This replaces a binary or very large `{path}`."));
            return Ok(());
        }
    };
    if before.contains("\r\n") && after.contains('\n') && !after.contains("\r\n") {
        cx.warn(format!(
            "This changes the line ends of `{path}` from CRLF to LF."
        ));
    }
    let (had, has) = (before.lines().count(), after.lines().count());
    if had >= LONG_FILE_LINES && has < had / 2 {
        cx.warn(format!("This cuts `{path}` from {had} lines to {has}. `content` replaces the whole file, not the part that was read."));
    }
    cx.preview(&before.into(), &after.as_str().into());
    Ok(())
}
