//! Arguments and their named types.

use serde_json::Value;

use super::{
    table::{Table, read},
    tool::{self, Tier},
};
use crate::problems::At;

/// The checks that the registry's `Format` carries out.
const FORMATS: &[&str] = &["name", "repository", "file_path", "git_ref", "sha", "line"];

pub struct Type {
    pub name: At<String>,
    pub base: Base,
    pub description: Option<String>,
    pub format: Option<String>,
    pub target: Option<At<String>>,
    pub constraints: Constraints,
}

pub enum Base {
    String,
    Integer,
    Boolean,
    /// A document that is passed on as given.
    Object,
    Record(Vec<Input>),
    List(Option<At<String>>),
}

/// What a type or a single input may narrow.
#[derive(Clone, Default)]
pub struct Constraints {
    pub min: Option<i64>,
    pub max: Option<i64>,
    pub max_length: Option<usize>,
    pub blank: Option<bool>,
    pub values: Option<At<Vec<Value>>>,
}

pub struct Input {
    pub name: At<String>,
    pub type_name: At<String>,
    pub description: Option<String>,
    pub optional: bool,
    pub default: Option<At<Value>>,
    pub constraints: Constraints,
    /// The tier that a call needs when it gives this input.
    pub tier: Option<At<Tier>>,
    /// The name that other tools give it, and under which it is taken too.
    pub alias: Option<At<String>>,
    /// The inputs that a locator's further parts fill, in order.
    pub parts: Vec<At<String>>,
    pub to: Vec<At<String>>,
    /// The read that gives this document as it is now, with its secrets.
    pub restore: Option<At<String>>,
    /// Paths in an object argument that name policy targets, and of which kind.
    pub targets: Vec<(At<String>, At<String>)>,
}

pub fn named_type(name: At<String>, mut table: Table<'_>) -> Option<Type> {
    if !table.has("base") {
        table.required::<String>("base", r#""string""#);
    }
    let word = table.word(
        "base",
        &["string", "integer", "boolean", "object", "record", "list"],
    );
    let base = word.map(|word| match word.as_str() {
        "string" => Base::String,
        "integer" => Base::Integer,
        "boolean" => Base::Boolean,
        "object" => Base::Object,
        "record" => Base::Record(inputs(&mut table, "fields")),
        _ => Base::List(table.optional("items")),
    });
    let description = table.optional("description");
    let format = table.word("format", FORMATS).map(|word| word.value);
    let target = table.optional("target");
    let constraints = constraints(&mut table);
    Some(Type {
        name,
        base: base?,
        description,
        format,
        target,
        constraints,
    })
}

fn constraints(table: &mut Table<'_>) -> Constraints {
    Constraints {
        min: table.optional("min"),
        max: table.optional("max"),
        max_length: table.optional("max_length"),
        blank: table.optional("blank"),
        values: table.optional("values"),
    }
}

pub fn inputs(parent: &mut Table<'_>, key: &'static str) -> Vec<Input> {
    let reporter = parent.reporter;
    parent
        .named(key)
        .into_iter()
        .filter_map(|(name, node)| input(name, Table::new(node, reporter)))
        .collect()
}

fn input(name: At<String>, mut table: Table<'_>) -> Option<Input> {
    let type_name = table.required("type", r#""text""#);
    let reporter = table.reporter;
    let targets = (table.named("targets").into_iter())
        .filter_map(|(path, node)| read(&node, &path, reporter).map(|kind| (path, kind)))
        .collect();
    let (description, optional, default) = (
        table.optional("description"),
        table.or_default("optional"),
        table.optional("default"),
    );
    let (constraints, to) = (constraints(&mut table), table.or_default("to"));
    let (tier, restore) = (tool::tier(&mut table), table.optional("restore"));
    Some(Input {
        name,
        alias: table.optional("alias"),
        parts: table.or_default("parts"),
        tier,
        type_name: type_name?,
        description,
        optional,
        default,
        constraints,
        to,
        restore,
        targets,
    })
}
