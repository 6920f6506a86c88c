//! `run_stage` and `rerun_jobs`: each makes a new attempt, whose counter GoCD does not return.

use forgeline_delivery::model::{Job, Locator, State, configured_name};
use forgeline_sdk::gocd::types::JobSelection;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::plan::Plan;
use crate::{
    context::Context,
    expanded::arguments::{RerunJobs, RunStage, TriggerStage},
    failure::{Failure, Result, did_you_mean},
    functions::{
        guard::Guard,
        question::{Next, listed, offered},
        run::{StateSchema, status_phrase},
    },
};

const MAX_NAMED: usize = 10;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Started {
    ok: bool,
    detail: String,
    /// The new attempt, as pipeline/counter/stage/attempt.
    locator: Option<String>,
    stage_counter: Option<i64>,
    /// The jobs that run.
    jobs: Vec<String>,
    /// The state of the whole run.
    #[schemars(with = "Option<StateSchema>")]
    state: Option<State>,
    url: Option<String>,
    next: Vec<Next>,
}

pub(crate) async fn run_stage(cx: &Context<'_>, given: RunStage) -> Result<Started> {
    let mut plan = Plan::read(cx, &given.pipeline, given.pipeline_counter, &given.stage).await?;
    let stage = plan.stage();
    if stage.has_run() {
        let by = stage.approved_by.as_ref().filter(|by| *by != "changes");
        let reason = format!(
            "The stage already ran: {} {}{}.",
            plan.run.locator_of(stage),
            status_phrase(&stage.status),
            by.map_or_else(String::new, |by| format!(", started by {by}"))
        );
        plan.objections.add(Guard::Repeat, reason);
    }
    plan.check(&given.allow.unwrap_or_default()).await?;
    let request = cx
        .gocd()?
        .run_stage()
        .pipeline_name(&plan.run.name)
        .pipeline_counter(plan.run.counter.to_string())
        .stage_name(&plan.stage().name);
    request.send().await?.decode().await?;
    Ok(outcome(cx, &plan, None).await)
}

/// gocd-mcp's name for it.
pub(crate) async fn trigger_stage(cx: &Context<'_>, given: TriggerStage) -> Result<Started> {
    let TriggerStage {
        pipeline,
        pipeline_counter,
        stage,
        allow,
    } = given;
    run_stage(
        cx,
        RunStage {
            pipeline,
            pipeline_counter,
            stage,
            allow,
        },
    )
    .await
}

pub(crate) async fn rerun_jobs(cx: &Context<'_>, given: RerunJobs) -> Result<Started> {
    let mut plan = Plan::read(cx, &given.pipeline, given.pipeline_counter, &given.stage).await?;
    let (pipeline, counter) = (plan.run.name.clone(), plan.run.counter);
    let stage: String = plan.stage().name.clone();
    let attempt = given.stage_counter;
    let locator = Locator::of_run(&pipeline, counter).stage(&stage, attempt);
    let jobs = jobs_of(cx, &mut plan, &locator, attempt).await?;
    let chosen = chosen(&jobs, &given.jobs.unwrap_or_default(), &locator)?;
    let passed: Vec<&String> = (chosen.iter().filter(|job| job.has_passed()))
        .map(|job| &job.name)
        .collect();
    if !passed.is_empty() {
        let reason = format!("{} already passed in {locator}.", listed(passed, MAX_NAMED));
        plan.objections.add(Guard::Repeat, reason);
    }
    let failed: Vec<&Job> = jobs
        .iter()
        .filter(|job| job.has_failed() || job.was_cancelled())
        .collect();
    let names = |jobs: &[&Job]| jobs.iter().map(|job| job.name.clone()).collect::<Vec<_>>();
    let left: Vec<&Job> = failed
        .iter()
        .copied()
        .filter(|job| chosen.iter().all(|it| it.name != job.name))
        .collect();
    if chosen.is_empty() && jobs.iter().all(Job::has_passed) {
        cx.refuse(format!(
            "No job of {locator} failed. To run a passed job again, name it in `jobs`."
        ))?;
    } else if !chosen.is_empty() && !left.is_empty() {
        cx.warn(format!(
            "The stage cannot pass: the new attempt keeps the failure of {}.",
            listed(names(&left), MAX_NAMED)
        ));
    }
    plan.check(&given.allow.unwrap_or_default()).await?;
    let gocd = cx.gocd()?;
    let reply = if chosen.is_empty() {
        let request = gocd
            .run_failed_jobs()
            .pipeline_name(pipeline)
            .pipeline_counter(counter);
        request
            .stage_name(stage)
            .stage_counter(attempt)
            .send()
            .await?
    } else {
        let request = gocd
            .run_selected_jobs()
            .pipeline_name(pipeline)
            .pipeline_counter(counter);
        let selection = JobSelection {
            jobs: names(&chosen),
            ..JobSelection::default()
        };
        request
            .stage_name(stage)
            .stage_counter(attempt)
            .body(selection)
            .send()
            .await?
    };
    reply.decode().await?;
    let rerun = names(if chosen.is_empty() { &failed } else { &chosen });
    Ok(outcome(cx, &plan, Some(rerun)).await)
}

