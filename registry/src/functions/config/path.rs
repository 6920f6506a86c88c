//! A place in a config, such as `stages/test/jobs/unit/timeout`. An item of a list goes by its name,
//! or by its index.

use forgeline_macros::{field, key};
use serde_json::{Map, Value};

use super::holder::{JOBS, STAGES};
use crate::failure::{Failure, Result, clipped, unknown_among};

/// GoCD leaves these out of a config where they are unset. Any other key that is absent is a slip,
/// which GoCD would pass over in silence.
const ABSENT_WHEN_UNSET: [&str; 12] = [
    key!(gocd::ExecTaskAttributes.args),
    key!(gocd::ExecTaskAttributes.arguments),
    key!(gocd::AntTaskAttributes.build_file),
    key!(gocd::ExternalArtifact.configuration),
    key!(gocd::JobConfig.elastic_profile_id),
    key!(gocd::NantTaskAttributes.nant_path),
    key!(gocd::ExecTaskAttributes.on_cancel),
    key!(gocd::GitMaterialAttributes.password),
    key!(gocd::AntTaskAttributes.target),
    key!(gocd::GitMaterialAttributes.username),
    key!(gocd::EnvironmentVariable.value),
    key!(gocd::ExecTaskAttributes.working_directory),
];

/// Setting the first of a pair takes the place of the second.
const ALTERNATIVES: [(&str, &str); 4] = [
    (
        key!(gocd::EnvironmentVariable.value),
        key!(gocd::EnvironmentVariable.encrypted_value),
    ),
    (
        key!(gocd::GitMaterialAttributes.password),
        key!(gocd::GitMaterialAttributes.encrypted_password),
    ),
    (
        key!(gocd::ExecTaskAttributes.arguments),
        key!(gocd::ExecTaskAttributes.args),
    ),
    (
        key!(gocd::ExecTaskAttributes.args),
        key!(gocd::ExecTaskAttributes.arguments),
    ),
];

const LINKS: &str = key!(gocd::PipelineConfig._links);

/// No config is half as deep.
const MAX_STEPS: usize = 32;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Key(String),
    Index(usize),
    /// A new item at the end of a list.
    Append,
}

/// Ordered so that, taken from the last, one removal never moves the next.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Path(Vec<Step>);

impl Path {
    /// A place that holds something.
    pub fn existing(config: &Value, text: &str) -> Result<Self> {
        Self::resolve(config, text, false)
    }

    /// A place that holds something, or may.
    pub fn settable(config: &Value, text: &str) -> Result<Self> {
        Self::resolve(config, text, true)
    }

    fn resolve(config: &Value, text: &str, may_be_new: bool) -> Result<Self> {
        let wrong = |why: String| {
            Failure::usage(format!(
                "`{}` is no place in this config: {why}",
                clipped(text, 300)
            ))
        };
        // GoCD's errors name a place as `stages[0].name`. A name with a dot in it needs slashes.
        let separators: &[char] = if text.contains('/') {
            &['/']
        } else {
            &['.', '[', ']']
        };
        let names: Vec<&str> = text
            .split(separators)
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .collect();
        if !(1..=MAX_STEPS).contains(&names.len()) {
            return Err(wrong(format!("a path has 1 to {MAX_STEPS} parts.")));
        }
        let (mut steps, mut here) = (Vec::new(), config);
        for (depth, &name) in names.iter().enumerate() {
            let is_new_leaf = may_be_new && depth + 1 == names.len();
            let step = match here {
                Value::Null
                    if names[0] == STAGES
                        && let Some(template) =
                            field!(config, gocd::PipelineConfig.template as str) =>
                {
                    return Err(wrong(format!(
                        "its stages come from the template `{template}`. Read it with get_template; set a parameter here, or change it with update_template."
                    )));
                }
                Value::Object(object)
                    if object.contains_key(name)
                        || (is_new_leaf && ABSENT_WHEN_UNSET.contains(&name)) =>
                {
                    Step::Key(name.to_owned())
                }
                Value::Object(object) => {
                    let keys = object
                        .keys()
                        .map(String::as_str)
                        .filter(|key| *key != LINKS);
                    return Err(wrong(format!(
                        "there is no key `{name}`.{}",
                        unknown_among(name, keys)
                    )));
                }
                Value::Array(_) | Value::Null if name == "-" && is_new_leaf => Step::Append,
                Value::Array(items) => Step::Index(index_of(items, name).ok_or_else(|| {
                    let labels: Vec<String> = labels(items).collect();
                    let adding = if is_new_leaf {
                        " To add one, end the path with `-`."
                    } else {
                        ""
                    };
                    wrong(format!(
                        "there is no item `{name}`.{}{adding}",
                        unknown_among(name, labels.iter().map(String::as_str))
                    ))
                })?),
                Value::Null if may_be_new => Step::Key(name.to_owned()),
                _ => {
                    return Err(wrong(format!(
                        "`{}` has no parts.",
                        names[..depth].join("/")
                    )));
                }
            };
            here = step.within(here);
            steps.push(step);
        }
        Ok(Self(steps))
    }

