//! Corrections to an imported spec. They live apart from it so that they survive the next import,
//! and each one fails when its target is gone or no longer needs it.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

type Object = Map<String, Value>;

/// One entry of an overlay file. With no `operations`, `methods` or `schemas`, its target is the
/// whole document.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Correction {
    why: String,
    /// Selects operations by id.
    #[serde(default)]
    operations: Vec<String>,
    /// Selects every operation that has one of these methods.
    #[serde(default)]
    methods: Vec<String>,
    /// Selects named schemas.
    #[serde(default)]
    schemas: Vec<String>,
    /// A dotted path below each selected target. In a list, a step is an element's `name`.
    at: Option<String>,
    /// Keys that must not exist yet. In a list: elements by `name`.
    #[serde(default)]
    add: Object,
    /// Keys that must exist.
    #[serde(default)]
    replace: Object,
    /// Properties that must exist, and become required.
    #[serde(default)]
    require: Vec<String>,
}

/// Applies the overlay at `overlay_path`. The error lists every correction that does not fit.
pub fn apply(spec: &mut Value, overlay_path: &Path) -> Result<(), String> {
    let file = overlay_path.display();
    let text = std::fs::read_to_string(overlay_path)
        .map_err(|error| format!("cannot read {file}: {error}"))?;
    apply_text(spec, &text, &file.to_string())
}

/// As [`apply`], for an overlay that is already in memory; `file` names it in errors.
pub fn apply_text(spec: &mut Value, overlay: &str, file: &str) -> Result<(), String> {
    let corrections: Vec<Correction> =
        serde_saphyr::from_str(overlay).map_err(|error| format!("{file}: {error}"))?;
    let mut failures = Vec::new();
    for correction in &corrections {
        for problem in correction.apply(spec) {
            failures.push(format!(
                "{file}: {problem}. Update or delete the correction \"{}\"",
                correction.why.trim()
            ));
        }
    }
    if failures.is_empty() {
        Ok(())
    } else {
        Err(failures.join("\n"))
    }
}

/// What a correction selects: its name for messages, and its JSON pointer if it exists.
struct Target {
    name: String,
    pointer: Option<String>,
}

impl Correction {
    fn apply(&self, spec: &mut Value) -> Vec<String> {
        if self.add.is_empty() && self.replace.is_empty() && self.require.is_empty() {
            return vec!["there is no `add`, `replace` or `require`".to_owned()];
        }
        let mut problems = Vec::new();
        for Target { name, pointer } in self.targets(spec) {
            let outcome = match pointer.and_then(|pointer| spec.pointer_mut(&pointer)) {
                Some(target) => self.change(target),
                None => Err("is not in the spec".to_owned()),
            };
            problems.extend(outcome.err().map(|problem| format!("{name} {problem}")));
        }
        problems
    }

    fn targets(&self, spec: &Value) -> Vec<Target> {
        let operations = operations(spec);
        let mut targets = Vec::new();
        for id in &self.operations {
            let found = operations.iter().find(|operation| operation.id == id);
            targets.push(Target {
                name: format!("operation `{id}`"),
                pointer: found.map(Located::pointer),
            });
        }
        for method in &self.methods {
            let before = targets.len();
            let found = operations.iter().filter(|found| found.method == method);
            targets.extend(found.map(|operation| Target {
                name: format!("operation `{}`", operation.id),
                pointer: Some(operation.pointer()),
            }));
            if targets.len() == before {
                let name = format!("method `{method}`");
                targets.push(Target {
                    name,
                    pointer: None,
                });
            }
        }
        targets.extend(self.schemas.iter().map(|schema| Target {
            name: format!("schema `{schema}`"),
            pointer: Some(format!("/components/schemas/{schema}")),
        }));
        if targets.is_empty() {
            targets.push(Target {
                name: "the document".to_owned(),
                pointer: Some(String::new()),
            });
        }
        targets
    }

    fn change(&self, mut target: &mut Value) -> Result<(), String> {
        let at = self.at.as_deref().unwrap_or_default();
        for step in at.split_terminator('.') {
            target = child(target, step).ok_or_else(|| format!("has no `{step}` (in `{at}`)"))?;
        }
        for (key, value) in &self.replace {
            let old = child(target, key).ok_or_else(|| format!("has no `{key}` to replace"))?;
            if old == value {
                return Err(format!("already has this `{key}`"));
            }
            *old = value.clone();
        }
        for (key, value) in &self.add {
            add(target, key, value.clone())?;
        }
        self.require
            .iter()
            .try_for_each(|name| require(target, name))
    }
}

fn child<'a>(parent: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    match parent {
        Value::Array(elements) => elements.iter_mut().find(|element| element["name"] == key),
        _ => parent.get_mut(key),
    }
}

