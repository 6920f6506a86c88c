//! A change, and how far it has come in one pipeline, in words.

use std::{collections::HashMap, sync::Arc};

use forgeline_delivery::{
    change::{Presence, Subject, Tracker, distinct},
    lineage::{Absence, Passage, Reach},
    model::{Dashboard, Pointer, Run, short},
};

use crate::functions::{
    change::change_name,
    live::what_it_passed,
    question::{as_clause, listed},
    run::summary,
};

const MAX_REVERTS_NAMED: usize = 3;

pub(crate) struct Wording<'a> {
    pub tracker: &'a Tracker<'a>,
    /// By a reverting commit, the change that it is part of.
    reverts: HashMap<String, String>,
    /// Read only where a change is pending, to say what holds it.
    dashboard: Option<Arc<Dashboard>>,
}

impl<'a> Wording<'a> {
    pub async fn read(tracker: &'a Tracker<'a>, passages: &[Passage]) -> Self {
        let reader = tracker.repo.reader;
        let (gaps, mut reverts) = (&reader.gaps, HashMap::new());
        let reverting = passages
            .iter()
            .filter_map(revert_in)
            .filter(|_| !tracker.is_by_order());
        for sha in distinct(reverting).into_iter().take(MAX_REVERTS_NAMED) {
            let found = Subject::find(&tracker.repo, &Pointer::Commit(sha.clone())).await;
            let found = gaps.ok("The pull request that reverts it", found);
            reverts.extend(found.map(|revert| (sha, change_name(&revert.change))));
        }
        let dashboard = match passages.iter().any(|it| it.reach == Reach::Pending) {
            true => gaps.ok(
                "Whether a pause or a lock holds it",
                reader.dashboard().await,
            ),
            false => None,
        };
        Self {
            tracker,
            reverts,
            dashboard,
        }
    }

    pub fn about(&self) -> String {
        let subject = &self.tracker.subject;
        let (name, commit) = (change_name(&subject.change), &subject.change.commit);
        let state = match (&subject.pull, subject.merged_into()) {
            (_, Some(branch)) => format!(" is merged into {branch}"),
            (Some(pull), _) if pull.state == "open" => " is open, and not merged".to_owned(),
            (Some(_), _) => " was closed, and not merged".to_owned(),
            (None, _) => String::new(),
        };
        let onward = (subject.onward.iter())
            .map(|pull| format!(", and from there into {} by #{}", pull.base, pull.number));
        let state = state + &onward.collect::<String>();
        match subject.inner.as_deref() {
            None => format!("{name}{state}."),
            Some(inner) if inner == commit => {
                format!("{} is part of {name}, which{state}.", short(inner))
            }
            Some(inner) => format!(
                "{} is part of {name}, which{state} by a squash or rebase, as {}; either commit counts here.",
                short(inner),
                short(commit)
            ),
        }
    }

    pub fn reverter(&self, sha: &str) -> String {
        (self.reverts.get(sha).cloned()).unwrap_or_else(|| short(sha).to_owned())
    }

