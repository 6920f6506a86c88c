//! A tier cannot lie: what an entry claims must agree with what its operations do.

use super::{Argument, placeholders};
use crate::{
    catalog::{Catalog, Effect},
    parse::{self, Tier},
    problems::{At, Reporter},
};

/// The effect of one operation, which must exist and have one.
pub fn effect(name: &At<String>, catalog: &Catalog, reporter: &Reporter<'_>) -> Option<Effect> {
    let Some((_, operation)) = catalog.find(name) else {
        reporter.unknown(&name.place, "operation", name, catalog.names());
        return None;
    };
    if operation.effect.is_none() {
        let fix = format!(
            "add `x-effect` (read, act, configure or delete) in its spec or overlay; it is at {}",
            operation.source
        );
        reporter.report(
            &name.place,
            format!("`{}` has no effect declared", name.value),
            fix,
        );
    }
    operation.effect
}

/// Checks the entry's claims against the strongest of its operations.
pub fn claims(
    entry: &parse::Tool,
    arguments: &[Argument],
    (operation, effect): (&str, Effect),
    reporter: &Reporter<'_>,
) {
    let because = format!(
        "`{operation}` has the effect `{}`",
        format!("{effect:?}").to_lowercase()
    );
    let (lowest, word) = match effect {
        Effect::Read => (Tier::Readonly, "readonly"),
        Effect::Act => (Tier::Actions, "actions"),
        Effect::Configure | Effect::Delete => (Tier::Full, "full"),
    };
    if *entry.tier < lowest {
        reporter.report(
            &entry.tier.place,
            format!("the tier is too low: {because}"),
            format!(r#"write `tier = "{word}"`"#),
        );
    }
    let expect = |flag: &At<bool>, key: &str, expected: bool| {
        if flag.value != expected {
            reporter.report(
                &flag.place,
                format!("`{key}` contradicts its operations: {because}"),
                format!("write `{key} = {expected}`"),
            );
        }
    };
    if effect == Effect::Read {
        expect(&entry.destructive, "destructive", false);
        expect(&entry.idempotent, "idempotent", true);
        return;
    }
    if effect == Effect::Delete {
        expect(&entry.destructive, "destructive", true);
    }
    expect(&entry.delegable, "delegable", false);
    match &entry.audit {
        Some(template) => placeholders(template, &entry.inputs, reporter),
        None => reporter.report(
            &entry.name.place,
            "missing `audit`",
            r#"add `audit = "{name}"`, the target of its audit line"#,
        ),
    }
    let all_known = arguments.len() == entry.inputs.len();
    let names_target = |argument: &Argument| {
        argument.required && (argument.target.is_some() || !argument.inner_targets.is_empty())
    };
    if all_known && !arguments.iter().any(names_target) {
        let fix = "give a required input a type that has a `target`, such as `pipeline_name`; `[target.NAME]` declares a new kind";
        reporter.report(&entry.name.place, "no policy could limit this write", fix);
    }
}
