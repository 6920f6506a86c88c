//! GoCD's server health messages. They name their subject only in their text.

use std::sync::LazyLock;

use forgeline_sdk::{
    ErrorKind,
    gocd::types::{HealthLevel, HealthMessage, MaintenanceMode},
    redact::url_passwords,
};

use regex::Regex;

use super::{question::Unchecked, run::iso};
use crate::{
    context::Context,
    failure::{Result, clipped},
};

pub(crate) const MAINTENANCE_UNSEEN: &str =
    "Maintenance mode: GoCD shows it only to system administrators.";

const MOST_DETAIL_BYTES: usize = 500;
const MOST_GIST_BYTES: usize = 200;

static LINK_TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("<a [^>]*>|</a>").expect("the pattern is fixed, and tested"));

/// The errors and warnings. Any user gets them all.
pub(crate) async fn read(cx: &Context<'_>) -> Result<Vec<HealthMessage>> {
    let reply = cx.gocd()?.list_health_messages().send().await?;
    let mut messages = reply.decode().await?;
    messages.retain(|message| message.level != HealthLevel::Ok);
    Ok(messages)
}

pub(crate) struct Maintenance {
    pub summary: String,
    pub since: Option<String>,
}

/// Maintenance mode, if it is known to be on. No request is spent on a caller who cannot be an admin.
pub(crate) async fn maintenance(
    cx: &Context<'_>,
    may_be_admin: bool,
    unchecked: &Unchecked,
) -> Option<Maintenance> {
    let read = async {
        Result::Ok(
            cx.gocd()?
                .get_maintenance_mode()
                .send()
                .await?
                .decode()
                .await?,
        )
    };
    let result: Option<Result<MaintenanceMode>> =
        if may_be_admin { Some(read.await) } else { None };
    let Some(result) = result.filter(|result| {
        !result
            .as_ref()
            .is_err_and(|failure| failure.is(ErrorKind::Forbidden))
    }) else {
        unchecked.note(MAINTENANCE_UNSEEN);
        return None;
    };
    let mode = unchecked
        .ok("Maintenance mode", result)
        .filter(|mode| mode.is_maintenance_mode)?;
    let change = mode.metadata.unwrap_or_default();
    let by = change
        .updated_by
        .map_or_else(String::new, |by| format!(", turned on by {by}"));
    Some(Maintenance {
        summary: format!(
            "GoCD is in maintenance mode{by}: it polls no materials and hands no new job to an agent."
        ),
        since: change
            .updated_on
            .and_then(|time| iso(time.timestamp_millis())),
    })
}

/// What a message says of one pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trouble {
    /// One of its materials cannot be read.
    Material,
    /// A trigger was accepted, and came to nothing.
    Trigger,
    /// Its upstream pipelines have no runs on the same revisions.
    FanIn,
    /// A stage could not be scheduled.
    Stage,
    HungJob,
    /// The server schedules nothing at all.
    DiskFull,
}

pub(crate) fn trouble(message: &HealthMessage, pipeline: &str) -> Option<Trouble> {
    let (text, name) = (message.message.to_lowercase(), pipeline.to_lowercase());
    let affected = text
        .split_once("affected pipelines are ")
        .and_then(|(_, list)| list.trim_end().strip_suffix('.'));
    let scheduling = text.strip_prefix(&format!("error while scheduling pipeline: {name}"));
    Some(match scheduling {
        Some("") => Trouble::Trigger,
        Some(rest) if rest.starts_with(" as no compatible revisions") => Trouble::FanIn,
        _ if affected.is_some_and(|list| list.split(", ").any(|one| one == name)) => {
            Trouble::Material
        }
        _ if text == format!("could not trigger pipeline '{name}'") => Trouble::Trigger,
        _ if text.starts_with("failed to trigger stage [")
            && text.ends_with(&format!(" pipeline [{name}]")) =>
        {
            Trouble::Stage
        }
        _ if text.starts_with(&format!("job '{name}/")) => Trouble::HungJob,
        _ if text.contains("has run out of") && text.contains("disk space") => Trouble::DiskFull,
        _ => return None,
    })
}

