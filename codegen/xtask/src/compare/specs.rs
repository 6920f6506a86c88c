//! `compare-specs`: what changed between two specs, what that breaks, and which tools it touches.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::report::{code, counted, names, span};
use super::snapshot::{self, Tools};
use super::{Change, Pair, Report, operation, paired, source};
use crate::operations::{Operation, operations};

/// A change to a shared schema can reach hundreds of operations.
const OPERATIONS_SHOWN: usize = 5;

/// Each change, with the operations that it reaches, named as tools name them: `gocd.get_agent`.
type Changes = BTreeMap<Change, BTreeSet<String>>;

pub fn run(checkout: &Path, old: &str, new: Option<&str>) -> Result<Report> {
    let before = source::specs(checkout, old)?;
    let after = match new {
        Some(new) => source::specs(checkout, new)?,
        None => source::specs_in(checkout)?,
    };
    let mut changes = Changes::new();
    let mut compared = Vec::new();
    for (service, old, new) in paired(&before, &after) {
        if let (Some(old), Some(new)) = (old, new) {
            compare(service, Pair { old, new }, &mut changes)?;
            compared.push(*service);
        }
    }
    ensure!(
        !compared.is_empty(),
        "the two sides describe different services"
    );
    let title = format!("Specs of {}: {}", compared.join(" and "), span(old, new));
    Ok(report(&title, &changes, &snapshot::load(checkout)?))
}

fn compare(service: &str, documents: Pair<&Value>, changes: &mut Changes) -> Result<()> {
    let mut record = |change: Change, operation: &Operation| {
        changes
            .entry(change)
            .or_default()
            .insert(format!("{service}.{}", operation.id));
    };
    let mut added = operations(documents.new);
    let mut removed = operations(documents.old);
    let mut kept = Vec::new();
    // An operation is the same one if it kept its name or, failing that, its route.
    let keys: [fn(&Operation) -> String; 2] = [|op| op.id.clone(), |op| op.route()];
    for key in keys {
        let mut candidates: BTreeMap<_, _> = added.drain(..).map(|op| (key(&op), op)).collect();
        for old in std::mem::take(&mut removed) {
            match candidates.remove(&key(&old)) {
                Some(new) => kept.push((old, new)),
                None => removed.push(old),
            }
        }
        added.extend(candidates.into_values());
    }
    for old in removed {
        record(
            Change::new(true, format!("Operation {} was removed", code(old.route()))),
            &old,
        );
    }
    for new in added {
        record(
            Change::new(false, format!("Operation {} was added", code(new.route()))),
            &new,
        );
    }
    for (old, new) in kept {
        for change in operation::compare(&old, &new).with_context(|| old.route())? {
            record(change, &old);
        }
    }
    Ok(())
}

fn report(title: &str, changes: &Changes, tools: &Tools) -> Report {
    let lines = |breaking: bool| -> Vec<String> {
        let changes = changes
            .iter()
            .filter(|(change, _)| change.breaking == breaking);
        changes
            .map(|(change, ids)| format!("{} ({})", change.text, names(ids, OPERATIONS_SHOWN)))
            .collect()
    };
    let (breaking, other) = (lines(true), lines(false));
    let touched = touched_tools(changes, tools);
    let reach = if tools.is_empty() {
        "Tools were not checked: `generated/tools` holds no snapshots.".to_owned()
    } else {
        format!(
            "{} of {} touched.",
            touched.len(),
            counted(tools.len(), "tool")
        )
    };
    let verdict = if changes.is_empty() {
        "No changes.".to_owned()
    } else {
        let breaking = counted(breaking.len(), "breaking change");
        format!(
            "**{breaking}**, {}. {reach}",
            counted(other.len(), "other change")
        )
    };
    let mut report = Report::new(title, &verdict, !breaking.is_empty());
    report.section("Breaking", &breaking);
    report.section("Tools touched", &touched);
    report.section("Not breaking", &other);
    report
}

fn touched_tools(changes: &Changes, tools: &Tools) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, tool) in tools {
        let mut used = BTreeSet::new();
        let mut breaking = 0;
        for (change, ids) in changes {
            let reached: Vec<_> = tool
                .operations
                .keys()
                .filter(|id| ids.contains(*id))
                .collect();
            breaking += usize::from(change.breaking && !reached.is_empty());
            used.extend(reached);
        }
        if !used.is_empty() {
            let (breaking, used) = (
                counted(breaking, "breaking change"),
                names(used, usize::MAX),
            );
            lines.push(format!("{}: {breaking}, through {used}", code(name)));
        }
    }
    lines
}