fn add(target: &mut Value, key: &str, value: Value) -> Result<(), String> {
    if child(target, key).is_some() {
        return Err(format!("already has `{key}`"));
    }
    match (target, value) {
        (Value::Object(object), value) => drop(object.insert(key.to_owned(), value)),
        (Value::Array(elements), Value::Object(fields)) => {
            let name = ("name".to_owned(), Value::from(key));
            elements.push(Value::Object([name].into_iter().chain(fields).collect()));
        }
        _ => return Err(format!("has no room for `{key}`")),
    }
    Ok(())
}

fn require(schema: &mut Value, name: &str) -> Result<(), String> {
    if schema["properties"].get(name).is_none() {
        return Err(format!("has no property `{name}`"));
    }
    let mut required = schema["required"].as_array().cloned().unwrap_or_default();
    if required.iter().any(|known| known == name) {
        return Err(format!("already requires `{name}`"));
    }
    required.push(name.into());
    schema["required"] = required.into();
    Ok(())
}

struct Located<'a> {
    id: &'a str,
    path: &'a str,
    method: &'a str,
}

impl Located<'_> {
    fn pointer(&self) -> String {
        let path = self.path.replace('~', "~0").replace('/', "~1");
        format!("/paths/{path}/{}", self.method)
    }
}

fn operations(spec: &Value) -> Vec<Located<'_>> {
    let mut found = Vec::new();
    for (path, item) in spec["paths"].as_object().into_iter().flatten() {
        for (method, operation) in item.as_object().into_iter().flatten() {
            if let Some(id) = operation["operationId"].as_str() {
                found.push(Located { id, path, method });
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn corrected(overlay: &str) -> Result<Value, String> {
        let mut spec = json!({
            "paths": {"/files/{path}": {
                "get": {"operationId": "get_file", "parameters": [{"name": "path"}]},
                "put": {"operationId": "put_file"},
            }},
            "components": {"schemas": {"File": {"properties": {"sha": {"type": "integer"}}}}},
        });
        apply_text(&mut spec, overlay, "overlay.yaml").map(|()| spec)
    }

    #[test]
    fn corrections_reach_their_targets_only() {
        let spec = corrected(
            "- {why: a, methods: [get], add: {x-effect: read}}
- {why: b, operations: [get_file], at: parameters.path, add: {x-file-path: true}}
- {why: c, operations: [get_file], at: parameters, add: {Range: {in: header}}}
- {why: d, schemas: [File], require: [sha]}
- {why: e, at: components.schemas.File.properties.sha, replace: {type: string}}",
        )
        .unwrap();
        let expected = json!({
            "get": {"operationId": "get_file", "x-effect": "read", "parameters": [
                {"name": "path", "x-file-path": true}, {"name": "Range", "in": "header"},
            ]},
            "put": {"operationId": "put_file"},
        });
        assert_eq!(spec["paths"]["/files/{path}"], expected);
        assert_eq!(
            spec["components"]["schemas"]["File"],
            json!({"properties": {"sha": {"type": "string"}}, "required": ["sha"]})
        );
    }

    #[test]
    fn every_correction_that_no_longer_fits_is_reported() {
        let error = corrected(
            "- {why: a, operations: [gone], add: {x: 1}}
- {why: b, schemas: [Gone], add: {x: 1}}
- {why: c, operations: [get_file], at: parameters.gone, add: {x: 1}}
- {why: d, schemas: [File], at: properties, add: {sha: {}}}
- {why: e, schemas: [File], require: [gone]}
- {why: f, schemas: [File], replace: {gone: 1}}
- {why: g, methods: [GET], add: {x: 1}}
- {why: h, schemas: [File]}",
        )
        .unwrap_err();
        let expected = [
            "operation `gone` is not in the spec. Update or delete the correction \"a\"",
            "schema `Gone` is not in the spec",
            "operation `get_file` has no `gone` (in `parameters.gone`)",
            "schema `File` already has `sha`",
            "schema `File` has no property `gone`",
            "schema `File` has no `gone` to replace",
            "method `GET` is not in the spec",
            "there is no `add`",
        ];
        assert_eq!(error.lines().count(), expected.len(), "{error}");
        for (line, expected) in error.lines().zip(expected) {
            assert!(
                line.starts_with(&format!("overlay.yaml: {expected}")),
                "{line}"
            );
        }
    }

    #[test]
    fn a_misspelt_key_is_an_error() {
        let error = corrected("- {why: a, operation: [get_file], add: {x: 1}}").unwrap_err();
        assert!(error.contains("unknown field `operation`"), "{error}");
    }
}
