//! Checks the entries against each other and the catalog. The emitter sees only what passed.

mod authority;
mod binding;
mod document;
mod hosts;
mod input;
mod output;
mod sets;
mod targets;
mod tool;

use std::collections::HashMap;

pub use self::{
    binding::{Origin, Request},
    document::Document,
    input::{Argument, Kind},
    output::{Selected, Selection},
    targets::BUILT_IN_TARGETS,
    tool::{Plan, Tool},
};
use crate::{
    catalog::{Catalog, Effect},
    parse::{self, Entries},
    problems::{At, Problems, Reporter},
};

pub struct Registry<'a> {
    pub targets: &'a [parse::Target],
    pub tools: Vec<Tool<'a>>,
    pub resources: &'a [parse::Resource],
    pub prompts: Vec<(&'a parse::Prompt, Vec<Argument>)>,
}

pub fn registry<'a>(
    entries: &'a Entries,
    catalog: &'a Catalog,
    problems: &Problems,
) -> Registry<'a> {
    unique(
        "type",
        entries.types.iter().map(|entry| &entry.name),
        problems,
    );
    unique(
        "shape",
        entries.shapes.iter().map(|(name, _)| name),
        problems,
    );
    unique("set", entries.sets.iter().map(|(name, _)| name), problems);
    unique(
        "tool",
        entries.tools.iter().map(|entry| &entry.name),
        problems,
    );
    unique(
        "resource",
        entries.resources.iter().map(|entry| &entry.name),
        problems,
    );
    unique(
        "prompt",
        entries.prompts.iter().map(|entry| &entry.name),
        problems,
    );
    unique(
        "command",
        entries
            .tools
            .iter()
            .filter_map(|entry| entry.shell.as_ref()?.command.as_ref()),
        problems,
    );
    unique(
        "target",
        entries.targets.iter().map(|entry| &entry.name),
        problems,
    );
    targets::declarations(entries, problems);
    for named in &entries.types {
        let reporter = problems.about(format!("type `{}`", named.name.value));
        named
            .target
            .iter()
            .for_each(|kind| targets::check_known(kind, entries, &reporter));
    }
    hosts::tool_count(&entries.tools, problems);

    let about = |kind: &str, name: &str| problems.about(format!("{kind} `{name}`"));
    let sets = sets::Sets::check(entries, catalog, problems);
    let tools: Vec<Tool<'a>> = entries
        .tools
        .iter()
        .filter_map(|entry| tool::tool(entry, entries, &sets, catalog, &about("tool", &entry.name)))
        .collect();
    for entry in &entries.resources {
        resource(entry, &tools, entries, &about("resource", &entry.name));
    }
    let prompts = entries
        .prompts
        .iter()
        .map(|entry| (entry, prompt(entry, entries, &about("prompt", &entry.name))))
        .collect();
    Registry {
        targets: &entries.targets,
        tools,
        resources: &entries.resources,
        prompts,
    }
}

fn unique<'a>(kind: &str, names: impl Iterator<Item = &'a At<String>>, problems: &Problems) {
    let mut seen = HashMap::new();
    for name in names {
        if let Some(first) = seen.insert(name.as_str(), &name.place) {
            let fix = format!(
                "rename one of them; the other is at {}",
                problems.locate(first)
            );
            problems.about(format!("{kind} `{}`", name.value)).report(
                &name.place,
                "duplicate name",
                fix,
            );
        }
    }
}

fn known_tool(name: &At<String>, entries: &Entries, reporter: &Reporter<'_>) {
    let known = || {
        entries
            .tools
            .iter()
            .map(|tool| &tool.name.value)
            .chain(&entries.broken_tools)
    };
    if !known().any(|known| *known == name.value) {
        reporter.unknown(&name.place, "tool", name, known());
    }
}

fn resource(
    entry: &parse::Resource,
    tools: &[Tool<'_>],
    entries: &Entries,
    reporter: &Reporter<'_>,
) {
    known_tool(&entry.tool, entries, reporter);
    let Some(tool) = tools
        .iter()
        .find(|tool| tool.entry.name.value == entry.tool.value)
    else {
        return;
    };
    if tool.effect != Effect::Read {
        reporter.report(
            &entry.tool.place,
            "reading it would write",
            "name a tool whose operations only read",
        );
    }
    placeholders(&entry.uri, &tool.entry.inputs, reporter);
}

fn prompt(entry: &parse::Prompt, entries: &Entries, reporter: &Reporter<'_>) -> Vec<Argument> {
    entry
        .tools
        .iter()
        .for_each(|name| known_tool(name, entries, reporter));
    placeholders(&entry.text, &entry.inputs, reporter);
    input::arguments(&entry.inputs, entries, reporter)
}

/// Every `{name}` or `{name.key}` in a template must begin with an input.
fn placeholders(template: &At<String>, inputs: &[parse::Input], reporter: &Reporter<'_>) {
    for (name, _) in template
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split_once('}'))
    {
        known_input(
            &At {
                value: name.split('.').next().unwrap_or(name).to_owned(),
                place: template.place.clone(),
            },
            inputs,
            reporter,
        );
    }
}

fn known_input(name: &At<String>, inputs: &[parse::Input], reporter: &Reporter<'_>) {
    if !inputs.iter().any(|input| input.name.value == name.value) {
        reporter.unknown(
            &name.place,
            "input",
            name,
            inputs.iter().map(|input| &input.name.value),
        );
    }
}
