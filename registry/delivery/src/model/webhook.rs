//! Which materials GoCD's GitHub webhook matches. It compares each URL, as text and without its
//! credentials, with a fixed list that it makes from the host and name of the pushed repository.

use super::{KnownMaterial, Remote, Repository};

/// What GoCD takes from a push to build its list.
#[derive(Clone, Debug)]
pub struct PushOrigin {
    /// The host of the forge's own pages.
    pub host: String,
    pub repository: Repository,
}

/// Why a push's webhook passes a material by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mismatch {
    Polled,
    Port(String),
    SubPath(String),
    Host(String),
    /// In the form `user@host:path`, which is compared whole. `None` if it names no user.
    SshUser(Option<String>),
    /// Another letter case, or a name from before a rename.
    Name(String),
    /// Anything else that is not on the list, such as `git+ssh://` or `host:/path`.
    Form,
    /// The branch is a refspec, and a push names only a branch.
    Refspec,
}

impl PushOrigin {
    /// From the address of a commit's page.
    pub fn of_commit_page(url: &str) -> Option<Self> {
        let remote = Remote::parse(url.rsplit_once("/commit/")?.0)?;
        Some(Self {
            host: remote.host().to_owned(),
            repository: remote.repository()?,
        })
    }

    /// Empty if the webhook matches the material.
    pub fn mismatches(&self, material: &KnownMaterial) -> Vec<Mismatch> {
        let mut found = self.url_mismatches(&material.label);
        let branch = material.material.branch().unwrap_or_default();
        let is_refspec = branch.starts_with("refs/") || branch.contains(':');
        found.extend(is_refspec.then_some(Mismatch::Refspec));
        found.extend(material.is_polled.then_some(Mismatch::Polled));
        found
    }

    fn url_mismatches(&self, url: &str) -> Vec<Mismatch> {
        let (scheme, rest) = url.split_once("://").unzip();
        let rest = rest.unwrap_or(url);
        let (user, rest) =
            (rest.rsplit_once('@')).map_or((None, rest), |(user, rest)| (Some(user), rest));
        let separator = if scheme.is_some() { '/' } else { ':' };
        let Some((authority, path)) = rest.split_once(separator) else {
            return vec![Mismatch::Form];
        };
        let with_port = (authority.rsplit_once(':')).filter(|(_, port)| !port.ends_with(']'));
        let (host, port) = with_port.map_or((authority, None), |(host, port)| (host, Some(port)));
        let has_odd_form = match scheme {
            Some(scheme) => !["http", "https", "git", "ssh"].contains(&scheme),
            None => path.starts_with('/'),
        };
        let path = path.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let second_last_slash = path.rmatch_indices('/').nth(1);
        let (prefix, name) =
            second_last_slash.map_or((None, path), |(at, _)| (Some(&path[..at]), &path[at + 1..]));
        let found = [
            port.map(|port| Mismatch::Port(port.to_owned())),
            prefix.map(|prefix| Mismatch::SubPath(prefix.to_owned())),
            (host != self.host).then(|| Mismatch::Host(host.to_owned())),
            (scheme.is_none() && user != Some("git"))
                .then(|| Mismatch::SshUser(user.map(str::to_owned))),
            (name != self.repository.to_string()).then(|| Mismatch::Name(name.to_owned())),
            has_odd_form.then_some(Mismatch::Form),
        ];
        found.into_iter().flatten().collect()
    }

    /// A clause that follows "because".
    pub fn reason(&self, mismatch: &Mismatch) -> String {
        match mismatch {
            Mismatch::Polled => "the material is polled".to_owned(),
            Mismatch::Port(port) => format!("its URL has the port {port}"),
            Mismatch::SubPath(path) => format!("its URL has the sub-path /{path}"),
            Mismatch::Host(host) => {
                format!(
                    "its URL has the host {host}, and the forge calls itself {}",
                    self.host
                )
            }
            Mismatch::SshUser(Some(user)) => format!("its URL has the ssh user {user}, not git"),
            Mismatch::SshUser(None) => "its URL lacks the ssh user git".to_owned(),
            Mismatch::Name(name) => {
                format!(
                    "its URL says {name}, and the forge says {}",
                    self.repository
                )
            }
            Mismatch::Form => "its URL is in a form that GoCD does not look for".to_owned(),
            Mismatch::Refspec => "its branch is a refspec".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Mismatch::*, PushOrigin};

    /// GoCD 25.4.0 matched just those without a mismatch, for pushes that Gitea 1.25.5 announced.
    #[test]
    fn a_url_matches_only_in_the_forms_that_gocd_lists() {
        let origin =
            PushOrigin::of_commit_page("https://forge.test:3000/git/acme/shop/commit/1a").unwrap();
        for (url, expected) in [
            ("http://forge.test/acme/shop.git", None),
            ("https://forge.test/acme/shop/", None),
            ("https://ci@forge.test/acme/shop.git", None),
            ("git://forge.test/acme/shop", None),
            ("git@forge.test:acme/shop.git", None),
            ("ssh://git@forge.test/acme/shop.git", None),
            ("ssh://forgejo@forge.test/acme/shop.git", None),
            (
                "forgejo@forge.test:acme/shop.git",
                Some(SshUser(Some("forgejo".into()))),
            ),
            ("forge.test:acme/shop.git", Some(SshUser(None))),
            ("git@forge.test:/acme/shop.git", Some(Form)),
            (
                "http://forge.test:3000/acme/shop.git",
                Some(Port("3000".into())),
            ),
            (
                "http://forge.test:80/acme/shop.git",
                Some(Port("80".into())),
            ),
            (
                "ssh://git@forge.test:2222/acme/shop.git",
                Some(Port("2222".into())),
            ),
            (
                "http://forge.test/git/acme/shop.git",
                Some(SubPath("git".into())),
            ),
            (
                "http://other.test/acme/shop.git",
                Some(Host("other.test".into())),
            ),
            (
                "http://forge.test/Acme/Shop.git",
                Some(Name("Acme/Shop".into())),
            ),
        ] {
            assert_eq!(
                origin.url_mismatches(url),
                Vec::from_iter(expected),
                "{url}"
            );
        }
    }
}
