forgeline_macros::registry!("missing_annotation.toml", "../catalog.json");

fn main() {}
