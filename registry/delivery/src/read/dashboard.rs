//! GoCD's dashboard, decoded narrowly while it arrives: at 2,000 pipelines it is 5 MB, mostly of links.

use std::{
    collections::HashSet,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use forgeline_macros::{Narrow, key};
use forgeline_sdk::{
    Error, Reply, Shared, Siphon, gocd,
    gocd::types::{self, DashboardStageApprovalType, StageStatus},
    lenient::null_as_default,
};
use http::StatusCode;
use serde::Deserialize;

use super::{LastAttempt, Reader, runs::filled};
use crate::{
    Result,
    model::{Dashboard, Gate, Group, Hidden, Holds, Pause, Pipeline, Run, Stage, Status, millis},
};

/// The waits before asking again, while a GoCD that has just started loads its dashboard.
const LOADING_WAITS: [Duration; 3] = [
    Duration::from_millis(250),
    Duration::from_millis(750),
    Duration::from_millis(1500),
];

/// What an allocation of a name or a label takes.
const TEXT_BYTES: usize = 32;

#[derive(Default)]
struct Pipelines(Vec<Pipeline>);

impl Extend<ShownPipeline> for Pipelines {
    fn extend<I: IntoIterator<Item = ShownPipeline>>(&mut self, pipelines: I) {
        self.0.extend(pipelines.into_iter().map(Pipeline::from));
    }
}

/// The dashboard under one ETag, which every call of its token gets until GoCD says that it has changed.
pub(super) struct Version {
    pub dashboard: Arc<Dashboard>,
    pub first_read_at: Instant,
    pub last_attempts: OnceLock<Shared<Vec<LastAttempt>>>,
}

async fn decode(reply: Reply<types::Dashboard>) -> Result<Version, Error> {
    let list = key!(gocd::Dashboard._embedded.pipelines);
    let siphon = Siphon::filling(list, 2, Pipelines::default).sized_by(ShownPipeline::model_bytes);
    let DashboardReply { embedded: rest } = reply.read_through(&siphon).await?;
    let mut pipelines = siphon.taken();
    pipelines.extend(rest.pipelines);
    let group = |ShownGroup { name, pipelines }| Group { name, pipelines };
    let dashboard = Dashboard {
        groups: rest.pipeline_groups.into_iter().map(group).collect(),
        environments: rest.environments.into_iter().map(group).collect(),
        pipelines: tight(pipelines.0),
    };
    Ok(Version {
        dashboard: Arc::new(dashboard),
        first_read_at: Instant::now(),
        last_attempts: OnceLock::new(),
    })
}

async fn decode_names(reply: Reply<types::PipelineNames>) -> Result<Vec<String>, Error> {
    let groups = reply.decode().await?.pipelines.into_values();
    Ok(groups.flatten().collect())
}

/// Without the spare room of a list that was grown, since thousands are cached.
pub(super) fn tight<T>(mut items: Vec<T>) -> Vec<T> {
    items.shrink_to_fit();
    items
}

impl ShownPipeline {
    /// About what it takes as a [`Pipeline`], with its name in its group's list.
    fn model_bytes(&self) -> usize {
        let run_bytes = |run: &ShownRun| {
            let stages = run.embedded.stages.len() * (size_of::<Stage>() + TEXT_BYTES);
            size_of::<Run>() + self.name.len() + 2 * TEXT_BYTES + stages
        };
        let texts = [
            &self.pause_info.pause_reason,
            &self.config_repo_material_url,
        ];
        size_of::<Pipeline>()
            + 2 * (self.name.len() + TEXT_BYTES)
            + texts.into_iter().flatten().map(String::len).sum::<usize>()
            + self.embedded.instances.iter().map(run_bytes).sum::<usize>()
    }
}

impl Reader {
    /// Only what the caller's Default view shows: GoCD applies it even to a token, and nothing turns that off.
    pub async fn dashboard(&self) -> Result<Arc<Dashboard>> {
        Ok(self.dashboard_version().await?.dashboard.clone())
    }

    pub(super) async fn dashboard_version(&self) -> Result<Arc<Version>> {
        let load = async |gocd: gocd::Client| {
            let mut waits = LOADING_WAITS.into_iter();
            loop {
                let dashboard = gocd.cached(|it| it.get_dashboard().send(), decode).await;
                let status = dashboard.as_ref().err().and_then(Error::status);
                match (waits.next()).filter(|_| status == Some(StatusCode::ACCEPTED.as_u16())) {
                    Some(wait) => tokio::time::sleep(wait).await,
                    None => return dashboard,
                }
            }
        };
        let read = self.whole_server_list(load, |it| it.dashboard.pipelines.len());
        self.cache.dashboard.get((), read).await
    }

    /// Of all that the caller can see, whatever their view hides.
    pub(super) async fn pipeline_names(&self) -> Result<Arc<Vec<String>>> {
        let read = async {
            let gocd = self.gocd().await?;
            let names = gocd.cached(|it| it.list_pipeline_names().send(), decode_names);
            Ok(self.hold(names.await?))
        };
        self.cache.pipeline_names.get((), read).await
    }

    /// A dashboard, and the pipelines that it leaves out.
    pub async fn with_hidden<D: std::borrow::Borrow<Dashboard>>(
        &self,
        dashboard: impl Future<Output = Result<D>>,
    ) -> Result<(D, Vec<Hidden>)> {
        let (dashboard, names) = tokio::join!(dashboard, self.pipeline_names());
        let dashboard = dashboard?;
        let shown: HashSet<&str> = dashboard.borrow().names().collect();
        // The index says more of each pipeline, but is far longer and has no ETag.
        let groups = async {
            if names?.iter().all(|name| shown.contains(name.as_str())) {
                return Ok(Vec::new());
            }
            let reply = self.gocd().await?.list_pipelines_by_group().send().await?;
            Result::<_>::Ok(reply.read::<Index>().await?.groups)
        };
        let subject = "Whether your Default dashboard view hides pipelines";
        let groups = self.gaps.ok(subject, Box::pin(groups).await);
        let mut hidden = Vec::new();
        for group in groups.unwrap_or_default() {
            let entries = group.pipelines.into_iter();
            let entries = entries.filter(|entry| !shown.contains(entry.name.as_str()));
            hidden.extend(entries.map(|entry| Hidden {
                from_config_repo: entry.origin.is_some_and(|origin| origin.id.is_some()),
                name: entry.name,
                group: group.name.clone(),
            }));
        }
        Ok((dashboard, hidden))
    }
}

impl From<ShownPipeline> for Pipeline {
    fn from(shown: ShownPipeline) -> Self {
        let (runs, pause) = (shown.embedded.instances, shown.pause_info);
        let is_preparing = runs.iter().any(|run| run.counter < 0);
        let runs = runs.into_iter().filter(|run| run.counter > 0);
        let runs = runs.map(|run| Run {
            name: shown.name.clone(),
            counter: run.counter,
            label: run.label,
            scheduled_at: run.scheduled_at.as_deref().and_then(millis),
            stages: tight(run.embedded.stages.into_iter().map(Stage::from).collect()),
            ..Run::default()
        });
        Self {
            runs: tight(runs.collect()),
            is_preparing,
            holds: Holds {
                pause: pause.paused.then(|| Pause {
                    by: filled(pause.paused_by),
                    reason: filled(pause.pause_reason),
                    since: pause.paused_at.as_deref().and_then(millis),
                }),
                locked: shown.locked,
            },
            name: shown.name,
            from_config_repo: shown.from_config_repo,
            config_repo_id: shown.config_repo_id,
            config_repo_url: shown.config_repo_material_url,
            can_administer: shown.can_administer,
            can_operate: shown.can_operate,
            can_pause: shown.can_pause,
        }
    }
}

impl From<ShownStage> for Stage {
    fn from(shown: ShownStage) -> Self {
        let status = Status::from(shown.status.as_str());
        // A stage that has not run has the counter 1, and a time in the future.
        let has_run = status != Status::Unknown;
        let started_at = shown.scheduled_at.filter(|_| has_run);
        Self {
            name: shown.name,
            gate: (shown.approval_type).map_or(Gate::Unknown, |gate| gate.as_str().into()),
            status,
            attempt: shown.counter.parse().ok().filter(|_| has_run),
            started_at: started_at.as_deref().and_then(millis),
            cancellation: shown.cancelled_by.as_deref().map(Into::into),
            ..Self::default()
        }
    }
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::Dashboard)]
struct DashboardReply {
    #[serde(rename = "_embedded")]
    embedded: Shown,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DashboardEmbedded)]
