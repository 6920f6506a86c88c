forgeline_macros::registry!("unknown_target.toml", "../catalog.json");

fn main() {}
