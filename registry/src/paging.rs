//! Walks a list that the server hands out in numbered pages.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{answer, context::Context, failure::Result};

/// Forgejo cuts a larger `limit` to this without saying so.
pub(crate) const MAX_PAGE_SIZE: u32 = 50;
const MAX_EMPTY_PAGES: usize = 10;

#[derive(Clone, Copy, Deserialize, Serialize)]
pub(crate) struct Page {
    #[serde(rename = "n")]
    pub number: u32,
    #[serde(rename = "z")]
    pub size: u32,
    /// The items on the pages before it.
    #[serde(rename = "k")]
    seen: u64,
    /// The server's total when the page before it was read.
    #[serde(rename = "t")]
    total: Option<u64>,
}

/// Pages go by number, so a list that changed in between may have moved items across their border.
pub(crate) fn warn_of_shift(cx: &Context<'_>, was: Option<u64>, is: Option<u64>, page_size: u32) {
    let Some((was, is)) = was.zip(is) else { return };
    let effect = match is.checked_sub(was) {
        None => "some may have moved onto earlier pages and be missed",
        // The cursor's key takes care of fewer.
        Some(added) if added > page_size.into() => "some may be given twice",
        Some(_) => return,
    };
    cx.warn(format!(
        "The list went from {was} to {is} items since the last page, so {effect}. Leave `cursor` out to start again."
    ));
}

/// Gives the page that the call's cursor names, and says whether more remains. `fetch` returns one
/// page and the server's total.
///
/// A short or empty page is not the end: the server may cap the size lower, and drops hidden items
/// after paging while still counting them.
pub(crate) async fn numbered<T, F>(cx: &Context<'_>, fetch: impl Fn(Page) -> F) -> Result<Vec<T>>
where
    F: Future<Output = Result<(Vec<T>, Option<u64>)>>,
{
    let size = u32::try_from(cx.limit()).map_or(MAX_PAGE_SIZE, |limit| limit.min(MAX_PAGE_SIZE));
    let mut page = cx.position()?.unwrap_or(Page {
        number: 1,
        size,
        seen: 0,
        total: None,
    });
    let mut empty_pages = 0;
    loop {
        let (items, total) = fetch(page).await?;
        warn_of_shift(cx, page.total, total, page.size);
        let next = Page {
            total,
            number: page.number.saturating_add(1),
            size: page.size,
            seen: page.seen.saturating_add(items.len() as u64),
        };
        let covered = u64::from(page.number) * u64::from(page.size);
        let more = match total {
            Some(total) if next.seen >= total => false,
            Some(total) if covered < total => true,
            _ => !items.is_empty() && !fetch(next).await?.0.is_empty(),
        };
        if more && items.is_empty() && empty_pages < MAX_EMPTY_PAGES {
            (page, empty_pages) = (next, empty_pages + 1);
            continue;
        }
        match (more, total) {
            (false, total) => cx.total(next.seen.min(total.unwrap_or(u64::MAX))),
            (true, Some(total)) if next.seen == covered => cx.total(total),
            (true, _) => {}
        }
        if more {
            cx.more(next);
        }
        return Ok(items);
    }
}

/// For a function that must know where its page ends: keeps the items that fit the size bound, and
/// at least one. Returns whether any were left out.
pub(crate) fn cut_to_fit(cx: &Context<'_>, items: &mut Vec<impl Serialize>) -> bool {
    const CURSOR_AND_WARNINGS: usize = 1500;
    let room = cx.budget().saturating_sub(CURSOR_AND_WARNINGS);
    let sizes = items.iter().map(|item| {
        let mut shown = json!(item);
        answer::present(&mut shown, &[], false, false);
        answer::size_of(&shown)
    });
    let (count, all) = (answer::items_within(sizes, room), items.len());
    items.truncate(count);
    count < all
}

fn field(cx: &Context<'_>) -> &'static str {
    cx.tool
        .paging
        .and_then(|paging| paging.field)
        .unwrap_or_default()
}

/// Takes the paged list out of a selected answer.
pub(crate) fn split(
    cx: &Context<'_>,
    mut answer: Value,
    total: Option<u64>,
) -> (Vec<Value>, Option<u64>) {
    (
        answer
            .get_mut(field(cx))
            .and_then(Value::as_array_mut)
            .map(std::mem::take)
            .unwrap_or_default(),
        total,
    )
}

pub(crate) fn joined(cx: &Context<'_>, items: Vec<Value>) -> Value {
    json!({ field(cx): items })
}
