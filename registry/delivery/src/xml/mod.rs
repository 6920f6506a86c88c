//! Reads XML while it arrives, in bounded memory.
//!
//! The usual parsers hold each text whole, and one test's output can be most of a report. This one keeps
//! the start of a long text or value. It checks that elements nest and end, and takes no DTD.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3};

const MAX_TEXT_BYTES: usize = 64 << 10;
const MAX_VALUE_BYTES: usize = 16 << 10;
const MAX_TAG_BYTES: usize = 128 << 10;
const MAX_NAME_BYTES: usize = 1 << 10;
const MAX_DEPTH: usize = 256;
const COMMENT: &[u8] = b"!--";
const CDATA: &[u8] = b"![CDATA[";

pub enum Event<'a> {
    Open(Tag<'a>),
    Text(Text<'a>),
    Close,
}

/// What stands between `<` and `>`.
#[derive(Clone)]
pub struct Tag<'a>(Cow<'a, str>);

#[derive(Clone)]
pub struct Text<'a> {
    written: Cow<'a, [u8]>,
    is_cdata: bool,
}

#[derive(Default)]
pub struct Parser {
    state: State,
    /// The tag or text so far.
    token: Vec<u8>,
    open: Vec<String>,
    has_root: bool,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Text,
    /// Just after `<`, where the kind of markup is not yet known.
    Markup,
    Tag,
    Value {
        quote: u8,
        start: usize,
    },
    /// In a comment, instruction or CDATA, which ends with `needed` times `mark` and then `>`.
    Section {
        mark: u8,
        needed: usize,
        seen: usize,
    },
}

