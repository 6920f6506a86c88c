//! The diff of a commit or a pull request, in pages that end with a file where they can.

mod walk;
mod window;

use forgeline_delivery::model::diff::FileStatus;
use forgeline_sdk::ByteStream;
use schemars::JsonSchema;
use serde::Serialize;

pub(super) use self::walk::{Outline, Visitor, walk};
use self::window::Window;
use super::{
    commits::Commit,
    excerpt::{self, Place},
    lookup, unless_empty,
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
    let (diff, room) = (reply.into_stream(), excerpt::room(cx, &commit));
    let page = page(cx, diff, given.path, given.names_only, room).await?;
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
    let diff = download_pull(cx, name, number).await?;
    let room = excerpt::room(cx, &head_sha);
    let page = page(cx, diff, given.path, given.names_only, room).await?;
    Ok(PullDiff { head_sha, page })
}

pub(super) async fn download_pull(
    cx: &Context<'_>,
    name: &Repository,
    number: i64,
) -> Result<ByteStream> {
    let request = in_repository!(cx, name, repo_download_pull_diff_or_patch);
    let reply = request.index(number).diff_type("diff").send().await?;
    Ok(reply.into_stream())
}

async fn page(
    cx: &Context<'_>,
    diff: ByteStream,
    path: Option<String>,
    names_only: bool,
    mut room: usize,
) -> Result<Page> {
    let start = (cx.position::<Place>()?).map_or((0, 0), |place| (place.item, place.byte));
    let mut window = Window::new(unless_empty(path), names_only, start, room);
    let outline = walk(diff, &mut window).await?;
    if let Some(path) = (window.path).filter(|_| window.totals.files == 0 && outline.file_count > 0)
    {
        return Err(Failure::not_found(format!(
            "Nothing at `{path}` is changed. The changes are in {}.",
            outline.quoted_paths()
        )));
    }
    let place = Place::in_text_with(cx, outline.digest)?;
    if window.is_start_past_end {
        return Err(Cursor::unreadable());
    }
    cx.total(window.totals.files as u64);
    let (mut files, mut text, mut given_bytes) = (Vec::new(), String::new(), place.byte);
    for ((file, rest), index) in window.kept.iter().zip(place.item..) {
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
        additions: window.totals.additions,
        deletions: window.totals.deletions,
        files,
        diff: (!names_only).then_some(text),
    })
}
