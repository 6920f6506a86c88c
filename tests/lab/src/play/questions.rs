//! The questions of one round, each with its truth.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use forgeline_test_support::judge::{Bounds, Failure, Question, Timeline, Truth};
use serde_json::{Value, json};

use super::code::Change;
use super::estate::Pipeline;
use super::game::Game;
use super::ledger::{Attempt, Record, State};
use super::random::Random;

pub const ROLES: [&str; 2] = ["admin", "viewer"];

pub fn question(tool: &str, arguments: Value, truth: Truth) -> Question {
    Question {
        role: "admin".to_owned(),
        policy: None,
        tool: tool.to_owned(),
        arguments,
        truth,
    }
}

impl Game {
    pub fn questions(&self, random: &mut Random) -> Result<Vec<Question>> {
        let mut questions = vec![self.overview()];
        questions.extend(self.traces(random)?);
        questions.extend(self.by_change(random));
        for pipeline in &self.estate.pipelines {
            questions.push(self.blocked(pipeline)?);
            questions.extend(self.comparisons(pipeline, random));
            questions.extend(self.about_runs(pipeline, random));
            questions.extend(self.over_time(pipeline));
        }
        let each_role = |question: Question| {
            ROLES.map(|role| Question {
                role: role.to_owned(),
                ..question.clone()
            })
        };
        let mut questions: Vec<Question> = questions.into_iter().flat_map(each_role).collect();
        questions.extend(self.dry_runs(random)?);
        Ok(questions)
    }

    /// The newest changes, those that were reverted or picked, and a few more.
    fn traces(&self, random: &mut Random) -> Result<Vec<Question>> {
        let mut changes: Vec<_> = self.code.changes.iter().collect();
        let newest = changes.split_off(changes.len().saturating_sub(3));
        let (moved, plain): (Vec<_>, Vec<_>) = random
            .shuffled(changes)
            .into_iter()
            .partition(|change| change.is_picked || change.revert.is_some());
        let mut questions = Vec::new();
        for change in newest
            .iter()
            .chain(moved.iter().take(3))
            .chain(plain.iter().take(2))
        {
            let mut arguments = json!({ "repository": self.code.repository(change.repo) });
            match change.pull.filter(|_| random.percent(75)) {
                Some(number) => arguments["number"] = number.into(),
                None => arguments["commit"] = change.commit.clone().into(),
            }
            let mut reaches = Vec::new();
            for pipeline in &self.estate.pipelines {
                reaches.extend(self.reach(change, pipeline)?);
            }
            questions.push(question("trace_change", arguments, Truth::Reach(reaches)));
        }
        Ok(questions)
    }

    /// Questions about a run that name it by a pipeline and a change.
    fn by_change(&self, random: &mut Random) -> Vec<Question> {
        let mut pairs = Vec::new();
        for change in self
            .code
            .changes
            .iter()
            .filter(|change| change.revert.is_none())
        {
            for (name, record) in &self.ledger {
                let entries = record.entries.iter();
                let having =
                    entries.filter(|(_, entry)| entry.holding.markers.contains(&change.marker));
                let runs: BTreeSet<u32> = having.map(|(run, _)| *run).collect();
                if !runs.is_empty() && record.entries.len() == record.revisions.len() {
                    pairs.push((name, change, runs));
                }
            }
        }
        let tools = ["wait_for_run", "diagnose_pipeline"];
        let ask = |(tool, (name, change, runs)): (&str, (&String, &Change, _))| {
            let repository = self.code.repository(change.repo);
            let change = match change.pull {
                Some(number) => format!("{repository}#{number}"),
                None => format!("{repository}@{}", change.commit),
            };
            let mut arguments = json!({ "name": name, "change": change });
            if tool == "wait_for_run" {
                arguments["timeout_seconds"] = 0.into();
            }
            question(tool, arguments, Truth::RunsWith(runs))
        };
        tools
            .into_iter()
            .zip(random.shuffled(pairs))
            .map(ask)
            .collect()
    }

    pub fn timeline(&self, record: &Record) -> Timeline {
        let runs = record
            .entries
            .iter()
            .map(|(run, entry)| (*run, entry.holding.clone()));
        let pulls = self.code.changes.iter().map(|change| {
            let revert = change.revert.as_ref().and_then(|(_, pull)| *pull);
            (
                change.marker.clone(),
                change.pull.into_iter().chain(revert).collect(),
            )
        });
        Timeline {
            runs: runs.collect(),
            pulls: pulls.collect(),
        }
    }

