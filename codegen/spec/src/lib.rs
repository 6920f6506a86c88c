//! Turns forgeline's OpenAPI specs into clients.
//!
//! [`Spec::load`] bundles one service's files, [`Spec::operations`] reads what each operation
//! needs, and [`build`] lowers both to what progenitor handles well, runs it, and reshapes the
//! syntax tree that comes out.

mod catalog;
mod docs;
mod emit;
mod error;
mod lines;
mod load;
mod lower;
mod names;
mod operation;
pub mod overlay;
mod schema;
#[cfg(test)]
mod tests;

use std::{fs, path::Path, thread};

use serde_json::{Map, Value};

pub use error::Error;
pub use load::{Service, Spec};
pub use operation::{Body, Effect, Operation, Paging, PagingStyle, Parameter, Place, Response};

/// Writes `SERVICE.rs` and `SERVICE.openapi.json` for each service, and one `catalog.json`.
///
/// `root` is the directory that holds `specs/`.
pub fn build(root: &Path, services: &[Service], out_dir: &Path) -> Result<(), Error> {
    let catalog = thread::scope(|scope| {
        let builds: Vec<_> = services
            .iter()
            .map(|&service| {
                (
                    service,
                    scope.spawn(move || build_service(root, service, out_dir)),
                )
            })
            .collect();
        builds
            .into_iter()
            .map(|(service, build)| {
                let crashed =
                    |_| Error::new(service.directory(), "the generator crashed; see above");
                Ok((service.name().to_owned(), build.join().map_err(crashed)??))
            })
            .collect::<Result<Map<_, _>, Error>>()
    })?;
    write(
        &out_dir.join("catalog.json"),
        &Value::Object(catalog).to_string(),
    )
}

/// Returns the service's part of the catalog.
fn build_service(root: &Path, service: Service, out_dir: &Path) -> Result<Value, Error> {
    let spec = Spec::load(root, service)?;
    let operations = spec.operations()?;
    let code = emit::client(&spec, &operations)?;
    write(&out_dir.join(format!("{}.rs", service.name())), &code)?;
    write(
        &out_dir.join(format!("{}-json-operations.rs", service.name())),
        &emit::json_operations(&operations),
    )?;
    write(
        &out_dir.join(service.bundle_name()),
        &spec.document.to_string(),
    )?;
    Ok(catalog::describe(&spec, &operations))
}

fn write(path: &Path, content: &str) -> Result<(), Error> {
    fs::write(path, content)
        .map_err(|cause| Error::new(path.display(), format!("cannot be written: {cause}")))
}
