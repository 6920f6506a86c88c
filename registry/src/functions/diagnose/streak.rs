//! Since when a job has been failing, and whether it ever passed on the same revisions.

use std::{collections::BTreeSet, sync::Arc};

use forgeline_delivery::{
    Gaps, Reader,
    model::{Locator, Run, Stage, Status, configured_name},
};

use super::evidence::{Evidence, Job};

/// Each costs a log and its reports.
const MAX_PROBES: usize = 6;
const MAX_PROBE_REPORTS: usize = 8;
const MAX_EARLIER_ATTEMPTS: i64 = 3;

/// The runs in which one job has failed since it last passed. Runs that did not reach it don't count.
pub(super) struct Streak {
    /// Its failures, oldest first. The last is the one asked about.
    pub failures: Vec<Job>,
    pub last_green: Option<Arc<Run>>,
    /// The history broke off before a run in which it passed.
    pub is_open: bool,
}

/// The jobs of a stage's latest attempt that did not pass.
pub(super) fn failed_jobs(run: &Arc<Run>, stage: &Stage) -> Vec<Job> {
    let jobs = stage.jobs.iter().filter_map(|job| {
        let was_cancelled = match job.result {
            Some(Status::Failed) => false,
            Some(Status::Cancelled) => true,
            _ => return None,
        };
        Some(Job {
            run: run.clone(),
            stage: stage.name.clone(),
            attempt: stage.attempt?,
            name: job.name.clone(),
            was_cancelled,
        })
    });
    jobs.collect()
}

impl Job {
    /// The instances of one job share their tests out anew in each run, so they count as one.
    pub fn is_instance_of(&self, other: &Self) -> bool {
        self.stage == other.stage && configured_name(&self.name) == configured_name(&other.name)
    }

    /// Its evidence, only to compare with: what cannot be read goes unreported.
    pub async fn probe(&self, reader: &Reader) -> Evidence {
        (self.evidence(reader, &Gaps::default(), MAX_PROBE_REPORTS)).await
    }

    /// Its stage in another run, also under the name that it had before a rename.
    fn stage_in<'a>(&self, run: &'a Run) -> Option<&'a Stage> {
        run.stage_or_renamed(&self.run, &self.stage, |_, stage| {
            stage.jobs.iter().any(|job| self.is_named(&job.name))
        })
    }

    /// Where this job alone has come and one other has gone, that was its name.
    fn former_name<'a>(&self, then: &'a Stage) -> Option<&'a str> {
        fn names(stage: &Stage) -> BTreeSet<&str> {
            stage
                .jobs
                .iter()
                .map(|job| configured_name(&job.name))
                .collect()
        }
        let (then, now) = (names(then), names(self.run.stage(&self.stage)?));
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
        configured_name(name).eq_ignore_ascii_case(configured_name(&self.name))
    }

    /// A stage that passed before the job was added counts as the job's own pass.
    fn passed_in(&self, run: &Run) -> bool {
        let Some(stage) = self.stage_in(run) else {
            return false;
        };
        let mut own = stage
            .jobs
            .iter()
            .filter(|job| self.is_named(&job.name))
            .peekable();
        stage.has_passed() || (own.peek().is_some() && own.all(|job| job.has_passed()))
    }

    /// With other instances, or none, the job does other work.
    fn passed_alike_in(&self, run: &Run) -> bool {
        let instances = |run| {
            let jobs = self.stage_in(run).into_iter().flat_map(|stage| &stage.jobs);
            jobs.filter(|job| self.is_named(&job.name)).count()
        };
        self.passed_in(run) && instances(run) == instances(&self.run)
    }

    fn failure_in(&self, run: &Arc<Run>) -> Option<Self> {
        let stage = self.stage_in(run)?;
        let jobs = failed_jobs(run, stage).into_iter();
        let former = self.former_name(stage);
        let jobs = jobs
            .filter(|job| self.is_named(&job.name) || former == Some(configured_name(&job.name)));
        jobs.filter(|job| self.was_cancelled || !job.was_cancelled)
            .min_by_key(|job| job.name != self.name)
    }
}

impl Streak {
    pub async fn of(reader: &Reader, job: &Job) -> Self {
        let mut streak = Self {
            failures: vec![job.clone()],
            last_green: None,
            is_open: false,
        };
        let mut run = job.run.clone();
        loop {
            let what = format!("The runs of {} before {}", run.name, run.counter);
            let before = reader.gaps.ok(what, reader.before(&run).await);
            streak.is_open = before.is_none();
            let Some(before) = before.flatten() else {
                break;
            };
            // Before its stage was added, the pipeline's own pass is the last green.
            let is_older_than_stage = job.stage_in(&before).is_none()
                && before.stages.iter().any(|stage| stage.has_run())
                && (before.stages.iter()).all(|stage| stage.has_passed() || !stage.has_run());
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
            attempt: stage.attempt?,
            name: names.min_by_key(|name| **name != failure.name)?.clone(),
            was_cancelled: false,
        })
    }

    /// Given that the first failure was another one: the places of a failure that is not yet the
    /// present one, and of one that is, as close together as a few logs can bring them.
    pub async fn bisect(&self, reader: &Reader, now: &Evidence) -> (usize, usize) {
        let (mut other, mut same) = (0_usize, self.failures.len() - 1);
        for _ in 0..MAX_PROBES {
            let middle = other.midpoint(same);
            if middle == other {
                break;
            }
            match now.is_shown_by(&self.failures[middle].probe(reader).await) {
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
    reader: &Reader,
    jobs: &[Job],
    also: &[Arc<Run>],
) -> Vec<Locator> {
    let Some(job) = jobs.first() else {
        return Vec::new();
    };
    let mut runs = reader
        .recent(&job.run.name)
        .await
        .map(|it| it.runs)
        .unwrap_or_default();
    runs.extend_from_slice(also);
    runs.sort_by_key(|run| -run.counter);
    runs.dedup_by_key(|run| run.counter);
    let passed = |run: &&Arc<Run>| {
        run.has_same_revisions(&job.run) && jobs.iter().all(|job| job.passed_alike_in(run))
    };
    let locator = |run: &Arc<Run>| Some(run.locator_of(job.stage_in(run)?));
    let mut passes: Vec<Locator> = runs.iter().filter(passed).filter_map(locator).collect();
    // A run's history shows only the latest attempt.
    for earlier in (1..job.attempt).rev().take(MAX_EARLIER_ATTEMPTS as usize) {
        let locator = Locator::of_run(&job.run.name, job.run.counter).stage(&job.stage, earlier);
        let stage = reader.attempt(&job.run, &job.stage, earlier).await;
        let stage = reader.gaps.ok(format!("The attempt {locator}"), stage);
        if stage.is_some_and(|stage| stage.has_passed()) {
            passes.insert(0, locator);
            break;
        }
    }
    passes
}
