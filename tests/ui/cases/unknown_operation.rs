forgeline_macros::registry!("unknown_operation.toml", "../catalog.json");

fn main() {}
