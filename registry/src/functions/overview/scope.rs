//! Which pipelines an overview is of.

use std::collections::HashMap;

use forgeline_delivery::{
    Gaps,
    model::{Dashboard, Hidden, Locator, Pipeline, Remote},
};
use globset::{GlobBuilder, GlobMatcher};

use crate::{
    context::Context,
    expanded::arguments::GetOverview,
    failure::{Failure, Result, did_you_mean, unknown_among},
    functions::{named::builders, question::listed},
};

pub(super) struct Scope<'a> {
    pub shown: Vec<&'a Pipeline>,
    /// Those that the caller's dashboard view hides.
    pub hidden: Vec<&'a str>,
    /// The group of each, shown or hidden, by its name in lower case.
    groups: HashMap<String, &'a str>,
}

/// The patterns that the `name` argument stands for; none if it is not given.
pub(super) async fn named(cx: &Context<'_>, text: Option<&str>) -> Result<Vec<GlobMatcher>> {
    let patterns = match text {
        Some(address) if address.contains('/') => at_address(cx, address).await?,
        _ => text.into_iter().map(str::to_owned).collect(),
    };
    let compile = |pattern: &String| match GlobBuilder::new(pattern).case_insensitive(true).build()
    {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(Failure::usage(format!(
            "`name` is not a pattern such as shop-*: {}.",
            error.kind()
        ))),
    };
    patterns.iter().map(compile).collect()
}

/// The pipeline that an address of GoCD's names, or all that check out a repository of the forge.
async fn at_address(cx: &Context<'_>, address: &str) -> Result<Vec<String>> {
    let reader = cx.reader();
    let is_on_forge = Remote::parse(address).is_some_and(|remote| reader.hosts.has(&remote));
    match Locator::parse(cx, address) {
        Err(_) if is_on_forge => {}
        locator => return Ok(vec![locator?.pipeline]),
    }
    let (repository, _) = reader.hosts.parse(address)?;
    builders(reader, &repository).await
}

impl<'a> Scope<'a> {
    pub fn new(
        given: &GetOverview,
        named: &[GlobMatcher],
        dashboard: &'a Dashboard,
        hidden: &'a [Hidden],
        gaps: &Gaps,
    ) -> Result<Self> {
        let mut all = dashboard.group_of();
        all.extend(
            hidden
                .iter()
                .map(|one| (one.name.as_str(), one.group.as_str())),
        );
        if let Some(group) = &given.group {
            let mut known: Vec<&str> = all.values().copied().collect();
            all.retain(|_, own| own.eq_ignore_ascii_case(group));
            if all.is_empty() {
                known.sort_unstable();
                known.dedup();
                return Err(Failure::not_found(format!(
                    "You can see no pipeline in a group `{group}`.{}",
                    unknown_among(group, known)
                )));
            }
        }
        if let Some(environment) = &given.environment {
            let known = &dashboard.environments;
            let Some(found) = known
                .iter()
                .find(|own| own.name.eq_ignore_ascii_case(environment))
            else {
                let known = unknown_among(environment, known.iter().map(|own| own.name.as_str()));
                return Err(Failure::not_found(format!(
                    "Your dashboard shows no pipeline in an environment `{environment}`.{known}"
                )));
            };
            all.retain(|name, _| found.pipelines.iter().any(|own| own == name));
            if !hidden.is_empty() {
                let subject = "Whether hidden pipelines are in that environment";
                gaps.out_of_reach(subject, "your Default dashboard view hides some.");
            }
        }
        if let Some(text) = &given.name {
            let is_named = |name: &str| named.iter().any(|pattern| pattern.is_match(name));
            if !all.keys().any(|name| is_named(name)) {
                let near = did_you_mean(text, all.keys().copied());
                return Err(Failure::not_found(format!(
                    "No pipeline that you can see matches `{text}` and the other arguments.{near}"
                )));
            }
            all.retain(|name, _| is_named(name));
        }
        let hidden: Vec<&str> = (hidden.iter().map(|one| one.name.as_str()))
            .filter(|name| all.contains_key(name))
            .collect();
        if !hidden.is_empty() {
            gaps.out_of_reach(
                format!("{}, which your Default dashboard view hides", listed(&hidden, 10)),
                "only failures and queued jobs are shown of them. Change that view in GoCD, or ask about them by name with explain_blocked.",
            );
        }
        Ok(Self {
            shown: dashboard
                .pipelines
                .iter()
                .filter(|one| all.contains_key(one.name.as_str()))
                .collect(),
            hidden,
            groups: all
                .into_iter()
                .map(|(name, group)| (name.to_lowercase(), group))
                .collect(),
        })
    }

    pub fn has(&self, pipeline: &str) -> bool {
        self.group_of(pipeline).is_some()
    }

    pub fn group_of(&self, pipeline: &str) -> Option<&'a str> {
        self.groups.get(&pipeline.to_lowercase()).copied()
    }
}
