//! Binds inputs and fixed values to the parameters and body of one operation.

use serde_json::Value;

use super::{Argument, Kind, input::json_type, targets};
use crate::{
    catalog::{Operation, Parameter, Schema, Service},
    parse,
    problems::{At, Reporter},
};

pub struct Request<'a> {
    pub service: &'a Service,
    pub operation: &'a Operation,
    pub parameters: Vec<(&'a Parameter, Origin)>,
    /// Paths into the JSON body; an empty one is the whole body.
    pub body: Vec<(Vec<String>, Origin)>,
}

#[derive(Clone)]
pub enum Origin {
    Input(String),
    /// The owner (0) or name (1) of a repository.
    RepositoryPart(String, usize),
    Fixed(Value),
    /// A list with that one value.
    Listed(Box<Origin>),
    PageNumber,
    PageSize,
}

/// What is offered to a slot.
enum Offer<'a> {
    Argument(&'a Argument),
    Fixed(&'a Value),
}

struct Binder<'a, 'r> {
    request: Request<'a>,
    /// Each slot that something was bound to, and whether it always has a value.
    bound: Vec<(String, bool)>,
    reporter: &'r Reporter<'r>,
}

pub fn request<'a>(
    entry: &parse::Tool,
    arguments: &[Argument],
    (call, fixed): (&At<String>, &[(At<String>, Value)]),
    (service, operation): (&'a Service, &'a Operation),
    reporter: &Reporter<'_>,
) -> Request<'a> {
    let request = Request {
        service,
        operation,
        parameters: Vec::new(),
        body: Vec::new(),
    };
    let mut binder = Binder {
        request,
        bound: Vec::new(),
        reporter,
    };
    for input in &entry.inputs {
        match arguments
            .iter()
            .find(|argument| argument.name == input.name.value)
        {
            Some(argument) => binder.input(input, argument),
            // Its type was reported; its slots are not also unbound.
            None => binder.bound.extend(
                input
                    .to
                    .iter()
                    .map(|slot| (slot.trim_end_matches("[]").to_owned(), true)),
            ),
        }
    }
    for (slot, value) in fixed {
        binder.bind(slot, &Offer::Fixed(value), Origin::Fixed(value.clone()));
    }
    if let Some(paging) = entry.paging.as_ref().filter(|paging| paging.upstream) {
        for (slot, origin) in [
            ("query.page", Origin::PageNumber),
            ("query.limit", Origin::PageSize),
        ] {
            binder.bind(
                &At {
                    value: slot.to_owned(),
                    place: paging.place.clone(),
                },
                &Offer::Fixed(&1.into()),
                origin,
            );
        }
    }
    binder.require_the_rest(call);
    binder.request
}

