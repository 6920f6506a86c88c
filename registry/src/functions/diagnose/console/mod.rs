//! Cuts the cause of a failure out of a console log, by the tags that the agent puts on each line.

pub(super) mod cause;

use regex::Regex;
use schemars::JsonSchema;
use serde::Serialize;

use self::cause::{Block, Fingerprints, Kind, Machinery, Output};
use super::setup::Setup;
use crate::{
    answer::mask::LogMask,
    functions::{change::excerpt, text::without_terminal_codes},
};

const MAX_LINE_BYTES: usize = 1000;
const MAX_LATER_FAILURES: usize = 3;

/// The exit code after SIGKILL, which is how the kernel ends a process when memory runs out.
const KILLED: i64 = 137;

const VARIABLE: &str = " environment variable '";

/// The server appends this by itself, with no tag and no line end.
const TIMEOUT_START: &str = "Go cancelled this job as it has ";
const TIMEOUT_END: &str = "minute(s)";

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is fixed, and tested")
}

/// Where a job went wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    Task,
    Checkout,
    ArtifactUpload,
    Timeout,
    Cancelled,
    OutsideTasks,
    #[default]
    Unknown,
}

/// The output of one task, or of what comes before or after the tasks.
#[derive(Clone, Debug, Default)]
pub(super) struct Section {
    pub command: Option<String>,
    pub exit_code: Option<i64>,
    pub output: Output,
    pub has_utf16: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Console {
    pub phase: Phase,
    pub section: Section,
    pub host: Option<String>,
    /// GoCD's own words for a timeout.
    pub timeout: Option<String>,
    /// The commands of tasks that failed afterwards.
    pub later_failures: Vec<String>,
    pub setup: Setup,
    /// The trouble that any of its tasks reported.
    seen: Fingerprints,
    /// Knows the job's secret values, which its reports may repeat.
    pub mask: LogMask,
}

/// Takes a log of any length line by line, in constant memory.
#[derive(Default)]
pub(super) struct Reader {
    lines: usize,
    running: Option<Section>,
    failed: Option<Section>,
    cancelled: Option<Section>,
    outside: Section,
    /// What `outside` holds the output of.
    step: Phase,
    upload_failed: bool,
    console: Console,
}

impl Section {
    /// A progress bar draws many lines in one, and the last of them may be the error.
    fn push(&mut self, number: usize, text: &str, seen: &mut Fingerprints) {
        let text = without_terminal_codes(text);
        // What a program wrote as UTF-16 has a zero beside each letter.
        self.has_utf16 |= text.contains('\0');
        let text = match self.has_utf16 {
            true => text.replace('\0', "").into(),
            false => text,
        };
        let parts = text.split('\r').map(str::trim_end);
        for part in parts.filter(|part| !part.is_empty()) {
            let part = match part.len() > MAX_LINE_BYTES {
                true => excerpt(part, MAX_LINE_BYTES),
                false => part.to_owned(),
            };
            self.output.push(number, part, seen);
        }
    }

