//! A download that knows which line it has reached.

use std::borrow::Cow;

use bytes::{Buf, Bytes};
use futures_util::{Stream, StreamExt, TryStreamExt, stream, stream::BoxStream};
use memchr::{memchr, memchr_iter, memrchr};

use super::Place;
use crate::{
    answer::mask::LogMask,
    failure::{Failure, Result},
};

/// How much of a file decides whether it is text.
const SNIFFED_BYTES: usize = 8 << 10;
/// A longer line is masked in parts.
const MAX_HELD_LINE_BYTES: usize = 64 << 10;
const KEPT_OF_LAST_LINE: usize = 16;

type Chunks = BoxStream<'static, Result<Bytes>>;

pub(crate) struct Source {
    chunks: Chunks,
    unread: Bytes,
    /// The line that the next byte belongs to.
    line: u64,
    within_line: bool,
    start_of_last_line: Vec<u8>,
    ended: bool,
}

impl Source {
    pub fn new<E: Into<Failure> + 'static>(
        chunks: impl Stream<Item = Result<Bytes, E>> + Send + 'static,
    ) -> Self {
        Self {
            chunks: without_secrets(chunks.map_err(Into::into).boxed()),
            unread: Bytes::new(),
            line: 1,
            within_line: false,
            start_of_last_line: Vec::new(),
            ended: false,
        }
    }

    /// `None` for a binary file.
    pub async fn if_text<E: Into<Failure> + 'static>(
        chunks: impl Stream<Item = Result<Bytes, E>> + Send + 'static,
    ) -> Result<Option<Self>> {
        let (chunks, is_text) = in_utf8(chunks).await?;
        Ok(is_text.then(|| Self::new(chunks)))
    }

    /// The next bytes, as far as the end of `last_line`.
    pub(super) async fn next_through(&mut self, last_line: u64) -> Result<Option<Bytes>> {
        while self.unread.is_empty() {
            let Some(chunk) = self.chunks.try_next().await? else {
                self.ended = true;
                return Ok(None);
            };
            self.unread = chunk;
        }
        let Some(lines_after_this) = last_line.checked_sub(self.line) else {
            return Ok(None);
        };
        let mut line_ends = memchr_iter(b'\n', &self.unread).count() as u64;
        let mut length = self.unread.len();
        if line_ends > lines_after_this {
            let end = memchr_iter(b'\n', &self.unread).nth(lines_after_this as usize);
            (line_ends, length) = (lines_after_this + 1, end.map_or(length, |end| end + 1));
        }
        let chunk = self.unread.split_to(length);
        self.note_last_line(&chunk);
        self.line += line_ends;
        Ok(Some(chunk))
    }

    /// Passes over all before so many bytes into `line`.
    pub(super) async fn skip_to(&mut self, line: u64, mut bytes: u64) -> Result<()> {
        while self.next_through(line.saturating_sub(1)).await?.is_some() {}
        while bytes > 0 && !self.unread.is_empty() {
            let within_line = memchr(b'\n', &self.unread).unwrap_or(self.unread.len());
            let skipped = within_line.min(usize::try_from(bytes).unwrap_or(usize::MAX));
            self.note_last_line(&self.unread.slice(..skipped));
            self.unread.advance(skipped);
            if !self.unread.is_empty() {
                break;
            }
            bytes -= skipped as u64;
            // Reads on, and takes nothing.
            self.next_through(0).await?;
        }
        Ok(())
    }

    fn note_last_line(&mut self, chunk: &[u8]) {
        let text = chunk.strip_suffix(b"\n").unwrap_or(chunk);
        let start = memrchr(b'\n', text).map(|end| end + 1);
        if start.is_some() || !self.within_line {
            self.start_of_last_line.clear();
        }
        let missing = KEPT_OF_LAST_LINE - self.start_of_last_line.len();
        (self.start_of_last_line).extend(text[start.unwrap_or(0)..].iter().take(missing));
        self.within_line = !chunk.ends_with(b"\n");
    }

    /// The line that the next byte belongs to.
    pub(super) fn line(&self) -> u64 {
        self.line
    }

    /// With one that has only begun.
    pub(super) fn lines_read(&self) -> u64 {
        self.line - u64::from(!self.within_line)
    }

    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// The first bytes of the last line read.
    pub fn last_line(&self) -> &[u8] {
        &self.start_of_last_line
    }

    /// Where what is added later begins. A line without its end is given again, whole.
    pub fn end(&self) -> Place {
        Place::From {
            line: self.line,
            byte: 0,
        }
    }
}

