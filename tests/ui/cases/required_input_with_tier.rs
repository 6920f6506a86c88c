forgeline_macros::registry!("required_input_with_tier.toml", "../catalog.json");

fn main() {}
