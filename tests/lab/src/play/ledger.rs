//! What really ran: each attempt of each stage, with what its job found in its checkouts.

use std::collections::{BTreeMap, BTreeSet, btree_map};

use anyhow::{Context, Result, ensure};
use forgeline_test_support::judge::{Holding, Live};
use serde_json::{Value, json};

use super::code::Code;
use super::estate::{Pipeline, Repo};
use super::gocd::Gocd;
use crate::server::{items, text};

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Source {
    pub repo: Repo,
    pub branch: String,
    pub commit: String,
}

/// What one job had.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub sources: BTreeSet<Source>,
    pub holding: Holding,
}

impl Entry {
    /// None for a job that ended before it could list anything.
    fn from_console(console: &str, code: &Code) -> Result<Option<Self>> {
        let mut entry = Self::default();
        let mut found = BTreeSet::new();
        for line in console.lines().filter(|line| line.starts_with("&1|")) {
            match line.split_whitespace().skip(1).collect::<Vec<_>>()[..] {
                ["had", "checkout", commit, branch, name] => {
                    let repo = if name == "lib" { Repo::Lib } else { Repo::Shop };
                    let (branch, commit) = (branch.to_owned(), commit.to_owned());
                    entry.sources.insert(Source {
                        repo,
                        branch,
                        commit,
                    });
                }
                ["had", "marker", commit, _, marker, ..] => _ = found.insert((commit, marker)),
                _ => {}
            }
        }
        let holding = &mut entry.holding;
        holding
            .markers
            .extend(found.iter().map(|(_, marker)| marker.to_string()));
        for Source { repo, commit, .. } in &entry.sources {
            let ancestors = code.ancestors(*repo, commit)?;
            for change in code.changes.iter().filter(|change| change.repo == *repo) {
                let marker = &change.marker;
                if holding.markers.contains(marker) && !found.contains(&(commit, marker)) {
                    holding.partial.insert(marker.clone());
                }
                if change
                    .reapply
                    .as_ref()
                    .is_some_and(|reapply| ancestors.contains(reapply))
                {
                    holding.reapplied.insert(marker.clone());
                } else if change
                    .revert
                    .as_ref()
                    .is_some_and(|(revert, _)| ancestors.contains(revert))
                {
                    holding.reverted.insert(marker.clone());
                }
            }
        }
        Ok((!entry.sources.is_empty()).then_some(entry))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub run: u32,
    pub stage: &'static str,
    pub counter: u32,
    /// `Passed`, `Failed`, `Cancelled` or `Unknown`.
    pub result: String,
    pub started: u64,
    pub is_finished: bool,
}

impl Attempt {
    pub fn passed(&self) -> bool {
        self.result == "Passed"
    }

    pub fn locator(&self, pipeline: &str) -> String {
        format!("{pipeline}/{}/{}/{}", self.run, self.stage, self.counter)
    }

