//! The lines of a recording, and how new ones join a file.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use base64::Engine;
use serde_json::{Value, json};

use crate::server::{Headers, Request, Response};

/// The starts of the names of the response headers that are recorded.
const RESPONSE_HEADERS: [&str; 17] = [
    "content-disposition",
    "content-range",
    "content-type",
    "etag",
    "link",
    "location",
    "retry-after",
    "warning",
    "www-authenticate",
    "x-cruise",
    "x-forgejo",
    "x-gitea",
    "x-gocd",
    "x-hasmore",
    "x-page",
    "x-perpage",
    "x-total",
];

pub fn response_headers(response: &Response) -> Headers {
    let mut headers = response.headers.clone();
    headers.retain(|name, _| RESPONSE_HEADERS.iter().any(|kept| name.starts_with(kept)));
    headers
}

pub fn line(request: &Request, response: &Response) -> Value {
    let Request {
        by,
        method,
        path,
        headers,
        body,
    } = request;
    let sent = json!({ "by": by, "method": method, "path": path, "headers": headers });
    let received = json!({ "status": response.status, "headers": response_headers(response) });
    json!({ "request": with_body(sent, body), "response": with_body(received, &response.body) })
}

fn with_body(mut message: Value, body: &[u8]) -> Value {
    let content_type = message["headers"]["content-type"].as_str();
    let is_json = content_type.is_some_and(|name| name.contains("json"));
    match (serde_json::from_slice(body), str::from_utf8(body)) {
        _ if body.is_empty() => {}
        (Ok(json), _) if is_json => message["json"] = json,
        (_, Ok(text)) => message["text"] = text.into(),
        _ => {
            let encoded = base64::engine::general_purpose::STANDARD.encode(body);
            message["base64"] = encoded.into();
        }
    }
    message
}

pub fn path(line: &Value) -> &str {
    line["request"]["path"].as_str().unwrap_or_default()
}

/// Adds the reads that a world lacks, and returns their number. What it has stays as it is, unless
/// it was asked for in another of GoCD's media types.
pub fn add_missing(file: &Path, new: Vec<Value>) -> Result<usize> {
    let role = |line: &Value| line["request"]["by"].clone();
    let version = |line: &Value| {
        let accept = line["request"]["headers"]["accept"].as_str()?;
        accept.contains("vnd.go.cd").then(|| accept.to_owned())
    };
    let is_outdated = |old: &Value| {
        let mut again = new.iter().filter(|line| path(line) == path(old));
        version(old).is_some()
            && again.any(|line| version(line).is_some() && version(line) != version(old))
    };
    let mut lines = read(file)?;
    let known_roles: Vec<Value> = lines.iter().map(role).collect();
    lines.retain(|old| !is_outdated(old));
    let kept = lines.len();
    for line in new {
        let same = |other: &&Value| path(other) == path(&line);
        // A known role without a line of its own got the first role's answer.
        let was_asked =
            known_roles.contains(&role(&line)) && lines[..kept].iter().any(|old| same(&old));
        let first = lines.iter().find(same);
        let is_alike = first.is_some_and(|first| first["response"] == line["response"]);
        let is_repeat = lines
            .iter()
            .filter(same)
            .any(|old| role(old) == role(&line));
        if !(was_asked || is_alike || is_repeat) {
            lines.push(line);
        }
    }
    write(file, &lines)?;
    Ok(lines.len() - kept)
}

/// Adds exchanges as `NAME-1`, `NAME-2` and so on, and returns each name with its request.
pub fn add_named(file: &Path, name: &str, new: Vec<Value>) -> Result<Vec<String>> {
    let mut lines = read(file)?;
    lines.retain(|old| {
        let numbered = old["name"].as_str().and_then(|old| old.rsplit_once('-'));
        !numbered.is_some_and(|(stem, number)| stem == name && number.parse::<u32>().is_ok())
    });
    let mut names = Vec::new();
    for (number, line) in (1..).zip(new) {
        let (name, request, response) = (
            format!("{name}-{number}"),
            &line["request"],
            &line["response"],
        );
        let method = request["method"].as_str().unwrap_or_default();
        names.push(format!(
            "{name}: {method} {} {}",
            path(&line),
            response["status"]
        ));
        lines.push(json!({ "name": name, "request": request, "response": response }));
    }
    write(file, &lines)?;
    Ok(names)
}

pub fn read(file: &Path) -> Result<Vec<Value>> {
    let text = match std::fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        text => text.with_context(|| format!("cannot read {}", file.display()))?,
    };
    let parse = |(number, line)| {
        serde_json::from_str(line).with_context(|| format!("{}, line {number}", file.display()))
    };
    (1..).zip(text.lines()).map(parse).collect()
}

pub fn write(file: &Path, lines: &[Value]) -> Result<()> {
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    std::fs::create_dir_all(file.parent().unwrap_or(file))
        .and_then(|()| std::fs::write(file, text))
        .with_context(|| format!("cannot write {}", file.display()))
}
