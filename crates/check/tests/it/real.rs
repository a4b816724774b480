//! Public mods.

use std::path::{Path, PathBuf};

use hylith_check as check;
use hylith_packs::Severity;
use serde_json::Value;

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path)
}

fn json(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(shared(path)).unwrap()).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn public_mods_have_no_errors_but_the_broken_beacons() {
    let mut names = Vec::new();
    for path in
        std::fs::read_dir(shared("data/packs")).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
    {
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        let mut options = check::Options::default();
        options.packs = vec![path];
        let report = check::run(&options).unwrap();
        let mut expected = json(&format!("data/packs/{name}/expected.json"));
        expected.as_object_mut().unwrap().remove("notes");
        assert_eq!(report.to_json()["counts"], expected, "{name}");

        let serious =
            report.findings.iter().filter(|found| found.severity > Severity::Note && found.code != "server-version");
        let serious: Vec<_> = serious.map(|found| (found.severity, found.code)).collect();
        let wanted = match &*name {
            "hydragon-broken-beacons" => vec![(Severity::Error, "duration-for-seconds"); 3],
            "tamework-scarecrow" => vec![(Severity::Warning, "build-placeholder")],
            _ => Vec::new(),
        };
        assert_eq!(serious, wanted, "{name}: {:#?}", report.findings);
        let errors = report.findings.iter().filter(|found| found.severity == Severity::Error);
        let files: std::collections::BTreeSet<_> = errors.flat_map(|found| &found.file).collect();
        assert!(files.len() == report.count(Severity::Error) && files.iter().all(|file| file.contains("/Beacons/")));
        assert!(report.findings.iter().filter(|found| found.code == "not-at-hand").count() <= 1);
        names.push(name);
    }
    assert_eq!(names.len(), 6);
}
