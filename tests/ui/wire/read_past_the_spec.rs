forgeline_macros::readers!(["read_past_the_spec"], documents = ["update_config"]);

fn main() {}
