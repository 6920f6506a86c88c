//! Turns the TOML files into entries, checking only their form.

mod input;
mod output;
mod table;
mod tool;

use toml::de::DeTable;

use self::table::{Content, Table, read};
pub use self::{
    input::{Base, Constraints, Input, Type},
    output::{Field, Fields, Source},
    tool::{Backing, Tier, Tool},
};
use crate::problems::{At, Place, Problems};

#[derive(Default)]
pub struct Entries {
    pub targets: Vec<Target>,
    pub types: Vec<Type>,
    pub shapes: Vec<(At<String>, Vec<Field>)>,
    /// Named sets of operations.
    pub sets: Vec<(At<String>, Vec<At<String>>)>,
    pub tools: Vec<Tool>,
    /// Tools too broken to check further, so that a mention of one is no second mistake.
    pub broken_tools: Vec<String>,
    pub resources: Vec<Resource>,
    pub prompts: Vec<Prompt>,
}

/// A kind of thing that policy rules can name.
pub struct Target {
    pub name: At<String>,
    /// Its names have only letters, digits, `-`, `_` and `.`.
    pub plain_names: bool,
}

/// One field of a read tool's answer, offered under a URI.
pub struct Resource {
    pub name: At<String>,
    pub uri: At<String>,
    pub description: String,
    pub tool: At<String>,
    pub field: String,
}

pub struct Prompt {
    pub name: At<String>,
    pub title: String,
    pub description: String,
    pub inputs: Vec<Input>,
    pub tools: Vec<At<String>>,
    pub text: At<String>,
}

pub fn entries(problems: &Problems) -> Entries {
    let mut entries = Entries::default();
    for (file, source) in problems.files.iter().enumerate() {
        let reporter = problems.about("registry".to_owned());
        let root = match DeTable::parse(&source.text) {
            Ok(root) => Content::of_table(file, root.get_ref()),
            Err(error) => {
                let place = Place {
                    file,
                    span: error.span().unwrap_or_default(),
                };
                reporter.report(&place, "not valid TOML", error.message());
                continue;
            }
        };
        let mut root = Table::new(
            At {
                value: root,
                place: Place { file, span: 0..0 },
            },
            &reporter,
        );
        let group: Option<String> = root.optional("group");
        for (name, node) in root.named("operations") {
            let members = read(&node, &name, &reporter).unwrap_or_default();
            entries.sets.push((name, members));
        }
        for section in ["target", "type", "shape", "tool", "resource", "prompt"] {
            for (name, node) in root.named(section) {
                let reporter = problems.about(format!("{section} `{}`", name.value));
                let table = Table::new(node, &reporter);
                match section {
                    "target" => entries.targets.push(target(name, table)),
                    "type" => entries.types.extend(input::named_type(name, table)),
                    "shape" => entries.shapes.push((name, output::fields(table))),
                    "resource" => entries.resources.extend(resource(name, table)),
                    "prompt" => entries.prompts.extend(prompt(name, table)),
                    _ => match tool::tool(name.clone(), group.clone(), table) {
                        Some(tool) => entries.tools.push(tool),
                        None => entries.broken_tools.push(name.value),
                    },
                }
            }
        }
    }
    entries
}

/// The functions that tools name, also in files and entries that are too broken to check.
pub fn functions(problems: &Problems) -> Vec<syn::Path> {
    let mut functions = Vec::new();
    for file in &problems.files {
        let (root, _) = DeTable::parse_recoverable(&file.text);
        let root = Content::of_table(0, root.get_ref()).json();
        let tools = root["tool"].as_object().into_iter().flatten();
        let names = tools.flat_map(|(_, tool)| [&tool["run"], &tool["foresee"]]);
        functions.extend(names.filter_map(|name| syn::parse_str(name.as_str()?).ok()));
    }
    functions
}

fn target(name: At<String>, mut table: Table<'_>) -> Target {
    let plain_names = table.or_default("plain_names");
    Target { name, plain_names }
}

fn resource(name: At<String>, mut table: Table<'_>) -> Option<Resource> {
    let uri = table.required("uri", r#""gocd://…""#);
    let description = table.required("description", r#""…""#);
    let tool = table.required("tool", r#""the read tool behind it""#);
    let field = table.required("field", r#""the field of that tool's answer""#);
    Some(Resource {
        name,
        uri: uri?,
        description: description?,
        tool: tool?,
        field: field?,
    })
}

fn prompt(name: At<String>, mut table: Table<'_>) -> Option<Prompt> {
    let title = table.required("title", r#""…""#);
    let description = table.required("description", r#""…""#);
    let inputs = input::inputs(&mut table, "input");
    let tools = table.required("tools", r#"["the tools that it needs"]"#);
    let text = table.required("text", r#""…""#);
    Some(Prompt {
        name,
        title: title?,
        description: description?,
        inputs,
        tools: tools?,
        text: text?,
    })
}
