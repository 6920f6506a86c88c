//! The answer to a write that was only rehearsed.

use forgeline_macros::key;
use forgeline_sdk::ErrorKind;
use serde_json::{Value, json};
use similar::TextDiff;

use crate::{
    answer::{restore, secrets},
    context::{Context, Notes},
    failure::{FailureKind, Result},
};

const DIFF_TIME: std::time::Duration = std::time::Duration::from_millis(500);

pub(super) fn answer(cx: &Context<'_>, result: Result<Value>, notes: &mut Notes) -> Result<Value> {
    let mut answer = json!({ "dry_run": true });
    match result {
        Err(failure) if failure.is(ErrorKind::DryRun) => {}
        Err(failure) if failure.kind == FailureKind::Refused && !failure.came_from_read() => {
            notes.refusals.push(failure.message)
        }
        Err(failure) => return Err(failure),
        Ok(done) => {
            let reason = done["detail"].as_str().unwrap_or_default();
            notes.warnings.push(
                format!("No write would be sent. {reason}")
                    .trim_end()
                    .to_owned(),
            );
        }
    }
    if !notes.refusals.is_empty() {
        answer["refusal"] = notes.refusals.join(" ").into();
    }
    if let Some(diff) = notes.diff.take() {
        answer["diff"] = diff.into();
    }
    if let Some(request) = cx.scope.withheld() {
        answer["request"] = json!({ "operation": request.operation, "method": request.method, "path": request.path });
        if let Some(mut body) = request.body.filter(Value::is_object) {
            hide_file_contents(&mut body);
            answer["request"]["body"] = body;
        }
    }
    Ok(answer)
}

/// The diff shows them. In base64 they would crowd it out, and no secret in them could be masked.
fn hide_file_contents(body: &mut Value) {
    let files = body
        .get_mut(key!(forgejo::ChangeFilesOptions.files))
        .and_then(Value::as_array_mut);
    for file in files.into_iter().flatten() {
        if let Some(content) = file.get_mut(key!(forgejo::ChangeFileOperation.content)) {
            *content = "(see `diff`)".into();
        }
    }
}

/// A unified diff. Documents are masked first, since their keys no longer show what is secret once
/// they are text.
pub(crate) fn diff(before: Value, after: Value) -> String {
    let differs = before != after;
    let shown = [&before, &after].map(|side| {
        let mut side = side.clone();
        if !side.is_string() {
            secrets::mask_all(&mut side);
        }
        side
    });
    let changed = match before.is_string() {
        true => Vec::new(),
        false => restore::changed_secrets([&before, &after], shown.each_ref()),
    };
    let [before, after] = shown.map(|mut side| match side {
        Value::String(text) => text,
        _ => {
            side.sort_all_objects();
            format!("{side:#}\n")
        }
    });
    let mut diff = match differs && before == after {
        true => "Only a masked secret changes.\n".to_owned(),
        false => text_diff([&before, &after], ["current", "proposed"]),
    };
    for path in changed {
        diff += &format!("The secret in {path} changes.\n");
    }
    diff
}

pub(crate) fn text_diff([before, after]: [&str; 2], [old_name, new_name]: [&str; 2]) -> String {
    let diff = TextDiff::configure()
        .timeout(DIFF_TIME)
        .diff_lines(before, after);
    diff.unified_diff().header(old_name, new_name).to_string()
}
