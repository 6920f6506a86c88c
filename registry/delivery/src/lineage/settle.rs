//! Turns a difference in commits into one in changes. A cherry-pick is on both sides of it, and a
//! revert moves a change that is on neither.

use std::{collections::HashMap, iter::successors};

use super::{Detail, Difference};
use crate::{
    Repo, Result,
    change::{Change, Presence, Subject, Tracker},
    in_parallel,
    model::{Commit, reverted_shas},
};

/// Each costs a request, and one that may be a revert or a copy costs several.
const MAX_EXAMINED: usize = 20;
/// How far back on a file a revert's target is looked for.
const MAX_TARGETS: usize = 4;

pub(super) async fn settle(
    repo: &Repo<'_>,
    from: &str,
    to: &str,
    detail: Detail,
    difference: &mut Difference,
) {
    let Difference { added, removed, .. } = &*difference;
    let subject = format!("Which changes of {} are reverts or copies", repo.name());
    let shares_file = |a: &Change, b: &Change| {
        let mut files = a.files.iter().flatten();
        files.any(|file| b.files.iter().flatten().any(|other| other == file))
    };
    let copies = (removed.iter()).filter(|old| added.iter().any(|new| shares_file(old, new)));
    // Once a release branch is merged back, a backport can be on one side and its original on both.
    let backports = added.iter().chain(removed).filter(|it| says_copy(it));
    // And then its original can be on one side, and the backport on both.
    let merged_in = match removed.is_empty() {
        true => merged_in(repo, from, to).await,
        false => Ok(Vec::new()),
    };
    let merged_in = repo.reader.gaps.ok(&subject, merged_in).unwrap_or_default();
    let originals = added
        .iter()
        .filter(|new| merged_in.iter().any(|old| shares_file(old, new)));
    let mut subjects: Vec<Subject> = Vec::new();
    for change in copies.chain(backports).chain(originals) {
        if !subjects.iter().any(|it| it.change.is(change)) {
            subjects.push(Subject::of(change.clone()));
        }
    }

    let mut suspects: Vec<&Change> = added.iter().chain(removed).collect();
    suspects.retain(|_| detail != Detail::Commits);
    suspects.retain(|change| change.commits.iter().any(|it| !it.old_files.is_empty()));
    suspects.sort_by_key(|change| !says_revert(change));
    let is_cut = subjects.len() > MAX_EXAMINED
        || suspects.get(MAX_EXAMINED).is_some_and(|it| says_revert(it));
    if is_cut {
        (repo.reader.gaps).note(&subject, format!("one call examines {MAX_EXAMINED}."));
    }
    subjects.truncate(MAX_EXAMINED);
    suspects.truncate(MAX_EXAMINED);
    let known: Vec<&Change> = added.iter().chain(removed).collect();
    let targets = in_parallel(suspects.iter().map(|it| targets(repo, it, &known))).await;
    for found in targets {
        for target in repo.reader.gaps.ok(&subject, found).unwrap_or_default() {
            if !subjects.iter().any(|it| it.change.is(&target.change)) {
                subjects.push(target);
            }
        }
    }

    let found = subjects
        .into_iter()
        .map(|subject| sides(repo, subject, from, to));
    let mut found = in_parallel(found).await;
    // A change and its copy are listed once, as the commit that `to` has.
    found.sort_by_key(|(_, _, after)| matches!(after, Presence::Copied(_)));
    for (change, before, after) in found {
        // A change that came and went is still of interest there; one that was there all along is not.
        if detail != Detail::Commits || (before.has() && after.has()) {
            difference.place(change, before, after);
        }
    }
}

/// Where `from` is not on the line of first parents that leads to `to`: what it has beside that line.
async fn merged_in(repo: &Repo<'_>, from: &str, to: &str) -> Result<Vec<Change>> {
    let added = repo.range(from, to).await?;
    let parents = added
        .commits
        .iter()
        .filter_map(|it| Some((&*it.sha, &**it.parents.first()?)));
    let parents: HashMap<&str, &str> = parents.collect();
    let line = successors(Some(to), |sha| parents.get(sha).copied());
    match line.take(parents.len() + 1).last() {
        Some(fork) if fork != from && fork != to && added.unread == 0 => {
            let beside = repo.range(fork, from).await?.commits;
            Ok(beside.iter().map(|it| Change::of_commit("", it)).collect())
        }
        _ => Ok(Vec::new()),
    }
}

