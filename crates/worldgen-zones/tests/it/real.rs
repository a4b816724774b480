//! The game's own files, against land that the game saved.

use std::borrow::Cow;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hylith_content::ContentNames;
use hylith_packs::Severity;
use hylith_storage::{InternedNames, Names, WorldDir};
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

/// What is compared at one x and z, by name.
struct Stack<'a> {
    /// Each cell's block, and its fluid if that is a source.
    cells: Vec<(Cow<'a, str>, Option<Cow<'a, str>>)>,
    environments: Vec<Cow<'a, str>>,
    tint: u32,
}

impl<'a> Stack<'a> {
    fn new(column: &Column, names: &'a dyn Names, x: i32, z: i32) -> Self {
        let positions = || (0..HEIGHT).map(|y| BlockPos::new(x, y, z));
        let source = |at| names.fluid_name(column.fluid(at).id).filter(|name| name.ends_with("_Source"));
        Self {
            cells: positions().map(|at| (names.block_name(column.block_id(at)).unwrap(), source(at))).collect(),
            environments: positions().map(|at| names.environment_name(column.environment(at)).unwrap()).collect(),
            tint: column.tint(x, z),
        }
    }

    fn ground(&self) -> usize {
        let is_ground = |name: &str| ["Rock_", "Soil_", "Ore_"].iter().any(|kind| name.starts_with(kind));
        self.cells.iter().rposition(|(block, _)| is_ground(block)).unwrap_or(0)
    }

    /// Compares everything if `is_whole`, and otherwise what lies from just below the ground up. Ores are left out.
    fn fits(&self, other: &Stack<'_>, is_whole: bool) -> bool {
        let (first_cell, first_environment) = if is_whole { (0, 0) } else { (self.ground().saturating_sub(3), 319) };
        let mut cells = self.cells.iter().zip(&other.cells).skip(first_cell);
        cells.all(|(own, other)| own == other || own.0.starts_with("Ore_") || other.0.starts_with("Ore_"))
            && self.environments[first_environment..] == other.environments[first_environment..]
            && (self.tint, self.ground()) == (other.tint, other.ground())
    }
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
    // The save is read without the packs' migrations, which turn some of its ores into rock.
    let (stored_names, content_names, mut counts) = (InternedNames::new(), ContentNames(&world.content), [0; 2]);
    for pos in store.positions().unwrap() {
        let stored = store.load(pos, &stored_names).unwrap().unwrap().column;
        let (generated, fit) =
            (world.generator.generate(pos), &expected["worlds"][0]["fit"][format!("{},{}", pos.x, pos.z)]);
        let [top, whole] = ["top", "whole"].map(|set| STANDARD.decode(fit[set].as_str().unwrap()).unwrap());
        for index in (0..1024).filter(|index| top[index / 8] >> (index % 8) & 1 == 1) {
            let (x, z, is_whole) = (index as i32 % 32, index as i32 / 32, whole[index / 8] >> (index % 8) & 1 == 1);
            let generated = Stack::new(&generated, &content_names, x, z);
            assert!(Stack::new(&stored, &stored_names, x, z).fits(&generated, is_whole), "{:?}", pos.block(x, 0, z));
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
