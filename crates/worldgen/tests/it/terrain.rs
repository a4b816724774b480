use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use glam::IVec3;
use hylith_content::{Content, PlaceholderMark};
use hylith_voxel::{BlockPos, CellIndex, ChunkPos, Column};
use hylith_worldgen::{Generator, Selection, Terrain, from_config};
use serde_json::{Value, json};

fn setup(seed: i64) -> (Content, Terrain) {
    let content = Content::starter().unwrap();
    let terrain = Terrain::new(seed, &content).unwrap();
    (content, terrain)
}

pub(crate) fn of_version(version: u32, seed: i64, content: &Content) -> Arc<dyn Generator> {
    match from_config(&Value::Null, &json!({"HylithTerrain": {"Version": version}}), seed, content).unwrap() {
        Selection::Ready { generator, .. } => generator,
        other => panic!("{other:?}"),
    }
}

/// Columns spread over some ten kilometres.
fn scattered(count: i32) -> impl DoubleEndedIterator<Item = ChunkPos> {
    (0..count).map(|at| ChunkPos::new(at * 97 % 307 - 150, at * 57 % 311 - 150))
}

fn cells(pos: ChunkPos, top: i32) -> impl Iterator<Item = BlockPos> {
    (0..top * 1024).map(move |at| pos.block(at % 32, at / 1024, at / 32 % 32))
}

pub(crate) fn fnv(hash: u64, value: u64) -> u64 {
    (hash ^ value).wrapping_mul(0x100_0000_01b3).rotate_left(5)
}

/// A hash of everything in a column, by name, so that it does not depend on the registries' order.
pub(crate) fn fingerprint(column: &Column, content: &Content) -> u64 {
    let hashes = |names: &mut dyn Iterator<Item = &str>| -> Vec<u64> {
        names.map(|name| name.bytes().map(u64::from).fold(1, fnv)).collect()
    };
    let (blocks, fluids) = (hashes(&mut content.block_names()), hashes(&mut content.fluid_names()));
    let environments = hashes(&mut content.environment_names());
    let values = column.sections().iter().flat_map(|section| {
        CellIndex::all().map(|cell| {
            let fluid = section.fluid(cell);
            blocks[section.block_id(cell).0 as usize]
                ^ (fluids[fluid.id.0 as usize] + u64::from(fluid.level)).rotate_left(7)
                ^ environments[section.environment(cell).0 as usize].rotate_left(14)
        })
    });
    values.chain(column.tints().map(u64::from)).fold(1, fnv)
}

/// If this fails, stored worlds would get seams: add a terrain version instead of changing the figures.
#[test]
fn version_1_gives_the_same_land_for_ever() {
    let far = [ChunkPos::new(1 << 20, -(1 << 20)), ChunkPos::new(-(1 << 20), 1 << 20)];
    let found = [0, -7, i64::MAX].map(|seed| {
        let content = Content::starter().unwrap();
        let terrain = of_version(1, seed, &content);
        let hash = scattered(40).chain(far).map(|pos| fingerprint(&terrain.generate(pos), &content)).fold(1, fnv);
        (hash, terrain.spawn_point().to_array())
    });
    let frozen = [
        (0xeda2_3c7f_90b9_bb62, [-62.5, 108.0, 71.5]),
        (0x9d18_997b_cfc4_4b37, [8.5, 105.0, 1.5]),
        (0x8572_a5cf_64a4_c7e1, [392.5, 126.0, 399.5]),
    ];
    assert_eq!(found, frozen);
}

#[test]
fn order_and_threads_change_nothing() {
    let ((content, first), (_, second)) = (setup(3), setup(3));
    let print = |terrain: &Terrain, pos| fingerprint(&terrain.generate(pos), &content);
    let forwards: Vec<_> = scattered(6).map(|pos| print(&first, pos)).collect();
    let backwards = std::thread::scope(|scope| {
        let (print, second) = (&print, &second);
        let threads: Vec<_> = scattered(6).rev().map(|pos| scope.spawn(move || print(second, pos))).collect();
        threads.into_iter().rev().map(|thread| thread.join().unwrap()).collect::<Vec<_>>()
    });
    assert_eq!(forwards, backwards);
}

#[test]
fn columns_anywhere_have_true_heights() {
    let (content, terrain) = setup(11);
    let mut random = fastrand::Rng::with_seed(1);
    let far = std::iter::repeat_with(|| ChunkPos::new(random.i32(-1 << 20..1 << 20), random.i32(-1 << 20..1 << 20)));
    for pos in far.take(60).chain([ChunkPos::new(i32::MAX, i32::MIN), ChunkPos::new(1 << 26, (1 << 26) - 1)]) {
        let column = terrain.generate(pos);
        let mut recomputed = column.clone();
        recomputed.recompute_heights(|block| content.block(block).opacity);
        assert!((0..1024).all(|at| column.height(at % 32, at / 32) == recomputed.height(at % 32, at / 32)), "{pos:?}");
        assert!(column.height(0, 0) >= Some(4), "{pos:?}");
    }
}

