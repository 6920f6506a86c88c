//! Lists as tables that fit the terminal.

use console::{Alignment, measure_text_width, pad_str, style, truncate_str};
use serde_json::Value;

use super::text::{one_line, plain};
use super::{Lines, stages};

const GAP: &str = "  ";
/// Prose is cut no shorter than this.
const NARROWEST_PROSE: usize = 16;
const SHORT_SHA: usize = 10;

#[derive(Clone)]
pub(super) struct Column {
    heading: String,
    /// Safe to print.
    cells: Vec<String>,
    /// Only prose is cut: a name that was cut could not be used in the next command.
    is_prose: bool,
    width: usize,
}

impl Column {
    pub fn new(heading: &str, cells: Vec<String>) -> Self {
        let heading = one_line(heading).replace('_', " ").to_uppercase();
        let widths = cells.iter().chain([&heading]);
        Self {
            width: widths
                .map(|cell| measure_text_width(cell))
                .max()
                .unwrap_or(0),
            is_prose: false,
            heading,
            cells,
        }
    }

    /// `None` when no item has a value at `path`.
    pub fn at(path: &str, items: &[Value]) -> Option<Self> {
        let key = path.rsplit('.').next().unwrap_or(path);
        let texts = items.iter().map(|item| text_at(item, path));
        let texts: Vec<String> = texts.map(|text| first_line(&text)).collect();
        let is_prose = !key.ends_with("path") && texts.iter().any(|text| is_prose(text));
        let cells = texts.iter().map(|text| stages::coloured(key, text));
        let column = Self {
            is_prose,
            ..Self::new(key, cells.collect())
        };
        texts.iter().any(|text| !text.is_empty()).then_some(column)
    }

    fn shorten_shas(&mut self) {
        let is_sha =
            |cell: &String| cell.len() >= 40 && cell.bytes().all(|byte| byte.is_ascii_hexdigit());
        if self.cells.iter().all(is_sha) {
            self.cells
                .iter_mut()
                .for_each(|sha| sha.truncate(SHORT_SHA));
            self.width = SHORT_SHA.max(measure_text_width(&self.heading));
        }
    }
}

/// Three words or more, or a script that is written without spaces.
fn is_prose(text: &str) -> bool {
    text.split(' ').count() >= 3 || measure_text_width(text) > text.chars().count()
}

fn text_at(item: &Value, path: &str) -> String {
    match (item, path.split_once('.')) {
        (Value::Array(items), _) => {
            let texts: Vec<String> = items.iter().map(|item| text_at(item, path)).collect();
            texts.join(", ")
        }
        (_, Some((key, rest))) => text_at(&item[key], rest),
        (_, None) => plain(&item[path]),
    }
}

fn first_line(text: &str) -> String {
    match text.trim().split_once('\n') {
        Some((first, _)) => format!("{} …", one_line(first.trim_end())),
        None => one_line(text.trim()),
    }
}

pub(super) fn columns_at(paths: &[&str], items: &[Value]) -> Vec<Column> {
    let columns = paths.iter().filter_map(|path| Column::at(path, items));
    columns.collect()
}

pub(super) fn of_items(items: &[Value], paths: &[&str], width: usize) -> Lines {
    draw(columns_at(paths, items), width)
}

pub(super) fn width_of(columns: &[Column]) -> usize {
    let widths = columns.iter().map(|column| column.width + GAP.len());
    widths.sum::<usize>().saturating_sub(GAP.len())
}

/// A heading line, then one line for each item.
pub(super) fn draw(mut columns: Vec<Column>, width: usize) -> Lines {
    if width_of(&columns) > width {
        columns.iter_mut().for_each(Column::shorten_shas);
    }
    while width_of(&columns) > width {
        let prose = columns.iter_mut().filter(|column| column.is_prose);
        match prose.max_by_key(|column| column.width) {
            Some(widest) if widest.width > NARROWEST_PROSE => {
                widest.width = (widest.width - 1).min(width);
            }
            _ => break,
        }
    }
    let line = |cell_of: &dyn Fn(&Column) -> &str| {
        let cells = columns.iter().map(|column| {
            let cell = cell_of(column);
            let cell = match measure_text_width(cell) > column.width {
                true => truncate_str(cell, column.width, "…"),
                false => cell.into(),
            };
            pad_str(&cell, column.width, Alignment::Left, None).into_owned()
        });
        cells.collect::<Vec<_>>().join(GAP).trim_end().to_owned()
    };
    let rows = columns.first().map_or(0, |column| column.cells.len());
    let heading = style(line(&|column| &column.heading)).dim().to_string();
    let rows = (0..rows).map(|row| line(&|column| &column.cells[row]));
    [heading].into_iter().chain(rows).collect()
}

#[cfg(test)]
mod tests {
    use console::strip_ansi_codes;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_narrow_table_cuts_prose_and_shas_but_no_name() {
        let items = [json!({
            "sha": "0123456789abcdef0123456789abcdef01234567",
            "run": { "name": "a-long-name-of-a-pipeline" },
            "message": "Round prices to the nearest cent\n\nBecause.",
        })];
        let drawn = |width| {
            let lines = of_items(&items, &["sha", "absent", "run.name", "message"], width);
            strip_ansi_codes(&lines.join("\n")).into_owned()
        };
        assert_eq!(
            drawn(60),
            "SHA         NAME                       MESSAGE\n\
             0123456789  a-long-name-of-a-pipeline  Round prices to the …"
        );
        assert!(
            drawn(120).ends_with(
                "01234567  a-long-name-of-a-pipeline  Round prices to the nearest cent …"
            )
        );
    }
}
