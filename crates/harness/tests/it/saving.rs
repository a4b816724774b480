use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::{Codec, Store};
use hylith_harness::{Harness, Profile};
use hylith_protocol::packets::{GameMode, JoinWorld, SetGameMode};
use hylith_server::{Plugin, ServerScope};
use hylith_storage::*;
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_world::{Chunks, GameClock, Transform};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{Coins, Saves, console, flat, leave, say};

const STONE: BlockPos = BlockPos::new(-3, 9, 4);
const SET_STONE: &str = "setblock -3 9 4 Rock_Stone";

fn read(server: &Harness, path: &str) -> Value {
    serde_json::from_slice(&fs::read(server.dir().join(path)).unwrap()).unwrap()
}

fn player_file() -> String {
    format!("universe/players/{}.json", Profile::named("Ada").uuid)
}

#[test]
fn blocks_players_and_the_clock_survive_a_restart() {
    let mut server = flat();
    let ada = server.join("Ada");
    console(&mut server, SET_STONE);
    server[ada].move_to(DVec3::new(-2.5, 10.0, 4.5));
    server.tick(1);
    let (world, time) = (server[ada].received::<JoinWorld>()[0].world_uuid, server.world().resource::<GameClock>().now);
    let mut server = server.restart();
    assert_eq!(server.world().resource::<GameClock>().now, time);
    let ada = server.join("Ada");
    assert_eq!(
        (server[ada].block(STONE), server[ada].position()),
        (Some("Rock_Stone"), Some(DVec3::new(-2.5, 10.0, 4.5)))
    );
    assert_eq!(server[ada].received::<JoinWorld>()[0].world_uuid, world);
}

#[test]
fn a_crash_loses_at_most_ten_seconds() {
    let mut server = flat();
    let ada = server.join("Ada");
    console(&mut server, SET_STONE);
    server[ada].move_to(DVec3::new(6.0, 1.0, 6.0));
    server.tick(300);
    let mut server = server.crash().start();
    let ada = server.join("Ada");
    assert_eq!(
        (server[ada].block(STONE), server[ada].position()),
        (Some("Rock_Stone"), Some(DVec3::new(6.0, 1.0, 6.0)))
    );
}

#[test]
fn what_hylith_does_not_understand_stays_in_its_files() {
    let player = json!({"Components": {"HotbarInventory": {"Inventory": {"Items": {"0": {"Id": "Sword"}}}}, "Player": {"GameMode": "Creative"}}});
    let mut server = Harness::minimal().flat().file(&player_file(), &player).start();
    let ada = server.join("Ada");
    assert_eq!(server[ada].received::<SetGameMode>()[0].game_mode, GameMode::Creative);
    let path = "universe/worlds/default/config.json";
    let mut config = read(&server, path);
    config["EditedWhileRunning"] = json!(true);
    fs::write(server.dir().join(path), config.to_string()).unwrap();
    let server = server.restart();
    assert_eq!(read(&server, &player_file())["Components"]["HotbarInventory"], player["Components"]["HotbarInventory"]);
    assert_eq!(read(&server, &player_file())["Components"]["Nameplate"]["Text"], "Ada");
    assert_eq!(read(&server, path)["EditedWhileRunning"], true);
}

#[test]
fn a_damaged_player_file_is_kept_and_its_player_is_told() {
    let mut server = Harness::minimal().flat().file(&player_file(), "{\"Components\": {").start();
    let ada = server.connect(Profile::named("Ada"), std::net::Ipv4Addr::LOCALHOST.into()).unwrap();
    server.tick(1);
    assert!(server[ada].farewell().unwrap().contains("cannot be read"));
    assert_eq!(fs::read_to_string(server.restart().dir().join(player_file())).unwrap(), "{\"Components\": {");
}