/// Whether it says that a config repository could not be parsed or merged.
pub(crate) fn is_config_error(message: &HealthMessage) -> bool {
    ["Parsing configuration repository", "Invalid Merged Config"]
        .iter()
        .any(|start| message.message.starts_with(start))
}

/// Whether it names that address, and not only a longer one.
pub(crate) fn names_url(message: &HealthMessage, url: &str) -> bool {
    [Some(&message.message), message.detail.as_ref()]
        .into_iter()
        .flatten()
        .flat_map(|text| text.split_whitespace())
        .any(|word| word.trim_matches([',', '\'']) == url)
}

/// The gist of a [`Trouble::Material`], without git's riddle for a missing branch.
pub(crate) fn material_fault(message: &HealthMessage) -> String {
    let gist = gist(message);
    let branch = gist.strip_prefix("ambiguous argument 'origin/");
    match branch.and_then(|rest| rest.split_once('\'')) {
        Some((branch, _)) => format!("its branch {branch} does not exist"),
        None => gist,
    }
}

/// The headline, on one line.
pub(crate) fn headline(message: &HealthMessage) -> String {
    clipped(&plain(&message.message), MOST_DETAIL_BYTES)
}

pub(crate) fn detail(message: &HealthMessage) -> Option<String> {
    let detail = plain(message.detail.as_deref()?);
    (!detail.is_empty()).then(|| clipped(&detail, MOST_DETAIL_BYTES))
}

/// The few words that say what is wrong: git's own last word, where it has one.
pub(crate) fn gist(message: &HealthMessage) -> String {
    let detail = message.detail.as_deref().unwrap_or(&message.message);
    let fatal = detail
        .lines()
        .find_map(|line| Some(line.split_once("fatal: ")?.1));
    let gist = clipped(&plain(fatal.unwrap_or(detail)), MOST_GIST_BYTES);
    gist.trim_end_matches(['.', ':', ' ']).to_owned()
}

/// The headline and the detail together.
pub(crate) fn sentence(message: &HealthMessage) -> String {
    let headline = headline(message);
    match detail(message) {
        Some(detail) => format!("{}: {detail}", headline.trim_end_matches(['.', ':'])),
        None => headline,
    }
}

pub(crate) fn reported_at(message: &HealthMessage) -> Option<String> {
    iso(message.time?.timestamp_millis())
}

/// Without GoCD's links, and what it puts around git's own words. Passwords go here, since an
/// address that is cut later would hide them from the mask.
fn plain(text: &str) -> String {
    let lines = text
        .split("STDERR:")
        .filter(|line| !line.trim_start().starts_with("Cloning into "));
    let words: Vec<&str> = lines.flat_map(str::split_whitespace).collect();
    url_passwords(&LINK_TAG.replace_all(&words.join(" "), "")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(text: &str) -> HealthMessage {
        HealthMessage {
            message: text.to_owned(),
            ..HealthMessage::default()
        }
    }

    #[test]
    fn a_message_concerns_only_the_pipeline_that_it_names() {
        for (text, expected) in [
            (
                "Failed.\nAffected pipelines are a, Web.v2.",
                Trouble::Material,
            ),
            ("Could not trigger pipeline 'web.v2'", Trouble::Trigger),
            ("Error while scheduling pipeline: web.v2", Trouble::Trigger),
            (
                "Error while scheduling pipeline: web.v2 as no compatible revisions were identified.",
                Trouble::FanIn,
            ),
            (
                "Failed to trigger stage [web] pipeline [web.v2]",
                Trouble::Stage,
            ),
            ("Job 'web.v2/web/web' is not responding", Trouble::HungJob),
        ] {
            assert_eq!(trouble(&message(text), "web.v2"), Some(expected), "{text}");
            assert_eq!(trouble(&message(text), "web"), None, "{text}");
            assert_eq!(trouble(&message(text), "v2"), None, "{text}");
        }
    }

    #[test]
    fn an_address_is_not_named_by_a_longer_one() {
        let failed = message("Parsing failed for material: URL: https://x/docs-2, Branch: main");
        assert!(names_url(&failed, "https://x/docs-2"));
        assert!(!names_url(&failed, "https://x/docs"));
    }
}