    /// The key of the pipeline that it lies under.
    pub fn top_key(&self) -> &str {
        match self.0.first() {
            Some(Step::Key(key)) => key,
            _ => "",
        }
    }

    pub fn value_in<'a>(&self, config: &'a Value) -> &'a Value {
        self.0.iter().fold(config, |here, step| step.within(here))
    }

    /// Whether one of the two lies within the other. Two new items of one list do not.
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.0.iter().zip(&other.0)).all(|(a, b)| a == b && *a != Step::Append)
    }

    pub fn set(&self, config: &mut Value, value: Value) {
        match self.parent_in(config) {
            Some((Value::Object(object), Step::Key(key))) => set_key(object, key, value),
            Some((Value::Array(items), Step::Append)) => items.push(value),
            Some((Value::Array(items), Step::Index(index))) if *index < items.len() => {
                items[*index] = value
            }
            _ => {}
        }
    }

    pub fn remove(&self, config: &mut Value) {
        match self.parent_in(config) {
            Some((Value::Object(object), Step::Key(key))) => drop(object.shift_remove(key)),
            Some((Value::Array(items), Step::Index(index))) if *index < items.len() => {
                drop(items.remove(*index))
            }
            _ => {}
        }
    }

    /// Makes an object or a list of each null on the way, as a `timer` is until it is set.
    fn parent_in<'a>(&self, config: &'a mut Value) -> Option<(&'a mut Value, &Step)> {
        let (last, steps) = self.0.split_last()?;
        let mut here = config;
        for (step, next) in steps.iter().zip(&self.0[1..]) {
            here = match step {
                Step::Key(key) => here.as_object_mut()?.entry(key).or_insert(Value::Null),
                Step::Index(index) => here.get_mut(index)?,
                Step::Append => return None,
            };
            if here.is_null() {
                *here = match next {
                    Step::Append => Value::Array(Vec::new()),
                    _ => Map::new().into(),
                };
            }
        }
        Some((here, last))
    }
}

impl Step {
    fn within<'a>(&self, value: &'a Value) -> &'a Value {
        match self {
            Self::Key(key) => &value[key],
            Self::Index(index) => &value[index],
            Self::Append => &Value::Null,
        }
    }
}

pub(super) fn set_key(object: &mut Map<String, Value>, key: &str, value: Value) {
    if let Some((_, other)) = ALTERNATIVES.iter().find(|(one, _)| *one == key) {
        object.shift_remove(*other);
    }
    object.insert(key.to_owned(), value);
}

pub(super) fn is_named(item: &Value, name: &str) -> bool {
    name_of(item).is_some_and(|own| own.eq_ignore_ascii_case(name))
}

/// A stage's, job's, variable's, material's or property's name; a resource is its own.
fn name_of(item: &Value) -> Option<&str> {
    [
        field!(item, gocd::{StageConfig, JobConfig, EnvironmentVariable, Parameter}.name),
        field!(item, gocd::Material.attributes.name),
        field!(item, gocd::ConfigurationProperty.key),
        item,
    ]
    .into_iter()
    .find_map(Value::as_str)
}

fn index_of(items: &[Value], name: &str) -> Option<usize> {
    // A list of words, such as a task's arguments, may hold numbers.
    let by_index = name.parse().ok().filter(|index| *index < items.len());
    let by_name = items.iter().position(|item| is_named(item, name));
    match items.first() {
        Some(Value::String(_)) => by_index.or(by_name),
        _ => by_name.or(by_index),
    }
}

fn labels(items: &[Value]) -> impl Iterator<Item = String> {
    (items.iter().enumerate())
        .map(|(index, item)| name_of(item).map_or_else(|| index.to_string(), str::to_owned))
}

/// The paths of the large parts of a config, or of a part of one.
pub(super) fn suggestions(config: &Value) -> Vec<String> {
    fn below(path: &str, value: &Value, found: &mut Vec<String>) {
        let slash = if path.is_empty() { "" } else { "/" };
        match value {
            Value::Array(items) => {
                found.extend(labels(items).map(|label| format!("{path}/{label}")))
            }
            Value::Object(object) => {
                for (key, part) in object.iter().filter(|(key, _)| *key != LINKS) {
                    let path = format!("{path}{slash}{key}");
                    match part {
                        _ if matches!(key.as_str(), STAGES | JOBS) || key.contains('/') => {
                            below(&path, part, found)
                        }
                        Value::Array(items) if !items.is_empty() => found.push(path),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    below("", config, &mut found);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adding_to_a_list_that_is_unset_makes_the_list() {
        let mut config = serde_json::json!({ "filter": null });
        let path = Path::settable(&config, "filter/ignore/-").unwrap();
        path.set(&mut config, "docs/**".into());
        assert_eq!(config.to_string(), r#"{"filter":{"ignore":["docs/**"]}}"#);
    }
}
