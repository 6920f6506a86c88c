//! A pipeline's jobs over many runs: how often each passes, whether it is flaky, and how long it takes.

mod health;
mod shift;
#[cfg(test)]
mod tests;
mod times;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use indexmap::IndexMap;

pub use self::{
    health::{AgentRecord, Flip, Health, MIN_RUNS},
    shift::{MIN_SAMPLES, Sample, Shift, percentile},
    times::{JobTimes, Times},
};
use crate::{
    FULL_PAGE, Failure, Reader, Result, in_parallel,
    model::{Attempt, Job, Millis, Run, Span, Stage},
};

/// Of each history: so a question reaches 2,000 runs back.
const MAX_PAGES: usize = 20;
const MAX_JOBS_WITH_AGENTS: usize = 30;

/// The runs that a question is about.
pub struct Window {
    /// Oldest first.
    pub runs: Vec<Arc<Run>>,
    /// The span has older runs than these.
    pub is_cut: bool,
}

/// One time that a job ran to its end.
#[derive(Clone, Debug)]
pub struct Execution {
    pub run: Arc<Run>,
    pub attempt: i64,
    pub job: Job,
}

#[derive(Clone, Debug)]
pub struct JobSeries {
    pub stage: String,
    pub name: String,
    /// By run, and then by attempt.
    pub executions: Vec<Execution>,
    /// The newest runs no longer have it.
    pub is_removed: bool,
}

impl Window {
    /// The newest `most` runs that started in the span.
    pub async fn read(reader: &Reader, pipeline: &str, span: Span, most: usize) -> Result<Self> {
        let (mut runs, mut after, mut started) = (Vec::new(), None, Millis::MAX);
        let window = |mut runs: Vec<Arc<Run>>, is_cut| {
            runs.reverse();
            Ok(Self { runs, is_cut })
        };
        for _ in 0..MAX_PAGES {
            let (page, older) = reader.bare_page(pipeline, FULL_PAGE, after).await?;
            for run in page {
                // A rerun of its first stage moves a run's date, but it began before the next run.
                started = started.min(run.scheduled_at.unwrap_or(started));
                if span.starts_after(started) {
                    return window(runs, false);
                } else if runs.len() == most {
                    return window(runs, true);
                } else if span.contains(started) {
                    runs.push(Arc::new(run));
                }
            }
            after = older;
            if after.is_none() || (runs.len() == most && span.since.is_none()) {
                return window(runs, after.is_some());
            }
        }
        reader.gaps.note(
            format!("The older runs of {pipeline}"),
            too_far_back().message,
        );
        window(runs, true)
    }
}

impl JobSeries {
    /// Every job of these runs, which are oldest first, in the stages that `is_wanted` picks.
    pub async fn read(
        reader: &Reader,
        runs: &[Arc<Run>],
        is_wanted: &(dyn Fn(&str) -> bool + Sync),
    ) -> Vec<Self> {
        let mut by_stage: IndexMap<String, Vec<(&Arc<Run>, &Stage)>> = IndexMap::new();
        for run in runs.iter().rev() {
            for stage in run.stages.iter().filter(|stage| is_wanted(&stage.name)) {
                let own = by_stage.entry(stage.name.to_lowercase()).or_default();
                own.extend(stage.has_run().then_some((run, stage)));
            }
        }
        let of_stages = by_stage.values().map(|stages| async move {
            let earlier = earlier_attempts(reader, stages).await;
            Self::of_stage(runs, stages, earlier)
        });
        in_parallel(of_stages).await.into_iter().flatten().collect()
    }

