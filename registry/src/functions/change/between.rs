//! What differs between two runs. It goes by the revisions that each built: GoCD's own comparison
//! lists old commits for equal runs, and cannot show a step back.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Change, Input, MOST_UPSTREAM_RUNS, Polled, Reads, Repo, Run, Source, attribute::attribute,
    inputs, polled,
};
use crate::{
    failure::{Failure, Result},
    functions::question::{counted, in_parallel},
};

/// A material whose revision differs. Without `from` it is new, and without `to` it is gone.
#[derive(Clone, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Moved {
    /// A repository, or an upstream pipeline.
    pub material: String,
    pub branch: Option<String>,
    /// Set where the first run built another branch.
    pub former_branch: Option<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    /// The upstream run that has this material.
    pub via: Option<String>,
}

impl Moved {
    pub fn branch_switch(&self) -> Option<String> {
        let (old, new) = self.former_branch.as_ref().zip(self.branch.as_ref())?;
        Some(format!(
            "the material {} went from the branch {old} to {new}",
            self.material
        ))
    }
}

#[derive(Default)]
pub(crate) struct Difference {
    pub materials: Vec<Moved>,
    /// Newest first within each material.
    pub added: Vec<Change>,
    /// What the first run had and the second lacks: a rollback, or a force push.
    pub removed: Vec<Change>,
    /// Whether there may be changes beyond these.
    pub is_partial: bool,
}

/// One material in both runs.
struct Step {
    from: Option<Input>,
    to: Option<Input>,
    via: Option<String>,
}

pub(crate) async fn between(reads: &Reads<'_>, from: &Run, to: &Run, files: bool) -> Difference {
    let mut difference = Difference::default();
    let (mut level, mut seen) = (steps(reads, from, to, None), HashSet::new());
    let mut commit_steps = Vec::new();
    while !level.is_empty() {
        let mut upstream = Vec::new();
        for step in level {
            let moved = step.moved(reads);
            // With fan-in, several paths lead to one material.
            if !seen.insert((moved.material.clone(), moved.from.clone(), moved.to.clone())) {
                continue;
            }
            difference.materials.push(moved);
            if let (Some(from), Some(to)) = (step.from, step.to) {
                match to.source {
                    Source::Upstream { .. } => upstream.push((from, to)),
                    _ => commit_steps.push((from, to, step.via)),
                }
            }
        }
        if !upstream.is_empty() && seen.len() - commit_steps.len() > MOST_UPSTREAM_RUNS {
            reads.unchecked.note(format!(
                "Changes further upstream: one call follows {MOST_UPSTREAM_RUNS} pipelines."
            ));
            difference.is_partial = true;
            break;
        }
        let above = in_parallel(upstream.iter().map(|(from, to)| above(reads, from, to))).await;
        difference.is_partial |= above.iter().any(Option::is_none);
        level = above.into_iter().flatten().flatten().collect();
    }
    let fetches = (commit_steps.iter()).map(|(from, to, _)| commits(reads, from, to, files));
    let parts = in_parallel(fetches).await;
    for (part, (_, _, via)) in parts.into_iter().zip(commit_steps) {
        difference.is_partial |= part.is_partial;
        for (all, more) in [
            (&mut difference.added, part.added),
            (&mut difference.removed, part.removed),
        ] {
            for change in more {
                if !all.iter().any(|other| other.is(&change)) {
                    let via = via.clone();
                    all.push(Change { via, ..change });
                }
            }
        }
    }
    difference
}

/// A run's own materials, for when there is no run to compare it with.
pub(crate) fn built_from(reads: &Reads<'_>, run: &Run) -> Vec<Moved> {
    let step = |input| Step {
        from: None,
        to: Some(input),
        via: None,
    };
    let steps = inputs(run).into_iter().map(step);
    steps.map(|step| step.moved(reads)).collect()
}

impl Step {
    fn moved(&self, reads: &Reads<'_>) -> Moved {
        let input = self.to.as_ref().or(self.from.as_ref());
        let revision = |input: &Option<Input>| Some(input.as_ref()?.revision.clone());
        let branch_of = |input: &Input| match &input.source {
            Source::Git { branch, .. } => Some(branch.clone()),
            _ => None,
        };
        let branch = input.and_then(branch_of);
        Moved {
            material: input.map(|it| it.name(&reads.hosts)).unwrap_or_default(),
            former_branch: (self.from.as_ref().and_then(branch_of))
                .filter(|it| Some(it) != branch.as_ref()),
            branch,
            from: revision(&self.from),
            to: revision(&self.to),
            via: self.via.clone(),
        }
    }
}

