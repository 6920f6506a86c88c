//! How far each commit has got in each stage of a pipeline, by the runs that hold it.

use std::sync::Arc;

use super::{Role, Timeline, deploy_stage, overtaken_by, role::is_deployment};
use crate::{
    Reader, Result,
    lineage::Lineage,
    model::{Attempt, Gate, Millis, Repository, Run, Stage, Status},
};

/// GoCD starts an automatic stage at the moment when the one before it passes, or never.
const STALLED_AFTER: Millis = 60_000;

/// A commit on the forge that a run checked out, itself or through an upstream run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BuiltCommit {
    pub repository: Repository,
    pub sha: String,
}

pub struct BuiltRun {
    pub run: Arc<Run>,
    pub commits: Vec<BuiltCommit>,
    /// Some upstream run was not read, so it may hold more.
    pub is_partial: bool,
}

/// A commit's standing in one stage, and the run that decides it.
pub struct Progress {
    pub run: Arc<Run>,
    pub stage: Stage,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The stage has started; its status says the rest.
    Ran,
    /// It passed, and then a run without the commit deployed.
    RolledBack,
    /// This stage is under way, here or in another run, or is held by a gate that could not be read.
    Behind(String),
    /// This gate, its own or an earlier one, waits for a person.
    AtGate(String),
    /// This automatic stage is about to start.
    Due(String),
    /// This automatic stage fell due and did not start, as during a pause.
    Stalled(String),
    /// This earlier stage failed or was cancelled.
    Stopped(String, Status),
    /// A newer run went on in its place.
    Overtaken { has_commit: bool },
}

impl BuiltRun {
    pub async fn read(reader: &Reader, run: Arc<Run>) -> Self {
        let lineage = Lineage::of(reader, &run).await;
        let mut commits = Vec::new();
        for revision in lineage.held.iter().map(|held| &held.revision) {
            let commit = reader
                .repository_of(&revision.material)
                .map(|repository| BuiltCommit {
                    repository,
                    sha: revision.id.clone(),
                });
            if let Some(commit) = commit.filter(|it| !commits.iter().any(|known| it.is(known))) {
                commits.push(commit);
            }
        }
        Self {
            run,
            commits,
            is_partial: lineage.has_gaps,
        }
    }

    pub fn holds(&self, commit: &BuiltCommit) -> bool {
        self.commits.iter().any(|own| own.is(commit))
    }

    /// Whether it built the commit or a descendant. `None` if it lacks the repository.
    async fn contains(&self, reader: &Reader, commit: &BuiltCommit) -> Result<Option<bool>> {
        let (repo, mut found) = (reader.repo(&commit.repository), None);
        for own in &self.commits {
            if found != Some(true) && reader.repo(&own.repository).name().is(&repo.name()) {
                found = Some(repo.contains(&own.sha, &commit.sha).await?);
            }
        }
        Ok(found)
    }
}

impl BuiltCommit {
    fn is(&self, other: &Self) -> bool {
        self.sha == other.sha && self.repository.is(&other.repository)
    }
}

