//! What the runs before the one asked about say.

use std::sync::Arc;

use forgeline_delivery::{Reader, in_parallel, model::Run};

use super::{
    Finding, MAX_ONSETS,
    evidence::Job,
    streak::Streak,
    suspects::{Onset, Window},
};

pub(super) struct Past {
    /// Oldest first.
    pub streaks: Vec<Streak>,
    /// Each with its streak's locator.
    pub onsets: Vec<(usize, Onset)>,
    pub later: Option<Window>,
}

impl Past {
    pub async fn read(reader: &Reader, run: &Arc<Run>, jobs: &[Job]) -> Self {
        let mut streaks: Vec<Streak> = Vec::new();
        // Beside a job that failed, one that was cancelled is only a consequence.
        let all_cancelled = jobs.iter().all(|job| job.was_cancelled);
        for job in jobs
            .iter()
            .filter(|job| all_cancelled || !job.was_cancelled)
        {
            if !streaks.iter().any(|it| it.last().is_instance_of(job)) {
                streaks.push(Streak::of(reader, job).await);
            }
        }
        let span = |streak: &Streak| {
            let green = streak.last_green.as_ref().map(|run| run.counter);
            (streak.first().run.counter, green)
        };
        streaks.sort_by_key(span);
        let mut places: Vec<usize> = (0..streaks.len()).collect();
        places.dedup_by_key(|locator| span(&streaks[*locator]));
        if places.len() > MAX_ONSETS {
            let rest = places.split_off(MAX_ONSETS).into_iter();
            for job in rest.map(|locator| streaks[locator].last().locator()) {
                reader.gaps.note(
                    format!("The suspects for {job}"),
                    "give its locator as `name`.",
                );
            }
        }
        let newest = places.last().map(|locator| &streaks[*locator].first().run);
        let later = async {
            let from = newest.filter(|from| from.counter < run.counter)?;
            Some(Window::read(reader, from, run).await)
        };
        let onsets = in_parallel(
            places
                .iter()
                .map(|locator| Onset::of(reader, &streaks[*locator])),
        );
        let (onsets, later) = tokio::join!(onsets, later);
        Self {
            onsets: places.into_iter().zip(onsets).collect(),
            streaks,
            later,
        }
    }

    /// Rules out as causes the lines that each job also printed when it last passed.
    pub fn discount_passed_lines(&self, findings: &mut [Finding]) {
        for (streak, onset) in &self.onsets {
            let job = self.streaks[*streak].last();
            let own = findings.iter_mut().filter(|it| job.is_instance_of(&it.job));
            for (failed, passed) in
                own.filter_map(|it| it.evidence.console.as_mut().zip(onset.last_pass.as_ref()))
            {
                failed.discount(passed);
            }
        }
    }

    /// Drops from a finding the tests that also failed when its job last passed.
    pub async fn forget_tolerated(&self, reader: &Reader, finding: &mut Finding) {
        let mut streaks = self.streaks.iter();
        let streak = streaks.find(|it| it.last().is_instance_of(&finding.job));
        if let Some(pass) = streak.and_then(Streak::last_pass) {
            finding.evidence.forget_tolerated(&pass.probe(reader).await);
        }
    }
}
