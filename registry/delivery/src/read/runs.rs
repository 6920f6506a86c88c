//! The one place where a [`Run`] is built.

use std::sync::{Arc, PoisonError};

use forgeline_sdk::{
    after_cursor,
    gocd::types::{
        JobInstance, JobSummary, MaterialRevision, PipelineInstance, PipelineInstanceStage,
        StageInstance,
    },
};

use super::{Reader, in_parallel};
use crate::{
    Failure, Result,
    model::{
        Attempt, Cancellation, Gate, Job, Material, OtherKind, Remote, Revision, Run, SeenCommit,
        Stage, Status, Trigger,
    },
    timeline::overtaken_by,
};

/// GoCD refuses a page size outside these, and takes the least when given none.
pub const FIRST_PAGE: usize = 10;
pub const FULL_PAGE: usize = 100;
const MAX_PAGES: usize = 100;
/// This many runs below the pages read so far, a few single runs cost less than the pages between.
const FAR_BELOW: i64 = 200;
const MAX_SINGLE_RUNS: usize = 10;

pub struct Page {
    /// Newest first.
    pub runs: Vec<Arc<Run>>,
    /// The `after` of the next page. It is a database id, not a counter.
    pub older: Option<i64>,
}

#[derive(Default)]
pub(super) struct History {
    runs: Vec<Arc<Run>>,
    older: Option<i64>,
    pages: usize,
    single_runs: usize,
    failure: Option<Failure>,
}

/// A stage's attempts, the latest in time first, and the cursor to earlier ones.
pub(super) type AttemptPage = (Arc<[Attempt]>, Option<i64>);

impl Reader {
    /// The latest runs, newest first, and the cursor to older ones.
    pub async fn recent(&self, pipeline: &str) -> Result<Page> {
        let history = self.history(pipeline);
        let mut history = history.lock().await;
        if history.pages == 0 {
            self.extend(pipeline, &mut history).await?;
        }
        Ok(Page {
            runs: history.runs.clone(),
            older: history.older,
        })
    }

    /// From the history if it is recent, since GoCD's copy of a single run can keep a comment that
    /// has been replaced.
    pub async fn run(&self, pipeline: &str, counter: i64) -> Result<Arc<Run>> {
        let recent = self.recent(pipeline).await?.runs;
        match recent.iter().find(|run| run.counter == counter) {
            Some(run) => Ok(run.clone()),
            None => self.single_run(pipeline, counter, &recent).await,
        }
    }

    /// The run with that counter, or else the latest, if there is one.
    pub async fn run_or_latest(
        &self,
        pipeline: &str,
        counter: Option<i64>,
    ) -> Result<Option<Arc<Run>>> {
        match counter {
            Some(counter) => self.run(pipeline, counter).await.map(Some),
            None => Ok(self.recent(pipeline).await?.runs.into_iter().next()),
        }
    }

    /// The run before this one, if there is one.
    pub async fn before(&self, run: &Run) -> Result<Option<Arc<Run>>> {
        let history = self.history(&run.name);
        let mut history = history.lock().await;
        loop {
            let index = (history.runs).partition_point(|other| other.counter >= run.counter);
            if let Some(before) = history.runs.get(index) {
                return Ok(Some(before.clone()));
            }
            if run.counter == 1 || (history.pages > 0 && history.older.is_none()) {
                return Ok(None);
            }
            let is_far = |oldest: &Arc<Run>| oldest.counter - run.counter > FAR_BELOW;
            if history.runs.last().is_some_and(is_far) && history.single_runs < MAX_SINGLE_RUNS {
                history.single_runs += 1;
                drop(history);
                return self.run(&run.name, run.counter - 1).await.map(Some);
            }
            self.extend(&run.name, &mut history).await?;
        }
    }

    /// One page of runs, of the size nearest to `size` that GoCD takes.
    pub async fn page(&self, pipeline: &str, size: usize, after: Option<i64>) -> Result<Page> {
        self.page_below(pipeline, size, after, &[]).await
    }

    /// A page as GoCD gives it: a job may still look queued, and no gate is known. It is never cached.
    pub async fn bare_page(
        &self,
        pipeline: &str,
        size: usize,
        after: Option<i64>,
    ) -> Result<(Vec<Run>, Option<i64>)> {
        let gocd = self.gocd().await?;
        let mut request = gocd.get_pipeline_history().pipeline_name(pipeline);
        if size > FIRST_PAGE {
            request = request.page_size(size.min(FULL_PAGE) as i64);
        }
        if let Some(after) = after {
            request = request.after(after);
        }
        let page = request.send().await?.decode().await?;
        let next = page.links.and_then(|links| links.next);
        // A run that is still being prepared has no counter yet.
        let runs = page.pipelines.into_iter().filter(|run| run.counter > 0);
        let older = next.map(|next| cursor_in(&next.href)).transpose()?;
        Ok((runs.map(run_from).collect(), older))
    }

