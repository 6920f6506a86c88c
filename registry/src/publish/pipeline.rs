//! One look at one pipeline: which runs to report, and which statuses differ from the forge's.

use std::collections::{HashMap, HashSet};

use forgeline_delivery::{
    FIRST_PAGE, Reader, in_parallel,
    model::CommitStatus,
    timeline::{BuiltCommit, BuiltRun, Outcome, Timeline},
};
use forgeline_sdk::ErrorKind;
use serde_json::{Value, json};

use super::{
    Posted, Publisher, STATUS_TOOL,
    status::{self, PENDING},
};
use crate::{
    Caller, Channel, Consent, answer,
    failure::{Failure, FailureKind, Result},
    functions::question::could_not_check,
};

/// How far back it looks for the last run that was published.
const MAX_RUNS_BACK: usize = 100;

#[derive(Default)]
pub(super) struct Report {
    pub posted: Vec<Posted>,
    pub unchanged: usize,
    pub problems: Vec<Failure>,
    pub pending: Vec<BuiltCommit>,
    /// A status will change with time alone.
    pub is_unsettled: bool,
}

pub(super) struct Pass<'a> {
    publisher: &'a Publisher,
    caller: &'a Caller,
    reader: &'a Reader,
    pipeline: &'a str,
    /// What the forge has. A commit that could not be read has `None`.
    on_forge: HashMap<BuiltCommit, Option<Vec<CommitStatus>>>,
    /// Repositories that have refused a write, and would refuse the rest.
    closed: HashSet<String>,
    report: Report,
}

impl<'a> Pass<'a> {
    pub fn new(
        publisher: &'a Publisher,
        caller: &'a Caller,
        reader: &'a Reader,
        pipeline: &'a str,
    ) -> Self {
        Self {
            publisher,
            caller,
            reader,
            pipeline,
            on_forge: HashMap::new(),
            closed: HashSet::new(),
            report: Report::default(),
        }
    }

    pub async fn publish(&mut self) {
        let outcome = self.publish_runs().await;
        self.report.problems.extend(outcome.err());
    }

    pub async fn close_orphans_on(&mut self, commits: &[BuiltCommit]) {
        let outcome = async {
            self.read_statuses(commits).await?;
            for commit in commits {
                self.close_orphans(commit, None).await?;
            }
            Ok(())
        };
        let outcome: Result<()> = outcome.await;
        self.report.problems.extend(outcome.err());
    }

    pub fn finish(mut self) -> Report {
        let gaps = self
            .reader
            .gaps
            .take()
            .into_iter()
            .filter(|gap| !gap.is_out_of_reach);
        let problems = &mut self.report.problems;
        problems.extend(gaps.map(|gap| Failure::refused(could_not_check(&gap))));
        let mut seen = HashSet::new();
        problems.retain(|problem| seen.insert(problem.message.clone()));
        for problem in problems {
            problem.message = format!("{}: {}", self.pipeline, problem.message);
            *problem = answer::finish_failure(problem.clone());
        }
        self.report
    }

    /// Oldest run first, and no further after an outage: so the newest run with a status shows how
    /// far the work has got, even after a crash.
    async fn publish_runs(&mut self) -> Result<()> {
        let timeline = Timeline::read(self.reader, self.pipeline).await?;
        let (runs, new) = Box::pin(self.runs(&timeline)).await?;
        let now = chrono::Utc::now().timestamp_millis();
        let mut done = HashSet::new();
        for commit in runs.iter().rev().flat_map(|built| &built.commits) {
            let Some(Some(existing)) = self
                .on_forge
                .get(commit)
                .cloned()
                .filter(|_| done.insert(commit))
            else {
                continue;
            };
            let is_new = runs
                .iter()
                .any(|it| new.contains(&it.run.counter) && it.holds(commit));
            if !is_new && self.published_runs(commit).next().is_none() {
                continue;
            }
            let progress = match Box::pin(timeline.progress(&runs, commit, now)).await {
                Ok(progress) => progress,
                Err(failure) => {
                    self.go_on_after(failure)?;
                    continue;
                }
            };
            self.report.is_unsettled |= progress
                .iter()
                .any(|it| matches!(it.outcome, Outcome::Due(_)));
            let mut wanted: Vec<_> = progress
                .iter()
                .map(|it| (status::of(&self.publisher.site, it), it))
                .collect();
            // Successes last, so that the commit never looks all green in between.
            wanted
                .sort_by_key(|(status, _)| ["success", "warning"].contains(&status.state.as_str()));
            for (status, progress) in &wanted {
                let old = existing.iter().find(|it| it.context == status.context);
                match old.is_some_and(|old| {
                    old == status || self.knows_more(old, commit, progress.stage.has_run(), &runs)
                }) {
                    true => self.report.unchanged += 1,
                    false => self.post(commit, status.clone()).await?,
                }
            }
            if wanted.iter().any(|(status, _)| status.state == PENDING) {
                self.report.pending.push(commit.clone());
            }
            let contexts: Vec<&str> = wanted
                .iter()
                .map(|(status, _)| status.context.as_str())
                .collect();
            self.close_orphans(commit, Some(&contexts)).await?;
        }
        Ok(())
    }

