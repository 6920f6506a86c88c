//! Where Forgejo's refusals need more than their status.

use super::{Reasons, Refusal, Verdict};
use crate::{ErrorKind, Operation};

pub(super) fn verdict(refusal: &Refusal, reasons: &Reasons) -> Option<Verdict> {
    let Operation {
        id, path, method, ..
    } = refusal.operation;
    let message = reasons.message.as_deref().unwrap_or_default();
    Some(match refusal.status {
        403 => match missing_scopes(message) {
            // The message says "at least one", but all are needed.
            Some(scopes) => Verdict::new(
                ErrorKind::Forbidden,
                format!("needs a token with more scopes for {id}"),
                format!("Create one that has all of these: {scopes}."),
            )
            .without_message(),
            None if message.contains("delete head branch") => Verdict::new(
                ErrorKind::Forbidden,
                format!("refused part of {id}"),
                "The merge itself may have been done: read the pull request.",
            ),
            None => return None,
        },
        404 if refusal.is_web_page || message == "404 page not found" => Verdict::new(
            ErrorKind::WrongApiVersion,
            format!("does not serve {method} {path}"),
            "This server may be older than that operation, or the base URL may be wrong.",
        )
        .without_message(),
        404 => refusal.not_found("Check the names and numbers. What this user may not see looks the same as what does not exist."),
        500 if message.is_empty() && !refusal.operation.is_write() => Verdict::new(
            ErrorKind::Server,
            format!("failed during {id} and gave no reason"),
            "It does so for some unknown refs and for empty repositories; its log has the cause.",
        ),
        _ => return None,
    })
}

/// Forgejo and Gitea word it differently, but both put the scopes in the first brackets.
fn missing_scopes(message: &str) -> Option<String> {
    let (_, rest) = message.split_once("required scope(s)")?;
    let (scopes, _) = rest.split_once('[')?.1.split_once(']')?;
    Some(scopes.split_whitespace().collect::<Vec<_>>().join(", "))
}
