//! How far a change has come in one pipeline.

use std::sync::Arc;

use serde::Serialize;

use super::journey::Follower;
use crate::{
    FIRST_PAGE, FULL_PAGE, Result,
    change::Presence,
    graph::Stop,
    in_parallel,
    model::{Locator, Revision, Run, Stage, State},
    timeline::{Live, Timeline},
};

/// Between the clocks of the committer and of GoCD.
const CLOCK_SKEW_MILLIS: i64 = 60 * 60 * 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    Passed,
    /// It is live, but that run failed another stage.
    Deployed,
    Running,
    Waiting,
    Failed,
    Cancelled,
    /// It was live, and a run without it is live now.
    RolledBack,
    Reverted,
    /// A material has it, and no run has taken it.
    Pending,
    /// The pipeline's filter ignores its files.
    FilteredOut,
    NotReached,
    Unknown,
}

pub struct Passage {
    pub stop: Stop,
    pub reach: Reach,
    /// The runs seen to have the change, newest first.
    pub runs: Vec<Arc<Run>>,
    /// The run that took it furthest.
    pub run: Option<Arc<Run>>,
    /// In the live run if that has it or reverted it, and otherwise in the furthest or latest.
    pub presence: Presence,
    /// Known unless runs older than `runs` may have it too.
    pub first_run: Option<i64>,
    pub live: Option<(Live, Presence)>,
    pub latest: Option<(Arc<Run>, Presence)>,
    /// The revisions of the live or furthest run that were built without it.
    pub lacking: Vec<Revision>,
    /// Why no run has it.
    pub absences: Vec<Absence>,
    /// Whether a run began on the very commit, as it does unless a filter ignores it or it came in a batch.
    pub started_a_run: bool,
    /// It started no run of its own, and the caller may not read the filter.
    pub may_be_filtered: bool,
}

pub enum Absence {
    /// It is due: this attempt upstream passed with it.
    PassedUpstream(Locator),
    /// It is due.
    OnBranch(String),
    NotPassedUpstream {
        pipeline: String,
        stage: String,
    },
    NotOnBranch(String),
    InNoRecentRun,
}

impl Passage {
    pub(super) fn new(stop: &Stop, reach: Reach) -> Self {
        Self {
            stop: stop.clone(),
            reach,
            runs: Vec::new(),
            run: None,
            presence: Presence::Lacks,
            first_run: None,
            live: None,
            latest: None,
            lacking: Vec::new(),
            absences: Vec::new(),
            started_a_run: false,
            may_be_filtered: false,
        }
    }

    /// Whether the live run has the change, where that is known.
    pub fn is_live(&self) -> Option<bool> {
        let has = self
            .live
            .as_ref()
            .is_some_and(|(_, presence)| presence.has());
        (self.reach != Reach::Unknown).then_some(has)
    }
}

