//! Holds a reply against its schema, as leniently as the SDK decodes it. Findings name places
//! and types; of the reply's values they repeat only those of enums, since others can be secret.

use std::collections::BTreeSet;

use serde_json::Value;

use super::markdown::code;
use super::presence::Census;
use super::spec::{elements, resolve};

#[derive(Debug, Default)]
pub struct Differences {
    /// What would fail to decode.
    pub faults: BTreeSet<String>,
    /// What the spec does not know, and the SDK keeps as it comes.
    pub novelties: BTreeSet<String>,
    pub census: Census,
}

pub fn check(spec: &Value, schema: &Value, reply: &Value) -> Differences {
    let mut walk = Walk {
        spec,
        found: Differences::default(),
    };
    walk.value(schema, reply, "reply");
    walk.found
}

struct Walk<'a> {
    spec: &'a Value,
    found: Differences,
}

impl<'a> Walk<'a> {
    fn fault(&mut self, place: &str, what: &str) {
        self.found.faults.insert(format!("{} {what}", code(place)));
    }

    fn novelty(&mut self, place: &str, what: &str) {
        self.found
            .novelties
            .insert(format!("{} {what}", code(place)));
    }

    /// The schema and all that it merges.
    fn parts(&self, schema: &'a Value) -> Vec<&'a Value> {
        let schema = resolve(self.spec, schema);
        let merged = elements(&schema["allOf"]).flat_map(|part| self.parts(part));
        [schema].into_iter().chain(merged).collect()
    }

    fn value(&mut self, schema: &'a Value, value: &Value, place: &str) {
        if value.is_null() {
            return;
        }
        // A nullable reference is wrapped in an `allOf` of one.
        let named = match schema["allOf"].as_array().map(Vec::as_slice) {
            Some([only]) => only,
            _ => schema,
        };
        let name = named["$ref"]
            .as_str()
            .and_then(|reference| reference.rsplit('/').next());
        let parts = self.parts(schema);
        if let Some(union) = parts.iter().find(|part| part["oneOf"].is_array()) {
            return self.union(union, value, name.unwrap_or(place));
        }
        let actual = type_of(value);
        for expected in parts.iter().filter_map(|part| part["type"].as_str()) {
            if expected != actual && (expected, actual) != ("number", "integer") {
                return self.fault(place, &format!("is {actual}, not {expected}"));
            }
        }
        let mut enums = parts.iter().filter_map(|part| part["enum"].as_array());
        if enums.any(|known| !known.contains(value)) {
            self.novelty(place, &format!("can be {}", code(value)));
        }
        match value {
            Value::Object(_) => self.object(&parts, value, name.unwrap_or(place)),
            Value::Array(items) => {
                let place = format!("{place}[]");
                for schema in parts.iter().filter_map(|part| part.get("items")) {
                    items
                        .iter()
                        .for_each(|item| self.value(schema, item, &place));
                }
            }
            Value::String(text) => {
                let is_time = parts.iter().any(|part| part["format"] == "date-time");
                if is_time
                    && text
                        .parse::<chrono::DateTime<chrono::FixedOffset>>()
                        .is_err()
                {
                    self.fault(place, "is not a time");
                }
            }
            _ => {}
        }
    }

    fn object(&mut self, parts: &[&'a Value], object: &Value, place: &str) {
        let property = |name: &str| parts.iter().find_map(|part| part["properties"].get(name));
        let required = parts.iter().flat_map(|part| elements(&part["required"]));
        let required: Vec<_> = required.filter_map(Value::as_str).collect();
        let declared = parts
            .iter()
            .filter_map(|part| part["properties"].as_object());
        let declared: BTreeSet<_> = declared.flat_map(|fields| fields.keys()).collect();
        let objects = self.found.census.of(place);
        objects.count += 1;
        for name in declared
            .iter()
            .filter(|name| !required.contains(&name.as_str()))
        {
            *objects.optional.entry(name.to_string()).or_default() +=
                usize::from(object.get(name).is_some());
        }
        for name in required {
            let schema = resolve(self.spec, property(name).unwrap_or(&Value::Null));
            let may_be_null = schema["nullable"] == true || schema["type"] == "array";
            if object
                .get(name)
                .is_none_or(|value| value.is_null() && !may_be_null)
            {
                self.fault(&format!("{place}.{name}"), "is missing");
            }
        }
        let map_values = parts
            .iter()
            .find_map(|part| part.get("additionalProperties"));
        for (name, value) in object.as_object().into_iter().flatten() {
            match (property(name), map_values) {
                (Some(schema), _) => self.value(schema, value, &format!("{place}.{name}")),
                (None, Some(schema)) => self.value(schema, value, &format!("{place}.*")),
                (None, None) if !declared.is_empty() => {
                    self.found.census.of(place).unknown.insert(name.clone());
                    self.novelty(&format!("{place}.{name}"), "is new");
                }
                (None, None) => {}
            }
        }
    }

    fn union(&mut self, union: &'a Value, value: &Value, place: &str) {
        let discriminator = &union["discriminator"];
        if let (Some(key), true) = (discriminator["propertyName"].as_str(), value.is_object()) {
            // GoCD writes "no task" as an object without a tag.
            let Some(tag) = value[key].as_str() else {
                return;
            };
            let reference = &discriminator["mapping"][tag];
            return match elements(&union["oneOf"]).find(|variant| variant["$ref"] == *reference) {
                Some(variant) => self.value(variant, value, place),
                None => self.novelty(&format!("{place}.{key}"), &format!("can be {}", code(tag))),
            };
        }
        for variant in elements(&union["oneOf"]) {
            let mut attempt = Walk {
                spec: self.spec,
                found: Differences::default(),
            };
            attempt.value(variant, value, place);
            if attempt.found.faults.is_empty() {
                self.found.census.add(attempt.found.census);
                return self.found.novelties.extend(attempt.found.novelties);
            }
        }
        self.fault(place, "has none of its known shapes");
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn differences(reply: Value) -> (Vec<String>, Vec<String>) {
        let spec = json!({
            "Job": {"type": "object", "required": ["name", "tasks"], "properties": {
                "name": {"type": "string"},
                "state": {"type": "string", "enum": ["Passed"]},
                "at": {"type": "string", "format": "date-time"},
                "timeout": {"oneOf": [{"type": "integer"}, {"type": "string"}]},
                "tasks": {"type": "array", "items": {"nullable": true, "allOf": [{"$ref": "#/Task"}]}},
            }},
            "Task": {
                "oneOf": [{"$ref": "#/Exec"}],
                "discriminator": {"propertyName": "type", "mapping": {"exec": "#/Exec"}},
            },
            "Exec": {"required": ["command"], "properties": {"type": {}, "command": {"type": "string"}}},
        });
        let found = check(&spec, &json!({"$ref": "#/Job"}), &reply);
        (
            Vec::from_iter(found.faults),
            Vec::from_iter(found.novelties),
        )
    }

    #[test]
    fn what_the_sdk_tolerates_is_no_fault() {
        for at in ["2026-01-02T03:04:05Z", "2026-01-02T03:04:05+0100"] {
            let reply =
                json!({"name": "a", "tasks": null, "state": null, "at": at, "timeout": "never"});
            assert_eq!(differences(reply), (vec![], vec![]));
        }
        let (faults, novelties) = differences(
            json!({"name": "a", "state": "Odd", "key": "secret", "tasks": [{"type": "ant"}, {}]}),
        );
        assert_eq!(faults, [""; 0]);
        assert_eq!(
            novelties,
            [
                "`Job.key` is new",
                "`Job.state` can be `\"Odd\"`",
                "`Task.type` can be `ant`"
            ]
        );
    }

    #[test]
    fn what_would_not_decode_is_a_fault() {
        let tasks = json!([{"type": "exec"}, {"type": "exec", "command": 1}]);
        let (faults, _) =
            differences(json!({"name": null, "at": "noon", "timeout": [], "tasks": tasks}));
        let expected = [
            "`Exec.command` is integer, not string",
            "`Exec.command` is missing",
            "`Job.at` is not a time",
            "`Job.name` is missing",
            "`Job.timeout` has none of its known shapes",
        ];
        assert_eq!(faults, expected);
        assert_eq!(differences(json!([])).0, ["`reply` is array, not object"]);
    }
}