/// A file without its byte order mark and with UTF-16 converted, and whether it looks like text.
pub(crate) async fn in_utf8<E: Into<Failure> + 'static>(
    chunks: impl Stream<Item = Result<Bytes, E>> + Send + 'static,
) -> Result<(Chunks, bool)> {
    let mut chunks: Chunks = chunks.map_err(Into::into).fuse().boxed();
    let mut start = Vec::new();
    while start.len() < SNIFFED_BYTES
        && let Some(chunk) = chunks.try_next().await?
    {
        start.extend_from_slice(&chunk);
    }
    let start = Bytes::from(start);
    let from = |offset| {
        stream::iter([Ok(start.slice(offset..))])
            .chain(chunks)
            .boxed()
    };
    Ok(match &start[..] {
        [0xef, 0xbb, 0xbf, ..] => (from(3), true),
        [0xff, 0xfe, ..] => (from_utf16(from(2), u16::from_le_bytes), true),
        [0xfe, 0xff, ..] => (from_utf16(from(2), u16::from_be_bytes), true),
        bytes => (
            from(0),
            !is_binary(&bytes[..bytes.len().min(SNIFFED_BYTES)]),
        ),
    })
}

/// Passes all of a text through one [`LogMask`], in whole lines.
fn without_secrets(chunks: Chunks) -> Chunks {
    let (mut mask, mut held) = (LogMask::default(), Vec::new());
    let ended = chunks.map_ok(Some).chain(stream::iter([Ok(None)]));
    let parts = ended.map_ok(move |chunk: Option<Bytes>| {
        let is_last = chunk.is_none();
        let mut rest = chunk.unwrap_or_default();
        let first_end = memchr(b'\n', &rest).map(|end| end + 1);
        held.extend_from_slice(&rest.split_to(first_end.unwrap_or(rest.len())));
        let first = match first_end.is_some() || is_last || held.len() > MAX_HELD_LINE_BYTES {
            true => Bytes::from(std::mem::take(&mut held)),
            false => Bytes::new(),
        };
        let whole_lines = rest.split_to(memrchr(b'\n', &rest).map_or(0, |end| end + 1));
        held.extend_from_slice(&rest);
        stream::iter([first, whole_lines].map(|lines| match mask.lines(&lines) {
            Cow::Owned(shown) => Ok(Bytes::from(shown)),
            Cow::Borrowed(_) => Ok(lines),
        }))
    });
    parts.try_flatten().fuse().boxed()
}

/// Text in a one-byte encoding has some bytes that are not UTF-8, but far from a third.
fn is_binary(start: &[u8]) -> bool {
    let invalid: usize = start.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    start.contains(&0) || invalid * 3 > start.len()
}

fn from_utf16(chunks: Chunks, unit: fn([u8; 2]) -> u16) -> Chunks {
    let mut pending = Vec::new();
    let converted = chunks.map_ok(move |chunk| {
        pending.extend_from_slice(&chunk);
        let mut units: Vec<u16> = pending.as_chunks().0.iter().copied().map(unit).collect();
        // The first half of a pair waits for the second.
        units.pop_if(|last| (0xd800..0xdc00).contains(last));
        pending.drain(..units.len() * 2);
        Bytes::from(String::from_utf16_lossy(&units))
    });
    converted.boxed()
}
