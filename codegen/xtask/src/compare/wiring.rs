//! What a registry entry decides and no snapshot shows: what a tool sends, and what guards it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::report::code;
use super::tools::Tools;
use super::{Change, Pair, paired};
use crate::json::entries;

pub const REGISTRY: &str = "registry/tools";

/// Keys that say what a tool sends or where it is offered. They need review on a write.
const ROUTING: [&str; 8] = [
    "audit", "fixed", "foresee", "groups", "listed", "needs", "run", "to",
];
/// Keys that decide what is masked, checked, or held against the policy.
const GUARDS: [&str; 6] = ["format", "target", "targets", "tier", "type", "verbatim"];

/// An entry's settings, by their key and their place in the entry.
type Settings = BTreeMap<(&'static str, String), Value>;

/// The changes to the tools and types that both checkouts have. `breaking` marks those to review.
pub(super) fn compare(roots: Pair<&Path>, tools: &Tools) -> Result<Vec<Change>> {
    let (old, new) = (load(roots.old)?, load(roots.new)?);
    let mut changes = Vec::new();
    for (name, old, new) in paired(&old, &new) {
        let Some((old, new)) = old.zip(new) else {
            continue;
        };
        let writes = tools.get(name).is_some_and(|tool| tool.writes());
        for ((key, place), before, after) in paired(old, new) {
            // The schema shows that an input came or went.
            let is_input_itself = *key == "type" && before.is_some() != after.is_some();
            if before == after || is_input_itself {
                continue;
            }
            let show = |value: Option<&Value>| value.map_or("unset".to_owned(), code);
            let (name, place) = (code(name), code(place));
            let text = format!(
                "{name}: {place} was {} and is now {}",
                show(before),
                show(after)
            );
            changes.push(Change::new(writes || GUARDS.contains(key), text));
        }
    }
    Ok(changes)
}

/// By the tool's name, or `type.NAME`.
fn load(root: &Path) -> Result<BTreeMap<String, Settings>> {
    let mut found = BTreeMap::new();
    let folder = root.join(REGISTRY);
    if !folder.is_dir() {
        return Ok(found);
    }
    for file in fs::read_dir(folder)? {
        let path = file?.path();
        if !(path.extension()).is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) {
            continue;
        }
        let document: Value = toml::from_str(&fs::read_to_string(&path)?).with_context(|| {
            let name = path.strip_prefix(root).unwrap_or(&path);
            format!("{} is not TOML", name.display())
        })?;
        for (section, prefix) in [("tool", ""), ("type", "type.")] {
            for (name, entry) in entries(&document[section]) {
                let mut settings = Settings::new();
                collect(entry, "", &mut settings);
                // A tool's own tier is in its snapshot.
                settings.remove(&("tier", "tier".to_owned()));
                found.insert(format!("{prefix}{name}"), settings);
            }
        }
    }
    Ok(found)
}

fn collect(table: &Value, place: &str, settings: &mut Settings) {
    for key in ROUTING.into_iter().chain(GUARDS) {
        if let Some(value) = table.get(key) {
            settings.insert((key, format!("{place}{key}")), value.clone());
        }
    }
    for section in ["input", "fields"] {
        for (name, input) in entries(&table[section]) {
            collect(input, &format!("{place}{section}.{name}."), settings);
        }
    }
}
