//! `diagnose_pipeline`: why a run is red, and whose change it may have been.

mod answer;
mod blame;
mod console;
mod evidence;
pub(crate) mod flaked;
mod junit;
mod machinery;
mod past;
mod quote;
mod rank;
mod setup;
mod streak;
mod subject;
mod suspects;
mod verdict;

use std::sync::Arc;

use forgeline_delivery::{
    Reader, in_parallel,
    lineage::Moved,
    model::{Attempt, Locator, Material, OtherKind, Remote, Run},
    timeline::Timeline,
};

use self::{
    answer::Diagnosis,
    console::Phase,
    evidence::{Evidence, Job},
    past::Past,
    rank::Clues,
    streak::passes_on_same_revisions,
    suspects::{Case, Inquiry, Onset, inquire},
};
use super::{
    change::MaterialBrief,
    named::{Named, after},
    question::{conclude, counted},
    run::RunBrief,
};
use crate::{context::Context, expanded::arguments::DiagnosePipeline, failure::Result};

const MAX_JOBS_READ: usize = 24;
/// Shared among the failed jobs, each of which gets at least two.
const MAX_REPORTS: usize = 40;
/// Jobs that began to fail in different runs have different suspects.
const MAX_ONSETS: usize = 3;

/// All that was found, before it is cut to fit an answer.
struct Findings {
    /// What starts the verdict, if a read failed.
    doubt: String,
    preface: Option<String>,
    run: RunBrief,
    /// The latest run, when it is under way and the one before it was diagnosed instead.
    under_way: Option<RunBrief>,
    /// An earlier run whose failure still stands, when this one has none.
    earlier_failure: Option<i64>,
    jobs: Vec<Finding>,
    stages: Vec<Arc<Attempt>>,
    /// Of the job that has failed for longest.
    last_green: Option<RunBrief>,
    first_red: Option<RunBrief>,
    history_is_open: bool,
    /// A plugin builds unrelated branches in turn, so an earlier run is no baseline.
    builds_branches: bool,
    /// An earlier start of the red, at another job or stage.
    red_since: Option<i64>,
    same_revisions: Vec<Locator>,
    flaked: Vec<flaked::Flaked>,
    /// Where its config comes from, if its set-up has changed and no suspect is from there.
    config_repository: Option<String>,
    inquiry: Inquiry,
}

struct Finding {
    job: Job,
    evidence: Evidence,
    failing_since: Option<i64>,
}

impl Finding {
    fn phase(&self) -> Phase {
        (self.evidence.console.as_ref()).map_or(Phase::Unknown, |console| console.phase)
    }

    /// Someone stopped it, which says nothing of the code.
    fn was_only_cancelled(&self) -> bool {
        self.job.was_cancelled && matches!(self.phase(), Phase::Cancelled | Phase::Unknown)
    }
}

pub(crate) async fn diagnose(cx: &Context<'_>, given: DiagnosePipeline) -> Result<Diagnosis> {
    let reader = cx.reader();
    let named = Named::read(reader, &given.name, given.counter, given.change.as_deref()).await?;
    let Named {
        mut locator,
        preface,
        failed_before,
    } = named.having_run()?;
    locator.counter = failed_before.or(locator.counter);
    let Some(run) = reader
        .run_or_latest(&locator.pipeline, locator.counter)
        .await?
    else {
        return Ok(verdict::never_ran(cx, &locator.pipeline));
    };
    let mut run = subject::at_attempt(reader, run, &locator).await?;
    let mut brief = RunBrief::read(cx, &run).await;
    let recent = reader.recent(&run.name).await?.runs;
    let earlier_failure = subject::standing_failure(&recent, &run)
        .filter(|_| locator.counter.is_none() && !subject::has_failed_job(&run));
    let mut under_way = None;
    // A pipeline that has just started again is still red to whoever asks.
    if let Some(earlier) = earlier_failure.filter(|_| brief.state.is_active()) {
        run = earlier.clone();
        under_way = Some(std::mem::replace(
            &mut brief,
            RunBrief::read(cx, &run).await,
        ));
    }
    let jobs = subject::jobs(&run, &locator);
    if jobs.is_empty() {
        let mut diagnosis = verdict::not_red(cx, &run, brief, earlier_failure);
        diagnosis.verdict = after(preface.as_deref(), diagnosis.verdict);
        diagnosis.unchecked = conclude(reader, &mut diagnosis.verdict);
        return Ok(diagnosis);
    }
    let findings = Findings {
        preface,
        under_way,
        earlier_failure: earlier_failure
            .map(|it| it.counter)
            .filter(|it| *it != run.counter),
        ..Box::pin(investigate(cx, &run, brief, jobs)).await
    };
    let mut doubt = String::new();
    let unchecked = conclude(reader, &mut doubt);
    Ok(answer::fitted(
        cx,
        &Findings { doubt, ..findings },
        &unchecked,
    ))
}

