//! Replies that a test has set, and the requests that they answer.

use super::{Received, Reply, Target};

#[derive(Default)]
pub(super) struct Scripts {
    queued: Vec<(Pattern, Reply)>,
    standing: Vec<(Pattern, Reply)>,
}

impl Scripts {
    pub fn queue(&mut self, pattern: &str, reply: Reply) {
        self.queued.push((Pattern::parse(pattern), reply));
    }

    pub fn stand(&mut self, pattern: &str, reply: Reply) {
        self.standing.push((Pattern::parse(pattern), reply));
    }

    pub fn take(&mut self, request: &Received, target: &Target, refused: bool) -> Option<Reply> {
        let applies = |(pattern, reply): &(Pattern, Reply)| {
            (reply.skips_checks || !refused) && pattern.matches(request, target)
        };
        if let Some(index) = self.queued.iter().position(applies) {
            return Some(self.queued.remove(index).1);
        }
        let index = self.standing.iter().rposition(applies)?;
        Some(self.standing[index].1.clone())
    }
}

struct Pattern {
    method: String,
    target: Target,
    user: Option<String>,
}

impl Pattern {
    fn parse(pattern: &str) -> Self {
        let (method, path, user) = match pattern.split(' ').collect::<Vec<_>>()[..] {
            [method, path] => (method, path, None),
            [method, path, "as", user] => (method, path, Some(user.to_owned())),
            _ => panic!("`{pattern}` is not of the form `METHOD /path?query as USER`"),
        };
        Self {
            method: method.to_owned(),
            target: Target::parse(path),
            user,
        }
    }

    fn matches(&self, request: &Received, target: &Target) -> bool {
        let mut wanted = self.target.query.iter();
        (self.method == "*" || self.method == request.method)
            && (self.user.is_none() || self.user == request.user)
            && wanted.all(|(name, value)| target.query.get(name) == Some(value))
            && path_matches(self.target.folded(), target.folded())
    }
}

fn path_matches(pattern: &[String], path: &[String]) -> bool {
    match (pattern, path) {
        ([], []) => true,
        ([last], _) if last == "**" => true,
        ([wanted, pattern @ ..], [segment, path @ ..]) => {
            (wanted == "*" || wanted == segment) && path_matches(pattern, path)
        }
        _ => false,
    }
}
