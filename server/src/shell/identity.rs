//! Whose authority a command runs with. A token comes from the environment or standard input, never an argument.

use std::io::{self, IsTerminal};

use clap::ArgMatches;
use console::Term;
use forgeline_registry::model::Tool;
use forgeline_sdk::{Service, Token};

use super::files::{read_text, without_bom};
use crate::Settings;
use crate::account::secret::Holder;
use crate::auth::{CREDENTIAL_PREFIX, Tokens};
use crate::cli::{Exit, flags};

const CREDENTIAL_VARIABLE: &str = "FORGELINE_API_TOKEN";
const SERVICES: [Service; 2] = [Service::Gocd, Service::Forgejo];
const MAX_TOKEN_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Environment,
    Stdin,
}

#[derive(Clone, Copy)]
pub enum Identity {
    /// The user's own tokens, which go to GoCD and Forgejo.
    Personal(Source),
    /// A read-only credential, which goes to a forgeline server.
    Credential(Source),
}

impl Identity {
    /// Reads nothing from standard input, so that a mix is refused first.
    pub fn chosen(matches: &ArgMatches) -> Result<Self, Exit> {
        let given = |flag: &str, variables: &[&str]| match matches.get_flag(flag) {
            true => Some((format!("--{flag}"), Source::Stdin)),
            false => variables
                .iter()
                .find(|name| variable(name).is_some())
                .map(|name| ((*name).to_owned(), Source::Environment)),
        };
        let personal = given(flags::TOKEN_STDIN, &SERVICES.map(token_variable));
        let credential = given(flags::API_TOKEN_STDIN, &[CREDENTIAL_VARIABLE]);
        match (credential, personal) {
            (Some((credential, _)), Some((personal, _))) => Err(Exit::usage(format!(
                "{credential} gives a read-only credential and {personal} a personal token; use one or the other"
            ))),
            (Some((_, source)), None) => Ok(Self::Credential(source)),
            (None, Some((_, source))) => Ok(Self::Personal(source)),
            (None, None) => Ok(Self::Personal(Source::Environment)),
        }
    }
}

pub fn credential(source: Source) -> Result<Token, Exit> {
    let (name, text) = match source {
        Source::Stdin => ("--api-token-stdin", secret_from_stdin("Credential")?),
        Source::Environment => (
            CREDENTIAL_VARIABLE,
            variable(CREDENTIAL_VARIABLE).unwrap_or_default(),
        ),
    };
    let token = token(name, &text)?;
    if !token.expose().starts_with(CREDENTIAL_PREFIX) {
        return Err(Exit::usage(format!(
            "{name} does not hold a credential, which begins with {CREDENTIAL_PREFIX}; issue one on the server's \
             /account page. A personal token goes in GOCD_TOKEN, FORGEJO_TOKEN or --token-stdin."
        )));
    }
    Ok(token)
}

/// The tokens that `tool` can use, so that no other service is asked about its own.
pub fn tokens_for(tool: &Tool, source: Source, settings: &Settings) -> Result<Tokens, Exit> {
    if let Some(unset) = tool.needs.iter().find(|need| !is_set(**need, settings)) {
        let variable = format!("{unset}_BASE_URL").to_uppercase();
        return Err(Exit::usage(format!(
            "this command needs {unset}; set {variable} to its address"
        )));
    }
    let mut tokens = Tokens::from_env()?;
    let mut missing: Vec<Service> = tool.needs.to_vec();
    missing.retain(|service| {
        let needs_none = *service == Service::Gocd && settings.gocd_security_off;
        slot(&mut tokens, *service).is_none() && !needs_none
    });
    if source == Source::Stdin {
        // A guess between the services could send one's token to the other.
        let (([service], _) | (_, [service])) = (tool.needs, &missing[..]) else {
            return Err(Exit::usage(
                "this command uses both services, so --token-stdin could be either's; set exactly one of GOCD_TOKEN and FORGEJO_TOKEN, or both without the flag",
            ));
        };
        *slot(&mut tokens, *service) = Some(personal_from_stdin(*service)?);
    } else if let Some(service) = missing.first() {
        return Err(Exit::usage(format!(
            "this command needs your {service} token; set {}, or pipe it to --token-stdin",
            token_variable(*service)
        )));
    }
    for service in SERVICES.into_iter().filter(|service| !uses(tool, *service)) {
        *slot(&mut tokens, service) = None;
    }
    Ok(tokens)
}

fn is_set(service: Service, settings: &Settings) -> bool {
    match service {
        Service::Gocd => settings.gocd_base_url.is_some(),
        Service::Forgejo => settings.forgejo_base_url.is_some(),
    }
}

fn uses(tool: &Tool, service: Service) -> bool {
    let prefix = format!("{service}.").to_lowercase();
    let mut operations = tool.operations.iter();
    tool.needs.contains(&service) || operations.any(|operation| operation.starts_with(&prefix))
}

fn slot(tokens: &mut Tokens, service: Service) -> &mut Option<Token> {
    match service {
        Service::Gocd => &mut tokens.gocd,
        Service::Forgejo => &mut tokens.forgejo,
    }
}

fn token_variable(service: Service) -> &'static str {
    match service {
        Service::Gocd => "GOCD_TOKEN",
        Service::Forgejo => "FORGEJO_TOKEN",
    }
}

fn variable(name: &str) -> Option<String> {
    let text = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!text.is_empty()).then_some(text)
}

fn personal_from_stdin(service: Service) -> Result<Token, Exit> {
    let text = secret_from_stdin(&format!("{service} token"))?;
    let token = token("--token-stdin", &text)?;
    if Holder::any_in(token.expose()) {
        return Err(Exit::usage(
            "--token-stdin was given a forgeline credential; use --api-token-stdin, with FORGELINE_URL",
        ));
    }
    Ok(token)
}

fn token(name: &str, text: &str) -> Result<Token, Exit> {
    Token::new(without_bom(text)).map_err(|error| Exit::usage(format!("{name}: {error}")))
}

/// At a terminal it is asked for, and not shown as it is typed.
fn secret_from_stdin(prompt: &str) -> Result<String, Exit> {
    let terminal = Term::stderr();
    let secret = match io::stdin().is_terminal() && terminal.is_term() {
        true => terminal
            .write_str(&format!("{prompt}: "))
            .and_then(|()| terminal.read_secure_line()),
        // A password manager prints its notes below the secret.
        false => read_text(io::stdin(), MAX_TOKEN_BYTES)
            .map(|text| text.trim().lines().next().unwrap_or_default().to_owned()),
    };
    secret.map_err(|error| Exit::usage(format!("cannot read a token from standard input: {error}")))
}
