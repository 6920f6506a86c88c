//! A trace in a few sentences, and the calls to make after it.

use std::cmp::Reverse;

use forgeline_delivery::{
    change::{Presence, distinct},
    lineage::{Passage, Reach},
};
use serde_json::json;

use super::wording::{Wording, progress, qualifications, revert_in};
use crate::functions::{
    live::caveats,
    question::{Next, listed},
};

const MAX_NAMED: usize = 4;
const MAX_CAVEATS: usize = 3;
/// Those before `Pending` are of pipelines that the change has got into.
const OPENINGS: [(Reach, &str); 12] = [
    (Reach::Deployed, "It is live in"),
    (Reach::Passed, "It has passed"),
    (Reach::RolledBack, "It was rolled back in"),
    (Reach::Reverted, "It is reverted in"),
    (Reach::Waiting, "It waits in"),
    (Reach::Running, "It is under way in"),
    (Reach::Failed, "It stopped at a failure in"),
    (Reach::Cancelled, "It was cancelled in"),
    (Reach::Pending, "It has yet to be taken by"),
    (Reach::FilteredOut, "It is filtered out of"),
    (Reach::NotReached, "It has not reached"),
    (Reach::Unknown, "Nothing is known of"),
];

/// Doubts come first, and then the furthest pipelines.
pub(super) fn of(words: &Wording<'_>, passages: &[Passage]) -> String {
    let is_last = |it: &Passage| {
        passages
            .iter()
            .flat_map(|it| &it.stop.upstream)
            .all(|(name, _)| *name != it.stop.name)
    };
    let distance =
        |it: &Passage| Reverse((is_last(it), it.stop.depth, it.stop.environment.is_some()));
    let mut furthest: Vec<&Passage> = passages.iter().collect();
    furthest.sort_by_key(|it| distance(it));

    let in_question = furthest
        .iter()
        .filter(|it| !it.runs.is_empty() && it.reach != Reach::FilteredOut);
    let live = in_question.filter_map(|it| it.live.as_ref().filter(|_| is_settled(it.reach)));
    let mut sentences: Vec<String> = live
        .flat_map(|(it, _)| caveats(it))
        .take(MAX_CAVEATS)
        .collect();
    sentences.push(words.about());
    let reverts = distinct(
        passages
            .iter()
            .filter_map(revert_in)
            .map(|sha| words.reverter(sha)),
    );
    if !reverts.is_empty() {
        sentences.push(format!("{} reverts it.", listed(reverts, 2)));
    }
    if passages
        .iter()
        .all(|it| it.runs.is_empty() && it.reach != Reach::Unknown)
    {
        sentences.push("No pipeline has built it.".to_owned());
    }

    let groups = OPENINGS.iter().filter_map(|(reach, opening)| {
        let group: Vec<&Passage> = furthest
            .iter()
            .copied()
            .filter(|it| it.reach == *reach)
            .collect();
        let first = *group.first()?;
        let names = listed(group.into_iter().map(named), MAX_NAMED);
        let is_reached =
            first.run.is_some() && !matches!(reach, Reach::FilteredOut | Reach::Unknown);
        Some((
            (!is_reached, is_reached.then_some(Reverse(first.stop.depth))),
            format!("{opening} {names}."),
        ))
    });
    let mut groups: Vec<_> = groups.collect();
    groups.sort_by_key(|(order, _)| *order);
    sentences.extend(groups.into_iter().map(|(_, sentence)| sentence));
    if words.tracker.is_by_order() {
        sentences.push(
            "The forge could not be asked, so this rests on GoCD's order of commits.".to_owned(),
        );
    }
    sentences.join(" ")
}

/// Whether the status is a claim about the live run.
fn is_settled(reach: Reach) -> bool {
    matches!(
        reach,
        Reach::Passed | Reach::Deployed | Reach::RolledBack | Reach::Reverted
    )
}

fn named(passage: &Passage) -> String {
    let mut notes: Vec<String> = passage.stop.environment.iter().cloned().collect();
    let is_midway = matches!(
        passage.reach,
        Reach::Deployed | Reach::Waiting | Reach::Running | Reach::Failed | Reach::Cancelled
    );
    if let Some(run) = passage.run.as_ref().filter(|_| is_midway) {
        notes.push(format!("run {}: {}", run.counter, progress(run)));
    }
    let is_there = is_midway || passage.reach == Reach::Passed;
    match passage.latest.as_ref().filter(|_| is_there) {
        Some((_, Presence::Lacks)) => notes.push("its latest run lacks it".to_owned()),
        Some((_, Presence::Reverted(_))) => notes.push("its latest run has the revert".to_owned()),
        _ => {}
    }
    if passage.reach == Reach::Pending && passage.may_be_filtered {
        notes.push("unless a filter ignores it".to_owned());
    }
    notes.extend(qualifications(passage));
    match notes.is_empty() {
        true => passage.stop.name.clone(),
        false => format!("{} ({})", passage.stop.name, notes.join("; ")),
    }
}

pub(super) fn next(passages: &[Passage]) -> Vec<Next> {
    let calls = passages.iter().filter_map(|passage| {
        let (name, counter) = (
            &passage.stop.name,
            passage.run.as_ref().map(|run| run.counter),
        );
        let run = json!({ "name": name, "counter": counter });
        Some(match passage.reach {
            Reach::Failed | Reach::Cancelled | Reach::Deployed => Next::new(
                "diagnose_pipeline",
                run,
                "Why it failed; another change may be the cause.",
            ),
            Reach::Waiting => {
                let arguments = json!({ "name": name, "to": counter });
                Next::new("compare_runs", arguments, "All that going on would ship.")
            }
            Reach::Running => Next::new("wait_for_run", run, "Its result."),
            Reach::Pending => Next::new(
                "explain_blocked",
                json!({ "name": name }),
                "Why no run starts.",
            ),
            _ => return None,
        })
    });
    calls.take(MAX_NAMED).collect()
}
