//! How long jobs take. No history has times, so each stage's attempts are sampled: evenly at first,
//! and then closer around a run at which a time moved.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use indexmap::IndexMap;

use super::{JobSeries, MIN_SAMPLES, Sample, Shift};
use crate::{
    Reader, in_parallel,
    model::{Attempt, Job, Millis, Run},
};

/// For a whole call, histories included, unless that leaves a stage fewer than [`MIN_SAMPLES`].
const REQUEST_BUDGET: usize = 95;
const MAX_EVEN_SAMPLES: usize = 30;
const NARROWING_READS: usize = 15;
/// The newest runs are all read, so that a move is seen soon after it.
const NEWEST: usize = 4;

/// By stage.
pub struct Times(IndexMap<String, StageSamples>);

#[derive(Default)]
struct StageSamples {
    /// The runs in which the stage has ended, oldest first, each with its latest attempt.
    ended: Vec<(Arc<Run>, i64)>,
    /// By position in `ended`; `None` where the read failed.
    read: BTreeMap<usize, Option<Arc<Attempt>>>,
}

#[derive(Default)]
pub struct JobTimes {
    /// From an agent's start on it to its end, where it passed: a failure ends early.
    pub running: Vec<Sample>,
    /// From its scheduling to an agent's start on it.
    pub queued: Vec<Sample>,
}

impl Times {
    pub async fn read(reader: &Reader, runs: &[Arc<Run>], jobs: &[JobSeries]) -> Self {
        let mut times = Self(IndexMap::new());
        for job in jobs.iter().filter(|job| !job.is_removed) {
            times
                .0
                .entry(job.stage.clone())
                .or_insert_with(|| StageSamples::of(runs, &job.stage));
        }
        let budget = REQUEST_BUDGET.saturating_sub(reader.gocd_requests() + NARROWING_READS);
        let each = (budget / times.0.len().max(1)).clamp(MIN_SAMPLES, MAX_EVEN_SAMPLES);
        let stages = times.0.values().enumerate();
        let even =
            stages.flat_map(|(stage, it)| spread(it.ended.len(), each).map(move |at| (stage, at)));
        let mut wanted: Vec<(usize, usize)> = even.collect();
        let mut left = NARROWING_READS;
        while !wanted.is_empty() {
            times.sample(reader, wanted).await;
            wanted = times.within_shifts(jobs).into_iter().take(left).collect();
            left -= wanted.len();
        }
        times
    }

    pub fn of(&self, job: &JobSeries) -> JobTimes {
        let samples = |time: fn(&Job) -> Option<Millis>| {
            let attempts = self
                .0
                .get(&job.stage)
                .into_iter()
                .flat_map(|it| it.read.values().flatten());
            let sample = |attempt: &Arc<Attempt>| {
                let own = attempt
                    .jobs
                    .iter()
                    .find(|it| it.name.eq_ignore_ascii_case(&job.name))?;
                Some(Sample {
                    run: attempt.run,
                    time: time(own)?.max(0),
                })
            };
            attempts.filter_map(sample).collect()
        };
        JobTimes {
            running: samples(|job| {
                job.last_changed_at
                    .filter(|_| job.has_passed())?
                    .checked_sub(job.began_at?)
            }),
            queued: samples(|job| job.began_at?.checked_sub(job.scheduled_at?)),
        }
    }

    /// The stage attempts that were read, and those that could have been.
    pub fn coverage(&self) -> (usize, usize) {
        let read = self.0.values().flat_map(|it| it.read.values().flatten());
        (read.count(), self.0.values().map(|it| it.ended.len()).sum())
    }

    async fn sample(&mut self, reader: &Reader, wanted: Vec<(usize, usize)>) {
        let reads = wanted.iter().filter_map(|(stage, at)| {
            let (name, samples) = self.0.get_index(*stage)?;
            let (run, attempt) = &samples.ended[*at];
            Some(async move {
                let read = reader.attempt(run, name, *attempt).await;
                reader.gaps.ok(format!("Some of the times of {name}"), read)
            })
        });
        let attempts = in_parallel(reads).await;
        for ((stage, at), attempt) in wanted.into_iter().zip(attempts) {
            self.0[stage].read.insert(at, attempt);
        }
    }

    /// For each step in a time, the middle one of the unread runs that it may have come with.
    fn within_shifts(&self, jobs: &[JobSeries]) -> BTreeSet<(usize, usize)> {
        let mut wanted = BTreeSet::new();
        for job in jobs {
            let Some((stage, _, samples)) = self.0.get_full(&job.stage) else {
                continue;
            };
            let JobTimes { running, queued } = self.of(job);
            let shifts = [running, queued].map(|it| Shift::find(&it));
            for shift in shifts.iter().flatten().filter(|it| !it.is_gradual) {
                let is_open = |at: &usize| {
                    (shift.last_before..shift.since).contains(&samples.ended[*at].0.counter)
                        && !samples.read.contains_key(at)
                };
                let open: Vec<usize> = (0..samples.ended.len()).filter(is_open).collect();
                wanted.extend(open.get(open.len() / 2).map(|at| (stage, *at)));
            }
        }
        wanted
    }
}

impl StageSamples {
    /// A latest attempt also has the times of the jobs that it carried over.
    fn of(runs: &[Arc<Run>], stage: &str) -> Self {
        let ended = runs.iter().filter_map(|run| {
            let stage = run.stage(stage).filter(|it| !it.is_active())?;
            Some((run.clone(), stage.attempt?))
        });
        Self {
            ended: ended.collect(),
            ..Self::default()
        }
    }
}

/// Up to `most` positions below `count`: the last few, and the others evenly.
fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let older = count.saturating_sub(NEWEST);
    let taken = older.min(most - NEWEST);
    (0..taken)
        .map(move |at| at * older / taken)
        .chain(older..count)
}
