//! A diagnosis in a few sentences, and the calls to make after it.

use std::sync::Arc;

use forgeline_delivery::model::{Cancellation, Locator, Run, State};
use serde_json::json;

use super::{Finding, Findings, answer::Diagnosis, blame::whose_change, console::Phase, machinery};
use crate::{
    answer::mask::masked,
    context::Context,
    functions::{
        change::excerpt,
        question::{Next, listed, offered},
        run::RunBrief,
    },
};

const MAX_QUOTED_BYTES: usize = 160;

fn explain_blocked(pipeline: &str, why: &str) -> Next {
    Next::new("explain_blocked", json!({ "name": pipeline }), why)
}

fn still_stands(counter: i64) -> String {
    format!("But run {counter} failed at a stage that no run has passed since.")
}

pub(super) fn never_ran(cx: &Context<'_>, pipeline: &str) -> Diagnosis {
    Diagnosis {
        verdict: format!("{pipeline} has never run, so nothing has failed."),
        next: offered(
            cx,
            vec![explain_blocked(pipeline, "Why it does not start.")],
        ),
        ..Diagnosis::default()
    }
}

pub(super) fn not_red(
    cx: &Context<'_>,
    run: &Arc<Run>,
    brief: RunBrief,
    earlier_failure: Option<&Arc<Run>>,
) -> Diagnosis {
    let mut verdict = format!(
        "No job of {} has failed: {}.",
        brief.locator,
        brief.clause()
    );
    let mut next = Vec::new();
    let diagnose = |locator: Locator, why| {
        Next::new(
            "diagnose_pipeline",
            json!({ "name": locator.to_string() }),
            why,
        )
    };
    if let Some(earlier) = earlier_failure {
        verdict += &format!(" {}", still_stands(earlier.counter));
        next.push(diagnose(
            Locator::of_run(&run.name, earlier.counter),
            "That failure.",
        ));
    }
    for stage in &run.stages {
        if let Some(attempt @ 2..) = stage.attempt {
            verdict += &format!(" This is attempt {attempt} of {}.", stage.name);
            let locator = run.locator().stage(&stage.name, attempt - 1);
            next.push(diagnose(locator, "The attempt before."));
        }
    }
    match brief.state {
        State::Queued | State::Waiting => {
            next.push(explain_blocked(&run.name, "What it waits for."))
        }
        State::Running | State::Preparing => {
            let arguments = json!({ "name": run.name, "counter": run.counter });
            next.push(Next::new("wait_for_run", arguments, "Its result."));
        }
        _ => {}
    }
    Diagnosis {
        verdict,
        run: Some(brief),
        next: offered(cx, next),
        ..Diagnosis::default()
    }
}

pub(super) fn red(findings: &Findings) -> String {
    let mut sentences = Vec::from_iter(findings.preface.clone());
    if let Some(latest) = &findings.under_way {
        sentences.push(format!(
            "The latest run, {}, has no result yet ({}), so this is the failure before it.",
            latest.counter,
            latest.clause()
        ));
    }
    sentences.push(what_failed(findings));
    sentences.extend(super::flaked::sentence(&findings.flaked));
    sentences.extend(since_when(findings));
    let setup = listed(&findings.inquiry.setup_changes, 3);
    if !setup.is_empty() {
        sentences.push(format!(
            "Its set-up has changed since then, which may be the cause: {setup}."
        ));
    }
    if let Some(url) = &findings.config_repository {
        sentences.push(format!(
            "Its config comes from {url}, whose changes are not among the suspects."
        ));
    }
    sentences.extend(machinery::sentence(findings).or_else(|| whose_change(findings)));
    if let Some((passed, failed)) = &findings.inquiry.other_host
        && findings.inquiry.suspects.is_empty()
    {
        sentences.push(format!(
            "It passed on the machine {passed}, and failed on {failed}."
        ));
    }
    sentences.extend(findings.earlier_failure.map(still_stands));
    findings.doubt.clone() + &sentences.join(" ")
}

