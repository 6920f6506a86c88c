//! Decoding a long list while its reply arrives, so that the reply is never in memory whole.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;

/// Below this, a look at what has arrived is not worth its cost.
const LEAST_UNREAD: usize = 32 << 10;

/// Takes the leading items of one list out of a JSON reply as they arrive, and adds each `T` to a `C`.
///
/// The reply stays valid, and holds the items that were not taken: the last few, and all from one that
/// does not decode. So the whole list is [`Siphon::taken`] and then the reply's own.
/// Give it to a client's `siphoned` or a reply's `read_through`, for one request at a time.
pub struct Siphon<T, C = Vec<T>> {
    key: String,
    depth: usize,
    empty: Box<dyn Fn() -> C + Send + Sync>,
    state: Mutex<State<C>>,
    size_of_item: Option<fn(&T) -> usize>,
}

struct State<C> {
    items: C,
    /// The memory that they take.
    bytes: usize,
    search: Search,
    /// The length that the body must reach before the next look, which keeps the work linear.
    next_look: usize,
}

/// How far the search for the list has come.
#[derive(Default)]
struct Search {
    offset: usize,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    /// Then `offset` is just inside the list.
    is_found: bool,
}

/// A siphon without its type.
pub(crate) trait Drain: fmt::Debug + Send + Sync {
    /// Forgets an earlier attempt's reply.
    fn restart(&self);
    /// Gives the memory that all the items taken so far need.
    fn drain(&self, body: &mut Vec<u8>) -> usize;
}

impl<T: 'static> Siphon<T> {
    /// For the first list under `key` in an object at `depth`, where the reply itself is at 1.
    pub fn new(key: &str, depth: usize) -> Self {
        Self::filling(key, depth, Vec::new)
    }
}

impl<T, C> Siphon<T, C> {
    /// The same into any collection, such as one that keeps few of its items. Each attempt gets an `empty` one.
    pub fn filling(key: &str, depth: usize, empty: impl Fn() -> C + Send + Sync + 'static) -> Self {
        Self {
            key: format!("\"{key}\""),
            depth,
            state: Mutex::new(State::new(empty())),
            empty: Box::new(empty),
            size_of_item: None,
        }
    }

    /// Says how much memory each item keeps, for the connection's budget. Unset, it is the length of its JSON.
    #[must_use]
    pub fn sized_by(mut self, size_of_item: fn(&T) -> usize) -> Self {
        self.size_of_item = Some(size_of_item);
        self
    }

    /// The items that were taken out of the last reply.
    pub fn taken(&self) -> C {
        std::mem::replace(&mut self.lock().items, (self.empty)())
    }

    fn lock(&self) -> MutexGuard<'_, State<C>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find_list(&self, search: &mut Search, body: &[u8]) {
        while let Some(&byte) = body.get(search.offset).filter(|_| !search.is_found) {
            match byte {
                _ if search.is_escaped => search.is_escaped = false,
                b'\\' => search.is_escaped = true,
                b'"' => search.in_string = !search.in_string,
                _ if search.in_string => {}
                b'[' if search.depth == self.depth && self.ends_in_key(&body[..search.offset]) => {
                    search.is_found = true;
                }
                b'{' | b'[' => search.depth += 1,
                b'}' | b']' => search.depth = search.depth.saturating_sub(1),
                _ => {}
            }
            search.offset += 1;
        }
    }

    fn ends_in_key(&self, before: &[u8]) -> bool {
        let key = before.trim_ascii_end().strip_suffix(b":");
        let rest = key.and_then(|key| key.trim_ascii_end().strip_suffix(self.key.as_bytes()));
        rest.is_some_and(|rest| !rest.ends_with(b"\\"))
    }
}

impl<C> State<C> {
    fn new(items: C) -> Self {
        Self {
            items,
            bytes: 0,
            search: Search::default(),
            next_look: LEAST_UNREAD,
        }
    }
}

impl<T: DeserializeOwned, C: Extend<T> + Send> Drain for Siphon<T, C> {
    fn restart(&self) {
        *self.lock() = State::new((self.empty)());
    }

    fn drain(&self, body: &mut Vec<u8>) -> usize {
        let state = &mut *self.lock();
        if body.len() < state.next_look {
            return state.bytes;
        }
        self.find_list(&mut state.search, body);
        let start = state.search.offset;
        let unread = &body[start..];
        // A chunk may end inside a character.
        let text =
            str::from_utf8(unread).or_else(|error| str::from_utf8(&unread[..error.valid_up_to()]));
        let text = text.unwrap_or_default();
        let mut rest = text;
        while let Some((item, after)) = item_and_comma(rest) {
            let length = rest.len() - after.len();
            state.bytes += self.size_of_item.map_or(length, |size_of| size_of(&item));
            state.items.extend([item]);
            rest = after;
        }
        body.drain(start..start + text.len() - rest.len());
        state.next_look = body.len() + LEAST_UNREAD.max(body.len() - start);
        state.bytes
    }
}

fn item_and_comma<T: DeserializeOwned>(text: &str) -> Option<(T, &str)> {
    let mut items = serde_json::Deserializer::from_str(text).into_iter();
    let item = items.next()?.ok()?;
    let after = text[items.byte_offset()..].trim_ascii_start();
    Some((item, after.strip_prefix(',')?))
}

impl<T, C> fmt::Debug for Siphon<T, C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Siphon({})", self.key)
    }
}
