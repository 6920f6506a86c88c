//! GoCD's own list of routes. `Accept` is checked against it, so the replay shares no mistake with our spec.

use serde_json::Value;

use crate::recordings;
use crate::replay::Reply;
use crate::replay::library::items;

const LIST: &str = "gocd/25.4.0/server/apis";
const UNVERSIONED: &str = "application/vnd.go.cd+json";

pub struct Routes(Vec<Value>);

impl Routes {
    pub fn recorded() -> Self {
        Self(items(recordings::find(LIST).json()).to_vec())
    }

    pub fn listing(&self) -> Reply {
        Reply::edited(LIST, |list| *list = self.0.clone().into())
    }

    pub fn move_api(&mut self, path: &str, version: u8) {
        let is_known = self.0.iter().any(|route| route["path"] == path);
        assert!(is_known, "GoCD lists no route `{path}`");
        for route in &mut self.0 {
            if route["path"] == path && route["version"] != UNVERSIONED {
                route["version"] = media_type(version).into();
            }
        }
    }

    pub fn is_well_formed(&self, accept: &str) -> bool {
        (1..=11).any(|version| media_type(version) == accept)
            || self.0.iter().any(|route| route["version"] == accept)
    }

    /// The methods and media types that serve a path, which is given without its leading `go`.
    pub fn serving(&self, path: &[&str]) -> Vec<(&str, &str)> {
        let mut path = path.to_vec();
        if let ["api", "pipelines", _, counter] = path[..]
            && counter.parse::<u32>().is_ok()
        {
            path.push("instance");
        }
        let matches = |route: &&Value| {
            let parts: Vec<&str> = text(&route["path"]).split('/').skip(1).collect();
            let mut pairs = parts.iter().zip(&path);
            parts.len() == path.len()
                && pairs.all(|(part, given)| part == given || part.starts_with(':'))
        };
        let routes = self.0.iter().filter(matches);
        routes
            .map(|route| (text(&route["method"]), text(&route["version"])))
            .collect()
    }
}

fn media_type(version: u8) -> String {
    format!("application/vnd.go.cd.v{version}+json")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
