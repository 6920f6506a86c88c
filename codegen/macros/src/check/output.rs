//! Checks output paths against the schema of the reply.

use serde_json::Value;

use super::hosts;
use crate::{
    catalog::Schema,
    parse::{Entries, Field, Fields, Source},
    problems::{At, Reporter},
};

const MAX_SHAPE_DEPTH: usize = 8;

pub struct Selection {
    pub name: String,
    pub description: Option<String>,
    pub optional: bool,
    pub selected: Selected,
}

pub enum Selected {
    Constant(Value),
    /// The name of a variant of the registry's `Scalar`.
    Scalar(&'static str),
    Key(String, Box<Selected>),
    Each(Box<Selected>),
    Fields(Vec<Selection>),
    /// An object, whole, and the keys that it must have.
    Document(Vec<String>),
    Etag,
}

pub struct Selector<'a> {
    pub entries: &'a Entries,
    pub has_etag: bool,
    /// Whether the tool's answer is never cut.
    pub is_whole: bool,
    pub reporter: &'a Reporter<'a>,
}

impl Selector<'_> {
    /// `schema` is `None` where the reply has no body.
    pub fn fields(
        &self,
        fields: &Fields,
        schema: Option<Schema<'_>>,
        depth: usize,
    ) -> Option<Vec<Selection>> {
        let fields = match fields {
            Fields::Inline(fields) => fields,
            Fields::Shape(name) => self.shape(name, depth)?,
        };
        let checked: Vec<Option<Selection>> = fields
            .iter()
            .map(|field| self.field(field, schema, depth))
            .collect();
        checked.into_iter().collect()
    }

    fn shape(&self, name: &At<String>, depth: usize) -> Option<&Vec<Field>> {
        if depth > MAX_SHAPE_DEPTH {
            self.reporter.report(
                &name.place,
                "hosts reject a recursive schema",
                "list the inner fields instead",
            );
            return None;
        }
        let shape = self
            .entries
            .shapes
            .iter()
            .find(|(known, _)| known.value == name.value);
        if shape.is_none() {
            self.reporter.unknown(
                &name.place,
                "shape",
                name,
                self.entries.shapes.iter().map(|(known, _)| &known.value),
            );
        }
        shape.map(|(_, fields)| fields)
    }

    fn field(&self, field: &Field, schema: Option<Schema<'_>>, depth: usize) -> Option<Selection> {
        hosts::field_name(&field.name, self.reporter);
        let (optional, selected) = match &field.source {
            Source::Constant(value) if value.is_boolean() || value.is_string() => {
                (false, Selected::Constant(value.value.clone()))
            }
            Source::Constant(value) => {
                self.reporter.report(
                    &value.place,
                    "`value` has the wrong type",
                    "write a string, true or false",
                );
                return None;
            }
            Source::Etag(_) if self.has_etag && depth == 0 => (false, Selected::Etag),
            Source::Etag(place) => {
                let fix = "select it at the top of `output`, from an operation whose spec lists that header";
                self.reporter.report(place, "there is no ETag here", fix);
                return None;
            }
            Source::Document(path) if !self.is_whole => {
                let what = "a document that was cut could be written back";
                self.reporter
                    .report(&path.place, what, r#"add `size = "whole"` to the tool"#);
                return None;
            }
            Source::Path(path, _) | Source::Document(path) => {
                let Some(schema) = schema else {
                    self.reporter.report(
                        &path.place,
                        "the reply has no body to select from",
                        "write `{ value = true }`",
                    );
                    return None;
                };
                let keys: Vec<&str> = path
                    .trim_end_matches('?')
                    .split('.')
                    .filter(|key| !key.is_empty())
                    .collect();
                (
                    path.ends_with('?'),
                    self.follow(path, &keys, &field.source, schema, depth)?,
                )
            }
        };
        Some(Selection {
            name: field.name.value.clone(),
            description: field.description.clone(),
            optional,
            selected,
        })
    }

    /// Follows `keys`, mapping over every list on the way.
    fn follow(
        &self,
        path: &At<String>,
        keys: &[&str],
        source: &Source,
        schema: Schema<'_>,
        depth: usize,
    ) -> Option<Selected> {
        if let Some(items) = schema.items().filter(|_| schema.kind() == "array") {
            return Some(Selected::Each(Box::new(
                self.follow(path, keys, source, items, depth)?,
            )));
        }
        if let Some((key, rest)) = keys.split_first() {
            let properties = schema.properties();
            let Some(inner) = properties.get(key) else {
                self.reporter
                    .unknown(&path.place, "output path", key, properties.keys());
                return None;
            };
            return Some(Selected::Key(
                (*key).to_owned(),
                Box::new(self.follow(path, rest, source, *inner, depth)?),
            ));
        }
        let is_document = matches!(source, Source::Document(_));
        let nested = match source {
            Source::Path(_, nested) => nested.as_ref(),
            _ => None,
        };
        let (what, fix) = match (schema.kind(), nested) {
            ("object", _) if is_document => {
                let required = schema.required().into_iter().map(str::to_owned);
                return Some(Selected::Document(required.collect()));
            }
            _ if is_document => ("is not an object", "select it with `from`"),
            ("object", Some(nested)) => {
                return self
                    .fields(nested, Some(schema), depth + 1)
                    .map(Selected::Fields);
            }
            ("string", None) if schema.is_time() => return Some(Selected::Scalar("Time")),
            ("string", None) => return Some(Selected::Scalar("Text")),
            ("integer", None) => return Some(Selected::Scalar("Integer")),
            ("number", None) => return Some(Selected::Scalar("Number")),
            ("boolean", None) => return Some(Selected::Scalar("Boolean")),
            ("object", None) => (
                "is an object",
                "write `{ from = …, fields = { … } }` to select from it, or `{ document = … }` to give it whole",
            ),
            ("mixed", _) => (
                "has several types, which hosts reject",
                "convert it in a function",
            ),
            _ => ("has no fields", "remove `fields`"),
        };
        self.reporter.report(
            &path.place,
            format!("type mismatch: `{}` {what}", path.value),
            fix,
        );
        None
    }
}

impl Selection {
    /// Whether a reply of another shape would fail here.
    pub fn rests_on_reply(&self) -> bool {
        match &self.selected {
            Selected::Constant(_) => false,
            Selected::Document(required) => !self.optional && !required.is_empty(),
            Selected::Fields(fields) => !self.optional && fields.iter().any(Self::rests_on_reply),
            _ => !self.optional,
        }
    }
}
