//! `field!` and `key!`: paths into a document that stays untyped, since it is passed on.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Error, Expr, Ident, Result, Token, braced,
    ext::IdentExt,
    parse::{Parse, ParseStream},
    punctuated::Punctuated,
    token,
};

use super::{
    fit::is_text,
    types::{Services, Shape, TypeName},
};

/// `gocd::PipelineConfig.origin.id as str`, or `gocd::{StageConfig, JobConfig}.name`
struct Path {
    roots: Vec<TypeName>,
    keys: Vec<Ident>,
    cast: Option<Ident>,
}

impl Parse for Path {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let service: Ident = input.parse()?;
        input.parse::<Token![::]>()?;
        let names = if input.peek(token::Brace) {
            let names;
            braced!(names in input);
            Vec::from_iter(Punctuated::<Ident, Token![,]>::parse_separated_nonempty(
                &names,
            )?)
        } else {
            vec![input.parse()?]
        };
        let root = |name| TypeName {
            service: service.clone(),
            name,
        };
        let (roots, mut keys) = (names.into_iter().map(root).collect(), Vec::new());
        while keys.is_empty() || input.peek(Token![.]) {
            input.parse::<Token![.]>()?;
            keys.push(Ident::parse_any(input)?.unraw());
        }
        let has_cast = input.parse::<Option<Token![as]>>()?.is_some();
        let cast = has_cast.then(|| input.parse()).transpose()?;
        Ok(Self { roots, keys, cast })
    }
}

impl Path {
    /// Returns the call that makes the cast.
    fn check(&self) -> Result<TokenStream> {
        (self.roots.iter()).try_fold(TokenStream::new(), |_, root| self.check_from(root))
    }

    fn check_from(&self, root: &TypeName) -> Result<TokenStream> {
        let services = Services::load()?;
        let types = services.having(root)?;
        let root = Shape::Named(root.name.to_string());
        let mut shapes = vec![&root];
        for key in &self.keys {
            let fields = types.fields(&shapes, &key.to_string());
            let fields = fields.map_err(|text| Error::new(key.span(), text))?;
            shapes = fields.into_iter().map(|field| &field.shape).collect();
        }
        let Some(cast) = &self.cast else {
            return Ok(TokenStream::new());
        };
        let mut variants = shapes.iter().flat_map(|shape| types.variants(shape));
        let (fits, call) = match cast.to_string().as_str() {
            "str" => (variants.any(|it| is_text(types, it)), quote!(.as_str())),
            "bool" => (variants.any(|it| *it == Shape::Boolean), quote!(.as_bool())),
            "i64" => (variants.any(|it| *it == Shape::Integer), quote!(.as_i64())),
            "list" => (
                variants.any(|it| matches!(it, Shape::List(_))),
                quote!(.as_array().map_or(&[][..], ::std::vec::Vec::as_slice)),
            ),
            _ => {
                let fix = "use one of `str`, `bool`, `i64`, `list`";
                return Err(Error::new(cast.span(), fix));
            }
        };
        let misfit = || Error::new(cast.span(), format!("in the spec, this is {}", shapes[0]));
        fits.then_some(call).ok_or_else(misfit)
    }
}

pub fn field(input: ParseStream<'_>) -> Result<TokenStream> {
    let document: Expr = input.parse()?;
    input.parse::<Token![,]>()?;
    let path: Path = input.parse()?;
    let (cast, keys) = (path.check()?, path.keys.iter().map(Ident::to_string));
    let value = quote!((#document)#([#keys])*);
    Ok(match cast.is_empty() {
        true => quote!((&#value)),
        false => quote!(#value #cast),
    })
}

pub fn key(input: ParseStream<'_>) -> Result<TokenStream> {
    let path: Path = input.parse()?;
    path.check()?;
    let last = path.keys.last().map(Ident::to_string);
    Ok(quote!(#last))
}
