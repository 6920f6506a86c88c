//! Any JSON as labelled fields, sections, lists and tables.

use console::{measure_text_width, style};
use serde_json::Value;

use super::text::{beside, block, hanging, one_line, plain, wrapped};
use super::{Lines, Object, View, paragraphs, stages, table, tree};

const INDENT: &str = "  ";
/// What a row of runs shows where the entry names no columns.
const RUN_COLUMNS: &[&str] = &["name", "counter", "state", "since", "summary"];
/// Text that is read at length, even when it happens to be one line.
const LONG_TEXTS: &[&str] = &["body", "content", "diff", "log", "patch", "text"];
/// People's writing, which is wrapped and not cut.
const PROSE: &str = "body";

#[derive(Clone, Copy)]
pub(super) struct Page<'a> {
    pub view: View,
    pub columns: &'a [&'a str],
    pub width: usize,
}

pub(super) fn heading(key: &str) -> String {
    let mut words = label(key);
    if let Some(first) = words.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    style(words).bold().underlined().to_string()
}

fn label(key: &str) -> String {
    one_line(key).replace('_', " ")
}

fn is_scalar(value: &Value) -> bool {
    !value.is_array() && !value.is_object()
}

fn is_long_text(key: &str, value: &Value) -> bool {
    let is_long = |text: &str| text.trim_end().contains('\n') || LONG_TEXTS.contains(&key);
    value
        .as_str()
        .is_some_and(|text| !text.is_empty() && is_long(text))
}

/// Whether it is a list of stages that a bar says all about.
fn is_bar(key: &str, value: &Value) -> bool {
    let is_brief = |stage: &Value| stage.get("status").is_some() && stage.get("jobs").is_none();
    let stages = value.as_array().filter(|stages| !stages.is_empty());
    key == "stages" && stages.is_some_and(|stages| stages.iter().all(is_brief))
}

/// Whether it is short enough to stand beside its label.
fn is_inline(key: &str, value: &Value) -> bool {
    let is_word = |item: &Value| is_scalar(item) && plain(item).split(' ').count() <= 3;
    match value {
        Value::Array(items) => {
            is_bar(key, value) || (items.iter().all(is_word) && !key.ends_with("lines"))
        }
        Value::Object(object) => object.values().all(Value::is_number),
        _ => !is_long_text(key, value),
    }
}

