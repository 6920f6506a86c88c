//! The description of a client that the registry's macro checks tools against.

mod types;

use serde_json::{Map, Value, json};

use crate::{Body, Operation, Place, Response, Spec, lower::lower};

pub(crate) fn describe(spec: &Spec, operations: &[Operation]) -> Value {
    let types = types::describe(&lower(spec, operations));
    let operations: Map<_, _> = operations
        .iter()
        .map(|operation| (operation.id.clone(), describe_operation(operation)))
        .collect();
    let schemas = spec.document["components"]["schemas"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    json!({ "operations": operations, "schemas": schemas, "types": types })
}

fn describe_operation(operation: &Operation) -> Value {
    let parameters: Vec<_> = operation
        .parameters
        .iter()
        .filter_map(|parameter| {
            let place = match parameter.place {
                Place::Path | Place::FilePath => "path",
                Place::Query | Place::JoinedQuery => "query",
                Place::Header => "header",
                Place::Form | Place::Multipart => return None,
            };
            Some(json!({
                "name": parameter.name,
                "in": place,
                "setter": parameter.setter,
                "required": parameter.required,
                "schema": parameter.schema,
            }))
        })
        .collect();
    let body = operation.body.as_ref().map(|body| {
        let (Body::Json { schema, required }
        | Body::Fields { schema, required }
        | Body::Bytes {
            schema, required, ..
        }) = body;
        json!({ "required": required, "json": matches!(body, Body::Json { .. }), "raw_twin": operation.raw_twin(), "schema": schema })
    });
    let response = match &operation.response {
        Response::Json(schema) => {
            json!({ "kind": "json", "schema": schema, "etag": operation.has_etag })
        }
        Response::Stream => json!({ "kind": "stream", "schema": null }),
        Response::Empty => json!({ "kind": "empty", "schema": null }),
    };
    json!({
        "method": operation.method,
        "path": operation.path,
        "accept": operation.accept,
        "effect": operation.effect,
        "least_role": operation.least_role,
        "source": operation.source,
        "parameters": parameters,
        "body": body,
        "response": response,
    })
}
