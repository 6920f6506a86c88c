//! Exchanges with real servers, as kept in `tests/recordings`.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use base64::Engine;
use serde::Deserialize;
use serde_json::Value;

/// One request and the server's answer.
#[derive(Debug, Deserialize)]
pub struct Exchange {
    /// What [`find`] takes to return this exchange.
    #[serde(skip)]
    pub id: String,
    pub name: Option<String>,
    pub note: Option<String>,
    pub request: Request,
    pub response: Response,
}

#[derive(Debug, Deserialize)]
pub struct Request {
    /// The caller, or `None` without credentials.
    pub by: Option<String>,
    pub method: String,
    /// With its query, as sent.
    pub path: String,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Debug, Deserialize)]
pub struct Response {
    pub status: u16,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    #[serde(flatten)]
    pub body: Body,
}

/// At most one of these is set.
#[derive(Debug, Deserialize)]
pub struct Body {
    pub json: Option<Value>,
    pub text: Option<String>,
    base64: Option<String>,
}

impl Body {
    pub fn bytes(&self) -> Vec<u8> {
        match (&self.json, &self.text, &self.base64) {
            (Some(json), _, _) => json.to_string().into_bytes(),
            (_, Some(text), _) => text.clone().into_bytes(),
            (_, _, Some(encoded)) => base64::engine::general_purpose::STANDARD
                .decode(encoded)
                .expect("a recording holds valid base64"),
            _ => Vec::new(),
        }
    }
}

impl Exchange {
    /// The response's JSON. Panics when it has another kind of body.
    pub fn json(&self) -> &Value {
        let json = self.response.body.json.as_ref();
        json.unwrap_or_else(|| panic!("the response of `{}` is not JSON", self.id))
    }
}

/// The folder that holds the recordings.
pub fn root() -> &'static Path {
    // Checkouts that share a build directory share this crate, so prefer the one that cargo runs in.
    static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
        let package = std::env::var("CARGO_MANIFEST_DIR");
        Path::new(package.as_deref().unwrap_or(env!("CARGO_MANIFEST_DIR")))
            .ancestors()
            .map(|folder| folder.join("tests/recordings"))
            .find(|folder| folder.is_dir())
            .expect("tests/recordings is in the checkout")
    });
    &ROOT
}

/// The exchanges of one file, such as `incidents/gocd.jsonl`. The extension is optional.
pub fn load(file: &str) -> &'static [Exchange] {
    try_load(file).unwrap_or_else(|problem| panic!("{problem}"))
}

/// The exchanges of every file in or below a folder, such as `gocd/25.4.0`, in name order.
pub fn under(folder: &str) -> Vec<&'static Exchange> {
    let mut names: Vec<String> = std::fs::read_dir(root().join(folder))
        .unwrap_or_else(|error| panic!("cannot list the recordings in `{folder}`: {error}"))
        .flatten()
        .map(|entry| format!("{folder}/{}", entry.file_name().display()))
        .collect();
    names.sort();
    let mut exchanges = Vec::new();
    for name in names {
        if root().join(&name).is_dir() {
            exchanges.extend(under(&name));
        } else if name.ends_with(".jsonl") {
            exchanges.extend(load(&name));
        }
    }
    exchanges
}

/// One exchange. Panics when there is none; see [`try_find`].
pub fn find(id: &str) -> &'static Exchange {
    try_find(id).unwrap_or_else(|problem| panic!("{problem}"))
}

/// One exchange, by file and name (`gocd/25.4.0/pipelines/pause`) or by file and request
/// (`incidents/gocd GET /go/api/dashboard`, optionally followed by ` as viewer`).
///
/// A request is recorded again for a further user only where the answer differs, so a user without
/// an exchange of their own gets the first one.
pub fn try_find(id: &str) -> Result<&'static Exchange, String> {
    let found = match id.split_once(' ') {
        Some((file, _)) => {
            let exchanges = try_load(file)?;
            let with_id = |id: &str| exchanges.iter().find(|exchange| exchange.id == id);
            with_id(id).or_else(|| {
                let (request, user) = id.rsplit_once(" as ")?;
                let by_user = |exchange: &Exchange| exchange.request.by.as_deref() == Some(user);
                with_id(request).filter(|_| exchanges.iter().any(by_user))
            })
        }
        None => {
            let (file, _) = id.rsplit_once('/').unwrap_or((id, ""));
            try_load(file)?.iter().find(|exchange| exchange.id == id)
        }
    };
    found.ok_or_else(|| {
        format!(
            "no recording is called `{id}`; write `FOLDER/FILE/NAME`, \
             or `FOLDER/FILE METHOD PATH [as USER]` for an exchange without a name"
        )
    })
}

fn try_load(file: &str) -> Result<&'static [Exchange], String> {
    static FILES: LazyLock<Mutex<HashMap<String, &'static [Exchange]>>> =
        LazyLock::new(Mutex::default);

    let stem = file.strip_suffix(".jsonl").unwrap_or(file);
    let mut files = FILES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(exchanges) = files.get(stem) {
        return Ok(exchanges);
    }
    let exchanges = &*read(stem)?.leak();
    files.insert(stem.to_owned(), exchanges);
    Ok(exchanges)
}

fn read(stem: &str) -> Result<Vec<Exchange>, String> {
    let text = std::fs::read_to_string(root().join(format!("{stem}.jsonl")))
        .map_err(|error| format!("cannot read the recording `{stem}.jsonl`: {error}"))?;
    let mut exchanges: Vec<Exchange> = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let mut exchange: Exchange = serde_json::from_str(line)
            .map_err(|error| format!("{stem}.jsonl, line {number}: {error}"))?;
        let request = &exchange.request;
        exchange.id = match &exchange.name {
            Some(name) => format!("{stem}/{name}"),
            None => format!("{stem} {} {}", request.method, request.path),
        };
        if exchanges.iter().any(|earlier| earlier.id == exchange.id) {
            let user = request.by.as_deref().unwrap_or("nobody");
            exchange.id = format!("{} as {user}", exchange.id);
        }
        exchanges.push(exchange);
    }
    Ok(exchanges)
}
