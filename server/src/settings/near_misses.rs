//! Names and values that look like a limit, and would silently be none.

use serde_json::{Value, json};

use super::table::{Definition, Mistake, TABLE};
use super::{Findings, Sources, file, other_words, spelling};

const WHY: &str = " It limits access, so it cannot be passed over.";

/// A name that has no effect, and the setting that it seems to be meant for.
struct NearMiss {
    finding: String,
    meant: &'static Definition,
    /// The value that was asked for, if it can be read.
    text: Option<String>,
}

impl NearMiss {
    fn would_narrow(&self, effective: &str) -> bool {
        let plain = |text: &str| (self.meant.check)(text).unwrap_or_else(|_| text.to_owned());
        let asked = self.text.as_deref().map(plain);
        self.meant.mistake == Mistake::Guards
            && asked.is_none_or(|asked| asked != self.meant.default && asked != plain(effective))
    }
}

fn definition(key: &str) -> Option<&'static Definition> {
    TABLE.iter().find(|definition| definition.key == key)
}

/// A value that would not suit the setting shows that the name is meant for something else.
fn suits(meant: &Definition, text: &str) -> bool {
    match meant.key {
        "toolset" if other_words::tier(text).is_some() => true,
        "policy" if other_words::has_rule(text) => true,
        "tools" if text == "*" => false,
        _ => (meant.check)(text).is_ok(),
    }
}

fn asked_for(name: &str, text: &str) -> Option<(&'static Definition, String)> {
    let (key, text) = other_words::for_our_name(name, text)?;
    Some((definition(key)?, text))
}

/// What `key` may be meant for. `parent` is the key above it; `is_top` says that it is where settings belong.
fn guess_key(
    parent: &str,
    key: &str,
    value: &Value,
    is_top: bool,
) -> Option<(&'static Definition, Option<String>)> {
    let with_text =
        |meant: &'static Definition| (meant, file::as_text(value, meant.separator).ok());
    // `tls:` with `cert_file:` under it.
    let joined = format!("{parent}_{key}");
    if let Some(meant) = definition(key).or_else(|| definition(&joined)) {
        return Some(with_text(meant));
    }
    // A header may have any name and value.
    if parent.ends_with("_headers") {
        return None;
    }
    let text = file::as_text(value, Some(",")).ok();
    let in_words = |name| {
        let text = text.as_deref().filter(|_| !value.is_object())?;
        asked_for(&spelling::letters(name), text).map(|(meant, text)| (meant, Some(text)))
    };
    let misspelt = spelling::for_variable(key)
        .filter(|meant| text.as_deref().is_some_and(|text| suits(meant, text)));
    (misspelt.map(with_text))
        .or_else(|| in_words(&joined))
        .or_else(|| in_words(key))
        .or_else(|| spelling::for_key(key).filter(|_| is_top).map(with_text))
}

/// The near misses among `entries` and all below them. `place` says where they stand, and is empty at the top.
fn in_entries<'a>(
    entries: impl IntoIterator<Item = (&'a String, &'a Value)>,
    parent: &str,
    place: &str,
) -> Vec<NearMiss> {
    let mut misses = Vec::new();
    for (key, value) in entries {
        let items = value.as_array().into_iter().flatten().chain([value]);
        let children = items.filter_map(Value::as_object).flatten();
        let below = in_entries(children, key, &format!("under {key:?}"));
        let is_top = place.is_empty();
        let is_setting = is_top && definition(key).is_some();
        if below.is_empty()
            && !is_setting
            && let Some((meant, text)) = guess_key(parent, key, value, is_top)
        {
            let fault = match is_top {
                true => "is not a setting".to_owned(),
                false => format!("is {place}, where it has no effect"),
            };
            let hint = match meant.key == key {
                true => ".".to_owned(),
                false => format!("; did you mean {:?}?", meant.key),
            };
            let finding = format!("{key:?} in the file {fault}{hint}");
            misses.push(NearMiss {
                finding,
                meant,
                text,
            });
        }
        misses.extend(below);
    }
    misses
}