struct Shown {
    pipeline_groups: Vec<ShownGroup>,
    #[serde(default, deserialize_with = "null_as_default")]
    environments: Vec<ShownGroup>,
    pipelines: Vec<ShownPipeline>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DashboardGroup)]
struct ShownGroup {
    name: String,
    pipelines: Vec<String>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DashboardPipeline)]
struct ShownPipeline {
    name: String,
    locked: bool,
    pause_info: ShownPause,
    #[serde(default)]
    from_config_repo: bool,
    config_repo_id: Option<String>,
    config_repo_material_url: Option<String>,
    can_administer: Option<bool>,
    can_operate: Option<bool>,
    can_pause: Option<bool>,
    #[serde(rename = "_embedded")]
    embedded: ShownRuns,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::PauseInfo)]
struct ShownPause {
    paused: bool,
    paused_by: Option<String>,
    pause_reason: Option<String>,
    paused_at: Option<String>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DashboardPipelineEmbedded)]
struct ShownRuns {
    instances: Vec<ShownRun>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DashboardInstance)]
struct ShownRun {
    counter: i64,
    label: Option<String>,
    scheduled_at: Option<String>,
    #[serde(rename = "_embedded")]
    embedded: ShownStages,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DashboardInstanceEmbedded)]
struct ShownStages {
    stages: Vec<ShownStage>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DashboardStage)]
struct ShownStage {
    name: String,
    counter: String,
    status: StageStatus,
    approval_type: Option<DashboardStageApprovalType>,
    scheduled_at: Option<String>,
    cancelled_by: Option<String>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::PipelineIndex)]
struct Index {
    groups: Vec<IndexGroup>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::PipelineIndexGroup)]
struct IndexGroup {
    name: String,
    pipelines: Vec<IndexEntry>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::PipelineIndexEntry)]
struct IndexEntry {
    name: String,
    origin: Option<IndexOrigin>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::Origin)]
struct IndexOrigin {
    /// Only a config repository has one.
    id: Option<String>,
}
