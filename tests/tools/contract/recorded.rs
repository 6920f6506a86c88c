//! An httpmock server that expects exactly the recorded requests, and gives the recorded replies.

use std::sync::{Arc, Mutex};

use forgeline_test_support::recordings::{self, Exchange};
use httpmock::{HttpMockRequest, HttpMockResponse, MockServer};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;

use super::stage::{Fault, Sent};
use crate::harness::holds;

pub const TOKEN: &str = "0123456789abcdef0123456789abcdef01234567";

/// A recording, and how the tool's request differs from the recorded one.
#[derive(Clone, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Expectation {
    Exact(String),
    Adjusted {
        name: String,
        path: Option<String>,
        query: Option<String>,
        body: Option<Value>,
    },
}

impl Expectation {
    pub fn exchange(&self) -> &'static Exchange {
        let (Self::Exact(name) | Self::Adjusted { name, .. }) = self;
        recordings::find(name)
    }

    pub fn is_gocd(&self) -> bool {
        self.exchange().request.path.starts_with("/go/")
    }

    /// The path with its query.
    pub fn target(&self) -> String {
        let recorded = &self.exchange().request.path;
        let Self::Adjusted { path, query, .. } = self else {
            return recorded.clone();
        };
        let (own_path, own_query) = recorded.split_once('?').unwrap_or((recorded, ""));
        let path = path.as_deref().unwrap_or(own_path);
        match query.as_deref().unwrap_or(own_query) {
            "" => path.to_owned(),
            query => format!("{path}?{query}"),
        }
    }

    fn is_for(&self, sent: &Sent) -> bool {
        self.exchange().request.method == sent.method
            && normalized(&self.target()) == normalized(&sent.target)
    }

    /// What is wrong with a request that went to the right place.
    pub fn mismatch(&self, sent: &Sent) -> Option<String> {
        let recorded = &self.exchange().request;
        let header = |name: &str| {
            sent.headers
                .get(name)
                .map(|value| value.to_str().unwrap().trim_matches('"'))
        };
        let recorded_header = |name: &str| {
            recorded
                .headers
                .get(name)
                .map(|value| value.trim_matches('"'))
        };
        let body: Option<Value> = serde_json::from_slice(&sent.body).ok();
        let body_fits = match self {
            Self::Adjusted {
                body: Some(expected),
                ..
            } => body.as_ref().is_some_and(|body| holds(body, expected)),
            _ => body == recorded.body.json,
        };
        let checks = [
            ("body", body_fits),
            (
                "Accept",
                recorded_header("accept").is_none_or(|accept| {
                    !accept.contains("vnd.go.cd") || header("accept") == Some(accept)
                }),
            ),
            (
                "If-Match",
                header("if-match") == recorded_header("if-match"),
            ),
            (
                "Content-Type",
                body.is_none() || header("content-type") == Some("application/json"),
            ),
            (
                "confirm header",
                !self.is_gocd() || sent.method == "GET" || header("x-gocd-confirm") == Some("true"),
            ),
        ];
        let (what, _) = checks.into_iter().find(|(_, fits)| !fits)?;
        Some(format!(
            "the {what} differs from that of `{}`: {sent:?}",
            self.exchange().id
        ))
    }
}

fn normalized(target: &str) -> (String, Vec<(String, String)>) {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut query: Vec<_> = url::form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect();
    query.sort();
    (
        percent_decode_str(path).decode_utf8_lossy().into_owned(),
        query,
    )
}

#[derive(Default)]
pub struct Log {
    /// Each expectation, and whether it was met.
    pub expected: Vec<(Expectation, bool)>,
    pub sent: Vec<Sent>,
    pub complaints: Vec<String>,
    pub fault: Option<Fault>,
}

pub struct Recorded {
    pub server: MockServer,
    pub log: Arc<Mutex<Log>>,
}

impl Recorded {
    pub async fn start(expectations: &[Expectation]) -> Self {
        let expected = expectations
            .iter()
            .map(|expectation| (expectation.clone(), false))
            .collect();
        let log = Arc::new(Mutex::new(Log {
            expected,
            ..Log::default()
        }));
        let (server, shared) = (MockServer::start_async().await, log.clone());
        server
            .mock_async(|_, then| {
                drop(then.respond_with(move |request| shared.lock().unwrap().answer(request)))
            })
            .await;
        Self { server, log }
    }
}

impl Log {
    fn answer(&mut self, request: &HttpMockRequest) -> HttpMockResponse {
        let target = request.uri().path_and_query().unwrap().to_string();
        let sent = Sent {
            method: request.method_str().to_owned(),
            target,
            headers: request.headers(),
            body: request.body_vec(),
        };
        self.sent.push(sent.clone());
        if let Some(fault) = self.fault.filter(|fault| fault.strikes(&sent.method)) {
            let headers = [
                ("content-type", fault.content_type),
                ("location", "/go/auth/login"),
            ];
            return HttpMockResponse::builder()
                .status(fault.status)
                .headers(headers)
                .body(fault.body)
                .build();
        }
        if !sent
            .headers
            .get("authorization")
            .is_some_and(|value| value.as_bytes().ends_with(TOKEN.as_bytes()))
        {
            self.complaints
                .push(format!("{} lacks the caller's token", sent.target));
        }
        // A write that a fault struck did not happen, nor did what was recorded after it.
        let is_write = |(expectation, _): &(Expectation, bool)| {
            self.fault.is_some() && expectation.exchange().request.method != "GET"
        };
        let struck = self.expected.iter().position(is_write);
        let possible = &self.expected[..struck.unwrap_or(self.expected.len())];
        // Recordings of one request answer in turn; a read may go on getting the last.
        let fresh = possible
            .iter()
            .position(|(expectation, met)| !met && expectation.is_for(&sent));
        let again = possible
            .iter()
            .rposition(|(expectation, _)| sent.method == "GET" && expectation.is_for(&sent));
        let Some((expectation, met)) = fresh.or(again).map(|index| &mut self.expected[index])
        else {
            self.complaints.push(format!(
                "no recording is of {} {}",
                sent.method, sent.target
            ));
            return HttpMockResponse::builder().status(501).build();
        };
        *met = true;
        self.complaints.extend(expectation.mismatch(&sent));
        let response = &expectation.exchange().response;
        let headers = response
            .headers
            .iter()
            .filter(|(name, _)| *name != "content-length")
            .map(|(name, value)| (name.clone(), value.clone()));
        HttpMockResponse::builder()
            .status(response.status)
            .headers(headers)
            .body(response.body.bytes())
            .build()
    }
}
