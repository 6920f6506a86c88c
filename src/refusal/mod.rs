//! Turns a reply that is no success into an error that says the cause and the fix.

mod forgejo;
mod gocd;
mod reasons;
mod scrub;

use std::time::Duration;

use url::{Position, Url};

use reasons::Reasons;
pub(crate) use scrub::Scrubber;

use crate::{Error, ErrorKind, FieldError, Operation, Service};

const LONGEST_MESSAGE: usize = 1_200;
const LONGEST_PHRASE: usize = 400;
const MOST_FIELDS_KEPT: usize = 200;
/// The room for field errors in an error's text. `Error::field_errors` has the rest.
const FIELD_ROOM: usize = 3_000;

pub(crate) struct Refusal<'a> {
    pub operation: &'static Operation,
    pub status: u16,
    pub url: &'a Url,
    pub location: Option<Url>,
    pub is_web_page: bool,
    pub body: &'a [u8],
    pub has_token: bool,
    pub retry_after: Option<Duration>,
}

/// What a refusal means: "{service} {cause} (status): {the server's reasons} {fix}".
struct Verdict {
    kind: ErrorKind,
    cause: String,
    fix: String,
    shows_message: bool,
}

impl Verdict {
    fn new(kind: ErrorKind, cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            kind,
            cause: cause.into(),
            fix: fix.into(),
            shows_message: true,
        }
    }

    /// For where the server's own words would mislead.
    fn without_message(self) -> Self {
        Self {
            shows_message: false,
            ..self
        }
    }
}

impl Refusal<'_> {
    pub(crate) fn into_error(self, scrubber: &Scrubber) -> Error {
        let reasons = if self.is_web_page {
            Reasons::default()
        } else {
            Reasons::read(self.body)
        };
        let particular = match self.operation.service {
            Service::Gocd => gocd::verdict(&self, &reasons),
            Service::Forgejo => forgejo::verdict(&self, &reasons),
        };
        let verdict = particular.unwrap_or_else(|| self.verdict_by_status());

        let phrase = |text: &str| scrubber.scrub(text, LONGEST_PHRASE);
        let message = reasons
            .message
            .map(|message| scrubber.scrub(&message, LONGEST_MESSAGE));
        let fields: Vec<_> = (reasons.fields.iter().take(MOST_FIELDS_KEPT))
            .map(|field| FieldError {
                path: phrase(&field.path),
                message: phrase(&field.message),
            })
            .collect();

        let service = self.operation.service;
        let mut text = format!("{service} {} ({})", phrase(&verdict.cause), self.status);
        if let Some(message) = message.as_ref().filter(|_| verdict.shows_message) {
            text = format!("{text}: {message}");
        }
        add_sentence(&mut text, &list_fields(&fields, reasons.fields.len()));
        add_sentence(&mut text, &phrase(&verdict.fix));
        let moved_to = (self.location.as_ref())
            .filter(|url| verdict.kind == ErrorKind::Redirect && url.origin() == self.url.origin());
        Error::new(verdict.kind, text)
            .with_moved_to(moved_to.map(|url| phrase(url.path())))
            .during(self.operation)
            .with_status(self.status)
            .with_reasons(message, fields)
            .with_retry_after(self.retry_after)
    }

    fn verdict_by_status(&self) -> Verdict {
        use ErrorKind::*;
        let id = self.operation.id;
        let is_write = self.operation.is_write();
        let later = match self.retry_after {
            Some(wait) => format!("Try again in {} s.", wait.as_secs().max(1)),
            None => "Try again later.".to_owned(),
        };
        match self.status {
            304 => Verdict::new(Refused, "has nothing newer than the ETag sent", ""),
            300..400 => self.redirect(),
            400 | 422 => Verdict::new(Invalid, format!("rejected {id} as invalid"), ""),
            401 if self.has_token => Verdict::new(
                Unauthorized,
                "did not accept the token",
                "Check that it is whole and not revoked, or create a new one.",
            ),
            401 => Verdict::new(
                Unauthorized,
                format!("needs a token for {id}"),
                "None was sent.",
            ),
            403 => Verdict::new(
                Forbidden,
                format!("does not let this user call {id}"),
                "Ask an administrator for access.",
            ),
            404 | 410 => self.not_found("Check the names and numbers."),
            409 | 412 => Verdict::new(Conflict, format!("cannot do {id} in the present state"), ""),
            413 => Verdict::new(
                Refused,
                format!("or its proxy found the request for {id} too large"),
                "Send less.",
            ),
            429 => Verdict::new(RateLimited, "is getting too many requests", later),
            502 | 504 if is_write => Verdict::new(
                OutcomeUnknown,
                format!("gave its proxy no answer to {id}"),
                "The outcome is unknown. The change may have been applied: check before sending it again.",
            ),
            502..=504 => Verdict::new(Unavailable, "is unavailable", later),
            500.. if is_write => Verdict::new(
                Server,
                format!("failed during {id}"),
                "Part of the change may have been applied: check before sending it again.",
            ),
            500.. => Verdict::new(
                Server,
                format!("failed during {id}"),
                "Its log has the cause.",
            ),
            _ => Verdict::new(Refused, format!("refused {id}"), ""),
        }
    }

    fn not_found(&self, fix: &str) -> Verdict {
        Verdict::new(
            ErrorKind::NotFound,
            format!("found nothing at {}", self.url.path()),
            fix,
        )
    }

    fn redirect(&self) -> Verdict {
        // The query is left out, since a login service puts codes there.
        let place = self
            .location
            .as_ref()
            .map_or("an unnamed address", |url| &url[..Position::AfterPath]);
        let fix = match &self.location {
            Some(url) if url.path().ends_with("/login") => {
                "That is a login page: the token is missing or was not accepted, or the base URL is that of a page."
            }
            Some(url)
                if url.origin() == self.url.origin()
                    && self.operation.service == Service::Forgejo =>
            {
                "Redirects are not followed. If the repository or its owner was renamed, use the new name."
            }
            _ => "Redirects are not followed. If the server has moved, change the base URL.",
        };
        Verdict::new(
            ErrorKind::Redirect,
            format!("redirected {} to {place}", self.operation.id),
            fix,
        )
        .without_message()
    }
}

fn list_fields(fields: &[FieldError], total: usize) -> String {
    let mut room = FIELD_ROOM;
    let mut shown: Vec<_> = (fields.iter())
        .map(|field| format!("{}: {}", field.path, field.message.trim_end_matches('.')))
        .map_while(|line| {
            room = room.checked_sub(line.len())?;
            Some(line)
        })
        .collect();
    if shown.len() < total {
        shown.push(format!("and {} more", total - shown.len()));
    }
    shown.join("; ")
}

/// Adds `sentence`, which may be empty, and leaves the text ending as a sentence does.
fn add_sentence(text: &mut String, sentence: &str) {
    if !sentence.is_empty() {
        add_sentence(text, "");
        text.push(' ');
        text.push_str(sentence);
    }
    if !text.ends_with(['.', '!', '?', '…']) {
        text.push('.');
    }
}
