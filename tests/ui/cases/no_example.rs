forgeline_macros::registry!("no_example.toml", "../catalog.json");

fn main() {}
