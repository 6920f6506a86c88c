//! One pipeline's line in an overview.

use forgeline_delivery::model::{Locator, Run, State, millis};
use schemars::JsonSchema;
use serde::Serialize;

use super::page::Key;
use crate::{
    context::Context,
    functions::run::{StageBrief, StateSchema, iso, summary},
};

#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Entry {
    pub name: String,
    pub group: Option<String>,
    pub counter: Option<i64>,
    /// The state of that run.
    #[schemars(with = "Option<StateSchema>")]
    pub state: Option<State>,
    pub summary: String,
    /// When the stage that it rests on started; for red, in the first red run; for waiting, when the stage before ended.
    pub since: Option<String>,
    pub url: Option<String>,
    pub stages: Option<Vec<StageBrief>>,
    /// The stage that decides the state.
    #[serde(skip)]
    pub stage: Option<String>,

    /// Of an older run, in which a stage was tried after the latest had passed it.
    #[serde(skip)]
    pub is_retry: bool,
}

impl Entry {
    pub fn new(cx: &Context<'_>, group: Option<&str>, locator: &Locator, summary: &str) -> Self {
        Self {
            name: locator.pipeline.clone(),
            group: group.map(str::to_owned),
            counter: locator.counter,
            state: None,
            summary: summary.to_owned(),
            since: None,
            url: locator.url(cx),
            stages: None,
            stage: None,

            is_retry: false,
        }
    }

    pub fn of_run(cx: &Context<'_>, group: Option<&str>, run: &Run) -> Self {
        let deciding = run.deciding_stage();
        let locator = deciding.map_or(run.locator(), |stage| run.locator_of(stage));
        let last_started = run.stages.iter().filter_map(|stage| stage.started_at).max();
        Self {
            state: Some(run.state()),
            since: deciding
                .map_or(last_started, |it| it.started_at)
                .and_then(iso),
            stages: Some(run.stages.iter().map(StageBrief::of).collect()),
            stage: deciding.map(|stage| stage.name.clone()),
            ..Self::new(cx, group, &locator, &summary(run))
        }
    }

    pub fn keyed(self) -> (Key, Self) {
        let since = self.since.as_deref().and_then(millis);
        let identity = format!("{}/{:?}", self.name, self.counter);
        (
            Key::new(since.map_or(0, |since| since / 1000), &identity),
            self,
        )
    }
}
