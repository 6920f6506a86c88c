//! `readers!`: refuses source that reads a reply, or builds a body, past the checks.
//!
//! It reads formatted source line by line, since tokens parsed from a file carry no line numbers.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, LitStr, Result, Token, bracketed, parse::ParseStream, punctuated::Punctuated};

syn::custom_keyword!(documents);

pub fn expand(input: ParseStream<'_>, folder: &Path) -> Result<TokenStream> {
    let roots = strings(input)?;
    input.parse::<Token![,]>()?;
    input.parse::<documents>()?;
    input.parse::<Token![=]>()?;
    let passed_on: Vec<_> = strings(input)?.iter().map(LitStr::value).collect();
    input.parse::<Option<Token![,]>>()?;

    let (mut mistakes, mut words) = (Vec::new(), BTreeSet::new());
    for root in roots {
        let unreadable = |cause| Error::new(root.span(), format!("cannot read this: {cause}"));
        for path in files(&folder.join(root.value())).map_err(unreadable)? {
            let text = fs::read_to_string(&path).map_err(unreadable)?;
            let is_rust = path.extension().is_some_and(|end| end == "rs");
            let name = path.strip_prefix(folder).unwrap_or(&path).display();
            for (number, line) in code_lines(&text) {
                words.extend(words_of(line).map(str::to_owned));
                if let Some(fix) = mistake(line, &passed_on).filter(|_| is_rust) {
                    mistakes.push(format!("{name}:{number}: {fix}\n    {line}"));
                }
            }
        }
    }
    Ok(quote! {
        #(::core::compile_error!(#mistakes);)*
        const WORDS: &[&str] = &[#(#words),*];
    })
}

fn strings(input: ParseStream<'_>) -> Result<Punctuated<LitStr, Token![,]>> {
    let list;
    bracketed!(list in input);
    Punctuated::parse_terminated(&list)
}

/// The Rust and TOML at or below `path`, without the tests.
fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if path.file_stem().is_some_and(|name| name == "tests") {
        return Ok(Vec::new());
    }
    if fs::metadata(path)?.is_file() {
        let is_source = (path.extension()).is_some_and(|end| end == "rs" || end == "toml");
        return Ok(Vec::from_iter(is_source.then(|| path.to_owned())));
    }
    let mut found = Vec::new();
    for entry in fs::read_dir(path)? {
        found.extend(files(&entry?.path())?);
    }
    found.sort();
    Ok(found)
}

/// Numbered and trimmed, without comments and a closing module of tests.
fn code_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    let is_comment = |line: &str| line.starts_with("//") || line.starts_with("# ");
    (1..)
        .zip(lines.map(str::trim))
        .filter(move |(_, line)| !is_comment(line))
}

/// The identifiers and keys of a line. A string with a space in it is prose.
fn words_of(line: &str) -> impl Iterator<Item = &str> {
    let parts = line.split('"').enumerate();
    parts
        .filter(|(index, part)| index % 2 == 0 || !part.contains(' '))
        .flat_map(|(_, part)| part.split(|letter| !is_in_word(letter)))
        .filter(|word| !word.is_empty())
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn mistake(line: &str, passed_on: &[String]) -> Option<&'static str> {
    let has_any = |parts: &[&str]| parts.iter().any(|part| line.contains(part));
    let is_unlisted = |operation: &str| !passed_on.iter().any(|listed| listed == operation);
    let calls_raw = |word: &str| has_any(&[&format!(".{word}()"), &format!(" {word})")]);
    let implemented = line
        .split_once(" for ")
        .map(|(head, _)| head.rsplit(' ').next());
    if has_any(&[".narrow(", ".narrow::", "Reply::narrow"]) {
        Some("`narrow` is not checked against the spec; use `read` and `#[derive(Narrow)]`")
    } else if implemented
        .flatten()
        .is_some_and(|name| name.contains("Narrow<"))
    {
        Some("only `#[derive(Narrow)]` checks a type against the spec")
    } else if has_any(&["from_value", "serde_json::from_", "::deserialize(&"]) {
        Some("this decodes past the spec; use `read` and `#[derive(Narrow)]`")
    } else if reads_by_literal(line) {
        Some("this key is not checked against the spec; use `field!` or `key!`")
    } else if words_of(line)
        .any(|word| word.strip_suffix("_raw").is_some_and(is_unlisted) && calls_raw(word))
    {
        Some(
            "this body is not checked against the spec; drop `_raw`, or list the operation under `documents` if it passes one on",
        )
    } else {
        None
    }
}

/// Such as `config["name"]`, unless it is assigned to: that is how suggested arguments are built.
fn reads_by_literal(line: &str) -> bool {
    let indexes = line.match_indices("[\"").any(|(at, _)| {
        let is_index = line[..at].ends_with(|last| is_in_word(last) || "])?".contains(last));
        is_index && !line[at..].contains("] = ")
    });
    let gets = line.split(".get(\"").skip(1).any(|rest| {
        let key = rest.split('"').next().unwrap_or_default();
        key.chars().all(is_in_word)
    });
    indexes || gets || line.contains(".pointer(\"")
}
