//! Arguments: as data for the checker, and as structs for functions.

use indexmap::IndexMap;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{option, pascal, snake};
use crate::check::{Argument, BUILT_IN_TARGETS, Kind, Plan, Tool};

pub fn inputs(arguments: &[Argument]) -> TokenStream {
    let inputs = arguments.iter().map(|argument| {
        let Argument { name, description, required, parts, .. } = argument;
        let alias = option(argument.alias.as_ref());
        let (kind, default) = (kind(&argument.kind), option(argument.default.as_ref().map(ToString::to_string)));
        let (keys, kinds): (Vec<_>, Vec<_>) = argument.inner_targets.iter().map(|(key, kind)| (key, target_kind(kind))).unzip();
        let target = option(argument.target.as_deref().map(target_kind));
        let tier = format_ident!("{}", format!("{:?}", argument.tier));
        quote!(Input {
            name: #name, alias: #alias, parts: &[#(#parts),*], description: #description, kind: #kind, required: #required, default: #default,
            tier: Tier::#tier, target: #target, inner_targets: &[#((#keys, #kinds)),*],
        })
    });
    quote!(&[#(#inputs),*])
}

fn target_kind(kind: &str) -> TokenStream {
    let variant = pascal(kind);
    match BUILT_IN_TARGETS.contains(&kind) {
        true => quote!(TargetKind::#variant),
        false => quote!(TargetKind::Declared(#kind)),
    }
}

fn kind(of: &Kind) -> TokenStream {
    match of {
        Kind::Text {
            format,
            max_length,
            blank,
            values,
        } => {
            let format = pascal(format.as_deref().unwrap_or("free"));
            quote!(Kind::Text { format: Format::#format, max_length: #max_length, blank: #blank, values: &[#(#values),*] })
        }
        Kind::Integer { min, max } => {
            let (min, max) = (option(*min), option(*max));
            quote!(Kind::Integer { min: #min, max: #max })
        }
        Kind::Boolean => quote!(Kind::Boolean),
        Kind::Object => quote!(Kind::Object),
        Kind::Record(_, fields) => {
            let fields = inputs(fields);
            quote!(Kind::Record(#fields))
        }
        Kind::List(items, _) => {
            let items = kind(items);
            quote!(Kind::List(&#items))
        }
    }
}

pub fn structs(tools: &[Tool<'_>]) -> TokenStream {
    let mut structs = IndexMap::new();
    for tool in tools
        .iter()
        .filter(|tool| !matches!(tool.plan, Plan::Call { foresee: None, .. }))
    {
        declare(&tool.entry.name, &tool.arguments, &mut structs);
    }
    structs.into_values().collect()
}

fn declare(
    name: &str,
    arguments: &[Argument],
    structs: &mut IndexMap<String, TokenStream>,
) -> TokenStream {
    let field = |argument: &Argument| {
        let (name, description, rust_type) = (
            snake(&argument.name),
            &argument.description,
            rust_type(&argument.kind, structs),
        );
        let rust_type = if argument.required || argument.default.is_some() {
            rust_type
        } else {
            quote!(Option<#rust_type>)
        };
        quote!(#[doc = #description] pub #name: #rust_type)
    };
    let fields: Vec<TokenStream> = arguments.iter().map(field).collect();
    let ident = pascal(name);
    // A check before a dry run reads only some fields; a test holds every argument to an effect.
    let declaration = quote!(#[derive(Clone, serde::Deserialize)] #[allow(dead_code)] pub struct #ident { #(#fields),* });
    structs.insert(name.to_owned(), declaration);
    quote!(#ident)
}

fn rust_type(kind: &Kind, structs: &mut IndexMap<String, TokenStream>) -> TokenStream {
    match kind {
        Kind::Text { .. } if kind.is_repository() => quote!(crate::input::Repository),
        Kind::Text { .. } => quote!(String),
        Kind::Integer { .. } => quote!(i64),
        Kind::Boolean => quote!(bool),
        Kind::Object => quote!(serde_json::Value),
        Kind::Record(name, fields) => declare(name, fields, structs),
        Kind::List(items, _) => {
            let items = rust_type(items, structs);
            quote!(Vec<#items>)
        }
    }
}
