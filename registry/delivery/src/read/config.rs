//! The parts of a pipeline's config that decide when it runs, and the config repositories.

use std::sync::Arc;

use forgeline_macros::field;
use forgeline_sdk::ErrorKind;
use serde_json::Value;

use super::Reader;
use crate::{
    Result,
    model::{
        Config, ConfigRepository, FilePatterns, Filter, Gate, JobConfig, MaterialConfig, Remote,
        StageConfig,
    },
};

impl Reader {
    /// `None` for a caller who is no admin of its group.
    pub async fn config(&self, pipeline: &str) -> Result<Option<Arc<Config>>> {
        let read = async {
            let gocd = self.gocd().await?;
            let config = match gocd
                .get_pipeline_config()
                .pipeline_name(pipeline)
                .send()
                .await
            {
                Err(error) if error.kind() == ErrorKind::Forbidden => return Ok(None),
                reply => reply?.json().await?,
            };
            let stages = field!(config, gocd::PipelineConfig.stages as list);
            let materials = field!(config, gocd::PipelineConfig.materials as list);
            Ok(Some(Arc::new(Config {
                template: field!(config, gocd::PipelineConfig.template as str).map(str::to_owned),
                stages: stages.iter().map(stage_from).collect(),
                materials: materials.iter().map(material_from).collect(),
            })))
        };
        self.cache.configs.get(pipeline.to_lowercase(), read).await
    }

    /// The stages that it runs, which may be a template's. Empty where the caller may not read them.
    pub async fn configured_stages(&self, pipeline: &str) -> Result<Vec<StageConfig>> {
        let config = self.config(pipeline).await?.unwrap_or_default();
        let Some(name) = &config.template else {
            return Ok(config.stages.clone());
        };
        let template = match self
            .gocd()
            .await?
            .get_template()
            .template_name(name)
            .send()
            .await
        {
            Err(error) if error.kind() == ErrorKind::Forbidden => return Ok(Vec::new()),
            reply => reply?.json().await?,
        };
        Ok(field!(template, gocd::TemplateConfig.stages as list)
            .iter()
            .map(stage_from)
            .collect())
    }

    /// Those that the caller's role lets them see; often none.
    pub async fn config_repositories(&self) -> Result<Vec<ConfigRepository>> {
        let gocd = self.gocd().await?;
        let all = gocd.list_config_repo_states().send().await?.json().await?;
        let all = field!(
            all,
            gocd::ConfigRepoStateList._embedded.config_repos as list
        );
        Ok(all.iter().map(repository_from).collect())
    }
}

fn repository_from(state: &Value) -> ConfigRepository {
    let parsed = field!(state, gocd::ConfigRepoState.parse_info);
    let last = field!(
        parsed,
        gocd::ConfigRepoParseInfo
            .latest_parsed_modification
            .revision as str
    );
    let good = field!(
        parsed,
        gocd::ConfigRepoParseInfo.good_modification.revision as str
    );
    let url = field!(state, gocd::ConfigRepoState.material.attributes.url as str);
    let branch = field!(
        state,
        gocd::ConfigRepoState.material.attributes.branch as str
    );
    let plugin_id = text(field!(state, gocd::ConfigRepoState.plugin_id as str));
    let setting = |key: &str| {
        let mut all = field!(state, gocd::ConfigRepoState.configuration as list).iter();
        let own = all.find(|it| field!(it, gocd::ConfigurationProperty.key as str) == Some(key))?;
        field!(own, gocd::ConfigurationProperty.value as str)
    };
    ConfigRepository {
        id: text(field!(state, gocd::ConfigRepoState.id as str)),
        files: FilePatterns::of_plugin(&plugin_id, setting),
        plugin_id,
        remote: url.and_then(Remote::parse),
        branch: branch.map(str::to_owned),
        last_parsed: last.map(str::to_owned),
        last_good: good.map(str::to_owned),
        error: field!(parsed, gocd::ConfigRepoParseInfo.error as str).map(str::to_owned),
    }
}

fn stage_from(stage: &Value) -> StageConfig {
    let approval = field!(stage, gocd::StageConfig.approval);
    let job = |job: &Value| JobConfig {
        name: text(field!(job, gocd::JobConfig.name as str)),
        resources: texts(field!(job, gocd::JobConfig.resources as list)),
    };
    StageConfig {
        name: text(field!(stage, gocd::StageConfig.name as str)),
        // A stage without an approval is automatic, but an approval without a type is manual.
        gate: match field!(stage, gocd::StageConfig.approval.type as str) {
            None if approval.is_null() => Gate::Automatic,
            kind => kind.map_or(Gate::Manual, Gate::from),
        },
        users: texts(field!(
            stage,
            gocd::StageConfig.approval.authorization.users as list
        )),
        roles: texts(field!(
            stage,
            gocd::StageConfig.approval.authorization.roles as list
        )),
        jobs: field!(stage, gocd::StageConfig.jobs as list)
            .iter()
            .map(job)
            .collect(),
    }
}

fn material_from(material: &Value) -> MaterialConfig {
    let url = field!(material, gocd::Material.attributes.url as str);
    let label = field!(material, gocd::Material.attributes.pipeline as str)
        .or(url)
        .or(field!(material, gocd::Material.attributes.name as str))
        .or(field!(material, gocd::Material.attributes.ref as str));
    let is_inverted = field!(material, gocd::Material.attributes.invert_filter as bool);
    let is_ignored = field!(
        material,
        gocd::Material.attributes.ignore_for_scheduling as bool
    );
    MaterialConfig {
        label: text(label),
        remote: url.and_then(Remote::parse),
        filter: Filter {
            patterns: texts(field!(
                material,
                gocd::Material.attributes.filter.ignore as list
            )),
            is_allow_list: is_inverted == Some(true),
        },
        ignored_for_scheduling: is_ignored == Some(true),
    }
}

pub(super) fn text(text: Option<&str>) -> String {
    text.unwrap_or_default().to_owned()
}

pub(super) fn texts(list: &[Value]) -> Vec<String> {
    list.iter()
        .filter_map(Value::as_str)
        .map(str::to_owned)
        .collect()
}
