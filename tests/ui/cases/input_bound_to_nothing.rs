forgeline_macros::registry!("input_bound_to_nothing.toml", "../catalog.json");

fn main() {}
