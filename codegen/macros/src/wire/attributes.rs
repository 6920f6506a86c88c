//! What `#[serde(..)]` and `#[narrow(..)]` say of a type or a field. An option that could read
//! something other than what is checked is refused.

use heck::{ToKebabCase, ToLowerCamelCase, ToPascalCase};
use syn::{
    Attribute, Error, Ident, LitStr, Result, Token, Type, ext::IdentExt, meta::ParseNestedMeta,
    parenthesized, punctuated::Punctuated,
};

use super::types::TypeName;

pub struct Container {
    pub sources: Vec<TypeName>,
    pub is_untagged: bool,
    recase: fn(&str) -> String,
}

#[derive(Default)]
pub struct Member {
    rename: Option<LitStr>,
    pub is_skipped: bool,
    pub is_flattened: bool,
    pub takes_null: bool,
    /// What its `deserialize_with` reads.
    pub wire_type: Option<Type>,
    /// The sources that have it; empty for all.
    pub only: Vec<Ident>,
}

impl Container {
    pub fn of(name: &Ident, attributes: &[Attribute]) -> Result<Self> {
        let mut container = Self {
            sources: Vec::new(),
            is_untagged: false,
            recase: str::to_owned,
        };
        for attribute in named(attributes, "narrow") {
            let sources = Punctuated::<TypeName, Token![,]>::parse_terminated;
            (container.sources).extend(attribute.parse_args_with(sources)?);
        }
        if container.sources.is_empty() {
            let fix = "name the spec's type that this reads, as in `#[narrow(gocd::Agent)]`";
            return Err(Error::new(name.span(), fix));
        }
        options(attributes, "serde", |name, option| {
            match name {
                "untagged" => container.is_untagged = true,
                "rename_all" => {
                    container.recase = match text(option)?.value().as_str() {
                        "camelCase" => str::to_lower_camel_case,
                        "PascalCase" => str::to_pascal_case,
                        "kebab-case" => str::to_kebab_case,
                        _ => return Err(unchecked(option)),
                    }
                }
                "default" | "expecting" => skip_value(option)?,
                _ => return Err(unchecked(option)),
            }
            Ok(())
        })?;
        Ok(container)
    }

    /// The field's name in a reply.
    pub fn key(&self, name: &Ident, member: &Member) -> String {
        let own = || (self.recase)(&name.unraw().to_string());
        member.rename.as_ref().map_or_else(own, LitStr::value)
    }
}

impl Member {
    pub fn of(attributes: &[Attribute]) -> Result<Self> {
        let (mut member, mut reader) = (Self::default(), None);
        options(attributes, "serde", |name, option| {
            match name {
                "rename" => member.rename = Some(text(option)?),
                "skip" | "skip_deserializing" => member.is_skipped = true,
                "flatten" => member.is_flattened = true,
                "deserialize_with" => reader = Some(text(option)?),
                "default" | "skip_serializing_if" => skip_value(option)?,
                _ => return Err(unchecked(option)),
            }
            Ok(())
        })?;
        options(attributes, "narrow", |name, option| {
            match name {
                "wire" if reader.is_some() => member.wire_type = Some(option.value()?.parse()?),
                "only" => {
                    let names;
                    parenthesized!(names in option.input);
                    let names = Punctuated::<Ident, Token![,]>::parse_separated_nonempty(&names)?;
                    member.only.extend(names);
                }
                _ => {
                    let fix = "use `only(Type)`, or `wire = Type` beside a `deserialize_with`";
                    return Err(option.error(fix));
                }
            }
            Ok(())
        })?;
        if let Some(reader) = reader.filter(|_| member.wire_type.is_none()) {
            if !reader.value().ends_with("null_as_default") {
                let fix = "say what this function reads, as in `#[narrow(wire = String)]`";
                return Err(Error::new(reader.span(), fix));
            }
            member.takes_null = true;
        }
        Ok(member)
    }
}

fn named<'a>(attributes: &'a [Attribute], name: &str) -> impl Iterator<Item = &'a Attribute> {
    (attributes.iter()).filter(move |attribute| attribute.path().is_ident(name))
}

fn options(
    attributes: &[Attribute],
    name: &str,
    mut take: impl FnMut(&str, &ParseNestedMeta<'_>) -> Result<()>,
) -> Result<()> {
    named(attributes, name).try_for_each(|attribute| {
        attribute
            .parse_nested_meta(|option| take(&option.path.require_ident()?.to_string(), &option))
    })
}

fn text(option: &ParseNestedMeta<'_>) -> Result<LitStr> {
    option.value()?.parse()
}

fn skip_value(option: &ParseNestedMeta<'_>) -> Result<()> {
    if option.input.peek(Token![=]) {
        text(option)?;
    }
    Ok(())
}

fn unchecked(option: &ParseNestedMeta<'_>) -> Error {
    option.error("this option cannot be checked against the spec; decode plainly, then convert")
}
