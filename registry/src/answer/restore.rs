//! Puts a document's secrets back in place of their masks, before it is written.

use forgeline_macros::field;
use forgeline_sdk::redact::has_masked_url;
use serde_json::Value;

use super::{
    mask::{MASK, secrets_in},
    mask_own_tokens,
    secrets::{PLACEHOLDER_START, is_ciphertext, is_placeholder, mask_all},
};
use crate::Caller;

/// One string of a document.
#[derive(Clone)]
struct Field<'a> {
    text: &'a str,
    key: &'a str,
    pointer: String,
    /// As GoCD's errors spell it, such as `stages[0].name`.
    path: String,
    /// By the names of what holds it, and so the same when lists are rearranged.
    named_path: String,
    /// The name of its variable, parameter or property; in a list, the item before it.
    label: &'a str,
    /// The nearest object around it.
    holder: &'a Value,
}

/// A secret, and the field in which its mask was shown.
struct Hidden<'a> {
    shown: Field<'a>,
    original: &'a str,
}

/// Replaces each mask in `edited` by the secret in `current` that it hid. Returns a sentence for
/// each mask that cannot be replaced; such a document must not be written.
pub(crate) fn restore(caller: &Caller, edited: &mut Value, current: &Value) -> Vec<String> {
    let mut shown = current.clone();
    mask_own_tokens(caller, &mut shown, &[]);
    mask_all(&mut shown);
    let originals: Vec<Hidden<'_>> = (fields(&shown).into_iter())
        .filter_map(|shown| {
            let original = current.pointer(&shown.pointer)?.as_str()?;
            (original != shown.text || shown.holds_mask()).then_some(Hidden { shown, original })
        })
        .collect();
    let (given, mut problems) = (edited.clone(), Vec::new());
    for field in fields(&given) {
        let path = &field.path;
        match whole(&field, &originals).or_else(|| piece_by_piece(&field, &originals)) {
            Some(original) if !has_masked_url(&original) => {
                if let Some(place) = edited.pointer_mut(&field.pointer) {
                    *place = original.into();
                }
            }
            _ if has_masked_url(field.text) => problems.push(format!(
                "`{path}` holds a masked credential that cannot be put back: its text was changed, or GoCD itself masks it (from 26.1.0). \
                 Writing it would store the asterisks. Give the URL without credentials, and those as `username` and `password`."
            )),
            _ if field.holds_mask() => problems.push(format!(
                "`{path}` holds a mask that matches no single secret of this config as it is now. Read the config again and keep the mask under its name, or give a new secret in clear."
            )),
            _ => {}
        }
    }
    problems
}

/// The original of a field that is as it was shown.
fn whole(field: &Field<'_>, originals: &[Hidden<'_>]) -> Option<String> {
    // A secret goes back only where it is masked again on the next read.
    let belongs = |shown: &Field<'_>| match field.text {
        MASK => shown.key == field.key && shown.label.eq_ignore_ascii_case(field.label),
        text => is_ciphertext(field.key) == is_placeholder(text),
    };
    let alike = (originals.iter()).filter(|it| it.shown.text == field.text && belongs(&it.shown));
    the_one(field, alike.map(|it| (&it.shown, it.original)).collect()).map(str::to_owned)
}

/// A text that was edited around its masks, such as a script. Each is found by its label.
fn piece_by_piece(field: &Field<'_>, originals: &[Hidden<'_>]) -> Option<String> {
    let (mut restored, mut copied) = (String::new(), 0);
    for mask in secrets_in(field.text) {
        if &field.text[mask.place.clone()] != MASK {
            continue;
        }
        let alike = originals.iter().flat_map(|it| {
            let found = secrets_in(it.original).into_iter();
            (found.filter(|found| found.label == mask.label))
                .map(|found| (&it.shown, &it.original[found.place]))
        });
        let secret = the_one(field, alike.collect())?;
        restored.extend([&field.text[copied..mask.place.start], secret]);
        copied = mask.place.end;
    }
    restored += &field.text[copied..];
    (copied > 0 && !restored.contains(MASK)).then_some(restored)
}

/// Where several secrets look alike, the one whose place is most like the field's.
fn the_one<'a>(field: &Field<'_>, mut alike: Vec<(&Field<'_>, &'a str)>) -> Option<&'a str> {
    let likenesses: [fn(&Field<'_>, &Field<'_>) -> bool; 4] = [
        |_, _| true,
        |a, b| a.named_path == b.named_path,
        |a, b| a.holder == b.holder,
        |a, b| a.path == b.path,
    ];
    for is_like in likenesses {
        alike.retain(|(shown, _)| is_like(shown, field));
        let (_, first) = *alike.first()?;
        if alike.iter().all(|(_, other)| *other == first) {
            return Some(first);
        }
    }
    None
}

/// Where a new document holds a mask, which nothing could replace.
pub(crate) fn masked_paths(document: &Value) -> Vec<String> {
    let masked = fields(document).into_iter().filter(Field::holds_mask);
    masked.map(|field| field.path).collect()
}

/// The places of the secrets that differ between two documents, though their masks do not.
pub(crate) fn changed_secrets(real: [&Value; 2], shown: [&Value; 2]) -> Vec<String> {
    let [before, after] = shown.map(|shown| {
        let masked = fields(shown).into_iter();
        Vec::from_iter(masked.filter(|field| field.text.contains(MASK)))
    });
    let is_changed = |new: &Field<'_>| {
        let mut olds = (before.iter())
            .filter(|old| (&old.named_path, old.text) == (&new.named_path, new.text))
            .peekable();
        olds.peek().is_some()
            && olds.all(|old| real[0].pointer(&old.pointer) != real[1].pointer(&new.pointer))
    };
    let changed = after.into_iter().filter(is_changed);
    changed.map(|field| field.named_path).collect()
}

