//! Every setting, defined once. The loader, `check-config` and `docs/settings.md` all read this table.

use std::path::PathBuf;
use std::time::Duration;

use forgeline_registry::{Policy, Selection, Tier};
use http::HeaderName;
use tracing::Level;

use super::addresses::{BaseUrl, DatabaseUrl, HostPattern, ListenAddress, OriginPattern, UrlPath};
use super::lifetimes::{GrantLifetime, Retention};
use super::oauth::{ClientHost, PublicUrl, RedirectScheme};
use super::value::{AnswerChars, ByteSize, Headers, SigningKey, Value, check};

/// What a mistake in a setting does to the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mistake {
    /// A bad value is reported and passed over.
    Warns,
    /// A bad value stops the start in the file, and is passed over in the environment.
    StopsInFile,
    /// A bad value stops the start.
    Stops,
    /// The setting narrows access, so a misspelt name stops the start as well.
    Guards,
}

pub(super) struct Definition {
    pub section: &'static str,
    /// The key in the file; the variable's name is this in upper case.
    pub key: &'static str,
    pub default: &'static str,
    pub description: &'static str,
    pub mistake: Mistake,
    /// Joins the items of a YAML list or map, where one is allowed.
    pub separator: Option<&'static str>,
    /// Parses a value, and gives it back in a form that is safe to print.
    pub check: fn(&str) -> Result<String, String>,
}

impl Definition {
    pub fn variable(&self) -> String {
        self.key.to_ascii_uppercase()
    }
}

