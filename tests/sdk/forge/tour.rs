//! Calls to the forge, and the count of those whose reply was decoded.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use forgeline_sdk::forgejo::Client;
use forgeline_sdk::{Connection, Error, Reply, Service, Token};
use forgeline_test_support::forge::Forge;
use serde::de::DeserializeOwned;

/// Builds a call. `repo.` names the tour's repository, and a body is its type and its JSON.
macro_rules! call {
    ($tour:ident, repo.$id:ident($($name:ident = $value:expr),*) $($body:tt)*) => {
        call!($tour, $id(owner = super::ORG, repo = super::REPO $(, $name = $value)*) $($body)*)
    };
    ($tour:ident, $id:ident($($name:ident = $value:expr),*) $($type:ident $json:tt)?) => {
        $tour.client.$id()$(.$name($value))*$(.body(
            serde_json::from_value::<forgeline_sdk::forgejo::types::$type>(serde_json::json!($json)).unwrap()
        ))?
    };
}

/// Sends a call that must succeed, and gives its undecoded reply.
macro_rules! send {
    ($($call:tt)*) => { call!($($call)*).send().await.unwrap() };
}

/// Sends a call, and gives its decoded reply.
macro_rules! decode {
    ($tour:ident, $($name:ident).+ ($($arguments:tt)*) $($body:tt)*) => {{
        let sending = call!($tour, $($name).+($($arguments)*) $($body)*).send();
        $tour.decode(stringify!($($name).+), sending).await.unwrap()
    }};
}

/// Sends each call, and checks that its decoded reply shows a value that was seeded.
macro_rules! expect {
    ($tour:ident; $($($name:ident).+ ($($arguments:tt)*) $($type:ident $json:tt)? => $shown:expr;)*) => {$(
        let sending = call!($tour, $($name).+($($arguments)*) $($type $json)?).send();
        let value = $tour.decode(stringify!($($name).+), sending).await;
        $tour.check(stringify!($($name).+), value.as_ref().map(|value| value as _), $shown);
    )*};
}

pub struct Tour {
    pub client: Client,
    log: Arc<Mutex<Log>>,
}

#[derive(Default)]
struct Log {
    decoded: BTreeSet<&'static str>,
    problems: Vec<String>,
}

impl Tour {
    pub fn new(forge: &Forge, token: &str) -> Self {
        let builder = Connection::builder(Service::Forgejo, forge.url());
        let connection = builder
            .timeout(Some(Duration::from_secs(120)))
            .build()
            .unwrap();
        let client = Client::over(&connection, Some(Token::new(token).unwrap()));
        Self {
            client,
            log: Arc::default(),
        }
    }

    /// The same tour, as another user.
    pub fn by(&self, token: &str) -> Self {
        let client = Client::over(self.client.connection(), Some(Token::new(token).unwrap()));
        Self {
            client,
            log: self.log.clone(),
        }
    }

    pub async fn decode<T: DeserializeOwned>(
        &self,
        call: &'static str,
        sending: impl Future<Output = Result<Reply<T>, Error>>,
    ) -> Result<T, Error> {
        let value = sending.await?.decode().await?;
        let operation = call.rsplit('.').next().unwrap().trim();
        self.log.lock().unwrap().decoded.insert(operation);
        Ok(value)
    }

    pub fn check(&self, call: &str, value: Result<&dyn Debug, &Error>, expected: &str) {
        let problem = match value.map(|value| format!("{value:?}")) {
            Ok(shown) if shown.contains(expected) => return,
            Ok(shown) => format!("{call} lacks {expected:?}: {shown:.400}"),
            Err(error) => format!("{call}: {error}"),
        };
        self.log.lock().unwrap().problems.push(problem);
    }

    /// Fails with every problem met, or gives the number of different operations decoded.
    pub fn finish(self) -> usize {
        let log = self.log.lock().unwrap();
        assert!(log.problems.is_empty(), "{}", log.problems.join("\n"));
        log.decoded.len()
    }
}
