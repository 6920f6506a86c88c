//! Hides credentials in text.

use std::borrow::Cow;
use std::ops::Range;

/// What stands in for a secret. GoCD uses the same.
pub const MASK: &str = "******";

/// What GitHub takes as the password when the user name is a token.
const NO_PASSWORD: &str = "x-oauth-basic";
/// People's names are shorter.
const SHORTEST_TOKEN: usize = 32;
/// How far past a space the rest of a password is looked for.
const MAX_SPACED_PASSWORD_BYTES: usize = 100;
/// How the names of a query's secret parameters end.
const SECRET_PARAMETERS: [&str; 7] = [
    "token",
    "password",
    "secret",
    "api_key",
    "apikey",
    "signature",
    "sig",
];

/// Masks the credentials of every URL in `text`: a password, a token in place of the user name,
/// and a query's `access_token` and its like.
///
/// The URL need not parse: GoCD accepts passwords with unescaped `/`, `#` and `@`.
///
/// ```
/// use forgeline_sdk::redact::url_passwords;
///
/// assert_eq!(url_passwords("from https://bob:a/b@git.test/r"), "from https://bob:******@git.test/r");
/// assert_eq!(url_passwords("ssh://git@git.test/r"), "ssh://git@git.test/r");
/// ```
pub fn url_passwords(text: &str) -> Cow<'_, str> {
    if !text.contains("://") {
        return Cow::Borrowed(text);
    }
    let text = masked(text, secrets(text)).map_or(Cow::Borrowed(text), Cow::Owned);
    masked(&text, query_secrets(&text)).map_or(text, Cow::Owned)
}

/// Whether `text` holds a URL whose credential is the mask. Saving it would destroy the real one.
pub fn has_masked_url(text: &str) -> bool {
    let mut secrets = secrets(text).chain(query_secrets(text));
    secrets.any(|secret| text[secret].ends_with(MASK))
}

/// `None` if there is nothing to mask.
fn masked(text: &str, secrets: impl Iterator<Item = Range<usize>>) -> Option<String> {
    let mut masked = String::new();
    let mut copied = 0;
    for secret in secrets.filter(|secret| &text[secret.clone()] != MASK) {
        masked.push_str(&text[copied..secret.start]);
        masked.push_str(MASK);
        copied = secret.end;
    }
    (copied > 0).then(|| masked + &text[copied..])
}

/// The place of each secret parameter's value, in order. A reference such as `$TOKEN` is no secret.
fn query_secrets(text: &str) -> impl Iterator<Item = Range<usize>> {
    let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    let urls = text.split(|c| ends_url(c) || "'\\".contains(c));
    let queries = urls.filter_map(|word| Some(word.split_once("://")?.1.split_once('?')?.1));
    let parameters = queries.flat_map(|query| query.split(['&', '?']));
    parameters.filter_map(move |parameter| {
        let (name, value) = parameter.split_once('=')?;
        let value = up_to(value, |c| c == '#').trim_end_matches([')', ',', '.', ':', ';']);
        let name = name.to_ascii_lowercase();
        let is_secret = SECRET_PARAMETERS.iter().any(|end| name.ends_with(end));
        (is_secret && !value.is_empty() && !value.starts_with(['$', '{']))
            .then(|| offset(value)..offset(value) + value.len())
    })
}

/// The place of each URL's secret, in order. Every bound is next to an ASCII character.
fn secrets(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut pieces = pieces(text);
    let mut before = pieces.next().unwrap_or_default();
    let mut start = before.len();
    pieces.filter_map(move |rest| {
        let is_whole_text = start == before.len() && before.bytes().all(is_scheme_byte);
        let is_http = ["http", "https"].iter().any(|scheme| {
            let tail = before.get(before.len().saturating_sub(scheme.len())..);
            tail.is_some_and(|tail| tail.eq_ignore_ascii_case(scheme))
        });
        let offset = start + "://".len();
        (before, start) = (rest, offset + rest.len());
        let secret = secret_in(user_info(rest, is_whole_text)?, is_http)?;
        Some(offset + secret.start..offset + secret.end)
    })
}

/// The text, split at each `://` but one that is inside a URL's credentials.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let (mut start, mut previous) = (0, 0);
    let ends = text.match_indices("://").map(|(at, _)| at);
    ends.chain([text.len()]).filter_map(move |end| {
        let since_previous = &text[previous..end];
        previous = end + "://".len();
        if start > 0 && end < text.len() && begins_credentials(since_previous) {
            return None;
        }
        Some(&text[std::mem::replace(&mut start, previous)..end])
    })
}

