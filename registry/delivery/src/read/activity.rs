//! What has run: a job's own history, and a sign of change for every pipeline at once.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::atomic::Ordering,
};

use super::{FULL_PAGE, Reader, queue::document, runs::cursor_in};
use crate::{Failure, Result};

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

    /// For each pipeline that the caller can see, a number that changes when a stage or job of it
    /// starts or ends. No dashboard view narrows this feed.
    pub async fn activity_digests(&self) -> Result<BTreeMap<String, u64>> {
        let reply = self.gocd().await?.get_cctray().send().await?;
        let xml = reply.text().await?;
        let feed = document(&xml, "Projects");
        let feed = feed.ok_or_else(|| Failure::bad_reply("it is not a CCTray feed"))?;
        let mut digests = BTreeMap::<String, DefaultHasher>::new();
        for project in feed.root_element().children() {
            let name = project.attribute("name").unwrap_or_default();
            if let Some((pipeline, _)) = name.split_once(" :: ") {
                let state = ["name", "activity", "lastBuildStatus", "webUrl"];
                let state = state.map(|key| project.attribute(key));
                state.hash(digests.entry(pipeline.to_owned()).or_default());
            }
        }
        Ok((digests
            .into_iter()
            .map(|(name, digest)| (name, digest.finish())))
        .collect())
    }

    pub(crate) fn gocd_requests(&self) -> usize {
        self.gocd.sent.load(Ordering::Relaxed)
    }
}