async fn sides(
    repo: &Repo<'_>,
    subject: Subject,
    from: &str,
    to: &str,
) -> (Change, Presence, Presence) {
    let tracker = Tracker::new(repo.clone(), subject);
    let (before, after) = tokio::join!(tracker.in_revision(from), tracker.in_revision(to));
    let files = tracker.content().await.map(|patch| patch.files());
    let change = tracker.subject.change;
    (
        Change {
            files: files.or(change.files),
            ..change
        },
        before,
        after,
    )
}

fn says_revert(change: &Change) -> bool {
    says(change, "revert")
}

fn says_copy(change: &Change) -> bool {
    says(change, "backport") || says(change, "cherry picked from")
}

fn says(change: &Change, words: &str) -> bool {
    let mut texts = change
        .commits
        .iter()
        .map(|it| &it.message)
        .chain([&change.title]);
    texts.any(|text| text.to_lowercase().contains(words))
}

/// The changes that this one may take back, or bring back: those that its messages name, and those
/// before it that touch no file that it leaves alone.
async fn targets(repo: &Repo<'_>, change: &Change, known: &[&Change]) -> Result<Vec<Subject>> {
    let own = || change.commits.iter().filter(|commit| !commit.is_merge());
    let Some((path, parent)) = own()
        .rev()
        .find_map(|it| it.old_files.first().zip(it.parents.first()))
    else {
        return Ok(Vec::new());
    };
    let files = change.files.as_deref().unwrap_or_default();
    let is_named = |commit: &Commit| {
        let mut named = own().flat_map(|it| reverted_shas(&it.message));
        named.any(|start| commit.sha.starts_with(start))
    };
    let history = repo.file_history(parent, None, path).await?.commits;
    let mut earlier: Vec<Commit> = (history.into_iter().filter(|it| !it.is_merge()))
        .filter(|it| is_named(it) || it.files.iter().all(|file| files.contains(file)))
        .collect();
    earlier.sort_by_key(|commit| !is_named(commit));
    earlier.truncate(MAX_TARGETS);
    if earlier.is_empty() {
        return Ok(Vec::new());
    }

    // Unless a message says so, only an edit that is the same or the inverse is worth following.
    let own_patch = match change.pull_request {
        Some(number) => repo.pull_patch(number).await?,
        None => repo.commit_patch(&change.commit).await?,
    };
    let edit = own_patch.edit(path);
    let patches = in_parallel(earlier.iter().map(|it| repo.commit_patch(&it.sha))).await;
    let mut subjects = Vec::new();
    for (commit, patch) in earlier.iter().zip(patches) {
        let other = patch?.edit(path);
        if says_revert(change) || other == edit || other == edit.inverse() {
            subjects.push(match known.iter().find(|it| it.has_commit(&commit.sha)) {
                Some(known) => Subject::of(Change::clone(known)),
                None => Subject::around(repo, commit).await?,
            });
        }
    }
    Ok(subjects)
}

impl Difference {
    /// Puts a change where its presence in the two runs says that it belongs.
    fn place(&mut self, change: Change, before: Presence, after: Presence) {
        let is_clear = |it: &Presence| !matches!(it, Presence::Unknown | Presence::InPart);
        if !is_clear(&before) || !is_clear(&after) {
            return;
        }
        let reverted_by = match &after {
            Presence::Reverted(by) => Some(by.clone()),
            _ => None,
        };
        let change = Change {
            reverted_by,
            ..change
        };
        let is_it = |other: &Change| {
            let is_copy =
                |it: &Presence| matches!(it, Presence::Copied(sha) if other.has_commit(sha));
            other.is(&change) || is_copy(&before) || is_copy(&after)
        };
        let was_added = self.added.iter().any(is_it);
        match (before.has(), after.has()) {
            (false, true) => {
                // Going back to before its revert, its own commit can be among those left behind.
                self.removed.retain(|it| !is_it(it));
                self.added.extend((!was_added).then_some(change));
            }
            (true, false) => {
                self.added.retain(|it| !is_it(it));
                match self.removed.iter_mut().find(|it| is_it(it)) {
                    Some(known) => known.reverted_by = change.reverted_by,
                    None => self.removed.push(change),
                }
            }
            (is_in_both, _) => {
                self.added.retain(|it| !is_it(it));
                self.removed.retain(|it| !is_it(it));
                self.cancelled
                    .extend((was_added && !is_in_both).then_some(change));
            }
        }
    }
}
