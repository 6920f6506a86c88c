//! Causes that lie in a pipeline's repositories: one that is not polled, or was forced back.

use forgeline_delivery::{
    in_parallel,
    lineage::Rewound,
    model::{KnownMaterial, Revision, Trouble},
};
use forgeline_sdk::ErrorKind;
use serde_json::json;

use super::{
    cause::{Cause, Kind},
    facts::Facts,
    unseen,
};
use crate::functions::{change::forced_back, question::listed};

const MAX_USAGE_LOOKUPS: usize = 10;

/// The pipeline's own materials, other than upstream pipelines.
pub(super) struct Sources {
    /// Without those that were forced back.
    pub materials: Vec<KnownMaterial>,
    unpolled: Vec<KnownMaterial>,
    rewound: Vec<Rewound>,
}

impl Sources {
    pub async fn read(facts: &Facts<'_>) -> Self {
        let used = facts.latest().into_iter().flat_map(|run| &run.revisions);
        let rewound = in_parallel(used.map(|revision| rewound(facts, revision)));
        let (mut materials, rewound) = tokio::join!(materials(facts), rewound);
        let rewound: Vec<Rewound> = rewound.into_iter().flatten().collect();
        let unpolled = materials
            .iter()
            .filter(|it| !it.is_polled)
            .cloned()
            .collect();
        materials.retain(|own| {
            rewound
                .iter()
                .all(|it| it.revision.fingerprint != own.fingerprint)
        });
        Self {
            materials,
            unpolled,
            rewound,
        }
    }

    pub async fn causes(&self, facts: &Facts<'_>) -> Vec<Cause> {
        let rewound = self.rewound.iter().map(|rewound| {
            let tip = &rewound.tip;
            let remedy = match rewound.revision.id == *tip {
                true => format!("The latest run has the branch's true tip already. Until a new commit is pushed, any further trigger needs {tip} in `revisions`."),
                false => format!("Push a new commit, or use trigger_pipeline with {tip} in `revisions`."),
            };
            let who = format!("Anyone who can push there. {}", facts.operators(&facts.name));
            Cause::new(Kind::BranchRewound, forced_back(facts.reader, rewound)).remedy(remedy, who)
        });
        let mut causes: Vec<Cause> = rewound.collect();
        let unseen = in_parallel(self.materials.iter().map(|it| unseen::cause(facts, it)));
        causes.extend(unseen.await.into_iter().flatten());
        if causes.iter().all(|cause| cause.kind != Kind::PushNotSeen) {
            causes.extend(self.unpolled(facts).await);
        }
        causes
    }

    async fn unpolled(&self, facts: &Facts<'_>) -> Option<Cause> {
        let first = self.unpolled.first()?;
        let summary = format!(
            "GoCD does not poll {}: it learns of a push there only from a webhook or a trigger.",
            listed(self.unpolled.iter().map(|it| &it.label), 3)
        );
        let users = facts.reader.users_of(&first.fingerprint).await;
        let users = (facts
            .reader
            .gaps
            .ok("Which pipelines share its material", users))
        .unwrap_or_default();
        let others = match listed(users.iter().filter(|it| **it != facts.name), 5) {
            none if none.is_empty() => none,
            others => format!(" That may also start {others}, on the same material."),
        };
        let remedy = format!(
            "If a push went unnoticed, check the webhook's deliveries, or use trigger_pipeline, which polls first.{others}"
        );
        let cause = Cause::new(Kind::NotPolled, summary)
            .remedy(remedy, facts.operators(&facts.name))
            .you_may(facts.shown().and_then(|shown| shown.can_operate));
        Some(cause.repair(
            "trigger_pipeline",
            json!({ "name": facts.name }),
            "Start a run",
        ))
    }
}

async fn rewound(facts: &Facts<'_>, revision: &Revision) -> Option<Rewound> {
    let subject = format!(
        "Whether {} was forced back",
        facts.reader.name_of(&revision.material)
    );
    match Rewound::find(facts.reader, revision).await {
        // A branch that is gone is a cause of its own.
        Err(failure)
            if failure.is(ErrorKind::NotFound)
                && facts.has_trouble(&facts.name, Trouble::Material) =>
        {
            None
        }
        found => facts.reader.gaps.ok(subject, found)?,
    }
}

async fn materials(facts: &Facts<'_>) -> Vec<KnownMaterial> {
    let (reader, latest) = (facts.reader, facts.latest());
    if latest.is_some_and(|run| run.revisions.iter().all(|it| it.upstream_run().is_some())) {
        return Vec::new();
    }
    let all = (reader.gaps.ok("Its materials", reader.materials().await)).unwrap_or_default();
    if let Some(run) = latest {
        let is_used = |known: &&KnownMaterial| {
            run.revisions
                .iter()
                .any(|it| it.fingerprint == known.fingerprint)
        };
        return all.iter().filter(is_used).cloned().collect();
    }
    // Without a run, only each material can say which pipelines use it.
    let (subject, unpolled) = (
        "Whether GoCD polls its materials",
        all.iter().filter(|it| !it.is_polled),
    );
    let unpolled: Vec<&KnownMaterial> = unpolled.collect();
    if unpolled.len() > MAX_USAGE_LOOKUPS {
        reader.gaps.note(
            subject,
            "before a first run, that takes too many requests on this server.",
        );
        return Vec::new();
    }
    let users = in_parallel(unpolled.iter().map(|it| reader.users_of(&it.fingerprint))).await;
    let own = unpolled
        .into_iter()
        .zip(users)
        .filter_map(|(known, users)| {
            (reader.gaps.ok(subject, users)?.contains(&facts.name)).then(|| known.clone())
        });
    own.collect()
}
