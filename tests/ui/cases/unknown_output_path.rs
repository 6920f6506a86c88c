forgeline_macros::registry!("unknown_output_path.toml", "../catalog.json");

fn main() {}
