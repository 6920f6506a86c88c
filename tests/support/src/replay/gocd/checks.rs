//! What GoCD refuses before any operation runs, each with its recorded answer.

use super::Routes;
use crate::replay::{Received, Reply, Target};

pub fn refusal(routes: &Routes, request: &Received, target: &Target) -> Option<Reply> {
    let segments = target.segments();
    let name = match &segments[..] {
        ["go", path @ ..] => credentials(request, path).or_else(|| match path {
            ["api", rest @ ..] => api(routes, request, path, rest),
            ["files", ..] => files(request),
            _ => None,
        }),
        _ => Some("version/unknown-route"),
    };
    name.map(|name| Reply::recorded(&format!("gocd/25.4.0/{name}")))
}

fn credentials(request: &Received, path: &[&str]) -> Option<&'static str> {
    match path {
        _ if request.user.is_some() => None,
        _ if request.header("authorization").is_some() => Some("current-user/unknown-token"),
        ["api", "version"] | ["api", "v1", "health"] | ["api", "webhooks", ..] => None,
        ["api", ..] => Some("current-user/no-credentials"),
        ["cctray.xml"] => Some("cctray/get-no-credentials"),
        _ => Some("artifacts/get-no-credentials"),
    }
}

fn api(routes: &Routes, request: &Received, path: &[&str], rest: &[&str]) -> Option<&'static str> {
    let accept = request.header("accept").unwrap_or_default();
    match rest {
        ["v1", "health"] | ["feed" | "webhooks", ..] => {
            return (accept == "application/json").then_some("feeds/pipelines-plain-accept");
        }
        ["admin", "config.xml"] => {
            return lacks_confirmation(request).then_some("config-xml/replace-missing-confirm");
        }
        ["support" | "plugin_images" | "config-repository.git", ..] => return None,
        ["admin", "config", file] if file.ends_with(".xml") => return None,
        _ => {}
    }
    if !routes.is_well_formed(accept) {
        return Some("version/no-accept");
    }
    let serving = routes.serving(path);
    if serving.is_empty() {
        return Some("version/unknown-route");
    }
    if !serving.contains(&(&request.method.to_lowercase(), accept)) {
        return Some("version/wrong-version");
    }
    let takes_any_body = matches!(
        rest,
        ["admin", "config_repo_ops", "preflight"] | ["internal", "materials", _, "trigger_update"]
    );
    if takes_any_body || !matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") {
        return None;
    }
    if request.body.is_empty() {
        let is_confirmed = request.header("x-gocd-confirm").is_some();
        return (!is_confirmed).then_some("pipelines/pause-missing-confirm");
    }
    let content_type = request.header("content-type").unwrap_or_default();
    let is_json = content_type.split(';').next() == Some("application/json");
    (!is_json).then_some("pipelines/pause-wrong-content-type")
}

fn files(request: &Received) -> Option<&'static str> {
    let path = request.path.split('?').next()?.to_uppercase();
    if ["%2F", "%3B", "%25"].iter().any(|code| path.contains(code)) {
        Some("artifacts/get-encoded-slash")
    } else if request.method == "HEAD" {
        Some("artifacts/head")
    } else {
        lacks_confirmation(request).then_some("artifacts/upload-missing-confirm")
    }
}

fn lacks_confirmation(request: &Received) -> bool {
    let confirms = |name| request.header(name) == Some("true");
    request.method == "POST" && !confirms("x-gocd-confirm") && !confirms("confirm")
}
