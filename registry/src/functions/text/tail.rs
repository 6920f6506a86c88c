//! The last lines. GoCD has no range requests, so all passes by, and only the end is kept.

use std::collections::VecDeque;

use super::{
    Excerpt, Extent, Place, Source,
    show::{cost, readable, shortened},
};
use crate::failure::Result;

/// More than an answer holds, since long lines are shortened.
const LEAST_KEPT_BYTES: usize = 256 << 10;

pub(super) async fn read(
    source: &mut Source,
    last_line: u64,
    lines: u64,
    room: usize,
) -> Result<Excerpt> {
    let (kept, is_all) = keep_end(
        source,
        last_line,
        LEAST_KEPT_BYTES.max(room.saturating_mul(2)),
    )
    .await?;
    let last_line = source.lines_read();
    let wanted = lines.min(last_line);
    let mut raw: Vec<&[u8]> = (kept.strip_suffix(b"\n").unwrap_or(&kept))
        .rsplit(|byte| *byte == b'\n')
        .take(usize::try_from(wanted.saturating_add(1)).unwrap_or(usize::MAX))
        .collect();
    // The earliest line kept may lack its start. If it is the only one, its end must do.
    let lacks_start = !is_all && raw.len() == 1;
    if !is_all && !lacks_start {
        raw.pop();
    }
    raw.truncate(usize::try_from(wanted).unwrap_or(usize::MAX));

    let whole: Vec<_> = raw.iter().map(|line| readable(line)).collect();
    let fits = !lacks_start && whole.iter().map(|line| cost(line)).sum::<usize>() <= room;
    let (mut shown, mut used, mut any_shortened) = (Vec::new(), 0, false);
    for line in &whole {
        let text = match (fits, lacks_start) {
            (true, _) => line.to_string(),
            (false, true) => only_end(line, room),
            (false, false) => shortened(line, None, room).into_owned(),
        };
        used += cost(&text);
        if used > room && !shown.is_empty() {
            break;
        }
        any_shortened |= text != *line;
        shown.push(text);
    }
    shown.reverse();

    let count = shown.len() as u64;
    let before = last_line - count;
    let rest = (count < wanted).then(|| Place::Back {
        line: before,
        lines: wanted - count,
    });
    let notes = [
        (before > 0).then(|| match rest {
            Some(_) => format!("Lines 1 to {before}; `next_cursor` gives those before this part."),
            None => format!("Lines 1 to {before}; use `from_line` or `search`."),
        }),
        any_shortened.then(|| {
            "Part of each long line, marked […]; `from_line` gives lines whole.".to_owned()
        }),
    ];
    Ok(Excerpt {
        text: shown.join("\n"),
        extent: Extent {
            first_line: (count > 0).then_some(before + 1),
            last_line: (count > 0).then_some(last_line),
            left_out: notes
                .into_iter()
                .flatten()
                .reduce(|a, b| format!("{a} {b}")),
            ..Extent::default()
        },
        rest,
    })
}

/// At least the last `bytes` up to the end of `last_line`, and whether that is all there was.
async fn keep_end(source: &mut Source, last_line: u64, bytes: usize) -> Result<(Vec<u8>, bool)> {
    let (mut chunks, mut held, mut is_all) = (VecDeque::new(), 0, true);
    while let Some(chunk) = source.next_through(last_line).await? {
        held += chunk.len();
        chunks.push_back(chunk);
        while let Some(oldest) = chunks.pop_front_if(|oldest| held - oldest.len() >= bytes) {
            (held, is_all) = (held - oldest.len(), false);
        }
    }
    Ok((chunks.make_contiguous().concat(), is_all))
}

fn only_end(line: &str, room: usize) -> String {
    let mut width = room / 3;
    loop {
        let text = format!(
            "[…]{}",
            &line[line.ceil_char_boundary(line.len().saturating_sub(width))..]
        );
        if cost(&text) <= room || width < 16 {
            return text;
        }
        width /= 2;
    }
}