impl Field<'_> {
    fn holds_mask(&self) -> bool {
        let text = self.text;
        let is_in_text = || {
            let is_assigned = |(_, after): (&str, &str)| !after.starts_with('*');
            text == MASK
                || text.contains("PRIVATE KEY-----")
                || text.split_once("=******").is_some_and(is_assigned)
                || (secrets_in(text).into_iter()).any(|found| &text[found.place] == MASK)
        };
        is_placeholder(text)
            || (is_ciphertext(self.key) && text.starts_with(PLACEHOLDER_START))
            || (text.contains(MASK) && (has_masked_url(text) || is_in_text()))
    }
}

fn fields(document: &Value) -> Vec<Field<'_>> {
    let root = Field {
        text: "",
        key: "",
        pointer: String::new(),
        path: String::new(),
        named_path: String::new(),
        label: "",
        holder: document,
    };
    let mut found = Vec::new();
    collect(document, root, &mut found);
    found
}

fn collect<'a>(value: &'a Value, at: Field<'a>, found: &mut Vec<Field<'a>>) {
    let name_of = |item: &'a Value| {
        field!(item, gocd::{StageConfig, JobConfig, EnvironmentVariable}.name as str)
            .or(field!(item, gocd::ConfigurationProperty.key as str))
    };
    let joined = |path: &str, separator: &str, part: &str| match (path, part) {
        ("", only) | (only, "") => only.to_owned(),
        _ => format!("{path}{separator}{part}"),
    };
    match value {
        Value::String(text) => found.push(Field { text, ..at }),
        Value::Array(items) => {
            let mut label = "";
            for (index, item) in items.iter().enumerate() {
                let inner = Field {
                    pointer: format!("{}/{index}", at.pointer),
                    path: format!("{}[{index}]", at.path),
                    named_path: joined(&at.named_path, "/", name_of(item).unwrap_or_default()),
                    label,
                    ..at
                };
                collect(item, inner, found);
                label = item.as_str().unwrap_or_default();
            }
        }
        Value::Object(object) => {
            for (key, item) in object {
                let escaped = key.replace('~', "~0").replace('/', "~1");
                let inner = Field {
                    text: "",
                    key,
                    pointer: format!("{}/{escaped}", at.pointer),
                    path: joined(&at.path, ".", key),
                    named_path: joined(&at.named_path, "/", key),
                    label: name_of(value).unwrap_or_default(),
                    holder: value,
                };
                collect(item, inner, found);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Shows `current`, edits what was shown, and restores it.
    fn written(current: &Value, edit: impl FnOnce(&mut Value)) -> (Value, Vec<String>) {
        let mut edited = current.clone();
        mask_all(&mut edited);
        assert!(!edited.to_string().contains("hunter"), "{edited}");
        edit(&mut edited);
        let problems = restore(&Caller::default(), &mut edited, current);
        (edited, problems)
    }

    #[test]
    fn a_url_that_gocd_masked_is_not_given_another_s_password() {
        let current = json!(["https://a:one@git.test/r", "https://a:******@git.test/r"]);
        let (edited, problems) = written(&current, |_| {});
        assert_eq!((&edited, problems.len()), (&current, 1));
        assert!(problems[0].starts_with("`[1]` holds a masked credential"));
    }

    #[test]
    fn secrets_that_look_alike_follow_their_stages_and_tasks() {
        let stage = |name: &str| {
            let task = |host: &str| json!({ "arguments": [host, "--token", format!("hunter-{name}-{host}")] });
            json!({ "name": name, "tasks": [task("a"), task("b")], "variables": [
                { "name": "DB_PASSWORD", "value": format!("hunter-{name}") },
                { "name": "API_KEY", "value": "hunter-key" },
            ] })
        };
        let rearrange = |stages: &mut Value| {
            for list in ["/0/tasks", "/1/variables", ""] {
                stages
                    .pointer_mut(list)
                    .unwrap()
                    .as_array_mut()
                    .unwrap()
                    .reverse();
            }
        };
        let mut current = json!([stage("test"), stage("live")]);
        let result = written(&current, rearrange);
        rearrange(&mut current);
        assert_eq!(result, (current, vec![]));
    }

    #[test]
    fn a_script_may_be_edited_around_its_masks() {
        let current = json!({ "script": "A_TOKEN=hunter1 B_TOKEN=hunter2 make" });
        let to = |text: &'static str| written(&current, |it| it["script"] = text.into());
        assert_eq!(
            to("B_TOKEN=****** A_TOKEN=****** make all"),
            (
                json!({ "script": "B_TOKEN=hunter2 A_TOKEN=hunter1 make all" }),
                vec![]
            )
        );
        for lost in ["C_TOKEN=****** make", "OPEN=****** make", "******"] {
            assert_eq!(to(lost).1.len(), 1, "{lost}");
        }
        assert_eq!(to("echo ****** done").1.len(), 0);
    }

    #[test]
    fn a_secret_is_not_put_under_a_name_that_would_show_it() {
        let current = json!([{ "name": "DB_PASSWORD", "value": "hunter2" }]);
        let (edited, problems) = written(&current, |it| it[0]["name"] = "OPEN".into());
        assert_eq!((&edited[0]["value"], problems.len()), (&json!(MASK), 1));
    }
}
