//! Excerpts of a download of any size, in constant memory: its end, a range of lines, or a search.

mod range;
mod search;
mod show;
mod source;
mod tail;
#[cfg(test)]
mod tests;

use std::fmt::Display;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::search::Search;
pub(crate) use self::{
    show::{DAMAGED, is_damaged, without_terminal_codes},
    source::{Source, in_utf8},
};
use crate::{
    context::Context,
    failure::{Failure, Result},
};

/// Room for an answer's counts, its `left_out` and the place in its cursor.
const FIELDS_BYTES: usize = 500;
const LEAST_ROOM: usize = 200;

/// A call's arguments.
pub(crate) struct Wanted {
    pub tail_lines: Option<i64>,
    pub from_line: Option<i64>,
    pub to_line: Option<i64>,
    pub search: Option<String>,
    pub context_lines: Option<i64>,
}

/// Where a reading begins. Lines count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Place {
    /// Forward, from so many bytes into a line.
    From { line: u64, byte: u64 },
    /// Backward, for so many lines.
    Back { line: u64, lines: u64 },
}

pub(crate) struct Reading {
    start: Place,
    last_line: u64,
    search: Option<Search>,
}

pub(crate) struct Excerpt {
    pub text: String,
    pub extent: Extent,
    /// Where the part that was asked for, and did not fit, goes on.
    pub rest: Option<Place>,
}

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Extent {
    /// The number of the first line given, from 1.
    first_line: Option<u64>,
    last_line: Option<u64>,
    /// Known when it was read to its end.
    total_lines: Option<u64>,
    /// Of a search: the matching lines given. Each begins with its number and `:`, a line of context with `-`.
    matches: Option<u64>,
    /// The matching lines after those.
    more_matches: Option<u64>,
    /// What is not shown, and how to get it.
    left_out: Option<String>,
}

impl Reading {
    /// With no argument, it reads the last `default_tail` lines, or else from the start.
    pub fn of(cx: &Context<'_>, wanted: Wanted, default_tail: Option<i64>) -> Result<Self> {
        let first_line = wanted.from_line.map_or(1, i64::unsigned_abs);
        let last_line = wanted.to_line.map_or(u64::MAX, i64::unsigned_abs);
        if first_line > last_line {
            return Err(Failure::usage("`from_line` must not be after `to_line`."));
        }
        let reads_forward = wanted.from_line.is_some() || wanted.search.is_some();
        let tail = (wanted.tail_lines)
            .or(default_tail.filter(|_| !reads_forward && wanted.to_line.is_none()))
            .filter(|lines| *lines > 0);
        if reads_forward && tail.is_some() {
            cx.warn("`tail_lines` was not applied: `search` and `from_line` read forward.");
        }
        let start = match tail.filter(|_| !reads_forward) {
            Some(lines) => Place::Back {
                line: last_line,
                lines: lines.unsigned_abs(),
            },
            None => Place::From {
                line: first_line,
                byte: 0,
            },
        };
        let search = (wanted.search.as_deref())
            .map(|pattern| Search::new(pattern, wanted.context_lines, |warning| cx.warn(warning)))
            .transpose()?;
        Ok(Self {
            start,
            last_line,
            search,
        })
    }

    /// Gives as much as takes `room` bytes in an answer, from `place` if an earlier call left one.
    pub async fn excerpt(
        &self,
        source: &mut Source,
        place: Option<Place>,
        room: usize,
    ) -> Result<Excerpt> {
        let mut excerpt = match (place.unwrap_or(self.start), &self.search) {
            (Place::Back { line, lines }, _) => tail::read(source, line, lines, room).await?,
            (Place::From { line, .. }, Some(search)) => {
                search.read(source, line, self.last_line, room).await?
            }
            (Place::From { line, byte }, None) => {
                range::read(source, line, byte, self.last_line, room).await?
            }
        };
        excerpt.extent.total_lines = source.has_ended().then(|| source.lines_read());
        Ok(excerpt)
    }
}

impl Excerpt {
    pub fn warn_of_damage(&self, cx: &Context<'_>) {
        if is_damaged(&self.text) {
            cx.warn(DAMAGED);
        }
    }
}

/// The room for an excerpt, in an answer that also names its source there and in its cursor.
pub(crate) fn room(cx: &Context<'_>, source: impl Display) -> usize {
    let taken = FIELDS_BYTES + cx.cursor.encode().len() + source.to_string().len() * 3;
    cx.budget().saturating_sub(taken).max(LEAST_ROOM)
}
