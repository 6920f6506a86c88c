//! Input and output schemas, in the subset of JSON Schema that every host takes: one `type` a
//! node, and no references, combinators or null unions.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use crate::{
    context::Context,
    failure::Result,
    model::{Field, Input, Kind, Output, Scalar, Select, Tier, Tool},
};

type Object = Map<String, Value>;

pub(crate) fn input(tool: &Tool, tier: Tier, closed: bool) -> Object {
    let mut schema = of_inputs(tool.inputs_in(tier), closed);
    for input in tool.inputs_in(tier) {
        if let Some(alias) = input.alias {
            let own = schema["properties"][input.name].clone();
            let same = json!({ "type": own["type"], "description": format!("= {alias}") });
            schema["properties"][input.name] = same;
            schema["properties"][alias] = own;
        }
    }
    let required = (tool.inputs_in(tier)).filter(|input| tool.insists_on(input));
    schema["required"] = required.map(|input| input.name).collect();
    if let Some(limit) = tool.paging.and_then(|paging| paging.limit) {
        schema["properties"]["limit"]["default"] = limit.into();
    }
    let mut schema = rmcp::model::object(schema);
    schema.retain(|key, value| key != "required" || *value != json!([]));
    schema
}

fn of_inputs<'a>(inputs: impl Iterator<Item = &'a Input>, closed: bool) -> Value {
    let mut schema = object(inputs.map(|input| {
        let mut schema = of_kind(&input.kind, closed);
        schema["description"] = input.description.into();
        if let Some(default) = input
            .default
            .and_then(|json| serde_json::from_str(json).ok())
        {
            schema["default"] = default;
        }
        (input.name, input.required, schema)
    }));
    if closed {
        schema["additionalProperties"] = false.into();
    }
    schema
}

fn of_kind(kind: &Kind, closed: bool) -> Value {
    match kind {
        Kind::Text { values: [], .. } => json!({ "type": "string" }),
        Kind::Text { values, .. } => json!({ "type": "string", "enum": values }),
        Kind::Integer { min, max } => {
            // A bound that only keeps GoCD's integers from overflowing tells a model nothing.
            let max = &max.filter(|max| *max != i64::from(i32::MAX));
            let bounds = [("minimum", min), ("maximum", max)]
                .into_iter()
                .filter_map(|(key, bound)| Some((key, Value::from((*bound)?))));
            [("type", Value::from("integer"))]
                .into_iter()
                .chain(bounds)
                .collect()
        }
        Kind::Boolean => json!({ "type": "boolean" }),
        Kind::Object => json!({ "type": "object" }),
        Kind::Record(fields) => of_inputs(fields.iter(), closed),
        Kind::List(items) => json!({ "type": "array", "items": of_kind(items, closed) }),
    }
}

