//! Every recorded body against the bundled spec, by an independent validator.

use forgeline_sdk::{Service, gocd};
use serde_json::{Map, Value, json};

use super::matching::operation_of;
use super::{assert_none, exchanges, is_among, succeeded};

const OUTSIDE_THE_SPEC: &[&str] = &[
    // An artifact whose name ends in `.json` looks like a folder's listing.
    "artifacts/get-json-file",
    // The server also takes one string for a list; the spec offers the list alone.
    "agents/update-comma-separated",
];

#[test]
fn every_recorded_body_fits_the_spec() {
    let spec: Value = serde_json::from_str(gocd::SPEC).unwrap();
    let mut schemas = Map::new();
    let mut bodies = Vec::new();
    let mut problems = Vec::new();
    for exchange in exchanges(Service::Gocd) {
        let Some(operation) = operation_of(Service::Gocd, exchange) else {
            continue;
        };
        if is_among(exchange, OUTSIDE_THE_SPEC) {
            continue;
        }
        let declared = &spec["paths"][operation.path][operation.method.to_lowercase()];
        let status = exchange.response.status.to_string();
        let response = match declared["responses"].get(&status) {
            Some(response) => response,
            None if succeeded(exchange) => &Value::Null,
            None => &declared["responses"]["default"],
        };
        if response.is_null() {
            problems.push(format!(
                "{}: {} does not declare {status}",
                exchange.id, operation.id
            ));
        }
        let accepted = exchange
            .request
            .body
            .json
            .as_ref()
            .filter(|_| succeeded(exchange));
        let parts = [
            ("request", &declared["requestBody"], accepted),
            (
                status.as_str(),
                response,
                exchange.response.body.json.as_ref(),
            ),
        ];
        for (part, declared, body) in parts {
            let Some(body) = body else { continue };
            let key = format!("{} {part}", operation.id);
            match schema_of(&spec, declared) {
                Some(schema) => {
                    schemas.entry(&key).or_insert_with(|| schema.clone());
                    bodies.push((&exchange.id, json!({ key: body })));
                }
                None => problems.push(format!("{}: {key} declares no body", exchange.id)),
            }
        }
    }

    // One schema with a property for each kind of body compiles the shared components once.
    let mut schema = json!({ "properties": schemas, "components": spec["components"] });
    spell_out_nullable(&mut schema);
    let validator = jsonschema::draft4::new(&schema).unwrap();
    for (id, body) in &bodies {
        let errors = validator.iter_errors(body);
        problems.extend(errors.map(|error| {
            format!(
                "{id}: {}: {:.200}",
                error.instance_path(),
                error.to_string()
            )
        }));
    }
    assert_none(&problems);
    assert!(
        bodies.len() > 1400,
        "only {} bodies were checked",
        bodies.len()
    );
}

fn schema_of<'a>(spec: &'a Value, declared: &'a Value) -> Option<&'a Value> {
    let declared = match declared["$ref"].as_str() {
        Some(reference) => spec.pointer(reference.strip_prefix('#')?)?,
        None => declared,
    };
    declared["content"]
        .as_object()?
        .values()
        .next()?
        .get("schema")
}

/// `nullable` is OpenAPI's own; JSON Schema says it with a union.
fn spell_out_nullable(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(spell_out_nullable),
        Value::Object(fields) => fields.values_mut().for_each(spell_out_nullable),
        _ => {}
    }
    if schema.get("nullable") == Some(&Value::Bool(true)) {
        *schema = json!({ "anyOf": [{ "type": "null" }, schema.take()] });
    }
}
