//! Reads schemas through `$ref` and `allOf`.

use std::collections::HashSet;

use serde_json::Value;

use crate::{
    Spec,
    load::{elements, members},
};

/// More wrappers around one schema than this are taken for loops.
const MAX_WRAPPERS: usize = 16;

pub(crate) struct Property<'a> {
    pub(crate) name: &'a str,
    pub(crate) schema: &'a Value,
    pub(crate) required: bool,
}

impl Spec {
    /// The properties of an object with those of its `allOf` parts, where the last definition wins.
    pub(crate) fn properties<'a>(&'a self, schema: &'a Value) -> Vec<Property<'a>> {
        let mut parts = Vec::new();
        self.collect_parts(schema, &mut HashSet::new(), &mut parts);
        let definitions: indexmap::IndexMap<_, _> = parts
            .iter()
            .flat_map(|part| members(&part["properties"]))
            .collect();
        let required: Vec<_> = parts
            .iter()
            .flat_map(|part| elements(&part["required"]))
            .filter_map(Value::as_str)
            .collect();
        definitions
            .into_iter()
            .map(|(name, schema)| Property {
                name,
                schema,
                required: required.contains(&name.as_str()),
            })
            .collect()
    }

    /// `seen` ends loops, and keeps a shared base from overriding a part that refined it.
    fn collect_parts<'a>(
        &'a self,
        schema: &'a Value,
        seen: &mut HashSet<*const Value>,
        parts: &mut Vec<&'a Value>,
    ) {
        let schema = self.resolve(schema);
        if seen.insert(schema) {
            for part in elements(&schema["allOf"]) {
                self.collect_parts(part, seen, parts);
            }
            parts.push(schema);
        }
    }

    /// Follows references and wrappers to the schema that says what a value is.
    pub(crate) fn unwrap_schema<'a>(&'a self, schema: &'a Value) -> &'a Value {
        let mut schema = self.resolve(schema);
        for _ in 0..MAX_WRAPPERS {
            schema = self.resolve(wrapped(schema).unwrap_or(schema));
        }
        schema
    }
}

/// What `{allOf: [X]}` wraps. OpenAPI 3.0 needs that form to put anything beside a `$ref`.
pub(crate) fn wrapped(schema: &Value) -> Option<&Value> {
    match schema["allOf"].as_array()?.as_slice() {
        [only] if schema.get("properties").is_none() && schema.get("required").is_none() => {
            Some(only)
        }
        _ => None,
    }
}
