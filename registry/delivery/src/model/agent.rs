//! Agents, and the jobs that wait for one.

use super::Locator;

#[derive(Clone, Debug, Default)]
pub struct Agent {
    pub uuid: String,
    pub hostname: String,
    pub resources: Vec<String>,
    /// Those that exist: an agent can name others, which count for nothing.
    pub environments: Vec<String>,
    pub admission: Admission,
    /// GoCD's own word.
    pub state: String,
    pub is_elastic: bool,
    pub is_cancelling: bool,
    /// The pipeline, stage and job that it has, or had when it was lost, if the caller may see them.
    pub job: Option<[String; 3]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Admission {
    #[default]
    Enabled,
    Disabled,
    Pending,
}

#[derive(Clone, Debug)]
pub struct QueuedJob {
    pub locator: Locator,
    pub needs: Option<Needs>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Needs {
    pub resources: Vec<String>,
    pub environment: Option<String>,
    /// `None` where the caller may not see the job's config, as in a template.
    pub elastic: Option<bool>,
    /// The one agent that may take it, for a job that runs on all agents.
    pub agent_uuid: Option<String>,
}

impl Agent {
    pub fn is_lost(&self) -> bool {
        matches!(self.state.as_str(), "LostContact" | "Missing")
    }

    pub fn is_building(&self) -> bool {
        self.state == "Building"
    }
}
