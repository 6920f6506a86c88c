//! The questions over time, each with its truth.

use forgeline_test_support::judge::{Deployment, JobRecord, Question, Truth};
use serde_json::json;

use super::estate::Pipeline;
use super::game::Game;
use super::ledger::Attempt;
use super::questions::question;

impl Game {
    pub fn over_time(&self, pipeline: &Pipeline) -> Vec<Question> {
        let (name, record) = (&pipeline.name, &self.ledger[&pipeline.name]);
        let jobs = pipeline
            .stages
            .iter()
            .filter_map(|stage| self.job_record(pipeline, stage.name));
        let arguments = json!({ "name": name, "runs": 100 });
        let mut questions = vec![question(
            "get_trends",
            arguments,
            Truth::Trends(jobs.collect()),
        )];
        if pipeline.deploys() {
            let attempts = record.attempts.iter().rev();
            let passes = attempts.filter(|it| it.stage == pipeline.live_stage() && it.passed());
            let passes = passes.map(|it| Deployment {
                locator: it.locator(name),
                run: it.run,
            });
            let truth = Truth::Deployments {
                timeline: self.timeline(record),
                passes: passes.collect(),
            };
            questions.push(question("list_deployments", json!({ "name": name }), truth));
        }
        questions
    }

    fn job_record(&self, pipeline: &Pipeline, stage: &str) -> Option<JobRecord> {
        let record = &self.ledger[&pipeline.name];
        let has_result =
            |it: &&Attempt| it.stage == stage && (it.passed() || it.result == "Failed");
        let results: Vec<&Attempt> = record.attempts.iter().filter(has_result).collect();
        let last = results.iter().max_by_key(|it| (it.run, it.counter))?;
        let failures = || results.iter().filter(|it| !it.passed());
        let passes_later = |failure: &&Attempt| {
            results.iter().any(|it| {
                it.passed()
                    && it.started > failure.started
                    && record.revisions[&it.run] == record.revisions[&failure.run]
            })
        };
        Some(JobRecord {
            job: format!("{stage}/run"),
            passed: (results.len() - failures().count()) as u32,
            failed: failures().count() as u32,
            flakes: failures()
                .filter(|it| self.failure(pipeline, it).culprits.is_empty())
                .count() as u32,
            has_flipped: failures().any(passes_later),
            runs: record
                .runs()
                .filter(|run| results.iter().any(|it| it.run == *run))
                .count() as u32,
            is_red: !last.passed(),
        })
    }
}