#[test]
fn a_damaged_chunk_is_reported_and_left_alone() {
    let mut server = flat();
    console(&mut server, "setblock 40 1 0 Rock_Stone");
    let builder = server.stop().1;
    let region = builder.dir().join("universe/worlds/default/chunks/0.0.region.bin");
    let mut before = fs::read(&region).unwrap();
    before[4128 + 40] ^= 0xff;
    fs::write(&region, &before).unwrap();

    let mut server = builder.start();
    let ada = server.join("Ada");
    let reply = console(&mut server, "setblock 40 1 0 Soil_Dirt");
    assert!(reply.contains("0.0.region.bin") && reply.contains("byte 4128"), "{reply}");
    assert!(say(&mut server, ada, "/tp 40 5 0").starts_with("That part of the world is damaged"));
    assert_eq!(server[ada].block(BlockPos::new(40, 0, 0)), Some("Empty"), "it must not be generated anew");
    console(&mut server, "setblock 3 1 0 Soil_Dirt");
    let mut server = server.restart();
    assert_eq!(fs::read(&region).unwrap()[4128..before.len()], before[4128..]);
    let ada = server.join("Ada");
    assert_eq!(server[ada].block(BlockPos::new(3, 1, 0)), Some("Soil_Dirt"));
}

#[test]
fn the_switches_for_saving_are_honoured() {
    let stored = |switch: &str| {
        let mut server = Harness::minimal()
            .world_config(&json!({"Version": 4, "WorldGen": {"Type": "Flat"}, switch: false}))
            .start();
        server.join("Ada");
        console(&mut server, SET_STONE);
        let server = server.restart();
        (stats(server.dir().join("universe/worlds/default")).unwrap().chunks, server.dir().join(player_file()).exists())
    };
    assert_eq!(["SaveNewChunks", "IsSavingChunks", "IsSavingPlayers"].map(stored), [(1, true), (0, true), (13, false)]);
}

#[test]
fn a_second_server_and_a_rocksdb_world_are_refused() {
    let first = flat();
    let second = hylith_server::ServerBuilder::new(first.dir()).boot().err().unwrap();
    assert!(matches!(second, hylith_server::BootError::Universe(UniverseError::Locked { .. })), "{second}");
    let rocks = Harness::minimal().world_config(&json!({"Version": 4, "ChunkStorage": {"Type": "RocksDb"}}));
    assert!(rocks.try_start().err().unwrap().to_string().contains("To convert it"));
}

#[test]
fn an_instance_folder_opens() {
    let instance = json!({"Version": 2, "WorldGen": {"Type": "Flat", "Layers": [{"From": 0, "To": 3, "BlockType": "Rock_Stone"}]}});
    let mut server = Harness::minimal().file("universe/worlds/default/instance.bson", instance).start();
    let ada = server.join("Ada");
    assert_eq!(server[ada].block(BlockPos::new(0, 2, 0)), Some("Rock_Stone"));
}

/// Stores for the players and for the named world, which fail while the disk is "full".
#[derive(Clone)]
struct Disk(Arc<(AtomicBool, MemoryStore, MemoryPlayers)>, &'static str);

impl Disk {
    fn full(world: &'static str) -> Self {
        Self(Arc::new((true.into(), MemoryStore::new(), MemoryPlayers::new())), world)
    }

    fn check(&self) -> Result<(), Arc<std::io::Error>> {
        if self.0.0.load(Ordering::Relaxed) { Err(Arc::new(std::io::ErrorKind::StorageFull.into())) } else { Ok(()) }
    }
}

impl ChunkStore for Disk {
    fn load(&self, pos: ChunkPos, names: &dyn Names) -> Result<Option<Chunk>, LoadError> {
        self.0.1.load(pos, names)
    }

    fn save(&self, chunks: &[(ChunkPos, Chunk)], names: &dyn Names) -> Vec<Result<(), SaveError>> {
        self.check()
            .map_or_else(|error| vec![Err(SaveError::Other(error)); chunks.len()], |()| self.0.1.save(chunks, names))
    }

    fn contains(&self, pos: ChunkPos) -> Result<bool, LoadError> {
        self.0.1.contains(pos)
    }

    fn positions(&self) -> Result<Vec<ChunkPos>, LoadError> {
        self.0.1.positions()
    }
}

impl PlayerStore for Disk {
    fn load(&self, uuid: Uuid) -> Result<Option<PlayerDocument>, PlayerError> {
        self.0.2.load(uuid)
    }

    fn save(&self, uuid: Uuid, player: &PlayerDocument) -> Result<(), PlayerError> {
        self.check().map_err(|error| PlayerError::Other(error.into()))?;
        self.0.2.save(uuid, player)
    }
}

impl Plugin for Disk {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        let disk = Arc::new(self.clone());
        server.set_player_store(disk.clone());
        // A store in memory holds the columns of one world.
        server.replace_storage(move |world, storage| {
            if world == disk.1 {
                storage.chunks = disk.clone();
            }
        });
    }
}

