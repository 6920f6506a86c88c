//! "Why did my push start nothing?": commits that GoCD has not seen, and why no webhook told it.

use forgeline_delivery::{
    PushTarget,
    model::{KnownMaterial, Mismatch, Trouble, short, title},
};
use serde_json::json;

use super::{
    cause::{Cause, Kind, NOBODY},
    facts::Facts,
};
use crate::{
    failure::Result,
    functions::{
        change::excerpt,
        question::{counted, listed},
        run::iso,
    },
};

const MAX_NAMED: usize = 3;
const MAX_TITLE_BYTES: usize = 80;

/// `None` if GoCD is up to date with the branch, or cannot reach it, which is a cause of its own.
pub(super) async fn cause(facts: &Facts<'_>, material: &KnownMaterial) -> Option<Cause> {
    if facts.has_trouble(&facts.name, Trouble::Material) {
        return None;
    }
    // A polled material needs no webhook, so it is not looked for under another host name.
    let reader = facts.reader;
    if material.is_polled && reader.repository_of(&material.material).is_none() {
        return None;
    }
    let name = reader.name_of(&material.material);
    let subject = format!("Whether GoCD has seen every commit of {name}");
    reader.gaps.ok(subject, find(facts, material).await)?
}

async fn find(facts: &Facts<'_>, material: &KnownMaterial) -> Result<Option<Cause>> {
    let Some((branch, seen)) = material.material.branch().zip(material.newest.as_ref()) else {
        return Ok(None);
    };
    let target = facts.reader.push_target(material).await?;
    let Some(PushTarget { repo, tip, origin }) = target.filter(|it| it.tip.sha != *seen) else {
        return Ok(None);
    };
    let unseen = repo.range(seen, &tip.sha).await?;
    let Some(oldest) = unseen.commits.last() else {
        return Ok(None);
    };
    let commits = unseen.commits.iter().map(|it| {
        format!(
            "{} \"{}\"",
            short(&it.sha),
            excerpt(title(&it.message), MAX_TITLE_BYTES)
        )
    });
    let mismatches = origin.mismatches(material);
    let reasons = listed(
        mismatches.iter().map(|it| origin.reason(it)),
        mismatches.len(),
    );
    let matching_url = format!("https://{}/{}.git", origin.host, origin.repository);
    let admins = format!("An admin of {}.", facts.group_of(&facts.name));
    let (why, remedy, who) = match &mismatches[..] {
        [] => (
            "It does not poll there, and a webhook would match the material, so none has arrived".to_owned(),
            "In the repository's webhook settings, check the deliveries: the address must end in /go/api/webhooks/github/notify, with JSON and GoCD's webhook secret.".to_owned(),
            format!("An admin of {}.", origin.repository),
        ),
        [Mismatch::Polled] => (
            format!("It will at its next poll, by default within a minute. A webhook does nothing sooner, because {reasons}"),
            "Wait for the poll. For a webhook to count, turn off the material's polling (auto_update) in every pipeline that has it.".to_owned(),
            NOBODY.to_owned(),
        ),
        [.., Mismatch::Polled] => (
            format!("It will at its next poll, by default within a minute. A webhook does nothing sooner, because {reasons}"),
            "Wait for the poll, and leave polling on: no webhook could match this material.".to_owned(),
            NOBODY.to_owned(),
        ),
        _ => (
            format!("It does not poll there, and its webhook answers 202 but matches nothing, because {reasons}"),
            format!("Turn on the material's polling (auto_update); or give it a plain branch and a URL that GoCD looks for, such as {matching_url}, if the forge can be reached there."),
            admins,
        ),
    };
    let summary = format!(
        "GoCD has not seen {} on {branch} of {}: {}. {why}.",
        counted(unseen.commits.len() + unseen.unread, "commit"),
        repo.name(),
        listed(commits, MAX_NAMED)
    );
    let kind = if material.is_polled {
        Kind::PollDue
    } else {
        Kind::PushNotSeen
    };
    let cause = Cause::new(kind, summary)
        .since(oldest.committed_at.and_then(iso))
        .detail(Some(format!("The material's URL is {}.", material.label)))
        .remedy(
            format!("{remedy} To build it now, use trigger_pipeline, which polls first."),
            who,
        )
        .you_may(facts.shown().and_then(|shown| shown.can_operate));
    Ok(Some(cause.repair(
        "trigger_pipeline",
        json!({ "name": facts.name }),
        "Start a run",
    )))
}
