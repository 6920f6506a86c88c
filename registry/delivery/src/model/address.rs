//! The forge's addresses: the clone URLs in GoCD's materials, and the pages that people paste.

use std::fmt;

use forgeline_sdk::redact::url_passwords;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use url::Url;

use crate::{Failure, Result, clipped};

/// A `repository` argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Repository {
    pub owner: String,
    pub name: String,
}

impl TryFrom<String> for Repository {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (owner, name) = text.split_once('/').ok_or("not owner/name")?;
        Ok(Self {
            owner: owner.to_owned(),
            name: name.to_owned(),
        })
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.owner, self.name)
    }
}

impl Repository {
    /// The forge ignores letter case in both parts.
    pub fn is(&self, other: &Self) -> bool {
        self.owner.eq_ignore_ascii_case(&other.owner) && self.name.eq_ignore_ascii_case(&other.name)
    }
}

/// The names under which the forge is known.
pub struct ForgeHosts(Vec<Host>);

struct Host {
    name: String,
    /// The port of its pages, where that is known; the inner `None` is the scheme's own.
    port: Option<Option<u16>>,
    /// The sub-path that its pages are under.
    prefix: String,
}

/// A git remote or a page, without credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    host: String,
    port: Option<u16>,
    is_web: bool,
    path: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pointer {
    Commit(String),
    Pull(i64),
}

impl Remote {
    /// Reads `https://…`, `ssh://…` and `git@host:owner/name.git` alike.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_matches(['<', '>']);
        let without_user = |rest: &str| rest.rsplit('@').next().unwrap_or_default().to_owned();
        let url = match text.split_once("://") {
            // A password with a bare `/` or `#` keeps a URL from parsing, or passes for a port.
            Some((scheme, rest)) => Url::parse(&url_passwords(text))
                .or_else(|_| Url::parse(&format!("{scheme}://{}", without_user(rest)))),
            None => {
                let rest = without_user(text);
                let (host, path) = rest.split_once(':')?;
                Url::parse(&format!("ssh://{host}/{path}"))
            }
        };
        let url = url.ok()?;
        Some(Self {
            host: url.host_str()?.trim_end_matches('.').to_lowercase(),
            port: url.port(),
            is_web: matches!(url.scheme(), "http" | "https"),
            path: url.path().trim_matches('/').to_owned(),
        })
    }

    /// The repository that its path ends in, on whichever host.
    pub fn repository(&self) -> Option<Repository> {
        let mut segments = self.path.rsplit('/');
        let name = segments.next()?;
        repository(segments.next()?, name)
    }

    pub fn host(&self) -> &str {
        &self.host
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.strip_suffix(".git").unwrap_or(&self.path);
        write!(formatter, "{}/{path}", self.host)
    }
}

impl ForgeHosts {
    /// Each name is a URL, `host:port` or a host.
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let host = |name: &str| {
            let is_url = name.contains("://");
            let remote = match is_url {
                true => Remote::parse(name),
                false => Remote::parse(&format!("https://{}", name.trim())),
            }?;
            Some(Host {
                port: (is_url || remote.port.is_some()).then_some(remote.port),
                name: remote.host,
                prefix: remote.path,
            })
        };
        Self(names.filter_map(host).collect())
    }

    /// No name is known on a server without a forge.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// SSH has a port of its own, so only a page's port tells two servers on one host apart.
    pub fn has(&self, remote: &Remote) -> bool {
        self.0.iter().any(|host| {
            host.name == remote.host
                && (!remote.is_web || host.port.is_none_or(|port| port == remote.port))
        })
    }

    pub fn repository(&self, remote: &Remote) -> Option<Repository> {
        remote.repository().filter(|_| self.has(remote))
    }

    /// `owner/name` on this forge, and otherwise with the host.
    pub fn name(&self, remote: &Remote) -> String {
        (self.repository(remote)).map_or_else(|| remote.to_string(), |it| it.to_string())
    }

    /// Reads `owner/name`, `owner/name#3`, `owner/name@sha`, a clone URL or a page's address.
    /// An address is only read, never fetched.
    pub fn parse(&self, text: &str) -> Result<(Repository, Option<Pointer>)> {
        let place = match Remote::parse(text) {
            None => short_form(text),
            Some(remote) if self.has(&remote) => {
                let below = |host: &Host| remote.path.strip_prefix(&format!("{}/", host.prefix));
                page(self.0.iter().find_map(below).unwrap_or(&remote.path))
            }
            Some(remote) => {
                return Err(Failure::refused(format!(
                    "That address, on `{}`, is not on this server's Forgejo or GoCD, so nothing was fetched. If it is the same forge under another name, give owner/name, or have the name added to FORGEJO_HOST_ALIASES.",
                    remote.host
                )));
            }
        };
        place.ok_or_else(|| {
            Failure::usage(format!(
                "`{}` names no repository. Give owner/name, or the address of a repository, pull request or commit.",
                clipped(text, 300)
            ))
        })
    }
}

