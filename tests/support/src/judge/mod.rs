//! Scores an answer against what is known to be true. `cargo xtask play` finds the truth, and a saved
//! round keeps it. Only released output fields are read.

mod changes;
mod over_time;
mod reach;
mod states;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use changes::{Failure, Holding, Live, Timeline};
pub use over_time::{Deployment, JobRecord};
pub use reach::Reach;
pub use states::{Bounds, Refusal};

/// A call, and what its answer must agree with.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Question {
    pub role: String,
    /// The `POLICY` under which it is asked.
    pub policy: Option<String>,
    pub tool: String,
    pub arguments: Value,
    pub truth: Truth,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Truth {
    /// How far a change got in each pipeline.
    Reach(Vec<Reach>),
    /// What differs between two runs; with `live`, the first is left to the tool.
    Difference {
        timeline: Timeline,
        live: Option<Live>,
    },
    Failure {
        timeline: Timeline,
        failure: Option<Failure>,
    },
    Outcome(String),
    /// The runs that have the change which was named in place of a run.
    RunsWith(BTreeSet<u32>),
    /// The kinds of cause that block a pipeline, and the run that holds its lock.
    Causes {
        kinds: Bounds,
        lock_holder: Option<u32>,
    },
    /// The pipelines in each section of the overview.
    Sections(BTreeMap<String, Bounds>),
    Refusal(Refusal),
    /// The pipelines that a write may set off.
    SetsOff(BTreeSet<String>),
    /// An unlock names the run that really holds the lock.
    Unlocks,
    Trends(Vec<JobRecord>),
    /// The passes of the stage that deploys, the latest first.
    Deployments {
        timeline: Timeline,
        passes: Vec<Deployment>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Score {
    Right,
    CannotTell(String),
    Wrong(Vec<Fault>),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fault {
    /// The same words for each fault of its kind.
    pub kind: String,
    pub truth: String,
}

/// What was found in one answer.
#[derive(Default)]
struct Findings {
    faults: Vec<Fault>,
    doubt: Option<String>,
}

impl Findings {
    fn wrong(&mut self, kind: impl Into<String>, truth: impl Into<String>) {
        let (kind, truth) = (kind.into(), truth.into());
        self.faults.push(Fault { kind, truth });
    }

    fn cannot_tell(&mut self, what: impl Into<String>) {
        self.doubt = Some(what.into());
    }

    /// Leaving something out is wrong, unless the answer says that it could not read everything.
    fn omits(&mut self, answer: &Value, kind: impl Into<String>, truth: impl Into<String>) {
        // Every viewer is told this, and no game turns it on.
        let is_gap = |line: &Value| !text(line).to_lowercase().contains("maintenance mode");
        match items(&answer["unchecked"]).iter().any(is_gap) {
            true => self.cannot_tell(kind),
            false => self.wrong(kind, truth),
        }
    }
}

impl Truth {
    /// `answer` is the tool's answer, or the text of its error.
    pub fn score(&self, answer: Result<&Value, &str>) -> Score {
        let mut found = Findings::default();
        match (self, answer) {
            (Self::Refusal(refusal), Ok(answer)) => {
                refusal.judge(text(&answer["refusal"]), &mut found)
            }
            (Self::Refusal(refusal), Err(error)) => refusal.judge(error, &mut found),
            (_, Err(_)) => found.wrong("fails on a fair question", "it has an answer"),
            (Self::Reach(pipelines), Ok(answer)) => {
                pipelines
                    .iter()
                    .for_each(|reach| reach.judge(answer, &mut found));
            }
            (Self::Difference { timeline, live }, Ok(answer)) => {
                timeline.judge_difference(live.as_ref(), answer, &mut found);
            }
            (Self::Failure { timeline, failure }, Ok(answer)) => {
                timeline.judge_failure(failure.as_ref(), answer, &mut found);
            }
            (Self::Trends(jobs), Ok(answer)) => {
                jobs.iter().for_each(|job| job.judge(answer, &mut found))
            }
            (Self::Deployments { timeline, passes }, Ok(answer)) => {
                timeline.judge_deployments(passes, answer, &mut found)
            }
            (Self::RunsWith(runs), Ok(answer)) => states::run_with(runs, answer, &mut found),
            (Self::Outcome(outcome), Ok(answer)) => states::outcome(outcome, answer, &mut found),
            (Self::Causes { kinds, lock_holder }, Ok(answer)) => {
                states::causes(kinds, *lock_holder, answer, &mut found);
            }
            (Self::Sections(sections), Ok(answer)) => {
                states::sections(sections, answer, &mut found)
            }
            (Self::SetsOff(pipelines), Ok(answer)) => {
                states::sets_off(pipelines, answer, &mut found)
            }
            (Self::Unlocks, Ok(answer)) if answer["refusal"].is_null() => {}
            (Self::Unlocks, Ok(_)) => found.wrong("refuses the lock's holder", "that run holds it"),
        }
        match found.doubt {
            _ if !found.faults.is_empty() => Score::Wrong(found.faults),
            Some(doubt) => Score::CannotTell(doubt),
            None => Score::Right,
        }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn counter(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

/// Whether an answer speaks of this run, and of deploying.
fn names_deploy(words: &str, run: u32) -> bool {
    let words = words.to_lowercase();
    let name = format!("run {run}");
    let mut ends = words
        .match_indices(&name)
        .map(|(start, _)| start + name.len());
    words.contains("deploy")
        && ends.any(|end| !words[end..].starts_with(|next: char| next.is_ascii_digit()))
}
