//! Causes that lie in the server: maintenance mode, and what its health messages say.

use forgeline_sdk::gocd::types::HealthMessage;

use super::{
    cause::{ADMIN, Cause, Kind},
    facts::{Facts, materials},
};
use crate::functions::health::{self, Trouble};

pub(super) async fn causes(facts: &Facts<'_>) -> Vec<Cause> {
    let may_be_admin = facts
        .shown()
        .is_none_or(|shown| shown.can_administer != Some(false));
    let maintenance = health::maintenance(facts.cx, may_be_admin, &facts.unchecked).await;
    let maintenance = maintenance.map(|on| {
        Cause::new(Kind::Maintenance, on.summary)
            .since(on.since)
            .remedy(
                "End maintenance mode, under Admin > Server Maintenance Mode.",
                ADMIN,
            )
            .you_may(Some(true))
    });
    let of_messages = facts.health.iter().filter_map(|message| {
        let cause = config_repo(facts, message).or_else(|| of_message(facts, message))?;
        Some(Cause {
            reported_at: health::reported_at(message),
            ..cause.detail(Some(health::sentence(message)))
        })
    });
    maintenance.into_iter().chain(of_messages).collect()
}

fn of_message(facts: &Facts<'_>, message: &HealthMessage) -> Option<Cause> {
    let name = &facts.name;
    let admins = format!("An admin of {}", facts.group_of(name));
    let trouble = health::trouble(message, name).or_else(|| {
        let is_hung = message.message.starts_with("Material update for ");
        let mut urls = material_urls(facts).into_iter();
        (is_hung && urls.any(|url| health::names_url(message, url))).then_some(Trouble::Material)
    })?;
    let has_material_error = || {
        (facts.health.iter()).any(|other| health::trouble(other, name) == Some(Trouble::Material))
    };
    Some(match trouble {
        Trouble::Material => Cause::new(
            Kind::MaterialError,
            format!("GoCD cannot read a material of {name}, so no change in it starts a run: {}.", health::material_fault(message)),
        )
        .remedy(
            "Bring the repository, its branch or its credentials back, or correct the material in the pipeline's config. GoCD tries again by itself.",
            format!("{admins}, or the repository's owner."),
        ),
        // It would only repeat the material's own error.
        Trouble::Trigger if has_material_error() => return None,
        Trouble::Trigger | Trouble::Stage => Cause::new( if trouble == Trouble::Stage { Kind::SchedulingError } else { Kind::TriggerFailed },
            format!("The last attempt to schedule {name} failed: {}.", health::gist(message)),
        )
        .remedy("Mend what the message names, then trigger the pipeline or start the stage again.", facts.operators(name)),
        Trouble::FanIn => Cause::new(
            Kind::FanIn, format!("GoCD finds no set of passed upstream runs, all on the same revisions, to build {name} from (fan-in)."),
        )
        .remedy(
            "Get every upstream pipeline to pass on one revision of what they share. A trigger by hand skips this check, and may mix revisions.",
            "The operators of the upstream pipelines.",
        ),
        // It is told with the job, which its text does not locate.
        Trouble::HungJob => return None,
        Trouble::DiskFull => Cause::new(Kind::DiskFull, "The GoCD server is out of disk space, and schedules nothing.".to_owned())
            .remedy("Free space on the server; scheduling resumes by itself.", "Whoever runs the GoCD server."),
    })
}

fn config_repo(facts: &Facts<'_>, message: &HealthMessage) -> Option<Cause> {
    let (name, shown) = (&facts.name, facts.shown()?);
    let url = shown.config_repo_material_url.as_deref()?;
    let is_unreadable = message.message.starts_with("Modification check failed")
        && health::trouble(message, name).is_none();
    if !((health::is_config_error(message) || is_unreadable) && health::names_url(message, url)) {
        return None;
    }
    let effect = match material_urls(facts).contains(&url) {
        true => {
            "It keeps its last good config, and as it also builds that repository, new commits start no run."
        }
        false => "It runs on its last good config, so later edits have no effect.",
    };
    let id = shown.config_repo_id.as_deref().unwrap_or(url);
    let fault = if is_unreadable {
        "cannot be read"
    } else {
        "has a commit that GoCD rejects"
    };
    let summary = format!(
        "The config repository `{id}`, which defines {name}, {fault}: {}. {effect}",
        health::gist(message)
    );
    let remedy = match is_unreadable {
        true => "Bring the repository or its credentials back.",
        false => "Push a commit that mends the file, or revert the one that broke it.",
    };
    Some(
        Cause::new(Kind::ConfigRepoError, summary)
            .remedy(remedy, format!("Anyone who can push to {url}.")),
    )
}

/// The addresses of the latest run's repositories.
fn material_urls<'a>(facts: &'a Facts<'_>) -> Vec<&'a str> {
    let used = facts.latest().into_iter().flat_map(materials);
    let described =
        used.filter_map(|used| used.material.description.as_deref()?.strip_prefix("URL: "));
    described
        .filter_map(|rest| rest.split(", ").next())
        .collect()
}