async fn investigate(
    cx: &Context<'_>,
    run: &Arc<Run>,
    brief: RunBrief,
    jobs: Vec<Job>,
) -> Findings {
    let reader = cx.reader();
    let read = &jobs[..jobs.len().min(MAX_JOBS_READ)];
    if read.len() < jobs.len() {
        let rest = counted(jobs.len() - read.len(), "more job");
        reader.gaps.note(
            format!("The logs of {rest}"),
            "give a job's locator as `name`.",
        );
    }
    let most_reports = (MAX_REPORTS / read.len()).max(2);
    let evidence = read
        .iter()
        .map(|job| job.evidence(reader, &reader.gaps, most_reports));
    let is_of_branches = |it: &Material| {
        matches!(
            it,
            Material::Other {
                kind: OtherKind::Branches,
                ..
            }
        )
    };
    let builds_branches = run.revisions.iter().any(|it| is_of_branches(&it.material));
    let with_past = if builds_branches { &[] } else { read };
    // The history comes first, so that its requests do not queue behind the logs.
    let (past, stages, evidence) = tokio::join!(
        Box::pin(Past::read(reader, run, with_past)),
        stages(reader, &jobs),
        in_parallel(evidence)
    );
    let evidence = evidence
        .into_iter()
        .chain(std::iter::repeat_with(Evidence::default));
    let finding = |(job, evidence): (Job, Evidence)| {
        let streak = past
            .streaks
            .iter()
            .find(|it| it.last().is_instance_of(&job));
        Finding {
            failing_since: streak.map(|streak| streak.first().run.counter),
            job,
            evidence,
        }
    };
    let mut jobs: Vec<Finding> = jobs.into_iter().zip(evidence).map(finding).collect();
    jobs.sort_by_key(Finding::was_only_cancelled);
    past.discount_passed_lines(&mut jobs);
    let doubtful = jobs.iter_mut().filter(|it| it.evidence.has_unnamed_tests());
    in_parallel(
        doubtful
            .take(MAX_ONSETS)
            .map(|it| past.forget_tolerated(reader, it)),
    )
    .await;
    let failures = || jobs.iter().filter(|it| !it.was_only_cancelled());
    let case = |(locator, onset): (usize, Onset)| {
        let streak = &past.streaks[locator];
        let now = failures().find(|it| it.job.locator() == streak.last().locator())?;
        let alongside = failures().filter(|it| it.failing_since == now.failing_since);
        Some(Case {
            streak,
            onset,
            now: &now.evidence,
            clues: (alongside.take(MAX_JOBS_READ))
                .map(|it| (it.job.name.clone(), Clues::of(&it.job, &it.evidence)))
                .collect(),
        })
    };
    let cases: Vec<Case<'_>> = past.onsets.into_iter().filter_map(case).collect();
    let oldest = cases.first().map(|case| case.streak);
    let later = past.later.filter(|_| oldest.is_some());
    let mut inquiry = Box::pin(inquire(reader, cases, later)).await;
    let green = oldest.and_then(|streak| streak.last_green.as_ref());
    let first_red = oldest.map(|streak| &streak.first().run);
    if let (None, Some(first_red)) = (green, first_red) {
        inquiry
            .materials
            .extend(MaterialBrief::all(reader, &Moved::all_of(first_red)));
    }
    let failed: Vec<Job> = failures().map(|it| it.job.clone()).collect();
    let greens: Vec<Arc<Run>> = green.into_iter().cloned().collect();
    let timeline = Timeline::read(reader, &run.name).await.ok();
    let streak = first_red.and_then(|first| {
        timeline?
            .red_streak(run)
            .filter(|it| it.first.counter < first.counter)
    });
    let red_since = streak.map(|streak| streak.first.counter);
    let brief_of = async |run: Option<&Arc<Run>>| match run {
        Some(run) => Some(RunBrief::read(cx, run).await),
        None => None,
    };
    Findings {
        doubt: String::new(),
        builds_branches,
        preface: None,
        run: brief,
        under_way: None,
        earlier_failure: None,
        stages,
        last_green: brief_of(green).await,
        first_red: brief_of(first_red).await,
        history_is_open: oldest.is_some_and(|streak| streak.is_open),
        red_since,
        same_revisions: passes_on_same_revisions(reader, &failed, &greens).await,
        flaked: Box::pin(flaked::before(reader, &jobs)).await,
        config_repository: config_repository(reader, run, &inquiry).await,
        inquiry,
        jobs,
    }
}

async fn config_repository(reader: &Reader, run: &Arc<Run>, inquiry: &Inquiry) -> Option<String> {
    inquiry.setup_changes.first()?;
    let dashboard = reader
        .gaps
        .ok("Where its config comes from", reader.dashboard().await)?;
    let pipeline = dashboard.find(&run.name)?;
    let remote = Remote::parse(pipeline.config_repo_url.as_ref()?)?;
    let name = reader.hosts.name(&remote);
    let mut materials = inquiry.materials.iter();
    (!materials.any(|it| it.material.eq_ignore_ascii_case(&name))).then_some(name)
}

/// For when each job ended, and who cancelled it.
async fn stages(reader: &Reader, jobs: &[Job]) -> Vec<Arc<Attempt>> {
    let mut firsts: Vec<&Job> = jobs.iter().collect();
    firsts.sort_by_key(|job| &job.stage);
    firsts.dedup_by_key(|job| &job.stage);
    let fetches = firsts
        .iter()
        .map(|job| reader.attempt(&job.run, &job.stage, job.attempt));
    let stages = in_parallel(fetches).await.into_iter();
    (stages.filter_map(|stage| reader.gaps.ok("When the jobs ended", stage))).collect()
}
