//! A job's own history, which alone has its agents.

use std::sync::atomic::Ordering;

use super::{FULL_PAGE, Reader, runs::cursor_in};
use crate::Result;

/// The agent that ran a job in one attempt of its stage.
pub(crate) struct Assignment {
    pub run: i64,
    pub attempt: i64,
    pub agent_uuid: Option<String>,
}

impl Reader {
    /// One page of a job's history, the latest in time first, and the cursor to the next.
    pub(crate) async fn assignments(
        &self,
        pipeline: &str,
        stage: &str,
        job: &str,
        after: Option<i64>,
    ) -> Result<(Vec<Assignment>, Option<i64>)> {
        let gocd = self.gocd().await?;
        let mut request = (gocd.get_job_history().pipeline_name(pipeline))
            .stage_name(stage)
            .job_name(job)
            .page_size(FULL_PAGE as i64);
        if let Some(after) = after {
            request = request.after(after);
        }
        let page = request.send().await?.decode().await?;
        let assignments = page.jobs.into_iter().filter_map(|job| {
            Some(Assignment {
                run: job.pipeline_counter?,
                attempt: job.stage_counter?.parse().ok()?,
                agent_uuid: job.agent_uuid,
            })
        });
        let next = page.links.and_then(|links| links.next);
        let older = next.map(|next| cursor_in(&next.href)).transpose()?;
        Ok((assignments.collect(), older))
    }

    pub(crate) fn gocd_requests(&self) -> usize {
        self.gocd.sent.load(Ordering::Relaxed)
    }
}
