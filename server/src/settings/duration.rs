//! Durations as Go writes them: `30s`, `1h30m`, `1.5s`, `0`.

use std::time::Duration;

use super::value::Value;

/// Digits of a fraction past these are worth less than a nanosecond, even of an hour.
const FRACTION_DIGITS: usize = 18;

impl Value for Duration {
    fn parse(text: &str) -> Result<Self, String> {
        parse(text).ok_or_else(|| match text.parse::<f64>() {
            Ok(_) => format!("{text:?} has no unit; did you mean \"{text}s\"?"),
            Err(_) => format!(
                "{text:?} is not a duration such as 30s, 1.5m or 1h30m (units: ns, us, ms, s, m, h)"
            ),
        })
    }
}

/// Reads a limit, where zero means none.
pub fn unless_zero(duration: Duration) -> Option<Duration> {
    (!duration.is_zero()).then_some(duration)
}

/// A negative duration is valid, and means the same as zero.
fn parse(text: &str) -> Option<Duration> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(Duration::ZERO);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total: u128 = 0;
    loop {
        let (number, after) = rest.split_at_checked(rest.find(|c| !is_numeric(c))?)?;
        let (unit, after) =
            after.split_at_checked(after.find(is_numeric).unwrap_or(after.len()))?;
        total = total.checked_add(scale(number, nanoseconds_in(unit)?)?)?;
        rest = after;
        if rest.is_empty() {
            break;
        }
    }
    let nanoseconds = i64::try_from(total).ok()?.unsigned_abs();
    Some(Duration::from_nanos(if text.starts_with('-') {
        0
    } else {
        nanoseconds
    }))
}

fn nanoseconds_in(unit: &str) -> Option<u128> {
    match unit {
        "ns" => Some(1),
        "us" | "\u{b5}s" | "\u{3bc}s" => Some(1_000),
        "ms" => Some(1_000_000),
        "s" => Some(1_000_000_000),
        "m" => Some(60_000_000_000),
        "h" => Some(3_600_000_000_000),
        _ => None,
    }
}

fn scale(number: &str, unit: u128) -> Option<u128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if fraction.contains('.') {
        return None;
    }
    let fraction = fraction.get(..FRACTION_DIGITS).unwrap_or(fraction);
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    Some(digits.checked_mul(unit)? / 10u128.pow(u32::try_from(fraction.len()).ok()?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn reads_what_go_reads() {
        for (text, nanoseconds) in [
            ("0", 0),
            ("-0", 0),
            ("-5s", 0),
            ("+5s", 5_000_000_000),
            ("1h30m", 5_400_000_000_000),
            ("1.5s", 1_500_000_000),
            (".5ms", 500_000),
            ("2.us", 2_000),
            ("3\u{b5}s4\u{3bc}s5ns", 7_005),
            (
                "0.3333333333333333333333333333333333333333333h",
                1_199_999_999_999,
            ),
            ("9223372036854775807ns", 9_223_372_036_854_775_807),
        ] {
            assert_eq!(
                parse(text),
                Some(Duration::from_nanos(nanoseconds)),
                "{text}"
            );
        }
    }

    #[test]
    fn refuses_what_go_refuses() {
        for text in [
            "", "30", "00", "-", "s", ".s", "1d", "1S", "1 s", "1h30", "1.2.3s", "--1s", "1e3s",
            "2562048h",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn parts_add_up(hours in 0u64..100_000, minutes in 0u64..1000, millis in 0u64..1_000_000, nanos in 0u64..1000) {
            let text = format!("{hours}h{minutes}m{}.{:03}s{nanos}ns", millis / 1000, millis % 1000);
            let expected = Duration::from_secs(hours * 3600 + minutes * 60)
                + Duration::from_millis(millis)
                + Duration::from_nanos(nanos);
            prop_assert_eq!(parse(&text), Some(expected));
        }

        #[test]
        fn reads_what_rust_prints(nanoseconds in 0..=i64::MAX.unsigned_abs()) {
            let duration = Duration::from_nanos(nanoseconds);
            prop_assert_eq!(parse(&format!("{duration:?}")), Some(duration));
        }

        #[test]
        fn only_well_formed_text_is_read(text in "[-+]?([0-9.]{0,45}(ns|µs|ms|s|m|h|é)?){0,3}") {
            let well_formed = text.ends_with(['s', 'm', 'h']) || text.trim_start_matches(['-', '+']) == "0";
            prop_assert!(parse(&text).is_none() || (well_formed && !text.contains('é')));
        }
    }
}
