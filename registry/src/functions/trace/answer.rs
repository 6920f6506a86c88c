//! What `trace_change` answers.

use forgeline_delivery::{
    change::{self, Presence, distinct},
    lineage::{Passage, Reach},
    model::Run,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::Wording;
use crate::{
    context::Context,
    functions::{
        change::title_of,
        question::Next,
        run::{RunBrief, iso},
    },
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Trace {
    pub verdict: String,
    pub change: Subject,
    /// Each after the pipelines that feed it.
    pub pipelines: Vec<TracedPipeline>,
    pub unchecked: Vec<String>,
    pub next: Vec<Next>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Subject {
    repository: String,
    /// The commit that was looked for.
    commit: String,
    title: String,
    author: Option<String>,
    pull_request: Option<i64>,
    /// The pull request's: open, closed or merged.
    state: Option<String>,
    merged_by: Option<String>,
    merged_into: Option<String>,
    at: Option<String>,
    url: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct TracedPipeline {
    name: String,
    environment: Option<String>,
    /// The listed pipelines that feed it.
    upstream: Vec<String>,
    /// Set where it checks the repository out itself.
    branch: Option<String>,
    #[schemars(with = "ReachSchema")]
    status: Reach,
    summary: String,
    /// Whether its live run has the change, where that is known.
    live: Option<bool>,
    /// The cherry-pick or other copy that it has in place of the change's own commit.
    as_commit: Option<String>,
    /// The commit that takes the change out.
    reverted_by: Option<String>,
    /// The first run that had the change.
    first_run: Option<i64>,
    /// The run that took it furthest.
    run: Option<RunBrief>,
    /// That run's stages.
    stages: Vec<TracedStage>,
}

/// `deployed` is live, in a run that failed another stage. `waiting` is at a gate. `pending` has the change in its material, and no run of it. `rolled_back` was live, and a run without it is now.
#[derive(JsonSchema)]
#[schemars(rename_all = "snake_case")]
#[expect(dead_code, reason = "it only describes `Reach`")]
enum ReachSchema {
    Passed,
    Deployed,
    Running,
    Waiting,
    Failed,
    Cancelled,
    RolledBack,
    Reverted,
    Pending,
    FilteredOut,
    NotReached,
    Unknown,
}

#[derive(Serialize, JsonSchema)]
struct TracedStage {
    name: String,
    /// GoCD's status, or `NotRun`.
    status: String,
    locator: Option<String>,
    started_at: Option<String>,
}

impl From<&change::Subject> for Subject {
    fn from(subject: &change::Subject) -> Self {
        let change = &subject.change;
        Self {
            repository: change.repository.clone(),
            commit: change.commit.clone(),
            title: title_of(change),
            author: change.author.clone(),
            pull_request: change.pull_request,
            state: subject.pull.as_ref().map(|pull| pull.state.clone()),
            merged_by: change.merged_by.clone(),
            merged_into: subject.merged_into().map(str::to_owned),
            at: change.at.and_then(iso),
            url: change.url.clone(),
        }
    }
}

impl TracedPipeline {
    pub fn of(cx: &Context<'_>, words: &Wording<'_>, passage: &Passage) -> Self {
        let stop = &passage.stop;
        let (as_commit, reverted_by) = match passage.presence.clone() {
            Presence::Copied(commit) => (Some(commit), None),
            Presence::Reverted(commit) => (None, Some(commit)),
            _ => (None, None),
        };
        Self {
            name: stop.name.clone(),
            environment: stop.environment.clone(),
            upstream: distinct(stop.upstream.iter().map(|(name, _)| name)),
            branch: Some(stop.branches.join(", ")).filter(|it| !it.is_empty()),
            status: passage.reach,
            summary: words.summary(passage),
            live: passage.is_live(),
            as_commit,
            reverted_by,
            first_run: passage.first_run,
            run: passage.run.as_ref().map(|run| RunBrief::of(cx, run)),
            stages: passage.run.as_deref().map(stages).unwrap_or_default(),
        }
    }
}

fn stages(run: &Run) -> Vec<TracedStage> {
    let stages = run.stages.iter().map(|stage| TracedStage {
        name: stage.name.clone(),
        status: match stage.has_run() {
            true => stage.status.to_string(),
            false => "NotRun".to_owned(),
        },
        locator: stage.has_run().then(|| run.locator_of(stage).to_string()),
        started_at: stage.started_at.and_then(iso),
    });
    stages.collect()
}
