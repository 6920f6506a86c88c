//! The generated record of the tool surface: a snapshot of each tool, and the manual's reference.

use std::{
    collections::BTreeMap,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use forgeline_registry::{Listed, Options, PROMPTS, RESOURCES, Registry, model::Input};
use forgeline_sdk::{forgejo, gocd};
use serde_json::{Map, Value, json};

use crate::contract::Example;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Rewrites the files, or fails because they are stale. `folder` must hold no others.
fn keep_fresh(files: BTreeMap<PathBuf, String>, folder: Option<&Path>) {
    let present = folder
        .into_iter()
        .flat_map(|folder| fs::read_dir(folder).into_iter().flatten())
        .map(|entry| entry.unwrap().path());
    let extra = present.filter(|path| !files.contains_key(path));
    let changed = files
        .keys()
        .filter(|path| fs::read_to_string(path).ok().as_ref() != files.get(*path))
        .cloned();
    let stale: Vec<PathBuf> = changed.chain(extra).collect();
    if std::env::var_os("FORGELINE_REFRESH").is_none() {
        return assert!(
            stale.is_empty(),
            "run `cargo xtask refresh`; these are stale: {stale:#?}"
        );
    }
    for path in stale {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        files
            .get(&path)
            .map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text))
            .unwrap();
    }
}

/// Each place in an input that the policy checks, and the kind of rule that it is held to.
fn targets(input: &Input) -> impl Iterator<Item = (String, Value)> {
    let name = input.name;
    let own = input.target.map(|kind| (name.to_owned(), kind));
    let inner =
        (input.inner_targets.iter()).map(move |(path, kind)| (format!("{name}.{path}"), *kind));
    (own.into_iter().chain(inner)).map(|(place, kind)| (place, kind.as_str().into()))
}

fn snapshot(listed: &Listed) -> Value {
    let (tool, described) = (listed.tool, listed.described());
    let effect = |name: &str| {
        let operation = gocd::OPERATIONS
            .iter()
            .chain(forgejo::OPERATIONS)
            .find(|operation| operation.to_string() == name)
            .unwrap();
        json!(format!("{:?}", operation.effect.unwrap()).to_lowercase())
    };
    let operations: Map<String, Value> = tool
        .operations
        .iter()
        .map(|name| ((*name).to_owned(), effect(name)))
        .collect();
    let targets: Map<String, Value> = tool.inputs.iter().flat_map(targets).collect();
    let mut snapshot = json!({
        "name": tool.name, "title": tool.title, "description": tool.description, "tier": tool.tier.as_str(),
        "group": tool.groups.first(), "delegable": tool.delegable, "annotations": described.annotations,
        "operations": operations, "targets": targets,
        "inputSchema": described.input_schema, "outputSchema": described.output_schema,
    });
    snapshot.sort_all_objects();
    snapshot
}

#[test]
fn tool_snapshots_are_fresh() {
    let (registry, folder) = (
        Registry::new(Options::default()),
        root().join("generated/tools"),
    );
    let file = |listed: &Listed| {
        (
            folder.join(format!("{}.json", listed.tool.name)),
            format!("{:#}\n", snapshot(listed)),
        )
    };
    keep_fresh(registry.all().iter().map(file).collect(), Some(&folder));
}

#[test]
fn schemas_keep_to_what_every_host_takes() {
    fn check(tool: &str, node: &Value) {
        let known = [
            "type",
            "description",
            "enum",
            "items",
            "properties",
            "required",
            "default",
            "minimum",
            "maximum",
        ];
        assert!(
            node.as_object()
                .unwrap()
                .keys()
                .all(|key| known.contains(&key.as_str())),
            "{tool}: {node}"
        );
        assert!(
            node["type"].is_string() && (node["type"] != "array" || node["items"].is_object()),
            "{tool}: {node}"
        );
        assert!(
            node["enum"]
                .as_array()
                .is_none_or(|values| values.iter().all(Value::is_string)),
            "{tool}: {node}"
        );
        let properties = node["properties"]
            .as_object()
            .into_iter()
            .flat_map(Map::values);
        properties
            .chain(node.get("items"))
            .for_each(|inner| check(tool, inner));
    }
    for listed in Registry::new(Options::default()).all() {
        let snapshot = snapshot(listed);
        for schema in [&snapshot["inputSchema"], &snapshot["outputSchema"]] {
            assert!(schema["type"] == "object" && schema["properties"].is_object());
            check(listed.tool.name, schema);
        }
    }
}