#[test]
fn the_land_has_everything_and_needs_no_placeholder() {
    let (content, terrain) = setup(1);
    let (mut names, mut heights, mut tints) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for column in scattered(500).map(|pos| terrain.generate(pos)) {
        let blocks = column.sections().iter().flat_map(|section| section.block_counts());
        names.extend(blocks.map(|(id, _)| &*content.block(id).name));
        for at in [8, 50, 100, 319].map(|y| BlockPos::new(9, y, 9)) {
            names.extend([
                &*content.environment(column.environment(at)).name,
                &*content.fluid(column.fluid(at).id).name,
            ]);
        }
        heights.extend(column.height(9, 9));
        tints.insert(column.tint(9, 9));
    }
    let environments = content.environment_names().filter(|name| name.starts_with("Env_"));
    let matter = content.block_names().filter(|name| name.starts_with("Ore_") || name.ends_with("_Trunk"));
    for name in environments.chain(matter).chain(["Water_Source", "Lava_Source", "Soil_Snow", "Rock_Bedrock"]) {
        assert!(names.contains(name), "{name}");
    }
    assert!(heights.first() < Some(&70) && heights.last() > Some(&220) && tints.len() > 100);
    assert_eq!(content.placeholder_mark(), PlaceholderMark::default());
}

#[test]
fn across_borders_fluids_are_held_and_leaves_have_a_tree() {
    let (content, terrain) = setup(1);
    let (mut wet, mut crossing) = (0, 0);
    for middle in scattered(24) {
        let around = (0..9).map(|at| ChunkPos::new(middle.x + at % 3 - 1, middle.z + at / 3 - 1));
        let columns: HashMap<_, _> = around.map(|pos| (pos, terrain.generate(pos))).collect();
        let (own, column) = (&columns[&middle], |at: BlockPos| &columns[&at.chunk()]);
        let is_tree = |at: BlockPos| content.block(column(at).block_id(at)).name.ends_with("_Trunk");
        for at in cells(middle, 200) {
            if !own.fluid(at).is_empty() {
                wet += 1;
                for side in [IVec3::X, IVec3::NEG_X, IVec3::Z, IVec3::NEG_Z, IVec3::NEG_Y].map(|step| at.offset(step)) {
                    assert!(
                        !column(side).fluid(side).is_empty() || content.block(column(side).block_id(side)).is_solid(),
                        "{at:?}"
                    );
                }
            } else if (at.x & 31 == 0 || at.z & 31 == 31) && content.block(own.block_id(at)).has_tag("Leaves") {
                let near =
                    (0..9 * 9 * 9).map(|step| at.offset(IVec3::new(step % 9 - 4, step / 81 - 4, step / 9 % 9 - 4)));
                let trunks: Vec<_> = near.filter(|&other| is_tree(other)).collect();
                assert!(!trunks.is_empty(), "{at:?}");
                crossing += usize::from(trunks.iter().all(|trunk| trunk.chunk() != middle));
            }
        }
    }
    assert!(wet > 10_000 && crossing > 100, "{wet} {crossing}");
}

#[test]
fn some_caves_open_to_the_sky() {
    let (_, terrain) = setup(5);
    let has_shaft = |column: &Column| {
        // Ground whose environment is that of the caves lies well below where the surface would be.
        (0..1024).map(|at| (at % 32, at / 32)).any(|(x, z)| {
            let floor = BlockPos::new(x, column.height(x, z).unwrap() + 1, z);
            column.environment(floor) != column.environment(BlockPos { y: 319, ..floor })
        })
    };
    let shafts = scattered(300).filter(|&pos| has_shaft(&terrain.generate(pos))).count();
    assert!((2..60).contains(&shafts), "{shafts}");
}

#[test]
fn every_seed_has_a_safe_spawn_point() {
    let content = Content::starter().unwrap();
    let mut random = fastrand::Rng::with_seed(2);
    for seed in [0, 1, -1, i64::MIN].into_iter().chain(std::iter::repeat_with(|| random.i64(..)).take(120)) {
        let terrain = Terrain::new(seed, &content).unwrap();
        let feet = BlockPos::containing(terrain.spawn_point());
        let column = terrain.generate(feet.chunk());
        for at in (0..9).map(|step| feet.offset(IVec3::new(step % 3 - 1, 0, step / 3 - 1))) {
            assert!(content.block(column.block_id(at.offset(IVec3::NEG_Y))).has_tag("Type=Soil"), "{seed}");
            assert!(
                [at, at.offset(IVec3::Y)].iter().all(|&at| column.block(at).is_empty() && column.fluid(at).is_empty()),
                "{seed}"
            );
        }
    }
}

#[test]
fn an_environment_is_found_without_generating_land() {
    let (content, terrain) = setup(1);
    let desert = content.environment_id("Env_Zone2_Deserts").unwrap();
    let found: Vec<_> = terrain.columns_with(desert).take(5).collect();
    assert_eq!(found.len(), 5);
    assert!(found.iter().all(|&pos| terrain.generate(pos).environment(pos.block(16, 319, 16)) == desert));
    assert_eq!(terrain.columns_with(content.environment_id("Default").unwrap()).next(), None);
}
