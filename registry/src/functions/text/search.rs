//! The lines that match a pattern, numbered and with their context, as `grep -n -C` gives them.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use regex::{Regex, RegexBuilder};

use super::{
    Excerpt, Extent, Place, Source,
    show::{cost, outside_url_and_code, readable, shortened},
};
use crate::{
    answer::mask::MAX_SECRET_BYTES,
    failure::{Failure, Result},
};

const DEFAULT_CONTEXT_LINES: usize = 2;
const MAX_PATTERN_BYTES: usize = 1 << 20;
/// Hosts give up on a call at about a minute.
const MAX_TIME: Duration = Duration::from_secs(25);
/// A longer line is searched in pieces, which overlap.
const PIECE_BYTES: usize = 256 << 10;
const OVERLAP_BYTES: usize = MAX_SECRET_BYTES + (4 << 10);
/// The tag and time that an agent puts before each line, as in `&1|17:12:35.218 `.
const PREFIX_BYTES: usize = 16;

pub(super) struct Search {
    pattern: Regex,
    is_anchored: bool,
    context_lines: usize,
}

impl Search {
    /// Callers paste `test[2](a)` as often as they write `error|fail`, so both readings match.
    pub fn new(text: &str, context_lines: Option<i64>, warn: impl Fn(String)) -> Result<Self> {
        let compile = |pattern: &str| {
            RegexBuilder::new(pattern)
                .case_insensitive(true)
                .crlf(true)
                .multi_line(true)
                .size_limit(MAX_PATTERN_BYTES)
                .build()
        };
        let literal = regex::escape(text);
        let pattern = match compile(text).and_then(|_| compile(&format!("{literal}|(?:{text})"))) {
            Err(regex::Error::Syntax(mistake)) => {
                let reason = mistake
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim_start_matches("error: ");
                warn(format!(
                    "`search` is no regular expression ({reason}), so it was taken as plain text."
                ));
                compile(&literal)
            }
            compiled => compiled,
        };
        Ok(Self {
            pattern: pattern.map_err(|_| {
                Failure::usage("`search` is too large a regular expression. Use smaller counts in `{…}`, or `[a-z]` for `\\w`.")
            })?,
            is_anchored: text.contains('^'),
            context_lines: context_lines.map_or(DEFAULT_CONTEXT_LINES, |lines| lines.unsigned_abs() as usize),
        })
    }

    pub async fn read(
        &self,
        source: &mut Source,
        first_line: u64,
        last_line: u64,
        room: usize,
    ) -> Result<Excerpt> {
        source.skip_to(first_line, 0).await?;
        let started = Instant::now();
        let mut page = Page::new(self, first_line, room);
        while let Some(chunk) = source.next_through(last_line).await? {
            let mut start = 0;
            for end in memchr::memchr_iter(b'\n', &chunk) {
                page.extend_line(&chunk[start..end]);
                page.end_line();
                start = end + 1;
            }
            page.extend_line(&chunk[start..]);
            if started.elapsed() > MAX_TIME {
                return Ok(page.finish(Some(source.line())));
            }
            tokio::task::yield_now().await;
        }
        if source.lines_read() == page.number {
            page.end_line();
        }
        Ok(page.finish(None))
    }

    /// Where the first match begins. `^` also matches after an agent's prefix.
    fn find(&self, line: &str) -> Option<usize> {
        let after_prefix = || {
            let has_prefix = self.is_anchored && line.as_bytes().get(2) == Some(&b'|');
            let text = line.get(PREFIX_BYTES..).filter(|_| has_prefix)?;
            Some(self.pattern.find(text)?.start() + PREFIX_BYTES)
        };
        self.pattern
            .find(line)
            .map(|found| found.start())
            .or_else(after_prefix)
    }
}

/// One answer, filled line by line. Once it is full, matches are only counted.
struct Page<'a> {
    search: &'a Search,
    room: usize,
    /// The line being read, or the last piece of it, and its number.
    line: Vec<u8>,
    number: u64,
    /// The match in an earlier piece of that line.
    found_earlier: Option<String>,
    /// The latest lines that are not shown, in case a match follows.
    before: VecDeque<Vec<u8>>,
    /// The lines of context that the last match still has to get.
    after: usize,
    text: String,
    used: usize,
    shown: Option<(u64, u64)>,
    matches: u64,
    more_matches: u64,
    next_page: Option<u64>,
}