impl Parser {
    pub fn push(
        &mut self,
        mut bytes: &[u8],
        hear: &mut impl FnMut(Event<'_>),
    ) -> Result<(), String> {
        while let [first, ..] = *bytes {
            let used = match self.state {
                State::Text => self.in_text(bytes, hear),
                State::Markup => self.in_markup(first)?,
                State::Tag => self.in_tag(bytes, hear)?,
                State::Value { quote, start } => self.in_value(bytes, quote, start)?,
                State::Section { mark, needed, seen } => {
                    self.in_section(bytes, mark, needed, seen, hear)
                }
            };
            bytes = &bytes[used..];
        }
        Ok(())
    }

    pub fn finish(self) -> Result<(), String> {
        match (self.open.last(), self.state) {
            (Some(name), _) => Err(format!("it ends inside `{name}`")),
            (None, State::Text) if self.has_root => Ok(()),
            (None, State::Text) => Err("it has no element".to_owned()),
            (None, _) => Err("it ends inside a tag".to_owned()),
        }
    }

    fn keep(&mut self, bytes: &[u8], limit: usize) {
        let room = limit.saturating_sub(self.token.len());
        self.token
            .extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    fn in_text(&mut self, bytes: &[u8], hear: &mut impl FnMut(Event<'_>)) -> usize {
        let end = memchr(b'<', bytes);
        self.keep(&bytes[..end.unwrap_or(bytes.len())], MAX_TEXT_BYTES);
        let Some(end) = end else { return bytes.len() };
        self.end_text(false, hear);
        self.state = State::Markup;
        end + 1
    }

    fn end_text(&mut self, is_cdata: bool, hear: &mut impl FnMut(Event<'_>)) {
        if !self.token.is_empty() && !self.open.is_empty() {
            let written = Cow::from(&self.token);
            hear(Event::Text(Text { written, is_cdata }));
        }
        self.token.clear();
    }

    fn in_markup(&mut self, byte: u8) -> Result<usize, String> {
        if self.token.is_empty() && !matches!(byte, b'!' | b'?') {
            self.state = State::Tag;
            return Ok(0);
        }
        self.token.push(byte);
        let (mark, needed) = match &self.token[..] {
            b"?" => (b'?', 1),
            COMMENT => (b'-', 2),
            CDATA => (b']', 2),
            begun if COMMENT.starts_with(begun) || CDATA.starts_with(begun) => return Ok(1),
            _ => return Err("it has a DTD".to_owned()),
        };
        self.token.clear();
        self.state = State::Section {
            mark,
            needed,
            seen: 0,
        };
        Ok(1)
    }

    fn in_section(
        &mut self,
        bytes: &[u8],
        mark: u8,
        needed: usize,
        seen: usize,
        hear: &mut impl FnMut(Event<'_>),
    ) -> usize {
        let is_cdata = mark == b']';
        if bytes[0] == b'>' && seen >= needed {
            let length = self.token.len().saturating_sub(needed);
            self.token.truncate(if is_cdata { length } else { 0 });
            self.end_text(true, hear);
            self.state = State::Text;
            return 1;
        }
        let (used, seen) = match memchr(mark, bytes) {
            Some(0) => (1, seen + 1),
            next => (next.unwrap_or(bytes.len()), 0),
        };
        self.keep(&bytes[..used], MAX_TEXT_BYTES);
        self.state = State::Section { mark, needed, seen };
        used
    }

    fn in_tag(&mut self, bytes: &[u8], hear: &mut impl FnMut(Event<'_>)) -> Result<usize, String> {
        let end = memchr3(b'>', b'"', b'\'', bytes);
        self.keep(&bytes[..end.unwrap_or(bytes.len())], MAX_TAG_BYTES);
        if self.token.len() >= MAX_TAG_BYTES {
            return Err(format!("it has a tag of over {} KiB", MAX_TAG_BYTES >> 10));
        }
        let Some(end) = end else {
            return Ok(bytes.len());
        };
        if let quote @ (b'"' | b'\'') = bytes[end] {
            self.token.push(quote);
            let start = self.token.len();
            self.state = State::Value { quote, start };
        } else {
            self.end_tag(hear)?;
            self.token.clear();
            self.state = State::Text;
        }
        Ok(end + 1)
    }

    fn in_value(&mut self, bytes: &[u8], quote: u8, start: usize) -> Result<usize, String> {
        let end = memchr2(quote, b'<', bytes);
        self.keep(
            &bytes[..end.unwrap_or(bytes.len())],
            start + MAX_VALUE_BYTES,
        );
        let Some(end) = end else {
            return Ok(bytes.len());
        };
        if bytes[end] != quote {
            return Err("a `<` stands in an attribute's value".to_owned());
        }
        self.token.push(quote);
        self.state = State::Tag;
        Ok(end + 1)
    }

    fn end_tag(&mut self, hear: &mut impl FnMut(Event<'_>)) -> Result<(), String> {
        let written = String::from_utf8_lossy(&self.token);
        if let Some(name) = written.strip_prefix('/') {
            return match self.open.pop() {
                Some(open) if open == name.trim_ascii_end() => {
                    hear(Event::Close);
                    Ok(())
                }
                Some(open) => Err(format!("`{open}` is closed by another name")),
                None => Err("it closes an element that is not open".to_owned()),
            };
        }
        let tag = Tag(Cow::from(&*written));
        let name = tag.qualified_name();
        let starts_well = name.starts_with(|first: char| first.is_alphabetic() || first == '_');
        if !starts_well || name.len() > MAX_NAME_BYTES || written.contains('<') {
            return Err("a `<` starts no tag".to_owned());
        }
        if self.open.len() == MAX_DEPTH {
            return Err(format!("it nests deeper than {MAX_DEPTH} levels"));
        }
        self.has_root = true;
        hear(Event::Open(tag.clone()));
        match written.ends_with('/') {
            true => hear(Event::Close),
            false => self.open.push(name.to_owned()),
        }
        Ok(())
    }
}

impl Tag<'_> {
    /// Without its namespace's prefix.
    pub fn name(&self) -> &str {
        let name = self.qualified_name();
        name.rsplit(':').next().unwrap_or(name)
    }

    fn qualified_name(&self) -> &str {
        let end = (self.0.bytes()).position(|byte| byte == b'/' || byte.is_ascii_whitespace());
        &self.0[..end.unwrap_or(self.0.len())]
    }

    pub fn attribute(&self, wanted: &str) -> Option<Cow<'_, str>> {
        let mut rest = &self.0[self.qualified_name().len()..];
        loop {
            let (name, after) = rest.split_once('=')?;
            let after = after.trim_ascii_start();
            let quote = after.chars().next().filter(|it| matches!(it, '"' | '\''))?;
            let (value, after) = after[1..].split_once(quote)?;
            if name.trim_ascii() == wanted {
                return Some(match value.contains(['&', '\t', '\r', '\n']) {
                    true => unescaped(&value.replace("\r\n", " ").replace(['\t', '\r', '\n'], " "))
                        .into(),
                    false => value.into(),
                });
            }
            rest = after;
        }
    }

    pub fn written_bytes(&self) -> usize {
        self.0.len()
    }

    pub fn into_owned(self) -> Tag<'static> {
        Tag(self.0.into_owned().into())
    }
}

impl Text<'_> {
    pub fn decoded(&self) -> String {
        let text = String::from_utf8_lossy(&self.written);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        if self.is_cdata {
            text
        } else {
            unescaped(&text)
        }
    }

    pub fn written_bytes(&self) -> usize {
        self.written.len()
    }

    pub fn into_owned(self) -> Text<'static> {
        Text {
            written: self.written.into_owned().into(),
            is_cdata: self.is_cdata,
        }
    }
}

/// A reference that XML does not know stays as it is written.
fn unescaped(text: &str) -> String {
    let mut parts = text.split('&');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let known = (part.split_once(';')).and_then(|(name, rest)| Some((referenced(name)?, rest)));
        let (letter, rest) = known.unwrap_or(('&', part));
        plain.push(letter);
        plain.push_str(rest);
    }
    plain
}

fn referenced(name: &str) -> Option<char> {
    match name {
        "lt" => Some('<'),
        "gt" => Some('>'),
        "amp" => Some('&'),
        "quot" => Some('"'),
        "apos" => Some('\''),
        _ => char::from_u32(match name.strip_prefix("#x") {
            Some(hex) => u32::from_str_radix(hex, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        }),
    }
}

#[cfg(test)]
mod tests;
