//! What the on-call questions share. An answer starts with `verdict`, and ends with `unchecked`
//! ([`Unchecked`]) and `next` (a list of [`Next`]).

use std::{
    fmt::Display,
    sync::{Mutex, PoisonError},
};

use chrono::{DateTime, SecondsFormat, Utc};
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::{
    context::Context,
    expanded::TOOLS,
    failure::{Failure, Result, clipped},
    input::Arguments,
};

/// Every request costs GoCD a password hash, so one list is fetched no wider than this.
const MOST_AT_ONCE: usize = 10;

const MOST_REASON_BYTES: usize = 240;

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

/// Collects what could not be checked, and why, from fetches that run side by side.
#[derive(Default)]
pub(crate) struct Unchecked(Mutex<Vec<String>>);

impl Unchecked {
    pub fn note(&self, sentence: impl Into<String>) {
        let mut notes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        notes.push(sentence.into());
    }

    /// The value, or else a note that `what`, such as "The log of build/3", was not read.
    pub fn ok<T>(&self, what: impl Display, result: Result<T>) -> Option<T> {
        result
            .map_err(|failure| {
                let reason = clipped(&failure.message, MOST_REASON_BYTES);
                self.note(format!("{what}: {reason}"));
            })
            .ok()
    }

    pub fn take_in(&self, other: Self) {
        other.into_list().into_iter().for_each(|it| self.note(it));
    }

    /// For an error, which has no list to put them in.
    pub fn so_far(&self) -> Option<String> {
        let notes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        (!notes.is_empty()).then(|| notes.join(" "))
    }

    /// Sorted, so that the answer does not depend on which fetch ended first.
    pub fn into_list(self) -> Vec<String> {
        let mut notes = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        notes.sort();
        notes.dedup();
        notes
    }
}

/// Awaits all the fetches, a bounded number at once, and gives their results in order.
pub(crate) fn in_parallel<F: Future>(
    fetches: impl IntoIterator<Item = F>,
) -> impl Future<Output = Vec<F::Output>> {
    // Collected first: a future that holds an iterator's closure is often not provably `Send`.
    bounded(fetches.into_iter().collect())
}

async fn bounded<F: Future>(fetches: Vec<F>) -> Vec<F::Output> {
    let turns = Semaphore::new(MOST_AT_ONCE);
    let mut waiting = Vec::with_capacity(fetches.len());
    for fetch in fetches {
        waiting.push(in_turn(&turns, fetch));
    }
    join_all(waiting).await
}

async fn in_turn<F: Future>(turns: &Semaphore, fetch: F) -> F::Output {
    let _turn = turns.acquire().await;
    fetch.await
}

/// An RFC 3339 time with any offset, in UTC to the second. For epoch milliseconds, see `run::iso`.
pub(crate) fn utc(time: &str) -> Option<String> {
    let time = DateTime::parse_from_rfc3339(time).ok()?.with_timezone(&Utc);
    Some(time.to_rfc3339_opts(SecondsFormat::Secs, true))
}

/// A sentence, to follow a colon.
pub(crate) fn as_clause(sentence: &str) -> String {
    let mut letters = sentence.chars();
    let first = letters.next().into_iter().flat_map(char::to_lowercase);
    first.chain(letters).collect()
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
