//! Lists that come in pages.

mod numbered;

use std::collections::HashMap;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::reply::decode;
use crate::runtime::{Body, Call, Expect, Request, Session};
use crate::{Error, Paging};

/// The largest page that GoCD gives.
const GOCD_PAGE_SIZE: u64 = 100;

/// Every item of a paged list. A page is fetched only when its first item is wanted.
pub struct Items<T>(BoxStream<'static, Result<T, Error>>);

impl<T> Items<T> {
    /// Fetches every page.
    pub async fn all(self) -> Result<Vec<T>, Error> {
        self.try_collect().await
    }
}

impl<T: 'static> Items<T> {
    /// The first `count` items. No page beyond them is fetched.
    pub fn take(self, count: usize) -> Self {
        Self(self.0.take(count).boxed())
    }
}

impl<T> Stream for Items<T> {
    type Item = Result<T, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(context)
    }
}

impl<T> fmt::Debug for Items<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Items").finish_non_exhaustive()
    }
}

/// The `after` cursor in the `_links.next.href` of a GoCD history.
///
/// The link itself is never followed: behind a proxy it can name another host.
///
/// ```
/// let href = "https://ci.test/go/api/pipelines/build/history?after=41";
/// assert_eq!(forgeline_sdk::after_cursor(href), Some(41));
/// ```
pub fn after_cursor(href: &str) -> Option<i64> {
    let (_, query) = href.split_once('?')?;
    let (_, cursor) =
        url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "after")?;
    // GoCD takes 0 as no cursor, which would start the list again.
    cursor.parse().ok().filter(|&cursor| cursor > 0)
}

impl Session {
    pub(crate) fn items<T: DeserializeOwned + Send + 'static>(
        &self,
        request: Result<Request, Error>,
    ) -> Items<T> {
        let pages = stream::try_unfold(Pager::new(self, request), |pager| async {
            let mut pager = pager?;
            let Some(list) = pager.next_list().await? else {
                return Ok::<_, Error>(None);
            };
            let items: Vec<T> = decode(&list).map_err(|problem| pager.bad_page(&problem))?;
            Ok(Some((stream::iter(items).map(Ok), Ok(pager))))
        });
        Items(pages.try_flatten().boxed())
    }
}

struct Pager {
    session: Session,
    /// The request for the next page.
    request: Request,
    paging: Paging,
    progress: numbered::Progress,
    is_done: bool,
}

impl Pager {
    fn new(session: &Session, request: Result<Request, Error>) -> Result<Self, Error> {
        let request = request?;
        let refuse = |reason| Error::invalid_request(request.operation, reason);
        let paging = request
            .operation
            .paging
            .ok_or_else(|| refuse("it is not paged"))?;
        if matches!(paging, Paging::Cursor { .. })
            && request.query.iter().any(|(name, _)| *name == "before")
        {
            return Err(refuse(
                "a stream runs from newer to older, so it takes `after` but not `before`",
            ));
        }
        let mut pager = Self {
            session: session.clone(),
            request,
            paging,
            progress: numbered::Progress::default(),
            is_done: false,
        };
        if let Paging::Page { size, .. } = paging {
            // Without `page`, some lists ignore `limit`.
            pager.set_default("page", 1);
            // A tree's `per_page` starts at its cap, which is far higher.
            if size == "limit" {
                pager.set_default(size, numbered::USUAL_CAP);
            }
        } else {
            pager.set_default("page_size", GOCD_PAGE_SIZE);
        }
        Ok(pager)
    }

