//! Which of the changes in a run only came along, as its filter ignores their files.

use crate::{
    Reader, Result,
    change::{Change, distinct},
    in_parallel,
    model::{Material, Run},
};

const MAX_SIBLINGS: usize = 6;

#[derive(Default)]
pub struct Bystanders {
    /// The changes, each by its last commit.
    pub commits: Vec<String>,
    /// By the config. Otherwise they started a run of another pipeline, and none of this one.
    pub are_certain: bool,
}

/// It costs requests only where the changes are in different folders.
pub async fn bystanders(reader: &Reader, run: &Run, changes: &[Change]) -> Result<Bystanders> {
    let own: Vec<&Change> = changes.iter().filter(|it| it.via.is_none()).collect();
    let files = own.iter().flat_map(|it| it.files.iter().flatten());
    if distinct(files.filter_map(|it| Some(it.split_once('/')?.0))).len() < 2 || own.len() < 2 {
        return Ok(Bystanders::default());
    }
    let commits = |is_it: &dyn Fn(&Change) -> bool| {
        let found = own.iter().filter(|change| is_it(change));
        found.map(|change| change.commit.clone()).collect()
    };
    if let Some(config) = reader.config(&run.name).await? {
        let is_ignored = |change: &Change| {
            let Ok(name) = change.repository.clone().try_into() else {
                return false;
            };
            let (repo, files) = (reader.repo(&name), change.files.as_deref());
            config.ignores(|it| repo.is_at(it), files.unwrap_or_default())
        };
        return Ok(Bystanders {
            commits: commits(&is_ignored),
            are_certain: true,
        });
    }
    let mut siblings = Vec::new();
    for revision in &run.revisions {
        if matches!(revision.material, Material::Git { .. }) {
            siblings.extend(reader.users_of(&revision.fingerprint).await?);
        }
    }
    siblings.retain(|name| *name != run.name);
    siblings.truncate(MAX_SIBLINGS);
    let pages = in_parallel(siblings.iter().map(|name| reader.recent(name))).await;
    let pages = pages.into_iter().collect::<Result<Vec<_>>>()?;
    let began_on =
        |run: &Run, change: &Change| run.revisions.iter().any(|it| it.id == change.commit);
    let started_another = |change: &Change| {
        let mut others = pages.iter().flat_map(|page| &page.runs);
        !began_on(run, change) && others.any(|it| !it.trigger.is_forced && began_on(it, change))
    };
    Ok(Bystanders {
        commits: commits(&started_another),
        are_certain: false,
    })
}
