//! Compares every operation with the server's own list of routes.

use std::collections::{BTreeMap, BTreeSet};

use forgeline_sdk::{Operation, Service};
use serde_json::Value;

use super::Examination;
use super::markdown::{code, counted};
use super::report::Level;
use super::spec::{Spec, elements};

/// A server's routes, by [`key`].
pub type Routes = BTreeMap<String, Route>;

#[derive(Default)]
pub struct Route {
    pub name: String,
    pub media_types: BTreeSet<String>,
    pub deprecated_media_types: BTreeSet<String>,
    /// `None` when the list does not tell.
    pub query_parameters: Option<BTreeSet<String>>,
    /// For the server's own pages and agents, so not expected in the spec.
    pub is_private: bool,
}

/// A method and a path without the names of its parameters, whether `{name}` or `:name`.
pub fn key(method: &str, path: &str) -> String {
    let segments = path.split('/').map(|segment| {
        if segment.starts_with(':') {
            return "{}".to_owned();
        }
        let literals = segment
            .split('{')
            .map(|part| part.split_once('}').map_or(part, |(_, rest)| rest));
        literals.collect::<Vec<_>>().join("{}")
    });
    format!(
        "{} {}",
        method.to_uppercase(),
        segments.collect::<Vec<_>>().join("/")
    )
}

/// The N of `application/vnd.go.cd.vN+json`.
fn version(media_type: &str) -> Option<u32> {
    media_type
        .strip_suffix("+json")?
        .rsplit_once(".v")?
        .1
        .parse()
        .ok()
}

