//! Judges the changes that an answer lists: between two runs, or as suspects.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Findings, counter, items, names_deploy, text};

/// The changes that a run's jobs found in their checkouts, each by its marker, such as `c12`.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Holding {
    pub markers: BTreeSet<String>,
    /// Those that one checkout had, and another of the same repository lacked.
    pub partial: BTreeSet<String>,
    /// Those whose revert a checkout had.
    pub reverted: BTreeSet<String>,
    /// Those whose revert was itself reverted. They are not among `reverted`.
    #[serde(default)]
    pub reapplied: BTreeSet<String>,
}

/// One pipeline's runs.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Timeline {
    pub runs: BTreeMap<u32, Holding>,
    /// The pull requests that brought or reverted each marker.
    pub pulls: BTreeMap<String, BTreeSet<u32>>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Live {
    /// The run that last passed the stage that deploys.
    pub deployed: u32,
    /// The run that last passed the last stage, which may be a smoke test.
    pub completed: Option<u32>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Failure {
    pub run: u32,
    pub job: String,
    /// The markers that made it fail; none for a flake.
    pub culprits: BTreeSet<String>,
    /// The runs that may be called the last green, since a run's attempts can differ.
    pub last_green: BTreeSet<u32>,
    /// Whether the stage has passed on this run's very revisions.
    pub passed_before: bool,
}

/// What a commit does to a marker.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Adds,
    Reverts,
    Reapplies,
}

/// A listed change, known by its title, such as "Add c12", "Drop c12" or `Reapply "Add c12"`.
struct Listed<'a> {
    marker: &'a str,
    effect: Effect,
}

