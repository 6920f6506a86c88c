//! Guesses how likely a change is to be the cause, from the files that it touched.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    console::pattern,
    evidence::{Evidence, Job},
};

/// A place in a source file, as compilers and stack traces print it.
static POSITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?-u)\w\.[A-Za-z]\w*(:\[?\d|\(\d|", line \d|: line \d|:line \d|: \d+:)"#)
});

/// Names that many folders share, so that the name alone points at no file.
const COMMON_STEMS: [&str; 14] = [
    "index", "main", "mod", "lib", "__init__", "test", "tests", "util", "utils", "app", "src",
    "build", "error", "types",
];

/// Most of a stack trace is the runner's own, and full of words that files are named by.
const LIBRARY_FRAMES: [&str; 9] = [
    "node_modules/",
    "node:internal",
    "site-packages/",
    "at java.",
    "at jdk.",
    "at org.junit.",
    "at org.apache.maven.",
    "at org.gradle.",
    "/rustc/",
];

/// In a folder of documentation, beside what is prose anywhere.
const DOCUMENTS: [&str; 6] = [".txt", ".html", ".mdx", ".svg", ".gif", ".pdf"];

const BUILD_FILES: [&str; 19] = [
    "package.json",
    "package-lock.json",
    "pnpm-lock.yaml",
    "cargo.toml",
    "go.mod",
    "go.sum",
    "pom.xml",
    "pyproject.toml",
    "requirements",
    "gemfile",
    "dockerfile",
    "makefile",
    "cmakelists.txt",
    ".gradle",
    ".lock",
    ".csproj",
    ".gocd.",
    ".gitmodules",
    "conftest.py",
];

/// How a file is tied to a failure, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tie {
    FilteredOut,
    NoFiles,
    Documentation,
    StartedNoRun,
    Unknown,
    Code,
    BuildFile,
    TopFolder,
    InOutput,
    InCommand,
    SameFolder,
    WordInError,
    TestedByName,
    NamedInError,
}

/// The words of the failures, by how much they say.
#[derive(Default)]
pub(super) struct Clues {
    test_names: String,
    errors: String,
    commands: String,
    output: String,
    /// The names of the pipeline and the job.
    place: String,
    is_unread: bool,
}

impl Clues {
    pub fn of(job: &Job, evidence: &Evidence) -> Self {
        let mut clues = Self {
            place: format!("{} {}", job.run.name, job.name),
            is_unread: evidence.console.is_none() && evidence.tests.is_empty(),
            ..Self::default()
        };
        let add = |to: &mut String, text: &str| {
            let is_own = |line: &&str| !LIBRARY_FRAMES.iter().any(|it| line.contains(it));
            for line in text.replace('\\', "/").lines().filter(is_own) {
                to.push_str(line);
                to.push('\n');
            }
        };
        for test in evidence.tests.iter().take(20) {
            add(
                &mut clues.test_names,
                test.suite.as_deref().unwrap_or_default(),
            );
            add(&mut clues.test_names, &test.name);
            add(&mut clues.errors, &test.message);
            add(&mut clues.errors, &test.detail);
        }
        for section in evidence.console.iter().map(|console| &console.section) {
            add(
                &mut clues.commands,
                section.command.as_deref().unwrap_or_default(),
            );
            for line in section.output.error_lines() {
                add(&mut clues.errors, &line.text);
            }
            for line in &section.output.last_lines {
                let points =
                    POSITION.is_match(&line.text) && !line.text.to_lowercase().contains("warn");
                add(
                    if points {
                        &mut clues.errors
                    } else {
                        &mut clues.output
                    },
                    &line.text,
                );
            }
        }
        clues
    }

    pub fn reason(&self, tie: Tie, file: &str) -> String {
        match tie {
            Tie::Code if self.is_unread => "the failure could not be read".to_owned(),
            _ => tie.reason(file),
        }
    }

    /// The file with the strongest tie.
    pub fn best<'a>(&self, files: &'a [String]) -> Option<(Tie, &'a str)> {
        let ties = files.iter().take(500).rev();
        (ties.map(|file| (self.tie(file), file.as_str()))).max_by_key(|(tie, _)| *tie)
    }

    fn tie(&self, path: &str) -> Tie {
        let mut parts = path.rsplit('/');
        let (name, folder) = (parts.next().unwrap_or(path), parts.next());
        let (stem, lower) = (name.split('.').next().unwrap_or(name), path.to_lowercase());
        let is_telling =
            |word: &str| word.len() > 2 && !COMMON_STEMS.contains(&&*word.to_lowercase());
        let is_named = |text: &str| path.len() > 2 && names_file(text, path, is_telling(stem));
        let is_prose = [".md", ".rst", ".adoc", "license", ".png", ".jpg"]
            .iter()
            .any(|it| lower.ends_with(it))
            || (lower.starts_with("docs/") && DOCUMENTS.iter().any(|it| lower.ends_with(it)))
            || lower.starts_with("readme");
        // A file called `run` or `a` is in any sentence.
        let is_plain_word = path.bytes().all(|byte| byte.is_ascii_lowercase());
        if is_named(&self.errors) && !is_plain_word {
            Tie::NamedInError
        } else if is_prose && !is_named(&self.commands) {
            Tie::Documentation
        } else if is_telling(stem) && has_parts(&self.test_names, stem) {
            Tie::TestedByName
        } else if is_telling(stem) && has_word(&self.errors, stem) {
            Tie::WordInError
        } else if folder.is_some_and(|it| is_telling(it) && self.is_last_folder(it)) {
            Tie::SameFolder
        } else if is_named(&self.commands) {
            Tie::InCommand
        } else if is_named(&self.output) {
            Tie::InOutput
        } else if path.split_once('/').is_some_and(|(top, _)| {
            is_telling(top) && (has_word(&self.commands, top) || has_parts(&self.place, top))
        }) {
            Tie::TopFolder
        } else if BUILD_FILES
            .iter()
            .any(|it| name.to_lowercase().contains(it))
        {
            Tie::BuildFile
        } else {
            Tie::Code
        }
    }

    /// Whether a failed test's package ends in that folder.
    fn is_last_folder(&self, folder: &str) -> bool {
        let mut suites = self.test_names.lines();
        suites.any(|suite| suite.rsplit(['.', '/']).take(2).any(|part| part == folder))
    }
}

