//! What pipelines, templates and environments declare: one at a time, or all at once for an admin.

use std::collections::HashMap;

use forgeline_macros::field;
use forgeline_sdk::ErrorKind;
use roxmltree::{Document, Node};
use serde_json::Value;

use super::{
    Reader,
    config::{text, texts},
};
use crate::{
    Failure, Result,
    model::{Declared, Definition, Environment, EnvironmentVariable, Member},
};

/// By name in lower case.
#[derive(Default)]
pub struct Definitions {
    pub pipelines: HashMap<String, Definition>,
    pub templates: HashMap<String, Definition>,
}

impl Reader {
    /// All but what config repositories define; `None` for a caller who is no system admin.
    pub async fn definitions(&self) -> Result<Option<Definitions>> {
        let xml = match self.gocd().await?.get_config_xml().send().await {
            Err(error) if error.kind() == ErrorKind::Forbidden => return Ok(None),
            reply => reply?.text().await?,
        };
        let parsed = tokio::task::spawn_blocking(move || definitions_in(&xml)).await;
        let unreadable = || Failure::bad_reply("it is not GoCD's configuration");
        parsed.ok().flatten().map(Some).ok_or_else(unreadable)
    }

    pub async fn pipeline_definition(&self, name: &str) -> Result<Definition> {
        let gocd = self.gocd().await?;
        let request = gocd.get_pipeline_config().pipeline_name(name);
        definition_from(&request.send().await?.json().await?)
    }

    pub async fn template_definition(&self, name: &str) -> Result<Definition> {
        let gocd = self.gocd().await?;
        let request = gocd.get_template().template_name(name);
        definition_from(&request.send().await?.json().await?)
    }

    /// Those that the caller's role lets them see; often none.
    pub async fn environments(&self) -> Result<Vec<Environment>> {
        let gocd = self.gocd().await?;
        let all = gocd
            .list_merged_environments()
            .send()
            .await?
            .decode()
            .await?;
        let repo = |origin: Option<forgeline_sdk::gocd::types::Origin>| origin?.id;
        let environments = all.embedded.environments.into_iter().map(|it| Environment {
            name: it.name,
            config_repos: it
                .origins
                .into_iter()
                .filter_map(|origin| origin.id)
                .collect(),
            pipelines: Vec::from_iter(it.pipelines.into_iter().map(|it| Member {
                name: it.name,
                config_repo: repo(it.origin),
            })),
            variables: Vec::from_iter(it.environment_variables.into_iter().map(|it| {
                EnvironmentVariable {
                    name: it.name,
                    is_secure: it.secure == Some(true),
                    value: it.value.filter(|_| it.secure != Some(true)),
                    config_repo: repo(it.origin),
                }
            })),
        });
        Ok(environments.collect())
    }

    /// Only a system admin sees every pipeline, environment and config repository.
    pub async fn is_system_admin(&self) -> Result<bool> {
        match self.gocd().await?.get_maintenance_mode().send().await {
            Err(error) if error.kind() == ErrorKind::Forbidden => Ok(false),
            reply => Ok(reply?.decode().await.map(|_| true)?),
        }
    }
}

fn definition_from(config: &Value) -> Result<Definition> {
    let name_of = |it: &Value| {
        text(
            field!(it, gocd::{PipelineConfig, TemplateConfig, StageConfig, JobConfig, Parameter, EnvironmentVariable}.name as str),
        )
    };
    if name_of(config).is_empty() {
        return Err(Failure::bad_reply("it is not a config"));
    }
    let mut definition = Definition::default();
    let mut declare = |holder: &str, owner: &Value| {
        let all = field!(owner, gocd::{PipelineConfig, StageConfig, JobConfig}.environment_variables as list);
        definition.variables.extend(all.iter().map(|it| Declared {
            holder: holder.to_owned(),
            name: name_of(it),
            is_secure: field!(it, gocd::EnvironmentVariable.secure as bool) == Some(true),
        }));
    };
    declare("", config);
    for stage in field!(config, gocd::{PipelineConfig, TemplateConfig}.stages as list) {
        declare(&name_of(stage), stage);
        for job in field!(stage, gocd::StageConfig.jobs as list) {
            let holder = format!("{}/{}", name_of(stage), name_of(job));
            declare(&holder, job);
            let resources = texts(field!(job, gocd::JobConfig.resources as list)).into_iter();
            (definition.resources).extend(resources.map(|it| (holder.clone(), it)));
        }
    }
    let parameters = field!(config, gocd::PipelineConfig.parameters as list).iter();
    let value_of = |it: &Value| text(field!(it, gocd::Parameter.value as str));
    definition.parameters = parameters.map(|it| (name_of(it), value_of(it))).collect();
    Ok(definition)
}

fn definitions_in(xml: &str) -> Option<Definitions> {
    let document = Document::parse(xml).ok()?;
    let root = Some(document.root_element()).filter(|it| it.has_tag_name("cruise"))?;
    let all_in = |list| {
        let pipelines = within(root, list, "pipeline");
        HashMap::from_iter(pipelines.map(|it| (named(it).to_lowercase(), definition_in(it))))
    };
    Some(Definitions {
        pipelines: all_in("pipelines"),
        templates: all_in("templates"),
    })
}

fn definition_in(pipeline: Node<'_, '_>) -> Definition {
    let mut definition = Definition::default();
    let content = |it: Node<'_, '_>| text(it.text().map(str::trim));
    let mut declare = |holder: &str, owner: Node<'_, '_>| {
        let all = within(owner, "environmentvariables", "variable");
        definition.variables.extend(all.map(|it| Declared {
            holder: holder.to_owned(),
            name: named(it),
            is_secure: it.attribute("secure") == Some("true"),
        }));
    };
    declare("", pipeline);
    for stage in pipeline.children().filter(|it| it.has_tag_name("stage")) {
        declare(&named(stage), stage);
        for job in within(stage, "jobs", "job") {
            let holder = format!("{}/{}", named(stage), named(job));
            declare(&holder, job);
            let resources = within(job, "resources", "resource");
            (definition.resources).extend(resources.map(|it| (holder.clone(), content(it))));
        }
    }
    let parameters = within(pipeline, "params", "param");
    definition.parameters = parameters.map(|it| (named(it), content(it))).collect();
    definition
}

fn within<'a, 'input>(
    parent: Node<'a, 'input>,
    list: &'static str,
    item: &'static str,
) -> impl Iterator<Item = Node<'a, 'input>> {
    let lists = parent.children().filter(move |it| it.has_tag_name(list));
    (lists.flat_map(|it| it.children())).filter(move |it| it.has_tag_name(item))
}

fn named(node: Node<'_, '_>) -> String {
    text(node.attribute("name"))
}
