//! Whether a Rust type can read a shape of the spec.

use syn::{GenericArgument, PathArguments, Type};

use super::types::{Definition, Shape, Types};

pub enum Fit<'a> {
    Yes,
    No,
    /// Only rustc can tell: the type must implement `Narrow` for the generated type of this name.
    IfItNarrows(&'a Type, &'a str),
}

pub fn fit<'a>(types: &Types, rust: &'a Type, shape: &'a Shape) -> Fit<'a> {
    let each_item = |item| match shape {
        Shape::List(shape) => fit(types, item, shape),
        _ => Fit::No,
    };
    if let Type::Slice(slice) = rust {
        return each_item(&slice.elem);
    }
    let Some((name, argument)) = outermost(rust) else {
        return Fit::No;
    };
    let fits = match (name.as_str(), argument, shape) {
        ("Option" | "Box" | "Arc", Some(inner), _) => return fit(types, inner, shape),
        ("Vec" | "BTreeSet" | "HashSet", Some(item), _) => return each_item(item),
        ("BTreeMap" | "HashMap" | "IndexMap", Some(value), Shape::Map(shape)) => {
            return fit(types, value, shape);
        }
        ("String" | "str", ..) => is_text(types, shape),
        ("DateTime", ..) => *shape == Shape::Time,
        ("i64" | "u64" | "i32" | "u32" | "usize", ..) => *shape == Shape::Integer,
        ("f64", ..) => matches!(shape, Shape::Number | Shape::Integer),
        ("bool", ..) => *shape == Shape::Boolean,
        ("Value", ..) => *shape == Shape::Any,
        ("IgnoredAny", ..) => true,
        (_, None, Shape::Named(name)) => return Fit::IfItNarrows(rust, name),
        _ => false,
    };
    if fits { Fit::Yes } else { Fit::No }
}

pub fn is_text(types: &Types, shape: &Shape) -> bool {
    matches!(shape, Shape::String | Shape::Time)
        || matches!(types.definition(shape), Some(Definition::Enum))
}

pub fn takes_null(rust: &Type) -> bool {
    outermost(rust).is_some_and(|(name, _)| matches!(&*name, "Option" | "Value" | "IgnoredAny"))
}

/// The last word of a type's path, and its last type argument.
fn outermost(rust: &Type) -> Option<(String, Option<&Type>)> {
    let Type::Path(path) = rust else { return None };
    let last = path.path.segments.last()?;
    let argument = match &last.arguments {
        PathArguments::AngleBracketed(list) => match list.args.last()? {
            GenericArgument::Type(argument) => Some(argument),
            _ => None,
        },
        _ => None,
    };
    Some((last.ident.to_string(), argument))
}