#[test]
fn the_tool_reference_is_fresh() -> std::fmt::Result {
    let registry = Registry::new(Options::default());
    let mut groups: BTreeMap<&str, Vec<&Listed>> = BTreeMap::new();
    for listed in registry.all() {
        groups
            .entry(
                listed
                    .tool
                    .groups
                    .first()
                    .expect("a file of tools names its `group`"),
            )
            .or_default()
            .push(listed);
    }
    let mut page = String::from(
        "# Tool reference\n\n<!-- Generated from registry/tools by `cargo xtask refresh`. -->\n\n\
         Each example is a test against a recorded server, and shows a part of the answer; `…` stands for more. \
         [Answers](answers.md) explains what all tools share: `cursor`, `limit`, `dry_run`, masks and errors.\n\n\
         | Group | Tools |\n|---|---|\n",
    );
    for (group, tools) in &groups {
        let links: Vec<String> = tools
            .iter()
            .map(|listed| format!("[`{0}`](#{0})", listed.tool.name))
            .collect();
        writeln!(page, "| `{group}` | {} |", links.join(", "))?;
    }
    for (group, tools) in &groups {
        writeln!(page, "\n## Group `{group}`")?;
        tools
            .iter()
            .try_for_each(|listed| describe(&mut page, listed))?;
    }
    writeln!(
        page,
        "\n## Resources\n\n| URI | From | Holds |\n|---|---|---|"
    )?;
    RESOURCES.iter().try_for_each(|resource| {
        writeln!(
            page,
            "| `{}` | `{}` | {} |",
            resource.uri, resource.tool, resource.description
        )
    })?;
    writeln!(page, "\n## Prompts\n\n| Name | For |\n|---|---|")?;
    PROMPTS
        .iter()
        .try_for_each(|prompt| writeln!(page, "| `{}` | {} |", prompt.name, prompt.description))?;
    keep_fresh([(root().join("docs/tools.md"), page)].into(), None);
    Ok(())
}

fn describe(page: &mut String, listed: &Listed) -> std::fmt::Result {
    let (tool, described) = (listed.tool, listed.described());
    let mut facts = vec![format!("Tier `{}`", tool.tier)];
    facts.extend(tool.destructive.then(|| "destructive".to_owned()));
    facts.extend(
        tool.delegable
            .then(|| "open to read-only credentials".to_owned()),
    );
    facts.extend(
        tool.alone
            .then(|| "not in the default list beside GoCD".to_owned()),
    );
    facts.extend(
        tool.opt_in
            .then(|| "not in the default list, and `full` unless `TOOLS` names it".to_owned()),
    );
    facts.extend(
        tool.shell
            .command
            .map(|command| format!("shell: `forgeline {command}`")),
    );
    writeln!(
        page,
        "\n### {}\n\n{}\n\n{}.\n",
        tool.name,
        tool.description,
        facts.join("; ")
    )?;
    if !tool.inputs.is_empty() {
        writeln!(page, "| Argument | Type | |\n|---|---|---|")?;
        for input in tool.inputs {
            let schema = &described.input_schema["properties"][input.name];
            let kind = schema["enum"].as_array().map_or_else(
                || schema["type"].to_string(),
                |values| Value::from(values.clone()).to_string(),
            );
            let note = input
                .default
                .map(|default| format!(", default `{default}`"))
                .or((input.tier > tool.tier)
                    .then(|| format!(", optional, in tier `{}`", input.tier)))
                .or((!input.required).then(|| ", optional".to_owned()));
            writeln!(
                page,
                "| `{}` | {}{} | {} |",
                input.name,
                kind.replace(['"', '[', ']'], "").replace(',', ", "),
                note.unwrap_or_default(),
                input.description.replace('|', "\\|")
            )?;
        }
        writeln!(page)?;
    }
    let fields = described.output_schema.as_ref().unwrap()["properties"]
        .as_object()
        .unwrap()
        .keys();
    let shared = ["dry_run", "request", "refusal", "warnings", "truncated"];
    let fields: Vec<&str> = fields
        .map(String::as_str)
        .filter(|field| !shared.contains(field) && (*field != "diff" || !tool.writes()))
        .collect();
    writeln!(page, "Gives `{}`.\n", fields.join("`, `"))?;
    let example = Example::all()
        .find(|example| example.tool == tool.name && example.error.is_none())
        .unwrap();
    example
        .note
        .iter()
        .try_for_each(|note| writeln!(page, "{note}\n"))?;
    writeln!(
        page,
        "```text\n> {}\n{}\n```",
        Value::from(example.arguments),
        example.expect.unwrap()
    )
}
