forgeline_macros::registry!("required_parameter_unbound.toml", "../catalog.json");

fn main() {}
