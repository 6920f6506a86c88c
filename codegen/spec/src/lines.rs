//! Where in the source files each part of a bundled spec was written.

use std::collections::HashMap;

use serde_saphyr::granit_parser::{Event, Parser};

/// Maps JSON pointers to `file:line`.
#[derive(Debug, Default)]
pub(crate) struct Lines(HashMap<String, String>);

/// A mapping or sequence that the parser is inside of.
struct Open {
    pointer: String,
    next: Next,
}

enum Next {
    Key,
    ValueOf(String),
    Index(usize),
}

impl Lines {
    /// Indexes a YAML or JSON text that is known to parse.
    pub(crate) fn of(file: &str, text: &str) -> Self {
        let mut lines = HashMap::from([(String::new(), format!("{file}:1"))]);
        let mut stack: Vec<Open> = Vec::new();
        for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
            let (scalar, opens) = match &event {
                Event::Scalar { value, .. } => (value.as_ref(), None),
                Event::Alias { .. } => ("", None),
                Event::MappingStart { .. } => ("", Some(Next::Key)),
                Event::SequenceStart { .. } => ("", Some(Next::Index(0))),
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                    stack.pop();
                    continue;
                }
                _ => continue,
            };
            let pointer = stack
                .last_mut()
                .map(|open| open.advance(scalar))
                .unwrap_or_default();
            lines
                .entry(pointer.clone())
                .or_insert_with(|| format!("{file}:{}", span.start.line()));
            stack.extend(opens.map(|next| Open { pointer, next }));
        }
        Self(lines)
    }

    /// Adds another file's lines. What both have stays with the earlier file.
    pub(crate) fn absorb(&mut self, other: Self) {
        for (pointer, location) in other.0 {
            self.0.entry(pointer).or_insert(location);
        }
    }

    /// The location of `pointer`, or of the nearest thing around it that a file holds.
    pub(crate) fn locate(&self, pointer: &str) -> &str {
        std::iter::successors(Some(pointer), |inner| Some(inner.rsplit_once('/')?.0))
            .find_map(|pointer| self.0.get(pointer))
            .map_or("the spec", String::as_str)
    }
}

impl Open {
    /// Steps over one node and returns its pointer. A key has the pointer of its value.
    fn advance(&mut self, scalar: &str) -> String {
        let (token, next) = match &self.next {
            Next::Key => (scalar.to_owned(), Next::ValueOf(scalar.to_owned())),
            Next::ValueOf(key) => (key.clone(), Next::Key),
            Next::Index(index) => (index.to_string(), Next::Index(index + 1)),
        };
        self.next = next;
        child(&self.pointer, &token)
    }
}

/// The pointer to `key` inside `pointer`.
pub(crate) fn child(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}
