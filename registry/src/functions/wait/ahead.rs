//! Just after a push, the latest run is still the one before it.

use forgeline_delivery::{
    Reader, in_parallel,
    model::{Material, Revision, Run, short},
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{failure::Result, functions::question::counted};

const MAX_MATERIALS: usize = 10;

/// A branch that has moved on since the run.
#[derive(Serialize, JsonSchema)]
pub(super) struct Ahead {
    /// Its newest commit, as `change` takes it.
    pub change: String,
    branch: String,
    /// How many commits the run lacks.
    commits: usize,
}

impl Ahead {
    pub async fn of(reader: &Reader, run: &Run) -> Vec<Self> {
        let own = run
            .revisions
            .iter()
            .filter(|it| matches!(it.material, Material::Git { .. }));
        let own = Vec::from_iter(own.take(MAX_MATERIALS));
        let found = in_parallel(own.iter().map(|revision| Self::read(reader, revision))).await;
        let checked = own.iter().zip(found).filter_map(|(revision, found)| {
            let subject = format!(
                "Whether {} has newer commits",
                reader.name_of(&revision.material)
            );
            reader.gaps.ok(subject, found)
        });
        checked.flatten().collect()
    }

    async fn read(reader: &Reader, revision: &Revision) -> Result<Option<Self>> {
        let repo = reader.repo_of(&revision.material)?;
        let branch = revision.material.branch().unwrap_or_default();
        let tip = repo.tip(branch).await?;
        if tip == revision.id {
            return Ok(None);
        }
        let range = repo.range(&revision.id, &tip).await?;
        Ok(Some(Self {
            change: format!("{}@{}", repo.name(), short(&tip)),
            branch: branch.to_owned(),
            commits: range.commits.len() + range.unread,
        }))
    }

    pub fn sentence(&self) -> String {
        match self.commits {
            0 => format!(
                "The branch {} was rewritten, and is at {} now.",
                self.branch, self.change
            ),
            count => format!(
                "The branch {} is ahead: this run lacks {}, up to {}.",
                self.branch,
                counted(count, "commit"),
                self.change
            ),
        }
    }
}