impl Page<'_> {
    /// The top level: its short fields, then a paragraph for each of the others.
    pub fn answer(self, body: Object) -> Lines {
        let (fields, sections): (Vec<_>, Vec<_>) =
            body.iter().partition(|(key, value)| is_inline(key, value));
        let alone = sections.len() == 1;
        let section = |(key, value): (&String, &Value)| {
            let is_list = value.is_array() && !self.columns.is_empty();
            match alone && (is_list || value.is_string() || self.view == View::Trace) {
                true => self.content(key, value),
                false => [vec![heading(key)], self.content(key, value)].concat(),
            }
        };
        let sections: Vec<Lines> = sections.into_iter().map(section).collect();
        paragraphs([self.fields(&fields)].into_iter().chain(sections))
    }

    fn narrower(self, by: usize) -> Self {
        Self {
            width: self.width.saturating_sub(by),
            ..self
        }
    }

    fn fields(self, fields: &[(&String, &Value)]) -> Lines {
        let widths = fields
            .iter()
            .map(|(key, _)| measure_text_width(&label(key)));
        let label_width = widths.max().unwrap_or(0);
        let room = self.width.saturating_sub(label_width + INDENT.len());
        let field = |(key, value): &(&String, &Value)| {
            let lines = match value {
                _ if is_bar(key, value) => stages::bar(value, room),
                _ if plain(value).is_empty() => vec![style("none").dim().to_string()],
                _ => {
                    let lines = wrapped(&plain(value), room).into_iter();
                    lines.map(|line| stages::coloured(key, &line)).collect()
                }
            };
            let label = format!("{:label_width$}{INDENT}", label(key));
            beside(&style(label).dim().to_string(), lines)
        };
        fields.iter().flat_map(field).collect()
    }

    fn object(self, object: &Object) -> Lines {
        let (fields, sections): (Vec<_>, Vec<_>) = object
            .iter()
            .partition(|(key, value)| is_inline(key, value));
        let mut lines = self.fields(&fields);
        for (key, value) in sections {
            lines.push(style(label(key)).dim().to_string());
            let inner = self.narrower(INDENT.len()).content(key, value);
            lines.extend(beside(INDENT, inner));
        }
        lines
    }

    fn content(self, key: &str, value: &Value) -> Lines {
        match value {
            Value::String(text) if key == PROSE && self.view != View::Text => {
                wrapped(text, self.width)
            }
            Value::Object(object) => self.object(object),
            Value::Array(items) if key.ends_with("lines") && items.iter().all(is_scalar) => {
                let lines: Vec<String> = items.iter().map(plain).collect();
                block(&lines.join("\n"))
            }
            Value::Array(items) => self.list(items),
            _ => block(&plain(value)),
        }
    }

    fn list(self, items: &[Value]) -> Lines {
        let all_have = |key: &str| items.iter().all(|item| item.get(key).is_some());
        let any_has = |key: &str| items.iter().any(|item| item.get(key).is_some());
        let columns = table::columns_at(self.columns, items);
        let suits_columns = columns.len() * 2 >= self.columns.len().max(1);
        if self.view == View::Trace && any_has("upstream") {
            tree::draw(items, self.width)
        } else if self.view == View::Stages && (all_have("stages") || all_have("summary")) {
            let paths = if suits_columns {
                self.columns
            } else {
                RUN_COLUMNS
            };
            stages::runs(items, paths, self.width)
        } else if suits_columns && self.columns.contains(&PROSE) {
            self.posts(items)
        } else if suits_columns {
            let table = table::draw(columns, self.width);
            let texts = items.iter().flat_map(|item| self.long_texts(item));
            paragraphs([table].into_iter().chain(texts))
        } else {
            self.flat_table(items)
                .unwrap_or_else(|| self.bullets(items))
        }
    }

    /// What a table of files would hide: each one's text.
    fn long_texts(self, item: &Value) -> Vec<Lines> {
        let fields = item.as_object().into_iter().flatten();
        let texts =
            fields.filter(|(key, value)| self.view == View::Text && is_long_text(key, value));
        texts.map(|(key, value)| self.content(key, value)).collect()
    }

    /// Comments and the like: a line of who and when, then the whole text.
    fn posts(self, items: &[Value]) -> Lines {
        let post = |item: &Value| {
            let about = self.columns.iter().filter(|key| **key != PROSE);
            let about = about.filter_map(|key| match &item[key] {
                Value::Null | Value::Bool(false) => None,
                Value::Bool(true) => Some(label(key)),
                value => Some(one_line(&plain(value))),
            });
            let about = style(about.collect::<Vec<_>>().join(" · ")).bold();
            let text = item.get(PROSE).map(plain).filter(|text| !text.is_empty());
            let text = text.map(|text| hanging(INDENT, &text, self.width));
            [vec![about.to_string()], text.unwrap_or_default()].concat()
        };
        paragraphs(items.iter().map(post))
    }

    /// A table of every key, when that loses nothing.
    fn flat_table(self, items: &[Value]) -> Option<Lines> {
        let mut keys: Vec<&str> = Vec::new();
        for item in items {
            for (key, value) in item.as_object()? {
                let is_one_line = !plain(value).contains('\n') && !is_bar(key, value);
                if !is_one_line || !(is_scalar(value) || is_inline(key, value)) || key.contains('.')
                {
                    return None;
                }
                if !keys.contains(&key.as_str()) {
                    keys.push(key);
                }
            }
        }
        let columns = table::columns_at(&keys, items);
        (table::width_of(&columns) <= self.width).then(|| table::draw(columns, self.width))
    }

    fn bullets(self, items: &[Value]) -> Lines {
        let bullet = |item: &Value| match item {
            Value::Object(object) => beside("• ", self.narrower(2).object(object)),
            _ => hanging("• ", &plain(item), self.width),
        };
        items.iter().flat_map(bullet).collect()
    }
}
