//! Enums and unions that keep what a newer server adds.

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error},
};
use serde_json::{Map, Value};

/// Defines an enum of strings with an `Other` variant.
macro_rules! open_enum {
    ($(#[$docs:meta])* $name:ident, default $default:literal, { $($variant:ident = $text:literal,)* }) => {
        $(#[$docs])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = concat!("`\"", $text, "\"`")] $variant,)*
            /// A value that the spec does not list.
            Other(::std::string::String),
        }

        impl $name {
            /// The value as the server spells it.
            #[inline]
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $text,)*
                    Self::Other(text) => text,
                }
            }
        }

        impl ::std::convert::From<&str> for $name {
            #[inline]
            fn from(text: &str) -> Self {
                match text {
                    $($text => Self::$variant,)*
                    other => Self::Other(other.to_owned()),
                }
            }
        }

        impl ::std::default::Default for $name {
            #[inline]
            fn default() -> Self {
                $default.into()
            }
        }

        impl ::std::fmt::Display for $name {
            #[inline]
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl ::serde::Serialize for $name {
            fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> ::serde::Deserialize<'de> for $name {
            fn deserialize<D: ::serde::Deserializer<'de>>(deserializer: D) -> ::std::result::Result<Self, D::Error> {
                let text: ::std::string::String = ::serde::Deserialize::deserialize(deserializer)?;
                Ok(text.as_str().into())
            }
        }
    };
}

/// Reads a union by its discriminator. An unknown kind becomes `Other`, but a known kind of the
/// wrong shape is an error, which serde's untagged fallback would hide.
macro_rules! deserialize_by_tag {
    ($name:ident, $property:literal, { $($tag:literal => $variant:ident,)* }) => {
        impl<'de> ::serde::Deserialize<'de> for $name {
            fn deserialize<D: ::serde::Deserializer<'de>>(deserializer: D) -> ::std::result::Result<Self, D::Error> {
                let object = $crate::generated::read_tagged(deserializer, $property)?;
                match object[$property].as_str() {
                    $(Some($tag) => $crate::generated::from_tagged(object).map(Self::$variant),)*
                    _ => Ok(Self::Other(object)),
                }
            }
        }
    };
}

pub(crate) use {deserialize_by_tag, open_enum};

/// Reads an object that has the discriminator, or an empty one: GoCD writes "no task" as `{}`.
pub(crate) fn read_tagged<'de, D: Deserializer<'de>>(
    deserializer: D,
    property: &'static str,
) -> Result<Value, D::Error> {
    let object = Map::deserialize(deserializer)?;
    if object.is_empty() || object.get(property).is_some_and(Value::is_string) {
        Ok(Value::Object(object))
    } else {
        Err(D::Error::missing_field(property))
    }
}

pub(crate) fn from_tagged<T: DeserializeOwned, E: Error>(object: Value) -> Result<T, E> {
    serde_json::from_value(object).map_err(E::custom)
}
