//! One pipeline over time: what is live, which run holds the lock, which wait, and since when it is red.

mod deployments;
mod live;
mod progress;
mod role;
#[cfg(test)]
mod tests;

use std::{borrow::Borrow, sync::Arc};

pub use self::{
    deployments::{Deployment, Deployments, Rollout, person},
    live::{Doubt, Live},
    progress::{BuiltCommit, BuiltRun, Outcome, Progress},
    role::{Role, deploy_stage, may_deploy},
};
use crate::{
    FIRST_PAGE, FULL_PAGE, Failure, Reader, Result,
    graph::automatic_from,
    in_parallel,
    model::{Attempt, Gate, Millis, Run, Search, Stage, State},
};

const MAX_EARLIER_ATTEMPTS: i64 = 50;
const MAX_ATTEMPT_PAGES: usize = 21;

pub struct Timeline<'a> {
    reader: &'a Reader,
    pub pipeline: String,
    /// The latest, newest first.
    pub runs: Vec<Arc<Run>>,
    pub has_older: bool,
}

/// An attempt, with its run.
#[derive(Clone, Debug)]
pub struct Pass {
    pub run: Arc<Run>,
    pub attempt: Attempt,
}

pub struct Lock {
    pub run: Arc<Run>,
    pub since: Option<Millis>,
}

pub struct RedStreak {
    pub first: Arc<Run>,
    /// The runs that were read end before a green one.
    pub is_open: bool,
}

impl<'a> Timeline<'a> {
    pub async fn read(reader: &'a Reader, pipeline: &str) -> Result<Self> {
        let mut page = reader.recent(pipeline).await?;
        let has_older = page.older.is_some() || page.runs.len() > FIRST_PAGE;
        page.runs.truncate(FIRST_PAGE);
        let spelt = page.runs.first().map(|run| run.name.as_str());
        Ok(Self {
            reader,
            pipeline: spelt.unwrap_or(pipeline).to_owned(),
            runs: page.runs,
            has_older,
        })
    }

    pub fn latest(&self) -> Option<&Arc<Run>> {
        self.runs.first()
    }

    /// A run shows only a stage's latest attempt. What an earlier one passed stays deployed, and
    /// open to downstream pipelines.
    pub async fn pass_in(&self, run: &Run, stage: &Stage) -> Result<Option<Attempt>> {
        let Some(latest) = Attempt::latest(run, stage) else {
            return Ok(None);
        };
        if latest.has_passed() {
            return Ok(Some(latest));
        }
        let oldest = (latest.counter - MAX_EARLIER_ATTEMPTS).max(1);
        let earlier = (oldest..latest.counter).rev();
        let earlier = earlier.map(|counter| self.reader.attempt(run, &stage.name, counter));
        for attempt in in_parallel(earlier).await {
            let attempt = attempt?;
            if attempt.has_passed() {
                return Ok(Some(Attempt::clone(&attempt)));
            }
        }
        match oldest {
            1 => Ok(None),
            _ => Err(Failure::refused(format!(
                "One call reads no more than {MAX_EARLIER_ATTEMPTS} attempts of a stage."
            ))),
        }
    }

    /// The last attempt in time to pass the stage that `like` calls `stage`. Not the last by counter:
    /// running an old run's stage again is how GoCD rolls back.
    pub async fn last_pass(&self, like: &Run, stage: &str) -> Search<Pass> {
        let subject = format!(
            "Which run of {} was the last to pass {stage}",
            self.pipeline
        );
        let found = (self.reader.gaps).ok(subject, self.find_last_pass(like, stage).await);
        found.map_or(Search::Unknown, |it| {
            it.map_or(Search::Absent, Search::Found)
        })
    }

    async fn find_last_pass(&self, like: &Run, name: &str) -> Result<Option<Pass>> {
        let stages = (self.runs.iter()).filter_map(|run| Some((run, run.same_stage(like, name)?)));
        // The stage's own history has the earlier attempts too, but not those under a former name.
        let stages = stages.filter(|(_, stage)| stage.has_passed() || !self.has_older);
        let stages: Vec<_> = stages.collect();
        let found = in_parallel(stages.iter().map(|(run, stage)| self.pass_in(run, stage))).await;
        let mut passes = Vec::new();
        for ((run, _), attempt) in stages.into_iter().zip(found) {
            let run = run.clone();
            passes.extend(attempt?.map(|attempt| Pass { run, attempt }));
        }
        if self.has_older {
            passes.extend(self.last_pass_in_history(name).await?);
        }
        let time = |pass: &Pass| (pass.attempt.started_at, pass.run.counter);
        Ok(passes.into_iter().max_by_key(time))
    }

