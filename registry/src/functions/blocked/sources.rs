//! Causes that lie in a pipeline's repositories: one that is not polled, or a change that no run took.

use std::collections::BTreeSet;

use forgeline_sdk::gocd::types::MaterialStatus;
use serde_json::json;

use super::{
    cause::{Cause, Kind},
    facts::{Facts, materials},
    upstream::Upstream,
};
use crate::{
    failure::Result,
    functions::{
        question::{in_parallel, listed},
        run,
    },
};

const MOST_USAGE_LOOKUPS: usize = 10;

/// A commit or an upstream run that GoCD knows of, and that no run has taken.
pub(super) struct Untaken {
    pub what: String,
    /// The upstream pipeline, or the material's fingerprint.
    pub origin: String,
    /// The pipelines and materials that it is built from, itself included.
    pub sources: BTreeSet<String>,
}

/// The pipeline's own materials, other than upstream pipelines.
pub(super) struct Sources(Vec<MaterialStatus>);

impl Sources {
    pub async fn read(facts: &Facts<'_>) -> Self {
        let used: Vec<_> = facts
            .latest()
            .into_iter()
            .flat_map(materials)
            .map(|used| &used.material)
            .collect();
        if facts.latest().is_some() && used.iter().all(|material| material.type_ == "Pipeline") {
            return Self(Vec::new());
        }
        let read = async {
            let reply = facts.cx.gocd()?.list_material_statuses().send().await?;
            Result::Ok(reply.decode().await?.materials)
        };
        let mut all = facts
            .unchecked
            .ok("Its materials", read.await)
            .unwrap_or_default();
        if facts.latest().is_some() {
            all.retain(|one| {
                used.iter()
                    .any(|material| material.fingerprint == one.config.fingerprint)
            });
            return Self(all);
        }
        // Without a run, only each material can say which pipelines use it.
        all.retain(|one| !is_polled(one));
        if all.len() > MOST_USAGE_LOOKUPS {
            facts.unchecked.note("Whether GoCD polls its materials: before a first run, that takes too many requests on this server.");
            return Self(Vec::new());
        }
        let usages = in_parallel(all.iter().map(|one| usages(facts, one))).await;
        let own = all.into_iter().zip(usages).filter_map(|(one, users)| {
            let users = facts
                .unchecked
                .ok("Whether GoCD polls its materials", users)?;
            users.contains(&facts.name).then_some(one)
        });
        Self(own.collect())
    }

    pub fn causes(&self, facts: &Facts<'_>) -> Option<Cause> {
        let unpolled: Vec<String> = self
            .0
            .iter()
            .filter(|one| !is_polled(one))
            .map(name_of)
            .collect();
        let summary = format!(
            "GoCD does not poll {}: it learns of a push there only from a webhook or a trigger.",
            listed(&unpolled, 3)
        );
        (!unpolled.is_empty()).then(|| {
            Cause::new(Kind::NotPolled, summary)
                .remedy("If a push went unnoticed, check the webhook's deliveries, or use trigger_pipeline, which polls first.", facts.operators(&facts.name))
                .you_may(facts.shown().and_then(|shown| shown.can_operate))
                .repair("trigger_pipeline", json!({ "name": facts.name }), "Start a run")
        })
    }

    pub fn untaken(&self, facts: &Facts<'_>) -> Vec<Untaken> {
        let untaken = self
            .0
            .iter()
            .filter(|_| !facts.runs.is_empty())
            .filter_map(|one| {
                let (fingerprint, newest) = (
                    &one.config.fingerprint,
                    &one.modification.as_ref()?.revision,
                );
                let used = facts
                    .runs
                    .iter()
                    .flat_map(materials)
                    .filter(|used| used.material.fingerprint == *fingerprint);
                let mut built = used.flat_map(|used| &used.modifications);
                built
                    .all(|built| built.revision != *newest)
                    .then(|| Untaken {
                        what: format!("revision {newest} of {}", name_of(one)),
                        origin: fingerprint.clone(),
                        sources: BTreeSet::from([fingerprint.clone()]),
                    })
            });
        untaken.collect()
    }
}

async fn usages(facts: &Facts<'_>, material: &MaterialStatus) -> Result<Vec<String>> {
    let request = facts
        .cx
        .gocd()?
        .get_material_usages()
        .fingerprint(&material.config.fingerprint);
    Ok(request.send().await?.decode().await?.usages)
}

fn is_polled(material: &MaterialStatus) -> bool {
    material.config.attributes.auto_update != Some(false)
}

fn name_of(material: &MaterialStatus) -> String {
    let own = &material.config.attributes;
    let names = [
        &own.url,
        &own.name,
        &own.scm_name,
        &own.package_name,
        &own.port,
    ];
    names
        .into_iter()
        .flatten()
        .next()
        .unwrap_or(&material.config.fingerprint)
        .clone()
}

/// Why changes wait, on a pipeline that nothing else keeps from starting a run.
pub(super) fn why_untaken(
    facts: &Facts<'_>,
    upstream: &Upstream,
    changes: &[Untaken],
) -> Vec<Cause> {
    let name = &facts.name;
    let what = |changes: &[&Untaken]| listed(changes.iter().map(|change| &change.what), 3);
    let all: Vec<&Untaken> = changes.iter().collect();
    let busy = facts.runs.iter().find_map(|run| {
        Some((
            run,
            run.stages.first().filter(|first| run::is_active(first))?,
        ))
    });
    if let Some((run, first)) = busy.filter(|_| !all.is_empty()) {
        let place = run::stage_locator(run, first);
        let summary = format!(
            "The next run, for {}, cannot start until the first stage ends in {place}.",
            what(&all)
        );
        return vec![
            Cause::new(Kind::FirstStageBusy, summary)
                .at(facts.cx, &place)
                .since(run::scheduled_millis(first).and_then(run::iso))
                .remedy(
                    "Wait for it, or end it with cancel_stage.",
                    facts.approvers(first),
                )
                .you_may(first.operate_permission),
        ];
    }
    let (shared, alone): (Vec<&Untaken>, Vec<&Untaken>) = all
        .iter()
        .partition(|change| !upstream.sharing(change).is_empty());
    let fan_in = shared.first().map(|change| {
        let others = listed(upstream.sharing(change), 5);
        let summary = format!(
            "No run of {name} has taken {}, most likely because of fan-in: it shares a source with {others}, and GoCD waits until all have passed on the same revision.",
            what(&shared)
        );
        Cause::new(Kind::FanIn, summary).remedy(
            format!("Get {others} to pass on that revision. A trigger by hand skips this check, and may mix revisions."),
            "The operators of the upstream pipelines.",
        )
    });
    // A first run waits for every upstream pipeline, and those have causes of their own.
    let unexplained = (!alone.is_empty() && facts.latest().is_some()).then(|| {
        let summary = format!("GoCD has seen {}, but no run of {name} has taken it. That is normal for some seconds; after that, the material is set to ignore it.", what(&alone));
        let next = json!({ "name": name, "counter": facts.latest().map(|run| run.counter + 1) });
        Cause::new(Kind::ChangeNotTaken, summary)
            .detail(Some("A material's filter can ignore the files that changed, and an upstream pipeline can be set not to start runs. Only the config says.".to_owned()))
            .remedy("Wait. To build it regardless, use trigger_pipeline.", facts.operators(name))
            .you_may(facts.shown().and_then(|shown| shown.can_operate))
            .ask("wait_for_run", next, "See whether the run comes.")
    });
    fan_in.into_iter().chain(unexplained).collect()
}
