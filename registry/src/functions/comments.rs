//! A run has room for one comment, so the old one is read first and handed back.

use forgeline_delivery::FIRST_PAGE;
use forgeline_sdk::gocd::types::CommentRequest;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{
    context::Context,
    expanded::arguments::CommentOnPipeline,
    failure::{Failure, Result},
};

/// How far back the old comment is looked for. All but the first page hold up to 100 runs.
const MAX_PAGES: usize = 6;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Commented {
    ok: bool,
    detail: String,
    /// The comment that the run had, which is gone now.
    replaced: Option<String>,
}

enum Old {
    Absent,
    Text(String),
    TooFarBack,
}

pub(crate) async fn set(cx: &Context<'_>, given: CommentOnPipeline) -> Result<Commented> {
    let CommentOnPipeline {
        name,
        counter,
        comment,
    } = given;
    let run = format!("{name}/{counter}");
    let (detail, replaced) = match old_comment(cx, &name, counter).await? {
        Old::Absent => (format!("Commented on {run}, which had no comment."), None),
        Old::Text(text) => (
            format!("Replaced the comment on {run}; `replaced` holds the old one."),
            Some(text),
        ),
        Old::TooFarBack => {
            cx.warn("The run is too far back to check whether this replaces a comment.");
            (format!("Commented on {run}."), None)
        }
    };
    let as_lines = |text: Option<&String>| {
        Value::from(text.map(|text| format!("{text}\n")).unwrap_or_default())
    };
    cx.preview(&as_lines(replaced.as_ref()), &as_lines(Some(&comment)));
    let request = cx
        .gocd()?
        .comment_on_pipeline()
        .pipeline_name(name)
        .pipeline_counter(counter);
    request
        .body(CommentRequest {
            comment: comment.clone(),
            ..Default::default()
        })
        .send()
        .await?
        .decode()
        .await?;
    Ok(Commented {
        ok: true,
        detail,
        replaced,
    })
}

/// From the history: GoCD caches a run that is read by its counter, and a new comment does not clear that.
async fn old_comment(cx: &Context<'_>, name: &str, counter: i64) -> Result<Old> {
    let (mut size, mut after) = (FIRST_PAGE, None);
    for _ in 0..MAX_PAGES {
        let (runs, older) = cx.reader().bare_page(name, size, after).await?;
        if let Some(run) = runs.iter().find(|run| run.counter == counter) {
            let text = run.comment.clone();
            return Ok(text.map_or(Old::Absent, Old::Text));
        }
        let distance = runs
            .last()
            .and_then(|oldest| usize::try_from(oldest.counter - counter).ok());
        let Some((distance, older)) = distance.zip(older) else {
            return Err(Failure::not_found(format!(
                "`{name}` has no run {counter}."
            )));
        };
        (size, after) = (distance, Some(older));
    }
    Ok(Old::TooFarBack)
}
