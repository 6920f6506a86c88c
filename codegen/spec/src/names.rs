//! Rust names for the names in a spec. Progenitor leaves each of them as it is.

use std::collections::HashSet;

use heck::{ToPascalCase, ToSnakeCase};

/// The name of a method.
pub(crate) fn snake(name: &str) -> String {
    let name = settle(name, str::to_snake_case, "x");
    if is_keyword(&name) {
        format!("{name}_")
    } else {
        name
    }
}

/// The name of a type or variant.
pub(crate) fn pascal(name: &str) -> String {
    let name = settle(name, str::to_pascal_case, "X");
    if is_keyword(&name) {
        format!("{name}Value")
    } else {
        name
    }
}

/// Recases until nothing changes, since `a_b_test` gives `ABTest`, which gives `AbTest`.
fn settle(name: &str, recase: fn(&str) -> String, prefix: &str) -> String {
    let mut name = recase(&name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"));
    if !name.starts_with(|letter: char| letter.is_ascii_alphabetic()) {
        name.insert_str(0, prefix);
    }
    while recase(&name) != name {
        name = recase(&name);
    }
    name
}

fn is_keyword(name: &str) -> bool {
    name == "gen" || syn::parse_str::<syn::Ident>(name).is_err()
}

/// Names that are in use in one scope.
#[derive(Default)]
pub(crate) struct Namespace(HashSet<String>);

impl Namespace {
    pub(crate) fn reserving(names: &[&str]) -> Self {
        Self(names.iter().map(|&name| name.to_owned()).collect())
    }

    /// Takes `wanted`, with a number after it if it is in use.
    pub(crate) fn claim(&mut self, wanted: String) -> String {
        let mut name = wanted.clone();
        let mut number = 1;
        while !self.0.insert(name.clone()) {
            number += 1;
            name = format!("{}{number}", wanted.trim_end_matches('_'));
        }
        name
    }
}
