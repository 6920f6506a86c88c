//! What is particular to Forgejo.

mod commits;
mod paging;

use serde_json::json;

use super::library::View;
use super::{Received, Reply, Target};
use commits::Repository;

pub(super) fn refusal(request: &Received, target: &Target) -> Option<Reply> {
    let has_token = request.token(&["bearer", "token"]).is_some();
    Some(recorded(match target.segments()[..] {
        ["api", "v1", ..] if request.user.is_some() => return None,
        ["api", "v1", ..] if has_token => "identity/whoami-unknown",
        ["api", "v1", "version"] | ["api", "v1", "settings", ..] => return None,
        // The recorded repositories are private.
        ["api", "v1", "repos", _, _, ..] => "access/anonymous-repo",
        ["api", "v1", ..] => "identity/whoami-anonymous",
        ["api", "forgejo", ..] | ["swagger.v1.json"] => return None,
        _ => "access/unknown-route",
    }))
}

pub(super) fn answer(view: View, method: &str, target: &Target) -> Option<Reply> {
    // No recorded tag has a branch's name, and a list that lacks its files still has its commits.
    let name = target
        .segments()
        .last()
        .and_then(|it| it.strip_prefix("refs/heads/"));
    let alike = [
        Some(target.clone()),
        name.map(|name| target.with_segment(target.segments().len() - 1, name)),
        (target.parameter("files") == Some("true")).then(|| target.with("files", "false")),
    ];
    if let Some(exchange) = alike.iter().flatten().find_map(|it| view.find(method, it)) {
        return Some(exchange.into());
    }
    let listed = || paging::from_whole_list(view, target).filter(|_| method == "GET");
    match &target.segments()[..] {
        ["api", "v1", "repos", owner, name, rest @ ..] if view.is_whole() => {
            let path = format!("/api/v1/repos/{owner}/{name}");
            if !view.has(&path) {
                return Some(unknown_repository(view, owner));
            }
            match (method, rest) {
                (_, ["pulls", number, ..]) if lacks_pull(view, &path, number) => {
                    Some(recorded("pulls/view-missing"))
                }
                ("GET", _) => Repository::new(view, &path)
                    .answer(rest, target)
                    .or_else(listed),
                _ => None,
            }
        }
        _ => listed(),
    }
}

fn lacks_pull(view: View, repository: &str, segment: &str) -> bool {
    let number = segment.split('.').next().unwrap_or_default();
    number.parse::<u64>().is_ok() && !view.has(&format!("{repository}/pulls/{number}"))
}

fn unknown_repository(view: View, owner: &str) -> Reply {
    if view.has(&format!("/api/v1/repos/{owner}")) {
        return recorded("repos/view-missing");
    }
    Reply::edited(&id("repos/view-missing-owner"), |body| {
        body["errors"] = json!([format!("user redirect does not exist [name: {owner}]")]);
    })
}

fn id(name: &str) -> String {
    format!("forgejo/11.0.1/{name}")
}

fn recorded(name: &str) -> Reply {
    Reply::recorded(&id(name))
}
