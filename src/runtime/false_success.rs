//! Replies that have a success status and are none.

use http::HeaderMap;
use http::header::CONTENT_TYPE;

use super::Call;
use crate::{Error, ErrorKind, Service};

/// How GoCD ends a reply that it fails to render after the status has gone.
const RENDERING_FAILED: &[u8] = br#"{"Failed due to an exception. Please check the logs.""#;
const LOGIN_PAGE: &str = "sent a web page, such as a proxy's login page, in place of the API's reply. Check the base URL and any proxy in front of it.";

impl Call {
    pub(super) fn check_download(
        &self,
        response: &reqwest::Response,
        is_labelled_html: bool,
    ) -> Result<(), Error> {
        let extension = response.url().path().rsplit('.').next().unwrap_or_default();
        let asked_for_html = self.operation.accept.contains("html")
            || ["html", "htm", "shtml", "jsp"]
                .iter()
                .any(|html| extension.eq_ignore_ascii_case(html));
        if is_labelled_html && !asked_for_html {
            return Err(self.bad_reply(response.status().as_u16(), LOGIN_PAGE));
        }
        Ok(())
    }

    pub(crate) fn check_body(
        &self,
        status: u16,
        body: &[u8],
        is_labelled_html: bool,
    ) -> Result<(), Error> {
        if is_web_page(body, is_labelled_html) {
            return Err(self.bad_reply(status, LOGIN_PAGE));
        }
        if self.operation.service != Service::Gocd {
            return Ok(());
        }
        let rendered_part = body.trim_ascii_end().strip_suffix(RENDERING_FAILED);
        if self.operation.id == "get_stage_instance" {
            let closed = rendered_part.map(|part| [part, b"}"].concat());
            if is_placeholder_stage(closed.as_deref().unwrap_or(body)) {
                let text = "GoCD has no such stage run. Check the stage's name and counter; the stage may not have run yet.";
                return Err(self.error(ErrorKind::NotFound, text).with_status(status));
            }
        }
        match rendered_part {
            Some(_) => Err(self.bad_reply(
                status,
                "failed while writing the reply, as it does for a config with a fractional job timeout. Its log has the cause.",
            )),
            None => Ok(()),
        }
    }
}

/// For a stage run that does not exist, GoCD makes one up with counter 0. Up to 25.4.0 it breaks off.
fn is_placeholder_stage(json: &[u8]) -> bool {
    #[derive(serde::Deserialize)]
    struct Stage {
        counter: i64,
    }
    matches!(serde_json::from_slice(json), Ok(Stage { counter: 0 }))
}

pub(crate) fn is_labelled_html(headers: &HeaderMap) -> bool {
    let label = headers.get(CONTENT_TYPE);
    let start = label.and_then(|label| label.as_bytes().get(.."text/html".len()));
    start.is_some_and(|start| start.eq_ignore_ascii_case(b"text/html"))
}

/// The label alone does not tell: GoCD sends some JSON as HTML, and some HTML as JSON.
pub(super) fn is_web_page(body: &[u8], is_labelled_html: bool) -> bool {
    match body.trim_ascii_start().first() {
        Some(b'<') => true,
        Some(b'{' | b'[') | None => false,
        Some(_) => is_labelled_html,
    }
}
