forgeline_macros::registry!("type_mismatch.toml", "../catalog.json");

fn main() {}
