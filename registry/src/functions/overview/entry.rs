//! One pipeline's line in an overview.

use chrono::DateTime;
use forgeline_sdk::gocd::types::PipelineInstance;
use schemars::JsonSchema;
use serde::Serialize;

use super::page::Key;
use crate::{
    context::Context,
    functions::{
        locator::Locator,
        run::{self, StageBrief, Standing, State},
    },
};

#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Entry {
    pub name: String,
    pub group: Option<String>,
    pub counter: Option<i64>,
    /// The state of that run.
    pub state: Option<State>,
    pub summary: String,
    /// When the stage that it rests on started; for red, in the first red run.
    pub since: Option<String>,
    pub url: Option<String>,
    pub stages: Option<Vec<StageBrief>>,
    /// The stage that decides the state.
    #[serde(skip)]
    pub stage: Option<String>,
    #[serde(skip)]
    pub is_at_gate: bool,
    /// Of an older run, in which a stage was tried after the latest had passed it.
    #[serde(skip)]
    pub is_retry: bool,
}

impl Entry {
    pub fn new(cx: &Context<'_>, group: Option<&str>, place: &Locator, summary: &str) -> Self {
        Self {
            name: place.pipeline.clone(),
            group: group.map(str::to_owned),
            counter: place.counter,
            state: None,
            summary: summary.to_owned(),
            since: None,
            url: place.url(cx),
            stages: None,
            stage: None,
            is_at_gate: false,
            is_retry: false,
        }
    }

    /// For a run that the dashboard does not show.
    pub fn of_run(
        cx: &Context<'_>,
        group: Option<&str>,
        run: &PipelineInstance,
        standing: Standing,
    ) -> Self {
        let started = run.stages.iter().filter_map(run::scheduled_millis);
        Self {
            state: Some(standing.state),
            since: started.max().and_then(run::iso),
            stages: Some(run.stages.iter().map(StageBrief::of).collect()),
            is_at_gate: standing.needs_approval == Some(true),
            stage: standing.stage,
            ..Self::new(
                cx,
                group,
                &Locator::of_run(&run.name, run.counter),
                &standing.summary,
            )
        }
    }

    pub fn keyed(self) -> (Key, Self) {
        let since = self
            .since
            .as_deref()
            .and_then(|since| DateTime::parse_from_rfc3339(since).ok());
        let identity = format!("{}/{:?}", self.name, self.counter);
        (
            Key::new(since.map_or(0, |since| since.timestamp()), &identity),
            self,
        )
    }
}
