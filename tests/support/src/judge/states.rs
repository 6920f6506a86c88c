//! Judges what an answer says of states, causes and guards.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Findings, counter, items, text};

/// What a list must hold, and what else it may.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Bounds {
    pub required: BTreeSet<String>,
    pub allowed: BTreeSet<String>,
}

impl Bounds {
    pub fn add(&mut self, name: &str, is_required: bool, is_allowed: bool) {
        if is_required {
            self.required.insert(name.to_owned());
        } else if is_allowed {
            self.allowed.insert(name.to_owned());
        }
    }

    /// What a list lacks, and what it should not have.
    fn check<'a>(&'a self, list: &'a Value, key: &str) -> (Vec<&'a str>, Vec<&'a str>) {
        let mut said: Vec<&str> = items(list).iter().map(|item| text(&item[key])).collect();
        let required = self.required.iter().map(String::as_str);
        let missing = required.filter(|name| !said.contains(name)).collect();
        said.retain(|name| !self.required.contains(*name) && !self.allowed.contains(*name));
        (missing, said)
    }
}

/// Whether a dry run's refusal must name each guard or must not, with the evidence.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Refusal(pub BTreeMap<String, (bool, String)>);

impl Refusal {
    pub(super) fn judge(&self, refusal: &str, found: &mut Findings) {
        let refusal = refusal.to_lowercase();
        let could_not_check = ["could not", "cannot be checked", "cannot check"];
        for (guard, (applies, evidence)) in &self.0 {
            match (refusal.contains(guard), applies) {
                (false, true) => found.wrong(format!("does not refuse for {guard}"), evidence),
                (true, false) if could_not_check.iter().any(|words| refusal.contains(words)) => {
                    found.cannot_tell(format!("could not check {guard}"));
                }
                (true, false) => {
                    found.wrong(format!("refuses for {guard} without cause"), evidence)
                }
                _ => {}
            }
        }
    }
}

pub(super) fn outcome(real: &str, answer: &Value, found: &mut Findings) {
    match text(&answer["outcome"]) {
        said if said == real => {}
        "still_running" if real == "stalled" => {
            found.cannot_tell("does not know yet that it stalled")
        }
        said => found.wrong(format!("says {said} in place of {real}"), real),
    }
}

pub(super) fn run_with(runs: &BTreeSet<u32>, answer: &Value, found: &mut Findings) {
    let said = counter(&answer["counter"]).or(counter(&answer["run"]["counter"]));
    if !said.is_some_and(|run| runs.contains(&run)) {
        found.wrong(
            "takes a run that lacks the change",
            format!("it is in the runs {runs:?}"),
        );
    }
}

pub(super) fn causes(kinds: &Bounds, holder: Option<u32>, answer: &Value, found: &mut Findings) {
    let (missing, false_ones) = kinds.check(&answer["causes"], "kind");
    let truth = format!(
        "the causes are {:?}, and at most {:?}",
        kinds.required, kinds.allowed
    );
    for kind in missing {
        found.omits(answer, format!("misses the cause {kind}"), &truth);
    }
    for kind in false_ones {
        found.wrong(format!("gives the false cause {kind}"), &truth);
    }
    let lock = items(&answer["causes"])
        .iter()
        .find(|cause| cause["kind"] == "locked");
    if let (Some(holder), Some(lock)) = (holder, lock) {
        let said = text(&lock["locator"]).split('/').nth(1);
        lock_holder(holder, said.and_then(|run| run.parse().ok()), found);
    }
}

fn lock_holder(real: u32, said: Option<u32>, found: &mut Findings) {
    match said {
        None => found.cannot_tell("does not name the run that holds the lock"),
        Some(said) if said == real => {}
        Some(_) => found.wrong(
            "names the wrong holder of the lock",
            format!("run {real} holds it"),
        ),
    }
}

pub(super) fn sections(sections: &BTreeMap<String, Bounds>, answer: &Value, found: &mut Findings) {
    for (section, pipelines) in sections {
        let (missing, false_ones) = pipelines.check(&answer[section], "name");
        for name in missing {
            found.omits(
                answer,
                format!("leaves a pipeline out of {section}"),
                format!("{name} belongs there"),
            );
        }
        for name in false_ones {
            found.wrong(
                format!("wrongly lists a pipeline in {section}"),
                format!("{name} does not belong there"),
            );
        }
    }
}

pub(super) fn sets_off(pipelines: &BTreeSet<String>, answer: &Value, found: &mut Findings) {
    let words = answer.to_string();
    let unnamed: Vec<&String> = pipelines
        .iter()
        .filter(|name| !words.contains(*name))
        .collect();
    if !unnamed.is_empty() {
        found.omits(
            answer,
            "does not name what it may set off",
            format!("no gate stands before {unnamed:?}"),
        );
    }
}
