//! The list of pipelines, from the dashboard.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::run::{Dashboard, DashboardPipeline, DashboardRun, Hidden, StageBrief, State};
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
    state: State,
    /// Whether a waiting run's next stage is a manual gate.
    needs_approval: Option<bool>,
    stages: Vec<StageBrief>,
}

pub(crate) async fn list(cx: &Context<'_>, given: ListPipelines) -> Result<Pipelines> {
    let (dashboard, mut hidden) = Dashboard::with_hidden(cx).await?;
    if let Some(group) = &given.group {
        check_group(group, &dashboard, &hidden)?;
    }
    let part = given.name_contains.map(|part| part.to_lowercase());
    let is_wanted = |group: &str, name: &str| {
        (given.group.as_ref()).is_none_or(|wanted| wanted.eq_ignore_ascii_case(group))
            && (part.as_ref()).is_none_or(|part| name.to_lowercase().contains(part))
    };
    hidden.retain(|pipeline| is_wanted(&pipeline.group, &pipeline.name));
    let groups = dashboard.group_of();
    let shown: Vec<_> = (dashboard.pipelines.iter())
        .map(|pipeline| {
            (
                groups.get(&*pipeline.name).map_or("", |group| group),
                pipeline,
            )
        })
        .filter(|(group, pipeline)| is_wanted(group, &pipeline.name))
        .collect();
    if cx.wants_whole() {
        let shown = shown.into_iter().map(Pipeline::shown);
        return Ok(Pipelines {
            pipelines: shown
                .chain(hidden.into_iter().map(Pipeline::hidden))
                .collect(),
            hidden_by_view: None,
        });
    }
    cx.total(shown.len() as u64);
    Ok(Pipelines {
        pipelines: around_page(cx, shown),
        hidden_by_view: name_hidden(cx, hidden),
    })
}

/// The registry cuts the page. Of thousands of rows, this builds only the last one given and a few
/// more than can fit after it.
fn around_page(cx: &Context<'_>, shown: Vec<(&str, &DashboardPipeline)>) -> Vec<Pipeline> {
    let last_given = cx.cursor.after.as_ref();
    let rest = (shown.into_iter())
        .skip_while(|(_, pipeline)| last_given.is_some_and(|last| *last != pipeline.name));
    let mut used = 0;
    let fitting = rest.clone().skip(1).take_while(|(_, pipeline)| {
        used += least_bytes(pipeline);
        used <= cx.bound
    });
    rest.take(fitting.count() + 3)
        .map(Pipeline::shown)
        .collect()
}

fn least_bytes(pipeline: &DashboardPipeline) -> usize {
    let run = |run: &DashboardRun| LEAST_RUN_BYTES + run.stages().len() * LEAST_STAGE_BYTES;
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
    fn shown((group, pipeline): (&str, &DashboardPipeline)) -> Self {
        let pause = &pipeline.pause_info;
        Self {
            group: group.to_owned(),
            name: pipeline.name.clone(),
            paused: Some(pause.paused),
            pause_reason: pause.pause_reason.clone().filter(|text| !text.is_empty()),
            paused_by: pause.paused_by.clone().filter(|text| !text.is_empty()),
            locked: Some(pipeline.locked),
            from_config_repo: pipeline.from_config_repo,
            last_run: pipeline.last_run().map(LastRun::of),
            preparing: pipeline.is_preparing().then_some(true),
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
    fn of(run: &DashboardRun) -> Self {
        let standing = run.standing();
        Self {
            counter: run.counter,
            label: run.label.clone(),
            state: standing.state,
            needs_approval: standing.needs_approval,
            stages: run.stages().iter().map(|stage| stage.brief()).collect(),
        }
    }
}
