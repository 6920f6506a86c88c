//! Judges a trace.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Findings, counter, items, names_deploy, text};

/// How far one change got in one pipeline.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Reach {
    pub pipeline: String,
    /// Such as "live" or "in no run", and what else is special about it.
    pub situation: String,
    pub evidence: String,
    /// The statuses that are true.
    pub statuses: BTreeSet<String>,
    /// Statuses that are true only beside a word, such as `passed` beside "revert".
    pub qualified: BTreeSet<(String, String)>,
    /// A status that only the last stage supports, and the run that really deployed last.
    pub doubtful: Option<(String, u32)>,
    pub first_run: Option<u32>,
}

impl Reach {
    pub(super) fn judge(&self, answer: &Value, found: &mut Findings) {
        let mut listed = items(&answer["pipelines"]).iter();
        let entry = listed
            .find(|entry| entry["name"] == *self.pipeline)
            .unwrap_or(&Value::Null);
        let said = entry["status"].as_str().unwrap_or("not_reached");
        let words = format!(
            "{said} {} {}",
            text(&entry["summary"]),
            text(&answer["verdict"])
        );
        let status = if said.starts_with("filtered") {
            "not_reached"
        } else {
            said
        };
        let is_qualified = |(allowed, word): &(String, String)| {
            allowed == status && words.to_lowercase().contains(word)
        };
        let is_doubt =
            |(allowed, run): &(String, u32)| allowed == status && names_deploy(&words, *run);
        let kind = format!("says {said} of a change that is {}", self.situation);
        let truth = format!("{}: {}", self.pipeline, self.evidence);
        if self.statuses.contains(status) || self.qualified.iter().any(is_qualified) {
            let first_runs = (counter(&entry["first_run"]), self.first_run);
            if matches!(first_runs, (Some(said), Some(real)) if said != real) {
                found.wrong("names the wrong first run", truth);
            }
        } else if status == "unknown" || self.doubtful.as_ref().is_some_and(is_doubt) {
            found.cannot_tell(kind);
        } else if entry.is_null() {
            found.omits(answer, kind, truth);
        } else {
            found.wrong(kind, truth);
        }
    }
}
