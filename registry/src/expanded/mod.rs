//! The expansion of `tools/*.toml`.

#[cfg(test)]
mod tests;

forgeline_macros::registry!("../../tools");
