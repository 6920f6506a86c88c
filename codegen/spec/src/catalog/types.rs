//! The generated types under their Rust names, with their fields under the server's names.

use serde_json::{Map, Value, json};

use crate::{
    load::members,
    lower::{Choice, Lowered, UPLOAD},
};

pub(super) fn describe(lowered: &Lowered<'_>) -> Map<String, Value> {
    members(&lowered.document["components"]["schemas"])
        .filter(|(name, _)| *name != UPLOAD)
        .map(|(name, definition)| (name.clone(), describe_type(lowered, name, definition)))
        .collect()
}

fn describe_type(lowered: &Lowered<'_>, name: &str, definition: &Value) -> Value {
    let properties = members(&definition["properties"]);
    match lowered.choices.get(name) {
        Some(Choice::Enum(_)) => json!("enum"),
        Some(Choice::Union(_)) => {
            let variants: Vec<_> = properties.map(|(_, variant)| shape(variant)).collect();
            json!({ "union": variants })
        }
        None => {
            let field = |(key, schema): (&String, &Value)| {
                let nullable = lowered.nullable.contains(&(name.to_owned(), key.clone()));
                let field = json!({ "shape": shape(schema), "nullable": nullable });
                (key.clone(), field)
            };
            json!({ "object": properties.map(field).collect::<Map<_, _>>() })
        }
    }
}

fn shape(lowered: &Value) -> Value {
    if let Some(inner) = lowered["allOf"].get(0) {
        return shape(inner);
    }
    if let Some(reference) = lowered["$ref"].as_str() {
        return json!({ "named": reference.rsplit('/').next() });
    }
    match lowered["type"].as_str() {
        Some("array") => json!({ "list": shape(&lowered["items"]) }),
        Some("object") => json!({ "map": shape(&lowered["additionalProperties"]) }),
        Some("string") if lowered["format"] == "date-time" => json!("time"),
        Some(scalar) => json!(scalar),
        None => json!("any"),
    }
}
