//! States in colour, and a run's stages as a bar. Each state has a sign too, for a screen without colour.

use console::{Style, measure_text_width};
use serde_json::Value;

use super::Lines;
use super::table::{self, Column};
use super::text::{one_line, plain};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Look {
    Good,
    Bad,
    Busy,
    Waiting,
    Stopped,
    Idle,
}

impl Look {
    fn of(state: &str) -> Self {
        match state.to_lowercase().replace('_', "").as_str() {
            "passed" | "passing" | "success" | "open" | "approved" | "added" => Self::Good,
            "failed" | "failing" | "broken" | "failure" | "error" | "lostcontact" | "missing" => {
                Self::Bad
            }
            "building" | "flaky" | "failsonagent" | "running" | "preparing" => Self::Busy,
            "waiting" | "queued" | "pending" | "scheduled" | "warning" | "deployed" => {
                Self::Waiting
            }
            "cancelled" | "rolledback" | "reverted" | "merged" => Self::Stopped,
            _ => Self::Idle,
        }
    }

    fn sign(self) -> char {
        match self {
            Self::Good => '✓',
            Self::Bad => '✗',
            Self::Busy => '▶',
            Self::Waiting => '◆',
            Self::Stopped => '⊘',
            Self::Idle => '·',
        }
    }

    fn style(self) -> Style {
        match self {
            Self::Good => Style::new().green(),
            Self::Bad => Style::new().red(),
            Self::Busy => Style::new().yellow(),
            Self::Waiting => Style::new().cyan(),
            Self::Stopped => Style::new().magenta(),
            Self::Idle => Style::new(),
        }
    }
}

/// Colours `text`, which is safe to print, if `key` names a state.
pub(super) fn coloured(key: &str, text: &str) -> String {
    let names_a_state = ["state", "status", "result", "outcome", "level"]
        .iter()
        .any(|end| key.ends_with(end));
    match names_a_state && !text.is_empty() {
        true => Look::of(text).style().apply_to(text).to_string(),
        false => text.to_owned(),
    }
}

/// A state's sign, in its colour.
pub(super) fn sign(state: &str) -> String {
    let look = Look::of(state);
    look.style().apply_to(look.sign()).to_string()
}

pub(super) fn state_of(item: &Value) -> String {
    one_line(&plain(item.get("status").unwrap_or(&item["state"])))
}

/// One segment for each stage, named or not.
fn segments(stages: &Value, named: bool) -> Vec<String> {
    let segment = |stage: &Value| {
        let look = Look::of(&state_of(stage));
        let mut label = look.sign().to_string();
        if named {
            label += &format!(" {}", one_line(&plain(&stage["name"])));
            if let Some(attempt) = stage["counter"].as_i64().filter(|attempt| *attempt > 1) {
                label += &format!(" #{attempt}");
            }
        }
        let style = match look {
            Look::Idle => Style::new().dim(),
            _ => look.style().reverse(),
        };
        style.apply_to(format!(" {label} ")).to_string()
    };
    stages
        .as_array()
        .into_iter()
        .flatten()
        .map(segment)
        .collect()
}

/// The named segments, on as many lines as they need.
pub(super) fn bar(stages: &Value, width: usize) -> Lines {
    let mut lines = Lines::new();
    for segment in segments(stages, true) {
        match lines.last_mut() {
            Some(line) if measure_text_width(line) + measure_text_width(&segment) < width => {
                *line += &format!(" {segment}");
            }
            _ => lines.push(segment),
        }
    }
    lines
}

/// Runs as a table with a bar on each row. The bars lose their names before they lose their place.
pub(super) fn runs(items: &[Value], paths: &[&str], width: usize) -> Lines {
    let (summary, brief): (Vec<&str>, Vec<&str>) =
        paths.iter().partition(|path| **path == "summary");
    let with_bars = |named: bool| {
        let gap = if named { " " } else { "" };
        let bars = items
            .iter()
            .map(|item| segments(&item["stages"], named).join(gap));
        let mut columns = table::columns_at(&brief, items);
        if items.iter().any(|item| item.get("stages").is_some()) {
            columns.push(Column::new("stages", bars.collect()));
        }
        columns
    };
    let named = with_bars(true);
    let named_fit = table::width_of(&named) <= width;
    let mut columns = if named_fit { named } else { with_bars(false) };
    let summary = table::columns_at(&summary, items);
    let beside = [columns.clone(), summary.clone()].concat();
    if table::width_of(&beside) <= width {
        columns = beside;
    } else if !summary.is_empty() {
        return with_summaries_below(table::draw(columns, width), items, width);
    }
    table::draw(columns, width)
}

/// A run that passed needs no more words than its bar.
fn with_summaries_below(mut rows: Lines, items: &[Value], width: usize) -> Lines {
    let mut lines: Lines = rows.drain(..1).collect();
    for (row, item) in rows.into_iter().zip(items) {
        lines.push(row);
        if Look::of(&state_of(item)) != Look::Good {
            let summary = super::wrapped(&plain(&item["summary"]), width.saturating_sub(2));
            let dim = |line| Style::new().dim().apply_to(format!("  {line}")).to_string();
            lines.extend(summary.into_iter().map(dim));
        }
    }
    lines
}
