//! The last resort for an answer over the bound: cut its largest parts, and say which.

use indexmap::IndexMap;
use serde_json::Value;

use super::{size_of, start_within};
use crate::failure::clipped;

const NOTE_BYTES: usize = 480;
const MAX_CUTS: usize = 500;

/// Each path that was cut, with how long it was, how long it is, and the unit.
type Cuts = IndexMap<String, (usize, usize, &'static str)>;

/// Returns whether the answer now fits.
pub(super) fn to_fit(answer: &mut Value, bound: usize) -> bool {
    let mut cuts = Cuts::new();
    for _ in 0..MAX_CUTS {
        let excess = (size_of(answer) + NOTE_BYTES).saturating_sub(bound);
        if excess == 0 {
            let parts: Vec<String> = cuts
                .iter()
                .map(|(path, (was, is, unit))| {
                    format!(
                        "{} (first {is} of {was} {unit})",
                        path.trim_start_matches('.')
                    )
                })
                .collect();
            let parts = clipped(&parts.join(", "), NOTE_BYTES - 160);
            answer["truncated"] = format!("Cut to fit: {parts}. For the rest, ask for that part alone, or have MAX_ANSWER_CHARS raised.").into();
            return true;
        }
        cut_largest(answer, String::new(), excess, &mut cuts);
    }
    false
}

/// Takes at most half of one part at a time, so that the loss is shared among the large ones.
fn cut_largest(value: &mut Value, path: String, excess: usize, cuts: &mut Cuts) {
    let size = size_of(value);
    let keep = size.saturating_sub(excess).max(size / 2);
    let (was, is, unit) = match value {
        Value::Object(object) => {
            let parts = object
                .iter_mut()
                .filter(|(key, _)| !matches!(key.as_str(), "next_cursor"));
            if let Some((key, part)) = parts.max_by_key(|(_, part)| size_of(part)) {
                cut_largest(part, format!("{path}.{key}"), excess, cuts);
            }
            return;
        }
        Value::Array(items) => {
            let sizes: Vec<usize> = items.iter().map(size_of).collect();
            let Some((index, largest)) = sizes.iter().enumerate().max_by_key(|(_, size)| **size)
            else {
                return;
            };
            if largest * 4 > size || items.len() == 1 {
                return cut_largest(&mut items[index], format!("{path}[{index}]"), excess, cuts);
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
            let (was, start) = (
                text.chars().count(),
                start_within(text, keep.saturating_sub(8)),
            );
            let is = start.chars().count();
            *text = format!("{start}…");
            (was, is, "characters")
        }
        _ => return,
    };
    cuts.entry(path).or_insert((was, is, unit)).1 = is;
}
