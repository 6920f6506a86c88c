//! The SDK's generated types, as the catalog describes them.

use std::{
    fmt, fs,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
    time::SystemTime,
};

use indexmap::IndexMap;
use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use serde::Deserialize;
use syn::{
    Error, Ident, Result, Token,
    parse::{Parse, ParseStream},
};

use crate::problems::suggestion;

#[derive(Deserialize)]
pub struct Services(IndexMap<String, Types>);

/// One service's types.
#[derive(Deserialize)]
pub struct Types {
    types: IndexMap<String, Definition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Definition {
    Object(IndexMap<String, Field>),
    Union(Vec<Shape>),
    Enum,
}

#[derive(Deserialize)]
pub struct Field {
    pub shape: Shape,
    pub nullable: bool,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    String,
    Time,
    Integer,
    Number,
    Boolean,
    Any,
    List(Box<Shape>),
    Map(Box<Shape>),
    Named(String),
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::String => write!(out, "a string"),
            Self::Time => write!(out, "a time"),
            Self::Integer => write!(out, "an integer"),
            Self::Number => write!(out, "a number"),
            Self::Boolean => write!(out, "a boolean"),
            Self::Any => write!(out, "any JSON"),
            Self::List(item) => write!(out, "a list, each item {item}"),
            Self::Map(value) => write!(out, "a map, each value {value}"),
            Self::Named(name) => write!(out, "`{name}`"),
        }
    }
}

/// A generated type's name, as in `gocd::Agent`.
pub struct TypeName {
    pub service: Ident,
    pub name: Ident,
}

impl Parse for TypeName {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let service = input.parse()?;
        input.parse::<Token![::]>()?;
        let name = input.parse()?;
        Ok(Self { service, name })
    }
}

impl TypeName {
    /// The Rust path of a type of the same service.
    pub fn path_of(&self, name: &str, span: Span) -> TokenStream {
        let service = Ident::new(&self.service.to_string(), span);
        let name = Ident::new(name, span);
        quote_spanned!(span=> ::forgeline_sdk::#service::types::#name)
    }
}

impl Services {
    /// Parsed once for all of a crate's expansions, and again if an editor outlives a build.
    pub fn load() -> Result<Arc<Self>> {
        type Loaded = ((PathBuf, SystemTime), Arc<Services>);
        static LAST: Mutex<Option<Loaded>> = Mutex::new(None);

        let failed = |cause: &dyn fmt::Display| {
            let text = format!(
                "cannot read FORGELINE_CATALOG: {cause}; set it as the registry's build.rs does"
            );
            Error::new(Span::call_site(), text)
        };
        let path = std::env::var("FORGELINE_CATALOG").map_err(|cause| failed(&cause))?;
        let modified = fs::metadata(&path).and_then(|file| file.modified());
        let version = (path.into(), modified.map_err(|cause| failed(&cause))?);
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, services)) = last.as_ref().filter(|(seen, _)| *seen == version) {
            return Ok(services.clone());
        }
        let json = fs::read(&version.0).map_err(|cause| failed(&cause))?;
        let services: Arc<Self> = serde_json::from_slice(&json).map_err(|cause| failed(&cause))?;
        *last = Some((version, services.clone()));
        Ok(services)
    }

    /// The types of the service, if it has that type.
    pub fn having(&self, TypeName { service, name }: &TypeName) -> Result<&Types> {
        let unknown = |kind, word: &Ident, known: Vec<&String>| {
            let fix = suggestion(&word.to_string(), known);
            Error::new(word.span(), format!("unknown {kind} `{word}`; {fix}"))
        };
        let found = (self.0.get(&service.to_string()))
            .ok_or_else(|| unknown("service", service, self.0.keys().collect()))?;
        match found.types.contains_key(&name.to_string()) {
            true => Ok(found),
            false => Err(unknown("type", name, found.types.keys().collect())),
        }
    }
}

impl Types {
    pub fn definition(&self, shape: &Shape) -> Option<&Definition> {
        match shape {
            Shape::Named(name) => self.types.get(name),
            _ => None,
        }
    }

    /// A union's variants, or else the shape itself.
    pub fn variants<'a>(&'a self, shape: &'a Shape) -> Vec<&'a Shape> {
        match self.definition(shape) {
            Some(Definition::Union(variants)) => (variants.iter())
                .flat_map(|variant| self.variants(variant))
                .collect(),
            _ => vec![shape],
        }
    }

    /// The field in each of `holders` and their variants that has it. An error says that none has.
    pub fn fields<'a>(
        &'a self,
        holders: &[&'a Shape],
        key: &str,
    ) -> std::result::Result<Vec<&'a Field>, String> {
        let variants = holders.iter().flat_map(|holder| self.variants(holder));
        let objects = variants.filter_map(|variant| match self.definition(variant)? {
            Definition::Object(fields) => Some(fields),
            _ => None,
        });
        let objects: Vec<_> = objects.collect();
        let found: Vec<_> = objects.iter().filter_map(|it| it.get(key)).collect();
        if !found.is_empty() {
            return Ok(found);
        }
        let known: indexmap::IndexSet<_> = objects.iter().flat_map(|it| it.keys()).collect();
        let (holder, fix) = (holders[0], suggestion(key, known));
        Err(format!("the spec has no `{key}` in {holder}; {fix}"))
    }
}
