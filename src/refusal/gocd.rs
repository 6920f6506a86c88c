//! Where GoCD's status does not mean what it usually does.

use super::{Reasons, Refusal, Verdict};
use crate::{ErrorKind, Operation};

pub(super) fn verdict(refusal: &Refusal, reasons: &Reasons) -> Option<Verdict> {
    let Operation {
        id,
        path,
        method,
        accept,
        ..
    } = refusal.operation;
    let message = reasons.message.as_deref().unwrap_or_default();
    let says = |words: &[&str]| words.iter().any(|words| message.contains(words));
    Some(match refusal.status {
        400 if message.is_empty() && has_barred_character(refusal.url.path()) => Verdict::new(
            ErrorKind::Invalid,
            format!("rejected {id} as invalid"),
            "It serves no path with `%`, `;` or `\\` in it. For such an artifact, fetch its directory as a zip.",
        ),
        401 if says(&["security has been disabled"]) => Verdict::new(
            ErrorKind::Unauthorized,
            "has security turned off, and so refuses every token",
            "Connect without one.",
        ),
        // Feeds and material updates say 401 to a known user who lacks a permission.
        401 if says(&["Not authorized to", "not have permission"]) => forbidden(refusal.operation),
        403 if says(&["using access token is forbidden"]) => Verdict::new(
            ErrorKind::Forbidden,
            format!("takes no token for {id}"),
            "Use a login and password.",
        ),
        403 if says(&["already exists"]) => Verdict::new(ErrorKind::Conflict, format!("refused {id}"), "Use another path."),
        403 if says(&["forbidden characters"]) => Verdict::new(
            ErrorKind::Invalid,
            format!("rejected {id} as invalid"),
            "It serves no path with two dots in a row; fetch the directory as a zip.",
        ),
        403 => forbidden(refusal.operation),
        // 26.1.0 fails while it renders the validation errors of a pipeline that it never saved.
        404 if *method == "POST" && says(&["(lookup by"]) => Verdict::new(
            ErrorKind::Invalid,
            "found the new pipeline invalid and saved nothing",
            "This version of GoCD loses the reasons; the group is not at fault. Check the name, materials, stages, jobs and tasks, or create a minimal pipeline and update it, which does give reasons.",
        )
        .without_message(),
        404 if refusal.is_web_page || (path.starts_with("/go/api/") && !reasons.is_from_operation) => Verdict::new(
            ErrorKind::WrongApiVersion,
            format!("does not serve {method} {path} as {accept}"),
            "This GoCD may have another version of that API, or the base URL may be wrong. It does not mean that the thing asked for is missing.",
        )
        .without_message(),
        404 if path.ends_with("/console.log") && !says(&["not found"]) => {
            refusal.not_found("The job has written no output yet, or its log was purged.").without_message()
        }
        412 => Verdict::new(
            ErrorKind::Stale,
            format!("refused {id} because the ETag is not the current one"),
            "Read it again, and make the change on that.",
        ),
        _ => return None,
    })
}

/// GoCD's firewall refuses these, however they are encoded.
fn has_barred_character(encoded_path: &str) -> bool {
    ["%25", "%3B", "%5C"]
        .iter()
        .any(|barred| encoded_path.contains(barred))
}

fn forbidden(operation: &Operation) -> Verdict {
    let mut fix = match operation.least_role {
        None | Some("anonymous" | "user") => "Ask an administrator for access.".to_owned(),
        Some(roles) => {
            let words: Vec<_> = roles.split(' ').map(describe_role).collect();
            format!("It needs the role {roles}: {}.", words.join(" "))
        }
    };
    if operation
        .least_role
        .is_some_and(|roles| roles.contains("group-admin") || roles.contains("stage-operate"))
    {
        fix.push_str(" GoCD may say the same of a name that does not exist.");
    }
    let cause = format!("does not let this user call {}", operation.id);
    Verdict::new(ErrorKind::Forbidden, cause, fix)
}

fn describe_role(word: &str) -> &str {
    match word {
        "admin" => "system administrator",
        "any-group-admin" => "admin of a pipeline group",
        "any-template-admin" => "admin of a template",
        "any-template-view" => "view permission on a template",
        "group-admin" => "admin of the pipeline's group",
        "group-operate" => "operate permission on the pipeline's group",
        "pipeline-view" => "view permission on the pipeline's group",
        "policy-administer" => "a role whose policy may administer it",
        "policy-view" => "a role whose policy may view it",
        "stage-operate" => "permission to approve the stage",
        "template-admin" => "admin of the template",
        "template-view" => "view permission on the template",
        "webhook-secret" => "the server's webhook secret",
        other => other,
    }
}