macro_rules! settings {
    ($($section:literal {
        $($(#[doc = $doc:literal])+ $key:ident: $type:ty = $default:literal, $mistake:ident;)+
    })+) => {
        /// The effective settings.
        #[derive(Clone)]
        pub struct Settings {
            $($($(#[doc = $doc])+ pub $key: $type,)+)+
        }

        pub(super) const TABLE: &[Definition] = &[$($(Definition {
            section: $section,
            key: stringify!($key),
            default: $default,
            description: concat!($($doc),+),
            mistake: Mistake::$mistake,
            separator: <$type as Value>::SEPARATOR,
            check: check::<$type>,
        },)+)+];

        impl Settings {
            pub(super) fn parse<'a>(text_of: impl Fn(&str) -> Option<&'a str>) -> Result<Self, String> {
                Ok(Self {
                    $($($key: Value::parse(text_of(stringify!($key)).unwrap_or($default))?,)+)+
                })
            }
        }
    };
}

settings! {
    "GoCD and Forgejo" {
        /// GoCD's address, such as `https://gocd.example.com`. It may have a sub-path, and may end in `/go`.
        /// Set this, `FORGEJO_BASE_URL`, or both.
        gocd_base_url: Option<BaseUrl> = "", Stops;
        /// Forgejo's address, such as `https://git.example.com`.
        forgejo_base_url: Option<BaseUrl> = "", Stops;
        /// Other host names under which GoCD's materials and pasted URLs know the forge.
        forgejo_host_aliases: Vec<String> = "", Warns;
        /// Says that GoCD runs with security off. No GoCD token is then asked for or sent, and everyone who
        /// can reach this server acts in GoCD as `anonymous`, an administrator.
        gocd_security_off: bool = "false", Warns;
        /// Time for one request to GoCD, with its retries and its whole reply. For a streamed log or artifact it bounds each
        /// silence instead, so a long download that keeps flowing is not cut. `0` is no limit.
        gocd_request_timeout: Duration = "30s", StopsInFile;
        /// The same for Forgejo.
        forgejo_request_timeout: Duration = "30s", Warns;
        /// Headers added to every request to GoCD, as an identity proxy may need: `Name: value`, separated
        /// by commas or, when a value holds a comma, one on each line. In the file, a map.
        gocd_headers: Headers = "", Warns;
        /// The same for Forgejo.
        forgejo_headers: Headers = "", Warns;
        /// How often a failed read is tried again, with backoff. A write is never sent twice.
        upstream_retries: u32 = "2", Warns;
        /// How long an accepted token goes unchecked. A refusal is remembered for 5 seconds and an outage
        /// for 1, or for this time if it is shorter. `0` checks on every request.
        token_cache_ttl: Duration = "60s", StopsInFile;
    }
    "Listening" {
        /// `host:port`. With no host, every interface, IPv4 and IPv6. Port `0` takes a free port, which the
        /// `listening` log line gives.
        listen_addr: ListenAddress = ":8443", Guards;
        /// The certificate chain, in PEM. Set it with `TLS_KEY_FILE`; with neither, the server speaks plain
        /// HTTP. Both files are read again within a few seconds of a change.
        tls_cert_file: Option<PathBuf> = "", Guards;
        /// The private key, in PEM: PKCS#8, PKCS#1 or SEC1. It may be the certificate's own file.
        tls_key_file: Option<PathBuf> = "", Guards;
        /// The MCP endpoint's path. With a final slash it covers every path below it.
        mcp_endpoint_path: UrlPath = "/mcp", Stops;
        /// Names that the `Host` header may carry besides the loopback ones: `name`, `name:port` or `*`.
        /// While this is unset, only connections to a loopback address are checked. Probes are never checked.
        allowed_hosts: Vec<HostPattern> = "", Guards;
        /// Origins that browsers may call from, besides loopback and `ALLOWED_HOSTS`: `https://name`,
        /// `https://name:port` or `*`. `Origin` is checked whenever `Host` is, when this is set, and when
        /// `GOCD_SECURITY_OFF` is.
        allowed_origins: Vec<OriginPattern> = "", Guards;
        /// How long calls in flight may run on after SIGTERM or SIGINT. Any that outlast it are answered
        /// with an error.
        shutdown_timeout: Duration = "15s", Warns;
    }
    "Tools" {
        /// The tier: `readonly`, `actions` or `full`, in lower case.
        toolset: Tier = "full", Guards;
        /// Tool names, groups or globs within the tier, in place of the default list. `*` is all;
        /// `gocd-mcp` is that server's 17 tools of 1.0.2, and `gocd-mcp-1.2` its 23 of 1.2.0.
        tools: Selection = "", Guards;
        /// Rules that lower the tier for some pipelines, groups, templates, repositories or agents, such as
        /// `pipeline:prod-*=readonly, group:staging=actions`. They also hold for pipelines that a write may start.
        policy: Policy = "", Guards;
        /// Has the MCP host ask a person before each destructive tool runs. A host that cannot ask is refused.
        confirm_destructive: bool = "false", Guards;
        /// Signs pending confirmations: 32 bytes or more, the same on every replica. Unset, each process
        /// makes its own.
        confirmation_key: Option<SigningKey> = "", Warns;
        /// The most characters in one answer, 1000 or more. A longer one is cut, and says how to get the rest.
        max_answer_chars: AnswerChars = "30000", Warns;
        /// Adds `additionalProperties: false` to input schemas, which some hosts demand and others refuse.
        /// Unknown arguments are refused either way.
        closed_schemas: bool = "false", Warns;
    }
    "Limits" {
        /// The largest request body. A larger one gets 413.
        max_request_bytes: ByteSize = "4MiB", Warns;
        /// The largest reply from GoCD or Forgejo that is held whole, after decompression. It does not limit what is
        /// streamed: logs, diffs, test reports, and the lists of all pipelines and materials.
        max_upstream_reply_bytes: ByteSize = "64MiB", Warns;
        /// The memory for all large requests and replies and the cache together. A call that finds none waits up to
        /// 5 seconds, and is then told that the server is busy. Give the process three times this.
        memory_budget_bytes: ByteSize = "128MiB", Warns;
        /// Requests in flight to GoCD, and as many to Forgejo, for all callers together. One more waits up to
        /// 10 seconds, and is then told that the server is busy. `0` is no limit.
        max_upstream_requests_in_flight: u32 = "64", Warns;
        /// Requests in progress at once. One more gets 503 with `Retry-After`. `0` is no limit.
        max_calls_in_flight: u32 = "2048", Warns;
        /// The same for one user, who gets 429.
        max_calls_in_flight_per_user: u32 = "256", Warns;
        /// One user's requests in a minute, which may all come at once. One more gets 429 with
        /// `Retry-After`. `0` is no limit.
        max_calls_per_minute_per_user: u32 = "60000", Warns;
        /// Time for a client's TLS handshake and request headers. `0` is no limit.
        client_header_timeout: Duration = "10s", Warns;
        /// Time for a client's request body. A slower one gets 408. `0` is no limit.
        client_body_timeout: Duration = "30s", Warns;
        /// How long a connection may stay idle. `0` is no limit.
        client_idle_timeout: Duration = "120s", Warns;
    }
    "Logs and metrics" {
        /// `debug`, `info`, `warn` or `error`. Audit lines are written at every level.
        log_level: Level = "info", Warns;
        /// A file to append to in place of standard error. It is created with mode 0640, and anew when it is
        /// renamed or deleted.
        log_file: Option<PathBuf> = "", Stops;
        /// Serves Prometheus metrics at this path, such as `/metrics`, with no token.
        metrics_path: Option<UrlPath> = "", Warns;
    }
    "Credentials" {
        /// Turns on the account page, read-only credentials and OAuth: `sqlite://FILE`, created if absent, or a
        /// `postgres://` URL for replicas.
        account_database_url: Option<DatabaseUrl> = "", Stops;
        /// How long ended sessions, credentials and apps are kept, with their history: a time such as `30d`, or
        /// `forever`. Unset, it is 90 days, but forever for a database that held accounts before it had format 2.
        account_retention: Option<Retention> = "", Stops;
        /// The header in which a proxy gives the client's address, such as `X-Forwarded-For`, so that sign-ins
        /// are limited for each client. Its last address counts. Set it only if clients cannot bypass the proxy.
        client_address_header: Option<HeaderName> = "", Warns;
        /// The forgeline server to which the shell and `forgeline mcp` relay when given `FORGELINE_API_TOKEN`.
        forgeline_url: Option<BaseUrl> = "", Stops;
    }
    "OAuth" {
        /// The address at which hosts and browsers reach this server, without `MCP_ENDPOINT_PATH`: `https://mcp.example.com`,
        /// with any path that a proxy puts in front. OAuth needs it, unless the server listens only on loopback.
        public_url: Option<PublicUrl> = "", StopsInFile;
        /// How long an app that is approved from now on stays connected: from `10m` to `30d`.
        oauth_grant_lifetime: GrantLifetime = "30d", Guards;
        /// Lets an app name itself by the URL of its metadata document, which this server then fetches. Turn it off
        /// where the server cannot reach the internet directly; apps then register.
        oauth_client_documents: bool = "true", Guards;
        /// The only hosts from which such documents are fetched, such as `claude.ai, vscode.dev`. Unset, any host. A name
        /// must resolve to public addresses; an address that is listed here by number need not be public.
        oauth_client_hosts: Vec<ClientHost> = "", Guards;
        /// Lets any app register itself, as older hosts must. Off, apps that did so cannot sign in or refresh.
        oauth_registration: bool = "true", Guards;
        /// Apps' own URL schemes to which a sign-in may return, such as `cursor`, besides HTTPS and loopback.
        oauth_redirect_schemes: Vec<RedirectScheme> = "", Warns;
    }
}