impl Sources {
    pub(super) fn report_unknown_names<'a>(
        &self,
        text_of: impl Fn(&str) -> Option<&'a str>,
        findings: &mut Findings,
    ) {
        let mut misses = Vec::new();
        for entry @ (key, _) in &self.file.entries {
            let found = in_entries([entry], "", "");
            if found.is_empty() && definition(key).is_none() {
                findings.add(false, format!("{key:?} in the file is not a setting"));
            }
            misses.extend(found);
        }
        let later = self.file.later.iter().map(|(key, value)| (key, value));
        misses.extend(in_entries(later, "", "after a `---`"));
        let variables = self.environment.iter();
        misses.extend(variables.filter_map(|(name, text)| self.near_variable(name, text)));

        for miss in misses {
            let stops = miss.would_narrow(text_of(miss.meant.key).unwrap_or_default());
            findings.add(stops, miss.finding + if stops { WHY } else { "" });
        }
    }

    fn near_variable(&self, name: &str, text: &str) -> Option<NearMiss> {
        let letters = spelling::letters(name);
        let bare = spelling::without_program(&letters);
        let is_ours = bare != letters;
        let (meant, text) = match spelling::for_variable(name) {
            Some(meant) if meant.variable() == name => return None,
            Some(meant) if is_ours || suits(meant, text) => (meant, text.to_owned()),
            _ if is_ours => asked_for(bare, text)?,
            _ => self.asked_for_by_anyone(&letters, text)?,
        };
        let variable = meant.variable();
        Some(NearMiss {
            finding: format!(
                "{name} in the environment is not a setting; did you mean {variable}?"
            ),
            meant,
            text: Some(text),
        })
    }

    /// Such a variable may be another program's. It is taken to be, where the real setting is given too, or
    /// where it is half of a pair of TLS files.
    fn asked_for_by_anyone(&self, name: &str, text: &str) -> Option<(&'static Definition, String)> {
        let (key, text) = other_words::for_any_name(name, text)?;
        let meant = definition(key)?;
        let is_given =
            self.file.entries.contains_key(key) || self.environment.contains_key(&meant.variable());
        let has_variable = |start: &str| {
            let mut names = self.environment.keys();
            names.any(|name| spelling::letters(name).starts_with(start))
        };
        let is_whole =
            !key.starts_with("tls_") || (has_variable("tlscert") && has_variable("tlskey"));
        (!is_given && is_whole).then_some((meant, text))
    }

    pub(super) fn report_lost_file(&self, findings: &mut Findings) {
        if self.environment.contains_key("CONFIG_FILE") {
            return;
        }
        for name in self.environment.keys() {
            if let Some(is_ours) = spelling::for_config_file(name) {
                let finding = format!(
                    "{name} in the environment is not a setting, so no file was read; did you mean CONFIG_FILE?"
                );
                findings.add(is_ours, finding);
            }
        }
    }

    pub(super) fn report_empty_guards<'a>(
        &self,
        text_of: impl Fn(&str) -> Option<&'a str>,
        findings: &mut Findings,
    ) {
        for (key, result) in [
            ("tools", "give the default tools"),
            ("oauth_client_hosts", "allow every host"),
        ] {
            let list = text_of(key).unwrap_or_default();
            let is_only_commas = !list.is_empty() && list.split(',').all(|it| it.trim().is_empty());
            if is_only_commas || self.file.entries.get(key) == Some(&json!([])) {
                let name = key.to_uppercase();
                findings.add(
                    true,
                    format!(
                        "{name} is an empty list, which would {result}; name some, or leave it out"
                    ),
                );
            }
        }
        for guard in TABLE.iter().filter(|it| it.mistake == Mistake::Guards) {
            if self.file.unset.iter().any(|key| key == guard.key)
                && text_of(guard.key) == Some(guard.default)
            {
                let key = guard.key;
                let finding = format!("{key} in the file has no value, so its default applies");
                findings.add(false, finding);
            }
        }
    }
}
