//! The list of pipelines, from the dashboard.

use std::collections::BTreeSet;

use forgeline_delivery::model::{self, Dashboard, Hidden, Run, State};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::run::{StageBrief, StateSchema};
use crate::{
    context::Context,
    expanded::arguments::ListPipelines,
    failure::{Failure, Result, unknown_among},
};

const LEAST_ROW_BYTES: usize =
    r#"{"group":"","name":"","paused":true,"locked":true,"from_config_repo":true}"#.len();
const LEAST_RUN_BYTES: usize = r#","last_run":{"counter":1,"state":"","stages":[]}"#.len();
const LEAST_STAGE_BYTES: usize = r#"{"name":"","status":"","scheduled":true}"#.len();

#[derive(Serialize, JsonSchema)]
pub(crate) struct Pipelines {
    pipelines: Vec<Pipeline>,
    /// Pipelines that your Default dashboard view keeps out of `pipelines`. Other tools reach them.
    hidden_by_view: Option<Vec<String>>,
}

#[derive(Default, Serialize, JsonSchema)]
struct Pipeline {
    group: String,
    name: String,
    // Only the resource lacks this and `locked`, for a pipeline that the view hides.
    #[schemars(with = "bool")]
    paused: Option<bool>,
    pause_reason: Option<String>,
    paused_by: Option<String>,
    #[schemars(with = "bool")]
    locked: Option<bool>,
    from_config_repo: bool,
    /// Absent if it has never run.
    last_run: Option<LastRun>,
    /// True while a new run is being prepared, and has no counter yet.
    preparing: Option<bool>,
    #[schemars(skip)]
    #[serde(skip_serializing_if = "Option::is_none")]
    hidden_by_view: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct LastRun {
    counter: i64,
    label: Option<String>,
    /// Here `running` includes waiting for an agent; `get_pipeline_instance` tells the two apart.
    #[schemars(with = "StateSchema")]
    state: State,
    /// Whether a waiting run's next stage is a manual gate.
    needs_approval: Option<bool>,
    stages: Vec<StageBrief>,
}

pub(crate) async fn list(cx: &Context<'_>, given: ListPipelines) -> Result<Pipelines> {
    let part = given.name_contains.map(|part| part.to_lowercase());
    let has_part =
        move |name: &str| (part.as_ref()).is_none_or(|part| name.to_lowercase().contains(part));
    let mut window = Window::of(cx);
    let reader = cx.reader();
    let (dashboard, mut hidden) = reader.with_hidden(reader.dashboard()).await?;
    if let Some(group) = &given.group {
        check_group(group, &dashboard, &hidden)?;
    }
    let is_wanted = |group: &str, name: &str| {
        (given.group.as_ref()).is_none_or(|wanted| wanted.eq_ignore_ascii_case(group))
            && has_part(name)
    };
    hidden.retain(|pipeline| is_wanted(&pipeline.group, &pipeline.name));
    let groups = dashboard.group_of();
    let group_of = |name: &str| groups.get(name).copied().unwrap_or_default();
    let is_listed = |name: &str| match given.group {
        Some(_) => is_wanted(group_of(name), name),
        None => has_part(name),
    };
    let shown = (dashboard.pipelines.iter())
        .filter(|pipeline| is_listed(&pipeline.name) && window.admits(pipeline))
        .map(|pipeline| Pipeline::shown(group_of(&pipeline.name), pipeline));
    if cx.wants_whole() {
        return Ok(Pipelines {
            pipelines: shown
                .chain(hidden.into_iter().map(Pipeline::hidden))
                .collect(),
            hidden_by_view: None,
        });
    }
    let wanted = (dashboard.names()).filter(|name| is_listed(name));
    cx.total(wanted.count() as u64);
    Ok(Pipelines {
        pipelines: shown.collect(),
        hidden_by_view: name_hidden(cx, hidden),
    })
}

/// The registry cuts the page. Of thousands of rows, this admits only the last one given and a few
/// more than can fit after it.
struct Window {
    /// The last one given, until it has come.
    awaited: Option<Value>,
    room: usize,
    /// Rows to admit past the room. A page takes a first one of any size, and the second shows that more follow.
    spare: usize,
}

impl Window {
    fn of(cx: &Context<'_>) -> Self {
        Self {
            awaited: cx.cursor.after.clone(),
            room: if cx.wants_whole() {
                usize::MAX
            } else {
                cx.bound
            },
            spare: 2,
        }
    }

