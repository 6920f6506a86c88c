//! Since when a job has been failing, and whether it ever passed on the same revisions.

use std::collections::BTreeSet;

use forgeline_sdk::gocd::types::{PipelineInstance, PipelineInstanceStage, RunResult, StageStatus};

use super::evidence::{Evidence, Job};
use crate::functions::{
    change::{Reads, Run, same_revisions},
    locator::Locator,
    question::Unchecked,
    run::{attempt, find_stage, has_passed, stage_locator, stage_or_former},
};

/// Each costs a log and its reports.
const MOST_PROBES: usize = 6;
const MOST_PROBE_REPORTS: usize = 8;
const MOST_EARLIER_ATTEMPTS: i64 = 3;

/// The runs in which one job has failed since it last passed. Runs that did not reach it don't count.
pub(super) struct Streak {
    /// Its failures, oldest first. The last is the one asked about.
    pub failures: Vec<Job>,
    pub last_green: Option<Run>,
    /// The history broke off before a run in which it passed.
    pub is_open: bool,
}

/// The jobs of a stage's latest attempt that did not pass.
pub(super) fn failed_jobs(run: &Run, stage: &PipelineInstanceStage) -> Vec<Job> {
    let jobs = stage.jobs.iter().filter_map(|job| {
        let was_cancelled = match job.result {
            Some(RunResult::Failed) => false,
            Some(RunResult::Cancelled) => true,
            _ => return None,
        };
        Some(Job {
            run: run.clone(),
            stage: stage.name.clone(),
            attempt: attempt(stage)?,
            name: job.name.clone(),
            was_cancelled,
        })
    });
    jobs.collect()
}

/// The instances of one job share their tests out anew in each run, so they count as one.
fn config_name(job: &str) -> &str {
    let instance = job
        .split_once("-runInstance-")
        .or(job.split_once("-runOnAll-"));
    instance.map_or(job, |(name, _)| name)
}

impl Job {
    pub fn is_instance_of(&self, other: &Self) -> bool {
        self.stage == other.stage && config_name(&self.name) == config_name(&other.name)
    }

    /// Its evidence, only to compare with: what cannot be read goes unreported.
    pub async fn probe(&self, reads: &Reads<'_>) -> Evidence {
        (self.evidence(reads, &Unchecked::default(), MOST_PROBE_REPORTS)).await
    }

    /// Its stage in another run, also under the name that it had before a rename.
    fn stage_in<'a>(&self, run: &'a PipelineInstance) -> Option<&'a PipelineInstanceStage> {
        stage_or_former(run, &self.run, &self.stage, |_, stage| {
            stage.jobs.iter().any(|job| self.is_named(&job.name))
        })
    }

    /// Where this job alone has come and one other has gone, that was its name.
    fn former_name<'a>(&self, then: &'a PipelineInstanceStage) -> Option<&'a str> {
        fn names(stage: &PipelineInstanceStage) -> BTreeSet<&str> {
            stage
                .jobs
                .iter()
                .map(|job| config_name(&job.name))
                .collect()
        }
        let (then, now) = (names(then), names(find_stage(&self.run, &self.stage)?));
        let came: Vec<_> = now.difference(&then).collect();
        let gone: Vec<&str> = then
            .iter()
            .copied()
            .filter(|it| !now.contains(it))
            .collect();
        match (&came[..], &gone[..]) {
            ([came], [gone]) if self.is_named(came) => Some(*gone),
            _ => None,
        }
    }

    fn is_named(&self, name: &str) -> bool {
        config_name(name).eq_ignore_ascii_case(config_name(&self.name))
    }

    /// A stage that passed before the job was added counts as the job's own pass.
    fn passed_in(&self, run: &PipelineInstance) -> bool {
        let Some(stage) = self.stage_in(run) else {
            return false;
        };
        let mut own = stage
            .jobs
            .iter()
            .filter(|job| self.is_named(&job.name))
            .peekable();
        has_passed(stage)
            || (own.peek().is_some() && own.all(|job| job.result == Some(RunResult::Passed)))
    }

    /// With other instances, or none, the job does other work.
    fn passed_alike_in(&self, run: &PipelineInstance) -> bool {
        let instances = |run| {
            let jobs = self.stage_in(run).into_iter().flat_map(|stage| &stage.jobs);
            jobs.filter(|job| self.is_named(&job.name)).count()
        };
        self.passed_in(run) && instances(run) == instances(&self.run)
    }

    fn failure_in(&self, run: &Run) -> Option<Self> {
        let stage = self.stage_in(run)?;
        let jobs = failed_jobs(run, stage).into_iter();
        let former = self.former_name(stage);
        let jobs =
            jobs.filter(|job| self.is_named(&job.name) || former == Some(config_name(&job.name)));
        jobs.filter(|job| self.was_cancelled || !job.was_cancelled)
            .min_by_key(|job| job.name != self.name)
    }
}

