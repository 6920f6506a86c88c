//! Causes that lie in the server: maintenance mode, and what its health messages say.

use forgeline_delivery::model::{Material, Remote, ServerMessage, Trouble};

use super::{
    cause::{ADMIN, Cause, Kind},
    facts::Facts,
};
use crate::functions::{health, run::iso};

pub(super) async fn causes(facts: &Facts<'_>) -> Vec<Cause> {
    let may_be_admin = facts
        .shown()
        .is_none_or(|shown| shown.can_administer != Some(false));
    let maintenance = facts.reader.maintenance(may_be_admin).await;
    let maintenance = maintenance.found().map(|on| {
        Cause::new(Kind::Maintenance, health::in_maintenance(on))
            .since(on.since.and_then(iso))
            .remedy(
                "End maintenance mode, under Admin > Server Maintenance Mode.",
                ADMIN,
            )
            .you_may(Some(true))
    });
    let of_messages = facts.health.iter().filter_map(|message| {
        let cause = config_repo(facts, message).or_else(|| of_message(facts, message))?;
        Some(Cause {
            reported_at: message.reported_at.and_then(iso),
            ..cause.detail(Some(health::sentence(message)))
        })
    });
    maintenance.into_iter().chain(of_messages).collect()
}

fn of_message(facts: &Facts<'_>, message: &ServerMessage) -> Option<Cause> {
    let name = &facts.name;
    let admins = format!("An admin of {}", facts.group_of(name));
    let trouble = message.trouble(name).or_else(|| {
        let is_hung = message.message.starts_with("Material update for ");
        let names_own = message
            .headline()
            .split([' ', ','])
            .any(|url| builds(facts, url));
        (is_hung && names_own).then_some(Trouble::Material)
    })?;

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
        Trouble::Trigger if facts.has_trouble(name, Trouble::Material) => return None,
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
        Trouble::Timer => Cause::new(
            Kind::TimerError,
            format!("GoCD could not register the timer of {name}, so it never fires."),
        )
        .remedy("Correct the timer's spec, which needs a time that is yet to come.", format!("{admins}.")),
        // It is told with the job, which its text does not locate.
        Trouble::HungJob => return None,
        Trouble::DiskFull => Cause::new(Kind::DiskFull, "The GoCD server is out of disk space, and schedules nothing.".to_owned())
            .remedy("Free space on the server; scheduling resumes by itself.", "Whoever runs the GoCD server."),
    })
}

fn config_repo(facts: &Facts<'_>, message: &ServerMessage) -> Option<Cause> {
    let (name, shown) = (&facts.name, facts.shown()?);
    let url = shown.config_repo_url.as_deref()?;
    let is_unreadable = message.is_unreadable_config();
    if !((message.is_config_error() || is_unreadable) && message.names_url(url)) {
        return None;
    }
    let stops_new_runs = builds(facts, url);
    let effect = match stops_new_runs {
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
    let cause = Cause::new(Kind::ConfigRepoError, summary);
    let cause = cause.remedy(remedy, format!("Anyone who can push to {url}."));
    Some(Cause {
        stops_new_runs,
        ..cause
    })
}

/// Whether the latest run checked that address out.
fn builds(facts: &Facts<'_>, url: &str) -> bool {
    let (url, latest) = (Remote::parse(url), facts.latest().into_iter());
    let mut used = latest.flat_map(|run| &run.revisions);
    used.any(
        |it| matches!(&it.material, Material::Git { remote, .. } if Some(remote) == url.as_ref()),
    )
}
