//! The last resort for an answer over the bound: cut its largest parts, and say which.

use std::cmp::Reverse;

use indexmap::IndexMap;
use serde_json::Value;

use super::{size_of, start_within};
use crate::failure::clipped;

const NAMED_PARTS_BYTES: usize = 320;
const MAX_CUTS: usize = 500;
/// Keeps an id, a SHA or an ETag whole.
const LEAST_TEXT_BYTES: usize = 80;

/// Each path that was cut, with how long it was, how long it is, and the unit.
type Cuts = IndexMap<String, (usize, usize, &'static str)>;

/// Returns whether the answer now fits. `paged` is the field that its cursor goes on from.
pub(super) fn to_fit(answer: &mut Value, bound: usize, paged: Option<&str>) -> bool {
    // The cursor is past all of the page, so what is cut from it would be on no page. A lone item
    // stays, with its own parts cut.
    let page = paged.and_then(|field| {
        let page = answer.get_mut(field)?;
        let is_lone = page.as_array().is_some_and(|items| items.len() == 1);
        (!is_lone).then(|| (field, std::mem::replace(page, 0.into())))
    });
    let page_size = page.as_ref().map_or(0, |(_, page)| size_of(page));
    let fits = cut_down(answer, bound.saturating_sub(page_size));
    if let Some((field, page)) = page {
        answer[field] = page;
    }
    fits
}

fn cut_down(answer: &mut Value, bound: usize) -> bool {
    let mut cuts = Cuts::new();
    for _ in 0..MAX_CUTS {
        let excess = size_of(answer).saturating_sub(bound);
        if excess == 0 {
            return true;
        }
        if !cut_largest(answer, "", excess, &mut cuts) {
            break;
        }
        answer["truncated"] = note(&cuts).into();
    }
    false
}

fn note(cuts: &Cuts) -> String {
    let parts: Vec<String> = cuts
        .iter()
        .map(|(path, (was, is, unit))| {
            let path = path.trim_start_matches('.');
            format!("{path} (first {is} of {was} {unit})")
        })
        .collect();
    format!(
        "Cut to fit: {}. Never write a cut text back. For the rest, ask for that part alone, or have MAX_ANSWER_CHARS raised.",
        clipped(&parts.join(", "), NAMED_PARTS_BYTES)
    )
}

/// Takes at most half of one part at a time, so that the loss is shared among the large ones.
/// Returns whether there was anything left to cut.
fn cut_largest(value: &mut Value, path: &str, excess: usize, cuts: &mut Cuts) -> bool {
    let size = size_of(value);
    let keep = size.saturating_sub(excess).max(size / 2);
    let (was, is, unit) = match value {
        Value::Object(object) => {
            let mut parts: Vec<_> = object
                .iter_mut()
                .filter(|(key, _)| !matches!(key.as_str(), "next_cursor" | "truncated"))
                .collect();
            parts.sort_by_cached_key(|(_, part)| Reverse(size_of(part)));
            return parts
                .into_iter()
                .any(|(key, part)| cut_largest(part, &format!("{path}.{key}"), excess, cuts));
        }
        Value::Array(items) => {
            let sizes: Vec<usize> = items.iter().map(size_of).collect();
            let largest = sizes.iter().enumerate().max_by_key(|(_, size)| **size);
            if let Some((index, _)) = largest.filter(|(_, largest)| *largest * 4 > size)
                && cut_largest(&mut items[index], &format!("{path}[{index}]"), excess, cuts)
            {
                return true;
            }
            if items.len() < 2 {
                return false;
            }
            let mut used = 0;
            let count = sizes.iter().take_while(|size| {
                used += **size + 1;
                used <= keep
            });
            items.truncate(count.count().clamp(1, sizes.len() - 1));
            (sizes.len(), items.len(), "items")
        }
        Value::String(text) => {
            let start = start_within(text, keep.saturating_sub(8).max(LEAST_TEXT_BYTES));
            if start.len() + '…'.len_utf8() >= text.len() {
                return false;
            }
            let (was, is) = (text.chars().count(), start.chars().count());
            *text = format!("{start}…");
            (was, is, "characters")
        }
        _ => return false,
    };
    cuts.entry(path.to_owned()).or_insert((was, is, unit)).1 = is;
    true
}
