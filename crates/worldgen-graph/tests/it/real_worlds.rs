//! Land that the game's own generator has made.

use std::path::{Path, PathBuf};

use hylith_content::{Content, ContentNames, starter_pack};
use hylith_packs::{Pack, PackOptions, Packs};
use hylith_storage::{WorldDir, read_json};
use hylith_voxel::{ChunkPos, Column};
use hylith_worldgen::{Generator, Generators, Selection};
use hylith_worldgen_graph::{Settings, register};

use crate::support::*;

fn data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(path)
}

fn base_game() -> Content {
    let mut options = PackOptions::default();
    options.assets = Some(data("base-game"));
    Content::open(&options).unwrap()
}

/// Each stored column of a world, with the one that its config's generator makes there.
fn stored_and_new(world: &Path, content: &Content) -> impl Iterator<Item = (ChunkPos, Column, Column)> {
    let config = read_json(world.join("config.json")).unwrap().unwrap().value;
    let mut generators = Generators::default();
    register(&mut generators);
    let selection =
        generators.select(&config["WorldGen"], &config["Plugin"], config["Seed"].as_i64().unwrap(), content);
    let Ok(Selection::Ready { generator, .. }) = selection else { panic!("{selection:#?}") };
    let store = WorldDir::open(world).unwrap().chunks();
    store.positions().unwrap().into_iter().map(move |pos| {
        let stored = store.load(pos, &ContentNames(content)).unwrap().unwrap().column;
        (pos, stored, generator.try_generate(pos).unwrap().column)
    })
}

#[test]
#[ignore = "needs ../shared"]
fn seven_packs_give_the_land_of_the_games_generator() {
    let mut all = Vec::new();
    for name in ["coral-reef", "mixed-1", "mixed-2", "mixed-3", "tatooine", "te-whenua", "voidbane"] {
        let mut options = PackOptions::default();
        options.packs = vec![data(&format!("worldgen/{name}/pack"))];
        let content = Content::open(&options).unwrap();
        let mut count = 0;
        for (pos, stored, new) in stored_and_new(&data(&format!("worldgen/{name}/world")), &content) {
            all.extend(differences(&content, pos, &new, &stored).into_iter().map(|cell| format!("{name} {cell}")));
            count += 1;
        }
        assert!(count >= 3, "{name}");
    }
    assert_none(&all, "the packs");
}

#[test]
#[ignore = "needs ../shared"]
fn a_creative_world_has_the_games_tints_and_its_untouched_chunks() {
    let content = base_game();
    let is_built_on = |ChunkPos { x, z }| matches!((x, z), (0, 0..=8) | (1, 0 | 1 | 4..=8) | (2 | 3, 4 | 5));
    let mut untouched = 0;
    for (pos, stored, new) in stored_and_new(&data("worlds/creative-2026-06"), &content) {
        assert_eq!(new.tints(), stored.tints(), "{pos}");
        if !is_built_on(pos) {
            assert_none(&differences(&content, pos, &new, &stored), "the creative world");
            untouched += 1;
        }
    }
    assert_eq!(untouched, 768);
}

#[test]
#[ignore = "needs ../shared"]
fn every_structure_of_the_base_game_loads_and_agrees_with_the_scalar_evaluator() {
    // The part of the game's pack that is at hand lacks the default biome of several structures.
    let base = base_game();
    let manifest = ("manifest.json", br#"{"Group": "Test", "Name": "Basic"}"#.as_slice());
    let basic = Pack::from_files("basic", [manifest, ("Server/HytaleGenerator/Biomes/Basic.json", b"{}")]).unwrap();
    let content =
        Content::load(&Packs::open(vec![starter_pack().unwrap(), basic], base.packs().options()).unwrap()).unwrap();
    let files = content.packs().base_game().unwrap().files_in("Server/HytaleGenerator/WorldStructures");
    assert!(files.len() >= 14);
    for file in files {
        let (settings, pos) = (Settings::new(file.stem(), SEED), ChunkPos::new(3, -2));
        let compiled = load_with(&content, &settings).try_generate(pos).unwrap().column;
        let expected = load_with(&content, &scalar(settings)).try_generate(pos).unwrap().column;
        assert_none(&differences(&content, pos, &compiled, &expected), file.stem());
    }
}
