//! The input is a zip, or files that are each a path, a newline and the contents, with a zero byte between them.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};

use hylith_check as check;
use hylith_content::{Content, ContentError, starter_pack};
use hylith_npc_assets::Bestiary;
use hylith_packs::{Diagnostic, Pack, PackOptions, Packs};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::within;

pub(crate) const MANIFEST: &str = r#"{"Group": "Fuzz", "Name": "Mod", "Version": "1.0.0"}"#;
/// One list of files in so many is also loaded as a server does, on the starter pack, which is far slower.
const SERVED: usize = 64;

type Files = BTreeMap<String, Vec<u8>>;

pub(crate) fn check(input: &[u8]) -> bool {
    if input.starts_with(b"PK") {
        return check_zip(input);
    }
    let mut files = Files::from([("manifest.json".into(), MANIFEST.into())]);
    for file in input.split(|&byte| byte == 0) {
        let (path, contents) = file.split_at(file.iter().position(|&byte| byte == b'\n').unwrap_or(0));
        files.insert(String::from_utf8_lossy(path).into(), contents.into());
    }
    let Ok(pack) = Pack::from_files("mod", files) else { return false };
    let mut options = PackOptions::default();
    (options.examine, options.allow_missing_dependencies) = (true, true);
    let Ok(packs) = Packs::open(vec![pack.clone()], &options) else { return false };
    let Ok(content) = within((32 << 20) + 4096 * input.len(), || Content::examine(&packs)) else { return false };
    let bestiary = Bestiary::load(&content);
    content.diagnostics().iter().chain(&bestiary.diagnostics).for_each(show);

    if input.iter().map(|&byte| usize::from(byte)).sum::<usize>() % SERVED == 0
        && let Ok(packs) = Packs::open(vec![starter_pack().unwrap(), pack], &PackOptions::default())
    {
        match Content::load(&packs) {
            Ok(content) => {
                content.setup().registries().packets().unwrap();
                Bestiary::load(&content).diagnostics.iter().for_each(show);
            }
            Err(error @ ContentError::Missing(_)) => panic!("a mod has taken away a needed asset: {error}"),
            Err(_) => {}
        }
    }
    content.left_out().is_empty()
}

fn check_zip(input: &[u8]) -> bool {
    thread_local! {
        static FOLDER: TempDir = TempDir::new().unwrap();
    }
    let path = FOLDER.with(|folder| folder.path().join("mod.zip"));
    fs::write(&path, input).unwrap();
    let mut options = check::Options::default();
    options.packs.push(path);
    let report = check::run(&options).unwrap();
    report.findings.iter().for_each(show);
    assert!(report.to_json().is_object());
    !report.load_order.is_empty()
}

/// A finding can be printed, whatever the line that it quotes.
pub(crate) fn show(finding: &Diagnostic) {
    assert!(finding.render(false).contains(finding.code), "{finding:?}");
}

/// Each file of the starter pack with those that it names, and some of these groups as zips.
pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let starter = starter_pack().unwrap();
    let read = |file: &hylith_packs::PackFile| String::from_utf8(file.read().unwrap().into()).unwrap();
    let mut seeds = vec![[b"manifest.json\n", read(&starter.file("manifest.json").unwrap()).as_bytes()].concat()];
    for (number, first) in starter.files_in("Server").enumerate() {
        let (mut files, mut text) = (Files::new(), String::new());
        let mut next = Some(first);
        while let Some(file) = next.filter(|_| files.len() < 5) {
            text += &read(&file);
            files.insert(file.path().into(), read(&file).into());
            next = (starter.files_in("Server"))
                .find(|other| !files.contains_key(other.path()) && text.contains(&format!("\"{}\"", other.stem())));
        }
        let named = starter.files_in("Common").filter(|file| text.contains(&file.path()["Common/".len()..]));
        files.extend(named.map(|file| (file.path().into(), Vec::new())));
        let parts: Vec<_> = files.iter().map(|(path, bytes)| [path.as_bytes(), b"\n", bytes].concat()).collect();
        seeds.push(parts.join(&0));
        match number % 32 {
            0 => seeds.push(zip(files, CompressionMethod::Stored)),
            16 => seeds.push(zip(files, CompressionMethod::DEFLATE)),
            _ => {}
        }
    }
    seeds
}

fn zip(files: Files, method: CompressionMethod) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files.into_iter().chain([("manifest.json".into(), MANIFEST.into())]) {
        zip.start_file(path, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
