//! GoCD's dashboard, decoded narrowly: at 2,000 pipelines it is 5 MB, mostly of links.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use forgeline_macros::{Narrow, key};
use forgeline_sdk::{
    Siphon,
    gocd::types::{DashboardStageApprovalType, StageStatus},
    lenient::null_as_default,
};
use http::StatusCode;
use serde::Deserialize;

use super::{Gates, StageBrief, Standing, standing::StageFacts};
use crate::{context::Context, failure::Result};

/// The waits before asking again, while a GoCD that has just started loads its dashboard.
const LOADING_WAITS: [Duration; 3] = [
    Duration::from_millis(250),
    Duration::from_millis(750),
    Duration::from_millis(1500),
];

#[derive(Deserialize, Narrow)]
#[narrow(gocd::Dashboard)]
struct Embedded {
    #[serde(rename = "_embedded")]
    inner: Dashboard,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DashboardEmbedded)]
pub(crate) struct Dashboard {
    #[serde(rename = "pipeline_groups")]
    pub groups: Vec<DashboardGroup>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub environments: Vec<DashboardGroup>,
    pub pipelines: Vec<DashboardPipeline>,
    /// The names of those that it shows, but that the reader did not keep.
    #[serde(skip)]
    passed_over: Vec<String>,
}

/// Decides of each pipeline, in the dashboard's order, whether more than its name is needed.
pub(crate) trait Keep:
    FnMut(&DashboardPipeline) -> bool + Clone + Send + Sync + 'static
{
}

impl<F: FnMut(&DashboardPipeline) -> bool + Clone + Send + Sync + 'static> Keep for F {}

struct Sieve {
    keep: Box<dyn FnMut(&DashboardPipeline) -> bool + Send>,
    kept: Vec<DashboardPipeline>,
    passed_over: Vec<String>,
}

impl Extend<DashboardPipeline> for Sieve {
    fn extend<I: IntoIterator<Item = DashboardPipeline>>(&mut self, pipelines: I) {
        for pipeline in pipelines {
            match (self.keep)(&pipeline) {
                true => self.kept.push(pipeline),
                false => self.passed_over.push(pipeline.name),
            }
        }
    }
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DashboardGroup)]
pub(crate) struct DashboardGroup {
    pub name: String,
    pub pipelines: Vec<String>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DashboardPipeline)]
pub(crate) struct DashboardPipeline {
    pub name: String,
    pub locked: bool,
    pub pause_info: Pause,
    #[serde(default)]
    pub from_config_repo: bool,
    pub config_repo_id: Option<String>,
    pub config_repo_material_url: Option<String>,
    pub can_administer: Option<bool>,
    pub can_operate: Option<bool>,
    pub can_pause: Option<bool>,
    #[serde(rename = "_embedded")]
    embedded: Runs,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::PauseInfo)]
pub(crate) struct Pause {
    pub paused: bool,
    pub paused_by: Option<String>,
    pub pause_reason: Option<String>,
    pub paused_at: Option<String>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DashboardPipelineEmbedded)]
struct Runs {
    instances: Box<[DashboardRun]>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DashboardInstance)]
pub(crate) struct DashboardRun {
    pub counter: i64,
    pub label: Option<String>,
    pub scheduled_at: Option<String>,
    #[serde(rename = "_embedded")]
    embedded: Stages,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DashboardInstanceEmbedded)]
struct Stages {
    stages: Box<[DashboardStage]>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DashboardStage)]
pub(crate) struct DashboardStage {
    pub name: String,
    counter: String,
    pub status: StageStatus,
    approval_type: Option<DashboardStageApprovalType>,
    scheduled_at: Option<String>,
    cancelled_by: Option<String>,
}

/// A pipeline that the caller may see, but that the dashboard leaves out.
pub(crate) struct Hidden {
    pub name: String,
    pub group: String,
    pub from_config_repo: bool,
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

impl Dashboard {
    /// Only what the caller's Default view shows; see [`Self::with_hidden`].
    pub async fn read(cx: &Context<'_>) -> Result<Self> {
        Self::keeping(cx, |_| true).await
    }

    /// `None` if the caller's Default view hides it.
    pub async fn pipeline(cx: &Context<'_>, name: &str) -> Result<Option<DashboardPipeline>> {
        let name = name.to_owned();
        let is_it = move |pipeline: &DashboardPipeline| pipeline.name.eq_ignore_ascii_case(&name);
        Ok(Self::keeping(cx, is_it).await?.pipelines.pop())
    }

    async fn keeping(cx: &Context<'_>, keep: impl Keep) -> Result<Self> {
        let empty = move || Sieve {
            keep: Box::new(keep.clone()),
            kept: Vec::new(),
            passed_over: Vec::new(),
        };
        let list = key!(gocd::Dashboard._embedded.pipelines);
        Self::through(cx, Arc::new(Siphon::filling(list, 2, empty))).await
    }

