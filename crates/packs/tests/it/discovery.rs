use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use hylith_packs::{AssetType, Diagnostics, ModSetting, OpenError, PackOptions, Packs, Version, limits};
use zip::write::SimpleFileOptions;

use crate::codes;

const MANIFEST: &[u8] = br#"{"Group": "G", "Name": "N"}"#;
const BELL: &[u8] = br#"{"Pitch": 440}"#;

/// Writes a folder, or an archive if the name has an extension.
fn write(path: &Path, files: &[(&str, &[u8])]) {
    if path.extension().is_some() {
        let mut zip = zip::ZipWriter::new(File::create(path).unwrap());
        for (name, bytes) in files {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(bytes).unwrap();
        }
        zip.finish().unwrap();
        return;
    }
    for (name, bytes) in files {
        fs::create_dir_all(path.join(name).parent().unwrap()).unwrap();
        fs::write(path.join(name), bytes).unwrap();
    }
}

/// Writes a pack `G:<name>` with further keys in its manifest.
fn declare(mods: &Path, name: &str, keys: &str) {
    write(&mods.join(name), &[("manifest.json", format!(r#"{{{keys} "Group": "G", "Name": "{name}"}}"#).as_bytes())]);
}

fn options(mods: &Path) -> PackOptions {
    let mut options = PackOptions::default();
    options.mod_folders.push(mods.to_owned());
    options
}

fn ids(options: &PackOptions) -> Vec<String> {
    Packs::open(Vec::new(), options).unwrap().iter().map(|pack| pack.id().to_owned()).collect()
}

/// The pitch of every bell, and the codes of all findings.
fn pitches(options: &PackOptions) -> (Vec<f64>, Vec<&'static str>) {
    let (packs, mut diagnostics) = (Packs::open(Vec::new(), options).unwrap(), Diagnostics::new());
    let bells = packs.load(&AssetType::new("bell", "Bells"), &mut diagnostics, |_, bell| bell.get("Pitch").f64());
    (bells.iter().map(|bell| bell.value).collect(), [codes(packs.diagnostics()), codes(&diagnostics)].concat())
}

fn installed(name: &str, files: &[(&str, &[u8])]) -> (Vec<f64>, Vec<&'static str>) {
    let mods = tempfile::tempdir().unwrap();
    write(&mods.path().join(name), files);
    pitches(&options(mods.path()))
}

#[test]
fn packs_as_people_save_them_give_the_same_assets() {
    for (name, root, expected) in [
        ("pack", "", &[][..]),
        ("pack.ZIP", "", &[]),
        ("pack.zip", "./", &[]),
        ("pack.zip", "Pack/", &["wrapped-pack"]),
        ("pack", "Pack/", &["wrapped-pack"]),
        ("pack", "src/main/resources/", &["source-tree"]),
        ("pack.zip", "repo-main/src/main/resources/", &["wrapped-pack"]),
    ] {
        let (manifest, bell) = (format!("{root}manifest.json"), format!("{root}Server/Bells/A.json"));
        let clutter = format!("{root}Server/Bells/._A.json");
        let files = [
            (&*manifest, MANIFEST),
            (&bell, BELL),
            (&clutter, b"\0"),
            ("__MACOSX/manifest.json", b"\0"),
            ("README.md", b""),
        ];
        assert_eq!(installed(name, &files), (vec![440.0], expected.to_vec()), "{name} {root}");
    }
    let windows = installed("pack.zip", &[("Manifest.json", MANIFEST), ("server\\Bells\\A.json", BELL)]);
    assert_eq!(windows, (vec![440.0], vec!["archive-backslash", "letter-case", "letter-case"]));

    let utf16: Vec<u8> = [0xff, 0xfe].into_iter().chain(BELL.iter().flat_map(|&byte| [byte, 0])).collect();
    let marked =
        installed("pack", &[("manifest.json", &[b"\xef\xbb\xbf", MANIFEST].concat()), ("Server/Bells/A.json", &utf16)]);
    assert_eq!(marked, (vec![440.0], vec!["byte-order-mark"; 2]));
}

#[test]
fn what_is_no_pack_is_skipped_with_the_cause() {
    let bell = ("Server/Bells/A.json", BELL);
    assert_eq!(installed("pack", &[bell]), (vec![], vec!["no-manifest"]));
    assert_eq!(installed("pack", &[("manifest.json", b"{"), bell]), (vec![], vec!["json-syntax"]));
    assert_eq!(installed("pack", &[("manifest.json", b"{}"), bell]), (vec![], vec!["missing-key"]));
    assert_eq!(installed("two.zip", &[("A/manifest.json", MANIFEST), ("B/manifest.json", MANIFEST)]).1, ["unreadable"]);
    assert_eq!(installed("pack.jar", &[("manifest.json", MANIFEST), bell]), (vec![], vec!["jar-without-assets"]));
    let with_assets = br#"{"Name": "N", "IncludesAssetPack": true, "Main": "a.B"}"#;
    assert_eq!(installed("pack.jar", &[("manifest.json", with_assets), bell]), (vec![440.0], vec!["java-plugin"]));

    let mods = tempfile::tempdir().unwrap();
    fs::write(mods.path().join("half.zip"), b"PK\x03\x04").unwrap();
    assert_eq!(pitches(&options(mods.path())).1, ["unreadable"]);
}

#[test]
fn oversized_and_escaping_entries_are_harmless() {
    let huge = vec![b' '; limits::TEXT_BYTES as usize + 1];
    let files = [
        ("manifest.json", MANIFEST),
        ("Server/Bells/../Bells/B.json", BELL),
        ("Server/Bells/Huge.json", &huge),
        ("Server/Bells/A.json", BELL),
    ];
    assert_eq!(installed("pack.zip", &files), (vec![440.0], vec!["unsafe-path", "limit"]));
}

#[test]
fn a_damaged_archive_never_gives_wrong_bytes() {
    let mods = tempfile::tempdir().unwrap();
    let path = mods.path().join("pack.zip");
    write(&path, &[("manifest.json", MANIFEST), ("Common/Empty.png", b""), ("Server/Bells/A.json", BELL)]);
    let packs = Packs::open(Vec::new(), &options(mods.path())).unwrap();
    assert!(packs.get("G:N").unwrap().file("common/empty.png").unwrap().read().unwrap().is_empty());
    drop(packs);

    let sound = fs::read(&path).unwrap();
    let mut noticed = 0;
    for at in 0..sound.len() {
        let mut damaged = sound.clone();
        damaged[at] ^= 0x15;
        fs::write(&path, damaged).unwrap();
        let (pitches, codes) = pitches(&options(mods.path()));
        assert!(pitches.iter().all(|&pitch| pitch == 440.0), "{at}");
        noticed += usize::from(codes.contains(&"unreadable"));
    }
    assert!(noticed > BELL.len());
}

#[test]
#[cfg(unix)]
fn links_cannot_loop_or_leave_the_pack() {
    let mods = tempfile::tempdir().unwrap();
    let pack = mods.path().join("pack");
    write(&pack, &[("manifest.json", MANIFEST), ("Server/Bells/A.json", BELL)]);
    fs::write(mods.path().join("private.json"), BELL).unwrap();
    for (target, link) in [("..", "Loop"), ("../../../private.json", "Out.json"), ("A.json", "B.json")] {
        std::os::unix::fs::symlink(target, pack.join("Server/Bells").join(link)).unwrap();
    }
    assert_eq!(pitches(&options(mods.path())), (vec![440.0; 2], vec!["unreadable", "unsafe-path"]));
}

#[test]
fn the_base_game_needs_no_manifest_but_must_open() {
    let folder = tempfile::tempdir().unwrap();
    let mut options = PackOptions::default();
    options.assets = Some(folder.path().join("Assets.zip"));
    assert!(matches!(Packs::open(Vec::new(), &options), Err(OpenError::Unreadable { .. })));
    write(&folder.path().join("Assets.zip"), &[("notes.txt", b"")]);
    assert!(matches!(Packs::open(Vec::new(), &options), Err(OpenError::Unreadable { .. })));
    write(&folder.path().join("Assets.zip"), &[("Server/Bells/A.json", BELL)]);
    assert_eq!(ids(&options), ["Hytale:Hytale"]);
    assert_eq!(pitches(&options), (vec![440.0], vec![]));
}

#[test]
fn packs_load_in_sorted_rounds() {
    let mods = tempfile::tempdir().unwrap();
    declare(mods.path(), "A", r#""Dependencies": {"G:D": "*", "Hytale:NPC": "*"},"#);
    declare(mods.path(), "B", r#""OptionalDependencies": {"G:A": "*", "G:Absent": "*"},"#);
    declare(mods.path(), "C", "");
    declare(mods.path(), "D", "");
    declare(mods.path(), "e", r#""LoadBefore": {"G:C": "*"},"#);
    let mut options = options(mods.path());
    options.mod_folders.push(mods.path().join("."));
    assert_eq!(ids(&options), ["G:D", "G:e", "G:A", "G:C", "G:B"]);
    options.load_order = ["G:C", "G:Absent", "G:D"].map(String::from).to_vec();
    assert_eq!(ids(&options), ["G:e", "G:C", "G:D", "G:A", "G:B"]);
    options.load_order = ["G:B", "G:D"].map(String::from).to_vec();
    let cycle = Packs::open(Vec::new(), &options).unwrap_err();
    assert!(matches!(&cycle, OpenError::Cycle(ids) if *ids == ["G:A", "G:D", "G:B"]), "{cycle}");
}

#[test]
fn the_config_decides_what_is_enabled() {
    let mods = tempfile::tempdir().unwrap();
    declare(mods.path(), "On", "");
    declare(mods.path(), "Off", r#""DisabledByDefault": true,"#);
    let mut options = options(mods.path());
    assert_eq!(ids(&options), ["G:On"]);
    options.mods.insert("G:Off".into(), ModSetting::new(Some(true), None));
    assert_eq!(ids(&options), ["G:Off", "G:On"]);
    options.default_mods_enabled = false;
    assert_eq!(ids(&options), ["G:Off"]);
}

#[test]
fn fatal_conflicts_name_the_fix() {
    let mods = tempfile::tempdir().unwrap();
    let failure = || Packs::open(Vec::new(), &options(mods.path())).unwrap_err().to_string();
    declare(mods.path(), "A", r#""Dependencies": {"G:N": "*"},"#);
    assert!(
        failure().contains("manifest.json:1:26: error[missing-dependency]: `G:A` needs `G:N`, which is not installed")
    );
    declare(mods.path(), "N", r#""DisabledByDefault": true,"#);
    assert!(failure().contains(r#"is disabled; put "G:N": {"Enabled": true}"#));
    write(&mods.path().join("plugin.jar"), &[("manifest.json", MANIFEST)]);
    assert_eq!(ids(&options(mods.path())), ["G:A"]);
    write(&mods.path().join("one.zip"), &[("manifest.json", MANIFEST)]);
    write(&mods.path().join("two.zip"), &[("manifest.json", MANIFEST)]);
    assert!(failure().contains("are both the pack \"G:N\"; remove one"));
}

#[test]
fn doubtful_versions_are_warnings() {
    let mods = tempfile::tempdir().unwrap();
    declare(mods.path(), "A", r#""Version": "1.0.0", "ServerVersion": "0.5.x","#);
    declare(
        mods.path(),
        "B",
        r#""Version": "${version}", "ServerVersion": "0.5.1", "SubPlugins": {}, "Dependencies": {"G:A": "2.x"},"#,
    );
    let mut options = options(mods.path());
    options.game_version = Some(Version::new(0, 7, 7));
    options.mods.insert("G:A".into(), ModSetting::new(None, Some(">=3".into())));
    assert_eq!(ids(&options), ["G:A", "G:B"]);
    assert_eq!(
        pitches(&options).1,
        ["pack-version", "server-version", "build-placeholder", "bad-range", "wrong-type", "pack-version"]
    );
}

#[test]
fn what_the_base_game_lacks_is_one_finding_and_its_mistakes_stay() {
    use hylith_packs::Diagnostic;

    let dir = tempfile::tempdir().unwrap();
    std::fs::create_dir(dir.path().join("Server")).unwrap();
    std::fs::write(dir.path().join("Server/A.json"), "{}").unwrap();
    let mut options = PackOptions::default();
    options.assets = Some(dir.path().into());
    let packs = Packs::open(Vec::new(), &options).unwrap();
    let own = format!("{}/Server/A.json", packs.base_game().unwrap().location());
    let lacks = |kind, id| Diagnostic::error("missing-reference", "").about_absent(kind, id);
    let shown = packs.summarize_base_game([
        lacks("file", "a.png").in_file(&own),
        lacks("role", "Bear").in_file(&own),
        lacks("role", "Bear").in_file("mod/Server/B.json"),
        Diagnostic::warning("unknown-key", "").in_file(&own),
        Diagnostic::error("json-syntax", "").in_file(&own),
    ]);
    assert_eq!(crate::codes(&shown), ["missing-reference", "json-syntax", "incomplete-base-game"]);
    assert!(shown[2].message.contains("assets: 1, files: 1") && shown[2].message.contains("`Bear`"), "{}", shown[2]);
}