    /// The same for one run, or else for the latest.
    pub async fn bare_run(&self, pipeline: &str, counter: Option<i64>) -> Result<Run> {
        let Some(counter) = counter else {
            let (runs, _) = self.bare_page(pipeline, FIRST_PAGE, None).await?;
            let never = || Failure::not_found(format!("`{pipeline}` has never run."));
            return runs.into_iter().next().ok_or_else(never);
        };
        let gocd = self.gocd().await?;
        let request = gocd.get_pipeline_instance().pipeline_name(pipeline);
        let reply = request.pipeline_counter(counter).send().await?;
        Ok(run_from(reply.decode().await?))
    }

    /// The run, with why its deciding stage was cancelled. That takes a request, so a page lacks it.
    pub async fn complete(&self, run: &Arc<Run>) -> Arc<Run> {
        let stage = (run.deciding_stage()).filter(|stage| stage.status == Status::Cancelled);
        let Some((stage, attempt)) = stage.and_then(|stage| Some((stage, stage.attempt?))) else {
            return run.clone();
        };
        let read = self.attempt(run, &stage.name, attempt).await;
        let subject = format!("Why {} was cancelled", run.locator_of(stage));
        let cancellation = (self.gaps.ok(subject, read)).and_then(|it| it.cancellation.clone());
        let mut complete = Run::clone(run);
        for own in (complete.stages.iter_mut()).filter(|own| own.name == stage.name) {
            own.cancellation.clone_from(&cancellation);
        }
        Arc::new(complete)
    }

    /// One attempt of a stage, with each job's agent and times.
    pub async fn attempt(&self, run: &Run, stage: &str, attempt: i64) -> Result<Arc<Attempt>> {
        let key = (run.name.to_lowercase(), run.counter, stage.into(), attempt);
        let read = async {
            let gocd = self.gocd().await?;
            let request = gocd.get_stage_instance().pipeline_name(&run.name);
            let request = request.pipeline_counter(run.counter).stage_name(stage);
            let reply = request.stage_counter(attempt).send().await?;
            Ok(Arc::new(attempt_from(run.counter, reply.decode().await?)))
        };
        self.cache.attempts.get(key, read).await
    }

    /// A stage's own history is in the order of its attempts, however old their runs are.
    pub(crate) async fn attempts(
        &self,
        pipeline: &str,
        stage: &str,
        after: Option<i64>,
    ) -> Result<AttemptPage> {
        let read = async {
            let gocd = self.gocd().await?;
            let mut request = (gocd.get_stage_history().pipeline_name(pipeline)).stage_name(stage);
            if let Some(after) = after {
                request = request.after(after).page_size(FULL_PAGE as i64);
            }
            let page = request.send().await?.decode().await?;
            let attempts = page.stages.into_iter().filter_map(|attempt| {
                let jobs: Vec<Job> = attempt.jobs.into_iter().map(job_from).collect();
                let result = attempt.result.as_ref().map(|it| it.as_str().into());
                Some(Attempt {
                    run: attempt.pipeline_counter?,
                    counter: attempt.counter.parse().ok()?,
                    stage: attempt.name,
                    result: match jobs.iter().all(Job::has_ended) {
                        true => result.unwrap_or_default(),
                        false => Status::Building,
                    },
                    started_at: started_at(&jobs),
                    approved_by: attempt.approved_by,
                    jobs,
                    ..Attempt::default()
                })
            });
            let next = page.links.and_then(|links| links.next);
            let older = next.map(|next| cursor_in(&next.href)).transpose()?;
            Ok((attempts.collect(), older))
        };
        let key = (pipeline.to_lowercase(), stage.to_owned(), after);
        self.cache.stage_pages.get(key, read).await
    }

    /// Gives the stages of `runs` the gates that the dashboard shows. A stage that has not run there
    /// is as its config says now.
    pub(crate) async fn read_gates(&self, runs: &mut [Run]) {
        let Some(name) = runs.first().map(|run| run.name.clone()) else {
            return;
        };
        let subject = format!("The gates of {name}, as they are now");
        let Some(dashboard) = self.gaps.ok(&subject, self.dashboard().await) else {
            return;
        };
        match dashboard.find(&name) {
            Some(shown) => take_gates(runs, shown.last_run()),
            None => (self.gaps).out_of_reach(subject, "your Default dashboard view hides it."),
        }
    }

    fn history(&self, pipeline: &str) -> Arc<tokio::sync::Mutex<History>> {
        let mut all = (self.cache.histories.lock()).unwrap_or_else(PoisonError::into_inner);
        all.entry(pipeline.to_lowercase()).or_default().clone()
    }

