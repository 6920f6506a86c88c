//! Several files in one commit, each pinned to the blob that the caller read.

mod step;

use std::collections::HashSet;

use forgeline_macros::Narrow;
use forgeline_sdk::forgejo::types::ChangeFilesOptions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::step::Step;
use super::{foresight, lookup, start, wire};
use crate::{
    context::Context,
    expanded::arguments::{FileChange, ForgejoCommitFiles},
    failure::{Failure, Result},
    functions::{
        config_repo::{self, Proposal},
        question::{counted, in_parallel},
        repair::set_off,
    },
};

const MAX_FILES: usize = 100;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Committed {
    ok: bool,
    detail: String,
    branch: String,
    /// Absent when nothing had to change.
    commit_sha: Option<String>,
    files: Vec<File>,
}

#[derive(Serialize, JsonSchema)]
struct File {
    path: String,
    /// created, changed, moved or deleted.
    action: &'static str,
    /// Its blob SHA now, for the next write.
    sha: Option<String>,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::FilesResponse)]
struct Saved {
    commit: wire::Sha,
    /// A deleted one is null.
    files: Vec<Option<wire::Entry>>,
}

pub(crate) async fn commit(cx: &Context<'_>, given: ForgejoCommitFiles) -> Result<Committed> {
    let (name, branch) = (&given.repository, lookup::branch_name(&given.branch));
    check_paths(&given.files)?;
    given.files.iter().try_for_each(step::check_form)?;
    let start = start::of(cx, name, branch, given.base.as_ref()).await?;
    let is_new_branch = start.branch != branch;
    let found = in_parallel(
        given
            .files
            .iter()
            .map(|it| step::read(cx, name, &start, it)),
    )
    .await;
    let mut steps = Vec::new();
    for (change, current) in given.files.iter().zip(found) {
        steps.extend(Step::of(cx, &start, change, current?)?);
    }
    if steps.is_empty() {
        let detail = format!(
            "There is nothing to commit: `{}` has this content already.",
            start.branch
        );
        return match is_new_branch {
            true => Err(Failure::refused(detail)),
            false => Ok(Committed {
                ok: true,
                detail,
                branch: start.branch,
                commit_sha: None,
                files: Vec::new(),
            }),
        };
    }
    if cx.is_dry_run() {
        start.rule.iter().try_for_each(|rule| cx.refuse(rule))?;
        cx.preview_diff(steps.iter().map(Step::diff).collect());
        let edits = Vec::from_iter(steps.iter().flat_map(Step::edits));
        let paths = Vec::from_iter(edits.iter().map(|edit| edit.path.clone()));
        let proposal = Proposal::Edited(start.commit.clone(), edits);
        Box::pin(config_repo::foresee(
            cx,
            name,
            &start.branch,
            &paths,
            &proposal,
        ))
        .await;
    }
    set_off::of_push(cx, name, branch).await?;

    let body = ChangeFilesOptions {
        files: steps.iter().map(Step::operation).collect(),
        message: Some(given.message.clone()),
        branch: Some(start.branch.clone()),
        new_branch: is_new_branch.then(|| branch.to_owned()),
        ..Default::default()
    };
    let sent = in_repository!(cx, name, repo_change_files)
        .body(body)
        .send()
        .await;
    let reply = sent.map_err(|error| foresight::with_rule(error, start.rule.as_deref()))?;
    let saved: Saved = reply.read().await?;
    let file = |step: &Step| {
        let entry = saved.files.iter().flatten().find(|it| it.path == step.path);
        if entry
            .zip(step.after.as_ref())
            .is_some_and(|(entry, bytes)| entry.size != bytes.len() as u64)
        {
            cx.warn(format!("`{}` was stored in another size: .gitattributes may convert its line ends, or keep it in LFS.", step.path));
        }
        File {
            path: step.path.clone(),
            action: step.action(),
            sha: entry.map(|it| it.sha.clone()),
        }
    };
    Ok(Committed {
        ok: true,
        detail: format!(
            "Committed {} on {}.",
            counted(steps.len(), "file"),
            start.place(branch)
        ),
        branch: branch.to_owned(),
        files: steps.iter().map(file).collect(),
        commit_sha: Some(saved.commit.sha),
    })
}

/// Every change is checked against the commit before, so none may build on another.
fn check_paths(files: &[FileChange]) -> Result<()> {
    if !(1..=MAX_FILES).contains(&files.len()) {
        return Err(Failure::usage(format!(
            "`files` must hold 1 to {MAX_FILES} changes. Nothing was sent."
        )));
    }
    let paths = Vec::from_iter(files.iter().flat_map(|it| it.from.iter().chain([&it.path])));
    let mut seen = HashSet::new();
    for path in &paths {
        start::check_path(path)?;
        let is_folder = paths
            .iter()
            .any(|other| other.starts_with(&format!("{path}/")));
        if !seen.insert(path) || is_folder {
            return Err(Failure::usage(format!(
                "`{path}` is in `files` twice, or as another's folder. Name it once, with all its edits in `replace`. Nothing was sent."
            )));
        }
    }
    Ok(())
}
