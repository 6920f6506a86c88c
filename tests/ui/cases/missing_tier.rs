forgeline_macros::registry!("missing_tier.toml", "../catalog.json");

fn main() {}
