//! One server, with a short memory of what it said. However many calls race, it is asked once.

use std::time::{Duration, Instant};

use forgeline_sdk::{Connection, Service, Token};
use moka::Expiry;
use moka::future::Cache;
use moka::policy::EvictionPolicy;
use ring::digest::{SHA256, digest};

use super::check::{self, Health, Outage, Verdict};

const MAX_TOKENS: u64 = 10_000;
const REFUSAL_TTL: Duration = Duration::from_secs(5);
const OUTAGE_TTL: Duration = Duration::from_secs(1);
const HEALTH_TTL: Duration = Duration::from_secs(2);
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);

/// GoCD or Forgejo.
pub struct Upstream {
    connection: Connection,
    verdicts: Cache<[u8; 32], Verdict>,
    health: Cache<(), Health>,
}

impl Upstream {
    pub(super) fn new(connection: Connection, token_ttl: Duration) -> Self {
        let verdicts = Cache::builder()
            .max_capacity(MAX_TOKENS)
            .eviction_policy(EvictionPolicy::lru())
            .expire_after(VerdictLifetime {
                accepted: token_ttl,
            })
            .build();
        let health = Cache::builder().time_to_live(HEALTH_TTL).build();
        Self {
            connection,
            verdicts,
            health,
        }
    }

    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    pub fn service(&self) -> Service {
        self.connection.service()
    }

    /// The remembered verdict on a token, or else a new one.
    pub async fn verify(&self, token: &Token) -> Verdict {
        let key = fingerprint(token);
        match self.verdicts.get(&key).await {
            Some(verdict) => verdict,
            // Boxed, so that the common path does not carry a whole request's state.
            None => Box::pin(self.verdicts.get_with(key, self.verify_now(token))).await,
        }
    }

    /// Asks the server, whatever is remembered.
    pub async fn verify_now(&self, token: &Token) -> Verdict {
        let mut verdict = check::verify(&self.connection, token).await;
        if matches!(verdict, Verdict::Refused)
            && self.service() == Service::Gocd
            && matches!(self.health().await, Health::SecurityOff)
        {
            verdict = Verdict::Unknown(Outage::new(
                "GoCD has security turned off, and then refuses every token. Turn it on, or set \
                 GOCD_SECURITY_OFF=true to call GoCD without tokens."
                    .to_owned(),
            ));
        }
        if let Verdict::Unknown(outage) = &verdict {
            tracing::warn!(service = %self.service(), error = outage.detail, "token could not be checked");
        }
        verdict
    }

    pub async fn health(&self) -> Health {
        let service = self.service();
        let probe = async {
            let health = tokio::time::timeout(PROBE_TIMEOUT, check::probe(&self.connection))
                .await
                .unwrap_or_else(|_| {
                    Health::Down(Outage::new(format!("{service} did not answer in time.")))
                });
            if let Health::Down(outage) = &health {
                tracing::warn!(%service, error = outage.detail, "upstream is down");
            }
            health
        };
        Box::pin(self.health.get_with((), probe)).await
    }
}

pub(super) fn fingerprint(token: &Token) -> [u8; 32] {
    let mut bytes = [0; 32];
    bytes.copy_from_slice(digest(&SHA256, token.expose().as_bytes()).as_ref());
    bytes
}

struct VerdictLifetime {
    accepted: Duration,
}

impl Expiry<[u8; 32], Verdict> for VerdictLifetime {
    fn expire_after_create(&self, _: &[u8; 32], verdict: &Verdict, _: Instant) -> Option<Duration> {
        Some(match verdict {
            Verdict::Accepted { .. } => self.accepted,
            Verdict::Refused => self.accepted.min(REFUSAL_TTL),
            Verdict::Unknown(_) => self.accepted.min(OUTAGE_TTL),
        })
    }

    fn expire_after_update(
        &self,
        key: &[u8; 32],
        verdict: &Verdict,
        at: Instant,
        _: Option<Duration>,
    ) -> Option<Duration> {
        self.expire_after_create(key, verdict, at)
    }
}
