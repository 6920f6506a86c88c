//! Cuts an answer's list or text into pages that fit.

use std::cmp::Ordering;

use serde_json::Value;

use super::{digest, size_of, start_within};
use crate::{
    context::{Context, Notes},
    cursor::Cursor,
    failure::Result,
    model::{Output, Paging},
};

/// Room for `more`, `total` and the growth of the cursor.
const PAGING_FIELDS_BYTES: usize = 600;

pub(super) struct Page {
    paging: Paging,
    /// Items that earlier pages took from the front of this list.
    skipped: usize,
    /// The keys of the items left, before anything in them is masked.
    keys: Vec<Value>,
    over_limit: bool,
    total: Option<u64>,
}

impl Page {
    /// Drops the items that earlier pages gave, and those past the limit.
    pub fn resume(
        cx: &Context<'_>,
        paging: Paging,
        answer: &mut Value,
        notes: &Notes,
    ) -> Result<Self> {
        let mut page = Self {
            paging,
            skipped: 0,
            keys: Vec::new(),
            over_limit: false,
            total: notes.total,
        };
        let Some(Value::Array(items)) = paging.field.and_then(|field| answer.get_mut(field)) else {
            return Ok(page);
        };
        if matches!(cx.tool.output, Output::Selected(_)) && !paging.upstream {
            page.total = Some(items.len() as u64);
        }
        let Cursor { skip, after, .. } = &cx.cursor;
        if let (true, Some(key)) = (paging.sort, paging.key) {
            items.sort_by(|a, b| order(&a[key], &b[key]));
        }
        page.skipped = match (paging.key, after) {
            (Some(key), Some(after)) if paging.sort => past(items, key, after, *skip),
            // New items push old ones onto the next page, so even a fresh page may begin with some.
            (Some(key), Some(after)) => match last_given(items, key, after, *skip) {
                Some(index) => index + 1,
                None if skip.is_some() => return Err(Cursor::outdated()),
                None => 0,
            },
            _ => skip.unwrap_or(0).min(items.len()),
        };
        items.drain(..page.skipped);
        page.over_limit = items.len() > cx.limit();
        items.truncate(cx.limit());
        page.keys = paging
            .key
            .map(|key| items.iter().map(|item| item[key].clone()).collect())
            .unwrap_or_default();
        Ok(page)
    }

    /// Cuts the field to the size bound, and adds `more`, `next_cursor` and `total`.
    pub fn fit(
        self,
        cx: &Context<'_>,
        answer: &mut Value,
        notes: Notes,
        whole: bool,
    ) -> Result<()> {
        let mut next = cx.cursor.clone();
        let mut cut = self.over_limit;
        if let Some((field, mut paged)) = self
            .paging
            .field
            .and_then(|field| Some((field, answer.get_mut(field)?.take())))
        {
            let taken = size_of(answer) + cx.cursor.encode().len() + PAGING_FIELDS_BYTES;
            let room = if whole {
                usize::MAX
            } else {
                cx.bound.saturating_sub(taken).max(cx.bound / 4)
            };
            match &mut paged {
                Value::Array(items) => {
                    let count = items_within(items.iter().map(size_of), room);
                    cut |= count < items.len();
                    items.truncate(count);
                    next.skip = Some(self.skipped + count);
                    next.after = count
                        .checked_sub(1)
                        .and_then(|last| self.keys.get(last).cloned())
                        .or(next.after);
                }
                Value::String(text) => cut = cut_text(text, room, &mut next)?,
                _ => {}
            }
            answer[field] = paged;
        }
        answer["more"] = (cut || (notes.next.is_some() && !notes.following)).into();
        if let (false, Some(position)) = (cut, &notes.next) {
            (next.position, next.skip) = (Some(position.clone()), None);
        }
        if cut || notes.next.is_some() {
            answer["next_cursor"] = next.encode().into();
        }
        if let Some(total) = self.total.filter(|_| self.paging.field.is_some()) {
            answer["total"] = total.into();
        }
        Ok(())
    }
}

/// The parts of one item share its key, so among them the count decides.
fn past(sorted: &[Value], key: &str, after: &Value, skip: Option<usize>) -> usize {
    let first = sorted.partition_point(|item| order(&item[key], after).is_lt());
    let end = sorted.partition_point(|item| order(&item[key], after).is_le());
    match skip {
        _ if end - first <= 1 => end,
        Some(skip) if (first..=end).contains(&skip) => skip,
        _ => first,
    }
}

/// Two items may share a key, as one commit in two materials does, so its old place is tried first.
fn last_given(items: &[Value], key: &str, after: &Value, skip: Option<usize>) -> Option<usize> {
    let old_place = skip.and_then(|skip| skip.checked_sub(1));
    (old_place.into_iter().chain(0..items.len()))
        .find(|index| items.get(*index).is_some_and(|item| item[key] == *after))
}

/// At least one, so that paging always moves on; an item too large by itself is shortened later.
pub(crate) fn items_within(sizes: impl ExactSizeIterator<Item = usize>, room: usize) -> usize {
    let (all, mut used) = (sizes.len(), 0);
    let fitting = sizes.take_while(|size| {
        used += size + 1;
        used <= room
    });
    fitting.count().max(1).min(all)
}

/// Leaves the next page of `text`, ending with a line where it can. Returns whether more remains.
fn cut_text(text: &mut String, room: usize, cursor: &mut Cursor) -> Result<bool> {
    let identity = Some(Value::from(digest(text.as_bytes())));
    let start = cursor.skip.unwrap_or(0);
    let rest = text
        .get(start..)
        .filter(|_| start == 0 || cursor.after == identity)
        .ok_or_else(Cursor::outdated)?;
    let mut page = start_within(rest, room);
    let more = page.len() < rest.len();
    if let Some(end) = page.rfind('\n').filter(|_| more) {
        page = &page[..=end];
    }
    (cursor.skip, cursor.after) = (Some(start + page.len()), identity);
    *text = page.to_owned();
    Ok(more)
}

fn order(a: &Value, b: &Value) -> Ordering {
    a.as_i64()
        .cmp(&b.as_i64())
        .then_with(|| a.as_str().cmp(&b.as_str()))
}
