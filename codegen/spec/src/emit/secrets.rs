//! Keeps tokens and passwords out of a type's `Debug` output.
//!
//! They are known by their names, so that those of a newly imported spec are covered too.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Field, Ident, Type};

use super::inside;

/// Ciphertext counts: any pipeline of the same GoCD can have it decrypted.
const SECRET_ENDINGS: [&str; 5] = [
    "authorization_header",
    "encrypted_value",
    "password",
    "secret",
    "token",
];

/// A `Debug` for the struct, if the derived one would show a secret.
pub(super) fn masking_debug(owner: &Ident, fields: &[Field]) -> Option<TokenStream> {
    if !fields.iter().any(|field| is_secret(owner, field)) {
        return None;
    }
    let entries = fields.iter().map(|field| {
        let name = &field.ident;
        let shown = match (is_secret(owner, field), inside(&field.ty, "Option")) {
            (false, _) => quote!(self.#name),
            (true, Some(_)) => quote!(self.#name.as_ref().map(|_| crate::redact::MASK)),
            (true, None) => quote!(crate::redact::MASK),
        };
        quote!(.field(stringify!(#name), &#shown))
    });
    Some(quote! {
        impl ::std::fmt::Debug for #owner {
            #[inline]
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                formatter.debug_struct(stringify!(#owner)) #(#entries)* .finish()
            }
        }
    })
}

fn is_secret(owner: &Ident, field: &Field) -> bool {
    let Type::Path(ty) = inside(&field.ty, "Option").unwrap_or(&field.ty) else {
        return false;
    };
    let is_text = (ty.path.segments.last()).is_some_and(|last| last.ident == "String");
    let name = field.ident.as_ref().map(Ident::to_string);
    let name = name.unwrap_or_default();
    // Forgejo hands out a new token as `sha1`.
    let is_new_token = owner == "AccessToken" && name == "sha1";
    is_text && (is_new_token || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending)))
}