    /// What is live and what the latest run would change; and what lies between any two runs.
    fn comparisons(&self, pipeline: &Pipeline, random: &mut Random) -> Vec<Question> {
        let (name, record) = (&pipeline.name, &self.ledger[&pipeline.name]);
        let compare = |arguments, live| {
            let timeline = self.timeline(record);
            question(
                "compare_runs",
                arguments,
                Truth::Difference { timeline, live },
            )
        };
        let mut questions = Vec::new();
        if let Some(live) = record.live(pipeline).filter(|_| pipeline.deploys()) {
            questions.push(compare(json!({ "name": name }), Some(live)));
        }
        if let [from, to, ..] = random.shuffled(record.entries.keys())[..] {
            questions.push(compare(
                json!({ "name": name, "from": from, "to": to }),
                None,
            ));
        }
        questions
    }

    /// How the latest run ended, and why it and another run failed.
    fn about_runs(&self, pipeline: &Pipeline, random: &mut Random) -> Vec<Question> {
        let (name, record) = (&pipeline.name, &self.ledger[&pipeline.name]);
        let Some(latest) = record.latest() else {
            return Vec::new();
        };
        let outcome = match record.state(pipeline, latest) {
            State::AtGate(_) => "needs_approval".to_owned(),
            State::Stalled => "stalled".to_owned(),
            state => state.status(),
        };
        // Only time shows that an automatic stage will not start.
        let seconds = if outcome == "stalled" { 12 } else { 0 };
        let arguments = json!({ "name": name, "counter": latest, "timeout_seconds": seconds });
        let mut questions = vec![question("wait_for_run", arguments, Truth::Outcome(outcome))];
        let has_failed = |run: &u32| record.state(pipeline, *run).status() == "failed";
        let earlier = random.pick(record.runs().rev().skip(1).filter(has_failed));
        for run in earlier.into_iter().chain([latest]) {
            let failure = match record.state(pipeline, run) {
                State::Stopped(attempt) if has_failed(&run) => {
                    Some(self.failure(pipeline, attempt))
                }
                State::Passed if random.percent(25) => None,
                _ => continue,
            };
            let truth = Truth::Failure {
                timeline: self.timeline(record),
                failure,
            };
            questions.push(question(
                "diagnose_pipeline",
                json!({ "name": name, "counter": run }),
                truth,
            ));
        }
        questions
    }

    pub fn failure(&self, pipeline: &Pipeline, attempt: &Attempt) -> Failure {
        let (name, record) = (&pipeline.name, &self.ledger[&pipeline.name]);
        let Attempt { run, stage, .. } = *attempt;
        let breaks = Some(format!("{name}/{stage}"));
        let breaking = self
            .code
            .changes
            .iter()
            .filter(|change| change.breaks == breaks);
        let had = |marker: &String| {
            record
                .holding(run)
                .is_some_and(|had| had.markers.contains(marker))
        };
        let passes = record.passes(stage);
        let mut last_green = BTreeSet::new();
        for earlier in record
            .runs()
            .rev()
            .filter(|other| *other <= run && passes.contains(other))
        {
            last_green.insert(earlier);
            if record
                .last_attempt(earlier, stage)
                .is_some_and(Attempt::passed)
            {
                break;
            }
        }
        let is_same =
            |other: &u32| *other <= run && record.revisions[other] == record.revisions[&run];
        Failure {
            run,
            job: format!("{}/run", attempt.locator(name)),
            culprits: breaking
                .map(|change| change.marker.clone())
                .filter(had)
                .collect(),
            last_green,
            passed_before: passes.iter().any(is_same),
        }
    }

    /// For each status of a run: whether the latest has it, and whether any may fairly be reported with it.
    fn has_status(&self, pipeline: &Pipeline, status: &str) -> (bool, bool) {
        let record = &self.ledger[&pipeline.name];
        let has = |run: u32| record.state(pipeline, run).status() == status;
        let latest = record.latest().map(|run| record.state(pipeline, run));
        let is_last_word = |stage: &str| {
            let last = record
                .attempts
                .iter()
                .rfind(|attempt| attempt.stage == stage);
            last.is_some_and(|attempt| attempt.result.eq_ignore_ascii_case(status))
        };
        let matters = status == "waiting"
            || latest != Some(State::Passed)
            || pipeline.stages.iter().any(|stage| is_last_word(stage.name));
        (
            record.latest().is_some_and(has),
            matters && record.runs().any(has),
        )
    }

