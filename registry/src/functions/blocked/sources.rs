//! Causes that lie in a pipeline's repositories: one that is not polled or was forced back, or a change that no run took.

use std::collections::BTreeSet;

use forgeline_macros::{field, key};
use forgeline_sdk::{ErrorKind, gocd::types::MaterialStatus};
use serde_json::{Value, json};

use super::{
    cause::{Cause, Kind},
    facts::{Facts, materials},
    fan_in::{self, Lineage},
    upstream::Upstream,
};
use crate::{
    failure::Result,
    functions::{
        change::{Input, Reads, Rewound, inputs},
        health::{self, Trouble},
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
    pub is_upstream: bool,
    pub lineage: Lineage,
    /// The pipelines and materials that it is built from, itself included.
    pub sources: BTreeSet<String>,
}

/// The pipeline's own materials, other than upstream pipelines.
pub(super) struct Sources {
    statuses: Vec<MaterialStatus>,
    rewound: Vec<Rewound>,
}

impl Sources {
    pub async fn read(facts: &Facts<'_>, reads: &Reads<'_>) -> Self {
        let has_material_error = (facts.health.iter())
            .any(|message| health::trouble(message, &facts.name) == Some(Trouble::Material));
        let used = facts.latest().map(inputs).unwrap_or_default();
        let branches = used.iter().map(async |input| {
            let what = format!("Whether {} was forced back", input.name(&reads.hosts));
            match Rewound::find(reads, input).await {
                // A branch that is gone is a cause of its own.
                Err(failure) if has_material_error && failure.is(ErrorKind::NotFound) => None,
                found => facts.unchecked.ok(what, found)?,
            }
        });
        let (statuses, rewound) = tokio::join!(Self::statuses(facts), in_parallel(branches));
        Self {
            statuses,
            rewound: rewound.into_iter().flatten().collect(),
        }
    }

    async fn statuses(facts: &Facts<'_>) -> Vec<MaterialStatus> {
        let used: Vec<_> = facts
            .latest()
            .into_iter()
            .flat_map(materials)
            .map(|used| &used.material)
            .collect();
        if facts.latest().is_some() && used.iter().all(|material| material.type_ == "Pipeline") {
            return Vec::new();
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
            return all;
        }
        // Without a run, only each material can say which pipelines use it.
        all.retain(|one| !is_polled(one));
        if all.len() > MOST_USAGE_LOOKUPS {
            facts.unchecked.note("Whether GoCD polls its materials: before a first run, that takes too many requests on this server.");
            return Vec::new();
        }
        let usages = in_parallel(all.iter().map(|one| usages(facts, one))).await;
        let own = all.into_iter().zip(usages).filter_map(|(one, users)| {
            let users = facts
                .unchecked
                .ok("Whether GoCD polls its materials", users)?;
            users.contains(&facts.name).then_some(one)
        });
        own.collect()
    }

    pub fn causes(&self, facts: &Facts<'_>) -> Vec<Cause> {
        let rewound = self.rewound.iter().map(|rewound| {
            let tip = &rewound.tip;
            let remedy = match rewound.has_tip {
                true => format!("The latest run has the branch's true tip already. Until a new commit is pushed, any further trigger needs {tip} in `revisions`."),
                false => format!("Push a new commit, or use trigger_pipeline with {tip} in `revisions`."),
            };
            Cause::new(Kind::BranchRewound, rewound.sentence()).remedy(
                remedy,
                format!(
                    "Anyone who can push there. {}",
                    facts.operators(&facts.name)
                ),
            )
        });
        rewound.chain(self.unpolled(facts)).collect()
    }

    fn unpolled(&self, facts: &Facts<'_>) -> Option<Cause> {
        let unpolled: Vec<String> = self
            .statuses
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
        let used = facts.latest().map(inputs).unwrap_or_default();
        let lineage = |fingerprint: &String, newest: &String| {
            let own = used.iter().filter(|it| it.fingerprint == *fingerprint);
            let at_newest = own.map(|input| Input {
                revision: newest.clone(),
                ..input.clone()
            });
            Lineage {
                inputs: at_newest.collect(),
                has_gaps: false,
            }
        };
        let is_rewound = |one: &MaterialStatus| {
            (self.rewound.iter()).any(|it| it.fingerprint == one.config.fingerprint)
        };
        let untaken = self
            .statuses
            .iter()
            .filter(|one| !facts.runs.is_empty() && !is_rewound(one))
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
                        is_upstream: false,
                        lineage: lineage(fingerprint, newest),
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
pub(super) async fn why_untaken(
    facts: &Facts<'_>,
    reads: &Reads<'_>,
    upstream: &Upstream,
    changes: Vec<Untaken>,
) -> Vec<Cause> {
    let busy = facts.runs.iter().find_map(|run| {
        Some((
            run,
            run.stages.first().filter(|first| run::is_active(first))?,
        ))
    });
    if let Some((run, first)) = busy.filter(|_| !changes.is_empty()) {
        let place = run::stage_locator(run, first);
        let summary = format!(
            "The next run, for {}, cannot start until the first stage ends in {place}.",
            described(&changes)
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
    let (mut held, mut alone) = (None, Vec::new());
    for change in changes {
        match fan_in::cause(facts, reads, upstream, &change).await {
            Some(cause) => held = held.or(Some(cause)),
            None => alone.push(change),
        }
    }
    let mut causes = Vec::from_iter(held);
    // A first run waits for every upstream pipeline, and those have causes of their own.
    if let Some(latest) = facts.latest().filter(|_| !alone.is_empty()) {
        causes.push(ignored(facts, &alone, latest.counter + 1).await);
    }
    causes
}

fn described(changes: &[Untaken]) -> String {
    listed(changes.iter().map(|change| &change.what), 3)
}

async fn ignored(facts: &Facts<'_>, changes: &[Untaken], next_run: i64) -> Cause {
    let name = &facts.name;
    let summary = format!(
        "GoCD has seen {}, which no run of {name} has taken. That is normal for some seconds; after that, the material is set to ignore the change.",
        described(changes)
    );
    let detail = match facts.config_if_admin().await {
        Some(config) => ignoring(&config),
        None => "A material's filter can ignore the files that changed, and an upstream pipeline can be set not to start runs. Only the config says.".to_owned(),
    };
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
fn ignoring(config: &Value) -> String {
    let materials = field!(config, gocd::PipelineConfig.materials as list).iter();
    let rules = materials.filter_map(|material| {
        let own = field!(material, gocd::Material.attributes);
        let name = [
            key!(gocd::Material.attributes.pipeline),
            key!(gocd::Material.attributes.url),
            key!(gocd::Material.attributes.name),
            key!(gocd::Material.attributes.ref),
        ]
        .iter()
        .find_map(|key| own[key].as_str())?;
        let patterns = field!(own, gocd::GitMaterialAttributes.filter.ignore as list).iter();
        let patterns = listed(patterns.filter_map(Value::as_str), 5);
        match *field!(own, gocd::GitMaterialAttributes.invert_filter) == true {
            _ if *field!(
                own,
                gocd::DependencyMaterialAttributes.ignore_for_scheduling
            ) == true =>
            {
                Some(format!("{name} starts no run"))
            }
            true if patterns.is_empty() => Some(format!("{name} starts no run")),
            true => Some(format!(
                "{name} starts a run only for changes in {patterns}"
            )),
            false => {
                (!patterns.is_empty()).then(|| format!("{name} ignores changes in {patterns}"))
            }
        }
    });
    match Vec::from_iter(rules).join("; ") {
        none if none.is_empty() => "Its config tells no material to ignore anything.".to_owned(),
        rules => format!("By its config, {rules}."),
    }
}