#[derive(Default)]
struct Comparison<'a> {
    matching: usize,
    /// Known to be outside the server's list.
    unlisted: Vec<&'static str>,
    missing: Vec<&'static Operation>,
    /// By the file, the old media type and the new one.
    moved: BTreeMap<(&'static str, &'static str, &'a str), Vec<&'static Operation>>,
    other_media_type: Vec<&'static str>,
    /// By the newest media type, while the spec's is still served.
    superseded: BTreeMap<&'a str, Vec<&'static str>>,
    deprecated: Vec<&'static str>,
    unknown_parameters: Vec<(&'static Operation, Vec<String>)>,
}

impl<'a> Comparison<'a> {
    fn add(&mut self, operation: &'static Operation, definition: &Value, route: Option<&'a Route>) {
        let Some(route) = route else {
            let is_listed = match operation.service {
                Service::Gocd => version(operation.accept).is_some(),
                Service::Forgejo => definition["x-undocumented"] != true,
            };
            return if is_listed {
                self.missing.push(operation)
            } else {
                self.unlisted.push(operation.id)
            };
        };
        let versions = route
            .media_types
            .iter()
            .filter(|listed| version(listed).is_some());
        let newest = versions.max_by_key(|listed| version(listed));
        let is_served = route.media_types.contains(operation.accept);
        match newest {
            Some(newest) if !is_served => {
                let file = operation
                    .source
                    .rsplit_once(':')
                    .map_or(operation.source, |(file, _)| file);
                self.moved
                    .entry((file, operation.accept, newest))
                    .or_default()
                    .push(operation);
            }
            None if !is_served && operation.accept != "*/*" => {
                self.other_media_type.push(operation.id)
            }
            _ => self.matching += 1,
        }
        if let Some(newest) = newest.filter(|newest| is_served && *newest != operation.accept) {
            self.superseded
                .entry(newest)
                .or_default()
                .push(operation.id);
        }
        if route.deprecated_media_types.contains(operation.accept)
            && definition["deprecated"] != true
        {
            self.deprecated.push(operation.id);
        }
        if let Some(known) = &route.query_parameters {
            let query =
                elements(&definition["parameters"]).filter(|parameter| parameter["in"] == "query");
            let unknown = query
                .filter_map(|parameter| parameter["name"].as_str())
                .filter(|name| !known.contains(*name));
            let unknown: Vec<_> = unknown.map(str::to_owned).collect();
            if !unknown.is_empty() {
                self.unknown_parameters.push((operation, unknown));
            }
        }
    }
}

fn listed_key(spec: &Spec, operation: &Operation) -> String {
    let path = spec.definition(operation)["x-listed-as"].as_str();
    key(operation.method, path.unwrap_or(operation.path))
}

impl Examination<'_> {
    pub fn compare_routes(&mut self, routes: &Routes) {
        self.unrecognised = None;
        let mut comparison = Comparison::default();
        let mut unknown: BTreeMap<_, _> = routes
            .iter()
            .filter(|(_, route)| !route.is_private)
            .collect();
        for operation in self.spec.operations {
            let key = listed_key(&self.spec, operation);
            comparison.add(operation, self.spec.definition(operation), routes.get(&key));
            unknown.remove(&key);
        }
        let mut details = self.breakages(&comparison);
        let lists = self.findings.lists;
        let mut ignoring = Vec::new();
        for (operation, names) in &comparison.unknown_parameters {
            if self.tools_using(operation).is_empty() {
                ignoring.push(operation.id);
                continue;
            }
            let (names, operation) = (lists.show(names), self.with_tools(operation));
            let text =
                format!("This server does not list {names} for {operation}, and may ignore it.");
            details.push((Level::Warning, text));
        }
        let mut list = |level, what: &str, names: &[&str]| {
            if !names.is_empty() {
                details.push((
                    level,
                    format!("{what} ({}): {}", names.len(), lists.show(names)),
                ));
            }
        };
        let unused = comparison
            .missing
            .iter()
            .filter(|operation| self.tools_using(operation).is_empty());
        let unused: Vec<_> = unused.map(|operation| operation.id).collect();
        let unknown: Vec<_> = unknown.values().map(|route| route.name.as_str()).collect();
        list(
            Level::Warning,
            "Not on this server, and used by no tool",
            &unused,
        );
        list(
            Level::Warning,
            "Deprecated by this server",
            &comparison.deprecated,
        );
        list(
            Level::Warning,
            "Listed with another media type",
            &comparison.other_media_type,
        );
        list(
            Level::Warning,
            "Listed with fewer parameters, and used by no tool",
            &ignoring,
        );
        for (newest, ids) in &comparison.superseded {
            list(
                Level::Ok,
                &format!("Also served as the newer {}", code(newest)),
                ids,
            );
        }
        list(Level::Ok, "On this server, and not in the spec", &unknown);
        list(
            Level::Ok,
            "Not compared, since the server's list leaves out their kind",
            &comparison.unlisted,
        );

        let listed = self.spec.operations.len() - comparison.unlisted.len();
        let summary = format!(
            "{} of {} match the server's own list",
            comparison.matching,
            counted(listed, "operation")
        );
        self.findings
            .check_in_detail("Operations", summary, details);
        let broken = comparison
            .moved
            .values()
            .flatten()
            .chain(&comparison.missing);
        self.not_served.extend(broken.map(|operation| operation.id));
    }

    fn breakages(&self, comparison: &Comparison) -> Vec<(Level, String)> {
        let mut problems = Vec::new();
        for ((_, old, new), operations) in &comparison.moved {
            let mut text = format!("{} has moved to {}. Replace it at:", code(old), code(new));
            for operation in operations {
                text += &format!(
                    "\n  - {}, for {}",
                    code(operation.source),
                    self.with_tools(operation)
                );
            }
            problems.push((Level::Problem, text));
        }
        for operation in comparison
            .missing
            .iter()
            .filter(|operation| !self.tools_using(operation).is_empty())
        {
            let route = code(format!("{} {}", operation.method, operation.path));
            let text = format!(
                "The server has no {route}, for {}. See {}.",
                self.with_tools(operation),
                code(operation.source)
            );
            problems.push((Level::Problem, text));
        }
        problems
    }
}

#[cfg(test)]
mod tests {
    use super::key;

    #[test]
    fn routes_match_whatever_their_parameters_are_called() {
        assert_eq!(key("get", "/agents/:uuid/jobs"), "GET /agents/{}/jobs");
        assert_eq!(key("GET", "/agents/{id}/jobs"), "GET /agents/{}/jobs");
        assert_eq!(key("get", "/pulls/{index}.{diffType}"), "GET /pulls/{}.{}");
    }
}
