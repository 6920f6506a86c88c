//! The configured servers, and the caller that a set of tokens makes on them.

use std::sync::Arc;
use std::time::Duration;

use forgeline_registry::{Caller, FailureKind, Link};
use forgeline_sdk::{Connection, MemoryBudget, RequestObserver, Service, Token, forgejo, gocd};
use futures_util::future::{BoxFuture, join};
use http::HeaderMap;

use super::upstream::fingerprint;
use super::{Authenticator, Denial, Tokens, Upstream, Verdict};
use crate::request_id;
use crate::settings::{BaseUrl, Headers, Settings, SettingsError, unless_zero};

/// GoCD's name for everyone while its security is off.
pub(crate) const ANONYMOUS: &str = "anonymous";

/// GoCD, Forgejo, or both.
pub struct Upstreams {
    gocd: Option<Upstream>,
    forgejo: Option<Upstream>,
    gocd_security_off: bool,
    memory: MemoryBudget,
}

/// A verdict for each service that is set and was given a token.
struct Verdicts {
    gocd: Option<Verdict>,
    forgejo: Option<Verdict>,
}

impl Upstreams {
    pub fn new(
        settings: &Settings,
        observer: Option<Arc<dyn RequestObserver>>,
    ) -> Result<Self, SettingsError> {
        let memory = MemoryBudget::new(settings.memory_budget_bytes.0);
        let connect =
            |service: Service, url: &Option<BaseUrl>, timeout: Duration, headers: &Headers| {
                let Some(url) = url else { return Ok(None) };
                let mut builder = Connection::builder(service, url.expose())
                    .timeout(unless_zero(timeout))
                    .retries(settings.upstream_retries)
                    .share_reads(true)
                    .memory_budget(memory.clone())
                    .max_requests_in_flight(settings.max_upstream_requests_in_flight as usize)
                    .max_reply_bytes(settings.max_upstream_reply_bytes.0);
                for (name, value) in &headers.0 {
                    builder = builder.header(name, String::from_utf8_lossy(value.as_bytes()));
                }
                if let Some(observer) = &observer {
                    builder = builder.observer(Arc::clone(observer));
                }
                match builder.build() {
                    Ok(connection) => Ok(Some(Upstream::new(connection, settings.token_cache_ttl))),
                    Err(error) => Err(SettingsError(format!(
                        "the settings for {service}: {error}"
                    ))),
                }
            };
        let gocd = connect(
            Service::Gocd,
            &settings.gocd_base_url,
            settings.gocd_request_timeout,
            &settings.gocd_headers,
        )?;
        let forgejo = connect(
            Service::Forgejo,
            &settings.forgejo_base_url,
            settings.forgejo_request_timeout,
            &settings.forgejo_headers,
        )?;
        if gocd.is_none() && forgejo.is_none() {
            return Err(SettingsError(
                "no server is set; set GOCD_BASE_URL, FORGEJO_BASE_URL or both, as in GOCD_BASE_URL=https://gocd.example.com"
                    .to_owned(),
            ));
        }
        let gocd_security_off = gocd.is_some() && settings.gocd_security_off;
        Ok(Self {
            gocd,
            forgejo,
            gocd_security_off,
            memory,
        })
    }

    /// The one budget of this process.
    pub fn memory(&self) -> &MemoryBudget {
        &self.memory
    }