impl Streak {
    pub async fn of(reads: &Reads<'_>, job: &Job) -> Self {
        let mut streak = Self {
            failures: vec![job.clone()],
            last_green: None,
            is_open: false,
        };
        let mut run = job.run.clone();
        loop {
            let what = format!("The runs of {} before {}", run.name, run.counter);
            let before = reads.unchecked.ok(what, reads.before(&run).await);
            streak.is_open = before.is_none();
            let Some(before) = before.flatten() else {
                break;
            };
            // Before its stage was added, the pipeline's own pass is the last green.
            let is_older_than_stage = job.stage_in(&before).is_none()
                && before.stages.iter().any(|stage| stage.scheduled)
                && (before.stages.iter()).all(|stage| has_passed(stage) || !stage.scheduled);
            if job.passed_in(&before) || is_older_than_stage {
                streak.last_green = Some(before);
                break;
            }
            streak.failures.extend(job.failure_in(&before));
            run = before;
        }
        streak.failures.reverse();
        streak
    }

    pub fn first(&self) -> &Job {
        &self.failures[0]
    }

    pub fn last(&self) -> &Job {
        &self.failures[self.failures.len() - 1]
    }

    /// The job as it was in the last green run, unless it has been added since.
    pub fn last_pass(&self) -> Option<Job> {
        let (run, failure) = (self.last_green.as_ref()?, self.first());
        let stage = failure.stage_in(run)?;
        let names = stage.jobs.iter().map(|job| &job.name);
        let names = names.filter(|name| failure.is_named(name));
        Some(Job {
            run: run.clone(),
            stage: stage.name.clone(),
            attempt: attempt(stage)?,
            name: names.min_by_key(|name| **name != failure.name)?.clone(),
            was_cancelled: false,
        })
    }

    /// Given that the first failure was another one: the places of a failure that is not yet the
    /// present one, and of one that is, as close together as a few logs can bring them.
    pub async fn bisect(&self, reads: &Reads<'_>, now: &Evidence) -> (usize, usize) {
        let (mut other, mut same) = (0_usize, self.failures.len() - 1);
        for _ in 0..MOST_PROBES {
            let middle = other.midpoint(same);
            if middle == other {
                break;
            }
            match now.is_shown_by(&self.failures[middle].probe(reads).await) {
                Some(true) => same = middle,
                Some(false) => other = middle,
                None => break,
            }
        }
        (other, same)
    }
}

/// The attempts, in this run or another, that passed all of `jobs` on the same revisions.
pub(super) async fn passes_on_same_revisions(
    reads: &Reads<'_>,
    jobs: &[Job],
    also: &[Run],
) -> Vec<Locator> {
    let Some(job) = jobs.first() else {
        return Vec::new();
    };
    let mut runs = reads.recent(&job.run.name).await.unwrap_or_default();
    runs.extend_from_slice(also);
    runs.sort_by_key(|run| -run.counter);
    runs.dedup_by_key(|run| run.counter);
    let passed = |run: &&Run| {
        same_revisions(run, &job.run) && jobs.iter().all(|job| job.passed_alike_in(run))
    };
    let place = |run: &Run| Some(stage_locator(run, job.stage_in(run)?));
    let mut passes: Vec<Locator> = runs.iter().filter(passed).filter_map(place).collect();
    // A run's history shows only the latest attempt.
    for earlier in (1..job.attempt).rev().take(MOST_EARLIER_ATTEMPTS as usize) {
        let place = Locator::of_run(&job.run.name, job.run.counter).stage(&job.stage, earlier);
        let stage = reads.attempt(&job.run, &job.stage, earlier).await;
        let stage = reads.unchecked.ok(format!("The attempt {place}"), stage);
        if stage.is_some_and(|stage| stage.result == Some(RunResult::Passed)) {
            passes.insert(0, place);
            break;
        }
    }
    passes
}

/// The oldest of the runs that failed without a break up to this one, at whichever stage.
pub(super) fn red_since<'a>(recent: &'a [Run], run: &Run) -> Option<&'a Run> {
    let is_red = |run: &&Run| {
        let mut stages = run.stages.iter();
        stages.any(|stage| {
            matches!(
                stage.status,
                Some(StageStatus::Failed | StageStatus::Failing)
            )
        })
    };
    let earlier = recent.iter().filter(|other| other.counter < run.counter);
    earlier.take_while(is_red).last()
}
