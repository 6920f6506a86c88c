//! Posts GoCD's results to the forge as commit statuses.
//!
//! Nothing is stored: each status is compared with what the forge has. Every write is a call of
//! `forgejo_commit_status_set`, so the tier, the policy and the audit log apply to each.

mod pipeline;
mod status;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use forgeline_delivery::{Reader, timeline::BuiltCommit};
use forgeline_sdk::Scope;
use globset::{GlobBuilder, GlobMatcher};
use serde::Serialize;

use self::{pipeline::Pass, status::Site};
use crate::{
    Caller, Registry,
    failure::{Failure, FailureKind, Result, clipped},
};

/// The tool that makes each write.
pub const STATUS_TOOL: &str = "forgejo_commit_status_set";

const READS: &[&str] = &[
    "gocd.get_cctray",
    "gocd.get_dashboard",
    "gocd.get_pipeline_history",
    "gocd.get_pipeline_instance",
    "gocd.get_pipeline_structure",
    "gocd.get_stage_history",
    "gocd.get_stage_instance",
    "forgejo.repo_get_all_commits",
    "forgejo.repo_get_combined_status_by_ref",
    "forgejo.repo_get_single_commit",
];
/// The most rounds between two tries of a pipeline that has a problem other than an outage.
const MAX_BACKOFF: u64 = 64;
/// After this many pipelines in a row have met an outage, the others wait for the next round.
const MAX_OUTAGES: usize = 3;

/// A status that was posted, or in a dry run would be.
#[derive(Debug, Serialize)]
pub struct Posted {
    pub repository: String,
    pub sha: String,
    #[serde(flatten)]
    pub status: forgeline_delivery::model::CommitStatus,
}

#[derive(Debug, Default)]
pub struct Round {
    /// How many pipelines the pattern matches.
    pub pipelines: usize,
    pub posted: Vec<Posted>,
    /// Statuses that the forge already had.
    pub unchanged: usize,
    /// What was not read or not posted.
    pub problems: Vec<Failure>,
}

pub struct Publisher {
    registry: Arc<Registry>,
    pattern: GlobMatcher,
    site: Site,
    is_dry_run: bool,
    rounds: u64,
    /// The matching pipelines that GoCD lists, each with a digest of its activity.
    listed: BTreeMap<String, u64>,
    /// Only saves requests: without it, a round reads everything and posts the same.
    watched: HashMap<String, Watched>,
}

#[derive(Default)]
struct Watched {
    digest: Option<u64>,
    /// The round in which to look again, though GoCD shows no change.
    retry_at: Option<u64>,
    backoff: u64,
    /// Where its statuses are pending, should the pipeline be deleted.
    pending: Vec<BuiltCommit>,
}

impl Publisher {
    /// `pattern` is a glob over the pipelines' names, and `link_base` the address at which people reach GoCD.
    pub fn new(
        registry: Arc<Registry>,
        pattern: &str,
        link_base: &str,
        is_dry_run: bool,
    ) -> Result<Self> {
        let glob = GlobBuilder::new(pattern.trim())
            .case_insensitive(true)
            .build();
        let glob = glob.map_err(|error| {
            let (pattern, cause) = (clipped(pattern, 100), error.kind());
            Failure::usage(format!(
                "`{pattern}` is not a pattern such as shop-* or {{shop,web}}-*: {cause}."
            ))
        })?;
        let (tier, needed) = (registry.options.tier, registry.find(STATUS_TOOL)?.tool.tier);
        if tier < needed {
            return Err(Failure::refused(format!(
                "Posting statuses needs the tier `{needed}`, and this runs with TOOLSET={tier}."
            )));
        }
        Ok(Self {
            registry,
            pattern: glob.compile_matcher(),
            site: Site::new(link_base),
            is_dry_run,
            rounds: 0,
            listed: BTreeMap::new(),
            watched: HashMap::new(),
        })
    }

    /// Brings the forge up to date. While GoCD shows no change since the round before, that is two requests.
    pub async fn round(&mut self, caller: &Caller) -> Result<Round> {
        self.rounds += 1;
        let reader = self.reader(caller);
        let (digests, graph) = tokio::try_join!(reader.activity_digests(), reader.graph())?;
        self.listed = digests;
        // The feed goes on listing a pipeline that was deleted.
        self.listed
            .retain(|name, _| self.pattern.is_match(name) && graph.node(name).is_some());
        let mut round = Round {
            pipelines: self.listed.len(),
            ..Round::default()
        };
        let mut outages = 0;
        for (name, digest) in self.due() {
            let reader = self.reader(caller);
            let watched = self.watched.remove(&name).unwrap_or_default();
            let mut pass = Pass::new(self, caller, &reader, &name);
            match digest {
                Some(_) => pass.publish().await,
                None => pass.close_orphans_on(&watched.pending).await,
            }
            let report = pass.finish();
            let is_outage = report
                .problems
                .iter()
                .any(|it| it.kind == FailureKind::Unavailable);
            let backoff = match report.problems.is_empty() {
                true => u64::from(report.is_unsettled),
                false if is_outage => 1,
                false => (watched.backoff * 2).clamp(1, MAX_BACKOFF),
            };
            let mut pending = report.pending;
            if !report.problems.is_empty() {
                let earlier: Vec<_> = watched
                    .pending
                    .into_iter()
                    .filter(|it| !pending.contains(it))
                    .collect();
                pending.extend(earlier);
            }
            if digest.is_some() || backoff > 0 {
                let retry_at = (backoff > 0).then_some(self.rounds + backoff);
                self.watched.insert(
                    name,
                    Watched {
                        digest,
                        retry_at,
                        backoff,
                        pending,
                    },
                );
            }
            round.posted.extend(report.posted);
            round.unchanged += report.unchanged;
            round.problems.extend(report.problems);
            outages = if is_outage { outages + 1 } else { 0 };
            if outages == MAX_OUTAGES {
                round.problems.push(Failure::unavailable(
                    "The remaining pipelines were not tried.",
                ));
                break;
            }
        }
        Ok(round)
    }

    /// The pipelines to look at; without a digest, one that GoCD no longer lists. Retries come last,
    /// so that a few which always fail cannot hold up the others.
    fn due(&self) -> Vec<(String, Option<u64>)> {
        let digests = &self.listed;
        let gone = self
            .watched
            .keys()
            .filter(|name| !digests.contains_key(*name));
        let all = digests.keys().chain(gone);
        let mut due: Vec<_> = all
            .map(|name| (name.clone(), digests.get(name).copied()))
            .collect();
        due.retain(|(name, digest)| {
            self.watched.get(name).is_none_or(|it| {
                it.digest != *digest || it.retry_at.is_some_and(|round| round <= self.rounds)
            })
        });
        due.sort_by_key(|(name, _)| self.watched.get(name).and_then(|it| it.retry_at));
        due
    }

    fn reader(&self, caller: &Caller) -> Reader {
        let scope = Arc::new(Scope::new(READS, false));
        caller.reader(&scope, &self.registry.options.forgejo_host_aliases)
    }
}
