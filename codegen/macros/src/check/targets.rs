//! The kinds of policy target, and the places in an argument that name one.

use super::{Kind, hosts};
use crate::{
    catalog::Schema,
    parse::Entries,
    problems::{At, Problems, Reporter},
};

/// The policy has code for these, such as finding a pipeline's group.
pub const BUILT_IN_TARGETS: [&str; 4] = ["pipeline", "group", "repository", "agent"];

pub fn declarations(entries: &Entries, problems: &Problems) {
    for target in &entries.targets {
        let reporter = problems.about(format!("target `{}`", target.name.value));
        hosts::field_name(&target.name, &reporter);
        if BUILT_IN_TARGETS.contains(&target.name.as_str()) {
            reporter.report(&target.name.place, "it is built in", "remove this entry");
        }
    }
}

pub fn check_known(kind: &At<String>, entries: &Entries, reporter: &Reporter<'_>) {
    let declared = entries.targets.iter().map(|target| target.name.as_str());
    let declared = declared.filter(|name| !BUILT_IN_TARGETS.contains(name));
    let kinds: Vec<&str> = BUILT_IN_TARGETS.into_iter().chain(declared).collect();
    if !kinds.contains(&kind.as_str()) {
        let fix = format!(
            "use one of `{}`, or declare it with `[target.{}]`",
            kinds.join("`, `"),
            kind.value
        );
        reporter.report(&kind.place, format!("unknown target `{}`", kind.value), fix);
    }
}

/// Each target in a value of `kind` whose own type has `target`, by its path: empty for the value
/// itself, `[]` for each item of a list, `[].name` for a field of each.
pub fn within(kind: &Kind, target: Option<&String>) -> Vec<(String, String)> {
    let below = |step: &str, (path, kind): (String, String)| {
        let dot = if path.is_empty() || path.starts_with('[') {
            ""
        } else {
            "."
        };
        (format!("{step}{dot}{path}"), kind)
    };
    match kind {
        Kind::List(items, of_items) => (within(items, of_items.as_ref().or(target)).into_iter())
            .map(|found| below("[]", found))
            .collect(),
        Kind::Record(_, fields) => (fields.iter())
            .flat_map(|field| {
                let own = field
                    .target
                    .iter()
                    .map(|kind| (String::new(), kind.clone()));
                let all = own.chain(field.inner_targets.iter().cloned());
                all.map(|found| below(&field.name, found))
            })
            .collect(),
        _ => Vec::from_iter(target.map(|kind| (String::new(), kind.clone()))),
    }
}

/// A path that the body lacks would leave the policy blind.
pub fn in_body(path: &At<String>, body: Schema<'_>, reporter: &Reporter<'_>) {
    let steps = path.replace("[]", ".[]");
    let found = steps.split('.').try_fold(body, |schema, step| match step {
        "[]" => schema.items(),
        key => schema.properties().get(key).copied(),
    });
    if !found.is_some_and(|schema| schema.admits("string")) {
        reporter.report(
            &path.place,
            format!("the body has no name at `{}`", path.value),
            "write the path of a string, with `[]` after each list: `pipelines[].name`",
        );
    }
}
