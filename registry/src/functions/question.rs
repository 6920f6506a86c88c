//! What the on-call questions share. An answer starts with `verdict`, and ends with `unchecked` and `next`.

use std::fmt::Display;

pub(crate) use forgeline_delivery::in_parallel;
use forgeline_delivery::{Gap, Reader};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{
    context::Context,
    expanded::TOOLS,
    failure::{Failure, Result},
    input::Arguments,
};

/// An answer's other lists need the room.
const MAX_UNCHECKED: usize = 10;

/// A call worth making next.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Next {
    pub tool: String,
    pub arguments: Value,
    pub why: String,
}

impl Next {
    pub fn new(tool: &str, arguments: Value, why: impl Into<String>) -> Self {
        Self {
            tool: tool.to_owned(),
            arguments,
            why: why.into(),
        }
    }

    /// Holds it to the registry, as a call of it would be.
    fn check(&self) -> Result<()> {
        let tool = TOOLS.iter().find(|tool| tool.name == self.tool);
        let tool = tool.ok_or_else(|| Failure::usage("There is no such tool."))?;
        let arguments = self.arguments.as_object().cloned().unwrap_or_default();
        Arguments::check(tool.all_inputs(), arguments).map(drop)
    }
}

/// Those of the calls that this server offers to the caller, each once. One that the registry would
/// refuse is a fault of ours: it is left out, and fails any test that meets it.
pub(crate) fn offered(cx: &Context<'_>, calls: impl IntoIterator<Item = Next>) -> Vec<Next> {
    let mut kept: Vec<Next> = Vec::new();
    for call in calls {
        if let Err(mistake) = call.check() {
            tracing::error!(tool = cx.tool.name, next = call.tool, "invalid suggestion");
            debug_assert!(false, "`{}` suggests {call:?}: {mistake}", cx.tool.name);
        } else if cx.offers(&call.tool)
            && !kept
                .iter()
                .any(|one| one.tool == call.tool && one.arguments == call.arguments)
        {
            kept.push(call);
        }
    }
    kept
}

/// Takes what the call could not check, for the answer's `unchecked`. Where a read failed or a limit
/// was met, the verdict says so before anything else.
pub(crate) fn conclude(reader: &Reader, verdict: &mut String) -> Vec<String> {
    let mut gaps = reader.gaps.take();
    gaps.sort_by_key(|gap| gap.is_out_of_reach);
    let failed = gaps.iter().filter(|gap| !gap.is_out_of_reach);
    if let Some(first) = failed.clone().next() {
        let more = match failed.count() - 1 {
            0 => String::new(),
            more => format!(", and {more} more"),
        };
        let subject = as_clause(&first.subject);
        *verdict =
            format!("Not certain: could not check {subject}{more} (see `unchecked`). {verdict}");
    }
    let mut unchecked: Vec<String> = gaps.iter().map(Gap::to_string).collect();
    if unchecked.len() > MAX_UNCHECKED {
        let rest = unchecked.split_off(MAX_UNCHECKED).len();
        unchecked.push(format!("And {}.", counted(rest, "more item")));
    }
    unchecked
}

pub(crate) fn could_not_check(gap: &Gap) -> String {
    format!("Could not check {}", as_clause(&gap.to_string()))
}

/// A sentence, to follow a colon.
pub(crate) fn as_clause(sentence: &str) -> String {
    let mut letters = sentence.chars();
    let first = letters.next().into_iter().flat_map(char::to_lowercase);
    first.chain(letters).collect()
}

/// The words of one of GoCD's messages that could be a pipeline's name.
pub(crate) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter));
    words.map(|word| word.trim_end_matches('.'))
}

/// "1 job", "2 jobs".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a, b and c", or with more than `most` items, "a, b and 5 more".
pub(crate) fn listed(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > most {
        let more = items.split_off(most).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        None => String::new(),
    }
}

/// The characters that a value takes in an answer, to hold against `Context::budget`.
pub(crate) fn json_chars(value: &impl Serialize) -> usize {
    serde_json::to_string(value).map_or(0, |json| json.chars().count())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_suggestion_is_held_to_the_registry() {
        let mistake = |tool, arguments| Next::new(tool, arguments, "").check().unwrap_err().message;
        assert!(mistake("wait_for", json!({ "name": "a" })).contains("no such tool"));
        assert!(mistake("wait_for_run", json!({})).contains("`name` is required"));
        assert!(mistake("wait_for_run", json!({ "name": "a", "run": 1 })).contains("`run` is not"));
        assert!(
            mistake("wait_for_run", json!({ "name": "a", "counter": 0 })).contains("at least 1")
        );
    }
}
