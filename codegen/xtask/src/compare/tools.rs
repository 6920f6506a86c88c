//! `compare-tools`: what an agent gained or lost between two revisions.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::report::{code, counted, span};
use super::schema::{self, Direction};
use super::source::Tree;
use super::{Pair, Report, paired, wiring};
use crate::json;

const SNAPSHOTS: &str = "generated/tools";

/// Each hint, and the value with which a client takes more care.
const CAREFUL_HINTS: [(&str, bool); 4] = [
    ("readOnlyHint", false),
    ("destructiveHint", true),
    ("idempotentHint", false),
    ("openWorldHint", true),
];

pub(super) type Tools = BTreeMap<String, Tool>;

/// A snapshot in `generated/tools`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tool {
    name: String,
    title: String,
    description: String,
    tier: Tier,
    group: String,
    delegable: bool,
    annotations: Value,
    /// Each operation that the tool may use, with its effect.
    pub operations: BTreeMap<String, String>,
    input_schema: Value,
    #[serde(default)]
    output_schema: Value,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
enum Tier {
    Readonly,
    Actions,
    Full,
}

impl Tool {
    pub fn writes(&self) -> bool {
        self.operations.values().any(|effect| effect != "read")
    }
}

impl Tier {
    fn code(self) -> String {
        code(format!("{self:?}").to_lowercase())
    }
}

/// The snapshots of the checkout at `root`; none if it has none.
pub(super) fn load(root: &Path) -> Result<Tools> {
    let folder = root.join(SNAPSHOTS);
    let mut tools = Tools::new();
    if !folder.is_dir() {
        return Ok(tools);
    }
    for entry in fs::read_dir(&folder)? {
        let path = entry?.path();
        if path
            .extension()
            .is_some_and(|extension| extension == "json")
        {
            let name = path.strip_prefix(root)?.display();
            let snapshot = json::parse(&fs::read_to_string(&path)?, &name)?;
            let tool =
                Tool::deserialize(snapshot).with_context(|| format!("{name} is not a tool"))?;
            tools.insert(tool.name.clone(), tool);
        }
    }
    Ok(tools)
}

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
    let mut findings = Findings::default();
    for (name, old, new) in paired(&before, &after) {
        let name = code(name);
        match (old, new) {
            (Some(old), Some(new)) => findings.changed(&name, old, new)?,
            (_, Some(new)) => findings
                .added
                .push(format!("{name}, in {}", new.tier.code())),
            _ => findings.breaking.push(format!("{name} was removed")),
        }
        if let Some(new) = new {
            findings.writes(old, new, &before);
        }
    }
    for change in wiring::compare(roots, &after)? {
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

#[derive(Default)]
struct Findings {
    writes: Vec<String>,
    loosened: Vec<String>,
    rewired: Vec<String>,
    breaking: Vec<String>,
    added: Vec<String>,
    other: Vec<String>,
}

impl Findings {
    /// A write is newly reachable when the tool did not have it, or when more callers have the tool.
    fn writes(&mut self, old: Option<&Tool>, new: &Tool, before: &Tools) {
        let wider = old.is_none_or(|old| new.tier < old.tier || (new.delegable && !old.delegable));
        for (id, effect) in new
            .operations
            .iter()
            .filter(|(_, effect)| *effect != "read")
        {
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
            self.writes.push(format!(
                "{} ({}) through {} in {}{delegable}; before, {earlier}",
                code(id),
                code(effect),
                code(&new.name),
                new.tier.code()
            ));
        }
    }

    fn changed(&mut self, name: &str, old: &Tool, new: &Tool) -> Result<()> {
        self.guards(name, old, new);
        for (id, before, after) in paired(&old.operations, &new.operations) {
            let id = code(id);
            match (before, after) {
                (Some(_), None) => self.other.push(format!("{name} no longer uses {id}")),
                (None, Some(effect)) if effect == "read" => {
                    self.other.push(format!("{name} now reads {id}"));
                }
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
            ("Loosened guards", "loosened guard", &self.loosened, true),
            ("Behind the schemas", "hidden change", &self.rewired, true),
            ("Breaking", "breaking change", &self.breaking, true),
            ("New tools", "new tool", &self.added, false),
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
