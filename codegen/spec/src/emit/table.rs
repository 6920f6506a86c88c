//! The `OPERATIONS` table and the bundled `SPEC`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::{Operation, Paging, PagingStyle, Response, Spec};

pub(super) fn emit(spec: &Spec, operations: &[Operation]) -> TokenStream {
    let service = variant(spec.service);
    let rows = operations.iter().map(|operation| {
        let Operation {
            id,
            method,
            path,
            accept,
            source,
            ..
        } = operation;
        let effect = optional(
            operation
                .effect
                .map(variant)
                .map(|effect| quote!(crate::runtime::Effect::#effect)),
        );
        let least_role = optional(operation.least_role.as_ref().map(|role| quote!(#role)));
        let paging = optional(operation.paging.as_ref().map(paging));
        quote! {
            crate::runtime::Operation {
                id: #id,
                service: crate::runtime::Service::#service,
                method: #method,
                path: #path,
                accept: #accept,
                effect: #effect,
                least_role: #least_role,
                source: #source,
                paging: #paging,
            }
        }
    });
    let bundle = spec.service.bundle_name();
    quote! {
        /// Every operation of the spec.
        pub static OPERATIONS: &[crate::runtime::Operation] = &[#(#rows),*];

        /// The spec as one OpenAPI 3.0 document in JSON, with the true media types.
        pub static SPEC: &str = include_str!(#bundle);
    }
}

fn paging(
    Paging {
        style,
        items,
        size,
        total,
    }: &Paging,
) -> TokenStream {
    match style {
        PagingStyle::Cursor => quote!(crate::runtime::Paging::Cursor { items: #items }),
        PagingStyle::Offset => quote!(crate::runtime::Paging::Offset { items: #items }),
        PagingStyle::Page => {
            let (size, has_total) = (size.as_deref().unwrap_or("limit"), total.unwrap_or(true));
            quote!(crate::runtime::Paging::Page { items: #items, size: #size, has_total: #has_total })
        }
    }
}

/// A macro call that names each operation with a JSON reply, for tests that range over them all.
pub(crate) fn json_operations(operations: &[Operation]) -> String {
    let with_json = operations
        .iter()
        .filter(|operation| matches!(operation.response, Response::Json(_)));
    let ids = with_json.map(|operation| format_ident!("{}", operation.id));
    quote!(json_operations![#(#ids),*]).to_string()
}

/// The name of a unit variant, which its counterpart in the SDK shares.
pub(super) fn variant(value: impl std::fmt::Debug) -> syn::Ident {
    format_ident!("{}", format!("{value:?}"))
}

fn optional(value: Option<TokenStream>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}
