use std::fmt;

/// A kind of server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    /// GoCD.
    Gocd,
    /// Forgejo, or Gitea, whose API it forked.
    Forgejo,
}

impl Service {
    /// The name in lower case, as in `gocd.pause_pipeline`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Gocd => "gocd",
            Self::Forgejo => "forgejo",
        }
    }
}

impl fmt::Display for Service {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Gocd => "GoCD",
            Self::Forgejo => "Forgejo",
        })
    }
}

/// What an operation does to the server, which its HTTP method does not tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    /// Changes nothing.
    Read,
    /// Does everyday work, such as starting a run or commenting.
    Act,
    /// Changes configuration.
    Configure,
    /// Removes something.
    Delete,
}

/// How an operation's list is split. `items` is the list's key, or empty if the reply is the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paging {
    /// By GoCD's `after` and `page_size`.
    Cursor { items: &'static str },
    /// By GoCD's `offset` and `page_size`.
    Offset { items: &'static str },
    /// By Forgejo's `page`.
    Page {
        items: &'static str,
        /// The parameter that sets the size of a page.
        size: &'static str,
        /// False where pages can be empty, and no `X-Total-Count` tells the length of the whole list.
        has_total: bool,
    },
}

/// One operation of a spec. It displays as `gocd.pause_pipeline`.
#[derive(Debug, PartialEq, Eq)]
pub struct Operation {
    /// The name of the client's method.
    pub id: &'static str,
    /// The server that offers it.
    pub service: Service,
    /// The HTTP method, in upper case.
    pub method: &'static str,
    /// The path template, below the base URL.
    pub path: &'static str,
    /// What is sent as `Accept`.
    pub accept: &'static str,
    /// What it does, where the spec says.
    pub effect: Option<Effect>,
    /// The least role that GoCD asks for.
    pub least_role: Option<&'static str>,
    /// The file and line of its media type in the spec.
    pub source: &'static str,
    /// How its list is split, if it is.
    pub paging: Option<Paging>,
}

impl Operation {
    /// Whether sending it may change something. Without a stated effect, the method decides.
    pub fn is_write(&self) -> bool {
        match self.effect {
            Some(effect) => effect != Effect::Read,
            None => !matches!(self.method, "GET" | "HEAD"),
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.service.key(), self.id)
    }
}
