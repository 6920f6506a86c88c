//! `#[derive(Narrow)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, DeriveInput, Error, Field, Fields, Result, Type, Variant, spanned::Spanned};

use super::{
    attributes::{Container, Member},
    fit::{Fit, fit, takes_null},
    types::{Services, Shape, TypeName, Types},
};

/// The trait is implemented even after a mistake, so that the type's users give no errors too.
pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    if !input.generics.params.is_empty() {
        let fix = "a generic type cannot be checked against the spec; write one for each use";
        return Err(Error::new_spanned(&input.generics, fix));
    }
    let (name, services) = (&input.ident, Services::load()?);
    let container = Container::of(name, &input.attrs)?;
    let mut output = TokenStream::new();
    for source in &container.sources {
        let check = Check {
            container: &container,
            types: services.having(source)?,
            shape: Shape::Named(source.name.to_string()),
            source,
        };
        let checks = check.members(input).into_iter();
        output.extend(checks.map(|check| check.unwrap_or_else(Error::into_compile_error)));
        let spec = source.path_of(&source.name.to_string(), source.name.span());
        output.extend(quote!(impl ::forgeline_sdk::Narrow<#spec> for #name {}));
    }
    Ok(output)
}

/// The check against one of the spec's types. Each method returns what is left for rustc to check.
struct Check<'a> {
    container: &'a Container,
    types: &'a Types,
    source: &'a TypeName,
    shape: Shape,
}

impl Check<'_> {
    fn members(&self, input: &DeriveInput) -> Vec<Result<TokenStream>> {
        match &input.data {
            Data::Struct(data) => data.fields.iter().map(|it| self.field(it)).collect(),
            Data::Enum(data) if self.container.is_untagged => {
                data.variants.iter().map(|it| self.variant(it)).collect()
            }
            _ => {
                let fix = "use a struct, an untagged enum, or the SDK's own enum";
                vec![Err(Error::new(input.ident.span(), fix))]
            }
        }
    }

    fn field(&self, field: &Field) -> Result<TokenStream> {
        let Some(name) = &field.ident else {
            return Err(Error::new_spanned(field, "name this field"));
        };
        let member = Member::of(&field.attrs)?;
        let is_source =
            |only: &syn::Ident| self.container.sources.iter().any(|it| it.name == *only);
        if let Some(stray) = member.only.iter().find(|only| !is_source(only)) {
            let text = format!("`{stray}` is not in this type's `#[narrow(..)]`");
            return Err(Error::new(stray.span(), text));
        }
        let is_elsewhere = !member.only.is_empty() && !member.only.contains(&self.source.name);
        if member.is_skipped || is_elsewhere {
            return Ok(TokenStream::new());
        }
        let rust = member.wire_type.as_ref().unwrap_or(&field.ty);
        if member.is_flattened {
            let mistake = "only a `Narrow` type can be flattened";
            return (self.reads(rust, &self.shape)).ok_or(Error::new_spanned(rust, mistake));
        }
        let key = self.container.key(name, &member);
        let found = self.types.fields(&[&self.shape], &key);
        let mistake = |what: String| {
            let text = format!("in the spec, `{}.{key}` {what}", self.source.name);
            Error::new_spanned(rust, text)
        };
        let mut checks = TokenStream::new();
        for spec in found.map_err(|text| Error::new(name.span(), text))? {
            let misfit = || mistake(format!("is {}, which this type does not fit", spec.shape));
            checks.extend(self.reads(rust, &spec.shape).ok_or_else(misfit)?);
            if spec.nullable && !member.takes_null && !takes_null(rust) {
                let what = "can be null; use `Option` or `null_as_default`";
                return Err(mistake(what.to_owned()));
            }
        }
        Ok(checks)
    }

    fn variant(&self, variant: &Variant) -> Result<TokenStream> {
        let shapes = self.types.variants(&self.shape).into_iter();
        let fitting: Vec<_> = match &variant.fields {
            Fields::Unnamed(fields) if fields.unnamed.len() == 1 => shapes
                .filter_map(|shape| self.reads(&fields.unnamed[0].ty, shape))
                .collect(),
            _ => Vec::new(),
        };
        let [check] = fitting.try_into().map_err(|_| {
            let text = format!("this must fit exactly one variant of {}", self.shape);
            Error::new(variant.ident.span(), text)
        })?;
        Ok(check)
    }

    fn reads(&self, rust: &Type, shape: &Shape) -> Option<TokenStream> {
        match fit(self.types, rust, shape) {
            Fit::Yes => Some(TokenStream::new()),
            Fit::No => None,
            Fit::IfItNarrows(inner, name) => {
                let spec = self.source.path_of(name, inner.span());
                Some(quote_spanned! {inner.span()=>
                    const _: fn(&#inner) -> &dyn ::forgeline_sdk::Narrow<#spec> = |it| it;
                })
            }
        }
    }
}
