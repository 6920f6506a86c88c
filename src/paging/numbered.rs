//! Where a Forgejo list ends.
//!
//! The server cuts the page size without saying so, and takes hidden items out after paging.
//! So neither a short page nor an empty one is the end.

use bytes::Bytes;
use http::HeaderMap;
use http::header::LINK;

/// The largest page of a server with default settings.
pub(super) const USUAL_CAP: u64 = 50;
/// Bounds the search through empty pages that have no `Link`: no server is taken to cap below this.
const LOWEST_CAP: u64 = 10;
/// Where nothing tells a list's length, it is taken to end after this many empty pages in a row.
const MOST_EMPTY_PAGES: u32 = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    /// Some lists never have one, and none has on its only page.
    Absent,
    Next,
    NoNext,
}

impl Link {
    pub(super) fn read(headers: &HeaderMap) -> Self {
        match headers.get(LINK).and_then(|link| link.to_str().ok()) {
            Some(link) if link.contains(r#"rel="next""#) => Self::Next,
            Some(_) => Self::NoNext,
            None => Self::Absent,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Total {
    Known(u64),
    /// The reply has none, as with a list that is not filtered after paging.
    Absent,
    /// The spec says that the list has no true one, although it is filtered after paging.
    Unknowable,
}

/// What one page showed.
pub(super) struct Seen {
    pub number: u64,
    pub asked: u64,
    pub length: u64,
    pub total: Total,
    pub link: Link,
}

#[derive(Default)]
pub(super) struct Progress {
    /// The real page size is at least this.
    longest_page: u64,
    last_list: Bytes,
    empty_pages_in_a_row: u32,
}

impl Progress {
    /// Some lists ignore `page`, and come whole each time.
    pub(super) fn is_repeat(&mut self, list: &Bytes, length: u64) -> bool {
        std::mem::replace(&mut self.last_list, list.clone()) == list && length > 0
    }

    pub(super) fn has_more(&mut self, page: &Seen) -> bool {
        self.longest_page = self.longest_page.max(page.length);
        self.empty_pages_in_a_row = match page.length {
            0 => self.empty_pages_in_a_row.saturating_add(1),
            _ => 0,
        };
        let page_size = match (page.link, page.length) {
            (Link::Next, _) => return true,
            (Link::NoNext, 0) => return false,
            (Link::Absent, 0) => self.longest_page.max(page.asked.clamp(1, LOWEST_CAP)),
            _ => self.longest_page,
        };
        match page.total {
            Total::Known(total) => page.number.saturating_mul(page_size) < total,
            Total::Absent => page.length > 0,
            Total::Unknowable => self.empty_pages_in_a_row < MOST_EMPTY_PAGES,
        }
    }
}
