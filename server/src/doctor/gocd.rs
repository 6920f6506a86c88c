//! The examination of a GoCD server.

use forgeline_sdk::gocd::{Client, OPERATIONS, SPEC};
use forgeline_sdk::{Error, ErrorKind, Service};

use super::markdown::{code, prose};
use super::report::{Findings, Level};
use super::routes::{self, Routes};
use super::samples::{Replies, Sample, samples};
use super::spec::Spec;
use super::{Doctor, Examination, Server};

pub fn spec() -> Spec {
    Spec::new(OPERATIONS, SPEC)
}

pub async fn examine(doctor: &Doctor<'_>, server: Server) -> Findings {
    let mut examination = Examination::new(doctor, Service::Gocd, &server, spec());
    let has_token = server.token.is_some();
    let client = Client::over(&server.connection, server.token);

    examination.step("asking for the version");
    if !examination.first_contact(version(&client).await) {
        return examination.findings;
    }

    examination.step("checking the token");
    let (level, summary) = match login(&client).await {
        Ok(login) => (Level::Ok, format!("Valid, for {}", code(login))),
        Err(error) => match (has_token, error.kind()) {
            (false, ErrorKind::Forbidden) => {
                (Level::Ok, "None is needed: security is off".to_owned())
            }
            (false, ErrorKind::Unauthorized) => {
                examination.findings.check(
                    "Token",
                    Level::Problem,
                    "The server needs one; set `GOCD_TOKEN`",
                );
                examination
                    .findings
                    .skip(&["Operations", "Replies"], "Needs a valid token");
                return examination.findings;
            }
            _ => (Level::Problem, prose(error)),
        },
    };
    examination.findings.check("Token", level, summary);

    examination.step("comparing operations");
    match routes(&client).await {
        Ok(routes) => examination.compare_routes(&routes),
        Err(error) => {
            let summary = format!(
                "Not compared, for want of the server's list. {}",
                prose(error)
            );
            examination
                .findings
                .check("Operations", Level::Problem, summary);
        }
    }
    examination.read_samples(&client, SAMPLES).await;
    examination.findings
}

async fn version(client: &Client) -> Result<String, Error> {
    let version = client.get_version().send().await?.decode().await?.version;
    Ok(format!("GoCD {}", code(version)))
}

async fn login(client: &Client) -> Result<String, Error> {
    Ok(client
        .get_current_user()
        .send()
        .await?
        .decode()
        .await?
        .login_name)
}

async fn routes(client: &Client) -> Result<Routes, Error> {
    let mut routes = Routes::new();
    for listed in client.list_apis().send().await?.decode().await? {
        let path = format!("/go{}", listed.path);
        let route = routes
            .entry(routes::key(&listed.method, &path))
            .or_default();
        route.name = format!("{} {path}", listed.method.to_uppercase());
        route.is_private = path
            .split('/')
            .any(|segment| ["internal", "remoting"].contains(&segment));
        if listed
            .deprecation_info
            .is_some_and(|info| info.is_deprecated)
        {
            route.deprecated_media_types.insert(listed.version.clone());
        }
        route.media_types.insert(listed.version);
    }
    Ok(routes)
}

/// A pipeline that has run.
fn pipeline(replies: &Replies) -> Option<String> {
    let mut pipelines = replies.list("get_dashboard", "/_embedded/pipelines");
    let pipeline =
        pipelines.find(|pipeline| pipeline.pointer("/_embedded/instances/0").is_some())?;
    pipeline["name"].as_str().map(str::to_owned)
}

fn run(replies: &Replies) -> Option<i64> {
    replies.number("get_pipeline_history", "/pipelines/0/counter")
}

fn stage(replies: &Replies) -> Option<String> {
    replies.text("get_pipeline_history", "/pipelines/0/stages/0/name")
}

fn attempt(replies: &Replies) -> Option<i64> {
    replies.number("get_pipeline_history", "/pipelines/0/stages/0/counter")
}

fn job(replies: &Replies) -> Option<String> {
    replies.text("get_pipeline_history", "/pipelines/0/stages/0/jobs/0/name")
}

fn agent(replies: &Replies) -> Option<String> {
    replies.text("list_agents", "/_embedded/agents/0/uuid")
}

fn material(replies: &Replies) -> Option<String> {
    replies.text(
        "get_pipeline_history",
        "/pipelines/0/build_cause/material_revisions/0/material/fingerprint",
    )
}

fn config_repo(replies: &Replies) -> Option<String> {
    replies.text("list_config_repos", "/_embedded/config_repos/0/id")
}

pub const SAMPLES: &[Sample<Client>] = samples! { |seen|
    get_version();
    get_health();
    get_current_user();
    get_permissions();
    list_health_messages();
    get_maintenance_mode();

    get_dashboard();
    get_pipeline_structure();
    list_pipelines_by_group();
    list_pipeline_names();
    get_pipeline_history(pipeline_name = pipeline(seen)?);
    get_pipeline_status(pipeline_name = pipeline(seen)?);
    get_pipeline_config(pipeline_name = pipeline(seen)?);
    get_trigger_options(pipeline_name = pipeline(seen)?);
    get_pipeline_instance(pipeline_name = pipeline(seen)?, pipeline_counter = run(seen)?);
    get_build_cause(pipeline_name = pipeline(seen)?, pipeline_counter = run(seen)?);
    compare_pipeline_instances(
        pipeline_name = pipeline(seen)?,
        from_counter = seen.number("get_pipeline_history", "/pipelines/1/counter")?,
        to_counter = run(seen)?
    );
    get_stage_history(pipeline_name = pipeline(seen)?, stage_name = stage(seen)?);
    get_stage_instance(
        pipeline_name = pipeline(seen)?, pipeline_counter = run(seen)?,
        stage_name = stage(seen)?, stage_counter = attempt(seen)?
    );
    get_job_history(pipeline_name = pipeline(seen)?, stage_name = stage(seen)?, job_name = job(seen)?);
    get_job_instance(
        pipeline_name = pipeline(seen)?, pipeline_counter = run(seen)?,
        stage_name = stage(seen)?, stage_counter = attempt(seen)?, job_name = job(seen)?
    );
    list_artifacts(
        pipeline_name = pipeline(seen)?, pipeline_counter = run(seen)?.to_string(),
        stage_name = stage(seen)?, stage_counter = attempt(seen)?.to_string(), job_name = job(seen)?
    );
    get_console_log(
        pipeline_name = pipeline(seen)?, pipeline_counter = run(seen)?.to_string(),
        stage_name = stage(seen)?, stage_counter = attempt(seen)?.to_string(), job_name = job(seen)?
    ) as download;
    get_scheduled_jobs_feed() as download;

    list_agents();
    get_agent(uuid = agent(seen)?);
    get_agent_job_history(uuid = agent(seen)?);
    list_materials();
    list_material_statuses();
    search_material_modifications(fingerprint = material(seen)?);
    get_material_usages(fingerprint = material(seen)?);
    list_config_repos();
    list_config_repo_states();
    get_config_repo(id = config_repo(seen)?);
    get_config_repo_status(id = config_repo(seen)?);
    get_config_repo_definitions(id = config_repo(seen)?);
    list_environments();
    list_merged_environments();
    list_pipeline_groups();
    list_templates();
    get_template(template_name = seen.text("list_templates", "/_embedded/templates/0/name")?);

    list_plugins();
    list_roles();
    list_users();
    list_elastic_profiles();
    list_cluster_profiles();
    list_artifact_stores();
    list_package_repositories();
    list_packages();
    list_scms();
    get_site_urls();
    get_artifacts_config();
    get_default_job_timeout();
};
