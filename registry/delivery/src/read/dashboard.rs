//! GoCD's dashboard, decoded narrowly while it arrives: at 2,000 pipelines it is 5 MB, mostly of links.

use std::{collections::HashSet, sync::Arc, time::Duration};

use forgeline_macros::{Narrow, key};
use forgeline_sdk::{
    Siphon,
    gocd::types::{DashboardStageApprovalType, StageStatus},
    lenient::null_as_default,
};
use http::StatusCode;
use serde::Deserialize;

use super::{Reader, runs::filled};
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

/// Decides of each pipeline, in the dashboard's order, whether more than its name is needed.
pub trait Keep: FnMut(&Pipeline) -> bool + Clone + Send + Sync + 'static {}

impl<F: FnMut(&Pipeline) -> bool + Clone + Send + Sync + 'static> Keep for F {}

struct Sieve {
    keep: Box<dyn FnMut(&Pipeline) -> bool + Send>,
    kept: Vec<Pipeline>,
    passed_over: Vec<String>,
}

impl Extend<ShownPipeline> for Sieve {
    fn extend<I: IntoIterator<Item = ShownPipeline>>(&mut self, pipelines: I) {
        for pipeline in pipelines.into_iter().map(Pipeline::from) {
            match (self.keep)(&pipeline) {
                true => self.kept.push(pipeline),
                false => self.passed_over.push(pipeline.name),
            }
        }
    }
}

impl Reader {
    /// Only what the caller's Default view shows: GoCD applies it even to a token, and nothing turns that off.
    pub async fn dashboard(&self) -> Result<Arc<Dashboard>> {
        let read = async { Ok(Arc::new(self.dashboard_keeping(|_| true).await?)) };
        self.cache.dashboard.get((), read).await
    }

    pub async fn dashboard_keeping(&self, keep: impl Keep) -> Result<Dashboard> {
        let empty = move || Sieve {
            keep: Box::new(keep.clone()),
            kept: Vec::new(),
            passed_over: Vec::new(),
        };
        let list = key!(gocd::Dashboard._embedded.pipelines);
        (self.dashboard_through(Arc::new(Siphon::filling(list, 2, empty)))).await
    }

    async fn dashboard_through(
        &self,
        siphon: Arc<Siphon<ShownPipeline, Sieve>>,
    ) -> Result<Dashboard> {
        let mut waits = LOADING_WAITS.into_iter();
        let turn = self.gocd().await?;
        let gocd = turn.siphoned(&siphon);
        let reply = loop {
            let reply = gocd.get_dashboard().send().await?;
            match (waits.next()).filter(|_| reply.status() == StatusCode::ACCEPTED) {
                Some(wait) => tokio::time::sleep(wait).await,
                None => break reply,
            }
        };
        let rest = reply.read::<DashboardReply>().await?.embedded;
        let mut sieve = siphon.taken();
        sieve.extend(rest.pipelines);
        let group = |ShownGroup { name, pipelines }| Group { name, pipelines };

        Ok(Dashboard {
            groups: rest.pipeline_groups.into_iter().map(group).collect(),
            environments: rest.environments.into_iter().map(group).collect(),
            pipelines: sieve.kept,
            passed_over: sieve.passed_over,
        })
    }

    /// A dashboard, and the pipelines that it leaves out.
    pub async fn with_hidden<D: std::borrow::Borrow<Dashboard>>(
        &self,
        dashboard: impl Future<Output = Result<D>>,
    ) -> Result<(D, Vec<Hidden>)> {
        let index = async {
            let gocd = self.gocd().await?;
            let reply = gocd.list_pipelines_by_group().send().await?;
            Result::<Index>::Ok(reply.read().await?)
        };
        let (dashboard, index) = tokio::join!(dashboard, index);
        let dashboard = dashboard?;
        let subject = "Whether your Default dashboard view hides pipelines";
        let groups = self.gaps.ok(subject, index).map(|index| index.groups);
        let shown: HashSet<&str> = dashboard.borrow().names().collect();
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
            stages: run.embedded.stages.into_iter().map(Stage::from).collect(),
            ..Run::default()
        });
        Self {
            runs: runs.collect(),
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
