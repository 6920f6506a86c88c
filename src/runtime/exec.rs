//! The one way that every request takes.

use std::time::Instant;

use http::header::{CONTENT_TYPE, LOCATION};
use serde_json::Value;

use super::{Call, Expect, Request, retry};
use crate::refusal::{Refusal, Scrubber};
use crate::reply::{Content, Received};
use crate::{Error, ErrorKind};

/// A failed validation echoes the whole entity, with the errors deep inside.
const LARGEST_REFUSAL: usize = 8 << 20;
/// How GoCD ends a reply that it fails to render after the status has gone.
const RENDERING_FAILED: &[u8] = br#"{"Failed due to an exception. Please check the logs.""#;
const LOGIN_PAGE: &str = "sent a web page, such as a proxy's login page, in place of the API's reply. Check the base URL and any proxy in front of it.";

impl Call {
    pub(crate) async fn exec(self, mut request: Request) -> Result<Received, Error> {
        let target = request.target()?;
        let mut built = request.build(&self.session, &target)?;
        if let Some(scope) = &self.session.scope {
            scope.admit(self.operation, || request.plan(&target, &built))?;
        }
        let retries = if self.operation.is_write() {
            0
        } else {
            self.session.connection.0.retries
        };
        let mut retries_done = 0;
        loop {
            let spare = (retries_done < retries)
                .then(|| built.try_clone())
                .flatten();
            let error = match self.observed_attempt(built, request.json()).await {
                Ok((status, headers, content)) => {
                    return Ok(Received::new(self, status, headers, content));
                }
                Err(error) => error,
            };
            let Some((spare, wait)) = spare.zip(retry::wait(&self, &error, retries_done)) else {
                return Err(error);
            };
            tokio::time::sleep(wait).await;
            built = spare;
            retries_done += 1;
        }
    }

    async fn observed_attempt(
        &self,
        request: reqwest::Request,
        sent: Option<&Value>,
    ) -> Result<Success, Error> {
        let started = Instant::now();
        let result = self.attempt(request, sent).await;
        if let Some(observer) = &self.session.connection.0.observer {
            let outcome = match &result {
                Ok((status, ..)) => Ok(status.as_u16()),
                Err(error) if error.kind() == ErrorKind::BadReply => Err(error.kind()),
                Err(error) => error.status().ok_or(error.kind()),
            };
            observer.request_finished(self.operation, outcome, started.elapsed());
        }
        result
    }

    async fn attempt(
        &self,
        request: reqwest::Request,
        sent: Option<&Value>,
    ) -> Result<Success, Error> {
        let connection = &self.session.connection.0;
        let mut response = self.within(connection.http.execute(request)).await?;
        let status = response.status();
        if !status.is_success() {
            return Err(self.refused(response, sent).await);
        }
        let is_html = is_labelled_html(&response);
        let headers = std::mem::take(response.headers_mut());
        if self.expect == Expect::Stream {
            if is_html && !self.asked_for_html(response.url()) {
                return Err(self.bad_reply(status.as_u16(), LOGIN_PAGE));
            }
            return Ok((status, headers, Content::Pending(Box::new(response))));
        }
        // Read here, so that a reply which breaks off is retried, and a write needs a whole answer.
        let body = self.read(&mut response, connection.max_reply_bytes).await?;
        if is_web_page(&body, is_html) {
            return Err(self.bad_reply(status.as_u16(), LOGIN_PAGE));
        }
        if body.trim_ascii_end().ends_with(RENDERING_FAILED) {
            return Err(self.bad_reply(
                status.as_u16(),
                "failed while writing the reply. It does so for a stage run that does not exist, and for a config with a fractional job timeout; its log has the cause.",
            ));
        }
        Ok((status, headers, Content::Whole(body)))
    }

    fn asked_for_html(&self, url: &url::Url) -> bool {
        let extension = url.path().rsplit('.').next().unwrap_or_default();
        self.operation.accept.contains("html")
            || ["html", "htm", "shtml"]
                .iter()
                .any(|html| extension.eq_ignore_ascii_case(html))
    }

    async fn refused(&self, mut response: reqwest::Response, sent: Option<&Value>) -> Error {
        let status = response.status().as_u16();
        let body = match self.read(&mut response, LARGEST_REFUSAL).await {
            Ok(body) => body,
            // Only the body tells a missing thing from a missing route.
            Err(error) if status == 404 && !self.operation.is_write() => return error,
            Err(_) => bytes::Bytes::new(),
        };
        let location = response
            .headers()
            .get(LOCATION)
            .and_then(|value| value.to_str().ok());
        let refusal = Refusal {
            operation: self.operation,
            status,
            url: response.url(),
            location: location.and_then(|location| response.url().join(location).ok()),
            is_web_page: is_web_page(&body, is_labelled_html(&response)),
            body: &body,
            has_token: self.session.token.is_some(),
            retry_after: retry::requested(response.headers()),
        };
        refusal.into_error(&Scrubber::new(&self.session, sent))
    }
}

type Success = (http::StatusCode, http::HeaderMap, Content);

fn is_labelled_html(response: &reqwest::Response) -> bool {
    let label = response.headers().get(CONTENT_TYPE);
    let start = label.and_then(|label| label.as_bytes().get(.."text/html".len()));
    start.is_some_and(|start| start.eq_ignore_ascii_case(b"text/html"))
}

/// The label alone does not tell: GoCD sends some JSON as HTML, and some HTML as JSON.
fn is_web_page(body: &[u8], is_labelled_html: bool) -> bool {
    match body.trim_ascii_start().first() {
        Some(b'<') => true,
        Some(b'{' | b'[') | None => false,
        Some(_) => is_labelled_html,
    }
}
