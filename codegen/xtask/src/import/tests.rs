use serde_json::{Value, json};

use super::convert;

fn swagger(operation: Value) -> Value {
    json!({
        "swagger": "2.0",
        "info": {"title": "Forgejo API", "version": "11.0.1", "description": "PROSE"},
        "basePath": "/forge/api/v1",
        "paths": {"/things": {"post": operation}},
        "responses": {
            "Things": {"description": "PROSE", "schema": {"$ref": "#/definitions/Things"}},
            "notFound": {"description": "PROSE"},
        },
        "definitions": {"Things": {"type": "object", "description": "PROSE", "properties": {
            "ok": {"type": "boolean", "default": false, "x-go-name": "OK"},
            "description": {"type": "string", "format": "email", "description": "PROSE"},
            "data": {"type": "array", "items": {"type": "integer", "format": "int64"}},
        }}},
    })
}

fn search() -> Value {
    json!({
        "operationId": "searchOAuth2Things",
        "summary": "PROSE",
        "parameters": [
            {"name": "page", "in": "query", "type": "integer", "description": "PROSE"},
            {"name": "limit", "in": "query", "type": "integer", "minimum": 1},
        ],
        "responses": {"404": {"$ref": "#/responses/notFound"}, "200": {"$ref": "#/responses/Things"}},
    })
}

fn imported(operation: Value) -> Value {
    convert(&swagger(operation), false).unwrap()["paths"]["/api/v1/things"]["post"].take()
}

#[test]
fn an_operation_keeps_its_facts() {
    let things = json!({"schema": {"$ref": "#/components/schemas/Things"}});
    let expected = json!({
        "operationId": "search_oauth2_things",
        "x-paging": {"style": "page", "size": "limit", "items": "data"},
        "parameters": [
            {"name": "page", "in": "query", "schema": {"type": "integer"}},
            {"name": "limit", "in": "query", "schema": {"type": "integer"}},
        ],
        "responses": {
            "200": {"description": "Success.", "content": {"application/json": things}},
            "404": {"$ref": "#/components/responses/notFound"},
        },
    });
    assert_eq!(imported(search()), expected);
}

#[test]
fn prose_is_kept_only_on_request() {
    let plain = convert(&swagger(search()), false).unwrap();
    assert!(!plain.to_string().contains("PROSE"));
    let properties = &plain["components"]["schemas"]["Things"]["properties"];
    assert_eq!(properties["description"], json!({"type": "string"}));
    assert_eq!(properties["ok"], json!({"type": "boolean"}));
    let full = convert(&swagger(search()), true).unwrap();
    assert_eq!(full.to_string().matches("PROSE").count(), 6);
}

#[test]
fn the_order_of_the_input_does_not_matter() {
    let mut sorted = swagger(search());
    sorted.sort_all_objects();
    let text = |swagger: &Value| convert(swagger, false).unwrap().to_string();
    assert_eq!(text(&sorted), text(&swagger(search())));
}

#[test]
fn uploads_and_downloads_are_binary() {
    let operation = imported(json!({
        "operationId": "pack",
        "consumes": ["multipart/form-data"],
        "produces": ["application/zip"],
        "parameters": [{"name": "attachment", "in": "formData", "type": "file", "required": true}],
        "responses": {"200": {"description": "PROSE"}},
    }));
    let binary = json!({"type": "string", "format": "binary"});
    assert_eq!(
        operation["requestBody"]["content"]["multipart/form-data"]["schema"],
        json!({"type": "object", "properties": {"attachment": binary}, "required": ["attachment"]})
    );
    assert_eq!(
        operation["responses"]["200"]["content"]["application/zip"]["schema"],
        binary
    );
}

#[test]
fn a_bad_document_is_refused_with_its_cause() {
    let refusal = |swagger: Value| format!("{:#}", convert(&swagger, false).unwrap_err());
    assert!(refusal(json!({"openapi": "3.0.3"})).contains("not a Swagger 2.0 document"));
    assert!(refusal(json!([])).contains("not a Swagger 2.0 document"));
    assert_eq!(
        refusal(swagger(
            json!({"operationId": "a", "responses": {"200": {"$ref": "#/gone"}}})
        )),
        "POST /things: `#/gone` refers to nothing"
    );
    let mut twice = swagger(search());
    twice["paths"]["/things"]["put"] = search();
    assert!(refusal(twice).contains("also called search_oauth2_things"));
}

#[test]
fn an_element_that_is_named_like_its_list_gets_a_name_of_its_own() {
    let mut document = swagger(search());
    document["paths"]["/things/{thingId}"]["post"] = search();
    let spec = convert(&document, false).unwrap();
    assert_eq!(
        spec["paths"]["/api/v1/things/{thingId}"]["post"]["operationId"],
        "search_oauth2_things_by_thing_id"
    );
}
