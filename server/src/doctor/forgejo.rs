//! The examination of a Forgejo server.

use std::collections::{BTreeMap, BTreeSet};

use forgeline_macros::Narrow;
use forgeline_sdk::forgejo::{Client, OPERATIONS, SPEC};
use forgeline_sdk::{Error, ErrorKind, Service};
use serde::Deserialize;

use super::markdown::{code, prose};
use super::report::{Findings, Level};
use super::routes::{self, Route, Routes};
use super::samples::{Replies, Sample, samples};
use super::spec::Spec;
use super::{Doctor, Examination, Server};

pub fn spec() -> Spec {
    Spec::new(OPERATIONS, SPEC)
}

pub async fn examine(doctor: &Doctor<'_>, server: Server) -> Findings {
    let mut examination = Examination::new(doctor, Service::Forgejo, &server, spec());
    let has_token = server.token.is_some();
    let client = Client::over(&server.connection, server.token);

    examination.step("asking for the version");
    if !examination.first_contact(version(&client).await) {
        return examination.findings;
    }

    examination.step("checking the token");
    let (level, summary) = if has_token {
        token(&client).await
    } else {
        (
            Level::Warning,
            "None, so only what is public is checked; set `FORGEJO_TOKEN`".to_owned(),
        )
    };
    examination.findings.check("Token", level, summary);

    examination.step("comparing operations");
    match routes(&client).await {
        Ok(routes) => examination.compare_routes(&routes),
        Err(error) if error.status() == Some(404) => {
            let summary = "Not compared: the server has no Swagger document, as with `ENABLE_SWAGGER = false`";
            examination
                .findings
                .check("Operations", Level::Warning, summary);
        }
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
    let product = match client.get_forgejo_version().send().await {
        Ok(_) => "Forgejo",
        Err(error) if error.status() == Some(404) => "Gitea",
        Err(_) => "Forgejo or Gitea",
    };
    Ok(format!("{product} {}", code(version)))
}

async fn token(client: &Client) -> (Level, String) {
    let user = async { client.user_get_current().send().await?.read::<User>().await };
    match user.await {
        Ok(user) => (Level::Ok, format!("Valid, for {}", code(user.login))),
        // A bad token gets 401.
        Err(error) if error.kind() == ErrorKind::Forbidden => (
            Level::Warning,
            format!(
                "Known to the server, which does not say whose it is. {}",
                prose(error)
            ),
        ),
        Err(error) => (Level::Problem, prose(error)),
    }
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::User)]
struct User {
    login: String,
}

#[derive(Deserialize)]
struct Swagger {
    #[serde(rename = "basePath")]
    base_path: String,
    #[serde(default)]
    produces: BTreeSet<String>,
    paths: BTreeMap<String, BTreeMap<String, SwaggerOperation>>,
}

#[derive(Deserialize)]
struct SwaggerOperation {
    produces: Option<BTreeSet<String>>,
    #[serde(default)]
    deprecated: bool,
    #[serde(default)]
    parameters: Vec<SwaggerParameter>,
}

#[derive(Deserialize)]
struct SwaggerParameter {
    name: String,
    #[serde(rename = "in")]
    place: String,
}

async fn routes(client: &Client) -> Result<Routes, Error> {
    let swagger: Swagger = client.get_swagger().send().await?.narrow().await?;
    // A server under a sub-path puts that in front of the API's own two segments.
    let start = swagger
        .base_path
        .rmatch_indices('/')
        .nth(1)
        .map_or(0, |(start, _)| start);
    let base = swagger.base_path.get(start..).unwrap_or_default();
    let mut routes = Routes::new();
    for (path, operations) in swagger.paths {
        let path = format!("{base}{path}");
        for (method, operation) in operations {
            let media_types = operation
                .produces
                .unwrap_or_else(|| swagger.produces.clone());
            let query = operation
                .parameters
                .into_iter()
                .filter(|parameter| parameter.place == "query");
            let route = Route {
                name: format!("{} {path}", method.to_uppercase()),
                deprecated_media_types: media_types
                    .iter()
                    .filter(|_| operation.deprecated)
                    .cloned()
                    .collect(),
                media_types,
                query_parameters: Some(query.map(|parameter| parameter.name).collect()),
                is_private: false,
            };
            routes.insert(routes::key(&method, &path), route);
        }
    }
    Ok(routes)
}

