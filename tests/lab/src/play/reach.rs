//! How far a change got in a pipeline, by the ledger.

use anyhow::Result;
use forgeline_test_support::judge::Reach;

use super::code::Change;
use super::estate::Pipeline;
use super::game::Game;
use super::ledger::State;

const IN_A_RUN: [&str; 5] = ["passed", "waiting", "failed", "cancelled", "rolled_back"];

impl Game {
    /// Whether the branch that a pipeline checks out has the change now.
    fn is_on_branch(&self, change: &Change, pipeline: &Pipeline) -> Result<bool> {
        let Some(checkout) = &pipeline.checkout else {
            return Ok(false);
        };
        let there = self.code.on_branch(checkout.repo, &checkout.branch)?;
        Ok(there.iter().any(|other| other.marker == change.marker))
    }

    /// None when no single answer is true: a run had the change in only some of its checkouts, or a
    /// job ended before it could list them.
    pub fn reach(&self, change: &Change, pipeline: &Pipeline) -> Result<Option<Reach>> {
        let (marker, record) = (&change.marker, &self.ledger[&pipeline.name]);
        if record.runs().any(|run| {
            record
                .holding(run)
                .is_none_or(|had| had.partial.contains(marker))
        }) {
            return Ok(None);
        }
        let has = |run: &u32| {
            record
                .holding(*run)
                .is_some_and(|had| had.markers.contains(marker))
        };
        let having: Vec<u32> = record.runs().filter(has).collect();
        let deployments = record.passes(pipeline.live_stage());
        let live = record.live(pipeline);
        let is_live = deployments.last().is_some_and(has);
        let has_completed = live
            .and_then(|live| live.completed)
            .as_ref()
            .is_some_and(has);
        let is_on_branch = self.is_on_branch(change, pipeline)?;
        let sources = self
            .estate
            .lineage(pipeline)
            .into_iter()
            .flat_map(|one| &one.checkout);
        let sources: Vec<_> = sources
            .filter(|checkout| checkout.repo == change.repo)
            .collect();
        let is_filtered =
            !sources.is_empty() && !sources.iter().any(|one| one.notices(change.folder));

        let mut reach = Reach {
            pipeline: pipeline.name.clone(),
            evidence: format!(
                "{marker} is in the runs {having:?}; the runs {deployments:?} passed {}, in that order",
                pipeline.live_stage()
            ),
            first_run: having.first().copied().filter(|_| change.revert.is_none()),
            ..Reach::default()
        };
        let unfinished = having.iter().map(|run| record.state(pipeline, *run));
        let unfinished = unfinished
            .filter(|state| *state != State::Passed)
            .map(State::status);
        let mut allow = |status: &str| _ = reach.statuses.insert(status.to_owned());
        if !(is_live && has_completed) {
            unfinished.for_each(|status| allow(&status));
        }
        let situation = if is_live {
            allow("passed");
            if live.is_some_and(|live| record.state(pipeline, live.deployed) != State::Passed) {
                allow("deployed");
            }
            "live"
        } else if deployments.iter().any(has) {
            allow("rolled_back");
            "live no more"
        } else if !having.is_empty() {
            "in a run, but never was live"
        } else if is_on_branch && !is_filtered {
            allow("pending");
            "on the branch, and in no run"
        } else {
            allow("not_reached");
            let has_passed = |(name, stage): &(String, &str)| {
                let upstream = &self.ledger[name];
                let mut passed = upstream
                    .passes(stage)
                    .into_iter()
                    .filter_map(|run| upstream.holding(run));
                passed.any(|had| had.markers.contains(marker))
            };
            if pipeline.upstream.iter().any(has_passed) {
                allow("pending");
            }
            "in no run"
        };
        if change.reapply.is_some() && !is_live {
            allow("pending");
        }
        if let Some(live) = live.filter(|_| is_live != has_completed) {
            let status = if has_completed {
                "passed"
            } else {
                "rolled_back"
            };
            reach.doubtful = Some((status.to_owned(), live.deployed));
        }

        let mut qualify = |status: &str, word: &str| {
            reach.qualified.insert((status.to_owned(), word.to_owned()));
        };
        if is_filtered {
            qualify("not_reached", "filter");
            if having.is_empty() {
                qualify("pending", "filter");
            }
        }
        let is_reverted = change.revert.is_some() && !is_live;
        if is_reverted {
            qualify("reverted", "revert");
            qualify("pending", "revert");
            // A run may have had its commit and its revert, and so never its file.
            if record
                .entries
                .values()
                .any(|entry| entry.holding.reverted.contains(marker))
            {
                IN_A_RUN.iter().for_each(|status| qualify(status, "revert"));
            }
        }
        let is_renamed = self.code.names[&change.repo].ends_with("-ng");
        let is_picked = change.is_picked && sources.iter().any(|one| one.branch != "main");
        let traits = [
            (is_filtered, ", filtered out"),
            (is_reverted, ", reverted"),
            (change.reapply.is_some(), ", reapplied"),
            (is_picked, ", cherry-picked"),
            (
                reach.doubtful.is_some(),
                ", with the last stage passed by another run",
            ),
            (is_renamed, ", in a renamed repository"),
        ];
        let traits = traits
            .into_iter()
            .filter_map(|(applies, words)| applies.then_some(words));
        reach.situation = [situation].into_iter().chain(traits).collect();
        Ok(Some(reach))
    }
}
