//! A line that reports trouble, with the lines that belong to it.

use std::{collections::VecDeque, sync::Arc};

use super::{
    Line,
    classify::{body, gives_reason, is_detail},
    rules::{Kind, Machinery},
};

/// How far back a block's start is looked for, and how many lines from there are kept.
const MAX_LOOK_BACK: usize = 60;
const MAX_LINES_BEFORE: usize = 7;
/// After this many, only a failed test's reasons are kept: pytest prints the test's source first.
const PLAIN_LINES_AFTER: usize = 10;
const MAX_LINES_AFTER: usize = 15;
const MAX_TEST_LINES: usize = 80;
/// Further from a failed test's name, a line may be of another test.
const NEAR_LINES: usize = 6;
const MAX_QUOTED_LINES: usize = 3;

#[derive(Clone, Debug)]
pub struct Block {
    pub lines: Vec<Arc<Line>>,
    /// Which of them a rule matched.
    head: usize,
    pub test: Option<String>,
    /// How many lines have followed the head, or `None` once the block has ended.
    followed_by: Option<usize>,
}

impl Block {
    pub(super) fn new(head: Arc<Line>, earlier: &VecDeque<Arc<Line>>) -> Self {
        let test = head.class().test_name(&head.text).map(str::to_owned);
        let start = head.class().block_start().and_then(|is_start| {
            let is_own = |line: &str| test.as_ref().is_none_or(|name| line.ends_with(name));
            let mut nearest = earlier.iter().enumerate().rev().take(MAX_LOOK_BACK);
            let is_other_error = |line: &Line| {
                test.is_none()
                    && head.class().kind == Kind::Error
                    && line.class().kind >= Kind::Error
            };
            let (start, line) = nearest
                .find(|(_, it)| is_other_error(it) || (is_start(&it.text) && is_own(&it.text)))?;
            let own = earlier
                .range(start + 1..)
                .take_while(|it| !is_start(&it.text));
            (!is_other_error(line)).then(|| (line, Vec::from_iter(own)))
        });
        let mut lines = Vec::new();
        if let Some((first, rest)) = start {
            lines.push(first.clone());
            let nearest = &rest[rest.len().saturating_sub(MAX_LINES_BEFORE)..];
            lines.extend(nearest.iter().copied().cloned());
        }
        Self {
            head: lines.len(),
            lines: [lines, vec![head]].concat(),
            test,
            followed_by: Some(0),
        }
    }

    pub fn head(&self) -> &Line {
        &self.lines[self.head]
    }

    pub fn kind(&self) -> Kind {
        self.head().class().kind
    }

    pub(super) fn is_open(&self) -> bool {
        self.followed_by.is_some()
    }

    pub(super) fn follow_with(&mut self, line: &Arc<Line>) {
        let Some(count) = self.followed_by else {
            return;
        };
        let is_test = self.test.is_some();
        let kept = self.lines.len() - self.head - 1;
        let is_over = count
            >= if is_test {
                MAX_TEST_LINES
            } else {
                PLAIN_LINES_AFTER
            }
            || kept >= MAX_LINES_AFTER
            || (is_test
                && (line.class().kind == Kind::FailedTest
                    || line.class().kind == Kind::Summary
                        && !line.body().starts_with("Traceback")));
        self.followed_by = (!is_over).then_some(count + 1);
        if !is_over && (count < PLAIN_LINES_AFTER || gives_reason(&line.text)) {
            self.lines.push(line.clone());
        }
    }

    pub(super) fn has_stated_reason(&self) -> bool {
        self.reasons().iter().any(|it| gives_reason(&it.text))
    }

    /// The lines that say why a test failed.
    pub fn reasons(&self) -> Vec<&Line> {
        let (before, after) = (&self.lines[..self.head], &self.lines[self.head + 1..]);
        let own = if before.len() > 1 { before } else { after };
        let telling = own.iter().map(|it| &**it).filter(|it| !is_detail(&it.text));
        // pytest marks its explanation, below source that may have the same words.
        let marked = Vec::from_iter(telling.clone().filter(|it| it.body().starts_with("E  ")));
        let near = Vec::from_iter(telling.take(NEAR_LINES));
        let is_stated = |index: &usize| {
            let goes_on = |it: &Line| it.text.ends_with(':') && gives_reason(&it.text);
            gives_reason(&near[*index].text) || near[..*index].last().is_some_and(|it| goes_on(it))
        };
        let stated = Vec::from_iter((0..near.len()).filter(is_stated).map(|index| near[index]));
        let found = [marked, stated].into_iter().find(|lines| !lines.is_empty());
        let mut lines = found.unwrap_or(near);
        lines.truncate(MAX_QUOTED_LINES);
        lines
    }

    /// The few lines that tell the most: where, and what.
    pub fn gist(&self) -> Vec<&Line> {
        let head = self.head();
        if self.test.is_some() {
            return [vec![head], self.reasons()].concat();
        }
        let before = &self.lines[..self.head];
        let innermost_frame = before.iter().rfind(|it| it.body().starts_with("File \""));
        let place = innermost_frame.or(before.first().filter(|it| !is_detail(&it.text)));
        let indent = |line: &Line| {
            let prefix = &line.text[..line.text.len() - line.body().len()];
            prefix.len() - prefix.trim_end().len()
        };
        let is_cut_short = is_detail(&head.text) || body(&head.text).ends_with(':');
        let goes_on = |line: &&Line| {
            let is_part = ["> ", "on "].iter().any(|it| line.body().starts_with(it));
            is_cut_short
                || is_part
                || indent(line) > indent(head)
                || line.class().kind >= Kind::Hint
        };
        let after = self.lines[self.head + 1..].iter().take(4).map(|it| &**it);
        let after = after
            .filter(|it| it.class().kind != Kind::Summary && !is_detail(&it.text))
            .take_while(goes_on);
        let own = [head].into_iter().filter(|it| !is_detail(&it.text));
        let mut lines = Vec::from_iter(
            place
                .map(|it| &**it)
                .into_iter()
                .chain(own)
                .chain(after)
                .take(MAX_QUOTED_LINES),
        );
        lines.dedup_by_key(|it| &it.text);
        if lines.is_empty() { vec![head] } else { lines }
    }

    /// A test may well be about an outage, and a compiler may quote source that names one.
    pub fn machinery(&self) -> Option<Machinery> {
        match self.kind() {
            Kind::Diagnostic => self.head().class().machinery,
            Kind::FailedTest => {
                let reason = *self.reasons().first()?;
                let text = reason.text.to_lowercase();
                let is_assertion = ["assert", "expect", "want"]
                    .iter()
                    .any(|it| text.contains(it));
                (reason.class().machinery).filter(|it| *it != Machinery::Network && !is_assertion)
            }
            _ => (self.lines[self.head..].iter()).find_map(|it| it.class().machinery),
        }
    }
}
