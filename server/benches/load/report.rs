//! The figures as Markdown.

use crate::measure::Figures;

type Units = &'static [(f64, &'static str)];
type Column = (&'static str, fn(&Figures) -> f64, Units);

const TIME: Units = &[(1e-6, " µs"), (1e-3, " ms"), (1.0, " s")];
const SIZE: Units = &[(1.0, " B"), (1e3, " kB"), (1e6, " MB")];
const COUNT: Units = &[(1.0, "")];

/// These are also given as multiples of the first row.
const COMPARED: [Column; 9] = [
    ("CPU a call", |figures| figures.cpu_per_call, TIME),
    ("Calls a second", |figures| figures.calls_per_second, COUNT),
    ("p50", |figures| figures.p50, TIME),
    ("p99", |figures| figures.p99, TIME),
    ("Peak memory", |figures| figures.peak_memory, SIZE),
    ("Without code", |figures| figures.peak_data, SIZE),
    (
        "Upstream requests",
        |figures| figures.requests_per_call,
        COUNT,
    ),
    (
        "Upstream bytes",
        |figures| figures.upstream_bytes_per_call,
        SIZE,
    ),
    ("Slowest probe", |figures| figures.slowest_probe, TIME),
];

pub fn table(title: &str, rows: &[(&str, Option<Figures>)]) -> String {
    let headings = COMPARED.map(|(heading, ..)| heading).join(" | ");
    let mut table = format!(
        "### {title}\n\n| Server | {headings} | Reply | Answers |\n{}|\n",
        "|---".repeat(COMPARED.len() + 3)
    );
    for (index, (name, figures)) in rows.iter().enumerate() {
        let base = rows[0].1.as_ref().filter(|_| index > 0);
        let cells = match figures {
            Some(figures) => cells(figures, base),
            None => format!("{}Has no such tool", "| ".repeat(COMPARED.len() + 1)),
        };
        table += &format!("| {name} | {cells} |\n");
    }
    table
}

fn cells(figures: &Figures, base: Option<&Figures>) -> String {
    let compared = COMPARED.map(|(_, figure, units)| match (figure(figures), base) {
        (value, _) if value.is_nan() => String::new(),
        (value, Some(base)) if figure(base) > 0.0 => {
            let ratio = amount(value / figure(base), COUNT);
            format!("{} ({ratio}×)", amount(value, units))
        }
        (value, _) => amount(value, units),
    });
    format!(
        "{} | {} | {}",
        compared.join(" | "),
        amount(figures.reply_size, SIZE),
        match &figures.fault {
            Some(fault) => format!("**Wrong**: {fault}"),
            None if figures.busy > 0.0 =>
                format!("{:.0}% busy, the rest right", figures.busy * 100.0),
            None => "Right".to_owned(),
        }
    )
}

/// Two or three digits, in the largest unit that fits.
fn amount(value: f64, units: Units) -> String {
    let fitting = units.iter().rfind(|(size, _)| value >= *size);
    let (size, unit) = fitting.unwrap_or(&units[0]);
    let number = value / size;
    let decimals = usize::from(number < 1.0) + usize::from(number < 100.0);
    format!("{number:.decimals$}{unit}")
}
