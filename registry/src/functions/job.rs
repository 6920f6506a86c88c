//! The one job whose log or artifacts a call asks for.

use std::fmt;

use forgeline_delivery::model::{Locator, Run, Stage};
use forgeline_sdk::gocd::types::{JobInstance, JobState};
use serde::{Deserialize, Serialize};

use super::{run, text::Place};
use crate::{
    context::Context,
    failure::{Failure, FailureKind, Result, clipped, unknown_among},
};

/// It goes into cursors, so that a later page is of the same job even if a newer run has begun.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Job {
    /// Not in a cursor: a call reaches only the pipeline that its arguments name.
    #[serde(skip)]
    pub pipeline: String,
    #[serde(rename = "c")]
    pub counter: i64,
    #[serde(rename = "s")]
    pub stage: String,
    #[serde(rename = "a")]
    pub attempt: i64,
    #[serde(rename = "j")]
    pub name: String,
}

/// What a cursor into a job's log or file holds.
#[derive(Deserialize, Serialize)]
pub(crate) struct Position {
    pub job: Job,
    pub place: Place,
}

/// Sets the five parameters that name a job on any request's builder.
macro_rules! of_job {
    ($request:expr, $job:expr, $counter:expr) => {
        $request
            .pipeline_name(&$job.pipeline)
            .pipeline_counter($counter($job.counter))
            .stage_name(&$job.stage)
            .stage_counter($counter($job.attempt))
            .job_name(&$job.name)
    };
    // Under /go/files, counters are text.
    ($request:expr, $job:expr) => {
        of_job!($request, $job, |counter: i64| counter.to_string())
    };
}
pub(crate) use of_job;

impl Job {
    /// Fills in what `at` leaves out: the latest run and attempt, and a stage or job that is the only one.
    pub async fn find(cx: &Context<'_>, at: &Locator) -> Result<Self> {
        if let Locator {
            counter: Some(counter),
            stage: Some(stage),
            attempt: Some(attempt),
            job: Some(name),
            ..
        } = at
        {
            return Ok(Self {
                pipeline: at.pipeline.clone(),
                counter: *counter,
                stage: stage.clone(),
                attempt: *attempt,
                name: name.clone(),
            });
        }
        Self::within(&cx.reader().bare_run(&at.pipeline, at.counter).await?, at)
    }

    fn within(run: &Run, at: &Locator) -> Result<Self> {
        if let Some(name) = &at.stage {
            check_stage(run, run::stage_named(run, name)?, at.attempt)?;
        }
        let fits = |wanted: &Option<String>, name: &str| {
            wanted
                .as_ref()
                .is_none_or(|wanted| wanted.eq_ignore_ascii_case(name))
        };
        let stages = run
            .stages
            .iter()
            .filter(|stage| fits(&at.stage, &stage.name));
        let jobs = stages.flat_map(|stage| stage.jobs.iter().map(move |job| (stage, job)));
        let fitting: Vec<_> = jobs
            .clone()
            .filter(|(_, job)| fits(&at.job, &job.name))
            .collect();
        let place = Locator::of_run(&run.name, run.counter);
        match fitting[..] {
            [(stage, job)] => Ok(Self {
                pipeline: run.name.clone(),
                counter: run.counter,
                stage: stage.name.clone(),
                attempt: check_stage(run, stage, at.attempt)?,
                name: job.name.clone(),
            }),
            [] => {
                let name = at.job.as_deref().unwrap_or_default();
                let within = at
                    .stage
                    .as_ref()
                    .map(|stage| format!(" in the stage {stage}"));
                Err(Failure::not_found(format!(
                    "{place} has no job `{name}`{}.{}",
                    within.unwrap_or_default(),
                    unknown_among(name, jobs.map(|(_, job)| &*job.name))
                )))
            }
            _ => {
                let choices: Vec<String> = (fitting.iter())
                    .map(|(stage, job)| match &job.result {
                        Some(result) => format!("{}/{} ({result})", stage.name, job.name),
                        None => format!("{}/{}", stage.name, job.name),
                    })
                    .collect();
                Err(Failure::usage(format!(
                    "{place} has several jobs, so give `stage` and `job`: {}.",
                    clipped(&choices.join(", "), 2000)
                )))
            }
        }
    }

    pub fn locator(&self) -> Locator {
        Locator::of_run(&self.pipeline, self.counter)
            .stage(&self.stage, self.attempt)
            .job(&self.name)
    }

    pub async fn instance(&self, cx: &Context<'_>) -> Result<JobInstance> {
        let request = of_job!(cx.gocd()?.get_job_instance(), self, i64::from);
        Ok(request.send().await?.decode().await?)
    }

    /// GoCD has one "not found" for a wrong name, a job that has not begun and purged files.
    pub async fn explain(&self, cx: &Context<'_>, what: &str, failure: Failure) -> Failure {
        if failure.kind != FailureKind::NotFound {
            return failure;
        }
        match self.instance(cx).await.map(|job| job.state) {
            Ok(Some(JobState::Scheduled)) => Failure::not_found(format!(
                "{self} has no {what} yet: it is waiting for an agent.{}",
                if cx.offers("explain_blocked") {
                    " explain_blocked says why."
                } else {
                    ""
                }
            )),
            Ok(Some(JobState::Completed)) => Failure::not_found(format!(
                "{self} has ended, and has no {what}: it stored none, or GoCD has purged its files."
            )),
            Ok(Some(state)) => Failure::not_found(format!(
                "{self} has no {what} yet: its state is {state}. Try again shortly."
            )),
            Err(missing) if missing.kind == FailureKind::NotFound => {
                let run = cx
                    .reader()
                    .bare_run(&self.pipeline, Some(self.counter))
                    .await;
                match run.and_then(|run| Self::within(&run, &self.locator())) {
                    Err(wrong) if wrong.kind == FailureKind::NotFound => wrong,
                    _ => failure,
                }
            }
            _ => failure,
        }
    }
}

/// Gives the attempt that is meant, which the stage must have had.
fn check_stage(run: &Run, stage: &Stage, wanted: Option<i64>) -> Result<i64> {
    let place = format!("The stage {} of {}/{}", stage.name, run.name, run.counter);
    match (stage.attempt, wanted) {
        (None, _) => Err(Failure::not_found(format!("{place} has not run."))),
        (Some(latest), Some(wanted)) if wanted > latest => Err(Failure::not_found(format!(
            "{place} has no attempt {wanted}; its latest is {latest}."
        ))),
        (Some(latest), wanted) => Ok(wanted.unwrap_or(latest)),
    }
}

impl fmt::Display for Job {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.locator().fmt(formatter)
    }
}
