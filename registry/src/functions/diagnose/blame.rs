//! What a verdict says of whose change it was: never more than the evidence bears.

use std::cmp::Reverse;

use forgeline_delivery::change::distinct;
use indexmap::IndexMap;

use super::{Finding, Findings, console::Phase, rank::Tie, suspects::Ranked};
use crate::functions::{
    change::change_name,
    question::{counted, listed},
};

/// Of jobs whose failures point at the same changes.
const MAX_GROUPS: usize = 4;

pub(super) fn whose_change(findings: &Findings) -> Option<String> {
    let (inquiry, suspects) = (&findings.inquiry, &findings.inquiry.suspects);
    if !findings.same_revisions.is_empty() {
        let passes = findings.same_revisions.iter().map(|locator| {
            let run = locator.counter.unwrap_or_default();
            match locator
                .attempt
                .filter(|it| *it > 1 || run == findings.run.counter)
            {
                Some(attempt) => format!("run {run} (attempt {attempt})"),
                None => format!("run {run}"),
            }
        });
        return Some(format!(
            "The same revisions passed in {}, so suspect a flaky test, the environment or the config before any commit.",
            listed(passes, 3)
        ));
    }
    let Some(top) = suspects.first() else {
        findings.last_green.as_ref()?;
        let moved = inquiry.materials.iter().map(|it| match (&it.from, &it.to) {
            (None, _) => format!("the new material {}", it.material),
            (_, None) => format!("the dropped material {}", it.material),
            _ => it.material.clone(),
        });
        let moved = listed(moved, 3);
        return Some(match (inquiry.is_partial, moved.is_empty()) {
            (true, _) => format!("The changes in {moved} could not be read."),
            (_, true) => "It went red on revisions that had passed, so suspect a flaky test, the environment or the config.".to_owned(),
            (_, false) => format!("No new commit was found; what differs is {moved}."),
        });
    };
    let at_least = if inquiry.is_partial { "At least " } else { "" };
    let count = format!("{at_least}{}", counted(suspects.len(), "change"));
    let is_of_machinery = |it: &Finding| {
        let never_started = it
            .evidence
            .console
            .as_ref()
            .is_some_and(|it| it.section.command.is_none());
        it.was_only_cancelled() || (never_started && it.phase() != Phase::ArtifactUpload)
    };
    let governs_checkout = |file: &String| {
        [".gitmodules", ".gitattributes", ".gocd."]
            .iter()
            .any(|it| file.contains(it))
    };
    let mut files = suspects.iter().flat_map(|it| &it.change.files).flatten();
    if findings.jobs.iter().all(is_of_machinery)
        && top.tie < Tie::NamedInError
        && !files.any(governs_checkout)
    {
        return Some(format!(
            "{count} came with it, but no task had failed, so the code is an unlikely cause."
        ));
    }
    let jobs = suspects.iter().flat_map(|it| &it.by_job);
    let mut groups: IndexMap<Vec<&str>, (Vec<String>, Vec<Held<'_>>)> = IndexMap::new();
    for job in distinct(jobs.map(|(job, ..)| job.as_str())) {
        let held = held_against(suspects, &job);
        let leaders = held.iter().filter(|it| it.tie == held[0].tie);
        let leaders = leaders
            .map(|it| it.suspect.change.commit.as_str())
            .collect();
        let (jobs, strongest) = groups.entry(leaders).or_default();
        jobs.push(job);
        if strongest.first().is_none_or(|top| top.tie < held[0].tie) {
            *strongest = held;
        }
    }
    let of_group = |(jobs, held): &(Vec<String>, Vec<Held<'_>>)| match groups.len() {
        1 => likeliest(held, at_least),
        _ => format!("For {}: {}", listed(jobs, 3), likeliest(held, at_least)),
    };
    let mut sentences: Vec<String> = groups.values().take(MAX_GROUPS).map(of_group).collect();
    if groups.len() > MAX_GROUPS {
        sentences.push("Other jobs point elsewhere; give one's locator as `name`.".to_owned());
    }
    Some(sentences.join(" "))
}

/// A suspect, as one job's failure ranks it.
struct Held<'a> {
    suspect: &'a Ranked,
    tie: Tie,
    why: &'a str,
}

fn held_against<'a>(suspects: &'a [Ranked], job: &str) -> Vec<Held<'a>> {
    let held = suspects.iter().filter_map(|suspect| {
        let (_, tie, why) = suspect.by_job.iter().find(|(name, ..)| name == job)?;
        Some(Held {
            suspect,
            tie: *tie,
            why,
        })
    });
    let mut held: Vec<Held<'_>> = held.collect();
    held.sort_by_key(|it| (it.suspect.change.author.is_none(), Reverse(it.tie)));
    held
}

/// `suspects` is ranked, and not empty.
fn likeliest(suspects: &[Held<'_>], at_least: &str) -> String {
    let (top, count) = (&suspects[0], counted(suspects.len(), "change"));
    let came = format!("{at_least}{count} came with it");
    let name = |Held { suspect, .. }: &Held<'_>| {
        let loss = if suspect.removed { "the loss of " } else { "" };
        let via = suspect
            .change
            .via
            .as_ref()
            .map(|run| format!(" (through {run})"));
        format!(
            "{loss}{}{}",
            change_name(&suspect.change),
            via.unwrap_or_default()
        )
    };
    let peers = suspects
        .iter()
        .filter(|it| it.tie == top.tie && it.suspect.change.author.is_some());
    let peers: Vec<String> = peers.map(name).collect();
    let (top_name, why) = (name(top), top.why);
    match top.tie {
        Tie::FilteredOut | Tie::NoFiles | Tie::Documentation if suspects.len() == 1 => {
            format!("{came}, {top_name}, but {why}, so the cause may lie outside the code.")
        }
        Tie::FilteredOut | Tie::NoFiles | Tie::Documentation => {
            format!(
                "{came}, to documentation or ignored files at most, so the cause may lie outside the code."
            )
        }
        _ if suspects.len() == 1 && at_least.is_empty() => {
            format!("The only code change, and so a suspect, is {top_name}: {why}.")
        }
        Tie::Unknown => format!(
            "{came}, unranked for want of their files: {}.",
            listed(peers, 3)
        ),
        _ if peers.len() > 1 => format!(
            "{came}, and their files single out none; the likeliest are {}.",
            listed(peers, 3)
        ),
        Tie::Code => format!(
            "{came}. The likeliest, as a guess, is {top_name}: no other is known to change its code."
        ),
        _ => format!("{came}. The likeliest, as a guess from their files, is {top_name}: {why}."),
    }
}
