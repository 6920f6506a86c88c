//! The sides of a comparison: files, folders and git revisions.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use forgeline_spec::{Service, Spec};
use serde_json::Value;
use tempfile::TempDir;

use crate::{import, json};

/// Bundled specs, by service.
pub type Specs = BTreeMap<&'static str, Value>;

pub enum Tree {
    Folder(PathBuf),
    Revision(TempDir),
}

impl Tree {
    /// A folder as it is, or a copy of what a revision of `checkout` holds under `parts`.
    pub fn open(checkout: &Path, source: &str, parts: &[&str]) -> Result<Self> {
        if Path::new(source).is_dir() {
            return Ok(Self::Folder(fs::canonicalize(source)?));
        }
        ensure!(
            !Path::new(source).is_file(),
            "`{source}` is a file; name a git revision or a checkout's folder"
        );
        let revision = format!("{source}^{{commit}}");
        let commit = git(
            checkout,
            &["rev-parse", "--verify", "--end-of-options", &revision],
        )
        .with_context(|| format!("`{source}` is neither a path nor a git revision"))?;
        let commit = commit.trim();
        let copy = TempDir::new()?;
        let files = git(
            checkout,
            &[&["ls-tree", "-r", "-z", "--name-only", commit, "--"], parts].concat(),
        )?;
        for file in files.split_terminator('\0') {
            let target = copy.path().join(file);
            fs::create_dir_all(target.parent().unwrap_or(copy.path()))?;
            let object = format!("{commit}:./{file}");
            fs::write(target, git(checkout, &["cat-file", "blob", &object])?)?;
        }
        Ok(Self::Revision(copy))
    }

    pub fn root(&self) -> &Path {
        match self {
            Self::Folder(path) => path,
            Self::Revision(copy) => copy.path(),
        }
    }
}

fn git(checkout: &Path, arguments: &[&str]) -> Result<String> {
    let output = Command::new("git")
        .args(arguments)
        .current_dir(checkout)
        .output();
    let output = output.context("cannot run git")?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn specs(checkout: &Path, source: &str) -> Result<Specs> {
    if Path::new(source).is_file() {
        return file(checkout, source);
    }
    let tree = Tree::open(checkout, source, &["specs"])?;
    specs_in(tree.root()).with_context(|| format!("cannot load `{source}`"))
}

/// The specs of a checkout, of its `specs` folder, or of one service's folder in that.
pub fn specs_in(folder: &Path) -> Result<Specs> {
    let mut specs = Specs::new();
    for service in Service::ALL {
        let marker = match service {
            Service::Gocd => "api.yaml",
            Service::Forgejo => "overlay.yaml",
        };
        let places = [
            folder.join(service.directory()),
            folder.join(service.name()),
            folder.into(),
        ];
        if let Some(place) = places.iter().find(|place| place.join(marker).is_file()) {
            specs.insert(
                service.name(),
                Spec::load_directory(place, service)?.document,
            );
        }
    }
    ensure!(!specs.is_empty(), "it holds no spec of GoCD or Forgejo");
    Ok(specs)
}

fn file(checkout: &Path, name: &str) -> Result<Specs> {
    let text = fs::read_to_string(name).with_context(|| format!("cannot read {name}"))?;
    let ending = Path::new(name).extension().unwrap_or_default();
    let mut spec = if ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml") {
        serde_saphyr::from_str(&text).with_context(|| format!("{name} is not YAML"))?
    } else {
        json::parse(&text, name)?
    };
    if spec.get("swagger").is_some() {
        // Compared as it would be after an import.
        spec = import::convert(&spec, false).with_context(|| format!("cannot import {name}"))?;
        let overlay = checkout.join(import::OVERLAY);
        if let Err(problems) = forgeline_spec::overlay::apply(&mut spec, &overlay) {
            eprintln!("warning: some corrections do not fit {name}:\n{problems}");
        }
    }
    ensure!(
        spec["openapi"].is_string() && spec["paths"].is_object(),
        "{name} is not a whole OpenAPI document; for a spec in many files, name its folder"
    );
    let is_gocd = json::entries(&spec["paths"]).any(|(path, _)| path.starts_with("/go/"));
    let service = if is_gocd {
        Service::Gocd
    } else {
        Service::Forgejo
    };
    Ok(Specs::from([(service.name(), spec)]))
}
