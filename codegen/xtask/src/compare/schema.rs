//! What changed between two schemas, and whom that breaks.

use std::collections::{BTreeSet, HashSet};
use std::ptr;

use anyhow::Result;
use serde_json::Value;

use super::report::code;
use super::shape::{LOWER_BOUNDS, Shape, UPPER_BOUNDS};
use super::{Change, Pair, paired};

/// Which way the values travel. A schema that allows less breaks those who send requests; one
/// that allows more breaks those who read replies.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Request,
    Reply,
}

#[derive(Clone, Copy)]
enum Breaks {
    Nobody,
    Requests,
    Replies,
    Both,
}

/// Compares `schemas`, whose references point into `documents`. A change is placed below `place`,
/// or below the nearest named schema, so that it reads the same wherever that schema is used.
pub(super) fn compare<'a>(
    documents: Pair<&'a Value>,
    schemas: Pair<&'a Value>,
    direction: Direction,
    place: &str,
) -> Result<Vec<Change>> {
    let mut walk = Walk {
        direction,
        pending: vec![(schemas, place.to_owned())],
        changes: Vec::new(),
    };
    let mut seen = HashSet::new();
    while let Some((schemas, place)) = walk.pending.pop() {
        // Schemas can be recursive.
        if seen.insert((ptr::from_ref(schemas.old), ptr::from_ref(schemas.new))) {
            let old = Shape::of(documents.old, schemas.old)?;
            let new = Shape::of(documents.new, schemas.new)?;
            walk.shapes(&old, &new, &place);
        }
    }
    Ok(walk.changes)
}

struct Walk<'a> {
    direction: Direction,
    pending: Vec<(Pair<&'a Value>, String)>,
    changes: Vec<Change>,
}

impl<'a> Walk<'a> {
    fn note(&mut self, place: &str, what: impl AsRef<str>, breaks: Breaks) {
        let (side, breaking) = match self.direction {
            Direction::Request => ("Request", matches!(breaks, Breaks::Requests | Breaks::Both)),
            Direction::Reply => ("Reply", matches!(breaks, Breaks::Replies | Breaks::Both)),
        };
        let text = format!("{side}: {} {}", code(place), what.as_ref());
        self.changes.push(Change { breaking, text });
    }

    fn shapes(&mut self, old: &Shape<'a>, new: &Shape<'a>, used_at: &str) {
        match (old.nullable, new.nullable) {
            (false, true) => self.note(used_at, "can now be null", Breaks::Replies),
            (true, false) => self.note(used_at, "can no longer be null", Breaks::Requests),
            _ => {}
        }
        let place = new.name.filter(|_| old.name == new.name).unwrap_or(used_at);
        if old.types != new.types {
            let breaks = match (new.covers_types_of(old), old.covers_types_of(new)) {
                (true, _) => Breaks::Replies,
                (_, true) => Breaks::Requests,
                _ => Breaks::Both,
            };
            let what = format!("was {} and is now {}", old.type_names(), new.type_names());
            self.note(place, what, breaks);
            // Details of unrelated types cannot be compared.
            if old.types.is_disjoint(&new.types) {
                return;
            }
        }
        self.values(old, new, place);
        self.keywords(old, new, place);
        self.variants(old, new, place);
        if old.variants.is_empty() == new.variants.is_empty() {
            self.properties(old, new, place);
            self.elements(old.items, new.items, format!("{place}[]"));
            self.elements(old.map_values, new.map_values, format!("{place}.*"));
        }
    }

    fn elements(&mut self, old: Option<&'a Value>, new: Option<&'a Value>, place: String) {
        static ANYTHING: Value = Value::Bool(true);
        if old.is_some() || new.is_some() {
            let (old, new) = (old.unwrap_or(&ANYTHING), new.unwrap_or(&ANYTHING));
            self.pending.push((Pair { old, new }, place));
        }
    }

