//! The snapshots in `generated/tools`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::report::code;
use crate::json;

pub(super) const SNAPSHOTS: &str = "generated/tools";

pub(super) type Tools = BTreeMap<String, Tool>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tool {
    pub name: String,
    pub title: String,
    pub description: String,
    pub tier: Tier,
    pub group: String,
    pub delegable: bool,
    pub annotations: Value,
    /// Each operation that the tool may use, with its effect.
    pub operations: BTreeMap<String, String>,
    /// The kind of policy target that each input names. Older snapshots do not say.
    pub targets: Option<BTreeMap<String, Value>>,
    pub input_schema: Value,
    #[serde(default)]
    pub output_schema: Value,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub(super) enum Tier {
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
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn code(self) -> String {
        code(self.name())
    }
}

/// The path of every field that a schema has, down to its leaves.
pub(super) fn fields(schema: &Value) -> BTreeSet<String> {
    let schema = schema.get("items").unwrap_or(schema);
    let mut paths = BTreeSet::new();
    for (name, field) in json::entries(&schema["properties"]) {
        let inner = fields(field);
        if inner.is_empty() {
            paths.insert(name.clone());
        }
        paths.extend(inner.iter().map(|inner| format!("{name}.{inner}")));
    }
    paths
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
        if path.extension().is_some_and(|ending| ending == "json") {
            let name = path.strip_prefix(root)?.display();
            let snapshot = json::parse(&fs::read_to_string(&path)?, &name)?;
            let tool =
                Tool::deserialize(snapshot).with_context(|| format!("{name} is not a tool"))?;
            tools.insert(tool.name.clone(), tool);
        }
    }
    Ok(tools)
}
