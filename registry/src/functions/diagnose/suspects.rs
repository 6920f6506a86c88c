//! The changes that came between a job's last pass and its failure, likeliest first.

use std::{cmp::Reverse, sync::Arc};

use forgeline_delivery::{
    Reader,
    change::Change,
    graph::{Bystanders, bystanders},
    in_parallel,
    lineage::{Detail, Difference},
    model::Run,
};

use super::{
    console::Console,
    evidence::Evidence,
    rank::{Clues, Tie},
    setup::differences,
    streak::Streak,
};
use crate::functions::change::MaterialBrief;

const MAX_LATE_LOOKUPS: usize = 5;

pub(super) struct Ranked {
    pub change: Change,
    pub tie: Tie,
    pub why: String,
    /// The run in which it first failed.
    pub run: i64,
    /// Its tie to each failed job that it came before, and the reason.
    pub by_job: Vec<(String, Tie, String)>,
    pub removed: bool,
}

/// What came between two runs.
pub(super) struct Window {
    pub from: Arc<Run>,
    pub to: Arc<Run>,
    pub difference: Difference,
}

/// What the history says of one streak before its last failure is read.
pub(super) struct Onset {
    pub window: Option<Window>,
    /// What its first failure looked like, if that is not the one asked about.
    pub first_failure: Option<Evidence>,
    pub last_pass: Option<Console>,
}

#[derive(Default)]
pub(super) struct Inquiry {
    pub suspects: Vec<Ranked>,
    pub materials: Vec<MaterialBrief>,
    /// What came when it was already failing.
    pub later: Vec<Change>,
    /// A streak's first run, and the later one since which it fails as it does now.
    pub changed_failure: Option<(i64, i64)>,
    /// How the jobs' commands and variables differ from their last pass.
    pub setup_changes: Vec<String>,
    /// The machine of a job's last pass, and the other one on which it fails.
    pub other_host: Option<(String, String)>,
    pub is_partial: bool,
}

impl Window {
    pub async fn read(reader: &Reader, from: &Arc<Run>, to: &Arc<Run>) -> Self {
        Self {
            from: from.clone(),
            to: to.clone(),
            difference: Box::pin(Difference::between(reader, from, to, Detail::Commits)).await,
        }
    }
}

impl Onset {
    pub async fn of(reader: &Reader, streak: &Streak) -> Self {
        let window = async {
            let green = streak.last_green.as_ref()?;
            Some(Window::read(reader, green, &streak.first().run).await)
        };
        let first_failure = async {
            match streak.failures.len() {
                1 => None,
                _ => Some(streak.first().probe(reader).await),
            }
        };
        let last_pass = async {
            let job = streak.last_pass()?;
            let what = format!("Commands and variables, against {}", job.locator());
            reader.gaps.ok(what, job.console(reader).await)
        };
        let (window, first_failure, last_pass) = tokio::join!(window, first_failure, last_pass);
        Self {
            window,
            first_failure,
            last_pass,
        }
    }
}

/// A streak, how it began, and what its last failure shows.
pub(super) struct Case<'a> {
    pub streak: &'a Streak,
    pub onset: Onset,
    pub now: &'a Evidence,
    /// Of each job that began to fail in the same run.
    pub clues: Vec<(String, Clues)>,
}