fn what_failed(findings: &Findings) -> String {
    let (run, first) = (&findings.run.locator, &findings.jobs[0]);
    let stage = findings
        .stages
        .iter()
        .find(|stage| stage.stage == first.job.stage);
    let by = stage.and_then(|stage| stage.cancellation.as_ref());
    let by = match by {
        Some(Cancellation::ByUser(user)) => format!(" by {user}"),
        Some(_) => " by GoCD".to_owned(),
        None => String::new(),
    };
    let failures = findings.jobs.iter().filter(|it| !it.was_only_cancelled());
    let names: Vec<&str> = failures.map(|it| it.job.name.as_str()).collect();
    let stage = &first.job.stage;
    let which = match names.len() {
        0 => return format!("{run} was cancelled{by} at {stage}; no job had failed."),
        1 => "job".to_owned(),
        count => format!("{count} jobs failed ({}). Job", listed(&names, 4)),
    };
    let state = match findings.run.state {
        State::Failing => format!("is still running, and already failing at {stage}"),
        State::Cancelled if !first.job.was_cancelled => {
            format!("was cancelled{by} after a failure at {stage}")
        }
        State::Cancelled => format!("was cancelled{by} at {stage}"),
        _ => format!("failed at {stage}"),
    };
    format!("{run} {state}: {which} {} {}.", first.job.name, how(first))
}

fn how(finding: &Finding) -> String {
    let Some(console) = &finding.evidence.console else {
        return format!(
            "failed, and its log could not be read{}",
            tests(finding).unwrap_or_default()
        );
    };
    let section = &console.section;
    let quoted = |text: &str| excerpt(text.trim(), MAX_QUOTED_BYTES);
    let command = section.command.as_deref().map(quoted);
    let during = command
        .as_ref()
        .map(|it| format!(" during `{it}`"))
        .unwrap_or_default();
    let what = match (console.phase, section.exit_code) {
        (Phase::Task, Some(code)) => {
            format!("exited with {code} from `{}`", command.unwrap_or_default())
        }
        (Phase::Task, None) => format!("failed in `{}`", command.unwrap_or_default()),
        (Phase::Checkout, _) => "failed to check out its materials, before any task".to_owned(),
        (Phase::ArtifactUpload, _) => {
            "passed its tasks, and failed to upload its artifacts".to_owned()
        }
        (Phase::Timeout, _) => {
            let words = console.timeout.as_deref().unwrap_or_default();
            return format!("timed out{during} (\"{words}\")");
        }
        (Phase::OutsideTasks, _) => "failed outside any task".to_owned(),
        (Phase::Cancelled | Phase::Unknown, _) => {
            format!("ended{during}, and its log does not say why")
        }
    };
    let how = section.output.cause().map_or("ending with", |_| "saying");
    let lines = Vec::from_iter(section.output.quoted().iter().map(|it| both_ends(&it.text)));
    let evidence = &finding.evidence;
    let adds_to_tests = evidence.has_unnamed_tests() || evidence.machinery().is_some();
    let words = (!lines.is_empty() && (evidence.tests.is_empty() || adds_to_tests))
        .then(|| format!(", {how} \"{}\"", lines.join(" / ")));
    what + &words.unwrap_or_default() + &tests(finding).unwrap_or_default()
}

/// A long line often ends with its reason.
fn both_ends(line: &str) -> String {
    const END_BYTES: usize = 110;
    let line = masked(line);
    let line = Vec::from_iter(line.trim_matches(['_', ' ']).split_whitespace()).join(" ");
    if line.len() <= END_BYTES * 2 {
        return line;
    }
    excerpt(&line, END_BYTES) + &line[line.ceil_char_boundary(line.len() - END_BYTES)..]
}

fn tests(finding: &Finding) -> Option<String> {
    let (test, count) = (finding.evidence.tests.first()?, finding.evidence.test_count);
    let message = test.message.lines().next().unwrap_or_default();
    let which = match count {
        1 => "the failed test is".to_owned(),
        _ => format!("{count} tests failed, first"),
    };
    Some(format!(
        "; {which} {} (\"{}\")",
        test.name,
        excerpt(message, MAX_QUOTED_BYTES)
    ))
}

