//! What a run was built from, and what GoCD itself knows of a material.

use forgeline_macros::Narrow;
use forgeline_sdk::{
    after_cursor,
    gocd::types::{MaterialRevision, Modification, PipelineInstance},
    lenient::null_as_default,
};
use serde::Deserialize;

use super::{ForgeHosts, Reads, Remote, same_repository};
use crate::{
    failure::{Failure, Result},
    functions::{
        question::{in_parallel, listed},
        run::MOST_PAGE,
    },
    input::Repository,
};

const MOST_RECORD_PAGES: usize = 10;
const MOST_MATERIALS: usize = 30;

/// One material of a run, at the revision that it built.
#[derive(Clone)]
pub(crate) struct Input {
    pub fingerprint: String,
    pub revision: String,
    pub source: Source,
}

#[derive(Clone)]
pub(crate) enum Source {
    Git { remote: Remote, branch: String },
    Upstream { pipeline: String, counter: i64 },
    Other { name: String },
}

fn revisions(run: &PipelineInstance) -> impl Iterator<Item = &MaterialRevision> {
    (run.build_cause.iter()).flat_map(|cause| &cause.material_revisions)
}

/// The commits and upstream runs that GoCD lists as a run's cause.
pub(crate) fn modifications(run: &PipelineInstance) -> impl Iterator<Item = &Modification> {
    revisions(run).flat_map(|revision| &revision.modifications)
}

pub(crate) fn inputs(run: &PipelineInstance) -> Vec<Input> {
    revisions(run).filter_map(Input::of).collect()
}

pub(crate) fn same_revisions(a: &PipelineInstance, b: &PipelineInstance) -> bool {
    let pins = |run| {
        let inputs = inputs(run).into_iter();
        let mut pins: Vec<_> = inputs.map(|it| (it.fingerprint, it.revision)).collect();
        pins.sort();
        pins
    };
    let of_a = pins(a);
    !of_a.is_empty() && of_a == pins(b)
}

impl Input {
    fn of(built: &MaterialRevision) -> Option<Self> {
        let (material, revision) = (&built.material, &built.modifications.first()?.revision);
        let known = match material.type_.as_str() {
            "Git" => material.description.as_deref().and_then(|description| {
                let (url, branch) = description
                    .strip_prefix("URL: ")?
                    .rsplit_once(", Branch: ")?;
                Some(Source::Git {
                    remote: Remote::parse(url)?,
                    branch: branch.to_owned(),
                })
            }),
            "Pipeline" => revision.split_once('/').and_then(|(pipeline, rest)| {
                Some(Source::Upstream {
                    pipeline: pipeline.to_owned(),
                    counter: rest.split('/').next()?.parse().ok()?,
                })
            }),
            _ => None,
        };
        let name = material.name.as_ref().unwrap_or(&material.type_);
        Some(Self {
            fingerprint: material.fingerprint.clone(),
            revision: revision.clone(),
            source: known.unwrap_or_else(|| Source::Other {
                name: Remote::parse(name).map_or_else(|| name.clone(), |url| url.to_string()),
            }),
        })
    }

    pub fn repository(&self, hosts: &ForgeHosts) -> Option<Repository> {
        match &self.source {
            Source::Git { remote, .. } => hosts.repository(remote),
            _ => None,
        }
    }

    /// Its repository, or why the forge cannot be asked about it.
    pub fn on_forge(&self, reads: &Reads<'_>) -> Result<Repository> {
        reads.cx.forgejo()?;
        self.repository(&reads.hosts).ok_or_else(|| {
            Failure::refused("It is not on this forge, under any name in FORGEJO_HOST_ALIASES.")
        })
    }

    pub fn name(&self, hosts: &ForgeHosts) -> String {
        match &self.source {
            Source::Git { remote, .. } => hosts.name(remote),
            Source::Upstream { pipeline: name, .. } | Source::Other { name } => name.clone(),
        }
    }
}

/// A commit as GoCD saw it when it polled: without parents or files.
#[derive(Clone, Deserialize, Narrow)]
#[narrow(gocd::MaterialCommit)]
pub(crate) struct Polled {
    pub revision: String,
    pub username: Option<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub comment: String,
    pub modified_time: Option<String>,
}

