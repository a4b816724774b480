//! Water and lava.

use hylith_voxel::ChunkPos;
use serde_json::json;

use crate::{TestWorld, flat, with_blocks};

#[test]
fn water_spreads_seven_blocks_across_columns_and_drains_without_its_source() {
    let mut land = TestWorld::new();
    land.pour((1, 1, 1), "Water_Source");
    land.settle();
    for (x, z) in (-8..=10).flat_map(|x| (-8..=10).map(move |z| (x, z))) {
        let expected = match 1i32.abs_diff(x) + 1i32.abs_diff(z) {
            0 => "Water_Source 1".into(),
            distance @ 1..8 => format!("Water {}", 8 - distance),
            _ => "Empty 0".into(),
        };
        assert_eq!(land.fluid((x, 1, z)), expected, "at {x} {z}");
    }
    land.pour((1, 1, 1), "Empty");
    land.settle();
    assert!((-8..=10).all(|x| land.fluid((x, 1, 1)) == "Empty 0"));
}

#[test]
fn water_heads_for_the_nearest_drop_and_falls_full() {
    let mut land = TestWorld::new();
    for (x, z) in (3..=12).flat_map(|x| (5..=15).map(move |z| (x, z))) {
        land.set((x, 33, z), "Rock_Stone");
    }
    land.pour((10, 34, 10), "Water_Source");
    land.settle();
    assert_eq!([land.fluid((9, 34, 10)), land.fluid((10, 34, 11))], ["Empty 0", "Empty 0"]);
    assert_eq!([land.fluid((13, 34, 10)), land.fluid((14, 34, 10))], ["Water 5", "Empty 0"]);
    assert_eq!([land.fluid((13, 20, 10)), land.fluid((14, 1, 10))], ["Water 8", "Water 7"]);
}

#[test]
fn lava_is_slower_than_water() {
    let mut land = TestWorld::new();
    land.pour((10, 1, 10), "Water_Source");
    land.pour((-10, 1, -10), "Lava_Source");
    land.0.tick(7 * 15);
    assert_eq!([land.fluid((17, 1, 10)), land.fluid((-17, 1, -10))], ["Water 1", "Empty 0"]);
    land.settle();
    assert_eq!(land.fluid((-17, 1, -10)), "Lava 1");
}

#[test]
fn water_and_lava_meet_as_rock() {
    let mut land = TestWorld::new();
    for (x, upper, lower) in [(-20, "Water_Source", "Lava_Source"), (20, "Lava_Source", "Water_Source")] {
        for (dx, dz) in [(1, 0), (-1, 0), (0, 1), (0, -1)] {
            for y in 1..=2 {
                land.set((x + dx, y, 9 + dz), "Rock_Stone_Brick");
            }
        }
        land.pour((x, 1, 9), lower);
        land.pour((x, 2, 9), upper);
    }
    land.pour((0, 1, -15), "Lava_Source");
    land.settle();
    assert_eq!([land.block((-20, 1, 9)), land.block((20, 1, 9))], ["Rock_Magma_Cooled", "Rock_Stone"]);
    assert_eq!(land.fluid((20, 1, 9)), "Empty 0");
    land.pour((5, 3, -15), "Water_Source");
    land.settle();
    assert_eq!(land.block((5, 1, -15)), "Rock_Stone_Cobble");
}

#[test]
fn plants_share_their_cell_but_cubes_and_placeholders_do_not() {
    let mut land = TestWorld::new();
    land.set((6, 1, 5), "Plant_Grass_Lush");
    land.set((4, 1, 5), "Plant_Of_Some_Mod");
    land.pour((5, 1, 5), "Water_Source");
    land.0.tick(150);
    assert_eq!([land.block((6, 1, 5)), land.fluid((6, 1, 5))], ["Plant_Grass_Lush", "Water 7"]);
    assert_eq!([land.block((4, 1, 5)), land.fluid((4, 1, 5))], ["Plant_Of_Some_Mod", "Empty 0"]);
    land.set((5, 1, 5), "Rock_Stone");
    land.0.tick(15);
    assert_eq!(land.fluid((5, 1, 5)), "Empty 0");
}

#[test]
fn a_disabled_fluid_stands_still_and_stays_flagged() {
    let mut land = TestWorld::start(flat(json!({"DisabledFluidTickers": ["Fluid=Water"]})));
    land.pour((5, 1, 5), "Water_Source");
    land.pour((20, 1, 5), "Lava_Source");
    land.0.tick(61);
    assert_eq!([land.fluid((6, 1, 5)), land.fluid((21, 1, 5))], ["Empty 0", "Lava 7"]);
    assert!(land.is_flagged((5, 1, 5)));
}

#[test]
fn a_flow_goes_on_after_a_restart() {
    let mut land = TestWorld::new();
    land.pour((5, 1, 5), "Lava_Source");
    land.0.tick(61);
    let mut land = land.restart();
    assert_eq!(land.fluid((12, 1, 5)), "Empty 0");
    land.settle();
    assert_eq!(land.fluid((12, 1, 5)), "Lava 1");
}

#[test]
fn a_flow_waits_for_a_column_that_is_not_loaded() {
    let mut land = TestWorld::new();
    let missing = (0..).map(|x| ChunkPos::new(x, 0)).find(|&pos| land.chunks().column(pos).is_none()).unwrap();
    assert!(land.chunks().is_ticking(ChunkPos::new(missing.x - 1, 0)));
    let x = missing.x * 32;
    land.pour((x - 1, 1, 16), "Water_Source");
    land.0.tick(40);
    assert_eq!(land.fluid((x - 2, 1, 16)), "Empty 0");
    land.chunks().hold(missing);
    land.0.tick(20);
    assert_eq!(land.fluid((x, 1, 16)), "Water 7");
}

#[test]
fn a_flow_that_was_stored_among_placeholders_waits_for_an_edit() {
    let mut land = TestWorld::new();
    land.set((25, 1, 25), "Rock_Of_Some_Mod");
    land.pour((5, 1, 5), "Water_Source");
    let mut land = land.restart();
    assert!(land.fluid((6, 1, 5)) == "Empty 0" && land.is_flagged((5, 1, 5)));
    land.set((5, 2, 5), "Rock_Stone");
    land.0.tick(20);
    assert_eq!(land.fluid((6, 1, 5)), "Water 7");
}

#[test]
fn a_fluid_that_has_flowed_follows_its_reloaded_ticker() {
    const SOURCE: &str = "mods/test/Server/Item/Block/Fluids/Lava_Source.json";
    let builder = with_blocks(flat(json!({})), json!({})).file(SOURCE, json!({"Parent": "super"}));
    let mut land = TestWorld::start(builder);
    land.pour((5, 1, 5), "Lava_Source");
    land.0.tick(61);
    assert_eq!(land.fluid((6, 1, 5)), "Lava 7");

    let quick = json!({"Parent": "super", "Ticker": {"FlowRate": 0.1}});
    std::fs::write(land.0.dir().join(SOURCE), quick.to_string()).unwrap();
    land.0.server().reload();
    land.0.tick(2);
    land.pour((25, 1, 25), "Lava_Source");
    land.0.tick(4);
    assert_eq!(land.fluid((26, 1, 25)), "Lava 7");
}
