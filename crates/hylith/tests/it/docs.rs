//! What the manual says about the code is true.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

fn page() -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/plugins.md")).unwrap()
}

/// The names of the workspace's tests.
fn tests() -> BTreeSet<String> {
    let files = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).into_iter().map(Result::unwrap);
    let mut names = BTreeSet::new();
    for file in files.filter(|file| file.path().extension().is_some_and(|extension| extension == "rs")) {
        let source = fs::read_to_string(file.path()).unwrap();
        let tests = source.split("#[test]\n").skip(1).chain(source.split("#[tokio::test").skip(1));
        names.extend(tests.filter_map(|test| Some(test.split_once("fn ")?.1.split_once('(')?.0.to_owned())));
    }
    names
}

#[test]
fn each_java_name_has_a_test() {
    let (page, tests) = (page(), tests());
    let tables = page.split_once("## From the Java API").unwrap().1.split("\n## ").next().unwrap();
    let rows = tables.lines().filter(|line| line.starts_with("| ") && !line.starts_with("| Java"));
    let named: Vec<_> = rows.map(|row| row.rsplit('|').nth(1).unwrap().trim().trim_matches('`')).collect();
    assert!(named.len() > 80, "only {} rows", named.len());
    assert_eq!(named.into_iter().filter(|name| !tests.contains(*name)).collect::<Vec<_>>(), [""; 0]);
}