impl Timeline<'_> {
    /// The attempts that may be of runs older than the latest: each stage's last in time, and those
    /// of its last few that started since then.
    pub async fn attempts_since(&self, since: Option<Millis>) -> Result<Vec<Attempt>> {
        let (mut found, latest) = (Vec::new(), self.latest().filter(|_| self.has_older));
        for stage in latest.iter().flat_map(|it| &it.stages) {
            let (attempts, _) = self
                .reader
                .attempts(&self.pipeline, &stage.name, None)
                .await?;
            let wanted = attempts
                .iter()
                .enumerate()
                .filter(|(at, it)| *at == 0 || it.started_at >= since);
            found.extend(wanted.map(|(_, attempt)| attempt.clone()));
        }
        Ok(found)
    }

    /// For each stage that the pipeline has now. `runs` are newest first.
    pub async fn progress(
        &self,
        runs: &[BuiltRun],
        commit: &BuiltCommit,
        now: Millis,
    ) -> Result<Vec<Progress>> {
        let holders: Vec<&Arc<Run>> = runs
            .iter()
            .filter(|it| it.holds(commit))
            .map(|it| &it.run)
            .collect();
        let stages = self.latest().map_or(&[][..], |run| &run.stages);
        let mut all = Vec::new();
        for (at, name) in stages.iter().map(|stage| &stage.name).enumerate() {
            let own = holders
                .iter()
                .filter_map(|run| Some((*run, run.stage(name)?)));
            let ran = own.clone().filter(|(_, stage)| stage.has_run());
            let ran = ran.max_by_key(|(run, stage)| (stage.started_at, run.counter));
            let Some((run, stage)) = ran.or(own.clone().next()) else {
                continue;
            };
            let outcome = match stage.has_run() {
                true if stage.has_passed() && self.deploys(stages, at) => {
                    self.after_pass(runs, commit, stage).await?
                }
                true => Outcome::Ran,
                // Nobody means to approve a stage that undoes a deployment.
                false if Role::of(stage) == Role::Undo => continue,
                false => self.before_start(runs, commit, run, stage, now).await?,
            };
            all.push(Progress {
                run: run.clone(),
                stage: stage.clone(),
                outcome,
            });
        }
        Ok(all)
    }

    /// Running an old run's build again rolls nothing back, so here the last stage is not enough.
    fn deploys(&self, stages: &[Stage], at: usize) -> bool {
        let pipeline = Stage {
            name: self.pipeline.clone(),
            ..Stage::default()
        };
        is_deployment(stages, at)
            || (deploy_stage(stages) == Some(at) && Role::of(&pipeline) == Role::Deploy)
    }

    async fn after_pass(
        &self,
        runs: &[BuiltRun],
        commit: &BuiltCommit,
        stage: &Stage,
    ) -> Result<Outcome> {
        let mut passes = Vec::new();
        for built in runs {
            if let Some(own) = built
                .run
                .stage(&stage.name)
                .filter(|it| it.started_at > stage.started_at)
            {
                passes.extend(
                    self.pass_in(&built.run, own)
                        .await?
                        .map(|pass| (pass.started_at, built)),
                );
            }
        }
        let last = passes.into_iter().max_by_key(|(at, _)| *at);
        Ok(match last.filter(|(at, _)| *at > stage.started_at) {
            Some((_, last)) if last.contains(self.reader, commit).await? == Some(false) => {
                Outcome::RolledBack
            }
            _ => Outcome::Ran,
        })
    }

    async fn before_start(
        &self,
        runs: &[BuiltRun],
        commit: &BuiltCommit,
        run: &Run,
        stage: &Stage,
        now: Millis,
    ) -> Result<Outcome> {
        let earlier = || run.stages.iter().take_while(|it| it.name != stage.name);
        let has_stopped =
            |it: &&Stage| it.has_run() && !it.has_passed() && it.status != Status::Building;
        if let Some(stopped) = earlier().find(has_stopped) {
            return Ok(Outcome::Stopped(
                stopped.name.clone(),
                stopped.status.clone(),
            ));
        } else if let Some(active) = earlier().find(|it| it.is_active()) {
            return Ok(Outcome::Behind(active.name.clone()));
        }
        // An operator may start a stage past a gate, and then the one that was skipped is its own next.
        let mut unstarted = earlier().filter(|it| !it.has_run() && Role::of(it) != Role::Undo);
        let is_next = |it: &&Stage| run.next_stage().is_some_and(|next| next.name == it.name);
        let next = unstarted.find(is_next).unwrap_or(stage);
        let all: Vec<&Run> = runs.iter().map(|it| &*it.run).collect();
        // Only the latest runs may wait, so that a gate which nobody opens leaves no commit waiting for good.
        let is_old = self
            .runs
            .last()
            .is_some_and(|oldest| run.counter < oldest.counter);
        let by = overtaken_by(&all, run, &next.name).or(all.first().copied().filter(|_| is_old));
        if let Some(by) = runs
            .iter()
            .find(|it| by.is_some_and(|by| by.counter == it.run.counter))
        {
            let has_commit = by.contains(self.reader, commit).await? == Some(true);
            return Ok(Outcome::Overtaken { has_commit });
        }
        let name = next.name.clone();
        if next.gate == Gate::Manual {
            return Ok(Outcome::AtGate(name));
        } else if next.gate == Gate::Unknown || super::busy_with(&self.runs, &name).is_some() {
            return Ok(Outcome::Behind(name));
        }
        let since = self.waiting_since(run).await;
        Ok(
            match since.is_some_and(|since| now - since > STALLED_AFTER) {
                true => Outcome::Stalled(name),
                false => Outcome::Due(name),
            },
        )
    }
}
