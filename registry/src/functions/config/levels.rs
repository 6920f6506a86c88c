//! Where a pipeline's variables are secret: in its environment, its template, itself, a stage or a job.

use forgeline_macros::field;
use forgeline_sdk::ErrorKind;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use tokio::sync::OnceCell;

use super::holder::{Holder, SECURE, VALUE, VARIABLES, items, name_of};
use crate::{
    answer::{mask::has_secret_reference, secrets::is_set},
    context::Context,
    failure::Result,
};

const READS_AT_ONCE: usize = 4;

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
    is_template: bool,
}

impl<'a> Levels<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self {
            cx,
            template: OnceCell::new(),
            is_template: false,
        }
    }

    pub fn of_template(cx: &'a Context<'a>) -> Self {
        Self {
            is_template: true,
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
    pub async fn inherited_secrets(&self, saved: &Value) -> Result<Vec<Secret>> {
        let name = name_of(saved);
        if self.is_template {
            return self.secrets_of_users(name).await;
        }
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

    /// Those of the pipelines that use a template, and of their environments.
    async fn secrets_of_users(&self, template: &str) -> Result<Vec<Secret>> {
        let listed: Value = self
            .cx
            .gocd()?
            .list_templates()
            .send()
            .await?
            .json()
            .await?;
        let mut templates = field!(listed, gocd::TemplateList._embedded.templates as list).iter();
        let own = templates.find(|it| name_of(it).eq_ignore_ascii_case(template));
        let users = own.map_or(&[][..], |it| {
            field!(it, gocd::TemplateSummary._embedded.pipelines as list)
        });
        let reads = Vec::from_iter(users.iter().map(|it| self.secrets_of_user(name_of(it))));
        stream::iter(reads)
            .buffered(READS_AT_ONCE)
            .try_concat()
            .await
    }

    async fn secrets_of_user(&self, pipeline: &str) -> Result<Vec<Secret>> {
        let request = self
            .cx
            .gocd()?
            .get_trigger_options()
            .pipeline_name(pipeline);
        let options: Value = match request.send().await {
            Err(error) if error.kind() == ErrorKind::Forbidden => {
                self.cx.warn(format!(
                    "Could not check whether a plain variable here overrides a secret of `{pipeline}`, which you may not run."
                ));
                return Ok(Vec::new());
            }
            reply => reply?.json().await?,
        };
        let place = format!("the pipeline `{pipeline}` or its environment");
        let variables = field!(options, gocd::TriggerOptions.variables as list).iter();
        Ok(variables
            .filter_map(|it| Secret::of(it, &place, ""))
            .collect())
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
