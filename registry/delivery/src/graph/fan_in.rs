//! What a pipeline has yet to take, and whether it waits because the pipelines before it passed on
//! different revisions.

use std::sync::Arc;

use super::Graph;
use crate::{
    Reader, Result, in_parallel,
    lineage::{Lineage, identity},
    model::{KnownMaterial, Material, Revision, Run, Search, SeenCommit},
    timeline::Timeline,
};

/// What a pipeline's materials offer it now.
pub struct Inputs<'a> {
    reader: &'a Reader,
    pub timeline: Timeline<'a>,
    /// The newest run of each upstream pipeline to pass the stage that it depends on.
    offers: Vec<Revision>,
}

/// A commit or an upstream run that GoCD knows of, and that no run has taken.
#[derive(Clone, Debug)]
pub struct Untaken(pub Revision);

pub struct FanIn {
    /// The upstream pipeline that has yet to pass on `wanted`.
    pub behind: String,
    pub wanted: Revision,
}

impl<'a> Inputs<'a> {
    pub async fn read(reader: &'a Reader, graph: &Graph, pipeline: &str) -> Result<Self> {
        let mut links = graph.upstream_of(pipeline);
        links.retain(|link| link.through.is_empty());
        let offers = in_parallel(
            links
                .iter()
                .map(|link| offer(reader, &link.pipeline, &link.stage)),
        );
        let (timeline, offers) = tokio::join!(Timeline::read(reader, pipeline), offers);
        let offers = links.iter().zip(offers).filter_map(|(link, offer)| {
            (reader.gaps).ok(format!("The upstream pipeline {}", link.pipeline), offer)?
        });
        Ok(Self {
            reader,
            offers: offers.collect(),
            timeline: timeline?,
        })
    }

    /// `materials` has what GoCD saw last of the pipeline's repositories.
    pub fn untaken(&self, materials: &[KnownMaterial]) -> Vec<Untaken> {
        let taken = || self.timeline.runs.iter().flat_map(|run| &run.revisions);
        let runs = self.offers.iter().filter(|offer| {
            let newest = offer.upstream_run();
            let own = taken().filter_map(Revision::upstream_run);
            let mut own = own.filter(|(name, _)| newest.is_some_and(|it| it.0 == *name));
            own.all(|own| Some(own) < newest)
        });
        let latest = self.timeline.latest().into_iter();
        let commits = latest.flat_map(|run| &run.revisions).filter_map(|used| {
            let known = materials
                .iter()
                .find(|it| it.fingerprint == used.fingerprint)?;
            let id = known.newest.clone()?;
            let own = taken().filter(|it| it.fingerprint == used.fingerprint);
            let is_new = own.flat_map(|it| &it.commits).all(|built| built.id != id);
            is_new.then(|| Revision {
                id,
                label: Some(known.label.clone()),
                ..used.clone()
            })
        });
        runs.cloned().chain(commits).map(Untaken).collect()
    }

    /// Absent when all upstream pipelines that share a source with it have passed on the same revision of that.
    pub async fn fan_in(&self, Untaken(change): &Untaken) -> Search<FanIn> {
        let origin = change.upstream_run().map(|(pipeline, _)| pipeline);
        let (own, mut is_unknown) = (self.lineage(change).await, false);
        for offer in &self.offers {
            let Some((other, _)) = offer.upstream_run().filter(|it| Some(it.0) != origin) else {
                continue;
            };
            let theirs = self.lineage(offer).await;
            let Some((own_side, their_side)) = self.mismatch(&own, &theirs) else {
                is_unknown |= own.has_gaps || theirs.has_gaps;
                continue;
            };
            let subject = format!("Whether {other} is behind");
            let is_behind = self.is_older(their_side, own_side).await;
            let (behind, wanted) = match (self.reader.gaps.ok(subject, is_behind), origin) {
                (Some(true), _) => (other, own_side),
                (Some(false), Some(origin)) => (origin, their_side),
                (known, _) => {
                    is_unknown |= known.is_none();
                    continue;
                }
            };
            return Search::Found(FanIn {
                behind: behind.to_owned(),
                wanted: wanted.clone(),
            });
        }
        match is_unknown {
            true => Search::Unknown,
            false => Search::Absent,
        }
    }

    async fn lineage(&self, revision: &Revision) -> Lineage {
        let taker = Arc::new(Run {
            name: self.timeline.pipeline.clone(),
            ..Run::default()
        });
        let revisions = std::slice::from_ref(revision);
        Lineage::from_revisions(self.reader, &taker, revisions, &|_| true).await
    }

    fn mismatch<'l>(
        &self,
        own: &'l Lineage,
        other: &'l Lineage,
    ) -> Option<(&'l Revision, &'l Revision)> {
        own.held.iter().find_map(|own| {
            let other = other
                .held
                .iter()
                .find(|it| self.differ(&own.revision, &it.revision))?;
            Some((&own.revision, &other.revision))
        })
    }

    /// Fan-in goes by fingerprint: to GoCD, two spellings of one URL are two materials.
    fn differ(&self, a: &Revision, b: &Revision) -> bool {
        match a.upstream_run().zip(b.upstream_run()) {
            Some(((_, own), (_, theirs))) => {
                let name = |it: &Revision| identity(self.reader, &it.material).0;
                name(a) == name(b) && own != theirs
            }
            None => a.fingerprint == b.fingerprint && a.id != b.id,
        }
    }

    async fn is_older(&self, own: &Revision, other: &Revision) -> Result<bool> {
        if let Some(((_, own), (_, other))) = own.upstream_run().zip(other.upstream_run()) {
            return Ok(own < other);
        }
        let newer = |commits: &[SeenCommit]| {
            let mut ids = commits.iter().map(|commit| &commit.id);
            ids.find(|id| [&own.id, &other.id].contains(id)).cloned()
        };
        let is_enough = |commits: &[SeenCommit]| newer(commits).is_some();
        let commits = self
            .reader
            .seen_commits(&own.fingerprint, &is_enough)
            .await?;
        let neither = "GoCD's recent record of the material has neither revision.";
        let newer = newer(&commits).ok_or_else(|| crate::Failure::not_found(neither))?;
        Ok(newer == other.id)
    }
}

async fn offer(reader: &Reader, pipeline: &str, stage: &str) -> Result<Option<Revision>> {
    let pass = Timeline::read(reader, pipeline)
        .await?
        .newest_pass(stage)
        .await?;
    Ok(pass.map(|pass| Revision {
        id: pass.attempt.locator(&pass.run.name).to_string(),
        material: Material::Upstream {
            pipeline: pass.run.name.clone(),
            stage: pass.attempt.stage,
        },
        fingerprint: String::new(),
        label: None,
        changed: None,
        commits: Vec::new(),
    }))
}
