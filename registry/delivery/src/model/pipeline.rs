//! A pipeline as the dashboard shows it, and the parts of its config that decide when it runs.

use std::collections::HashMap;

use super::{FilePatterns, Filter, Gate, Millis, Remote, Run};

#[derive(Debug, Default)]
pub struct Dashboard {
    pub groups: Vec<Group>,
    pub environments: Vec<Group>,
    pub pipelines: Vec<Pipeline>,
}

#[derive(Debug)]
pub struct Group {
    pub name: String,
    pub pipelines: Vec<String>,
}

#[derive(Debug)]
pub struct Pipeline {
    pub name: String,
    pub holds: Holds,
    pub from_config_repo: bool,
    pub config_repo_id: Option<String>,
    pub config_repo_url: Option<String>,
    pub can_administer: Option<bool>,
    /// May start its first stage.
    pub can_operate: Option<bool>,
    pub can_pause: Option<bool>,
    /// The latest run and the active ones.
    pub runs: Vec<Run>,
    /// A run is on its way, and has no counter yet.
    pub is_preparing: bool,
}

/// What keeps a whole pipeline from starting anything.
#[derive(Clone, Debug, Default)]
pub struct Holds {
    pub pause: Option<Pause>,
    pub locked: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Pause {
    pub by: Option<String>,
    pub reason: Option<String>,
    pub since: Option<Millis>,
}

/// A pipeline that the caller may see, but that their dashboard view leaves out.
#[derive(Debug)]
pub struct Hidden {
    pub name: String,
    pub group: String,
    pub from_config_repo: bool,
}

/// Only an admin of the pipeline's group may read it.
#[derive(Debug, Default)]
pub struct Config {
    pub template: Option<String>,
    /// Empty for a pipeline that is made from a template.
    pub stages: Vec<StageConfig>,
    pub materials: Vec<MaterialConfig>,
}

#[derive(Clone, Debug)]
pub struct StageConfig {
    pub name: String,
    pub gate: Gate,
    /// Who may start it; anyone who operates the group if both are empty.
    pub users: Vec<String>,
    pub roles: Vec<String>,
    pub jobs: Vec<JobConfig>,
}

#[derive(Clone, Debug)]
pub struct JobConfig {
    pub name: String,
    pub resources: Vec<String>,
}

#[derive(Debug)]
pub struct MaterialConfig {
    /// An upstream pipeline, an address or a name.
    pub label: String,
    pub remote: Option<Remote>,
    pub filter: Filter,
    /// An upstream pipeline that is set to start no run here.
    pub ignored_for_scheduling: bool,
}

/// A config repository, as far as GoCD has read it.
#[derive(Debug)]
pub struct ConfigRepository {
    pub id: String,
    pub plugin_id: String,
    /// `None` where it is not known which files its plugin reads.
    pub files: Option<FilePatterns>,
    pub remote: Option<Remote>,
    pub branch: Option<String>,
    pub last_parsed: Option<String>,
    pub last_good: Option<String>,
    /// Why the commit that was parsed last was rejected.
    pub error: Option<String>,
}

impl Dashboard {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.pipelines.iter().map(|pipeline| pipeline.name.as_str())
    }

    pub fn find(&self, name: &str) -> Option<&Pipeline> {
        (self.pipelines.iter()).find(|pipeline| pipeline.name.eq_ignore_ascii_case(name))
    }

    /// Each pipeline's group, by the pipeline's name.
    pub fn group_of(&self) -> HashMap<&str, &str> {
        let pairs = self.groups.iter().flat_map(|group| {
            (group.pipelines.iter()).map(|name| (name.as_str(), group.name.as_str()))
        });
        let mut groups = HashMap::with_capacity(self.pipelines.len());
        groups.extend(pairs);
        groups
    }
}

impl Pipeline {
    pub fn last_run(&self) -> Option<&Run> {
        self.runs.iter().max_by_key(|run| run.counter)
    }

    pub fn starts_by_hand(&self) -> bool {
        let first = self.last_run().and_then(|run| run.stages.first());
        first.is_some_and(|stage| stage.gate == Gate::Manual)
    }
}

impl Config {
    /// Whether all the materials of the repository that `is_it` picks ignore these files.
    pub fn ignores(&self, is_it: impl Fn(&Remote) -> bool, files: &[String]) -> bool {
        let own = (self.materials.iter()).filter(|it| it.remote.as_ref().is_some_and(&is_it));
        own.clone().next().is_some() && own.into_iter().all(|it| it.filter.ignores(files))
    }

    pub fn stage(&self, name: &str) -> Option<&StageConfig> {
        (self.stages.iter()).find(|stage| stage.name.eq_ignore_ascii_case(name))
    }
}
