//! The events that start, stop and hold runs.

use anyhow::Result;
use serde_json::{Value, json};

use super::estate::Pipeline;
use super::game::Game;
use super::ledger::{Attempt, State};

impl Game {
    /// Posts to GoCD, and gives `done` if it accepted.
    fn act(&self, path: &str, version: u8, body: &Value, done: String) -> Result<Option<String>> {
        Ok(self.gocd.attempt(path, version, body)?.then_some(done))
    }

    fn run_stage(&self, name: &str, run: u32, stage: &str) -> Result<Option<String>> {
        let path = format!("stages/{name}/{run}/{stage}/run");
        self.act(&path, 2, &Value::Null, format!("ran {name}/{run}/{stage}"))
    }

    fn trigger(&self, name: &str, materials: &Value) -> Result<Option<String>> {
        let body = json!({ "materials": materials });
        self.act(
            &format!("pipelines/{name}/schedule"),
            1,
            &body,
            format!("triggered {name}"),
        )
    }

    fn unlock(&self, name: &str) -> Result<Option<String>> {
        if !self.ledger[name].is_locked {
            return Ok(None);
        }
        self.act(
            &format!("pipelines/{name}/unlock"),
            1,
            &Value::Null,
            format!("unlocked {name}"),
        )
    }

    /// Any that is not paused; those that deploy twice as often.
    fn any_pipeline(&mut self, fits: impl Fn(&Pipeline, usize) -> bool) -> Option<Pipeline> {
        let pipelines = self.estate.pipelines.iter().filter(|pipeline| {
            let record = &self.ledger[&pipeline.name];
            !record.is_paused && fits(pipeline, record.revisions.len())
        });
        let deploying = pipelines.clone().filter(|pipeline| pipeline.deploys());
        self.random.pick(pipelines.chain(deploying)).cloned()
    }

    /// Opens each pipeline's gate for one waiting run, mostly the newest, or else releases its lock.
    pub fn approve(&mut self) -> Result<Option<String>> {
        let mut done = Vec::new();
        for pipeline in &self.estate.pipelines {
            let (name, record) = (&pipeline.name, &self.ledger[&pipeline.name]);
            let gate = |run| match record.state(pipeline, run) {
                State::AtGate(stage) => Some((run, stage)),
                _ => None,
            };
            let waiting: Vec<(u32, &str)> = record.runs().filter_map(gate).collect();
            let chosen = match record.lock_holder() {
                Some(holder) => gate(holder),
                None if self.random.percent(75) => waiting.last().copied(),
                None => self.random.pick(waiting),
            };
            done.extend(match chosen {
                Some((run, stage)) => self.run_stage(name, run, stage)?,
                None if record.is_locked => self.unlock(name)?,
                None if pipeline.stages[0].is_manual => self.trigger(name, &json!([]))?,
                None => None,
            });
        }
        Ok((!done.is_empty()).then(|| done.join(", ")))
    }

    /// Starts a run and takes it to a stage, whose job meets `signal`. If that holds the job, `then` acts on it.
    fn provoke(
        &mut self,
        pipeline: &Pipeline,
        stage: usize,
        signal: &str,
        then: impl Fn(&Self, &str) -> Result<Option<String>>,
    ) -> Result<Option<String>> {
        let (name, stage) = (&pipeline.name, pipeline.stages[stage].name);
        let branch = format!("{signal}/{name}/{stage}");
        let held = |game: &Self| {
            let attempts = Attempt::read(&game.gocd, name, stage)?;
            let Some(attempt) = attempts.iter().find(|attempt| !attempt.is_finished) else {
                return Ok(None);
            };
            let locator = attempt.locator(name);
            Ok(game
                .gocd
                .console(&locator)?
                .contains(" held\n")
                .then_some(locator))
        };
        self.code.signal(&branch, true)?;
        self.unlock(name)?;
        let mut done: Vec<String> = self.trigger(name, &json!([]))?.into_iter().collect();
        let mut locator = self.settle_or(held)?;
        let record = &self.ledger[name];
        if let (None, Some(run)) = (&locator, record.latest())
            && let State::AtGate(gate) = record.state(pipeline, run)
            && pipeline.position(gate) <= pipeline.position(stage)
        {
            done.extend(self.run_stage(name, run, gate)?);
            locator = self.settle_or(held)?;
        }
        done.push(format!("with a {signal} in {stage}"));
        if let Some(locator) = locator {
            done.extend(then(self, &locator)?);
        }
        self.code.signal(&branch, false)?;
        Ok(Some(done.join(", ")))
    }

