//! Keeps progenitor's builders and setters, and has `send` hand their values to the runtime.
//!
//! Every function is `#[inline]`, so machine code is made only for operations that are called.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;
use syn::{Expr, ImplItem, ImplItemFn, Item, ItemStruct, ReturnType, Stmt, Type, parse_quote};

use super::{inside, table::variant};
use crate::{Body, Operation, Parameter, Place, docs, lower::Call, names};

pub(super) fn emit(stock: Vec<Item>, calls: &[Call]) -> Result<TokenStream, String> {
    let mut builders = HashMap::new();
    let mut last_struct = None;
    for item in stock {
        match (item, last_struct.take()) {
            (Item::Struct(definition), _) => last_struct = Some(definition),
            (Item::Impl(block), Some(definition)) => {
                builders.insert(definition.ident.to_string(), (definition, block.items));
            }
            _ => {}
        }
    }
    calls
        .iter()
        .map(|call| {
            builders
                .remove(&names::pascal(&call.name))
                .and_then(|(definition, methods)| builder(call, definition, methods))
                .ok_or_else(|| {
                    format!(
                        "progenitor made no builder of the usual shape for `{}`",
                        call.name
                    )
                })
        })
        .collect()
}

pub(super) fn client_method(call: &Call) -> TokenStream {
    let Operation {
        id,
        method,
        path,
        summary,
        description,
        ..
    } = call.operation;
    let mut paragraphs: Vec<_> = summary
        .iter()
        .chain(description)
        .map(|prose| docs::paragraph(prose))
        .collect();
    if call.name != *id {
        paragraphs = vec![format!("As [`Self::{id}`], with a body of untyped JSON")];
    }
    paragraphs.push(format!("`{method} {path}`"));
    paragraphs.extend(
        call.operation
            .least_role
            .iter()
            .map(|role| format!("Least role: `{role}`.")),
    );
    paragraphs.extend(
        call.operation
            .deprecated
            .then(|| "The server has deprecated it.".to_owned()),
    );
    paragraphs.extend(
        call.operation
            .undocumented
            .then(|| "It is not in the server's manual, and may change.".to_owned()),
    );
    let docs = paragraphs.join("\n\n");
    let (name, builder) = (
        format_ident!("{}", call.name),
        format_ident!("{}", names::pascal(&call.name)),
    );
    quote! {
        #[doc = #docs]
        #[inline]
        pub fn #name(&self) -> builder::#builder<'_> {
            builder::#builder::new(self)
        }
    }
}

