//! What only a pipeline's history says: since when it is red, and which older runs wait or hold its
//! lock. Each history is a request, so only so many are read, and an entry says when its was not.

use std::{cmp::Reverse, collections::HashMap};

use forgeline_sdk::gocd::types::PipelineInstance;

use super::{entry::Entry, sections::Sections};
use crate::{
    context::Context,
    functions::{
        question::{Unchecked, counted, in_parallel, listed},
        run::{self, DashboardPipeline, Gates, HistoryPage, LEAST_PAGE, Standing, State},
    },
};

const MOST_BEHIND_GATES: usize = 8;
const MOST_TO_DATE: usize = 12;

pub(super) struct Past<'a> {
    cx: &'a Context<'a>,
    unchecked: &'a Unchecked,
    histories: HashMap<String, HistoryPage>,
}

impl<'a> Past<'a> {
    pub fn new(cx: &'a Context<'a>, unchecked: &'a Unchecked) -> Self {
        Self {
            cx,
            unchecked,
            histories: HashMap::new(),
        }
    }

    pub fn runs(&self, pipeline: &str) -> Option<&[PipelineInstance]> {
        Some(&self.histories.get(pipeline)?.runs)
    }

    async fn read(&mut self, names: Vec<String>) {
        let reads = names
            .iter()
            .map(|name| run::history_page(self.cx, name, LEAST_PAGE, None));
        let pages = in_parallel(reads).await;
        let (mut unread, mut reason) = (Vec::new(), None);
        for (name, page) in names.into_iter().zip(pages) {
            match page {
                Ok(page) => drop(self.histories.insert(name, page)),
                Err(failure) => {
                    unread.push(name);
                    reason = Some(failure);
                }
            }
        }
        let what = format!("The earlier runs of {}", listed(unread, 3));
        self.unchecked.ok(what, reason.map_or(Ok(()), Err));
    }

    /// Reads the pipelines whose latest run has not reached a gate at which an older one may wait.
    pub async fn read_behind_gates(&mut self, shown: &[&DashboardPipeline]) {
        let may_hide_one = |pipeline: &&&DashboardPipeline| {
            pipeline.last_run().is_some_and(|run| {
                let is_shut_gate = |stage: &run::DashboardStage| {
                    stage.is_manual() == Some(true) && !stage.is_scheduled()
                };
                run.counter > 1
                    && run.stages().iter().any(is_shut_gate)
                    && run.standing().state != State::Waiting
            })
        };
        let mut found: Vec<&DashboardPipeline> =
            shown.iter().filter(may_hide_one).copied().collect();
        found.sort_by_key(|pipeline| {
            Reverse(pipeline.last_run().and_then(|run| run.scheduled_at.clone()))
        });
        let mut names: Vec<String> = found.iter().map(|pipeline| pipeline.name.clone()).collect();
        if names.len() > MOST_BEHIND_GATES {
            let rest = listed(names.split_off(MOST_BEHIND_GATES), 3);
            self.unchecked.note(format!("Whether an older run waits at a gate behind the latest one, in {rest}. Narrow the overview to see."));
        }
        self.read(names).await;
    }

    /// Completes the entries of one page.
    pub async fn date(mut self, sections: &mut Sections) {
        let mut names: Vec<String> = Vec::new();
        let wanting = [
            &sections.red,
            &sections.locked,
            &sections.waiting,
            &sections.running,
        ];
        for entry in wanting.into_iter().flat_map(|section| section.items()) {
            if entry.counter > Some(1)
                && !entry.is_retry
                && self.runs(&entry.name).is_none()
                && !names.contains(&entry.name)
            {
                names.push(entry.name.clone());
            }
        }
        names.truncate(MOST_TO_DATE);
        self.read(names).await;
        for entry in sections
            .red
            .items_mut()
            .filter(|entry| entry.counter > Some(1) && !entry.is_retry)
        {
            match self.histories.get(&entry.name) {
                Some(history) => date_red(entry, history),
                None => entry.summary += "; it may have been red before",
            }
        }
        let history = |entry: &Entry| self.runs(&entry.name).unwrap_or_default();
        for entry in sections.locked.items_mut() {
            name_holder(self.cx, entry, history(entry));
        }
        for entry in sections.waiting.items_mut() {
            count_waiting(entry, history(entry));
            recall_gate_failure(entry, history(entry));
        }
        for entry in sections.running.items_mut() {
            recall_failure(entry, history(entry));
        }
    }
}

