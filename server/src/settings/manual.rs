//! Writes `docs/settings.md` from the table of settings.

use super::LOOPBACK;
use super::table::{Definition, Mistake, TABLE};

const INTRODUCTION: &str = include_str!("manual.md");

fn names(mistakes: &[Mistake]) -> String {
    let named = TABLE
        .iter()
        .filter(|definition| mistakes.contains(&definition.mistake));
    named
        .map(|definition| format!("`{}`", definition.variable()))
        .collect::<Vec<_>>()
        .join(", ")
}

fn row(definition: &Definition) -> String {
    let default = match definition.default {
        "" => "none".to_owned(),
        port if definition.key == "listen_addr" => {
            format!("`{LOOPBACK}{port}`; with TLS, `{port}`")
        }
        default => format!("`{default}`"),
    };
    format!(
        "| `{}` | {default} | {} |\n",
        definition.variable(),
        definition.description.trim()
    )
}

/// The text of `docs/settings.md`.
pub fn manual() -> String {
    let mut tables = String::new();
    for section in TABLE.chunk_by(|one, next| one.section == next.section) {
        let rows: String = section.iter().map(row).collect();
        let title = section[0].section;
        tables +=
            &format!("## {title}\n\n| Setting | Default | Meaning |\n|---|---|---|\n{rows}\n");
    }
    let page = INTRODUCTION
        .replace("{tables}\n\n", &tables)
        .replace("{stops}", &names(&[Mistake::Stops]))
        .replace("{stops_in_file}", &names(&[Mistake::StopsInFile]))
        .replace("{guards}", &names(&[Mistake::Guards]));
    format!("<!-- Generated from server/src/settings. Refresh: cargo xtask refresh -->\n{page}")
}
