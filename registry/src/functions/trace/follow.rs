//! How far a change has come in one pipeline.

use super::{
    answer::Reach,
    carrier::{Carrier, Carries},
    followed::{Followed, progress, reach_of, stages},
    graph::Node,
};
use crate::{
    failure::Result,
    functions::{
        change::{Run, RunBrief, Source, despite, doubts, live, passed_every_stage, short},
        question::{in_parallel, listed},
        run::{State, has_passed},
    },
};

/// Between the clocks of the committer and of GoCD.
const CLOCK_SKEW_MILLIS: i64 = 60 * 60 * 1000;
const MOST_RECENT_RUNS: usize = 10;

pub(super) struct Follower<'a> {
    pub carrier: Carrier<'a>,
    pub made_at: Option<i64>,
    /// Whether the trace is small enough to search old runs for each pipeline's first.
    pub searches_far: bool,
}

impl Follower<'_> {
    /// `earlier` holds the pipelines that feed this one.
    pub async fn follow(&self, node: &Node, earlier: &[Followed]) -> Followed {
        let mut followed = Followed::new(node);
        let feeders = node.upstream.iter().filter_map(|(name, stage)| {
            Some((
                earlier.iter().find(|it| it.traced.name == *name)?,
                stage.as_str(),
            ))
        });
        let feeders: Vec<(&Followed, &str)> = feeders.collect();
        let may_pass_it_on = |(feeder, _): &(&Followed, &str)| {
            !feeder.runs.is_empty() || feeder.traced.status == Reach::Unknown
        };
        if !node.branches.is_empty() || feeders.iter().any(may_pass_it_on) {
            let read = self.read_runs(node, &mut followed).await;
            let what = format!("The runs of {}", node.name);
            if self.carrier.repo.reads.unchecked.ok(what, read).is_none() {
                followed.say(Reach::Unknown, "Its runs could not be read".to_owned());
            }
        }
        if followed.traced.status == Reach::NotReached {
            self.explain_absence(node, &feeders, &mut followed).await;
        }
        followed
    }

    async fn read_runs(&self, node: &Node, followed: &mut Followed) -> Result<()> {
        let (carrier, reads) = (&self.carrier, self.carrier.repo.reads);
        let mut recent = reads.recent(&node.name).await?;
        recent.truncate(MOST_RECENT_RUNS);
        let Some(latest) = recent.first().cloned() else {
            return Ok(());
        };
        let is_new_enough = |run: &&Run| {
            let times = run.scheduled_date.zip(self.made_at);
            run.counter == latest.counter
                || times.is_none_or(|(run, made)| run >= made - CLOCK_SKEW_MILLIS)
        };
        let mut runs: Vec<Run> = recent.iter().filter(is_new_enough).cloned().collect();
        let mut answers = in_parallel(runs.iter().map(|run| carrier.run(run))).await;
        if answers.contains(&Carries::Yes) || answers.contains(&Carries::Unknown) {
            let live = live(reads, &node.name).await?;
            // The live run matters whatever its age, and a commit's date can lie.
            let oldest = runs
                .last()
                .filter(|_| answers.last() == Some(&Carries::Yes));
            let mut more = live.iter().cloned().collect::<Vec<_>>();
            if let Some(oldest) = oldest {
                more.extend(self.first_with_it(oldest, followed).await?);
            }
            for run in more {
                if !runs.iter().any(|known| known.counter == run.counter) {
                    answers.push(carrier.run(&run).await);
                    runs.push(run);
                }
            }
            let answer = |run: &Run| {
                let place = runs.iter().position(|it| it.counter == run.counter);
                place.map_or(Carries::Unknown, |place| answers[place])
            };
            followed.runs = runs
                .iter()
                .filter(|run| answer(run) == Carries::Yes)
                .cloned()
                .collect();
            followed.runs.sort_by_key(|run| -run.counter);
            let live = live.map(|run| (answer(&run), run));
            self.judge((answer(&latest), &latest), live, followed).await;
        }
        Ok(())
    }

    /// Given a run that carries the change: the first of the unbroken line of those that do, and
    /// the next few as far as one that passed.
    async fn first_with_it(&self, known: &Run, followed: &mut Followed) -> Result<Vec<Run>> {
        let reads = self.carrier.repo.reads;
        let (mut first, mut without, mut step) = (known.clone(), 0_i64, 1);
        // Back in growing steps until a run lacks it, and then by halves.
        while first.counter - without > 1 {
            let counter = (first.counter - step).max(without.midpoint(first.counter));
            let is_at_hand = reads
                .recent(&known.name)
                .await?
                .iter()
                .any(|it| it.counter == counter);
            if !self.searches_far && !is_at_hand {
                followed.first_is_open = true;
                break;
            }
            let run = reads.run(&known.name, counter).await?;
            match self.carrier.run(&run).await {
                Carries::Yes => (first, step) = (run, step * 4),
                Carries::No => without = counter,
                Carries::Unknown => {
                    followed.first_is_open = true;
                    break;
                }
            }
        }
        let mut runs = Vec::new();
        while self.searches_far
            && first.counter < known.counter
            && runs.len() < MOST_RECENT_RUNS
            && !passed_every_stage(&first)
        {
            let after = reads.run(&known.name, first.counter + 1).await?;
            runs.push(std::mem::replace(&mut first, after));
        }
        runs.push(first);
        Ok(runs)
    }

    async fn judge(
        &self,
        latest: (Carries, &Run),
        live: Option<(Carries, Run)>,
        followed: &mut Followed,
    ) {
        let reads = self.carrier.repo.reads;
        let reach = |run: &&Run| (run.stages.iter().rposition(has_passed), run.counter);
        let furthest = match &live {
            Some((Carries::Yes, live)) => {
                // The first to pass says when it arrived, if no run before it went unread.
                let oldest = followed.runs.last().filter(|_| !followed.first_is_open);
                let counters = oldest.into_iter().flat_map(|run| run.counter..);
                let runs = followed.runs.iter().rev().zip(counters);
                let unbroken =
                    runs.map_while(|(run, counter)| (run.counter == counter).then_some(run));
                unbroken
                    .into_iter()
                    .find(|run| passed_every_stage(run))
                    .or(Some(live))
            }
            _ => followed.runs.iter().max_by_key(reach),
        };
        let Some(run) = furthest.cloned() else {
            return followed.say(
                Reach::Unknown,
                "Could not tell whether its runs contain the change".to_owned(),
            );
        };
        let brief = RunBrief::of(reads, &run).await;
        followed.progress = progress(&run);
        let (status, mut summary) = match (&live, brief.state) {
            (Some((Carries::Yes, live)), _) if live.counter != run.counter => (
                Reach::Passed,
                format!(
                    "Passed in run {}, and is in run {}, the last to pass",
                    run.counter, live.counter
                ),
            ),
            (Some((Carries::Yes, live)), _) => {
                let but = despite(live).map(|why| format!("; {why}"));
                let summary = format!("Passed in run {}{}", run.counter, but.unwrap_or_default());
                (Reach::Passed, summary)
            }
            (Some((Carries::No, live)), State::Passed) => (
                Reach::RolledBack,
                format!(
                    "Passed in run {}, but run {} passed after that without it",
                    run.counter, live.counter
                ),
            ),
            (Some((Carries::Unknown, live)), State::Passed) => (
                Reach::Unknown,
                format!(
                    "Passed in run {}; could not tell whether run {}, the last to pass, has it",
                    run.counter, live.counter
                ),
            ),
            (_, State::Passed) => (Reach::Passed, format!("Passed in run {}", run.counter)),
            (_, state) => (
                reach_of(state),
                format!(
                    "Run {}: {}{}",
                    run.counter,
                    brief.clause(),
                    followed.progress
                ),
            ),
        };
        if let Some(last) = run
            .stages
            .last()
            .filter(|it| status == Reach::Failed && has_passed(it))
        {
            summary += &format!(", and yet {} ran and passed", last.name);
        }
        let is_told =
            |counter| counter == run.counter || live.iter().any(|(_, it)| it.counter == counter);
        if !is_told(latest.1.counter) {
            let lacks = if latest.0 == Carries::No {
                ", without it"
            } else {
                ""
            };
            let state = RunBrief::of(reads, latest.1).await.clause();
            summary += &format!(". The latest run, {}{lacks}: {state}", latest.1.counter);
        }
        let shown = live
            .as_ref()
            .filter(|_| status == Reach::Passed)
            .map_or(&run, |(_, live)| live);
        followed.lacking = self.lacking(shown).await;
        if !followed.lacking.is_empty() {
            summary += &format!(". Only in part: {} lacks it", listed(&followed.lacking, 3));
        }
        if let Some((_, live)) = &live
            && matches!(status, Reach::Passed | Reach::RolledBack)
        {
            let recent = reads.recent(&run.name).await.unwrap_or_default();
            followed.doubts = doubts(&recent, live);
            summary.extend(followed.doubts.iter().map(|doubt| format!(". But {doubt}")));
        }
        followed.say(status, summary);
        followed.latest_lacks_it = latest.0 == Carries::No;
        let first = followed.runs.last().filter(|_| !followed.first_is_open);
        followed.traced.first_run = first.map(|run| run.counter);
        followed.traced.stages = stages(&run);
        followed.traced.run = Some(brief);
    }

    /// The inputs that were built without the change. A branch that never got it is not one of them.
    async fn lacking(&self, run: &Run) -> Vec<String> {
        let mut lacking = Vec::new();
        for (input, carries) in self.carrier.inputs(run, 0).await {
            match &input.source {
                _ if carries != Carries::No => {}
                Source::Git { branch, .. }
                    if self.carrier.revision(branch).await == Carries::No => {}
                Source::Git { branch, .. } => {
                    lacking.push(format!("{branch} at {}", short(&input.revision)))
                }
                _ => lacking.push(input.revision),
            }
        }
        lacking
    }
}
