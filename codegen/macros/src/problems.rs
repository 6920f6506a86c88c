//! The registry's files, and the mistakes found in them. Rust spans cannot point into TOML, so
//! each message quotes its own file and line.

use std::{
    cell::RefCell,
    fs,
    ops::{Deref, Range},
    path::{Path, PathBuf},
};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// A stretch of one of the files.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: usize,
    pub span: Range<usize>,
}

/// A value and where it was written.
#[derive(Clone, Debug)]
pub struct At<T> {
    pub value: T,
    pub place: Place,
}

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

pub struct File {
    name: String,
    pub text: String,
}

struct Problem {
    place: Place,
    title: String,
    fix: String,
}

pub struct Problems {
    pub files: Vec<File>,
    found: RefCell<Vec<Problem>>,
}

impl Problems {
    pub fn of_files_at(path: &Path) -> Result<Self, String> {
        let unreadable = |path: &Path, error| {
            format!(
                "cannot read {}: {error}; registry files are UTF-8 TOML",
                path.display()
            )
        };
        let mut paths: Vec<PathBuf> = if path.is_dir() {
            let entries = fs::read_dir(path).map_err(|error| unreadable(path, error))?;
            let paths = entries.flatten().map(|entry| entry.path());
            paths
                .filter(|path| {
                    path.extension()
                        .is_some_and(|end| end.eq_ignore_ascii_case("toml"))
                })
                .collect()
        } else {
            vec![path.to_owned()]
        };
        paths.sort();
        let read = |path: &PathBuf| {
            let text = fs::read_to_string(path).map_err(|error| unreadable(path, error))?;
            let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
            let name = format!(
                "{}/{}",
                folder.display(),
                path.file_name().unwrap_or_default().display()
            );
            Ok(File {
                name,
                text: text.replace("\r\n", "\n"),
            })
        };
        Ok(Self {
            files: paths.iter().map(read).collect::<Result<_, String>>()?,
            found: RefCell::default(),
        })
    }

    /// A reporter whose messages begin with `subject`, such as "tool `whoami`".
    pub fn about(&self, subject: String) -> Reporter<'_> {
        Reporter {
            problems: self,
            subject,
        }
    }

    pub fn locate(&self, place: &Place) -> String {
        let file = &self.files[place.file];
        format!(
            "{}:{}",
            file.name,
            file.text[..place.span.start].matches('\n').count() + 1
        )
    }

    pub fn render(&self) -> Vec<String> {
        let mut found = self.found.take();
        found.sort_by_key(|problem| (problem.place.file, problem.place.span.start));
        let render = |problem: &Problem| {
            let file = &self.files[problem.place.file];
            let mark = AnnotationKind::Primary.span(problem.place.span.clone());
            let report = Level::ERROR
                .no_name()
                .primary_title(problem.title.as_str())
                .element(
                    Snippet::source(file.text.as_str())
                        .path(file.name.as_str())
                        .annotation(mark),
                )
                .element(Level::HELP.message(problem.fix.as_str()));
            Renderer::plain().render(&[report])
        };
        found.iter().map(render).collect()
    }
}

#[derive(Clone)]
pub struct Reporter<'a> {
    problems: &'a Problems,
    subject: String,
}

impl Reporter<'_> {
    pub fn report(&self, place: &Place, what: impl AsRef<str>, fix: impl Into<String>) {
        let title = format!("{}: {}", self.subject, what.as_ref());
        self.problems.found.borrow_mut().push(Problem {
            place: place.clone(),
            title,
            fix: fix.into(),
        });
    }

    /// Reports a name that is none of `known`, with the nearest that is.
    pub fn unknown<S: AsRef<str>>(
        &self,
        place: &Place,
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) {
        let fix = suggestion(name, known);
        self.report(place, format!("unknown {kind} `{name}`"), fix);
    }
}

/// What to write in place of `name`, which is none of `known`.
pub fn suggestion<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<String> = known
        .into_iter()
        .map(|name| name.as_ref().to_owned())
        .collect();
    let likeness = |other: &String| {
        strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase())
    };
    let nearest = known
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        None => "remove it: there is none to choose from here".to_owned(),
        Some(nearest) if likeness(nearest) >= 0.6 || known.len() > 40 => {
            format!("did you mean `{nearest}`?")
        }
        Some(_) => format!("use one of `{}`", known.join("`, `")),
    }
}
