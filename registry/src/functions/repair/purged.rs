//! An old run's jobs fetch artifacts that GoCD may have purged since.

use forgeline_delivery::{
    in_parallel,
    model::{Locator, Run},
};

use crate::{context::Context, functions::question::listed};

const MAX_READ: usize = 12;

/// `attempts` are locators of those that the jobs may fetch from.
pub(super) async fn warn(cx: &Context<'_>, attempts: Vec<String>) {
    let purged = in_parallel(attempts.iter().take(MAX_READ).map(|it| if_purged(cx, it))).await;
    let purged = listed(purged.into_iter().flatten(), 5);
    if !purged.is_empty() {
        cx.warn(format!(
            "GoCD has purged the artifacts of {purged}, so a job that fetches them will fail. Running that stage again makes new ones."
        ));
    }
}

async fn if_purged(cx: &Context<'_>, locator: &str) -> Option<String> {
    let at = Locator::parse(cx, locator).ok()?;
    let run = Run {
        name: at.pipeline,
        counter: at.counter?,
        ..Run::default()
    };
    let attempt = cx.reader().attempt(&run, &at.stage?, at.attempt?).await;
    let subject = format!("Whether {locator} still has its artifacts");
    (cx.reader().gaps.ok(subject, attempt)?.artifacts_purged).then(|| locator.to_owned())
}
