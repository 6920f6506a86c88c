//! `wait_for_run`: polls one run until there is something to act on.

mod ahead;
mod outcome;
mod watch;

use std::{
    hash::{BuildHasher, RandomState},
    sync::LazyLock,
    time::Duration,
};

use forgeline_delivery::model::{self, State};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tokio::time::{Instant, sleep_until, timeout_at};

use self::{ahead::Ahead, watch::Watch};
use super::{
    named::after,
    question::{Next, conclude, offered},
    run::{StageBrief, StateSchema, iso},
};
use crate::{
    context::Context,
    expanded::arguments::WaitForRun,
    failure::{FailureKind, Result},
};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// How long after the time is up the last look may take.
const GRACE: Duration = Duration::from_secs(3);
const MAX_JOBS: usize = 20;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Waited {
    verdict: String,
    outcome: Outcome,
    pipeline: String,
    counter: i64,
    label: Option<String>,
    /// The state of the whole run.
    #[schemars(with = "Option<StateSchema>")]
    state: Option<State>,
    /// A login, `changes` or `timer`.
    triggered_by: Option<String>,
    scheduled_at: Option<String>,
    url: Option<String>,
    waited_seconds: u64,
    /// No run was named, and the latest had come to rest before this call: it may be an old one.
    already_over: Option<bool>,
    /// Where no run was named: the branches with commits that this one lacks.
    ahead: Option<Vec<Ahead>>,
    stages: Vec<StageBrief>,
    failed_jobs: Vec<Job>,
    unfinished_jobs: Vec<Job>,
    unchecked: Vec<String>,
    next: Vec<Next>,
}

/// Why the wait ended. `failing`: a job has failed, and others go on. `stalled`: the next stage will not start by itself.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Passed,
    Failed,
    Cancelled,
    Failing,
    NeedsApproval,
    Stalled,
    StillRunning,
    NotStarted,
}

#[derive(Serialize, JsonSchema)]
struct Job {
    locator: String,
    /// `Scheduled` means that no agent has taken it.
    state: Option<String>,
    url: Option<String>,
}

pub(crate) async fn wait(cx: &Context<'_>, given: WaitForRun) -> Result<Waited> {
    let began = Instant::now();
    let deadline = began + Duration::from_secs(given.timeout_seconds.unsigned_abs());
    // A reader of its own, so that what the first look reads is not held through the wait.
    let first_look = Box::new(cx.new_reader());
    let mut watch = Watch::begin(cx, &first_look, given).await?;
    let is_latest = watch.locator.counter.is_none() && watch.preface.is_none();
    let already_over = is_latest && watch.is_over() && watch.judge().0 != Outcome::Failing;
    let ahead = match watch.run.as_ref().filter(|_| is_latest) {
        Some(run) => Ahead::of(&first_look, run).await,
        None => Vec::new(),
    };
    cx.reader().gaps.extend(first_look.gaps.take());
    drop(first_look);
    let (mut pause, mut stale) = (FIRST_PAUSE, None);
    while !watch.is_over() && Instant::now() < deadline {
        cx.progress(after(watch.preface.as_deref(), watch.judge().1))
            .await;
        sleep_until(deadline.min(next_look(&watch.locator.pipeline, pause))).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
        stale = match timeout_at(deadline + GRACE, watch.look(cx)).await {
            Ok(Ok(())) => None,
            Ok(Err(failure)) if failure.kind == FailureKind::Unavailable => Some(failure.message),
            Ok(Err(failure)) => return Err(failure),
            Err(_) => Some("GoCD did not answer in time.".to_owned()),
        };
    }
    if let Some(reason) = stale {
        (cx.reader().gaps).note(
            "Its present state",
            format!("the last look failed, so this is an earlier one: {reason}"),
        );
    }
    let mut waited = watch.answer(cx, began.elapsed().as_secs());
    waited.qualify(cx, already_over, ahead);
    Ok(waited)
}

