//! Lowers `oneOf` and `anyOf`.
//!
//! Typify guesses a union's tagging and has no variant for the unknown. So it is given an object
//! with a property for each variant, which `emit` turns into an enum with the same member types.

use serde_json::{Map, Value, json};

use super::{
    EnumValue,
    schemas::{Schemas, Usage, enum_values},
};
use crate::{
    load::{elements, members},
    names::{self, Namespace},
};

pub(crate) struct Union {
    /// The property that tells the variants apart. Without one they are tried in order.
    pub(crate) discriminator: Option<String>,
    pub(crate) variants: Vec<UnionVariant>,
    /// Fixed words, such as a timeout's `never`.
    pub(crate) words: Vec<EnumValue>,
    /// Whether the unknown is kept as `Other`. Untagged objects and lists have no such fallback,
    /// since it would pass off a reply of the wrong shape as a success.
    pub(crate) is_open: bool,
}

pub(crate) struct UnionVariant {
    pub(crate) name: String,
    /// The stand-in object's property.
    pub(crate) field: String,
    /// The discriminator's values that select it.
    pub(crate) tags: Vec<String>,
}

impl<'a> Schemas<'a> {
    pub(super) fn lower_union(
        &mut self,
        schema: &'a Value,
        alternatives: &'a [Value],
        name: &str,
        usage: Usage,
    ) -> (Value, Union) {
        let discriminator = schema["discriminator"]["propertyName"].as_str();
        let mut union = Union {
            discriminator: discriminator.map(str::to_owned),
            variants: Vec::new(),
            words: Vec::new(),
            is_open: true,
        };
        let mut variant_names = Namespace::reserving(&["Other"]);
        let mut fields = Map::new();
        for alternative in alternatives {
            let resolved = self.spec.unwrap_schema(alternative);
            let words = enum_values(resolved, &mut variant_names);
            if !words.is_empty() {
                union.words.extend(words);
                continue;
            }
            let component = alternative["$ref"]
                .as_str()
                .and_then(|reference| reference.rsplit('/').next());
            let kind = resolved["type"].as_str().unwrap_or("object");
            let tags = match discriminator {
                Some(property) => self.tags(
                    &schema["discriminator"]["mapping"],
                    property,
                    alternative,
                    component,
                ),
                None => Vec::new(),
            };
            let label = match (tags.as_slice(), kind) {
                ([tag], _) => tag,
                (_, "array") => component.unwrap_or("list"),
                _ => component.unwrap_or(kind),
            };
            let variant = variant_names.claim(names::pascal(label));
            let field = format!("variant{}", fields.len());
            fields.insert(
                field.clone(),
                self.lower(alternative, &format!("{name}{variant}"), usage),
            );
            union.is_open &= discriminator.is_some() || !matches!(kind, "object" | "array");
            union.variants.push(UnionVariant {
                name: variant,
                field,
                tags,
            });
        }
        let required: Vec<_> = fields.keys().collect();
        (
            json!({ "type": "object", "properties": fields, "required": required, "additionalProperties": false }),
            union,
        )
    }

    /// From the mapping, or else the variant's own enum, or else its name.
    fn tags(
        &self,
        mapping: &Value,
        property: &str,
        alternative: &Value,
        component: Option<&str>,
    ) -> Vec<String> {
        let mut tags: Vec<_> = members(mapping)
            .filter(|(_, target)| {
                component.is_some()
                    && target.as_str().and_then(|target| target.rsplit('/').next()) == component
            })
            .map(|(tag, _)| tag.as_str())
            .collect();
        if tags.is_empty() {
            let own = self
                .spec
                .properties(alternative)
                .into_iter()
                .filter(|own| own.name == property);
            tags.extend(
                own.flat_map(|own| elements(&self.spec.unwrap_schema(own.schema)["enum"]))
                    .filter_map(Value::as_str),
            );
        }
        if tags.is_empty() {
            tags.extend(component);
        }
        tags.into_iter().map(str::to_owned).collect()
    }
}
