//! Causes that lie in the pipelines before this one, however many steps away.

use std::collections::{BTreeSet, HashMap};

use forgeline_sdk::gocd::types::PipelineInstance;

use super::{
    cause::Cause,
    facts::{Facts, materials},
    fan_in::Lineage,
    link::Link,
    sources::Untaken,
};
use crate::functions::{
    change::{Input, Source, inputs},
    question::{in_parallel, listed},
};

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
                is_upstream: true,
                sources: self.sources(&link.pipeline),
                lineage: self.lineage(&link.pipeline),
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

    /// Of a pipeline's newest run that passed, itself included.
    pub fn lineage(&self, pipeline: &str) -> Lineage {
        let mut passes = self.links.iter().filter(|link| link.pipeline == pipeline);
        let passed = passes.find_map(|link| link.last_passed.as_ref());
        let own = passed.and_then(|passed| {
            Some(Input {
                fingerprint: String::new(),
                revision: passed.to_string(),
                source: Source::Upstream {
                    pipeline: pipeline.to_owned(),
                    counter: passed.counter?,
                },
            })
        });
        let mut lineage = Lineage {
            has_gaps: own.is_none(),
            inputs: Vec::from_iter(own),
        };
        let mut next = 0;
        while let Some(input) = lineage.inputs.get(next).cloned() {
            next += 1;
            let Source::Upstream { pipeline, counter } = input.source else {
                continue;
            };
            let mut runs = self
                .links
                .iter()
                .flat_map(|link| link.runs.iter().flatten());
            let run = runs.find(|run| run.counter == counter && run.name == pipeline);
            lineage.has_gaps |= run.is_none();
            for input in run.map(inputs).unwrap_or_default() {
                if (lineage.inputs.iter()).all(|known| known.revision != input.revision) {
                    lineage.inputs.push(input);
                }
            }
        }
        lineage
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
