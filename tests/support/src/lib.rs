//! What the tests and the demo share.

pub mod forge;
pub mod judge;
pub mod matching;
pub mod recordings;
pub mod replay;

/// The variable that names what an `#[ignore]`d test needs. A test that is run without it fails.
pub fn required(variable: &str, meaning: &str) -> String {
    let value = std::env::var(variable).ok();
    value
        .filter(|value| !value.is_empty())
        .unwrap_or_else(|| panic!("set {variable} to {meaning}"))
}