/// `later` is from the newest first failure among the cases to the run asked about.
pub(super) async fn inquire(
    reader: &Reader,
    cases: Vec<Case<'_>>,
    mut later: Option<Window>,
) -> Inquiry {
    let mut inquiry = Inquiry::default();
    for Case {
        streak,
        onset,
        now,
        clues,
    } in cases
    {
        // The nearer to the present failure, the earlier in this list.
        let mut windows: Vec<Window> = Vec::new();
        let (first, last) = (&streak.first().run, &streak.last().run);
        inquiry.compare_setup(streak, onset.last_pass.as_ref(), now);
        match onset.first_failure.map(|first| now.is_shown_by(&first)) {
            None | Some(Some(true)) => {}
            Some(None) => reader.gaps.note(
                format!(
                    "Whether {} failed in the same way",
                    streak.first().locator()
                ),
                "a log could not be read.",
            ),
            // The first failure was another, which may have hidden this one or been mended since.
            Some(Some(false)) => {
                let (other, same) = streak.bisect(reader, now).await;
                let (other, same) = (&streak.failures[other].run, &streak.failures[same].run);
                let (began, hidden, rest) = tokio::join!(
                    Window::read(reader, other, same),
                    Window::read(reader, first, other),
                    Window::read(reader, same, last),
                );
                windows.extend([began, hidden]);
                inquiry
                    .changed_failure
                    .get_or_insert((first.counter, same.counter));
                later = later.map(|it| {
                    if it.from.counter < same.counter {
                        rest
                    } else {
                        it
                    }
                });
            }
        }
        for window in windows.into_iter().chain(onset.window) {
            let ignored = Box::pin(bystanders(reader, &window.to, &window.difference.added)).await;
            let ignored = reader.gaps.ok("Its filters", ignored).unwrap_or_default();
            inquiry.add(reader, window, &clues, &ignored);
        }
    }
    // A bare merge, which only GoCD's own list has, is nobody's work.
    let key = |it: &Ranked| (it.change.author.is_none(), Reverse(it.tie), it.removed);
    inquiry.suspects.sort_by_key(key);
    let unnamed = inquiry.suspects.iter_mut().take(MAX_LATE_LOOKUPS);
    in_parallel(unnamed.map(|suspect| name_pull(reader, &mut suspect.change))).await;
    inquiry.later = later.map(|it| it.difference.added).unwrap_or_default();
    let suspects = &inquiry.suspects;
    (inquiry.later).retain(|change| !suspects.iter().any(|it| it.change.is(change)));
    inquiry
}

impl Inquiry {
    fn compare_setup(&mut self, streak: &Streak, passed: Option<&Console>, now: &Evidence) {
        let mut changes = Vec::new();
        if let Some((passed, failed)) = passed.zip(now.console.as_ref()) {
            changes = differences(passed, failed);
            let hosts = passed.host.clone().zip(failed.host.clone());
            self.other_host = self.other_host.take().or(hosts.filter(|(a, b)| a != b));
        } else if streak.last_green.is_some() && streak.last_pass().is_none() {
            changes.push(format!("the job {} is new", streak.last().name));
        }
        changes.retain(|change| !self.setup_changes.contains(change));
        self.setup_changes.extend(changes);
    }

    fn add(
        &mut self,
        reader: &Reader,
        window: Window,
        clues: &[(String, Clues)],
        ignored: &Bystanders,
    ) {
        let Window { to, difference, .. } = window;
        self.is_partial |= difference.is_partial;
        for moved in MaterialBrief::all(reader, &difference.materials) {
            if !self.materials.contains(&moved) {
                self.setup_changes.extend(moved.branch_switch());
                self.materials.push(moved);
            }
        }
        let added = difference.added.into_iter().map(|it| (it, false));
        for (change, removed) in added.chain(difference.removed.into_iter().map(|it| (it, true))) {
            let tie_to = |(job, clues): &(String, Clues)| {
                let (tie, file) = match &change.files {
                    Some(files) => clues.best(files).unwrap_or((Tie::NoFiles, "")),
                    None => (Tie::Unknown, ""),
                };
                // A failure that names its files outweighs any filter.
                let tie = match ignored.commits.contains(&change.commit) && tie < Tie::InOutput {
                    true if ignored.are_certain => Tie::FilteredOut,
                    true => tie.min(Tie::StartedNoRun),
                    false => tie,
                };
                (job.clone(), tie, clues.reason(tie, file))
            };
            let by_job: Vec<_> = clues.iter().map(tie_to).collect();
            let strongest = by_job.iter().min_by_key(|(_, tie, _)| Reverse(*tie));
            let Some((_, tie, why)) = strongest.cloned() else {
                continue;
            };
            match (self.suspects.iter_mut()).find(|it| it.change.is(&change)) {
                Some(known) => {
                    known.by_job.extend(by_job);
                    if known.tie < tie {
                        (known.tie, known.why, known.run) = (tie, why, to.counter);
                    }
                }
                None => self.suspects.push(Ranked {
                    run: to.counter,
                    change,
                    tie,
                    why,
                    by_job,
                    removed,
                }),
            }
        }
    }
}

/// In a long range, the ranking can bring up a commit whose pull request was not looked up.
async fn name_pull(reader: &Reader, change: &mut Change) {
    if change.pull_is_unknown
        && let Ok(name) = change.repository.clone().try_into()
        && let Ok(Some(pull)) = reader.repo(&name).pull_merged_as(&change.commit).await
    {
        change.take_from(&pull);
    }
}
