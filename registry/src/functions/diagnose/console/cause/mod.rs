//! Finds what made a task fail in its output, in one pass and in constant memory.

mod block;
mod classify;
mod rules;

use std::{
    collections::{HashSet, VecDeque},
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, OnceLock},
};

use self::classify::{Class, body, gives_reason, is_detail, may_report_trouble};
pub use self::{
    block::Block,
    rules::{Kind, Machinery},
};

const MAX_LAST_LINES: usize = 120;
/// Of each kind. Half are the first, and half the latest.
const MAX_BLOCKS: usize = 40;
const MAX_FINGERPRINTS: usize = 4096;
/// The lines that are quoted where no rule finds a cause.
const CLOSING_LINES: usize = 3;
const MAX_QUOTED_LINES: usize = 4;

/// A passing build may print errors too, so each kind counts only so near the end of the output, in
/// lines. Blocks that lie closer together than the gap are one failure, of which the first is the cause.
const SEARCH: [(Kind, usize, usize); 8] = [
    // Kind, reach, gap
    (Kind::FailedTest, 300, 2000),
    (Kind::Diagnostic, 300, 100),
    (Kind::FailedTest, 2000, 2000),
    (Kind::Error, 60, 30),
    (Kind::FailedTest, usize::MAX, 2000),
    (Kind::Diagnostic, usize::MAX, 100),
    (Kind::Hint, 15, 5),
    (Kind::Error, 300, 30),
];

#[derive(Clone, Debug)]
pub struct Line {
    /// In the log, from 1.
    pub number: usize,
    pub text: String,
    class: OnceLock<Class>,
}

/// The lines of a log that report trouble, each without its times, counters and hashes.
#[derive(Clone, Debug, Default)]
pub struct Fingerprints(HashSet<u64>);

/// A block, and where in the output it first and last came.
#[derive(Clone, Debug)]
struct Candidate {
    block: Block,
    fingerprint: u64,
    first: usize,
    last: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Output {
    pub last_lines: VecDeque<Arc<Line>>,
    candidates: Vec<Candidate>,
    /// The lines so far, without summaries and stack frames, which may be many after the cause.
    length: usize,
    any_open: bool,
    test_names: Fingerprints,
}

impl PartialEq for Line {
    fn eq(&self, other: &Self) -> bool {
        (self.number, &self.text) == (other.number, &other.text)
    }
}

impl Line {
    pub fn kind(&self) -> Kind {
        self.class().kind
    }

    fn class(&self) -> Class {
        *self.class.get_or_init(|| Class::of(&self.text))
    }

    /// Without the time, level or step that a wrapper put before it.
    pub fn body(&self) -> &str {
        body(&self.text)
    }

    fn fingerprint(&self) -> u64 {
        let words = self.body().split(|letter: char| !letter.is_alphanumeric());
        let words = words.filter(|it| !it.is_empty() && !it.contains(|c: char| c.is_ascii_digit()));
        hash(words)
    }
}

fn hash<'a>(words: impl IntoIterator<Item = &'a str>) -> u64 {
    let mut hasher = DefaultHasher::new();
    words.into_iter().for_each(|word| word.hash(&mut hasher));
    hasher.finish()
}

impl Fingerprints {
    fn add(&mut self, fingerprint: u64) {
        if self.0.len() < MAX_FINGERPRINTS {
            self.0.insert(fingerprint);
        }
    }
}

impl Output {
    /// Takes a line that is not blank, and adds it to `seen` if it reports trouble.
    pub fn push(&mut self, number: usize, text: String, seen: &mut Fingerprints) {
        let line = Arc::new(Line {
            number,
            text,
            class: OnceLock::new(),
        });
        let is_frame = line.text.trim_start().starts_with("at ");
        let kind = match !is_frame && may_report_trouble(&line.text) {
            true => line.kind(),
            false => Kind::Harmless,
        };
        self.length += usize::from(kind != Kind::Summary && !is_frame);
        if std::mem::take(&mut self.any_open) {
            for Candidate { block, .. } in &mut self.candidates {
                block.follow_with(&line);
                self.any_open |= block.is_open();
            }
        }
        if kind >= Kind::Hint {
            // Tests may differ by a number alone.
            let name = line.class().test_name(&line.text);
            let fingerprint = name.map_or_else(|| line.fingerprint(), |name| hash([name]));
            seen.add(fingerprint);
            if name.is_some() {
                self.test_names.add(fingerprint);
            }
            self.consider(&line, fingerprint);
        }
        if self.last_lines.len() == MAX_LAST_LINES {
            self.last_lines.pop_front();
        }
        self.last_lines.push_back(line);
    }

