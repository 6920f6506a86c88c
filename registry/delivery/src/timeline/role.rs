//! What a stage is for. GoCD does not know which one deploys; its name and its gate are the evidence.

use crate::model::{Gate, Stage};

const DEPLOY_VERBS: [&str; 7] = [
    "deploy", "release", "publish", "promote", "rollout", "ship", "apply",
];
const DEPLOY_PLACES: [&str; 4] = ["prod", "production", "live", "deployment"];
const CHECKS: [&str; 19] = [
    "test",
    "tests",
    "check",
    "checks",
    "smoke",
    "verify",
    "verification",
    "validate",
    "e2e",
    "health",
    "healthcheck",
    "smoketest",
    "monitor",
    "notify",
    "announce",
    "report",
    "post",
    "lint",
    "plan",
];
const UNDOING: [&str; 7] = [
    "rollback", "revert", "undo", "teardown", "destroy", "undeploy", "cleanup",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Deploy,
    /// It looks, or tells, and changes nothing.
    Check,
    /// It takes a deployment back.
    Undo,
    Other,
}

impl Role {
    pub fn of(stage: &Stage) -> Self {
        let words = words(&stage.name);
        let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
        let starts_with_verb = words
            .first()
            .is_some_and(|it| DEPLOY_VERBS.contains(&&**it));
        let joined = words.concat();
        if UNDOING.iter().any(|word| joined.contains(word)) {
            Self::Undo
        } else if has(&CHECKS) && !(starts_with_verb && words.last().is_some_and(|it| it == "test"))
        {
            // `deploy-test` deploys to a test environment, but `deploy-check` does not deploy.
            Self::Check
        } else if has(&DEPLOY_VERBS) || has(&DEPLOY_PLACES) {
            Self::Deploy
        } else {
            Self::Other
        }
    }
}

/// The position of the stage whose pass makes a run live: the last, but for an undo, and for checks
/// that follow a deployment.
pub fn deploy_stage(stages: &[Stage]) -> Option<usize> {
    let follows_deployment = |at: usize| (0..at).any(|before| is_deployment(stages, before));
    (0..stages.len()).rfind(|at| match Role::of(&stages[*at]) {
        Role::Undo => *at == 0,
        Role::Check => !follows_deployment(*at),
        Role::Deploy | Role::Other => true,
    })
}

/// Whether running the stage at this position may change what is live anywhere.
pub fn may_deploy(stages: &[Stage], at: usize) -> bool {
    deploy_stage(stages) == Some(at) || is_deployment(stages, at)
}

/// A manual first stage is only a pipeline that is started by hand.
pub(super) fn is_deployment(stages: &[Stage], at: usize) -> bool {
    match Role::of(&stages[at]) {
        Role::Deploy => true,
        Role::Other => at > 0 && stages[at].gate == Gate::Manual,
        Role::Check | Role::Undo => false,
    }
}

/// Of `smoke-test` or `smokeTest`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        if before.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    (words.filter(|word| !word.is_empty()).map(str::to_owned)).collect()
}