    async fn last_pass_in_history(&self, stage: &str) -> Result<Option<Pass>> {
        let mut after = None;
        for _ in 0..MAX_ATTEMPT_PAGES {
            let (attempts, older) = self.reader.attempts(&self.pipeline, stage, after).await?;
            if let Some(attempt) = attempts.iter().find(|it| it.has_passed()).cloned() {
                let run = self.reader.run(&self.pipeline, attempt.run).await?;
                return Ok(Some(Pass { run, attempt }));
            }
            after = older;
            if after.is_none() {
                return Ok(None);
            }
        }
        Err(Failure::refused(format!(
            "None of its last {} attempts passed, and one call reads no more.",
            (MAX_ATTEMPT_PAGES - 1) * FULL_PAGE
        )))
    }

    /// The last attempt of a stage in time, whatever became of it.
    pub async fn last_attempt(&self, like: &Run, name: &str) -> Result<Option<Attempt>> {
        let latest = |run: &Arc<Run>| Attempt::latest(run, run.same_stage(like, name)?);
        let mut attempts: Vec<Attempt> = self.runs.iter().filter_map(latest).collect();
        if self.has_older {
            let (history, _) = self.reader.attempts(&self.pipeline, name, None).await?;
            // The run's own copy comes last, and so wins a tie.
            attempts.splice(..0, history.first().cloned());
        }
        Ok(attempts
            .into_iter()
            .max_by_key(|it| (it.started_at, it.run)))
    }

    /// What starting this stage of `run` would come after: the stage's last pass, and any other run
    /// that is in it or on its way there with no gate between.
    pub async fn ahead_at(&self, run: &Run, stage: &str) -> Vec<Pass> {
        let under_way = self.runs.iter().filter_map(|other| {
            let active = other.stages.iter().position(Stage::is_active)?;
            let mut coming = automatic_from(&other.stages, active).iter();
            let attempt = Attempt::latest(other, &other.stages[active])?;
            let run = other.clone();
            (coming.any(|it| it.name == stage)).then_some(Pass { run, attempt })
        });
        let mut ahead: Vec<Pass> = under_way.collect();
        ahead.extend(self.last_pass(run, stage).await.found().cloned());
        ahead
    }

    /// The run, with the gates from position `from` on as they are configured now. Only the dashboard
    /// shows that of a stage which the latest run has not run.
    pub async fn with_present_gates(&self, run: Arc<Run>, from: usize) -> Arc<Run> {
        let has_run = |stage: &Stage| {
            self.latest()
                .and_then(|it| it.stage(&stage.name))
                .is_some_and(Stage::has_run)
        };
        if run.stages.iter().skip(from).all(has_run) {
            return run;
        }
        let mut runs = [Run::clone(&run)];
        self.reader.read_gates(&mut runs).await;
        let [run] = runs;
        Arc::new(run)
    }

    /// The recent run with the highest counter that has passed a stage: what downstream pipelines take.
    pub async fn newest_pass(&self, stage: &str) -> Result<Option<Pass>> {
        for run in &self.runs {
            if let Some(own) = run.stage(stage)
                && let Some(attempt) = self.pass_in(run, own).await?
            {
                let run = run.clone();
                return Ok(Some(Pass { run, attempt }));
            }
        }
        Ok(None)
    }

    /// Of a pipeline that is known to be locked. GoCD does not say which run holds the lock; but any
    /// stage takes it for its run, and no other run can start a stage while it is held.
    pub async fn lock(&self) -> Search<Lock> {
        let subject = format!("Which run holds the lock of {}", self.pipeline);
        let found = self.reader.gaps.ok(subject, self.find_lock().await);
        found.map_or(Search::Unknown, |it| {
            it.map_or(Search::Absent, Search::Found)
        })
    }

    async fn find_lock(&self) -> Result<Option<Lock>> {
        let Some(latest) = self.latest() else {
            return Ok(None);
        };
        let stages = latest.stages.iter();
        let last = in_parallel(stages.map(|stage| self.last_attempt(latest, &stage.name))).await;
        let last = last.into_iter().collect::<Result<Vec<_>>>()?.into_iter();
        let Some(last) = last.flatten().max_by_key(|attempt| attempt.started_at) else {
            return Ok(None);
        };
        let run = match self.runs.iter().find(|run| run.counter == last.run) {
            Some(recent) => recent.clone(),
            None => self.reader.run(&self.pipeline, last.run).await?,
        };
        let since = locked_since(&self.runs, &run);
        Ok(Some(Lock { run, since }))
    }

