//! Runs progenitor on a lowered spec and reshapes the syntax tree that it returns.

mod builders;
mod choices;
mod objects;
mod prune;
mod secrets;
mod table;

use proc_macro2::TokenStream;
use progenitor_impl::{GenerationSettings, Generator, InterfaceStyle};
use quote::quote;
use syn::{GenericArgument, Item, PathArguments, Type, visit_mut::VisitMut};

use crate::{
    Error, Operation, Spec,
    lower::{Lowered, UPLOAD, lower},
};

pub(crate) use table::json_operations;

/// The source of one service's module.
pub(crate) fn client(spec: &Spec, operations: &[Operation]) -> Result<String, Error> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::new(
            spec.service.directory(),
            format!("cannot be generated: {cause}"),
        )
    };
    let Lowered {
        document,
        calls,
        choices,
        ..
    } = lower(spec, operations);
    let mut stock = run_progenitor(document).map_err(|cause| failed(&cause))?;
    KeepOffsets.visit_file_mut(&mut stock);

    let types = take_module(&mut stock, "types")
        .into_iter()
        .filter_map(|item| {
            let (name, attributes, fields) = match &item {
                Item::Struct(item) => (&item.ident, &item.attrs, &item.fields),
                Item::Enum(item) => (&item.ident, &item.attrs, &syn::Fields::Unit),
                _ => return None,
            };
            let docs: Vec<_> = attributes
                .iter()
                .filter(|attribute| attribute.path().is_ident("doc"))
                .collect();
            let docs = quote!(#(#docs)*);
            let definition = match choices.get(&name.to_string()) {
                Some(choice) => choices::emit(name, &docs, fields, choice),
                None => objects::emit(name, &docs, fields),
            };
            Some(quote! {
                #definition

                #[diagnostic::do_not_recommend]
                impl crate::Narrow<#name> for #name {}
            })
        });
    let types: Vec<_> = types.collect();
    let builders = builders::emit(take_module(&mut stock, "builder"), &calls)
        .map_err(|cause| failed(&cause))?;
    let methods = calls.iter().map(builders::client_method);
    let table = table::emit(spec, operations);
    let example = format!("/src/examples/{}.md", spec.service.name());
    let file = quote! {
        /// The bodies of requests and replies.
        #[allow(clippy::all)]
        pub mod types {
            #(#types)*
        }

        /// A builder for each operation. [`Client`]'s methods return them.
        #[allow(clippy::all)]
        pub mod builder {
            #[allow(unused_imports)]
            use super::types;
            #[allow(unused_imports)]
            use crate::runtime::ByteStream;

            #builders
        }

        /// Has a method for each operation. A clone shares the connection pool.
        ///
        #[doc = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), #example))]
        #[derive(Clone, Debug)]
        pub struct Client {
            pub(crate) inner: crate::runtime::Session,
        }

        #[allow(clippy::all)]
        impl Client {
            #(#methods)*
        }

        #table
    };
    Ok(prettyplease::unparse(
        &syn::parse2(file).map_err(|cause| failed(&cause))?,
    ))
}

fn run_progenitor(document: serde_json::Value) -> Result<syn::File, Box<dyn std::error::Error>> {
    let mut settings = GenerationSettings::new();
    settings
        .with_interface(InterfaceStyle::Builder)
        .with_map_type("::std::collections::BTreeMap")
        .with_replacement(UPLOAD, "crate::runtime::Upload", std::iter::empty());
    let tokens: TokenStream =
        Generator::new(&settings).generate_tokens(&serde_json::from_value(document)?)?;
    Ok(syn::parse2(prune::prune(tokens))?)
}

fn take_module(file: &mut syn::File, name: &str) -> Vec<Item> {
    let content = file.items.iter_mut().find_map(|item| match item {
        Item::Mod(module) if module.ident == name => module.content.take(),
        _ => None,
    });
    content.map(|(_, items)| items).unwrap_or_default()
}

/// Has a date keep the offset that the server sent.
struct KeepOffsets;

impl VisitMut for KeepOffsets {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        if path
            .segments
            .iter()
            .map(|segment| &segment.ident)
            .eq(["chrono", "offset", "Utc"].iter())
        {
            *path = syn::parse_quote!(::chrono::FixedOffset);
        }
        syn::visit_mut::visit_path_mut(self, path);
    }

    fn visit_block_mut(&mut self, _: &mut syn::Block) {}
}

/// The type arguments of `ty`, if the last word of its path is `name`.
fn arguments_of<'a>(ty: &'a Type, name: &str) -> Option<Vec<&'a Type>> {
    let Type::Path(ty) = ty else { return None };
    let last = ty.path.segments.last().filter(|last| last.ident == name)?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else {
        return None;
    };
    let types = arguments.args.iter().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    Some(types.collect())
}

/// `T`, if `ty` is `name<T, ..>`.
fn inside<'a>(ty: &'a Type, name: &str) -> Option<&'a Type> {
    arguments_of(ty, name)?.first().copied()
}
