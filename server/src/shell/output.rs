//! Standard output: a drawing for a terminal, JSON for anything else.

use std::io::{self, Write};

use clap::ArgMatches;
use console::Term;
use serde_json::Value;

use super::draw;
use crate::cli::{Exit, flags};

const NARROWEST: usize = 40;

/// `drawing` is given the terminal's width.
pub fn answer(
    matches: &ArgMatches,
    answer: &Value,
    drawing: impl FnOnce(usize) -> Vec<String>,
) -> Result<(), Exit> {
    let screen = Term::stdout();
    let text = match screen.is_term() && !matches.get_flag(flags::JSON) {
        true => drawing(width(&screen)).join("\n"),
        false => draw::json(answer),
    };
    print(format!("{text}\n").as_bytes())
}

pub fn width(screen: &Term) -> usize {
    usize::from(screen.size().1).max(NARROWEST)
}

/// A reader that has gone, such as `head`, has all that it wanted.
pub fn print(bytes: &[u8]) -> Result<(), Exit> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Exit::failure(format!(
            "the command ran, but its output could not be written: {error}"
        ))),
        _ => Ok(()),
    }
}
