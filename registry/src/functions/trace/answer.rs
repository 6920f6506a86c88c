//! What `trace_change` answers.

use schemars::JsonSchema;
use serde::Serialize;

use crate::functions::{change::RunBrief, question::Next};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Trace {
    pub verdict: String,
    pub change: Subject,
    /// Each after the pipelines that feed it.
    pub pipelines: Vec<TracedPipeline>,
    pub unchecked: Vec<String>,
    pub next: Vec<Next>,
}

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Subject {
    pub repository: String,
    /// The commit that was looked for.
    pub commit: String,
    pub title: String,
    pub author: Option<String>,
    pub pull_request: Option<i64>,
    /// The pull request's: open, closed or merged.
    pub state: Option<String>,
    pub merged_by: Option<String>,
    pub merged_into: Option<String>,
    pub at: Option<String>,
    pub url: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct TracedPipeline {
    pub name: String,
    pub environment: Option<String>,
    /// The listed pipelines that feed it.
    pub upstream: Vec<String>,
    /// Set where it checks the repository out itself.
    pub branch: Option<String>,
    pub status: Reach,
    pub summary: String,
    /// The first run that had the change.
    pub first_run: Option<i64>,
    /// The run that took it furthest.
    pub run: Option<RunBrief>,
    /// That run's stages.
    pub stages: Vec<TracedStage>,
}

/// `waiting` is at a gate. `pending` has the change in its material, and no run of it. `rolled_back` passed with it, and later without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reach {
    Passed,
    Running,
    Waiting,
    Failed,
    Cancelled,
    RolledBack,
    Pending,
    NotReached,
    Unknown,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct TracedStage {
    pub name: String,
    /// GoCD's status, or `NotRun`.
    pub status: String,
    pub locator: Option<String>,
    pub started_at: Option<String>,
}