/// The jobs of the attempt asked for, objecting if it is not the latest.
async fn jobs_of(
    cx: &Context<'_>,
    plan: &mut Plan<'_>,
    locator: &Locator,
    asked: i64,
) -> Result<Vec<Job>> {
    let stage = plan.stage();

    match stage.attempt {
        None => Err(Failure::refused(format!(
            "`{}` has not run in {}/{}, so it has no jobs to rerun. run_stage starts it.",
            stage.name, plan.run.name, plan.run.counter
        ))),
        Some(latest) if asked > latest => Err(Failure::not_found(format!(
            "There is no {locator}; the latest attempt is {latest}."
        ))),
        Some(latest) if asked == latest => Ok(stage.jobs.clone()),
        Some(latest) => {
            let attempt = cx.reader().attempt(&plan.run, &stage.name, asked).await?;
            let reason = format!(
                "{locator} is superseded by attempt {latest}, which {}.",
                status_phrase(&stage.status)
            );
            plan.objections.add(Guard::SupersededAttempt, reason);
            Ok(attempt.jobs.clone())
        }
    }
}

/// GoCD wants the exact case, and each instance of a multi-instance job by its own name.
fn chosen<'a>(jobs: &'a [Job], names: &[String], locator: &Locator) -> Result<Vec<&'a Job>> {
    let means = |name: &String, job: &Job| {
        [job.name.as_str(), configured_name(&job.name)]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(name))
    };
    if let Some(unknown) = names
        .iter()
        .find(|name| !jobs.iter().any(|job| means(name, job)))
    {
        let known = jobs.iter().map(|job| job.name.as_str());
        return Err(Failure::usage(format!(
            "{locator} has no job `{unknown}`; it has {}.{}",
            listed(known.clone(), MAX_NAMED),
            did_you_mean(unknown, known)
        )));
    }
    Ok(jobs
        .iter()
        .filter(|job| names.iter().any(|name| means(name, job)))
        .collect())
}

/// GoCD makes the attempt before it answers, so one read finds it.
async fn outcome(cx: &Context<'_>, plan: &Plan<'_>, rerun: Option<Vec<String>>) -> Started {
    let (pipeline, counter, name) = (&plan.run.name, plan.run.counter, &plan.stage().name);
    let mut wait = json!({ "name": pipeline, "counter": counter });
    if plan.is_out_of_order() {
        wait["stage"] = name.as_str().into();
    }
    let mut started = Started {
        ok: true,
        detail: format!(
            "GoCD accepted the request for `{name}` of {pipeline}/{counter}, but the new attempt could not be read. Don't repeat the call."
        ),
        locator: None,
        stage_counter: None,
        jobs: rerun.clone().unwrap_or_default(),
        state: None,
        url: Locator::of_run(pipeline, counter).url(cx),
        next: offered(
            cx,
            vec![Next::new("wait_for_run", wait, "Wait for its result.")],
        ),
    };
    let after = match cx.reader().bare_run(pipeline, Some(counter)).await {
        Ok(after) => after,
        Err(failure) => {
            cx.warn(format!("Could not read the run afterwards. {failure}"));
            return started;
        }
    };
    let is_new = |stage: &&forgeline_delivery::model::Stage| stage.attempt > plan.stage().attempt;
    if let Some(stage) = after.stage(name).filter(is_new) {
        let locator = after.locator_of(stage);
        started.jobs =
            rerun.unwrap_or_else(|| stage.jobs.iter().map(|job| job.name.clone()).collect());
        started.detail = format!(
            "Started {locator}, running {}.",
            listed(&started.jobs, MAX_NAMED)
        );
        started.stage_counter = locator.attempt;
        started.state = Some(after.state());
        started.url = locator.url(cx);
        started.locator = Some(locator.to_string());
    }
    started
}
