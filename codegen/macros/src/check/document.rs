//! The documents that a write passes on, and the reads that put their secrets back.

use super::{Argument, Kind, Origin, Request, binding::slot_of};
use crate::{
    catalog::{Catalog, Effect, ResponseKind, Schema},
    parse,
    problems::{At, Reporter},
};

/// An `object` input of a write.
pub struct Document<'a> {
    pub input: &'a str,
    /// Without one, the document is new, and may hold no mask.
    pub read: Option<Read<'a>>,
}

pub struct Read<'a> {
    pub name: &'a str,
    pub request: Request<'a>,
    /// The keys that its reply must have.
    pub required: Vec<&'a str>,
    /// The write's `If-Match`, if it has one.
    pub etag: Option<Origin>,
}

pub fn documents<'a>(
    entry: &'a parse::Tool,
    arguments: &[Argument],
    write: &Request<'a>,
    catalog: &'a Catalog,
    reporter: &Reporter<'_>,
) -> Vec<Document<'a>> {
    let writes = write.operation.effect != Some(Effect::Read);
    let document = |input: &'a parse::Input| {
        let argument = arguments.iter().find(|it| it.name == input.name.value)?;
        if !(writes && matches!(argument.kind, Kind::Object)) {
            input
                .restore
                .iter()
                .for_each(|name| misplaced(name, reporter));
            return None;
        }
        let read = match &input.restore {
            Some(name) => Some(read(name, input, write, catalog, reporter)?),
            None => None,
        };
        let input = input.name.as_str();
        Some(Document { input, read })
    };
    entry.inputs.iter().filter_map(document).collect()
}

pub fn misplaced(restore: &At<String>, reporter: &Reporter<'_>) {
    let fix = "put it on an `object` input of a write that has `call`";
    reporter.report(&restore.place, "`restore` has no document to restore", fix);
}

fn read<'a>(
    name: &'a At<String>,
    input: &parse::Input,
    write: &Request<'a>,
    catalog: &'a Catalog,
    reporter: &Reporter<'_>,
) -> Option<Read<'a>> {
    let (service, operation) = catalog.find(name)?;
    let reply = service.schema(&operation.response.schema);
    let keys = |schema: Schema<'a>| Vec::from_iter(schema.properties().into_keys());
    if operation.effect != Some(Effect::Read)
        || operation.response.kind != ResponseKind::Json
        || keys(written(input, write)?) != keys(reply)
    {
        let what = format!(
            "`{}` does not read the document that is written",
            name.value
        );
        reporter.report(
            &name.place,
            what,
            "name the read whose reply has the same schema",
        );
        return None;
    }
    let bound = |slot: &str| {
        let found = write.parameters.iter().find(|(it, _)| slot_of(it) == slot);
        found.map(|(_, origin)| origin.clone())
    };
    let mut parameters = Vec::new();
    for parameter in operation.parameters.iter().filter(|it| it.required) {
        let slot = slot_of(parameter);
        let Some(origin) = bound(&slot) else {
            let what = format!("`{}` needs `{slot}`, which the write lacks", name.value);
            reporter.report(&name.place, what, "name another read, or write a function");
            return None;
        };
        parameters.push((parameter, origin));
    }
    Some(Read {
        name,
        request: Request {
            service,
            operation,
            parameters,
            body: Vec::new(),
        },
        required: reply.required(),
        etag: bound("header.If-Match"),
    })
}

/// The schema of the part of the body that `input` fills. `None` where its binding was reported.
fn written<'a>(input: &parse::Input, write: &Request<'a>) -> Option<Schema<'a>> {
    let body = write.service.schema(&write.operation.body.as_ref()?.schema);
    let mut path = input.to.first()?.split('.').skip(1);
    path.try_fold(body, |schema, key| schema.properties().get(key).copied())
}
