//! What a question is about.

use super::locator::Locator;
use crate::{context::Context, failure::Result};

pub(crate) async fn pipeline(cx: &Context<'_>, text: &str) -> Result<Locator> {
    Locator::parse(cx, text)
}

pub(crate) async fn pipelines(cx: &Context<'_>, text: &str) -> Result<Vec<String>> {
    Ok(vec![Locator::parse(cx, text)?.pipeline])
}
