//! The pipelines that a write may start, with no gate between.

use super::{Graph, Node, checkouts};
use crate::{
    Failure, Reader, Repo, Result, in_parallel,
    model::{Gate, Run, Stage, ref_of_branch},
};

const MAX_PIPELINES: usize = 200;

#[derive(Debug, Default)]
pub struct SetOff {
    /// The nearest first.
    pub pipelines: Vec<Started>,
    /// Those of the stages that it began from on which one of `pipelines` depends.
    pub feeding_stages: Vec<String>,
    /// There may be more: a read failed, or the caller may not see one of them.
    pub has_gaps: bool,
}

#[derive(Debug)]
pub struct Started {
    pub name: String,
    /// `None` for a pipeline that the caller may not see.
    pub group: Option<String>,
    pub environment: Option<String>,
}

/// Each stage of a pipeline with its gate; `None` where not even their names are known.
type Gates = Option<Vec<(String, Gate)>>;

/// A stage, and those after it that may start by themselves once it passes.
pub fn automatic_from(stages: &[Stage], first: usize) -> &[Stage] {
    let later = stages.iter().skip(first + 1);
    let count = later.take_while(|stage| stage.gate != Gate::Manual).count();
    stages.get(first..=first + count).unwrap_or_default()
}

impl SetOff {
    /// Of starting the stage at that position in a run.
    pub async fn of_stages(reader: &Reader, run: &Run, first: usize) -> Self {
        let stages = automatic_from(&run.stages, first).iter();
        let stages: Vec<String> = stages.map(|stage| stage.name.clone()).collect();
        let start = async {
            let fed = fed_by(reader, reader.graph().await?.node(&run.name), Some(&stages)).await?;
            Ok((fed, Vec::new()))
        };
        Self::find(reader, Some(&run.name), start).await
    }

    /// A trigger also polls its materials, and so may show others a push that no poll would.
    pub async fn of_trigger(reader: &Reader, pipeline: &str) -> Self {
        let sharing = async {
            let latest = reader.run_or_latest(pipeline, None).await?;
            if latest
                .as_ref()
                .is_some_and(|it| it.revisions.iter().all(|it| it.upstream_run().is_some()))
            {
                return Ok(Vec::new());
            }
            let materials = reader.materials().await?;
            let is_used = |fingerprint: &str| {
                (latest.as_ref())
                    .is_none_or(|run| run.revisions.iter().any(|it| it.fingerprint == fingerprint))
            };
            let unpolled = materials
                .iter()
                .filter(|it| !it.is_polled && is_used(&it.fingerprint));
            let users = in_parallel(unpolled.map(|it| reader.users_of(&it.fingerprint))).await;
            let mut users = users.into_iter().collect::<Result<Vec<_>>>()?;
            users.retain(|all| all.iter().any(|it| it.eq_ignore_ascii_case(pipeline)));
            Result::Ok(users.concat())
        };
        let fed = async {
            let graph = reader.graph().await?;
            let Some(node) = graph.node(pipeline).filter(|it| !it.dependants.is_empty()) else {
                return Ok(Vec::new());
            };
            let stages = gates(reader, pipeline)
                .await?
                .map(|gates| automatic(gates, 1));
            fed_by(reader, Some(node), stages.as_deref()).await
        };
        Self::find(reader, Some(pipeline), async {
            tokio::try_join!(fed, sharing)
        })
        .await
    }

    /// Of an unpause or an unlock.
    pub async fn of_resuming(reader: &Reader, pipeline: &str) -> Self {
        let start = async {
            let graph = reader.graph().await?;
            if graph
                .node(pipeline)
                .is_none_or(|it| it.dependants.is_empty())
            {
                return Ok((Vec::new(), Vec::new()));
            }
            Ok((
                Vec::new(),
                onward(reader, &graph, pipeline).await?.unwrap_or_default(),
            ))
        };
        Self::find(reader, Some(pipeline), start).await
    }

    /// Of a new commit on a branch. Filters are not heeded.
    pub async fn of_push(repo: &Repo<'_>, branch: &str) -> Self {
        let start = async {
            let mut checkouts = Box::pin(checkouts(repo)).await?;
            checkouts.retain(|it| ref_of_branch(&it.branch) == ref_of_branch(branch));
            Ok((
                Vec::new(),
                checkouts.into_iter().flat_map(|it| it.pipelines).collect(),
            ))
        };
        let mut found = Self::find(repo.reader, None, start).await;
        found.has_gaps |= repo.reader.gaps.has_failures();
        found
    }

    /// `start` gives the dependants of the stages that the write runs in `origin`, each with its stage;
    /// and the other pipelines that it gives a new revision.
    async fn find(
        reader: &Reader,
        origin: Option<&str>,
        start: impl Future<Output = Result<(Vec<(String, String)>, Vec<String>)>>,
    ) -> Self {
        let mut found = Self::default();
        let walk = async {
            let (feeding, notified) = start.await?;
            found.walk(reader, origin, feeding, notified).await
        };
        let walked = Box::pin(walk).await;
        found.has_gaps |= reader
            .gaps
            .ok("Which pipelines this may start", walked)
            .is_none();
        found
    }

