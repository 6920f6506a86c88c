//! The files of a config repository: which of them GoCD reads, and what each defines.

use globset::{GlobBuilder, GlobSet};
use serde_json::Value;

/// Each plugin's settings that choose files, with their defaults.
const PLUGINS: [(&str, &[(&str, &str)]); 3] = [
    (
        "yaml.config.plugin",
        &[("file_pattern", "**/*.gocd.yaml,**/*.gocd.yml")],
    ),
    (
        "json.config.plugin",
        &[
            ("pipeline_pattern", "**/*.gopipeline.json"),
            ("environment_pattern", "**/*.goenvironment.json"),
        ],
    ),
    (
        "cd.go.contrib.plugins.configrepo.groovy",
        &[("file_pattern", "**/*.gocd.groovy")],
    ),
];

#[derive(Clone, Debug)]
pub struct FilePatterns {
    pub written: Vec<String>,
    globs: GlobSet,
}

#[derive(Clone, Debug)]
pub struct ConfigFile {
    pub path: String,
    pub text: String,
}

impl FilePatterns {
    /// `None` for a plugin that is not known here. `setting` gives the repository's own properties.
    pub fn of_plugin<'a>(id: &str, setting: impl Fn(&str) -> Option<&'a str>) -> Option<Self> {
        let (_, settings) = PLUGINS.iter().find(|(known, _)| *known == id)?;
        let own = |key| setting(key).filter(|text| !text.trim().is_empty());
        Self::new(
            settings
                .iter()
                .map(|(key, default)| own(key).unwrap_or(default)),
        )
    }

    /// What any known plugin reads unless it is told otherwise.
    pub fn usual() -> Option<Self> {
        Self::new(
            PLUGINS
                .iter()
                .flat_map(|(_, settings)| *settings)
                .map(|(_, default)| *default),
        )
    }

    fn new<'a>(lists: impl Iterator<Item = &'a str>) -> Option<Self> {
        let written = lists.flat_map(|list| list.split(',')).map(str::trim);
        let written = Vec::from_iter(written.filter(|it| !it.is_empty()).map(str::to_owned));
        let mut globs = GlobSet::builder();
        for pattern in &written {
            // To Ant, a closing slash stands for all below.
            let below = if pattern.ends_with('/') { "**" } else { "" };
            let pattern = format!("{pattern}{below}");
            globs.add(
                GlobBuilder::new(&pattern)
                    .literal_separator(true)
                    .build()
                    .ok()?,
            );
        }
        Some(Self {
            globs: globs.build().ok()?,
            written,
        })
    }

    pub fn has(&self, path: &str) -> bool {
        self.globs.is_match(path)
    }
}

impl ConfigFile {
    /// Read leniently, since the file may be the broken one.
    pub fn pipelines(&self) -> Vec<String> {
        let text = self.text.trim_start_matches('\u{feff}');
        if let Ok(Value::Object(json)) = serde_json::from_str(text) {
            let name = json.get("name").filter(|_| json.contains_key("materials"));
            return Vec::from_iter(name.and_then(Value::as_str).map(str::to_owned));
        }
        let indent = |line: &str| line.len() - line.trim_start().len();
        let lines = text
            .lines()
            .filter(|it| !matches!(it.trim_start().chars().next(), None | Some('#')));
        let block = lines
            .skip_while(|line| !line.starts_with("pipelines:"))
            .skip(1);
        let block = Vec::from_iter(block.take_while(|line| indent(line) > 0));
        let keys = block.iter().filter(|line| indent(line) == indent(block[0]));
        keys.filter_map(|line| {
            Some(
                line.split_once(':')?
                    .0
                    .trim()
                    .trim_matches(['"', '\''])
                    .to_owned(),
            )
        })
        .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stage_or_material_of_the_same_name_is_no_pipeline() {
        let pipelines = |text: &str| {
            ConfigFile {
                path: String::new(),
                text: text.to_owned(),
            }
            .pipelines()
        };
        let yaml = "\u{feff}pipelines:\r\n# web:\r\n  'api':\r\n    materials:\r\n      web:\r\n\r\n  db: &db\r\nenvironments:\r\n  prod:\r\n";
        assert_eq!(pipelines(yaml), ["api", "db"]);
        assert_eq!(
            pipelines(r#"{"materials": [{"name": "web"}], "name": "api"}"#),
            ["api"]
        );
        assert!(pipelines(r#"{"name": "prod", "pipelines": ["api"]}"#).is_empty());
    }

    #[test]
    fn a_repositorys_own_pattern_takes_the_place_of_the_default() {
        let usual = FilePatterns::of_plugin("yaml.config.plugin", |_| Some(" ")).unwrap();
        assert!(
            usual.has("a.gocd.yaml") && usual.has("ci/deep/b.gocd.yml") && !usual.has("a.yaml")
        );
        let own =
            FilePatterns::of_plugin("yaml.config.plugin", |_| Some("ci/*.yaml, ops/")).unwrap();
        assert!(
            own.has("ci/a.yaml")
                && own.has("ops/x/y")
                && !own.has("ci/x/a.yaml")
                && !own.has("a.gocd.yaml")
        );
        assert!(FilePatterns::of_plugin("other", |_| None).is_none());
    }
}
