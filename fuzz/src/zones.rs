//! The first byte of the input chooses a file of the sample adventure generator, and the rest takes that file's place.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hylith_content::{Content, starter_pack};
use hylith_packs::{Diagnostics, Pack, PackOptions, Packs};
use hylith_voxel::ChunkPos;
use hylith_worldgen::Generator;
use hylith_worldgen_zones::{Settings, ZoneGenerator};

use crate::{packs, within};

/// The sample's files below `Server`, each with its path in the pack.
static SAMPLE: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/worldgen-zones/sample");
    let (mut pending, mut files) = (vec![PathBuf::from("Server")], Vec::new());
    while let Some(path) = pending.pop() {
        match root.join(&path).read_dir() {
            Ok(entries) => pending.extend(entries.map(|entry| path.join(entry.unwrap().file_name()))),
            Err(_) => files.push((path.to_str().unwrap().replace('\\', "/"), std::fs::read(root.join(path)).unwrap())),
        }
    }
    files.sort();
    files
});

pub(crate) fn check(input: &[u8]) -> bool {
    let Some((&choice, text)) = input.split_first() else { return false };
    let mut files = SAMPLE.clone();
    files[usize::from(choice) % SAMPLE.len()].1 = text.to_vec();
    files.push(("manifest.json".into(), packs::MANIFEST.into()));
    let all = vec![starter_pack().unwrap(), Pack::from_files("mod", files).unwrap()];
    let content = Content::examine(&Packs::open(all, &PackOptions::default()).unwrap()).unwrap();

    let (mut settings, mut findings) = (Settings::new(7), Diagnostics::new());
    let generator = within((1 << 30) + 4096 * input.len(), || ZoneGenerator::load(&content, &settings, &mut findings));
    findings.iter().for_each(packs::show);
    assert_eq!(generator.is_none(), findings.has_errors());
    let Some(generator) = generator else { return false };
    let broken_prefabs = generator.examine();
    broken_prefabs.iter().for_each(packs::show);

    settings.is_plain = true;
    let plain = ZoneGenerator::load(&content, &settings, &mut findings).unwrap();
    assert!(generator.spawn_point().is_finite());
    // This chunk has the unique zone, the meadow and its caves.
    let pos = ChunkPos::new(0, -1);
    match (generator.try_generate(pos), plain.try_generate(pos)) {
        (Ok(batched), Ok(plain)) => {
            assert!(batched.column == plain.column, "the two evaluators give different land");
            true
        }
        (Err(_), Err(_)) => false,
        _ => panic!("only one of the evaluators fails"),
    }
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    (0..).zip(&*SAMPLE).map(|(choice, (_, text))| [&[choice], &text[..]].concat()).collect()
}
