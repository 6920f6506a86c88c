//! A list of the forge's, in which `null` stands for an item that it failed to load.

use forgeline_sdk::Narrow;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Sparse<T>(pub Vec<Option<T>>);

impl<Spec, T: Narrow<Spec>> Narrow<Vec<Spec>> for Sparse<T> {}
