//! Why a call gave no answer.

use forgeline_sdk::{Effect, ErrorKind};

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The call itself is wrong.
    Usage,
    /// This server or the upstream would not do it.
    Refused,
    NotFound,
    /// The upstream is down, or its reply made no sense.
    Unavailable,
    Internal,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    upstream: Option<ErrorKind>,
    from_read: bool,
    /// The call needs a person's yes, and the client could not ask for one.
    pub(crate) lacks_elicitation: bool,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            upstream: None,
            from_read: false,
            lacks_elicitation: false,
        }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Usage, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Refused, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(FailureKind::NotFound, message)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Unavailable, message)
    }

    /// A reply that arrived as a success, but not in the form that the spec promises.
    pub(crate) fn bad_reply(what: impl std::fmt::Display) -> Self {
        let message = format!(
            "The server's reply is not what its API promises: {what}. A proxy may have answered in its place; `forgeline doctor` checks the server."
        );
        Self {
            upstream: Some(ErrorKind::BadReply),
            ..Self::unavailable(message)
        }
    }

    /// Whether the upstream failed in this way.
    pub fn is(&self, kind: ErrorKind) -> bool {
        self.upstream == Some(kind)
    }

    pub(crate) fn came_from_read(&self) -> bool {
        self.from_read
    }

    /// Adds a sentence, such as what to do next.
    pub(crate) fn and(mut self, sentence: impl AsRef<str>) -> Self {
        let stop = if self.message.ends_with(['.', '!', '?']) {
            ""
        } else {
            "."
        };
        self.message = format!("{}{stop} {}", self.message, sentence.as_ref());
        self
    }
}

impl From<forgeline_sdk::Error> for Failure {
    fn from(error: forgeline_sdk::Error) -> Self {
        use ErrorKind::*;
        let kind = match error.kind() {
            InvalidRequest => FailureKind::Usage,
            NotFound => FailureKind::NotFound,
            Unauthorized | Forbidden | Conflict | Stale | Invalid | Refused | Redirect
            | TooLarge => FailureKind::Refused,
            OutOfScope | DryRun => FailureKind::Internal,
            _ => FailureKind::Unavailable,
        };
        let from_read = error
            .operation()
            .is_some_and(|operation| operation.effect == Some(Effect::Read));
        let failure = Self {
            kind,
            message: error.to_string(),
            upstream: Some(error.kind()),
            from_read,
            lacks_elicitation: false,
        };
        match (error.kind(), error.operation()) {
            (TooLarge, _) if error.status().is_none() => {
                failure.and("The setting is MAX_UPSTREAM_REPLY_BYTES.")
            }
            (Timeout, Some(operation)) if error.status().is_none() => {
                let service = operation.service.to_string().to_uppercase();
                failure.and(format!("The setting is {service}_REQUEST_TIMEOUT."))
            }
            _ => failure,
        }
    }
}

/// Up to three of `known` that `name` may be a slip for, the likeliest first.
pub(crate) fn near<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let name = name.chars().take(100).collect::<String>().to_lowercase();
    let likeness = |other: &str| {
        let other = other.to_lowercase();
        let contained = name.len() >= 3 && other.contains(&name);
        strsim::normalized_damerau_levenshtein(&name, &other).max(if contained { 0.6 } else { 0.0 })
    };
    let mut scored: Vec<(f64, &str)> = known
        .into_iter()
        .map(|other| (likeness(other), other))
        .filter(|(score, _)| *score >= 0.6)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(3).map(|(_, other)| other).collect()
}

/// " Did you mean …?", or nothing.
pub(crate) fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match near(name, known).as_slice() {
        [] => String::new(),
        names => format!(" Did you mean `{}`?", names.join("`, `")),
    }
}

/// What to say after a name that is not among `known`: the near ones, and what there is.
pub(crate) fn unknown_among<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_NAMED: usize = 30;
    let known: Vec<&str> = known.into_iter().collect();
    let near = did_you_mean(name, known.iter().copied());
    match known.split_at_checked(MOST_NAMED) {
        _ if known.is_empty() => " There are none.".to_owned(),
        Some((first, rest @ [_, ..])) => format!(
            "{near} There are `{}` and {} more.",
            first.join("`, `"),
            rest.len()
        ),
        _ => format!("{near} There are: `{}`.", known.join("`, `")),
    }
}

/// The start of `text`, for a message or a log line.
pub(crate) fn clipped(text: &str, max_bytes: usize) -> String {
    match text.floor_char_boundary(max_bytes) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}
