//! The guarded writes of one round, each as a dry run with its truth.

use std::collections::BTreeSet;

use anyhow::Result;
use forgeline_test_support::judge::{Holding, Question, Refusal, Truth};
use serde_json::{Value, json};

use super::estate::Pipeline;
use super::game::Game;
use super::ledger::Attempt;
use super::questions::question;
use super::random::Random;

fn dry_run(tool: &str, mut arguments: Value, truth: Truth) -> Question {
    arguments["dry_run"] = true.into();
    question(tool, arguments, truth)
}

/// Whether deploying `next` takes back something of `live`: a change that it did not itself revert,
/// or a revert. None where that is a matter of opinion.
fn takes_back(live: &Holding, next: &Holding) -> Option<bool> {
    let is_reverted_next =
        |marker| next.reverted.contains(marker) && !live.reapplied.contains(marker);
    let is_reverted_live =
        |marker| live.reverted.contains(marker) && !next.reapplied.contains(marker);
    let loses = !live.markers.difference(&next.markers).all(is_reverted_next);
    let revives = next.markers.difference(&live.markers).any(is_reverted_live);
    let is_clear = live.partial.is_empty()
        && next.partial.is_empty()
        && live.reverted.is_subset(&(&next.reverted | &next.reapplied))
        && live.reapplied.is_subset(&next.reapplied);
    (loses || revives || is_clear).then_some(loses || revives)
}

impl Game {
    pub fn dry_runs(&self, random: &mut Random) -> Result<Vec<Question>> {
        let mut questions = Vec::new();
        for pipeline in &self.estate.pipelines {
            let (name, record) = (&pipeline.name, &self.ledger[&pipeline.name]);
            if let Some(holder) = record.lock_holder() {
                questions.push(dry_run(
                    "unlock_pipeline",
                    json!({ "name": name, "counter": holder }),
                    Truth::Unlocks,
                ));
            }
            if record.is_paused {
                questions.extend(self.unpause_dry_run(pipeline)?);
            }
            // GoCD's own refusal comes before any guard's.
            if record.is_paused || record.is_locked {
                continue;
            }
            if pipeline.deploys() {
                for run in random.shuffled(record.entries.keys()).into_iter().take(3) {
                    questions.extend(self.deploy_dry_run(pipeline, *run)?);
                }
            }
            if random.percent(40) {
                questions.extend(self.consequences(
                    "trigger_pipeline",
                    json!({ "name": name }),
                    self.set_off_by_run(pipeline),
                    pipeline,
                ));
            }
        }
        questions.extend(self.merge_dry_run()?);
        Ok(questions)
    }

    fn set_off_by_run(&self, pipeline: &Pipeline) -> BTreeSet<String> {
        self.estate.set_off_by(pipeline, pipeline.stages[0].name)
    }

    /// Whether a pause or a lock could be taken for a gate on the way.
    fn is_any_held(&self, names: &BTreeSet<String>) -> bool {
        names
            .iter()
            .any(|name| self.ledger[name].is_paused || self.ledger[name].is_locked)
    }

    /// A write must name what it sets off, and a policy that protects production must refuse it if that is among them.
    fn consequences(
        &self,
        tool: &str,
        arguments: Value,
        started: BTreeSet<String>,
        source: &Pipeline,
    ) -> Vec<Question> {
        let production = &self.estate.production().name;
        if self.is_any_held(&started) || source.name == *production {
            return Vec::new();
        }
        let reaches = started.contains(production);
        // A write that makes GoCD poll a material may start the others that share it.
        let may_reach = source.checkout.is_some() && !self.estate.production().stages[0].is_manual;
        let mut questions = Vec::new();
        if reaches || !may_reach {
            let evidence = format!("it sets off {started:?}");
            let truth =
                Truth::Refusal(Refusal([("policy".to_owned(), (reaches, evidence))].into()));
            let policy = Some(format!("pipeline:{production}=readonly"));
            questions.push(Question {
                policy,
                ..dry_run(tool, arguments.clone(), truth)
            });
        }
        if !started.is_empty() {
            questions.push(dry_run(tool, arguments, Truth::SetsOff(started)));
        }
        questions
    }

