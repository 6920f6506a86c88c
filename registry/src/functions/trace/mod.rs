//! `trace_change`: which pipelines have built a change, and where it waits.

mod absence;
mod answer;
mod builder;
mod carrier;
mod follow;
mod followed;
mod graph;
mod revert;
mod subject;
mod verdict;

pub(crate) use self::builder::builder_of;
use self::{
    answer::{Reach, Trace},
    carrier::{Carrier, by_order},
    follow::Follower,
    followed::Followed,
    graph::{Node, Structure},
    subject::Found,
};
use super::{
    change::{Cells, Pointer, Reads, Remote, Repo, checkouts, same_repository},
    question::{counted, in_parallel, listed, offered},
    run::DashboardPipeline,
};
use crate::{FailureKind, context::Context, expanded::arguments::TraceChange, failure::Result};

const MOST_PIPELINES: usize = 100;
/// Beyond this, a pipeline's first run with the change is given only if it is a recent one.
const MOST_PIPELINES_SEARCHED_FAR: usize = 12;

/// The pipelines through which a change is followed.
enum Extent {
    Checkouts,
    Downstream,
}

/// A change, and how far it has come.
struct Journey {
    found: Found,
    /// The failure is GoCD's.
    followed: Result<Vec<Followed>>,
    is_by_order: bool,
}

pub(crate) async fn trace(cx: &Context<'_>, given: TraceChange) -> Result<Trace> {
    let reads = Reads::new(cx);
    let (name, pointer) = subject::named(&reads, given).await?;
    let repo = Repo {
        reads: &reads,
        name: &name,
    };
    let journey = Journey::follow(repo, &pointer, Extent::Downstream).await?;
    let found = journey.found;
    let Some(followed) = reads.unchecked.ok("The pipelines", journey.followed) else {
        return Ok(Trace {
            verdict: verdict::without_gocd(&found),
            change: found.subject,
            pipelines: Vec::new(),
            unchecked: reads.unchecked.into_list(),
            next: Vec::new(),
        });
    };
    let mut remarks = Vec::from_iter(revert::standing(repo, &found, &followed).await);
    if followed.is_empty() {
        remarks.extend(configured_by(repo).await);
    }
    let unchecked = reads.unchecked.into_list();
    let has_gaps = !unchecked.is_empty();
    Ok(Trace {
        verdict: verdict::of(&found, &followed, remarks, journey.is_by_order, has_gaps),
        next: offered(cx, verdict::next(&followed)),
        change: found.subject,
        pipelines: followed.into_iter().map(|it| it.traced).collect(),
        unchecked: unchecked_within_bounds(unchecked),
    })
}

impl Journey {
    async fn follow(repo: Repo<'_>, pointer: &Pointer, extent: Extent) -> Result<Self> {
        let reads = repo.reads;
        let structure = async {
            match extent {
                Extent::Checkouts => None,
                Extent::Downstream => Some(Structure::read(reads).await),
            }
        };
        let (found, checkouts, structure) = tokio::join!(
            Box::pin(subject::find(repo, pointer)),
            checkouts(reads, repo.name),
            structure
        );
        let (mut found, order) = match (found, &checkouts) {
            (Ok(found), _) => (found, None),
            (Err(failure), Ok(checkouts)) if failure.kind != FailureKind::NotFound => {
                let polled = by_order(repo, checkouts, pointer).await;
                let (found, order) = polled.map_err(|other| failure.clone().and(other.message))?;
                let what = "The change on the forge; this takes each commit that GoCD saw later to contain it";
                reads.unchecked.ok::<()>(what, Err(failure));
                (found, Some(order))
            }
            (Err(failure), _) => return Err(failure),
        };
        let is_by_order = order.is_some();
        let mut branches = checkouts.iter().flatten().map(|it| &it.branch);
        if branches.any(|branch| Some(branch) != found.subject.merged_into.as_ref()) {
            let what = "Whether its branch was merged further";
            reads.unchecked.ok(what, found.follow_onward(repo).await);
        }
        let followed = async {
            let checkouts = checkouts?;
            let what = "Downstream pipelines and environments";
            let structure = structure.and_then(|read| reads.unchecked.ok(what, read));
            let waves = graph::waves(structure.as_ref(), &checkouts);
            let names = waves.iter().flatten().map(|node| node.name.to_lowercase());
            let carrier = Carrier {
                repo,
                commits: found.commits(),
                reachable: names.collect(),
                by_order: order,
                revisions: Cells::default(),
            };
            let follower = Follower {
                searches_far: carrier.reachable.len() <= MOST_PIPELINES_SEARCHED_FAR,
                made_at: found.made_at,
                carrier,
            };
            Ok(follow_all(&follower, &waves).await)
        };
        Ok(Self {
            followed: followed.await,
            found,
            is_by_order,
        })
    }
}

/// No pipeline checks a config repository out, and yet its changes take effect.
async fn configured_by(repo: Repo<'_>) -> Option<String> {
    let is_from_it = |pipeline: &&DashboardPipeline| {
        let remote = pipeline
            .config_repo_material_url
            .as_deref()
            .and_then(Remote::parse);
        let name = remote.and_then(|remote| repo.reads.hosts.repository(&remote));
        name.is_some_and(|name| same_repository(&name, repo.name))
    };
    let pipelines = repo
        .reads
        .dashboard()
        .await?
        .pipelines
        .iter()
        .filter(is_from_it);
    let names = listed(pipelines.map(|pipeline| &pipeline.name), 5);
    (!names.is_empty()).then(|| {
        format!(
            "It is the config repository of {names}, and GoCD takes a change to it without a run."
        )
    })
}

async fn follow_all(follower: &Follower<'_>, waves: &[Vec<Node>]) -> Vec<Followed> {
    let mut followed: Vec<Followed> = Vec::new();
    for wave in waves {
        let room = MOST_PIPELINES.saturating_sub(followed.len());
        let (read, rest) = wave.split_at(room.min(wave.len()));
        let more = in_parallel(read.iter().map(|node| follower.follow(node, &followed))).await;
        followed.extend(more);
        for node in rest {
            let mut unread = Followed::new(node);
            let why = format!("Not read: one call follows {MOST_PIPELINES} pipelines");
            unread.say(Reach::Unknown, why);
            followed.push(unread);
        }
    }
    followed
}

/// `pipelines` is paged, so the notes must leave it room.
fn unchecked_within_bounds(mut notes: Vec<String>) -> Vec<String> {
    const MOST_NOTES: usize = 10;
    if notes.len() > MOST_NOTES {
        let rest = notes.split_off(MOST_NOTES).len();
        notes.push(format!("And {}.", counted(rest, "more item")));
    }
    notes
}
