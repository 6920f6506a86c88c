//! Turns a parsed command into a tool's JSON arguments. The registry checks them.

use clap::ArgMatches;
use forgeline_registry::model::{Format, Input, Kind, Tool};
use serde_json::{Map, Value, json};

use super::commands::{ARGUMENTS, file_id, long_name, option_id, pair_fields, takes_file};
use super::files::{Files, without_bom};
use crate::cli::{Exit, flags};

pub(super) fn of(tool: &Tool, matches: &ArgMatches) -> Result<Map<String, Value>, Exit> {
    let mut files = Files::new(flags::stdin_flag(matches));
    let mut arguments = Map::new();
    if let Some(word) = matches.get_one::<String>(ARGUMENTS) {
        let object = document(word, &mut files).and_then(|value| match value {
            Value::Object(object) => Ok(object),
            _ => Err("give a JSON object, such as {\"name\": \"build\"}".to_owned()),
        });
        arguments = object.map_err(|mistake| Exit::usage(format!("--{ARGUMENTS}: {mistake}")))?;
    }
    for input in tool.all_inputs() {
        let file = takes_file(&input.kind).then(|| matches.get_one::<String>(&file_id(input)));
        let (option, value) = match file.flatten() {
            Some(path) => (
                file_id(input),
                from_file(tool, input, path, &mut files).map(Some),
            ),
            None => (
                long_name(input.name),
                from_words(input, matches, &mut files),
            ),
        };
        let value = value.map_err(|mistake| Exit::usage(format!("--{option}: {mistake}")))?;
        arguments.extend(value.map(|value| (input.name.to_owned(), value)));
    }
    // The registry reads "true" as true, and the shell must agree with it on what is a rehearsal.
    if arguments.get("dry_run").is_some_and(Value::is_string) {
        return Err(Exit::usage("`dry_run` must be true or false, unquoted"));
    }
    Ok(arguments)
}

fn from_file(tool: &Tool, input: &Input, path: &str, files: &mut Files) -> Result<Value, String> {
    let text = files.read(path)?;
    match input.kind {
        Kind::Text { .. } if names_a_file(tool) => Ok(text.into()),
        Kind::Text { .. } => Ok(without_bom(&text).into()),
        Kind::List(_) => Ok(items(parse_json(&text)?).into()),
        _ => parse_json(&text),
    }
}

/// Beside a file's path, text is that file's content, and every byte of it counts.
fn names_a_file(tool: &Tool) -> bool {
    tool.inputs.iter().any(|input| {
        matches!(
            input.kind,
            Kind::Text {
                format: Format::FilePath,
                ..
            }
        )
    })
}

fn from_words(
    input: &Input,
    matches: &ArgMatches,
    files: &mut Files,
) -> Result<Option<Value>, String> {
    let by_name = option_id(input);
    let id = match matches.try_contains_id(&by_name) {
        Ok(true) => &by_name,
        _ => input.name,
    };
    let word = || matches.get_one::<String>(id);
    Ok(match &input.kind {
        Kind::Text { .. } => word().map(|text| json!(text)),
        Kind::Integer { .. } => matches.get_one::<i64>(id).map(|whole| json!(whole)),
        Kind::Boolean => matches.get_one::<bool>(id).map(|flag| json!(flag)),
        Kind::Object | Kind::Record(_) => word()
            .map(|word| structure(&input.kind, word, files))
            .transpose()?,
        Kind::List(item) => matches
            .get_many::<String>(id)
            .map(|words| list(item, words, files))
            .transpose()?,
    })
}

fn list<'a>(
    item: &Kind,
    words: impl Iterator<Item = &'a String>,
    files: &mut Files,
) -> Result<Value, String> {
    let mut all = Vec::new();
    for word in words {
        match (item, serde_json::from_str(word)) {
            // An unset shell variable must not clear a list.
            _ if word.trim().is_empty() => return Err("is blank; [] is the empty list".to_owned()),
            (_, Ok(Value::Array(several))) => all.extend(several),
            (Kind::Object | Kind::Record(_), _) => all.extend(items(structure(item, word, files)?)),
            _ if is_free_text(item) => all.push(json!(word)),
            _ => all.extend(word.split(',').map(|part| json!(part.trim()))),
        }
    }
    Ok(all.into())
}

fn is_free_text(kind: &Kind) -> bool {
    matches!(kind, Kind::Text { format: Format::Free, values, .. } if values.is_empty())
}

fn items(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        one => vec![one],
    }
}

/// JSON, `@FILE`, or `A=B` for a record's first two fields.
fn structure(kind: &Kind, word: &str, files: &mut Files) -> Result<Value, String> {
    match pair_fields(kind) {
        Some([first, second]) if !word.trim_start().starts_with(['{', '[', '@']) => {
            let form = || format!("{first}={second}").to_uppercase();
            let (left, right) = word
                .split_once('=')
                .ok_or_else(|| format!("write {}, a JSON object, or @FILE", form()))?;
            Ok(json!({ first: left, second: right }))
        }
        _ => document(word, files),
    }
}

fn document(word: &str, files: &mut Files) -> Result<Value, String> {
    match word.strip_prefix('@') {
        Some(path) => parse_json(&files.read(path)?),
        None => parse_json(word).map_err(|mistake| format!("{mistake}; @FILE reads a file")),
    }
}

fn parse_json(text: &str) -> Result<Value, String> {
    serde_json::from_str(without_bom(text)).map_err(|error| format!("this is not JSON ({error})"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_of(format: Format, words: &[&str]) -> Value {
        let item = Kind::Text {
            format,
            max_length: 100,
            blank: false,
            values: &[],
        };
        let words: Vec<String> = words.iter().map(|word| (*word).to_owned()).collect();
        list(&item, words.iter(), &mut Files::new(None)).unwrap()
    }

    #[test]
    fn commas_part_names_but_not_free_text_or_json() {
        assert_eq!(
            list_of(Format::Line, &["a, b", "c"]),
            json!(["a", "b", "c"])
        );
        assert_eq!(list_of(Format::Free, &["a, b"]), json!(["a, b"]));
        assert_eq!(
            list_of(Format::Line, &[r#"["a, b"]"#, "[ci]"]),
            json!(["a, b", "[ci]"])
        );
        assert_eq!(list_of(Format::Line, &["[]"]), json!([]));
    }
}
