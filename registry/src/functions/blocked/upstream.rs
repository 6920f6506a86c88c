//! Causes that lie in the pipelines before this one, however many steps away.

use std::collections::{BTreeSet, HashMap};

use forgeline_sdk::gocd::types::PipelineInstance;

use super::{
    cause::Cause,
    facts::{Facts, materials},
    link::Link,
    sources::Untaken,
};
use crate::functions::question::{in_parallel, listed};

const MOST_PIPELINES: usize = 20;

pub(super) struct Upstream {
    /// The nearest first.
    links: Vec<Link>,
    /// For each pipeline, those that it depends on, each with the stage.
    parents: HashMap<String, Vec<(String, String)>>,
}

impl Upstream {
    pub async fn read(facts: &Facts<'_>) -> Self {
        let mut parents: HashMap<String, Vec<(String, String)>> = HashMap::new();
        for (_, outline) in facts.outlines() {
            for child in &outline.dependant_pipelines {
                let own = parents
                    .entry(child.dependent_pipeline_name.to_lowercase())
                    .or_default();
                own.push((outline.name.clone(), child.depends_on_stage.clone()));
            }
        }
        let mut upstream = Self {
            links: Vec::new(),
            parents,
        };
        upstream.add_parents(&facts.name, Vec::new());
        let mut index = 0;
        while let Some(link) = upstream.links.get(index) {
            let (pipeline, mut through) = (link.pipeline.clone(), link.through.clone());
            through.push(pipeline.clone());
            upstream.add_parents(&pipeline, through);
            index += 1;
        }
        if upstream.links.len() > MOST_PIPELINES {
            let far = upstream.links.split_off(MOST_PIPELINES);
            let names = listed(far.iter().map(|link| &link.pipeline), 5);
            facts.unchecked.note(format!(
                "Upstream pipelines beyond the nearest {MOST_PIPELINES}: {names}."
            ));
        }
        in_parallel(upstream.links.iter_mut().map(|link| link.read(facts))).await;
        upstream.note_unseen(facts);
        upstream
    }

    fn add_parents(&mut self, pipeline: &str, through: Vec<String>) {
        for (parent, stage) in self
            .parents
            .get(&pipeline.to_lowercase())
            .into_iter()
            .flatten()
        {
            if !self
                .links
                .iter()
                .any(|link| link.pipeline == *parent && link.stage == *stage)
            {
                self.links.push(Link {
                    pipeline: parent.clone(),
                    stage: stage.clone(),
                    through: through.clone(),
                    runs: None,
                    last_passed: None,
                });
            }
        }
    }

    /// The structure leaves out what the caller cannot see, but a run still names it.
    fn note_unseen(&self, facts: &Facts<'_>) {
        let latest = self
            .links
            .iter()
            .filter_map(Link::latest)
            .chain(facts.latest());
        for (pipeline, _) in latest.flat_map(taken) {
            if facts.structure.is_some() && facts.outline(pipeline).is_none() {
                facts.unchecked.note(format!(
                    "The upstream pipeline {pipeline}: you cannot see it."
                ));
            }
        }
    }

    pub fn causes(&self, facts: &Facts<'_>) -> Vec<Cause> {
        let causes = self.links.iter().flat_map(|link| {
            [
                link.of_latest_run(facts),
                link.of_older_gate(facts),
                link.of_holds(facts),
            ]
        });
        causes.flatten().collect()
    }

    /// The passed runs of the nearest pipelines that are newer than any that a run has taken.
    pub fn untaken(&self, facts: &Facts<'_>) -> Vec<Untaken> {
        let nearest = self.links.iter().filter(|link| link.through.is_empty());
        let untaken = nearest.filter_map(|link| {
            let passed = link.last_passed.as_ref()?;
            let all = facts.runs.iter().flat_map(taken);
            let newest = all
                .filter(|(pipeline, _)| pipeline.eq_ignore_ascii_case(&link.pipeline))
                .map(|(_, counter)| counter)
                .max();
            (passed.counter > newest).then(|| Untaken {
                what: passed.to_string(),
                origin: link.pipeline.clone(),
                sources: self.sources(&link.pipeline),
            })
        });
        untaken.collect()
    }

    /// The nearest pipelines, other than its origin, that are built from something that `change` is.
    pub fn sharing(&self, change: &Untaken) -> Vec<&str> {
        let nearest = self.links.iter().filter(|link| link.through.is_empty());
        let names = nearest.map(|link| link.pipeline.as_str());
        names
            .filter(|name| {
                *name != change.origin && !self.sources(name).is_disjoint(&change.sources)
            })
            .collect()
    }

    /// A pipeline, all those before it, and the fingerprints of their materials.
    fn sources(&self, pipeline: &str) -> BTreeSet<String> {
        let (mut sources, mut open) = (BTreeSet::new(), vec![pipeline]);
        while let Some(name) = open.pop() {
            if !sources.insert(name.to_owned()) {
                continue;
            }
            let latest = self
                .links
                .iter()
                .filter(|link| link.pipeline == name)
                .filter_map(Link::latest);
            sources.extend(
                latest
                    .flat_map(materials)
                    .map(|used| used.material.fingerprint.clone()),
            );
            let parents = self.parents.get(&name.to_lowercase()).into_iter().flatten();
            open.extend(parents.map(|(parent, _)| parent.as_str()));
        }
        sources
    }
}

/// The upstream runs that a run was built from.
fn taken(run: &PipelineInstance) -> impl Iterator<Item = (&str, i64)> {
    materials(run)
        .filter(|used| used.material.type_ == "Pipeline")
        .filter_map(|used| {
            let mut parts = used.modifications.first()?.revision.split('/');
            Some((parts.next()?, parts.next()?.parse().ok()?))
        })
}
