//! `compare_runs`: what one run has that another lacks.

use std::sync::Arc;

use forgeline_delivery::{
    change::Change,
    lineage::{Detail, Difference, Lineage, Moved},
    model::{Run, Search, State},
    timeline::{Doubt, Live, Timeline},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{
    change::{ChangeBrief, MaterialBrief, change_name, mixture, off_branch},
    live::{caveats, what_it_passed},
    named::{Named, after},
    question::{Next, conclude, counted, listed, offered},
    run::RunBrief,
};
use crate::{
    context::Context,
    expanded::arguments::CompareRuns,
    failure::{Failure, Result},
};

/// `changes` is paged, so the other lists must leave it room.
const MAX_REMOVED: usize = 8;
const MAX_MATERIALS: usize = 12;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Comparison {
    verdict: String,
    pipeline: String,
    from: Option<RunBrief>,
    to: RunBrief,
    /// What `to` has and `from` lacks.
    changes: Vec<ChangeBrief>,
    /// What `from` has and `to` lacks, or has reverted.
    removed: Vec<ChangeBrief>,
    materials: Vec<MaterialBrief>,
    /// What was left out to keep this short.
    omitted: Option<String>,
    unchecked: Vec<String>,
    next: Vec<Next>,
}

pub(crate) async fn compare(cx: &Context<'_>, given: CompareRuns) -> Result<Comparison> {
    let reader = cx.reader();
    let named = Named::read(reader, &given.name, given.to, None).await?;
    let Named {
        locator, preface, ..
    } = named.having_run()?;
    let to = reader
        .run_or_latest(&locator.pipeline, locator.counter)
        .await?;
    let to = to.ok_or_else(|| {
        Failure::not_found(format!(
            "`{}` has never run, so there is nothing to compare; explain_blocked says why.",
            locator.pipeline
        ))
    })?;
    let timeline = Timeline::read(reader, &to.name).await?;
    let (from, live) = match given.from.or_else(|| from_in_address(&given.name)) {
        Some(counter) => (Some(reader.run(&to.name, counter).await?), Search::Absent),
        None => {
            let live = timeline.live().await;
            (live.found().map(|live| live.run.clone()), live)
        }
    };
    let to_brief = RunBrief::read(cx, &to).await;
    let (from_brief, difference) = match &from {
        Some(from) => (
            Some(RunBrief::read(cx, from).await),
            Box::pin(Difference::between(reader, from, &to, Detail::Net)).await,
        ),
        None => (
            None,
            Difference {
                materials: Moved::all_of(&to),
                ..Difference::default()
            },
        ),
    };
    let mut materials = MaterialBrief::all(reader, &difference.materials);

    let (name, counter, state) = (&to.name, to.counter, to_brief.clause());
    let told = |adds, removes| told(&difference, &materials, adds, removes);
    let mut sentences = live.found().map(caveats).unwrap_or_default();
    sentences.push(match (&live, &from) {
        (Search::Found(live), _) => {
            let (own, passed) = (live.run.counter, what_it_passed(live));
            let rest = match to_brief.state {
                _ if own == counter => "It is the run asked about too, so there is no difference".to_owned(),
                State::Waiting => format!("Run {counter}: {state}. Going on {}", told("would ship", "would take back")),
                _ => format!("Run {counter}: {state}. Against the live run, it {}", told("adds", "removes")),
            };
            format!("Run {own} of {name} is live: it was the last to pass {passed}. {rest}.")
        }
        (_, Some(from)) => format!("Against {}, run {counter} {}.", from.locator(), told("adds", "removes")),
        (Search::Absent, None) => format!(
            "No run of {name} has passed every stage, so nothing is live to compare with. Run {counter}: {state}. Give `from` to compare two runs."
        ),
        (Search::Unknown, None) => format!(
            "Which run of {name} is live is not known. Run {counter}: {state}. Give `from` to compare two runs."
        ),
    });
    sentences.extend(
        live.found()
            .into_iter()
            .flat_map(|live| other_runs(&timeline, live, &to)),
    );
    let switches = materials.iter().filter_map(MaterialBrief::branch_switch);
    sentences.extend(switches.map(|switch| format!("Between them, {switch}.")));
    let is_waiting = to_brief.state == State::Waiting;
    if is_waiting || !materials.is_empty() {
        // The list of changes would hide these. Only before an approval does a lost commit matter.
        let lineage = Lineage::of(reader, &to).await;
        if is_waiting && live.found().is_none_or(|it| it.run.counter != counter) {
            sentences.extend(off_branch(reader, counter, &lineage).await);
        }
        sentences.extend(mixture(reader, counter, &lineage));
    }

    let omitted = [
        (
            difference.removed.len().saturating_sub(MAX_REMOVED),
            "removed change",
        ),
        (materials.len().saturating_sub(MAX_MATERIALS), "material"),
    ];
    let omitted = omitted.into_iter().filter(|(count, _)| *count > 0);
    let omitted = listed(omitted.map(|(count, noun)| counted(count, noun)), 2);
    materials.truncate(MAX_MATERIALS);
    let mut verdict = after(preface.as_deref(), sentences.join(" "));
    Ok(Comparison {
        unchecked: conclude(reader, &mut verdict),
        next: offered(cx, next(&to, from.as_deref(), live.found(), &difference)),
        verdict,
        pipeline: to.name.clone(),
        from: from_brief,
        to: to_brief,
        changes: difference.added.iter().map(Into::into).collect(),
        removed: (difference.removed.iter().take(MAX_REMOVED).map(Into::into)).collect(),
        materials,
        omitted: Some(omitted).filter(|omitted| !omitted.is_empty()),
    })
}

/// The first counter of GoCD's page `/go/compare/PIPELINE/FROM/with/TO`.
fn from_in_address(text: &str) -> Option<i64> {
    let rest = text.split_once("/go/compare/")?.1;
    rest.split('/').nth(1)?.parse().ok()
}

/// "2 changes: …".
pub(crate) fn enumerated(changes: &[&Change], is_partial: bool) -> String {
    // GoCD's own list does not sort commits into pull requests.
    let is_sorted = changes.iter().all(|change| change.files.is_some());
    let count = counted(changes.len(), if is_sorted { "change" } else { "commit" });
    let at_least = if is_partial { "at least " } else { "" };
    format!(
        "{at_least}{count}: {}",
        listed(changes.iter().map(|it| change_name(it)), 3)
    )
}

fn told(difference: &Difference, materials: &[MaterialBrief], adds: &str, removes: &str) -> String {
    let reverted = (difference.removed.iter()).filter(|change| change.reverted_by.is_some());
    let lists: [(String, Vec<&Change>); 4] = [
        (removes.to_owned(), difference.steps_back().collect()),
        (adds.to_owned(), difference.added.iter().collect()),
        (format!("by a revert, {removes}"), reverted.collect()),
        (
            "leaves out, as added and reverted since,".to_owned(),
            difference.cancelled.iter().collect(),
        ),
    ];
    let lists = lists.into_iter().filter(|(_, changes)| !changes.is_empty());
    let mut parts: Vec<String> = lists
        .map(|(verb, changes)| format!("{verb} {}", enumerated(&changes, difference.is_partial)))
        .collect();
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
        (_, false) => format!("{adds} no new change, only another revision of {moved}"),
        (_, true) => format!("{adds} other revisions of {moved}, whose changes could not be read"),
    }
}