impl<'a> Page<'a> {
    fn new(search: &'a Search, number: u64, room: usize) -> Self {
        Self {
            search,
            room,
            line: Vec::new(),
            number,
            found_earlier: None,
            before: VecDeque::new(),
            after: 0,
            text: String::new(),
            used: 0,
            shown: None,
            matches: 0,
            more_matches: 0,
            next_page: None,
        }
    }

    fn extend_line(&mut self, bytes: &[u8]) {
        if self.line.len() > PIECE_BYTES && !bytes.is_empty() {
            let length = self.line.len();
            let [next_start, end] =
                [length - OVERLAP_BYTES, length].map(|cut| outside_url_and_code(&self.line, cut));
            self.found_earlier =
                (self.found_earlier.take()).or_else(|| self.find(&self.line[..end]));
            self.line.splice(..next_start, "[…]".bytes());
        }
        self.line.extend_from_slice(bytes);
    }

    fn find(&self, line: &[u8]) -> Option<String> {
        let line = readable(line);
        let at = self.search.find(&line)?;
        Some(match self.next_page {
            Some(_) => String::new(),
            None => shortened(&line, Some(at), self.room).into_owned(),
        })
    }

    fn end_line(&mut self) {
        let found = self.found_earlier.take().map(|piece| piece + "[…]");
        match found.or_else(|| self.find(&self.line)) {
            Some(_) if self.next_page.is_some() => self.more_matches += 1,
            Some(line) => self.add_match(&line),
            None if self.next_page.is_some() => {}
            None => self.add_context(),
        }
        self.line.clear();
        self.number += 1;
    }

    fn add_match(&mut self, line: &str) {
        let mut block = format!("{}:{line}\n", self.number);
        let mut first = self.number;
        let mut fits = self.has_room_for(&block);
        for earlier in self.before.iter().rev() {
            let longer = self.as_context(first - 1, earlier) + &block;
            fits = self.has_room_for(&longer);
            if !fits {
                break;
            }
            (block, first) = (longer, first - 1);
        }
        // The first match is shown with what context fits, so that paging moves on.
        if !fits && self.matches > 0 {
            self.next_page = Some(self.number - self.before.len() as u64);
            self.more_matches = 1;
            return;
        }
        if self.search.context_lines > 0 && self.shown.is_some_and(|(_, last)| first > last + 1) {
            block.insert_str(0, "--\n");
        }
        self.show(first, &block);
        self.before.clear();
        (self.matches, self.after) = (self.matches + 1, self.search.context_lines);
    }

    fn add_context(&mut self) {
        if self.after > 0 {
            let line = self.as_context(self.number, &self.line);
            if self.has_room_for(&line) {
                self.after -= 1;
                return self.show(self.number, &line);
            }
            self.after = 0;
        }
        self.before.push_back(std::mem::take(&mut self.line));
        if self.before.len() > self.search.context_lines {
            self.line = self.before.pop_front().unwrap_or_default();
        }
    }

    fn as_context(&self, number: u64, line: &[u8]) -> String {
        format!("{number}-{}\n", shortened(&readable(line), None, self.room))
    }

    fn has_room_for(&self, lines: &str) -> bool {
        self.used + cost(lines) <= self.room
    }

    fn show(&mut self, first: u64, lines: &str) {
        self.used += cost(lines);
        self.text += lines;
        self.shown = Some((self.shown.map_or(first, |(first, _)| first), self.number));
    }

    fn finish(self, out_of_time_at: Option<u64>) -> Excerpt {
        let left_out = match (self.next_page, out_of_time_at) {
            (_, Some(line)) => Some(format!(
                "Time ran out at line {line}, so later lines were not searched; `next_cursor` goes on."
            )),
            (Some(line), None) => Some(format!(
                "The matches from line {line} on; `next_cursor` gives them."
            )),
            (None, None) => None,
        };
        Excerpt {
            text: self.text,
            extent: Extent {
                first_line: self.shown.map(|(first, _)| first),
                last_line: self.shown.map(|(_, last)| last),
                matches: Some(self.matches),
                more_matches: self.next_page.map(|_| self.more_matches),
                left_out,
                ..Extent::default()
            },
            rest: self
                .next_page
                .or(out_of_time_at)
                .map(|line| Place::From { line, byte: 0 }),
        }
    }
}
