//! The page of a Forgejo list that a call's cursor names.

use forgeline_delivery::Sparse;
use forgeline_macros::Narrow;
use forgeline_sdk::{
    Error, Narrow, Reply, forgejo::types::SearchResults, lenient::null_as_default,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::wire;
use crate::{context::Context, failure::Result, paging};

pub(super) const SCAN_PAGE_SIZE: u32 = 50;
pub(super) const MAX_PAGES_SCANNED: u32 = 10;

/// An item of the list that the reply `R` holds.
pub(super) trait Listed<R>: Sized {
    type Page: Narrow<R> + DeserializeOwned + Into<Sparse<Self>>;
}

impl<Spec, T: Narrow<Spec> + DeserializeOwned> Listed<Vec<Spec>> for T {
    type Page = Sparse<T>;
}

impl Listed<SearchResults> for wire::Repository {
    type Page = Found;
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::SearchResults)]
pub(super) struct Found {
    #[serde(deserialize_with = "null_as_default")]
    data: Vec<wire::Repository>,
}

impl From<Found> for Sparse<wire::Repository> {
    fn from(found: Found) -> Self {
        Self(found.data.into_iter().map(Some).collect())
    }
}

pub(super) async fn read<T: Listed<R>, R>(
    cx: &Context<'_>,
    sending: impl Future<Output = Result<Reply<R>, Error>>,
) -> Result<(Vec<T>, Option<u64>)> {
    let reply = sending.await?;
    let total = reply.total_count();
    let Sparse(items) = reply.read::<T::Page>().await?.into();
    if items.iter().any(Option::is_none) {
        cx.warn("Forgejo failed to load some items of this list; they are left out.");
    }
    Ok((items.into_iter().flatten().collect(), total))
}

/// For a list whose total can be trusted. `send` takes a page's number and size.
pub(super) async fn paged<T: Listed<R>, R, F>(
    cx: &Context<'_>,
    send: impl Fn(u32, u32) -> F,
) -> Result<Vec<T>>
where
    F: Future<Output = Result<Reply<R>, Error>>,
{
    paging::numbered(cx, |page| read(cx, send(page.number, page.size))).await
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
pub(super) async fn sifted<T: Listed<R>, R, F>(
    cx: &Context<'_>,
    send: impl Fn(u32, u32) -> F,
    keep: impl Fn(&T) -> bool,
) -> Result<Vec<T>>
where
    F: Future<Output = Result<Reply<R>, Error>>,
{
    let mut scan: Scan = cx.position()?.unwrap_or_default();
    let mut kept = Vec::new();
    for _ in 0..MAX_PAGES_SCANNED {
        scan.pages = scan.pages.saturating_add(1);
        let (mut items, total) = read::<T, R>(cx, send(scan.pages, SCAN_PAGE_SIZE)).await?;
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
pub(super) async fn first<T: Listed<R>, R, F>(
    cx: &Context<'_>,
    send: impl Fn(u32, u32) -> F,
    is_it: impl Fn(&T) -> bool,
) -> Result<Option<T>>
where
    F: Future<Output = Result<Reply<R>, Error>>,
{
    for page in 1..=MAX_PAGES_SCANNED {
        let (items, _) = read::<T, R>(cx, send(page, SCAN_PAGE_SIZE)).await?;
        if items.is_empty() {
            break;
        }
        if let Some(found) = items.into_iter().find(&is_it) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