/// The owner or the name of a repository that has commits and, if any has, pull requests.
fn repository(replies: &Replies, pointer: &str) -> Option<String> {
    let found = replies
        .list("repo_search", "/data")
        .chain(replies.list("user_current_list_repos", ""));
    let repository =
        found.min_by_key(|found| (found["empty"] == true, found["open_pr_counter"] == 0))?;
    repository.pointer(pointer)?.as_str().map(str::to_owned)
}

fn owner(replies: &Replies) -> Option<String> {
    repository(replies, "/owner/login")
}

fn repo(replies: &Replies) -> Option<String> {
    repository(replies, "/name")
}

fn commit(replies: &Replies) -> Option<String> {
    replies.text("repo_list_branches", "/0/commit/id")
}

fn issue(replies: &Replies) -> Option<i64> {
    replies.number("issue_list_issues", "/0/number")
}

fn pull(replies: &Replies) -> Option<i64> {
    replies.number("repo_list_pull_requests", "/0/number")
}

fn org(replies: &Replies) -> Option<String> {
    replies.text("org_list_current_user_orgs", "/0/name")
}

fn team(replies: &Replies) -> Option<i64> {
    replies.number("org_list_teams", "/0/id")
}

fn merge(replies: &Replies) -> Option<String> {
    let mut pulls = replies.list("repo_list_pull_requests", "");
    pulls.find_map(|pull| pull["merge_commit_sha"].as_str().map(str::to_owned))
}

pub const SAMPLES: &[Sample<Client>] = samples! { |seen|
    get_version();
    get_general_api_settings();
    user_get_current();
    user_current_list_repos();
    repo_search();
    user_list_repos(username = seen.text("user_get_current", "/login")?);

    repo_get(owner = owner(seen)?, repo = repo(seen)?);
    repo_list_branches(owner = owner(seen)?, repo = repo(seen)?);
    repo_get_branch(owner = owner(seen)?, repo = repo(seen)?, branch = repository(seen, "/default_branch")?);
    repo_list_git_refs(owner = owner(seen)?, repo = repo(seen)?, ref_ = "heads".to_owned());
    repo_get_assignees(owner = owner(seen)?, repo = repo(seen)?);
    repo_list_tags(owner = owner(seen)?, repo = repo(seen)?, page = 1);
    repo_list_releases(owner = owner(seen)?, repo = repo(seen)?);
    repo_get_all_commits(owner = owner(seen)?, repo = repo(seen)?, limit = 3);
    repo_get_single_commit(owner = owner(seen)?, repo = repo(seen)?, sha = commit(seen)?);
    repo_get_combined_status_by_ref(owner = owner(seen)?, repo = repo(seen)?, ref_ = commit(seen)?);
    repo_get_contents_list(owner = owner(seen)?, repo = repo(seen)?);
    repo_get_contents(
        owner = owner(seen)?, repo = repo(seen)?,
        filepath = seen.text("repo_get_contents_list", "/0/path")?
    );

    issue_list_labels(owner = owner(seen)?, repo = repo(seen)?, page = 1);
    issue_get_milestones_list(owner = owner(seen)?, repo = repo(seen)?);
    issue_list_issues(owner = owner(seen)?, repo = repo(seen)?, state = "all".to_owned());
    issue_get_issue(owner = owner(seen)?, repo = repo(seen)?, index = issue(seen)?);
    issue_get_comments(owner = owner(seen)?, repo = repo(seen)?, index = issue(seen)?);
    repo_list_pull_requests(owner = owner(seen)?, repo = repo(seen)?, state = "all".to_owned());
    repo_get_pull_request(owner = owner(seen)?, repo = repo(seen)?, index = pull(seen)?);
    repo_get_pull_request_files(owner = owner(seen)?, repo = repo(seen)?, index = pull(seen)?);
    repo_get_pull_request_commits(owner = owner(seen)?, repo = repo(seen)?, index = pull(seen)?);
    repo_list_pull_reviews(owner = owner(seen)?, repo = repo(seen)?, index = pull(seen)?);
    repo_get_pull_review_comments(
        owner = owner(seen)?, repo = repo(seen)?, index = pull(seen)?,
        id = seen.number("repo_list_pull_reviews", "/0/id")?
    );
    repo_get_commit_pull_request(owner = owner(seen)?, repo = repo(seen)?, sha = merge(seen)?);

    org_list_current_user_orgs();
    org_get(org = org(seen)?);
    org_list_repos(org = org(seen)?);
    org_list_labels(org = org(seen)?, page = 1);
    org_list_teams(org = org(seen)?);
    org_get_team(id = team(seen)?);
    org_list_team_members(id = team(seen)?);
    org_list_team_repos(id = team(seen)?);
};
