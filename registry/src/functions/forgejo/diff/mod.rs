//! The diff of a commit or a pull request, in pages that end with a file where they can.

use forgeline_delivery::model::diff::{self, FileDiff, FileStatus};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    commits::Commit,
    excerpt::{self, Place},
    lookup, quoted, unless_empty,
};
use crate::{
    answer::size_of,
    context::Context,
    cursor::Cursor,
    expanded::arguments::{ForgejoCommitDiff, ForgejoPrDiff},
    failure::{Failure, Result, clipped},
    input::Repository,
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct CommitDiff {
    #[serde(flatten)]
    commit: Commit,
    #[serde(flatten)]
    page: Page,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct PullDiff {
    /// The commit that the diff leads to.
    head_sha: String,
    #[serde(flatten)]
    page: Page,
}

#[derive(Serialize, JsonSchema)]
struct Page {
    /// Lines added, on all pages.
    additions: usize,
    deletions: usize,
    /// Those on this page; `total` counts all.
    files: Vec<File>,
    /// Their unified diff.
    diff: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct File {
    path: String,
    previous_path: Option<String>,
    #[schemars(with = "StatusSchema")]
    status: FileStatus,
    additions: usize,
    deletions: usize,
    binary: Option<bool>,
    /// Its diff spans several pages.
    partial: Option<bool>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "lowercase")]
#[expect(dead_code, reason = "it only describes `FileStatus`")]
enum StatusSchema {
    Added,
    Modified,
    Deleted,
    Renamed,
    Copied,
}

pub(crate) async fn of_commit(cx: &Context<'_>, given: ForgejoCommitDiff) -> Result<CommitDiff> {
    let name = &given.repository;
    let mut commit = Commit::from(lookup::commit(cx, name, &given.r#ref).await?);
    if commit.message.len() > cx.bound / 4 {
        commit.message = clipped(&commit.message, cx.bound / 4);
        cx.warn("The message is cut; forgejo_repo_commits gives it.");
    }
    let request = in_repository!(cx, name, repo_download_commit_diff_or_patch);
    let reply = request.sha(&commit.sha).diff_type("diff").send().await?;
    let (diff, room) = (reply.text().await?, excerpt::room(cx, &commit));
    let page = page(cx, &diff, given.path, given.names_only, room)?;
    Ok(CommitDiff { commit, page })
}

pub(crate) async fn of_pull(cx: &Context<'_>, given: ForgejoPrDiff) -> Result<PullDiff> {
    let (name, number) = (&given.repository, given.number);
    let tip = lookup::pull(cx, name, number).await?.head.sha;
    // The diff follows this ref, which trails the branch after a push. It is read before the diff,
    // so that a merge pinned to it can never take in more than was shown.
    let head_sha = lookup::commit(cx, name, &format!("refs/pull/{number}/head"))
        .await?
        .sha;
    if head_sha != tip && !tip.is_empty() {
        cx.warn(format!("The branch has moved on to {tip}, which this diff does not show. If the pull request is open, read it again shortly."));
    }
    let diff = text_of_pull(cx, name, number).await?;
    let room = excerpt::room(cx, &head_sha);
    let page = page(cx, &diff, given.path, given.names_only, room)?;
    Ok(PullDiff { head_sha, page })
}

pub(super) async fn text_of_pull(
    cx: &Context<'_>,
    name: &Repository,
    number: i64,
) -> Result<String> {
    let request = in_repository!(cx, name, repo_download_pull_diff_or_patch);
    let reply = request.index(number).diff_type("diff").send().await?;
    Ok(reply.text().await?)
}

fn chosen(diff: &str, path: Option<String>) -> Result<Vec<FileDiff<'_>>> {
    let mut files = diff::files(diff);
    if files.is_empty() && !diff.trim().is_empty() && !diff.starts_with("commit ") {
        return Err(Failure::bad_reply("it is not a diff"));
    }
    let Some(path) = unless_empty(path).filter(|_| !files.is_empty()) else {
        return Ok(files);
    };
    if !files.iter().any(|file| file.is_at(&path)) {
        return Err(Failure::not_found(format!(
            "Nothing at `{path}` is changed. The changes are in {}.",
            quoted(files.iter().map(|file| &file.path))
        )));
    }
    files.retain(|file| file.is_at(&path));
    Ok(files)
}

fn page(
    cx: &Context<'_>,
    diff: &str,
    path: Option<String>,
    names_only: bool,
    mut room: usize,
) -> Result<Page> {
    let (all, place) = (chosen(diff, path)?, Place::within(cx, diff)?);
    cx.total(all.len() as u64);
    let (mut files, mut text, mut given_bytes) = (Vec::new(), String::new(), place.byte);
    for (index, file) in all.iter().enumerate().skip(place.item) {
        let rest = match names_only {
            true => "",
            false => (file.text.get(given_bytes..)).ok_or_else(Cursor::unreadable)?,
        };
        let mut listed = File {
            path: file.path.clone(),
            previous_path: file.previous_path.clone(),
            status: file.status,
            additions: file.additions,
            deletions: file.deletions,
            binary: file.is_binary.then_some(true),
            partial: Some(true),
        };
        let left = room.checked_sub(size_of(&listed) + 1);
        let part = excerpt::fitting(rest, left.unwrap_or(room));
        let is_cut = part.len() < rest.len();
        if !files.is_empty() && (is_cut || left.is_none()) {
            place.go_on_at(cx, index, 0);
            break;
        }
        listed.partial = (is_cut || given_bytes > 0).then_some(true);
        files.push(listed);
        text.push_str(part);
        if is_cut {
            place.go_on_at(cx, index, given_bytes + part.len());
            break;
        }
        (room, given_bytes) = (left.unwrap_or(0).saturating_sub(excerpt::cost(part)), 0);
    }
    Ok(Page {
        additions: all.iter().map(|file| file.additions).sum(),
        deletions: all.iter().map(|file| file.deletions).sum(),
        files,
        diff: (!names_only).then_some(text),
    })
}
