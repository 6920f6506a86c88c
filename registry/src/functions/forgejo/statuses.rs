//! The checks on a commit.

use std::cmp::Reverse;

use chrono::SecondsFormat;
use forgeline_sdk::forgejo::types::{CommitStatus, CreateStatusOption};
use schemars::JsonSchema;
use serde::Serialize;

use super::{foresight, lookup, unless_empty};
use crate::{
    context::Context,
    expanded::arguments::{ForgejoCommitStatus, ForgejoCommitStatusSet},
    failure::{Failure, Result},
    input::Repository,
};

/// From worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Combined {
    Error,
    Failure,
    Warning,
    Unknown,
    Pending,
    Success,
    Skipped,
    None,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Checks {
    sha: String,
    /// The worst of all the checks. `none`: nothing has reported on this commit.
    state: Combined,
    /// The latest report of each check, worst first.
    statuses: Vec<Status>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Status {
    pub context: String,
    pub state: String,
    description: Option<String>,
    target_url: Option<String>,
    updated_at: Option<String>,
}

impl Status {
    /// Forgejo stores any word as a state.
    fn rank(&self) -> Combined {
        match self.state.as_str() {
            "error" => Combined::Error,
            "failure" => Combined::Failure,
            "warning" => Combined::Warning,
            "pending" => Combined::Pending,
            "success" => Combined::Success,
            "skipped" => Combined::Skipped,
            _ => Combined::Unknown,
        }
    }

    pub fn was_skipped(&self) -> bool {
        self.rank() == Combined::Skipped
    }

    pub fn has_passed(&self) -> bool {
        self.rank() >= Combined::Success
    }
}

impl From<CommitStatus> for Status {
    fn from(status: CommitStatus) -> Self {
        let updated = status.updated_at;
        Self {
            context: status.context.unwrap_or_default(),
            state: status.status.unwrap_or_default().to_string(),
            description: unless_empty(status.description),
            target_url: unless_empty(status.target_url),
            updated_at: updated.map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true)),
        }
    }
}

/// Every page of them, worst first. The state that Forgejo gives covers one page only.
pub(super) async fn of_commit(
    cx: &Context<'_>,
    name: &Repository,
    sha: &str,
) -> Result<Vec<Status>> {
    let request = in_repository!(cx, name, repo_get_combined_status_by_ref).ref_(sha);
    let mut reports = request.items().all().await?;
    // A check that reports while the pages are read can be on two of them.
    reports.sort_by_key(|report| (report.context.clone(), Reverse(report.id)));
    reports.dedup_by(|later, first| later.context == first.context);
    let mut statuses: Vec<Status> = reports.into_iter().map(Status::from).collect();
    statuses.sort_by_key(Status::rank);
    // Forgejo Actions links to its runs by their paths alone.
    if let Ok(site) = url::Url::parse(cx.forgejo()?.connection().base_url()) {
        let links = statuses.iter_mut().filter_map(|it| it.target_url.as_mut());
        for link in links.filter(|link| link.starts_with('/')) {
            *link = site.join(link).map_or_else(|_| link.clone(), String::from);
        }
    }
    Ok(statuses)
}

pub(crate) async fn combined(cx: &Context<'_>, given: ForgejoCommitStatus) -> Result<Checks> {
    let sha = lookup::commit(cx, &given.repository, &given.r#ref)
        .await?
        .sha;
    let statuses = of_commit(cx, &given.repository, &sha).await?;
    cx.total(statuses.len() as u64);
    Ok(Checks {
        sha,
        state: statuses.first().map_or(Combined::None, Status::rank),
        statuses,
    })
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Reported {
    ok: bool,
    sha: String,
    #[serde(flatten)]
    status: Status,
}

pub(crate) async fn set(cx: &Context<'_>, given: ForgejoCommitStatusSet) -> Result<Reported> {
    let name = &given.repository;
    let is_web = |url: &str| url::Url::parse(url).is_ok_and(|url| url.scheme().starts_with("http"));
    if given.target_url.as_deref().is_some_and(|url| !is_web(url)) {
        return Err(Failure::usage(
            "`target_url` must be a whole http or https address. Nothing was sent.",
        ));
    }
    let sha = lookup::commit(cx, name, &given.sha).await?.sha;
    let settings = foresight::repository(cx, name).await?;
    if settings.is_some_and(|found| found.is_read_only()) {
        cx.refuse(format!("Setting a status takes write access to `{name}`."))?;
    }
    let body = CreateStatusOption {
        state: Some(given.state.as_str().into()),
        context: Some(given.context),
        description: given.description,
        target_url: given.target_url,
        ..Default::default()
    };
    let request = in_repository!(cx, name, repo_create_status).sha(&sha);
    let status = request.body(body).send().await?.decode().await?;
    Ok(Reported {
        ok: true,
        sha,
        status: status.into(),
    })
}
