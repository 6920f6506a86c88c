//! Turns what a tool returned into what its caller gets: paged, redacted and bounded.

pub(crate) mod hidden;
pub(crate) mod mask;
mod page;
pub(crate) mod restore;
pub(crate) mod secrets;
mod shorten;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, io};

use forgeline_sdk::Token;
use serde::Serialize;
use serde_json::{Value, json};

use self::mask::{MASK, masked};
pub(crate) use self::page::items_within;
use crate::{
    Caller,
    context::{Context, Notes},
    failure::{Failure, Result, clipped},
    model::Size,
};

const MAX_FAILURE_BYTES: usize = 4000;
/// Masking a shorter one would garble ordinary words.
const MIN_TOKEN_BYTES: usize = 16;

pub(crate) fn finish(cx: &Context<'_>, mut answer: Value, mut notes: Notes) -> Result<Value> {
    let whole = cx.tool.size == Size::Whole || cx.wants_whole();
    if !notes.warnings.is_empty() {
        answer["warnings"] = std::mem::take(&mut notes.warnings).into();
    }
    let page = cx
        .tool
        .paging
        .map(|paging| page::Page::resume(cx, paging, &mut answer, &notes))
        .transpose()?;
    // A previewed request is shown as it would be sent.
    let keep_nulls = cx.tool.size == Size::Whole || cx.is_dry_run();
    mask_own_tokens(cx.caller, &mut answer, cx.tool.verbatim);
    present(&mut answer, cx.tool.verbatim, keep_nulls, false);
    if let Some(page) = page {
        page.fit(cx, &mut answer, notes, whole)?;
    }
    let size = size_of(&answer);
    let paged = cx.tool.paging.and_then(|paging| paging.field);
    if size > cx.bound && (whole || !shorten::to_fit(&mut answer, cx.bound, paged)) {
        // A refusal would say that nothing was done, and invite the write again.
        if cx.scope.write_sent() {
            let note = "The write was sent; its answer is over MAX_ANSWER_CHARS.";
            return Ok(json!({ "ok": answer["ok"] != false, "truncated": note }));
        }
        return Err(Failure::refused(match cx.wants_whole() {
            true => format!(
                "This resource has {size} characters, and is given whole or not at all. Call the tool `{}`, or raise MAX_ANSWER_CHARS.",
                cx.tool.name
            ),
            false => format!(
                "The answer has {size} characters, over this server's bound of {}, and a part of it would mislead. An operator can raise MAX_ANSWER_CHARS.",
                cx.bound
            ),
        }));
    }
    Ok(answer)
}

pub(crate) fn finish_failure(mut failure: Failure) -> Failure {
    failure.message = clipped(
        &hidden::marked(&masked(&failure.message)),
        MAX_FAILURE_BYTES,
    );
    failure
}

/// GoCD's and Forgejo's tokens look like a commit's SHA, so only the caller's own can be recognised.
pub(crate) fn mask_own_tokens(caller: &Caller, value: &mut Value, verbatim: &[&str]) {
    match value {
        Value::String(text) => {
            for token in own_tokens(caller) {
                if text.contains(token) {
                    *text = text.replace(token, MASK);
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                mask_own_tokens(caller, item, verbatim);
            }
        }
        Value::Object(object) => {
            for (_, part) in
                (object.iter_mut()).filter(|(key, _)| !verbatim.contains(&key.as_str()))
            {
                mask_own_tokens(caller, part, verbatim);
            }
        }
        _ => {}
    }
}

fn own_tokens(caller: &Caller) -> impl Iterator<Item = &str> {
    let tokens = caller.tokens().map(Token::expose);
    tokens.filter(|token| token.len() >= MIN_TOKEN_BYTES)
}

/// Masks secrets, shows invisible characters and drops nulls, all through an answer.
pub(crate) fn present(
    value: &mut Value,
    verbatim: &[&str],
    keep_nulls: bool,
    within_verbatim: bool,
) {
    match value {
        Value::String(text) => {
            if !within_verbatim && let Cow::Owned(masked) = masked(text) {
                *text = masked;
            }
            if let Cow::Owned(marked) = hidden::marked(text) {
                *text = marked;
            }
        }
        Value::Array(items) => {
            secrets::mask_arguments(items);
            for item in items {
                present(item, verbatim, keep_nulls, within_verbatim);
            }
        }
        Value::Object(object) => {
            if !keep_nulls {
                object.retain(|_, value| !value.is_null());
            }
            secrets::mask_fields(object);
            for (key, value) in object {
                present(
                    value,
                    verbatim,
                    keep_nulls,
                    verbatim.contains(&key.as_str()),
                );
            }
        }
        _ => {}
    }
}

/// The bytes of a value as JSON, which are never fewer than its characters.
pub(crate) fn size_of(value: &(impl Serialize + ?Sized)) -> usize {
    struct Counter(usize);

    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(usize::MAX, |()| counter.0)
}

/// The longest start of `text` that takes at most `budget` bytes inside a JSON string.
pub(crate) fn start_within(text: &str, budget: usize) -> &str {
    let mut used = 0;
    let over = text.char_indices().find(|(_, letter)| {
        used += match letter {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            '\0'..='\x1f' => 6,
            _ => letter.len_utf8(),
        };
        used > budget
    });
    over.map_or(text, |(end, _)| &text[..end])
}

/// Twelve hex digits that tell one value from another.
pub(crate) fn digest(bytes: &[u8]) -> String {
    short_hex(ring::digest::digest(&ring::digest::SHA256, bytes))
}

pub(crate) fn short_hex(digest: ring::digest::Digest) -> String {
    digest
        .as_ref()
        .iter()
        .take(6)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
