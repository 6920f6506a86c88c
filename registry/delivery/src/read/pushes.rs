//! Where on the forge the pushes to a material arrive.

use forgeline_sdk::ErrorKind;

use super::{Reader, Repo};
use crate::{
    Result,
    model::{Commit, KnownMaterial, Material, PushOrigin, ref_of_branch},
};

/// A material's branch on the forge.
pub struct PushTarget<'a> {
    pub repo: Repo<'a>,
    pub tip: Commit,
    pub origin: PushOrigin,
}

impl Reader {
    /// `None` for a material that is not on this forge. One at an address that is not known for the
    /// forge's counts if the repository of that name has the commit that GoCD saw last.
    pub async fn push_target(&self, material: &KnownMaterial) -> Result<Option<PushTarget<'_>>> {
        let Material::Git { remote, branch } = &material.material else {
            return Ok(None);
        };
        let Some(name) = remote.repository().filter(|_| self.forge.client.is_ok()) else {
            return Ok(None);
        };
        let repo = self.repo(&name);
        if !self.hosts.has(remote) {
            let Some(seen) = &material.newest else {
                return Ok(None);
            };
            match repo.commit(seen).await {
                Err(failure) if failure.is(ErrorKind::NotFound) => return Ok(None),
                found => found?,
            };
        }
        let tip = repo.commit(&ref_of_branch(branch)).await?;
        let origin = tip.url.as_deref().and_then(PushOrigin::of_commit_page);
        Ok(origin.map(|origin| PushTarget { repo, tip, origin }))
    }
}
