//! Why a call gave no answer, and what a wrong name may have been meant for.

pub use forgeline_delivery::{Failure, FailureKind};
pub(crate) use forgeline_delivery::{Result, clipped};

/// Up to three of `known` that `name` may be a slip for, the likeliest first.
pub(crate) fn near<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let name = name.chars().take(100).collect::<String>().to_lowercase();
    let likeness = |other: &str| {
        let other = other.to_lowercase();
        let contained = name.len() >= 3 && other.contains(&name);
        strsim::normalized_damerau_levenshtein(&name, &other).max(if contained { 0.6 } else { 0.0 })
    };
    let mut scored: Vec<(f64, &str)> = known
        .into_iter()
        .map(|other| (likeness(other), other))
        .filter(|(score, _)| *score >= 0.6)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(3).map(|(_, other)| other).collect()
}

/// " Did you mean …?", or nothing.
pub(crate) fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match near(name, known).as_slice() {
        [] => String::new(),
        names => format!(" Did you mean `{}`?", names.join("`, `")),
    }
}

/// What to say after a name that is not among `known`: the near ones, and what there is.
pub(crate) fn unknown_among<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_NAMED: usize = 30;
    let known: Vec<&str> = known.into_iter().collect();
    let near = did_you_mean(name, known.iter().copied());
    match known.split_at_checked(MAX_NAMED) {
        _ if known.is_empty() => " There are none.".to_owned(),
        Some((first, rest @ [_, ..])) => format!(
            "{near} There are `{}` and {} more.",
            first.join("`, `"),
            rest.len()
        ),
        _ => format!("{near} There are: `{}`.", known.join("`, `")),
    }
}
