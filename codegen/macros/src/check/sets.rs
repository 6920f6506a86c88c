//! Expands the named sets of operations in a tool's `uses`.

use super::authority;
use crate::{
    catalog::{Catalog, Effect},
    parse::Entries,
    problems::{At, Problems, Reporter},
};

pub type Operations<'a> = Vec<(&'a str, Effect)>;

/// Each set by name. One with a mistake is `None`, so that the tools that use it add no second message.
pub struct Sets<'a> {
    entries: &'a Entries,
    catalog: &'a Catalog,
    expanded: Vec<(&'a str, Option<Operations<'a>>)>,
}

impl<'a> Sets<'a> {
    pub fn check(entries: &'a Entries, catalog: &'a Catalog, problems: &Problems) -> Self {
        let mut sets = Self {
            entries,
            catalog,
            expanded: Vec::new(),
        };
        for (name, members) in &entries.sets {
            let reporter = problems.about(format!("set `{}`", name.value));
            let operations = sets.expand(members, &reporter);
            sets.expanded.push((name, operations));
        }
        sets
    }

    /// The operations that `names` stand for, each once. An operation's name has a dot, and a set's has none.
    pub fn expand(
        &self,
        names: impl IntoIterator<Item = &'a At<String>>,
        reporter: &Reporter<'_>,
    ) -> Option<Operations<'a>> {
        let each = names.into_iter().map(|name| match name.contains('.') {
            true => authority::effect(name, self.catalog, reporter)
                .map(|effect| vec![(name.as_str(), effect)]),
            false => self.find(name, reporter),
        });
        // Collected first, so that every mistake is reported.
        let each: Option<Vec<_>> = Vec::from_iter(each).into_iter().collect();
        let unique: indexmap::IndexMap<_, _> = each?.into_iter().flatten().collect();
        Some(unique.into_iter().collect())
    }

    fn find(&self, name: &At<String>, reporter: &Reporter<'_>) -> Option<Operations<'a>> {
        if let Some((_, operations)) = self.expanded.iter().find(|(set, _)| *set == name.value) {
            return operations.clone();
        }
        let sets = self.entries.sets.iter().map(|(set, _)| set.value.clone());
        if sets.clone().any(|set| set == name.value) {
            reporter.report(
                &name.place,
                format!("the set `{}` is not declared yet", name.value),
                "a set may hold only sets above it, or in a file that sorts before its own",
            );
        } else {
            let known = sets.chain(self.catalog.names());
            reporter.unknown(&name.place, "operation or set", name, known);
        }
        None
    }
}
