//! Splits GoCD's preflight messages, and finds each one's file.

use std::fmt;

use forgeline_delivery::model::ConfigFile;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{failure::clipped, functions::question::names_in};

const MAX_MESSAGE_BYTES: usize = 1000;

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub(super) struct ConfigError {
    /// Left out where GoCD names neither a file nor a pipeline that one file defines.
    file: Option<String>,
    message: String,
}

impl ConfigError {
    /// A plugin's errors come as one text: each place on a line that ends in a colon, then a list.
    pub fn all_in(text: &str, files: &[ConfigFile]) -> Vec<Self> {
        let lines = Vec::from_iter(text.lines().map(str::trim).filter(|line| !line.is_empty()));
        let (mut found, mut place): (Vec<(&str, String)>, _) = (Vec::new(), "");
        for (index, line) in lines.iter().enumerate() {
            let heads_a_list = lines
                .get(index + 1)
                .is_some_and(|next| next.starts_with("- "));
            match (
                line.strip_prefix("- "),
                line.strip_suffix(':'),
                found.last_mut(),
            ) {
                (Some(message), ..) => {
                    found.push((place, message.trim_end_matches([' ', ':']).to_owned()))
                }
                (_, Some(heading), _) if heads_a_list => place = heading,
                (.., Some((_, message))) => {
                    *message += &format!(
                        "
{line}"
                    )
                }
                (.., None) => found.push(("", (*line).to_owned())),
            }
        }
        let error = |(place, message): (&str, String)| {
            let file = file_of(place, files).or_else(|| file_of(&message, files));
            let within = place
                .strip_prefix(file.unwrap_or_default())
                .unwrap_or(place);
            let message = match within.trim_start_matches([';', ' ']) {
                "" => message,
                within => format!("{within}: {message}"),
            };
            Self {
                file: file.map(str::to_owned),
                message: clipped(&message, MAX_MESSAGE_BYTES),
            }
        };
        found.into_iter().map(error).collect()
    }
}

/// The file that a text names; or else the one that defines all the pipelines that it blames.
fn file_of<'a>(text: &str, files: &'a [ConfigFile]) -> Option<&'a str> {
    let named = files
        .iter()
        .filter(|file| files.len() == 1 || text.contains(&file.path));
    let by_pipeline = || {
        let blamed = text
            .split_once("referred to from")
            .map_or(text, |(_, referrer)| referrer);
        let is_blamed = |name: &String| names_in(blamed).any(|word| word == name);
        let mut defining = files
            .iter()
            .filter(|file| file.pipelines().iter().any(is_blamed));
        defining.next().filter(|_| defining.next().is_none())
    };
    Some(
        &named
            .max_by_key(|file| file.path.len())
            .or_else(by_pipeline)?
            .path,
    )
}

impl fmt::Display for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(formatter, "In {file}: {}", self.message),
            None => formatter.write_str(&self.message),
        }
    }
}
