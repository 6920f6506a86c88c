//! A request as plain data, and its form on the wire.

use std::fmt;

use http::header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, IF_MATCH, IF_NONE_MATCH};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use reqwest::multipart;
use serde_json::Value;

use super::{Session, path};
use crate::{Error, Operation, PlannedRequest, Service, clean_etag};

/// Its values are neither checked nor encoded yet.
pub(crate) struct Request {
    pub operation: &'static Operation,
    pub path: Vec<PathArgument>,
    pub query: Vec<(&'static str, String)>,
    pub headers: Vec<(&'static str, String)>,
    pub body: Body,
}

#[derive(Clone)]
pub(crate) struct PathArgument {
    pub name: &'static str,
    pub value: String,
    pub is_file_path: bool,
}

pub(crate) enum Body {
    None,
    Json(Value),
    Form(Vec<(&'static str, String)>),
    Multipart(Vec<(&'static str, Part)>),
    Bytes {
        content_type: &'static str,
        content: reqwest::Body,
    },
}

pub(crate) enum Part {
    Text(String),
    File(Upload),
}

/// A file to send in a form.
pub struct Upload {
    file_name: String,
    content: reqwest::Body,
}

impl Upload {
    /// `content` may be a `String`, bytes, or a `tokio::fs::File`, which is streamed.
    pub fn new(file_name: impl Into<String>, content: impl Into<reqwest::Body>) -> Self {
        Self {
            file_name: file_name.into(),
            content: content.into(),
        }
    }
}

impl fmt::Debug for Upload {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Upload")
            .field("file_name", &self.file_name)
            .finish_non_exhaustive()
    }
}

impl Request {
    /// The encoded path and query, below the base URL.
    pub(super) fn target(&self) -> Result<String, Error> {
        let mut target = path::fill(self.operation, &self.path)?;
        if !self.query.is_empty() {
            target.push('?');
            let start = target.len();
            url::form_urlencoded::Serializer::for_suffix(&mut target, start)
                .extend_pairs(&self.query);
        }
        Ok(target)
    }

    /// Takes the body, unless it is JSON, which stays for masking what an error quotes of it.
    pub(super) fn build(
        &mut self,
        session: &Session,
        target: &str,
    ) -> Result<reqwest::Request, Error> {
        let operation = self.operation;
        let refuse = |reason| Error::invalid_request(operation, reason);
        let connection = &session.connection;
        if connection.service() != operation.service {
            return Err(refuse("the connection was built for the other service"));
        }
        let method =
            Method::try_from(operation.method).map_err(|_| refuse("its method is unknown"))?;
        let takes_body = matches!(method, Method::POST | Method::PUT | Method::PATCH);
        let url = format!("{}{target}", connection.base_url());
        let builder = connection
            .0
            .http
            .request(method, url)
            .headers(self.header_map(session)?);
        let builder = match std::mem::replace(&mut self.body, Body::None) {
            // Some proxies refuse a POST that does not state its length.
            Body::None if takes_body => builder.header(CONTENT_LENGTH, 0),
            Body::None => builder,
            Body::Json(value) => {
                let builder = builder.json(&value);
                self.body = Body::Json(value);
                builder
            }
            Body::Form(fields) => builder.form(&fields),
            Body::Multipart(parts) => builder.multipart(form(parts)),
            Body::Bytes {
                content_type,
                content,
            } => builder.header(CONTENT_TYPE, content_type).body(content),
        };
        let request = builder.build().ok();
        request
            .filter(|request| request.url().as_str().len() <= LONGEST_URL)
            .ok_or_else(|| refuse("its arguments make a URL longer than any server takes"))
    }

    fn header_map(&self, session: &Session) -> Result<HeaderMap, Error> {
        let operation = self.operation;
        let mut headers = HeaderMap::new();
        let own = [(ACCEPT.as_str(), operation.accept)];
        let given = self
            .headers
            .iter()
            .map(|(name, value)| (*name, value.as_str()));
        for (name, value) in own.into_iter().chain(given) {
            let refuse = || {
                Error::invalid_request(
                    operation,
                    format!("`{name}` may hold only printable ASCII, on one line"),
                )
            };
            let name = HeaderName::try_from(name).map_err(|_| refuse())?;
            let value = match name {
                IF_MATCH | IF_NONE_MATCH => clean_etag(value),
                _ => value.into(),
            };
            headers.append(name, HeaderValue::from_str(&value).map_err(|_| refuse())?);
        }
        if operation.service == Service::Gocd && !matches!(operation.method, "GET" | "HEAD") {
            headers.insert("x-gocd-confirm", HeaderValue::from_static("true"));
        }
        if let Some(token) = &session.token {
            headers.insert(AUTHORIZATION, token.header());
        }
        Ok(headers)
    }

    pub(super) fn json(&self) -> Option<&Value> {
        match &self.body {
            Body::Json(value) => Some(value),
            _ => None,
        }
    }

    pub(super) fn plan(&self, target: &str, built: &reqwest::Request) -> PlannedRequest {
        let text = || Some(str::from_utf8(built.body()?.as_bytes()?).ok()?.into());
        PlannedRequest {
            operation: self.operation.to_string(),
            method: self.operation.method.to_owned(),
            path: target.to_owned(),
            body: self.json().cloned().or_else(text),
        }
    }
}

const LONGEST_URL: usize = 32 << 10;

fn form(parts: Vec<(&'static str, Part)>) -> multipart::Form {
    parts
        .into_iter()
        .fold(multipart::Form::new(), |form, (name, part)| match part {
            Part::Text(text) => form.text(name, text),
            Part::File(file) => form.part(
                name,
                multipart::Part::stream(file.content).file_name(file.file_name),
            ),
        })
}
