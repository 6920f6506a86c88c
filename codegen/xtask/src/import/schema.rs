//! Schemas: the shape of a value, without Go's annotations.

use anyhow::{Result, bail};
use serde_json::{Map, Value, json};

use super::{Importer, copy};
use crate::json::{follow, sorted_entries};

/// Formats that choose a type. The server breaks the others: an `email` can be empty.
const FORMATS: [&str; 8] = [
    "binary",
    "date",
    "date-time",
    "double",
    "float",
    "int32",
    "int64",
    "uint64",
];

impl Importer<'_> {
    pub(super) fn schema(&self, schema: &Value) -> Result<Value> {
        let mut converted = self.shape(schema)?;
        if !converted.contains_key("$ref") {
            self.copy_prose(schema, &mut converted, &["description", "example"]);
        }
        Ok(converted.into())
    }

    /// Also reads a parameter or header, where Swagger writes the schema's keys among its own.
    ///
    /// Defaults and bounds are left to the server: a generated type would send a default that
    /// nobody set, and invent one for a field that a reply lacks.
    pub(super) fn shape(&self, schema: &Value) -> Result<Map<String, Value>> {
        let mut shape = Map::new();
        if let Some(reference) = schema["$ref"].as_str() {
            follow(self.swagger, schema)?;
            let moved = reference.replace("#/definitions/", "#/components/schemas/");
            shape.insert("$ref".into(), moved.into());
            return Ok(shape);
        }
        if schema.get("allOf").is_some() {
            bail!("`allOf` is new to this document; teach it to the importer");
        }
        copy(schema, &mut shape, &["type"]);
        if schema["type"] == "file" {
            shape.insert("type".into(), "string".into());
            shape.insert("format".into(), "binary".into());
        }
        if FORMATS.iter().any(|format| schema["format"] == *format) {
            copy(schema, &mut shape, &["format"]);
        }
        copy(schema, &mut shape, &["enum"]);
        if schema["x-deprecated"] == true {
            shape.insert("deprecated".into(), true.into());
        }
        if schema["required"].is_array() {
            copy(schema, &mut shape, &["required"]);
        }
        if schema["properties"].is_object() {
            let mut properties = Map::new();
            for (name, property) in sorted_entries(&schema["properties"]) {
                properties.insert(name.clone(), self.schema(property)?);
            }
            shape.insert("properties".into(), properties.into());
        } else if schema["type"] == "object" {
            shape.insert("additionalProperties".into(), json!({}));
        }
        for key in ["items", "additionalProperties"] {
            if schema[key].is_object() {
                shape.insert(key.into(), self.schema(&schema[key])?);
            }
        }
        Ok(shape)
    }
}