impl Follower<'_> {
    /// `earlier` holds the pipelines that feed this one.
    pub async fn follow(&self, stop: &Stop, earlier: &[Passage]) -> Passage {
        let mut passage = Passage::new(stop, Reach::NotReached);
        let feeders = stop.upstream.iter().filter_map(|(name, stage)| {
            Some((
                earlier.iter().find(|it| it.stop.name == *name)?,
                stage.as_str(),
            ))
        });
        let feeders: Vec<(&Passage, &str)> = feeders.collect();
        // A feeder with more runs than were read may have passed the change on in an old one.
        let is_untouched = |it: &Passage| {
            let has_older = |(run, _): &(Arc<Run>, Presence)| run.counter > FIRST_PAGE as i64;
            matches!(it.reach, Reach::NotReached | Reach::Pending)
                && !it.latest.as_ref().is_some_and(has_older)
        };
        let is_out_of_reach = feeders.iter().all(|(it, _)| is_untouched(it));
        let read = async {
            if !stop.branches.is_empty() || !is_out_of_reach {
                self.read_runs(&mut passage, earlier).await?;
            }
            if passage.reach == Reach::NotReached {
                self.explain_absence(&feeders, &mut passage).await?;
            }
            Ok(())
        };
        let subject = format!("The runs of {}", stop.name);
        if self.reader.gaps.ok(subject, Box::pin(read).await).is_none() {
            passage.reach = Reach::Unknown;
        }
        self.read_filter(&mut passage).await;
        passage
    }

    async fn read_runs(&self, passage: &mut Passage, earlier: &[Passage]) -> Result<()> {
        let timeline = Timeline::read(self.reader, &passage.stop.name).await?;
        let Some(latest) = timeline.latest() else {
            return Ok(());
        };
        let is_new_enough = |run: &&Arc<Run>| {
            let times = run.scheduled_at.zip(self.tracker.subject.made_at);
            run.counter == latest.counter
                || times.is_none_or(|(run, made)| run >= made - CLOCK_SKEW_MILLIS)
        };
        let recent: Vec<&Arc<Run>> = timeline.runs.iter().filter(is_new_enough).collect();
        let found = in_parallel(recent.iter().map(|run| self.in_run(run)));
        let (found, live) = tokio::join!(found, timeline.live());
        let mut seen: Vec<(Arc<Run>, Presence)> = recent.into_iter().cloned().zip(found).collect();

        // The live run matters whatever its age, and a commit's date can lie.
        let mut more: Vec<Arc<Run>> = live.found().map(|it| it.run.clone()).into_iter().collect();
        let mut first_is_known = seen
            .iter()
            .all(|(_, presence)| *presence != Presence::Unknown);
        if let Some((oldest, _)) = seen.last().filter(|(_, it)| *it != Presence::Lacks) {
            let (first, is_first) = self.first_with_it(oldest).await?;
            more.extend(first);
            first_is_known &= is_first;
        }
        if timeline.has_older && seen.len() == timeline.runs.len() {
            let is_absent = seen.iter().all(|(_, it)| *it == Presence::Lacks);
            let counters = seen.iter().map(|(run, _)| run).chain(
                more.iter()
                    .filter(|run| live.found().is_none_or(|it| it.run.counter != run.counter)),
            );
            let oldest = counters
                .min_by_key(|run| run.counter)
                .unwrap_or(latest)
                .clone();
            if oldest.counter > 1 && (is_absent || self.searches_far) {
                more.extend(self.older_with_it(&oldest, earlier, is_absent).await?);
            }
        }
        for run in more {
            if seen.iter().all(|(known, _)| known.counter != run.counter) {
                let presence = self.in_run(&run).await;
                seen.push((run, presence));
            }
        }
        seen.sort_by_key(|(run, _)| -run.counter);
        let presence_in = |run: &Run| {
            let found = seen.iter().find(|(it, _)| it.counter == run.counter);
            found.map_or(Presence::Unknown, |(_, presence)| presence.clone())
        };
        let with_it = seen.iter().filter(|(_, presence)| presence.has());
        passage.runs = with_it.map(|(run, _)| run.clone()).collect();
        passage.first_run = (passage.runs.last().filter(|_| first_is_known)).map(|it| it.counter);
        passage.latest = Some((latest.clone(), presence_in(latest)));
        passage.live = live
            .found()
            .map(|live| (live.clone(), presence_in(&live.run)));

        let mut was_live = None;
        for run in &passage.runs {
            let stage = live.found().filter(|it| !presence_in(&it.run).has());
            let stage = stage.and_then(|live| run.same_stage(&live.run, &live.attempt.stage));
            if let Some(stage) = stage.filter(|_| was_live.is_none()) {
                was_live = timeline.pass_in(run, stage).await?.map(|_| run.clone());
            }
        }
        let has_unknown = seen.iter().any(|(_, it)| *it == Presence::Unknown);
        passage.judge(was_live, has_unknown, live.is_unknown());
        let Some(run) = passage.run.clone() else {
            return Ok(());
        };
        passage.run = Some(self.reader.complete(&run).await);
        let shown = match &passage.live {
            Some((live, presence)) if presence.has() => &live.run,
            _ => &run,
        };
        if passage.reach != Reach::Reverted {
            passage.presence = presence_in(shown);
            passage.lacking = self.lacking(shown).await;
        }
        Ok(())
    }

    /// The runs before `oldest` that had the change until one lacked it, as after a force-push or a trigger
    /// on old revisions. The first of them names it, or an upstream run with it, as its cause.
    async fn older_with_it(
        &self,
        oldest: &Run,
        earlier: &[Passage],
        is_absent: bool,
    ) -> Result<Vec<Arc<Run>>> {
        let (own, name) = (self.tracker.subject.commits(), &oldest.name);
        let brings_it = |revision: &Revision| match revision.upstream_run() {
            Some((pipeline, counter)) => (earlier.iter().flat_map(|it| &it.runs))
                .any(|run| run.counter == counter && run.name.eq_ignore_ascii_case(pipeline)),
            None => revision.commits.iter().any(|it| own.contains(&&*it.id)),
        };
        let (page, older) = self.reader.bare_page(name, FULL_PAGE, None).await?;
        let Some(first) = page.iter().rfind(|run| run.revisions.iter().any(brings_it)) else {
            let times = page
                .last()
                .and_then(|run| run.scheduled_at)
                .zip(self.tracker.subject.made_at);
            if is_absent && older.is_some() && times.is_none_or(|(run, made)| run > made) {
                let subject = format!("Whether an old run of {name} had the change");
                self.reader
                    .gaps
                    .note(subject, format!("one call searches the last {FULL_PAGE}."));
            }
            return Ok(Vec::new());
        };
        let mut runs = Vec::new();
        for counter in first.counter..oldest.counter {
            let run = self.reader.run(name, counter).await?;
            if self.in_run(&run).await == Presence::Lacks {
                break;
            }
            runs.push(run);
        }
        Ok(runs)
    }

    /// Given a run that got the change: the first of the unbroken line of those that did, with the
    /// next few as far as one that passed; and whether the search reached that first.
    async fn first_with_it(&self, known: &Arc<Run>) -> Result<(Vec<Arc<Run>>, bool)> {
        let (mut first, mut without, mut step) = (known.clone(), 0_i64, 1);
        // Back in growing steps until a run lacks it, and then by halves.
        while first.counter - without > 1 {
            let counter = (first.counter - step).max(without.midpoint(first.counter));
            let recent = self.reader.recent(&known.name).await?.runs;
            if !self.searches_far && recent.iter().all(|it| it.counter != counter) {
                break;
            }
            let run = self.reader.run(&known.name, counter).await?;
            match self.in_run(&run).await {
                Presence::Lacks => without = counter,
                Presence::Unknown => break,
                _ => (first, step) = (run, step * 4),
            }
        }
        let is_first = first.counter - without <= 1;
        let mut runs = Vec::new();
        while self.searches_far
            && first.counter < known.counter
            && runs.len() < FIRST_PAGE
            && !first.passed_every_stage()
        {
            let after = self.reader.run(&known.name, first.counter + 1).await?;
            runs.push(std::mem::replace(&mut first, after));
        }
        runs.push(first);
        Ok((runs, is_first))
    }

    /// A branch that never got the change is not among them.
    async fn lacking(&self, run: &Arc<Run>) -> Vec<Revision> {
        let mut lacking = Vec::new();
        for (revision, presence) in self.by_revision(run).await {
            let is_lacking = matches!(presence, Presence::Lacks | Presence::Reverted(_));
            let is_due = match revision.material.branch().filter(|_| is_lacking) {
                Some(branch) => !matches!(
                    self.tracker.on_branch(branch).await,
                    Presence::Lacks | Presence::Unknown
                ),
                None => is_lacking,
            };
            lacking.extend(is_due.then(|| revision.clone()));
        }
        lacking
    }

    async fn explain_absence(
        &self,
        feeders: &[(&Passage, &str)],
        passage: &mut Passage,
    ) -> Result<()> {
        let (mut due, mut absences, mut is_unknown) = (None, Vec::new(), false);
        for (feeder, listed) in feeders {
            is_unknown |= feeder.reach == Reach::Unknown;
            // The graph names one stage for each pair of pipelines, and a run names all.
            let latest = passage.latest.iter().flat_map(|(run, _)| &run.revisions);
            let mut stages = vec![*listed];
            stages.extend(latest.filter_map(|it| it.upstream_stage_of(&feeder.stop.name)));
            for stage in crate::change::distinct(stages) {
                due = due.or(self.passed_with_it(feeder, &stage).await?);
                let pipeline = feeder.stop.name.clone();
                absences.push(Absence::NotPassedUpstream { pipeline, stage });
            }
            if feeder.reach == Reach::Reverted {
                passage.presence = feeder.presence.clone();
            }
        }
        for branch in &passage.stop.branches {
            match self.tracker.on_branch(branch).await {
                Presence::Lacks => absences.push(Absence::NotOnBranch(branch.clone())),
                Presence::Unknown => absences.push(Absence::InNoRecentRun),
                reverted @ Presence::Reverted(_) => passage.presence = reverted,
                _ => due = due.or(Some(Absence::OnBranch(branch.clone()))),
            }
        }
        (passage.reach, passage.absences) = match due {
            _ if matches!(passage.presence, Presence::Reverted(_)) => (Reach::Reverted, Vec::new()),
            Some(due) => (Reach::Pending, vec![due]),
            None if is_unknown => (Reach::NotReached, vec![Absence::InNoRecentRun]),
            None => (Reach::NotReached, absences),
        };
        Ok(())
    }

    /// Only if the newest run to pass that stage has it: that is the one which is taken next.
    async fn passed_with_it(&self, feeder: &Passage, stage: &str) -> Result<Option<Absence>> {
        if feeder.runs.is_empty() {
            return Ok(None);
        }
        let timeline = Timeline::read(self.reader, &feeder.stop.name).await?;
        let pass = timeline.newest_pass(stage).await?;
        let pass = pass.filter(|it| feeder.runs.iter().any(|run| run.counter == it.run.counter));
        Ok(pass.map(|pass| Absence::PassedUpstream(pass.attempt.locator(&pass.run.name))))
    }

    /// A filter decides only what starts a run: any later run checks the change out too.
    async fn read_filter(&self, passage: &mut Passage) {
        let own = self.tracker.subject.commits();
        passage.started_a_run = passage.runs.last().is_some_and(|first| {
            let mut revisions = first
                .revisions
                .iter()
                .filter(|it| self.is_of_repository(it));
            let is_own = |it: &Revision| {
                own.contains(&&*it.id) || passage.presence == Presence::Copied(it.id.clone())
            };
            !first.trigger.is_forced && revisions.any(is_own)
        });
        let is_open = match passage.reach {
            Reach::Pending => matches!(passage.absences[..], [Absence::OnBranch(_)]),
            Reach::Failed | Reach::Cancelled | Reach::Running => {
                self.is_shared && !passage.started_a_run
            }
            _ => false,
        };
        if !is_open || passage.stop.branches.is_empty() {
            return;
        }
        let name = &passage.stop.name;
        let (config, patch) = tokio::join!(self.reader.config(name), self.tracker.content());
        let config = self.reader.gaps.ok(format!("The filter of {name}"), config);
        let Some((config, patch)) = config.flatten().zip(patch) else {
            passage.may_be_filtered = true;
            return;
        };
        if config.ignores(|it| self.tracker.repo.is_at(it), &patch.files()) {
            passage.reach = Reach::FilteredOut;
        }
    }
}