impl Timeline {
    fn listed<'a>(&self, list: &'a Value, found: &mut Findings) -> Vec<Listed<'a>> {
        let mut listed = Vec::new();
        for change in items(list) {
            let title = text(&change["title"]);
            if title.starts_with("Merge the release") {
                continue;
            }
            let mut words = title.split(|letter: char| !letter.is_alphanumeric());
            let Some((marker, pulls)) = words.find_map(|word| Some((word, self.pulls.get(word)?)))
            else {
                found.wrong(
                    "lists a change that is in every run",
                    format!("{title:?} is no change"),
                );
                continue;
            };
            if counter(&change["pull_request"]).is_some_and(|number| !pulls.contains(&number)) {
                let truth = format!("the pull requests of {marker} are {pulls:?}");
                found.wrong("gives a change another's pull request", truth);
            }
            let effect = match title {
                _ if title.contains("Reapply") => Effect::Reapplies,
                _ if title.contains("Revert") || title.contains("Drop") => Effect::Reverts,
                _ => Effect::Adds,
            };
            listed.push(Listed { marker, effect });
        }
        listed
    }

    pub(super) fn judge_difference(
        &self,
        live: Option<&Live>,
        answer: &Value,
        found: &mut Findings,
    ) {
        let [from, to] = ["from", "to"].map(|end| counter(&answer[end]["counter"]));
        if let Some(live) = live.filter(|live| from != Some(live.deployed)) {
            let is_arguable = from == live.completed;
            if is_arguable && names_deploy(text(&answer["verdict"]), live.deployed) {
                found.cannot_tell("goes by the last stage, and names the run that deployed");
            } else {
                let kind = match is_arguable {
                    true => {
                        "calls a run live because its last stage passed, though another deployed"
                    }
                    false => "calls the wrong run live",
                };
                found.wrong(kind, format!("run {} deployed last", live.deployed));
            }
        }
        let holding = |run: Option<u32>| self.runs.get(&run?);
        let (Some(old), Some(new)) = (holding(from), holding(to)) else {
            if live.is_none() {
                found.wrong("compares other runs", "both runs exist");
            }
            return;
        };
        if answer["more"] == true || !answer["omitted"].is_null() {
            return found.cannot_tell("lists only some of the changes");
        }
        let shipped = self.listed(&answer["changes"], found);
        let removed = self.listed(&answer["removed"], found);
        for marker in self.pulls.keys() {
            if old.partial.contains(marker) || new.partial.contains(marker) {
                continue;
            }
            let count = |list: &[Listed], effect: Effect| {
                i8::from(
                    list.iter()
                        .any(|one| one.marker == marker && one.effect == effect),
                )
            };
            let (had, has) = (old.markers.contains(marker), new.markers.contains(marker));
            let real = i8::from(has) - i8::from(had);
            let (adds, takes) = (count(&shipped, Effect::Adds), count(&removed, Effect::Adds));
            let undone = |list| count(list, Effect::Reverts) - count(list, Effect::Reapplies);
            let said = (adds - takes - undone(&shipped) + undone(&removed)).signum();
            // A revert of what neither run has changes nothing, and may be listed alone.
            let is_idle_revert = !had && !has && adds + takes == 0;
            let truth = format!("{marker}: the first run has it: {had}; the second: {has}");
            match (said, real) {
                _ if adds + takes == 2 => {
                    found.wrong("lists one change as shipped and as taken back", truth)
                }
                _ if said == real || is_idle_revert => {}
                (0, 1) => found.omits(answer, "leaves out a change that would ship", truth),
                (0, _) => found.omits(
                    answer,
                    "leaves out a change that would be taken back",
                    truth,
                ),
                (1, _) => found.wrong("lists a change that would not ship", truth),
                _ => found.wrong("lists a change that would not be taken back", truth),
            }
        }
    }

    pub(super) fn judge_failure(
        &self,
        failure: Option<&Failure>,
        answer: &Value,
        found: &mut Findings,
    ) {
        let jobs = items(&answer["failed_jobs"]).iter();
        let jobs: Vec<&str> = jobs.map(|job| text(&job["locator"])).collect();
        let Some(failure) = failure else {
            if !jobs.is_empty() {
                found.wrong("finds a failed job in a run that has none", "no job failed");
            }
            return;
        };
        if !jobs.contains(&failure.job.as_str()) {
            return found.omits(
                answer,
                "misses the failed job",
                format!("{} failed", failure.job),
            );
        }
        let passed_before = !items(&answer["same_revisions_passed"]).is_empty();
        if passed_before && !failure.culprits.is_empty() {
            let truth = format!("{:?} broke it", failure.culprits);
            found.wrong("says that a broken change passed before", truth);
        } else if failure.passed_before && !passed_before {
            found.omits(
                answer,
                "misses that the same revisions passed",
                "it is a flake",
            );
        }
        if failure.last_green.is_empty() {
            return;
        }
        let truth = format!("the last green is one of {:?}", failure.last_green);
        let green = match counter(&answer["last_green"]["counter"]) {
            Some(run) if failure.last_green.contains(&run) => run,
            Some(_) => return found.wrong("names the wrong last green run", truth),
            None if passed_before => return,
            None => return found.omits(answer, "finds no last green run", truth),
        };
        let suspects = self.listed(&answer["suspects"], found);
        let truth = format!("{:?} broke it", failure.culprits);
        let is_culprit = |suspect: &Listed| failure.culprits.contains(suspect.marker);
        match suspects.iter().position(is_culprit) {
            _ if failure.culprits.is_empty() => {}
            Some(0) => {}
            Some(_) => found.omits(
                answer,
                "ranks a bystander above the change that the error names",
                truth,
            ),
            None => found.omits(answer, "does not suspect the change that broke it", truth),
        }
        let Some(before) = self.runs.get(&green) else {
            return;
        };
        for Listed { marker, .. } in suspects {
            let state = |run: &Holding| {
                [&run.markers, &run.partial, &run.reverted, &run.reapplied]
                    .map(|set| set.contains(marker))
            };
            let mut since = self.runs.range(green..=failure.run);
            if since.all(|(_, run)| state(run) == state(before)) && !before.partial.contains(marker)
            {
                let truth = format!(
                    "{marker} is the same from run {green} to run {}",
                    failure.run
                );
                found.wrong(
                    "suspects a change that did not come since the last green",
                    truth,
                );
            }
        }
    }
}
