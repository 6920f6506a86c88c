//! What the doctor found, as Markdown.

use std::collections::BTreeMap;
use std::fmt;

use forgeline_sdk::Service;

use super::markdown::{Lists, code, counted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Ok,
    /// Worth knowing, and nothing is known to be broken.
    Warning,
    Problem,
}

/// The findings on one server.
pub struct Findings {
    service: Service,
    address: String,
    pub lists: Lists,
    checks: Vec<(&'static str, Option<Level>, String)>,
    details: Vec<(Level, String)>,
    /// Operations whose replies were not checked, by the reason.
    unchecked: BTreeMap<&'static str, Vec<&'static str>>,
}

impl Findings {
    pub fn new(service: Service, address: impl fmt::Display, lists: Lists) -> Self {
        Self {
            service,
            address: address.to_string(),
            lists,
            checks: Vec::new(),
            details: Vec::new(),
            unchecked: BTreeMap::new(),
        }
    }

    pub fn check(&mut self, name: &'static str, level: Level, summary: impl Into<String>) {
        self.checks.push((name, Some(level), summary.into()));
    }

    pub fn start_over(&mut self) {
        *self = Self::new(self.service, &self.address, self.lists);
    }

    /// Records the checks that cannot run.
    pub fn skip(&mut self, names: &[&'static str], reason: &str) {
        self.checks
            .extend(names.iter().map(|name| (*name, None, reason.to_owned())));
    }

    /// Records a check that is as bad as the worst of its details.
    pub fn check_in_detail(
        &mut self,
        name: &'static str,
        summary: String,
        details: Vec<(Level, String)>,
    ) {
        let worst = details.iter().map(|(level, _)| *level).max();
        self.check(name, worst.unwrap_or(Level::Ok), summary);
        self.details.extend(details);
    }

    pub fn unchecked(&mut self, reason: &'static str, operation: &'static str) {
        self.unchecked.entry(reason).or_default().push(operation);
    }

    /// Whether the server answered, and took the token.
    pub fn is_usable(&self) -> bool {
        (self.checks.iter())
            .any(|(name, level, _)| *name == "Token" && level.is_some_and(|it| it < Level::Problem))
    }

    fn count(&self, wanted: Level) -> usize {
        self.checks
            .iter()
            .filter(|(_, level, _)| *level == Some(wanted))
            .count()
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "\n## {} at {}\n", self.service, code(&self.address))?;
        writeln!(out, "| Check | Result | Detail |\n|---|---|---|")?;
        for (name, level, summary) in &self.checks {
            let result = match level {
                Some(Level::Ok) => "ok",
                Some(Level::Warning) => "warning",
                Some(Level::Problem) => "**failed**",
                None => "unchecked",
            };
            writeln!(
                out,
                "| {name} | {result} | {} |",
                summary.replace('|', "\\|")
            )?;
        }
        let headings = [
            (Level::Problem, "Problems"),
            (Level::Warning, "Warnings"),
            (Level::Ok, "Notes"),
        ];
        for (wanted, heading) in headings {
            let mut details = self
                .details
                .iter()
                .filter(|(level, _)| *level == wanted)
                .peekable();
            if details.peek().is_some() {
                writeln!(out, "\n### {heading}\n")?;
            }
            details.try_for_each(|(_, text)| writeln!(out, "- {text}"))?;
        }
        if !self.unchecked.is_empty() {
            writeln!(out, "\n### Unchecked replies\n")?;
        }
        for (reason, operations) in &self.unchecked {
            writeln!(
                out,
                "- {reason} ({}): {}",
                operations.len(),
                self.lists.show(operations)
            )?;
        }
        Ok(())
    }
}

pub struct Report(pub(super) Vec<Findings>);

impl Report {
    pub fn is_healthy(&self) -> bool {
        self.count(Level::Problem) == 0
    }

    fn count(&self, level: Level) -> usize {
        self.0.iter().map(|findings| findings.count(level)).sum()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "# forgeline doctor\n\n")?;
        match self.count(Level::Problem) {
            0 => write!(out, "No check failed")?,
            failed => write!(out, "**{} failed**", counted(failed, "check"))?,
        }
        match self.count(Level::Warning) {
            0 => writeln!(out, ".")?,
            warned => writeln!(out, "; {} warned.", counted(warned, "check"))?,
        }
        self.0.iter().try_for_each(|findings| findings.fmt(out))?;
        let cuts_lists = |findings: &Findings| {
            matches!(findings.lists, Lists::Short) && !findings.unchecked.is_empty()
        };
        if self.0.iter().any(cuts_lists) {
            writeln!(out, "\n`forgeline doctor --all` prints the lists whole.")?;
        }
        Ok(())
    }
}
