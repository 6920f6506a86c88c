//! The `TOOLS` setting: names, groups or globs in place of the default list.

use std::{fmt, str::FromStr};

use globset::Glob;

use crate::{expanded::TOOLS, failure::did_you_mean, model::Tool};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    terms: Vec<String>,
    tools: Vec<&'static str>,
}

impl Selection {
    pub fn is_default(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn admits(&self, tool: &Tool) -> bool {
        self.is_default() || self.tools.contains(&tool.name)
    }

    /// By its own name or a group that it asks for; not by a glob, its area or its service.
    pub fn names_outright(&self, tool: &Tool) -> bool {
        let mut names = tool.groups.iter().skip(1).chain([&tool.name]);
        names.any(|name| self.terms.iter().any(|term| term == name))
    }

    /// Every tool, with those that were named outright still so.
    pub fn widened(mut self) -> Self {
        self.terms.push("*".to_owned());
        self.tools = TOOLS.iter().map(|tool| tool.name).collect();
        self
    }
}

fn names_of(tool: &'static Tool) -> impl Iterator<Item = &'static str> {
    let service = tool
        .operations
        .first()
        .and_then(|operation| operation.split('.').next());
    tool.groups
        .iter()
        .copied()
        .chain([tool.name])
        .chain(service)
}

impl FromStr for Selection {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut selection = Self::default();
        for term in text
            .split([',', ' ', '\t', '\r', '\n'])
            .filter(|term| !term.is_empty())
            .map(str::to_lowercase)
        {
            let glob = Glob::new(&term)
                .map_err(|error| error.to_string())?
                .compile_matcher();
            // A glob sees only tools' names, or `get_*` could take in a whole group.
            let chosen = |tool: &&'static Tool| {
                glob.is_match(tool.name) || names_of(tool).any(|name| name == term)
            };
            let before = selection.tools.len();
            selection
                .tools
                .extend(TOOLS.iter().filter(chosen).map(|tool| tool.name));
            if selection.tools.len() == before {
                let mut known: Vec<&str> = TOOLS.iter().flat_map(names_of).collect();
                known.sort_unstable();
                known.dedup();
                return Err(format!(
                    "`{term}` matches no tool or group; `forgeline tools` lists them.{}",
                    did_you_mean(&term, known)
                ));
            }
            selection.terms.push(term);
        }
        Ok(selection)
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.terms.join(","))
    }
}