    pub fn get(&self, service: Service) -> Option<&Upstream> {
        match service {
            Service::Gocd => self.gocd.as_ref(),
            Service::Forgejo => self.forgejo.as_ref(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Upstream> {
        self.gocd.iter().chain(&self.forgejo)
    }

    /// The service whose token goes in `Authorization`, and whose user is the caller.
    pub fn primary(&self) -> Service {
        if self.gocd.is_some() {
            Service::Gocd
        } else {
            Service::Forgejo
        }
    }

    /// The caller that these tokens make. A token that is refused, or cannot be checked, gives a failed link.
    pub async fn caller(&self, tokens: &Tokens) -> Caller {
        let verdicts = self.verify(tokens).await;
        Caller {
            request_id: request_id::next(),
            ..self.assemble(tokens, &verdicts)
        }
    }

    /// The same without asking any server, so with no login. It suits listing tools.
    pub fn unverified_caller(&self, tokens: &Tokens) -> Caller {
        let assume = |given: bool| given.then_some(Verdict::Accepted { login: None });
        let verdicts = Verdicts {
            gocd: assume(tokens.gocd.is_some() || self.gocd_security_off),
            forgejo: assume(tokens.forgejo.is_some()),
        };
        Caller {
            login: String::new(),
            ..self.assemble(tokens, &verdicts)
        }
    }

    /// The caller for an HTTP request, who needs one working link and whose bearer token must not be refused.
    pub async fn admit(&self, tokens: &Tokens) -> Result<Caller, Denial> {
        let verdicts = self.verify(tokens).await;
        let given = || verdicts.gocd.iter().chain(&verdicts.forgejo);
        if matches!(verdicts.gocd, Some(Verdict::Refused)) {
            return Err(Denial::Unauthorized(refusal(Service::Gocd)));
        }
        if given().any(|verdict| matches!(verdict, Verdict::Accepted { .. })) {
            return Ok(self.assemble(tokens, &verdicts));
        }
        let outages: Vec<&str> = given()
            .filter_map(|verdict| match verdict {
                Verdict::Unknown(outage) => Some(outage.summary.as_str()),
                _ => None,
            })
            .collect();
        Err(match (outages.as_slice(), &verdicts.forgejo) {
            ([], None) => Denial::Unauthorized(self.how_to_authenticate().to_owned()),
            ([], Some(_)) => Denial::Unauthorized(refusal(Service::Forgejo)),
            _ => Denial::Unavailable(format!(
                "Your token could not be checked. {}",
                outages.join(" ")
            )),
        })
    }

    async fn verify(&self, tokens: &Tokens) -> Verdicts {
        async fn with(upstream: &Option<Upstream>, token: &Option<Token>) -> Option<Verdict> {
            Some(upstream.as_ref()?.verify(token.as_ref()?).await)
        }
        let gocd = async {
            match self.gocd_security_off {
                true => Some(Verdict::Accepted {
                    login: Some(ANONYMOUS.into()),
                }),
                false => with(&self.gocd, &tokens.gocd).await,
            }
        };
        let (gocd, forgejo) = join(gocd, with(&self.forgejo, &tokens.forgejo)).await;
        Verdicts { gocd, forgejo }
    }

    fn assemble(&self, tokens: &Tokens, verdicts: &Verdicts) -> Caller {
        let gocd_token = tokens.gocd.clone().filter(|_| !self.gocd_security_off);
        Caller {
            login: login(&verdicts.gocd, &tokens.gocd)
                .or_else(|| login(&verdicts.forgejo, &tokens.forgejo))
                .unwrap_or_default(),
            forgejo_login: login(&verdicts.forgejo, &tokens.forgejo),
            gocd: link(&self.gocd, &verdicts.gocd, |connection| {
                gocd::Client::over(connection, gocd_token)
            }),
            forgejo: link(&self.forgejo, &verdicts.forgejo, |connection| {
                forgejo::Client::over(connection, tokens.forgejo.clone())
            }),
            ..Caller::default()
        }
    }

    fn how_to_authenticate(&self) -> &'static str {
        match (&self.gocd, &self.forgejo) {
            (None, _) => "Send your Forgejo access token as `Authorization: Bearer TOKEN`.",
            (Some(_), None) => {
                "Send your GoCD personal access token as `Authorization: Bearer TOKEN`. \
                 (A GoCD with security off has no tokens: its operator sets GOCD_SECURITY_OFF here.)"
            }
            (Some(_), Some(_)) => {
                "Send your GoCD personal access token as `Authorization: Bearer TOKEN`, \
                 your Forgejo access token as `X-Forgejo-Token: TOKEN`, or both."
            }
        }
    }
}

impl Authenticator for Upstreams {
    fn authenticate<'a>(&'a self, headers: &'a HeaderMap) -> BoxFuture<'a, Result<Caller, Denial>> {
        Box::pin(async move {
            self.admit(&Tokens::from_headers(headers, self.primary())?)
                .await
        })
    }
}

fn refusal(service: Service) -> String {
    format!(
        "{service} refused the token: it is mistyped or revoked, or its user is disabled. Make a new one in {service}."
    )
}

/// A token that may not learn its user goes by the start of its digest, so that logs and limits tell it from others.
fn login(verdict: &Option<Verdict>, token: &Option<Token>) -> Option<String> {
    match verdict.as_ref()? {
        Verdict::Accepted { login: Some(login) } => Some(login.as_ref().to_owned()),
        Verdict::Accepted { login: None } => {
            let [a, b, c, d, ..] = fingerprint(token.as_ref()?);
            Some(format!("token:{:08x}", u32::from_be_bytes([a, b, c, d])))
        }
        Verdict::Refused | Verdict::Unknown(_) => None,
    }
}

fn link<C>(
    upstream: &Option<Upstream>,
    verdict: &Option<Verdict>,
    client: impl FnOnce(&Connection) -> C,
) -> Link<C> {
    let (Some(upstream), Some(verdict)) = (upstream, verdict) else {
        return Link::Absent;
    };
    match verdict {
        Verdict::Accepted { .. } => Link::Ready(client(upstream.connection())),
        Verdict::Refused => Link::Failed {
            kind: FailureKind::Refused,
            message: refusal(upstream.service()),
        },
        Verdict::Unknown(outage) => Link::Failed {
            kind: FailureKind::Unavailable,
            message: format!("Your token could not be checked. {}", outage.detail),
        },
    }
}
