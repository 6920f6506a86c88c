//! What a registry entry decides and no snapshot shows: what a tool sends, and what guards it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::report::code;
use super::snapshot::Tools;
use super::{Change, Pair, paired};
use crate::json::{entries, strings};

pub const REGISTRY: &str = "registry/tools";

/// Keys that say what a tool sends or where it is offered. They need review on a write.
const ROUTING: [&str; 9] = [
    "audit", "fixed", "foresee", "groups", "listed", "needs", "output", "run", "to",
];
/// Those of them that decide what is read, which need review on a delegable tool too.
const READING: [&str; 4] = ["fixed", "output", "run", "to"];
/// Keys that decide what is masked, checked, or held against the policy.
const GUARDS: [&str; 7] = [
    "format", "restore", "target", "targets", "tier", "type", "verbatim",
];

/// An entry's settings, by their key and their place in the entry.
type Settings = BTreeMap<(&'static str, String), Value>;

/// The entries of a checkout's TOML files.
#[derive(Default)]
pub(super) struct Registry {
    tools: BTreeMap<String, Value>,
    /// By the tool's name, or `type.NAME`.
    settings: BTreeMap<String, Settings>,
}

/// The changes to the tools and types that both checkouts have. `breaking` marks those to review.
pub(super) fn compare(registries: Pair<&Registry>, tools: &Tools) -> Vec<Change> {
    let mut changes = Vec::new();
    for (name, old, new) in paired(&registries.old.settings, &registries.new.settings) {
        let Some((old, new)) = old.zip(new) else {
            continue;
        };
        let writes = tools.get(name).is_some_and(|tool| tool.writes());
        let delegable = tools.get(name).is_some_and(|tool| tool.delegable);
        for ((key, place), before, after) in paired(old, new) {
            // The schemas show that an input or a field came or went.
            let is_in_schema =
                matches!(*key, "type" | "output") && before.is_some() != after.is_some();
            if before == after || is_in_schema {
                continue;
            }
            let show = |value: Option<&Value>| value.map_or("unset".to_owned(), code);
            let (name, place) = (code(name), code(place));
            let text = format!(
                "{name}: {place} was {} and is now {}",
                show(before),
                show(after)
            );
            let needs_review =
                writes || GUARDS.contains(key) || (delegable && READING.contains(key));
            changes.push(Change::new(needs_review, text));
        }
    }
    changes
}

impl Registry {
    pub fn load(root: &Path) -> Result<Self> {
        let mut registry = Self::default();
        let folder = root.join(REGISTRY);
        if !folder.is_dir() {
            return Ok(registry);
        }
        for file in fs::read_dir(folder)? {
            let path = file?.path();
            if !(path.extension()).is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) {
                continue;
            }
            let document: Value =
                toml::from_str(&fs::read_to_string(&path)?).with_context(|| {
                    let name = path.strip_prefix(root).unwrap_or(&path);
                    format!("{} is not TOML", name.display())
                })?;
            for (section, prefix) in [("tool", ""), ("type", "type.")] {
                for (name, entry) in entries(&document[section]) {
                    let mut settings = Settings::new();
                    collect(entry, "", &mut settings);
                    // A tool's own tier is in its snapshot.
                    settings.remove(&("tier", "tier".to_owned()));
                    registry
                        .settings
                        .insert(format!("{prefix}{name}"), settings);
                }
            }
            let tools =
                entries(&document["tool"]).map(|(name, entry)| (name.clone(), entry.clone()));
            registry.tools.extend(tools);
        }
        Ok(registry)
    }

    /// Fails where the snapshots plainly lag behind the entries. A revision cannot be built to find out more.
    pub fn require_snapshots(&self, snapshots: &Tools) -> Result<()> {
        if self.tools.is_empty() {
            return Ok(());
        }
        for name in self.tools.keys().chain(snapshots.keys()) {
            let Some((entry, tool)) = self.tools.get(name).zip(snapshots.get(name)) else {
                bail!("`{name}` needs both an entry and a snapshot");
            };
            let facts = [
                ("tier", Value::from(tool.tier.name())),
                ("delegable", tool.delegable.into()),
            ];
            for (key, value) in facts {
                ensure!(
                    entry.get(key).is_none_or(|it| *it == value),
                    "`{name}` differs in `{key}`"
                );
            }
            let used = strings(&entry["uses"]).chain(entry["call"].as_str());
            for id in used.filter(|id| id.starts_with("gocd.") || id.starts_with("forgejo.")) {
                ensure!(
                    tool.operations.contains_key(id),
                    "the snapshot of `{name}` lacks `{id}`"
                );
            }
        }
        Ok(())
    }

    /// What a tool sends unasked or leaves unmasked, and its inputs of a higher tier, as `key = value`.
    pub fn unseen_settings(&self, tool: &str) -> BTreeSet<String> {
        let settings = self.settings.get(tool).into_iter().flatten();
        settings
            .filter(|((key, _), _)| matches!(*key, "fixed" | "tier" | "verbatim"))
            .map(|((_, place), value)| format!("{place} = {value}"))
            .collect()
    }
}

fn collect(table: &Value, place: &str, settings: &mut Settings) {
    for key in ROUTING.into_iter().chain(GUARDS) {
        match table.get(key) {
            Some(Value::Object(fields)) if key == "output" => {
                for (field, source) in fields {
                    settings.insert((key, format!("{place}{key}.{field}")), source.clone());
                }
            }
            Some(value) => drop(settings.insert((key, format!("{place}{key}")), value.clone())),
            None => {}
        }
    }
    for section in ["input", "fields"] {
        for (name, input) in entries(&table[section]) {
            collect(input, &format!("{place}{section}.{name}."), settings);
        }
    }
}
