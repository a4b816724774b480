use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::{Raised, Store, Stored, SystemSpec};
use hylith_harness::Harness;
use hylith_protocol::packets::*;
use hylith_voxel::{BlockId, BlockPos, ChunkPos, Column, Rotation};
use hylith_world::*;
use serde_json::json;

use crate::{Coins, Saves, console, flat};

const FAR: ChunkPos = ChunkPos::new(-40, 50);

fn chunks(server: &mut Harness) -> &mut Chunks {
    server.world().resource_mut::<Chunks>().into_inner()
}

#[test]
fn a_column_goes_through_its_flags_and_life_cycle() {
    let mut server = flat();
    let mut after = |ticks, step: fn(&mut Chunks)| {
        step(chunks(&mut server));
        server.tick(ticks);
        let (chunks, flags) = (server.world().resource::<Chunks>(), |chunks: &Chunks| chunks.flags(FAR));
        let ChunkFlags {
            start_init,
            init,
            newly_generated,
            on_disk,
            ticking,
            needs_saving,
            is_saving,
            keep_loaded,
            ..
        } = flags(chunks);
        assert_eq!(
            (chunks.ticking_column(FAR).is_some(), chunks.cold_column(FAR).is_some()),
            (ticking, init && !ticking)
        );
        let set = [start_init, init, newly_generated, on_disk, ticking, needs_saving, is_saving, keep_loaded];
        "start init new disk ticking dirty saving kept"
            .split(' ')
            .zip(set)
            .filter(|flag| flag.1)
            .map(|flag| flag.0)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(after(0, |chunks| chunks.activate(FAR)), "start");
    assert_eq!(after(1, |_| {}), "start init new ticking dirty");
    assert_eq!(after(298, |_| {}), "start init new dirty", "cold, and kept because it is not saved");
    assert_eq!(after(1, |chunks| chunks.set_keep_loaded(FAR, true)), "start init new dirty saving kept");
    assert_eq!(after(400, |_| {}), "start init new disk kept");
    assert_eq!(after(240, |chunks| chunks.set_keep_loaded(FAR, false)), "");
    assert_eq!(after(1, |chunks| chunks.hold(FAR)), "start init disk");
    assert_eq!(after(0, |chunks| chunks.mark_unsaved(FAR)), "start init disk dirty");
}

#[test]
fn lookups_share_one_load_and_are_counted() {
    let mut server = flat();
    for expected in [(1, 0), (0, 1)] {
        let world = server.server().default_world().unwrap();
        for column in [world.column(FAR), world.column(FAR)] {
            assert_eq!(server.wait(column).unwrap().unwrap().height(0, 0), Some(0));
        }
        let stats = chunks(&mut server).stats();
        assert_eq!(
            ((stats.generated, stats.loaded), chunks(&mut server).positions().collect::<Vec<_>>()),
            (expected, vec![FAR])
        );
        assert_eq!((stats.generation_time.is_zero(), stats.load_time.is_zero()), (expected.0 == 0, expected.1 == 0));
        server = server.restart();
    }
}

/// Makes columns with one block, after failing a number of times.
#[derive(Default)]
struct Pillar {
    calls: AtomicUsize,
    failures: usize,
}

impl hylith_worldgen::Generator for Pillar {
    fn generate(&self, pos: ChunkPos) -> Column {
        assert!(self.calls.fetch_add(1, Relaxed) >= self.failures);
        let mut column = Column::new();
        column.set_block(pos.block(0, 9, 0), BlockId::UNKNOWN.into());
        column
    }

    fn spawn_point(&self) -> DVec3 {
        DVec3::ZERO
    }
}

#[test]
fn a_failing_load_backs_off_and_recovers() {
    let mut server = flat();
    let generator = Arc::new(Pillar { failures: 16, ..Pillar::default() });
    chunks(&mut server).set_generator(Some(generator.clone()));
    chunks(&mut server).hold(FAR);
    let (mut waits, mut last) = (Vec::new(), Duration::ZERO);
    server.tick_until(|server| {
        let wait = chunks(server).back_off(FAR).unwrap_or_default();
        if wait > last {
            waits.push(wait.as_millis());
        }
        last = wait;
        chunks(server).column(FAR).is_some()
    });
    assert_eq!(waits, (0..14).map(|doublings| 1 << doublings).chain([10_000; 2]).collect::<Vec<_>>());
}

#[test]
fn generators_are_swapped_hooked_and_stopped() {
    let mut server = flat();
    chunks(&mut server).set_generator(None);
    chunks(&mut server).before_add(|pos, column, is_new| {
        column.set_tint(0, 0, 0xff00_0000 | u32::from(is_new) | (pos.z as u32) << 8);
        true
    });
    chunks(&mut server).hold(FAR);
    server.tick(1);
    assert!(matches!(chunks(&mut server).status(FAR), ColumnStatus::Unavailable(Unavailable::BeyondEdge(_))));
    chunks(&mut server).set_generator(Some(Arc::new(Pillar::default())));
    server.tick(1);
    let column = chunks(&mut server).column(FAR).unwrap();
    assert_eq!((column.block_id(FAR.block(0, 9, 0)), column.tint(0, 0)), (BlockId::UNKNOWN, 0xff00_3201));

    // With real workers, all of them busy, a column that is let go before its turn is never generated.
    let dir = Harness::minimal().flat();
    let mut booted = hylith_server::ServerBuilder::new(dir.dir()).boot().unwrap();
    let (workers, generator) = (booted.server().workers().clone(), Arc::new(Pillar::default()));
    let threads = std::thread::available_parallelism().unwrap().get();
    let gate = Arc::new(std::sync::Barrier::new(threads + 1));
    let occupy = || (0..threads).map(|_| gate.clone()).for_each(|gate| workers.compute(move || _ = gate.wait()));
    occupy();
    let mut chunks = booted.world_mut("default").unwrap().world_mut().resource_mut::<Chunks>();
    chunks.set_generator(Some(generator.clone()));
    for pos in [FAR, ChunkPos::new(9, 9)] {
        chunks.hold(pos);
    }
    chunks.release(FAR);
    gate.wait();
    occupy();
    gate.wait();
    assert_eq!((generator.calls.load(Relaxed), chunks.generator().is_some()), (1, true));
}

#[derive(Resource, Default)]
struct Notices(usize);

fn with_vault() -> Harness {
    let vault = json!({"BlockType": {"Material": "Solid", "HitboxType": "Door", "BlockEntity": {"Components": {"Coins": {"Count": 3}, "Lock": {}}}}});
    let door = json!({"Boxes": [{"Min": {"X": 0, "Y": 0, "Z": 0}, "Max": {"X": 1, "Y": 2, "Z": 1}}]});
    let builder =
        Harness::minimal().flat().plugin(Saves).file("mods/m/manifest.json", json!({"Group": "Test", "Name": "Vault"}));
    builder
        .file("mods/m/Server/Item/Items/Vault.json", vault)
        .file("mods/m/Server/Item/Block/Hitboxes/Door.json", door)
        .start()
}

#[test]
fn each_set_block_flag_has_its_effect() {
    let mut server = with_vault();
    let (ada, vault) = (server.join("Ada"), server.server().content().block_id("Vault").unwrap());
    server.world().init_resource::<Notices>();
    let count = |world: &mut World, _: &mut Raised<BlockEntityChanged>| world.resource_mut::<Notices>().0 += 1;
    server.world().add_systems([SystemSpec::on("test::count", count)]).unwrap();
    let mut effects = |x, flags| {
        let pos = BlockPos::new(x, 1, 0);
        server[ada].forget();
        let mut cursor = server.world().resource::<Messages<CellChanged>>().get_cursor_current();
        chunks(&mut server).set_block_with(pos, vault, Rotation::NONE, flags).unwrap();
        server.tick(1);
        let woken = chunks(&mut server).ticking_cells(pos.chunk()).any(|cell| cell.x == x);
        let seen = [
            std::mem::take(&mut server.world().resource_mut::<Notices>().0) > 0,
            chunks(&mut server).has_block_entity(pos),
            !server[ada].received::<SpawnBlockParticleSystem>().is_empty(),
            server[ada].block(BlockPos::new(x, 2, 0)) == Some("Vault"),
            cursor.read(server.world().resource()).count() > 0,
            woken,
            server[ada].column(pos.chunk()).unwrap().height(x, 0) > Some(0),
        ];
        "notice entity particles filler message woken height"
            .split(' ')
            .zip(seen)
            .filter(|seen| !seen.1)
            .map(|seen| seen.0)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(effects(0, SetBlockFlags::empty()), "woken");
    assert_eq!(effects(0, SetBlockFlags::empty()), "notice particles message woken", "the same block again");
    assert_eq!(effects(0, SetBlockFlags::INVALIDATE_LIGHT), "notice particles woken");
    assert_eq!(effects(3, SetBlockFlags::NO_NOTIFY), "notice woken");
    assert_eq!(effects(6, SetBlockFlags::NO_BLOCK_ENTITY), "notice entity woken");
    assert_eq!(effects(9, SetBlockFlags::NO_PARTICLES), "particles woken");
    assert_eq!(effects(12, SetBlockFlags::NO_FILLERS), "filler woken");
    assert_eq!(effects(15, SetBlockFlags::NO_HEIGHTMAP), "woken height");
    assert_eq!(effects(18, SetBlockFlags::UPDATE_NEIGHBOURS), "");
}

#[test]
fn heights_tints_environments_counts_and_ticking_bits_are_read_and_written() {
    let mut server = flat();
    let (ada, content, pos) = (server.join("Ada"), server.server().content(), BlockPos::new(-1, 40, -1));
    let swamp = content.environment_id("Env_Zone1_Plains").unwrap();
    let edited = chunks(&mut server);
    edited
        .set_height(-1, -1, Some(77))
        .and(edited.set_tint(-1, -1, 0xff12_3456))
        .and(edited.set_environment(pos, swamp))
        .unwrap();
    edited.set_ticking(pos, true);
    server.tick(2);
    let seen = server[ada].column(pos.chunk()).unwrap();
    assert_eq!(
        (seen.height(-1, -1), seen.environment(pos), server[ada].received::<SetChunkTintmap>().len()),
        (Some(77), swamp, 1)
    );

    let mut server = server.restart();
    server.join("Ada");
    let stored = chunks(&mut server);
    let column = stored.column(pos.chunk()).unwrap();
    assert_eq!((column.height(-1, -1), column.tint(-1, -1), column.environment(pos)), (Some(77), 0xff12_3456, swamp));
    assert_eq!(
        stored.block_counts(pos.chunk()).unwrap(),
        [(BlockId::EMPTY, 319 * 1024), (content.block_id("Soil_Grass").unwrap(), 1024)]
    );
    assert_eq!(
        (stored.take_ticking(pos.chunk()), stored.ticking_cells(pos.chunk()).count(), stored.needs_scan(pos.chunk())),
        (vec![pos], 0, false)
    );
}

#[test]
fn chunks_and_blocks_carry_saved_components() {
    let mut server = with_vault();
    let (vault, plain) = (FAR.block(1, 31, 1), FAR.block(5, 0, 5));
    console(&mut server, &format!("setblock {} 31 {} Vault", vault.x, vault.z));
    let world = server.world();
    let through_its_filler = Chunks::block_entity(world, FAR.block(1, 32, 1)).unwrap();
    world.get_mut::<Coins>(through_its_filler).unwrap().count += 1;
    for (entity, count) in [(Chunks::ensure_block_entity(world, plain), 5), (world.resource::<Chunks>().entity(FAR), 6)]
    {
        world.entity_mut(entity.unwrap()).insert(Coins { count });
    }
    server.tick(600);
    assert_eq!(
        (chunks(&mut server).loaded_count(), server.world().query::<&Coins>().iter(server.world()).count()),
        (0, 0)
    );

    chunks(&mut server).hold(FAR);
    server.tick(1);
    let world = server.world();
    let entities = [
        Chunks::block_entity(world, vault),
        Chunks::block_entity(world, plain),
        world.resource::<Chunks>().entity(FAR),
    ];
    assert_eq!(entities.map(|entity| world.get::<Coins>(entity.unwrap()).unwrap().count), [4, 5, 6]);
    assert!(world.get::<Stored>(entities[0].unwrap()).unwrap().component("Lock").is_some());
    console(&mut server, &format!("setblock {} 32 {} Empty", vault.x, vault.z));
    let mut server = server.restart();
    chunks(&mut server).hold(FAR);
    server.tick(1);
    assert_eq!([vault, plain].map(|pos| chunks(&mut server).has_block_entity(pos)), [false, true]);
}
