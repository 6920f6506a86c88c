//! Names and values that look like a limit, and would silently be none.

use serde_json::json;

use super::table::{Definition, Mistake, TABLE};
use super::{Findings, Sources, file, spelling};

const WHY: &str = " It limits access, so it cannot be passed over.";

impl Sources {
    pub(super) fn report_unknown_names<'a>(
        &self,
        text_of: impl Fn(&str) -> Option<&'a str>,
        findings: &mut Findings,
    ) {
        let would_narrow = |meant: &Definition, text: &str| {
            meant.mistake == Mistake::Guards
                && text != meant.default
                && Some(text) != text_of(meant.key)
        };
        let guard_in = |meant: &Definition, value| {
            let text = file::as_text(value, meant.separator);
            let stops = text.is_ok_and(|text| would_narrow(meant, &text));
            (stops, if stops { WHY } else { "" })
        };
        let mut misplaced = Vec::new();
        for (key, value) in &self.file.entries {
            let unknown = format!("{key:?} in the file is not a setting");
            let nested = || value.as_object().into_iter().flatten();
            // `tls:` with `cert_file:` under it.
            let joined = nested().find_map(|(inner, value)| {
                let joined = format!("{key}_{inner}");
                Some((TABLE.iter().find(|it| it.key == joined)?, value))
            });
            match joined.or(spelling::for_key(key).map(|meant| (meant, value))) {
                Some((meant, _)) if meant.key == key => {}
                Some((meant, value)) => {
                    let (stops, why) = guard_in(meant, value);
                    let finding = format!("{unknown}; did you mean {:?}?{why}", meant.key);
                    findings.add(stops, finding);
                }
                None => findings.add(false, unknown),
            }
            misplaced
                .extend(nested().map(|(inner, value)| (inner, value, format!("under {key:?}"))));
        }
        let later = self.file.later.iter();
        misplaced.extend(later.map(|(key, value)| (key, value, "after a `---`".to_owned())));
        for (key, value, place) in misplaced {
            if let Some(meant) = TABLE.iter().find(|definition| definition.key == key) {
                let (stops, why) = guard_in(meant, value);
                let finding =
                    format!("{key:?} in the file is {place}, where it has no effect.{why}");
                findings.add(stops, finding);
            }
        }
        for (name, text) in &self.environment {
            // A value that would not suit the setting shows that the variable is another program's.
            let meant = spelling::for_variable(name).filter(|meant| (meant.check)(text).is_ok());
            if let Some(meant) = meant.filter(|meant| meant.variable() != *name) {
                let stops = would_narrow(meant, text);
                let (variable, why) = (meant.variable(), if stops { WHY } else { "" });
                findings.add(
                    stops,
                    format!(
                        "{name} in the environment is not a setting; did you mean {variable}?{why}"
                    ),
                );
            }
        }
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
        let tools = text_of("tools").unwrap_or_default();
        let is_only_commas = !tools.is_empty() && tools.split(',').all(|it| it.trim().is_empty());
        if is_only_commas || self.file.entries.get("tools") == Some(&json!([])) {
            let finding = "TOOLS is an empty list, which would give the default tools; name some, or leave it out";
            findings.add(true, finding.to_owned());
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