    /// The runs to report, newest first, and those of them whose commits get their first statuses.
    /// They are the latest, all since the last that was published, those that may have been pending
    /// then, and those since an old run that has run a stage again, as in a rollback.
    async fn runs(&mut self, timeline: &Timeline<'_>) -> Result<(Vec<BuiltRun>, HashSet<i64>)> {
        let reader = self.reader;
        let recent = timeline
            .runs
            .iter()
            .map(|run| BuiltRun::read(reader, run.clone()));
        let mut runs = in_parallel(recent).await;
        let commits: Vec<_> = runs.iter().flat_map(|it| it.commits.clone()).collect();
        self.read_statuses(&commits).await?;
        let Some(oldest_recent) = timeline
            .runs
            .last()
            .filter(|_| self.on_forge.values().any(Option::is_some))
        else {
            return Ok((Vec::new(), HashSet::new()));
        };
        let first_pending = |pass: &Self| {
            pass.last_published()
                .map(|last| last + 1 - FIRST_PAGE as i64)
        };
        self.extend(&mut runs, first_pending).await?;
        let first_new = self
            .last_published()
            .unwrap_or(i64::MAX)
            .min(oldest_recent.counter);
        let start_of = |counter: i64| {
            let mut from = runs.iter().rev().filter(|it| it.run.counter >= counter);
            from.next()?.run.scheduled_at
        };
        let (new_since, since) = (
            start_of(first_new),
            start_of(first_pending(self).unwrap_or(first_new)),
        );
        let attempts = timeline.attempts_since(since).await?;
        let active_since = |time| {
            attempts
                .iter()
                .filter(move |it| it.started_at >= time)
                .map(|it| it.run)
        };
        let mut new: HashSet<i64> = active_since(new_since).collect();
        let oldest_active = active_since(since).min().unwrap_or(i64::MAX);
        self.extend(&mut runs, |_| Some(oldest_active)).await?;
        for attempt in attempts {
            if runs.iter().all(|it| it.run.counter != attempt.run) {
                let run = reader.run(self.pipeline, attempt.run).await?;
                runs.push(
                    self.with_statuses(BuiltRun::read(reader, run).await)
                        .await?,
                );
            }
        }
        runs.sort_by_key(|it| -it.run.counter);
        new.extend(
            runs.iter()
                .map(|it| it.run.counter)
                .filter(|it| *it >= first_new),
        );
        Ok((runs, new))
    }

    /// Adds older runs, down to the counter that `floor` gives once it knows one.
    async fn extend(
        &mut self,
        runs: &mut Vec<BuiltRun>,
        floor: impl Fn(&Self) -> Option<i64>,
    ) -> Result<()> {
        while let Some(oldest) = runs.last().filter(|_| runs.len() < MAX_RUNS_BACK) {
            if floor(self).is_some_and(|floor| oldest.run.counter <= floor) {
                break;
            }
            let Some(run) = self.reader.before(&oldest.run).await? else {
                break;
            };
            runs.push(
                self.with_statuses(BuiltRun::read(self.reader, run).await)
                    .await?,
            );
        }
        Ok(())
    }

    async fn with_statuses(&mut self, built: BuiltRun) -> Result<BuiltRun> {
        self.read_statuses(&built.commits).await?;
        Ok(built)
    }

    async fn read_statuses(&mut self, commits: &[BuiltCommit]) -> Result<()> {
        let reader = self.reader;
        let unread: HashSet<&BuiltCommit> = commits
            .iter()
            .filter(|it| !self.on_forge.contains_key(it))
            .collect();
        let reads = unread
            .into_iter()
            .map(|it| async move { (it, reader.repo(&it.repository).statuses(&it.sha).await) });
        for (commit, read) in in_parallel(reads).await {
            self.on_forge
                .insert(commit.clone(), read.as_ref().ok().cloned());
            if let Err(failure) = read {
                self.go_on_after(failure.and(format!("That is in {}.", commit.repository)))?;
            }
        }
        Ok(())
    }

