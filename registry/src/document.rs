//! Makes a document that a model wrote or edited fit to be sent: no mask is stored in place of its
//! secret, and no secret as plain text.

use forgeline_macros::key;
use forgeline_sdk::clean_etag;
use serde_json::Value;

use crate::{
    answer::restore,
    context::Context,
    failure::{Failure, Result},
    functions::config::settle_own_variables,
    input::Arguments,
    select::missing_key,
};

/// A document as the server has it now.
pub(crate) struct Current {
    etag: Option<String>,
    document: Value,
}

impl Current {
    pub fn new(etag: Option<String>, document: Value, required: &[&str]) -> Result<Self> {
        match missing_key(&document, required) {
            Some(key) => Err(Failure::bad_reply(format_args!("`{key}` is missing"))),
            None => Ok(Self { etag, document }),
        }
    }
}

/// The arguments, with the document in `input` ready to be created.
pub(crate) async fn new(cx: &Context<'_>, given: &Arguments, input: &str) -> Result<Arguments> {
    let mut document = given.get(input).cloned().unwrap_or_default();
    refuse_masks(cx, &document)?;
    settle_own_variables(cx, None, &mut document).await?;
    Ok(given.with(input, document))
}

/// The arguments, with the document in `input` ready to replace `current`.
pub(crate) async fn edited(
    cx: &Context<'_>,
    given: &Arguments,
    input: &str,
    current: Current,
    expected_etag: Option<Value>,
) -> Result<Arguments> {
    if let Some(expected) = expected_etag.as_ref().and_then(Value::as_str) {
        let etag = (current.etag).ok_or_else(|| Failure::bad_reply("it has no ETag"))?;
        if !same_tag(expected, &etag) {
            cx.refuse(format!(
                "The {input} has changed since its ETag was read. Read it again, and redo the edit."
            ))?;
        }
    }
    let mut document = given.get(input).cloned().unwrap_or_default();
    restore_secrets(cx, &mut document, &current.document)?;
    settle_own_variables(cx, Some(&current.document), &mut document).await?;
    cx.preview(
        &without_links(current.document),
        &without_links(document.clone()),
    );
    Ok(given.with(input, document))
}

pub(crate) fn refuse_masks(cx: &Context<'_>, document: &Value) -> Result<()> {
    restore::masked_paths(document).into_iter().try_for_each(|path| {
        cx.refuse(format!(
            "`{path}` holds a mask from another config, which would be stored in place of the secret. Give the secret itself, or leave it out."
        ))
    })
}

pub(crate) fn restore_secrets(cx: &Context<'_>, edited: &mut Value, current: &Value) -> Result<()> {
    let problems = restore::restore(cx.caller, edited, current);
    (problems.into_iter()).try_for_each(|problem| cx.refuse(problem))
}

/// GoCD ignores them in a write, so they are no part of a change.
pub(crate) fn without_links(mut document: Value) -> Value {
    if let Some(document) = document.as_object_mut() {
        document.shift_remove(key!(gocd::PipelineConfig._links));
        document.shift_remove(key!(gocd::PipelineConfig.origin));
    }
    document
}

pub(crate) fn same_tag(a: &str, b: &str) -> bool {
    clean_etag(a).trim_matches('"') == clean_etag(b).trim_matches('"')
}
