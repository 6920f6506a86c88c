//! Who is calling, and the clients that act for them.

use std::sync::Arc;

use forgeline_delivery::{Reader, model::ForgeHosts};
use forgeline_sdk::{Scope, Service, Token, forgejo, gocd};

use crate::{
    failure::{Failure, FailureKind, Result},
    grant::Grant,
    model::Tool,
};

#[derive(Clone, Debug, Default)]
pub struct Caller {
    pub login: String,
    /// Whose the Forgejo token is. Beside a GoCD token it need not be `login`.
    pub forgejo_login: Option<String>,
    pub request_id: String,
    /// Set for a read-only credential, which may call only delegable tools.
    pub credential_id: Option<String>,
    /// Set for an app that signed in with OAuth.
    pub grant: Option<Grant>,
    pub gocd: Link<gocd::Client>,
    pub forgejo: Link<forgejo::Client>,
}

/// A caller's access to one service.
#[derive(Clone, Debug, Default)]
pub enum Link<C> {
    /// No token was sent, so the service's tools are not listed.
    #[default]
    Absent,
    /// A token was sent, but the service is down or refused it.
    Failed {
        kind: FailureKind,
        message: String,
    },
    Ready(C),
}

impl Caller {
    /// The Forgejo user as whom `tool` acts, if it is one of Forgejo's.
    pub(crate) fn forgejo_login_for(&self, tool: &Tool) -> Option<&str> {
        let login = self.forgejo_login.as_deref();
        login.filter(|_| tool.needs.contains(&Service::Forgejo))
    }

    pub fn has(&self, service: Service) -> bool {
        match service {
            Service::Gocd => !matches!(self.gocd, Link::Absent),
            Service::Forgejo => !matches!(self.forgejo, Link::Absent),
        }
    }

    pub(crate) fn tokens(&self) -> impl Iterator<Item = &Token> {
        let gocd = match &self.gocd {
            Link::Ready(client) => client.token(),
            _ => None,
        };
        let forgejo = match &self.forgejo {
            Link::Ready(client) => client.token(),
            _ => None,
        };
        gocd.into_iter().chain(forgejo)
    }

    pub(crate) fn gocd(&self) -> Result<&gocd::Client> {
        self.client(&self.gocd, Service::Gocd)
    }

    pub(crate) fn forgejo(&self) -> Result<&forgejo::Client> {
        self.client(&self.forgejo, Service::Forgejo)
    }

    /// `aliases` are the forge's other host names.
    pub(crate) fn reader(&self, scope: &Arc<Scope>, aliases: &[String]) -> Reader {
        let forge = self.forgejo();
        let base = forge.iter().map(|forge| forge.connection().base_url());
        let hosts = ForgeHosts::new(base.chain(aliases.iter().map(String::as_str)));
        let gocd = self.gocd().map(|gocd| gocd.scoped(scope.clone()));
        Reader::new(gocd, forge.map(|forge| forge.scoped(scope.clone())), hosts)
    }

    fn client<'a, C>(&self, link: &'a Link<C>, service: Service) -> Result<&'a C> {
        match link {
            Link::Ready(client) => Ok(client),
            Link::Failed { kind, message } => Err(Failure::new(*kind, message)),
            Link::Absent => Err(Failure::out_of_reach(self.how_to_connect(service))),
        }
    }

    pub(crate) fn how_to_connect(&self, service: Service) -> String {
        let takes = match service {
            _ if self.credential_id.is_some() => {
                "a credential from a session that was signed in with a token for it"
            }
            _ if self.grant.is_some() => {
                "connecting this app again, from a session that was signed in with a token for it"
            }
            Service::Gocd => "GOCD_BASE_URL and a GoCD token (the bearer token, or GOCD_TOKEN)",
            Service::Forgejo => {
                "FORGEJO_BASE_URL and a Forgejo token (the X-Forgejo-Token header, or FORGEJO_TOKEN)"
            }
        };
        format!("{service} is not connected: it takes {takes}.")
    }
}