    /// The JSON list of the next page, which may be empty without being the last.
    async fn next_list(&mut self) -> Result<Option<Bytes>, Error> {
        if self.is_done {
            return Ok(None);
        }
        let reply = self.session.send::<Value>(self.copy_request()).await?;
        let (total, link) = (reply.total_count(), numbered::Link::read(reply.headers()));
        let body = reply.bytes().await?;
        let (Paging::Cursor { items } | Paging::Offset { items } | Paging::Page { items, .. }) =
            self.paging;
        let page = Page::read(&body, items).map_err(|problem| self.bad_page(&problem))?;

        let next = match self.paging {
            Paging::Cursor { .. } => self.next_cursor(&page)?.map(|cursor| ("after", cursor)),
            Paging::Offset { .. } => {
                let offset = self
                    .number("offset")
                    .unwrap_or(0)
                    .saturating_add(page.length);
                let total = page.field("pagination")["total"].as_u64();
                (page.length > 0 && total.is_none_or(|total| offset < total))
                    .then_some(("offset", offset))
            }
            Paging::Page {
                size, has_total, ..
            } => {
                if self.progress.is_repeat(&page.list, page.length) {
                    return match total {
                        Some(total) if total > page.length => {
                            Err(self.bad_page("the same page came twice"))
                        }
                        _ => Ok(None),
                    };
                }
                let number = self.number("page").unwrap_or(1).max(1);
                let seen = numbered::Seen {
                    number,
                    asked: self.number(size).unwrap_or(1),
                    length: page.length,
                    total: match total {
                        _ if !has_total => numbered::Total::Unknowable,
                        Some(total) => numbered::Total::Known(total),
                        None => numbered::Total::Absent,
                    },
                    link,
                };
                self.progress
                    .has_more(&seen)
                    .then_some(("page", number.saturating_add(1)))
            }
        };
        match next {
            Some((name, value)) => self.set(name, value),
            None => self.is_done = true,
        }
        Ok(Some(page.list))
    }

    fn next_cursor(&self, page: &Page) -> Result<Option<u64>, Error> {
        let links = page.field("_links");
        let Some(href) = links["next"]["href"].as_str() else {
            return Ok(None);
        };
        let cursor = after_cursor(href).map(i64::unsigned_abs);
        if cursor.is_none() || cursor == self.number("after") {
            return Err(self.bad_page("its link to the next page leads no further"));
        }
        Ok(cursor)
    }

    fn copy_request(&self) -> Request {
        Request {
            operation: self.request.operation,
            path: self.request.path.clone(),
            query: self.request.query.clone(),
            headers: self.request.headers.clone(),
            body: Body::None,
        }
    }

    fn number(&self, name: &str) -> Option<u64> {
        let (_, value) = self.request.query.iter().find(|(each, _)| *each == name)?;
        value.parse().ok()
    }

    fn set(&mut self, name: &'static str, value: u64) {
        self.request.query.retain(|(each, _)| *each != name);
        self.request.query.push((name, value.to_string()));
    }

    fn set_default(&mut self, name: &'static str, value: u64) {
        if self.request.query.iter().all(|(each, _)| *each != name) {
            self.set(name, value);
        }
    }

    fn bad_page(&self, problem: &str) -> Error {
        let call = Call::new(&self.session, self.request.operation, Expect::Json);
        call.bad_reply(
            200,
            &format!("a page of the list cannot be used: {problem}."),
        )
    }
}

struct Page<'a> {
    list: Bytes,
    length: u64,
    fields: HashMap<String, &'a RawValue>,
}

impl<'a> Page<'a> {
    fn read(body: &'a Bytes, key: &str) -> Result<Self, String> {
        let (list, fields) = if key.is_empty() {
            (body.clone(), HashMap::new())
        } else {
            let fields: HashMap<String, &RawValue> =
                serde_json::from_slice(body).unwrap_or_default();
            let list = fields
                .get(key)
                .ok_or_else(|| format!("it has no `{key}`"))?;
            (body.slice_ref(list.get().as_bytes()), fields)
        };
        let length = decode::<Vec<serde::de::IgnoredAny>>(&list)?.len() as u64;
        Ok(Self {
            list,
            length,
            fields,
        })
    }

    fn field(&self, key: &str) -> Value {
        let field = self
            .fields
            .get(key)
            .and_then(|raw| serde_json::from_str(raw.get()).ok());
        field.unwrap_or_default()
    }
}