#[test]
fn a_failing_disk_loses_nothing_once_it_recovers() {
    let disk = Disk::full("default");
    let mut server = Harness::minimal().flat().plugin(disk.clone()).start();
    let ada = server.join("Ada");
    console(&mut server, SET_STONE);
    server[ada].move_to(DVec3::new(6.0, 1.0, 6.0));
    leave(&mut server, ada);
    server.tick(600);
    assert!(console(&mut server, "save").starts_with("Not everything was saved. The first of 14 failures"));
    assert_eq!(server.world().resource::<Chunks>().loaded_count(), 13, "unsaved columns must stay in memory");
    let ada = server.join("Ada");
    assert_eq!(server[ada].position(), Some(DVec3::new(6.0, 1.0, 6.0)));

    disk.0.0.store(false, Ordering::Relaxed);
    server.tick(300);
    let mut server = server.crash().start();
    let ada = server.join("Ada");
    assert_eq!(
        (server[ada].block(STONE), server[ada].position()),
        (Some("Rock_Stone"), Some(DVec3::new(6.0, 1.0, 6.0)))
    );
}

#[test]
fn a_removed_world_keeps_what_it_could_not_write_until_it_can() {
    for way in ["world load arena", "save", "stop"] {
        let disk = Disk::full("arena");
        let mut server = Harness::minimal().flat().plugin(disk.clone()).start();
        console(&mut server, "world add arena flat");
        server.wait(server.server().world("arena").unwrap().column(STONE.chunk()));
        let mut chunks = server.world_named("arena").resource_mut::<Chunks>();
        let stone = chunks.content().block_id("Rock_Stone").unwrap();
        chunks.set_block(STONE, stone, Default::default()).unwrap();
        assert!(console(&mut server, "world remove arena").contains("Each save tries again"));
        assert!(console(&mut server, "save").contains("in the closed world \"arena\", the column (-1, 0) was not"));
        assert!(console(&mut server, "world load arena").starts_with("Not opened: it must first be saved"));

        disk.0.0.store(false, Ordering::Relaxed);
        match way {
            "stop" => assert_eq!(server.stop().0.failures, [""; 0]),
            line => assert!(!console(&mut server, line).starts_with("Not")),
        }
        let names = InternedNames::new();
        let stored = ChunkStore::load(&disk, STONE.chunk(), &names).unwrap().unwrap();
        assert_eq!(stored.column.block_id(STONE), names.block_id("Rock_Stone").unwrap(), "{way}");
    }
}

#[test]
fn a_component_that_cannot_be_encoded_is_reported_until_it_can_and_stops_no_backup() {
    #[derive(Component, serde::Serialize, serde::Deserialize)]
    struct Big {
        number: u64,
    }
    let mut server = flat();
    server.world().register_saved(Codec::of::<Big>("Big"));
    let entity = server.world().spawn((Transform::at(DVec3::ONE), Big { number: u64::MAX })).id();
    server.tick(2);
    for _ in 0..2 {
        assert!(
            console(&mut server, "save")
                .contains("1 failures: in the world \"default\", a component Big was not saved")
        );
    }
    assert!(console(&mut server, "backup").ends_with("is complete."));
    server.world().entity_mut(entity).insert(Big { number: 1 });
    assert_eq!(console(&mut server, "save"), "Saved. Columns written: 1.");
}

