//! `compare-tools`: what an agent gained or lost between two revisions.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::report::{code, counted, names, span};
use super::schema::{self, Direction};
use super::snapshot::{SNAPSHOTS, Tool, Tools, fields, load};
use super::source::Tree;
use super::wiring::{self, Registry};
use super::{Pair, Report, paired};

/// Each hint, and the value with which a client takes more care.
const CAREFUL_HINTS: [(&str, bool); 4] = [
    ("readOnlyHint", false),
    ("destructiveHint", true),
    ("idempotentHint", false),
    ("openWorldHint", true),
];

pub fn run(checkout: &Path, old: &str, new: Option<&str>) -> Result<Report> {
    let old_tree = open(checkout, old)?;
    let new_tree = new.map(|new| open(checkout, new)).transpose()?;
    let roots = Pair {
        old: old_tree.root(),
        new: new_tree.as_ref().map_or(checkout, Tree::root),
    };
    let (before, after) = (load(roots.old)?, load(roots.new)?);
    ensure!(
        !(before.is_empty() && after.is_empty()),
        "neither side has snapshots in {SNAPSHOTS}; `cargo xtask refresh` writes them"
    );
    let registries = Pair {
        old: &Registry::load(roots.old)?,
        new: &Registry::load(roots.new)?,
    };
    for (side, registry, tools) in [
        (old, registries.old, &before),
        (new.unwrap_or("."), registries.new, &after),
    ] {
        registry.require_snapshots(tools).with_context(|| {
            format!("`{side}` has stale snapshots; run `cargo xtask refresh` there")
        })?;
    }
    let mut findings = Findings::default();
    for (name, old, new) in paired(&before, &after) {
        let name = code(name);
        match (old, new) {
            (Some(old), Some(new)) => findings.changed(&name, old, new)?,
            (_, Some(new)) => findings.added.push(introduction(new, registries.new)),
            _ => findings.breaking.push(format!("{name} was removed")),
        }
        if let Some(new) = new {
            findings.operations(old, new, &before);
            findings.credentials(old, new, &before);
        }
    }
    for change in wiring::compare(registries, &after) {
        let list = if change.breaking {
            &mut findings.rewired
        } else {
            &mut findings.other
        };
        list.push(change.text);
    }
    Ok(findings.report(&format!("Tools: {}", span(old, new))))
}

/// A revision may be from before the first tool, but a folder without any is the wrong folder.
fn open(checkout: &Path, source: &str) -> Result<Tree> {
    let tree = Tree::open(checkout, source, &[SNAPSHOTS, wiring::REGISTRY])?;
    ensure!(
        matches!(tree, Tree::Revision(_)) || tree.root().join(SNAPSHOTS).is_dir(),
        "`{source}` has no {SNAPSHOTS}; name the root of a checkout"
    );
    Ok(tree)
}

/// All that a new tool takes, sends and gives.
fn introduction(tool: &Tool, registry: &Registry) -> String {
    let mut text = format!("{}, in {}", code(&tool.name), tool.tier.code());
    if tool.delegable {
        text += ", delegable";
    }
    if tool.writes() && tool.annotations["destructiveHint"] == true {
        text += ", destructive";
    }
    let targets = tool.targets.iter().flatten();
    let targets = targets.map(|(input, kind)| format!("{input} = {kind}"));
    for (heading, items) in [
        ("Uses", tool.operations.keys().cloned().collect()),
        ("Takes", fields(&tool.input_schema)),
        ("Policy targets", targets.collect()),
        ("Sets", registry.unseen_settings(&tool.name)),
        ("Gives", fields(&tool.output_schema)),
    ] {
        if !items.is_empty() {
            text += &format!("\n  - {heading}: {}", names(items, usize::MAX));
        }
    }
    text
}

#[derive(Default)]
struct Findings {
    writes: Vec<String>,
    credentials: Vec<String>,
    loosened: Vec<String>,
    rewired: Vec<String>,
    breaking: Vec<String>,
    reads: Vec<String>,
    added: Vec<String>,
    other: Vec<String>,
}

impl Findings {
    /// An operation is newly reachable when the tool did not have it, or when more callers have the tool.
    fn operations(&mut self, old: Option<&Tool>, new: &Tool, before: &Tools) {
        let wider = old.is_none_or(|old| new.tier < old.tier || (new.delegable && !old.delegable));
        for (id, effect) in &new.operations {
            if !wider && old.is_some_and(|old| old.operations.get(id) == Some(effect)) {
                continue;
            }
            let users = before
                .values()
                .filter(|tool| tool.operations.contains_key(id));
            let earlier = match users.map(|tool| tool.tier).min() {
                Some(tier) => format!("it needed {}", tier.code()),
                None => "no tool used it".to_owned(),
            };
            let delegable = if new.delegable { ", delegable" } else { "" };
            let list = match effect == "read" {
                true => &mut self.reads,
                false => &mut self.writes,
            };
            list.push(format!(
                "{} ({}) through {} in {}{delegable}; before, {earlier}",
                code(id),
                code(effect),
                code(&new.name),
                new.tier.code()
            ));
        }
    }

