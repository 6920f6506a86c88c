//! Gathers a report's failed tests, and holds no more of its XML than one test's.

use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, RandomState},
};

use forgeline_delivery::xml::{Event, Tag};

use super::{
    FailedTest, Report,
    case::{CASES, Element, OUTCOMES},
};

/// The failures of one report whose messages are kept.
const MAX_DESCRIBED: usize = 500;
/// Those whose names are kept, to know a retry or a repeat in another report. The rest are counted.
pub(crate) const MAX_TRACKED: usize = 5000;
/// Of the XML inside the open elements. Past it, only what says how a test ended is kept.
const MAX_OPEN_BYTES: usize = 512 << 10;
/// What a kept element, text or test takes besides its characters.
const OVERHEAD_BYTES: usize = 150;

#[derive(Default)]
pub(super) struct Collector {
    open: Vec<Open>,
    /// The depth inside an element that is passed over.
    skipped_levels: usize,
    elements_seen: usize,
    /// By a hash of the test's identity, its last attempt, while that is a failed one.
    failures: HashMap<u64, Attempt>,
    hasher: RandomState,
    described: usize,
    flaky: Vec<String>,
    untracked: usize,
    kept_bytes: usize,
}

struct Open {
    element: Element,
    position: usize,
    is_in_case: bool,
    /// Whether its parent needs it.
    is_kept: bool,
    /// Of itself and what is kept inside it, with the same for its ancestors.
    bytes: usize,
}

struct Attempt {
    position: usize,
    test: FailedTest,
    is_described: bool,
}

impl Collector {
    pub fn hear(&mut self, event: Event<'_>) {
        match event {
            Event::Open(_) if self.skipped_levels > 0 => self.skipped_levels += 1,
            Event::Close if self.skipped_levels > 0 => self.skipped_levels -= 1,
            Event::Text(_) if self.skipped_levels > 0 => {}
            Event::Open(tag) => self.enter(tag),
            Event::Close => self.leave(),
            Event::Text(text) => {
                if let Some(open) = self.open.last_mut().filter(|it| it.is_kept)
                    && (open.bytes < MAX_OPEN_BYTES || open.element.texts.is_empty())
                {
                    open.bytes += OVERHEAD_BYTES + text.written_bytes();
                    open.element.texts.push(text.into_owned());
                }
            }
        }
    }

    pub fn kept_bytes(&self) -> usize {
        self.kept_bytes + self.open.last().map_or(0, |open| open.bytes)
    }

    fn enter(&mut self, tag: Tag<'_>) {
        let (name, parent) = (tag.name(), self.open.last());
        if name == "system-out" {
            self.skipped_levels = 1;
            return;
        }
        let is_kept = parent.is_some_and(|parent| {
            let is_decisive = OUTCOMES.contains(&name) || name == "system-err";
            let is_first = || parent.element.child(&[name]).is_none();
            let has_room = parent.is_in_case && parent.bytes < MAX_OPEN_BYTES;
            has_room || (is_decisive && !parent.is_kept && is_first())
        });
        self.elements_seen += 1;
        self.open.push(Open {
            position: self.elements_seen,
            // TestNG has a `test` around its suites.
            is_in_case: CASES.contains(&name) || (is_kept && name != "testsuite"),
            is_kept: is_kept && name != "testcase" && name != "testsuite",
            bytes: parent.map_or(0, |it| it.bytes) + OVERHEAD_BYTES + tag.written_bytes(),
            element: Element {
                tag: tag.into_owned(),
                texts: Vec::new(),
                children: Vec::new(),
            },
        });
    }

    fn leave(&mut self) {
        let Some(left) = self.open.pop() else { return };
        if let Some(has_failed) = left.element.has_failed() {
            self.note(&left.element, left.position, has_failed);
        }
        if let Some(parent) = self.open.last_mut().filter(|_| left.is_kept) {
            parent.bytes = left.bytes;
            parent.element.children.push(left.element);
        }
    }

    fn note(&mut self, case: &Element, position: usize, has_failed: bool) {
        if !has_failed && self.failures.is_empty() && !case.has_flaky_attempt() {
            return;
        }
        let suite = self.open.last().map(|suite| suite.position);
        let identity = case.identity();
        let key = match &identity {
            Some(names) => self.hasher.hash_one((suite, names)),
            None => self.hasher.hash_one(position),
        };
        let earlier = self.failures.remove(&key);
        self.described -= usize::from(earlier.as_ref().is_some_and(|it| it.is_described));
        if !has_failed {
            let is_flaky = earlier.is_some() || (identity.is_some() && case.has_flaky_attempt());
            if is_flaky && self.flaky.len() < MAX_DESCRIBED {
                self.flaky.push(case.named().name);
            }
        } else if self.failures.len() == MAX_TRACKED {
            self.untracked += 1;
        } else {
            let is_described = self.described < MAX_DESCRIBED;
            let test = if is_described {
                case.described()
            } else {
                case.named()
            };
            self.described += usize::from(is_described);
            let suite_bytes = test.suite.as_ref().map_or(0, String::len);
            let text_bytes = test.name.len() + test.message.len() + test.detail.len();
            self.kept_bytes += 2 * OVERHEAD_BYTES + suite_bytes + text_bytes;
            let attempt = Attempt {
                position,
                test,
                is_described,
            };
            self.failures.insert(key, attempt);
        }
    }

    pub fn finish(mut self) -> Report {
        let mut attempts = Vec::from_iter(self.failures.into_values());
        let parents = attempts
            .iter()
            .filter_map(|it| it.test.name.rsplit_once('/'));
        let parents: HashSet<String> = parents.map(|(parent, _)| parent.to_owned()).collect();
        for Attempt { test, .. } in &mut attempts {
            test.is_only_parent = parents.contains(&test.name) && test.detail.trim().is_empty();
        }
        attempts.sort_by_key(|it| (it.test.is_only_parent, !it.is_described, it.position));
        self.flaky.dedup();
        Report {
            failed: attempts.into_iter().map(|it| it.test).collect(),
            flaky: self.flaky,
            untracked: self.untracked,
        }
    }
}
