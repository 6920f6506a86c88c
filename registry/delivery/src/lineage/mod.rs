//! What a run rests on, through every step upstream.

mod difference;
mod journey;
mod passage;
mod settle;

use std::{collections::HashSet, sync::Arc};

use indexmap::IndexMap;

pub use self::{
    difference::{Detail, Difference, Moved},
    journey::{Extent, Journey},
    passage::{Absence, Passage, Reach},
};
use crate::{
    Reader, Result, in_parallel,
    model::{Material, Revision, Run, short},
};

const MAX_UPSTREAM_RUNS: usize = 40;

/// A revision, and where in a lineage it was taken.
#[derive(Clone, Debug)]
pub struct Held {
    pub revision: Revision,
    /// The run that took it.
    pub run: Arc<Run>,
    /// The attempt of that run through which it came; `None` for one of the first run's own.
    pub via: Option<String>,
}

#[derive(Default)]
pub struct Lineage {
    /// The nearest first.
    pub held: Vec<Held>,
    /// Some upstream run was not read.
    pub has_gaps: bool,
}

/// A branch that was forced back. GoCD takes the commit that it saw last for a branch's latest, and
/// only a commit that it has never seen replaces that.
pub struct Rewound {
    pub revision: Revision,
    /// What GoCD would build.
    pub stale: String,
    pub tip: String,
}

impl Lineage {
    pub async fn of(reader: &Reader, run: &Arc<Run>) -> Self {
        Self::from_revisions(reader, run, &run.revisions, &|_| true).await
    }

    /// Starts from these revisions of `run`, and goes only into the pipelines that `follows` admits.
    pub async fn from_revisions(
        reader: &Reader,
        run: &Arc<Run>,
        revisions: &[Revision],
        follows: &(dyn Fn(&str) -> bool + Sync),
    ) -> Self {
        let (mut lineage, mut seen, mut done) = (Self::default(), HashSet::new(), 0);
        lineage.add(run, revisions, None);
        while done < lineage.held.len() {
            let mut level = Vec::new();
            for Held { revision, .. } in &lineage.held[done..] {
                if let Some((pipeline, counter)) = revision.upstream_run()
                    && follows(pipeline)
                    && seen.insert((pipeline.to_lowercase(), counter))
                {
                    level.push((pipeline.to_owned(), counter, revision.id.clone()));
                }
            }
            done = lineage.held.len();
            if seen.len() > MAX_UPSTREAM_RUNS {
                let subject = format!("The changes far upstream of {}", run.locator());
                (reader.gaps).note(
                    subject,
                    format!("one call follows {MAX_UPSTREAM_RUNS} runs."),
                );
                lineage.has_gaps = true;
                break;
            }
            let runs = level
                .iter()
                .map(|(name, counter, _)| reader.run(name, *counter));
            let runs = in_parallel(runs).await;
            for ((pipeline, counter, via), run) in level.into_iter().zip(runs) {
                match (reader.gaps).ok(format!("The changes in {pipeline}/{counter}"), run) {
                    Some(run) => lineage.add(&run, &run.revisions, Some(via)),
                    None => lineage.has_gaps = true,
                }
            }
        }
        lineage
    }

    fn add(&mut self, run: &Arc<Run>, revisions: &[Revision], via: Option<String>) {
        self.held.extend(revisions.iter().map(|revision| Held {
            revision: revision.clone(),
            run: run.clone(),
            via: via.clone(),
        }));
    }

    /// For each branch of a repository, its distinct commits. More than one is a mixture, as a trigger can cause.
    pub fn by_branch(&self, reader: &Reader) -> Vec<Vec<&Held>> {
        let mut branches: IndexMap<_, Vec<&Held>> = IndexMap::new();
        for held in &self.held {
            let Revision { material, id, .. } = &held.revision;
            if material.branch().is_some() {
                let commits = branches.entry(identity(reader, material)).or_default();
                if commits.iter().all(|known| known.revision.id != *id) {
                    commits.push(held);
                }
            }
        }
        branches.into_values().collect()
    }

    /// The commits that their branch lacks. A run keeps them, and its artifacts, after a force-push.
    pub async fn off_branch(&self, reader: &Reader) -> Vec<&Held> {
        let mut commits = self.by_branch(reader).concat();
        // They cannot be checked, and the gap says so.
        commits.extend(
            (self.held.iter()).filter(|it| matches!(it.revision.material, Material::Other { .. })),
        );
        let checks = commits
            .iter()
            .map(|held| is_on_branch(reader, &held.revision));
        let checks = in_parallel(checks).await;
        let off = commits.into_iter().zip(checks).filter_map(|(held, is_on)| {
            let Revision { material, id, .. } = &held.revision;
            let (name, id) = (reader.name_of(material), short(id));
            let subject = format!("Whether {name}@{id} is still on its branch");
            (!reader.gaps.ok(subject, is_on)?).then_some(held)
        });
        off.collect()
    }
}

impl Rewound {
    pub async fn find(reader: &Reader, revision: &Revision) -> Result<Option<Self>> {
        if revision.upstream_run().is_some() {
            return Ok(None);
        }
        let repo = reader.repo_of(&revision.material)?;
        let branch = revision.material.branch().unwrap_or_default();
        let seen = reader.seen_commits(&revision.fingerprint, &|_| true);
        let (tip, seen) = tokio::try_join!(repo.tip(branch), seen)?;
        let Some(latest) = seen.first().filter(|latest| latest.id != tip) else {
            return Ok(None);
        };
        let is_nothing_new =
            seen.iter().any(|commit| commit.id == tip) || repo.contains(&latest.id, &tip).await?;
        Ok(is_nothing_new.then(|| Self {
            revision: revision.clone(),
            stale: latest.id.clone(),
            tip,
        }))
    }
}

/// Equal for two handles of one material: a repository and branch, or a pipeline and stage.
pub(crate) fn identity(reader: &Reader, material: &Material) -> (String, String) {
    let part = match material {
        Material::Git { branch, .. } => branch.clone(),
        Material::Upstream { stage, .. } => stage.to_lowercase(),
        Material::Other { .. } => String::new(),
    };
    (reader.name_of(material).to_lowercase(), part)
}

async fn is_on_branch(reader: &Reader, revision: &Revision) -> Result<bool> {
    let repo = reader.repo_of(&revision.material)?;
    let tip = repo
        .tip(revision.material.branch().unwrap_or_default())
        .await?;
    repo.contains(&tip, &revision.id).await
}
