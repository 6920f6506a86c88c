//! Puts arguments into a path so that none can lead to another endpoint.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::PathArgument;
use crate::{Error, Operation, Service};

/// `+` is encoded too, since GoCD reads it as a space.
const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b':')
    .remove(b'@');
const FILE_PATH: &AsciiSet = &SEGMENT.remove(b'/');

pub(super) fn fill(
    operation: &'static Operation,
    arguments: &[PathArgument],
) -> Result<String, Error> {
    let mut path = String::new();
    let mut rest = operation.path;
    while let Some((literal, placeholder)) = rest.split_once('{') {
        let (name, after) = placeholder.split_once('}').unwrap_or((placeholder, ""));
        let refuse = |why| Error::invalid_request(operation, format!("`{name}` {why}"));
        let argument = arguments.iter().find(|argument| argument.name == name);
        let argument = argument.ok_or_else(|| refuse("is not set"))?;
        check(operation, argument).map_err(refuse)?;
        let set = if argument.is_file_path {
            FILE_PATH
        } else {
            SEGMENT
        };
        path.push_str(literal);
        path.extend(utf8_percent_encode(&argument.value, set));
        rest = after;
    }
    path.push_str(rest);
    Ok(path)
}

fn check(operation: &Operation, argument: &PathArgument) -> Result<(), &'static str> {
    let value = &argument.value;
    if value.is_empty() {
        return Err("is empty");
    }
    // A proxy may decode an encoded slash and then resolve the dots, so look inside the value too.
    if value
        .split(['/', '\\'])
        .any(|segment| matches!(segment, "." | ".."))
    {
        return Err("must not be `.` or `..`, or have one of them between slashes");
    }
    if value.split('/').any(str::is_empty) {
        return Err("must not begin or end with a slash, or have two in a row");
    }
    if operation.service == Service::Gocd && !argument.is_file_path && value.contains('/') {
        return Err("must be one name, without a slash");
    }
    if operation.path.starts_with("/go/files/") {
        return check_for_artifacts(argument);
    }
    Ok(())
}

/// GoCD pastes these arguments, decoded, into a rewrite rule. It then answers with success for
/// something else: `a?b` is the file `a`, and the directory `12:30` is the whole job.
fn check_for_artifacts(argument: &PathArgument) -> Result<(), &'static str> {
    let value = &argument.value;
    if !argument.is_file_path && value.contains(['?', '&', '#']) {
        return Err("must not hold `?`, `&` or `#`, as no name in GoCD does");
    }
    let has_stray_brace = value.contains('}') && !value.contains('{');
    if argument.is_file_path && (value.contains(['?', ':']) || has_stray_brace) {
        return Err(
            "holds `?`, `:` or a lone `}`, so GoCD would take it for another path. Fetch or upload the directory above it as a zip",
        );
    }
    Ok(())
}
