//! A change's way through every pipeline that it can reach.

use std::{collections::HashSet, sync::Arc};

use super::{Lineage, Passage, Reach};
use crate::{
    Failure, FailureKind, Reader, Result,
    change::{Presence, Subject, Tracker},
    graph::{Checkout, Stop, checkouts},
    in_parallel,
    model::{Material, Pointer, Repository, Revision, Run},
};

const MAX_PIPELINES: usize = 100;
/// Beyond this, a pipeline's first run with the change is given only if it is a recent one.
const MAX_PIPELINES_SEARCHED_FAR: usize = 12;

/// The pipelines through which a change is followed.
#[derive(Clone, Copy)]
pub enum Extent<'a> {
    /// Those that check its repository out themselves.
    Checkouts,
    Downstream,
    /// This one, and those on the way to it.
    UpTo(&'a str),
}

pub struct Journey<'a> {
    pub tracker: Tracker<'a>,
    /// Each after the pipelines that feed it. The failure is GoCD's.
    pub passages: Result<Vec<Passage>>,
}

/// Tells whether a run has a change: in a revision that it built, or through an upstream run.
pub(super) struct Follower<'a> {
    pub reader: &'a Reader,
    pub tracker: &'a Tracker<'a>,
    /// In lower case, the pipelines that the repository can reach.
    reachable: HashSet<String>,
    /// Whether the journey is small enough to search old runs for each pipeline's first.
    pub searches_far: bool,
    /// Whether several pipelines check the repository out, so that filters may share it out.
    pub is_shared: bool,
}

impl<'a> Journey<'a> {
    pub async fn follow(
        reader: &'a Reader,
        repository: &Repository,
        pointer: &Pointer,
        extent: Extent<'_>,
    ) -> Result<Self> {
        let repo = reader.repo(repository);
        let graph = async {
            match extent {
                Extent::Checkouts => None,
                _ => Some(reader.graph().await),
            }
        };
        let (subject, checkouts, graph) = tokio::join!(
            Box::pin(Subject::find(&repo, pointer)),
            Box::pin(checkouts(&repo)),
            graph
        );
        let tracker = match (subject, &checkouts) {
            (Ok(mut subject), checkouts) => {
                let is_elsewhere =
                    |it: &Checkout| Some(it.branch.as_str()) != subject.merged_into();
                if checkouts.iter().flatten().any(is_elsewhere) {
                    let onward = subject.follow_onward(&repo).await;
                    reader
                        .gaps
                        .ok("Whether its branch was merged further", onward);
                }
                Tracker::new(repo, subject)
            }
            (Err(failure), Ok(checkouts)) if failure.kind != FailureKind::NotFound => {
                let materials: Vec<&str> = checkouts.iter().map(|it| &*it.fingerprint).collect();
                let tracker = Tracker::by_order(repo, &materials, pointer).await;
                let tracker = tracker.map_err(|it: Failure| failure.clone().and(it.message))?;
                let subject = "The change on the forge; this takes each commit that GoCD saw later to contain it";
                reader.gaps.ok::<()>(subject, Err(failure));
                tracker
            }
            (Err(failure), _) => return Err(failure),
        };
        let passages = match checkouts {
            Ok(checkouts) => {
                let subject = "Downstream pipelines and environments";
                let graph = graph.and_then(|read| reader.gaps.ok(subject, read));
                let mut waves = graph.unwrap_or_default().downstream_of(&checkouts);
                if let Extent::UpTo(pipeline) = extent {
                    keep_way_to(&mut waves, pipeline);
                }
                Ok(Box::pin(follow_all(&tracker, &checkouts, &waves)).await)
            }
            Err(failure) => Err(failure),
        };
        Ok(Self { tracker, passages })
    }
}

fn keep_way_to(waves: &mut [Vec<Stop>], pipeline: &str) {
    let mut wanted = HashSet::from([pipeline.to_lowercase()]);
    for wave in waves.iter_mut().rev() {
        wave.retain(|stop| wanted.contains(&stop.name.to_lowercase()));
        let feeders = wave.iter().flat_map(|stop| &stop.upstream);
        wanted.extend(feeders.map(|(name, _)| name.to_lowercase()));
    }
}

async fn follow_all(
    tracker: &Tracker<'_>,
    checkouts: &[Checkout],
    waves: &[Vec<Stop>],
) -> Vec<Passage> {
    let names = waves.iter().flatten().map(|stop| stop.name.to_lowercase());
    let reachable: HashSet<String> = names.collect();
    let follower = Follower {
        reader: tracker.repo.reader,
        tracker,
        searches_far: reachable.len() <= MAX_PIPELINES_SEARCHED_FAR,
        is_shared: checkouts.iter().flat_map(|it| &it.pipelines).count() > 1,
        reachable,
    };
    let mut passages: Vec<Passage> = Vec::new();
    for wave in waves {
        let room = MAX_PIPELINES.saturating_sub(passages.len());
        let (read, rest) = wave.split_at(room.min(wave.len()));
        let more = in_parallel(read.iter().map(|stop| follower.follow(stop, &passages))).await;
        passages.extend(more);
        if !rest.is_empty() {
            let limit = format!("one call follows {MAX_PIPELINES}.");
            follower.reader.gaps.note("The farthest pipelines", limit);
        }
        passages.extend(rest.iter().map(|stop| Passage::new(stop, Reach::Unknown)));
    }
    passages
}

impl Follower<'_> {
    pub async fn in_run(&self, run: &Arc<Run>) -> Presence {
        let each = self.by_revision(run).await.into_iter();
        (each.map(|(_, presence)| presence).max()).unwrap_or(Presence::Lacks)
    }

    /// Each of the run's own revisions that could have brought the change, and whether it did.
    pub async fn by_revision<'r>(&self, run: &'r Arc<Run>) -> Vec<(&'r Revision, Presence)> {
        let each = run
            .revisions
            .iter()
            .map(|revision| self.through(run, revision));
        let each = run.revisions.iter().zip(in_parallel(each).await);
        (each.filter_map(|(revision, presence)| Some((revision, presence?)))).collect()
    }

    async fn through(&self, run: &Arc<Run>, revision: &Revision) -> Option<Presence> {
        let follows = |pipeline: &str| self.reachable.contains(&pipeline.to_lowercase());
        let revisions = std::slice::from_ref(revision);
        let lineage = Lineage::from_revisions(self.reader, run, revisions, &follows).await;
        let own = lineage.held.iter().map(|held| &held.revision);
        let own: Vec<&Revision> = own.filter(|it| self.is_of_repository(it)).collect();
        let mut found = in_parallel(own.iter().map(|it| self.tracker.in_revision(&it.id))).await;
        found.extend(lineage.has_gaps.then_some(Presence::Unknown));
        found.into_iter().max()
    }

    pub fn is_of_repository(&self, revision: &Revision) -> bool {
        matches!(&revision.material, Material::Git { remote, .. } if self.tracker.repo.is_at(remote))
    }
}
