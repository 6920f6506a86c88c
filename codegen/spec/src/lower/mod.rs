//! Rewrites a spec into the part of OpenAPI that progenitor turns into good Rust.
//!
//! Progenitor is asked for types, builders and setters. Where each value goes in the request is
//! left to the code that `emit` puts in `send`, so here every parameter is a query parameter,
//! every body is JSON or bytes, and every operation has one reply and a path of its own.

mod schemas;
mod unions;

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use crate::{Body, Operation, Parameter, Response, Spec, names};
use schemas::{Schemas, Usage};
pub(crate) use unions::{Union, UnionVariant};

/// The schema that stands for the runtime's `Upload`.
pub(crate) const UPLOAD: &str = "ForgelineUpload";

pub(crate) struct Lowered<'a> {
    pub(crate) document: Value,
    pub(crate) calls: Vec<Call<'a>>,
    /// By type name.
    pub(crate) choices: HashMap<String, Choice>,
    /// The type and the key of each field that the spec declares nullable.
    pub(crate) nullable: HashSet<(String, String)>,
}

/// One method of the client: an operation, or its raw twin.
pub(crate) struct Call<'a> {
    pub(crate) name: String,
    pub(crate) operation: &'a Operation,
    /// The operation's index in `OPERATIONS`.
    pub(crate) row: usize,
    /// The lowered schema of one item, if the operation is paged.
    pub(crate) item: Option<Value>,
}

/// A type that must stay open to what a newer server sends, which progenitor cannot express.
pub(crate) enum Choice {
    Enum(Vec<EnumValue>),
    Union(Union),
}

pub(crate) struct EnumValue {
    pub(crate) variant: String,
    pub(crate) text: String,
}

pub(crate) fn lower<'a>(spec: &'a Spec, operations: &'a [Operation]) -> Lowered<'a> {
    let mut schemas = Schemas::new(spec);
    // Requests go first, since a type that goes both ways must keep unset apart from empty.
    let bodies: Vec<_> = operations
        .iter()
        .map(|operation| lower_body(&mut schemas, operation))
        .collect();
    let mut paths = Map::new();
    let mut calls = Vec::new();
    for (row, (operation, body)) in operations.iter().zip(bodies).enumerate() {
        let (response, item) = lower_response(spec, &mut schemas, operation);
        let parameters: Vec<_> = operation
            .parameters
            .iter()
            .map(|parameter| lower_parameter(spec, parameter))
            .collect();
        let twin = operation
            .raw_twin()
            .map(|name| (name, Some(json_content(json!({})))));
        for (name, body) in [(operation.id.clone(), body)].into_iter().chain(twin) {
            let mut node = json!({ "operationId": name, "parameters": parameters, "responses": { "2XX": response } });
            if let Some(content) = body {
                node["requestBody"] = json!({ "content": content });
            }
            paths.insert(format!("/{name}"), json!({ "post": node }));
            calls.push(Call {
                name,
                operation,
                row,
                item: item.clone(),
            });
        }
    }
    let nullable = std::mem::take(&mut schemas.nullable);
    let (mut definitions, choices) = schemas.finish();
    definitions.insert(UPLOAD.to_owned(), json!({ "type": "string" }));
    let document = json!({
        "openapi": "3.0.3",
        "info": { "title": spec.service.name(), "version": "0" },
        "paths": paths,
        "components": { "schemas": definitions },
    });
    Lowered {
        document,
        calls,
        choices,
        nullable,
    }
}

fn lower_body<'a>(schemas: &mut Schemas<'a>, operation: &'a Operation) -> Option<Value> {
    match operation.body.as_ref()? {
        Body::Json { schema, .. } => {
            let name = names::pascal(&format!("{}_body", operation.id));
            Some(json_content(schemas.lower(schema, &name, Usage::Request)))
        }
        Body::Bytes { .. } => Some(bytes_content()),
        Body::Fields { .. } => None,
    }
}

/// Returns the response, and the schema of an item if it is a page.
fn lower_response<'a>(
    spec: &'a Spec,
    schemas: &mut Schemas<'a>,
    operation: &'a Operation,
) -> (Value, Option<Value>) {
    let (content, item) = match &operation.response {
        Response::Empty => (json!({}), None),
        Response::Stream => (bytes_content(), None),
        Response::Json(schema) => {
            let name = names::pascal(&format!("{}_response", operation.id));
            let content = json_content(schemas.lower(schema, &name, Usage::Reply));
            let item = operation
                .paging
                .as_ref()
                .and_then(|paging| paging.item_schema(spec, schema));
            (
                content,
                item.map(|item| schemas.lower(item, &name, Usage::Reply)),
            )
        }
    };
    (json!({ "description": "", "content": content }), item)
}

fn lower_parameter(spec: &Spec, parameter: &Parameter) -> Value {
    let schema = spec.unwrap_schema(&parameter.schema);
    let schema = match schema["type"].as_str() {
        Some("array") => {
            json!({ "type": "array", "items": argument(spec.unwrap_schema(&schema["items"])) })
        }
        _ => argument(schema),
    };
    json!({ "name": parameter.setter, "in": "query", "required": parameter.required, "schema": schema })
}

/// Enums and dates are plain text here, so a setter takes any value that the server does.
fn argument(schema: &Value) -> Value {
    if schema["format"] == "binary" {
        return schemas::reference(UPLOAD);
    }
    schemas::number_or_boolean(schema).unwrap_or_else(|| json!({ "type": "string" }))
}

fn json_content(schema: Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}

fn bytes_content() -> Value {
    json!({ "application/octet-stream": { "schema": { "type": "string", "format": "binary" } } })
}
