//! The parts of a config that hold variables.

use forgeline_macros::{field, key};
use serde_json::Value;

use super::path::is_named;

pub(super) const VARIABLES: &str =
    key!(gocd::{PipelineConfig, StageConfig, JobConfig}.environment_variables);
pub(super) const STAGES: &str = key!(gocd::{PipelineConfig, TemplateConfig}.stages);
pub(super) const JOBS: &str = key!(gocd::StageConfig.jobs);
pub(super) const SECURE: &str =
    key!(gocd::{EnvironmentVariable, TriggerVariable, MergedEnvironmentVariable}.secure);
pub(super) const VALUE: &str =
    key!(gocd::{EnvironmentVariable, TriggerVariable, MergedEnvironmentVariable}.value);

/// What can hold variables: the pipeline, a stage or a job.
pub(super) struct Holder {
    /// A JSON pointer.
    pub pointer: String,
    /// Empty for the pipeline, `stage` or `stage/job`.
    pub name: String,
}

impl Holder {
    pub fn all(config: &Value) -> Vec<Self> {
        let mut holders = vec![Self {
            pointer: String::new(),
            name: String::new(),
        }];
        for (index, stage) in items(&config[STAGES]).iter().enumerate() {
            let (pointer, name) = (format!("/{STAGES}/{index}"), name_of(stage));
            holders.push(Self {
                pointer: pointer.clone(),
                name: name.to_owned(),
            });
            holders.extend(
                items(&stage[JOBS])
                    .iter()
                    .enumerate()
                    .map(|(index, job)| Self {
                        pointer: format!("{pointer}/{JOBS}/{index}"),
                        name: format!("{name}/{}", name_of(job)),
                    }),
            );
        }
        holders
    }

    pub fn variables<'a>(&self, config: &'a Value) -> &'a [Value] {
        (config.pointer(&self.pointer)).map_or(&[], |holder| items(&holder[VARIABLES]))
    }

    pub fn variable<'a>(&self, config: &'a Value, name: &str) -> Option<&'a Value> {
        (self.variables(config).iter()).find(|variable| is_named(variable, name))
    }

    /// Whether a variable here overrides one of `other`.
    pub fn is_within(&self, other: &Self) -> bool {
        self.pointer.starts_with(&format!("{}/", other.pointer))
    }

    pub fn described(&self) -> String {
        match self.name.as_str() {
            "" => "the pipeline".to_owned(),
            job if job.contains('/') => format!("the job {job}"),
            stage => format!("the stage {stage}"),
        }
    }
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn name_of(item: &Value) -> &str {
    field!(item, gocd::{
        PipelineConfig, StageConfig, JobConfig, Parameter, EnvironmentVariable, TriggerVariable,
        MergedEnvironment, MergedEnvironmentPipeline, MergedEnvironmentVariable
    }.name as str)
    .unwrap_or_default()
}
