//! The game's own files, against land that the game saved.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hylith_content::{Content, ContentNames};
use hylith_packs::Severity;
use hylith_storage::WorldDir;
use hylith_voxel::{BlockPos, ChunkPos, Column, HEIGHT};
use hylith_worldgen::Generator;
use serde_json::{Value, json};

use crate::support::{Setup, assert_same, in_crate};

fn data(path: &str) -> PathBuf {
    in_crate("../../../shared/data").join(path)
}

fn base_game(seed: i64) -> Setup {
    let mut setup = Setup::sample();
    (setup.options.assets, setup.settings.seed) = (Some(data("base-game")), seed);
    setup
}

/// Whether the tint and everything from `bottom` up is equal at an x and z. Ores and flowing fluids are left out.
fn is_equal(content: &Content, columns: [&Column; 2], x: i32, z: i32, bottom: i32) -> bool {
    let cell = |column: &Column, at| {
        let fluid = &*content.fluid(column.fluid(at).id).name;
        (&*content.block(column.block_id(at)).name, if fluid.ends_with("_Source") { fluid } else { "" })
    };
    let cells_are_equal = (bottom..HEIGHT).all(|y| {
        let [first, second] = columns.map(|column| cell(column, BlockPos::new(x, y, z)));
        first == second || first.0.starts_with("Ore_") || second.0.starts_with("Ore_")
    });
    let mut heights = if bottom == 0 { 0..HEIGHT } else { HEIGHT - 1..HEIGHT }.map(|y| BlockPos::new(x, y, z));
    cells_are_equal
        && heights.all(|at| columns[0].environment(at) == columns[1].environment(at))
        && columns[0].tint(x, z) == columns[1].tint(x, z)
}

#[test]
#[ignore = "needs ../shared"]
fn a_saved_world_comes_out_equal_wherever_no_prefab_or_player_touched_it() {
    let save = WorldDir::open(data("worlds/adventure-2026-01")).unwrap();
    let setup = base_game(save.config().seed().unwrap());
    let (world, store) = (setup.load(), save.chunks());
    let serious: Vec<_> = world.findings.iter().filter(|finding| finding.severity > Severity::Note).collect();
    assert!(matches!(serious[..], [only] if only.code == "missing-prefab"), "{serious:?}");

    let expected: Value = serde_json::from_slice(&std::fs::read(data("worldgen/v1-expected.json")).unwrap()).unwrap();
    let mut counts = [0; 2];
    for pos in store.positions().unwrap() {
        let stored = store.load(pos, &ContentNames(&world.content)).unwrap().unwrap().column;
        let (generated, fit) =
            (world.generator.generate(pos), &expected["worlds"][0]["fit"][format!("{},{}", pos.x, pos.z)]);
        let [top, whole] = ["top", "whole"].map(|set| STANDARD.decode(fit[set].as_str().unwrap()).unwrap());
        for index in (0..1024).filter(|index| top[index / 8] >> (index % 8) & 1 == 1) {
            let (x, z, is_whole) = (index as i32 % 32, index as i32 / 32, whole[index / 8] >> (index % 8) & 1 == 1);
            let ground = |column: &Column| {
                let name = |y| &world.content.block(column.block_id(BlockPos::new(x, y, z))).name;
                (0..HEIGHT)
                    .rfind(|&y| ["Rock_", "Soil_", "Ore_"].iter().any(|kind| name(y).starts_with(kind)))
                    .unwrap_or(0)
            };
            let bottom = if is_whole { 0 } else { ground(&stored) - 3 };
            let fits =
                ground(&stored) == ground(&generated) && is_equal(&world.content, [&stored, &generated], x, z, bottom);
            assert!(fits, "{:?}", pos.block(x, 0, z));
            counts = [counts[0] + 1, counts[1] + usize::from(is_whole)];
        }
    }
    assert_eq!(counts, [130_112, 55_326]);
}

#[test]
#[ignore = "needs ../shared"]
fn a_later_save_of_another_seed_has_the_same_tints() {
    let save = WorldDir::open(data("worlds/adventure-2026-05")).unwrap();
    let (world, store) = (base_game(save.config().seed().unwrap()).load(), save.chunks());
    let positions = store.positions().unwrap();
    assert_eq!(positions.len(), 72);
    for pos in positions {
        let stored = store.load(pos, &ContentNames(&world.content)).unwrap().unwrap().column;
        assert!(stored.tints() == world.generator.generate(pos).tints(), "{pos}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn both_evaluators_agree_all_over_the_games_world_and_players_start_in_its_spawn_room() {
    let mut setup = base_game(1_768_338_854_295);
    for path in ["Spawn/Room/A", "Trees/Oak/Stage_2/A"] {
        setup.prefab(path, json!({"blocks": [{"x": 0, "y": 1, "z": 0, "name": "Rock_Marble"}]}));
    }
    let batched = setup.load();
    assert_eq!(batched.generator.spawn_point().to_array(), [-608.5, 124.0, 40.5]);
    setup.settings.is_plain = true;
    let (plain, mut rng) = (setup.load(), fastrand::Rng::with_seed(3));
    for _ in 0..40 {
        let pos = ChunkPos::new(rng.i32(-250..250), rng.i32(-250..250));
        assert_same(&batched.chunk(pos.x, pos.z), &plain.chunk(pos.x, pos.z), pos);
    }
}
