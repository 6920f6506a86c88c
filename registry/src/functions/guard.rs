//! What speaks against a write, and how `allow` lifts it.

use std::fmt::Display;

use super::question::could_not_check;
use crate::{context::Context, failure::Result};

/// The reasons spelt out for one guard. With a service down, every read gives one.
const MAX_REASONS: usize = 4;

/// A guard that the caller may lift.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Guard {
    Repeat,
    SupersededAttempt,
    OlderRun,
    FailedPredecessor,
    RemovedCommit,
    /// Another guard could not make its check.
    Unchecked,
}

impl Guard {
    /// Its word in the `allow` argument, and in the audit line.
    fn word(self) -> &'static str {
        match self {
            Self::Repeat => "repeat",
            Self::SupersededAttempt => "superseded_attempt",
            Self::OlderRun => "older_run",
            Self::FailedPredecessor => "failed_predecessor",
            Self::RemovedCommit => "removed_commit",
            Self::Unchecked => "unchecked",
        }
    }
}

/// Each guard that objects, with its reasons.
#[derive(Default)]
pub(crate) struct Objections(Vec<(Guard, Vec<String>)>);

impl Objections {
    pub fn add(&mut self, guard: Guard, reason: String) {
        match self.0.iter_mut().find(|(known, _)| *known == guard) {
            Some((_, reasons)) => reasons.push(reason),
            None => self.0.push((guard, vec![reason])),
        }
    }

    /// `what` follows "Could not check", and ends with the cause.
    pub fn unchecked(&mut self, what: impl Display) {
        self.add(Guard::Unchecked, format!("Could not check {what}"));
    }

    /// A read that failed, or a limit, objects. What the caller has no way to check, as without a
    /// Forgejo token, would stop every write, and so only warns.
    pub fn take_gaps(&mut self, cx: &Context<'_>) {
        for gap in cx.reader().gaps.take() {
            match gap.is_out_of_reach {
                true => cx.warn(could_not_check(&gap)),
                false => self.add(Guard::Unchecked, could_not_check(&gap)),
            }
        }
    }

    /// Refuses once, with every reason. A guard that `allowed` lifts becomes a warning, and is
    /// audited. A write that is not `possible` whatever is allowed gets no advice to allow it.
    pub fn enforce(&self, cx: &Context<'_>, allowed: &[String], possible: bool) -> Result<()> {
        let (mut refusal, mut words) = (Vec::new(), Vec::new());
        for (guard, reasons) in &self.0 {
            let (word, reasons) = (guard.word(), joined(reasons));
            if allowed.iter().any(|allowed| allowed == word) {
                cx.warn(format!("Allowed by `{word}`: {reasons}"));
                cx.lifted.add(word);
            } else {
                refusal.push(reasons);
                words.push(word);
            }
        }
        if refusal.is_empty() {
            return Ok(());
        }
        if possible {
            let condition = match words[..] == [Guard::Unchecked.word()] {
                true => "Try again once that can be read; or, if the user accepts the risk,",
                false => "If that is really meant,",
            };
            refusal.push(format!(
                "Nothing was sent. {condition} repeat the call with {words:?} in `allow`."
            ));
        }
        cx.refuse(refusal.join(" "))
    }
}

fn joined(reasons: &[String]) -> String {
    match reasons.split_at_checked(MAX_REASONS) {
        Some((first, rest @ [_, ..])) => format!("{} And {} more.", first.join(" "), rest.len()),
        _ => reasons.join(" "),
    }
}
