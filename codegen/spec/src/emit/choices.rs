//! Enums and unions, each with a variant for what the spec does not know.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Fields, Ident};

use crate::lower::{Choice, EnumValue, Union, UnionVariant};

/// `fields` are those of a union's stand-in object.
pub(super) fn emit(
    name: &Ident,
    docs: &TokenStream,
    fields: &Fields,
    choice: &Choice,
) -> TokenStream {
    match choice {
        Choice::Enum(values) => open_enum(name, docs, values),
        Choice::Union(union) => open_union(name, docs, fields, union),
    }
}

fn open_enum(name: &Ident, docs: &TokenStream, values: &[EnumValue]) -> TokenStream {
    let variants = values
        .iter()
        .map(|value| format_ident!("{}", value.variant));
    let texts = values.iter().map(|value| &value.text);
    // Only a constant has a default that means something. Any other must not pass for a choice.
    let default = match values {
        [only] => only.text.as_str(),
        _ => "",
    };
    quote! {
        crate::generated::open_enum! {
            #docs
            #name, default #default, { #(#variants = #texts,)* }
        }
    }
}

fn open_union(name: &Ident, docs: &TokenStream, fields: &Fields, union: &Union) -> TokenStream {
    let words = union.words.iter().map(|EnumValue { variant, text }| {
        let variant = format_ident!("{variant}");
        quote!(#[serde(rename = #text)] #variant)
    });
    let variants = union
        .variants
        .iter()
        .map(|UnionVariant { name, field, .. }| {
            let name = format_ident!("{name}");
            let ty = fields
                .iter()
                .find(|candidate| candidate.ident.as_ref().is_some_and(|ident| ident == field))
                .map(|field| &field.ty);
            quote!(#[serde(untagged)] #name(#ty))
        });
    let other = union.is_open.then(|| {
        quote! {
            /// A kind that the spec does not know. It is sent back as it came.
            #[serde(untagged)]
            Other(::serde_json::Value),
        }
    });
    let first = format_ident!(
        "{}",
        union
            .variants
            .first()
            .map_or("Other", |variant| &variant.name)
    );
    let (derive, by_tag) = match &union.discriminator {
        None => (Some(quote!(::serde::Deserialize)), None),
        Some(property) => {
            let arms = union
                .variants
                .iter()
                .flat_map(|UnionVariant { name, tags, .. }| {
                    let name = format_ident!("{name}");
                    tags.iter().map(move |tag| quote!(#tag => #name))
                });
            (
                None,
                Some(quote!(
                    crate::generated::deserialize_by_tag! { #name, #property, { #(#arms,)* } }
                )),
            )
        }
    };
    quote! {
        #docs
        #[derive(Clone, Debug, PartialEq, ::serde::Serialize, #derive)]
        pub enum #name {
            #(#words,)*
            #(#variants,)*
            #other
        }

        impl ::std::default::Default for #name {
            #[inline]
            fn default() -> Self {
                Self::#first(::std::default::Default::default())
            }
        }

        #by_tag
    }
}
