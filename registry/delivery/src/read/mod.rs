//! One call's reads of GoCD and the forge. Only this module sees the servers' own types.

mod admission;
mod assignments;
mod cctray;
mod config;
mod config_files;
mod dashboard;
mod definitions;
mod estate;
mod forge;
mod gaps;
mod memo;
mod pushes;
mod queue;
mod runs;
mod statuses;

use std::{
    collections::HashMap,
    ops::Deref,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
};

use forgeline_sdk::{Reservation, Shared, forgejo, gocd};
use tokio::sync::{Semaphore, SemaphorePermit};

pub(crate) use self::memo::Memo;
pub use self::{
    cctray::LastAttempt,
    config_files::Blobs,
    definitions::Definitions,
    estate::PipelineStatus,
    forge::{Range, Repo},
    gaps::{Gap, Gaps},
    memo::in_parallel,
    pushes::PushTarget,
    runs::{FIRST_PAGE, FULL_PAGE, Page},
};
use crate::{
    Failure, Result,
    graph::Graph,
    model::{
        Agent, Attempt, Commit, Config, ForgeHosts, GocdSite, KnownMaterial, Material, Pull,
        QueuedJob, Repository, Run, ServerMessage,
    },
};

/// For each service, however a call's reads are nested. Every request costs GoCD a password hash.
const MAX_IN_FLIGHT: usize = 16;
/// For each service. Each search has a limit of its own; this bounds their product.
const MAX_REQUESTS: usize = 1500;

/// Makes each read once, so that all parts of an answer rest on the same reply.
pub struct Reader {
    pub hosts: ForgeHosts,
    pub gaps: Gaps,
    gocd: Service<gocd::Client>,
    forge: Service<forgejo::Client>,
    cache: Cache,
    /// Keeps what this call shares with others counted in the memory budget.
    memory: Mutex<Vec<Reservation>>,
    admission: admission::Admission,
}

#[derive(Default)]
struct Cache {
    histories: Mutex<HashMap<String, Arc<tokio::sync::Mutex<runs::History>>>>,
    runs: Memo<(String, i64), Result<Arc<Run>>>,
    attempts: Memo<(String, i64, String, i64), Result<Arc<Attempt>>>,
    stage_pages: Memo<(String, String, Option<i64>), Result<runs::AttemptPage>>,
    dashboard: Memo<(), Result<Arc<dashboard::Version>>>,
    pipeline_names: Memo<(), Result<Arc<Vec<String>>>>,
    graph: Memo<(), Result<Arc<Graph>>>,
    configs: Memo<String, Result<Option<Arc<Config>>>>,
    materials: Memo<(), Result<Arc<[KnownMaterial]>>>,
    usages: Memo<String, Result<Vec<String>>>,
    seen_pages: Memo<(String, Option<i64>), Result<estate::SeenPage>>,
    messages: Memo<(), Result<Arc<[ServerMessage]>>>,
    agents: Memo<(), Result<Arc<[Agent]>>>,
    queue: Memo<(), Result<Arc<[QueuedJob]>>>,
    /// By a repository's former name, in lower case.
    renames: Mutex<HashMap<String, Repository>>,
    commits: Memo<(String, String), Result<Commit>>,
    logs: Memo<(String, forge::LogQuery), Result<forge::LogPage>>,
    pulls: Memo<(String, i64), Result<Pull>>,
    merged_pulls: Memo<(String, String), Result<Option<Pull>>>,
    newest_pulls: Memo<String, Result<Vec<Pull>>>,
    pull_commits: Memo<(String, i64), Result<Vec<Commit>>>,
    patches: Memo<(String, String), Result<Arc<crate::change::Patch>>>,
}

struct Service<C> {
    client: Result<C>,
    turns: Semaphore,
    sent: AtomicUsize,
}

/// The right to make one request. Drop it before waiting for another.
pub struct Turn<'a, C> {
    client: &'a C,
    _permit: Option<SemaphorePermit<'a>>,
}

impl Reader {
    /// A client is an error where the caller cannot reach that service.
    pub fn new(
        gocd: Result<gocd::Client>,
        forge: Result<forgejo::Client>,
        hosts: ForgeHosts,
    ) -> Self {
        Self {
            hosts,
            gaps: Gaps::default(),
            gocd: Service::new(gocd),
            forge: Service::new(forge),
            cache: Cache::default(),
            memory: Mutex::default(),
            admission: admission::Admission::default(),
        }
    }

    pub async fn gocd(&self) -> Result<Turn<'_, gocd::Client>> {
        self.gocd.turn().await
    }

    fn hold<V>(&self, shared: Shared<V>) -> Arc<V> {
        let (value, memory) = shared.into_parts();
        (self.memory.lock().unwrap_or_else(PoisonError::into_inner)).push(memory);
        value
    }

    pub fn repo(&self, name: &Repository) -> Repo<'_> {
        Repo::new(self, name)
    }

    /// Under its present name, if it is on this forge.
    pub fn repository_of(&self, material: &Material) -> Option<Repository> {
        let Material::Git { remote, .. } = material else {
            return None;
        };
        Some(self.repo(&self.hosts.repository(remote)?).name())
    }

    /// A material's repository, or why the forge cannot be asked about it.
    pub fn repo_of(&self, material: &Material) -> Result<Repo<'_>> {
        if material.branch().is_none() {
            return Err(Failure::out_of_reach("It is not a Git repository."));
        }
        self.forge.client.as_ref().map_err(Failure::clone)?;
        let elsewhere = "It is not on this forge, under any name in FORGEJO_HOST_ALIASES.";
        let name = self.repository_of(material);
        Ok(self.repo(&name.ok_or_else(|| Failure::out_of_reach(elsewhere))?))
    }

    /// A pipeline's name; or a repository's present one, with its host if that is not this forge.
    pub fn name_of(&self, material: &Material) -> String {
        match (material, self.repository_of(material)) {
            (_, Some(repository)) => repository.to_string(),
            (Material::Git { remote, .. }, None) => remote.to_string(),
            (Material::Upstream { pipeline: name, .. } | Material::Other { name, .. }, None) => {
                name.clone()
            }
        }
    }
}

impl GocdSite for Reader {
    fn gocd_url(&self) -> Result<&str> {
        let client = self.gocd.client.as_ref().map_err(Failure::clone)?;
        Ok(client.connection().base_url())
    }
}

impl<C> Service<C> {
    fn new(client: Result<C>) -> Self {
        Self {
            client,
            turns: Semaphore::new(MAX_IN_FLIGHT),
            sent: AtomicUsize::new(0),
        }
    }

    async fn turn(&self) -> Result<Turn<'_, C>> {
        let client = self.client.as_ref().map_err(Failure::clone)?;
        if self.sent.fetch_add(1, Ordering::Relaxed) >= MAX_REQUESTS {
            let limit = format!("One call makes no more than {MAX_REQUESTS} requests.");
            return Err(Failure::refused(limit));
        }
        Ok(Turn {
            client,
            _permit: self.turns.acquire().await.ok(),
        })
    }
}

impl<C> Deref for Turn<'_, C> {
    type Target = C;

    fn deref(&self) -> &C {
        self.client
    }
}
