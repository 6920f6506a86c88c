//! `diagnose_pipeline`: why a run is red, and whose change it may have been.

mod answer;
mod blame;
mod console;
mod evidence;
mod junit;
mod past;
mod rank;
mod setup;
mod streak;
mod subject;
mod suspects;
mod verdict;

use forgeline_sdk::gocd::types::StageInstance;

use self::{
    answer::Diagnosis,
    console::Phase,
    evidence::{Evidence, Job},
    past::Past,
    rank::Clues,
    streak::{passes_on_same_revisions, red_since},
    suspects::{Case, Inquiry, Onset, inquire},
};
use super::{
    change::{Reads, Remote, Run, RunBrief, built_from},
    locator::Locator,
    named::{Named, after},
    question::{counted, in_parallel},
};
use crate::{context::Context, expanded::arguments::DiagnosePipeline, failure::Result};

const MOST_JOBS_READ: usize = 24;
/// Shared among the failed jobs, each of which gets at least two.
const MOST_REPORTS: usize = 40;
/// Jobs that began to fail in different runs have different suspects.
const MOST_ONSETS: usize = 3;

/// All that was found, before it is cut to fit an answer.
struct Findings {
    preface: Option<String>,
    run: RunBrief,
    /// The latest run, when it is under way and the one before it was diagnosed instead.
    under_way: Option<RunBrief>,
    /// An earlier run whose failure still stands, when this one has none.
    earlier_failure: Option<i64>,
    jobs: Vec<Finding>,
    stages: Vec<StageInstance>,
    /// Of the job that has failed for longest.
    last_green: Option<RunBrief>,
    first_red: Option<RunBrief>,
    history_is_open: bool,
    /// An earlier start of the red, at another job or stage.
    red_since: Option<i64>,
    same_revisions: Vec<Locator>,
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
    let reads = Reads::new(cx);
    let named = Named::read(&reads, &given.name, given.counter).await?;
    let Named {
        mut place,
        preface,
        failed_before,
    } = named.having_run()?;
    place.counter = failed_before.or(place.counter);
    let Some(run) = reads.run_or_latest(&place.pipeline, place.counter).await? else {
        return Ok(verdict::never_ran(cx, &place.pipeline));
    };
    let mut run = subject::at_attempt(&reads, run, &place).await?;
    let mut brief = RunBrief::of(&reads, &run).await;
    let recent = reads.recent(&run.name).await?;
    let earlier_failure = subject::standing_failure(&recent, &run)
        .filter(|_| place.counter.is_none() && !subject::has_failed_job(&run));
    let mut under_way = None;
    // A pipeline that has just started again is still red to whoever asks.
    if let Some(earlier) = earlier_failure.filter(|_| brief.state.is_active()) {
        run = earlier.clone();
        under_way = Some(std::mem::replace(
            &mut brief,
            RunBrief::of(&reads, &run).await,
        ));
    }
    let jobs = subject::jobs(&run, &place);
    if jobs.is_empty() {
        let mut diagnosis = verdict::not_red(cx, &run, brief, earlier_failure);
        diagnosis.verdict = after(preface.as_deref(), diagnosis.verdict);
        diagnosis.unchecked = reads.unchecked.into_list();
        return Ok(diagnosis);
    }
    let findings = Findings {
        preface,
        under_way,
        earlier_failure: earlier_failure
            .map(|it| it.counter)
            .filter(|it| *it != run.counter),
        ..Box::pin(investigate(&reads, &run, brief, jobs)).await
    };
    Ok(answer::fitted(cx, &findings, &reads.unchecked.into_list()))
}