fn since_when(findings: &Findings) -> Vec<String> {
    if findings.builds_branches {
        return vec!["An SCM plugin may give this pipeline unrelated branches in turn, so no earlier run is a baseline.".to_owned()];
    }
    let Some(first) = findings.first_red.as_ref().map(|run| run.counter) else {
        return Vec::new();
    };
    let mut sentences = vec![match &findings.last_green {
        Some(green) if findings.red_since.is_some() => format!(
            "This job has failed since run {first}, and last passed in run {}.",
            green.counter
        ),
        Some(green) if first == findings.run.counter => {
            format!(
                "This is the first red run; the last green is {}.",
                green.counter
            )
        }
        Some(green) => format!(
            "Red since run {first}; the last green is {}.",
            green.counter
        ),
        None if findings.history_is_open => {
            format!("Red since run {first} or earlier; the last green was not found.")
        }
        None => format!(
            "No earlier run is green (first red: run {first}), so there is none to compare with."
        ),
    }];
    if let Some(earlier) = findings.red_since {
        sentences.push(format!(
            "With other jobs, the pipeline has been red since run {earlier}."
        ));
    }
    let newer = findings
        .jobs
        .iter()
        .filter(|it| it.failing_since > Some(first));
    let newer = newer.map(|it| {
        format!(
            "{} since run {}",
            it.job.name,
            it.failing_since.unwrap_or(first)
        )
    });
    let newer = listed(newer, 3);
    if !newer.is_empty() {
        sentences.push(format!("Failing more recently: {newer}."));
    }
    if let Some((first, since)) = findings.inquiry.changed_failure {
        sentences.push(format!(
            "Run {first} failed differently; the present failure shows from run {since}."
        ));
    }
    sentences
}

pub(super) fn next(findings: &Findings) -> Vec<Next> {
    let (first, run) = (&findings.jobs[0], &findings.jobs[0].job.run);
    let mut next = Vec::new();
    let is_of_machinery = machinery::of(findings).is_some();
    let is_flaky = is_of_machinery || !findings.same_revisions.is_empty();
    if let Some(top) = findings.inquiry.suspects.first().filter(|_| !is_flaky) {
        let (repository, why) = (&top.change.repository, "Read the first suspect.");
        next.extend(
            top.change
                .url
                .as_ref()
                .map(|_| match top.change.pull_request {
                    Some(number) => Next::new(
                        "forgejo_pr_diff",
                        json!({ "repository": repository, "number": number }),
                        why,
                    ),
                    None => Next::new(
                        "forgejo_commit_diff",
                        json!({ "repository": repository, "ref": top.change.commit }),
                        why,
                    ),
                }),
        );
    }
    if let Some(counter) = findings.earlier_failure {
        let arguments = json!({ "name": run.name, "counter": counter });
        next.push(Next::new("diagnose_pipeline", arguments, "That failure."));
    }
    let job = &first.job;
    if is_flaky
        && !job.was_cancelled
        && (is_of_machinery || findings.inquiry.setup_changes.is_empty())
    {
        let arguments = json!({ "pipeline": run.name, "pipeline_counter": run.counter, "stage": job.stage, "stage_counter": job.attempt, "dry_run": true });
        next.push(Next::new(
            "rerun_jobs",
            arguments,
            "A rerun may pass; this previews it.",
        ));
    }
    let arguments = json!({
        "pipeline": run.name, "pipeline_counter": run.counter,
        "stage": job.stage, "stage_counter": job.attempt, "job": job.name,
    });
    next.push(Next::new(
        "get_job_console_log",
        arguments,
        "Search the log, or read more of it.",
    ));
    if let Some(green) = findings
        .last_green
        .as_ref()
        .filter(|_| findings.inquiry.suspects.len() > 3)
    {
        let arguments = json!({ "name": run.name, "from": green.counter, "to": run.counter });
        next.push(Next::new(
            "compare_runs",
            arguments,
            "Every change since the last green.",
        ));
    }
    if let Some(latest) = &findings.under_way {
        let arguments = json!({ "name": run.name, "counter": latest.counter });
        next.push(Next::new(
            "wait_for_run",
            arguments,
            "Whether the latest run mends it.",
        ));
    }
    next
}