fn state(run: &PipelineInstance) -> State {
    Standing::of(run, &Gates::default()).state
}

/// A run that is not red ends the streak only if it passed the stage that fails now.
fn date_red(entry: &mut Entry, history: &HistoryPage) {
    let stage = entry.stage.clone().unwrap_or_default();
    let is_green = |run: &&PipelineInstance| {
        state(run) == State::Passed
            || (!state(run).is_red() && run::find_stage(run, &stage).is_some_and(run::has_passed))
    };
    let earlier = history
        .runs
        .iter()
        .filter(|run| Some(run.counter) <= entry.counter);
    let streak = earlier.clone().take_while(|run| !is_green(run));
    let Some(first) = streak.filter(|run| state(run).is_red()).last() else {
        return;
    };
    let is_open_ended = history.older.is_some() && !earlier.clone().any(|run| is_green(&run));
    if Some(first.counter) != entry.counter || is_open_ended {
        entry.summary += &format!(
            "; red since run {}{}",
            first.counter,
            if is_open_ended { " or earlier" } else { "" }
        );
        let failed = Standing::of(first, &Gates::default())
            .stage
            .unwrap_or_default();
        entry.since = run::find_stage(first, &failed)
            .and_then(run::scheduled_millis)
            .and_then(run::iso);
    }
}

fn name_holder(cx: &Context<'_>, entry: &mut Entry, runs: &[PipelineInstance]) {
    if let Some(holder) = run::lock_holder(runs).filter(|_| entry.counter > Some(1)) {
        let standing = Standing::of(holder, &Gates::seen_in(runs));
        *entry = Entry::of_run(cx, entry.group.as_deref(), holder, standing);
        entry.summary = format!("Locked by run {}: {}", holder.counter, entry.summary);
        entry.since = run::locked_since(runs, holder);
    }
}

fn count_waiting(entry: &mut Entry, runs: &[PipelineInstance]) {
    let gate = entry.stage.iter().filter(|_| entry.is_at_gate);
    let gates: Gates = gate.map(|stage| (stage.as_str(), true)).collect();
    let waiting = run::waiting_at_gates(runs, &gates);
    let older: Vec<i64> = (waiting.iter().map(|(run, _)| run.counter))
        .filter(|counter| Some(*counter) < entry.counter)
        .collect();
    if let Some(oldest) = older.last() {
        entry.summary += &format!(
            "; {} too, back to run {oldest}",
            counted(older.len(), "older run")
        );
    }
}

/// A red pipeline leaves the red section while it runs again.
fn recall_failure(entry: &mut Entry, runs: &[PipelineInstance]) {
    let before = runs
        .iter()
        .find(|run| Some(run.counter) < entry.counter && !state(run).is_active());
    if let Some(before) = before.filter(|run| state(run) == State::Failed) {
        entry.summary += &format!("; run {} before it failed", before.counter);
    }
}

/// A failed deployment leaves the red section as soon as a newer run waits at the same gate.
fn recall_gate_failure(entry: &mut Entry, runs: &[PipelineInstance]) {
    let gate = entry.stage.as_deref().unwrap_or_default();
    let attempts = runs
        .iter()
        .filter_map(|run| Some((run, run::find_stage(run, gate)?)));
    let last = attempts.max_by_key(|(_, stage)| run::scheduled_millis(stage));
    if let Some((run, stage)) = last.filter(|(_, stage)| stage.scheduled && !run::has_passed(stage))
    {
        entry.summary += &format!(
            "; the last try, {}, {}",
            run::stage_locator(run, stage),
            run::fate(stage)
        );
    }
}