    fn consider(&mut self, line: &Arc<Line>, fingerprint: u64) {
        let (kind, now) = (line.kind(), self.length);
        let same = (self.candidates.iter()).position(|it| it.fingerprint == fingerprint);
        if let Some(index) = same {
            let known = &mut self.candidates[index];
            // A runner may name a test once as it fails, and again with the reason.
            let is_better = match kind {
                Kind::FailedTest => !known.block.has_stated_reason(),
                _ => now - known.last > gap(kind),
            };
            known.last = now;
            if !is_better {
                return;
            }
            self.candidates.remove(index);
        }
        let of_kind =
            (0..self.candidates.len()).filter(|it| self.candidates[*it].block.kind() == kind);
        let of_kind = Vec::from_iter(of_kind);
        if of_kind.len() >= MAX_BLOCKS {
            let dropped = self.candidates.remove(of_kind[MAX_BLOCKS / 2]);
            // Its neighbour stands in for it, so that no gap opens in one long failure.
            let neighbour = &mut self.candidates[of_kind[MAX_BLOCKS / 2 - 1]];
            if dropped.first.saturating_sub(neighbour.last) <= gap(kind) {
                neighbour.last = neighbour.last.max(dropped.last);
            }
        }
        self.any_open = true;
        self.candidates.push(Candidate {
            block: Block::new(line.clone(), &self.last_lines),
            fingerprint,
            first: now,
            last: now,
        });
    }

    /// Forgets the trouble that a passing run reported too.
    pub fn discount(&mut self, passed: &Fingerprints) {
        (self.candidates).retain(|it| !passed.0.contains(&it.fingerprint));
        self.test_names.0.retain(|it| !passed.0.contains(it));
    }

    pub fn cause(&self) -> Option<&Block> {
        SEARCH.iter().find_map(|(kind, reach, gap)| {
            let own = (self.candidates.iter()).filter(|it| !self.is_told_by_another(&it.block));
            let of_kind = || own.clone().filter(|it| it.block.kind() == *kind);
            let mut start = of_kind().max_by_key(|it| it.last)?;
            if self.length - start.last > *reach {
                return None;
            }
            for earlier in of_kind().rev() {
                if earlier.first <= start.first && start.first.saturating_sub(earlier.last) <= *gap
                {
                    start = earlier;
                }
            }
            Some(&start.block)
        })
    }

    /// What a verdict quotes. A hint may be noise, and so may an error that the task went on from,
    /// so the closing lines come with those.
    pub fn quoted(&self) -> Vec<&Line> {
        let (mut lines, closing) = (Vec::new(), self.closing_lines());
        match self.cause() {
            // Some runners name a test as it fails, and give the reasons at the end.
            Some(cause) if cause.test.is_some() && !cause.has_stated_reason() => {
                let later = self.candidates.iter().map(|it| &it.block);
                let mut later = later.filter(|it| it.head().number > cause.head().number);
                let error =
                    later.find(|it| it.kind() == Kind::Error && gives_reason(&it.head().text));
                lines.extend(cause.gist().into_iter().chain(error.map(Block::head)));
            }
            Some(cause) if cause.kind() > Kind::Error => return cause.gist(),
            Some(cause) if cause.kind() == Kind::Error => {
                lines = cause.gist();
                let end = cause.lines.last().map_or(0, |it| it.number);
                let later = closing
                    .into_iter()
                    .filter(|it| it.number > end || it.kind() == Kind::Error);
                let later = Vec::from_iter(later.filter(|it| !it.body().starts_with(['[', '-'])));
                lines.truncate(MAX_QUOTED_LINES - later.len().min(2));
                lines.extend(later.into_iter().rev().take(2));
            }
            cause => lines.extend(cause.map(Block::head).into_iter().chain(closing)),
        }
        lines.sort_by_key(|it| it.number);
        lines.dedup_by_key(|it| &it.text);
        lines
    }

    /// The last lines that are the task's own words, and not its runner's.
    fn closing_lines(&self) -> Vec<&Line> {
        let lines = self.last_lines.iter().rev().map(|it| &**it);
        let own = lines
            .clone()
            .filter(|it| it.kind() != Kind::Summary && !is_detail(&it.text));
        let mut closing = Vec::from_iter(own.take(CLOSING_LINES));
        if closing.is_empty() {
            closing.extend(lines.take(1));
        }
        closing.reverse();
        closing
    }

    /// The first and the last lines that report trouble, each once.
    pub fn error_lines(&self) -> impl Iterator<Item = &Line> {
        self.candidates.iter().map(|it| it.block.head())
    }

    pub fn kept_lines(&self) -> impl Iterator<Item = &Line> {
        (self.error_lines()).chain(self.last_lines.iter().map(|it| &**it))
    }

    /// The first and the last of them, and how many there are.
    pub fn failed_tests(&self) -> (Vec<&Block>, usize) {
        let blocks = self.candidates.iter().map(|it| &it.block);
        let tests =
            Vec::from_iter(blocks.filter(|it| it.test.is_some() && !self.is_told_by_another(it)));
        let count = self.test_names.0.len().max(tests.len());
        (tests, count)
    }

    /// In Go a test fails, with nothing to say, when one of its subtests does. Mocha names a test as
    /// it fails, and again under its suite's name with the reason.
    fn is_told_by_another(&self, block: &Block) -> bool {
        block.test.as_deref().is_some_and(|name| {
            let mut others = self
                .candidates
                .iter()
                .filter_map(|it| it.block.test.as_deref());
            others.any(|other| {
                let suite = other.strip_suffix(':').and_then(|it| it.strip_suffix(name));
                other
                    .strip_prefix(name)
                    .is_some_and(|rest| rest.starts_with('/'))
                    || suite.is_some()
            })
        })
    }
}

fn gap(kind: Kind) -> usize {
    let mut steps = SEARCH.iter();
    steps
        .find(|(of, ..)| *of == kind)
        .map_or(0, |(.., gap)| *gap)
}
