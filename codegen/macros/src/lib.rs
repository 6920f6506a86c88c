//! Expands forgeline's TOML registry into tools: parse, then check, then emit. Also holds the
//! Rust behind the tools to the specs.

mod catalog;
mod check;
mod emit;
mod parse;
mod problems;
mod wire;

use std::path::{Path, PathBuf};

use proc_macro::TokenStream;
use syn::{
    LitStr, Token,
    parse::{ParseStream, Parser},
    punctuated::Punctuated,
};

use crate::{catalog::Catalog, check::Registry, problems::Problems};

/// Declares the tools, resources and prompts of a TOML file or a folder of them.
///
/// Paths are relative to the calling file. A second path names the catalog of operations, in
/// place of the `FORGELINE_CATALOG` variable that the registry's `build.rs` sets.
#[proc_macro]
pub fn registry(input: TokenStream) -> TokenStream {
    expand(input, emit::registry, emit::function_imports)
}

/// Declares every example as `EXAMPLES`, and for each a test that hands it to `super::check`.
#[proc_macro]
pub fn examples(input: TokenStream) -> TokenStream {
    expand(input, emit::examples, |_| quote::quote!())
}

/// Checks a reply type's names and types against the spec, so that `Reply::read` takes it.
///
/// `#[narrow(gocd::Agent)]` names the generated types that it reads a part of. On a field,
/// `#[narrow(only(Issue))]` names those that have it, and `#[narrow(wire = String)]` says what its
/// `deserialize_with` reads.
#[proc_macro_derive(Narrow, attributes(narrow))]
pub fn narrow(input: TokenStream) -> TokenStream {
    or_errors(syn::parse(input).and_then(|input| wire::narrow::expand(&input)))
}

/// Reads from a `serde_json::Value`, by a path that is checked against the spec.
///
/// `field!(config, gocd::PipelineConfig.origin.id)` is a `&Value`. With `as str`, `as bool` or
/// `as i64` after the path it is an `Option`, and with `as list` a slice. Where a value can be of
/// several types, `gocd::{StageConfig, JobConfig}.name` checks the path in each.
#[proc_macro]
pub fn field(input: TokenStream) -> TokenStream {
    or_errors(wire::path::field.parse(input))
}

/// The last key of a path as [`field!`] takes it, for writing to a document.
#[proc_macro]
pub fn key(input: TokenStream) -> TokenStream {
    or_errors(wire::path::key.parse(input))
}

/// Refuses, in the files and folders that it is given, each way round [`Narrow`], [`field!`] and
/// typed bodies. Declares `WORDS`, every identifier and key in them.
///
/// `readers!(["functions"], documents = ["update_agent"])` lets that one operation's `_raw` twin pass.
#[proc_macro]
pub fn readers(input: TokenStream) -> TokenStream {
    let expand = |input: ParseStream<'_>| wire::readers::expand(input, &callers_folder());
    or_errors(expand.parse(input))
}

fn or_errors(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

fn expand(
    input: TokenStream,
    emit: fn(&Registry<'_>) -> proc_macro2::TokenStream,
    beside_errors: fn(&[syn::Path]) -> proc_macro2::TokenStream,
) -> TokenStream {
    let (messages, functions) =
        match paths(input).and_then(|(tools, catalog)| load(&tools, &catalog)) {
            Err(message) => (vec![message], Vec::new()),
            Ok((problems, catalog)) => {
                let entries = parse::entries(&problems);
                let registry = check::registry(&entries, &catalog, &problems);
                let messages = problems.render();
                if messages.is_empty() {
                    return emit(&registry).into();
                }
                (messages, parse::functions(&problems))
            }
        };
    let rest = beside_errors(&functions);
    quote::quote!(#(::core::compile_error!(#messages);)* #rest).into()
}

fn paths(input: TokenStream) -> Result<(PathBuf, PathBuf), String> {
    const USAGE: &str = "give the registry's path, and optionally the catalog's";
    let folder = callers_folder();
    let literals = Punctuated::<LitStr, Token![,]>::parse_terminated
        .parse(input)
        .map_err(|_| USAGE)?;
    let mut paths = literals.iter().map(|literal| folder.join(literal.value()));
    let tools = paths.next().ok_or(USAGE)?;
    let catalog = paths
        .next()
        .or_else(|| std::env::var_os("FORGELINE_CATALOG").map(PathBuf::from));
    Ok((tools, catalog.ok_or(USAGE)?))
}

/// Unlike CARGO_MANIFEST_DIR, the calling file stays put when trybuild compiles it.
fn callers_folder() -> PathBuf {
    let mut path = proc_macro::Span::call_site()
        .local_file()
        .unwrap_or_default();
    path.pop();
    path
}

fn load(tools: &Path, catalog: &Path) -> Result<(Problems, Catalog), String> {
    Ok((Problems::of_files_at(tools)?, Catalog::read(catalog)?))
}
