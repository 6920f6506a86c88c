//! A tool's handler: a call of the generated client, or of its function.

use proc_macro2::TokenStream;
use quote::quote;

use super::{pascal, snake};
use crate::{
    catalog::{ResponseKind, Schema},
    check::{Document, Origin, Plan, Request, Tool},
};

pub fn handler(tool: &Tool<'_>) -> TokenStream {
    let (name, typed) = (snake(&tool.entry.name), pascal(&tool.entry.name));
    let body = match &tool.plan {
        Plan::Function(path) => {
            quote!(crate::select::serialized(crate::functions::#path(cx, given.typed::<arguments::#typed>()?).await?))
        }
        Plan::Call {
            name,
            request,
            documents,
            foresee,
            ..
        } => {
            let foresee = foresee.iter();
            let documents = documents.iter().map(document);
            let send = send(name, request);
            let answer = if tool
                .entry
                .paging
                .as_ref()
                .is_some_and(|paging| paging.upstream)
            {
                quote! {
                    crate::paging::numbered(cx, |page| async move {
                        let reply = { #send };
                        let total = reply.total_count();
                        let answer = crate::select::answer(cx, None, reply.json().await?)?;
                        Ok(crate::paging::split(cx, answer, total))
                    }).await.map(|items| crate::paging::joined(cx, items))
                }
            } else {
                let read = match request.operation.response.kind {
                    ResponseKind::Json => quote!(reply.json().await?),
                    ResponseKind::Stream => {
                        quote!(String::from_utf8_lossy(&reply.bytes().await?).into())
                    }
                    ResponseKind::Empty => quote!({
                        reply.decode().await?;
                        serde_json::Value::Null
                    }),
                };
                quote! {
                    let reply = { #send };
                    let etag = reply.etag().map(str::to_owned);
                    crate::select::answer(cx, etag, #read)
                }
            };
            quote! {
                #(if cx.is_dry_run() { crate::functions::#foresee(cx, given.typed::<arguments::#typed>()?).await?; })*
                #(#documents)*
                #answer
            }
        }
    };
    quote! {
        #[allow(unused_variables, unused_mut)]
        pub fn #name<'a>(cx: &'a Context<'a>, given: &'a Arguments) -> Answering<'a> {
            Box::pin(async move { #body })
        }
    }
}

/// Shadows `given` with arguments in which the document is fit to be written.
fn document(Document { input, read }: &Document<'_>) -> TokenStream {
    let Some(read) = read else {
        return quote!(let given = &crate::document::new(cx, given, #input).await?;);
    };
    let (send, required) = (send(read.name, &read.request), &read.required);
    let expected = read.etag.as_ref().map_or(quote!(None), value);
    quote! {
        let reply = { #send };
        let etag = reply.etag().map(str::to_owned);
        let current = crate::document::Current::new(etag, reply.json().await?, &[#(#required),*])?;
        let given = &crate::document::edited(cx, given, #input, current, #expected).await?;
    }
}

fn send(operation: &str, request: &Request<'_>) -> TokenStream {
    let (service, id) = operation.split_once('.').unwrap_or_default();
    // The untyped twin, so that a document is sent exactly as it was given.
    let twin = (request.operation.body.as_ref())
        .filter(|body| body.required || !request.body.is_empty())
        .and_then(|body| body.raw_twin.as_deref());
    let (service, method) = (snake(service), snake(twin.unwrap_or(id)));
    let parameters = request.parameters.iter().map(|(parameter, origin)| {
        let (setter, value) = (snake(&parameter.setter), value(origin));
        let rust_type = rust_type(request.service.schema(&parameter.schema));
        quote!(if let Some(value) = #value { request = request.#setter(crate::select::typed::<#rust_type>(value)?); })
    });
    let body = twin.map(|_| {
        let parts = request.body.iter().map(|(path, origin)| {
            let value = value(origin);
            quote!((&[#(#path),*], #value))
        });
        quote!(request = request.body(crate::select::body(vec![#(#parts),*]));)
    });
    quote! {
        let mut request = cx.#service()?.#method();
        #(#parameters)*
        #body
        request.send().await?
    }
}

/// An expression of type `Option<serde_json::Value>`.
fn value(origin: &Origin) -> TokenStream {
    match origin {
        Origin::Input(name) => quote!(given.get(#name).cloned()),
        Origin::RepositoryPart(name, index) => quote!(given.repository_part(#name, #index)),
        Origin::Fixed(value) => {
            let json = value.to_string();
            quote!(Some(serde_json::from_str::<serde_json::Value>(#json).unwrap_or_default()))
        }
        Origin::Listed(item) => {
            let item = value(item);
            quote!(#item.map(|item| serde_json::Value::Array(vec![item])))
        }
        Origin::PageNumber => quote!(Some(serde_json::Value::from(page.number))),
        Origin::PageSize => quote!(Some(serde_json::Value::from(page.size))),
    }
}

fn rust_type(schema: Schema<'_>) -> TokenStream {
    match (schema.kind(), schema.items()) {
        ("integer", _) => quote!(i64),
        ("boolean", _) => quote!(bool),
        ("array", Some(items)) => {
            let items = rust_type(items);
            quote!(Vec<#items>)
        }
        _ => quote!(String),
    }
}
