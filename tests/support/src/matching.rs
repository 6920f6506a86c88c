//! Compares an answer with the part of it that a test cares about.

use serde_json::Value;

/// Whether `actual` holds all that `expected` says. An object may have more keys; a list must have
/// the same length, unless `expected` ends with "…"; a string that ends or begins with "…" may go on.
pub fn holds(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(_), Value::Object(expected)) => expected
            .iter()
            .all(|(key, value)| holds(&actual[key], value)),
        (Value::Array(actual), Value::Array(expected)) => {
            let open = expected.last().is_some_and(|last| last == "…");
            let expected = &expected[..expected.len() - usize::from(open)];
            let length_fits =
                actual.len() == expected.len() || (open && actual.len() > expected.len());
            length_fits
                && actual
                    .iter()
                    .zip(expected)
                    .all(|(actual, expected)| holds(actual, expected))
        }
        (Value::String(actual), Value::String(expected)) => {
            let part = expected.trim_matches('…');
            match (expected.starts_with('…'), expected.ends_with('…')) {
                (true, true) => actual.contains(part),
                (true, false) => actual.ends_with(part),
                (false, true) => actual.starts_with(part),
                (false, false) => actual == expected,
            }
        }
        _ => actual == expected,
    }
}

#[track_caller]
pub fn assert_holds(actual: &Value, expected: Value) {
    assert!(
        holds(actual, &expected),
        "expected {expected:#}\nin {actual:#}"
    );
}
