//! Flagged cells, scheduled ticks and random ticks.

use bevy_ecs::prelude::*;
use hylith_blocks::{BlockTicks, TickOutcome};
use hylith_server::{Plugin, WorldScope};
use hylith_voxel::{BlockPos, ChunkPos, Rotation};
use hylith_world::{GameClock, SetBlockFlags};
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::{TestWorld, at, flat, with_blocks};

#[derive(Resource, Default)]
struct Calls(Vec<BlockPos>);

struct Counter;

impl Plugin for Counter {
    fn build_world(&self, scope: &mut WorldScope<'_>) {
        scope.world_mut().init_resource::<Calls>();
        let mut ticks = scope.world_mut().get_resource_or_init::<BlockTicks>();
        ticks.add_procedure("Count", |world, tick| {
            world.resource_mut::<Calls>().0.push(tick.pos);
            match tick.settings["Then"].as_str().unwrap() {
                "Continue" => TickOutcome::Continue,
                "Wait" => TickOutcome::WaitForNeighbour,
                _ => TickOutcome::Sleep,
            }
        });
        ticks.add_random_procedure("Count", |world, tick| world.resource_mut::<Calls>().0.push(tick.pos));
    }
}

fn land(config: Value) -> TestWorld {
    let block = |procedure: Value| json!({"Material": "Solid", "TickProcedure": procedure});
    let blocks = json!({
        "Busy": block(json!({"Type": "Count", "Then": "Continue"})),
        "Sleepy": block(json!({"Type": "Count", "Then": "Sleep"})),
        "Patient": block(json!({"Type": "Count", "Then": "Wait"})),
        "Faulty": block(json!({"Type": "Count"})),
        "Crop": block(json!({"Type": "Unheard_Of"})),
        "Lucky": {"Material": "Solid", "RandomTickProcedure": {"Type": "Count"}},
    });
    TestWorld::start(with_blocks(flat(config), blocks).plugin(Counter))
}

fn calls_in(land: &mut TestWorld, ticks: usize) -> Vec<BlockPos> {
    land.0.tick(ticks);
    std::mem::take(&mut land.0.world().resource_mut::<Calls>().0)
}

fn fill(land: &mut TestWorld, layers: i32, name: &str) {
    for n in 0..layers * 1024 {
        land.set((n % 32, 32 + n / 1024, n / 32 % 32), name);
    }
}

#[test]
fn a_ticking_cell_continues_or_sleeps_until_a_neighbour_changes() {
    let mut land = land(json!({}));
    land.set((5, 1, 5), "Busy");
    assert_eq!(calls_in(&mut land, 4), [at((5, 1, 5)); 4]);
    land.set((5, 1, 5), "Empty");
    land.set((0, 1, 9), "Sleepy");
    assert_eq!(calls_in(&mut land, 3), [at((0, 1, 9))]);
    assert_eq!(calls_in(&mut land, 5), []);
    land.set((-1, 2, 10), "Rock_Stone");
    assert_eq!(calls_in(&mut land, 5), [at((0, 1, 9))]);
}

#[test]
fn a_block_that_is_set_without_updates_ticks_but_wakes_no_neighbour() {
    let mut land = land(json!({}));
    land.set((5, 1, 5), "Sleepy");
    calls_in(&mut land, 3);
    let id = land.chunks().block(at((5, 1, 5))).unwrap().id;
    land.chunks().set_block_with(at((6, 1, 5)), id, Rotation::NONE, SetBlockFlags::empty()).unwrap();
    assert_eq!(calls_in(&mut land, 3), [at((6, 1, 5))]);
}

#[test]
fn a_scheduled_tick_follows_the_games_clock() {
    let mut land = land(json!({}));
    land.set((5, 1, 5), "Sleepy");
    calls_in(&mut land, 3);
    // A tick is one second of the game's.
    let due = land.0.world().resource::<GameClock>().now + SignedDuration::from_millis(9500);
    land.0.world().resource_mut::<BlockTicks>().schedule(at((5, 1, 5)), due).unwrap();
    assert_eq!(calls_in(&mut land, 9), []);
    assert_eq!(calls_in(&mut land, 1), [at((5, 1, 5))]);
    assert_eq!(calls_in(&mut land, 20), []);

    let mut ticks = land.0.world().resource_mut::<BlockTicks>();
    assert_eq!((0..300_000).filter(|&x| ticks.schedule(at((x, 1, 0)), due).is_ok()).count(), 262_144);
}

