//! Reads a service's files into one OpenAPI document.

use std::{fs, path::Path};

use serde_json::{Map, Value};

use crate::{
    Error,
    lines::{Lines, child},
    overlay,
};

/// Longer chains of `$ref` than this are taken for loops.
const MAX_REFERENCE_CHAIN: usize = 32;

/// A server that has a spec under `specs/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Gocd,
    Forgejo,
}

impl Service {
    pub const ALL: [Self; 2] = [Self::Gocd, Self::Forgejo];

    /// The name of its directory, Cargo feature and module.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gocd => "gocd",
            Self::Forgejo => "forgejo",
        }
    }

    /// Where its spec is, from the repository's root.
    pub fn directory(self) -> String {
        format!("specs/{}", self.name())
    }

    pub(crate) fn bundle_name(self) -> String {
        format!("{}.openapi.json", self.name())
    }
}

/// One service's bundled spec.
#[derive(Debug)]
pub struct Spec {
    pub service: Service,
    /// OpenAPI 3.0 with true media types: merged and overlaid, but not lowered.
    pub document: Value,
    lines: Lines,
}

impl Spec {
    /// Loads the spec from `root`, the directory that holds `specs/`.
    pub fn load(root: &Path, service: Service) -> Result<Self, Error> {
        Self::load_from(root, &service.directory(), service)
    }

    /// Loads a spec from any directory that is laid out like the service's own.
    pub fn load_directory(directory: &Path, service: Service) -> Result<Self, Error> {
        Self::load_from(Path::new(""), &directory.to_string_lossy(), service)
    }

    /// Messages name files by `directory`, without `root`.
    fn load_from(root: &Path, directory: &str, service: Service) -> Result<Self, Error> {
        match service {
            Service::Gocd => Self::merge(service, &read_yaml_files(root, directory)?),
            Service::Forgejo => Self::overlaid(root, directory, service),
        }
    }

    /// Merges YAML files, given as name and text, into one namespace.
    pub(crate) fn merge(service: Service, files: &[(String, String)]) -> Result<Self, Error> {
        let mut document = Map::new();
        let mut lines = Lines::default();
        let mut errors = Vec::new();
        for (file, text) in files {
            match parse_yaml(file, text) {
                Ok(part) => {
                    let part_lines = Lines::of(file, text);
                    for pointer in merge_into(&mut document, part, "") {
                        let first = lines.locate(&pointer);
                        let message = format!(
                            "this is already defined at {first}; rename or remove one of the two"
                        );
                        errors.push(Error::new(part_lines.locate(&pointer), message));
                    }
                    lines.absorb(part_lines);
                }
                Err(error) => errors.push(error),
            }
        }
        Error::if_any(errors)?;
        Self {
            service,
            document: document.into(),
            lines,
        }
        .checked()
    }

    fn overlaid(root: &Path, directory: &str, service: Service) -> Result<Self, Error> {
        let file = format!("{directory}/openapi.json");
        let text = read(root, &file)?;
        let mut document = serde_json::from_str(&text).map_err(|cause| {
            Error::new(
                format!("{file}:{}", cause.line()),
                format!("not JSON ({cause}); import the spec again"),
            )
        })?;
        overlay::apply(&mut document, &root.join(directory).join("overlay.yaml"))?;
        Self {
            service,
            document,
            lines: Lines::of(&file, &text),
        }
        .checked()
    }

    fn checked(self) -> Result<Self, Error> {
        if !self.document["openapi"]
            .as_str()
            .is_some_and(|version| version.starts_with("3.0."))
        {
            return Err(self.error(
                "/openapi",
                "the spec must be OpenAPI 3.0; write `openapi: 3.0.3`",
            ));
        }
        let mut errors = Vec::new();
        self.check_references(&self.document, "", &mut errors);
        Error::if_any(errors).map(|()| self)
    }

