//! Has the crate built again when an embedded file changes.

fn main() {
    println!("cargo::rerun-if-changed=web");
}
