//! What the runs before the one asked about say.

use super::{
    Finding, MOST_ONSETS,
    evidence::Job,
    streak::Streak,
    suspects::{Onset, Window},
};
use crate::functions::{
    change::{Reads, Run},
    question::in_parallel,
};

pub(super) struct Past {
    /// Oldest first.
    pub streaks: Vec<Streak>,
    /// Each with its streak's place.
    pub onsets: Vec<(usize, Onset)>,
    pub later: Option<Window>,
}

impl Past {
    pub async fn read(reads: &Reads<'_>, run: &Run, jobs: &[Job]) -> Self {
        let mut streaks: Vec<Streak> = Vec::new();
        // Beside a job that failed, one that was cancelled is only a consequence.
        let all_cancelled = jobs.iter().all(|job| job.was_cancelled);
        for job in jobs
            .iter()
            .filter(|job| all_cancelled || !job.was_cancelled)
        {
            if !streaks.iter().any(|it| it.last().is_instance_of(job)) {
                streaks.push(Streak::of(reads, job).await);
            }
        }
        let span = |streak: &Streak| {
            let green = streak.last_green.as_ref().map(|run| run.counter);
            (streak.first().run.counter, green)
        };
        streaks.sort_by_key(span);
        let mut places: Vec<usize> = (0..streaks.len()).collect();
        places.dedup_by_key(|place| span(&streaks[*place]));
        if places.len() > MOST_ONSETS {
            let rest = places.split_off(MOST_ONSETS).into_iter();
            for job in rest.map(|place| streaks[place].last().locator()) {
                let note = format!("The suspects for {job}: give its locator as `name`.");
                reads.unchecked.note(note);
            }
        }
        let newest = places.last().map(|place| &streaks[*place].first().run);
        let later = async {
            let from = newest.filter(|from| from.counter < run.counter)?;
            Some(Window::read(reads, from, run).await)
        };
        let onsets = in_parallel(
            places
                .iter()
                .map(|place| Onset::of(reads, &streaks[*place])),
        );
        let (onsets, later) = tokio::join!(onsets, later);
        Self {
            onsets: places.into_iter().zip(onsets).collect(),
            streaks,
            later,
        }
    }

    /// Drops from a finding the tests that also failed when its job last passed.
    pub async fn forget_tolerated(&self, reads: &Reads<'_>, finding: &mut Finding) {
        let mut streaks = self.streaks.iter();
        let streak = streaks.find(|it| it.last().is_instance_of(&finding.job));
        if let Some(pass) = streak.and_then(Streak::last_pass) {
            finding.evidence.forget_tolerated(&pass.probe(reads).await);
        }
    }
}
