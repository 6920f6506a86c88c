use std::borrow::Cow;

/// An ETag as the server made it, without what compression added on the way.
///
/// A proxy that compresses weakens the tag with `W/`, which GoCD then refuses in `If-Match`.
///
/// ```
/// assert_eq!(forgeline_sdk::clean_etag(r#"W/"abc--gzip""#), r#""abc""#);
/// ```
pub fn clean_etag(etag: &str) -> Cow<'_, str> {
    let etag = etag.trim();
    let strong = etag.strip_prefix("W/").unwrap_or(etag);
    let (open, quote) = match strong.strip_suffix('"') {
        Some(open) => (open, "\""),
        None => (strong, ""),
    };
    // Jetty adds the first two, and Apache the last.
    ["--gzip", "--deflate", "-gzip"]
        .iter()
        .find_map(|suffix| open.strip_suffix(suffix))
        .map_or(Cow::Borrowed(strong), |tag| format!("{tag}{quote}").into())
}
