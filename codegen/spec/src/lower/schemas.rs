//! Lowers schemas. Objects, enums and unions get a name each; all else is written in place, so
//! that a list is a `Vec` and not a wrapper around one. Constraints and defaults are dropped:
//! they are the server's business.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::{Choice, EnumValue, UPLOAD};
use crate::{
    Spec, docs,
    load::{elements, members},
    names::{self, Namespace},
    schema::{Property, wrapped},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    Request,
    Reply,
}

pub(super) struct Schemas<'a> {
    pub(super) spec: &'a Spec,
    names: Namespace,
    /// Both maps know a schema by its address in the spec.
    component_names: HashMap<*const Value, String>,
    lowered: HashMap<*const Value, Value>,
    definitions: Map<String, Value>,
    choices: HashMap<String, Choice>,
    pub(super) nullable: HashSet<(String, String)>,
}

impl<'a> Schemas<'a> {
    pub(super) fn new(spec: &'a Spec) -> Self {
        let mut names = Namespace::reserving(&[UPLOAD]);
        let component_names = members(&spec.document["components"]["schemas"])
            .map(|(name, schema)| (std::ptr::from_ref(schema), names.claim(names::pascal(name))))
            .collect();
        Self {
            spec,
            names,
            component_names,
            lowered: HashMap::new(),
            definitions: Map::new(),
            choices: HashMap::new(),
            nullable: HashSet::new(),
        }
    }

    /// Unions come first, so that typify boxes the field that closes a cycle and not a variant.
    pub(super) fn finish(self) -> (Map<String, Value>, HashMap<String, Choice>) {
        let is_union =
            |(name, _): &(String, Value)| matches!(self.choices.get(name), Some(Choice::Union(_)));
        let (unions, others): (Vec<_>, Vec<_>) = self.definitions.into_iter().partition(is_union);
        (unions.into_iter().chain(others).collect(), self.choices)
    }

    /// Lowers `schema` once. If it needs a name and has none, it is called `hint`.
    pub(super) fn lower(&mut self, schema: &'a Value, hint: &str, usage: Usage) -> Value {
        let schema = self.spec.resolve(schema);
        let address = std::ptr::from_ref(schema);
        if let Some(lowered) = self.lowered.get(&address) {
            return lowered.clone();
        }
        // A list or map that holds itself has no Rust type, and is untyped from there on.
        self.lowered.insert(address, json!({}));
        let hint = self
            .component_names
            .get(&address)
            .map_or(hint, String::as_str)
            .to_owned();
        let lowered = self.lower_new(schema, &hint, usage);
        self.lowered.insert(address, lowered.clone());
        lowered
    }

