//! What a verdict says of whose change it was: never more than the evidence bears.

use super::{Finding, Findings, console::Phase, rank::Tie, suspects::Ranked};
use crate::functions::{
    change::distinct,
    question::{counted, listed},
};

pub(super) fn whose_change(findings: &Findings) -> Option<String> {
    let (inquiry, suspects) = (&findings.inquiry, &findings.inquiry.suspects);
    if !findings.same_revisions.is_empty() {
        let passes = findings.same_revisions.iter().map(|place| {
            let run = place.counter.unwrap_or_default();
            match place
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
        let moved = listed(inquiry.materials.iter().map(|it| &it.material), 3);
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
    let jobs = distinct(suspects.iter().map(|it| it.job.as_str()));
    if jobs.len() > 1 {
        let of_job = |job: &String| {
            let own = suspects
                .iter()
                .filter(|it| it.job == *job)
                .collect::<Vec<_>>();
            format!("For {job}: {}", likeliest(&own, at_least))
        };
        return Some(jobs.iter().map(of_job).collect::<Vec<_>>().join(" "));
    }
    Some(likeliest(&suspects.iter().collect::<Vec<_>>(), at_least))
}

/// `suspects` is ranked, and not empty.
fn likeliest(suspects: &[&Ranked], at_least: &str) -> String {
    let (top, count) = (suspects[0], counted(suspects.len(), "change"));
    let came = format!("{at_least}{count} came with it");
    let name = |suspect: &Ranked| {
        let loss = if suspect.removed { "the loss of " } else { "" };
        let via = suspect
            .change
            .via
            .as_ref()
            .map(|run| format!(" (through {run})"));
        format!("{loss}{}{}", suspect.change, via.unwrap_or_default())
    };
    let peers = suspects
        .iter()
        .filter(|it| it.tie == top.tie && it.change.author.is_some());
    let peers: Vec<String> = peers.map(|it| name(it)).collect();
    let (top_name, why) = (name(top), &top.why);
    match top.tie {
        Tie::NoFiles | Tie::Documentation => {
            format!("{came}, to documentation at most, so the cause may lie outside the code.")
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
            "{came}. The likeliest, as a guess, is {top_name}: no other is known to change code."
        ),
        _ => format!("{came}. The likeliest, as a guess from their files, is {top_name}: {why}."),
    }
}
