//! What pipelines, templates and environments declare: their variables, and what their jobs ask for.

/// Of a pipeline or a template. It holds no variable's value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definition {
    pub parameters: Vec<(String, String)>,
    pub variables: Vec<Declared>,
    /// Each resource as it is written, after the `stage/job` that asks for it.
    pub resources: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Declared {
    /// Empty for the pipeline itself; else `stage` or `stage/job`.
    pub holder: String,
    pub name: String,
    pub is_secure: bool,
}

/// With the parts that config repositories add to it.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub name: String,
    /// The config repositories that define a part of it.
    pub config_repos: Vec<String>,
    pub pipelines: Vec<Member>,
    pub variables: Vec<EnvironmentVariable>,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub config_repo: Option<String>,
}

#[derive(Clone, Debug)]
pub struct EnvironmentVariable {
    pub name: String,
    pub is_secure: bool,
    /// `None` for a secure one.
    pub value: Option<String>,
    pub config_repo: Option<String>,
}

impl Definition {
    /// `text` with this pipeline's parameters in place of their `#{name}`.
    pub fn filled(&self, text: &str) -> String {
        let mut parts = text.split("#{");
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |filled, part| {
            let known = part.split_once('}').and_then(|(name, rest)| {
                let mut all = self.parameters.iter();
                Some((
                    &all.find(|(own, _)| own.eq_ignore_ascii_case(name))?.1,
                    rest,
                ))
            });
            match known {
                Some((value, rest)) => filled + value + rest,
                None => filled + "#{" + part,
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_is_filled_in_whatever_its_case() {
        let definition = Definition {
            parameters: vec![("POOL".to_owned(), "gpu".to_owned())],
            ..Definition::default()
        };
        assert_eq!(
            definition.filled("#{pool}-#{size}-#{POOL}#{"),
            "gpu-#{size}-gpu#{"
        );
    }
}
