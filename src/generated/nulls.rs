//! Both servers send null for an empty list or map, and Forgejo also as an element.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de::DeserializeOwned};

pub(crate) trait Collection: Default {
    /// The same collection with room for nulls.
    type Sparse: DeserializeOwned;

    fn compact(sparse: Self::Sparse) -> Self;
}

impl<T: DeserializeOwned> Collection for Vec<T> {
    type Sparse = Vec<Option<T>>;

    fn compact(sparse: Self::Sparse) -> Self {
        sparse.into_iter().flatten().collect()
    }
}

impl<T: DeserializeOwned> Collection for BTreeMap<String, T> {
    type Sparse = BTreeMap<String, Option<T>>;

    fn compact(sparse: Self::Sparse) -> Self {
        sparse
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
            .collect()
    }
}

impl<C: Collection> Collection for Option<C> {
    type Sparse = C::Sparse;

    fn compact(sparse: Self::Sparse) -> Self {
        Some(C::compact(sparse))
    }
}

/// Reads null as empty or unset, and leaves out null elements.
pub(crate) fn without_nulls<'de, D: Deserializer<'de>, C: Collection>(
    deserializer: D,
) -> Result<C, D::Error> {
    Ok(Option::deserialize(deserializer)?
        .map(C::compact)
        .unwrap_or_default())
}
