//! No pipeline checks a config repository out, and yet its changes take effect.

use forgeline_delivery::{
    change::{Presence, Tracker},
    model::{ConfigRepository, Remote, ServerMessage},
};

use crate::{
    context::Context,
    functions::{change::excerpt, health, question::listed},
};

const MAX_ERROR_BYTES: usize = 300;

/// What became of the change, if its repository is one that GoCD reads configs from.
pub(super) async fn effect(cx: &Context<'_>, tracker: &Tracker<'_>) -> Option<String> {
    let reader = cx.reader();
    let (dashboard, repositories, messages) = tokio::join!(
        reader.dashboard(),
        reader.config_repositories(),
        reader.server_messages()
    );
    let subject = "Whether it is a config repository";
    let is_it = |url: &str| Remote::parse(url).is_some_and(|remote| tracker.repo.is_at(&remote));
    let dashboard = reader.gaps.ok(subject, dashboard).unwrap_or_default();
    let defined =
        (dashboard.pipelines.iter()).filter(|it| it.config_repo_url.as_deref().is_some_and(is_it));
    let start = match listed(defined.map(|pipeline| &pipeline.name), 5) {
        none if none.is_empty() => None,
        names => Some(format!("It is in the config repository of {names}")),
    };
    let begun = start.as_deref().unwrap_or("It is in a config repository");

    let repositories = reader.gaps.ok(subject, repositories).unwrap_or_default();
    let own = (repositories.iter())
        .find(|it| it.remote.as_ref().is_some_and(|it| tracker.repo.is_at(it)));
    if let Some(own) = own {
        return Some(format!(
            "{begun}, and {}.",
            by_revisions(tracker, own).await
        ));
    }
    let messages = reader.gaps.ok(subject, messages)?;
    let is_about_it = |message: &&ServerMessage| {
        let text = format!("{} {}", message.headline(), message.details());
        message.is_config_error() && text.split([' ', ',']).any(is_it)
    };
    match messages.iter().find(is_about_it) {
        Some(error) => Some(format!(
            "{begun}, whose newest commit GoCD rejects: {}. It runs on the last good one; only an admin can see whether that has this change.",
            health::gist(error)
        )),
        None => Some(format!(
            "{}, and GoCD reports no error in it. Only an admin can see which commit it has read.",
            start?
        )),
    }
}

async fn by_revisions(tracker: &Tracker<'_>, repository: &ConfigRepository) -> String {
    let presence = async |revision: &Option<String>| match revision {
        Some(revision) => tracker.in_revision(revision).await,
        None => Presence::Lacks,
    };
    let (good, parsed) = tokio::join!(
        presence(&repository.last_good),
        presence(&repository.last_parsed)
    );
    match (good, &repository.error) {
        (good, _) if good.has() => "GoCD has applied it".to_owned(),
        (Presence::Reverted(_), _) => "it has been reverted there".to_owned(),
        (Presence::Unknown, _) => "whether GoCD has applied it is not known".to_owned(),
        (_, Some(error)) if parsed != Presence::Lacks => {
            let error = error.split_whitespace().collect::<Vec<_>>().join(" ");
            format!(
                "GoCD has rejected the commit that brought it: {}",
                excerpt(&error, MAX_ERROR_BYTES)
            )
        }
        _ => format!(
            "GoCD has not seen it on the branch {}",
            repository.branch.as_deref().unwrap_or("that it reads")
        ),
    }
}
