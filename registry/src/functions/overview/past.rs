//! What only a pipeline's history says: since when it is red, and which older runs wait, failed or hold
//! its lock. Each history is a request, so only so many are read, and an entry says when its was not.

use std::{cmp::Reverse, collections::HashMap, sync::Arc};

use forgeline_delivery::{
    LastAttempt, in_parallel,
    model::{Gate, Pipeline, Run, Search, State},
    timeline::{Timeline, waiting_at_gates},
};

use super::{entry::Entry, scope::Scope, sections::Sections};
use crate::{
    context::Context,
    functions::{
        question::{counted, listed},
        run::{iso, status_phrase},
    },
};

const MAX_BEHIND_GATES: usize = 8;
const MAX_UNSHOWN_FAILURES: usize = 8;
const MAX_TO_DATE: usize = 12;

pub(super) struct Past<'a> {
    cx: &'a Context<'a>,
    /// By the pipeline's name in lower case.
    last_attempts: HashMap<String, Vec<LastAttempt>>,
    timelines: HashMap<String, Timeline<'a>>,
    /// Runs that did not pass and that the dashboard does not show: an older one in which a stage was
    /// tried after the latest had passed it, as for a rollback; or the latest of a pipeline that it hides.
    pub unshown: Vec<Arc<Run>>,
}

impl<'a> Past<'a> {
    pub async fn read(cx: &'a Context<'a>, scope: &Scope<'_>, attempts: Vec<LastAttempt>) -> Self {
        let mut past = Self {
            cx,
            last_attempts: HashMap::new(),
            timelines: HashMap::new(),
            unshown: Vec::new(),
        };
        for attempt in attempts {
            let of_pipeline = past.last_attempts.entry(attempt.pipeline.to_lowercase());
            of_pipeline.or_default().push(attempt);
        }
        let (timelines, unshown) = tokio::join!(
            past.timelines_of(past.behind_gates(scope)),
            past.read_unshown(scope)
        );
        Self {
            timelines,
            unshown,
            ..past
        }
    }

    pub fn runs(&self, pipeline: &str) -> Option<&[Arc<Run>]> {
        Some(&self.timelines.get(pipeline)?.runs)
    }

    fn last_attempts(&self, pipeline: &str) -> &[LastAttempt] {
        self.last_attempts
            .get(&pipeline.to_lowercase())
            .map_or(&[], Vec::as_slice)
    }

    /// When the last stage that ran in a waiting run ended, if no other run has been in it since.
    pub fn waiting_since(&self, run: &Run) -> Option<String> {
        let stage = run.stages.iter().rfind(|stage| stage.has_run())?;
        let mut attempts = self.last_attempts(&run.name).iter();
        iso(attempts
            .find(|it| it.run == run.counter && it.stage == stage.name)?
            .ended_at?)
    }