    async fn extend(&self, pipeline: &str, history: &mut History) -> Result<()> {
        if let Some(failure) = &history.failure {
            return Err(failure.clone());
        }
        if history.pages >= MAX_PAGES {
            let limit = format!("One call reads no more than {} runs.", history.runs.len());
            return Err(Failure::refused(limit));
        }
        let size = match history.pages {
            0 => FIRST_PAGE,
            _ => FULL_PAGE,
        };
        let page = Box::pin(self.page_below(pipeline, size, history.older, &history.runs)).await;
        let page = page.inspect_err(|failure| history.failure = Some(failure.clone()))?;
        history.runs.extend(page.runs);
        history.older = page.older;
        history.pages += 1;
        Ok(())
    }

    async fn page_below(
        &self,
        pipeline: &str,
        size: usize,
        after: Option<i64>,
        newer: &[Arc<Run>],
    ) -> Result<Page> {
        let (runs, older) = self.bare_page(pipeline, size, after).await?;
        let runs = self.build(runs, newer).await;
        Ok(Page { runs, older })
    }

    async fn single_run(
        &self,
        pipeline: &str,
        counter: i64,
        newer: &[Arc<Run>],
    ) -> Result<Arc<Run>> {
        let read = async {
            let run = self.bare_run(pipeline, Some(counter)).await?;
            Ok(self.build(vec![run], newer).await.remove(0))
        };
        let key = (pipeline.to_lowercase(), counter);
        self.cache.runs.get(key, read).await
    }

    async fn build(&self, mut runs: Vec<Run>, newer: &[Arc<Run>]) -> Vec<Arc<Run>> {
        // A run shows the gate only of a stage that has run, so the newest that ran it decides.
        let known = runs.clone();
        let known = known.iter().rev().chain(newer.first().map(Arc::as_ref));
        take_gates(&mut runs, known);

        let is_held = |run: &Run| {
            run.next_stage().is_some_and(|next| {
                overtaken_by(&runs, run, &next.name).is_none()
                    && overtaken_by(newer, run, &next.name).is_none()
            })
        };
        if runs.iter().any(is_held) {
            self.read_gates(&mut runs).await;
        }
        in_parallel(runs.iter_mut().map(|run| self.refresh_queued_jobs(run))).await;
        runs.into_iter().map(Arc::new).collect()
    }

    /// GoCD keeps its copy of a run until a stage changes, so there a job stays queued while it
    /// builds. The attempt's own copy is current.
    async fn refresh_queued_jobs(&self, run: &mut Run) {
        let has_queued = |stage: &Stage| stage.is_active() && stage.jobs.iter().any(Job::is_queued);
        let Some(index) = run.stages.iter().position(has_queued) else {
            return;
        };
        let stage = &run.stages[index];
        let subject = format!("Whether an agent has taken {}", run.locator_of(stage));
        let read = (self.attempt(run, &stage.name, stage.attempt.unwrap_or(1))).await;
        let Some(current) = self.gaps.ok(subject, read) else {
            return;
        };
        for job in (run.stages[index].jobs.iter_mut()).filter(|job| job.is_queued()) {
            if let Some(current) = current.jobs.iter().find(|it| it.name == job.name) {
                job.clone_from(current);
            }
        }
    }
}

/// The last of `sources` that knows a gate decides.
fn take_gates<'a>(runs: &mut [Run], sources: impl IntoIterator<Item = &'a Run>) {
    let known = sources.into_iter().flat_map(|run| &run.stages);
    let gates: std::collections::HashMap<String, Gate> = known
        .filter(|stage| stage.gate != Gate::Unknown)
        .map(|stage| (stage.name.to_lowercase(), stage.gate))
        .collect();
    for stage in runs.iter_mut().flat_map(|run| &mut run.stages) {
        stage.gate = *gates.get(&stage.name.to_lowercase()).unwrap_or(&stage.gate);
    }
}

pub(super) fn cursor_in(link: &str) -> Result<i64> {
    after_cursor(link).ok_or_else(|| Failure::bad_reply("its link to the next page has no cursor"))
}

pub(super) fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

fn run_from(run: PipelineInstance) -> Run {
    let cause = run.build_cause.unwrap_or_default();
    let revisions = cause.material_revisions.into_iter();
    Run {
        name: run.name,
        counter: run.counter,
        label: filled(run.label),
        scheduled_at: run.scheduled_date,
        comment: filled(run.comment),
        trigger: Trigger {
            message: filled(cause.trigger_message),
            is_forced: cause.trigger_forced == Some(true),
            by: filled(cause.approver),
        },
        stages: run.stages.into_iter().map(stage_from).collect(),
        revisions: revisions.filter_map(revision_from).collect(),
    }
}

