//! Each stage's last attempt on the whole server, from the CCTray feed.

use std::{
    collections::{BTreeMap, HashSet},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    time::Duration,
};

use forgeline_sdk::{ByteStream, Error, Reply};
use futures_util::TryStreamExt;

use super::Reader;
use crate::{
    Result,
    model::{Millis, millis},
    xml::{Event, Parser, Tag},
};

/// GoCD updates the feed and the dashboard on the same events, but from two queues, so either may trail.
const SETTLING_TIME: Duration = Duration::from_secs(5);
/// About what an attempt's two names take.
const NAME_BYTES: usize = 64;

/// A stage's last finished attempt in time, whichever run it was in.
#[derive(Clone, Debug)]
pub struct LastAttempt {
    pub pipeline: String,
    pub run: i64,
    pub stage: String,
    /// It failed or was cancelled.
    pub has_failed: bool,
    pub ended_at: Option<Millis>,
}

impl Reader {
    /// No dashboard view narrows them. A stage that is running is left out.
    ///
    /// GoCD never answers 304 for the feed. But no attempt ends without a change to the dashboard,
    /// so the feed is kept with a dashboard that has settled and hides nothing.
    pub async fn last_attempts(&self) -> Result<Vec<LastAttempt>> {
        let (version, names) = tokio::join!(self.dashboard_version(), self.pipeline_names());
        let version = version.ok().zip(names.ok()).filter(|(version, names)| {
            let shown: HashSet<&str> = version.dashboard.names().collect();
            version.first_read_at.elapsed() >= SETTLING_TIME
                && names.iter().all(|name| shown.contains(name.as_str()))
        });
        let kept = version.as_ref().map(|(version, _)| &version.last_attempts);
        if let Some(attempts) = kept.and_then(|kept| kept.get()) {
            return Ok(attempts.to_vec());
        }
        let gocd = self.gocd().await?;
        let attempts = gocd
            .shared(
                |it| it.get_cctray().send(),
                |reply| decode(reply, last_attempt_from),
            )
            .await?;
        if let Some(kept) = kept {
            kept.get_or_init(|| attempts.clone());
        }
        Ok(self.hold(attempts).to_vec())
    }

    /// For each pipeline, a number that changes when a stage or job of it starts or ends.
    pub async fn activity_digests(&self) -> Result<BTreeMap<String, u64>> {
        let reply = self.gocd().await?.get_cctray().send().await?;
        let mut digests = BTreeMap::<String, u64>::new();
        for (pipeline, digest) in decode(reply, digest_from).await? {
            *digests.entry(pipeline).or_default() ^= digest;
        }
        Ok(digests)
    }
}

async fn decode<T>(
    reply: Reply<ByteStream>,
    from: fn(&Tag<'_>) -> Option<T>,
) -> Result<Vec<T>, Error> {
    let (memory, unreadable) = (
        reply.reservation(),
        reply.unreadable("it is not a CCTray feed"),
    );
    let (mut chunks, mut parser) = (reply.into_stream(), Parser::default());
    let (mut projects, mut is_feed) = (Vec::new(), None);
    while let Some(chunk) = chunks.try_next().await? {
        let pushed = parser.push(&chunk, &mut |event| {
            if let Event::Open(tag) = event {
                is_feed.get_or_insert(tag.name() == "Projects");
                projects.extend(from(&tag));
            }
        });
        if pushed.is_err() {
            return Err(unreadable);
        }
        (memory.grow_to(projects.len() * (size_of::<T>() + NAME_BYTES))).await?;
    }
    match (parser.finish(), is_feed) {
        (Ok(()), Some(true)) => Ok(projects),
        _ => Err(unreadable),
    }
}

fn digest_from(project: &Tag<'_>) -> Option<(String, u64)> {
    let name = project.attribute("name")?;
    let state = ["name", "activity", "lastBuildStatus", "webUrl"].map(|key| project.attribute(key));
    let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(state);
    Some((name.split_once(" :: ")?.0.to_owned(), digest))
}

fn last_attempt_from(project: &Tag<'_>) -> Option<LastAttempt> {
    let name = project.attribute("name")?;
    let (pipeline, stage) = name.split_once(" :: ")?;
    let is_job = stage.contains(" :: ");
    if is_job || project.attribute("activity")? != "Sleeping" {
        return None;
    }
    // The address ends in COUNTER/STAGE/ATTEMPT.
    let address = project.attribute("webUrl")?;
    Some(LastAttempt {
        pipeline: pipeline.to_owned(),
        run: address.rsplit('/').nth(2)?.parse().ok()?,
        stage: stage.to_owned(),
        has_failed: project.attribute("lastBuildStatus")? == "Failure",
        ended_at: project
            .attribute("lastBuildTime")
            .as_deref()
            .and_then(millis),
    })
}
