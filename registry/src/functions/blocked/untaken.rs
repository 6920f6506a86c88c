//! Why a change that GoCD knows of has started no run, on a pipeline that nothing else holds.

use forgeline_delivery::{
    change::distinct,
    graph::{FanIn, Inputs, Untaken},
    model::{Config, MaterialConfig, Search},
    timeline::busy_with,
};
use serde_json::json;

use super::{
    cause::{Cause, Kind},
    facts::Facts,
};
use crate::functions::{change::revision_name, question::listed, run::iso};

pub(super) fn described(changes: &[Untaken]) -> String {
    let each = changes
        .iter()
        .map(|Untaken(revision)| match &revision.label {
            Some(material) => format!("revision {} of {material}", revision.id),
            None => revision.id.clone(),
        });
    listed(each, 3)
}

pub(super) async fn causes(
    facts: &Facts<'_>,
    inputs: &Inputs<'_>,
    changes: Vec<Untaken>,
) -> Vec<Cause> {
    let first = facts.latest().and_then(|run| run.stages.first());
    let busy = first.and_then(|first| busy_with(&facts.runs, &first.name));
    if let Some((run, first)) = busy.filter(|_| !changes.is_empty()) {
        let (locator, changes) = (run.locator_of(first), described(&changes));
        let summary = format!(
            "The next run, for {changes}, cannot start until the first stage ends in {locator}."
        );
        let cause = Cause::new(Kind::FirstStageBusy, summary)
            .at(facts.cx, &locator)
            .since(first.started_at.and_then(iso))
            .remedy(
                "Wait for it, or end it with cancel_stage.",
                facts.approvers(first),
            )
            .you_may(first.may_operate);
        return vec![cause];
    }
    let (mut held, mut alone) = (None, Vec::new());
    for change in changes {
        match inputs.fan_in(&change).await {
            Search::Absent => alone.push(change),
            Search::Found(found) => {
                held = held.or(Some(fan_in(facts, &facts.name, &change, Some(found))))
            }
            Search::Unknown => held = held.or(Some(fan_in(facts, &facts.name, &change, None))),
        }
    }
    let mut causes = Vec::from_iter(held);
    // A first run waits for every upstream pipeline, and those have causes of their own.
    if let Some(latest) = facts.latest().filter(|_| !alone.is_empty()) {
        causes.push(ignored(facts, &alone, latest.counter + 1).await);
    }
    causes
}

pub(super) fn fan_in(
    facts: &Facts<'_>,
    name: &str,
    change: &Untaken,
    found: Option<FanIn>,
) -> Cause {
    let (why, remedy) = match found {
        Some(FanIn { behind, wanted }) => {
            let wanted = revision_name(facts.reader, &wanted);
            (
                format!("most likely because of fan-in: {behind} has not passed on {wanted}, and"),
                format!(
                    "Get {behind} to pass on {wanted}. If its filter ignores that change, only a trigger of {behind} builds it."
                ),
            )
        }
        None => (
            "perhaps because of fan-in: where upstream pipelines share a source,".to_owned(),
            "Get every upstream pipeline to pass on one revision of what they share.".to_owned(),
        ),
    };
    let change = described(std::slice::from_ref(change));
    let summary = format!(
        "No run of {name} has taken {change}, {why} GoCD waits until all have passed on the same revision."
    );
    Cause::new(Kind::FanIn, summary).remedy(
        format!("{remedy} A trigger of {name} skips this check, and may mix revisions."),
        "The operators of the upstream pipelines.",
    )
}

async fn ignored(facts: &Facts<'_>, changes: &[Untaken], next_run: i64) -> Cause {
    let name = &facts.name;
    let config = facts.config_if_admin().await;
    let (why, detail) = match &config {
        Some(config) => match rules(config) {
            none if none.is_empty() => ("GoCD is behind", "Its config tells no material to ignore anything.".to_owned()),
            rules => (
                "the material is set to ignore the change",
                format!("By its config, {rules}.{}", changed_files(facts, config, changes).await.unwrap_or_default()),
            ),
        },
        None => (
            "a filter may be the reason",
            "A material's filter can ignore the files that changed, and an upstream pipeline can be set not to start runs. Only the config says.".to_owned(),
        ),
    };
    let summary = format!(
        "GoCD has seen {}, which no run of {name} has taken. That is normal for some seconds; after that, {why}.",
        described(changes)
    );
    Cause::new(Kind::ChangeNotTaken, summary)
        .detail(Some(detail))
        .remedy(
            "If no run comes within a minute, none will. To build it regardless, use trigger_pipeline.",
            facts.operators(name),
        )
        .you_may(facts.shown().and_then(|shown| shown.can_operate))
        .ask("wait_for_run", json!({ "name": name, "counter": next_run }), "See whether the run comes.")
}

/// What a config tells its materials to ignore.
fn rules(config: &Config) -> String {
    let rule = |material: &MaterialConfig| {
        let (name, patterns) = (&material.label, listed(&material.filter.patterns, 5));
        match (material.filter.is_allow_list, patterns.is_empty()) {
            _ if material.ignored_for_scheduling => Some(format!("{name} starts no run")),
            (true, true) => Some(format!("{name} starts no run")),
            (true, false) => Some(format!(
                "{name} starts a run only for changes in {patterns}"
            )),
            (false, true) => None,
            (false, false) => Some(format!("{name} ignores changes in {patterns}")),
        }
    };
    Vec::from_iter(config.materials.iter().filter_map(rule)).join("; ")
}

/// The files of the first untaken commits that meet a filter, and a pattern that was meant for them.
async fn changed_files(facts: &Facts<'_>, config: &Config, changes: &[Untaken]) -> Option<String> {
    let (revision, filter, repo) = changes.iter().find_map(|Untaken(revision)| {
        let repo = facts.reader.repo_of(&revision.material).ok()?;
        let is_it = |it: &&MaterialConfig| it.remote.as_ref().is_some_and(|it| repo.is_at(it));
        let filter = &config.materials.iter().find(is_it)?.filter;
        (!filter.patterns.is_empty()).then_some((revision, filter, repo))
    })?;
    let mut built = facts.latest()?.revisions.iter();
    let built = built.find(|it| it.fingerprint == revision.fingerprint)?;
    let range = repo.range(&built.id, &revision.id).await;
    let commits = facts
        .reader
        .gaps
        .ok("The files that changed", range)?
        .commits;
    let files = distinct(commits.iter().flat_map(|commit| &commit.files));
    Some(
        match filter.near_miss(&files).filter(|_| filter.is_allow_list) {
            Some((pattern, file, mended)) => {
                format!(
                    " In GoCD `{pattern}` matches no file, so {file} started no run; `{mended}` would match it."
                )
            }
            None if filter.ignores(&files) => {
                format!(" That leaves out all that changed: {}.", listed(&files, 5))
            }
            None => " That does not leave out what changed, so a run is due.".to_owned(),
        },
    )
}
