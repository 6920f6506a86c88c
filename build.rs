//! Generates the clients of the enabled services, and the catalog that the registry is checked against.

use std::{env, path::PathBuf, process::ExitCode};

use forgeline_spec::Service;

fn main() -> ExitCode {
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("Cargo sets it"));
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    let enabled = [
        (Service::Gocd, cfg!(feature = "gocd")),
        (Service::Forgejo, cfg!(feature = "forgejo")),
    ];
    let services: Vec<_> = enabled
        .into_iter()
        .filter_map(|(service, is_on)| is_on.then_some(service))
        .collect();
    for service in &services {
        println!("cargo::rerun-if-changed={}", service.directory());
    }
    println!(
        "cargo::metadata=catalog={}",
        out_dir.join("catalog.json").display()
    );
    match forgeline_spec::build(&root, &services, &out_dir) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
