//! A run contains a commit even after another has undone it. Only messages tell.

use super::{followed::Followed, subject::Found};
use crate::functions::change::{Repo, Run, modifications, short};

/// A commit that a run brought, whose message says that it takes another back.
struct Undo<'a> {
    run: &'a Run,
    sha: &'a str,
    subject: &'a str,
    /// The SHA that its message names.
    target: Option<&'a str>,
}

/// A sentence on the revert that still stands, if one does.
pub(super) async fn standing(
    repo: Repo<'_>,
    found: &Found,
    followed: &[Followed],
) -> Option<String> {
    let undos: Vec<Vec<Undo<'_>>> = followed.iter().map(undos).collect();
    let whole = found.commits();
    let mut parts = Vec::new();
    let is_of_another = |undo: &Undo<'_>| undo.target.is_some_and(|sha| !is_among(sha, &whole));
    if let Some(number) = found.subject.pull_request
        && undos.iter().flatten().any(is_of_another)
    {
        let what = "Whether a revert is of one of its commits";
        let commits = repo
            .reads
            .unchecked
            .ok(what, repo.pull_commits(number).await);
        parts.extend(commits.into_iter().flatten().map(|commit| commit.sha));
    }
    let own: Vec<&str> = whole
        .iter()
        .copied()
        .chain(parts.iter().map(String::as_str))
        .collect();
    let revert = undos
        .iter()
        .find_map(|undos| last_word(found, &own, undos))?;
    let is_of_part = parts.len() > 1 && is_of_another(revert);
    Some(format!(
        "By its message, {} reverts {}: {}/{} and later runs have both.",
        short(revert.sha),
        if is_of_part {
            "one of its commits"
        } else {
            "it"
        },
        revert.run.name,
        revert.run.counter
    ))
}

fn is_among(start: &str, commits: &[&str]) -> bool {
    commits.iter().any(|commit| commit.starts_with(start))
}

/// Oldest first.
fn undos(followed: &Followed) -> Vec<Undo<'_>> {
    let mut undos = Vec::new();
    for run in &followed.runs {
        undos.extend(modifications(run).filter_map(|commit| {
            let message = commit.comment.as_deref()?;
            let first = message.lines().next()?;
            let subject = first.strip_prefix("Merge pull request '").unwrap_or(first);
            let target = message
                .split_once("This reverts commit ")
                .and_then(|(_, rest)| {
                    let sha = rest
                        .split(|letter: char| !letter.is_ascii_hexdigit())
                        .next();
                    sha.filter(|sha| sha.len() >= 7)
                });
            let is_undo = target.is_some()
                || subject.starts_with("Revert ")
                || subject.starts_with("Reapply ");
            is_undo.then_some(Undo {
                run,
                sha: &commit.revision,
                subject,
                target,
            })
        }));
    }
    undos.reverse();
    undos
}

/// Titles repeat, so one counts only where the message names no commit.
fn last_word<'a>(found: &Found, own: &[&str], undos: &'a [Undo<'a>]) -> Option<&'a Undo<'a>> {
    let title = &found.subject.title;
    let numbered = (found.subject.pull_request).map(|number| format!("{title} (#{number})"));
    let quotes = |undo: &Undo<'_>, before: &str| {
        let mut titles = numbered.iter().chain([title]);
        titles.any(|title| undo.subject.starts_with(&format!("{before}\"{title}\"")))
    };
    let (mut revert, mut live): (Option<&Undo<'_>>, Vec<&str>) = (None, own.to_vec());
    for undo in undos {
        match revert {
            None if undo
                .target
                .map_or_else(|| quotes(undo, "Revert "), |sha| is_among(sha, &live)) =>
            {
                revert = Some(undo);
            }
            Some(earlier)
                if undo.target.is_some_and(|sha| earlier.sha.starts_with(sha))
                    || quotes(undo, "Revert \"Revert ")
                    || quotes(undo, "Reapply ") =>
            {
                revert = None;
                live.push(undo.sha);
            }
            _ => {}
        }
    }
    revert
}
