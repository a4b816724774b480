//! The generator's ruins and camps in a running world.

use std::time::Duration;

use hylith::prelude::*;
use hylith_blocks::BlocksPlugin;
use hylith_harness::{Harness, HarnessBuilder};
use hylith_npc::{Npc, NpcPlugin};
use hylith_play::SimulatedPlayer;
use hylith_spawning::{Rejection, SpawnMarker, SpawningPlugin, Tallies};
use serde_json::json;

fn terrain(saves_chunks: bool) -> HarnessBuilder {
    let config = json!({"Version": 4, "Seed": 1, "WorldGen": {"Type": "Void"}, "IsSavingChunks": saves_chunks,
        "IsBlockTicking": false, "Plugin": {"HylithTerrain": {"Version": 2}}});
    let builder = Harness::minimal().plugin(BlocksPlugin::default()).plugin(NpcPlugin::default());
    builder.plugin(SpawningPlugin::default()).world_config(&config)
}

/// The nearest column whose entities have this component, and how many it has.
fn landmark(harness: &mut Harness, component: &str) -> (ChunkPos, usize) {
    let generator = harness.world().resource::<Chunks>().generator().unwrap();
    let mut columns: Vec<_> = (-30..30).flat_map(|x| (-30..30).map(move |z| ChunkPos::new(x, z))).collect();
    columns.sort_by_key(|pos| pos.distance_squared(ChunkPos::new(0, 0)));
    let has_it = |holder: &&hylith_worldgen::Holder| holder.get_document("Components").unwrap().contains_key(component);
    let mut counts = columns.into_iter().map(|pos| (pos, generator.entities(pos).iter().filter(has_it).count()));
    counts.find(|&(_, count)| count > 0).unwrap()
}

/// Has a player stand at the corner of a column, which is outside its ruin, for some seconds.
fn visit(harness: &mut Harness, pos: ChunkPos, radius: i32, seconds: usize) {
    let column = harness.world().resource::<Chunks>().generator().unwrap().generate(pos);
    let feet = pos.block(0, column.height(0, 0).unwrap() + 1, 0).center();
    harness.world().add_entity((SimulatedPlayer, NotSaved, Transform::at(feet)), AddReason::Spawn).unwrap();
    for _ in 0..seconds {
        let mut chunks = harness.world().resource_mut::<Chunks>();
        let around =
            (-radius..=radius).flat_map(|x| (-radius..=radius).map(move |z| ChunkPos::new(pos.x + x, pos.z + z)));
        around.for_each(|pos| chunks.activate(pos));
        harness.tick_for(Duration::from_secs(1));
    }
}

#[test]
fn a_ruin_has_its_guards_once_whether_its_chunk_was_saved_or_not() {
    for saves_chunks in [true, false] {
        let (mut builder, mut seen) = (terrain(saves_chunks), Vec::new());
        for _ in 0..2 {
            let mut harness = builder.start();
            let (pos, count) = landmark(&mut harness, "SpawnMarkerComponent");
            visit(&mut harness, pos, 1, 45);
            let world = harness.world();
            let mut markers = world.query_filtered::<&EntityUuid, With<SpawnMarker>>();
            let mut markers: Vec<_> = markers.iter(world).map(|uuid| uuid.0).collect();
            let guards = world.query::<&Npc>().iter(world).filter(|npc| npc.rule.is_none()).count();
            assert_eq!((markers.len(), guards), (count, count));
            markers.sort();
            seen.push(markers);
            builder = harness.stop().1;
        }
        assert_eq!(seen[0], seen[1]);
    }
}

#[test]
fn nothing_spawns_round_a_camp() {
    let mut harness = terrain(false).start();
    let (pos, _) = landmark(&mut harness, "SpawnSuppression");
    let floor = harness.world().resource::<Chunks>().generator().unwrap().generate(pos).height(16, 16).unwrap();
    visit(&mut harness, pos, 3, 30);
    let world = harness.world();
    let rejections =
        world.resource::<Tallies>().iter().filter_map(|(.., tally)| tally.rejections.get(&Rejection::Suppressed));
    assert!(rejections.sum::<u64>() > 100);
    let homes = world.query::<&Npc>().iter(world).map(|npc| DVec3::from(npc.home)).collect::<Vec<_>>();
    let is_in_zone = |home: &&DVec3| {
        let offset = (**home - pos.block(16, floor, 16).center()).abs();
        offset.x < 46.0 && offset.z < 46.0 && offset.y < 20.0
    };
    assert!(homes.len() > 10, "{homes:?}");
    assert_eq!(homes.iter().find(is_in_zone), None);
}
