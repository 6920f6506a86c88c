use super::Code;

/// Generates `schemas`, of which `Thing` is a reply and, if `is_sent`, also a request's body.
fn types(is_sent: bool, schemas: &str) -> Code {
    let content = "content: {application/json: {schema: {$ref: '#/components/schemas/Thing'}}}";
    let body = if is_sent {
        format!("requestBody: {{{content}}},")
    } else {
        String::new()
    };
    let schemas = schemas.replace('@', "#/components/schemas/");
    Code::of(&format!(
        "paths:\n  /thing:\n    put: {{operationId: put_thing, {body} responses: {{'200': {{description: a, {content}}}}}}}\ncomponents:\n  schemas: {{{schemas}}}\n"
    ))
}

const LISTS: &str = "Thing: {required: [all], properties: {all: {$ref: '@Names'}, inner: {properties: {some: {$ref: '@Names'}}}}},
    Names: {type: array, items: {type: string}}";

#[test]
fn a_list_in_a_reply_is_a_plain_vec_that_takes_null() {
    let code = types(false, LISTS);
    code.assert_has(r#"#[serde(deserialize_with = "without_nulls")] pub all: Vec<String>"#);
    code.assert_has(
        r#"#[serde(default, deserialize_with = "without_nulls")] pub some: Vec<String>"#,
    );
}

#[test]
fn a_list_at_any_depth_of_a_request_can_be_unset() {
    types(true, LISTS).assert_has(r#"#[serde(skip_serializing_if = "Option::is_none", default, deserialize_with = "without_nulls")] pub some: Option<Vec<String>>"#);
}

#[test]
fn elements_that_may_be_null_keep_their_places() {
    types(false, "Thing: {properties: {files: {type: array, items: {nullable: true, allOf: [{$ref: '@Thing'}]}}}}")
        .assert_has(r#"deserialize_with = "crate::lenient::null_as_default")] pub files: Vec<Option<Thing>>"#);
}

#[test]
fn unset_is_never_written_as_null() {
    let code = types(
        true,
        "Thing: {required: [note], properties: {note: {type: string, nullable: true}, parent: {$ref: '@Thing'}}}",
    );
    code.assert_has(r#"skip_serializing_if = "Option::is_none")] pub note: Option<String>"#);
    code.assert_has(r#"skip_serializing_if = "Option::is_none")] pub parent: Option<Box<Thing>>"#);
}

#[test]
fn unknown_fields_are_kept_whatever_the_spec_says_of_them() {
    for rest in [
        "",
        ", additionalProperties: true",
        ", additionalProperties: false",
    ] {
        types(
            false,
            &format!("Thing: {{properties: {{a: {{type: boolean}}}}{rest}}}"),
        )
        .assert_has("#[serde(flatten)] pub extra: Map<String, Value>");
    }
}

#[test]
fn constraints_and_defaults_are_left_to_the_server() {
    let code = types(
        true,
        "Thing: {properties: {size: {type: integer, format: uint8, minimum: 1, default: 5}, mail: {type: string, format: email, pattern: '.+'}}}",
    );
    code.assert_has("pub size: Option<i64>");
    code.assert_has("pub mail: Option<String>");
}

#[test]
fn names_that_recase_alike_stay_apart() {
    let code = types(
        false,
        "Thing: {properties: {_links: {type: integer}, links: {type: boolean}, extra: {type: string, enum: [a-b, a_b, other, '', '+1', self]}}}",
    );
    code.assert_has(
        r#"rename = "_links", skip_serializing_if = "Option::is_none")] pub links: Option<i64>"#,
    );
    code.assert_has(r#"rename = "links")] pub links_: Option<bool>"#);
    code.assert_has("#[serde(flatten)] pub extra_:");
    code.assert_has(r#"{ Ab = "a-b", Ab2 = "a_b", Other2 = "other", Empty = "", X1 = "+1", SelfValue = "self" }"#);
}

#[test]
fn a_tagged_union_finds_its_tags_and_boxes_only_the_way_back() {
    let code = types(
        false,
        "Thing: {oneOf: [{$ref: '@Cat'}, {$ref: '@Dog'}, {$ref: '@Eel'}], discriminator: {propertyName: kind, mapping: {tom: '@Cat', kitten: Cat}}},
         Cat: {allOf: [{$ref: '@Thing'}, {properties: {friend: {$ref: '@Thing'}}}]},
         Dog: {properties: {kind: {type: string, enum: [hound]}}},
         Eel: {properties: {kind: {type: string}}}",
    );
    code.assert_has(
        r#"Thing, "kind", { "tom" => Cat, "kitten" => Cat, "hound" => Hound, "Eel" => Eel }"#,
    );
    code.assert_has("Cat(Cat)");
    code.assert_has("Other(Value)");
    code.assert_has("pub friend: Option<Box<Thing>>");
}

#[test]
fn a_union_of_scalars_is_open_and_one_of_untagged_objects_is_not() {
    let scalars = types(
        false,
        "Thing: {oneOf: [{type: integer}, {type: string, enum: [never]}]}",
    );
    scalars.assert_has(r#"#[serde(rename = "never")] Never, #[serde(untagged)] Integer(i64)"#);
    scalars.assert_has("Other(Value)");
    let objects = types(
        false,
        "Thing: {anyOf: [{type: array, items: {type: string}}, {properties: {a: {type: string}}}]}",
    );
    objects.assert_has("enum Thing { #[serde(untagged)] List(Vec<String>), #[serde(untagged)] Object(ThingObject) }");
}

#[test]
fn all_of_merges_fields_and_what_they_require() {
    let code = types(
        false,
        "Thing: {allOf: [{$ref: '@Base'}, {required: [id], properties: {more: {type: number}}}]}, Base: {properties: {id: {type: integer}}}",
    );
    code.assert_has("pub id: i64");
    code.assert_has("pub more: Option<f64>");
}

#[test]
fn schemas_that_hold_only_themselves_do_not_loop() {
    types(false, "Thing: {type: array, items: {$ref: '@Thing'}}")
        .assert_has("Sending<'a, Vec<Value>>");
    types(
        false,
        "Thing: {allOf: [{$ref: '@Thing'}, {$ref: '@Thing'}, {$ref: '@Thing'}, {$ref: '@Thing'}]}",
    )
    .assert_has("Sending<'a, Value>");
}

#[test]
fn a_date_keeps_its_offset() {
    types(
        false,
        "Thing: {properties: {at: {type: string, format: date-time}}}",
    )
    .assert_has("pub at: Option<::chrono::DateTime<::chrono::FixedOffset>>");
}