fn object<'a>(properties: impl Iterator<Item = (&'a str, bool, Value)>) -> Value {
    let (mut all, mut required) = (Object::new(), Vec::new());
    for (name, is_required, schema) in properties {
        all.insert(name.to_owned(), schema);
        required.extend(is_required.then_some(name));
    }
    let mut schema = json!({ "type": "object", "properties": all });
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

pub(crate) fn output(tool: &Tool) -> Object {
    let mut schema = match tool.output {
        Output::Selected(fields) => of_fields(fields),
        Output::Derived(derive) => derive(),
    };
    let text = |description: &str| json!({ "type": "string", "description": description });
    let mut add = |name: &str, property: Value| schema["properties"][name] = property;
    if let Some(paging) = tool.paging {
        add(
            "more",
            json!({ "type": "boolean", "description": "Whether more remains." }),
        );
        add("next_cursor", text("Pass it as `cursor` to go on."));
        if paging.field.is_some() {
            add(
                "total",
                json!({ "type": "integer", "description": "The items on all pages, where known." }),
            );
        }
    }
    if tool.writes() {
        let request = json!({ "operation": { "type": "string" }, "method": { "type": "string" }, "path": { "type": "string" }, "body": { "type": "object" } });
        add(
            "dry_run",
            json!({ "type": "boolean", "description": "True when nothing was sent." }),
        );
        add(
            "request",
            json!({ "type": "object", "description": "What a dry run would send.", "properties": request }),
        );
        add("diff", text("What a dry run would change."));
        add("refusal", text("Why the call would be refused."));
    }
    add(
        "warnings",
        json!({ "type": "array", "items": { "type": "string" } }),
    );
    add("truncated", text("What was cut to fit the size bound."));
    let mut schema = rmcp::model::object(schema);
    if tool.writes() {
        // A dry run has none of the fields that report a write.
        schema.shift_remove("required");
    }
    schema
}

fn of_fields(fields: &[Field]) -> Value {
    object(fields.iter().map(|field| {
        let mut schema = of_select(&field.select);
        if let Some(description) = field.description {
            schema["description"] = description.into();
        }
        (field.name, !field.optional, schema)
    }))
}

fn of_select(select: &Select) -> Value {
    match select {
        Select::Flag(_) | Select::Scalar(Scalar::Boolean) => json!({ "type": "boolean" }),
        Select::Words(_) | Select::Etag | Select::Scalar(Scalar::Text | Scalar::Time) => {
            json!({ "type": "string" })
        }
        Select::Scalar(Scalar::Integer) => json!({ "type": "integer" }),
        Select::Scalar(Scalar::Number) => json!({ "type": "number" }),
        Select::Document(_) => json!({ "type": "object" }),
        Select::Key(_, inner) => of_select(inner),
        Select::Each(inner) => json!({ "type": "array", "items": of_select(inner) }),
        Select::Fields(fields) => of_fields(fields),
    }
}

/// The schema of what a tool's function returns.
pub(crate) fn of_function<A, O: JsonSchema>(
    _: impl AsyncFn(&Context<'_>, A) -> Result<O>,
) -> Value {
    let settings = SchemaSettings::draft2020_12()
        .for_serialize()
        .with(|settings| settings.inline_subschemas = true);
    let mut schema = settings
        .into_generator()
        .into_root_schema_for::<O>()
        .to_value();
    simplify(&mut schema);
    schema
}

/// Rewrites schemars' output into the subset. Returns whether the node allowed null: answers leave
/// nulls out, so such a property is optional instead.
fn simplify(schema: &mut Value) -> bool {
    let Value::Object(node) = schema else {
        // `serde_json::Value`, which answers use only for whole documents.
        *schema = json!({ "type": "object" });
        return false;
    };
    let mut nullable = false;
    if let Some(Value::Array(mut variants)) = node
        .shift_remove("anyOf")
        .or_else(|| node.shift_remove("oneOf"))
    {
        nullable = variants
            .extract_if(.., |variant| variant["type"] == "null")
            .count()
            > 0;
        variants
            .iter_mut()
            .for_each(|variant| nullable |= simplify(variant));
        // Documented enums arrive as one variant a value.
        let words: Vec<Value> = variants
            .iter()
            .filter_map(|variant| variant["enum"].as_array())
            .flatten()
            .cloned()
            .collect();
        match variants.pop() {
            Some(Value::Object(only)) if variants.is_empty() => {
                for (key, value) in only {
                    node.entry(key).or_insert(value);
                }
            }
            _ if !words.is_empty() => node.extend([
                ("type".into(), "string".into()),
                ("enum".into(), words.into()),
            ]),
            _ => {}
        }
    }
    if let Some(word) = node.shift_remove("const") {
        node.insert("enum".into(), json!([word]));
    }
    if let Some(Value::Array(types)) = node.get("type") {
        nullable |= types.contains(&"null".into());
        node["type"] = types
            .iter()
            .find(|kind| *kind != "null")
            .cloned()
            .unwrap_or_default();
    }
    if let Some(Value::Array(values)) = node.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    node.retain(|key, _| {
        [
            "type",
            "description",
            "enum",
            "items",
            "properties",
            "required",
        ]
        .contains(&key.as_str())
    });
    node.entry("type").or_insert("object".into());
    node.get_mut("items").map(simplify);
    let properties = node
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flatten();
    let optional: Vec<String> = properties
        .filter_map(|(name, property)| simplify(property).then(|| name.clone()))
        .collect();
    if let Some(Value::Array(required)) = node.get_mut("required") {
        required.retain(|name| !optional.iter().any(|other| name == other));
    }
    node.retain(|key, value| key != "required" || *value != json!([]));
    nullable
}
