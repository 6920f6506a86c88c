//! What is known of a change in one pipeline.

use super::{
    answer::{Reach, TracedPipeline, TracedStage},
    graph::Node,
};
use crate::functions::{
    change::{Run, distinct, lacks_only_undo},
    run::{State, has_passed, iso, scheduled_millis, stage_locator},
};

pub(super) struct Followed {
    pub traced: TracedPipeline,
    /// The runs seen to carry the change, newest first.
    pub runs: Vec<Run>,
    /// The inputs of the reported run that were built without it.
    pub lacking: Vec<String>,
    /// What the reported run has passed, to follow its state.
    pub progress: String,
    /// What speaks against the live run being what is deployed.
    pub doubts: Vec<String>,
    pub latest_lacks_it: bool,
    /// Whether runs older than `runs` may carry it too.
    pub first_is_open: bool,
}

impl Followed {
    pub fn new(node: &Node) -> Self {
        let branches = distinct(node.branches.iter().map(String::as_str));
        Self {
            traced: TracedPipeline {
                name: node.name.clone(),
                environment: node.environment.clone(),
                upstream: distinct(node.upstream.iter().map(|(name, _)| name.as_str())),
                branch: Some(branches.join(", ")).filter(|_| !branches.is_empty()),
                status: Reach::NotReached,
                summary: String::new(),
                first_run: None,
                run: None,
                stages: Vec::new(),
            },
            runs: Vec::new(),
            lacking: Vec::new(),
            progress: String::new(),
            doubts: Vec::new(),
            latest_lacks_it: false,
            first_is_open: false,
        }
    }

    pub fn say(&mut self, status: Reach, summary: String) {
        (self.traced.status, self.traced.summary) = (status, summary);
    }
}

pub(super) fn reach_of(state: State) -> Reach {
    match state {
        State::Passed => Reach::Passed,
        State::Preparing | State::Queued | State::Running => Reach::Running,
        State::Waiting => Reach::Waiting,
        State::Failing | State::Failed => Reach::Failed,
        State::Cancelled => Reach::Cancelled,
        State::Unknown => Reach::Unknown,
    }
}

/// A stage before the one that holds a run may be what deploys.
pub(super) fn progress(run: &Run) -> String {
    let passed = run.stages.iter().take_while(|stage| has_passed(stage));
    match (passed.last(), lacks_only_undo(run)) {
        (Some(stage), None) => format!(", after passing {}", stage.name),
        (Some(stage), Some(_)) => {
            format!(", which reads like an undo, after passing {}", stage.name)
        }
        (None, _) => String::new(),
    }
}

pub(super) fn stages(run: &Run) -> Vec<TracedStage> {
    let stages = run.stages.iter().map(|stage| TracedStage {
        name: stage.name.clone(),
        status: (stage.status.as_ref().filter(|_| stage.scheduled))
            .map_or_else(|| "NotRun".to_owned(), ToString::to_string),
        locator: stage
            .scheduled
            .then(|| stage_locator(run, stage).to_string()),
        started_at: scheduled_millis(stage).and_then(iso),
    });
    stages.collect()
}
