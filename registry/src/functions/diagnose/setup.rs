//! How a job's commands and variables differ from its last pass. A viewer cannot read the config,
//! and no commit shows an edit to it or a variable given at the trigger, but the logs do.

use std::collections::{BTreeMap, BTreeSet};

use super::console::{Console, Phase};
use crate::{
    answer::{digest, mask::says_secret},
    functions::change::excerpt,
};

const MAX_KEPT: usize = 200;
const MAX_TEXT_BYTES: usize = 80;
const MASKED: &str = "********";

#[derive(Clone, Debug, Default)]
pub(super) struct Setup {
    /// Each one's first line.
    commands: BTreeSet<String>,
    variables: BTreeMap<String, String>,
}

impl Setup {
    pub fn note_command(&mut self, command: &str) {
        if self.commands.len() < MAX_KEPT {
            self.commands.insert(command.to_owned());
        }
    }

    /// `line` goes on from "environment variable '". GoCD's own variables differ in every run.
    pub fn note_variable(&mut self, line: &str) {
        let parts = (line.split_once("' to value '")).or(line.split_once("' with value '"));
        if let Some((name, value)) = parts
            && !name.starts_with("GO_")
            && self.variables.len() < MAX_KEPT
        {
            let value = value.strip_suffix('\'').unwrap_or(value);
            let cut = |text| excerpt(text, MAX_TEXT_BYTES);
            // A secret is only compared, so its digest will do.
            let value = match says_secret(name) && value != MASKED {
                true => digest(value.as_bytes()),
                false => cut(value),
            };
            self.variables.insert(cut(name), value);
        }
    }
}

/// A phrase for each difference between a job that passed and one that failed.
pub(super) fn differences(passed: &Console, failed: &Console) -> Vec<String> {
    let (then, now) = (&passed.setup, &failed.setup);
    // A job that ended before its first task has printed neither.
    if then.commands.is_empty() || now.commands.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    let command = failed
        .section
        .command
        .as_deref()
        .and_then(|it| it.lines().next());
    if let Some(command) = command.filter(|it| !then.commands.contains(*it))
        && matches!(failed.phase, Phase::Task | Phase::Timeout)
    {
        let command = excerpt(command, MAX_TEXT_BYTES);
        found.push(format!("the command `{command}` is new"));
    }
    let names: BTreeSet<&String> = then.variables.keys().chain(now.variables.keys()).collect();
    for name in names {
        found.extend(match (then.variables.get(name), now.variables.get(name)) {
            (Some(old), Some(new)) if old != new && (old == MASKED || new == MASKED) => {
                Some(format!("{name} is secure in only one of the two"))
            }
            (Some(old), Some(new)) if old != new && says_secret(name) => {
                Some(format!("{name} has another value"))
            }
            (None, Some(_)) if says_secret(name) => Some(format!("{name} is new")),
            (Some(old), Some(new)) if old != new => {
                Some(format!("{name} went from '{old}' to '{new}'"))
            }
            (None, Some(new)) => Some(format!("{name} is new, as '{new}'")),
            (Some(_), None) => Some(format!("{name} is no longer set")),
            _ => None,
        });
    }
    found
}