    /// `stages` has one stage in each run that ran it, newest first.
    fn of_stage(
        runs: &[Arc<Run>],
        stages: &[(&Arc<Run>, &Stage)],
        earlier: Vec<Attempt>,
    ) -> Vec<Self> {
        let Some((_, newest)) = stages.first() else {
            return Vec::new();
        };
        let is_stage_removed = runs
            .last()
            .is_some_and(|run| run.stage(&newest.name).is_none());
        let run_of: HashMap<i64, &Arc<Run>> =
            stages.iter().map(|(run, _)| (run.counter, *run)).collect();
        let mut attempts = earlier;
        attempts.extend(
            stages
                .iter()
                .filter_map(|(run, stage)| Attempt::latest(run, stage)),
        );
        attempts.sort_by_key(|attempt| (attempt.run, attempt.counter));
        let mut jobs: IndexMap<String, Self> = IndexMap::new();
        for attempt in attempts {
            for job in attempt.jobs.into_iter().filter(Job::has_ended) {
                let series = jobs.entry(job.name.to_lowercase()).or_insert_with(|| Self {
                    stage: newest.name.clone(),
                    name: job.name.clone(),
                    executions: Vec::new(),
                    is_removed: is_stage_removed
                        || !(newest.jobs.iter()).any(|it| it.name.eq_ignore_ascii_case(&job.name)),
                });
                // A rerun of some jobs lists the others again, with their old time.
                let is_carried_over = series.executions.last().is_some_and(|last| {
                    (last.run.counter, last.job.scheduled_at) == (attempt.run, job.scheduled_at)
                });
                if let Some(run) = run_of.get(&attempt.run).filter(|_| !is_carried_over) {
                    series.executions.push(Execution {
                        run: Arc::clone(run),
                        attempt: attempt.counter,
                        job,
                    });
                }
            }
        }
        jobs.into_values().collect()
    }

    /// Finds out where the jobs that have failed ran. Only a job's own history has its agents.
    pub async fn read_agents(reader: &Reader, jobs: &mut [Self]) {
        let mut failed: Vec<&mut Self> = jobs
            .iter_mut()
            .filter(|it| it.failures().next().is_some())
            .collect();
        failed.sort_by_key(|job| std::cmp::Reverse(job.failures().count()));
        if failed.len() > MAX_JOBS_WITH_AGENTS {
            let limit =
                format!("one call reads those of the {MAX_JOBS_WITH_AGENTS} that failed most.");
            reader.gaps.note("The agents of some jobs", limit);
            failed.truncate(MAX_JOBS_WITH_AGENTS);
        }
        let reads = failed.into_iter().map(|job| async move {
            let agents = job.agents(reader).await;
            let subject = format!("The agents of {}/{}", job.stage, job.name);
            let mut agents = reader.gaps.ok(subject, agents).unwrap_or_default();
            for one in &mut job.executions {
                one.job.agent_uuid = agents.remove(&(one.run.counter, one.attempt)).flatten();
            }
        });
        in_parallel(reads).await;
    }

    async fn agents(&self, reader: &Reader) -> Result<HashMap<(i64, i64), Option<String>>> {
        let (mut agents, mut after) = (HashMap::new(), None);
        let Some(first) = self.executions.first() else {
            return Ok(agents);
        };
        for _ in 0..MAX_PAGES {
            let read = reader.assignments(&first.run.name, &self.stage, &self.name, after);
            let (page, older) = read.await?;
            agents.extend(
                page.into_iter()
                    .map(|it| ((it.run, it.attempt), it.agent_uuid)),
            );
            let is_known = |it: &Execution| agents.contains_key(&(it.run.counter, it.attempt));
            after = older;
            if after.is_none() || self.executions.iter().all(is_known) {
                return Ok(agents);
            }
        }
        Err(too_far_back())
    }
}

/// A run shows only a stage's latest attempt.
async fn earlier_attempts(reader: &Reader, stages: &[(&Arc<Run>, &Stage)]) -> Vec<Attempt> {
    let mut wanted: BTreeSet<(i64, i64)> = BTreeSet::new();
    for (run, stage) in stages {
        let earlier = (1..stage.attempt.unwrap_or(1)).take(MAX_PAGES * FULL_PAGE);
        wanted.extend(earlier.map(|attempt| (run.counter, attempt)));
    }
    let (mut found, mut after) = (Vec::new(), None);
    let Some((run, stage)) = stages.first().filter(|_| !wanted.is_empty()) else {
        return found;
    };
    let read = async {
        for _ in 0..=MAX_PAGES {
            let (page, older) = reader.attempts(&run.name, &stage.name, after).await?;
            found.extend(
                (page
                    .iter()
                    .filter(|it| wanted.remove(&(it.run, it.counter))))
                .cloned(),
            );
            after = older;
            if after.is_none() || wanted.is_empty() {
                return Ok(());
            }
        }
        Err(too_far_back())
    };
    let subject = format!("The earlier attempts of {}", stage.name);
    reader.gaps.ok(subject, read.await);
    found
}

fn too_far_back() -> Failure {
    let most = MAX_PAGES * FULL_PAGE;
    Failure::refused(format!(
        "One call reads no more than {most} entries of a history."
    ))
}
