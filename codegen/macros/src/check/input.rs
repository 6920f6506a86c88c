//! Resolves inputs and their named types into arguments.

use serde_json::Value;

use super::{hosts, known_input, targets};
use crate::{
    parse::{self, Base, Constraints, Entries, Tier},
    problems::{At, Reporter},
};

const MAX_TYPE_DEPTH: usize = 4;
const DEFAULT_MAX_LENGTH: usize = 1024;

pub struct Argument {
    pub name: String,
    pub alias: Option<String>,
    pub parts: Vec<String>,
    pub description: String,
    pub kind: Kind,
    pub required: bool,
    pub default: Option<Value>,
    pub tier: Tier,
    pub target: Option<String>,
    pub inner_targets: Vec<(String, String)>,
}

pub enum Kind {
    Text {
        format: Option<String>,
        max_length: usize,
        blank: bool,
        values: Vec<String>,
    },
    Integer {
        min: Option<i64>,
        max: Option<i64>,
    },
    Boolean,
    Object,
    Record(String, Vec<Argument>),
    /// Its items, and the kind of policy target that each is.
    List(Box<Kind>, Option<String>),
}

impl Kind {
    pub fn json_type(&self) -> &'static str {
        match self {
            Self::Text { .. } => "string",
            Self::Integer { .. } => "integer",
            Self::Boolean => "boolean",
            Self::Object | Self::Record(..) => "object",
            Self::List(..) => "array",
        }
    }

    pub fn is_repository(&self) -> bool {
        matches!(self, Self::Text { format: Some(format), .. } if format == "repository")
    }
}

pub fn json_type(value: &Value) -> &'static str {
    match value {
        Value::String(_) => "string",
        Value::Number(number) if number.is_i64() => "integer",
        Value::Number(_) | Value::Null => "number",
        Value::Bool(_) => "boolean",
        Value::Object(_) => "object",
        Value::Array(_) => "array",
    }
}

pub fn arguments(
    inputs: &[parse::Input],
    entries: &Entries,
    reporter: &Reporter<'_>,
) -> Vec<Argument> {
    Resolver { entries, reporter }.arguments(inputs, 0)
}

struct Resolver<'a> {
    entries: &'a Entries,
    reporter: &'a Reporter<'a>,
}

