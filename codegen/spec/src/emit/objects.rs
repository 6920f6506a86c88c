//! Makes typify's structs take null for any list or map, and gives them `Default`.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Field, Fields, Ident, Meta, Token, Type, parse_quote, punctuated::Punctuated};

use super::{arguments_of, inside, secrets};

pub(super) fn emit(name: &Ident, docs: &TokenStream, fields: &Fields) -> TokenStream {
    let mut taken = HashSet::new();
    let fields: Vec<_> = fields
        .iter()
        .map(|field| emit_field(field, &mut taken))
        .collect();
    let expecting = format!("an object ({name})");
    let masking_debug = secrets::masking_debug(name, &fields);
    let derived_debug = masking_debug.is_none().then(|| quote!(Debug,));
    quote! {
        #docs
        #[derive(Clone, #derived_debug Default, PartialEq, ::serde::Serialize, ::serde::Deserialize)]
        #[serde(expecting = #expecting)]
        pub struct #name {
            #(#fields,)*
        }

        #masking_debug
    }
}

fn emit_field(field: &Field, taken: &mut HashSet<String>) -> Field {
    let (serde, mut docs): (Vec<_>, Vec<_>) = field
        .attrs
        .iter()
        .cloned()
        .partition(|attribute| attribute.path().is_ident("serde"));
    let mut options: Vec<Meta> = serde
        .iter()
        .filter_map(|attribute| {
            attribute
                .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
                .ok()
        })
        .flatten()
        .collect();
    let has = |options: &[Meta], name| options.iter().any(|option| option.path().is_ident(name));

    let mut ty = field.ty.clone();
    if let Some(recursive) = inside(&field.ty, "Box").and_then(|boxed| inside(boxed, "Option")) {
        // Typify may box the `Option` itself, and then writes unset as null.
        ty = parse_quote!(::std::option::Option<::std::boxed::Box<#recursive>>);
        options.push(parse_quote!(
            skip_serializing_if = "::std::option::Option::is_none"
        ));
    }

    let is_flattened = has(&options, "flatten");
    if is_flattened {
        docs.push(parse_quote!(#[doc = "Fields that the spec does not know. They are sent back as they came."]));
    } else {
        let optional = inside(&field.ty, "Option");
        if let Some(reader) = collection_reader(optional.unwrap_or(&field.ty)) {
            if optional.is_none() {
                // An empty list that was read is written again.
                options.retain(|option| !option.path().is_ident("skip_serializing_if"));
            } else if !has(&options, "default") {
                options.push(parse_quote!(default));
            }
            options.push(parse_quote!(deserialize_with = #reader));
        }
    }

    // `links` and `_links`, or `extra` and the unknown fields, want the same Rust name.
    let wanted = field
        .ident
        .as_ref()
        .map(Ident::to_string)
        .unwrap_or_default();
    let mut name = wanted.clone();
    while !taken.insert(name.clone()) {
        name.push('_');
    }
    if name != wanted && !is_flattened && !has(&options, "rename") {
        options.push(parse_quote!(rename = #wanted));
    }

    let name = format_ident!("{name}");
    let serde = (!options.is_empty()).then(|| quote!(#[serde(#(#options),*)]));
    parse_quote!(#(#docs)* #serde pub #name: #ty)
}

/// The function that reads `ty`, if it is a list or a map.
fn collection_reader(ty: &Type) -> Option<&'static str> {
    let arguments = ["Vec", "BTreeMap", "Map"]
        .into_iter()
        .find_map(|name| arguments_of(ty, name))?;
    let element = *arguments.last()?;
    let holds_null = inside(element, "Option").is_some() || is_json_value(element);
    Some(if holds_null {
        "crate::lenient::null_as_default"
    } else {
        "crate::generated::without_nulls"
    })
}

fn is_json_value(ty: &Type) -> bool {
    matches!(ty, Type::Path(ty) if ty.path.segments.iter().map(|segment| &segment.ident).eq(["serde_json", "Value"].iter()))
}