impl Tie {
    fn reason(self, file: &str) -> String {
        match self {
            Self::NamedInError => format!("it changes {file}, which the failure names"),
            Self::TestedByName => format!("it changes {file}, whose name matches a failed test's"),
            Self::WordInError => format!("it changes {file}, whose name is a word in the error"),
            Self::SameFolder => format!("it changes {file}, in a failed test's package"),
            Self::InCommand => format!("it changes {file}, which the failed command names"),
            Self::InOutput => format!("it changes {file}, which the task's output names"),
            Self::TopFolder => {
                format!("it changes {file}, in a folder that the command, job or pipeline names")
            }
            Self::BuildFile => format!("it changes {file}, which governs the build"),
            Self::Code => "the failure names none of its files".to_owned(),
            Self::FilteredOut => "the pipeline's filter ignores its files".to_owned(),
            Self::StartedNoRun => {
                "it started another pipeline and not this one, so a filter may ignore it".to_owned()
            }
            Self::NoFiles => "it changes no file by itself".to_owned(),
            Self::Unknown => "its files are not known".to_owned(),
            Self::Documentation => "it changes only documentation".to_owned(),
        }
    }
}

fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The text before each place where `word` stands by itself.
fn before_each<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = &'a str> {
    let places = text
        .match_indices(word)
        .map(|(at, _)| (&text[..at], &text[at + word.len()..]));
    places
        .filter(|(before, after)| {
            !before.ends_with(is_word_letter) && !after.starts_with(is_word_letter)
        })
        .map(|(before, _)| before)
}

pub(super) fn has_word(text: &str, word: &str) -> bool {
    before_each(text, word).next().is_some()
}

/// By its whole path, or by an end of it that no other folder precedes.
fn names_file(text: &str, path: &str, name_is_enough: bool) -> bool {
    let ends = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    let mut ends = ends.filter(|end| name_is_enough || end.contains('/'));
    let stands_alone = |before: &str| !before.ends_with('/') || before.ends_with("./");
    has_word(text, path) || ends.any(|end| before_each(text, end).any(stands_alone))
}

/// Whether `PriceList` or `price_list` is a run of the parts of a name such as `test_price_list`.
fn has_parts(names: &str, stem: &str) -> bool {
    parts(names).contains(&parts(stem))
}

/// In lower case, with a space around each part.
fn parts(text: &str) -> String {
    let mut parts = String::from(" ");
    let mut after_lower = false;
    for letter in text.chars().chain([' ']) {
        let starts_part = !letter.is_alphanumeric() || (after_lower && letter.is_uppercase());
        if starts_part && !parts.ends_with(' ') {
            parts.push(' ');
        }
        parts.extend(letter.to_lowercase().filter(|it| it.is_alphanumeric()));
        after_lower = letter.is_lowercase();
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_tied_by_what_the_failure_says_of_it() {
        let clues = Clues {
            test_names: "com.acme.cart.PriceListTest\nrounds\n".into(),
            errors: "at Tax.apply(Tax.java:12)\n/ci/web/a/index.js:3\nNo module named 'ledger'\nb/cart.py:1\n".into(),
            commands: "sh ci/run.sh\n".into(),
            output: "compiling other.c\n".into(),
            place: "shop-api unit".into(),
            is_unread: false,
        };
        for (path, tie) in [
            ("src/com/acme/Tax.java", Tie::NamedInError),
            ("web/a/index.js", Tie::NamedInError),
            ("web/b/index.js", Tie::Code),
            ("src/SalesTax.java", Tie::Code),
            ("src/PriceList.java", Tie::TestedByName),
            ("src/rice.py", Tie::Code),
            ("ledger.py", Tie::WordInError),
            ("at", Tie::Code),
            ("src/com/acme/cart/Item.java", Tie::SameFolder),
            ("ci/run.sh", Tie::InCommand),
            ("other.c", Tie::InOutput),
            ("web/yarn.lock", Tie::BuildFile),
            ("api/handler.py", Tie::TopFolder),
            ("docs/conf.py", Tie::Code),
            ("docs/price-list.md", Tie::Documentation),
        ] {
            assert_eq!(clues.tie(path), tie, "{path}");
        }
    }
}
