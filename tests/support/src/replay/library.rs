//! The exchanges that a replay draws on.

use serde_json::Value;

use super::Target;
use crate::recordings::Exchange;

pub(super) struct Library {
    entries: Vec<(Target, &'static Exchange)>,
    users: Vec<&'static str>,
    is_whole: bool,
}

impl Library {
    /// A whole server at one moment, so a name that it lacks does not exist.
    pub fn whole(exchanges: impl IntoIterator<Item = &'static Exchange>) -> Self {
        let exchanges: Vec<&Exchange> = exchanges.into_iter().collect();
        Self {
            is_whole: true,
            ..Self::chosen(&exchanges, &[])
        }
    }

    pub fn chosen(exchanges: &[&'static Exchange], further_users: &[&'static str]) -> Self {
        let mut entries = Vec::new();
        let mut users = further_users.to_vec();
        for &exchange in exchanges {
            entries.push((Target::parse(&exchange.request.path), exchange));
            users.extend(exchange.request.by.as_deref());
        }
        users.sort_unstable();
        users.dedup();
        Self {
            entries,
            users,
            is_whole: false,
        }
    }

    pub fn users(&self) -> &[&'static str] {
        &self.users
    }

    pub fn seen_by<'a>(&'a self, user: Option<&'a str>) -> View<'a> {
        View {
            library: self,
            user,
        }
    }
}

/// The library as one user sees it: their own exchanges, or else the first one recorded.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    library: &'a Library,
    pub user: Option<&'a str>,
}

impl<'a> View<'a> {
    pub fn is_whole(self) -> bool {
        self.library.is_whole
    }

    pub fn find(self, method: &str, target: &Target) -> Option<&'static Exchange> {
        let matching = self.library.entries.iter();
        matching
            .filter(|(recorded, exchange)| recorded == target && exchange.request.method == method)
            .map(|(_, exchange)| *exchange)
            .min_by_key(|exchange| exchange.request.by.as_deref() != self.user)
    }

    pub fn get(self, path: &str) -> Option<&'static Exchange> {
        self.find("GET", &Target::parse(path))
    }

    /// The body of a successful read.
    pub fn json(self, path: &str) -> Option<&'static Value> {
        let response = &self.get(path)?.response;
        let json = response.body.json.as_ref();
        json.filter(|_| response.status == 200)
    }

    /// The successful reads, by anyone, at or below a path.
    pub fn below(self, path: &str) -> impl Iterator<Item = (&'a Target, &'static Exchange)> {
        let prefix = Target::parse(path);
        let entries = self.library.entries.iter();
        entries
            .filter(move |(target, _)| target.folded().starts_with(prefix.folded()))
            .filter(|(_, exchange)| exchange.request.method == "GET")
            .filter(|(_, exchange)| exchange.response.status == 200)
            .map(|(target, exchange)| (target, *exchange))
    }

    pub fn has(self, path: &str) -> bool {
        self.below(path).next().is_some()
    }
}

/// The elements of a JSON list; none for anything else.
pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
