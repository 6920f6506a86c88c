//! The users of a repository or of a pipeline, which the graph of pipelines shows.

use forgeline_delivery::graph::{Checkout, Graph, Stop, checkouts};

use super::Uses;
use crate::{
    context::Context,
    failure::{Failure, Result, did_you_mean},
};

pub(super) async fn of_repository(
    cx: &Context<'_>,
    graph: &Graph,
    text: &str,
    is_admin: bool,
) -> Result<Uses> {
    let reader = cx.reader();
    let repo = reader.repo(&reader.hosts.parse(text)?.0);
    let mut uses = Uses::default();
    for stop in graph.downstream_of(&checkouts(&repo).await?).concat() {
        for branch in &stop.branches {
            uses.add(
                &stop.name,
                format!("checks out the branch {branch} of {}", repo.name()),
            );
        }
        for (pipeline, stage) in &stop.upstream {
            uses.add(&stop.name, format!("gets it through {pipeline}/{stage}"));
        }
    }
    if graph.nodes().any(|node| node.config_repo.is_some()) {
        let subject = "Pipelines that it defines as a config repository";
        let defining = reader.gaps.ok(subject, repo.as_config_repositories().await);
        for id in defining.iter().flatten().map(|it| &it.id) {
            for node in graph
                .nodes()
                .filter(|it| it.config_repo.as_ref() == Some(id))
            {
                uses.add(
                    &node.name,
                    format!("is defined in it, as the config repository {id}"),
                );
            }
        }
        if !is_admin && defining.is_some_and(|all| all.is_empty()) {
            (reader.gaps).out_of_reach(subject, "your role may view no such config repository.");
        }
    }
    Ok(uses)
}

pub(super) fn of_upstream(graph: &Graph, name: &str) -> Result<Uses> {
    let Some(node) = graph.node(name) else {
        let near = did_you_mean(name, graph.nodes().map(|it| it.name.as_str()));
        return Err(Failure::not_found(format!(
            "There is no pipeline `{name}` that you can see.{near}"
        )));
    };
    let start = Checkout {
        pipelines: vec![node.name.clone()],
        ..Checkout::default()
    };
    let mut uses = Uses::default();
    for Stop { name, upstream, .. } in graph.downstream_of(&[start]).concat() {
        for (pipeline, stage) in upstream {
            uses.add(
                &name,
                match pipeline == node.name {
                    true => format!("depends on {pipeline}/{stage}"),
                    false => format!("depends on it through {pipeline}/{stage}"),
                },
            );
        }
    }
    Ok(uses)
}
