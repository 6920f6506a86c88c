//! Why a call gave no answer.

use forgeline_sdk::{Effect, ErrorKind};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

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
    out_of_reach: bool,
    /// The call needs a person's yes, and the client could not ask for one.
    pub lacks_elicitation: bool,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            upstream: None,
            from_read: false,
            out_of_reach: false,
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

    /// No read failed: this caller has no way to ask, as without a token for the service.
    pub fn out_of_reach(message: impl Into<String>) -> Self {
        Self {
            out_of_reach: true,
            ..Self::refused(message)
        }
    }

    pub fn is_out_of_reach(&self) -> bool {
        self.out_of_reach
    }

    /// A reply that arrived as a success, but not in the form that the spec promises.
    pub fn bad_reply(what: impl std::fmt::Display) -> Self {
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

    pub fn came_from_read(&self) -> bool {
        self.from_read
    }

    /// Adds a sentence, such as what to do next.
    pub fn and(mut self, sentence: impl AsRef<str>) -> Self {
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
            | TooLarge | OverBudget => FailureKind::Refused,
            OutOfScope | DryRun => FailureKind::Internal,
            _ => FailureKind::Unavailable,
        };
        let from_read = error
            .operation()
            .is_some_and(|operation| operation.effect == Some(Effect::Read));
        let failure = Self {
            upstream: Some(error.kind()),
            from_read,
            ..Self::new(kind, in_plain_words(&error))
        };
        match (error.kind(), error.operation()) {
            (TooLarge, _) if error.status().is_none() => {
                failure.and("The setting is MAX_UPSTREAM_REPLY_BYTES.")
            }
            (OverBudget, _) => failure.and("The setting is MEMORY_BUDGET_BYTES."),
            (Timeout, Some(operation)) if error.status().is_none() => {
                let service = operation.service.to_string().to_uppercase();
                failure.and(format!("The setting is {service}_REQUEST_TIMEOUT."))
            }
            _ => failure,
        }
    }
}

/// An operation's id looks like a tool's name, and a model would try to call it. A write gets its
/// full name, as `gocd.run_stage`, which the registry replaces with the tool's.
fn in_plain_words(error: &forgeline_sdk::Error) -> String {
    let text = error.to_string();
    let Some(operation) = error.operation() else {
        return text;
    };
    let id = operation.id;
    let text = text.replace(&operation.to_string(), id);
    if operation.effect != Some(Effect::Read) {
        return text.replace(id, &operation.to_string());
    }
    let nouns = id.split('_').filter_map(|word| match word {
        "get" | "list" | "download" | "search" | "all" | "single" => None,
        "repo" => id
            .ends_with("repo_get")
            .then_some("repository")
            .or(id.contains("config").then_some("repository")),
        word => Some(word),
    });
    let mut nouns = Vec::from_iter(nouns);
    nouns.dedup();
    let what = if nouns.is_empty() {
        "list".to_owned()
    } else {
        nouns.join(" ")
    };
    text.replace(&format!("call {id}"), &format!("read the {what}"))
        .replace(id, &format!("the read of the {what}"))
}

/// The start of `text`, for a message or a log line.
pub fn clipped(text: &str, max_bytes: usize) -> String {
    match text.floor_char_boundary(max_bytes) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}
