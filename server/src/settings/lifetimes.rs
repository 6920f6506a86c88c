//! Durations that are long enough to be written in days.

use std::time::Duration;

use chrono::TimeDelta;

use super::value::Value;

/// `90d`, or any other duration.
fn parse_with_days(text: &str) -> Option<TimeDelta> {
    let text = text.to_lowercase().replace(' ', "");
    let days = (["d", "day", "days"].iter()).find_map(|unit| text.strip_suffix(unit));
    match days {
        Some(days) => Some(TimeDelta::days(days.parse::<u16>().ok()?.into())),
        None if text.starts_with('-') => None,
        None => TimeDelta::from_std(Duration::parse(&text).ok()?).ok(),
    }
}

/// How long what has ended is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retention {
    For(TimeDelta),
    Forever,
}

impl Value for Retention {
    fn parse(text: &str) -> Result<Self, String> {
        match parse_with_days(text) {
            // Zero means no limit in every other setting. The floor keeps `6m`, meant as months, from erasing it all.
            Some(time) if time.is_zero() => Ok(Self::Forever),
            Some(time) if time >= TimeDelta::days(1) => Ok(Self::For(time)),
            None if text.eq_ignore_ascii_case("forever") => Ok(Self::Forever),
            _ => Err(format!(
                "{text:?} is neither a time of a day or more, such as 90d, nor \"forever\""
            )),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GrantLifetime(pub TimeDelta);

impl Value for GrantLifetime {
    fn parse(text: &str) -> Result<Self, String> {
        parse_with_days(text)
            .filter(|time| (TimeDelta::minutes(10)..=TimeDelta::days(30)).contains(time))
            .map(Self)
            .ok_or_else(|| format!("{text:?} is not a time from 10m to 30d, such as 12h or 7d"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_retention_is_days_or_forever() {
        for text in ["2d", "2 Days", "48h"] {
            assert_eq!(
                Retention::parse(text),
                Ok(Retention::For(TimeDelta::days(2)))
            );
        }
        for text in ["forever", "Forever", "0", "0d"] {
            assert_eq!(Retention::parse(text), Ok(Retention::Forever));
        }
        for text in [
            "90",
            "6m",
            "-1d",
            "-48h",
            "d",
            "1y",
            "99999999999d",
            "never",
        ] {
            assert!(Retention::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_grant_lasts_30_days_at_most() {
        let takes = |text| GrantLifetime::parse(text).is_ok();
        assert_eq!(["10m", "30d", "720h"].map(takes), [true; 3]);
        assert_eq!(["0", "9m", "31d", "721h"].map(takes), [false; 4]);
    }
}
