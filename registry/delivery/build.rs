//! Gives the macros the catalog that reply types are checked against.

fn main() -> Result<(), std::env::VarError> {
    let catalog = std::env::var("DEP_FORGELINE_SDK_CATALOG")?;
    println!("cargo::rustc-env=FORGELINE_CATALOG={catalog}");
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
