//! The pipelines as they are configured, and which feeds which.

mod checkouts;
mod fan_in;
mod filters;
mod set_off;

use std::collections::{HashMap, VecDeque};

use indexmap::IndexMap;

pub use self::{
    checkouts::{Checkout, checkouts},
    fan_in::{FanIn, Inputs, Untaken},
    filters::{Bystanders, bystanders},
    set_off::{SetOff, Started, automatic_from},
};
use crate::model::{Locator, configured_name};

/// By name in lower case.
#[derive(Debug, Default)]
pub struct Graph(IndexMap<String, Node>);

#[derive(Debug, Default)]
pub struct Node {
    pub name: String,
    pub group: String,
    pub environment: Option<String>,
    pub template: Option<String>,
    /// The id of the config repository that defines it.
    pub config_repo: Option<String>,
    /// Empty where they are a template's that the caller may not see.
    pub stages: Vec<StageOutline>,
    /// Each pipeline that depends on this one, with the stage. Of two stages GoCD names only one.
    pub dependants: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct StageOutline {
    pub name: String,
    pub jobs: Vec<JobOutline>,
}

#[derive(Debug)]
pub struct JobOutline {
    pub name: String,
    pub is_elastic: bool,
}

/// A pipeline that a repository can reach.
#[derive(Clone, Debug, Default)]
pub struct Stop {
    pub name: String,
    pub environment: Option<String>,
    /// Those of the repository that it checks out itself.
    pub branches: Vec<String>,
    /// Each pipeline that feeds it, with the stage that must pass.
    pub upstream: Vec<(String, String)>,
    /// The most pipelines between it and the repository.
    pub depth: usize,
}

/// A pipeline upstream of another, and the stage of it that the next one depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub pipeline: String,
    pub stage: String,
    /// The pipelines between, from the nearest to the one asked about.
    pub through: Vec<String>,
}

impl FromIterator<Node> for Graph {
    fn from_iter<I: IntoIterator<Item = Node>>(nodes: I) -> Self {
        let keyed = nodes
            .into_iter()
            .map(|node| (node.name.to_lowercase(), node));
        Self(keyed.collect())
    }
}

impl Graph {
    pub fn node(&self, name: &str) -> Option<&Node> {
        self.0.get(&name.to_lowercase())
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.0.values()
    }

    /// `None` for a job whose config the caller may not see.
    pub fn is_elastic(&self, job: &Locator) -> Option<bool> {
        let (stage, name) = (job.stage.as_ref()?, configured_name(job.job.as_ref()?));
        let mut stages = self.node(&job.pipeline)?.stages.iter();
        let mut jobs = stages
            .find(|it| it.name.eq_ignore_ascii_case(stage))?
            .jobs
            .iter();
        Some(
            jobs.find(|it| it.name.eq_ignore_ascii_case(name))?
                .is_elastic,
        )
    }

    /// The nearest first.
    pub fn upstream_of(&self, pipeline: &str) -> Vec<Link> {
        let mut feeders: HashMap<String, Vec<(&String, &String)>> = HashMap::new();
        for node in self.nodes() {
            for (dependant, stage) in &node.dependants {
                let own = feeders.entry(dependant.to_lowercase()).or_default();
                own.push((&node.name, stage));
            }
        }
        let mut links: Vec<Link> = Vec::new();
        let mut open = VecDeque::from([(pipeline.to_lowercase(), Vec::new())]);
        while let Some((name, through)) = open.pop_front() {
            for (pipeline, stage) in feeders.remove(&name).unwrap_or_default() {
                if links
                    .iter()
                    .all(|it| (&it.pipeline, &it.stage) != (pipeline, stage))
                {
                    let (pipeline, stage) = (pipeline.clone(), stage.clone());
                    let onward = [&through[..], std::slice::from_ref(&pipeline)].concat();
                    open.push_back((pipeline.to_lowercase(), onward));
                    let through = through.clone();
                    links.push(Link {
                        pipeline,
                        stage,
                        through,
                    });
                }
            }
        }
        links
    }

    /// In waves: what feeds a pipeline is in an earlier one.
    pub fn downstream_of(&self, checkouts: &[Checkout]) -> Vec<Vec<Stop>> {
        let mut stops: IndexMap<String, Stop> = IndexMap::new();
        let new = |name: &str| Stop {
            name: name.to_owned(),
            environment: self.node(name).and_then(|it| it.environment.clone()),
            ..Stop::default()
        };
        for checkout in checkouts {
            for name in &checkout.pipelines {
                let stop = stops
                    .entry(name.to_lowercase())
                    .or_insert_with(|| new(name));
                if !stop.branches.contains(&checkout.branch) {
                    stop.branches.push(checkout.branch.clone());
                }
            }
        }
        let mut done = 0;
        while let Some(feeder) = stops.get_index(done).map(|(_, stop)| stop.name.clone()) {
            for (name, stage) in self.node(&feeder).iter().flat_map(|it| &it.dependants) {
                let stop = stops
                    .entry(name.to_lowercase())
                    .or_insert_with(|| new(name));
                stop.upstream.push((feeder.clone(), stage.clone()));
            }
            done += 1;
        }
        let mut waves = Vec::new();
        while !stops.is_empty() {
            let is_open = |(name, _): &(String, String)| stops.contains_key(&name.to_lowercase());
            let ready = stops
                .iter()
                .filter(|(_, stop)| !stop.upstream.iter().any(is_open));
            let mut ready: Vec<String> = ready.map(|(key, _)| key.clone()).collect();
            // GoCD allows no cycle; a reply that had one must not keep this going.
            if ready.is_empty() {
                ready.extend(stops.keys().cloned());
            }
            let wave = ready.iter().filter_map(|key| stops.shift_remove(key));
            let depth = waves.len();
            waves.push(wave.map(|stop| Stop { depth, ..stop }).collect());
        }
        waves
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn graph(edges: &[(usize, usize)]) -> Graph {
        let node = |own: usize| {
            let edges = edges.iter().filter(|(from, _)| *from == own);
            Node {
                name: format!("P{own}"),
                dependants: edges
                    .map(|(_, to)| (format!("P{to}"), "s".into()))
                    .collect(),
                ..Node::default()
            }
        };
        (0..8).map(node).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn both_walks_agree_and_a_feeder_comes_first(edges in prop::collection::vec((0..8_usize, 0..8_usize), 0..14)) {
            let edges: Vec<_> = edges.into_iter().filter(|(from, to)| from < to).collect();
            let graph = graph(&edges);
            let start = Checkout { pipelines: vec!["P0".to_owned()], ..Checkout::default() };
            let stops = graph.downstream_of(&[start]).concat();
            for name in (1..8).map(|it| format!("P{it}")) {
                let is_fed = graph.upstream_of(&name).iter().any(|link| link.pipeline == "P0");
                prop_assert_eq!(stops.iter().any(|stop| stop.name == name), is_fed);
            }
            for (stop, (feeder, _)) in stops.iter().flat_map(|it| it.upstream.iter().map(move |up| (it, up))) {
                prop_assert!(stops.iter().any(|it| it.name == *feeder && it.depth < stop.depth));
            }
        }
    }
}
