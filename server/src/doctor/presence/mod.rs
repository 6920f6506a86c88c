//! Finds fields that are gone from a reply. A spec leaves most fields optional, so the SDK reads a
//! renamed one as unset, and a tool would answer wrongly with no error.

#[cfg(test)]
mod recorded;

use std::collections::{BTreeMap, BTreeSet};

use forgeline_sdk::Service;

/// How alike two names must be for one to be taken for the other's new spelling.
const LIKENESS: f64 = 0.75;

/// What a reply's objects hold, by their place in the spec, such as `Agent`.
#[derive(Debug, Default)]
pub struct Census(BTreeMap<String, Objects>);

#[derive(Debug, Default)]
pub struct Objects {
    pub count: usize,
    /// How many of them have each optional field of the spec, be it null.
    pub optional: BTreeMap<String, usize>,
    pub unknown: BTreeSet<String>,
}

/// An optional field that none of a reply's objects has.
pub struct Absence<'a> {
    /// Such as `Agent.sandbox`.
    pub place: String,
    pub key: &'a str,
    /// An unknown key of the same objects that resembles it.
    pub successor: Option<&'a str>,
}

impl Census {
    pub fn of(&mut self, place: &str) -> &mut Objects {
        self.0.entry(place.to_owned()).or_default()
    }

    pub fn add(&mut self, other: Self) {
        for (place, more) in other.0 {
            let objects = self.of(&place);
            objects.count += more.count;
            objects.unknown.extend(more.unknown);
            for (key, count) in more.optional {
                *objects.optional.entry(key).or_default() += count;
            }
        }
    }

    pub fn absences(&self) -> impl Iterator<Item = Absence<'_>> {
        self.0.iter().flat_map(|(place, objects)| {
            let absent = objects.optional.iter().filter(|(_, count)| **count == 0);
            absent.map(move |(key, _)| Absence {
                place: format!("{place}.{key}"),
                key,
                successor: (objects.unknown.iter().map(String::as_str))
                    .find(|new| strsim::normalized_levenshtein(key, new) >= LIKENESS),
            })
        })
    }
}

/// Whether the server is known to send the field at `place` in every such object.
pub fn is_always_sent(service: Service, place: &str) -> bool {
    let list = match service {
        Service::Gocd => include_str!("always-sent/gocd.txt"),
        Service::Forgejo => include_str!("always-sent/forgejo.txt"),
    };
    list.lines().any(|line| line == place)
}