    /// A credential goes to an agent that nobody watches, so whatever more it can read needs review.
    fn credentials(&mut self, old: Option<&Tool>, new: &Tool, before: &Tools) {
        if !new.delegable {
            return;
        }
        let (name, old) = (code(&new.name), old.filter(|old| old.delegable));
        for id in new.operations.keys() {
            let had_it = |tool: &Tool| tool.delegable && tool.operations.contains_key(id);
            if !old.is_some_and(had_it) {
                let earlier = match before.values().find(|tool| had_it(tool)) {
                    Some(other) => format!("as through {}", code(&other.name)),
                    None => "which no credential could reach".to_owned(),
                };
                let id = code(id);
                self.credentials
                    .push(format!("{name} reads {id}, {earlier}"));
            }
        }
        let Some(old) = old else { return };
        let gained = &fields(&new.output_schema) - &fields(&old.output_schema);
        if !gained.is_empty() {
            let gained = names(gained, usize::MAX);
            self.credentials.push(format!("{name} also gives {gained}"));
        }
    }

    fn changed(&mut self, name: &str, old: &Tool, new: &Tool) -> Result<()> {
        self.guards(name, old, new);
        for (id, before, after) in paired(&old.operations, &new.operations) {
            let id = code(id);
            match (before, after) {
                (Some(_), None) => self.other.push(format!("{name} no longer uses {id}")),
                (Some(before), Some(after)) if after == "read" && before != after => {
                    self.loosened.push(format!(
                        "{name}: {id} was {} and is now `read`",
                        code(before)
                    ));
                }
                _ => {}
            }
        }
        if old.group != new.group {
            let (from, to) = (code(&old.group), code(&new.group));
            // The TOOLS setting selects by group.
            self.breaking
                .push(format!("{name} moved from the group {from} to {to}"));
        }
        let schemas = [
            (
                &old.input_schema,
                &new.input_schema,
                Direction::Request,
                "arguments",
            ),
            (
                &old.output_schema,
                &new.output_schema,
                Direction::Reply,
                "answer",
            ),
        ];
        for (old, new, direction, place) in schemas {
            let both = Pair { old, new };
            let changes = schema::compare(both, both, direction, place).context(name.to_owned())?;
            if changes.is_empty() && old != new {
                self.other
                    .push(format!("{name}: the schema of its {place} is reworded"));
            }
            for change in BTreeSet::from_iter(changes) {
                let list = if change.breaking {
                    &mut self.breaking
                } else {
                    &mut self.other
                };
                list.push(format!("{name}: {}", change.text));
            }
        }
        if (&old.title, &old.description) != (&new.title, &new.description) {
            self.other
                .push(format!("{name}: its title or description is reworded"));
        }
        Ok(())
    }

    /// Who has the tool, and how carefully a client treats it.
    fn guards(&mut self, name: &str, old: &Tool, new: &Tool) {
        if old.tier != new.tier {
            let list = if new.tier < old.tier {
                &mut self.loosened
            } else {
                &mut self.breaking
            };
            list.push(format!(
                "{name} moved from {} to {}",
                old.tier.code(),
                new.tier.code()
            ));
        }
        match (old.delegable, new.delegable) {
            (false, true) => self.loosened.push(format!("{name} is now delegable")),
            (true, false) => self.breaking.push(format!("{name} is no longer delegable")),
            _ => {}
        }
        let targets = old.targets.as_ref().zip(new.targets.as_ref());
        for (input, before, after) in targets.into_iter().flat_map(|(old, new)| paired(old, new)) {
            let input = code(input);
            match (before, after) {
                (None, Some(kind)) => {
                    let kind = code(kind);
                    self.other
                        .push(format!("{name}: {input} is now a policy target, {kind}"));
                }
                (Some(kind), _) if before != after => {
                    let kind = code(kind);
                    self.loosened
                        .push(format!("{name}: {input} is no longer held to {kind} rules"));
                }
                _ => {}
            }
        }
        for (hint, careful) in CAREFUL_HINTS {
            let (before, after) = (&old.annotations[hint], &new.annotations[hint]);
            if before != after {
                let list = if *after == careful {
                    &mut self.other
                } else {
                    &mut self.loosened
                };
                list.push(format!(
                    "{name}: `{hint}` was {} and is now {}",
                    code(before),
                    code(after)
                ));
            }
        }
    }

    fn report(&self, title: &str) -> Report {
        let sections = [
            (
                "Newly reachable writes",
                "newly reachable write",
                &self.writes,
                true,
            ),
            (
                "Newly open to credentials",
                "new credential read",
                &self.credentials,
                true,
            ),
            ("Loosened guards", "loosened guard", &self.loosened, true),
            ("Behind the schemas", "hidden change", &self.rewired, true),
            ("Breaking", "breaking change", &self.breaking, true),
            ("New tools", "new tool", &self.added, false),
            (
                "Newly reachable reads",
                "newly reachable read",
                &self.reads,
                false,
            ),
            ("Not breaking", "other change", &self.other, false),
        ];
        let mut counts = Vec::new();
        let mut needs_review = false;
        for (_, noun, items, grave) in sections.iter().filter(|section| !section.2.is_empty()) {
            let count = counted(items.len(), noun);
            counts.push(if *grave {
                format!("**{count}**")
            } else {
                count
            });
            needs_review |= grave;
        }
        let verdict = if counts.is_empty() {
            "No changes".to_owned()
        } else {
            counts.join(", ")
        };
        let mut report = Report::new(title, &format!("{verdict}."), needs_review);
        for (heading, _, items, _) in sections {
            report.section(heading, items);
        }
        report
    }
}