impl Waited {
    /// Keeps the latest run from passing for the one that a push has yet to start.
    fn qualify(&mut self, cx: &Context<'_>, already_over: bool, ahead: Vec<Ahead>) {
        if already_over {
            self.already_over = Some(true);
            let began = self
                .scheduled_at
                .iter()
                .map(|time| format!("; the run began at {time}"));
            self.verdict += &format!(" It was so before this call{}.", String::from_iter(began));
        }
        let waits = ahead.iter().map(|it| {
            self.verdict += &format!(" {}", it.sentence());
            let arguments = json!({ "name": self.pipeline, "change": it.change });
            Next::new(
                "wait_for_run",
                arguments,
                "Wait for the run that has the newest commit.",
            )
        });
        let waits = offered(cx, Vec::from_iter(waits));
        self.next.extend(waits);
        self.ahead = Some(ahead).filter(|all| !all.is_empty());
    }
}

/// In about `pause`, at a multiple of it on that pipeline's own clock, so that all who wait on it share their requests.
fn next_look(pipeline: &str, pause: Duration) -> Instant {
    static CLOCK: LazyLock<(Instant, RandomState)> =
        LazyLock::new(|| (Instant::now(), RandomState::new()));
    let (origin, hasher) = &*CLOCK;
    let (earliest, step) = (Instant::now() + pause / 2, pause.as_nanos());
    let offset = u128::from(hasher.hash_one(pipeline.to_lowercase()));
    earliest + Duration::from_nanos_u128(step - ((earliest - *origin).as_nanos() + offset) % step)
}

impl Watch {
    fn answer(self, cx: &Context<'_>, waited_seconds: u64) -> Waited {
        let (outcome, verdict) = self.judge();
        let run = self.run.as_ref();
        let pipeline = run.map_or(&self.locator.pipeline, |run| &run.name).clone();
        let jobs = |what: &str, wanted: &dyn Fn(&model::Job) -> bool| {
            let mut jobs = Vec::new();
            for (run, stage) in run
                .iter()
                .flat_map(|run| run.stages.iter().map(move |stage| (run, stage)))
            {
                jobs.extend(stage.jobs.iter().filter(|job| wanted(job)).map(|job| {
                    let locator = run.locator_of(stage).job(&job.name);
                    Job {
                        state: job.state.clone().filter(|_| !job.has_ended()),
                        url: locator.url(cx),
                        locator: locator.to_string(),
                    }
                }));
            }
            if jobs.len() > MAX_JOBS {
                cx.warn(format!(
                    "{MAX_JOBS} of {} {what} jobs are shown; get_pipeline_instance lists all.",
                    jobs.len()
                ));
            }
            jobs.truncate(MAX_JOBS);
            jobs
        };
        cx.reader().gaps.extend(self.gaps.clone());
        let mut verdict = after(self.preface.as_deref(), verdict);
        let unchecked = conclude(cx.reader(), &mut verdict);
        let timed_out = self.timed_out();
        Waited {
            verdict,
            outcome,
            counter: self.counter,
            label: run.and_then(|run| run.label.clone()),
            state: run.map(|run| run.state()),
            triggered_by: run.and_then(|run| run.trigger.by.clone()),
            scheduled_at: run.and_then(|run| iso(run.scheduled_at?)),
            url: run.and_then(|run| run.locator().url(cx)),
            waited_seconds,
            already_over: None,
            ahead: None,
            stages: run
                .iter()
                .flat_map(|run| &run.stages)
                .map(StageBrief::of)
                .collect(),
            failed_jobs: jobs("failed", &|job| {
                job.has_failed() || (job.was_cancelled() && timed_out.contains(&job.name))
            }),
            unfinished_jobs: jobs("unfinished", &|job| !job.has_ended()),
            next: offered(cx, self.next(&pipeline, outcome)),
            unchecked,
            pipeline,
        }
    }
}
