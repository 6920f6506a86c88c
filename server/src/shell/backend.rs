//! Where the shell's list, call and read go: to the registry here, or to a forgeline server.

use std::sync::Arc;

use forgeline_registry::model::Tool;
use forgeline_registry::{Caller, Channel, Failure, Registry};
use serde_json::{Map, Value};

use super::identity::{self, Identity, Source};
use crate::auth::Tokens;
use crate::cli::Exit;
use crate::relay::Relay;
use crate::{App, Settings};

pub enum Backend {
    Local {
        registry: Arc<Registry>,
        caller: Box<Caller>,
    },
    Relay(Box<Relay>),
}

impl Backend {
    /// Ready for `tool`, or without one for listing alone.
    pub async fn open(
        identity: Identity,
        settings: Settings,
        tool: Option<&Tool>,
    ) -> Result<Self, Exit> {
        match (identity, tool) {
            (Identity::Personal(source), _) => Self::local(source, settings, tool).await,
            (Identity::Credential(_), Some(tool)) if tool.writes() => {
                Err(Exit::from(Failure::refused(format!(
                    "`{}` writes, and a credential only reads; call it with your own token.",
                    tool.name
                ))))
            }
            (Identity::Credential(source), _) => {
                let endpoint = Relay::endpoint(&settings)?;
                let relay = Relay::new(endpoint, identity::credential(source)?)?;
                Ok(Self::Relay(Box::new(relay)))
            }
        }
    }

    async fn local(
        source: Source,
        mut settings: Settings,
        tool: Option<&Tool>,
    ) -> Result<Self, Exit> {
        let tokens = match (tool, source) {
            (Some(tool), _) => identity::tokens_for(tool, source, &settings)?,
            (None, Source::Environment) => Tokens::from_env()?,
            (None, Source::Stdin) => {
                return Err(Exit::usage(
                    "this command uses no one service, so it takes no --token-stdin",
                ));
            }
        };
        // `TOOLS` keeps an agent's list short. The shell has every tool of the tier.
        settings.tools = settings.tools.widened();
        let app = App::new(settings)?;
        let caller = match tool {
            Some(_) => super::wait::spinning(app.upstreams.caller(&tokens)).await,
            None => app.upstreams.unverified_caller(&tokens),
        };
        Ok(Self::Local {
            registry: app.registry,
            caller: Box::new(caller),
        })
    }

    /// Whom GoCD takes the caller for. A relay does not know.
    pub fn login(&self) -> Option<&str> {
        match self {
            Self::Local { caller, .. } => Some(&caller.login),
            Self::Relay(_) => None,
        }
    }

    /// The names of the tools that can be called.
    pub async fn list(&self) -> Result<Vec<String>, Failure> {
        match self {
            Self::Local { registry, caller } => {
                let listed = registry.list(caller).into_iter();
                Ok(listed.map(|listed| listed.tool.name.to_owned()).collect())
            }
            Self::Relay(relay) => relay.list().await,
        }
    }

    pub async fn call(
        &self,
        channel: &Channel,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<Value, Failure> {
        match self {
            Self::Local { registry, caller } => {
                registry.call_over(channel, caller, name, arguments).await
            }
            Self::Relay(relay) => relay.call(channel, name, arguments).await,
        }
    }

    pub async fn read(&self, uri: &str) -> Result<Value, Failure> {
        match self {
            Self::Local { registry, caller } => registry.read(caller, uri).await,
            Self::Relay(relay) => relay.read(uri).await,
        }
    }
}
