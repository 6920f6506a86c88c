//! The page of a Forgejo list that a call's cursor names.

use forgeline_sdk::{Error, Reply, forgejo::types::SearchResults, lenient::null_as_default};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{context::Context, failure::Result, paging};

const SCAN_PAGE_SIZE: u32 = 50;
const MOST_PAGES_SCANNED: u32 = 10;

/// A reply that holds a list.
pub(super) trait Listing {
    const IS_WRAPPED: bool = false;
}

impl<T> Listing for Vec<T> {}

impl Listing for SearchResults {
    const IS_WRAPPED: bool = true;
}

#[derive(Deserialize)]
#[serde(bound = "T: DeserializeOwned")]
struct Wrapped<T> {
    #[serde(deserialize_with = "null_as_default")]
    data: Vec<T>,
}

async fn read<T: DeserializeOwned, R: Listing>(
    sending: impl Future<Output = Result<Reply<R>, Error>>,
) -> Result<(Vec<T>, Option<u64>)> {
    let reply = sending.await?;
    let total = reply.total_count();
    let items = match R::IS_WRAPPED {
        true => reply.narrow::<Wrapped<T>>().await?.data,
        false => reply.narrow().await?,
    };
    Ok((items, total))
}

/// For a list whose total can be trusted. `send` takes a page's number and size.
pub(super) async fn paged<T: DeserializeOwned, R: Listing, F>(
    cx: &Context<'_>,
    send: impl Fn(u32, u32) -> F,
) -> Result<Vec<T>>
where
    F: Future<Output = Result<Reply<R>, Error>>,
{
    paging::numbered(cx, |page| read(send(page.number, page.size))).await
}

#[derive(Default, Deserialize, Serialize)]
struct Scan {
    #[serde(rename = "n")]
    pages: u32,
    #[serde(rename = "s")]
    seen: u64,
    #[serde(rename = "k")]
    kept: u64,
    #[serde(rename = "t")]
    total: Option<u64>,
}

/// For a list with items that are hidden or that `keep` drops. Its total is known only at its end.
pub(super) async fn sifted<T: DeserializeOwned, R: Listing, F>(
    cx: &Context<'_>,
    send: impl Fn(u32, u32) -> F,
    keep: impl Fn(&T) -> bool,
) -> Result<Vec<T>>
where
    F: Future<Output = Result<Reply<R>, Error>>,
{
    let mut scan: Scan = cx.position()?.unwrap_or_default();
    let mut kept = Vec::new();
    for _ in 0..MOST_PAGES_SCANNED {
        scan.pages = scan.pages.saturating_add(1);
        let (mut items, total) = read::<T, R>(send(scan.pages, SCAN_PAGE_SIZE)).await?;
        paging::warn_of_shift(cx, scan.total, total, SCAN_PAGE_SIZE);
        scan.total = total;
        scan.seen = scan.seen.saturating_add(items.len() as u64);
        let covered = u64::from(scan.pages) * u64::from(SCAN_PAGE_SIZE);
        let is_last = total.is_some_and(|total| scan.seen >= total)
            || (items.is_empty() && total.is_none_or(|total| covered >= total));
        items.retain(&keep);
        scan.kept = scan.kept.saturating_add(items.len() as u64);
        kept.append(&mut items);
        if is_last {
            cx.total(scan.kept);
            return Ok(kept);
        }
        // One over the limit shows that more remain.
        if kept.len() > cx.limit() {
            break;
        }
    }
    if kept.len() < cx.limit() {
        cx.warn("Only a part of the list was searched; more may match. Go on with `next_cursor`.");
    }
    cx.more(scan);
    Ok(kept)
}

/// The first item that `is_it` picks, among the newest.
pub(super) async fn first<T: DeserializeOwned, R: Listing, F>(
    send: impl Fn(u32, u32) -> F,
    is_it: impl Fn(&T) -> bool,
) -> Result<Option<T>>
where
    F: Future<Output = Result<Reply<R>, Error>>,
{
    for page in 1..=MOST_PAGES_SCANNED {
        let (items, _) = read::<T, R>(send(page, SCAN_PAGE_SIZE)).await?;
        if items.is_empty() {
            break;
        }
        if let Some(found) = items.into_iter().find(&is_it) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
