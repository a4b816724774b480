//! Turns each `schema/*.schema` into a module of typed packets, named for its game build.

#![allow(clippy::print_stdout, reason = "Cargo reads a build script's standard output")]

mod emit;
mod layout;
mod schema;

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=schema");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut builds = Vec::new();
    for file in fs::read_dir("schema")? {
        let path = file?.path();
        if path.extension().is_none_or(|extension| extension != "schema") {
            continue;
        }
        let in_file = |error| format!("{}: {error}", path.display());
        let schema = schema::parse(&fs::read_to_string(&path)?).map_err(in_file)?;
        layout::check(&schema).map_err(in_file)?;
        fs::write(out.join(format!("v{}.rs", schema.build)), emit::module(&schema)?)?;
        builds.push(schema.build);
    }
    builds.sort_unstable();
    let mut index = String::new();
    for build in &builds {
        writeln!(index, "/// The packets of game build {build}.")?;
        writeln!(index, "#[allow(missing_docs, non_camel_case_types, clippy::large_enum_variant)]")?;
        writeln!(index, "pub mod v{build} {{ include!(concat!(env!(\"OUT_DIR\"), \"/v{build}.rs\")); }}")?;
    }
    Ok(fs::write(out.join("builds.rs"), index)?)
}
