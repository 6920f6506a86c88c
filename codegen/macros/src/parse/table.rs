//! Reads TOML tables key by key, reporting what is missing, mistyped or unknown.

use serde_json::Value;
use toml::{
    Spanned,
    de::{DeString, DeTable, DeValue},
};

use crate::problems::{At, Place, Reporter};

pub type Node = At<Content>;

#[derive(Clone)]
pub enum Content {
    Scalar(Value),
    List(Vec<Node>),
    Table(Vec<(At<String>, Node)>),
}

impl Content {
    pub fn of_table(file: usize, table: &DeTable<'_>) -> Self {
        let key = |key: &Spanned<DeString<'_>>| At {
            value: key.get_ref().to_string(),
            place: Place {
                file,
                span: key.span(),
            },
        };
        Self::Table(
            table
                .iter()
                .map(|(name, value)| (key(name), Self::node(file, value)))
                .collect(),
        )
    }

    fn node(file: usize, node: &Spanned<DeValue<'_>>) -> Node {
        let value = match node.get_ref() {
            DeValue::String(text) => Self::Scalar(text.as_ref().into()),
            DeValue::Integer(number) => Self::Scalar(
                i64::from_str_radix(number.as_str(), number.radix())
                    .ok()
                    .into(),
            ),
            DeValue::Float(number) => Self::Scalar(number.as_str().parse::<f64>().ok().into()),
            DeValue::Boolean(flag) => Self::Scalar((*flag).into()),
            DeValue::Datetime(time) => Self::Scalar(time.to_string().into()),
            DeValue::Array(items) => {
                Self::List(items.iter().map(|item| Self::node(file, item)).collect())
            }
            DeValue::Table(table) => Self::of_table(file, table),
        };
        At {
            value,
            place: Place {
                file,
                span: node.span(),
            },
        }
    }

    pub fn json(&self) -> Value {
        match self {
            Self::Scalar(value) => value.clone(),
            Self::List(items) => items.iter().map(|item| item.json()).collect(),
            Self::Table(entries) => entries
                .iter()
                .map(|(key, item)| (key.value.clone(), item.json()))
                .collect(),
        }
    }
}

/// What a key's value can be read as.
pub trait FromNode: Sized {
    const EXPECTED: &'static str;

    fn from_node(node: &Node) -> Option<Self>;
}

macro_rules! scalar {
    ($type:ty, $expected:literal, $read:expr) => {
        impl FromNode for $type {
            const EXPECTED: &'static str = $expected;

            fn from_node(node: &Node) -> Option<Self> {
                ($read)(node.json())
            }
        }
    };
}

scalar!(String, "a string in quotes", |value: Value| value
    .as_str()
    .map(str::to_owned));
scalar!(bool, "true or false", |value: Value| value.as_bool());
scalar!(i64, "a whole number", |value: Value| value.as_i64());
scalar!(usize, "a whole number from 0", |value: Value| value
    .as_u64()?
    .try_into()
    .ok());
scalar!(Value, "any value", Some);

impl FromNode for Content {
    const EXPECTED: &'static str = "any value";

    fn from_node(node: &Node) -> Option<Self> {
        Some(node.value.clone())
    }
}

impl<T: FromNode> FromNode for At<T> {
    const EXPECTED: &'static str = T::EXPECTED;

    fn from_node(node: &Node) -> Option<Self> {
        Some(At {
            value: T::from_node(node)?,
            place: node.place.clone(),
        })
    }
}

/// One value stands for a list of one.
impl<T: FromNode> FromNode for Vec<T> {
    const EXPECTED: &'static str = "a string, or a list of them";

    fn from_node(node: &Node) -> Option<Self> {
        match &node.value {
            Content::List(items) => items.iter().map(T::from_node).collect(),
            _ => Some(vec![T::from_node(node)?]),
        }
    }
}

/// A table being read. Dropping it reports every key that nobody asked for.
pub struct Table<'a> {
    pub place: Place,
    pub reporter: &'a Reporter<'a>,
    entries: Vec<(At<String>, Node)>,
    asked: Vec<&'static str>,
}

impl<'a> Table<'a> {
    pub fn new(node: Node, reporter: &'a Reporter<'a>) -> Self {
        let entries = match node.value {
            Content::Table(entries) => entries,
            _ => {
                reporter.report(
                    &node.place,
                    "expected a table",
                    "write `{ key = value }`, or a `[header]` with keys below it",
                );
                Vec::new()
            }
        };
        Self {
            place: node.place,
            reporter,
            entries,
            asked: Vec::new(),
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.iter().any(|(name, _)| name.value == key)
    }

    pub fn optional<T: FromNode>(&mut self, key: &'static str) -> Option<T> {
        self.asked.push(key);
        let (_, node) = self.entries.remove(
            self.entries
                .iter()
                .position(|(name, _)| name.value == key)?,
        );
        read(&node, key, self.reporter)
    }

    pub fn or_default<T: FromNode + Default>(&mut self, key: &'static str) -> T {
        self.optional(key).unwrap_or_default()
    }

    /// Reads a key that has no default; `sample` shows how to write it.
    pub fn required<T: FromNode>(&mut self, key: &'static str, sample: &str) -> Option<T> {
        if !self.has(key) {
            self.reporter.report(
                &self.place,
                format!("missing `{key}`"),
                format!("add `{key} = {sample}`"),
            );
        }
        self.optional(key)
    }

    /// Reads a key that must be one of `words`.
    pub fn word(&mut self, key: &'static str, words: &[&str]) -> Option<At<String>> {
        let word: At<String> = self.optional(key)?;
        if words.contains(&word.as_str()) {
            return Some(word);
        }
        self.reporter.unknown(&word.place, key, &word, words);
        None
    }

    pub fn table(&mut self, key: &'static str) -> Option<Table<'a>> {
        Some(Table::new(self.optional(key)?, self.reporter))
    }

    /// The entries of a table whose keys are the author's own names.
    pub fn named(&mut self, key: &'static str) -> Vec<(At<String>, Node)> {
        self.table(key).map(Table::into_entries).unwrap_or_default()
    }

    pub fn into_entries(mut self) -> Vec<(At<String>, Node)> {
        std::mem::take(&mut self.entries)
    }
}

impl Drop for Table<'_> {
    fn drop(&mut self) {
        for (key, _) in &self.entries {
            self.reporter.unknown(&key.place, "key", key, &self.asked);
        }
    }
}

pub fn read<T: FromNode>(node: &Node, key: &str, reporter: &Reporter<'_>) -> Option<T> {
    let value = T::from_node(node);
    if value.is_none() {
        reporter.report(
            &node.place,
            format!("`{key}` has the wrong type"),
            format!("write {}", T::EXPECTED),
        );
    }
    value
}
