//! Pages of issues or pull requests. The forge numbers its pages, so closing what one page held
//! moves later items onto it. A cursor here names the last item given, and finds it again.

use forgeline_delivery::model::{Millis, millis};
use forgeline_sdk::{Error, Reply};
use serde::{Deserialize, Serialize};

use super::{
    lists::{self, Listed, MAX_PAGES_SCANNED, SCAN_PAGE_SIZE},
    wire,
};
use crate::{context::Context, failure::Result, paging};

/// When it was opened, and its number: the forge's own order.
type Rank = (Millis, i64);

#[derive(Clone, Copy, Deserialize, Serialize)]
struct Place {
    /// Where the last item was then.
    #[serde(rename = "n")]
    page: u32,
    #[serde(rename = "z")]
    size: u32,
    #[serde(rename = "r")]
    last: Rank,
    /// The items on earlier pages.
    #[serde(rename = "k")]
    given: u64,
}

fn rank(item: &impl AsRef<wire::Issue>) -> Rank {
    let issue = item.as_ref();
    (millis(&issue.created_at).unwrap_or_default(), issue.number)
}

/// `send` takes a page's number and size. `keep` is for filters that the forge may ignore.
pub(super) async fn page<T, R, F, S: Serialize>(
    cx: &Context<'_>,
    send: impl Fn(u32, u32) -> F,
    keep: Option<impl Fn(&T) -> bool>,
    shown: impl Fn(T) -> S,
) -> Result<Vec<S>>
where
    T: Listed<R> + AsRef<wire::Issue>,
    F: Future<Output = Result<Reply<R>, Error>>,
{
    let limit = cx.limit();
    let mut place = cx.position()?.unwrap_or(Place {
        page: 1,
        size: match keep {
            Some(_) => SCAN_PAGE_SIZE,
            None => u32::try_from(limit).map_or(SCAN_PAGE_SIZE, |it| it.min(SCAN_PAGE_SIZE)),
        },
        last: (Millis::MAX, 0),
        given: 0,
    });
    let (after, size) = (place.last, place.size.clamp(1, SCAN_PAGE_SIZE));
    let read = |page| lists::read::<T, R>(cx, send(page, size));
    let mut page = place.page.max(1);
    let (mut items, mut total) = read(page).await?;
    // Back to a page that begins no later than the last item given, so that nothing lies between.
    while page > 1 && items.first().is_none_or(|first| rank(first) < after) {
        page = if place.page - page < MAX_PAGES_SCANNED {
            page - 1
        } else {
            1
        };
        (items, total) = read(page).await?;
    }

    let (mut kept, mut places, mut widest) = (Vec::new(), Vec::new(), 0);
    let first_page = page;
    let is_last = loop {
        // The server may cap a page's size lower, and drops hidden items while still counting them.
        widest = widest.max(items.len() as u64);
        let seen = u64::from(page - 1) * widest + items.len() as u64;
        let covered = u64::from(page) * u64::from(size);
        let is_last = total.is_some_and(|total| seen >= total)
            || (items.is_empty() && total.is_none_or(|total| covered >= total));
        if !items.is_sorted_by_key(|item| std::cmp::Reverse(rank(item))) {
            cx.warn("The forge did not list these newest first, so later pages may miss some.");
        }
        // An item that was opened meanwhile pushes one that this call has read onto the next page.
        let newest = place.last;
        for item in items.into_iter().filter(|item| rank(item) < newest) {
            place = Place {
                page,
                last: rank(&item),
                ..place
            };
            if keep.as_ref().is_none_or(|keep| keep(&item)) {
                places.push(place);
                kept.push(shown(item));
            }
        }
        let is_full = kept.len() >= limit + usize::from(keep.is_some());
        if is_last || is_full || (page - first_page + 1 >= MAX_PAGES_SCANNED && place.last != after)
        {
            break is_last;
        }
        page += 1;
        let before = total;
        (items, total) = read(page).await?;
        paging::warn_of_shift(cx, before, total, size);
    };

    let found = kept.len();
    kept.truncate(limit);
    paging::cut_to_fit(cx, &mut kept);
    match total {
        _ if is_last => cx.total(
            (place.given + found as u64).min(total.filter(|_| keep.is_none()).unwrap_or(u64::MAX)),
        ),
        Some(total) if keep.is_none() => cx.total(total),
        _ if found < limit => cx.warn(
            "Only a part of the list was searched; more may match. Go on with `next_cursor`.",
        ),
        _ => {}
    }
    if kept.len() < found || !is_last {
        let end = if kept.len() < found {
            places[kept.len() - 1]
        } else {
            place
        };
        cx.more(Place {
            given: end.given + kept.len() as u64,
            ..end
        });
    }
    Ok(kept)
}

impl AsRef<Self> for wire::Issue {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl AsRef<wire::Issue> for wire::Pull {
    fn as_ref(&self) -> &wire::Issue {
        &self.issue
    }
}
