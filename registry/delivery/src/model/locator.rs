//! A place in GoCD, from a pipeline down to an artifact: as callers name it, and as a link.

use std::fmt;

use percent_encoding::percent_decode_str;
use url::Url;

use crate::{Failure, Result, clipped};

/// Whatever knows the address of this server's GoCD.
pub trait GocdSite {
    fn gocd_url(&self) -> Result<&str>;
}

/// Displays as GoCD's own form, `pipeline/counter/stage/attempt/job`, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Locator {
    pub pipeline: String,
    /// `None` stands for the latest, here and in `attempt`.
    pub counter: Option<i64>,
    pub stage: Option<String>,
    pub attempt: Option<i64>,
    pub job: Option<String>,
    /// An artifact's path.
    pub path: Option<String>,
}

impl Locator {
    pub fn of_pipeline(pipeline: &str) -> Self {
        Self {
            pipeline: pipeline.to_owned(),
            ..Self::default()
        }
    }

    pub fn of_run(pipeline: &str, counter: i64) -> Self {
        Self {
            pipeline: pipeline.to_owned(),
            counter: Some(counter),
            ..Self::default()
        }
    }

    pub fn stage(self, stage: &str, attempt: i64) -> Self {
        Self {
            stage: Some(stage.to_owned()),
            attempt: Some(attempt),
            ..self
        }
    }

    pub fn job(self, job: &str) -> Self {
        Self {
            job: Some(job.to_owned()),
            ..self
        }
    }

    /// Reads a `pipeline_or_url` argument. A URL is only read, never fetched.
    pub fn parse(site: &impl GocdSite, text: &str) -> Result<Self> {
        Self::parse_under(site.gocd_url()?, text)
    }

    /// Adds a `counter` argument, which must not contradict a URL's.
    pub fn with_counter(self, counter: Option<i64>) -> Result<Self> {
        match (self.counter, counter) {
            (Some(own), Some(given)) if own != given => Err(Failure::usage(format!(
                "`{self}` names run {own}, but the counter given is {given}. Give one of them."
            ))),
            (own, given) => Ok(Self {
                counter: own.or(given),
                ..self
            }),
        }
    }

    /// Adds what other arguments name, which must not contradict a URL.
    pub fn with(self, given: Self) -> Result<Self> {
        fn either<T: fmt::Display>(
            own: Option<T>,
            given: Option<T>,
            what: &str,
        ) -> Result<Option<T>> {
            match (own, given) {
                (Some(own), Some(given))
                    if !own.to_string().eq_ignore_ascii_case(&given.to_string()) =>
                {
                    Err(Failure::usage(format!(
                        "The address names the {what} `{own}`, but the one given is `{given}`. Give one of them."
                    )))
                }
                (own, given) => Ok(own.or(given)),
            }
        }
        let own = self.with_counter(given.counter)?;
        Ok(Self {
            stage: either(own.stage, given.stage, "stage")?,
            attempt: either(own.attempt, given.attempt, "attempt")?,
            job: either(own.job, given.job, "job")?,
            path: either(own.path, given.path, "path")?,
            ..own
        })
    }

    /// GoCD's page for the job, the stage, the run or the pipeline.
    pub fn url(&self, site: &impl GocdSite) -> Option<String> {
        let base = site.gocd_url().ok()?.trim_end_matches('/');
        let page = match self {
            Self { job: Some(_), .. } => "tab/build/detail",
            Self { stage: Some(_), .. } => "pipelines",
            Self {
                counter: Some(_), ..
            } => "pipelines/value_stream_map",
            _ => "pipeline/activity",
        };
        Some(format!("{base}/go/{page}/{self}"))
    }

    fn parse_under(base: &str, text: &str) -> Result<Self> {
        let unreadable = || {
            Failure::usage(format!(
                "`{}` names no pipeline. Give a name, a locator such as build/12/test/1/unit, or the address of GoCD's page for a pipeline, run, stage, job or artifact.",
                clipped(text, 300)
            ))
        };
        if !text.contains("://") {
            return Self::from_parts(&text.trim_end_matches('/').split('/').collect::<Vec<_>>())
                .ok_or_else(unreadable);
        }
        let (url, base) = Url::parse(text.trim_matches(['<', '>']))
            .ok()
            .zip(Url::parse(base).ok())
            .ok_or_else(unreadable)?;
        let path = url.path().strip_prefix(base.path().trim_end_matches('/'));
        let Some(path) = path.filter(|_| (url.host(), url.port()) == (base.host(), base.port()))
        else {
            return Err(Failure::refused(format!(
                "That address is not on this server's GoCD, {base}, so nothing was fetched. If it is the same GoCD under another name, give the pipeline's name and counter."
            )));
        };
        // Under /go/files, GoCD reads and writes a space as a plus.
        let path = path
            .strip_prefix("/go/")
            .ok_or_else(unreadable)?
            .replace('+', " ");
        let segments: Vec<_> = path
            .split('/')
            .filter(|segment| !segment.is_empty())
            .map(|segment| percent_decode_str(segment).decode_utf8_lossy())
            .collect();
        Self::from_page(&segments.iter().map(AsRef::as_ref).collect::<Vec<&str>>())
            .ok_or_else(unreadable)
    }

