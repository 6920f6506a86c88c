//! What differs between two runs. It goes by the revisions that each built: GoCD's own comparison
//! lists old commits for equal runs, and cannot show a step back.

use std::sync::Arc;

use super::{Held, Lineage, identity, settle::settle};
use crate::{
    Failure, Reader, Repo, Result,
    change::{Change, attribute},
    in_parallel,
    model::{Material, Revision, Run, SeenCommit},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Only what is taken back. `added` is left empty if nothing is.
    Removals,
    /// Changes as their commits came and went, without copies of what both runs have.
    Commits,
    /// Changes as they take effect: net of reverts.
    Net,
}

/// A material whose revision differs. Without `from` it is new, and without `to` it is gone.
#[derive(Clone, Debug)]
pub struct Moved {
    pub from: Option<Revision>,
    pub to: Option<Revision>,
    /// The upstream run that has this material.
    pub via: Option<String>,
}

#[derive(Default)]
pub struct Difference {
    pub materials: Vec<Moved>,
    /// Newest first within each material.
    pub added: Vec<Change>,
    /// What the first run had and the second lacks: by a rollback, a force-push or a revert.
    pub removed: Vec<Change>,
    /// Changes that came between the two runs, and were reverted again.
    pub cancelled: Vec<Change>,
    /// Whether there may be changes beyond these.
    pub is_partial: bool,
}

impl Difference {
    pub async fn between(reader: &Reader, from: &Arc<Run>, to: &Arc<Run>, detail: Detail) -> Self {
        let own = |run: &Run, other: &Run| -> Vec<Revision> {
            let is_shared = |own: &&Revision| other.revisions.iter().any(|it| it.is(own));
            run.revisions
                .iter()
                .filter(|it| !is_shared(it))
                .cloned()
                .collect()
        };
        let (old, new) = (own(from, to), own(to, from));
        let (old, new) = tokio::join!(
            Lineage::from_revisions(reader, from, &old, &|_| true),
            Lineage::from_revisions(reader, to, &new, &|_| true)
        );
        let is_partial = old.has_gaps || new.has_gaps;
        let mut materials = pair(reader, old.held, new.held).await;
        // What lies behind a run that was not read only looks added or dropped.
        materials.retain(|it| !is_partial || it.via.is_none() || it.revisions().is_some());

        let ranges = materials.iter().filter_map(|moved| {
            let (from, to) = moved.revisions()?;
            let is_upstream = matches!(to.material, Material::Upstream { .. });
            (!is_upstream).then_some((from, to, &moved.via))
        });
        let ranges: Vec<_> = ranges.collect();
        let parts =
            (ranges.iter()).map(|(from, to, _)| Box::pin(commits(reader, from, to, detail)));
        let parts = in_parallel(parts).await;
        let mut whole = Self {
            is_partial,
            ..Self::default()
        };
        for (part, (_, _, via)) in parts.into_iter().zip(ranges) {
            whole.is_partial |= part.is_partial;
            for (all, more) in [
                (&mut whole.added, part.added),
                (&mut whole.removed, part.removed),
                (&mut whole.cancelled, part.cancelled),
            ] {
                for change in more {
                    if !all.iter().any(|other| other.is(&change)) {
                        let via = via.clone();
                        all.push(Change { via, ..change });
                    }
                }
            }
        }
        Self { materials, ..whole }
    }

    /// What going from the first run to the second loses without anyone having meant to: a revert is a step forward.
    pub fn steps_back(&self) -> impl Iterator<Item = &Change> {
        (self.removed.iter()).filter(|change| change.reverted_by.is_none())
    }
}

impl Moved {
    /// A run's own materials, for when there is no run to compare it with.
    pub fn all_of(run: &Run) -> Vec<Self> {
        let new = |revision: &Revision| Self {
            from: None,
            to: Some(revision.clone()),
            via: None,
        };
        run.revisions.iter().map(new).collect()
    }

    pub fn material(&self) -> Option<&Material> {
        Some(&self.to.as_ref().or(self.from.as_ref())?.material)
    }

    fn revisions(&self) -> Option<(&Revision, &Revision)> {
        self.from.as_ref().zip(self.to.as_ref())
    }
}

/// Matches the revisions of two lineages, ever more loosely: a material may have had its URL or branch
/// edited, or may now come through another pipeline.
async fn pair(reader: &Reader, old: Vec<Held>, new: Vec<Held>) -> Vec<Moved> {
    let identity = |held: &Held| identity(reader, &held.revision.material);
    let same_taker = |a: &Held, b: &Held| a.run.name.eq_ignore_ascii_case(&b.run.name);
    let same_slot = |a: &Held, b: &Held| same_taker(a, b) && identity(a) == identity(b);
    type Test<'a> = &'a (dyn Fn(&Held, &Held) -> bool + Sync);
    let tests: [Test<'_>; 5] = [
        &|a, b| same_taker(a, b) && a.revision.is(&b.revision),
        &same_slot,
        &|a, b| same_taker(a, b) && identity(a).0 == identity(b).0,
        &|a, b| identity(a) == identity(b),
        &|a, b| identity(a).0 == identity(b).0,
    ];
    let mut left: Vec<&Held> = old.iter().collect();
    let mut pairs: Vec<(Option<&Held>, Option<&Held>)> =
        new.iter().map(|held| (None, Some(held))).collect();
    for (round, is_pair) in tests.into_iter().enumerate() {
        let unpaired = pairs.iter().filter(|(old, _)| old.is_none());
        let mut unpaired: Vec<&Held> = unpaired.filter_map(|(_, new)| *new).collect();
        if round == 2 && !left.is_empty() && !unpaired.is_empty() {
            unpaired.extend(&left);
            learn_renames(reader, unpaired).await;
        }
        for (old, new) in pairs.iter_mut().filter(|(old, _)| old.is_none()) {
            let found = (left.iter()).position(|old| new.is_some_and(|new| is_pair(old, new)));
            *old = found.map(|position| left.remove(position));
        }
    }
    pairs.extend(left.into_iter().map(|held| (Some(held), None)));

    let mut moved: Vec<Moved> = Vec::new();
    for (from, to) in pairs {
        // A lineage that mixes two runs of one pipeline has a slot twice, and the other only once.
        let from = from.or_else(|| old.iter().find(|it| to.is_some_and(|to| same_slot(it, to))));
        let to = to.or_else(|| {
            new.iter()
                .find(|it| from.is_some_and(|from| same_slot(it, from)))
        });
        let step = Moved {
            via: to.or(from).and_then(|held| held.via.clone()),
            from: from.map(|held| held.revision.clone()),
            to: to.map(|held| held.revision.clone()),
        };
        // With fan-in, several paths lead to one material.
        let ids = |it: &Moved| [&it.from, &it.to].map(|side| Some(side.as_ref()?.id.clone()));
        let [old_id, new_id] = ids(&step);
        if old_id != new_id && moved.iter().all(|known| ids(known) != ids(&step)) {
            moved.push(step);
        }
    }
    moved
}

