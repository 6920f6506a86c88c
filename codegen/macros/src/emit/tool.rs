//! A tool's declaration, as data.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;

use super::{arguments, option, pascal, snake};
use crate::check::{Plan, Selected, Selection, Tool};

pub fn tool(tool: &Tool<'_>) -> TokenStream {
    let entry = tool.entry;
    let (name, title, description, groups) = (
        &entry.name.value,
        &entry.title,
        entry.description.trim(),
        &entry.groups,
    );
    let (destructive, idempotent, delegable, alone) = (
        *entry.destructive,
        *entry.idempotent,
        *entry.delegable,
        entry.alone,
    );
    let opt_in = entry.opt_in;
    let (hint, audit) = (option(entry.hint.as_ref()), option(entry.audit.as_deref()));
    let tier = format_ident!("{}", format!("{:?}", *entry.tier));
    let effect = format_ident!("{}", format!("{:?}", tool.effect));
    let operations = tool.operations.iter().map(|(name, _)| name);
    let needs = tool.needs.iter().map(|service| pascal(service));
    let (inputs, verbatim) = (arguments::inputs(&tool.arguments), &entry.verbatim);
    let size = pascal(entry.size.as_deref().map_or("normal", String::as_str));
    let paging = option(entry.paging.as_ref().map(|paging| {
        let (field, key) = (
            option(paging.field.as_deref()),
            option(paging.key.as_deref()),
        );
        let (sort, limit, upstream) = (paging.sort, option(paging.limit), paging.upstream);
        quote!(Paging { field: #field, key: #key, sort: #sort, limit: #limit, upstream: #upstream })
    }));
    let shell = entry.shell.as_ref().map_or(quote!(Shell::NONE), |shell| {
        let (command, view) = (option(shell.command.as_deref()), option(shell.view.as_ref()));
        let (positional, columns) = (shell.positional.iter().map(|name| &name.value), &shell.columns);
        let wait = shell.wait;
        quote!(Shell { command: #command, positional: &[#(#positional),*], columns: &[#(#columns),*], view: #view, wait: #wait })
    });
    let output = match &tool.plan {
        Plan::Call { output, .. } => {
            let fields = fields(output);
            quote!(Output::Selected(#fields))
        }
        Plan::Function(path) => {
            quote!(Output::Derived(|| crate::schema::of_function(crate::functions::#path)))
        }
    };
    let handler = snake(name);
    quote!(Tool {
        name: #name, title: #title, description: #description, hint: #hint, groups: &[#(#groups),*],
        tier: Tier::#tier, effect: Effect::#effect, destructive: #destructive, idempotent: #idempotent,
        delegable: #delegable, alone: #alone, opt_in: #opt_in, needs: &[#(Service::#needs),*], operations: &[#(#operations),*],
        audit: #audit, inputs: #inputs, output: #output, size: Size::#size, verbatim: &[#(#verbatim),*],
        paging: #paging, shell: #shell, handler: handlers::#handler,
    })
}

fn fields(fields: &[Selection]) -> TokenStream {
    let fields = fields.iter().map(|field| {
        let Selection { name, optional, .. } = field;
        let (description, select) = (option(field.description.as_ref()), select(&field.selected));
        quote!(Field { name: #name, description: #description, optional: #optional, select: #select })
    });
    quote!(&[#(#fields),*])
}

fn select(selected: &Selected) -> TokenStream {
    match selected {
        Selected::Constant(Value::Bool(flag)) => quote!(Select::Flag(#flag)),
        Selected::Constant(text) => {
            let text = text.as_str();
            quote!(Select::Words(#text))
        }
        Selected::Scalar(scalar) => {
            let scalar = pascal(scalar);
            quote!(Select::Scalar(Scalar::#scalar))
        }
        Selected::Document(required) => quote!(Select::Document(&[#(#required),*])),
        Selected::Etag => quote!(Select::Etag),
        Selected::Key(key, inner) => {
            let inner = select(inner);
            quote!(Select::Key(#key, &#inner))
        }
        Selected::Each(inner) => {
            let inner = select(inner);
            quote!(Select::Each(&#inner))
        }
        Selected::Fields(inner) => {
            let inner = fields(inner);
            quote!(Select::Fields(#inner))
        }
    }
}
