//! Checks one tool.

use serde_json::{Value, json};

use super::{
    Argument, Document, Request, Selected, Selection, authority, binding, document, hosts, input,
    known_input, output::Selector, sets::Sets,
};
use crate::{
    catalog::{Catalog, Effect, ResponseKind},
    parse::{self, Backing, Entries, Fields},
    problems::{At, Reporter},
};

/// Arguments that the registry adds by itself.
const SHARED_ARGUMENTS: [&str; 3] = ["cursor", "limit", "dry_run"];

pub struct Tool<'a> {
    pub entry: &'a parse::Tool,
    pub arguments: Vec<Argument>,
    pub operations: Vec<(&'a str, Effect)>,
    pub effect: Effect,
    /// The services without which it is not listed.
    pub needs: Vec<&'a str>,
    pub plan: Plan<'a>,
}

pub enum Plan<'a> {
    Call {
        name: &'a str,
        request: Request<'a>,
        documents: Vec<Document<'a>>,
        output: Vec<Selection>,
        foresee: Option<syn::Path>,
    },
    Function(syn::Path),
}

pub fn tool<'a>(
    entry: &'a parse::Tool,
    entries: &Entries,
    sets: &Sets<'a>,
    catalog: &'a Catalog,
    reporter: &Reporter<'_>,
) -> Option<Tool<'a>> {
    hosts::tool(entry, reporter);
    names(entry, reporter);
    let arguments = input::arguments(&entry.inputs, entries, reporter);
    let call = match &entry.backing {
        Backing::Call { operation, .. } => Some(operation),
        Backing::Function(_) => None,
    };
    let called =
        call.map(|name| Some((name.as_str(), authority::effect(name, catalog, reporter)?)));
    let restores = entry.inputs.iter().flat_map(|input| &input.restore);
    let mut operations = sets.expand(entry.uses.iter().chain(restores), reporter)?;
    if let Some(called) = called {
        let called = called?;
        operations.retain(|operation| *operation != called);
        operations.insert(0, called);
    }
    let Some(&(strongest, effect)) = operations.iter().max_by_key(|(_, effect)| *effect) else {
        reporter.report(
            &entry.name.place,
            "missing `uses`",
            r#"list the operations that its function may call: `uses = ["gocd.…"]`"#,
        );
        return None;
    };
    authority::claims(entry, &arguments, (strongest, effect), reporter);
    if let Some(paging) = entry.paging.as_ref().filter(|_| effect != Effect::Read) {
        reporter.report(
            &paging.place,
            "a write cannot page: the next page would write again",
            "remove `paging`",
        );
    }
    let plan = plan(entry, &arguments, entries, catalog, reporter)?;
    let mut needs: Vec<&str> = entry.needs.iter().map(|service| service.as_str()).collect();
    if needs.is_empty() {
        needs.extend(operations[0].0.split('.').next());
    }
    Some(Tool {
        entry,
        arguments,
        operations,
        effect,
        needs,
        plan,
    })
}

/// Checks the names that one part of an entry gives to another.
fn names(entry: &parse::Tool, reporter: &Reporter<'_>) {
    for input in entry
        .inputs
        .iter()
        .filter(|input| SHARED_ARGUMENTS.contains(&input.name.as_str()))
    {
        let fix = "remove it: `paging` adds `cursor` and `limit`, and every write has `dry_run`";
        reporter.report(
            &input.name.place,
            format!("duplicate name `{}`", input.name.value),
            fix,
        );
    }
    for name in entry.shell.iter().flat_map(|shell| &shell.positional) {
        known_input(name, &entry.inputs, reporter);
    }
    for service in entry
        .needs
        .iter()
        .filter(|service| !["gocd", "forgejo"].contains(&service.as_str()))
    {
        reporter.unknown(&service.place, "service", service, ["gocd", "forgejo"]);
    }
    if entry.examples.is_empty() {
        let fix = format!(
            "add `[[tool.{}.example]]` with `arguments`, `recording` and `expect`",
            entry.name.value
        );
        reporter.report(&entry.name.place, "no example", fix);
    }
    for example in &entry.examples {
        let given = example
            .get("arguments")
            .and_then(Value::as_object)
            .into_iter()
            .flatten();
        let aliases = entry.inputs.iter().flat_map(|input| input.alias.as_deref());
        let known = Vec::from_iter(aliases.map(String::as_str).chain(SHARED_ARGUMENTS));
        for (name, _) in given.filter(|(name, _)| !known.contains(&name.as_str())) {
            known_input(
                &At {
                    value: name.clone(),
                    place: example.place.clone(),
                },
                &entry.inputs,
                reporter,
            );
        }
    }
}