impl Resolver<'_> {
    fn arguments(&self, inputs: &[parse::Input], depth: usize) -> Vec<Argument> {
        (inputs.iter()).for_each(|input| self.spellings(input, inputs, depth));
        inputs
            .iter()
            .filter_map(|input| self.argument(input, depth))
            .collect()
    }

    fn spellings(&self, input: &parse::Input, all: &[parse::Input], depth: usize) {
        if let Some(first) = (input.alias.iter().chain(&input.parts).next()).filter(|_| depth > 0) {
            let fix = "remove it: only a tool's own inputs have `alias` and `parts`";
            (self.reporter).report(&first.place, "a field has one spelling", fix);
        }
        for part in &input.parts {
            known_input(part, all, self.reporter);
        }
        let Some(alias) = &input.alias else { return };
        hosts::field_name(alias, self.reporter);
        let names = all.iter().flat_map(|it| it.alias.iter().chain([&it.name]));
        if names.filter(|name| name.value == alias.value).count() > 1 {
            let what = format!("duplicate name `{}`", alias.value);
            (self.reporter).report(&alias.place, what, "choose another `alias`");
        }
    }

    fn argument(&self, input: &parse::Input, depth: usize) -> Option<Argument> {
        hosts::field_name(&input.name, self.reporter);
        let named = self.find(&input.type_name)?;
        let kind = self.kind(named, &input.constraints, depth)?;
        let description = input
            .description
            .clone()
            .or_else(|| named.description.clone());
        if description.is_none() {
            let what = format!("input `{}` has no description", input.name.value);
            self.reporter.report(
                &input.name.place,
                what,
                "add `description`, here or on its type",
            );
        }
        if let Some(default) = input
            .default
            .as_ref()
            .filter(|default| json_type(default) != kind.json_type())
        {
            let fix = format!("write a default of type {}", kind.json_type());
            self.reporter.report(
                &default.place,
                format!("type mismatch in the default of `{}`", input.name.value),
                fix,
            );
        }
        let may_be_unset = input.optional && input.default.is_none();
        if let Some(tier) = input.tier.as_ref().filter(|_| depth > 0 || !may_be_unset) {
            self.reporter.report(
                &tier.place,
                format!("a lower tier could not leave out `{}`", input.name.value),
                "put `tier` on one of the tool's own inputs that is `optional` and has no default",
            );
        }
        let (own, mut inner_targets): (Vec<_>, Vec<_>) =
            targets::within(&kind, named.target.as_deref())
                .into_iter()
                .partition(|(path, _)| path.is_empty());
        for (path, kind) in &input.targets {
            targets::check_known(kind, self.entries, self.reporter);
            inner_targets.push((path.value.clone(), kind.value.clone()));
        }
        Some(Argument {
            tier: input.tier.as_deref().copied().unwrap_or(Tier::Readonly),
            name: input.name.value.clone(),
            alias: input.alias.as_deref().cloned(),
            parts: input.parts.iter().map(|it| it.value.clone()).collect(),
            description: description.unwrap_or_default(),
            kind,
            required: !input.optional && input.default.is_none(),
            default: input.default.as_ref().map(|default| default.value.clone()),
            target: own.into_iter().next().map(|(_, kind)| kind),
            inner_targets,
        })
    }

    fn find(&self, name: &At<String>) -> Option<&parse::Type> {
        let found = self
            .entries
            .types
            .iter()
            .find(|named| named.name.value == name.value);
        if found.is_none() {
            self.reporter.unknown(
                &name.place,
                "type",
                name,
                self.entries.types.iter().map(|named| &named.name.value),
            );
        }
        found
    }

    fn kind(&self, named: &parse::Type, own: &Constraints, depth: usize) -> Option<Kind> {
        let rejected = |what: &str, fix: &str| {
            self.reporter.report(
                &named.name.place,
                format!("hosts reject {what}, as type `{}` is", named.name.value),
                fix,
            );
            None
        };
        if depth > MAX_TYPE_DEPTH {
            return rejected(
                "a recursive or deeply nested schema",
                "flatten the type, or take an `object`",
            );
        }
        let shared = &named.constraints;
        let values = self.values(named, own.values.as_ref().or(shared.values.as_ref()))?;
        Some(match &named.base {
            Base::String => Kind::Text {
                format: named.format.clone(),
                max_length: own
                    .max_length
                    .or(shared.max_length)
                    .unwrap_or(DEFAULT_MAX_LENGTH),
                blank: own.blank.or(shared.blank).unwrap_or(false),
                values,
            },
            Base::Integer => Kind::Integer {
                min: own.min.or(shared.min),
                max: own.max.or(shared.max),
            },
            Base::Boolean => Kind::Boolean,
            Base::Object => Kind::Object,
            Base::Record(fields) => {
                Kind::Record(named.name.value.clone(), self.arguments(fields, depth + 1))
            }
            Base::List(None) => {
                return rejected(
                    "a list without items",
                    r#"add `items = "the type of each"`"#,
                );
            }
            Base::List(Some(items)) => {
                let items = self.find(items)?;
                let kind = self.kind(items, &Constraints::default(), depth + 1)?;
                Kind::List(Box::new(kind), items.target.as_deref().cloned())
            }
        })
    }

    fn values(&self, named: &parse::Type, values: Option<&At<Vec<Value>>>) -> Option<Vec<String>> {
        let Some(values) = values else {
            return Some(Vec::new());
        };
        let words: Option<Vec<String>> = values
            .iter()
            .map(|value| Some(value.as_str()?.to_owned()))
            .collect();
        let words = words.filter(|_| matches!(named.base, Base::String));
        if words.is_none() {
            self.reporter.report(
                &values.place,
                "hosts reject an enum of anything but strings",
                "list strings on a string type, or use `min` and `max`",
            );
        }
        words
    }
}
