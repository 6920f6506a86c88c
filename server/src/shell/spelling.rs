//! Writes a call as the command that makes it, and a message in the shell's words.

use forgeline_registry::model::{Shell, Tool};
use serde_json::{Map, Value};

use super::commands::{CALL, long_name, tool_named};

/// Ready to paste into a POSIX shell, in the short form where the arguments fit it.
pub(super) fn command_line(name: &str, arguments: &Map<String, Value>) -> String {
    let short = tool_named(name).and_then(|tool| short_form(tool, arguments));
    let (mut words, by_position) = short.unwrap_or((vec![CALL.to_owned(), quoted(name)], &[]));
    let named = arguments
        .iter()
        .filter(|(name, _)| !by_position.contains(&name.as_str()));
    for (name, value) in named {
        let option = quoted(&format!("--{}", long_name(name)));
        words.push(match (value, word(value)) {
            (Value::Null, _) => continue,
            (Value::Bool(true), _) => option,
            (Value::Bool(false), _) => format!("{option}=false"),
            (_, word) if word.starts_with('-') => format!("{option}={}", quoted(&word)),
            (_, word) => format!("{option} {}", quoted(&word)),
        });
    }
    format!("forgeline {}", words.join(" "))
}

/// A message with flags in place of `tool`'s arguments, and commands in place of tools.
pub(super) fn in_shell_terms(tool: &Tool, message: &str) -> String {
    let mut message = message.to_owned();
    if let Some((before, rest)) = message.split_once("repeat the call with [")
        && let Some((guards, after)) = rest.split_once("] in `allow`")
    {
        let guards = guards.replace(['"', ' '], "");
        message = format!("{before}repeat the command with --allow {guards}{after}");
    }
    for input in tool.all_inputs() {
        for name in input.alias.into_iter().chain([input.name]) {
            let spelt = match tool.shell.positional.contains(&input.name) && tool.insists_on(input)
            {
                true => name.to_uppercase(),
                false => format!("--{}", long_name(name)),
            };
            message = message.replace(&format!("`{name}`"), &spelt);
        }
    }
    let is_word = |letter: char| letter.is_alphanumeric() || "_-/`".contains(letter);
    let pieces = message
        .split_inclusive(|letter| !is_word(letter))
        .map(|piece| {
            let (word, end) = piece.split_at(piece.trim_end_matches(|it| !is_word(it)).len());
            match tool_named(word.trim_matches('`')).filter(|it| it.name.contains('_')) {
                Some(Tool {
                    shell:
                        Shell {
                            command: Some(form),
                            ..
                        },
                    ..
                }) => format!("`forgeline {form}`{end}"),
                _ => piece.to_owned(),
            }
        });
    pieces.collect()
}

/// The form's words with its positionals, unless one is skipped or would read as an option.
fn short_form(
    tool: &Tool,
    arguments: &Map<String, Value>,
) -> Option<(Vec<String>, &'static [&'static str])> {
    let positional = tool.shell.positional;
    let given = |name: &&str| arguments.get(*name).filter(|value| !value.is_null());
    let values: Vec<String> = positional.iter().map_while(given).map(word).collect();
    let skips = positional[values.len()..]
        .iter()
        .any(|name| given(name).is_some());
    if skips || values.iter().any(|value| value.starts_with('-')) {
        return None;
    }
    let mut words = vec![tool.shell.command?.to_owned()];
    words.extend(values.iter().map(|value| quoted(value)));
    Some((words, positional))
}

fn word(value: &Value) -> String {
    let is_simple = |item: &Value| {
        item.as_str()
            .is_some_and(|text| is_bare(text) && !text.contains(','))
    };
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) if items.len() == 1 && is_simple(&items[0]) => word(&items[0]),
        other => other.to_string(),
    }
}

fn is_bare(word: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_./:,@+".contains(letter);
    !word.is_empty() && word.chars().all(is_plain)
}

fn quoted(word: &str) -> String {
    match is_bare(word) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn line(name: &str, arguments: Value) -> String {
        command_line(name, arguments.as_object().unwrap())
    }

    #[test]
    fn a_call_is_written_in_its_short_form_where_that_fits() {
        assert_eq!(
            line(
                "pause_pipeline",
                json!({ "cause": "it's $(late)", "name": "build", "dry_run": true })
            ),
            r"forgeline pipeline pause build --cause 'it'\''s $(late)' --dry-run"
        );
        assert_eq!(
            line("pause_pipeline", json!({ "name": "-x", "dry_run": false })),
            "forgeline call pause_pipeline --name=-x --dry-run=false"
        );
    }

    #[test]
    fn a_message_names_flags_and_commands() {
        let spelt = |message| in_shell_terms(tool_named("rerun_jobs").unwrap(), message);
        assert_eq!(
            spelt(
                r#"Name it in `jobs`, or use run_stage. Else repeat the call with ["repeat", "older_run"] in `allow`."#
            ),
            "Name it in --jobs, or use `forgeline stage run`. Else repeat the command with --allow repeat,older_run."
        );
        assert_eq!(
            spelt("app/1/run_stage/2 failed"),
            "app/1/run_stage/2 failed"
        );
    }

    #[test]
    fn a_tool_or_key_of_another_version_is_quoted_too() {
        assert_eq!(
            line("new;tool", json!({ "a b": ["x", "y"], "one": ["x"] })),
            r#"forgeline call 'new;tool' '--a b' '["x","y"]' --one x"#
        );
    }
}