async fn investigate(reads: &Reads<'_>, run: &Run, brief: RunBrief, jobs: Vec<Job>) -> Findings {
    let read = &jobs[..jobs.len().min(MOST_JOBS_READ)];
    if read.len() < jobs.len() {
        let rest = counted(jobs.len() - read.len(), "more job");
        (reads.unchecked).note(format!(
            "The logs of {rest}: give a job's locator as `name`."
        ));
    }
    let most_reports = (MOST_REPORTS / read.len()).max(2);
    let evidence = read
        .iter()
        .map(|job| job.evidence(reads, &reads.unchecked, most_reports));
    // The history comes first, so that its requests do not queue behind the logs.
    let (past, stages, evidence) = tokio::join!(
        Box::pin(Past::read(reads, run, read)),
        stages(reads, &jobs),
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
    let doubtful = jobs.iter_mut().filter(|it| it.evidence.has_unnamed_tests());
    in_parallel(
        doubtful
            .take(MOST_ONSETS)
            .map(|it| past.forget_tolerated(reads, it)),
    )
    .await;
    let failures = || jobs.iter().filter(|it| !it.was_only_cancelled());
    let case = |(place, onset): (usize, Onset)| {
        let streak = &past.streaks[place];
        let now = failures().find(|it| it.job.locator() == streak.last().locator())?;
        let alongside = failures().filter(|it| it.failing_since == now.failing_since);
        Some(Case {
            streak,
            onset,
            now: &now.evidence,
            clues: (alongside.take(MOST_JOBS_READ))
                .map(|it| (it.job.name.clone(), Clues::of(&it.job, &it.evidence)))
                .collect(),
        })
    };
    let cases: Vec<Case<'_>> = past.onsets.into_iter().filter_map(case).collect();
    let oldest = cases.first().map(|case| case.streak);
    let later = past.later.filter(|_| oldest.is_some());
    let mut inquiry = Box::pin(inquire(reads, cases, later)).await;
    let green = oldest.and_then(|streak| streak.last_green.as_ref());
    let first_red = oldest.map(|streak| &streak.first().run);
    if let (None, Some(first_red)) = (green, first_red) {
        inquiry.materials.extend(built_from(reads, first_red));
    }
    let failed: Vec<Job> = failures().map(|it| it.job.clone()).collect();
    let greens: Vec<Run> = green.into_iter().cloned().collect();
    let recent = reads.recent(&run.name).await.unwrap_or_default();
    let red_since = first_red.and_then(|first| Some(red_since(&recent, first)?.counter));
    let brief_of = async |run: Option<&Run>| match run {
        Some(run) => Some(RunBrief::of(reads, run).await),
        None => None,
    };
    Findings {
        preface: None,
        run: brief,
        under_way: None,
        earlier_failure: None,
        stages,
        last_green: brief_of(green).await,
        first_red: brief_of(first_red).await,
        history_is_open: oldest.is_some_and(|streak| streak.is_open),
        red_since,
        same_revisions: passes_on_same_revisions(reads, &failed, &greens).await,
        config_repository: config_repository(reads, run, &inquiry).await,
        inquiry,
        jobs,
    }
}

async fn config_repository(reads: &Reads<'_>, run: &Run, inquiry: &Inquiry) -> Option<String> {
    inquiry.setup_changes.first()?;
    let pipeline = reads.dashboard().await?.find(&run.name)?;
    let remote = Remote::parse(pipeline.config_repo_material_url.as_ref()?)?;
    let name = reads.hosts.name(&remote);
    let mut materials = inquiry.materials.iter();
    (!materials.any(|it| it.material.eq_ignore_ascii_case(&name))).then_some(name)
}

/// For when each job ended, and who cancelled it.
async fn stages(reads: &Reads<'_>, jobs: &[Job]) -> Vec<StageInstance> {
    let mut firsts: Vec<&Job> = jobs.iter().collect();
    firsts.sort_by_key(|job| &job.stage);
    firsts.dedup_by_key(|job| &job.stage);
    let fetches = firsts
        .iter()
        .map(|job| reads.attempt(&job.run, &job.stage, job.attempt));
    let stages = in_parallel(fetches).await.into_iter();
    (stages.filter_map(|stage| reads.unchecked.ok("When the jobs ended", stage))).collect()
}
