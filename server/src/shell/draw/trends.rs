//! Answers over time: runs as a strip, times as a sparkline, and deployments as a log.

use console::{Style, style};
use serde_json::Value;

use super::table::{self, Column};
use super::text::{hanging, one_line, plain, wrapped};
use super::{Lines, Object, fields, paragraphs, stages, take_list, take_text};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const MAX_SPARKLINE: usize = 24;
const MIN_SPARKLINE: usize = 8;

/// Takes from the answer of `get_trends` what it draws.
pub(super) fn trends(body: &mut Object, width: usize) -> Lines {
    body.shift_remove("pipeline");
    let runs = body.shift_remove("runs").unwrap_or_default();
    let (jobs, tests) = (take_list(body, "jobs"), take_list(body, "tests"));
    let with_agents = jobs.iter().filter(|job| job.get("agents").is_some());
    let label_width = with_agents
        .map(|job| plain(&job["job"]).len())
        .max()
        .unwrap_or(0);
    let agents = jobs.iter().filter_map(|job| {
        let each = job["agents"].as_array()?.iter();
        let each = each.map(|it| {
            format!(
                "{} of {} on {}",
                it["failed"],
                it["ran"],
                plain(&it["agent"])
            )
        });
        let label = format!("{:label_width$}  ", one_line(&plain(&job["job"])));
        Some(hanging(&label, &each.collect::<Vec<_>>().join(", "), width))
    });
    let test_columns = ["state", "name", "job", "failures", "runs"];
    let tests = (!tests.is_empty()).then(|| table::of_items(&tests, &test_columns, width));
    let sampled = wrapped(&take_text(body, "sampled").unwrap_or_default(), width).into_iter();
    paragraphs([
        strip(&runs, width),
        job_table(&jobs, width),
        section("failures by agent", agents.flatten().collect()),
        section("tests", tests.unwrap_or_default()),
        sampled
            .filter(|line| !line.is_empty())
            .map(|line| style(line).dim().to_string())
            .collect(),
    ])
}

fn section(heading: &str, mut lines: Lines) -> Lines {
    if !lines.is_empty() {
        lines.insert(0, fields::heading(heading));
    }
    lines
}

fn strip(runs: &Value, width: usize) -> Lines {
    let sign = |letter| match letter {
        'P' => stages::sign("passed"),
        'R' => style('↻').yellow().to_string(),
        'F' => stages::sign("failed"),
        'C' => stages::sign("cancelled"),
        'W' => stages::sign("waiting"),
        'B' => stages::sign("building"),
        _ => stages::sign("unknown"),
    };
    let signs: Vec<String> = runs["strip"]
        .as_str()
        .unwrap_or_default()
        .chars()
        .map(sign)
        .collect();
    let heading = format!("runs {} to {}", runs["first"], runs["last"]);
    section(
        &heading,
        signs.chunks(width.max(1)).map(<[String]>::concat).collect(),
    )
}

/// The sparkline takes the room that the figures leave, and the queue gives way to it.
fn job_table(jobs: &[Value], width: usize) -> Lines {
    if jobs.is_empty() {
        return Lines::new();
    }
    let column = |heading: &str, cell: &dyn Fn(&Value) -> String| {
        Column::new(heading, jobs.iter().map(cell).collect())
    };
    let percent = |job: &Value| {
        job["pass_rate"]
            .as_u64()
            .map(|it| format!("{it}%"))
            .unwrap_or_default()
    };
    let mut columns = table::columns_at(&["job", "state"], jobs);
    columns.extend([
        column("pass", &percent),
        column("time", &|job| median(&job["run_time"])),
        column("slow", &|job| duration(&job["run_time"]["slow"])),
        column("queue", &|job| median(&job["queue_time"])),
    ]);
    let room = |columns: &[Column]| width.saturating_sub(table::width_of(columns) + 2);
    while room(&columns) < MIN_SPARKLINE && columns.len() > 3 {
        columns.pop();
    }
    let length = room(&columns).clamp(MIN_SPARKLINE, MAX_SPARKLINE);
    columns.push(column("times", &|job| {
        sparkline(&job["run_time"]["series"], length)
    }));
    table::draw(columns, width)
}

fn median(timing: &Value) -> String {
    let arrow = match timing["trend"].as_str() {
        Some("slower") => style("↑").red().to_string(),
        Some("faster") => style("↓").green().to_string(),
        _ => String::new(),
    };
    duration(&timing["median"]) + &arrow
}

fn duration(seconds: &Value) -> String {
    match seconds.as_f64() {
        None => String::new(),
        Some(short @ ..10.0) => format!("{short:.1}s"),
        Some(seconds) => match seconds.round() as u64 {
            whole @ ..60 => format!("{whole}s"),
            whole => format!("{}m{:02}s", whole / 60, whole % 60),
        },
    }
}

/// Scaled from zero, so that noise looks like noise.
fn sparkline(series: &Value, length: usize) -> String {
    let series: Vec<f64> = series
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_f64)
        .collect();
    let top = series.iter().copied().fold(1.0, f64::max);
    let length = length.min(series.len());
    let bar = |at: usize| {
        let part = &series[at * series.len() / length..(at + 1) * series.len() / length];
        let mean = part.iter().sum::<f64>() / part.len() as f64;
        BARS[(mean / top * 7.0).round() as usize]
    };
    style((0..length).map(bar).collect::<String>())
        .cyan()
        .to_string()
}

/// Takes from the answer of `list_deployments` what it draws.
pub(super) fn deployments(body: &mut Object, width: usize) -> Lines {
    body.shift_remove("zone");
    let entry = |it: &Value| {
        let text = |key: &str| one_line(&plain(&it[key]));
        let kind = match it["kind"].as_str() {
            Some("rollback") => Style::new().magenta().bold(),
            _ => Style::new().dim(),
        };
        let mut about = vec![kind.apply_to(text("kind")).to_string()];
        about.extend(
            it.get("approved_by")
                .map(|_| format!("by {}", text("approved_by"))),
        );
        about.extend(it.get("live").map(|_| style("live").green().to_string()));
        let (head, about) = (
            format!("{}  {}", text("started_at"), style(text("locator")).bold()),
            about.join(", "),
        );
        let mut lines =
            match console::measure_text_width(&head) + console::measure_text_width(&about) + 2
                <= width
            {
                true => vec![format!("{head}  {about}")],
                false => vec![head, format!("  {about}")],
            };
        for (key, sign) in [
            ("added", style("  + ").green()),
            ("removed", style("  - ").red()),
        ] {
            for change in it[key].as_array().into_iter().flatten() {
                lines.extend(hanging(&sign.to_string(), &change_name(change), width));
            }
        }
        lines.extend(
            it.get("more_changes")
                .map(|count| format!("  … and {count} more")),
        );
        lines
    };
    take_list(body, "deployments")
        .iter()
        .flat_map(entry)
        .collect()
}

fn change_name(change: &Value) -> String {
    let id = match change["pull_request"].as_i64() {
        Some(number) => format!("#{number}"),
        None => format!("@{}", plain(&change["commit"])),
    };
    let by = change["author"]
        .as_str()
        .map(|author| format!(" ({author})"));
    format!(
        "{}{id} {}{}",
        plain(&change["repository"]),
        plain(&change["title"]),
        by.unwrap_or_default()
    )
}