fn stage_from(stage: PipelineInstanceStage) -> Stage {
    let jobs: Vec<Job> = stage.jobs.into_iter().map(job_from).collect();
    let gate = stage.approval_type.filter(|_| stage.scheduled);
    Stage {
        name: stage.name,
        gate: gate.map_or(Gate::Unknown, |gate| gate.as_str().into()),
        status: (stage.status).map_or(Status::Unknown, |status| status.as_str().into()),
        // GoCD says "1" even of a stage that has not run.
        attempt: stage.counter.parse().ok().filter(|_| stage.scheduled),
        started_at: started_at(&jobs),
        approved_by: filled(stage.approved_by),
        cancellation: None,
        may_operate: stage.operate_permission,
        can_run: stage.can_run,
        jobs,
    }
}

/// Jobs that a rerun carried over keep their older time.
fn started_at(jobs: &[Job]) -> Option<i64> {
    jobs.iter().filter_map(|job| job.scheduled_at).max()
}

fn job_from(job: JobSummary) -> Job {
    Job {
        name: job.name,
        state: job.state.map(|state| state.to_string()),
        result: job.result.map(|result| result.as_str().into()),
        scheduled_at: job.scheduled_date,
        ..Job::default()
    }
}

fn attempt_from(run: i64, stage: StageInstance) -> Attempt {
    let jobs: Vec<Job> = stage.jobs.into_iter().map(job_in_full).collect();
    let ran_out = (jobs.iter()).filter(|job| job.was_cancelled() && job.began_at.is_some());
    let ran_out: Vec<String> = ran_out.map(|job| job.name.clone()).collect();
    let cancellation = match stage.cancelled_by.as_deref().map(Cancellation::from) {
        Some(Cancellation::ByGocd) if !ran_out.is_empty() => Some(Cancellation::TimedOut(ran_out)),
        other => other,
    };
    Attempt {
        run,
        stage: stage.name,
        counter: stage.counter,
        result: (stage.result).map_or(Status::Unknown, |result| result.as_str().into()),
        started_at: stage.scheduled_at,
        ended_at: (stage.last_transitioned_time).filter(|_| jobs.iter().all(Job::has_ended)),
        approved_by: stage.approved_by,
        cancellation,
        artifacts_purged: stage.artifacts_deleted == Some(true),
        jobs,
    }
}

fn job_in_full(job: JobInstance) -> Job {
    let changes = &job.job_state_transitions;
    let began = changes.iter().find(|it| {
        it.state
            .as_ref()
            .is_some_and(|it| it.as_str() == "Preparing")
    });
    Job {
        began_at: began.and_then(|it| it.state_change_time),
        last_changed_at: changes.iter().filter_map(|it| it.state_change_time).max(),
        name: job.name,
        state: job.state.map(|state| state.to_string()),
        result: job.result.map(|result| result.as_str().into()),
        scheduled_at: job.scheduled_date,
        agent_uuid: job.agent_uuid,
    }
}

fn revision_from(built: MaterialRevision) -> Option<Revision> {
    let id = built.modifications.first()?.revision.clone();
    let (kind, description) = (&built.material.type_, &built.material.description);
    let description = description.as_deref().unwrap_or_default();
    let known = match (kind.as_str(), &id.split('/').collect::<Vec<_>>()[..]) {
        ("Git", _) => git_in(description),
        ("Pipeline", [pipeline, _, stage, _]) => Some(Material::Upstream {
            pipeline: (*pipeline).to_owned(),
            stage: (*stage).to_owned(),
        }),
        _ => None,
    };
    let name = built.material.name.as_ref().unwrap_or(kind);
    let other = || Material::Other {
        kind: match kind.as_str() {
            "Package" => OtherKind::Package,
            "Git" | "Pipeline" | "Mercurial" | "Subversion" | "Perforce" | "Tfs" => {
                OtherKind::Linear
            }
            // The plugin that watches paths of one branch.
            _ if description.contains("path=") => OtherKind::Linear,
            _ => OtherKind::Branches,
        },
        name: Remote::parse(name).map_or_else(|| name.clone(), |url| url.to_string()),
    };
    let commits = built.modifications.into_iter().map(|commit| SeenCommit {
        id: commit.revision,
        author: commit.user_name,
        message: commit.comment.unwrap_or_default(),
        at: commit.modified_time,
    });
    Some(Revision {
        material: known.unwrap_or_else(other),
        commits: commits.collect(),
        fingerprint: built.material.fingerprint,
        id,
        label: filled(built.material.name),
        changed: built.changed,
    })
}

fn git_in(description: &str) -> Option<Material> {
    let (url, branch) = description
        .strip_prefix("URL: ")?
        .rsplit_once(", Branch: ")?;
    Some(Material::Git {
        remote: Remote::parse(url)?,
        branch: branch.to_owned(),
    })
}
