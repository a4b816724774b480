//! What the manual says about the code is true.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use hylith::prelude::{AuthMode, Phase, Store};
use walkdir::WalkDir;

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(name)).unwrap()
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
    let (page, tests) = (page("java-api.md"), tests());
    let rows = page.lines().filter(|line| line.starts_with("| ") && !line.starts_with("| Java"));
    let named: Vec<_> = rows.map(|row| row.rsplit('|').nth(1).unwrap().trim().trim_matches('`')).collect();
    assert!(named.len() > 80, "only {} rows", named.len());
    assert_eq!(named.into_iter().filter(|name| !tests.contains(*name)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn each_of_the_clients_pitfalls_has_a_test() {
    let (page, tests) = (page("client.md"), tests());
    let rows = page.lines().filter_map(|line| line.strip_prefix("| ")?.split_once(" | "));
    let rows: Vec<(u32, &str)> = rows.filter_map(|(number, rest)| Some((number.parse().ok()?, rest))).collect();
    assert!(rows.iter().map(|row| row.0).eq(1..=32));
    let named = rows.iter().map(|row| row.1.rsplit('|').nth(1).unwrap().trim().trim_matches('`'));
    assert_eq!(named.filter(|name| !tests.contains(*name)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_table_of_phases_is_the_real_schedule_and_the_harness_has_it_too() {
    let dir = crate::flat_folder();
    let mut server = hylith::server(dir.path()).auth_mode(AuthMode::Insecure).boot().unwrap();
    let schedule = server.world_mut("default").unwrap().world_mut().schedule();
    let row = |phase| {
        let names = schedule.iter().filter(|(own, _)| *own == phase).map(|(_, name)| format!("`{name}`"));
        format!("| {phase:?} | {} |\n", names.collect::<Vec<_>>().join(", "))
    };
    let table = [Phase::Receive, Phase::Simulate, Phase::Send].map(row).concat();
    assert!(page("plugins.md").contains(&table), "the rows in plugins.md must be:\n{table}");
    assert_eq!(hylith_harness::Harness::builder().flat().start().world().schedule(), schedule);
}
