//! Keeps tokens, hosts and local paths out of recordings.

use std::sync::LazyLock;

use anyhow::{Result, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::bytes::{Captures, Regex};
use serde_json::Value;

use crate::server::Servers;

/// Stands for any token.
const TOKEN: &str = "5ec2e70000000000000000000000000000000000";

/// Hosts that say nothing of whoever recorded: examples, loopback, and those in the servers' own texts.
const PUBLIC_HOSTS: [&str; 12] = [
    "example.com",
    "example.org",
    "example",
    "invalid",
    "localhost",
    "127.0.0.1",
    "apache.org",
    "github.com",
    "gocd.org",
    "thoughtworks-studios.com",
    "w3.org",
    "forgejo.org",
];

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("a valid pattern")
}

static LOCAL_PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(^|[\s'"`\[(=]|file://)(/(?:home|root|tmp|opt|work|mnt|Users)(?:/[\w.-]+)+)"#)
});
static URL_HOST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\b(?:https?|ssh|git)://(?:[^/"<>\n]*@)?([\w-]+(?:\.[\w-]+)+)"#));
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(://[^/\s:@]+:)([^/\s@]+)@"));
static CONSOLE_HOST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\[go\] .* on )\S+( \[/)"));
static ISSUED_TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern("^[0-9a-f]{40}$"));
static SENT_TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:bearer |token[ =])([0-9a-f]{40})\b"));

pub struct Scrubber {
    replacements: Vec<(Regex, String)>,
}

impl Scrubber {
    pub fn new(servers: &Servers) -> Self {
        let mut scrubber = Self {
            replacements: Vec::new(),
        };
        let named = [
            (&servers.gocd, "gocd.example.com"),
            (&servers.forge, "forge.example.com"),
        ];
        for (server, name) in named {
            for (_, token) in &server.tokens {
                scrubber.replace(token, TOKEN);
            }
            let (_, address) = server.base.split_once("://").unwrap_or_default();
            scrubber.replace(&server.base, &format!("https://{name}"));
            scrubber.replace(&format!("@{address}"), &format!("@{name}"));
        }
        // What is left of a host that both share is in the forge's SSH addresses.
        for (server, name) in named.into_iter().rev() {
            match server.host.as_str() {
                host @ ("127.0.0.1" | "localhost") => {
                    scrubber.replace(&format!("@{host}"), &format!("@{name}"));
                }
                host if host.contains('.') => scrubber.replace(host, name),
                _ => {}
            }
        }
        scrubber
    }

    pub fn replace(&mut self, old: &str, new: &str) {
        let old = Regex::new(&regex::escape(old)).expect("an escaped text is a valid pattern");
        self.replacements.push((old, new.replace('$', "$$")));
    }

    /// The line without what it must not hold, or an error that names what is left.
    pub fn clean(&self, mut line: Value) -> Result<Value> {
        each_text(&mut line, "", &mut |key, text| {
            *text = self.scrub(key, text)
        });
        if let Some(leak) = leaks(&line).first() {
            let path = super::files::path(&line);
            bail!("the answer to {path} holds {leak}; add --replace OLD=NEW for it");
        }
        Ok(line)
    }

    fn scrub(&self, key: &str, text: &[u8]) -> Vec<u8> {
        if is_issued_token(key, text) {
            return TOKEN.into();
        }
        let mut text = text.to_vec();
        for (old, new) in &self.replacements {
            text = old.replace_all(&text, new.as_bytes()).into_owned();
        }
        let text =
            URL_PASSWORD.replace_all(&text, |found: &Captures| match is_made_up(&found[2]) {
                true => found[0].to_vec(),
                false => [&found[1], b"fake-url-password@"].concat(),
            });
        let text = CONSOLE_HOST.replace_all(&text, b"${1}build-host${2}");
        let installed = |found: &Captures| {
            let path = String::from_utf8_lossy(&found[2]);
            let within = ["/pipelines/", "/artifacts/"].map(|folder| path.find(folder));
            let start = within.into_iter().flatten().min().or(path.rfind('/'));
            [&found[1], b"/var/lib/go", &found[2][start.unwrap_or(0)..]].concat()
        };
        LOCAL_PATH.replace_all(&text, installed).into_owned()
    }
}

/// What a recording must not hold, in words.
pub fn leaks(line: &Value) -> Vec<String> {
    let mut leaks = Vec::new();
    each_text(&mut line.clone(), "", &mut |key, text| {
        let shown = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let is_real = |found: Captures| !is_made_up(&found[1]);
        if is_issued_token(key, text) || SENT_TOKEN.captures_iter(text).any(is_real) {
            leaks.push(format!("a token in `{key}`"));
        }
        if matches!(key, "cookie" | "set-cookie") {
            leaks.push("a cookie".to_owned());
        }
        for found in URL_HOST.captures_iter(text) {
            let host = format!(".{}", shown(&found[1]).to_lowercase());
            if !PUBLIC_HOSTS
                .iter()
                .any(|public| host.ends_with(&format!(".{public}")))
            {
                leaks.push(format!("the host {}", &host[1..]));
            }
        }
        for found in LOCAL_PATH.captures_iter(text) {
            leaks.push(format!("the local path {}", shown(&found[2])));
        }
    });
    leaks
}

fn is_issued_token(key: &str, text: &[u8]) -> bool {
    key == "token" && ISSUED_TOKEN.is_match(text) && !is_made_up(text)
}

fn is_made_up(secret: &[u8]) -> bool {
    let secret = String::from_utf8_lossy(secret);
    let signs = ["***", "0000000000", "fake", "example", "#{", "{{"];
    signs.iter().any(|sign| secret.contains(sign))
}

/// Visits each string with the key that it stands under, and a `base64` body as its bytes.
fn each_text(value: &mut Value, key: &str, visit: &mut impl FnMut(&str, &mut Vec<u8>)) {
    match value {
        Value::Array(list) => list.iter_mut().for_each(|item| each_text(item, key, visit)),
        Value::Object(map) => {
            // The forge gives a new token under `sha1`, which elsewhere is a checksum.
            let is_token = map.contains_key("token_last_eight");
            for (key, item) in map {
                let key = if is_token && key == "sha1" {
                    "token"
                } else {
                    key
                };
                each_text(item, key, visit);
            }
        }
        Value::String(text) => match STANDARD.decode(&*text) {
            Ok(mut bytes) if key == "base64" => {
                visit(key, &mut bytes);
                *text = STANDARD.encode(bytes);
            }
            _ => {
                let mut bytes = std::mem::take(text).into_bytes();
                visit(key, &mut bytes);
                *text = String::from_utf8_lossy(&bytes).into_owned();
            }
        },
        _ => {}
    }
}