/// A material's commits, newest first, read until `is_enough` says so or 1,000 are read.
pub(crate) async fn polled(
    reads: &Reads<'_>,
    fingerprint: &str,
    is_enough: &(dyn Fn(&[Polled]) -> bool + Sync),
) -> Result<Vec<Polled>> {
    #[derive(Deserialize, Narrow)]
    #[narrow(gocd::MaterialCommitPage)]
    struct Page {
        modifications: Vec<Polled>,
        #[serde(default, rename = "_links")]
        links: forgeline_sdk::gocd::types::Links,
    }

    let (mut commits, mut after) = (Vec::new(), None);
    for _ in 0..MOST_RECORD_PAGES {
        let _turn = reads.gocd_turn().await;
        let mut request = (reads.cx.gocd()?.search_material_modifications())
            .fingerprint(fingerprint)
            .page_size(MOST_PAGE as i64);
        if let Some(after) = after {
            request = request.after(after);
        }
        let page: Page = request.send().await?.read().await?;
        commits.extend(page.modifications);
        after = page.links.next.and_then(|next| after_cursor(&next.href));
        if after.is_none() || is_enough(&commits) {
            break;
        }
    }
    Ok(commits)
}

/// A branch of a repository that pipelines check out.
pub(crate) struct Checkout {
    pub fingerprint: String,
    pub branch: String,
    pub pipelines: Vec<String>,
}

/// The ways in which the pipelines that the caller can see check a repository out.
pub(crate) async fn checkouts(reads: &Reads<'_>, repository: &Repository) -> Result<Vec<Checkout>> {
    #[derive(Deserialize, Narrow)]
    #[narrow(gocd::MaterialStatusList)]
    struct Materials {
        materials: Vec<Material>,
    }
    #[derive(Deserialize, Narrow)]
    #[narrow(gocd::MaterialStatus)]
    struct Material {
        config: Config,
    }
    #[derive(Deserialize, Narrow)]
    #[narrow(gocd::MaterialSummary)]
    struct Config {
        r#type: String,
        fingerprint: String,
        attributes: Attributes,
    }
    #[derive(Deserialize, Narrow)]
    #[narrow(gocd::MaterialDetails)]
    struct Attributes {
        url: Option<String>,
        branch: Option<String>,
    }

    let request = reads.cx.gocd()?.list_material_statuses();
    let all: Materials = request.send().await?.read().await?;
    let mut found = Vec::new();
    for Material { config } in all.materials {
        if config.r#type == "plugin" {
            let note = "Pipelines that check code out through an SCM plugin: GoCD does not say which repository they use.";
            reads.unchecked.note(note);
        }
        let remote = config.attributes.url.as_deref().and_then(Remote::parse);
        let is_named = |remote: &Remote| {
            (remote.repository()).is_some_and(|named| same_repository(&named, repository))
        };
        let Some(remote) = remote.filter(is_named) else {
            continue;
        };
        if reads.hosts.has(&remote) || reads.hosts.is_empty() {
            found.push(Checkout {
                fingerprint: config.fingerprint,
                branch: config.attributes.branch.unwrap_or_default(),
                pipelines: Vec::new(),
            });
        } else {
            reads.unchecked.note(format!(
                "Pipelines that build {remote}: if `{}` is this forge, add it to FORGEJO_HOST_ALIASES.",
                remote.host()
            ));
        }
    }
    found.sort_by_key(|checkout| {
        let is_trunk = matches!(checkout.branch.as_str(), "main" | "master");
        (!is_trunk, checkout.branch.clone())
    });
    if found.len() > MOST_MATERIALS {
        let rest = found.split_off(MOST_MATERIALS);
        let branches = listed(rest.iter().map(|checkout| &checkout.branch), 5);
        reads.unchecked.note(format!(
            "Pipelines of the branches {branches}: one call follows {MOST_MATERIALS} materials."
        ));
    }
    let usages = in_parallel(found.iter().map(|it| usages(reads, &it.fingerprint))).await;
    for (checkout, pipelines) in found.iter_mut().zip(usages) {
        checkout.pipelines = pipelines?;
    }
    Ok(found)
}

async fn usages(reads: &Reads<'_>, fingerprint: &str) -> Result<Vec<String>, Failure> {
    #[derive(Deserialize, Narrow)]
    #[narrow(gocd::MaterialUsages)]
    struct Usages {
        usages: Vec<String>,
    }

    let _turn = reads.gocd_turn().await;
    let request = reads.cx.gocd()?.get_material_usages();
    let reply = request.fingerprint(fingerprint).send().await?;
    Ok(reply.read::<Usages>().await?.usages)
}
