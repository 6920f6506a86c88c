forgeline_macros::registry!("missing_effect.toml", "../catalog.json");

fn main() {}
