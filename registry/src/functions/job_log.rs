//! A job's console log: its end, a range, a search, and what is new since the last call.

use chrono::Utc;
use forgeline_delivery::model::Locator;
use forgeline_sdk::gocd::types::JobState;
use http::header::CONTENT_TYPE;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    job::{Job, Position, of_job},
    text::{self, Extent, Reading, Source},
};
use crate::{
    context::Context,
    expanded::arguments::GetJobConsoleLog,
    failure::{Failure, Result},
};

const DEFAULT_TAIL_LINES: i64 = 200;

/// The tag of the line that an agent writes last. A task's own output always has another.
const COMPLETED_TAG: &[u8] = b"ex|";

/// How long after a job's end that line may still come. From a lost agent it never does.
const LAST_LINES_MILLIS: u64 = 120_000;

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

#[derive(PartialEq)]
enum Progress {
    Running,
    /// GoCD calls a cancelled job completed at once, while its agent goes on writing.
    JustEnded,
    Ended,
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
    let (job, place) = match cx.position()? {
        Some(Position { job, place }) => (
            Job {
                pipeline: at.pipeline,
                ..job
            },
            Some(place),
        ),
        None => (Job::find(cx, &at).await?, None),
    };
    let mut source = download(cx, &job).await?;
    let excerpt = reading
        .excerpt(&mut source, place, text::room(cx, &job))
        .await?;
    excerpt.warn_of_damage(cx);
    let progress = match source.has_ended() {
        false => None,
        true if source.last_line().starts_with(COMPLETED_TAG) => Some(Progress::Ended),
        true => progress(cx, &job).await,
    };
    let position = |place| Position {
        job: job.clone(),
        place,
    };
    match excerpt.rest {
        Some(place) => cx.more(position(place)),
        None if source.has_ended() && progress != Some(Progress::Ended) => {
            cx.follow(position(source.end()))
        }
        None => {}
    }
    Ok(Log {
        job: job.to_string(),
        log: excerpt.text,
        extent: excerpt.extent,
        running: progress.map(|progress| progress == Progress::Running),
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

async fn progress(cx: &Context<'_>, job: &Job) -> Option<Progress> {
    let instance = (job.instance(cx).await)
        .map_err(|failure| {
            cx.warn(format!(
                "Could not check whether the job is still running. {failure}"
            ))
        })
        .ok()?;
    if !matches!(
        instance.state?,
        JobState::Completed | JobState::Discontinued
    ) {
        return Some(Progress::Running);
    }
    let changes = instance.job_state_transitions.iter();
    let ended_at = changes.filter_map(|change| change.state_change_time).max();
    let now = Utc::now().timestamp_millis();
    Some(match ended_at {
        Some(ended_at) if ended_at.abs_diff(now) < LAST_LINES_MILLIS => Progress::JustEnded,
        _ => Progress::Ended,
    })
}
