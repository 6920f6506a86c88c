//! A game's repositories: on the forge, and in clones that know every commit they ever had.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::estate::Repo;
use super::gocd::until;
use crate::server::{FORGE_USER, Request, Server};

/// One change. It adds the file `FOLDER/MARKER.txt`, and is known by that file wherever it goes.
#[derive(Clone, Debug)]
pub struct Change {
    pub marker: String,
    pub repo: Repo,
    pub folder: &'static str,
    /// The `PIPELINE/STAGE` whose job fails when it finds this change.
    pub breaks: Option<String>,
    /// Where it first landed; for an open pull request, its head.
    pub commit: String,
    /// Whether that commit has all of it, as a rebase of several has not.
    pub is_one_commit: bool,
    pub pull: Option<u32>,
    /// The commit that reverted it, and that commit's pull request.
    pub revert: Option<(String, Option<u32>)>,
    /// The commit that reverted that revert.
    pub reapply: Option<String>,
    pub is_picked: bool,
}

impl Change {
    pub fn path(&self) -> String {
        format!("{}/{}.txt", self.folder, self.marker)
    }

    pub fn content(&self) -> String {
        match &self.breaks {
            Some(stage) => format!("{} breaks {stage}\n", self.marker),
            None => format!("{} is sound\n", self.marker),
        }
    }
}

pub struct Code {
    forge: Server,
    owner: String,
    pub names: BTreeMap<Repo, String>,
    clones: TempDir,
    pub changes: Vec<Change>,
}

impl Code {
    pub fn new(forge: Server, owner: &str) -> Result<Self> {
        Ok(Self {
            forge,
            owner: owner.to_owned(),
            names: [(Repo::Shop, "shop".into()), (Repo::Lib, "lib".into())].into(),
            clones: TempDir::new()?,
            changes: Vec::new(),
        })
    }

    pub fn repository(&self, repo: Repo) -> String {
        format!("{}/{}", self.owner, self.names[&repo])
    }

    pub fn url(&self, repo: Repo) -> String {
        format!("{}/{}.git", self.forge.base, self.repository(repo))
    }

    /// The repository whose branches tell a job to flake or to wait.
    pub fn signals(&self) -> String {
        format!("{}/{}/signals.git", self.forge.base, self.owner)
    }

    fn request(method: &str, path: &str, body: &Value) -> Request {
        Request::new(FORGE_USER, method, &format!("/api/v1/{path}")).json(body)
    }

    fn api(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        Ok(self
            .forge
            .expect(&Self::request(method, path, body))?
            .json())
    }

    pub fn git(&self, repo: Repo, arguments: &[&str]) -> Result<String> {
        let login = format!("token:{}", self.forge.token(FORGE_USER)?);
        let login = base64::engine::general_purpose::STANDARD.encode(login);
        let output = Command::new("git")
            .args(["-c", "user.name=dev2", "-c", "user.email=dev2@example.com"])
            .args(arguments)
            .current_dir(self.clones.path().join(format!("{repo:?}")))
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_CONFIG_COUNT", "1")
            .env("GIT_CONFIG_KEY_0", "http.extraHeader")
            .env(
                "GIT_CONFIG_VALUE_0",
                format!("Authorization: Basic {login}"),
            )
            .output()
            .context("cannot run git")?;
        let problem = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "git {arguments:?} failed: {problem}"
        );
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    /// They are public, so GoCD and its agents need no login.
    pub fn create(&self) -> Result<()> {
        self.api("POST", "orgs", &json!({ "username": self.owner }))?;
        for name in ["signals", "shop", "lib"] {
            let repository = json!({ "name": name, "default_branch": "main" });
            self.api("POST", &format!("orgs/{}/repos", self.owner), &repository)?;
        }
        for (&repo, name) in &self.names {
            std::fs::create_dir(self.clones.path().join(format!("{repo:?}")))?;
            self.git(repo, &["init", "--quiet"])?;
            self.commit(repo, "NAME", Some(name), "Set up")?;
            self.push(repo, "main")?;
            let styles =
                json!({ "has_pull_requests": true, "allow_fast_forward_only_merge": true });
            self.api(
                "PATCH",
                &format!("repos/{}", self.repository(repo)),
                &styles,
            )?;
        }
        self.git(
            Repo::Lib,
            &["push", &self.signals(), "HEAD:refs/heads/main"],
        )?;
        self.push(Repo::Shop, "release").map(drop)
    }

