forgeline_macros::registry!("tier_below_effect.toml", "../catalog.json");

fn main() {}
