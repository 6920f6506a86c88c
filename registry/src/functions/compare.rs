//! `compare_runs`: what one run has that another lacks.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{
    change::{
        Change, Contents, Difference, Moved, Reads, Run, RunBrief, between, built_from, despite,
        doubts, lacks_only_undo, live, passed_every_stage,
    },
    named::{Named, after},
    question::{Next, counted, listed, offered},
    run::{Gates, Standing, State, find_stage, has_passed},
};
use crate::{
    context::Context,
    expanded::arguments::CompareRuns,
    failure::{Failure, Result},
};

const MOST_REMOVED: usize = 8;
const MOST_MATERIALS: usize = 12;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Comparison {
    verdict: String,
    pipeline: String,
    from: Option<RunBrief>,
    to: RunBrief,
    /// What `to` has and `from` lacks.
    changes: Vec<Change>,
    /// What `from` has and `to` lacks.
    removed: Vec<Change>,
    materials: Vec<Moved>,
    /// What was left out to keep this short.
    omitted: Option<String>,
    unchecked: Vec<String>,
    next: Vec<Next>,
}

pub(crate) async fn compare(cx: &Context<'_>, given: CompareRuns) -> Result<Comparison> {
    let reads = Reads::new(cx);
    let named = Named::read(&reads, &given.name, given.to).await?;
    let Named { place, preface, .. } = named.having_run()?;
    let to = reads.run_or_latest(&place.pipeline, place.counter).await?;
    let to = to.ok_or_else(|| {
        Failure::not_found(format!(
            "`{}` has never run, so there is nothing to compare; explain_blocked says why.",
            place.pipeline
        ))
    })?;
    let chosen = given.from.or_else(|| from_in_address(&given.name));
    let from = match chosen {
        Some(counter) => Some(reads.run(&to.name, counter).await?),
        None => live(&reads, &to.name).await?,
    };
    let to_brief = RunBrief::of(&reads, &to).await;
    let (from_brief, mut difference) = match &from {
        Some(from) => (
            Some(RunBrief::of(&reads, from).await),
            Box::pin(between(&reads, from, &to, false)).await,
        ),
        None => (
            None,
            Difference {
                materials: built_from(&reads, &to),
                ..Difference::default()
            },
        ),
    };
    let recent = reads.recent(&to.name).await?;
    let mut verdict = match (&from_brief, chosen) {
        (None, _) => format!(
            "No run of {} has passed every stage, so nothing is live to compare with. Run {}: {}. Give `from` to compare two runs.",
            to.name,
            to.counter,
            to_brief.clause()
        ),
        (Some(from), None) => against_live(&to.name, from, &to_brief, &difference),
        (Some(from), Some(_)) => format!(
            "Against {}, run {} {}.",
            from.locator,
            to.counter,
            told(&difference, "adds", "removes")
        ),
    };
    if let (Some(live), None) = (&from, chosen) {
        verdict += &other_runs(&recent, live, &to);
    }
    if let (None, Some(undo)) = (chosen, lacks_only_undo(&to)) {
        verdict = format!(
            "Run {} has passed every stage but {undo}, which reads like an undo. If it is one, this run is live, and going on would take it back. If not: {verdict}",
            to.counter
        );
    }
    for switch in difference.materials.iter().filter_map(Moved::branch_switch) {
        verdict += &format!(" Between them, {switch}.");
    }
    let is_waiting = to_brief.state == State::Waiting;
    if is_waiting || !difference.materials.is_empty() {
        verdict += &amiss(&reads, &to, is_waiting).await;
    }
    let mut next = next(&to, &to_brief, from.as_ref(), &difference);
    if let (None, Some((run, gate))) = (chosen, last_through_gate(&recent, from.as_ref(), &to)) {
        verdict += &format!(
            " The last to pass {gate} was run {}; if the stages after it are optional, that is live.",
            run.counter
        );
        let arguments = json!({ "name": to.name, "from": run.counter, "to": to.counter });
        next.insert(
            0,
            Next::new(
                "compare_runs",
                arguments,
                "What opening this gate would ship.",
            ),
        );
    }
    let omitted = shorten(&mut difference);
    Ok(Comparison {
        verdict: after(preface.as_deref(), verdict),
        pipeline: to.name.clone(),
        from: from_brief,
        to: to_brief,
        changes: difference.added,
        removed: difference.removed,
        materials: difference.materials,
        omitted,
        unchecked: reads.unchecked.into_list(),
        next: offered(cx, next),
    })
}

/// The first counter of GoCD's page `/go/compare/PIPELINE/FROM/with/TO`.
fn from_in_address(text: &str) -> Option<i64> {
    let rest = text.split_once("/go/compare/")?.1;
    rest.split('/').nth(1)?.parse().ok()
}

fn against_live(pipeline: &str, live: &RunBrief, to: &RunBrief, difference: &Difference) -> String {
    let start = format!(
        "Run {} of {pipeline} is live: it was the last to pass every stage.",
        live.counter
    );
    if live.counter == to.counter {
        return format!("{start} It is the run asked about too, so there is no difference.");
    }
    let (subject, adds, removes) = match to.state {
        State::Waiting => ("Going on", "would ship", "would take back"),
        _ => ("Against the live run, it", "adds", "removes"),
    };
    let told = told(difference, adds, removes);
    format!(
        "{start} Run {}: {}. {subject} {told}.",
        to.counter,
        to.clause()
    )
}

