//! Lines from a place on. The pages, joined, are the text: a long line is split, never shortened.

use memchr::{memchr_iter, memrchr};

use super::{
    Excerpt, Extent, Place, Source,
    show::{cost, outside_secret, outside_url_and_code, readable},
};
use crate::{answer::mask::MAX_SECRET_BYTES, failure::Result};

pub(super) async fn read(
    source: &mut Source,
    line: u64,
    byte: u64,
    last_line: u64,
    room: usize,
) -> Result<Excerpt> {
    source.skip_to(line, byte).await?;
    let mut raw = Vec::new();
    while raw.len() <= room.saturating_add(MAX_SECRET_BYTES)
        && let Some(chunk) = source.next_through(last_line).await?
    {
        raw.extend_from_slice(&chunk);
    }
    let mut end = if raw.len() > room {
        cut(&raw, room)
    } else {
        raw.len()
    };
    let text = loop {
        let text = readable(&raw[..end]);
        match cost(&text) {
            size if size <= room || end <= 4 => break text.into_owned(),
            size => {
                end = cut(
                    &raw,
                    (end as u128 * room as u128 / size as u128).max(4) as usize,
                )
            }
        }
    };

    let given = &raw[..end];
    let next_line = line.saturating_add(memchr_iter(b'\n', given).count() as u64);
    let next_byte = match memrchr(b'\n', given) {
        Some(line_end) => (end - line_end - 1) as u64,
        None => byte.saturating_add(end as u64),
    };
    let rest = (end < raw.len()).then_some(Place::From {
        line: next_line,
        byte: next_byte,
    });
    let within = if next_byte > 0 { "within " } else { "" };
    Ok(Excerpt {
        text,
        extent: Extent {
            first_line: (end > 0).then_some(line),
            last_line: (end > 0).then(|| next_line - u64::from(next_byte == 0)),
            left_out: rest.map(|_| {
                format!("All from {within}line {next_line} on; `next_cursor` goes on there, and `tail_lines` gives the end.")
            }),
            ..Extent::default()
        },
        rest,
    })
}

/// The best place to end a page of at most `most` bytes, which is less than all of `raw`: after a
/// line, else where no URL goes on, else between characters.
fn cut(raw: &[u8], most: usize) -> usize {
    let (page, half) = (&raw[..most], most / 2);
    let after_line = memrchr(b'\n', page).map(|at| at + 1);
    let after_word = || {
        let at = page[half..]
            .iter()
            .rposition(|byte| b" \t\"<>`".contains(byte))?;
        Some(outside_secret(raw, half + at + 1))
    };
    let between_characters =
        || (most.saturating_sub(3).max(1)..=most).rfind(|at| raw[*at] & 0xc0 != 0x80);
    after_line
        .or_else(after_word)
        .unwrap_or_else(|| outside_url_and_code(raw, between_characters().unwrap_or(most)))
}
