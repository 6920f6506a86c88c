forgeline_macros::registry!("unknown_key.toml", "../catalog.json");

fn main() {}
