//! The dates that a question is given, and the zone in which it reads and writes them.

use chrono::{DateTime, NaiveDate, NaiveTime, SecondsFormat, TimeDelta, TimeZone, Utc};
use chrono_tz::{TZ_VARIANTS, Tz};
use forgeline_delivery::model::{Millis, Span, millis};

use crate::failure::{Failure, Result, clipped, did_you_mean};

pub(crate) struct Dates {
    pub span: Span,
    zone: Tz,
}

impl Dates {
    /// Both ends are included: a plain day whole, and a time to its second.
    pub fn parse(since: Option<&str>, until: Option<&str>, zone: Option<&str>) -> Result<Self> {
        let zone = zone.map_or(Ok(Tz::UTC), zone_named)?;
        let since = since.map(|text| extent("since", text, zone)).transpose()?;
        let until = until.map(|text| extent("until", text, zone)).transpose()?;
        let span = Span {
            since: since.map(|(start, _)| start),
            until: until.map(|(_, end)| end),
        };
        match span.since.zip(span.until) {
            Some((since, until)) if since >= until => {
                Err(Failure::usage("`since` is after `until`. Swap them."))
            }
            _ => Ok(Self { span, zone }),
        }
    }

    pub fn zone(&self) -> String {
        self.zone.name().to_owned()
    }

    /// RFC 3339, with the zone's offset.
    pub fn show(&self, time: Millis) -> Option<String> {
        let time = DateTime::<Utc>::from_timestamp_millis(time)?.with_timezone(&self.zone);
        Some(time.to_rfc3339_opts(SecondsFormat::Secs, true))
    }

    /// " from … to …", or nothing.
    pub fn phrase(&self) -> String {
        let since = self.span.since.and_then(|time| self.show(time));
        let until = self.span.until.and_then(|time| self.show(time - 1));
        match (since, until) {
            (Some(since), Some(until)) => format!(" from {since} to {until}"),
            (Some(since), None) => format!(" since {since}"),
            (None, Some(until)) => format!(" up to {until}"),
            (None, None) => String::new(),
        }
    }
}

fn zone_named(name: &str) -> Result<Tz> {
    let name = name.trim();
    let known = TZ_VARIANTS
        .iter()
        .find(|zone| zone.name().eq_ignore_ascii_case(name));
    known.copied().ok_or_else(|| {
        Failure::usage(format!(
            "`zone` must be an IANA name such as Europe/Berlin or UTC, and `{}` is not one.{}",
            clipped(name, 100),
            did_you_mean(name, TZ_VARIANTS.iter().map(|zone| zone.name()))
        ))
    })
}

/// The first moment of a day or a second, and the first after it.
fn extent(argument: &str, text: &str, zone: Tz) -> Result<(Millis, Millis)> {
    let text = text.trim();
    let day = || {
        let day = NaiveDate::parse_from_str(text, "%Y-%m-%d").ok();
        // The parser would take 26-03-01 for a day in the year 26.
        let day = day.filter(|_| text.find('-') == Some(4))?;
        start_of(day, zone).zip(start_of(day.succ_opt()?, zone))
    };
    let second = millis(text).map(|time| (time, time - time.rem_euclid(1000) + 1000));
    second.or_else(day).ok_or_else(|| {
        Failure::usage(format!(
            "`{argument}` must be a day such as 2026-03-17, or a time with its offset such as 2026-03-17T09:00:00Z, and `{}` is neither. It is now {}.",
            clipped(text, 100),
            Utc::now().with_timezone(&zone).format("%A, %Y-%m-%d")
        ))
    })
}

/// Where clocks go forward at midnight, a day starts later.
fn start_of(day: NaiveDate, zone: Tz) -> Option<Millis> {
    let hours = (0..=24).map(|hour| day.and_time(NaiveTime::MIN) + TimeDelta::hours(hour));
    let mut starts = hours.filter_map(|time| zone.from_local_datetime(&time).earliest());
    Some(starts.next()?.timestamp_millis())
}

#[cfg(test)]
mod tests {
    use super::Dates;

    #[test]
    fn a_day_is_whole_in_its_zone_even_when_the_clocks_change() {
        for (day, zone, expected) in [
            (
                "2026-03-17",
                None,
                " from 2026-03-17T00:00:00Z to 2026-03-17T23:59:59Z",
            ),
            (
                " 2026-03-29",
                Some("europe/berlin "),
                " from 2026-03-29T00:00:00+01:00 to 2026-03-29T23:59:59+02:00",
            ),
            (
                "2026-03-08",
                Some("America/Havana"),
                " from 2026-03-08T01:00:00-04:00 to 2026-03-08T23:59:59-04:00",
            ),
            (
                "2026-03-17T09:00:00+02:00",
                None,
                " from 2026-03-17T07:00:00Z to 2026-03-17T07:00:00Z",
            ),
        ] {
            assert_eq!(
                Dates::parse(Some(day), Some(day), zone).unwrap().phrase(),
                expected
            );
        }
    }

    #[test]
    fn a_mistake_names_its_argument_and_the_fix() {
        for (since, until, zone, expected) in [
            (
                "Tuesday",
                "2026-03-17",
                "UTC",
                "`since` must be a day such as",
            ),
            ("2026-03-17", "2026-02-30", "UTC", "`until` must be"),
            ("26-03-17", "2026-03-17", "UTC", "`since` must be"),
            (
                "2026-03-17T09:00:00",
                "2026-03-17",
                "UTC",
                "with its offset",
            ),
            ("2026-03-18", "2026-03-17", "UTC", "Swap them"),
            (
                "2026-03-17",
                "2026-03-17",
                "Berlin",
                "Did you mean `Europe/Berlin`",
            ),
        ] {
            let mistake = Dates::parse(Some(since), Some(until), Some(zone))
                .err()
                .unwrap();
            assert!(mistake.message.contains(expected), "{mistake}");
        }
    }
}
