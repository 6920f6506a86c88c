mod loading;
mod operations;
mod schemas;

use quote::ToTokens;

use crate::{Error, Service, Spec, emit};

const HEAD: &str = "openapi: 3.0.3\ninfo: {title: Test, version: '1'}\n";

/// A spec of `api.yaml` and the given files.
fn merge(files: &[(&str, &str)]) -> Result<Spec, Error> {
    let files = [("api.yaml", HEAD)]
        .into_iter()
        .chain(files.iter().copied());
    let files: Vec<_> = files
        .map(|(name, text)| (name.to_owned(), text.to_owned()))
        .collect();
    Spec::merge(Service::Gocd, &files)
}

fn spec(yaml: &str) -> Spec {
    merge(&[("area.yaml", yaml)]).unwrap()
}

/// The generated module, without white space.
struct Code(String);

impl Code {
    fn of(yaml: &str) -> Self {
        let spec = spec(yaml);
        let source = emit::client(&spec, &spec.operations().unwrap()).unwrap();
        Self(squeeze(
            &syn::parse_file(&source)
                .unwrap()
                .to_token_stream()
                .to_string(),
        ))
    }

    fn has(&self, fragment: &str) -> bool {
        self.0.contains(&squeeze(fragment))
    }

    #[track_caller]
    fn assert_has(&self, fragment: &str) {
        assert!(self.has(fragment), "no `{fragment}` in:\n{}", self.0);
    }
}

fn squeeze(code: &str) -> String {
    let code: String = code.split_whitespace().collect();
    let paths = [
        "::std::option::",
        "::std::vec::",
        "::std::string::",
        "::std::boxed::",
        "::std::collections::",
        "::serde_json::",
        "crate::generated::",
        "crate::runtime::",
    ];
    let code = paths.iter().fold(code, |code, path| code.replace(path, ""));
    code.replace(",>", ">")
        .replace(",)", ")")
        .replace(",}", "}")
}
