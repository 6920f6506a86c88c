//! What a commit builds on: its branch, and the files as the caller must have read them.

use super::{
    contents::{self, Decoded},
    foresight, lookup, wire,
};
use crate::{
    context::Context,
    failure::{Failure, Result},
    input::Repository,
};

/// One that may well have been read in part.
const LONG_FILE_LINES: usize = 100;

pub(super) struct Start {
    pub branch: String,
    /// `None` in an empty repository.
    pub commit: Option<String>,
    /// What is likely to stop the push. It has exceptions, so a real call lets Forgejo decide.
    pub rule: Option<String>,
}

pub(super) async fn of(
    cx: &Context<'_>,
    name: &Repository,
    branch: &str,
    base: Option<&String>,
) -> Result<Start> {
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
        if base.is_some() {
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
    let base = lookup::branch_name(base.unwrap_or(&repository.default_branch));
    match lookup::if_found(lookup::branch(cx, name, base).await)? {
        Some(found) => Ok(on(base, Some(found.commit.id))),
        None => Err(Failure::not_found(format!(
            "`{name}` has no branch `{base}` to make `{branch}` from. `base` must be a branch, not a tag or a commit."
        ))),
    }
}

impl Start {
    pub async fn file(
        &self,
        cx: &Context<'_>,
        name: &Repository,
        path: &str,
    ) -> Result<Option<wire::Entry>> {
        let Some(commit) = &self.commit else {
            return Ok(None);
        };
        let kind = match lookup::if_found(contents::at(cx, name, path, Some(commit)).await)? {
            None => return Ok(None),
            Some(wire::Contents::One(entry)) if entry.kind == "file" => return Ok(Some(*entry)),
            Some(wire::Contents::One(entry)) => entry.kind,
            Some(wire::Contents::Directory(_)) => "directory".to_owned(),
        };
        Err(Failure::refused(format!(
            "`{path}` is a {kind}, not a file."
        )))
    }

    /// The refusals leave the present SHA out: it is the proof of having read the file.
    pub fn check_sha(
        &self,
        cx: &Context<'_>,
        path: &str,
        current: Option<&wire::Entry>,
        sha: Option<&String>,
    ) -> Result<()> {
        let place = format!("`{path}` on `{}`", self.branch);
        cx.refuse(match (current, sha) {
            (Some(_), None) => format!("{place} exists. To replace it, read it with forgejo_repo_contents and pass its `sha`."),
            (Some(file), Some(sha)) if file.sha != *sha => format!("{place} has changed since `sha` was read, or that is another file's or a commit's. Read it again with forgejo_repo_contents, and redo the edit."),
            (None, Some(_)) => format!("{place} does not exist, so there is nothing to replace. To create it, leave `sha` out."),
            _ => return Ok(()),
        })
    }

    /// Where a commit to `branch` goes, for a sentence.
    pub fn place(&self, branch: &str) -> String {
        match self.branch == branch {
            true if self.commit.is_some() => format!("the existing branch `{branch}`"),
            true => format!("`{branch}`"),
            false => format!("the new branch `{branch}`, made from `{}`", self.branch),
        }
    }
}

pub(super) fn check_path(path: &str) -> Result<()> {
    match path.is_empty()
        || path
            .split('/')
            .any(|part| part.eq_ignore_ascii_case(".git"))
    {
        true => Err(Failure::usage(
            "`path` must name a file outside `.git`. Nothing was sent.",
        )),
        false => Ok(()),
    }
}

/// The forge's API has no way to set a file's mode.
pub(super) fn warn_of_new_script(cx: &Context<'_>, path: &str, content: &str) {
    if content.starts_with("#!") || path.ends_with(".sh") {
        cx.warn(format!(
            "`{path}` is a new file, and so is not executable. Run it through its interpreter, such as `sh {path}`, or set its mode with git."
        ));
    }
}

/// Warns of what replacing a whole file is likely to do by mistake. Gives the old text, if it is text.
pub(super) fn check_content(
    cx: &Context<'_>,
    path: &str,
    before: Option<Decoded>,
    after: &str,
) -> Result<Option<String>> {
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
            return Ok(None);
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
    Ok(Some(before))
}
