forgeline_macros::registry!("unknown_type.toml", "../catalog.json");

fn main() {}
