//! Judges the answers over time: a pipeline's trends, and its deployments.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Findings, Timeline, counter, items, text};

/// What one job did in all of its attempts.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct JobRecord {
    /// stage/job
    pub job: String,
    pub passed: u32,
    pub failed: u32,
    /// The failures that no change caused.
    pub flakes: u32,
    /// Whether a failure was followed by a pass on the same revisions.
    pub has_flipped: bool,
    /// The runs that it has ended with a pass or a failure.
    pub runs: u32,
    /// Whether it failed in the last of them.
    pub is_red: bool,
}

/// One pass of the stage that deploys.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Deployment {
    pub locator: String,
    pub run: u32,
}

impl JobRecord {
    pub(super) fn judge(&self, answer: &Value, found: &mut Findings) {
        let truth = format!("{self:?}");
        let mut jobs = items(&answer["jobs"]).iter();
        let Some(said) = jobs.find(|job| job["job"] == self.job) else {
            return found.omits(answer, "leaves out a job that ran", truth);
        };
        let [passed, failed, flips] =
            ["passed", "failed", "flips"].map(|key| counter(&said[key]).unwrap_or_default());
        if (passed, failed) != (self.passed, self.failed) {
            found.omits(answer, "miscounts a job's results", &truth);
        }
        if flips > self.flakes {
            found.wrong("takes a broken change for a flake", &truth);
        } else if self.has_flipped && flips == 0 {
            found.omits(answer, "misses a flip on the same revisions", &truth);
        }
        let is_fair = match text(&said["state"]) {
            "too_few_runs" => self.runs < 5,
            _ if self.runs < 5 => false,
            "flaky" => self.flakes > 0,
            "broken" => self.is_red,
            "failing" => self.is_red && !self.has_flipped,
            "recovered" => self.failed > 0 && !self.is_red && !self.has_flipped,
            "fails_on_agent" => self.failed >= 3,
            "passing" => self.failed == 0,
            _ => false,
        };
        if !is_fair {
            found.wrong("gives a job the wrong state", truth);
        }
    }
}

impl Timeline {
    /// `passes` are the latest first.
    pub(super) fn judge_deployments(
        &self,
        passes: &[Deployment],
        answer: &Value,
        found: &mut Findings,
    ) {
        let said = items(&answer["deployments"]);
        let locators: Vec<&str> = passes.iter().map(|it| it.locator.as_str()).collect();
        let listed: Vec<&str> = said.iter().map(|it| text(&it["locator"])).collect();
        let truth = format!("the deployments are {locators:?}");
        if !locators.starts_with(&listed) {
            return found.wrong("lists other deployments, or in another order", truth);
        } else if listed.len() < locators.len() && answer["more"] != true {
            found.omits(answer, "leaves out a deployment", truth);
        }
        for (entry, pair) in said.iter().zip(passes.windows(2)) {
            let (new, old) = (pair[0].run, pair[1].run);
            let as_comparison = json!({
                "from": { "counter": old },
                "to": { "counter": new },
                "changes": entry["added"],
                "removed": entry["removed"],
                "omitted": entry["more_changes"],
                "unchecked": answer["unchecked"],
            });
            self.judge_difference(None, &as_comparison, found);
            let Some((had, has)) = self.runs.get(&old).zip(self.runs.get(&new)) else {
                continue;
            };
            let truth = format!("run {new} with {has:?} replaced run {old} with {had:?}");
            let loses = had
                .markers
                .difference(&has.markers)
                .any(|it| !has.reverted.contains(it));
            let gains = !has.markers.is_subset(&had.markers);
            // Going back past a revert, or to a mixture, is a step back that loses no marker.
            let is_plain = had.reverted.is_subset(&has.reverted) && had.partial == has.partial;
            match entry["kind"] == "rollback" {
                false if loses && (new < old || !gains) && is_plain => {
                    found.wrong("misses a rollback", truth)
                }
                true if !loses && new >= old && is_plain => {
                    found.wrong("calls a step forward a rollback", truth)
                }
                _ => {}
            }
        }
    }
}
