//! The crates keep to the order of the table in `ARCHITECTURE.md`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

#[test]
fn each_crate_is_in_the_table_and_uses_only_rows_above_its_own() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let page = fs::read_to_string(crates.join("../ARCHITECTURE.md")).unwrap();
    let mut rows = BTreeMap::new();
    for (row, line) in page.lines().filter(|line| line.starts_with("| `")).enumerate() {
        for name in line.split('|').nth(1).unwrap().split(',') {
            rows.insert(name.trim().trim_matches('`').to_owned(), row);
        }
    }
    for folder in fs::read_dir(&crates).unwrap().map(Result::unwrap) {
        let name = folder.file_name().into_string().unwrap();
        let own = rows.get(&name).unwrap_or_else(|| panic!("{name} is not in the table"));
        let manifest = fs::read_to_string(folder.path().join("Cargo.toml")).unwrap();
        let dependencies = manifest.lines().skip_while(|line| *line != "[dependencies]").skip(1);
        for line in dependencies.take_while(|line| !line.starts_with('[')) {
            if let Some(used) = line.strip_prefix("hylith-").and_then(|rest| rest.split(['.', ' ']).next()) {
                assert!(rows[used] < *own, "{name} uses {used}, which is not above it");
            }
        }
    }
}
