//! `find_pipelines`: who uses a repository, template, environment, resource, variable or pipeline.

mod declared;
mod structure;

use std::collections::BTreeMap;

use forgeline_delivery::graph::{Graph, Node};
use schemars::JsonSchema;
use serde::Serialize;

use super::question::{conclude, counted, listed};
use crate::{
    context::Context,
    expanded::arguments::FindPipelines,
    failure::{Failure, Result, unknown_among},
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Found {
    verdict: String,
    pipelines: Vec<User>,
    /// What could not be searched.
    unchecked: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct User {
    name: String,
    /// Left out for a pipeline that you may not view.
    group: Option<String>,
    /// Each way in which it uses what was asked for.
    how: Vec<String>,
    /// The config repository that defines it.
    config_repo: Option<String>,
}

/// Each pipeline's ways of using one thing.
#[derive(Default)]
struct Uses(BTreeMap<String, Vec<String>>);

impl Uses {
    fn add(&mut self, pipeline: &str, how: String) {
        let all = self.0.entry(pipeline.to_owned()).or_default();
        if !all.contains(&how) {
            all.push(how);
        }
    }

    /// The pipelines that are in both.
    fn and(mut self, mut other: Self) -> Self {
        self.0
            .retain(|name, how| other.0.remove(name).map(|more| how.extend(more)).is_some());
        self
    }
}

pub(crate) async fn find(cx: &Context<'_>, given: FindPipelines) -> Result<Found> {
    let texts = [
        &given.template,
        &given.environment,
        &given.resource,
        &given.variable,
        &given.upstream,
        &given.repository,
    ];
    if texts.iter().all(|it| it.is_none()) {
        return Err(Failure::usage(
            "Give one of `repository`, `template`, `environment`, `resource`, `variable` and `upstream`.",
        ));
    }
    let reader = cx.reader();
    let (graph, is_admin) = tokio::join!(reader.graph(), reader.is_system_admin());
    let (graph, is_admin) = (graph?, is_admin.unwrap_or(false));
    let mut found = Vec::new();
    if let Some(repository) = &given.repository {
        found.push(Box::pin(structure::of_repository(cx, &graph, repository, is_admin)).await?);
    }
    if let Some(upstream) = &given.upstream {
        found.push(structure::of_upstream(&graph, upstream)?);
    }
    if let Some(name) = &given.template {
        found.push(having(cx, &graph, ("template", name), "runs the", |it| {
            &it.template
        }));
    }
    if let Some(name) = &given.environment {
        found.push(having(
            cx,
            &graph,
            ("environment", name),
            "is in the",
            |it| &it.environment,
        ));
    }
    let mut found = found.into_iter().reduce(Uses::and);
    let mut unread = 0;
    if given.resource.is_some() || given.variable.is_some() {
        let is_candidate = |it: &&Node| {
            found
                .as_ref()
                .is_none_or(|uses| uses.0.contains_key(&it.name))
        };
        let candidates = Vec::from_iter(graph.nodes().filter(is_candidate));
        let declared;
        (declared, unread) = Box::pin(declared::search(cx, &given, candidates, is_admin)).await?;
        found = found.into_iter().chain([declared]).reduce(Uses::and);
    }
    if !is_admin {
        let reason = "they could not be searched; only a system admin sees every group.";
        (reader.gaps).out_of_reach("Pipelines in groups that you may not view", reason);
    }
    let users = found.unwrap_or_default().0;
    let is_first_page = cx.position::<String>()?.is_none();
    let mut verdict = match users.len() {
        0 => "Found no pipeline.".to_owned(),
        count => format!(
            "Found {}: {}.",
            counted(count, "pipeline"),
            listed(users.keys(), 8)
        ),
    };
    match (unread, is_first_page) {
        (0, true) => cx.total(users.len() as u64),
        (0, false) => verdict += " That is besides those of earlier pages.",
        _ => {
            verdict += &format!(
                " Not searched yet: {}, whose configs take a request each. Go on with `next_cursor`.",
                counted(unread, "pipeline")
            )
        }
    }
    let unchecked = conclude(reader, &mut verdict);
    if !is_admin {
        verdict = format!(
            "May be incomplete: this token could not search everything (see `unchecked`). {verdict}"
        );
    }
    let pipelines = users.into_iter().map(|(name, how)| User {
        group: graph.node(&name).map(|it| it.group.clone()),
        config_repo: graph.node(&name).and_then(|it| it.config_repo.clone()),
        name,
        how,
    });
    Ok(Found {
        verdict,
        pipelines: pipelines.collect(),
        unchecked,
    })
}

fn having(
    cx: &Context<'_>,
    graph: &Graph,
    (kind, name): (&str, &str),
    verb: &str,
    own: fn(&Node) -> &Option<String>,
) -> Uses {
    let mut uses = Uses::default();
    let all = || {
        graph
            .nodes()
            .filter_map(|node| Some((node, own(node).as_deref()?)))
    };
    for (node, own) in all().filter(|(_, own)| own.eq_ignore_ascii_case(name)) {
        uses.add(&node.name, format!("{verb} {kind} {own}"));
    }
    if uses.0.is_empty() {
        let known = std::collections::BTreeSet::from_iter(all().map(|(_, own)| own));
        cx.warn(format!(
            "No {kind} `{name}` is among those in use.{}",
            unknown_among(name, known)
        ));
    }
    uses
}