fn builder(call: &Call, mut definition: ItemStruct, stock: Vec<ImplItem>) -> Option<TokenStream> {
    let operation = call.operation;
    let mut methods: HashMap<_, _> = stock
        .into_iter()
        .filter_map(|item| match item {
            ImplItem::Fn(method) => Some((method.sig.ident.to_string(), method)),
            _ => None,
        })
        .collect();
    let reply = reply_type(methods.get("send")?)?.clone();
    let mut new = methods.remove("new")?;
    new.vis = parse_quote!(pub(super));
    for Parameter { setter, .. } in operation
        .parameters
        .iter()
        .filter(|parameter| parameter.required)
    {
        *initial_value(&mut new, setter)? = parse_quote!(Err(crate::generated::unset(#setter)));
    }
    let body_setter = match operation.body {
        Some(Body::Json { .. } | Body::Bytes { .. }) => {
            Some(plain_body(operation, &mut definition, &mut new)?)
        }
        Some(Body::Fields { .. }) | None => None,
    };
    let setters = operation.parameters.iter().map(|parameter| {
        let stock = methods.remove(&parameter.setter)?;
        let setter = counter_setter(parameter).unwrap_or(stock);
        let need = if parameter.required {
            "Required."
        } else {
            "Optional."
        };
        let docs = format!(
            "{need} {}",
            docs::paragraph(parameter.description.as_deref().unwrap_or_default())
        );
        let docs = docs.trim_end();
        Some(quote!(#[doc = #docs] #setter))
    });
    let setters = setters.collect::<Option<Vec<_>>>()?;
    definition
        .attrs
        .retain(|attribute| !attribute.path().is_ident("derive"));
    // An upload may be a stream, which cannot be cloned.
    let uploads = matches!(operation.body, Some(Body::Bytes { .. }))
        || (operation.parameters.iter()).any(|parameter| parameter.place == Place::Multipart);
    if !uploads {
        definition.attrs.push(parse_quote!(#[derive(Clone)]));
    }
    let name = &definition.ident;
    let request = request(call);
    let items = call.item.as_ref().map(item_type).map(|item| {
        quote! {
            /// Streams the items of every page, asking for each page when it is needed.
            #[inline]
            pub fn items(self) -> crate::runtime::Items<#item> {
                self.client.inner.items(self.request().finish())
            }
        }
    });
    Some(quote! {
        #[must_use = "nothing is sent until `send` is awaited"]
        #definition

        /// Leaves out the arguments, which can be secret.
        impl ::std::fmt::Debug for #name<'_> {
            #[inline]
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                formatter.debug_struct(stringify!(#name)).finish_non_exhaustive()
            }
        }

        impl<'a> #name<'a> {
            #[inline]
            #new
            #(#setters)*
            #body_setter

            /// Sends the request. Any 2xx gives a reply, whose body has not been decoded yet.
            #[inline]
            pub fn send(self) -> crate::generated::Sending<'a, #reply> {
                let session = &self.client.inner;
                self.request().send(session)
            }
            #items

            #[inline]
            fn request(self) -> crate::generated::Call {
                #request
            }
        }
    })
}

/// GoCD gives a counter as text in some replies and as a number in others, so its setter takes either.
fn counter_setter(parameter: &Parameter) -> Option<ImplItemFn> {
    let name = &parameter.setter;
    let field = format_ident!("{name}");
    (parameter.place == Place::Path && name.ends_with("_counter")).then(|| {
        parse_quote! {
            /// It may be a number or its text.
            #[inline]
            pub fn #field<V: ::std::fmt::Display>(mut self, value: V) -> Self {
                self.#field = crate::generated::counter(#name, &value);
                self
            }
        }
    })
}

/// `T` of the stock `send() -> Result<ResponseValue<T>, _>`.
fn reply_type(send: &ImplItemFn) -> Option<&Type> {
    let ReturnType::Type(_, output) = &send.sig.output else {
        return None;
    };
    inside(inside(output, "Result")?, "ResponseValue")
}

/// Has the builder hold its body as an `Option` of the type itself, not of typify's builder for
/// that type. Returns the setter.
fn plain_body(
    operation: &Operation,
    definition: &mut ItemStruct,
    new: &mut ImplItemFn,
) -> Option<TokenStream> {
    let field = definition
        .fields
        .iter_mut()
        .find(|field| field.ident.as_ref().is_some_and(|name| name == "body"))?;
    let mut ty = inside(&field.ty, "Result")?.clone();
    if let Type::Path(ty) = &mut ty {
        ty.path.segments = ty
            .path
            .segments
            .iter()
            .filter(|segment| segment.ident != "builder")
            .cloned()
            .collect();
    }
    field.ty = parse_quote!(Option<#ty>);

    *initial_value(new, "body")? = parse_quote!(None);

    let (argument, value) = match operation.body {
        Some(Body::Bytes { .. }) => (quote!(impl Into<#ty>), quote!(body.into())),
        _ => (quote!(#ty), quote!(body)),
    };
    Some(quote! {
        /// The request's body.
        #[inline]
        pub fn body(mut self, body: #argument) -> Self {
            self.body = Some(#value);
            self
        }
    })
}

/// What the stock `new` sets a field to.
fn initial_value<'a>(new: &'a mut ImplItemFn, name: &str) -> Option<&'a mut Expr> {
    let Stmt::Expr(Expr::Struct(initial), _) = new.block.stmts.first_mut()? else {
        return None;
    };
    let mut fields = initial.fields.iter_mut();
    Some(
        &mut fields
            .find(|field| matches!(&field.member, syn::Member::Named(member) if member == name))?
            .expr,
    )
}

fn request(call: &Call) -> TokenStream {
    let row = syn::Index::from(call.row);
    let arguments = call.operation.parameters.iter().map(|parameter| {
        let (place, name, field) = (
            variant(parameter.place),
            &parameter.name,
            format_ident!("{}", parameter.setter),
        );
        quote!(.argument(crate::generated::Place::#place, #name, self.#field))
    });
    let body = match &call.operation.body {
        Some(Body::Json { required, .. }) => quote!(.json(self.body).require_body(#required)),
        Some(Body::Bytes {
            required,
            content_type,
            ..
        }) => quote!(.bytes(#content_type, self.body).require_body(#required)),
        Some(Body::Fields { required, .. }) => quote!(.require_body(#required)),
        None => quote!(),
    };
    quote!(crate::generated::Call::new(&super::OPERATIONS[#row]) #(#arguments)* #body)
}

fn item_type(lowered: &Value) -> TokenStream {
    match lowered["$ref"]
        .as_str()
        .and_then(|reference| reference.rsplit('/').next())
    {
        Some(name) => {
            let name = format_ident!("{name}");
            quote!(types::#name)
        }
        None if lowered["type"] == "string" => quote!(String),
        None => quote!(::serde_json::Value),
    }
}
