//! One form for the many ways in which OpenAPI and JSON Schema say the same thing.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::json::{elements, entries, follow, strings};

/// Far above real chains of `$ref` and `allOf`; it stops one that loops.
const MAX_HOPS: usize = 32;

pub const LOWER_BOUNDS: [&str; 4] = ["minimum", "exclusiveMinimum", "minLength", "minItems"];
pub const UPPER_BOUNDS: [&str; 4] = ["maximum", "exclusiveMaximum", "maxLength", "maxItems"];
const OTHER_KEYWORDS: [&str; 4] = ["format", "pattern", "default", "deprecated"];

/// A schema with its references followed and its `allOf` merged, one level deep.
#[derive(Default)]
pub struct Shape<'a> {
    /// The name that it was referred to by.
    pub name: Option<&'a str>,
    /// Empty when any type will do. Never holds `null`.
    pub types: BTreeSet<&'a str>,
    pub nullable: bool,
    /// The listed values, as JSON; empty when any will do.
    pub values: BTreeSet<String>,
    pub keywords: BTreeMap<&'a str, &'a Value>,
    pub properties: BTreeMap<&'a str, &'a Value>,
    pub required: BTreeSet<&'a str>,
    pub items: Option<&'a Value>,
    pub map_values: Option<&'a Value>,
    pub closed: bool,
    /// A union's members, by a key that survives reordering.
    pub variants: BTreeMap<String, &'a Value>,
}

impl<'a> Shape<'a> {
    pub fn of(document: &'a Value, schema: &'a Value) -> Result<Self> {
        Self::within(document, schema, MAX_HOPS)
    }

    fn within(document: &'a Value, schema: &'a Value, hops: usize) -> Result<Self> {
        let mut shape = Self::default();
        shape.absorb(document, schema, hops)?;
        Ok(shape)
    }

    fn absorb(&mut self, document: &'a Value, schema: &'a Value, hops: usize) -> Result<()> {
        ensure!(hops > 0, "a schema is defined as itself");
        if let Some(reference) = schema["$ref"].as_str() {
            self.name = self.name.or(reference.rsplit('/').next());
            self.absorb(document, follow(document, schema)?, hops - 1)?;
        }
        let name = self.name;
        for part in elements(&schema["allOf"]) {
            self.absorb(document, part, hops - 1)?;
        }
        if elements(&schema["allOf"]).count() > 1 {
            // A merger is not any one of its parts.
            self.name = name;
        }
        self.absorb_union(document, schema, hops - 1)?;
        self.types
            .extend(strings(&schema["type"]).chain(schema["type"].as_str()));
        self.nullable |= self.types.remove("null") || schema["nullable"] == true;
        let values = elements(&schema["enum"]).chain(schema.get("const"));
        self.values.extend(
            values
                .filter(|value| !value.is_null())
                .map(Value::to_string),
        );
        for keyword in [LOWER_BOUNDS, UPPER_BOUNDS, OTHER_KEYWORDS].as_flattened() {
            self.keywords
                .extend(schema.get(keyword).map(|value| (*keyword, value)));
        }
        let properties = entries(&schema["properties"]);
        self.properties
            .extend(properties.map(|(name, schema)| (name.as_str(), schema)));
        self.required.extend(strings(&schema["required"]));
        self.items = schema.get("items").or(self.items);
        match schema.get("additionalProperties") {
            Some(Value::Bool(open)) => self.closed = !open,
            other => self.map_values = other.or(self.map_values),
        }
        Ok(())
    }

    fn absorb_union(&mut self, document: &'a Value, schema: &'a Value, hops: usize) -> Result<()> {
        let (nulls, members): (Vec<_>, Vec<_>) = elements(&schema["oneOf"])
            .chain(elements(&schema["anyOf"]))
            .partition(|member| member["type"] == "null");
        self.nullable |= !nulls.is_empty();
        if let [only] = members.as_slice() {
            return self.absorb(document, only, hops);
        }
        let shapes = members
            .iter()
            .map(|member| Self::within(document, member, hops))
            .collect::<Result<Vec<_>>>()?;
        let is_enum = shapes.iter().all(|shape| !shape.values.is_empty());
        for (member, shape) in members.into_iter().zip(shapes) {
            self.types.extend(&shape.types);
            if is_enum {
                self.values.extend(shape.values);
                continue;
            }
            let mut key = shape.variant_key();
            while self.variants.contains_key(&key) {
                key.push('\'');
            }
            self.variants.insert(key, member);
        }
        Ok(())
    }

    fn variant_key(&self) -> String {
        let tag = self
            .properties
            .values()
            .find_map(|property| property["const"].as_str());
        self.name
            .or(tag)
            .map_or_else(|| self.type_names(), str::to_owned)
    }

    pub fn type_names(&self) -> String {
        match self.types.iter().copied().collect::<Vec<_>>().as_slice() {
            [] => "anything".to_owned(),
            types => types.join(" or "),
        }
    }

    /// Whether every type of `other` is also allowed here.
    pub fn covers_types_of(&self, other: &Self) -> bool {
        let allows = |name: &&str| {
            self.types.contains(name) || (*name == "integer" && self.types.contains("number"))
        };
        self.types.is_empty() || (!other.types.is_empty() && other.types.iter().all(allows))
    }
}
