//! Scores `diagnose_pipeline` on a list of labelled logs or reports. docs/causes.md has the method.

#[path = "../tools/failed_job.rs"]
mod failed_job;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tools/harness.rs"]
mod harness;

use std::{error::Error, path::Path, process::Command, sync::LazyLock};

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::failed_job::failing_with;

const USAGE: &str = "Usage: cargo run --example score -- LIST.jsonl CLONES, with each repository cloned as CLONES/OWNER/NAME";
const MIN_KEY_CHARS: usize = 12;
const KEY_CHARS: usize = 30;
const ENOUGH_LINES: usize = 5;

/// What Travis and GitHub add, which no GoCD log has.
static MARKS: LazyLock<Regex> = LazyLock::new(|| {
    let marks = [
        r"^([^\t]*\t[^\t]*\t)?\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ",
        r"travis_(fold|time):[^\s\x1b]*\r?",
        r"##\[\w+\]",
        r"The command .* exited with \d+.*",
        r"Process completed with exit code.*",
    ];
    Regex::new(&marks.join("|")).unwrap()
});
static COLOURS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").unwrap());

#[derive(Deserialize)]
struct Entry {
    repository: String,
    path: String,
    blob: String,
    #[serde(flatten)]
    label: Label,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Label {
    Log {
        cause: Vec<(usize, usize)>,
        task_end: usize,
    },
    Report {
        failed: u64,
        note: Option<String>,
    },
}

#[derive(Default)]
struct Score {
    logs: usize,
    quoted: usize,
    held: usize,
    characters: usize,
    reports: usize,
    counted: usize,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let [list, clones] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        return Err(USAGE.into());
    };
    let entries = std::fs::read_to_string(list).map_err(|error| format!("{list}: {error}"))?;
    let mut score = Score::default();
    for entry in
        serde_json::Deserializer::from_str(entries.trim_start_matches('\u{feff}')).into_iter()
    {
        let entry: Entry = entry.map_err(|error| format!("{list}: {error}"))?;
        let bytes = read(&entry, Path::new(clones))?;
        let miss = match entry.label {
            Label::Log { cause, task_end } => score.add_log(&bytes, &cause, task_end).await,
            Label::Report { failed, note: None } => score.add_report(bytes, failed).await,
            // Readers differ on its count.
            Label::Report { .. } => None,
        };
        if let Some(miss) = miss {
            eprintln!("{}: {miss}", entry.path);
        }
    }
    score.print();
    Ok(())
}

fn read(entry: &Entry, clones: &Path) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut git = Command::new("git");
    git.arg("-C").arg(clones.join(&entry.repository));
    let output = git.args(["cat-file", "blob", &entry.blob]).output()?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(format!(
            "{}: {}",
            entry.path,
            String::from_utf8_lossy(&output.stderr)
        )
        .into()),
    }
}

async fn diagnose<'a>(output: impl IntoIterator<Item = &'a str>, report: Option<Vec<u8>>) -> Value {
    let world = failing_with(output, report);
    world
        .call("diagnose_pipeline", json!({ "name": "shop-build" }))
        .await
}

/// The letters and digits of every text in a value.
fn letters(value: &Value) -> String {
    match value {
        Value::String(text) => text.chars().filter(char::is_ascii_alphanumeric).collect(),
        Value::Array(items) => items.iter().map(letters).collect(),
        Value::Object(fields) => fields.values().map(letters).collect(),
        _ => String::new(),
    }
}

impl Score {
    /// Returns what it missed.
    async fn add_log(
        &mut self,
        bytes: &[u8],
        cause: &[(usize, usize)],
        end: usize,
    ) -> Option<String> {
        let text = String::from_utf8_lossy(bytes);
        let lines = Vec::from_iter(text.split('\n').map(|line| MARKS.replace_all(line, "")));
        let is_cause = |number: usize| {
            cause
                .iter()
                .any(|(first, last)| (*first..=*last).contains(&number))
        };
        let marked = (1..).zip(&lines).filter(|(number, _)| is_cause(*number));
        let keys = marked.map(|(_, line)| letters(&COLOURS.replace_all(line, "").into()));
        let mut keys = Vec::from_iter(keys.filter(|key| key.len() >= MIN_KEY_CHARS));
        keys.iter_mut().for_each(|key| key.truncate(KEY_CHARS));

        let answer = diagnose(lines.iter().take(end).map(|line| &**line), None).await;
        let found_in = |value: &Value| {
            let text = letters(value);
            keys.iter().filter(|key| text.contains(*key)).count()
        };
        let (is_quoted, found) = (found_in(&answer["verdict"]) > 0, found_in(&answer));
        let is_held = found >= ENOUGH_LINES || found * 2 >= keys.len();
        self.logs += 1;
        self.quoted += usize::from(is_quoted);
        self.held += usize::from(is_held);
        self.characters += answer.to_string().chars().count();
        (!is_quoted || !is_held)
            .then(|| format!("quoted {is_quoted}, held {is_held}: {}", answer["verdict"]))
    }

    async fn add_report(&mut self, bytes: Vec<u8>, failed: u64) -> Option<String> {
        let answer = diagnose([], Some(bytes)).await;
        let count = answer["failed_jobs"][0]["failed_test_count"]
            .as_u64()
            .unwrap_or(0);
        self.reports += 1;
        self.counted += usize::from(count == failed);
        (count != failed).then(|| {
            format!(
                "{count} failed tests, not {failed}; unchecked: {}",
                answer["unchecked"]
            )
        })
    }

    fn print(&self) {
        let share = |part: usize, all: usize| {
            format!("{part} of {all} ({:.0}%)", part as f64 * 100.0 / all as f64)
        };
        if let Some(average) = self.characters.checked_div(self.logs) {
            println!(
                "The verdict quotes the cause: {}",
                share(self.quoted, self.logs)
            );
            println!(
                "The answer holds the cause: {}",
                share(self.held, self.logs)
            );
            println!("Characters on average: {average}");
        }
        if self.reports > 0 {
            println!(
                "Reports that give their count: {}",
                share(self.counted, self.reports)
            );
        }
    }
}