    /// A new value in a reply breaks nobody, since enums are open.
    fn values(&mut self, old: &Shape, new: &Shape, place: &str) {
        let list = |values: BTreeSet<&String>| {
            let values: Vec<_> = values.into_iter().map(code).collect();
            (!values.is_empty()).then(|| values.join(", "))
        };
        let gained = list(new.values.difference(&old.values).collect());
        let lost = list(old.values.difference(&new.values).collect());
        if let Some(gained) = gained {
            if old.values.is_empty() {
                self.note(
                    place,
                    format!("is now limited to {gained}"),
                    Breaks::Requests,
                );
            } else {
                self.note(place, format!("can now be {gained}"), Breaks::Nobody);
            }
        }
        if let Some(lost) = lost {
            if new.values.is_empty() {
                self.note(
                    place,
                    format!("is no longer limited to {lost}"),
                    Breaks::Nobody,
                );
            } else {
                self.note(place, format!("can no longer be {lost}"), Breaks::Requests);
            }
        }
    }

    fn keywords(&mut self, old: &Shape, new: &Shape, place: &str) {
        for (keyword, before, after) in paired(&old.keywords, &new.keywords) {
            if before == after {
                continue;
            }
            let number = |value: Option<&&Value>| value.and_then(|value| value.as_f64());
            let (from, to) = (number(before), number(after));
            let breaks = match *keyword {
                "deprecated" => Breaks::Nobody,
                "format" => Breaks::Both,
                "default" if before.is_none() => Breaks::Nobody,
                "default" => Breaks::Requests,
                _ if after.is_none() => Breaks::Nobody,
                bound if LOWER_BOUNDS.contains(&bound) && to <= from => Breaks::Nobody,
                bound if UPPER_BOUNDS.contains(&bound) && from.is_some() && to >= from => {
                    Breaks::Nobody
                }
                _ => Breaks::Requests,
            };
            let show = |value: Option<&&Value>| value.map_or("unset".to_owned(), code);
            let what = format!("has {keyword} {}, which was {}", show(after), show(before));
            self.note(place, what, breaks);
        }
    }

    fn variants(&mut self, old: &Shape<'a>, new: &Shape<'a>, place: &str) {
        match (old.variants.is_empty(), new.variants.is_empty()) {
            (true, false) => return self.note(place, "is now a union", Breaks::Both),
            (false, true) => return self.note(place, "is no longer a union", Breaks::Both),
            _ => {}
        }
        for (key, before, after) in paired(&old.variants, &new.variants) {
            let variant = code(key);
            match (before, after) {
                (Some(&old), Some(&new)) => {
                    self.pending
                        .push((Pair { old, new }, format!("{place}({key})")));
                }
                (Some(_), None) => {
                    self.note(
                        place,
                        format!("lost the variant {variant}"),
                        Breaks::Requests,
                    );
                }
                _ => self.note(
                    place,
                    format!("gained the variant {variant}"),
                    Breaks::Nobody,
                ),
            }
        }
    }

