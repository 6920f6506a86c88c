//! GoCD's server health messages. They name their subject only in their text.

use std::sync::LazyLock;

use forgeline_sdk::redact::url_passwords;
use regex::Regex;

use super::Millis;

static LINK_TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("<a [^>]*>|</a>").expect("the pattern is fixed, and tested"));
/// The entities that GoCD writes. `&amp;` is last, so that nothing is undone twice.
const ENTITIES: [(&str, &str); 5] = [
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&#39;", "'"),
    ("&amp;", "&"),
];

/// An error or a warning.
#[derive(Clone, Debug, Default)]
pub struct ServerMessage {
    /// `ERROR` or `WARNING`.
    pub level: String,
    pub message: String,
    pub detail: String,
    /// When GoCD last reported it. Each poll renews this.
    pub reported_at: Option<Millis>,
}

/// What a message says of one pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// One of its materials cannot be read.
    Material,
    /// A trigger was accepted, and came to nothing.
    Trigger,
    /// Its upstream pipelines have no runs on the same revisions.
    FanIn,
    /// A stage could not be scheduled.
    Stage,
    /// Its timer will never fire.
    Timer,
    HungJob,
    /// The server schedules nothing at all.
    DiskFull,
}

#[derive(Clone, Debug)]
pub struct Maintenance {
    pub by: Option<String>,
    pub since: Option<Millis>,
}

impl ServerMessage {
    pub fn is_error(&self) -> bool {
        self.level == "ERROR"
    }

    /// The same complaint, whenever it was posted.
    pub fn repeats(&self, other: &Self) -> bool {
        (&self.message, &self.detail) == (&other.message, &other.detail)
    }

    pub fn trouble(&self, pipeline: &str) -> Option<Trouble> {
        let (text, name) = (self.headline().to_lowercase(), pipeline.to_lowercase());
        let scheduling = text.strip_prefix(&format!("error while scheduling pipeline: {name}"));
        Some(match scheduling {
            Some("") => Trouble::Trigger,
            Some(rest) if rest.starts_with(" as no compatible revisions") => Trouble::FanIn,
            _ if self.affected().any(|one| one.eq_ignore_ascii_case(&name)) => Trouble::Material,
            _ if text == format!("could not trigger pipeline '{name}'") => Trouble::Trigger,
            _ if text.starts_with("failed to trigger stage [")
                && text.ends_with(&format!(" pipeline [{name}]")) =>
            {
                Trouble::Stage
            }
            _ if text == format!("could not register pipeline '{name}' with timer")
                || text == format!("bad timer specification for timer in pipeline: {name}") =>
            {
                Trouble::Timer
            }
            _ if text.starts_with(&format!("job '{name}/")) => Trouble::HungJob,
            _ if text.contains("has run out of") && text.contains("disk space") => {
                Trouble::DiskFull
            }
            _ => return None,
        })
    }

    /// The pipelines whose material it is about.
    pub fn affected(&self) -> impl Iterator<Item = &str> {
        let list = self.message.split_once("Affected pipelines are ");
        let list = list.and_then(|(_, list)| list.trim_end().strip_suffix('.'));
        list.into_iter().flat_map(|list| list.split(", "))
    }

    /// Whether it says that a config repository could not be parsed or merged.
    pub fn is_config_error(&self) -> bool {
        ["Parsing configuration repository", "Invalid Merged Config"]
            .iter()
            .any(|start| self.message.starts_with(start))
    }

    /// Whether it says that a material which no pipeline builds, such as a config repository, cannot
    /// be read. With affected pipelines it is about their branch, which may be another.
    pub fn is_unreadable_config(&self) -> bool {
        self.message.starts_with("Modification check failed") && self.affected().next().is_none()
    }

    /// Whether it names that address, and not only a longer one.
    pub fn names_url(&self, url: &str) -> bool {
        let (text, url) = (
            format!("{} {}", self.headline(), self.details()),
            plain(url),
        );
        (text.split(' ')).any(|word| word.trim_matches([',', '\'']) == url)
    }

    pub fn headline(&self) -> String {
        plain(&self.message)
    }

    pub fn details(&self) -> String {
        plain(&self.detail)
    }

    /// The few words that say what is wrong: git's own last word, where it has one.
    pub fn gist(&self) -> String {
        let text = match self.detail.trim() {
            "" => &self.message,
            _ => &self.detail,
        };
        let fatal = (text.lines()).find_map(|line| Some(line.split_once("fatal: ")?.1));
        let gist = plain(fatal.unwrap_or(text));
        gist.trim_end_matches(['.', ':', ' ']).to_owned()
    }

    /// Git says only that an argument is ambiguous.
    pub fn missing_branch(&self) -> Option<String> {
        let gist = self.gist();
        let rest = gist.strip_prefix("ambiguous argument 'origin/")?;
        Some(rest.split_once('\'')?.0.to_owned())
    }
}

/// On one line, without GoCD's markup and what it puts around git's own words. Passwords go here,
/// since an address that is cut later would hide them from the mask.
fn plain(text: &str) -> String {
    let lines = (text.split("STDERR:")).filter(|it| !it.trim_start().starts_with("Cloning into "));
    let words: Vec<&str> = lines.flat_map(str::split_whitespace).collect();
    let text = LINK_TAG.replace_all(&words.join(" "), "").into_owned();
    let text = (ENTITIES.iter()).fold(text, |text, (entity, sign)| text.replace(entity, sign));
    url_passwords(&text).into_owned()
}