    /// Deletes what there is of them.
    pub fn delete(&self) -> Result<()> {
        let names = self.names.values().map(String::as_str).chain(["signals"]);
        let paths = names.map(|name| format!("repos/{}/{name}", self.owner));
        for path in paths.chain([format!("orgs/{}", self.owner)]) {
            self.forge
                .remove(&Self::request("DELETE", &path, &Value::Null))?;
        }
        Ok(())
    }

    pub fn rename(&mut self, repo: Repo) -> Result<()> {
        let name = format!("{}-ng", self.names[&repo]);
        self.api(
            "PATCH",
            &format!("repos/{}", self.repository(repo)),
            &json!({ "name": name }),
        )?;
        self.names.insert(repo, name);
        Ok(())
    }

    pub fn signal(&self, branch: &str, is_on: bool) -> Result<()> {
        let refspec = format!("{}:refs/heads/{branch}", if is_on { "+HEAD" } else { "" });
        self.git(Repo::Lib, &["push", &self.signals(), &refspec])
            .map(drop)
    }

    pub fn tip(&self, repo: Repo, branch: &str) -> Result<String> {
        self.git(repo, &["rev-parse", &format!("refs/remotes/{branch}")])
    }

    /// Makes the next commit a child of this one.
    pub fn start_at(&self, repo: Repo, commit: &str) -> Result<()> {
        self.git(repo, &["checkout", "--quiet", "--detach", commit])
            .map(drop)
    }

    /// Commits a file, or its removal.
    pub fn commit(
        &self,
        repo: Repo,
        path: &str,
        content: Option<&str>,
        message: &str,
    ) -> Result<String> {
        let file = self.clones.path().join(format!("{repo:?}")).join(path);
        std::fs::create_dir_all(file.parent().unwrap_or(&file))?;
        match content {
            Some(content) => std::fs::write(file, content)?,
            None => std::fs::remove_file(file)?,
        }
        self.git(repo, &["add", "--all"])?;
        self.git(repo, &["commit", "--quiet", "--message", message])?;
        self.git(repo, &["rev-parse", "HEAD"])
    }

    /// Puts a branch at the last commit, by force if need be, and returns that commit.
    pub fn push(&self, repo: Repo, branch: &str) -> Result<String> {
        self.git(
            repo,
            &[
                "push",
                &self.url(repo),
                &format!("+HEAD:refs/heads/{branch}"),
            ],
        )?;
        self.git(
            repo,
            &["update-ref", &format!("refs/remotes/{branch}"), "HEAD"],
        )?;
        self.tip(repo, branch)
    }

    pub fn open_pull(&self, repo: Repo, branch: &str, title: &str) -> Result<u32> {
        self.push(repo, branch)?;
        let pull = json!({ "head": branch, "base": "main", "title": title });
        let pull = self.api(
            "POST",
            &format!("repos/{}/pulls", self.repository(repo)),
            &pull,
        )?;
        Ok(serde_json::from_value(pull["number"].clone())?)
    }

    /// Returns the new tip of `main`.
    pub fn merge(
        &self,
        repo: Repo,
        pull: u32,
        method: &str,
        deletes_branch: bool,
    ) -> Result<String> {
        let path = format!("repos/{}/pulls/{pull}/merge", self.repository(repo));
        let body = json!({ "Do": method, "delete_branch_after_merge": deletes_branch });
        // The forge refuses until it has checked for conflicts.
        until(&format!("a {method} of {path}"), || {
            let response = self.forge.send(&Self::request("POST", &path, &body))?;
            Ok((response.status == 200).then_some(()))
        })?;
        self.git(
            repo,
            &[
                "fetch",
                "--quiet",
                &self.url(repo),
                "+main:refs/remotes/main",
            ],
        )?;
        self.tip(repo, "main")
    }

    pub fn ancestors(&self, repo: Repo, commit: &str) -> Result<BTreeSet<String>> {
        Ok(self
            .git(repo, &["rev-list", commit])?
            .lines()
            .map(Into::into)
            .collect())
    }

    /// The changes whose files a branch has now.
    pub fn on_branch(&self, repo: Repo, branch: &str) -> Result<Vec<&Change>> {
        let tree = format!("refs/remotes/{branch}");
        let files = self.git(repo, &["ls-tree", "-r", "--name-only", &tree])?;
        let is_there = |change: &&Change| files.lines().any(|file| file == change.path());
        Ok(self.changes.iter().filter(is_there).collect())
    }
}