    fn properties(&mut self, old: &Shape<'a>, new: &Shape<'a>, parent: &str) {
        match (old.closed, new.closed) {
            (false, true) => self.note(parent, "now refuses other fields", Breaks::Requests),
            (true, false) => self.note(parent, "now allows other fields", Breaks::Nobody),
            _ => {}
        }
        for (name, before, after) in paired(&old.properties, &new.properties) {
            let place = format!("{parent}.{name}");
            let required = (old.required.contains(name), new.required.contains(name));
            match (before, after, required) {
                (_, None, _) => self.note(&place, "was removed", Breaks::Both),
                (None, _, (_, true)) => {
                    self.note(&place, "was added, and is required", Breaks::Requests)
                }
                (None, _, _) => self.note(&place, "was added", Breaks::Nobody),
                (_, _, (false, true)) => self.note(&place, "is now required", Breaks::Requests),
                (_, _, (true, false)) => self.note(&place, "is now optional", Breaks::Replies),
                _ => {}
            }
            if let (Some(&old), Some(&new)) = (before, after) {
                self.pending.push((Pair { old, new }, place));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn changes(old: &Value, new: &Value, direction: Direction) -> Vec<Change> {
        let both = Pair { old, new };
        compare(both, both, direction, "x").unwrap()
    }

    #[test]
    fn each_change_breaks_the_right_side() {
        let field = |required: &[&str]| json!({"properties": {"a": {}}, "required": required});
        let union = |types: &[&str]| {
            let members: Vec<_> = types
                .iter()
                .map(|tag| json!({"properties": {"t": {"const": tag}}}))
                .collect();
            json!({"oneOf": members})
        };
        #[rustfmt::skip]
        let cases = [
            (json!({}), field(&[]), "`x.a` was added", false, false),
            (json!({}), field(&["a"]), "`x.a` was added, and is required", true, false),
            (field(&[]), json!({}), "`x.a` was removed", true, true),
            (field(&[]), field(&["a"]), "`x.a` is now required", true, false),
            (field(&["a"]), field(&[]), "`x.a` is now optional", false, true),
            (json!({"type": "integer"}), json!({"type": "number"}), "`x` was integer and is now number", false, true),
            (json!({}), json!({"type": "string"}), "`x` was anything and is now string", true, false),
            (json!({"items": {"type": "string"}}), json!({"items": {"type": "integer"}}), "`x[]` was string and is now integer", true, true),
            (json!({"type": "string"}), json!({"type": ["string", "null"]}), "`x` can now be null", false, true),
            (json!({"enum": [1]}), json!({"enum": [1, 2]}), "`x` can now be `2`", false, false),
            (json!({"enum": [1, 2]}), json!({"enum": [1]}), "`x` can no longer be `2`", true, false),
            (json!({}), json!({"enum": [1]}), "`x` is now limited to `1`", true, false),
            (json!({"maximum": 9}), json!({"maximum": 5}), "`x` has maximum `5`, which was `9`", true, false),
            (json!({"maximum": 5}), json!({"maximum": 9}), "`x` has maximum `9`, which was `5`", false, false),
            (json!({}), json!({"minLength": 1}), "`x` has minLength `1`, which was unset", true, false),
            (json!({"minimum": 1}), json!({"minimum": 0}), "`x` has minimum `0`, which was `1`", false, false),
            (json!({"default": false}), json!({"default": true}), "`x` has default `true`, which was `false`", true, false),
            (json!({}), json!({"additionalProperties": false}), "`x` now refuses other fields", true, false),
            (union(&["a", "b"]), union(&["c", "b", "a"]), "`x` gained the variant `c`", false, false),
            (union(&["c", "b", "a"]), union(&["a", "b"]), "`x` lost the variant `c`", true, false),
        ];
        for (old, new, text, breaks_requests, breaks_replies) in cases {
            let request = Change::new(breaks_requests, format!("Request: {text}"));
            assert_eq!(changes(&old, &new, Direction::Request), [request]);
            let reply = Change::new(breaks_replies, format!("Reply: {text}"));
            assert_eq!(changes(&old, &new, Direction::Reply), [reply]);
        }
    }

    #[test]
    fn another_spelling_is_no_change() {
        let name = json!({"type": "string", "enum": ["a", "b"]});
        let plain = json!({"type": "string", "nullable": true, "enum": ["b", "a"]});
        for spelling in [
            json!({"nullable": true, "allOf": [{"$ref": "#/$defs/N"}], "$defs": {"N": name}}),
            json!({"anyOf": [name, {"type": "null"}], "description": "Words."}),
            json!({"type": ["string", "null"], "oneOf": [{"const": "a"}, {"const": "b"}]}),
        ] {
            assert_eq!(
                changes(&plain, &spelling, Direction::Reply),
                [],
                "{spelling}"
            );
        }
    }

    #[test]
    fn a_recursive_schema_ends_and_a_circular_one_is_refused() {
        let task = |kind| {
            let properties = json!({"next": {"$ref": "#/$defs/Task"}, "id": {"type": kind}});
            json!({"$ref": "#/$defs/Task", "$defs": {"Task": {"properties": properties}}})
        };
        assert_eq!(
            changes(&task("integer"), &task("string"), Direction::Reply),
            [Change::new(
                true,
                "Reply: `Task.id` was integer and is now string"
            )]
        );
        let circle = json!({"$ref": "#"});
        let both = Pair {
            old: &circle,
            new: &circle,
        };
        let error = compare(both, both, Direction::Reply, "x").unwrap_err();
        assert_eq!(error.to_string(), "a schema is defined as itself");
    }
}
