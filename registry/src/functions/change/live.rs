//! Which run is live: the last to pass every stage.

use forgeline_sdk::{
    after_cursor,
    gocd::types::{PipelineInstance, RunResult},
};

use super::{Reads, Run};
use crate::{
    failure::{Failure, Result},
    functions::run::{LEAST_PAGE, MOST_PAGE, has_passed, scheduled_millis},
};

const MOST_PAGES: usize = 21;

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
    let mut passed: Vec<Run> = recent.clone();
    if recent.len() >= LEAST_PAGE && recent.last().is_some_and(|oldest| oldest.counter > 1) {
        passed.extend(last_through(reads, pipeline, &stage.name).await?);
    }
    passed.retain(|run| passed_every_stage(run));
    let ended = |run: &Run| (run.stages.last().map(scheduled_millis), run.counter);
    Ok(passed.into_iter().max_by_key(ended))
}

/// A stage's own history is in the order of its attempts, however old their runs are.
async fn last_through(reads: &Reads<'_>, pipeline: &str, stage: &str) -> Result<Option<Run>> {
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
            if passed_every_stage(&run) {
                return Ok(Some(run));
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
