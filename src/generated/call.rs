//! Gathers a builder's values into a request.

use futures_util::future::BoxFuture;
use serde::Serialize;

use crate::runtime::{Body, Error, Operation, Part, PathArgument, Reply, Request, Session, Upload};

/// The future that a builder's `send` returns.
pub type Sending<'a, T> = BoxFuture<'a, Result<Reply<T>, Error>>;

/// Where an argument goes in the request.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Path,
    FilePath,
    Query,
    JoinedQuery,
    Header,
    Form,
    Multipart,
}

/// A request under construction, and the first thing found wrong with it.
pub(crate) struct Call {
    request: Request,
    mistake: Option<String>,
}

impl Call {
    pub(crate) fn new(operation: &'static Operation) -> Self {
        let request = Request {
            operation,
            path: Vec::new(),
            query: Vec::new(),
            headers: Vec::new(),
            body: Body::None,
        };
        Self {
            request,
            mistake: None,
        }
    }

    /// `value` is a builder's field: an error if it is required and unset, or did not convert.
    pub(crate) fn argument(
        mut self,
        place: Place,
        name: &'static str,
        value: Result<impl Argument, String>,
    ) -> Self {
        match value {
            Ok(value) => self.put(place, name, value.into_parts()),
            Err(mistake) => self.refuse(mistake),
        }
        self
    }

    fn put(&mut self, place: Place, name: &'static str, parts: Vec<Part>) {
        if parts.is_empty() && !matches!(place, Place::Path | Place::FilePath) {
            return;
        }
        let texts: Vec<_> = parts
            .iter()
            .filter_map(|part| match part {
                Part::Text(text) => Some(text.clone()),
                Part::File(_) => None,
            })
            .collect();
        if texts.len() < parts.len() && !matches!(place, Place::Multipart) {
            return self.refuse(format!(
                "`{name}` is a file, which only a multipart body can carry"
            ));
        }
        let request = &mut self.request;
        match place {
            Place::Path | Place::FilePath => {
                let is_file_path = matches!(place, Place::FilePath);
                request.path.push(PathArgument {
                    name,
                    value: texts.join(","),
                    is_file_path,
                });
            }
            Place::Query => request
                .query
                .extend(texts.into_iter().map(|text| (name, text))),
            Place::JoinedQuery => request.query.push((name, texts.join(","))),
            Place::Header => request.headers.push((name, texts.join(","))),
            Place::Form => {
                let added = texts.into_iter().map(|text| (name, text));
                match &mut request.body {
                    Body::Form(fields) => fields.extend(added),
                    body => *body = Body::Form(added.collect()),
                }
            }
            Place::Multipart => {
                let added = parts.into_iter().map(|part| (name, part));
                match &mut request.body {
                    Body::Multipart(fields) => fields.extend(added),
                    body => *body = Body::Multipart(added.collect()),
                }
            }
        }
    }

    pub(crate) fn json(mut self, body: Option<impl Serialize>) -> Self {
        match body.map(serde_json::to_value) {
            Some(Ok(body)) => self.request.body = Body::Json(body),
            Some(Err(cause)) => self.refuse(format!("the body cannot be written as JSON: {cause}")),
            None => {}
        }
        self
    }

    pub(crate) fn bytes(mut self, content_type: &'static str, body: Option<reqwest::Body>) -> Self {
        if let Some(content) = body {
            self.request.body = Body::Bytes {
                content_type,
                content,
            };
        }
        self
    }

    pub(crate) fn require_body(mut self, is_required: bool) -> Self {
        if is_required && matches!(self.request.body, Body::None) {
            self.refuse("it needs a body; set one before `send`".to_owned());
        }
        self
    }

    fn refuse(&mut self, mistake: String) {
        self.mistake.get_or_insert(mistake);
    }

    pub(crate) fn finish(self) -> Result<Request, Error> {
        match self.mistake {
            Some(mistake) => Err(Error::invalid_request(self.request.operation, mistake)),
            None => Ok(self.request),
        }
    }

    pub(crate) fn send<T: 'static>(self, session: &Session) -> Sending<'_, T> {
        Box::pin(async move { session.send(self.finish()?).await })
    }
}

/// What a builder holds for a required argument until its setter is called.
pub(crate) fn unset(setter: &str) -> String {
    format!("`{setter}` is required; set it with `.{setter}(..)`")
}

/// A counter as the type that its operation takes.
pub(crate) fn counter<T: std::str::FromStr>(
    setter: &str,
    value: &dyn std::fmt::Display,
) -> Result<T, String> {
    let text = value.to_string();
    text.parse()
        .map_err(|_| format!("`{setter}` must be a whole number, and is {text:?}"))
}

/// A setter's value as the texts or files that are sent for it: none if unset, several for a list.
pub(crate) trait Argument {
    fn into_parts(self) -> Vec<Part>;
}

macro_rules! text_arguments {
    ($($scalar:ty),*) => {$(
        impl Argument for $scalar {
            fn into_parts(self) -> Vec<Part> {
                vec![Part::Text(self.to_string())]
            }
        }
    )*};
}

text_arguments!(String, i64, f64, bool);

impl Argument for Upload {
    fn into_parts(self) -> Vec<Part> {
        vec![Part::File(self)]
    }
}

impl<T: Argument> Argument for Option<T> {
    fn into_parts(self) -> Vec<Part> {
        self.map(T::into_parts).unwrap_or_default()
    }
}

impl<T: Argument> Argument for Vec<T> {
    fn into_parts(self) -> Vec<Part> {
        self.into_iter().flat_map(T::into_parts).collect()
    }
}