    fn lower_new(&mut self, schema: &'a Value, hint: &str, usage: Usage) -> Value {
        if let Some(inner) = wrapped(schema) {
            return self.lower(inner, hint, usage);
        }
        if let Some(alternatives) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
            return self.define(schema, hint, |this, name| {
                let (definition, union) = this.lower_union(schema, alternatives, name, usage);
                (definition, Some(Choice::Union(union)))
            });
        }
        let properties = self.spec.properties(schema);
        if !properties.is_empty() {
            return self.define(schema, hint, |this, name| {
                (this.lower_object(schema, &properties, name, usage), None)
            });
        }
        let values = enum_values(schema, &mut Namespace::reserving(&["Other"]));
        if !values.is_empty() {
            let variants: Vec<_> = values.iter().map(|value| &value.variant).collect();
            let definition = json!({ "type": "string", "enum": variants });
            return self.define(schema, hint, |_, _| {
                (definition, Some(Choice::Enum(values)))
            });
        }
        match schema["type"].as_str() {
            Some("string") if schema["format"] == "date-time" => {
                json!({ "type": "string", "format": "date-time" })
            }
            Some("string") => json!({ "type": "string" }),
            Some("array") => {
                let mut items = self.lower(&schema["items"], &format!("{hint}Item"), usage);
                // Where null is a declared element its position means something, so it is kept.
                if schema["items"]["nullable"] == true {
                    items = annotated(items, "nullable", true.into());
                }
                json!({ "type": "array", "items": items })
            }
            Some("object") => {
                json!({ "type": "object", "additionalProperties": self.lower_map_values(schema, hint, usage) })
            }
            _ => number_or_boolean(schema).unwrap_or_else(|| json!({})),
        }
    }

    /// Names `schema` before lowering its parts, which may refer back to it.
    fn define(
        &mut self,
        schema: &Value,
        hint: &str,
        lower: impl FnOnce(&mut Self, &str) -> (Value, Option<Choice>),
    ) -> Value {
        let address = std::ptr::from_ref(schema);
        let name = match self.component_names.get(&address) {
            Some(name) => name.clone(),
            None => self.names.claim(names::pascal(hint)),
        };
        self.lowered.insert(address, reference(&name));
        // Holds the place, so that an outer type stays ahead of its parts.
        self.definitions.insert(name.clone(), Value::Null);
        let (definition, choice) = lower(self, &name);
        self.definitions
            .insert(name.clone(), described(definition, schema));
        self.choices
            .extend(choice.map(|choice| (name.clone(), choice)));
        reference(&name)
    }

    fn lower_object(
        &mut self,
        schema: &'a Value,
        properties: &[Property<'a>],
        name: &str,
        usage: Usage,
    ) -> Value {
        let mut fields = Map::new();
        let mut required = Vec::new();
        for property in properties {
            let mut field =
                self.lower(property.schema, &format!("{name}_{}", property.name), usage);
            let is_collection = field["type"] == "array" || field["type"] == "object";
            let is_nullable = property.schema["nullable"] == true
                || self.spec.unwrap_schema(property.schema)["nullable"] == true;
            if is_nullable {
                self.nullable
                    .insert((name.to_owned(), property.name.to_owned()));
            }
            if property.required && (is_collection || !is_nullable) {
                required.push(property.name);
            } else if is_collection && usage == Usage::Request {
                // As an `Option`, an empty list can be sent and an unset one left out.
                field["nullable"] = true.into();
            }
            fields.insert(property.name.to_owned(), described(field, property.schema));
        }
        let unknown_fields = self.lower_map_values(schema, name, usage);
        json!({ "type": "object", "properties": fields, "required": required, "additionalProperties": unknown_fields })
    }

    /// Always a schema: under `true` or nothing, typify would drop unknown fields.
    fn lower_map_values(&mut self, schema: &'a Value, hint: &str, usage: Usage) -> Value {
        self.lower(
            &schema["additionalProperties"],
            &format!("{hint}Value"),
            usage,
        )
    }
}

pub(super) fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

pub(super) fn number_or_boolean(schema: &Value) -> Option<Value> {
    match schema["type"].as_str()? {
        "integer" => Some(json!({ "type": "integer", "format": "int64" })),
        "number" => Some(json!({ "type": "number", "format": "double" })),
        "boolean" => Some(json!({ "type": "boolean" })),
        _ => None,
    }
}

/// The values of an enum of strings; none for any other schema.
pub(super) fn enum_values(schema: &Value, variants: &mut Namespace) -> Vec<EnumValue> {
    let texts: indexmap::IndexSet<_> = elements(&schema["enum"])
        .filter_map(Value::as_str)
        .collect();
    texts
        .into_iter()
        .map(|text| {
            let variant =
                variants.claim(names::pascal(if text.is_empty() { "empty" } else { text }));
            EnumValue {
                variant,
                text: text.to_owned(),
            }
        })
        .collect()
}

fn described(lowered: Value, original: &Value) -> Value {
    match original["description"].as_str() {
        Some(description) => annotated(lowered, "description", docs::paragraph(description).into()),
        None => lowered,
    }
}

fn annotated(schema: Value, key: &str, value: Value) -> Value {
    let mut schema = if schema.get("$ref").is_some() {
        json!({ "allOf": [schema] })
    } else {
        schema
    };
    schema[key] = value;
    schema
}
