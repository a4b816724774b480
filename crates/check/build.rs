//! Builds the crate again when a template changes, since the templates are embedded.

fn main() {
    println!("cargo::rerun-if-changed=templates");
}