    fn admits(&mut self, pipeline: &model::Pipeline) -> bool {
        if self.awaited.is_some() {
            return (self.awaited.take_if(|last| *last == pipeline.name)).is_some();
        }
        if self.spare == 0 {
            return false;
        }
        self.room = self.room.saturating_sub(least_bytes(pipeline));
        self.spare -= usize::from(self.room == 0);
        true
    }
}

fn least_bytes(pipeline: &model::Pipeline) -> usize {
    let run = |run: &Run| LEAST_RUN_BYTES + run.stages.len() * LEAST_STAGE_BYTES;
    LEAST_ROW_BYTES + pipeline.name.len() + pipeline.last_run().map_or(0, run)
}

fn check_group(group: &str, dashboard: &Dashboard, hidden: &[Hidden]) -> Result<()> {
    let shown = dashboard.groups.iter().map(|group| &*group.name);
    let known: BTreeSet<&str> = shown
        .chain(hidden.iter().map(|pipeline| &*pipeline.group))
        .collect();
    if known.iter().any(|known| known.eq_ignore_ascii_case(group)) {
        return Ok(());
    }
    Err(Failure::not_found(format!(
        "No group `{group}` holds a pipeline that you can see.{}",
        unknown_among(group, known)
    )))
}

fn name_hidden(cx: &Context<'_>, hidden: Vec<Hidden>) -> Option<Vec<String>> {
    let count = Some(hidden.len()).filter(|count| *count > 0)?;
    let mut room = cx.bound / 10;
    let names: Vec<String> = (hidden.into_iter())
        .map_while(|pipeline| {
            room = room.checked_sub(pipeline.name.len() + 3)?;
            Some(pipeline.name)
        })
        .collect();
    let named = match names.len() {
        all if all == count => "them".to_owned(),
        some => format!("{some}; narrow with `group` or `name_contains` for the others"),
    };
    cx.warn(format!(
        "GoCD's dashboard hides {count} more: your Default view applies to tokens too, and a new pipeline takes a moment to show. `hidden_by_view` names {named}."
    ));
    Some(names)
}

impl Pipeline {
    fn shown(group: &str, pipeline: &model::Pipeline) -> Self {
        let pause = pipeline.holds.pause.as_ref();
        Self {
            group: group.to_owned(),
            name: pipeline.name.clone(),
            paused: Some(pause.is_some()),
            pause_reason: pause.and_then(|pause| pause.reason.clone()),
            paused_by: pause.and_then(|pause| pause.by.clone()),
            locked: Some(pipeline.holds.locked),
            from_config_repo: pipeline.from_config_repo,
            last_run: pipeline.last_run().map(LastRun::of),
            preparing: pipeline.is_preparing.then_some(true),
            hidden_by_view: None,
        }
    }

    fn hidden(pipeline: Hidden) -> Self {
        Self {
            group: pipeline.group,
            name: pipeline.name,
            from_config_repo: pipeline.from_config_repo,
            hidden_by_view: Some(true),
            ..Self::default()
        }
    }
}

impl LastRun {
    fn of(run: &Run) -> Self {
        Self {
            counter: run.counter,
            label: run.label.clone(),
            state: run.state(),
            needs_approval: run.needs_approval(),
            stages: run.stages.iter().map(StageBrief::of).collect(),
        }
    }
}