    fn overview(&self) -> Question {
        let mut sections = BTreeMap::<String, Bounds>::new();
        for pipeline in &self.estate.pipelines {
            let record = &self.ledger[&pipeline.name];
            for (section, (is_required, is_allowed)) in [
                ("red", self.has_status(pipeline, "failed")),
                ("cancelled", self.has_status(pipeline, "cancelled")),
                ("waiting", self.has_status(pipeline, "waiting")),
                ("paused", (record.is_paused, false)),
                ("locked", (record.is_locked, false)),
                ("never_ran", (record.latest().is_none(), false)),
                ("running", (false, false)),
                ("queued", (false, false)),
            ] {
                sections.entry(section.to_owned()).or_default().add(
                    &pipeline.name,
                    is_required,
                    is_allowed,
                );
            }
        }
        question(
            "get_overview",
            json!({ "group": self.estate.name }),
            Truth::Sections(sections),
        )
    }

    fn blocked(&self, pipeline: &Pipeline) -> Result<Question> {
        let record = &self.ledger[&pipeline.name];
        let states: Vec<State> = record
            .runs()
            .map(|run| record.state(pipeline, run))
            .collect();
        let is_gate = |state: &State| matches!(state, State::AtGate(_));
        let lineage = self.estate.lineage(pipeline);
        let upstream = &lineage[1..];
        let has_stopped = |one: &&Pipeline| {
            self.has_status(one, "failed").1 || self.has_status(one, "cancelled").1
        };
        let is_held = |one: &&Pipeline| {
            let record = &self.ledger[&one.name];
            record.is_paused
                || record.is_locked
                || record.latest().is_none()
                || self.has_status(one, "waiting").1
        };
        let fans_in = lineage
            .iter()
            .any(|one| one.upstream.len() + usize::from(one.checkout.is_some()) > 1);
        let mut is_behind = false;
        for one in &lineage {
            is_behind |= self.is_behind(one)?;
        }
        let mut kinds = Bounds::default();
        kinds.add("paused", record.is_paused, false);
        kinds.add("locked", record.is_locked, false);
        kinds.add(
            "manual_gate",
            states.last().is_some_and(is_gate),
            states.iter().any(is_gate),
        );
        kinds.add("stage_not_started", false, states.contains(&State::Stalled));
        kinds.add("failed_stage", false, has_stopped(&pipeline));
        kinds.add("manual_trigger", false, pipeline.stages[0].is_manual);
        kinds.add("upstream_failed", false, upstream.iter().any(has_stopped));
        kinds.add("upstream_blocked", false, upstream.iter().any(is_held));
        kinds.add("upstream_unfinished", false, upstream.iter().any(is_held));
        kinds.add("fan_in", false, fans_in && is_behind);
        kinds.add("change_not_taken", false, is_behind);
        let truth = Truth::Causes {
            kinds,
            lock_holder: record.lock_holder(),
        };
        Ok(question(
            "explain_blocked",
            json!({ "name": pipeline.name }),
            truth,
        ))
    }

    /// Whether a material has a revision that the latest run lacks.
    fn is_behind(&self, pipeline: &Pipeline) -> Result<bool> {
        let record = &self.ledger[&pipeline.name];
        let taken = record
            .revisions
            .values()
            .next_back()
            .map(Value::to_string)
            .unwrap_or_default();
        let mut offered = Vec::new();
        if let Some(checkout) = &pipeline.checkout {
            offered.push(self.code.tip(checkout.repo, &checkout.branch)?);
        }
        for (name, stage) in &pipeline.upstream {
            let mut passed = self.ledger[name]
                .attempts
                .iter()
                .filter(|one| one.stage == *stage && one.passed());
            let newest = passed.clone().max_by_key(|attempt| attempt.run);
            offered.extend(
                newest
                    .into_iter()
                    .chain(passed.next_back())
                    .map(|attempt| attempt.locator(name)),
            );
        }
        Ok(offered.iter().any(|revision| !taken.contains(revision)))
    }
}
