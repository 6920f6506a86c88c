use std::sync::Arc;

use super::{Call, Expect, Request};
use crate::reply::Drain;
use crate::sharing::Decoder;
use crate::{Connection, Error, Reply, Scope, Service, Token};

/// One caller's use of a shared connection.
#[derive(Clone, Debug)]
pub(crate) struct Session {
    pub connection: Connection,
    pub token: Option<Token>,
    pub scope: Option<Arc<Scope>>,
    pub siphon: Option<Arc<dyn Drain>>,
    pub decoder: Option<Decoder>,
}

impl Session {
    pub(crate) fn new(connection: &Connection, token: Option<Token>) -> Self {
        Self {
            connection: connection.clone(),
            token,
            scope: None,
            siphon: None,
            decoder: None,
        }
    }

    pub(crate) fn connect(service: Service, url: &str, token: String) -> Result<Self, Error> {
        let connection = Connection::builder(service, url).build()?;
        Ok(Self::new(&connection, Some(Token::new(token)?)))
    }

    pub(crate) fn from_env(service: Service) -> Result<Self, Error> {
        let prefix = service.key().to_uppercase();
        let read = |name: &str| {
            let value = std::env::var(format!("{prefix}_{name}")).ok();
            value.filter(|value| !value.trim().is_empty())
        };
        let url = read("BASE_URL").ok_or_else(|| {
            Error::bad_setting(format!(
                "{prefix}_BASE_URL is not set. Set it to the address of {service}, and {prefix}_TOKEN to an access token."
            ))
        })?;
        let connection = Connection::builder(service, url).build()?;
        let token = read("TOKEN").map(Token::new).transpose()?;
        Ok(Self::new(&connection, token))
    }

    pub(crate) fn scoped(&self, scope: Arc<Scope>) -> Self {
        Self {
            scope: Some(scope),
            ..self.clone()
        }
    }

    pub(crate) async fn send<T: 'static>(&self, request: Request) -> Result<Reply<T>, Error> {
        let call = Call::new(self, request.operation, Expect::of::<T>());
        call.exec(request).await.map(Reply::new)
    }
}
