//! Plain HTTP to a real GoCD or forge.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tokio::runtime::Runtime;
use url::Url;

pub const VARIABLES: &str = "The servers come from GOCD_BASE_URL and FORGEJO_BASE_URL, and the \
    tokens from GOCD_ADMIN_TOKEN, GOCD_VIEWER_TOKEN (likewise for any role) and FORGEJO_TOKEN.";

/// What recordings call the holder of the forge's token.
pub const FORGE_USER: &str = "dev1";

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("a runtime starts"));

pub type Headers = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub struct Request {
    /// The role whose token it carries.
    pub by: String,
    pub method: String,
    pub path: String,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Request {
    pub fn new(by: &str, method: &str, path: &str) -> Self {
        Self {
            by: by.to_owned(),
            method: method.to_owned(),
            path: path.to_owned(),
            headers: Headers::new(),
            body: Vec::new(),
        }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Null is no body.
    pub fn json(mut self, body: &Value) -> Self {
        if body.is_null() {
            return self;
        }
        self.body = body.to_string().into();
        self.header("content-type", "application/json")
    }

    /// Asks for a version of a GoCD API.
    pub fn version(self, version: u8) -> Self {
        self.header("accept", &format!("application/vnd.go.cd.v{version}+json"))
    }
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Response {
    fn successful(self, Request { method, path, .. }: &Request) -> Result<Self> {
        let body = String::from_utf8_lossy(&self.body);
        ensure!(
            self.status < 300,
            "{method} {path} got {}: {body:.1000}",
            self.status
        );
        Ok(self)
    }

    /// Null for any other kind of body.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

#[derive(Clone)]
pub struct Server {
    /// Without `/go`, `/api/v1` or a final slash.
    pub base: String,
    /// Its own name, also when `base` is a proxy's.
    pub host: String,
    /// Each role and its token.
    pub tokens: Vec<(String, String)>,
    client: reqwest::Client,
}

impl Server {
    pub fn new(address: &str, tokens: Vec<(String, String)>) -> Result<Self> {
        #[expect(deprecated, reason = "ring is the provider that the product builds")]
        let provider = rustls::crypto::ring::default_provider();
        // All but the first call find it installed.
        _ = provider.install_default();
        let base = address.trim().trim_end_matches('/').trim_end_matches("/go");
        let url = Url::parse(base).ok();
        let host = url.as_ref().and_then(Url::host_str);
        let host = host.with_context(|| format!("`{address}` is not an http or https address"))?;
        let client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            // A server may close an idle connection just as it is used again.
            .pool_max_idle_per_host(0)
            .timeout(Duration::from_secs(120));
        Ok(Self {
            base: base.to_owned(),
            host: host.to_owned(),
            tokens,
            client: client.build()?,
        })
    }

    pub fn token(&self, role: &str) -> Result<&str> {
        let found = self.tokens.iter().find(|(known, _)| known == role);
        Ok(&found.with_context(|| format!("no token for {role}"))?.1)
    }

    pub async fn exchange(&self, request: &Request) -> Result<Response> {
        let url = format!("{}{}", self.base, request.path);
        let mut builder = self.client.request(request.method.parse()?, url);
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        let builder = builder.bearer_auth(self.token(&request.by)?);
        let reply = builder.body(request.body.clone()).send().await?;
        let headers = reply.headers().iter();
        Ok(Response {
            status: reply.status().as_u16(),
            headers: headers
                .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())))
                .collect(),
            body: reply.bytes().await?.to_vec(),
        })
    }

    pub fn send(&self, request: &Request) -> Result<Response> {
        RUNTIME.block_on(self.exchange(request))
    }

    /// Sends a request that must succeed.
    pub fn expect(&self, request: &Request) -> Result<Response> {
        self.send(request)?.successful(request)
    }

    /// Sends a deletion of what may not exist.
    pub fn remove(&self, request: &Request) -> Result<()> {
        match self.send(request)? {
            response if response.status == 404 => Ok(()),
            response => response.successful(request).map(drop),
        }
    }
}

#[derive(Clone)]
pub struct Servers {
    pub gocd: Server,
    pub forge: Server,
}

impl Servers {
    pub fn from_environment(roles: &[impl AsRef<str>]) -> Result<Self> {
        let gocd_token = |role: &str| {
            let token = variable(&format!("GOCD_{}_TOKEN", role.to_uppercase()))?;
            Ok((role.to_owned(), token))
        };
        let gocd_tokens = roles.iter().map(|role| gocd_token(role.as_ref()));
        let forge_tokens = vec![(FORGE_USER.to_owned(), variable("FORGEJO_TOKEN")?)];
        Ok(Self {
            gocd: Server::new(
                &variable("GOCD_BASE_URL")?,
                gocd_tokens.collect::<Result<_>>()?,
            )?,
            forge: Server::new(&variable("FORGEJO_BASE_URL")?, forge_tokens)?,
        })
    }
}

fn variable(name: &str) -> Result<String> {
    let value = std::env::var(name).unwrap_or_default().trim().to_owned();
    ensure!(!value.is_empty(), "{name} is not set. {VARIABLES}");
    Ok(value)
}

/// The elements of a JSON list; none for anything else.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A JSON string as it is, and any other value as JSON.
pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
