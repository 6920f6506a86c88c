//! What GoCD is configured with, what it has seen of its materials, and what it complains of.

use std::sync::Arc;

use forgeline_macros::{Narrow, key};
use forgeline_sdk::{
    Error, ErrorKind, Reply, Siphon, gocd,
    gocd::types::{self, Links},
    lenient::null_as_default,
};
use serde::Deserialize;

use super::{
    FULL_PAGE, Reader,
    dashboard::tight,
    runs::{cursor_in, filled},
};
use crate::{
    Result,
    graph::{Graph, JobOutline, Node, StageOutline},
    model::{
        Holds, KnownMaterial, Maintenance, Material, OtherKind, Pause, Remote, Search, SeenCommit,
        ServerMessage, millis,
    },
};

const MAX_SEEN_PAGES: usize = 10;
/// About what a material's address, fingerprint and revision take.
const MATERIAL_TEXT_BYTES: usize = 320;

pub struct PipelineStatus {
    pub holds: Holds,
    /// Whether the caller could trigger it now.
    pub is_schedulable: bool,
}

/// Commits, newest first, and the cursor to older ones.
pub(super) type SeenPage = (Vec<SeenCommit>, Option<i64>);

impl Reader {
    /// The pipelines that the caller can see. It names their dependants even where those are hidden.
    pub async fn graph(&self) -> Result<Arc<Graph>> {
        let load = async |gocd: gocd::Client| {
            (gocd.shared(|it| it.get_pipeline_structure().send(), decode_graph)).await
        };
        let read = self.whole_server_list(load, |graph| graph.nodes().count());
        self.cache.graph.get((), read).await
    }

    /// `None` for a caller who may not operate its group. It is never cached.
    pub async fn status(&self, pipeline: &str) -> Result<Option<PipelineStatus>> {
        let gocd = self.gocd().await?;
        let request = gocd.get_pipeline_status().pipeline_name(pipeline);
        let status = match request.send().await {
            Err(error) if error.kind() == ErrorKind::Forbidden => return Ok(None),
            reply => reply?.decode().await?,
        };
        let pause = status.paused.then(|| Pause {
            by: filled(status.paused_by),
            reason: filled(status.paused_cause),
            since: None,
        });
        Ok(Some(PipelineStatus {
            holds: Holds {
                pause,
                locked: status.locked,
            },
            is_schedulable: status.schedulable,
        }))
    }

    /// The materials of the pipelines that the caller can see.
    pub async fn materials(&self) -> Result<Arc<[KnownMaterial]>> {
        // Not cached: the ETag stays the same when a material's `auto_update` changes.
        let load = async |gocd: gocd::Client| {
            (gocd.shared(|it| it.list_material_statuses().send(), decode_materials)).await
        };
        let read = async {
            Ok(Arc::clone(
                &*self.whole_server_list(load, |all| all.len()).await?,
            ))
        };
        self.cache.materials.get((), read).await
    }

    /// The pipelines that the caller can see, and that are configured with a material.
    pub async fn users_of(&self, fingerprint: &str) -> Result<Vec<String>> {
        let read = async {
            let gocd = self.gocd().await?;
            let request = gocd.get_material_usages().fingerprint(fingerprint);
            Ok(request.send().await?.decode().await?.usages)
        };
        self.cache.usages.get(fingerprint.to_owned(), read).await
    }

    /// A material's revisions, the one that GoCD saw last first, read until `is_enough` or 1,000 are read.
    pub async fn seen_commits(
        &self,
        fingerprint: &str,
        is_enough: &(dyn Fn(&[SeenCommit]) -> bool + Sync),
    ) -> Result<Vec<SeenCommit>> {
        let (mut commits, mut after) = (Vec::new(), None);
        for _ in 0..MAX_SEEN_PAGES {
            let read = self.search_seen(fingerprint, None, after);
            let key = (fingerprint.to_owned(), after);
            let (more, older) = self.cache.seen_pages.get(key, read).await?;
            commits.extend(more);
            after = older;
            if after.is_none() || is_enough(&commits) {
                break;
            }
        }
        Ok(commits)
    }