/// A server that adds one to `encoded` each time that it encodes an entity's `Coins`.
fn counting_encodings(encoded: &'static AtomicUsize) -> Harness {
    let mut server = Harness::minimal().flat().plugin(Saves).start();
    let count = move |_: EntityRef<'_>, _| {
        encoded.fetch_add(1, Ordering::Relaxed);
        Ok(None)
    };
    server.world().register_saved(Codec::custom::<Coins>("Counter", count, |_, _| Ok(())));
    server
}

#[test]
fn a_requested_save_encodes_few_entities_in_each_tick_and_covers_them_all() {
    static ENCODED: AtomicUsize = AtomicUsize::new(0);
    let mut server = counting_encodings(&ENCODED);
    let place = |number: i32| Transform::at(DVec3::new(f64::from(number % 20 * 32), 1.0, 1.0));
    (0..1000).for_each(|number| _ = server.world().spawn((place(number), Coins { count: 0 })));
    server.tick(3);
    let give = |server: &mut Harness| {
        let (world, (done, report)) = (server.world(), std::sync::mpsc::channel());
        for (mut coins, mut place) in world.query::<(&mut Coins, &mut Transform)>().iter_mut(world) {
            (coins.count, place.position.x) = (coins.count + 1, (place.position.x + 32.0) % 640.0);
        }
        server.server().save().then(move |report| done.send(report.unwrap().failures).unwrap());
        report
    };
    // The second is asked for while the first is under way.
    let first = give(&mut server);
    server.tick(4);
    let (second, mut most) = (give(&mut server), 0);
    ENCODED.store(0, Ordering::Relaxed);
    server.tick_until(|_| {
        most = most.max(ENCODED.swap(0, Ordering::Relaxed));
        second.try_recv().is_ok_and(|failures| failures.is_empty())
    });
    assert!(first.try_recv().unwrap().is_empty() && most <= 250, "{most} in one tick");

    let mut server = server.crash().start();
    for x in 0..20 {
        server.world().resource_mut::<Chunks>().activate(ChunkPos::new(x, 0));
    }
    server.tick(3);
    let world = server.world();
    assert_eq!(Vec::from_iter(world.query::<&Coins>().iter(world).map(|coins| coins.count)), [2; 1000]);
}

#[test]
fn a_periodic_save_encodes_few_block_entities_in_each_tick_and_covers_them_all() {
    static ENCODED: AtomicUsize = AtomicUsize::new(0);
    let mut server = counting_encodings(&ENCODED);
    let tick_columns = |server: &mut Harness| {
        for x in 0..32 {
            server.world().resource_mut::<Chunks>().activate(ChunkPos::new(x, 0));
        }
        server.tick(1);
    };
    tick_columns(&mut server);
    tick_columns(&mut server);
    // Only a world with many entities spreads its encoding out.
    server.world().spawn_batch([Transform::at(DVec3::ONE); 200]);
    console(&mut server, "save");
    let mut last = None;
    for x in 0..1000 {
        let entity = Chunks::ensure_block_entity(server.world(), BlockPos::new(x, 0, 0)).unwrap();
        last = Some(server.world().entity_mut(entity).insert(Coins { count: 1 }).id());
    }
    for tick in 0..650 {
        // This is after the first save, so nothing else has changed in its column.
        if tick == 400 {
            server.world().get_mut::<Coins>(last.unwrap()).unwrap().count = 8;
        }
        tick_columns(&mut server);
        assert!(ENCODED.swap(0, Ordering::Relaxed) <= 100, "in tick {tick}");
    }

    let mut server = server.crash().start();
    tick_columns(&mut server);
    server.tick(3);
    let world = server.world();
    assert_eq!(world.query::<&Coins>().iter(world).map(|coins| coins.count).sum::<i32>(), 1007);
}