/// Whether this is a user's name and perhaps part of a password, and not a host with what follows it.
fn begins_credentials(rest: &str) -> bool {
    let is_name = |name: &str| {
        name.bytes()
            .all(|byte| is_scheme_byte(byte) || byte == b'_')
    };
    match rest.split_once(':') {
        Some((name, password)) => {
            is_name(name)
                && !password.starts_with(|c: char| c.is_ascii_digit())
                && !password.contains(|c| c == '@' || ends_url(c))
        }
        None => is_name(rest),
    }
}

fn ends_url(c: char) -> bool {
    c.is_whitespace() || "\"<>`".contains(c)
}

fn is_scheme_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+-.".contains(&byte)
}

/// What comes between `://` and the `@` before the host.
fn user_info(rest: &str, is_whole_text: bool) -> Option<&str> {
    let mut url = up_to(rest, ends_url);
    let first = authority(url);
    if !first.contains('@') {
        let (name, port) = first.split_once(':').filter(|_| !first.starts_with('['))?;
        let bare_port = port.trim_end_matches(|c: char| c.is_ascii_punctuation());
        let is_port = !bare_port.is_empty() && bare_port.bytes().all(|byte| byte.is_ascii_digit());
        if is_port && (name.contains('.') || !has_later_host(url)) {
            return None;
        }
        // In a value that is one URL, a space or a quote may belong to the password.
        if !port.is_empty() && !url.contains('@') {
            url = match is_whole_text {
                true => up_to(rest, |c| c == '\n'),
                false if url == first => across_spaces(rest)?,
                false => return None,
            };
        }
    }
    let has_password = first.contains(':');
    let mut found = None;
    for (at, _) in url.match_indices('@') {
        found = Some(&url[..at]);
        let after = &url[at + 1..];
        let host = up_to(after, |c| "/?#@".contains(c));
        let is_last_in_authority = !after[host.len()..].starts_with('@');
        if is_last_in_authority && (host.contains(['.', ':']) || !has_password) {
            break;
        }
    }
    found
}

/// A URL within other text whose password has spaces. A path must follow its host, which tells it
/// from an email address later in the sentence.
fn across_spaces(rest: &str) -> Option<&str> {
    let at = (rest.bytes().take(MAX_SPACED_PASSWORD_BYTES)).position(|byte| byte == b'@')?;
    let after = up_to(&rest[at..], ends_url);
    let (host, _) = after.split_once('/')?;
    let is_one_phrase = !rest[..at].contains(|c| c != ' ' && ends_url(c));
    let is_host = host.len() > 1 && !rest[..at].ends_with(' ') && !is_scp_like(host);
    (is_one_phrase && is_host).then(|| &rest[..at + after.len()])
}

/// As in `git@host:owner/name`.
fn is_scp_like(host: &str) -> bool {
    host.split_once(':')
        .is_some_and(|(_, port)| port.parse::<u16>().is_err())
}

/// Tells `bob:12/3@git.test/r`, whose password begins like a port, from `ci:8153/users/jo@mail.test`.
fn has_later_host(url: &str) -> bool {
    let host = url
        .split_once('@')
        .and_then(|(_, after)| after.split_once('/'));
    let domain = host.and_then(|(host, _)| host.rsplit_once('.'));
    domain.is_some_and(|(_, last)| last.starts_with(|c: char| c.is_ascii_alphabetic()))
}

fn authority(url: &str) -> &str {
    up_to(url, |c| "/?#".contains(c))
}

fn up_to(text: &str, ends: impl Fn(char) -> bool) -> &str {
    text.split(ends).next().unwrap_or_default()
}

fn secret_in(user_info: &str, is_http: bool) -> Option<Range<usize>> {
    let is_token = |user: &str| {
        let is_token_byte = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        user.len() >= SHORTEST_TOKEN && user.bytes().all(is_token_byte)
    };
    match user_info.split_once(':') {
        Some((user, NO_PASSWORD)) if !user.is_empty() => Some(0..user.len()),
        // GoCD's own mask hides only the password beside it.
        Some((user, password)) if is_token(user) && !password.is_empty() => {
            Some(0..user_info.len())
        }
        Some((user, password)) if !password.is_empty() => Some(user.len() + 1..user_info.len()),
        // Forges take a token in place of the user name.
        _ => {
            let user = user_info.trim_end_matches(':');
            let is_name = !user.is_empty() && !user.contains([',', ';', '\'', '|']);
            (is_name && (is_http || user == MASK)).then_some(0..user.len())
        }
    }
}
