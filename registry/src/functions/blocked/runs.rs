//! Causes that lie in the pipeline's own state and runs: a pause, a lock, a gate, a stage.

use forgeline_sdk::{
    ErrorKind,
    gocd::types::{PipelineInstance, PipelineInstanceStage, PipelineStatus},
};
use serde_json::{Value, json};

use super::{
    cause::{Cause, Kind, NOBODY},
    facts::Facts,
};
use crate::{
    failure::Result,
    functions::{
        locator::Locator,
        question::{listed, utc},
        run::{self, Pause, State, stage_locator},
    },
};

pub(super) async fn causes(facts: &Facts<'_>) -> Vec<Cause> {
    let mut causes = match facts.shown() {
        Some(shown) => holds(facts, &shown.pause_info, shown.locked, shown.can_pause),
        None => holds_by_status(facts).await,
    };
    let is_paused = causes.iter().any(|cause| cause.kind == Kind::Paused);
    causes.extend(manual_trigger(facts));
    let halts = [gate(facts).await, unstarted_stage(facts, is_paused)];
    causes.extend(halts.into_iter().flatten());
    // A lock's cause already speaks of the failure behind it.
    let failed = failed_stage(facts);
    causes
        .extend(failed.filter(|failed| causes.iter().all(|cause| cause.locator != failed.locator)));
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
    .since(holder.scheduled_date.and_then(run::iso));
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
        .map(|first| first["approval"]["type"] == "manual");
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

async fn gate(facts: &Facts<'_>) -> Option<Cause> {
    let waiting = run::waiting_at_gates(&facts.runs, &facts.gates);
    let (run, gate) = match facts.asked {
        None => *waiting.first()?,
        Some(_) => {
            let run = facts
                .subject()
                .filter(|run| facts.standing(run).needs_approval == Some(true))?;
            (run, run::next_stage(run, &facts.gates)?)
        }
    };
    let (name, counter, stage) = (&facts.name, run.counter, &gate.name);
    let others: Vec<String> = (waiting.iter().filter(|(other, _)| other.counter != counter))
        .map(|(other, gate)| format!("run {} at {}", other.counter, gate.name))
        .collect();
    let cause = Cause::new(
        Kind::ManualGate,
        format!("{name}/{counter} is waiting for approval of {stage}."),
    )
    .at(facts.cx, &Locator::of_run(name, counter))
    .since(halted_since(facts, run).await)
    .you_may(gate.operate_permission);
    Some(match run::overtaken_by(&facts.runs, run, stage) {
        Some(newer) => cause
            .detail(Some(format!(
                "The newer run {} has already started {stage}.",
                newer.counter
            )))
            .remedy(
                "Usually none: approving it would go back to older code.",
                facts.approvers(gate),
            ),
        None => cause
            .detail((!others.is_empty()).then(|| format!("Also waiting: {}.", listed(others, 9))))
            .remedy(
                "Approve it with run_stage, or in GoCD.",
                facts.approvers(gate),
            )
            .ask(
                "compare_runs",
                json!({ "name": name, "to": counter }),
                "See what the approval would ship.",
            )
            .repair("run_stage", stage_arguments(run, gate), "Approve it"),
    })
}

/// When the last stage that ran ended.
async fn halted_since(facts: &Facts<'_>, run: &PipelineInstance) -> Option<String> {
    let last = run.stages.iter().rfind(|stage| stage.scheduled)?;
    let read = run::stage_instance(facts.cx, run, &last.name, run::attempt(last)?).await;
    run::iso(
        facts
            .unchecked
            .ok("Since when it has waited", read)?
            .last_transitioned_time?,
    )
}

/// GoCD starts an automatic stage only at the moment when the one before passes, or when the same
/// stage of an older run ends. A pause at that moment leaves it unstarted for good.
fn unstarted_stage(facts: &Facts<'_>, is_paused: bool) -> Option<Cause> {
    let run = facts.subject()?;
    let needs_approval = facts.standing(run).needs_approval;
    let next = run::next_stage(run, &facts.gates).filter(|_| needs_approval != Some(true))?;
    let (place, stage) = (Locator::of_run(&run.name, run.counter), &next.name);
    let cause = |why: String| {
        Cause::new(
            Kind::StageNotStarted,
            format!("{place} has not started {stage}: {why}."),
        )
        .at(facts.cx, &place)
    };
    if let Some(newer) = run::overtaken_by(&facts.runs, run, stage) {
        let why = format!(
            "run {} overtook it there, and GoCD skips the runs between",
            newer.counter
        );
        return Some(cause(why).remedy("None: the newer run carries its changes.", NOBODY));
    }
    let busy = facts.runs.iter().find_map(|other| {
        Some(stage_locator(
            other,
            run::find_stage(other, stage).filter(|own| run::is_active(own))?,
        ))
    });
    if let Some(busy) = busy.filter(|_| !is_paused) {
        let why = format!("{busy} has not finished, and a stage goes in one run at a time");
        let wait = json!({ "name": run.name, "counter": busy.counter });
        return Some(
            cause(why)
                .remedy("Wait: the newest run that is ready goes next.", NOBODY)
                .ask("wait_for_run", wait, "Wait for the run ahead of it."),
        );
    }
    let why = match needs_approval {
        None => "it may need approval, which could not be checked",
        _ if is_paused => "the pipeline is paused, and unpausing it will not start the stage",
        _ => {
            "it is automatic, but GoCD let the moment pass, as it does during a pause or for a stage added later"
        }
    };
    Some(
        cause(why.to_owned())
            .remedy(
                format!(
                    "Start it with run_stage{}.",
                    if is_paused { ", after unpausing" } else { "" }
                ),
                facts.approvers(next),
            )
            .you_may(next.operate_permission)
            .repair("run_stage", stage_arguments(run, next), "Start the stage"),
    )
}

fn failed_stage(facts: &Facts<'_>) -> Option<Cause> {
    let run = facts.subject()?;
    let standing = Some(facts.standing(run))
        .filter(|standing| matches!(standing.state, State::Failed | State::Cancelled))?;
    let stage = run::find_stage(run, standing.stage.as_deref()?)?;
    let later = run.stages.iter().skip_while(|one| one.name != stage.name);
    let held: Vec<&String> = later
        .filter(|one| !one.scheduled)
        .map(|one| &one.name)
        .collect();
    let (place, whole) = (
        stage_locator(run, stage),
        Locator::of_run(&run.name, run.counter),
    );
    let summary = format!(
        "{whole} {} at {}, so {} did not run. That does not block new runs.",
        run::fate(stage),
        stage.name,
        listed(&held, 5)
    );
    let mut rerun = stage_arguments(run, stage);
    rerun["stage_counter"] = json!(place.attempt);
    let mut cause = Cause::new(Kind::FailedStage, summary)
        .at(facts.cx, &place)
        .since(run::scheduled_millis(stage).and_then(run::iso))
        .remedy(
            "Push a fix, which makes a new run; or, if the code is not at fault, use rerun_jobs.",
            facts.approvers(stage),
        )
        .you_may(stage.operate_permission);
    if standing.state == State::Failed {
        cause = cause.ask(
            "diagnose_pipeline",
            json!({ "name": run.name, "counter": run.counter }),
            "Find why it failed.",
        );
    }
    (!held.is_empty()).then(|| cause.repair("rerun_jobs", rerun, "Rerun its failed jobs"))
}

fn stage_arguments(run: &PipelineInstance, stage: &PipelineInstanceStage) -> Value {
    json!({ "pipeline": run.name, "pipeline_counter": run.counter, "stage": stage.name })
}