    pub fn summary(&self, passage: &Passage) -> String {
        let (run, live) = (
            passage.run.as_deref(),
            passage.live.as_ref().map(|(it, _)| it),
        );
        let own = run.map_or(0, |run| run.counter);
        let mut text = match (passage.reach, live) {
            (Reach::Passed, Some(live)) if live.run.counter != own => {
                format!(
                    "Passed in run {own}, and is in run {}, the last to pass",
                    live.run.counter
                )
            }
            (Reach::Passed, Some(live)) if what_it_passed(live) != "every stage" => {
                format!("Passed {} in run {own}", live.attempt.stage)
            }
            (Reach::Passed, _) => format!("Passed in run {own}"),
            (Reach::Deployed, Some(live)) => format!(
                "Live: run {own} passed {} with it, but then: {}",
                live.attempt.stage,
                as_clause(&summary(&live.run))
            ),
            (Reach::RolledBack, Some(live)) => {
                format!(
                    "Passed in run {own}, but run {} passed after that without it",
                    live.run.counter
                )
            }
            (Reach::Reverted, _) => {
                let had = run
                    .map(|_| format!(", after run {own} had it"))
                    .unwrap_or_default();
                format!(
                    "Reverted by {}{had}",
                    self.reverter(revert_in(passage).unwrap_or_default())
                )
            }
            (Reach::FilteredOut, _) => {
                let had =
                    run.map(|_| format!("; run {own} only checked it out with other changes"));
                format!(
                    "Filtered out: its files start no run here{}",
                    had.unwrap_or_default()
                )
            }
            (Reach::Pending, _) => {
                format!(
                    "{}, but no run here has taken it{}",
                    absences(passage),
                    self.hold(passage)
                )
            }
            (Reach::NotReached, _) => format!("Not reached: {}", absences(passage)),
            (Reach::Unknown, _) => "Could not tell whether its runs have the change".to_owned(),
            _ => run
                .map(|run| format!("Run {own}: {}", progress(run)))
                .unwrap_or_default(),
        };
        let is_told = |counter| counter == own || live.is_some_and(|it| it.run.counter == counter);
        if let Some((latest, presence)) = passage
            .latest
            .as_ref()
            .filter(|(it, _)| run.is_some() && !is_told(it.counter))
        {
            let without = match presence {
                Presence::Lacks => ", without it",
                Presence::Reverted(_) => ", with its revert",
                _ => "",
            };
            let state = as_clause(&summary(latest));
            text += &format!(". The latest run, {}{without}: {state}", latest.counter);
        }
        for note in qualifications(passage) {
            let mut letters = note.chars();
            text.extend(
                ". ".chars()
                    .chain(letters.next().map(|it| it.to_ascii_uppercase()))
                    .chain(letters),
            );
        }
        text
    }

    fn hold(&self, passage: &Passage) -> &'static str {
        match self
            .dashboard
            .as_ref()
            .and_then(|it| it.find(&passage.stop.name))
        {
            Some(pipeline) if pipeline.holds.pause.is_some() => "; the pipeline is paused",
            Some(pipeline) if pipeline.holds.locked => "; the pipeline is locked",
            Some(pipeline) if pipeline.starts_by_hand() => {
                "; the pipeline starts only by hand or by timer"
            }
            _ if passage.may_be_filtered => {
                "; a filter may be the reason, which only an admin of its group can read"
            }
            _ => "",
        }
    }
}

/// The commit that reverts the change in this pipeline: in its live run, or else in its latest.
pub(super) fn revert_in(passage: &Passage) -> Option<&str> {
    let latest = passage.latest.as_ref().map(|(_, presence)| presence);
    [&passage.presence]
        .into_iter()
        .chain(latest)
        .find_map(|presence| match presence {
            Presence::Reverted(by) => Some(by.as_str()),
            _ => None,
        })
}

/// Clauses that a bare status would hide.
pub(super) fn qualifications(passage: &Passage) -> Vec<String> {
    let mut notes = Vec::new();
    match &passage.presence {
        Presence::Copied(commit) => notes.push(format!("as the commit {}", short(commit))),
        Presence::InPart => {
            notes.push("only in part: some of its files or commits are missing".to_owned())
        }
        _ => {}
    }
    let lacking = passage.lacking.iter().map(|it| match it.material.branch() {
        Some(branch) => format!("{branch} at {}", short(&it.id)),
        None => it.id.clone(),
    });
    let lacking = listed(lacking, 3);
    notes.extend((!lacking.is_empty()).then(|| format!("only in part: {lacking} lacks it")));
    if passage.may_be_filtered && passage.run.is_some() {
        notes.push(
            "it came with another change and started no run itself, so a filter may ignore it"
                .to_owned(),
        );
    }
    notes
}

/// With the last stage that it passed, which may be one that deploys.
pub(super) fn progress(run: &Run) -> String {
    let passed = run
        .stages
        .iter()
        .take_while(|stage| stage.has_passed())
        .last();
    let passed = passed.map(|stage| format!(", after passing {}", stage.name));
    as_clause(&summary(run)) + &passed.unwrap_or_default()
}

fn absences(passage: &Passage) -> String {
    let each = passage.absences.iter().map(|absence| match absence {
        Absence::PassedUpstream(attempt) => format!("{attempt} passed with it"),
        Absence::OnBranch(branch) => format!("It is on the branch {branch}"),
        Absence::NotPassedUpstream { pipeline, stage } => {
            format!("it has not passed {stage} in {pipeline}")
        }
        Absence::NotOnBranch(branch) => format!("it is not on the branch {branch}"),
        Absence::InNoRecentRun => "no recent run has it".to_owned(),
    });
    listed(each, 3)
}