    async fn walk(
        &mut self,
        reader: &Reader,
        origin: Option<&str>,
        feeding: Vec<(String, String)>,
        mut notified: Vec<String>,
    ) -> Result<()> {
        notified.extend(feeding.iter().map(|(name, _)| name.clone()));
        if notified.is_empty() {
            return Ok(());
        }
        let graph = reader.graph().await?;
        let mut seen = Vec::from_iter(origin.map(str::to_lowercase));
        while !notified.is_empty() {
            let mut level = Vec::new();
            for name in std::mem::take(&mut notified) {
                if !seen.contains(&name.to_lowercase()) {
                    seen.push(name.to_lowercase());
                    level.push(name);
                }
            }
            if seen.len() > MAX_PIPELINES {
                let limit = format!("One call follows {MAX_PIPELINES} pipelines.");
                return Err(Failure::refused(limit));
            }
            let onward = in_parallel(level.iter().map(|name| onward(reader, &graph, name))).await;
            for (name, onward) in level.into_iter().zip(onward) {
                let Some(onward) = onward? else { continue };
                let node = graph.node(&name);
                if node.is_none() {
                    let subject = format!("What {name} may start in turn");
                    reader.gaps.out_of_reach(subject, "you cannot see it.");
                    self.has_gaps = true;
                }
                notified.extend(onward);
                let feeds = feeding.iter().filter(|(dependant, _)| *dependant == name);
                self.feeding_stages
                    .extend(feeds.map(|(_, stage)| stage.clone()));
                self.pipelines.push(Started {
                    group: node.map(|node| node.group.clone()),
                    environment: node.and_then(|node| node.environment.clone()),
                    name,
                });
            }
        }
        Ok(())
    }
}

/// The pipelines that a new run of this one notifies in turn. `None` if it starts only by hand.
async fn onward(reader: &Reader, graph: &Graph, name: &str) -> Result<Option<Vec<String>>> {
    let Some(node) = graph.node(name) else {
        return Ok(Some(Vec::new()));
    };
    let automatic = gates(reader, name).await?.map(|gates| automatic(gates, 0));
    if automatic.as_ref().is_some_and(Vec::is_empty) {
        return Ok(None);
    }
    let fed = fed_by(reader, Some(node), automatic.as_deref()).await?;
    Ok(Some(fed.into_iter().map(|(name, _)| name).collect()))
}

/// The stages that run in a new run, whose first `forced` do so whatever their gates.
fn automatic(gates: Vec<(String, Gate)>, forced: usize) -> Vec<String> {
    let stages = gates.into_iter().enumerate();
    let open = stages.take_while(|(at, (_, gate))| *at < forced || *gate != Gate::Manual);
    open.map(|(_, (stage, _))| stage).collect()
}

/// The dependants of any of these stages, each with the stage.
async fn fed_by(
    reader: &Reader,
    node: Option<&Node>,
    stages: Option<&[String]>,
) -> Result<Vec<(String, String)>> {
    let Some(node) = node else {
        return Ok(Vec::new());
    };
    let passes =
        |stage: &str| stages.is_none_or(|all| all.iter().any(|it| it.eq_ignore_ascii_case(stage)));
    let mut fed = Vec::new();
    for (name, listed) in &node.dependants {
        if passes(listed) {
            fed.push((name.clone(), listed.clone()));
        } else if reader.graph().await?.node(name).is_some() {
            // It may depend on a second stage, which only its runs show.
            let latest = reader.run_or_latest(name, None).await?;
            let revisions = latest.iter().flat_map(|run| &run.revisions);
            let mut taken = revisions.filter_map(|it| it.upstream_stage_of(&node.name));
            fed.extend(
                taken
                    .find(|it| passes(it))
                    .map(|it| (name.clone(), it.to_owned())),
            );
        }
    }
    Ok(fed)
}

/// A run shows a stage that ran as it was then, so an admin's config has the last word.
async fn gates(reader: &Reader, name: &str) -> Result<Gates> {
    let of_run = |run: &Run| {
        run.stages
            .iter()
            .map(|it| (it.name.clone(), it.gate))
            .collect()
    };
    let dashboard = reader.dashboard().await?;
    let shown = dashboard.find(name);
    let seen: Gates = match shown {
        Some(shown) => shown.last_run().map(of_run),
        None => reader
            .run_or_latest(name, None)
            .await?
            .as_deref()
            .map(of_run),
    };
    let has_gate = |gates: &Vec<(String, Gate)>| gates.iter().any(|(_, it)| *it == Gate::Manual);
    if !seen.as_ref().is_none_or(has_gate)
        || shown.is_some_and(|it| it.can_administer != Some(true))
    {
        return Ok(seen);
    }
    let stages = reader.configured_stages(name).await?.into_iter();
    let configured = Vec::from_iter(stages.map(|it| (it.name, it.gate)));
    Ok(Some(configured).filter(|all| !all.is_empty()).or(seen))
}
