//! The pipelines that a repository can reach, and which feeds which.

use std::collections::HashMap;

use forgeline_macros::Narrow;
use forgeline_sdk::lenient::null_as_default;
use indexmap::IndexMap;
use serde::Deserialize;

use crate::{
    failure::Result,
    functions::change::{Checkout, Reads},
};

#[derive(Deserialize, Narrow)]
#[narrow(gocd::PipelineStructure)]
pub(super) struct Structure {
    groups: Vec<Group>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::GroupOutline)]
struct Group {
    pipelines: Vec<Outline>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::PipelineOutline)]
struct Outline {
    name: String,
    environment: Option<String>,
    #[serde(deserialize_with = "null_as_default")]
    dependant_pipelines: Vec<Dependant>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::DownstreamPipeline)]
struct Dependant {
    dependent_pipeline_name: String,
    depends_on_stage: String,
}

#[derive(Default)]
pub(super) struct Node {
    pub name: String,
    pub environment: Option<String>,
    /// Those of the repository that it checks out itself.
    pub branches: Vec<String>,
    /// Each pipeline that feeds it, with the stage that must pass.
    pub upstream: Vec<(String, String)>,
}

impl Structure {
    pub async fn read(reads: &Reads<'_>) -> Result<Self> {
        let request = reads.cx.gocd()?.get_pipeline_structure();
        Ok(request.send().await?.read().await?)
    }
}

/// In waves: what feeds a pipeline is in an earlier one.
pub(super) fn waves(structure: Option<&Structure>, checkouts: &[Checkout]) -> Vec<Vec<Node>> {
    let groups = structure.iter().flat_map(|structure| &structure.groups);
    let outlines = groups.flat_map(|group| &group.pipelines);
    let outlines: HashMap<String, &Outline> =
        outlines.map(|it| (it.name.to_lowercase(), it)).collect();
    let mut nodes: IndexMap<String, Node> = IndexMap::new();
    let new = |name: &str| Node {
        name: name.to_owned(),
        environment: outlines
            .get(&name.to_lowercase())
            .and_then(|it| it.environment.clone()),
        ..Node::default()
    };
    for checkout in checkouts {
        for name in &checkout.pipelines {
            let node = nodes
                .entry(name.to_lowercase())
                .or_insert_with(|| new(name));
            node.branches.push(checkout.branch.clone());
        }
    }
    let mut done = 0;
    while let Some((key, node)) = nodes.get_index(done) {
        let (feeder, outline) = (node.name.clone(), outlines.get(key));
        for dependant in outline.iter().flat_map(|it| &it.dependant_pipelines) {
            let name = &dependant.dependent_pipeline_name;
            let node = nodes
                .entry(name.to_lowercase())
                .or_insert_with(|| new(name));
            node.upstream
                .push((feeder.clone(), dependant.depends_on_stage.clone()));
        }
        done += 1;
    }
    let mut waves = Vec::new();
    while !nodes.is_empty() {
        let is_ready = |node: &Node| {
            !node
                .upstream
                .iter()
                .any(|(name, _)| nodes.contains_key(&name.to_lowercase()))
        };
        let ready: Vec<String> = nodes
            .iter()
            .filter(|(_, node)| is_ready(node))
            .map(|(key, _)| key.clone())
            .collect();
        // GoCD allows no cycle; a reply that had one must not keep this going.
        waves.push(match ready.is_empty() {
            true => std::mem::take(&mut nodes).into_values().collect(),
            false => ready
                .iter()
                .filter_map(|key| nodes.shift_remove(key))
                .collect(),
        });
    }
    waves
}
