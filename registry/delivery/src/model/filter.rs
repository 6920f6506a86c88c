//! Which changed files start a run, by GoCD's own rules of matching.

use regex::Regex;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub patterns: Vec<String>,
    /// Only files that match start a run; otherwise only those that do not.
    pub is_allow_list: bool,
}

impl Filter {
    /// Whether a change to just these files starts no run.
    pub fn ignores(&self, files: &[String]) -> bool {
        let patterns: Vec<Regex> = self.patterns.iter().filter_map(|it| compile(it)).collect();
        let is_ignored =
            |file: &String| patterns.iter().any(|it| it.is_match(file)) != self.is_allow_list;
        !files.is_empty() && files.iter().all(is_ignored)
    }

    /// A pattern that names a folder, and so matches no file in it: with one of `files` that it
    /// was surely meant for, and the pattern that would match.
    pub fn near_miss<'a>(&'a self, files: &'a [String]) -> Option<(&'a str, &'a str, String)> {
        self.patterns.iter().find_map(|pattern| {
            let folder = pattern.trim_end_matches("/**").trim_matches('/');
            let mended = format!("{folder}/**/*");
            let (given, meant) = (compile(pattern)?, compile(&mended)?);
            let file = (files.iter()).find(|file| meant.is_match(file) && !given.is_match(file))?;
            Some((pattern.as_str(), file.as_str(), mended))
        })
    }
}

/// A whole segment `**` stands for folders alone, so a pattern that ends in it matches no file.
fn compile(pattern: &str) -> Option<Regex> {
    let segment = |segment: &str| match segment {
        "**" => "([^/]*/)*".to_owned(),
        _ => regex::escape(segment).replace(r"\*", "[^/]*") + "/",
    };
    let pattern = pattern.replace('\\', "/");
    let joined: String = pattern
        .trim_end_matches('/')
        .split('/')
        .map(segment)
        .collect();
    Regex::new(&format!("^{}$", joined.trim_end_matches('/'))).ok()
}

#[cfg(test)]
mod tests {
    use super::Filter;

    fn filter(pattern: &str, is_allow_list: bool) -> Filter {
        Filter {
            patterns: vec![pattern.to_owned()],
            is_allow_list,
        }
    }

    #[test]
    fn a_pattern_matches_as_it_does_in_gocd() {
        for (pattern, file, matches) in [
            ("web/**/*", "web/a.js", true),
            ("web/**/*", "web/src/deep/a.js", true),
            ("web/**", "web/a.js", false),
            ("web/", "web/a.js", false),
            ("web/*", "web/src/a.js", false),
            ("*.md", "docs/a.md", false),
            ("**/*.md", "a.md", true),
            (r"docs\*.md", "docs/a.md", true),
            ("a.md", "aXmd", false),
            ("WEB/*", "web/a", false),
            ("c++/[a]?", "c++/[a]?", true),
        ] {
            let files = [file.to_owned()];
            assert_eq!(filter(pattern, false).ignores(&files), matches, "{pattern}");
            assert_eq!(filter(pattern, true).ignores(&files), !matches, "{pattern}");
        }
    }

    #[test]
    fn one_file_that_counts_starts_a_run() {
        let files = ["web/a.js".to_owned(), "api/b.go".to_owned()];
        assert!(!filter("web/**/*", false).ignores(&files));
        assert!(!filter("web/**/*", true).ignores(&files));
    }

    #[test]
    fn a_pattern_for_a_folder_is_shown_the_file_that_it_misses() {
        let files = ["web/a.js".to_owned()];
        for pattern in ["web", "web/", "web/**", "/web/"] {
            let expected = (pattern, "web/a.js", "web/**/*".to_owned());
            assert_eq!(filter(pattern, true).near_miss(&files), Some(expected));
        }
        assert_eq!(filter("api/**", true).near_miss(&files), None);
        assert_eq!(filter("web/**/*", true).near_miss(&files), None);
    }
}
