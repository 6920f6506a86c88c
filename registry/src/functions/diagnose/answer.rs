//! What `diagnose_pipeline` answers, in as much detail as fits.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Finding, Findings,
    console::{Phase, cause::Machinery},
    evidence::alike,
    quote::Quoted,
    suspects::Ranked,
    verdict,
};
use crate::{
    answer::size_of,
    context::Context,
    functions::{
        change::{ChangeBrief, MaterialBrief, change_name, excerpt},
        question::{Next, counted, listed, offered},
        run::{RunBrief, iso},
    },
};

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Diagnosis {
    pub verdict: String,
    pub run: Option<RunBrief>,
    pub failed_jobs: Vec<FailedJob>,
    pub first_red: Option<RunBrief>,
    /// The last run in which the failed job passed.
    pub last_green: Option<RunBrief>,
    /// Attempts that passed with this run's revisions.
    pub same_revisions_passed: Option<Vec<String>>,
    /// The changes since the last green. Their order is a guess from their files.
    pub suspects: Vec<Suspect>,
    /// How commands and variables differ from the last green.
    pub setup_changes: Option<Vec<String>>,
    /// Changes that came when it was already red.
    pub later_changes: Option<Vec<String>>,
    pub materials: Option<Vec<MaterialBrief>>,
    /// What was left out to keep this short.
    pub omitted: Option<String>,
    pub unchecked: Vec<String>,
    pub next: Vec<Next>,
}

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct FailedJob {
    /// pipeline/counter/stage/attempt/job
    locator: String,
    failed_in: Phase,
    machinery: Option<Machinery>,
    command: Option<String>,
    exit_code: Option<i64>,
    /// GoCD's words for a timeout.
    timeout: Option<String>,
    /// A job above that failed in the same way.
    same_as: Option<String>,
    /// From its reports, or else from its log.
    failed_tests: Option<Vec<Test>>,
    failed_test_count: Option<usize>,
    /// Tests that failed, and then passed on a retry.
    flaky_tests: Option<Vec<String>>,
    #[serde(flatten)]
    output: Quoted,
    /// Tasks that failed afterwards.
    also_failed: Option<Vec<String>>,
    /// The first run of this job's streak of failures.
    failing_since: Option<i64>,
    /// The machine's own name. Its agent may have another, and may share the machine.
    host: Option<String>,
    agent_uuid: Option<String>,
    finished_at: Option<String>,
    url: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Test {
    name: String,
    suite: Option<String>,
    message: String,
    /// Earlier runs in which it failed, though the same revisions also passed.
    flaked_in: Option<Vec<i64>>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Suspect {
    #[serde(flatten)]
    change: ChangeBrief,
    why: String,
    /// The first failed run that had it.
    run: i64,
    /// The last green run had it, and the failed one does not.
    removed: Option<bool>,
    files: Option<Vec<String>>,
}

/// How much of each kind an answer holds.
#[derive(Clone, Copy)]
struct Room {
    jobs: usize,
    /// Of those, the ones with more than a command and a last line.
    full_jobs: usize,
    lines: usize,
    line_bytes: usize,
    tests: usize,
    suspects: usize,
    /// Files of a suspect, later changes, materials and notes.
    others: usize,
}

const fn room(
    jobs: usize,
    full_jobs: usize,
    lines: usize,
    tests: usize,
    suspects: usize,
    others: usize,
) -> Room {
    Room {
        jobs,
        full_jobs,
        lines,
        line_bytes: 120 + lines * 8,
        tests,
        suspects,
        others,
    }
}

const ROOMS: [Room; 8] = [
    room(60, 8, 30, 15, 10, 10),
    room(60, 6, 20, 10, 8, 6),
    room(60, 4, 12, 6, 6, 5),
    room(60, 3, 8, 4, 5, 4),
    room(30, 2, 6, 3, 4, 3),
    room(20, 1, 5, 2, 3, 2),
    room(10, 1, 4, 2, 2, 2),
    room(2, 1, 2, 1, 1, 1),
];

pub(super) fn fitted(cx: &Context<'_>, findings: &Findings, unchecked: &[String]) -> Diagnosis {
    let mut diagnosis = Diagnosis::default();
    for room in ROOMS {
        diagnosis = within(cx, findings, unchecked, room);
        if size_of(&diagnosis) <= cx.budget() {
            break;
        }
    }
    diagnosis
}

fn some<T>(items: impl Iterator<Item = T>, most: usize) -> Option<Vec<T>> {
    Some(items.take(most).collect::<Vec<T>>()).filter(|items| !items.is_empty())
}

fn within(cx: &Context<'_>, findings: &Findings, unchecked: &[String], room: Room) -> Diagnosis {
    let Findings { jobs, inquiry, .. } = findings;
    let (mut failed_jobs, mut full, mut brief) = (Vec::new(), Vec::<&Finding>::new(), 0);
    for finding in jobs.iter().take(room.jobs) {
        let twin = full.iter().find(|other| fails_like(finding, other));
        failed_jobs.push(match twin {
            Some(twin) => FailedJob {
                same_as: Some(twin.job.name.clone()),
                ..bare(finding)
            },
            None if full.len() < room.full_jobs => {
                full.push(finding);
                in_full(cx, findings, finding, room)
            }
            None => {
                brief += 1;
                in_brief(finding, room)
            }
        });
    }
    let most_notes = room.others * 2;
    let omitted = [
        (jobs.len().saturating_sub(room.jobs), "", "job"),
        (brief, "the details of ", "job"),
        (
            inquiry.suspects.len().saturating_sub(room.suspects),
            "",
            "less likely suspect",
        ),
        (
            inquiry.later.len().saturating_sub(room.others),
            "",
            "later change",
        ),
        (
            inquiry.setup_changes.len().saturating_sub(room.others),
            "",
            "set-up change",
        ),
        (
            inquiry.materials.len().saturating_sub(room.others),
            "",
            "material",
        ),
        (
            unchecked.len().saturating_sub(most_notes),
            "",
            "more unchecked item",
        ),
    ];
    let omitted = omitted.into_iter().filter(|(count, ..)| *count > 0);
    let omitted = omitted.map(|(count, part, noun)| format!("{part}{}", counted(count, noun)));
    let omitted = Some(listed(omitted, 7)).filter(|omitted| !omitted.is_empty());
    let suspects = inquiry.suspects.iter().take(room.suspects);
    Diagnosis {
        verdict: verdict::red(findings),
        run: Some(findings.run.clone()),
        failed_jobs,
        first_red: findings.first_red.clone(),
        last_green: findings.last_green.clone(),
        same_revisions_passed: some(findings.same_revisions.iter().map(ToString::to_string), 5),
        suspects: suspects.map(|ranked| suspect(ranked, room)).collect(),
        setup_changes: some(inquiry.setup_changes.iter().cloned(), room.others),
        later_changes: some(inquiry.later.iter().map(change_name), room.others),
        materials: some(inquiry.materials.iter().cloned(), room.others),
        omitted: omitted.map(|omitted| {
            format!("Left out: {omitted}. For one job, give its locator as `name`; compare_runs lists every change.")
        }),
        unchecked: unchecked.iter().take(most_notes).cloned().collect(),
        next: offered(cx, verdict::next(findings)),
    }
}

fn fails_like(finding: &Finding, other: &Finding) -> bool {
    let (a, b) = (&finding.evidence, &other.evidence);
    let Some((own, others)) = a.console.as_ref().zip(b.console.as_ref()) else {
        return false;
    };
    let (own, others) = (&own.section, &others.section);
    let (own_lines, other_lines) = (&own.output.last_lines, &others.output.last_lines);
    let mut last_lines = (own_lines.iter().rev().zip(other_lines.iter().rev())).take(5);
    finding.phase() == other.phase()
        && (&own.command, own.exit_code, &a.tests) == (&others.command, others.exit_code, &b.tests)
        && own_lines.len().min(5) == other_lines.len().min(5)
        && last_lines.all(|(a, b)| a.text == b.text)
        && (own.output.error_lines().zip(others.output.error_lines()))
            .all(|(a, b)| alike(&a.text, &b.text))
}

fn bare(finding: &Finding) -> FailedJob {
    let console = finding.evidence.console.as_ref();
    FailedJob {
        locator: finding.job.locator().to_string(),
        failed_in: finding.phase(),
        machinery: finding.evidence.machinery(),
        exit_code: console.and_then(|console| console.section.exit_code),
        failed_test_count: Some(finding.evidence.failed_test_count()).filter(|count| *count > 0),
        ..FailedJob::default()
    }
}

fn in_brief(finding: &Finding, room: Room) -> FailedJob {
    let section = finding.evidence.console.as_ref().map(|it| &it.section);
    let width = room.line_bytes / 2;
    let test = finding
        .evidence
        .failed_tests()
        .into_iter()
        .map(|test| Test {
            name: excerpt(&test.name, width),
            suite: None,
            message: excerpt(&test.message, width),
            flaked_in: None,
        });
    let failed_tests = some(test, 1);
    FailedJob {
        command: section.and_then(|it| Some(excerpt(it.command.as_ref()?, width))),
        output: (section.filter(|_| failed_tests.is_none()))
            .map_or_else(Quoted::default, |it| Quoted::in_brief(it, width)),
        failed_tests,
        ..bare(finding)
    }
}

fn in_full(cx: &Context<'_>, findings: &Findings, finding: &Finding, room: Room) -> FailedJob {
    let Finding { job, evidence, .. } = finding;
    let console = evidence.console.clone().unwrap_or_default();
    let cut = |text: &String| excerpt(text, room.line_bytes);
    let tests = evidence.failed_tests().into_iter().map(|test| Test {
        message: cut(&test.message),
        flaked_in: super::flaked::runs_of(&findings.flaked, &test),
        name: test.name,
        suite: test.suite,
    });
    let stages = findings.stages.iter().filter(|it| it.stage == job.stage);
    let instance = stages
        .flat_map(|it| &it.jobs)
        .find(|it| it.name == job.name);
    let finished = instance.and_then(|it| it.last_changed_at);
    FailedJob {
        command: console.section.command.as_ref().map(cut),
        timeout: console.timeout.clone(),
        failed_tests: some(tests, room.tests),
        flaky_tests: some(evidence.flaky_tests.iter().cloned(), room.tests),
        output: Quoted::of(&console.section, room.lines, room.line_bytes),
        also_failed: some(console.later_failures.iter().map(cut), room.others),
        failing_since: finding
            .failing_since
            .filter(|_| !finding.was_only_cancelled()),
        host: console.host.clone(),
        agent_uuid: instance.and_then(|it| it.agent_uuid.clone()),
        finished_at: finished.and_then(iso),
        url: job.locator().url(cx),
        ..bare(finding)
    }
}

fn suspect(ranked: &Ranked, room: Room) -> Suspect {
    let all = ranked.change.files.as_deref().unwrap_or_default();
    let mut files = some(all.iter().cloned(), room.others);
    if let Some(files) = files.as_mut().filter(|files| files.len() < all.len()) {
        files.push(format!("… and {} more", all.len() - files.len()));
    }
    Suspect {
        change: (&ranked.change).into(),
        why: ranked.why.clone(),
        run: ranked.run,
        removed: ranked.removed.then_some(true),
        files,
    }
}
