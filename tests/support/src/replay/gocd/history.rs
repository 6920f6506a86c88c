//! Any page of a history, worked out from a recording of all of it.

use serde_json::{Map, Value, json};

use super::message;
use crate::recordings::Exchange;
use crate::replay::library::{View, items};
use crate::replay::{Reply, Target};

const DEFAULT_PAGE_SIZE: usize = 10;

pub fn page(view: View, target: &Target) -> Option<Reply> {
    // The server never reads `offset`.
    let bare = target.without(&["page_size", "after", "before", "offset"]);
    let first_page = view.find("GET", &bare);
    let candidates = [view.find("GET", &bare.with("page_size", "100")), first_page];
    let mut candidates = candidates.into_iter().flatten();
    let whole = candidates.find(|exchange| link(exchange, "next").is_none())?;
    if whole.response.status != 200 {
        return Some(whole.into());
    }
    let (key, entries) = whole
        .response
        .body
        .json
        .as_ref()?
        .as_object()?
        .iter()
        .next_back()?;
    if matches!(target.segments()[2], "materials") || !entries.is_array() {
        return None;
    }
    let entries = items(entries);
    let Paging {
        size,
        after,
        before,
    } = match Paging::parse(target) {
        Ok(paging) => paging,
        Err(problem) => return Some(message(400, problem)),
    };

    // Cursors are database ids, which no entry shows. Count them down from one that a link gives away,
    // or from a number far from any counter, so that a counter sent as a cursor still goes wrong.
    let newest_id = first_page
        .and_then(|exchange| link(exchange, "next")?.rsplit('=').next()?.parse().ok())
        .map_or(1000 + entries.len(), |id: usize| id + DEFAULT_PAGE_SIZE - 1);
    let count_above = |id: usize| newest_id.saturating_sub(id).min(entries.len());
    let (start, end) = match (after, before) {
        (0, 0) => (0, size.min(entries.len())),
        (0, before) => (
            count_above(before).saturating_sub(size),
            count_above(before),
        ),
        (after, _) => {
            let start = count_above(after - 1);
            (start, (start + size).min(entries.len()))
        }
    };

    let path = target.segments().join("/");
    let href = |cursor: &str, index: usize| {
        let id = newest_id - index;
        json!({ "href": format!("https://gocd.example.com/{path}?{cursor}={id}") })
    };
    let mut links = Map::new();
    if start < end && start > 0 {
        links.insert("previous".into(), href("before", start));
    }
    if start < end && end < entries.len() {
        links.insert("next".into(), href("after", end - 1));
    }
    let mut page = Map::new();
    if !links.is_empty() {
        page.insert("_links".into(), links.into());
    }
    page.insert(key.clone(), entries[start..end].into());
    Some(Reply::like(whole, Value::from(page).to_string()))
}

fn link<'a>(exchange: &'a Exchange, relation: &str) -> Option<&'a str> {
    exchange.response.body.json.as_ref()?["_links"][relation]["href"].as_str()
}

/// A cursor of 0 is unset.
struct Paging {
    size: usize,
    after: usize,
    before: usize,
}

impl Paging {
    fn parse(target: &Target) -> Result<Self, String> {
        let given = |name| target.parameter(name).filter(|value| !value.is_empty());
        let cursor = |name| {
            given(name).map_or(Ok(0), str::parse).map_err(|_| {
                format!("The query parameter '{name}', if specified, must be a positive integer.")
            })
        };
        let size = given("page_size").map_or(Ok(DEFAULT_PAGE_SIZE), str::parse);
        Ok(Self {
            size: size.ok().filter(|size| (10..=100).contains(size)).ok_or(
                "The query parameter 'page_size', if specified must be a number between 10 and 100.",
            )?,
            after: cursor("after")?,
            before: cursor("before")?,
        })
    }
}
