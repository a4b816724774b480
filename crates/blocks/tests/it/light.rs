//! The light resource. The flood itself is tested in `hylith-voxel`.

use std::time::Duration;

use hylith_blocks::{Light, LightLevels};
use hylith_voxel::{BlockId, CellIndex, ChunkPos, Rotation, SectionPos};
use hylith_world::SetBlockFlags;

use crate::{TestWorld, Xyz, at};

fn light(land: &mut TestWorld) -> &mut Light {
    land.0.world().resource_mut::<Light>().into_inner()
}

fn read(land: &mut TestWorld, pos: Xyz) -> Option<LightLevels> {
    light(land).get(at(pos));
    land.0.tick(3);
    light(land).get(at(pos))
}

#[test]
fn light_is_computed_when_read_and_dropped_when_not() {
    let mut land = TestWorld::new();
    land.set((5, 1, 5), "Furniture_Crude_Torch");
    land.0.tick(3);
    assert_eq!(light(&mut land).section_count(), 0);
    assert_eq!(light(&mut land).get(at((5, 1, 5))), None);
    let ground = read(&mut land, (6, 0, 5)).unwrap();
    assert_eq!([ground.red(), ground.green(), ground.blue(), ground.block(), ground.sky()], [9, 8, 7, 9, 15]);
    assert_eq!(read(&mut land, (5000, 1, 0)), None);
    assert_eq!(light(&mut land).section_count(), 1);
    land.0.tick(31 * 30);
    assert_eq!(light(&mut land).section_count(), 0);
}

#[test]
fn light_follows_edits_across_sections_and_columns() {
    let mut land = TestWorld::new();
    assert_eq!(read(&mut land, (0, 31, 0)), Some(LightLevels::OPEN_SKY));
    land.set((-1, 32, -1), "Rock_Crystal_Red_Large");
    land.set((0, 200, 0), "Rock_Stone");
    assert_eq!(read(&mut land, (0, 31, 0)), Some(LightLevels::new(12, 7, 5, 14)));
    land.set((-1, 32, -1), "Empty");
    land.set((0, 200, 0), "Empty");
    assert_eq!(read(&mut land, (0, 31, 0)), Some(LightLevels::OPEN_SKY));
}

#[test]
fn light_that_followed_edits_equals_fresh_light() {
    let (mut land, mut rng) = (TestWorld::new(), fastrand::Rng::with_seed(1));
    let sections = [SectionPos::new(0, 0, 0), SectionPos::new(-1, 1, -1)];
    let all = |land: &mut TestWorld| {
        for section in sections.iter() {
            light(land).get(section.block(CellIndex::default()));
        }
        land.0.tick(3);
        let light = light(land);
        let cells = sections.iter().flat_map(|section| CellIndex::all().map(|cell| section.block(cell)));
        cells.map(|pos| light.get(pos).unwrap()).collect::<Vec<_>>()
    };
    let before = all(&mut land);
    let names = ["Empty", "Rock_Stone", "Rock_Ice", "Plant_Leaves_Oak", "Rock_Crystal_Blue_Large"];
    land.pour((3, 1, 3), "Lava_Source");
    for _ in 0..130 {
        land.set((rng.i32(-16..16), rng.i32(16..48), rng.i32(-16..16)), rng.choice(names).unwrap());
        land.0.tick(rng.usize(..3));
    }
    land.settle();
    let followed = all(&mut land);
    for (section, enabled) in sections.into_iter().flat_map(|section| [(section, false), (section, true)]) {
        light(&mut land).set_enabled(section.chunk(), enabled);
    }
    assert!(followed != before && followed == all(&mut land));
}

#[test]
fn lighting_updates_can_be_switched_off_for_a_column() {
    let (mut land, column) = (TestWorld::new(), ChunkPos::new(0, 0));
    read(&mut land, (0, 1, 5)).unwrap();
    light(&mut land).set_enabled(column, false);
    land.set((0, 1, 5), "Furniture_Crude_Torch");
    assert!(!light(&mut land).is_enabled(column));
    assert_eq!(read(&mut land, (0, 1, 5)), None);
    assert_eq!(read(&mut land, (-1, 1, 5)).unwrap().red(), 10);
    light(&mut land).set_enabled(column, true);
    assert_eq!(read(&mut land, (0, 1, 5)).unwrap().red(), 11);
}

#[test]
fn light_timing_grows_only_with_work() {
    let (mut land, column) = (TestWorld::new(), ChunkPos::new(0, 0));
    assert_eq!(light(&mut land).time_spent(column), Duration::ZERO);
    read(&mut land, (5, 1, 5));
    let first = light(&mut land).time_spent(column);
    assert!(first > Duration::ZERO);
    land.set((-15, 1, 5), "Furniture_Crude_Torch");
    land.0.tick(3);
    assert_eq!(light(&mut land).time_spent(column), first);
    let soil: BlockId = land.0.server().content().block_id("Soil_Sand").unwrap();
    land.chunks().set_block_with(at((5, 0, 5)), soil, Rotation::NONE, SetBlockFlags::INVALIDATE_LIGHT).unwrap();
    land.0.tick(3);
    assert!(light(&mut land).time_spent(column) > first);
}