    pub fn machinery(&self) -> Option<Machinery> {
        let cause = self.output.cause();
        let has_reason = cause.is_some_and(|it| it.kind() > Kind::Error);
        let was_killed = self.exit_code == Some(KILLED) && !has_reason;
        (cause.and_then(Block::machinery)).or(was_killed.then_some(Machinery::Memory))
    }
}

impl Console {
    /// What the job also printed when it passed is not why it failed.
    pub fn discount(&mut self, passed: &Self) {
        self.section.output.discount(&passed.seen);
    }
}

impl Reader {
    pub fn push(&mut self, raw: &str) {
        self.lines += 1;
        let shown = self.console.mask.text(raw);
        let mut line = &*shown;
        if line.starts_with(TIMEOUT_START) {
            let end = line.find(TIMEOUT_END).map(|at| at + TIMEOUT_END.len());
            let (notice, rest) = line.split_at(end.unwrap_or(line.len()));
            self.console.timeout = Some(excerpt(notice, MAX_LINE_BYTES));
            line = rest;
        }
        let (tag, text) = tagged(line);
        match tag {
            // A job that was rescheduled starts again in the same log.
            "##" if text.starts_with("[go] Job Started") => {
                *self = Self {
                    lines: self.lines,
                    ..Self::default()
                };
            }
            "##" if text.starts_with("[go] Start to build") => self.begin(Phase::OutsideTasks),
            "pr" if text.starts_with("[go] Start to prepare") => {
                let place = text
                    .split_once(" on ")
                    .and_then(|(_, on)| on.split_once(" ["));
                self.console.host = place.map(|(host, _)| excerpt(host, 100));
            }
            "pr" if text.starts_with("[go] Start to update materials") => {
                self.begin(Phase::Checkout);
            }
            "pr" if text.contains(VARIABLE) => {
                let (_, rest) = raw.split_once(VARIABLE).unwrap_or_default();
                self.console.setup.note_variable(rest);
            }
            "ar" if self.step != Phase::ArtifactUpload => self.begin(Phase::ArtifactUpload),
            "!!" => self.start_task(text),
            "?0" => self.running = None,
            "?1" => self.fail_task(text),
            "^C" => self.cancelled = self.running.take(),
            "j0" | "j1" | "ex" | "!x" | "x0" | "x1" => {}
            _ => {
                let is_error = matches!(tag, "ae" | "&2");
                self.upload_failed |= is_error && self.step == Phase::ArtifactUpload;
                let section = self.running.as_mut().unwrap_or(&mut self.outside);
                section.push(self.lines, text, &mut self.console.seen);
            }
        }
    }

    fn begin(&mut self, step: Phase) {
        (self.step, self.outside) = (step, Section::default());
    }

    /// Each line of a command of several lines has the tag.
    fn start_task(&mut self, text: &str) {
        match self.running.as_mut().and_then(|task| task.command.as_mut()) {
            Some(command) if !text.starts_with("[go] Task: ") => {
                *command = excerpt(&format!("{command}\n{text}"), MAX_LINE_BYTES);
            }
            _ => {
                let command = text.strip_prefix("[go] Task: ").unwrap_or(text);
                let command = excerpt(command.trim_end(), MAX_LINE_BYTES);
                self.console.setup.note_command(&command);
                self.running = Some(Section {
                    command: Some(command),
                    ..Section::default()
                });
            }
        }
    }

    fn fail_task(&mut self, status: &str) {
        let mut task = self.running.take().unwrap_or_default();
        let code = status.split_once("(exit code: ");
        task.exit_code = code.and_then(|(_, code)| code.trim().trim_end_matches(')').parse().ok());
        if self.failed.is_none() {
            self.failed = Some(task);
        } else if self.console.later_failures.len() < MAX_LATER_FAILURES {
            self.console.later_failures.extend(task.command);
        }
    }

    pub fn finish(self, was_cancelled: bool) -> Console {
        let interrupted = self.cancelled.or(self.running);
        let (phase, section) = match self.failed {
            Some(task) => (Phase::Task, Some(task)),
            None if self.console.timeout.is_some() => (Phase::Timeout, interrupted),
            None if was_cancelled => (Phase::Cancelled, interrupted),
            None if interrupted.is_some() => (Phase::Unknown, interrupted),
            None if self.upload_failed || self.step == Phase::Checkout => (self.step, None),
            None if self.outside.output.last_lines.is_empty() => (Phase::Unknown, None),
            None => (Phase::OutsideTasks, None),
        };
        let mut section = section.unwrap_or(self.outside);
        // What the agent's kill leaves is not the command's own code.
        section.exit_code = section.exit_code.filter(|_| phase == Phase::Task);
        Console {
            phase,
            section,
            ..self.console
        }
    }
}

/// Splits `&1|17:13:15.756 text`. A line that the server wrote has no tag.
fn tagged(line: &str) -> (&str, &str) {
    match line.as_bytes() {
        [_, _, b'|', _, _, b':', _, _, b':', _, _, b'.', _, _, _, ..] => {
            (&line[..2], line.get(16..).unwrap_or_default())
        }
        _ => ("", line),
    }
}

#[cfg(test)]
mod tests;