    fn from_page(segments: &[&str]) -> Option<Self> {
        match segments {
            ["pipelines", "value_stream_map", parts @ ..]
            | ["tab", "build", "detail", parts @ ..]
            | ["files", parts @ ..] => Self::from_parts(parts),
            ["pipelines", pipeline, counter, stage, attempt, ..] => {
                Self::from_parts(&[pipeline, counter, stage, attempt])
            }
            ["pipeline", "activity", pipeline] | ["tab", "pipeline", "history", pipeline] => {
                Self::from_parts(&[pipeline])
            }
            ["compare", pipeline, _, "with", counter] => Self::from_parts(&[pipeline, counter]),
            ["api", "pipelines", pipeline, "history" | "status"] => Self::from_parts(&[pipeline]),
            ["api", "pipelines" | "stages" | "jobs", parts @ ..] => Self::from_parts(parts),
            _ => None,
        }
    }

    fn from_parts(parts: &[&str]) -> Option<Self> {
        // The outer `None` is a part of the wrong form; the inner, one that is left out.
        let name = |index: usize| match parts.get(index) {
            Some(part) => is_name(part).then(|| Some((*part).to_owned())),
            None => Some(None),
        };
        let number = |index: usize| match parts.get(index) {
            None | Some(&"latest") => Some(None),
            Some(part) => part
                .parse::<i32>()
                .ok()
                .filter(|number| *number > 0)
                .map(|number| Some(number.into())),
        };
        let path = parts
            .get(5..)
            .filter(|rest| !rest.is_empty())
            .map(|rest| rest.join("/"));
        Some(Self {
            pipeline: name(0)??,
            counter: number(1)?,
            stage: name(2)?,
            attempt: number(3)?,
            job: name(4)?,
            path,
        })
    }
}

fn is_name(text: &str) -> bool {
    !matches!(text, "" | "." | "..")
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}

impl fmt::Display for Locator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |number: Option<i64>| {
            number.map_or_else(|| "latest".to_owned(), |number| number.to_string())
        };
        formatter.write_str(&self.pipeline)?;
        if self.counter.is_some() || self.stage.is_some() {
            write!(formatter, "/{}", number(self.counter))?;
        }
        if let Some(stage) = &self.stage {
            write!(formatter, "/{stage}/{}", number(self.attempt))?;
        }
        self.job
            .iter()
            .try_for_each(|job| write!(formatter, "/{job}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FailureKind;

    const BASE: &str = "https://gocd.example.com/ci";

    #[test]
    fn names_locators_and_pages_resolve() {
        let page = |path: &str| format!("{BASE}/go/{path}");
        for (text, expected) in [
            ("build".to_owned(), "build"),
            ("build/12/test/2/unit".to_owned(), "build/12/test/2/unit"),
            (
                page("tab/build/detail/build/12/test/2/unit#tab-console"),
                "build/12/test/2/unit",
            ),
            (
                page("tab/build/detail/build/latest/test/latest/unit"),
                "build/latest/test/latest/unit",
            ),
            (
                page("pipelines/build/12/test/2/jobs?x=1"),
                "build/12/test/2",
            ),
            (page("pipelines/value_stream_map/build/12/"), "build/12"),
            (page("pipeline/activity/my%2Dbuild"), "my-build"),
            (page("compare/build/3/with/12"), "build/12"),
            (
                "http://GOCD.example.com/ci/go/api/pipelines/build/12".to_owned(),
                "build/12",
            ),
        ] {
            assert_eq!(
                Locator::parse_under(BASE, &text).unwrap().to_string(),
                expected
            );
        }
        let file =
            Locator::parse_under(BASE, &page("files/build/1/test/1/unit/out/a+b%2B.txt")).unwrap();
        assert_eq!(file.path.as_deref(), Some("out/a b+.txt"));
    }

    #[test]
    fn another_server_is_refused() {
        for origin in [
            "https://other.example.com/ci",
            "https://gocd.example.com:8153/ci",
            "https://gocd.example.com",
            "https://gocd.example.com@other.example.com/ci",
        ] {
            let failure =
                Locator::parse_under(BASE, &format!("{origin}/go/pipeline/activity/build"))
                    .unwrap_err();
            assert_eq!(failure.kind, FailureKind::Refused, "{origin}");
        }
    }

    #[test]
    fn what_names_no_place_is_a_mistake() {
        for text in [
            "..",
            "a b",
            "build/0",
            "build/x",
            "build/1/..",
            &format!("{BASE}/go/agents"),
            &format!("{BASE}/go/pipeline/activity/a%2Fb"),
        ] {
            assert_eq!(
                Locator::parse_under(BASE, text).unwrap_err().kind,
                FailureKind::Usage,
                "{text}"
            );
        }
    }
}