/// What the two runs alone would hide: a rollback, and more runs at a gate.
fn other_runs(timeline: &Timeline<'_>, live: &Live, to: &Run) -> Vec<String> {
    let (own, stage) = (live.run.counter, &live.attempt.stage);
    let rollback = live.replaced.map(|newer| {
        format!("Run {newer} passed {stage} too, but run {own} passed it later, as in a rollback.")
    });
    let is_waiting = |run: &&Arc<Run>| {
        run.counter > own && run.counter != to.counter && run.state() == State::Waiting
    };
    let waiting = timeline.runs.iter().filter(is_waiting);
    let waiting = listed(waiting.map(|run| format!("run {}", run.counter)), 5);
    let waiting = (!waiting.is_empty()).then(|| format!("Also waiting: {waiting}."));
    rollback.into_iter().chain(waiting).collect()
}

fn next(to: &Run, from: Option<&Run>, live: Option<&Live>, difference: &Difference) -> Vec<Next> {
    let (name, mut next) = (&to.name, Vec::new());
    let compare = |from: i64, to: i64, why| {
        Next::new(
            "compare_runs",
            json!({ "name": name, "from": from, "to": to }),
            why,
        )
    };
    for doubt in live.iter().flat_map(|live| &live.doubts) {
        if let Doubt::EarlierStageAhead(pass) = doubt {
            next.push(compare(
                pass.run,
                to.counter,
                "The difference from that run.",
            ));
        }
    }
    if to.state() == State::Waiting {
        let why = "Who may open the gate.";
        next.push(Next::new("explain_blocked", json!({ "name": name }), why));
    }
    if to.state().is_red() {
        let arguments = json!({ "name": name, "counter": to.counter });
        next.push(Next::new("diagnose_pipeline", arguments, "Why it failed."));
    }
    if from.is_some_and(|from| from.counter == to.counter) && to.counter > 1 {
        next.push(compare(
            to.counter - 1,
            to.counter,
            "What this run brought.",
        ));
    }
    if let Some(from) = from.filter(|_| difference.removed.len() > MAX_REMOVED) {
        next.push(compare(to.counter, from.counter, "All that it removes."));
    }
    next
}