    /// The first red run since the pipeline last got past the stage at which `run` fails. A run that
    /// was cancelled, or that failed elsewhere, does not end a streak.
    pub fn red_streak(&self, run: &Run) -> Option<RedStreak> {
        red_streak(&self.runs, run).map(|mut streak| {
            streak.is_open &= self.has_older;
            streak
        })
    }

    /// When the last stage that ran in a waiting run ended.
    pub async fn waiting_since(&self, run: &Run) -> Option<Millis> {
        let last = run.stages.iter().rfind(|stage| stage.has_run())?;
        let read = self.reader.attempt(run, &last.name, last.attempt?).await;
        let subject = format!("Since when {} has waited", run.locator());
        self.reader.gaps.ok(subject, read)?.ended_at
    }
}

/// The newest run after `run` that has started that stage.
pub fn overtaken_by<'a>(runs: &'a [impl Borrow<Run>], run: &Run, stage: &str) -> Option<&'a Run> {
    let mut runs = runs.iter().map(Borrow::borrow);
    runs.find(|other: &&Run| {
        other.counter > run.counter && other.stage(stage).is_some_and(Stage::has_run)
    })
}

/// The runs that wait for an approval, each with its gate. One that a newer run has overtaken at
/// that stage no longer counts: nobody means to approve it.
pub fn waiting_at_gates(runs: &[Arc<Run>]) -> Vec<(&Arc<Run>, &Stage)> {
    let waiting = runs.iter().filter_map(|run| Some((run, run.next_stage()?)));
    waiting
        .filter(|(_, next)| next.gate == Gate::Manual)
        .filter(|(run, gate)| overtaken_by(runs, run, &gate.name).is_none())
        .collect()
}

/// The run in which a stage is going now. It goes in one at a time.
pub fn busy_with<'a>(runs: &'a [Arc<Run>], stage: &str) -> Option<(&'a Arc<Run>, &'a Stage)> {
    (runs.iter()).find_map(|run| Some((run, run.stage(stage).filter(|it| it.is_active())?)))
}

/// The runs that a pause has stranded, or will strand: GoCD starts an automatic stage only at the
/// moment when the one before it passes. Each comes with that stage.
pub fn stranded_by_pause(runs: &[Arc<Run>]) -> Vec<(&Arc<Run>, &Stage)> {
    let stranded = runs.iter().filter_map(|run| {
        let next = match run.state() {
            State::Waiting => run.next_stage(),
            State::Queued | State::Running => {
                let mut later = run.stages.iter().skip_while(|stage| !stage.is_active());
                later.nth(1)
            }
            _ => None,
        };
        Some((run, next.filter(|next| next.gate != Gate::Manual)?))
    });
    (stranded.filter(|(run, next)| overtaken_by(runs, run, &next.name).is_none())).collect()
}

/// A rerun takes the lock anew, after the run had ended or another had started a stage.
fn locked_since(runs: &[Arc<Run>], holder: &Run) -> Option<Millis> {
    let starts = holder.stages.iter().filter_map(|stage| stage.started_at);
    let last_start = starts.clone().max();
    let others = runs.iter().filter(|run| run.counter != holder.counter);
    let own_end = holder.stages.last().filter(|it| it.started_at < last_start);
    let free_at = (others.flat_map(|run| &run.stages).chain(own_end))
        .filter_map(|stage| stage.started_at)
        .max();
    let starts = holder.scheduled_at.into_iter().chain(starts);
    starts.filter(|at| Some(*at) > free_at).min()
}

fn red_streak(runs: &[Arc<Run>], run: &Run) -> Option<RedStreak> {
    let stage = &run.deciding_stage()?.name;
    let is_red = |run: &Run| run.stages.iter().any(Stage::has_failed);
    let is_green = |run: &Run| {
        run.passed_every_stage()
            || (!is_red(run) && run.stage(stage).is_some_and(Stage::has_passed))
    };
    let earlier = runs.iter().filter(|other| other.counter <= run.counter);
    let streak = earlier.clone().take_while(|run| !is_green(run));
    Some(RedStreak {
        first: streak.filter(|run| is_red(run)).last()?.clone(),
        is_open: !earlier.into_iter().any(|run| is_green(run)),
    })
}