fn plan<'a>(
    entry: &'a parse::Tool,
    arguments: &[Argument],
    entries: &Entries,
    catalog: &'a Catalog,
    reporter: &Reporter<'_>,
) -> Option<Plan<'a>> {
    match &entry.backing {
        Backing::Function(name) => {
            for slot in entry.inputs.iter().flat_map(|input| &input.to) {
                reporter.report(
                    &slot.place,
                    "`to` has no call to bind to",
                    "remove it: the function is handed every input",
                );
            }
            for restore in entry.inputs.iter().flat_map(|input| &input.restore) {
                document::misplaced(restore, reporter);
            }
            function(name, reporter).map(Plan::Function)
        }
        Backing::Call {
            operation: name,
            fixed,
            output,
            foresee,
        } => {
            let request = binding::request(
                entry,
                arguments,
                (name, fixed),
                catalog.find(name)?,
                reporter,
            );
            let documents = document::documents(entry, arguments, &request, catalog, reporter);
            let selector = Selector {
                entries,
                has_etag: request.operation.response.etag,
                is_whole: entry
                    .size
                    .as_ref()
                    .is_some_and(|size| size.value == "whole"),
                reporter,
            };
            let output = selection(entry, output, &request, &selector)?;
            let foresee = foresee.as_ref().and_then(|name| function(name, reporter));
            Some(Plan::Call {
                name,
                request,
                documents,
                output,
                foresee,
            })
        }
    }
}

fn function(name: &At<String>, reporter: &Reporter<'_>) -> Option<syn::Path> {
    let path = syn::parse_str(name).ok();
    if path.is_none() {
        reporter.report(
            &name.place,
            "not the path of a function",
            "write it as `module::function`, from registry/src/functions",
        );
    }
    path
}

fn selection(
    entry: &parse::Tool,
    output: &At<Fields>,
    request: &Request<'_>,
    selector: &Selector<'_>,
) -> Option<Vec<Selection>> {
    let (text, response, reporter) = (
        json!({ "type": "string" }),
        &request.operation.response,
        selector.reporter,
    );
    let schema = match response.kind {
        ResponseKind::Json => Some(request.service.schema(&response.schema)),
        ResponseKind::Stream => Some(request.service.schema(&text)),
        ResponseKind::Empty => None,
    };
    let fields = selector.fields(output, schema, 0)?;
    if schema.is_some() && !fields.iter().any(Selection::rests_on_reply) {
        reporter.report(
            &output.place,
            "a reply of any shape would pass as a success",
            "select at least one path without `?`",
        );
    }
    if let Some(paging) = &entry.paging {
        if paging.upstream && fields.len() > 1 {
            reporter.report(
                &paging.place,
                "pages of the server hold one list",
                "select that list alone",
            );
        }
        let paged = paging
            .field
            .as_ref()
            .and_then(|name| fields.iter().find(|field| field.name == name.value));
        match (paged, &paging.field, &paging.key) {
            (None, Some(name), _) => reporter.unknown(
                &name.place,
                "output field",
                name,
                fields.iter().map(|field| &field.name),
            ),
            (None, None, _) => reporter.report(
                &paging.place,
                "missing `field`",
                "name the list or text that is paged",
            ),
            (Some(paged), _, Some(key))
                if !item_fields(&paged.selected).any(|name| name == key.value) =>
            {
                reporter.unknown(
                    &key.place,
                    "output field",
                    key,
                    item_fields(&paged.selected),
                );
            }
            _ => {}
        }
    }
    Some(fields)
}

fn item_fields(mut selected: &Selected) -> impl Iterator<Item = &str> {
    while let Selected::Key(_, inner) | Selected::Each(inner) = selected {
        selected = inner;
    }
    let fields = if let Selected::Fields(fields) = selected {
        fields.as_slice()
    } else {
        &[]
    };
    fields.iter().map(|field| field.name.as_str())
}
