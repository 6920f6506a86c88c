forgeline_macros::registry!("duplicate_name", "../catalog.json");

fn main() {}
