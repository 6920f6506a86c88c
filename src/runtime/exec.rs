//! The one way that every request takes.

use std::time::Instant;

use http::header::LOCATION;
use serde_json::Value;

use super::false_success::{is_labelled_html, is_web_page};
use super::{Call, Expect, Request, retry};
use crate::refusal::{Refusal, Scrubber};
use crate::reply::{Content, Received};
use crate::{Error, ErrorKind};

/// A failed validation echoes the whole entity, with the errors deep inside.
const LARGEST_REFUSAL: usize = 8 << 20;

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
            self.check_download(&response, is_html)?;
            return Ok((status, headers, Content::Pending(Box::new(response))));
        }
        // Read here, so that a reply which breaks off is retried, and a write needs a whole answer.
        let body = self.read(&mut response, connection.max_reply_bytes).await?;
        self.check_body(status.as_u16(), &body, is_html)?;
        Ok((status, headers, Content::Whole(body)))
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
