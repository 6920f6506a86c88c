//! Whether a series of times has moved to another level, and where.

use crate::model::Millis;

/// With fewer, even a clean step may be chance.
pub const MIN_SAMPLES: usize = 12;
const MIN_SAMPLES_A_SIDE: usize = 3;
const MIN_RATIO: f64 = 1.25;
const MIN_DIFFERENCE: Millis = 2000;
/// Of the Mann-Whitney statistic, in standard deviations. It is high since the best of many splits is tested.
const MIN_SCORE: f64 = 2.7;
/// Of all pairs across the split, the share that must agree on the direction.
const MIN_AGREEMENT: f64 = 0.93;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub run: i64,
    pub time: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift {
    /// The last sampled run at the old level.
    pub last_before: i64,
    /// The first sampled run at the new one.
    pub since: i64,
    /// The medians on either side.
    pub before: Millis,
    pub after: Millis,
    /// It crept there, so that no one run is the cause.
    pub is_gradual: bool,
}

/// By nearest rank.
pub fn percentile(samples: &[Sample], percent: usize) -> Option<Millis> {
    let mut times: Vec<Millis> = samples.iter().map(|it| it.time).collect();
    times.sort_unstable();
    times
        .get((times.len() * percent).div_ceil(100).checked_sub(1)?)
        .copied()
}

fn median(samples: &[Sample]) -> Millis {
    percentile(samples, 50).unwrap_or_default()
}

impl Shift {
    /// The latest move in samples that are in the order of their runs.
    pub fn find(samples: &[Sample]) -> Option<Self> {
        (samples.len() >= MIN_SAMPLES).then(|| Self::within(samples))?
    }

    fn within(samples: &[Sample]) -> Option<Self> {
        let spread = |side: &[Sample]| {
            let middle = median(side);
            side.iter()
                .map(|it| (it.time - middle).abs())
                .sum::<Millis>()
        };
        let split = (1..samples.len())
            .min_by_key(|at| spread(&samples[..*at]) + spread(&samples[*at..]))?;
        let (old, new) = samples.split_at(split);
        let (before, after) = (median(old), median(new));
        let is_large = (after - before).abs() >= MIN_DIFFERENCE
            && before.max(after) as f64 >= before.min(after) as f64 * MIN_RATIO;
        if old.len().min(new.len()) < MIN_SAMPLES_A_SIDE || !is_large {
            return None;
        }
        let latest = median(&new[new.len() - MIN_SAMPLES_A_SIDE..]);
        let has_lasted = (latest - after).abs() < (latest - before).abs();
        if !has_lasted || !(are_apart(old, new) || is_clean_step(old, new)) {
            return None;
        }
        let step = median(&new[..MIN_SAMPLES_A_SIDE]) - median(&old[split - MIN_SAMPLES_A_SIDE..]);
        let shift = Self {
            last_before: old.last()?.run,
            since: new.first()?.run,
            before,
            after,
            is_gradual: step.abs() * 2 < (after - before).abs(),
        };
        Self::within(new)
            .filter(|later| !later.is_gradual)
            .or(Some(shift))
    }

    pub fn is_slower(&self) -> bool {
        self.after > self.before
    }
}

/// Ranks cannot tell a few samples from chance, but a gap that dwarfs the noise on both sides can.
fn is_clean_step(old: &[Sample], new: &[Sample]) -> bool {
    let range = |side: &[Sample]| {
        let times = side.iter().map(|it| it.time);
        (
            times.clone().min().unwrap_or_default(),
            times.max().unwrap_or_default(),
        )
    };
    let (old, new) = (range(old), range(new));
    let gap = (new.0 - old.1).max(old.0 - new.1);
    gap > (old.1 - old.0).max(new.1 - new.0)
}

fn are_apart(old: &[Sample], new: &[Sample]) -> bool {
    let pairs = (old.len() * new.len()) as f64;
    let signs = old
        .iter()
        .flat_map(|a| new.iter().map(|b| (b.time - a.time).signum()));
    let excess = signs.sum::<i64>().abs() as f64 / 2.0;
    let deviation = (pairs * (old.len() + new.len() + 1) as f64 / 12.0).sqrt();
    excess / deviation >= MIN_SCORE && 0.5 + excess / pairs >= MIN_AGREEMENT
}
