//! A job's console log: its end, a range, a search, and what is new since the last call.

use forgeline_sdk::gocd::types::JobState;
use http::header::CONTENT_TYPE;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    job::{Job, of_job},
    locator::Locator,
    text::{self, Extent, Place, Reading, Source},
};
use crate::{
    context::Context,
    expanded::arguments::GetJobConsoleLog,
    failure::{Failure, Result},
};

const DEFAULT_TAIL_LINES: i64 = 200;

/// The tag of the line that an agent writes last. A task's own output always has another.
const COMPLETED_TAG: &[u8] = b"ex|";

#[derive(Serialize, JsonSchema)]
pub(crate) struct Log {
    /// The job, as pipeline/counter/stage/attempt/job.
    job: String,
    log: String,
    #[serde(flatten)]
    extent: Extent,
    /// Whether the job is still going. Given when the log was read to its end.
    running: Option<bool>,
}

#[derive(Deserialize, Serialize)]
struct Position {
    job: Job,
    place: Place,
    /// The job had ended by the last call, so this one sees the whole log.
    ended: bool,
}

pub(crate) async fn read(cx: &Context<'_>, given: GetJobConsoleLog) -> Result<Log> {
    let at = Locator::parse(cx, &given.pipeline)?.with(Locator {
        counter: given.pipeline_counter,
        stage: given.stage,
        attempt: given.stage_counter,
        job: given.job,
        ..Locator::default()
    })?;
    let wanted = text::Wanted {
        tail_lines: given.tail_lines,
        from_line: given.from_line,
        to_line: given.to_line,
        search: given.search,
        context_lines: given.context_lines,
    };
    let reading = Reading::of(cx, wanted, Some(DEFAULT_TAIL_LINES))?;
    let (job, place, mut ended) = match cx.position::<Position>()? {
        Some(Position { job, place, ended }) => (
            Job {
                pipeline: at.pipeline,
                ..job
            },
            Some(place),
            ended,
        ),
        None => (Job::find(cx, &at).await?, None, false),
    };
    let mut source = download(cx, &job).await?;
    let excerpt = reading
        .excerpt(&mut source, place, text::room(cx, &job))
        .await?;
    let is_whole = ended || source.last_line().starts_with(COMPLETED_TAG);
    let running = match (source.has_ended(), is_whole) {
        (false, _) => None,
        (true, true) => Some(false),
        (true, false) => is_running(cx, &job).await,
    };
    ended |= running == Some(false);
    let position = |place| Position {
        job: job.clone(),
        place,
        ended,
    };
    match excerpt.rest {
        Some(place) => cx.more(position(place)),
        // Even once the job has ended: its last lines may have arrived after the log was read.
        None if source.has_ended() && !is_whole => cx.follow(position(source.end())),
        None => {}
    }
    Ok(Log {
        job: job.to_string(),
        log: excerpt.text,
        extent: excerpt.extent,
        running,
    })
}

/// Always the stored bytes: with `startLineNumber`, GoCD cuts a log short at invalid UTF-8, unannounced.
async fn download(cx: &Context<'_>, job: &Job) -> Result<Source> {
    let reply = match of_job!(cx.gocd()?.get_console_log(), job).send().await {
        Ok(reply) => reply,
        Err(error) => return Err(job.explain(cx, "log", error.into()).await),
    };
    let media_type = reply
        .headers()
        .get(CONTENT_TYPE)
        .map(|value| value.as_bytes());
    if media_type.is_some_and(|media_type| media_type.starts_with(b"application/json")) {
        return Err(Failure::bad_reply("it is JSON, where a log is due"));
    }
    Ok(Source::new(reply.into_stream()))
}

async fn is_running(cx: &Context<'_>, job: &Job) -> Option<bool> {
    match job.instance(cx).await {
        Ok(instance) => Some(!matches!(
            instance.state?,
            JobState::Completed | JobState::Discontinued
        )),
        Err(failure) => {
            cx.warn(format!(
                "Could not check whether the job is still running. {failure}"
            ));
            None
        }
    }
}
