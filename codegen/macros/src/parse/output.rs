//! What a tool selects from a reply.

use serde_json::Value;

use super::table::{Content, Node, Table, read};
use crate::problems::{At, Place};

pub struct Field {
    pub name: At<String>,
    pub description: Option<String>,
    pub source: Source,
}

pub enum Source {
    Constant(At<Value>),
    /// A dotted path into the reply, and what to select from the objects found there.
    Path(At<String>, Option<Fields>),
    /// The object at a path, whole.
    Document(At<String>),
    Etag(Place),
}

pub enum Fields {
    Inline(Vec<Field>),
    Shape(At<String>),
}

/// A table of fields, or the name of a shape.
pub fn selection(node: Node, parent: &Table<'_>) -> Option<Fields> {
    match node.value {
        Content::Table(_) => Some(Fields::Inline(fields(Table::new(node, parent.reporter)))),
        _ => read(&node, "fields", parent.reporter).map(Fields::Shape),
    }
}

pub fn fields(table: Table<'_>) -> Vec<Field> {
    let reporter = table.reporter;
    let field = |(name, node): (At<String>, Node)| {
        if !matches!(node.value, Content::Table(_)) {
            let source = Source::Path(read(&node, &name, reporter)?, None);
            return Some(Field {
                name,
                description: None,
                source,
            });
        }
        let mut table = Table::new(node, reporter);
        let description = table.optional("description");
        let source = match table.optional("value") {
            Some(value) => Source::Constant(value),
            None if table.has("header") => Source::Etag(table.word("header", &["ETag"])?.place),
            None if table.has("document") => Source::Document(table.optional("document")?),
            None => {
                let nested = table
                    .optional("fields")
                    .and_then(|node| selection(node, &table));
                Source::Path(table.required("from", r#""path.in.the.reply""#)?, nested)
            }
        };
        Some(Field {
            name,
            description,
            source,
        })
    };
    table.into_entries().into_iter().filter_map(field).collect()
}