    fn check_references(&self, node: &Value, pointer: &str, errors: &mut Vec<Error>) {
        if let Some(reference) = node["$ref"].as_str()
            && self.resolve(node).is_null()
        {
            let message = format!(
                "`{reference}` leads to nothing; define it under `components` or correct the name"
            );
            errors.push(self.error(&child(pointer, "$ref"), message));
        }
        for (key, member) in members(node) {
            self.check_references(member, &child(pointer, key), errors);
        }
        for (index, element) in elements(node).enumerate() {
            self.check_references(element, &format!("{pointer}/{index}"), errors);
        }
    }

    /// Follows `$ref`s to what they name. A broken one gives null.
    pub fn resolve<'a>(&'a self, node: &'a Value) -> &'a Value {
        let mut node = node;
        for _ in 0..MAX_REFERENCE_CHAIN {
            match node["$ref"].as_str() {
                Some(reference) => node = self.target(reference),
                None => return node,
            }
        }
        &Value::Null
    }

    /// What one reference names, which may be another reference.
    pub(crate) fn target(&self, reference: &str) -> &Value {
        let target = reference
            .strip_prefix('#')
            .and_then(|pointer| self.document.pointer(pointer));
        target.unwrap_or(&Value::Null)
    }

    /// `file:line` of what a JSON pointer names.
    pub fn locate(&self, pointer: &str) -> &str {
        self.lines.locate(pointer)
    }

    pub(crate) fn error(&self, pointer: &str, message: impl std::fmt::Display) -> Error {
        Error::new(self.locate(pointer), message)
    }
}

/// The members of an object; none for anything else.
pub(crate) fn members(node: &Value) -> impl Iterator<Item = (&String, &Value)> {
    node.as_object().into_iter().flatten()
}

/// The elements of an array; none for anything else.
pub(crate) fn elements(node: &Value) -> impl Iterator<Item = &Value> {
    node.as_array().into_iter().flatten()
}

/// Moves `part` into `whole`, and returns the pointers of what both define.
fn merge_into(
    whole: &mut Map<String, Value>,
    part: Map<String, Value>,
    pointer: &str,
) -> Vec<String> {
    let mut clashes = Vec::new();
    for (key, value) in part {
        let inner = child(pointer, &key);
        let is_shared = matches!(pointer, "/paths" | "/components")
            || matches!(inner.as_str(), "/paths" | "/components");
        match (whole.get_mut(&key), value) {
            (_, Value::Null) if is_shared => {}
            (None, value) => drop(whole.insert(key, value)),
            (Some(Value::Object(whole)), Value::Object(part)) if is_shared => {
                clashes.extend(merge_into(whole, part, &inner))
            }
            (Some(_), _) => clashes.push(inner),
        }
    }
    clashes
}

fn parse_yaml(file: &str, text: &str) -> Result<Map<String, Value>, Error> {
    // Without strict booleans, an enum's `no` or `on` would not stay text.
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(text, options).map_err(|cause| {
        let line = cause.location().map_or(1, |location| location.line());
        Error::new(
            format!("{file}:{line}"),
            format!("correct the YAML: {cause}"),
        )
    })
}

fn read_yaml_files(root: &Path, directory: &str) -> Result<Vec<(String, String)>, Error> {
    let unreadable = |cause| Error::new(directory, format!("cannot be listed: {cause}"));
    let mut files = Vec::new();
    for entry in fs::read_dir(root.join(directory)).map_err(unreadable)? {
        let name = entry
            .map_err(unreadable)?
            .file_name()
            .to_string_lossy()
            .into_owned();
        let lower = name.to_lowercase();
        if (lower.ends_with(".yaml") || lower.ends_with(".yml")) && !name.starts_with('.') {
            let file = format!("{directory}/{name}");
            let text = read(root, &file)?;
            files.push((file, text));
        }
    }
    // The file with the `openapi` key leads, so that the bundle starts as readers expect.
    files.sort_by_cached_key(|(file, text)| (!text.starts_with("openapi:"), file.clone()));
    Ok(files)
}

fn read(root: &Path, file: &str) -> Result<String, Error> {
    let text = fs::read_to_string(root.join(file))
        .map_err(|cause| Error::new(file, format!("cannot be read: {cause}")))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
