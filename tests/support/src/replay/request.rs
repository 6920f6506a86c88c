//! A request as it arrived, and its target as the real server understands it.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::HeaderMap;
use http::request::Parts;
use percent_encoding::percent_decode_str;
use serde_json::Value;

/// A request that a replay received.
#[derive(Clone, Debug)]
pub struct Received {
    pub method: String,
    /// With its query, as sent.
    pub path: String,
    /// Whose token it carried; `None` for no token or an unknown one.
    pub user: Option<String>,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Received {
    pub(super) fn new(parts: Parts, body: Bytes) -> Self {
        let path = parts.uri.path_and_query();
        Self {
            method: parts.method.to_string(),
            path: path.map(ToString::to_string).unwrap_or_default(),
            user: None,
            headers: parts.headers,
            body,
        }
    }

    /// Such as `GET /go/api/pipelines/soak/history?page_size=10`.
    pub fn line(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body. Panics when it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body)
            .unwrap_or_else(|error| panic!("the body of {} is not JSON: {error}", self.line()))
    }

    pub(super) fn token(&self, schemes: &[&str]) -> Option<&str> {
        let (scheme, token) = self.header("authorization")?.split_once(' ')?;
        let scheme = scheme.to_ascii_lowercase();
        schemes.contains(&scheme.as_str()).then_some(token)
    }
}

/// A decoded path and query. Two targets are equal when the real server answers them alike.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Target {
    /// In the letter case that was sent, which error messages repeat.
    spelt: Spelling,
    folded: Vec<String>,
    pub query: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
struct Spelling(Vec<String>);

impl PartialEq for Spelling {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Target {
    pub fn parse(path_and_query: &str) -> Self {
        let (path, query) = path_and_query
            .split_once('?')
            .unwrap_or((path_and_query, ""));
        let path = match path.starts_with("/go/files/") {
            true => path.replace('+', " "),
            false => path.to_owned(),
        };
        let decode = |segment| percent_decode_str(segment).decode_utf8_lossy().into_owned();
        let mut spelt: Vec<String> = path.split('/').skip(1).map(decode).collect();
        let names = match as_strs(&spelt)[..] {
            ["go", "files", ..] => 2..7,
            ["go", "api", ..] => 3..usize::MAX,
            // A file's path may come as one encoded segment or as several.
            [
                "api",
                "v1",
                "repos",
                _,
                _,
                "contents" | "raw" | "media",
                _,
                ..,
            ] => {
                let file = spelt.split_off(6).join("/");
                spelt.extend(file.split('/').map(str::to_owned));
                3..5
            }
            ["api", "v1", "repos", ..] => 3..5,
            ["api", "v1", "orgs" | "users", ..] => 3..4,
            _ => 0..0,
        };
        let fold = |(index, segment): (usize, &String)| match names.contains(&index) {
            true => segment.to_lowercase(),
            false => segment.clone(),
        };
        let mut parameters = BTreeMap::<String, String>::new();
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            parameters
                .entry(name.into_owned())
                .and_modify(|earlier| *earlier = format!("{earlier}&{value}"))
                .or_insert_with(|| value.into_owned());
        }
        Self {
            folded: spelt.iter().enumerate().map(fold).collect(),
            spelt: Spelling(spelt),
            query: parameters,
        }
    }

    pub fn segments(&self) -> Vec<&str> {
        as_strs(&self.spelt.0)
    }

    /// The segments, with names in lower case where the server ignores it.
    pub fn folded(&self) -> &[String] {
        &self.folded
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    pub fn without(&self, parameters: &[&str]) -> Self {
        let mut target = self.clone();
        let keep = |name: &String, _: &mut String| !parameters.contains(&name.as_str());
        target.query.retain(keep);
        target
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut target = self.clone();
        target.query.insert(name.to_owned(), value.to_owned());
        target
    }

    pub fn with_segment(&self, index: usize, segment: &str) -> Self {
        let mut target = self.clone();
        target.spelt.0[index] = segment.to_owned();
        target.folded[index] = segment.to_owned();
        target
    }
}

fn as_strs(segments: &[String]) -> Vec<&str> {
    segments.iter().map(String::as_str).collect()
}
