//! Draws an answer for a person. Every text from outside passes through [`text`], so none reaches the terminal raw.

mod fields;
mod stages;
mod table;
mod text;
mod tree;
mod trends;

use console::style;
use forgeline_registry::model::{Size, Tool};
use serde_json::{Map, Value};

use self::fields::Page;
use self::text::{hanging, wrapped};
pub use self::text::{json, one_line};
use super::spelling::command_line;

type Lines = Vec<String>;
type Object = Map<String, Value>;

/// The entry's `view`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum View {
    Fields,
    /// Long text stands bare, to be read and copied as it is.
    Text,
    /// Whatever has `stages` is a row with a bar.
    Stages,
    /// Whatever has `upstream` is a tree.
    Trace,
    /// Runs are a strip, and times a sparkline.
    Trends,
    /// Each deployment is a line, with its changes below.
    Deployments,
}

impl View {
    fn named(name: Option<&str>) -> Option<Self> {
        match name {
            None => Some(Self::Fields),
            Some("text") => Some(Self::Text),
            Some("stages") => Some(Self::Stages),
            Some("trace") => Some(Self::Trace),
            Some("trends") => Some(Self::Trends),
            Some("deployments") => Some(Self::Deployments),
            Some(_) => None,
        }
    }
}

pub fn answer(tool: &Tool, arguments: &Object, answer: &Value, width: usize) -> Lines {
    let Some(mut body) = answer.as_object().cloned() else {
        return vec![json(answer)];
    };
    if answer["dry_run"] == true {
        let heading = style("Dry run: nothing was changed.").bold().to_string();
        return [vec![heading], preview(answer, width)].concat();
    }
    // A document that is to be written back is read best as what it is.
    if tool.size == Size::Whole {
        return vec![json(answer)];
    }
    let page = Page {
        view: View::named(tool.shell.view).unwrap_or(View::Fields),
        columns: tool.shell.columns,
        width,
    };
    let headline = headline(&mut body, width);
    let cautions = cautions(&mut body, width);
    let next = next_calls(&mut body, width);
    let rest = paging(tool, arguments, &mut body);
    let drawn = match page.view {
        View::Trends => trends::trends(&mut body, width),
        View::Deployments => trends::deployments(&mut body, width),
        _ => Lines::new(),
    };
    paragraphs([headline, drawn, page.answer(body), cautions, next, rest])
}

/// What a write would send.
pub fn preview(answer: &Value, width: usize) -> Lines {
    let request = &answer["request"];
    let mut lines = Lines::new();
    if let (Some(method), Some(path)) = (request["method"].as_str(), request["path"].as_str()) {
        let line = one_line(&format!("{method} {path}"));
        lines.push(format!("{} {line}", style("Would send").dim()));
    }
    match (answer["diff"].as_str(), request.get("body")) {
        (Some(diff), _) if !diff.is_empty() => lines.extend(text::block(diff)),
        (_, Some(body)) => lines.extend(json(body).lines().map(str::to_owned)),
        _ => {}
    }
    let mut notes = answer.as_object().cloned().unwrap_or_default();
    lines.extend(cautions(&mut notes, width));
    if let Some(refusal) = answer["refusal"].as_str() {
        let label = style("Would be refused: ").red().bold().to_string();
        lines.extend(hanging(&label, refusal, width));
    }
    lines
}

pub fn table(items: &[Value], columns: &[&str], width: usize) -> Lines {
    table::of_items(items, columns, width)
}

fn paragraphs(parts: impl IntoIterator<Item = Lines>) -> Lines {
    let parts: Vec<Lines> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join(&String::new())
}

fn take_text(body: &mut Object, key: &str) -> Option<String> {
    let text = body.get(key)?.as_str()?.to_owned();
    body.shift_remove(key);
    Some(text)
}

fn take_list(body: &mut Object, key: &str) -> Vec<Value> {
    let items = body.get(key).and_then(Value::as_array).cloned();
    items
        .inspect(|_| drop(body.shift_remove(key)))
        .unwrap_or_default()
}

/// A question's verdict, or a write's outcome.
fn headline(body: &mut Object, width: usize) -> Lines {
    if let Some(verdict) = take_text(body, "verdict") {
        let lines = wrapped(&verdict, width).into_iter();
        return lines.map(|line| style(line).bold().to_string()).collect();
    }
    let (mark, unsaid) = match body.get("ok") {
        Some(Value::Bool(true)) => (style("✓ ").green(), "Done."),
        Some(Value::Bool(false)) => (style("? ").yellow(), "Not confirmed."),
        _ => return Lines::new(),
    };
    body.shift_remove("ok");
    let detail = take_text(body, "detail");
    let detail = detail.as_deref().unwrap_or(unsaid);
    hanging(&mark.bold().to_string(), detail, width)
}

fn cautions(body: &mut Object, width: usize) -> Lines {
    let cut = take_text(body, "truncated").map(Value::from);
    let kinds = [
        ("Warning: ", take_list(body, "warnings")),
        ("Not checked: ", take_list(body, "unchecked")),
        ("", Vec::from_iter(cut)),
    ];
    let mut lines = Lines::new();
    for (label, notes) in kinds {
        let label = style(format!("! {label}")).yellow().to_string();
        for note in notes {
            lines.extend(hanging(&label, &text::plain(&note), width));
        }
    }
    lines
}

/// A command is never wrapped, so that it can be copied.
fn command(name: &str, arguments: &Object) -> String {
    let line = one_line(&command_line(name, arguments));
    format!("  {}", style(line).cyan())
}

fn next_calls(body: &mut Object, width: usize) -> Lines {
    let mut lines = Lines::new();
    for call in take_list(body, "next") {
        let why = wrapped(&text::plain(&call["why"]), width.saturating_sub(4)).into_iter();
        lines.extend(why.map(|line| style(format!("  # {line}")).dim().to_string()));
        let arguments = call["arguments"].as_object().cloned().unwrap_or_default();
        lines.push(command(&text::plain(&call["tool"]), &arguments));
    }
    if !lines.is_empty() {
        lines.insert(0, fields::heading("next"));
    }
    lines
}

fn paging(tool: &Tool, arguments: &Object, body: &mut Object) -> Lines {
    let Some(paging) = tool.paging else {
        return Lines::new();
    };
    let more = body.shift_remove("more") == Some(true.into());
    let shown = paging.field.and_then(|field| body.get(field)?.as_array());
    let count = match shown
        .map(Vec::len)
        .zip(body.get("total").and_then(Value::as_u64))
    {
        Some((shown, total)) => {
            body.shift_remove("total");
            (shown as u64 != total).then(|| format!("{shown} of {total}. "))
        }
        None => None,
    };
    let count = count.unwrap_or_default();
    // gocd-mcp's form of the cursor.
    take_text(body, "next_after");
    let Some(cursor) = take_text(body, "next_cursor") else {
        let last = (!count.is_empty()).then(|| format!("{count}This is the last page."));
        return Vec::from_iter(last.map(|line| style(line).dim().to_string()));
    };
    let mut arguments = arguments.clone();
    arguments.insert("cursor".to_owned(), cursor.into());
    let label = match more {
        true => "There is more:",
        false => "To see what is added from here on:",
    };
    vec![
        style(format!("{count}{label}")).yellow().to_string(),
        command(tool.name, &arguments),
    ]
}

#[cfg(test)]
mod tests {
    use forgeline_registry::TOOLS;

    use super::View;

    #[test]
    fn every_entry_names_a_view_that_exists() {
        for tool in TOOLS {
            assert!(View::named(tool.shell.view).is_some(), "{}", tool.name);
        }
    }
}
