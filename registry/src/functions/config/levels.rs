//! Where a pipeline's variables are secret: in its environment, its template, itself, a stage or a job.

use forgeline_macros::field;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::holder::{Holder, SECURE, VALUE, VARIABLES, items, name_of};
use crate::{
    answer::{mask::has_secret_reference, secrets::is_set},
    context::Context,
    failure::Result,
};

/// A variable that GoCD masks.
#[derive(Clone)]
pub(crate) struct Secret {
    pub name: String,
    /// Such as "the stage test".
    pub place: String,
    /// It comes from a secret manager, and is masked only for that reason.
    pub is_reference: bool,
    /// Empty where it applies to the whole pipeline; else `stage` or `stage/job`.
    pub(super) holder: String,
}

impl Secret {
    fn of(variable: &Value, place: &str, holder: &str) -> Option<Self> {
        let is_reference = variable[VALUE].as_str().is_some_and(has_secret_reference);
        (is_reference || is_set(variable.get(SECURE))).then(|| Self {
            name: name_of(variable).to_owned(),
            place: place.to_owned(),
            is_reference,
            holder: holder.to_owned(),
        })
    }

    /// Those of a pipeline's or a template's config.
    pub(super) fn all_in(config: &Value) -> Vec<Self> {
        let of_holder = |holder: Holder| {
            let place = holder.described();
            (holder.variables(config).iter())
                .filter_map(move |it| Self::of(it, &place, &holder.name))
        };
        Holder::all(config)
            .into_iter()
            .flat_map(of_holder)
            .collect()
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }
}

/// Reads the levels outside a pipeline's own config.
pub(super) struct Levels<'a> {
    cx: &'a Context<'a>,
    template: OnceCell<Result<Value>>,
    has_environment: bool,
}

impl<'a> Levels<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self {
            cx,
            template: OnceCell::new(),
            has_environment: true,
        }
    }

    pub fn outside_any_environment(cx: &'a Context<'a>) -> Self {
        Self {
            has_environment: false,
            ..Self::new(cx)
        }
    }

    /// A config has one template, so it is read once.
    pub async fn template(&self, name: &str) -> &Result<Value> {
        let read = async || {
            let request = self.cx.gocd()?.get_template().template_name(name);
            Ok(request.send().await?.json().await?)
        };
        self.template.get_or_init(read).await
    }

    pub async fn secrets_of_template(&self, config: &Value) -> Result<Vec<Secret>> {
        let Some(name) = field!(config, gocd::PipelineConfig.template as str) else {
            return Ok(Vec::new());
        };
        let template = self.template(name).await.as_ref().map_err(Clone::clone)?;
        let placed = |secret: Secret| Secret {
            place: format!("{} of the template `{name}`", secret.place),
            ..secret
        };
        Ok(Secret::all_in(template).into_iter().map(placed).collect())
    }

    /// GoCD lists only the environments that a role's policy shows. A pipeline's trigger options
    /// have its environment's variables for anyone who may run it, but for those that it overrides.
    pub async fn secrets_of_environment(&self, saved: &Value) -> Result<Vec<Secret>> {
        if !self.has_environment {
            return Ok(Vec::new());
        }
        let name = name_of(saved);
        if let Some(secrets) = self.secrets_of_listed_environment(name).await? {
            return Ok(secrets);
        }
        let request = self.cx.gocd()?.get_trigger_options().pipeline_name(name);
        let options: Value = request.send().await?.json().await?;
        let own = items(&saved[VARIABLES]);
        let inherited = field!(options, gocd::TriggerOptions.variables as list)
            .iter()
            .filter(|it| !own.iter().any(|own| name_of(own) == name_of(it)));
        let secrets = inherited.filter_map(|it| Secret::of(it, "the pipeline's environment", ""));
        Ok(secrets.collect())
    }

    async fn secrets_of_listed_environment(&self, pipeline: &str) -> Result<Option<Vec<Secret>>> {
        let request = self.cx.gocd()?.list_merged_environments();
        let listed: Value = request.send().await?.json().await?;
        let mut environments = field!(
            listed,
            gocd::MergedEnvironmentList._embedded.environments as list
        )
        .iter();
        let environment = environments.find(|it| {
            field!(it, gocd::MergedEnvironment.pipelines as list)
                .iter()
                .any(|it| name_of(it).eq_ignore_ascii_case(pipeline))
        });
        Ok(environment.map(|environment| {
            let place = format!("the environment `{}`", name_of(environment));
            let variables = field!(
                environment,
                gocd::MergedEnvironment.environment_variables as list
            )
            .iter();
            variables
                .filter_map(|it| Secret::of(it, &place, ""))
                .collect()
        }))
    }
}

/// The secrets that a pipeline's trigger options leave out: those of its stages, jobs and template,
/// and those of its environment that it overrides. Only an admin of its group may read them.
pub(crate) async fn secrets_of_pipeline(cx: &Context<'_>, name: &str) -> Result<Vec<Secret>> {
    let request = cx.gocd()?.get_pipeline_config().pipeline_name(name);
    let config: Value = request.send().await?.json().await?;
    let levels = Levels::new(cx);
    let (template, environment) = tokio::try_join!(
        levels.secrets_of_template(&config),
        levels.secrets_of_listed_environment(name)
    )?;
    Ok([
        Secret::all_in(&config),
        template,
        environment.unwrap_or_default(),
    ]
    .concat())
}