impl Passage {
    /// Sets `reach` and `run` from the runs that were read. `was_live` is a run with the change that
    /// deployed before the live one.
    fn judge(&mut self, was_live: Option<Arc<Run>>, has_unknown: bool, live_is_unknown: bool) {
        let progress =
            |run: &&Arc<Run>| (run.stages.iter().rposition(Stage::has_passed), run.counter);
        let furthest = self.runs.iter().max_by_key(progress).cloned();
        let reverted_in_latest = self.latest.as_ref().map(|(_, presence)| presence.clone());
        let reverted_in_latest =
            reverted_in_latest.filter(|it| matches!(it, Presence::Reverted(_)));
        (self.reach, self.run) = match (&self.live, furthest) {
            (Some((live, presence)), _) if presence.has() => match live.is_unsound() {
                true => (Reach::Deployed, Some(live.run.clone())),
                false => (
                    Reach::Passed,
                    Some(self.first_to_pass().unwrap_or(&live.run).clone()),
                ),
            },
            (Some((_, reverted @ Presence::Reverted(_))), furthest) => {
                self.presence = reverted.clone();
                (Reach::Reverted, was_live.or(furthest))
            }
            (Some((_, Presence::Unknown)), furthest) => (Reach::Unknown, furthest),
            (_, furthest) if live_is_unknown => (Reach::Unknown, furthest),
            _ if was_live.is_some() => (Reach::RolledBack, was_live),
            (_, Some(run)) if reverted_in_latest.is_none() || !has_stopped(&run) => {
                (reach_of(run.state()), Some(run))
            }
            (_, furthest) => match reverted_in_latest {
                Some(reverted) => {
                    self.presence = reverted;
                    (Reach::Reverted, furthest)
                }
                None if has_unknown => (Reach::Unknown, None),
                None => (Reach::NotReached, None),
            },
        };
    }

    /// It says when the change arrived, if no run before it went unread.
    fn first_to_pass(&self) -> Option<&Arc<Run>> {
        let runs = self.runs.iter().rev().zip(self.first_run?..);
        let mut unbroken = runs.map_while(|(run, counter)| (run.counter == counter).then_some(run));
        unbroken.find(|run| run.passed_every_stage())
    }
}

fn has_stopped(run: &Run) -> bool {
    matches!(run.state(), State::Failed | State::Cancelled)
}

fn reach_of(state: State) -> Reach {
    match state {
        State::Passed => Reach::Passed,
        State::Preparing | State::Queued | State::Running => Reach::Running,
        State::Waiting => Reach::Waiting,
        State::Failing | State::Failed => Reach::Failed,
        State::Cancelled => Reach::Cancelled,
        State::Unknown => Reach::Unknown,
    }
}
