//! Drops what is not kept of progenitor's output before it is parsed. Build scripts run
//! unoptimized, and parsing all of it would take a third of the generator's time.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// Leaves only definitions in the `types` module, and empties each `send`.
///
/// Struct builders and conversions are half of the output, and `Default` does their job.
pub(super) fn prune(items: TokenStream) -> TokenStream {
    prune_items(items, false)
}

fn prune_items(items: TokenStream, is_in_types: bool) -> TokenStream {
    let mut kept = TokenStream::new();
    // The tokens of an item, up to its braces.
    let mut head = Vec::new();
    for token in items {
        let braces = match token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => group,
            TokenTree::Punct(ref end) if end.as_char() == ';' => {
                kept.extend(head.drain(..).chain([token]));
                continue;
            }
            token => {
                head.push(token);
                continue;
            }
        };
        let has = |word| {
            head.iter()
                .any(|token| matches!(token, TokenTree::Ident(ident) if ident == word))
        };
        let content = match (has("mod") || has("impl"), is_in_types) {
            (true, true) => {
                head.clear();
                continue;
            }
            (true, false) => prune_items(braces.stream(), has("types")),
            (false, _) if has("async") => TokenStream::new(),
            (false, _) => braces.stream(),
        };
        kept.extend(
            head.drain(..)
                .chain([Group::new(Delimiter::Brace, content).into()]),
        );
    }
    kept.extend(head);
    kept
}
