//! A config repository's files on the forge, and GoCD's verdict on them.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use forgeline_macros::Narrow;
use forgeline_sdk::{ErrorKind, Upload, lenient::null_as_default};
use serde::Deserialize;

use super::{Reader, Repo, in_parallel};
use crate::{
    Failure, Result,
    model::{ConfigFile, ConfigRepository, FilePatterns},
};

const TREE_PAGE: i64 = 1000;
const MAX_TREE_PAGES: i64 = 50;
const MAX_FILES: usize = 300;
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Each file's blob, by its path.
pub type Blobs = BTreeMap<String, String>;

impl Repo<'_> {
    /// The config repositories that the caller may see, and that GoCD reads from this one.
    pub async fn as_config_repositories(&self) -> Result<Vec<ConfigRepository>> {
        let mut all = self.reader.config_repositories().await?;
        all.retain(|it| it.remote.as_ref().is_some_and(|remote| self.is_at(remote)));
        Ok(all)
    }

    /// The files at a commit that `patterns` takes.
    pub async fn config_blobs(&self, commit: &str, patterns: &FilePatterns) -> Result<Blobs> {
        let (name, mut blobs, mut seen) = (self.name(), Blobs::new(), 0);
        for page in 1..=MAX_TREE_PAGES {
            let forge = self.reader.forge.turn().await?;
            let request = forge
                .get_tree()
                .owner(&name.owner)
                .repo(&name.name)
                .sha(commit);
            let request = request.recursive(true).page(page).per_page(TREE_PAGE);
            let Tree { tree, total_count } = request.send().await?.read().await?;
            let is_last = tree.is_empty();
            seen += tree.len();
            for entry in tree
                .into_iter()
                .filter(|it| it.kind == "blob" && patterns.has(&it.path))
            {
                if entry.size > MAX_FILE_BYTES || entry.mode == "120000" {
                    let path = entry.path;
                    return Err(Failure::refused(format!(
                        "`{path}` is a symbolic link or has over {MAX_FILE_BYTES} bytes, and is not read."
                    )));
                }
                blobs.insert(entry.path, entry.sha);
            }
            if is_last || seen >= total_count {
                return Ok(blobs);
            }
        }
        Err(Failure::refused(format!(
            "{name} has more files than one call lists, which is {seen}."
        )))
    }

    pub async fn config_files(&self, blobs: &Blobs) -> Result<Vec<ConfigFile>> {
        if blobs.len() > MAX_FILES {
            return Err(Failure::refused(format!(
                "{} has {} config files, and one call reads at most {MAX_FILES}.",
                self.name(),
                blobs.len()
            )));
        }
        let files = in_parallel(blobs.iter().map(|(path, sha)| self.config_file(path, sha))).await;
        files.into_iter().collect()
    }

    async fn config_file(&self, path: &str, sha: &str) -> Result<ConfigFile> {
        let (name, forge) = (self.name(), self.reader.forge.turn().await?);
        let request = forge
            .get_blob()
            .owner(&name.owner)
            .repo(&name.name)
            .sha(sha);
        let Blob { content, size } = request.send().await?.read().await?;
        let bytes = STANDARD.decode(content.unwrap_or_default()).ok();
        let bytes = bytes.filter(|bytes| bytes.len() as u64 == size);
        let bytes = bytes
            .ok_or_else(|| Failure::bad_reply(format_args!("it lacks the content of `{path}`")))?;
        Ok(ConfigFile {
            path: path.to_owned(),
            text: String::from_utf8_lossy(&bytes).into_owned(),
        })
    }
}

impl Reader {
    /// What GoCD would reject these files for, as all that the config repository holds.
    pub async fn preflight(
        &self,
        repository: &ConfigRepository,
        files: &[ConfigFile],
    ) -> Result<Vec<String>> {
        let uploads = files
            .iter()
            .map(|it| Upload::new(&it.path, it.text.clone()));
        let gocd = self.gocd().await?;
        let request = gocd
            .preflight_config_repo()
            .plugin_id(&repository.plugin_id);
        let request = request
            .repo_id(&repository.id)
            .files(Vec::from_iter(uploads));
        let result = match request.send().await {
            // What the plugin or the merge throws is GoCD's verdict too.
            Err(error) if error.kind() == ErrorKind::Invalid => {
                return Ok(vec![Failure::from(error).message]);
            }
            reply => reply?.decode().await?,
        };
        match (result.valid, result.errors) {
            (true, _) => Ok(Vec::new()),
            (false, errors) if errors.is_empty() => Ok(vec!["GoCD gave no reason.".to_owned()]),
            (false, errors) => Ok(errors),
        }
    }
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::GitTreeResponse)]
struct Tree {
    #[serde(default, deserialize_with = "null_as_default")]
    tree: Vec<TreeEntry>,
    total_count: usize,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::GitEntry)]
struct TreeEntry {
    path: String,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    sha: String,
    #[serde(default)]
    size: u64,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::GitBlob)]
struct Blob {
    content: Option<String>,
    size: u64,
}
