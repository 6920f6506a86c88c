//! Counts the answers, and reports each that is not right.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use forgeline_test_support::judge::{Question, Score};
use serde_json::json;

use crate::forgeline::Answer;
use crate::server::text;

pub struct Scoreboard {
    /// For each tool: right, cannot tell, wrong.
    counts: BTreeMap<String, [usize; 3]>,
    kinds: BTreeMap<String, usize>,
    log: File,
}

impl Scoreboard {
    pub fn new(log: &Path) -> Result<Self> {
        let file =
            std::fs::create_dir_all(log.parent().unwrap_or(log)).and_then(|()| File::create(log));
        Ok(Self {
            counts: BTreeMap::new(),
            kinds: BTreeMap::new(),
            log: file.with_context(|| format!("cannot write {}", log.display()))?,
        })
    }

    /// Says whether the answer is wrong.
    pub fn add(&mut self, round: usize, question: &Question, answer: &Answer) -> Result<bool> {
        let Question {
            role,
            policy,
            tool,
            arguments,
            truth,
        } = question;
        let score = truth.score(answer.as_ref().map_err(String::as_str));
        let counts = self.counts.entry(tool.clone()).or_default();
        let mut line = json!({ "round": round, "role": role, "policy": policy, "tool": tool, "arguments": arguments });
        let said = answer
            .clone()
            .unwrap_or_else(|error| json!({ "error": error }));
        let mut kinds = Vec::new();
        match &score {
            Score::Right => {
                counts[0] += 1;
                return Ok(false);
            }
            Score::CannotTell(what) => {
                counts[1] += 1;
                kinds.push(format!("cannot tell: {tool} {what}"));
                line["cannot_tell"] = what.clone().into();
            }
            Score::Wrong(faults) => {
                counts[2] += 1;
                let policy = policy.as_ref().map(|rules| format!(" under {rules}"));
                println!(
                    "  WRONG {tool} {arguments} as {role}{}",
                    policy.unwrap_or_default()
                );
                for fault in faults {
                    println!("    it {}\n      truth: {}", fault.kind, fault.truth);
                    kinds.push(format!("wrong: {tool} {}", fault.kind));
                }
                let words = ["verdict", "refusal", "error"]
                    .iter()
                    .find_map(|key| said.get(key));
                println!("    answer: {}", text(words.unwrap_or(&said)));
                line["wrong"] = json!(faults);
            }
        }
        kinds.sort();
        kinds.dedup();
        kinds
            .into_iter()
            .for_each(|kind| *self.kinds.entry(kind).or_default() += 1);
        line["answer"] = said;
        writeln!(self.log, "{line}")?;
        Ok(matches!(score, Score::Wrong(_)))
    }

    /// Right, cannot tell, wrong.
    pub fn totals(&self) -> [usize; 3] {
        [0, 1, 2].map(|index| self.counts.values().map(|counts| counts[index]).sum())
    }
}

impl fmt::Display for Scoreboard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (kind, count) in &self.kinds {
            writeln!(out, "{count:5}  {kind}")?;
        }
        writeln!(out, "\n{:20} right  cannot tell  wrong", "")?;
        let tools = self
            .counts
            .iter()
            .map(|(tool, counts)| (tool.as_str(), *counts));
        for (name, [right, unsure, wrong]) in tools.chain([("all", self.totals())]) {
            writeln!(out, "{name:20} {right:5}  {unsure:11}  {wrong:5}")?;
        }
        Ok(())
    }
}
