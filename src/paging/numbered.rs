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

/// What one page showed.
pub(super) struct Seen {
    pub number: u64,
    pub asked: u64,
    pub length: u64,
    pub total: Option<u64>,
    pub link: Link,
}

#[derive(Default)]
pub(super) struct Progress {
    /// The real page size is at least this.
    longest_page: u64,
    last_list: Bytes,
}

impl Progress {
    /// Some lists ignore `page`, and come whole each time.
    pub(super) fn is_repeat(&mut self, list: &Bytes, length: u64) -> bool {
        std::mem::replace(&mut self.last_list, list.clone()) == list && length > 0
    }

    pub(super) fn has_more(&mut self, page: &Seen) -> bool {
        self.longest_page = self.longest_page.max(page.length);
        let page_size = match (page.link, page.length) {
            (Link::Next, _) => return true,
            (Link::NoNext, 0) => return false,
            (Link::Absent, 0) => self.longest_page.max(page.asked.clamp(1, LOWEST_CAP)),
            _ => self.longest_page,
        };
        match page.total {
            Some(total) => page.number.saturating_mul(page_size) < total,
            None => page.length > 0,
        }
    }
}
