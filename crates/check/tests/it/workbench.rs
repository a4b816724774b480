//! A workbench on which packs are laid out for `check`.

use std::io::Write;
use std::path::{Path, PathBuf};

use hylith_check::{self as check, Options, Report};
use hylith_packs::{Diagnostic, Severity};

use crate::{Files, path};

/// A small base game.
pub(crate) const BASE: Files<'_> = &[
    ("Environments/Cave", r#"{"WeatherForecasts": {}}"#),
    ("Environments/Moor", r#"{"Parent": "Cave", "SpawnDensity": 0.5}"#),
    ("Models/Small", r#"{"HitBox": {"Min": {}, "Max": {"X": 1, "Y": 1, "Z": 1}}}"#),
    ("Models/Tall", r#"{"Parent": "Small", "MaxScale": 3}"#),
    (
        "Roles/Template_Beast",
        r#"{"Type": "Abstract", "Parameters": {"Health": {"Value": 5}, "Look": {"Value": "Small"}},
            "Appearance": {"Compute": "Look"}, "MaxHealth": {"Compute": "Health"}, "NameTranslationKey": "key",
            "MotionControllerList": [{"Type": "Walk"}]}"#,
    ),
    ("Roles/Hare", r#"{"Type": "Variant", "Reference": "Template_Beast"}"#),
    ("Roles/Stoat", r#"{"Type": "Variant", "Reference": "Template_Beast"}"#),
    ("Roles/Troll", r#"{"Type": "Variant", "Reference": "Template_Beast", "Modify": {"Look": "Tall"}}"#),
    ("World/Moor_Life", r#"{"Environments": ["Moor"], "NPCs": [{"Id": "Hare", "Weight": 1}]}"#),
];

pub(crate) struct Workbench {
    folder: tempfile::TempDir,
    pub(crate) options: Options,
}

impl Workbench {
    pub(crate) fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), options: Options::default() }
    }

    pub(crate) fn base(mut self, files: Files<'_>) -> Self {
        self.options.assets = Some(self.write("Assets", files));
        self
    }

    /// Adds the pack `Test:<name>`, unless the files have a manifest of their own. A name with a dot is an archive.
    pub(crate) fn pack(mut self, name: &str, files: Files<'_>) -> Self {
        let manifest = format!(r#"{{"Group": "Test", "Name": "{name}", "ServerVersion": "*"}}"#);
        let has_own = files.iter().any(|(path, _)| path.ends_with("manifest.json"));
        let files = [files, &[("manifest.json", &*manifest)][..usize::from(!has_own)]].concat();
        let path = if name.contains('.') { self.archive(name, &files) } else { self.write(name, &files) };
        self.options.packs.push(path);
        self
    }

    /// Makes the last pack one that is only loaded.
    pub(crate) fn unreported(mut self) -> Self {
        self.options.with.extend(self.options.packs.pop());
        self
    }

    pub(crate) fn write(&self, name: &str, files: Files<'_>) -> PathBuf {
        let root = self.root().join(name);
        for (short, text) in files {
            let path = root.join(path(short));
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        root
    }

    fn archive(&self, name: &str, files: Files<'_>) -> PathBuf {
        let target = self.root().join(name);
        let mut zip = zip::ZipWriter::new(std::fs::File::create(&target).unwrap());
        for (short, text) in files {
            zip.start_file(path(short), zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        zip.finish().unwrap();
        target
    }

    pub(crate) fn root(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn run(&self) -> Report {
        let report = check::run(&self.options).unwrap();
        assert_eq!(report.findings.iter().find(|finding| finding.help.is_none()), None);
        report
    }
}

pub(crate) fn summary(findings: &[Diagnostic]) -> Vec<(Severity, &'static str)> {
    findings.iter().map(|finding| (finding.severity, finding.code)).collect()
}
