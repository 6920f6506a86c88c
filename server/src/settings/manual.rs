//! Writes `docs/settings.md` from the table of settings.

use std::fmt::Write;
use std::path::Path;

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

fn render() -> String {
    let mut tables = String::new();
    for section in TABLE.chunk_by(|one, next| one.section == next.section) {
        let rows: String = section.iter().map(row).collect();
        let title = section[0].section;
        writeln!(
            tables,
            "## {title}\n\n| Setting | Default | Meaning |\n|---|---|---|\n{rows}"
        )
        .unwrap();
    }
    let page = INTRODUCTION
        .replace("{tables}\n\n", &tables)
        .replace("{stops}", &names(&[Mistake::Stops]))
        .replace("{stops_in_file}", &names(&[Mistake::StopsInFile]))
        .replace("{guards}", &names(&[Mistake::Guards]));
    format!(
        "<!-- Generated from server/src/settings. Refresh: FORGELINE_REFRESH=1 cargo test --workspace fresh -->\n{page}"
    )
}

#[test]
fn the_settings_page_is_fresh() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/settings.md");
    if std::env::var_os("FORGELINE_REFRESH").is_some_and(|value| value == "1") {
        std::fs::write(&path, render()).unwrap();
    }
    let page = std::fs::read_to_string(&path).unwrap_or_default();
    assert!(
        page == render(),
        "docs/settings.md is stale; run this test with FORGELINE_REFRESH=1"
    );
}