    /// Asked only while a change waits for the pipeline, since otherwise nothing starts.
    fn unpause_dry_run(&self, pipeline: &Pipeline) -> Result<Vec<Question>> {
        for change in &self.code.changes {
            let reach = self.reach(change, pipeline)?;
            if reach.is_some_and(|reach| reach.statuses.iter().eq(["pending"])) {
                let arguments = json!({ "name": pipeline.name });
                return Ok(self.consequences(
                    "unpause_pipeline",
                    arguments,
                    self.set_off_by_run(pipeline),
                    pipeline,
                ));
            }
        }
        Ok(Vec::new())
    }

    fn merge_dry_run(&self) -> Result<Vec<Question>> {
        for change in self
            .code
            .changes
            .iter()
            .filter(|change| change.pull.is_some())
        {
            let main = self.code.tip(change.repo, "main")?;
            let builds_it = |pipeline: &&Pipeline| {
                let checkout = pipeline.checkout.as_ref();
                checkout.is_some_and(|one| {
                    one.repo == change.repo && one.branch == "main" && one.notices(change.folder)
                })
            };
            let is_open = !self
                .code
                .ancestors(change.repo, &main)?
                .contains(&change.commit);
            if let Some(pipeline) = self
                .estate
                .pipelines
                .iter()
                .find(builds_it)
                .filter(|_| is_open)
            {
                let mut started = self.set_off_by_run(pipeline);
                started.insert(pipeline.name.clone());
                let repository = self.code.repository(change.repo);
                let arguments = json!({ "repository": repository, "number": change.pull, "head_sha": change.commit });
                return Ok(self.consequences("forgejo_pr_merge", arguments, started, pipeline));
            }
        }
        Ok(Vec::new())
    }

    fn deploy_dry_run(&self, pipeline: &Pipeline, run: u32) -> Result<Vec<Question>> {
        let (name, record) = (&pipeline.name, &self.ledger[&pipeline.name]);
        let earlier = &pipeline.stages[..pipeline.position("deploy")];
        if !earlier.iter().all(|stage| {
            record
                .last_attempt(run, stage.name)
                .is_some_and(Attempt::passed)
        }) {
            return Ok(Vec::new());
        }
        let entry = &record.entries[&run];
        let mut guards = Refusal::default();
        let live = record.passes("deploy").pop();
        let held = live
            .and_then(|live| record.holding(live))
            .cloned()
            .unwrap_or_default();
        if let Some(applies) = takes_back(&held, &entry.holding) {
            let evidence = format!(
                "run {run} has {:?}; the live run, {live:?}, has {held:?}",
                entry.holding
            );
            guards.0.insert("older_run".to_owned(), (applies, evidence));
        }
        let mut removed = Vec::new();
        for source in &entry.sources {
            let tip = self.code.tip(source.repo, &source.branch)?;
            if !self
                .code
                .ancestors(source.repo, &tip)?
                .contains(&source.commit)
            {
                removed.push(&source.commit);
            }
        }
        let evidence = format!("its commits that are on their branches no more are {removed:?}");
        guards
            .0
            .insert("removed_commit".to_owned(), (!removed.is_empty(), evidence));

        let mut arguments = json!({ "pipeline": name, "pipeline_counter": run, "stage": "deploy" });
        let attempt = record.last_attempt(run, "deploy");
        let mut questions = Vec::new();
        if let Some(attempt) = attempt.filter(|attempt| !attempt.passed()) {
            let mut arguments = arguments.clone();
            arguments["stage_counter"] = attempt.counter.into();
            questions.push(dry_run(
                "rerun_jobs",
                arguments,
                Truth::Refusal(guards.clone()),
            ));
        }
        // Each refusal says "repeat the call", so this guard is known by its quotes.
        let evidence = format!("its last attempt is {attempt:?}");
        guards
            .0
            .insert("\"repeat\"".to_owned(), (attempt.is_some(), evidence));
        questions.push(dry_run(
            "run_stage",
            arguments.clone(),
            Truth::Refusal(guards),
        ));
        if live == Some(run) && pipeline.checkout.is_none() {
            arguments["allow"] = json!(["repeat", "older_run", "removed_commit"]);
            questions.extend(self.consequences(
                "run_stage",
                arguments,
                self.estate.set_off_by(pipeline, "deploy"),
                pipeline,
            ));
        }
        Ok(questions)
    }
}
