//! A team's access. It comes as a map, and Gitea's summary of it says `none` for any team.

use schemars::JsonSchema;
use serde::Serialize;

use super::unless_empty;
use crate::{context::Context, expanded::arguments::ForgejoTeamView, failure::Result};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Team {
    id: i64,
    name: String,
    org: Option<String>,
    description: Option<String>,
    /// Whether it covers every repository of the organisation.
    all_repositories: Option<bool>,
    can_create_repositories: Option<bool>,
    access: Vec<Access>,
}

#[derive(Serialize, JsonSchema)]
struct Access {
    /// Such as code, issues or pulls.
    unit: String,
    /// none, read, write, admin or owner.
    level: String,
}

pub(crate) async fn view(cx: &Context<'_>, given: ForgejoTeamView) -> Result<Team> {
    let request = cx.forgejo()?.org_get_team().id(given.team_id);
    let team = request.send().await?.decode().await?;
    let access = team.units_map.into_iter().map(|(unit, level)| Access {
        unit: unit.trim_start_matches("repo.").to_owned(),
        level,
    });
    Ok(Team {
        id: team.id,
        name: team.name,
        org: team.organization.map(|org| org.name),
        description: unless_empty(team.description),
        all_repositories: team.includes_all_repositories,
        can_create_repositories: team.can_create_org_repo,
        access: access.collect(),
    })
}
