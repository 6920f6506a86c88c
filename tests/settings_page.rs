//! A binary of its own, so that `cargo xtask refresh` need not compile the server's other tests.

use std::path::Path;

#[test]
fn the_settings_page_is_fresh() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/settings.md");
    let page = forgeline::settings::manual();
    if std::env::var_os("FORGELINE_REFRESH").is_some_and(|value| value == "1") {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(&path).is_ok_and(|saved| saved == page),
        "docs/settings.md is stale: run `cargo xtask refresh`"
    );
}
