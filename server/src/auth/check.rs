//! The two questions put to a server: whose token is this, and are you there.

use std::sync::Arc;

use forgeline_macros::Narrow;
use forgeline_sdk::{Connection, Error, ErrorKind, Service, Token, forgejo, gocd};
use serde::Deserialize;

/// What a server said of a token.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// A Forgejo token without the `read:user` scope is valid, but has no login.
    Accepted {
        login: Option<Arc<str>>,
    },
    Refused,
    /// The server could not say.
    Unknown(Arc<Outage>),
}

/// What a server said to a request with no token.
#[derive(Clone, Debug)]
pub enum Health {
    Up,
    /// GoCD is up, and refuses every token because it needs none.
    SecurityOff,
    Down(Arc<Outage>),
}

/// Why a server could not be asked. Neither text quotes the body of its reply.
#[derive(Debug)]
pub struct Outage {
    /// Fit for a stranger: it names no address.
    pub summary: String,
    /// For the log, and for a caller who is already known.
    pub detail: String,
}

impl Outage {
    pub(super) fn new(summary: String) -> Arc<Self> {
        Arc::new(Self {
            detail: summary.clone(),
            summary,
        })
    }

    fn of(service: Service, error: &Error) -> Arc<Self> {
        let setting = format!("{}_BASE_URL", service.to_string().to_uppercase());
        let summary = match (error.kind(), error.status()) {
            (ErrorKind::Unreachable, _) => format!("{service} cannot be reached."),
            (ErrorKind::Timeout, _) => format!("{service} did not answer in time."),
            (ErrorKind::Busy, _) => error.to_string(),
            (ErrorKind::Redirect, _) => {
                format!("{service} answered with a redirect; check {setting}.")
            }
            (ErrorKind::Unavailable, Some(status)) => {
                format!(
                    "{service} answered {status}: it is down, starting, or in a backup or maintenance."
                )
            }
            (_, Some(status @ (429 | 500..))) => format!("{service} answered {status}."),
            (_, Some(status @ 400..)) => {
                format!("{service} answered {status}, which its API would not; check {setting}.")
            }
            _ => format!(
                "The reply is not one of {service}'s; check {setting}, and any proxy in between."
            ),
        };
        let detail = match error.kind() {
            ErrorKind::Unreachable | ErrorKind::Timeout | ErrorKind::Redirect => error.to_string(),
            _ => summary.clone(),
        };
        Arc::new(Self { summary, detail })
    }
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::CurrentUser)]
struct GocdUser {
    login_name: String,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::User)]
struct ForgejoUser {
    login: String,
}

async fn login(connection: &Connection, token: Option<Token>) -> Result<String, Error> {
    match connection.service() {
        Service::Gocd => {
            let reply = gocd::Client::over(connection, token)
                .get_current_user()
                .send()
                .await?;
            Ok(reply.read::<GocdUser>().await?.login_name)
        }
        Service::Forgejo => {
            let reply = forgejo::Client::over(connection, token)
                .user_get_current()
                .send()
                .await?;
            Ok(reply.read::<ForgejoUser>().await?.login)
        }
    }
}

pub(super) async fn verify(connection: &Connection, token: &Token) -> Verdict {
    let service = connection.service();
    match login(connection, Some(token.clone())).await {
        Ok(login) if login.trim().is_empty() => Verdict::Unknown(Outage::new(format!(
            "{service} named no user for the token."
        ))),
        Ok(login) => Verdict::Accepted {
            login: Some(login.into()),
        },
        // A 403 with no message of the API's comes from a proxy, and says nothing of the token.
        Err(error) => match (error.status(), error.server_message()) {
            (Some(403), Some(message))
                if service == Service::Forgejo && message.contains("scope") =>
            {
                Verdict::Accepted { login: None }
            }
            (Some(401), _) | (Some(403), Some(_)) => Verdict::Refused,
            _ => Verdict::Unknown(Outage::of(service, &error)),
        },
    }
}

/// GoCD's own health route says OK during a backup, when every read fails; this one does not.
pub(super) async fn probe(connection: &Connection) -> Health {
    let service = connection.service();
    let Err(error) = login(connection, None).await else {
        return Health::Up;
    };
    match (error.status(), error.server_message()) {
        (Some(403), Some(_)) if service == Service::Gocd => Health::SecurityOff,
        (Some(401), _) | (Some(403), Some(_)) => Health::Up,
        _ => Health::Down(Outage::of(service, &error)),
    }
}