    async fn through(
        cx: &Context<'_>,
        siphon: Arc<Siphon<DashboardPipeline, Sieve>>,
    ) -> Result<Self> {
        let mut waits = LOADING_WAITS.into_iter();
        let gocd = cx.gocd()?.siphoned(&siphon);
        let reply = loop {
            let reply = gocd.get_dashboard().send().await?;
            match waits
                .next()
                .filter(|_| reply.status() == StatusCode::ACCEPTED)
            {
                Some(wait) => tokio::time::sleep(wait).await,
                None => break reply,
            }
        };
        let rest = reply.read::<Embedded>().await?.inner;
        let mut sieve = siphon.taken();
        sieve.extend(rest.pipelines);
        Ok(Self {
            pipelines: sieve.kept,
            passed_over: sieve.passed_over,
            ..rest
        })
    }

    /// GoCD applies the caller's saved view even to a token, and nothing turns that off.
    pub async fn with_hidden(cx: &Context<'_>, keep: impl Keep) -> Result<(Self, Vec<Hidden>)> {
        let index = async {
            Result::<Index>::Ok(
                cx.gocd()?
                    .list_pipelines_by_group()
                    .send()
                    .await?
                    .read()
                    .await?,
            )
        };
        let (dashboard, index) = tokio::join!(Self::keeping(cx, keep), index);
        let dashboard = dashboard?;
        let groups = index.map(|index| index.groups).unwrap_or_else(|failure| {
            cx.warn(format!(
                "Could not check whether your Default dashboard view hides pipelines. {failure}"
            ));
            Vec::new()
        });
        let shown: HashSet<&str> = dashboard.names().collect();
        let mut hidden = Vec::new();
        for group in groups {
            for entry in group
                .pipelines
                .into_iter()
                .filter(|entry| !shown.contains(entry.name.as_str()))
            {
                let from_config_repo = entry.origin.is_some_and(|origin| origin.id.is_some());
                hidden.push(Hidden {
                    name: entry.name,
                    group: group.name.clone(),
                    from_config_repo,
                });
            }
        }
        Ok((dashboard, hidden))
    }

    /// Of all that it shows, kept or not.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let kept = self.pipelines.iter().map(|pipeline| &pipeline.name);
        kept.chain(&self.passed_over).map(String::as_str)
    }

    pub fn find(&self, name: &str) -> Option<&DashboardPipeline> {
        self.pipelines
            .iter()
            .find(|pipeline| pipeline.name.eq_ignore_ascii_case(name))
    }

    /// Each pipeline's group, by the pipeline's name.
    pub fn group_of(&self) -> HashMap<&str, &str> {
        self.groups
            .iter()
            .flat_map(|group| {
                group
                    .pipelines
                    .iter()
                    .map(|name| (name.as_str(), group.name.as_str()))
            })
            .collect()
    }
}

impl DashboardPipeline {
    /// The latest run and the active ones. A first run that is being prepared is none yet.
    pub fn runs(&self) -> impl Iterator<Item = &DashboardRun> {
        self.embedded.instances.iter().filter(|run| run.counter > 0)
    }

    pub fn last_run(&self) -> Option<&DashboardRun> {
        self.runs().max_by_key(|run| run.counter)
    }

    pub fn is_preparing(&self) -> bool {
        self.embedded.instances.iter().any(|run| run.counter < 0)
    }

    pub fn gates(&self) -> Gates {
        let stages = self.last_run().into_iter().flat_map(DashboardRun::stages);
        stages
            .filter_map(|stage| Some((stage.name.as_str(), stage.is_manual()?)))
            .collect()
    }
}

impl DashboardRun {
    pub fn stages(&self) -> &[DashboardStage] {
        &self.embedded.stages
    }

    /// Never `Queued`: the dashboard has no jobs.
    pub fn standing(&self) -> Standing {
        let stages = self.stages().iter().map(|stage| StageFacts {
            name: &stage.name,
            status: &stage.status,
            scheduled: stage.is_scheduled(),
            manual: stage.is_manual(),
            queued: None,
            cancelled_by: stage.cancelled_by.as_deref(),
        });
        Standing::of_stages(&stages.collect::<Vec<_>>())
    }
}

impl DashboardStage {
    pub fn is_scheduled(&self) -> bool {
        self.status != StageStatus::Unknown
    }

    pub fn is_manual(&self) -> Option<bool> {
        self.approval_type
            .as_ref()
            .map(|kind| kind.as_str() == "manual")
    }

    pub fn attempt(&self) -> Option<i64> {
        self.counter.parse().ok().filter(|_| self.is_scheduled())
    }

    /// GoCD gives a stage that has not run a time in the future.
    pub fn scheduled_at(&self) -> Option<&str> {
        self.scheduled_at.as_deref().filter(|_| self.is_scheduled())
    }

    pub fn brief(&self) -> StageBrief {
        StageBrief {
            name: self.name.clone(),
            status: self.status.to_string(),
            counter: self.attempt(),
            scheduled: self.is_scheduled(),
        }
    }
}
