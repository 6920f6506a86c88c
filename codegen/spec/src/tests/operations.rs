use serde_json::json;

use super::{Code, spec};
use crate::{catalog, docs};

/// A spec of one operation, `POST /things`, with `rest` as its other keys.
fn operation(rest: &str) -> String {
    format!("paths:\n  /things:\n    post: {{operationId: doThing, {rest}}}\n")
}

fn mistake(yaml: &str) -> String {
    spec(yaml).operations().unwrap_err().to_string()
}

#[test]
fn differing_successes_and_failures_give_the_first_body() {
    let code = Code::of(&operation(
        "responses: {
           '204': {description: a},
           '202': {description: b, content: {text/plain: {schema: {type: string}}}},
           '201': {description: c, content: {application/vnd.x.v2+json: {schema: {type: integer}}}},
           '404': {description: d, content: {application/json: {schema: {type: boolean}}}},
           default: {description: e, content: {text/html: {}}}}",
    ));
    code.assert_has("fn send(self) -> Sending<'a, i64>");
    code.assert_has(r#"accept: "application/vnd.x.v2+json""#);
}

#[test]
fn replies_that_are_not_typed_json_are_streams_or_values() {
    for (content, reply) in [
        ("{application/zip: {}}", "ByteStream"),
        (
            "{application/x-ndjson: {schema: {type: string}}}",
            "ByteStream",
        ),
        (
            "{application/json: {schema: {type: string, format: binary}}}",
            "ByteStream",
        ),
        ("{text/plain: {}, application/json: {}}", "Value"),
        ("{}", "()"),
    ] {
        Code::of(&operation(&format!(
            "responses: {{'200': {{description: a, content: {content}}}}}"
        )))
        .assert_has(&format!("Sending<'a, {reply}>"));
    }
}

#[test]
fn form_and_multipart_fields_are_setters() {
    let schema = "{schema: {type: object, required: [body], properties: {body: {type: string}, 'files[]': {type: array, items: {type: string, format: binary}}}}}";
    let code = Code::of(&operation(&format!(
        "requestBody: {{content: {{multipart/form-data: {schema}}}}}"
    )));
    code.assert_has("files: Result<Option<Vec<Upload>>, String>");
    code.assert_has(r#".argument(Place::Multipart, "files[]", self.files)"#);
    code.assert_has(r#".argument(Place::Multipart, "body", self.body2)"#);
    Code::of(&operation(&format!(
        "requestBody: {{content: {{application/x-www-form-urlencoded: {schema}}}}}"
    )))
    .assert_has(r#".argument(Place::Form, "body", self.body2)"#);
}

#[test]
fn any_other_body_is_bytes_of_its_own_type() {
    Code::of(&operation(
        "requestBody: {required: true, content: {application/xml: {}}}",
    ))
    .assert_has(r#".bytes("application/xml", self.body).require_body(true)"#);
}

#[test]
fn only_a_json_write_with_an_effect_has_a_raw_twin_and_shares_its_row() {
    let body = "requestBody: {content: {application/json: {schema: {type: array, items: {type: string}}}}}";
    assert!(!Code::of(&operation(body)).has("do_thing_raw"));
    let code = Code::of(&operation(&format!("x-effect: act, {body}")));
    code.assert_has("struct DoThing<'a> { client: &'a super::Client, body: Option<Vec<String>> }");
    code.assert_has("struct DoThingRaw<'a> { client: &'a super::Client, body: Option<Value> }");
    assert_eq!(code.0.matches("OPERATIONS[0]").count(), 2);
    let named = Code::of(&operation(&format!(
        "x-effect: act, x-raw-twin: do_json, {body}"
    )));
    assert!(named.has("DoJson") && !named.has("DoThingRaw"));
}

const FILE: &str = "\
paths:
  /files/{file-path}:
    parameters:
      - {name: file-path, in: path, x-file-path: true, schema: {type: string}}
      - {name: type, in: query, schema: {type: integer}}
    delete:
      operationId: deleteFile
      x-effect: delete
      parameters:
        - {name: X-GoCD-Confirm, in: header, required: true, schema: {type: string}}
        - {name: type, in: query, explode: false, schema: {type: array, items: {type: string, enum: [a]}}}
      requestBody: {required: true, content: {application/json: {schema: {type: boolean}}}}
";

#[test]
fn each_argument_knows_its_place_and_a_delete_keeps_its_body() {
    Code::of(FILE).assert_has(
        r#"Call::new(&super::OPERATIONS[0])
            .argument(Place::FilePath, "file-path", self.file_path)
            .argument(Place::JoinedQuery, "type", self.type_)
            .json(self.body).require_body(true)"#,
    );
}

#[test]
fn the_catalog_names_setters_and_leaves_out_the_confirm_header() {
    let spec = spec(FILE);
    let catalog = catalog::describe(&spec, &spec.operations().unwrap());
    let entry = &catalog["operations"]["delete_file"];
    let setters: Vec<_> = entry["parameters"]
        .as_array()
        .unwrap()
        .iter()
        .map(|parameter| {
            (
                &parameter["setter"],
                &parameter["in"],
                &parameter["required"],
            )
        })
        .collect();
    assert_eq!(
        json!(setters),
        json!([["file_path", "path", true], ["type_", "query", false]])
    );
    assert_eq!(entry["effect"], "delete");
    assert_eq!(
        entry["body"],
        json!({"required": true, "json": true, "raw_twin": "delete_file_raw", "schema": {"type": "boolean"}})
    );
    assert_eq!(entry["response"]["kind"], "empty");
}

#[test]
fn an_operation_that_cannot_be_generated_is_an_error_at_its_line() {
    for (from, to, expected) in [
        (
            "x-effect: delete",
            "x-effect: remove",
            "area.yaml:8: correct `x-effect`: unknown variant `remove`",
        ),
        (
            "operationId: deleteFile",
            "summary: a",
            "area.yaml:6: the operation has no name",
        ),
        (
            "{file-path}:",
            "{path}:",
            "area.yaml:9: `file-path` must be both",
        ),
        (
            "in: header",
            "in: cookie",
            "area.yaml:9: parameter `X-GoCD-Confirm` cannot be sent",
        ),
        (
            "x-effect: delete",
            "x-paging: {style: cursor, items: runs}",
            "area.yaml:8: the reply has no list at `runs`",
        ),
        (
            "    delete:",
            "    DELETE:",
            "area.yaml:6: `DELETE` is not a method",
        ),
    ] {
        let error = mistake(&FILE.replace(from, to));
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn names_that_would_collide_in_rust_are_refused() {
    for id in ["delete_file", "delete_file_raw"] {
        let error = mistake(&format!(
            "{FILE}  /other:\n    get: {{operationId: {id}}}\n"
        ));
        assert!(
            error.starts_with("area.yaml:14: the operation at area.yaml:7 is also called"),
            "{error}"
        );
    }
}

#[test]
fn prose_cannot_become_a_link_html_or_a_doctest() {
    assert_eq!(
        docs::paragraph("See [x] or <b>\n\n    at https://a.test `a[0]` `open"),
        r"See \[x\] or \<b\> at `https://a.test` `a[0]` open"
    );
    assert_eq!(docs::paragraph("```\nrun()\n```"), "` run() `");
}
