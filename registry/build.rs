fn main() -> Result<(), std::env::VarError> {
    let catalog = std::env::var("DEP_FORGELINE_SDK_CATALOG")?;
    println!("cargo::rustc-env=FORGELINE_CATALOG={catalog}");
    // The macro reads this folder behind cargo's back, so a new file would go unnoticed.
    println!("cargo::rerun-if-changed=tools");
    Ok(())
}
