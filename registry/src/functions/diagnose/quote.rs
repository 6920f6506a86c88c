//! What an answer shows of a failed task's output.

use schemars::JsonSchema;
use serde::Serialize;

use super::console::{
    Section,
    cause::{Kind, Line},
};
use crate::functions::{
    change::excerpt,
    text::{DAMAGED, is_damaged},
};

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Quoted {
    /// The error's block, unless `last_lines` has it.
    cause: Option<String>,
    /// The error's line in the log.
    cause_line: Option<usize>,
    /// Lines before `last_lines` that read like errors, with their numbers.
    earlier_errors: Option<Vec<String>>,
    /// The failed task's own, without blank ones.
    last_lines: Option<String>,
    /// Where `last_lines` starts in the log.
    from_line: Option<usize>,
    encoding_damage: Option<&'static str>,
}

impl Quoted {
    /// About so many lines in all.
    pub fn of(section: &Section, lines: usize, line_bytes: usize) -> Self {
        let output = &section.output;
        let end = |count: usize| {
            let all = output.last_lines.iter().map(|it| &**it);
            Vec::from_iter(all.skip(output.last_lines.len().saturating_sub(count)))
        };
        let cause = output.cause();
        let mut block = Vec::from_iter(cause.iter().flat_map(|it| &it.lines).map(|it| &**it));
        // What is far from a known cause says little, so it gets less room.
        let (near, least) = (end(lines * 2 / 3), lines.div_ceil(5));
        let last = match block
            .first()
            .filter(|_| cause.is_some_and(|it| it.kind() > Kind::Hint))
        {
            None => end(lines),
            Some(first) => match near.iter().position(|it| it == first) {
                Some(start) => end(near.len() - start.saturating_sub(least / 2)),
                None => end(least),
            },
        };
        if block.first().is_some_and(|first| last.contains(first)) {
            block.clear();
        } else if block.len() > lines {
            block = cause.map(|it| it.gist()).unwrap_or_default();
        }
        let from_line = last.first().map(|line| line.number);
        let is_unseen = |line: &&Line| {
            Some(line.number) < from_line
                && (!block.contains(line) || cause.is_some_and(|it| it.head() == *line))
        };
        let mut others = Vec::from_iter(output.error_lines().filter(is_unseen));
        others.sort_by_key(|line| (!block.contains(line), std::cmp::Reverse(line.kind())));
        others.truncate(lines / 10 + 1);
        others.sort_by_key(|line| line.number);

        let has_damage = (block.iter().chain(&others).chain(&last)).any(|it| is_damaged(&it.text));
        let joined = |lines: &[&Line]| {
            let width = |line: &Line| match line.kind() {
                Kind::Summary => line_bytes / 3,
                _ if cause.is_some_and(|it| it.head() == line) => line_bytes,
                _ => line_bytes / 2,
            };
            let lines = lines.iter().map(|line| excerpt(&line.text, width(line)));
            lines.reduce(|all, line| all + "\n" + &line)
        };
        let numbered =
            |line: &&Line| format!("{}: {}", line.number, excerpt(&line.text, line_bytes / 3));
        Self {
            cause: joined(&block),
            cause_line: cause.map(|it| it.head().number),
            earlier_errors: (!others.is_empty()).then(|| others.iter().map(numbered).collect()),
            last_lines: joined(&last),
            from_line,
            encoding_damage: (has_damage || section.has_utf16).then_some(DAMAGED),
        }
    }

    /// Only the line that tells the most.
    pub fn in_brief(section: &Section, line_bytes: usize) -> Self {
        let output = &section.output;
        let cut = |line: &Line| excerpt(&line.text, line_bytes);
        let last = output.last_lines.back().map(|it| &**it);
        let cause = output
            .cause()
            .map(|it| it.head())
            .filter(|it| Some(*it) != last);
        Self {
            cause: cause.map(cut),
            last_lines: last.filter(|_| cause.is_none()).map(cut),
            ..Self::default()
        }
    }
}