fn told(difference: &Difference, adds: &str, removes: &str) -> String {
    let at_least = if difference.is_partial {
        "at least "
    } else {
        ""
    };
    let part = |verb: &str, changes: &[Change]| {
        // GoCD's own list does not sort commits into pull requests.
        let is_sorted = changes.iter().all(|change| change.files.is_some());
        let count = counted(changes.len(), if is_sorted { "change" } else { "commit" });
        (!changes.is_empty()).then(|| format!("{verb} {at_least}{count}: {}", listed(changes, 3)))
    };
    let mut parts: Vec<String> = [
        part(adds, &difference.added),
        part(removes, &difference.removed),
    ]
    .into_iter()
    .flatten()
    .collect();
    let materials = &difference.materials;
    let swapped = materials
        .iter()
        .filter(|it| it.from.is_none() || it.to.is_none());
    let swapped = listed(swapped.map(|moved| &moved.material), 3);
    if !swapped.is_empty() {
        parts.push(format!(
            "{adds} whatever comes of adding or dropping the material {swapped}"
        ));
    }
    if !parts.is_empty() {
        return parts.join("; and ");
    }
    let moved = listed(materials.iter().map(|moved| &moved.material), 3);
    match (materials.is_empty(), difference.is_partial) {
        (true, _) => format!("{adds} nothing new: both built the same revisions"),
        (_, false) => format!("{adds} no new commit, only another run of {moved}"),
        (_, true) => format!("{adds} other revisions of {moved}, whose changes could not be read"),
    }
}

/// What the two runs alone would hide: a rollback, a deployment that broke off, more runs at a gate.
fn other_runs(recent: &[Run], live: &Run, to: &Run) -> String {
    let newer = || recent.iter().filter(|run| run.counter > live.counter);
    let state = |run: &Run| Standing::of(run, &Gates::default()).state;
    let mut told = despite(live).map_or_else(String::new, |why| {
        format!(" In run {}, {why}.", live.counter)
    });
    if let Some(run) = newer().find(|run| passed_every_stage(run)) {
        told += &format!(
            " Run {} passed too, but the last stage of run {} ran after it, as in a rollback.",
            run.counter, live.counter
        );
    }
    for doubt in doubts(recent, live) {
        told += &format!(" But {doubt}.");
    }
    let began_last_stage = |run: &&Run| {
        run.stages.last().is_some_and(|stage| stage.scheduled) && !passed_every_stage(run)
    };
    if let Some(run) = newer().find(began_last_stage)
        && run.stages.len() > 1
    {
        told += &match run.stages.last().is_some_and(has_passed) {
            true => format!(
                " But run {} passed its last stage despite an earlier one, so it may be what is live.",
                run.counter
            ),
            false => format!(
                " Run {} began its last stage and has not passed, so part of it may be live.",
                run.counter
            ),
        };
    }
    let waiting = newer().filter(|run| run.counter != to.counter && state(run) == State::Waiting);
    let waiting = listed(waiting.map(|run| format!("run {}", run.counter)), 5);
    if !waiting.is_empty() {
        told += &format!(" Also waiting: {waiting}.");
    }
    told
}

/// What the list of changes would hide. Only before an approval does a lost commit matter.
async fn amiss(reads: &Reads<'_>, run: &Run, is_waiting: bool) -> String {
    let contents = Contents::of(reads, run).await;
    let off_branch = match is_waiting {
        true => contents.off_branch().await,
        false => None,
    };
    let sentences = off_branch.into_iter().chain(contents.mixture());
    sentences.map(|sentence| format!(" {sentence}")).collect()
}

/// A run after the live one that has passed the gate at which `to` waits, and that gate.
fn last_through_gate<'a>(
    recent: &'a [Run],
    live: Option<&Run>,
    to: &Run,
) -> Option<(&'a Run, String)> {
    let standing = Standing::of(to, &Gates::default());
    let gate = standing
        .stage
        .filter(|_| standing.state == State::Waiting)?;
    let is_through = |run: &&Run| find_stage(run, &gate).is_some_and(has_passed);
    let run = recent.iter().find(is_through)?;
    let is_newer = live.is_none_or(|live| run.counter > live.counter);
    (is_newer && !run.stages.last().is_some_and(has_passed)).then_some((run, gate))
}

fn next(to: &Run, brief: &RunBrief, from: Option<&Run>, difference: &Difference) -> Vec<Next> {
    let mut next = Vec::new();
    let name = &to.name;
    if brief.state == State::Waiting {
        let why = "Who may open the gate.";
        next.push(Next::new("explain_blocked", json!({ "name": name }), why));
    }
    if brief.state.is_red() {
        let arguments = json!({ "name": name, "counter": to.counter });
        next.push(Next::new("diagnose_pipeline", arguments, "Why it failed."));
    }
    if from.is_some_and(|from| from.counter == to.counter) && to.counter > 1 {
        let arguments = json!({ "name": name, "from": to.counter - 1, "to": to.counter });
        next.push(Next::new(
            "compare_runs",
            arguments,
            "What this run brought.",
        ));
    }
    if let Some(from) = from.filter(|_| difference.removed.len() > MOST_REMOVED) {
        let arguments = json!({ "name": name, "from": to.counter, "to": from.counter });
        next.push(Next::new("compare_runs", arguments, "All that it removes."));
    }
    next
}

/// `changes` is paged, so the other lists must leave it room.
fn shorten(difference: &mut Difference) -> Option<String> {
    let over = [
        (
            difference.removed.len().saturating_sub(MOST_REMOVED),
            "removed change",
        ),
        (
            difference.materials.len().saturating_sub(MOST_MATERIALS),
            "material",
        ),
    ];
    difference.removed.truncate(MOST_REMOVED);
    difference.materials.truncate(MOST_MATERIALS);
    let over = over.into_iter().filter(|(count, _)| *count > 0);
    let over = listed(over.map(|(count, noun)| counted(count, noun)), 2);
    Some(over).filter(|over| !over.is_empty())
}
