//! The spec's operations against what GoCD serves.

use forgeline_sdk::{Service, gocd};
use forgeline_test_support::recordings;

use super::matching::{operation_of, shape};
use super::{assert_none, exchanges, is_among};

const ROUTE_LISTS: [&str; 2] = ["gocd/25.4.0/server/apis", "gocd/26.1.0/server/apis"];

/// Paths that the spec leaves out, by their start.
const LEFT_OUT: &[&str] = &[
    // Between the server and its agents.
    "/go/remoting/",
    "/health/",
    // Git's own protocol.
    "/go/api/config-repository.git/",
    // Undocumented helpers of the web interface, which no tool needs.
    "/go/api/admin/feature_toggles",
    "/go/api/admin/internal/",
    "/go/api/config/mailserver/test",
    "/go/api/internal/",
    "/go/api/support",
    "/go/api/user_search",
    "/go/is_backup_finished.json",
    // Undocumented webhooks.
    "/go/api/webhooks/bitbucket/config_repos/",
    "/go/api/webhooks/github/config_repos/",
    "/go/api/webhooks/gitlab/config_repos/",
    "/go/api/webhooks/hosted_bitbucket/config_repos/",
    // Pages of the web interface, which refuse access tokens.
    "/go/jobStatus.json",
    "/go/pipelineHistory.json",
    "/go/pipelines/",
];

/// Requests without an operation, by their name in either version's recordings.
const WITHOUT_OPERATION: &[&str] = &[
    // Recorded to show that they are wrong.
    "artifacts/head",
    "pipeline-config/list-has-no-route",
    "pipeline-instances/history-offset-in-path",
    "pipeline-instances/history-trailing-slash",
    "version/trailing-slash",
    "version/unknown-route",
    "version/wrong-method",
    // Replacing the whole config.xml is undocumented.
    "config-xml/replace",
    "config-xml/replace-invalid",
    "config-xml/replace-missing-confirm",
    "config-xml/replace-stale",
];

/// Served outside the framework that makes the route list.
const UNLISTED: [&str; 4] = [
    "/go/api/admin/config",
    "/go/api/feed/",
    "/go/cctray.xml",
    "/go/files/",
];

fn is_left_out(path: &str) -> bool {
    LEFT_OUT.iter().any(|start| path.starts_with(start))
}

/// The method, shape and media type of each versioned route.
fn routes(list: &str) -> Vec<(String, String, &'static str)> {
    let routes = recordings::find(list).json().as_array().unwrap().iter();
    routes
        .map(|route| ["method", "path", "version"].map(|key| route[key].as_str().unwrap()))
        .filter(|[_, _, version]| *version != "application/vnd.go.cd+json")
        .map(|[method, path, version]| {
            // A rewrite rule adds this ending inside the server.
            let path = path.strip_suffix("/instance").unwrap_or(path);
            let segments = path
                .split('/')
                .map(|part| if part.starts_with(':') { "*" } else { part });
            (
                method.to_uppercase(),
                format!("/go{}", segments.collect::<Vec<_>>().join("/")),
                version,
            )
        })
        .collect()
}

#[test]
fn every_recorded_request_has_an_operation() {
    let mut exchanges = exchanges(Service::Gocd);
    exchanges.retain(|exchange| operation_of(Service::Gocd, exchange).is_none());
    exchanges.retain(|exchange| {
        !is_left_out(&exchange.request.path) && !is_among(exchange, WITHOUT_OPERATION)
    });
    assert_none(
        &exchanges
            .iter()
            .map(|exchange| exchange.id.clone())
            .collect::<Vec<_>>(),
    );
}

#[test]
fn every_route_that_gocd_lists_has_an_operation() {
    assert!(gocd::OPERATIONS.len() >= 185);
    let mut missing = Vec::new();
    for (method, path, _) in ROUTE_LISTS.into_iter().flat_map(routes) {
        let mut operations = gocd::OPERATIONS.iter();
        if !is_left_out(&path)
            && !operations.any(|known| known.method == method && shape(known.path) == path)
        {
            missing.push(format!("{method} {path}"));
        }
    }
    assert_none(&missing);
}

#[test]
fn every_operation_asks_for_the_version_that_gocd_lists() {
    let mut problems = Vec::new();
    for list in ROUTE_LISTS {
        let routes = routes(list);
        for operation in gocd::OPERATIONS {
            let route = (
                operation.method.to_owned(),
                shape(operation.path),
                operation.accept,
            );
            let is_versioned = operation.accept.starts_with("application/vnd.go.cd");
            let is_unlisted = UNLISTED
                .iter()
                .any(|start| operation.path.starts_with(start));
            if !routes.contains(&route) && (is_versioned || !is_unlisted) {
                problems.push(format!("{list} lacks {route:?} ({})", operation.source));
            }
        }
    }
    assert_none(&problems);
}
