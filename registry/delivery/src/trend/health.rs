//! What a job's results say of it: flaky, broken or sound, and whether one agent is to blame.

use indexmap::IndexMap;

use super::{Execution, JobSeries};

/// Fewer runs with a result support no claim.
pub const MIN_RUNS: usize = 5;
const MIN_FAILURES_TO_BLAME_AGENT: usize = 3;
/// How unlikely an agent's share of the failures must be by chance.
const AGENT_CHANCE: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    /// It has failed in several runs in a row, up to the last.
    Broken {
        since: i64,
    },
    /// It has both passed and failed on the same revisions.
    Flaky,
    /// Only its last run failed.
    Failing,
    /// It has failed, and other revisions made it pass again.
    Recovered,
    TooFewRuns,
    Passing,
    Removed,
}

/// Failures in a row, and a pass next to them on the same revisions.
pub struct Flip<'a> {
    pub failures: Vec<&'a Execution>,
    pub pass: &'a Execution,
}

pub struct AgentRecord<'a> {
    pub uuid: &'a str,
    pub failed: usize,
    pub ran: usize,
    /// It has more of the failures than chance explains.
    pub is_suspect: bool,
}

impl JobSeries {
    /// Those that passed or failed. A cancellation says nothing of the job.
    pub fn results(&self) -> impl DoubleEndedIterator<Item = &Execution> {
        (self.executions.iter()).filter(|it| it.job.has_passed() || it.job.has_failed())
    }

    pub fn failures(&self) -> impl DoubleEndedIterator<Item = &Execution> {
        self.executions.iter().filter(|it| it.job.has_failed())
    }

    /// The failures since its last pass, the newest first.
    pub fn red_streak(&self) -> Vec<&Execution> {
        self.results()
            .rev()
            .take_while(|it| it.job.has_failed())
            .collect()
    }

    /// Oldest first. A pass and then failures are a flip only if the job passes again at once:
    /// otherwise something outside the revisions broke it, and it stayed broken.
    pub fn flips(&self) -> Vec<Flip<'_>> {
        if self.failures().next().is_none() {
            return Vec::new();
        }
        let mut in_time: Vec<&Execution> = self.results().collect();
        in_time.sort_by_key(|it| it.job.scheduled_at);
        let mut groups: Vec<Vec<&Execution>> = Vec::new();
        for one in in_time {
            let is_own = |group: &&mut Vec<&Execution>| {
                group[0].run.counter == one.run.counter || group[0].run.has_same_revisions(&one.run)
            };
            match groups.iter_mut().rfind(is_own) {
                Some(group) => group.push(one),
                None => groups.push(vec![one]),
            }
        }
        let mut flips = Vec::new();
        for group in &groups {
            let streaks: Vec<_> = group
                .chunk_by(|a, b| a.job.result == b.job.result)
                .collect();
            for (at, streak) in streaks.iter().enumerate() {
                let pass_after = streaks.get(at + 1).and_then(|passes| passes.first());
                let pass_before = streaks[..at].last().and_then(|passes| passes.last());
                let pass = pass_after.or(pass_before.filter(|_| self.passes_after(streak)));
                if let Some(pass) = pass.filter(|_| streak[0].job.has_failed()) {
                    let failures = streak.to_vec();
                    flips.push(Flip { failures, pass });
                }
            }
        }
        flips.sort_by_key(|flip| flip.failures[0].run.counter);
        flips
    }

    fn passes_after(&self, failures: &[&Execution]) -> bool {
        let next = self
            .results()
            .find(|it| it.run.counter > failures[0].run.counter);
        next.is_some_and(|it| it.job.has_passed())
    }

    pub fn health(&self) -> Health {
        let (flips, streak) = (self.flips(), self.red_streak());
        // A flaky job fails twice in a row by chance; it is broken once it outlasts its flakes.
        let longest_flake = flips.iter().map(|flip| flip.failures.len()).max();
        let is_broken = runs_among(streak.iter().copied()) > longest_flake.map_or(1, |it| it + 1);
        match streak.last() {
            _ if self.is_removed => Health::Removed,
            _ if runs_among(self.results()) < MIN_RUNS => Health::TooFewRuns,
            Some(first) if is_broken => Health::Broken {
                since: first.run.counter,
            },
            _ if !flips.is_empty() => Health::Flaky,
            Some(_) => Health::Failing,
            None if self.failures().next().is_some() => Health::Recovered,
            None => Health::Passing,
        }
    }

    /// Each agent that ran it, those with the most failures first.
    pub fn by_agent(&self) -> Vec<AgentRecord<'_>> {
        let mut counts: IndexMap<&str, (usize, usize)> = IndexMap::new();
        for one in self.results() {
            if let Some(uuid) = &one.job.agent_uuid {
                let (failed, ran) = counts.entry(uuid).or_default();
                *failed += usize::from(one.job.has_failed());
                *ran += 1;
            }
        }
        let all_failed = counts.values().map(|(failed, _)| failed).sum();
        let all_ran = counts.values().map(|(_, ran)| ran).sum();
        let records = counts.iter().map(|(uuid, &(failed, ran))| AgentRecord {
            uuid,
            failed,
            ran,
            // Any of the agents might have been the unlucky one.
            is_suspect: failed >= MIN_FAILURES_TO_BLAME_AGENT
                && chance_of_share(failed, ran, all_failed, all_ran) * (counts.len() as f64)
                    < AGENT_CHANCE
                && self.passed_elsewhere_meanwhile(uuid),
        });
        let mut records: Vec<_> = records.collect();
        records.sort_by_key(|it| (std::cmp::Reverse(it.failed), it.uuid));
        records
    }

    /// An agent that had all the work while the code was broken is not to blame.
    fn passed_elsewhere_meanwhile(&self, uuid: &str) -> bool {
        let is_there = |it: &&Execution| it.job.agent_uuid.as_deref() == Some(uuid);
        let mut runs = self.failures().filter(is_there).map(|it| it.run.counter);
        let meanwhile = runs.next().unwrap_or_default()..=runs.next_back().unwrap_or_default();
        (self.results().filter(|it| !is_there(it)))
            .any(|it| it.job.has_passed() && meanwhile.contains(&it.run.counter))
    }
}

fn runs_among<'a>(executions: impl Iterator<Item = &'a Execution>) -> usize {
    let mut runs: Vec<i64> = executions.map(|it| it.run.counter).collect();
    runs.dedup();
    runs.len()
}

/// Fisher's exact test, one-sided: that `ran` draws from `all_ran` hold `failed` or more of the failures.
fn chance_of_share(failed: usize, ran: usize, all_failed: usize, all_ran: usize) -> f64 {
    let ln_choose = |n: usize, k: usize| -> f64 {
        (0..k)
            .map(|i| (n.saturating_sub(i) as f64 / (i + 1) as f64).ln())
            .sum()
    };
    let exactly = |k: usize| {
        (ln_choose(all_failed, k) + ln_choose(all_ran - all_failed, ran - k)
            - ln_choose(all_ran, ran))
        .exp()
    };
    (failed..=all_failed.min(ran)).map(exactly).sum()
}