    /// One page of them, of those whose revision, author or message has `pattern`.
    pub async fn search_seen(
        &self,
        fingerprint: &str,
        pattern: Option<&str>,
        after: Option<i64>,
    ) -> Result<SeenPage> {
        let gocd = self.gocd().await?;
        let mut request = (gocd.search_material_modifications())
            .fingerprint(fingerprint)
            .page_size(FULL_PAGE as i64);
        if let Some(pattern) = pattern {
            request = request.pattern(pattern);
        }
        if let Some(after) = after {
            request = request.after(after);
        }
        let page: Modifications = request.send().await?.read().await?;
        let commits = page.modifications.into_iter().map(|commit| SeenCommit {
            id: commit.revision,
            author: commit.username,
            message: commit.comment.unwrap_or_default(),
            at: commit.modified_time.as_deref().and_then(millis),
        });
        let next = page.links.and_then(|links| links.next);
        let older = next.map(|next| cursor_in(&next.href)).transpose()?;
        Ok((commits.collect(), older))
    }

    /// The errors and warnings. Any user gets them all.
    pub async fn server_messages(&self) -> Result<Arc<[ServerMessage]>> {
        let read = async {
            let gocd = self.gocd().await?;
            let all = gocd.cached(|it| it.list_health_messages().send(), decode_messages);
            Ok(Arc::clone(&*self.hold(all.await?)))
        };
        self.cache.messages.get((), read).await
    }

    /// No request is spent on a caller who cannot be a system admin.
    pub async fn maintenance(&self, may_be_admin: bool) -> Search<Maintenance> {
        let read = async {
            if !may_be_admin {
                return Ok(None);
            }
            match self.gocd().await?.get_maintenance_mode().send().await {
                Err(error) if error.kind() == ErrorKind::Forbidden => Ok(None),
                reply => Ok(Some(reply?.decode().await?)),
            }
        };
        let subject = "Maintenance mode";
        match self.gaps.ok(subject, read.await) {
            None => Search::Unknown,
            Some(None) => {
                (self.gaps).out_of_reach(subject, "GoCD shows it only to system administrators.");
                Search::Unknown
            }
            Some(Some(mode)) if mode.is_maintenance_mode => {
                let change = mode.metadata.unwrap_or_default();
                Search::Found(Maintenance {
                    by: change.updated_by,
                    since: change.updated_on.map(|time| time.timestamp_millis()),
                })
            }
            Some(Some(_)) => Search::Absent,
        }
    }
}

#[derive(Default)]
struct Nodes(Vec<Node>);

impl Extend<StructureGroup> for Nodes {
    fn extend<I: IntoIterator<Item = StructureGroup>>(&mut self, groups: I) {
        for StructureGroup { name, pipelines } in groups {
            (self.0).extend(pipelines.into_iter().map(|it| node_from(&name, it)));
        }
    }
}

async fn decode_graph(reply: Reply<types::PipelineStructure>) -> Result<Graph, Error> {
    let siphon = Siphon::filling(key!(gocd::PipelineStructure.groups), 1, Nodes::default);
    let rest: Structure = reply.read_through(&siphon).await?;
    let mut nodes = siphon.taken();
    nodes.extend(rest.groups);
    Ok(nodes.0.into_iter().collect())
}

#[derive(Default)]
struct KnownMaterials(Vec<KnownMaterial>);

impl Extend<MaterialStatus> for KnownMaterials {
    fn extend<I: IntoIterator<Item = MaterialStatus>>(&mut self, materials: I) {
        self.0.extend(materials.into_iter().map(material_from));
    }
}

async fn decode_materials(
    reply: Reply<types::MaterialStatusList>,
) -> Result<Arc<[KnownMaterial]>, Error> {
    let list = key!(gocd::MaterialStatusList.materials);
    let siphon = Siphon::filling(list, 1, KnownMaterials::default)
        .sized_by(|_| size_of::<KnownMaterial>() + MATERIAL_TEXT_BYTES);
    let rest: Materials = reply.read_through(&siphon).await?;
    let mut all = siphon.taken();
    all.extend(rest.materials);
    Ok(all.0.into())
}

