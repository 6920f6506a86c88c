//! Any page of a list, worked out from a recording of all of it.

use serde_json::Value;

use crate::replay::library::View;
use crate::replay::{Reply, Target};

const DEFAULT_LIMIT: usize = 30;
const MAX_LIMIT: usize = 50;

/// Parameters that choose a page, or that leave the costly parts of each commit out.
pub const SHAPING: [&str; 5] = ["page", "limit", "stat", "verification", "files"];

pub fn from_whole_list(view: View, target: &Target) -> Option<Reply> {
    let mut bare = target.without(&SHAPING);
    let mut state = None;
    if let [.., "pulls"] = target.segments()[..] {
        state = Some(target.parameter("state").unwrap_or("open")).filter(|state| *state != "all");
        bare = bare.with("state", "all");
    }
    let candidates = [bare.with("limit", &MAX_LIMIT.to_string()), bare];
    let whole = candidates
        .iter()
        .find_map(|target| view.find("GET", target))?;
    let headers = &whole.response.headers;
    let entries = whole.response.body.json.as_ref()?.as_array()?;
    if *headers.get("x-total-count")? != entries.len().to_string() {
        return None;
    }
    let in_state = |entry: &&Value| state.is_none_or(|state| entry["state"] == state);
    let entries: Vec<&Value> = entries.iter().filter(in_state).collect();
    Some(page(&entries, target, headers.contains_key("x-hasmore")))
}

/// `Link` is left out: it names the public address, so a client must not follow it.
pub fn page(entries: &[&Value], target: &Target, describes_pages: bool) -> Reply {
    let number = |name| {
        target
            .parameter(name)?
            .parse()
            .ok()
            .filter(|number| *number > 0)
    };
    let page: usize = number("page").unwrap_or(1);
    let limit = number("limit").unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
    let shown = entries.chunks(limit).nth(page - 1).unwrap_or_default();
    let shown = shown.iter().map(|entry| lightened(entry, target)).collect();
    let reply = Reply::json(200, shown).header("x-total-count", entries.len());
    if !describes_pages {
        return reply;
    }
    let pages = entries.len().div_ceil(limit);
    reply
        .header("x-page", page)
        .header("x-perpage", limit)
        .header("x-pagecount", pages)
        .header("x-hasmore", page < pages)
}

/// A commit without the parts that the request turns off.
pub fn lightened(commit: &Value, target: &Target) -> Value {
    let mut commit = commit.clone();
    let parts = [
        ("stat", "/stats"),
        ("verification", "/commit/verification"),
        ("files", "/files"),
    ];
    for (parameter, pointer) in parts {
        if target.parameter(parameter) == Some("false")
            && let Some(part) = commit.pointer_mut(pointer)
        {
            *part = Value::Null;
        }
    }
    commit
}
