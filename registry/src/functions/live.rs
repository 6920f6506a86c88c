//! How every tool words what is live.

use forgeline_delivery::timeline::{Doubt, Live};

use super::run::status_phrase;

/// What it was the last to pass.
pub(crate) fn what_it_passed(live: &Live) -> &str {
    let is_last = (live.run.stages.last()).is_some_and(|it| it.name == live.attempt.stage);
    match is_last && !live.is_unsound() {
        true => "every stage",
        false => &live.attempt.stage,
    }
}

/// A sentence for each thing that speaks against the live run. They go before all else.
pub(crate) fn caveats(live: &Live) -> Vec<String> {
    let (pipeline, run, deploy) = (&live.run.name, live.run.locator(), &live.attempt.stage);
    let caveat = |doubt: &Doubt| match doubt {
        Doubt::StageNotPassed(stage) => {
            let status = status_phrase(&stage.status);
            format!(
                "{run} passed {deploy}, so it is live, but its stage {} {status}.",
                stage.name
            )
        }
        Doubt::LaterAttempt(later) if later.run == live.run.counter => {
            let status = status_phrase(&later.result);
            format!("In {run}, a later attempt of {deploy} {status}.")
        }
        Doubt::LaterAttempt(later) => format!(
            "{} {}; it began after {run} deployed, so part of it may be live.",
            later.locator(pipeline),
            status_phrase(&later.result)
        ),
        Doubt::Undone(stage) => format!(
            "The stage {} of {run} reads like an undo and has run, so that run may no longer be live.",
            stage.name
        ),
        Doubt::EarlierStageAhead(pass) => format!(
            "The last to pass {} in {pipeline} was run {}; if the stages after it are optional, that is live.",
            pass.stage, pass.run
        ),
        Doubt::RemovedStage(pass) => format!(
            "Run {} of {pipeline} was the last to pass {}, a stage that has since been removed.",
            pass.run, pass.stage
        ),
    };
    live.doubts.iter().map(caveat).collect()
}
