forgeline_macros::registry!("annotations_contradict_effect.toml", "../catalog.json");

fn main() {}