fn short_form(text: &str) -> Option<(Repository, Option<Pointer>)> {
    let (path, pointer) = match (text.split_once('#'), text.split_once('@')) {
        (Some((path, number)), _) => (path, Some(pull(number)?)),
        (_, Some((path, commit))) if !commit.is_empty() => {
            (path, Some(Pointer::Commit(commit.to_owned())))
        }
        _ => (text, None),
    };
    let (owner, name) = path.trim_end_matches('/').split_once('/')?;
    Some((repository(owner, name)?, pointer))
}

fn page(path: &str) -> Option<(Repository, Option<Pointer>)> {
    let path = percent_decode_str(path).decode_utf8_lossy();
    let path = path.strip_prefix("api/v1/repos/").unwrap_or(&path);
    let segments: Vec<&str> = path.split('/').collect();
    let [owner, name, rest @ ..] = &segments[..] else {
        return None;
    };
    let bare = |last: &str| last.split('.').next().unwrap_or_default().to_owned();
    let pointer = match rest {
        ["pulls", _, "commits", sha]
        | ["commit", sha, ..]
        | ["git", "commits", sha]
        | ["src" | "commits" | "blame", "commit", sha, ..] => Some(Pointer::Commit(bare(sha))),
        ["pulls" | "issues", number, ..] => Some(pull(&bare(number))?),
        ["releases", "tag", name @ ..] | ["src" | "commits", "branch" | "tag", name @ ..] => {
            Some(Pointer::Commit(name.join("/")))
        }
        _ => None,
    };
    if pointer == Some(Pointer::Commit(String::new())) {
        return None;
    }
    Some((repository(owner, name)?, pointer))
}

fn pull(number: &str) -> Option<Pointer> {
    let number = number.parse().ok().filter(|number| *number > 0)?;
    Some(Pointer::Pull(number))
}

fn repository(owner: &str, name: &str) -> Option<Repository> {
    let name = name.strip_suffix(".git").unwrap_or(name);
    let is_name = |text: &str| {
        !matches!(text, "" | "." | "..")
            && (text.bytes()).all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
    };
    (is_name(owner) && is_name(name)).then(|| Repository {
        owner: owner.to_owned(),
        name: name.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FailureKind;

    fn hosts() -> ForgeHosts {
        ForgeHosts::new(["https://example.com/git", " Forge.Internal"].into_iter())
    }

    #[test]
    fn every_form_of_clone_url_names_one_repository() {
        for url in [
            "https://example.com/git/acme/shop.git",
            "http://EXAMPLE.com/git/acme/shop/",
            "https://ci:******@example.com/git/acme/shop",
            "https://ci:pass/wo#rd@example.com/git/acme/shop.git",
            "https://ci:/word@example.com/git/acme/shop.git",
            "https://ci:12#word@example.com/git/acme/shop.git",
            "ssh://git@example.com:2222/acme/shop.git",
            "git@example.com:acme/shop.git",
            "example.com:/acme/shop",
            "http://forge.internal:3000/acme/shop.git",
        ] {
            let found = hosts().repository(&Remote::parse(url).unwrap());
            assert_eq!(found.unwrap().to_string(), "acme/shop", "{url}");
        }
    }

    #[test]
    fn pages_and_short_forms_point_at_a_change() {
        let commit = |name: &str| Some(Pointer::Commit(name.to_owned()));
        for (rest, expected) in [
            ("", None),
            ("/pulls/3/files#diff-1", Some(Pointer::Pull(3))),
            ("/pulls/3.diff", Some(Pointer::Pull(3))),
            ("/pulls/3/commits/abc123", commit("abc123")),
            ("/commit/abc123?style=split", commit("abc123")),
            ("/releases/tag/v1.2", commit("v1.2")),
            ("/src/branch/fix/%231", commit("fix/#1")),
        ] {
            let url = format!("https://example.com/git/acme/shop{rest}");
            let (repository, pointer) = hosts().parse(&url).unwrap();
            assert_eq!((&*repository.to_string(), pointer), ("acme/shop", expected));
        }
        assert_eq!(hosts().parse("a/b#3").unwrap().1, Some(Pointer::Pull(3)));
        assert_eq!(hosts().parse("a/b@abc123").unwrap().1, commit("abc123"));
    }

    #[test]
    fn another_host_is_refused_and_nonsense_is_a_mistake() {
        for (text, kind) in [
            ("https://other.example.com/a/b", FailureKind::Refused),
            ("https://example.com:8443/git/a/b", FailureKind::Refused),
            ("https://example.com@other.test/a/b", FailureKind::Refused),
            ("https://other.test/x@example.com/a/b", FailureKind::Refused),
            ("git@other.test:a/b.git", FailureKind::Refused),
            ("shop", FailureKind::Usage),
            ("../user", FailureKind::Usage),
            ("a/b#0", FailureKind::Usage),
            ("https://example.com/git/a/b/src/tag/", FailureKind::Usage),
            ("https://example.com/git/acme", FailureKind::Usage),
        ] {
            assert_eq!(hosts().parse(text).unwrap_err().kind, kind, "{text}");
        }
    }
}
