//! Submitting a review.

use std::collections::HashMap;

use forgeline_delivery::model::diff::{FileChange, Hunk};
use forgeline_sdk::forgejo::types::{CreatePullReviewComment, CreatePullReviewOptions};

use schemars::JsonSchema;
use serde::Serialize;

use super::{diff, foresight, lookup, reviews, unless_empty, wire};
use crate::{
    context::Context,
    expanded::arguments::{ForgejoPrReview, ReviewComment},
    failure::{Failure, Result},
    functions::question::listed,
};

const MAX_RANGES_NAMED: usize = 12;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Reviewed {
    ok: bool,
    id: i64,
    /// approved, changes_requested or commented.
    state: String,
    /// The commit that it is about.
    commit_sha: Option<String>,
    comments: i64,
    url: Option<String>,
}

pub(crate) async fn submit(cx: &Context<'_>, given: ForgejoPrReview) -> Result<Reviewed> {
    let (name, comments) = (&given.repository, given.comments.as_deref().unwrap_or(&[]));
    // Any other spelling makes a pending review that nobody else sees.
    let (event, expected, is_complete) = match given.event.as_str() {
        "approve" => ("APPROVED", "approved", true),
        "request_changes" => ("REQUEST_CHANGES", "changes_requested", false),
        _ => ("COMMENT", "commented", !comments.is_empty()),
    };
    if !is_complete && given.body.is_none() {
        let event = &given.event;
        let mistake = format!("`body` is required with `{event}`. Nothing was sent.");
        return Err(Failure::usage(mistake));
    }
    let pull = lookup::pull(cx, name, given.number).await?;
    check(cx, &given, &pull).await?;
    if !comments.is_empty() {
        let paths = comments.iter().map(|comment| (comment.path.as_str(), None));
        let mut files = CommentedFiles(paths.collect());
        let diff = diff::download_pull(cx, name, given.number).await?;
        let outline = diff::walk(diff, &mut files).await?;
        for misplaced in comments
            .iter()
            .filter_map(|one| misplaced(one, &files, &outline))
        {
            cx.refuse(misplaced)?;
        }
    }

    let placed = |comment: &ReviewComment| CreatePullReviewComment {
        path: Some(comment.path.clone()),
        body: Some(comment.body.clone()),
        old_position: (comment.side == "old").then_some(comment.line),
        new_position: (comment.side != "old").then_some(comment.line),
        ..Default::default()
    };
    let body = CreatePullReviewOptions {
        event: Some(event.to_owned()),
        body: given.body.clone(),
        commit_id: Some(pull.head.sha.clone()),
        comments: (!comments.is_empty()).then(|| comments.iter().map(placed).collect()),
        ..Default::default()
    };
    let request = in_repository!(cx, name, repo_create_pull_review).index(given.number);
    let review = request.body(body).send().await?.decode().await?;
    let (state, kept) = (reviews::state(&review), review.comments_count.unwrap_or(0));
    if state != expected {
        cx.warn(format!("Forgejo saved the review as `{state}`."));
    }
    if usize::try_from(kept) != Ok(comments.len()) {
        cx.warn(format!(
            "The review has {kept} comments on lines, where {} were given. Forgejo adds those of your pending review.",
            comments.len()
        ));
    }
    Ok(Reviewed {
        ok: state == expected,
        id: review.id,
        state: state.to_owned(),
        commit_sha: unless_empty(review.commit_id),
        comments: kept,
        url: unless_empty(review.html_url),
    })
}

async fn check(cx: &Context<'_>, given: &ForgejoPrReview, pull: &wire::Pull) -> Result<()> {
    let (number, is_verdict) = (given.number, given.event != "comment");
    if let Some(repository) = &pull.base.repo {
        foresight::refuse_archived(cx, repository)?;
    }
    if is_verdict && pull.state() != "open" {
        let state = pull.state();
        cx.refuse(format!(
            "Pull request {number} is {state}, so it takes only a `comment`."
        ))?;
    }
    if let Some(why) = (given.head_sha.as_ref()).and_then(|seen| pull.moved_from(seen)) {
        cx.refuse(why)?;
    }
    if is_verdict && cx.is_dry_run() {
        let login = foresight::checked(cx, "the caller", lookup::own_login(cx).await).flatten();
        if login == Some(pull.issue.author.name()) {
            cx.refuse("On your own pull request you can only `comment`.")?;
        }
    }
    Ok(())
}

/// By path, the hunks of each file that has a comment. `None` while the diff has not shown the file.
struct CommentedFiles<'a>(HashMap<&'a str, Option<Vec<Hunk>>>);

impl CommentedFiles<'_> {
    fn hunks_of(&mut self, file: &FileChange) -> Option<&mut Vec<Hunk>> {
        Some(self.0.get_mut(file.path.as_str())?.get_or_insert_default())
    }
}

impl diff::Visitor for CommentedFiles<'_> {
    fn hunk(&mut self, file: &FileChange, hunk: Hunk) {
        if let Some(hunks) = self.hunks_of(file) {
            hunks.push(hunk);
        }
    }

    fn file_ended(&mut self, file: FileChange) {
        self.hunks_of(&file);
    }
}

/// Forgejo stores a comment on any line, and shows it only where the diff has that line.
fn misplaced(
    comment: &ReviewComment,
    files: &CommentedFiles<'_>,
    diff: &diff::Outline,
) -> Option<String> {
    let (path, line, side) = (&comment.path, comment.line, &comment.side);
    let Some(Some(hunks)) = files.0.get(path.as_str()) else {
        let changed = diff.quoted_paths();
        return Some(format!(
            "A comment is on `{path}`, which is not changed. The changes are in {changed}."
        ));
    };
    let shown = (hunks.iter()).map(|[old, new]| if side == "old" { old } else { new });
    if shown.clone().any(|lines| lines.contains(&line)) {
        return None;
    }
    let ranges = shown.filter(|lines| !lines.is_empty());
    let ranges = ranges.map(|lines| format!("{}-{}", lines.start, lines.end - 1));
    let shown = unless_empty(listed(ranges, MAX_RANGES_NAMED));
    Some(format!(
        "A comment is on line {line} of the {side} `{path}`, of which the diff shows {}. Move it there, or into `body`.",
        shown.as_deref().unwrap_or("no line")
    ))
}