#[test]
fn a_waiting_cell_runs_again_when_a_column_beside_it_loads() {
    let mut land = land(json!({}));
    let missing = (0..).map(|x| ChunkPos::new(x, 0)).find(|&pos| land.chunks().column(pos).is_none()).unwrap();
    land.set((missing.x * 32 - 9, 1, 5), "Patient");
    calls_in(&mut land, 3);
    assert_eq!(calls_in(&mut land, 10), []);
    land.chunks().hold(missing);
    assert_eq!(calls_in(&mut land, 10).len(), 1);
}

#[test]
fn generated_blocks_with_a_procedure_are_flagged() {
    let layers = json!([{"From": 0, "To": 1, "BlockType": "Crop"}]);
    let mut land = land(json!({"WorldGen": {"Type": "Flat", "Layers": layers}}));
    assert!(land.is_flagged((7, 0, -9)) && !land.is_flagged((7, 1, -9)));
}

#[test]
fn ticking_cells_that_nothing_handles_stay_flagged_on_disk() {
    let mut land = land(json!({}));
    land.set((5, 1, 5), "Crop");
    land.set((9, 1, 5), "Plant_Crop_Of_Some_Mod");
    land.pour((13, 1, 5), "Slime_Source");
    land.set((17, 1, 5), "Faulty");
    land.set((21, 1, 5), "Rock_Stone");
    assert_eq!(calls_in(&mut land, 20), [at((17, 1, 5))]);
    let mut land = land.restart();
    assert_eq!([5, 9, 13, 17, 21].map(|x| land.is_flagged((x, 1, 5))), [true, true, true, true, false]);
}

#[test]
fn block_ticking_can_be_switched_off() {
    let mut land = land(json!({"IsBlockTicking": false}));
    land.set((5, 1, 5), "Busy");
    fill(&mut land, 1, "Lucky");
    assert_eq!(calls_in(&mut land, 100), []);
    assert!(land.is_flagged((5, 1, 5)));
}

#[test]
fn more_ticking_cells_than_the_budget_take_turns() {
    let mut land = land(json!({}));
    fill(&mut land, 4, "Busy");
    let ticks: Vec<_> = (0..3).map(|_| calls_in(&mut land, 1)).collect();
    assert!(ticks.iter().all(|calls| (1..2048).contains(&calls.len())));
    let mut all = ticks.concat();
    all.sort_unstable();
    all.dedup();
    assert_eq!(all.len(), 4096);
}

#[test]
fn a_section_gets_four_random_ticks_a_tick() {
    let mut land = land(json!({}));
    fill(&mut land, 32, "Lucky");
    assert_eq!(calls_in(&mut land, 256).len(), 4 * 256);
}

#[test]
fn grass_spreads_outdoors_and_dies_under_cover() {
    let mut land = TestWorld::new();
    let strip = |z| (-32..32).map(move |x| (x, 0, z));
    for z in (-32..32).step_by(4) {
        strip(z).for_each(|pos| land.set(pos, "Soil_Dirt"));
    }
    strip(8).for_each(|(x, _, z)| land.set((x, 9, z), "Rock_Stone"));
    strip(2).for_each(|(x, _, z)| land.set((x, 1, z), "Rock_Stone"));
    strip(6).for_each(|(x, _, z)| land.set((x, 1, z), "Rock_Of_Some_Mod"));
    land.0.tick(1500);
    let mut grass = |z| strip(z).filter(|&pos| land.block(pos) == "Soil_Grass").count();
    assert!((-32..0).step_by(4).map(&mut grass).sum::<usize>() > 20);
    assert_eq!([grass(8), grass(6)], [0, 64]);
    assert!(grass(2) < 64);
}
