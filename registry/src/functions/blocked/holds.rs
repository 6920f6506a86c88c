//! Causes that hold the whole pipeline: a pause, a lock, a manual first stage.

use forgeline_delivery::{
    model::{Gate, State},
    timeline::{Lock, stranded_by_pause},
};
use serde_json::json;

use super::{
    cause::{Cause, Kind},
    facts::Facts,
};
use crate::functions::run::{iso, paused, stranded};

pub(super) fn causes(facts: &Facts<'_>) -> Vec<Cause> {
    let name = &facts.name;
    let pause = facts.holds.pause.as_ref().map(|pause| {
        Cause::new(Kind::Paused, format!("{name} is {}.", paused(pause)))
            .since(pause.since.and_then(iso))
            .detail(stranded(&stranded_by_pause(&facts.runs)))
            .remedy(
                "Use unpause_pipeline, once the reason for the pause has passed.",
                facts.operators(name),
            )
            .you_may(facts.may_operate)
            .repair("unpause_pipeline", json!({ "name": name }), "Unpause it")
    });
    let lock = facts.holds.locked.then(|| lock(facts));
    [pause, lock, manual_trigger(facts)]
        .into_iter()
        .flatten()
        .collect()
}

fn lock(facts: &Facts<'_>) -> Cause {
    let name = &facts.name;
    let locked = |summary, remedy: &str| {
        Cause::new(Kind::Locked, summary)
            .remedy(remedy, facts.operators(name))
            .you_may(facts.may_operate)
    };
    let Some(Lock { run: holder, since }) = facts.lock.found() else {
        return locked(
            format!("{name} is locked by an unknown run, so no other run can start."),
            "Use unlock_pipeline.",
        )
        .repair(
            "unlock_pipeline",
            json!({ "name": name }),
            "Release the lock",
        );
    };
    let (counter, stage) = (holder.counter, holder.deciding_stage());
    let at = stage.map_or("", |stage| &stage.name);
    let (why, remedy) = match holder.state() {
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
    let locator = stage.map_or_else(|| holder.locator(), |stage| holder.locator_of(stage));
    let cause = locked(
        format!("{name} is locked by run {counter}, which {why}; no other run can start."),
        remedy,
    )
    .at(facts.cx, &locator)
    .since(since.and_then(iso));
    let run = json!({ "name": name, "counter": counter });
    match holder.state() {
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
    let configured = facts.stages.first();
    let Some(gate) = configured.map(|it| it.gate).or(first.map(|it| it.gate)) else {
        let why = "before a first run, only its config or template says so.";
        facts
            .reader
            .gaps
            .out_of_reach("Whether it starts only when triggered", why);
        return None;
    };
    let by_timer = (facts.runs.iter()).find(|run| run.trigger.by.as_deref() == Some("timer"));
    let timer = by_timer.map_or_else(String::new, |run| {
        format!(" A timer started run {}.", run.counter)
    });
    let summary = format!(
        "The first stage of {name} is manual: changes start no run, only a trigger or a timer does.{timer}"
    );
    (gate == Gate::Manual).then(|| {
        Cause::new(Kind::ManualTrigger, summary)
            .remedy(
                "Use trigger_pipeline.",
                first.map_or_else(|| facts.operators(name), |first| facts.approvers(first)),
            )
            .you_may(facts.shown().and_then(|shown| shown.can_operate))
            .repair("trigger_pipeline", json!({ "name": name }), "Start a run")
    })
}
