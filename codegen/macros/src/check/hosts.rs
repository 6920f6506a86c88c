//! The limits that MCP hosts put on tools. One tool past them can lose a host the whole list.

use crate::{
    parse,
    problems::{At, Problems, Reporter},
};

const MAX_TOOL_NAME: usize = 40;
const MAX_FIELD_NAME: usize = 64;
const MAX_DESCRIPTION: usize = 1024;
const MAX_LISTED_BY_DEFAULT: usize = 60;
const MAX_TOOLS: usize = 128;

pub fn tool(entry: &parse::Tool, reporter: &Reporter<'_>) {
    name(&entry.name, MAX_TOOL_NAME, reporter);
    let length = entry.description.trim().chars().count();
    if !(1..=MAX_DESCRIPTION).contains(&length) {
        let fix = format!("write 1 to {MAX_DESCRIPTION} characters");
        reporter.report(
            &entry.description.place,
            format!("hosts reject a description of {length} characters"),
            fix,
        );
    }
}

pub fn field_name(field: &At<String>, reporter: &Reporter<'_>) {
    name(field, MAX_FIELD_NAME, reporter);
}

fn name(name: &At<String>, max: usize, reporter: &Reporter<'_>) {
    let plain = name
        .bytes()
        .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    if !(plain && name.starts_with(|first: char| first.is_ascii_lowercase()) && name.len() <= max) {
        let fix = format!("use up to {max} of a-z, 0-9 and _, beginning with a letter");
        reporter.report(
            &name.place,
            format!("hosts reject the name `{}`", name.value),
            fix,
        );
    }
}

pub fn tool_count(tools: &[parse::Tool], problems: &Problems) {
    let report = |tool: &parse::Tool, what: String, fix: &str| {
        problems
            .about(format!("tool `{}`", tool.name.value))
            .report(&tool.name.place, what, fix);
    };
    if let Some(tool) = tools
        .iter()
        .filter(|tool| !tool.alone && !tool.opt_in)
        .nth(MAX_LISTED_BY_DEFAULT)
    {
        let fix = r#"mark the tool that you added, or another, `listed = "alone"`: it stays callable, and TOOLS can list it"#;
        report(
            tool,
            format!("the default list passes {MAX_LISTED_BY_DEFAULT} tools"),
            fix,
        );
    }
    if let Some(tool) = tools.get(MAX_TOOLS) {
        report(
            tool,
            format!("hosts reject more than {MAX_TOOLS} tools"),
            "remove one",
        );
    }
}
