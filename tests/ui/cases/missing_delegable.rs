forgeline_macros::registry!("missing_delegable.toml", "../catalog.json");

fn main() {}