impl<'a> Binder<'a, '_> {
    fn input(&mut self, input: &parse::Input, argument: &Argument) {
        let (name, offer) = (&argument.name, Offer::Argument(argument));
        match input.to.as_slice() {
            [] => {
                let fix = format!(
                    r#"add `to = "…"` with one of `{}`, or remove the input"#,
                    self.slots().join("`, `")
                );
                self.reporter.report(
                    &input.name.place,
                    format!("input `{name}` is bound to nothing"),
                    fix,
                );
            }
            [owner, repository] if argument.kind.is_repository() => {
                self.bind(owner, &offer, Origin::RepositoryPart(name.clone(), 0));
                self.bind(repository, &offer, Origin::RepositoryPart(name.clone(), 1));
            }
            slots => {
                for slot in slots {
                    if let Some(schema) = self.bind(slot, &offer, Origin::Input(name.clone())) {
                        for (path, _) in &input.targets {
                            targets::in_body(path, schema, self.reporter);
                        }
                    }
                }
            }
        }
    }

    fn body_schema(&self) -> Option<Schema<'a>> {
        let body = self
            .request
            .operation
            .body
            .as_ref()
            .filter(|body| body.json)?;
        Some(self.request.service.schema(&body.schema))
    }

    fn slots(&self) -> Vec<String> {
        let fields = self
            .body_schema()
            .map(Schema::properties)
            .unwrap_or_default();
        let parameters = self.request.operation.parameters.iter().map(slot_of);
        parameters
            .chain(fields.keys().map(|name| format!("body.{name}")))
            .collect()
    }

    /// Gives the schema of what the offer fills. A slot that ends in `[]` is the one item of a list.
    fn bind(&mut self, slot: &At<String>, offer: &Offer<'_>, origin: Origin) -> Option<Schema<'a>> {
        let is_item = slot.ends_with("[]");
        let slot = &At {
            value: slot.trim_end_matches("[]").to_owned(),
            place: slot.place.clone(),
        };
        if self.bound.iter().any(|(bound, _)| *bound == slot.value) {
            self.reporter.report(
                &slot.place,
                format!("`{}` is bound twice", slot.value),
                "keep one of the two",
            );
            return None;
        }
        let parameter = self
            .request
            .operation
            .parameters
            .iter()
            .find(|parameter| slot_of(parameter) == slot.value);
        let path: Vec<String> = slot.split('.').skip(1).map(str::to_owned).collect();
        let schema = match parameter {
            Some(parameter) => Some(self.request.service.schema(&parameter.schema)),
            None => self
                .body_schema()
                .filter(|_| slot.split('.').next() == Some("body"))
                .and_then(|body| {
                    path.iter().try_fold(body, |schema, key| {
                        schema.properties().get(key.as_str()).copied()
                    })
                }),
        };
        let Some(schema) = schema else {
            (self.reporter).unknown(&slot.place, "parameter", slot, self.slots());
            return None;
        };
        let (schema, origin) = match schema.items().filter(|_| is_item) {
            Some(items) => (items, Origin::Listed(Box::new(origin))),
            None if is_item => {
                let what = format!("type mismatch: `{}` is not a list", slot.value);
                self.reporter.report(&slot.place, what, "remove the `[]`");
                (schema, origin)
            }
            None => (schema, origin),
        };
        let (mismatch, always) = match offer {
            Offer::Argument(argument) => (
                mismatch(&argument.kind, schema),
                argument.required || argument.default.is_some(),
            ),
            Offer::Fixed(value) => (type_mismatch(json_type(value), schema), true),
        };
        if let Some(mismatch) = mismatch {
            let fix = match schema.kind() == "array" && mismatch.starts_with("takes array") {
                true => format!(
                    "make it a list, or send it as a list of one with `{}[]`",
                    slot.value
                ),
                false => "change the type, or bind it elsewhere".to_owned(),
            };
            let what = format!("type mismatch: `{}` {mismatch}", slot.value);
            self.reporter.report(&slot.place, what, fix);
        }
        self.bound.push((slot.value.clone(), always));
        match parameter {
            Some(parameter) => self.request.parameters.push((parameter, origin)),
            None => self.request.body.push((path, origin)),
        }
        Some(schema)
    }

    fn require_the_rest(&self, call: &At<String>) {
        let operation = self.request.operation;
        let mut required: Vec<String> = operation
            .parameters
            .iter()
            .filter(|parameter| parameter.required)
            .map(slot_of)
            .collect();
        if operation.body.as_ref().is_some_and(|body| body.required)
            || !self.request.body.is_empty()
        {
            match self.body_schema() {
                Some(body) => {
                    required.extend(body.required().iter().map(|name| format!("body.{name}")))
                }
                None => required.push("body".to_owned()),
            }
        }
        let within = |inner: &str, outer: &str| {
            inner
                .strip_prefix(outer)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        for slot in required {
            if !self
                .bound
                .iter()
                .any(|(bound, always)| *always && (within(bound, &slot) || within(&slot, bound)))
            {
                let fix =
                    format!(r#"give a required input `to = "{slot}"`, or set it under `fixed`"#);
                self.reporter.report(
                    &call.place,
                    format!("required parameter `{slot}` is unbound"),
                    fix,
                );
            }
        }
    }
}

pub(super) fn slot_of(parameter: &Parameter) -> String {
    format!("{}.{}", parameter.location, parameter.name)
}

fn type_mismatch(given: &str, schema: Schema<'_>) -> Option<String> {
    (!schema.admits(given)).then(|| format!("takes {}, not {given}", schema.kind()))
}

fn mismatch(kind: &Kind, schema: Schema<'_>) -> Option<String> {
    type_mismatch(kind.json_type(), schema).or_else(|| match kind {
        Kind::List(items, _) => mismatch(items, schema.items()?),
        Kind::Text { values, .. } => {
            let known = schema.values()?;
            let fits =
                !values.is_empty() && values.iter().all(|value| known.contains(&value.as_str()));
            (!fits).then(|| format!("takes only `values` among {}", known.join(", ")))
        }
        Kind::Record(_, fields) => {
            fields
                .iter()
                .find_map(|field| match schema.properties().get(field.name.as_str()) {
                    Some(property) => mismatch(&field.kind, *property),
                    None => Some(format!("has no field `{}`", field.name)),
                })
        }
        _ => None,
    })
}