    /// Those of one stage, the latest first.
    pub fn read(gocd: &Gocd, pipeline: &str, stage: &'static str) -> Result<Vec<Self>> {
        let history = gocd.get(
            &format!("stages/{pipeline}/{stage}/history?page_size=100"),
            3,
        )?;
        ensure!(
            history["_links"]["next"].is_null(),
            "{pipeline}/{stage} ran over 100 times; play fewer events"
        );
        let attempt = |listed: &Value| {
            let job = &listed["jobs"][0];
            Ok(Self {
                run: text(&listed["pipeline_counter"]).parse()?,
                stage,
                counter: text(&listed["counter"]).parse()?,
                result: text(&listed["result"]),
                started: job["scheduled_date"]
                    .as_u64()
                    .context("a job has no date")?,
                is_finished: job["state"] == "Completed",
            })
        };
        items(&history["stages"]).iter().map(attempt).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State<'a> {
    Passed,
    /// It failed or was cancelled.
    Stopped(&'a Attempt),
    AtGate(&'static str),
    /// An automatic stage never started.
    Stalled,
}

impl State<'_> {
    /// As a trace calls it.
    pub fn status(self) -> String {
        match self {
            Self::Passed => "passed".to_owned(),
            Self::Stopped(attempt) => attempt.result.to_lowercase(),
            Self::AtGate(_) | Self::Stalled => "waiting".to_owned(),
        }
    }
}

/// One pipeline's part of the ledger.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// In the order in which they started.
    pub attempts: Vec<Attempt>,
    /// Each run's materials, as a trigger takes them.
    pub revisions: BTreeMap<u32, Value>,
    pub entries: BTreeMap<u32, Entry>,
    pub is_paused: bool,
    pub is_locked: bool,
}

impl Record {
    pub fn update(&mut self, pipeline: &Pipeline, gocd: &Gocd, code: &Code) -> Result<()> {
        let name = &pipeline.name;
        self.attempts.clear();
        for stage in &pipeline.stages {
            self.attempts.extend(Attempt::read(gocd, name, stage.name)?);
        }
        self.attempts.sort_by_key(|attempt| attempt.started);
        for attempt in self.attempts.iter().filter(|attempt| attempt.is_finished) {
            if let btree_map::Entry::Vacant(revisions) = self.revisions.entry(attempt.run) {
                let run = gocd.get(&format!("pipelines/{name}/{}", attempt.run), 1)?;
                let materials = items(&run["build_cause"]["material_revisions"]).iter();
                let pinned = materials.map(|one| {
                    let revision = &one["modifications"][0]["revision"];
                    json!({ "fingerprint": one["material"]["fingerprint"], "revision": revision })
                });
                revisions.insert(pinned.collect());
            }
            if !self.entries.contains_key(&attempt.run) {
                let entry = Entry::from_console(&gocd.console(&attempt.locator(name))?, code)?;
                ensure!(
                    entry.is_some() || !attempt.passed(),
                    "{} passed, and listed nothing",
                    attempt.locator(name)
                );
                self.entries.extend(entry.map(|entry| (attempt.run, entry)));
            }
        }
        let status = gocd.get(&format!("pipelines/{name}/status"), 1)?;
        (self.is_paused, self.is_locked) = (status["paused"] == true, status["locked"] == true);
        Ok(())
    }

    pub fn runs(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.revisions.keys().copied()
    }

    pub fn latest(&self) -> Option<u32> {
        self.runs().next_back()
    }

    pub fn holding(&self, run: u32) -> Option<&Holding> {
        Some(&self.entries.get(&run)?.holding)
    }

    pub fn last_attempt(&self, run: u32, stage: &str) -> Option<&Attempt> {
        self.attempts
            .iter()
            .rfind(|attempt| attempt.run == run && attempt.stage == stage)
    }

    /// The runs that passed a stage, in the order in which they did.
    pub fn passes(&self, stage: &str) -> Vec<u32> {
        let passed = self
            .attempts
            .iter()
            .filter(|attempt| attempt.stage == stage && attempt.passed());
        passed.map(|attempt| attempt.run).collect()
    }

    pub fn live(&self, pipeline: &Pipeline) -> Option<Live> {
        Some(Live {
            deployed: self.passes(pipeline.live_stage()).pop()?,
            completed: self.passes(pipeline.last_stage()).pop(),
        })
    }

    pub fn state(&self, pipeline: &Pipeline, run: u32) -> State<'_> {
        for stage in &pipeline.stages {
            match self.last_attempt(run, stage.name) {
                Some(attempt) if attempt.passed() => {}
                Some(attempt) => return State::Stopped(attempt),
                None if stage.is_manual => return State::AtGate(stage.name),
                None => return State::Stalled,
            }
        }
        State::Passed
    }

    /// GoCD gives the lock to whichever run starts a stage.
    pub fn lock_holder(&self) -> Option<u32> {
        Some(self.attempts.last().filter(|_| self.is_locked)?.run)
    }
}

/// By the pipelines' names.
pub type Ledger = BTreeMap<String, Record>;
