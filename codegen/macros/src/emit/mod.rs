//! Writes the Rust for a checked registry.

mod arguments;
mod handler;
mod tool;

use heck::ToPascalCase;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use serde_json::Value;

use crate::check::Registry;

pub fn registry(registry: &Registry<'_>) -> TokenStream {
    let tools = registry.tools.iter().map(tool::tool);
    let handlers = registry.tools.iter().map(handler::handler);
    let structs = arguments::structs(&registry.tools);
    let resources = registry.resources.iter().map(|resource| {
        let (name, uri, tool) = (&resource.name.value, &resource.uri.value, &resource.tool.value);
        let (description, field) = (&resource.description, &resource.field);
        quote!(Resource { name: #name, uri: #uri, description: #description, tool: #tool, field: #field })
    });
    let prompts = registry.prompts.iter().map(|(prompt, inputs)| {
        let (name, title, description, text) = (&prompt.name.value, &prompt.title, &prompt.description, prompt.text.trim());
        let (inputs, tools) = (arguments::inputs(inputs), prompt.tools.iter().map(|tool| &tool.value));
        quote!(Prompt { name: #name, title: #title, description: #description, inputs: #inputs, tools: &[#(#tools),*], text: #text })
    });
    let targets = registry.targets.iter().map(|target| {
        let (name, plain_names) = (&target.name.value, target.plain_names);
        quote!(DeclaredTarget { name: #name, plain_names: #plain_names })
    });
    quote! {
        // Here and not around the macro, where a mistake in the registry would leave them unused.
        use forgeline_sdk::{Effect, Service};

        use crate::{context::Context, input::Arguments, model::*};

        pub(crate) static TARGETS: &[DeclaredTarget] = &[#(#targets),*];
        pub static TOOLS: &[Tool] = &[#(#tools),*];
        pub static RESOURCES: &[Resource] = &[#(#resources),*];
        pub static PROMPTS: &[Prompt] = &[#(#prompts),*];

        /// The checked arguments that each function is handed.
        pub(crate) mod arguments { #structs }

        mod handlers {
            use super::*;
            #(#handlers)*
        }
    }
}

/// In place of a registry with a mistake. Without it, rustc would warn of each `use` that only a tool needs.
pub fn function_imports(functions: &[syn::Path]) -> TokenStream {
    quote!(#(#[allow(unused_imports)] use crate::functions::#functions as _;)*)
}

pub fn examples(registry: &Registry<'_>) -> TokenStream {
    let (mut table, mut tests) = (Vec::new(), Vec::new());
    for entry in registry.tools.iter().map(|tool| tool.entry) {
        for (index, example) in entry.examples.iter().enumerate() {
            let (tool, json) = (
                &entry.name.value,
                Value::Object(example.value.clone()).to_string(),
            );
            let (test, position) = (format_ident!("{tool}_{}", index + 1), table.len());
            table.push(quote!((#tool, #json)));
            tests.push(quote! {
                #[tokio::test]
                async fn #test() {
                    super::check(EXAMPLES[#position]).await;
                }
            });
        }
    }
    quote! {
        /// Each tool's name, and an example of it as JSON.
        pub static EXAMPLES: &[(&str, &str)] = &[#(#table),*];
        #(#tests)*
    }
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}

fn pascal(name: &str) -> Ident {
    format_ident!("{}", name.to_pascal_case())
}

/// Raw, since `ref` and `type` are good argument names.
fn snake(name: &str) -> Ident {
    Ident::new_raw(name.trim_start_matches("r#"), Span::call_site())
}
