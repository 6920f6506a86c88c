//! Causes that halt a run between its stages: a gate, a failure, a stage that GoCD did not start.

use forgeline_sdk::gocd::types::{PipelineInstance, PipelineInstanceStage};
use serde_json::{Value, json};

use super::{
    cause::{Cause, Kind, NOBODY},
    facts::Facts,
    holds,
};
use crate::functions::{
    health::{self, Trouble},
    locator::Locator,
    question::listed,
    run::{self, State, stage_locator},
};

/// These causes, after the holds on the whole pipeline.
pub(super) async fn causes(facts: &Facts<'_>) -> Vec<Cause> {
    let (mut causes, gate) = tokio::join!(holds::causes(facts), gate(facts));
    let is_paused = causes.iter().any(|cause| cause.kind == Kind::Paused);
    causes.extend(gate.into_iter().chain(unstarted_stage(facts, is_paused)));
    // A lock's cause already speaks of the failure behind it.
    let is_new = |failed: &Cause| causes.iter().all(|cause| cause.locator != failed.locator);
    let failed = failed_stage(facts).filter(is_new);
    causes.extend(failed);
    causes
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
    let is_locked = facts.shown().is_some_and(|shown| shown.locked);
    let holder = run::lock_holder(&facts.runs).filter(|it| is_locked && it.counter != counter);
    let after_lock = holder.map_or_else(String::new, |holder| {
        format!(", once run {} has released the lock", holder.counter)
    });
    Some(match run::overtaken_by(&facts.runs, run, stage) {
        Some(newer) => Cause {
            summary: format!(
                "{} The newer run {} has already started that stage.",
                cause.summary, newer.counter
            ),
            ..cause
        }
        .remedy(
            "Usually none: approving it would go back to older code.",
            facts.approvers(gate),
        ),
        None => cause
            .detail((!others.is_empty()).then(|| format!("Also waiting: {}.", listed(others, 9))))
            .remedy(
                format!("Approve it with run_stage, or in GoCD{after_lock}."),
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
    let has_failed_to_start = |message| {
        health::trouble(message, &facts.name) == Some(Trouble::Stage)
            && message.message.contains(&format!("[{stage}]"))
    };
    let why = match needs_approval {
        _ if facts.health.iter().any(has_failed_to_start) => "GoCD failed to schedule it",
        None => "it may need approval, which could not be checked",
        _ if is_paused => "the pipeline is paused, and unpausing it will not start the stage",
        _ => {
            "it is automatic, but GoCD let the moment pass, as it does during a pause, for a stage added later, or when a job for all agents finds none"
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
        "{whole} {} at {}, so {} did not run.",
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
