//! Applies the rules to one line.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder, RegexSet, RegexSetBuilder};

use super::rules::{self, Kind, MACHINERY, Machinery, RULES};

const FIXED: &str = "the patterns are fixed, and tested";

/// All the rules in one automaton would take tens of megabytes.
const RULES_IN_A_SET: usize = 8;

static RULE_SETS: LazyLock<Vec<RegexSet>> = LazyLock::new(|| {
    let sets = RULES.chunks(RULES_IN_A_SET);
    sets.map(|rules| ascii_set(rules.iter().map(|it| it.line)))
        .collect()
});
static MACHINERY_SET: LazyLock<RegexSet> =
    LazyLock::new(|| ascii_set(MACHINERY.iter().map(|(_, pattern)| *pattern)));
static SIGNS: LazyLock<Regex> = LazyLock::new(|| ascii(rules::SIGNS));
/// For each rule, what finds a test's name, and what finds the start of the block.
static PARTS: LazyLock<Vec<[Option<Regex>; 2]>> = LazyLock::new(|| {
    let parts = RULES.iter().map(|rule| {
        let name = Some(rule.line).filter(|_| rule.kind == Kind::FailedTest);
        [name, rule.from].map(|source| source.map(ascii))
    });
    parts.collect()
});
static PREFIX: LazyLock<Regex> = LazyLock::new(|| ascii(rules::PREFIX));
static ERROR_LEVEL: LazyLock<Regex> = LazyLock::new(|| ascii(rules::ERROR_LEVEL));
static PLACE: LazyLock<Regex> = LazyLock::new(|| ascii(rules::PLACE));
static REASON: LazyLock<Regex> = LazyLock::new(|| ascii(rules::REASON));
static DETAIL: LazyLock<Regex> = LazyLock::new(|| ascii(rules::DETAIL));

/// Unicode's classes would make the automata many times larger.
fn ascii(source: &str) -> Regex {
    RegexBuilder::new(source)
        .unicode(false)
        .build()
        .expect(FIXED)
}

fn ascii_set(sources: impl Iterator<Item = &'static str>) -> RegexSet {
    RegexSetBuilder::new(sources)
        .unicode(false)
        .build()
        .expect(FIXED)
}

pub fn may_report_trouble(line: &str) -> bool {
    SIGNS.is_match(line.as_bytes())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Class {
    pub kind: Kind,
    pub machinery: Option<Machinery>,
    rule: Option<usize>,
}

impl Class {
    pub fn of(line: &str) -> Self {
        let body = body(line).as_bytes();
        let prefix = &line.as_bytes()[..line.len() - body.len()];
        let first_in = |set: &RegexSet| set.matches(body).iter().next();
        let mut sets = RULE_SETS.iter().enumerate();
        let rule = sets.find_map(|(index, set)| Some(index * RULES_IN_A_SET + first_in(set)?));
        let machinery = first_in(&MACHINERY_SET).map(|index| MACHINERY[index].0);
        let is_error = !body.is_empty() && prefix.contains(&b'[') && ERROR_LEVEL.is_match(prefix);
        let kind = match rule.map(|index| RULES[index].kind) {
            None | Some(Kind::Hint) if is_error && PLACE.is_match(body) => Kind::Diagnostic,
            None | Some(Kind::Hint) if is_error => Kind::Error,
            None | Some(Kind::Hint | Kind::Summary) if machinery.is_some() => Kind::Error,
            kind => kind.unwrap_or(Kind::Harmless),
        };
        Self {
            kind,
            machinery: machinery.filter(|_| kind != Kind::Harmless),
            rule,
        }
    }

    pub fn test_name(self, line: &str) -> Option<&str> {
        let body = body(line);
        let groups = PARTS[self.rule?][0].as_ref()?.captures(body.as_bytes())?;
        body.get(groups.iter().skip(1).flatten().next()?.range())
    }

    /// What tells the earlier line at which this one's block begins.
    pub fn block_start(self) -> Option<impl Fn(&str) -> bool> {
        let start = PARTS[self.rule?][1].as_ref()?;
        Some(|line: &str| start.is_match(body(line).as_bytes()))
    }
}

/// A line without what wrappers put before it.
pub fn body(line: &str) -> &str {
    let start = PREFIX
        .find(line.as_bytes())
        .map_or(0, |prefix| prefix.end());
    line.get(start..).unwrap_or(line)
}

pub fn gives_reason(line: &str) -> bool {
    REASON.is_match(body(line).as_bytes()) && !is_detail(line)
}

pub fn is_detail(line: &str) -> bool {
    DETAIL.is_match(body(line).as_bytes())
}