    /// The runs of this pipeline that a commit's statuses link to.
    fn published_runs(&self, commit: &BuiltCommit) -> impl Iterator<Item = i64> {
        let statuses = self.on_forge.get(commit).into_iter().flatten().flatten();
        let sources = statuses.filter_map(|it| self.publisher.site.source_of(it));
        sources
            .filter(|it| it.pipeline.eq_ignore_ascii_case(self.pipeline))
            .filter_map(|it| it.counter)
    }

    /// The last run that all of its repositories have heard of. A commit that many runs share links
    /// to the newest of them early, and so says nothing of the other commits.
    fn last_published(&self) -> Option<i64> {
        let mut newest: HashMap<String, i64> = HashMap::new();
        for commit in self.on_forge.keys() {
            for run in self.published_runs(commit) {
                let known = newest.entry(commit.repository.to_string()).or_default();
                *known = run.max(*known);
            }
        }
        newest.into_values().min()
    }

    /// Whether a status on the forge rests on a run that was not read whole, and so must stand.
    fn knows_more(
        &self,
        old: &CommitStatus,
        commit: &BuiltCommit,
        has_run: bool,
        runs: &[BuiltRun],
    ) -> bool {
        let Some(source) = self.publisher.site.source_of(old) else {
            return false;
        };
        match runs
            .iter()
            .find(|it| Some(it.run.counter) == source.counter)
        {
            Some(built) => built.is_partial && !built.holds(commit),
            None => !has_run && source.stage.is_some() && old.state != PENDING,
        }
    }

    /// Ends the pending statuses of deleted pipelines, and those of this one that are not among `contexts`.
    async fn close_orphans(
        &mut self,
        commit: &BuiltCommit,
        contexts: Option<&[&str]>,
    ) -> Result<()> {
        let existing = self
            .on_forge
            .get(commit)
            .cloned()
            .flatten()
            .unwrap_or_default();
        for old in existing.iter().filter(|it| it.state == PENDING) {
            let Some(source) = self.publisher.site.source_of(old) else {
                continue;
            };
            let own = contexts.filter(|_| source.pipeline.eq_ignore_ascii_case(self.pipeline));
            let what = match own {
                Some(contexts) if !contexts.contains(&old.context.as_str()) => "stage",
                None if self.is_deleted(&source.pipeline).await => "pipeline",
                _ => continue,
            };
            self.post(commit, status::orphaned(old, what)).await?;
        }
        Ok(())
    }

    /// A pipeline that is only hidden from this token gives a 403.
    async fn is_deleted(&self, pipeline: &str) -> bool {
        self.publisher.pattern.is_match(pipeline)
            && !self.publisher.listed.contains_key(pipeline)
            && (self.reader.recent(pipeline).await).is_err_and(|it| it.is(ErrorKind::NotFound))
    }

    async fn post(&mut self, commit: &BuiltCommit, status: CommitStatus) -> Result<()> {
        let repository = self.reader.repo(&commit.repository).name().to_string();
        if self.closed.contains(&repository) {
            return Ok(());
        }
        let Publisher {
            registry,
            is_dry_run,
            ..
        } = self.publisher;
        let arguments = rmcp::model::object(json!({
            "repository": repository,
            "sha": commit.sha,
            "state": status.state,
            "context": status.context,
            "description": status.description,
            "target_url": status.target_url,
            "dry_run": is_dry_run,
        }));
        let channel = Channel {
            consent: Consent::Given,
            ..Channel::default()
        };
        let answer = registry
            .call_over(&channel, self.caller, STATUS_TOOL, arguments)
            .await;
        let refusal = |answer: Value| answer["refusal"].as_str().map(Failure::refused);
        match answer.map_or_else(Some, refusal) {
            None => self.report.posted.push(Posted {
                repository,
                sha: commit.sha.clone(),
                status,
            }),
            Some(failure) => {
                self.closed
                    .extend((failure.kind == FailureKind::Refused).then_some(repository));
                self.go_on_after(failure)?;
            }
        }
        Ok(())
    }

    /// Notes a problem that concerns one commit or repository; an outage ends the pass.
    fn go_on_after(&mut self, failure: Failure) -> Result<()> {
        if failure.kind == FailureKind::Unavailable {
            return Err(failure);
        }
        self.report.problems.push(failure);
        Ok(())
    }
}
