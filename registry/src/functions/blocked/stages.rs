//! Causes that halt a run between its stages: a gate, a failure, a stage that GoCD did not start.

use forgeline_delivery::{
    model::{Run, Stage, State, Trouble},
    timeline::{busy_with, overtaken_by, waiting_at_gates},
};
use serde_json::{Value, json};

use super::{
    cause::{Cause, Kind, NOBODY},
    facts::Facts,
    holds,
};
use crate::functions::{
    question::listed,
    run::{iso, status_phrase},
};

/// These causes, after the holds on the whole pipeline.
pub(super) async fn causes(facts: &Facts<'_>) -> Vec<Cause> {
    let mut causes = holds::causes(facts);
    causes.extend(gate(facts).await.into_iter().chain(unstarted_stage(facts)));
    // A lock's cause already speaks of the failure behind it.
    let is_new = |failed: &Cause| causes.iter().all(|cause| cause.locator != failed.locator);
    let failed = failed_stage(facts).filter(is_new);
    causes.extend(failed);
    causes
}

async fn gate(facts: &Facts<'_>) -> Option<Cause> {
    let waiting = waiting_at_gates(&facts.runs);
    let (run, gate) = match facts.asked {
        None => *waiting.first()?,
        Some(_) => {
            let run = facts
                .subject()
                .filter(|run| run.needs_approval() == Some(true))?;
            (run, run.next_stage()?)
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
    .at(facts.cx, &run.locator())
    .since(facts.timeline.waiting_since(run).await.and_then(iso))
    .you_may(gate.may_operate);
    let holder = facts
        .lock
        .found()
        .map(|lock| &lock.run)
        .filter(|it| it.counter != counter);
    let after_lock = holder.map_or_else(String::new, |holder| {
        format!(", once run {} has released the lock", holder.counter)
    });
    Some(match overtaken_by(&facts.runs, run, stage) {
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

/// GoCD starts an automatic stage only at the moment when the one before passes, or when the same
/// stage of an older run ends. A pause at that moment leaves it unstarted for good.
fn unstarted_stage(facts: &Facts<'_>) -> Option<Cause> {
    let (run, is_paused) = (facts.subject()?, facts.holds.pause.is_some());
    let needs_approval = run.needs_approval();
    let next = run.next_stage().filter(|_| needs_approval != Some(true))?;
    let (locator, stage) = (run.locator(), &next.name);
    let cause = |why: String| {
        Cause::new(
            Kind::StageNotStarted,
            format!("{locator} has not started {stage}: {why}."),
        )
        .at(facts.cx, &locator)
    };
    if let Some(newer) = overtaken_by(&facts.runs, run, stage) {
        let why = format!(
            "run {} overtook it there, and GoCD skips the runs between",
            newer.counter
        );
        return Some(cause(why).remedy("None: the newer run carries its changes.", NOBODY));
    }
    let busy = busy_with(&facts.runs, stage).map(|(other, own)| other.locator_of(own));
    if let Some(busy) = busy.filter(|_| !is_paused) {
        let why = format!("{busy} has not finished, and a stage goes in one run at a time");
        let wait = json!({ "name": run.name, "counter": busy.counter });
        return Some(
            cause(why)
                .remedy("Wait: the newest run that is ready goes next.", NOBODY)
                .ask("wait_for_run", wait, "Wait for the run ahead of it."),
        );
    }
    let has_failed_to_start = |message: &forgeline_delivery::model::ServerMessage| {
        message.trouble(&facts.name) == Some(Trouble::Stage)
            && message.message.contains(&format!("[{stage}]"))
    };
    let why = match needs_approval {
        _ if facts.health.iter().any(has_failed_to_start) => "GoCD failed to schedule it",
        None => "it may need approval, which could not be checked",
        _ if is_paused => "the pipeline is paused, and unpausing it will not start the stage",
        _ => {
            "it is automatic, but GoCD will not start it now. It did not start while the pipeline was paused, or it was added later, or a job for all agents found none"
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
            .you_may(next.may_operate)
            .repair("run_stage", stage_arguments(run, next), "Start the stage"),
    )
}

fn failed_stage(facts: &Facts<'_>) -> Option<Cause> {
    let run =
        (facts.subject()).filter(|run| matches!(run.state(), State::Failed | State::Cancelled))?;
    let stage = run.deciding_stage()?;
    let later = run.stages.iter().skip_while(|one| one.name != stage.name);
    let held: Vec<&String> = later
        .filter(|one| !one.has_run())
        .map(|one| &one.name)
        .collect();
    let (locator, whole) = (run.locator_of(stage), run.locator());
    let summary = format!(
        "{whole} {} at {}, so {} did not run.",
        status_phrase(&stage.status),
        stage.name,
        listed(&held, 5)
    );
    let mut rerun = stage_arguments(run, stage);
    rerun["stage_counter"] = json!(locator.attempt);
    let mut cause = Cause::new(Kind::FailedStage, summary)
        .at(facts.cx, &locator)
        .since(stage.started_at.and_then(iso))
        .remedy(
            "Push a fix, which makes a new run; or, if the code is not at fault, use rerun_jobs.",
            facts.approvers(stage),
        )
        .you_may(stage.may_operate);
    if run.state() == State::Failed {
        cause = cause.ask(
            "diagnose_pipeline",
            json!({ "name": run.name, "counter": run.counter }),
            "Find why it failed.",
        );
    }
    (!held.is_empty()).then(|| cause.repair("rerun_jobs", rerun, "Rerun its failed jobs"))
}

fn stage_arguments(run: &Run, stage: &Stage) -> Value {
    json!({ "pipeline": run.name, "pipeline_counter": run.counter, "stage": stage.name })
}
