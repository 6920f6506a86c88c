//! The users of a resource or a variable, which only the configs show.

use std::collections::{BTreeSet, HashMap};

use forgeline_delivery::{
    Definitions,
    graph::Node,
    in_parallel,
    model::{Definition, Environment},
};
use forgeline_sdk::ErrorKind;

use super::Uses;
use crate::{
    context::Context,
    expanded::arguments::FindPipelines,
    failure::Result,
    functions::question::{counted, listed},
};

/// For one page. A system admin reads all at once, but for what config repositories define.
const MAX_CONFIGS: usize = 100;

/// The users among `candidates`, and how many of those are left for later pages.
pub(super) async fn search(
    cx: &Context<'_>,
    given: &FindPipelines,
    mut candidates: Vec<&Node>,
    is_admin: bool,
) -> Result<(Uses, usize)> {
    let reader = cx.reader();
    let mut known = match is_admin {
        true => reader.definitions().await?.unwrap_or_default(),
        false => Definitions::default(),
    };
    let closed = match is_admin {
        true => BTreeSet::new(),
        false => not_administered(cx, &candidates).await?,
    };
    let needs_read = |it: &Node| {
        !known.pipelines.contains_key(&it.name.to_lowercase()) && !closed.contains(&it.name)
    };
    let mut unread = Vec::from_iter(
        candidates
            .iter()
            .filter(|it| needs_read(it))
            .map(|it| &it.name),
    );
    unread.sort();
    let after = cx.position::<String>()?;
    unread.retain(|name| after.as_ref() < Some(name));
    let later = unread.split_off(unread.len().min(MAX_CONFIGS));
    if let (Some(last), [_, ..]) = (unread.last(), &later[..]) {
        cx.more(last);
    }
    candidates.retain(|it| unread.contains(&&it.name) || (after.is_none() && !needs_read(it)));

    let read = in_parallel(unread.iter().map(|name| reader.pipeline_definition(name))).await;
    keep(
        cx,
        "pipeline",
        unread.into_iter().zip(read),
        &mut known.pipelines,
        closed,
    );
    let templates = candidates.iter().filter_map(|it| it.template.as_ref());
    let templates = BTreeSet::from_iter(
        templates.filter(|it| !known.templates.contains_key(&it.to_lowercase())),
    );
    let read = in_parallel(
        templates
            .iter()
            .take(MAX_CONFIGS)
            .map(|name| reader.template_definition(name)),
    )
    .await;
    if templates.len() > MAX_CONFIGS {
        let subject = counted(templates.len() - MAX_CONFIGS, "more template");
        reader
            .gaps
            .note(subject, format!("one call reads {MAX_CONFIGS}."));
    }
    keep(
        cx,
        "template",
        templates.into_iter().zip(read),
        &mut known.templates,
        BTreeSet::new(),
    );

    let mut found = Vec::new();
    if let Some(resource) = &given.resource {
        found.push(of_resource(cx, &candidates, &known, resource));
    }
    if let Some(variable) = &given.variable {
        let environments = environments(cx, &candidates).await?;
        found.push(of_variable(&candidates, &known, &environments, variable));
    }
    Ok((
        found.into_iter().reduce(Uses::and).unwrap_or_default(),
        later.len(),
    ))
}

/// No request is spent on a config that GoCD would refuse.
async fn not_administered(cx: &Context<'_>, candidates: &[&Node]) -> Result<BTreeSet<String>> {
    let dashboard = cx.reader().dashboard().await?;
    let closed = (dashboard.pipelines.iter()).filter(|it| it.can_administer == Some(false));
    let closed = BTreeSet::from_iter(closed.map(|it| &it.name));
    Ok((candidates.iter().filter(|it| closed.contains(&it.name)))
        .map(|it| it.name.clone())
        .collect())
}

fn keep<'a>(
    cx: &Context<'_>,
    kind: &str,
    read: impl Iterator<Item = (&'a String, Result<Definition>)>,
    known: &mut HashMap<String, Definition>,
    mut closed: BTreeSet<String>,
) {
    let gaps = &cx.reader().gaps;
    for (name, definition) in read {
        match definition {
            Err(failure) if failure.is(ErrorKind::Forbidden) => drop(closed.insert(name.clone())),
            read => known.extend(
                gaps.ok(format!("The {kind} {name}"), read)
                    .map(|it| (name.to_lowercase(), it)),
            ),
        }
    }
    if !closed.is_empty() {
        let subject = format!(
            "The config of {} ({})",
            counted(closed.len(), kind),
            listed(&closed, 10)
        );
        gaps.out_of_reach(
            subject,
            "this token could not read it, which takes an admin of the group or template.",
        );
    }
}