/// Any read under a repository's former name teaches the reader its present one.
async fn learn_renames(reader: &Reader, unpaired: Vec<&Held>) {
    let name = |held: &Held| reader.name_of(&held.revision.material);
    let is_alone = |held: &Held| unpaired.iter().filter(|it| name(it) == name(held)).count() == 1;
    let mut alone = Vec::new();
    for held in unpaired.iter().filter(|held| is_alone(held)) {
        let repo = reader.repo_of(&held.revision.material).ok();
        alone.extend(repo.map(|repo| (repo, &held.revision.id)));
    }
    let found = in_parallel(alone.iter().map(|(repo, sha)| repo.commit(sha))).await;
    for ((repo, _), found) in alone.iter().zip(found) {
        reader
            .gaps
            .ok(format!("Whether {} was renamed", repo.name()), found);
    }
}

async fn commits(reader: &Reader, from: &Revision, to: &Revision, detail: Detail) -> Difference {
    // Only one of the two addresses need be known for the forge's.
    let repo = (reader.repo_of(&to.material)).or_else(|_| reader.repo_of(&from.material));
    let from_forge = async { on_forge(&repo?, &from.id, &to.id, detail).await }.await;
    let name = reader.name_of(&to.material);
    let subject = match detail {
        Detail::Removals => {
            format!("Whether {name} was rewritten, which GoCD's list does not show")
        }
        _ => format!(
            "Pull requests and changed files of {name}, whose commits are as GoCD lists them"
        ),
    };
    if let Some(difference) = reader.gaps.ok(subject, from_forge) {
        return difference;
    }
    let in_gocd = in_gocd(reader, &name, from, to).await;
    let in_gocd = reader.gaps.ok(format!("The commits of {name}"), in_gocd);
    in_gocd.unwrap_or(Difference {
        is_partial: true,
        ..Difference::default()
    })
}

async fn on_forge(repo: &Repo<'_>, from: &str, to: &str, detail: Detail) -> Result<Difference> {
    if detail == Detail::Removals && repo.contains(to, from).await? {
        return Ok(Difference::default());
    }
    let added = repo.range(from, to).await?;
    let mut parents = added.commits.iter().flat_map(|commit| &commit.parents);
    let removed = match parents.any(|parent| parent == from) {
        true => None,
        false => Some(repo.range(to, from).await?),
    };
    let unread = added.unread + removed.as_ref().map_or(0, |range| range.unread);
    if unread > 0 {
        let subject = format!(
            "The oldest {unread} commits of {} in this range",
            repo.name()
        );
        (repo.reader.gaps).note(subject, "compare runs that are closer together.");
    }
    let removed = removed.map(|range| range.commits).unwrap_or_default();
    let (added, removed) = tokio::join!(
        attribute(repo, from, &added.commits),
        attribute(repo, to, &removed)
    );
    let mut difference = Difference {
        added,
        removed,
        is_partial: unread > 0,
        ..Difference::default()
    };
    settle(repo, from, to, detail, &mut difference).await;
    Ok(difference)
}

/// Goes by the order in which GoCD saw the commits. An edited URL starts a new record, in which a
/// revision that a trigger chose comes last however old it is; so the former record is asked first.
async fn in_gocd(
    reader: &Reader,
    name: &str,
    from: &Revision,
    to: &Revision,
) -> Result<Difference> {
    let positions = |commits: &[SeenCommit]| {
        let position = |of: &Revision| commits.iter().position(|it| it.id == of.id);
        position(from).zip(position(to))
    };
    for fingerprint in [&from.fingerprint, &to.fingerprint] {
        let is_enough = |commits: &[SeenCommit]| positions(commits).is_some();
        let commits = match reader.seen_commits(fingerprint, &is_enough).await {
            // GoCD forgets a material that no pipeline is configured with.
            Err(failure) if failure.is(forgeline_sdk::ErrorKind::NotFound) => continue,
            commits => commits?,
        };
        let Some((old, new)) = positions(&commits) else {
            continue;
        };
        let changes = |range: std::ops::Range<usize>| {
            let commits = commits.get(range).unwrap_or_default().iter();
            commits.map(|it| Change::of_seen(name, it)).collect()
        };
        return Ok(Difference {
            added: changes(new..old),
            removed: changes(old..new),
            ..Difference::default()
        });
    }
    Err(Failure::not_found(
        "GoCD's recent record of the material lacks one of the two revisions.",
    ))
}
