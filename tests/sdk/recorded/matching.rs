//! Finds the operation that a recorded request belongs to.

use forgeline_sdk::{Operation, Service, forgejo, gocd};
use forgeline_test_support::recordings::Exchange;

/// Of the operations whose template fits the request, the one that spells most of it out.
pub fn operation_of(service: Service, exchange: &Exchange) -> Option<&'static Operation> {
    let (operations, spanning): (_, &[&str]) = match service {
        Service::Gocd => (gocd::OPERATIONS, &["path"]),
        Service::Forgejo => (
            forgejo::OPERATIONS,
            &[
                "filepath", "branch", "basehead", "ref", "head", "tag", "sha",
            ],
        ),
    };
    let path = exchange.request.path.split('?').next()?;
    let path = path
        .strip_suffix('/')
        .filter(|_| super::succeeded(exchange))
        .unwrap_or(path);
    operations
        .iter()
        .filter(|operation| operation.method == exchange.request.method)
        .filter(|operation| fits(operation.path, path, spanning))
        .max_by_key(|operation| shape(operation.path).len())
}

/// A template without the names of its parameters.
pub fn shape(template: &str) -> String {
    let literals: Vec<&str> = template.split(['{', '}']).step_by(2).collect();
    literals.join("*")
}

/// The parameters in `spanning` may hold slashes.
fn fits(template: &str, path: &str, spanning: &[&str]) -> bool {
    let Some((literal, rest)) = template.split_once('{') else {
        return template == path;
    };
    let (Some(path), Some((name, rest))) = (path.strip_prefix(literal), rest.split_once('}'))
    else {
        return false;
    };
    let longest = path
        .find('/')
        .filter(|_| !spanning.contains(&name))
        .unwrap_or(path.len());
    (1..=longest).any(|end| {
        path.get(end..)
            .is_some_and(|path| fits(rest, path, spanning))
    })
}
