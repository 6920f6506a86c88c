//! Causes that hold the whole pipeline: a pause, a lock, a manual first stage.

use forgeline_macros::field;
use forgeline_sdk::{ErrorKind, gocd::types::PipelineStatus};
use serde_json::json;

use super::{
    cause::{Cause, Kind},
    facts::Facts,
};
use crate::{
    failure::Result,
    functions::{
        locator::Locator,
        question::utc,
        run::{self, Pause, State, stage_locator},
    },
};

pub(super) async fn causes(facts: &Facts<'_>) -> Vec<Cause> {
    let mut causes = match facts.shown() {
        Some(shown) => holds(facts, &shown.pause_info, shown.locked, shown.can_pause),
        None => holds_by_status(facts).await,
    };

    causes.extend(manual_trigger(facts));
    causes
}

/// For a pipeline that the dashboard does not show. It takes operate permission.
async fn holds_by_status(facts: &Facts<'_>) -> Vec<Cause> {
    let read = async {
        let request = facts
            .cx
            .gocd()?
            .get_pipeline_status()
            .pipeline_name(&facts.name);
        Result::Ok(request.send().await?.decode().await?)
    };
    let status: Result<PipelineStatus> = read.await;
    if facts.dashboard.is_some() {
        let what = match status
            .as_ref()
            .is_err_and(|failure| failure.is(ErrorKind::Forbidden))
        {
            true => "Pause, lock, gates and config repository",
            false => "Gates and config repository",
        };
        facts.unchecked.note(format!(
            "{what}: your Default dashboard view hides this pipeline. Add it to that view in GoCD."
        ));
    }
    let status = match status {
        Err(failure) if failure.is(ErrorKind::Forbidden) => None,
        status => facts.unchecked.ok("Pause and lock", status),
    };
    status.map_or_else(Vec::new, |status| {
        holds(facts, &Pause::from(&status), status.locked, Some(true))
    })
}

fn holds(facts: &Facts<'_>, pause: &Pause, locked: bool, may_operate: Option<bool>) -> Vec<Cause> {
    let name = &facts.name;
    let paused = pause.paused.then(|| {
        Cause::new(Kind::Paused, format!("{name} is {}.", pause.described()))
            .since(pause.paused_at.as_deref().and_then(utc))
            .remedy(
                "Use unpause_pipeline, once the reason for the pause has passed.",
                facts.operators(name),
            )
            .you_may(may_operate)
            .repair("unpause_pipeline", json!({ "name": name }), "Unpause it")
    });
    let locked = locked.then(|| lock(facts, may_operate));
    paused.into_iter().chain(locked).collect()
}

fn lock(facts: &Facts<'_>, may_operate: Option<bool>) -> Cause {
    let name = &facts.name;
    let locked = |summary, remedy: &str| {
        Cause::new(Kind::Locked, summary)
            .remedy(remedy, facts.operators(name))
            .you_may(may_operate)
    };
    let Some(holder) = run::lock_holder(&facts.runs) else {
        facts.unchecked.note(format!(
            "Which run holds the lock: it is none of the latest {}.",
            facts.runs.len()
        ));
        return locked(
            format!("{name} is locked by an old run, so no other run can start."),
            "Use unlock_pipeline.",
        )
        .repair(
            "unlock_pipeline",
            json!({ "name": name }),
            "Release the lock",
        );
    };
    let (standing, counter) = (facts.standing(holder), holder.counter);
    let stage = standing
        .stage
        .as_deref()
        .and_then(|stage| run::find_stage(holder, stage));
    let at = standing.stage.as_deref().unwrap_or_default();
    let (why, remedy) = match standing.state {
        State::Failed => (
            format!("failed at {at}"),
            "Mend the failure and use rerun_jobs, so that the run finishes; or give the run up with unlock_pipeline.",
        ),
        State::Cancelled => (
            format!("was cancelled at {at}"),
            "Use rerun_jobs, so that the run finishes; or give the run up with unlock_pipeline.",
        ),
        State::Waiting => (
            format!("has yet to start {at}"),
            "Start that stage with run_stage, so that the run finishes; or give the run up with unlock_pipeline.",
        ),
        state if state.is_active() => (
            format!("has not finished {at}"),
            "Wait for it. To give it up, use cancel_stage, then unlock_pipeline.",
        ),
        _ => ("did not release it".to_owned(), "Use unlock_pipeline."),
    };
    let place = stage.map_or_else(
        || Locator::of_run(name, counter),
        |stage| stage_locator(holder, stage),
    );
    let cause = locked(
        format!("{name} is locked by run {counter}, which {why}; no other run can start."),
        remedy,
    )
    .at(facts.cx, &place)
    .since(run::locked_since(&facts.runs, holder));
    let run = json!({ "name": name, "counter": counter });
    match standing.state {
        state if state.is_active() => {
            cause.ask("wait_for_run", run, "Wait for the run that holds the lock.")
        }
        State::Failed => cause
            .ask(
                "diagnose_pipeline",
                run.clone(),
                "Find why the run that holds the lock failed.",
            )
            .repair("unlock_pipeline", run, "Release the lock"),
        _ => cause.repair("unlock_pipeline", run, "Release the lock"),
    }
}

fn manual_trigger(facts: &Facts<'_>) -> Option<Cause> {
    let name = &facts.name;
    let first = facts.latest().and_then(|run| run.stages.first());
    let configured = facts
        .stage_config(|_| true)
        .map(|first| *field!(first, gocd::StageConfig.approval.type) == "manual");
    let Some(is_manual) = configured.or_else(|| facts.gates.is_manual(&first?.name)) else {
        facts.unchecked.note("Whether it starts only when triggered: before a first run, only its config or template says so.");
        return None;
    };
    let by_timer = facts.runs.iter().find(|run| {
        run.build_cause
            .as_ref()
            .is_some_and(|cause| cause.approver.as_deref() == Some("timer"))
    });
    let timer = by_timer.map_or_else(String::new, |run| {
        format!(" A timer started run {}.", run.counter)
    });
    let summary = format!(
        "The first stage of {name} is manual: changes start no run, only a trigger or a timer does.{timer}"
    );
    is_manual.then(|| {
        Cause::new(Kind::ManualTrigger, summary)
            .remedy(
                "Use trigger_pipeline.",
                first.map_or_else(|| facts.operators(name), |first| facts.approvers(first)),
            )
            .you_may(facts.shown().and_then(|shown| shown.can_operate))
            .repair("trigger_pipeline", json!({ "name": name }), "Start a run")
    })
}