async fn environments(cx: &Context<'_>, candidates: &[&Node]) -> Result<Vec<Environment>> {
    let mut wanted =
        BTreeSet::from_iter(candidates.iter().filter_map(|it| it.environment.as_ref()));
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let shown = cx.reader().environments().await?;
    wanted.retain(|name| !shown.iter().any(|it| it.name.eq_ignore_ascii_case(name)));
    if !wanted.is_empty() {
        let subject = format!("The variables of the environments {}", listed(wanted, 10));
        (cx.reader().gaps).out_of_reach(
            subject,
            "they could not be read, since your role may not view them.",
        );
    }
    Ok(shown)
}

/// A pipeline's own definition, then its template's, each with the words that say where it is.
fn sources<'a>(
    node: &Node,
    known: &'a Definitions,
) -> impl Iterator<Item = (&'a Definition, String)> {
    let own = known.pipelines.get(&node.name.to_lowercase());
    let template = node.template.as_ref().and_then(|name| {
        Some((
            known.templates.get(&name.to_lowercase())?,
            format!(" of the template {name}"),
        ))
    });
    own.map(|own| (own, String::new()))
        .into_iter()
        .chain(template)
}

fn of_resource(
    cx: &Context<'_>,
    candidates: &[&Node],
    known: &Definitions,
    resource: &str,
) -> Uses {
    let (mut uses, mut others) = (Uses::default(), BTreeSet::new());
    for node in candidates {
        let own = known.pipelines.get(&node.name.to_lowercase());
        for (definition, of) in sources(node, known) {
            for (job, written) in &definition.resources {
                let filled = own.map_or_else(|| written.clone(), |own| own.filled(written));
                if filled.trim().eq_ignore_ascii_case(resource) {
                    let by = if filled == *written {
                        String::new()
                    } else {
                        format!(", as {written}")
                    };
                    uses.add(
                        &node.name,
                        format!("the job {job}{of} asks for {filled}{by}"),
                    );
                }
                others.insert(filled);
            }
        }
    }
    let near = crate::failure::did_you_mean(resource, others.iter().map(String::as_str));
    if uses.0.is_empty() && !near.is_empty() {
        cx.warn(format!(
            "No job that was searched asks for `{resource}`.{near}"
        ));
    }
    uses
}

fn of_variable(
    candidates: &[&Node],
    known: &Definitions,
    environments: &[Environment],
    variable: &str,
) -> Uses {
    let mut uses = Uses::default();
    let named =
        |name: &str, is_secure| format!("{name}{}", if is_secure { " (secure)" } else { "" });
    for node in candidates {
        let environment = (node.environment.as_ref()).and_then(|name| {
            environments
                .iter()
                .find(|it| it.name.eq_ignore_ascii_case(name))
        });
        let inherited = environment.and_then(|environment| {
            let own = environment
                .variables
                .iter()
                .find(|it| it.name.eq_ignore_ascii_case(variable))?;
            Some((environment, own))
        });
        if let Some((environment, own)) = inherited {
            uses.add(
                &node.name,
                format!(
                    "gets {} from the environment {}",
                    named(&own.name, own.is_secure),
                    environment.name
                ),
            );
        }
        for (definition, of) in sources(node, known) {
            for own in
                (definition.variables.iter()).filter(|it| it.name.eq_ignore_ascii_case(variable))
            {
                let place = match own.holder.as_str() {
                    "" => "the pipeline".to_owned(),
                    job if job.contains('/') => format!("the job {job}"),
                    stage => format!("the stage {stage}"),
                };
                let wins = match inherited {
                    Some((_, outer)) if outer.name == own.name => {
                        ", which overrides the environment's"
                    }
                    _ => "",
                };
                uses.add(
                    &node.name,
                    format!("{place}{of} sets {}{wins}", named(&own.name, own.is_secure)),
                );
            }
        }
    }
    uses
}