    pub fn flake(&mut self) -> Result<Option<String>> {
        let Some(pipeline) = self.any_pipeline(|_, _| true) else {
            return Ok(None);
        };
        let stage = self.random.below(pipeline.stages.len());
        let mut done = Vec::from_iter(self.provoke(&pipeline, stage, "flake", |_, _| Ok(None))?);
        // Only a rerun that passes shows a failure to be a flake.
        let record = &self.ledger[&pipeline.name];
        if let Some(run) = record.latest()
            && let State::Stopped(attempt) = record.state(&pipeline, run)
            && self.random.percent(75)
        {
            done.extend(self.run_stage(&pipeline.name, run, attempt.stage)?);
        }
        Ok(Some(done.join(", ")))
    }

    pub fn cancel(&mut self) -> Result<Option<String>> {
        let Some(pipeline) = self.any_pipeline(|_, _| true) else {
            return Ok(None);
        };
        let stage = self.random.below(pipeline.stages.len());
        self.provoke(&pipeline, stage, "hold", |game, attempt| {
            game.act(
                &format!("stages/{attempt}/cancel"),
                3,
                &Value::Null,
                format!("cancelled {attempt}"),
            )
        })
    }

    pub fn strand(&mut self) -> Result<Option<String>> {
        let ends_by_itself = |pipeline: &Pipeline, _| matches!(pipeline.stages[..], [.., _, last] if !last.is_manual);
        let Some(pipeline) = self.any_pipeline(ends_by_itself) else {
            return Ok(None);
        };
        let stage = pipeline.stages.len() - 2;
        self.provoke(&pipeline, stage, "hold", |game, _| {
            game.pause_one(&pipeline.name)
        })
    }

    fn pause_one(&self, name: &str) -> Result<Option<String>> {
        let body = json!({ "pause_cause": "Freeze" });
        self.act(
            &format!("pipelines/{name}/pause"),
            1,
            &body,
            format!("paused {name}"),
        )
    }

    pub fn pause(&mut self) -> Result<Option<String>> {
        let pipeline = self.any_pipeline(|_, _| true);
        pipeline.map_or(Ok(None), |pipeline| self.pause_one(&pipeline.name))
    }

    pub fn unpause(&mut self) -> Result<Option<String>> {
        let Some((name, _)) = self.ledger.iter().find(|(_, record)| record.is_paused) else {
            return Ok(None);
        };
        self.act(
            &format!("pipelines/{name}/unpause"),
            1,
            &Value::Null,
            format!("unpaused {name}"),
        )
    }

    /// Runs a stage again: one that failed or was cancelled, if there is any.
    pub fn rerun(&mut self) -> Result<Option<String>> {
        let mut stopped = Vec::new();
        for pipeline in &self.estate.pipelines {
            let record = &self.ledger[&pipeline.name];
            for run in record.runs() {
                if let State::Stopped(attempt) = record.state(pipeline, run) {
                    stopped.push((&pipeline.name, attempt));
                }
            }
        }
        let reruns_jobs = self.random.percent(50);
        match self.random.pick(stopped) {
            Some((name, attempt)) if reruns_jobs => {
                let attempt = attempt.locator(name);
                let done = format!("reran the jobs of {attempt}");
                self.act(
                    &format!("stages/{attempt}/run-failed-jobs"),
                    3,
                    &Value::Null,
                    done,
                )
            }
            Some((name, attempt)) => self.run_stage(name, attempt.run, attempt.stage),
            None => self.roll_back(),
        }
    }

    /// Deploys an earlier deployment again.
    pub fn roll_back(&mut self) -> Result<Option<String>> {
        let mut earlier = Vec::new();
        for (name, record) in self.ledger.iter().filter(|(_, record)| !record.is_paused) {
            let mut deployed = record.passes("deploy");
            let live = deployed.pop().and_then(|run| record.holding(run));
            deployed.retain(|run| record.holding(*run) != live);
            earlier.extend(deployed.into_iter().map(|run| (name, run)));
        }
        let Some((name, run)) = self.random.pick(earlier) else {
            return Ok(None);
        };
        self.unlock(name)?;
        self.run_stage(name, run, "deploy")
    }

    pub fn trigger_old_revisions(&mut self) -> Result<Option<String>> {
        let Some(Pipeline { name, .. }) = self.any_pipeline(|_, runs| runs > 1) else {
            return Ok(None);
        };
        let Some((run, revisions)) = self
            .random
            .pick(self.ledger[&name].revisions.iter().rev().skip(1))
        else {
            return Ok(None);
        };
        self.unlock(&name)?;
        Ok(self
            .trigger(&name, revisions)?
            .map(|done| format!("{done} on the revisions of run {run}")))
    }
}
