//! Which of the server's errors and lost agents bear on a narrowed overview.

use std::collections::BTreeSet;

use forgeline_delivery::model::{Agent, QueuedJob, ServerMessage};

use super::scope::Scope;
use crate::{
    expanded::arguments::GetOverview,
    functions::question::{counted, names_in},
};

pub(super) struct Related<'a> {
    /// `None` where the overview is of everything.
    scope: Option<&'a Scope<'a>>,
    environment: Option<&'a str>,
    config_repo_urls: BTreeSet<&'a str>,
    /// `None` where they could not be read.
    queued: Option<&'a [QueuedJob]>,
}

impl<'a> Related<'a> {
    pub fn to(
        given: &'a GetOverview,
        scope: &'a Scope<'a>,
        queued: Option<&'a [QueuedJob]>,
    ) -> Self {
        let is_narrowed =
            given.name.is_some() || given.group.is_some() || given.environment.is_some();
        let urls = scope
            .shown
            .iter()
            .filter_map(|it| it.config_repo_url.as_deref());
        Self {
            config_repo_urls: urls.collect(),
            scope: is_narrowed.then_some(scope),
            environment: given.environment.as_deref(),
            queued,
        }
    }

    pub fn has_message(&self, message: &ServerMessage) -> bool {
        let Some(scope) = self.scope else { return true };
        let headline = message.headline();
        // A full disk is every pipeline's trouble, so any name shows it.
        let mut named = names_in(&headline)
            .filter(|word| scope.has(word))
            .chain([""]);
        named.any(|name| message.trouble(name).is_some())
            || ((message.is_config_error() || message.is_unreadable_config())
                && (self
                    .config_repo_urls
                    .iter()
                    .any(|url| message.names_url(url))
                    || message.details().split('\'').any(|word| scope.has(word))))
    }

    /// It had one of these pipelines' jobs, or suits one that waits.
    pub fn has_agent(&self, agent: &Agent) -> bool {
        let (Some(scope), Some(queued)) = (self.scope, self.queued) else {
            return true;
        };
        let has = |own: &[String], name: &str| own.iter().any(|it| it.eq_ignore_ascii_case(name));
        let suits = |job: &QueuedJob| {
            job.needs.as_ref().is_none_or(|needs| {
                needs.resources.iter().all(|it| has(&agent.resources, it))
                    && (needs.environment.as_ref()).map_or(agent.environments.is_empty(), |it| {
                        has(&agent.environments, it)
                    })
            })
        };
        agent
            .job
            .as_ref()
            .is_some_and(|[pipeline, ..]| scope.has(pipeline))
            || self
                .environment
                .is_some_and(|name| has(&agent.environments, name))
            || queued.iter().any(suits)
    }
}

pub(super) fn left_out(messages: usize, agents: usize) -> String {
    let parts = [(messages, "server message"), (agents, "lost agent")].into_iter();
    let parts = Vec::from_iter(
        parts
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| counted(count, noun)),
    );
    match parts.is_empty() {
        true => String::new(),
        false => format!(" Left out as unrelated: {}.", parts.join(" and ")),
    }
}
