//! Which run is live: the last to pass every stage.

use forgeline_sdk::{
    after_cursor,
    gocd::types::{PipelineInstance, RunResult},
};

use super::{Reads, Run};
use crate::{
    failure::{Failure, Result},
    functions::run::{
        LEAST_PAGE, MOST_PAGE, State, fate, find_stage, has_passed, scheduled_millis, stage_locator,
    },
};

const MOST_PAGES: usize = 21;

/// A manual last stage with such a word in its name is there to take a deployment back.
const UNDOING: [&str; 6] = [
    "rollback", "revert", "teardown", "destroy", "undeploy", "cleanup",
];

/// Its last stage has passed, and so has each other that ran: an operator may start past a gate.
pub(crate) fn passed_every_stage(run: &PipelineInstance) -> bool {
    run.stages.last().is_some_and(has_passed)
        && (run.stages.iter()).all(|stage| has_passed(stage) || !stage.scheduled)
}

/// Last in time, not by counter: running an old run's last stage again is how GoCD rolls back.
pub(crate) async fn live(reads: &Reads<'_>, pipeline: &str) -> Result<Option<Run>> {
    let recent = reads.recent(pipeline).await?;
    let Some(stage) = recent.first().and_then(|latest| latest.stages.last()) else {
        return Ok(None);
    };
    let mut passed = Vec::new();
    for run in &recent {
        passed.extend(completed(reads, run).await?.map(|time| (time, run.clone())));
    }
    if recent.len() >= LEAST_PAGE && recent.last().is_some_and(|oldest| oldest.counter > 1) {
        passed.extend(last_through(reads, pipeline, &stage.name).await?);
    }
    match passed
        .into_iter()
        .max_by_key(|(time, run)| (*time, run.counter))
    {
        Some((_, run)) => Ok(Some(run)),
        None => Ok(before_added_stage(reads, &recent).await),
    }
}

/// When its last stage was started for the attempt that completed the run. A rerun since then undoes nothing.
async fn completed(reads: &Reads<'_>, run: &Run) -> Result<Option<i64>> {
    let Some((last, others)) = run.stages.split_last() else {
        return Ok(None);
    };
    let Some(pass) = reads.last_pass(run, last).await? else {
        return Ok(None);
    };
    let time = pass.scheduled_millis;
    let mut unpassed = others.iter().filter(|it| it.scheduled && !has_passed(it));
    Ok((unpassed.all(|stage| scheduled_millis(stage) > time)).then(|| time.unwrap_or_default()))
}

/// GoCD shows a stage that was added at the end as unstarted in every older run. One such run may
/// have been held by a pause, but a paused pipeline makes no second.
async fn before_added_stage(reads: &Reads<'_>, recent: &[Run]) -> Option<Run> {
    let mut halted = Vec::new();
    for run in recent {
        let standing = reads.standing(run).await;
        let is_halted = standing.state == State::Waiting && standing.needs_approval == Some(false);
        let Some(stage) = standing.stage.filter(|_| is_halted) else {
            continue;
        };
        let mut older = recent.iter().filter(|other| other.counter < run.counter);
        if !older.any(|other| find_stage(other, &stage).is_some_and(|it| it.scheduled)) {
            halted.push(run);
        }
    }
    (halted.len() > 1).then(|| halted[0].clone())
}

/// Why the live run does not look passed, if it does not.
pub(crate) fn despite(live: &PipelineInstance) -> Option<String> {
    let rerun = (live.stages.iter()).find(|stage| stage.scheduled && !has_passed(stage));
    match (rerun, live.stages.last()) {
        (Some(stage), _) => Some(format!("a later attempt of {} has not passed", stage.name)),
        (None, Some(last)) if !last.scheduled => Some(format!(
            "{} has not run, and seems to have been added since",
            last.name
        )),
        _ => None,
    }
}

/// What older runs say against taking `live` for what is deployed.
pub(crate) fn doubts(recent: &[Run], live: &PipelineInstance) -> Vec<String> {
    let older = || recent.iter().filter(|run| run.counter < live.counter);
    let ended = live.stages.iter().filter_map(scheduled_millis).max();
    let rollback = older().find_map(|run| {
        let last = run
            .stages
            .last()
            .filter(|it| it.scheduled && !has_passed(it))?;
        (scheduled_millis(last) > ended).then(|| {
            let (place, fate) = (stage_locator(run, last), fate(last));
            format!(
                "the older run's {place} began after it and {fate}, so part of that may be live"
            )
        })
    });
    let removed = older().find_map(|run| {
        let last = run
            .stages
            .get(live.stages.len()..)?
            .last()
            .filter(|it| has_passed(it))?;
        find_stage(live, &last.name).is_none().then(|| {
            format!(
                "run {} was the last to pass {}, a stage that has since been removed",
                run.counter, last.name
            )
        })
    });
    rollback.into_iter().chain(removed).collect()
}

/// The name of the only stage that the run has yet to start, if that reads like an undo.
pub(crate) fn lacks_only_undo(run: &PipelineInstance) -> Option<&str> {
    let (last, others) = run.stages.split_last()?;
    let name = last.name.to_lowercase().replace(['-', '_', '.'], "");
    let is_undo = UNDOING.iter().any(|word| name.contains(word));
    (is_undo && !last.scheduled && others.iter().all(has_passed)).then_some(&last.name)
}

/// A stage's own history is in the order of its attempts, however old their runs are.
async fn last_through(
    reads: &Reads<'_>,
    pipeline: &str,
    stage: &str,
) -> Result<Option<(i64, Run)>> {
    let mut after = None;
    for _ in 0..MOST_PAGES {
        let turn = reads.gocd_turn().await;
        let mut request = (reads.cx.gocd()?.get_stage_history())
            .pipeline_name(pipeline)
            .stage_name(stage);
        if let Some(after) = after {
            request = request.after(after).page_size(MOST_PAGE as i64);
        }
        let page = request.send().await?.decode().await?;
        drop(turn);
        let passed = (page.stages.iter()).filter(|it| it.result == Some(RunResult::Passed));
        let counters: Vec<i64> = passed.filter_map(|it| it.pipeline_counter).collect();
        for counter in counters {
            let run = reads.run(pipeline, counter).await?;
            if let Some(time) = completed(reads, &run).await? {
                return Ok(Some((time, run)));
            }
        }
        let next = page.links.and_then(|links| links.next);
        after = next.and_then(|next| after_cursor(&next.href));
        if after.is_none() {
            return Ok(None);
        }
    }
    Err(Failure::refused(format!(
        "None of the last {} attempts of {stage} is in a run that passed, and one call reads no more.",
        (MOST_PAGES - 1) * MOST_PAGE
    )))
}
