//! Commit ranges and comparisons, worked out from the recorded commits of a repository.

use std::cmp::Reverse;

use chrono::DateTime;
use serde_json::{Value, json};

use super::paging::{self, SHAPING, lightened};
use super::{id, recorded};
use crate::replay::library::{View, items};
use crate::replay::{Reply, Target};

type Commit = &'static Value;

pub struct Repository<'a> {
    view: View<'a>,
    path: &'a str,
    commits: Vec<Commit>,
}

impl<'a> Repository<'a> {
    pub fn new(view: View<'a>, path: &'a str) -> Self {
        let folder = format!("{path}/git/commits");
        let exchanges = view.below(&folder);
        let commits = exchanges.filter_map(|(_, exchange)| exchange.response.body.json.as_ref());
        Self {
            view,
            path,
            commits: commits.collect(),
        }
    }

    pub fn answer(&self, rest: &[&str], target: &Target) -> Option<Reply> {
        let filters = target
            .without(&SHAPING)
            .without(&["sha", "not", "path"])
            .query;
        match rest {
            _ if !filters.is_empty() => None,
            ["commits"] => Some(self.list(target)),
            ["compare", range] => self.compare(range, target),
            ["git", "commits", name] => self.one(name, target),
            ["commits", _, "pull"] => Some(recorded("joining/pull-of-unknown-sha")),
            ["branches", name] => Some(match self.branch(name) {
                Some(branch) => Reply::json(200, branch.clone()),
                None => Reply::edited(&id("refs/branch-missing"), |body| {
                    body["errors"] = json!([format!("branch does not exist [name: {name}]")]);
                }),
            }),
            _ => None,
        }
    }

    fn one(&self, name: &str, target: &Target) -> Option<Reply> {
        let patched = name.strip_suffix(".diff").or(name.strip_suffix(".patch"));
        match self.resolve(patched.unwrap_or(name)) {
            Some(_) if patched.is_some() => None,
            Some(commit) => Some(Reply::json(200, lightened(commit, target))),
            None => Some(Reply::edited(&id("commits/view-unknown-sha"), |body| {
                body["message"] = patched.unwrap_or(name).into();
            })),
        }
    }

    fn list(&self, target: &Target) -> Reply {
        let given = |name| target.parameter(name).filter(|value| !value.is_empty());
        if let Some((head, base)) = given("sha").zip(given("not"))
            && given("path").is_none()
            && self.is_listed_below(head, base)
        {
            return paging::page(&[], target, true).header("x-total", 0);
        }
        let Some(head) = self.resolve(given("sha").unwrap_or("HEAD")) else {
            return recorded("commits/list-missing-ref");
        };
        let mut commits = match given("not").map(|name| self.resolve(name)) {
            None => self.log(head),
            Some(Some(base)) => self.between(base, head),
            Some(None) => return recorded("joining/commits-contains-unknown-b"),
        };
        if let Some(path) = given("path") {
            let changes = |commit: &Commit| {
                items(&commit["files"])
                    .iter()
                    .any(|it| it["filename"] == path)
            };
            commits.retain(|commit| changes(commit) && items(&commit["parents"]).len() < 2);
            if commits.is_empty() {
                return recorded("commits/list-missing-ref");
            }
        }
        paging::page(&commits, target, true).header("x-total", commits.len())
    }

    /// Whether the parents in any recorded lists lead from `head` to `ancestor`.
    fn is_listed_below(&self, ancestor: &str, head: &str) -> bool {
        let folder = format!("{}/commits", self.path);
        let lists = self
            .view
            .below(&folder)
            .filter_map(|(_, it)| it.response.body.json.as_ref());
        let listed: Vec<Commit> = lists.flat_map(items).chain(self.commits.clone()).collect();
        let mut reached = vec![head];
        for next in 0.. {
            let Some(sha) = reached.get(next).copied() else {
                break;
            };
            let own = listed.iter().find(|commit| commit["sha"] == sha);
            let parents = own.into_iter().flat_map(|commit| items(&commit["parents"]));
            for parent in parents.filter_map(|parent| parent["sha"].as_str()) {
                reached.extend((!reached.contains(&parent)).then_some(parent));
            }
        }
        reached.contains(&ancestor)
    }

    fn compare(&self, range: &str, target: &Target) -> Option<Reply> {
        let (base, head) = range.split_once("...")?;
        let Some(base) = self.resolve(base) else {
            return Some(recorded("commits/compare-missing-base"));
        };
        let Some(head) = self.resolve(head) else {
            return Some(recorded("commits/compare-missing-head"));
        };
        let commits = self.between(base, head).into_iter();
        let commits: Vec<Value> = commits.map(|commit| lightened(commit, target)).collect();
        let files: Vec<&Value> = commits
            .iter()
            .flat_map(|commit| items(&commit["files"]))
            .collect();
        let body = json!({ "total_commits": commits.len(), "commits": commits, "files": files });
        Some(Reply::json(200, body))
    }

    fn branch(&self, name: &str) -> Option<&'static Value> {
        let branches = self.view.json(&format!("{}/branches", self.path))?;
        items(branches).iter().find(|branch| branch["name"] == name)
    }

    fn head_of_pull(&self, name: &str) -> Option<&'static str> {
        let number = name.strip_prefix("refs/pull/")?.strip_suffix("/head")?;
        self.view.json(&format!("{}/pulls/{number}", self.path))?["head"]["sha"].as_str()
    }

    /// The commit that a branch, a pull request's ref, a SHA or the start of one names.
    fn resolve(&self, name: &str) -> Option<Commit> {
        let name = match name {
            "HEAD" => self.view.json(self.path)?["default_branch"].as_str()?,
            _ => name.strip_prefix("refs/heads/").unwrap_or(name),
        };
        let tip = self
            .branch(name)
            .and_then(|branch| branch["commit"]["id"].as_str())
            .or_else(|| self.head_of_pull(name));
        let start = Some(tip.unwrap_or(name)).filter(|start| start.len() >= 4)?;
        let is_it = |commit: &Commit| {
            commit["sha"]
                .as_str()
                .is_some_and(|sha| sha.starts_with(start))
        };
        self.commits.iter().copied().find(is_it)
    }

    fn between(&self, base: Commit, head: Commit) -> Vec<Commit> {
        let excluded = self.log(base);
        let mut commits = self.log(head);
        commits.retain(|commit| excluded.iter().all(|other| other["sha"] != commit["sha"]));
        commits
    }

    /// In git's order: of the commits reached so far, the one committed last comes next.
    fn log(&self, head: Commit) -> Vec<Commit> {
        let committed = |commit: Commit| {
            DateTime::parse_from_rfc3339(commit["commit"]["committer"]["date"].as_str()?).ok()
        };
        let mut log = vec![head];
        let mut next = 0;
        while let Some(&commit) = log.get(next) {
            for parent in items(&commit["parents"]) {
                let is_parent = |commit: &&Commit| commit["sha"] == parent["sha"];
                if !log.iter().any(|commit| is_parent(&commit)) {
                    log.extend(self.commits.iter().find(is_parent));
                }
            }
            next += 1;
            log[next..].sort_by_key(|commit| Reverse(committed(commit)));
        }
        log
    }
}