async fn decode_messages(
    reply: Reply<Vec<types::HealthMessage>>,
) -> Result<Arc<[ServerMessage]>, Error> {
    let messages = reply.decode().await?.into_iter().map(|it| ServerMessage {
        level: it.level.to_string(),
        message: it.message,
        detail: it.detail.unwrap_or_default(),
        reported_at: it.time.map(|time| time.timestamp_millis()),
    });
    Ok(messages.filter(|it| it.level != "OK").collect())
}

fn node_from(group: &str, outline: Outline) -> Node {
    let stages = outline.stages.into_iter().map(|stage| {
        let jobs = stage.jobs.into_iter().map(|job| JobOutline {
            name: job.name,
            is_elastic: job.is_elastic == Some(true),
        });
        StageOutline {
            name: stage.name,
            jobs: tight(jobs.collect()),
        }
    });
    let dependants = outline.dependant_pipelines.into_iter();
    Node {
        name: outline.name,
        group: group.to_owned(),
        environment: outline.environment,
        template: outline.template_name,
        config_repo: outline.origin.and_then(|origin| origin.id),
        stages: tight(stages.collect()),
        dependants: (dependants.map(|it| (it.dependent_pipeline_name, it.depends_on_stage)))
            .collect(),
    }
}

fn material_from(
    MaterialStatus {
        config,
        modification,
    }: MaterialStatus,
) -> KnownMaterial {
    let own = config.attributes;
    let remote = own.url.as_deref().and_then(Remote::parse);
    let names = [own.url, own.name, own.scm_name, own.package_name, own.port];
    let label = (names.into_iter().flatten().next()).unwrap_or(config.fingerprint.clone());
    let other = |kind| Material::Other {
        kind,
        name: label.clone(),
    };
    KnownMaterial {
        material: match (config.r#type.as_str(), remote) {
            ("git", Some(remote)) => Material::Git {
                remote,
                branch: own.branch.unwrap_or_default(),
            },
            ("package", _) => other(OtherKind::Package),
            ("plugin", _) => other(OtherKind::Branches),
            _ => other(OtherKind::Linear),
        },
        fingerprint: config.fingerprint,
        label,
        is_polled: own.auto_update != Some(false),
        newest: modification.map(|it| it.revision),
    }
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::PipelineStructure)]
struct Structure {
    groups: Vec<StructureGroup>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::GroupOutline)]
struct StructureGroup {
    name: String,
    pipelines: Vec<Outline>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::PipelineOutline)]
struct Outline {
    name: String,
    environment: Option<String>,
    template_name: Option<String>,
    origin: Option<Origin>,
    #[serde(deserialize_with = "null_as_default")]
    dependant_pipelines: Vec<Dependant>,
    #[serde(default, deserialize_with = "null_as_default")]
    stages: Vec<OutlinedStage>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::Origin)]
struct Origin {
    id: Option<String>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DownstreamPipeline)]
struct Dependant {
    dependent_pipeline_name: String,
    depends_on_stage: String,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::StageOutline)]
struct OutlinedStage {
    name: String,
    #[serde(default, deserialize_with = "null_as_default")]
    jobs: Vec<OutlinedJob>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::JobOutline)]
struct OutlinedJob {
    name: String,
    is_elastic: Option<bool>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::MaterialStatusList)]
struct Materials {
    materials: Vec<MaterialStatus>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::MaterialStatus)]
struct MaterialStatus {
    config: ListedMaterial,
    modification: Option<Modification>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::MaterialSummary)]
struct ListedMaterial {
    r#type: String,
    fingerprint: String,
    attributes: ListedAttributes,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::MaterialDetails)]
struct ListedAttributes {
    url: Option<String>,
    branch: Option<String>,
    name: Option<String>,
    scm_name: Option<String>,
    package_name: Option<String>,
    port: Option<String>,
    auto_update: Option<bool>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::MaterialCommitPage)]
struct Modifications {
    modifications: Vec<Modification>,
    #[serde(rename = "_links")]
    links: Option<Links>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::MaterialCommit)]
struct Modification {
    revision: String,
    username: Option<String>,
    comment: Option<String>,
    modified_time: Option<String>,
}