fn steps(reads: &Reads<'_>, from: &Run, to: &Run, via: Option<&String>) -> Vec<Step> {
    let mut old = inputs(from);
    let mut take = |is_it: &dyn Fn(&Input) -> bool| Some(old.remove(old.iter().position(is_it)?));
    let mut pairs: Vec<_> = (inputs(to).into_iter())
        .map(|new| (take(&|old| old.fingerprint == new.fingerprint), new))
        .collect();
    // Another branch, URL or upstream stage changes the fingerprint.
    for (paired, new) in pairs.iter_mut().filter(|(paired, _)| paired.is_none()) {
        let name = new.name(&reads.hosts);
        *paired = take(&|old| old.name(&reads.hosts).eq_ignore_ascii_case(&name));
    }
    (pairs.into_iter())
        .filter(|(old, new)| old.as_ref().is_none_or(|old| old.revision != new.revision))
        .map(|(old, new)| (old, Some(new)))
        .chain(old.into_iter().map(|old| (Some(old), None)))
        .map(|(from, to)| Step {
            from,
            to,
            via: via.cloned(),
        })
        .collect()
}

/// The steps between two runs of an upstream pipeline, or `None` if they cannot be read.
async fn above(reads: &Reads<'_>, from: &Input, to: &Input) -> Option<Vec<Step>> {
    let (Source::Upstream { counter: old, .. }, Source::Upstream { pipeline, counter }) =
        (&from.source, &to.source)
    else {
        return None;
    };
    if old == counter {
        return Some(Vec::new());
    }
    let runs = tokio::try_join!(reads.run(pipeline, *old), reads.run(pipeline, *counter));
    let what = format!("The changes in {pipeline} between runs {old} and {counter}");
    let (old, new) = reads.unchecked.ok(what, runs)?;
    Some(steps(reads, &old, &new, Some(&to.revision)))
}

async fn commits(reads: &Reads<'_>, from: &Input, to: &Input, files: bool) -> Difference {
    let name = to.name(&reads.hosts);
    let from_forge = match to.on_forge(reads) {
        Ok(name) => {
            let repo = Repo { reads, name: &name };
            on_forge(repo, &from.revision, &to.revision, files).await
        }
        Err(failure) => Err(failure),
    };
    let what =
        format!("Pull requests and changed files of {name}, whose commits are as GoCD lists them");
    if let Some(difference) = reads.unchecked.ok(what, from_forge) {
        return difference;
    }
    let in_gocd = in_gocd(reads, &name, from, to).await;
    let in_gocd = (reads.unchecked).ok(format!("The commits of {name}"), in_gocd);
    in_gocd.unwrap_or(Difference {
        is_partial: true,
        ..Difference::default()
    })
}

async fn on_forge(repo: Repo<'_>, from: &str, to: &str, files: bool) -> Result<Difference> {
    let added = repo.range(from, to, files).await?;
    let mut parents = added.commits.iter().flat_map(|commit| &commit.parents);
    let removed = match parents.any(|parent| parent.sha == from) {
        true => None,
        false => Some(repo.range(to, from, files).await?),
    };
    let unread = added.unread + removed.as_ref().map_or(0, |range| range.unread);
    if unread > 0 {
        repo.reads.unchecked.note(format!(
            "The oldest {} of {} in this range; compare runs that are closer together.",
            counted(unread, "commit"),
            repo.name
        ));
    }
    let removed = removed.map(|range| range.commits).unwrap_or_default();
    let (added, removed) = tokio::join!(
        attribute(repo, from, &added.commits),
        attribute(repo, to, &removed)
    );
    Ok(Difference {
        materials: Vec::new(),
        added,
        removed,
        is_partial: unread > 0,
    })
}

/// Goes by the order in which GoCD saw the commits.
async fn in_gocd(reads: &Reads<'_>, name: &str, from: &Input, to: &Input) -> Result<Difference> {
    let places = |commits: &[Polled]| {
        let place = |input: &Input| commits.iter().position(|it| it.revision == input.revision);
        place(from).zip(place(to))
    };
    let commits = polled(reads, &to.fingerprint, &|commits| places(commits).is_some()).await?;
    let (old, new) = places(&commits).ok_or_else(|| {
        Failure::not_found("GoCD's recent record of the material lacks one of the two revisions.")
    })?;
    let changes = |range: std::ops::Range<usize>| {
        let commits = commits.get(range).unwrap_or_default().iter();
        commits.map(|it| Change::of_polled(name, it)).collect()
    };
    Ok(Difference {
        added: changes(new..old),
        removed: changes(old..new),
        ..Difference::default()
    })
}