    async fn timelines_of(&self, names: Vec<String>) -> HashMap<String, Timeline<'a>> {
        let reader = self.cx.reader();
        let reads = in_parallel(names.iter().map(|name| Timeline::read(reader, name))).await;
        let (mut timelines, mut unread, mut reason) = (HashMap::new(), Vec::new(), Ok(()));
        for (name, read) in names.into_iter().zip(reads) {
            match read {
                Ok(timeline) => drop(timelines.insert(name, timeline)),
                Err(failure) => {
                    unread.push(name);
                    reason = Err(failure);
                }
            }
        }
        reader
            .gaps
            .ok(format!("The earlier runs of {}", listed(unread, 3)), reason);
        timelines
    }

    /// The pipelines whose latest run has not reached a gate at which an older one may wait.
    fn behind_gates(&self, scope: &Scope<'_>) -> Vec<String> {
        let may_hide_one = |run: &&Run| {
            let has_shut_gate = run
                .stages
                .iter()
                .any(|it| it.gate == Gate::Manual && !it.has_run());
            run.counter > 1 && has_shut_gate && run.state() != State::Waiting
        };
        let latest = scope
            .shown
            .iter()
            .filter_map(|pipeline| pipeline.last_run());
        let mut found: Vec<&Run> = latest.filter(may_hide_one).collect();
        found.sort_by_key(|run| Reverse(run.scheduled_at));
        let mut names: Vec<String> = found.iter().map(|run| run.name.clone()).collect();
        if names.len() > MAX_BEHIND_GATES {
            let rest = listed(names.split_off(MAX_BEHIND_GATES), 3);
            let subject =
                format!("Whether an older run waits at a gate behind the latest one, in {rest}");
            self.cx
                .reader()
                .gaps
                .note(subject, "narrow the overview to see.");
        }
        names
    }

    async fn read_unshown(&self, scope: &Scope<'_>) -> Vec<Arc<Run>> {
        let retried =
            (scope.shown.iter()).filter_map(|it| Some((&*it.name, Some(self.retried(it)?))));
        let has_failed = |name: &&&str| self.last_attempts(name).iter().any(|it| it.has_failed);
        let hidden = scope
            .hidden
            .iter()
            .filter(has_failed)
            .map(|name| (*name, None));
        let (reader, mut found): (_, Vec<(&str, Option<i64>)>) =
            (self.cx.reader(), retried.chain(hidden).collect());
        if found.len() > MAX_UNSHOWN_FAILURES {
            let rest = listed(
                found.split_off(MAX_UNSHOWN_FAILURES).iter().map(|it| it.0),
                3,
            );
            let subject = format!("{rest}, where a stage's last try did not pass");
            reader.gaps.note(subject, "narrow the overview to see.");
        }
        let reads = in_parallel(
            found
                .iter()
                .map(|(name, counter)| reader.bare_run(name, *counter)),
        )
        .await;
        let runs = found.iter().zip(reads).filter_map(|((name, _), run)| {
            reader
                .gaps
                .ok(
                    format!("{name}, where a stage's last try did not pass"),
                    run,
                )
                .map(Arc::new)
        });
        runs.collect()
    }

    fn retried(&self, pipeline: &Pipeline) -> Option<i64> {
        let latest = pipeline.last_run().filter(|run| !run.state().is_red())?;
        let has_passed = |stage: &str| latest.stage(stage).is_some_and(|own| own.has_passed());
        // The last stage is the likeliest to deploy.
        let mut attempts = self.last_attempts(&pipeline.name).iter().rev();
        let failed =
            attempts.find(|it| it.has_failed && it.run < latest.counter && has_passed(&it.stage));
        Some(failed?.run)
    }

    /// Completes the entries of one page.
    pub async fn date(mut self, sections: &mut Sections) {
        let wanting = [
            &sections.red,
            &sections.locked,
            &sections.waiting,
            &sections.running,
        ];
        let entries = wanting.into_iter().flat_map(|section| section.items());
        let entries = entries
            .filter(|it| it.counter > Some(1) && !it.is_retry && self.runs(&it.name).is_none());
        let mut names = forgeline_delivery::change::distinct(entries.map(|entry| &entry.name));
        names.truncate(MAX_TO_DATE);
        self.timelines.extend(self.timelines_of(names).await);

        for entry in (sections.red.items_mut()).filter(|it| it.counter > Some(1) && !it.is_retry) {
            match self.timelines.get(&entry.name) {
                Some(timeline) => date_red(entry, timeline),
                None => entry.summary += "; it may have been red before",
            }
        }
        in_parallel(
            sections
                .locked
                .items_mut()
                .map(|entry| self.name_holder(entry)),
        )
        .await;
        in_parallel(
            sections
                .waiting
                .items_mut()
                .map(|entry| self.date_waiting(entry)),
        )
        .await;
        for entry in sections.running.items_mut() {
            recall_failure(entry, self.runs(&entry.name).unwrap_or_default());
        }
    }

    async fn name_holder(&self, entry: &mut Entry) {
        let timeline = self
            .timelines
            .get(&entry.name)
            .filter(|_| entry.counter > Some(1));
        if let Some(timeline) = timeline
            && let Search::Found(lock) = timeline.lock().await
        {
            *entry = Entry::of_run(self.cx, entry.group.as_deref(), &lock.run);
            entry.summary = format!("Locked by run {}: {}", lock.run.counter, entry.summary);
            entry.since = lock.since.and_then(iso);
        }
    }

    async fn date_waiting(&self, entry: &mut Entry) {
        let Some(timeline) = self.timelines.get(&entry.name) else {
            return;
        };
        let waiting = waiting_at_gates(&timeline.runs)
            .into_iter()
            .map(|(run, _)| run.counter);
        let older: Vec<i64> = waiting
            .filter(|counter| Some(*counter) < entry.counter)
            .collect();
        if let Some(oldest) = older.last() {
            entry.summary += &format!(
                "; {} too, back to run {oldest}",
                counted(older.len(), "older run")
            );
        }
        let Some(run) = timeline
            .runs
            .iter()
            .find(|run| Some(run.counter) == entry.counter)
        else {
            return;
        };
        if entry.since.is_none() {
            entry.since = timeline.waiting_since(run).await.and_then(iso);
        }
        // A failed deployment leaves the red section as soon as a newer run waits at the same gate.
        let gate = entry.stage.as_deref().unwrap_or_default();
        let subject = format!("The last try of {gate} in {}", entry.name);
        let last = self
            .cx
            .reader()
            .gaps
            .ok(subject, timeline.last_attempt(run, gate).await);
        if let Some(last) = last.flatten().filter(|last| !last.has_passed()) {
            let (locator, result) = (last.locator(&entry.name), status_phrase(&last.result));
            entry.summary += &format!("; the last try, {locator}, {result}");
        }
    }
}

fn date_red(entry: &mut Entry, timeline: &Timeline<'_>) {
    let run = timeline
        .runs
        .iter()
        .find(|run| Some(run.counter) == entry.counter);
    let Some(streak) = run.and_then(|run| timeline.red_streak(run)) else {
        return;
    };
    if Some(streak.first.counter) != entry.counter || streak.is_open {
        let earlier = if streak.is_open { " or earlier" } else { "" };
        entry.summary += &format!("; red since run {}{earlier}", streak.first.counter);
        entry.since = streak
            .first
            .deciding_stage()
            .and_then(|it| iso(it.started_at?));
    }
}

/// A red pipeline leaves the red section while it runs again.
fn recall_failure(entry: &mut Entry, runs: &[Arc<Run>]) {
    let before =
        (runs.iter()).find(|run| Some(run.counter) < entry.counter && !run.state().is_active());
    if let Some(before) = before.filter(|run| run.state() == State::Failed) {
        entry.summary += &format!("; run {} before it failed", before.counter);
    }
}
