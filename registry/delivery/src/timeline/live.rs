//! Which run is live: the last in time to pass the stage that deploys.

use std::sync::Arc;

use super::{
    Pass, Role, Timeline,
    role::{deploy_stage, is_deployment},
};
use crate::model::{Attempt, Gate, Run, Search, Stage, Status};

#[derive(Clone, Debug)]
pub struct Live {
    pub run: Arc<Run>,
    /// The attempt that deployed it.
    pub attempt: Attempt,
    /// A newer run that had passed that stage before, so that this is a rollback.
    pub replaced: Option<i64>,
    pub doubts: Vec<Doubt>,
}

/// What speaks against taking the live run for what is deployed, and sound.
#[derive(Clone, Debug)]
pub enum Doubt {
    /// Another of its stages failed or was cancelled, as a smoke test can.
    StageNotPassed(Stage),
    /// An attempt to deploy began later, and has not passed.
    LaterAttempt(Attempt),
    /// Its stage that reads like an undo has run since.
    Undone(Stage),
    /// The last stage may be optional, and another run has since passed an earlier one that may deploy.
    EarlierStageAhead(Attempt),
    /// The last pass of a final stage that the pipeline no longer has.
    RemovedStage(Attempt),
}

impl Timeline<'_> {
    pub async fn live(&self) -> Search<Live> {
        let Some(latest) = self.latest() else {
            return Search::Absent;
        };
        let mut stages = &latest.stages[..];
        while let Some(at) = deploy_stage(stages) {
            let name = &stages[at].name;
            let (pass, last) = tokio::join!(
                self.last_pass(latest, name),
                self.last_attempt(latest, name)
            );
            match pass {
                Search::Found(pass) => {
                    let subject = format!("The last attempt of {name} in {}", self.pipeline);
                    let last = self.reader.gaps.ok(subject, last).flatten();
                    return Search::Found(Live::of(&self.runs, stages, at, pass, last));
                }
                Search::Absent if was_added_since(&self.runs, &stages[at]) => {
                    stages = &stages[..at]
                }
                Search::Absent => break,
                Search::Unknown => return Search::Unknown,
            }
        }
        Search::Absent
    }
}

impl Live {
    /// Whether it deployed, and yet failed another of its stages.
    pub fn is_unsound(&self) -> bool {
        (self.doubts.iter()).any(|doubt| matches!(doubt, Doubt::StageNotPassed(_)))
    }

    /// `stages` are the latest run's, and `at` is the position of the one that deploys.
    pub(super) fn of(
        runs: &[Arc<Run>],
        stages: &[Stage],
        at: usize,
        Pass { run, attempt }: Pass,
        last: Option<Attempt>,
    ) -> Self {
        let is_since = |other: &Attempt| other.started_at > attempt.started_at;
        let last_pass_of = |name: &str| {
            let latest = |run: &Arc<Run>| Attempt::latest(run, run.stage(name)?);
            let passes = runs.iter().filter_map(latest).filter(Attempt::has_passed);
            passes.max_by_key(|pass| pass.started_at)
        };
        let mut doubts = Vec::new();
        for stage in run.stages.iter().filter(|it| it.name != attempt.stage) {
            let is_undo = Role::of(stage) == Role::Undo && stage.gate == Gate::Manual;
            if is_undo && stage.started_at > attempt.started_at {
                doubts.push(Doubt::Undone(stage.clone()));
            } else if stage.has_failed() || stage.status == Status::Cancelled {
                doubts.push(Doubt::StageNotPassed(stage.clone()));
            }
        }
        doubts.extend(last.filter(is_since).map(Doubt::LaterAttempt));
        if Role::of(&stages[at]) != Role::Deploy {
            let earlier = (0..at).rfind(|before| is_deployment(stages, *before));
            let ahead = earlier.and_then(|before| last_pass_of(&stages[before].name));
            let ahead = ahead.filter(|it| is_since(it) && it.run != run.counter);
            doubts.extend(ahead.map(Doubt::EarlierStageAhead));
        }
        let older = runs.iter().filter(|other| other.counter < run.counter);
        let mut gone = older.filter_map(|other| other.stages.get(run.stages.len()..)?.last());
        let gone = gone.find(|it| it.has_passed() && run.stage(&it.name).is_none());
        doubts.extend((gone.and_then(|it| last_pass_of(&it.name))).map(Doubt::RemovedStage));

        let mut newer = runs.iter().filter(|other| other.counter > run.counter);
        let replaced = newer.find(|it| it.stage(&attempt.stage).is_some_and(Stage::has_passed));
        Self {
            replaced: replaced.map(|run| run.counter),
            doubts,
            run,
            attempt,
        }
    }
}

/// GoCD shows a stage that was added at the end as unstarted in every older run. One such run may
/// have been held by a pause, but a paused pipeline makes no second.
fn was_added_since(runs: &[Arc<Run>], stage: &Stage) -> bool {
    let halted = runs.iter().filter_map(|run| run.next_stage());
    stage.gate == Gate::Automatic && halted.filter(|next| next.name == stage.name).count() > 1
}
