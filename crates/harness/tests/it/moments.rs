//! A save is one moment, and goes on being made. Coins stand in for items.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::{Phase, Store, SystemSpec};
use hylith_harness::Harness;
use hylith_server::{Plugin, ServerBuilder, ServerScope};
use hylith_storage::{Chunk, ChunkStore, Journal, LoadError, Names, SaveError, stats};
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_world::{Chunks, TICK, Transform};
use serde_json::json;

use crate::{Coins, Saves, console, entity_of, leave};

const WORLDS: [&str; 2] = ["default", "other"];
const PURSE: DVec3 = DVec3::new(3.0, 1.0, 3.0);
const COINS: i32 = 50;

/// Two worlds with a purse each, and Ada. Only the default world's purse has coins.
fn two_worlds(plugin: impl Plugin) -> Harness {
    let other = json!({"Version": 4, "WorldGen": {"Type": "Flat"}, "SpawnProvider": {"Id": "Global", "SpawnPoint": {"X": 0.5, "Y": 1, "Z": 0.5}}});
    let builder = Harness::minimal().flat().operator("Ada").file("universe/worlds/other/config.json", other);
    let mut server = builder.plugin(Saves).plugin(plugin).start();
    for (name, count) in WORLDS.into_iter().zip([COINS, 0]) {
        server.world_named(name).spawn((Transform::at(PURSE), Coins { count }));
    }
    server.tick(3);
    server.restart()
}

struct Nothing;

impl Plugin for Nothing {}

fn purse(server: &mut Harness, world: &str) -> Entity {
    server.world_named(world).resource_mut::<Chunks>().activate(ChunkPos::new(0, 0));
    let find = |server: &mut Harness| {
        let world = server.world_named(world);
        world.query_filtered::<Entity, (With<Coins>, Without<hylith_play::Player>)>().iter(world).next()
    };
    server.tick_until(|server| find(server).is_some());
    find(server).unwrap()
}

/// Moves coins from a world's purse to Ada, who is there.
fn take(server: &mut Harness, world: &str, count: i32) {
    let (purse, world) = (purse(server, world), server.world_named(world));
    let ada = entity_of(world, "Ada");
    world.get_mut::<Coins>(purse).unwrap().count -= count;
    world.entity_mut(ada).entry::<Coins>().or_insert(Coins { count: 0 }).get_mut().count += count;
}

/// After a crash: the coins in each purse, and Ada's.
fn after_crash(server: Harness) -> [i32; 3] {
    let mut server = server.crash().start();
    let [first, second] = WORLDS.map(|world| {
        let purse = purse(&mut server, world);
        server.world_named(world).get::<Coins>(purse).unwrap().count
    });
    server.join("Ada");
    let name = server.server().players()[0].world.clone().unwrap().name().to_owned();
    let world = server.world_named(&name);
    [first, second, world.get::<Coins>(entity_of(world, "Ada")).map_or(0, |coins| coins.count)]
}

fn is_in(server: &mut Harness, world: &str) -> bool {
    let world = server.world_named(world);
    world.query::<&hylith_play::Player>().iter(world).next().is_some()
}

#[test]
fn a_player_who_leaves_is_saved_at_once_with_what_they_touched() {
    let mut server = two_worlds(Nothing);
    let ada = server.join("Ada");
    take(&mut server, "default", 20);
    leave(&mut server, ada);
    server.tick(2);
    assert_eq!(after_crash(server), [30, 0, 20]);
}

#[test]
fn a_player_who_changes_worlds_is_saved_once_at_whatever_tick_the_save_comes() {
    for (from, to, delay) in (0..5).flat_map(|delay| [("default", "other", delay), ("other", "default", delay)]) {
        let mut server = two_worlds(Nothing);
        let ada = server.join("Ada");
        server[ada].say(&format!("/world tp {from}"));
        server.tick(8);
        for world in [from, to] {
            purse(&mut server, world);
        }
        let handle = server.server().world(to).unwrap();
        let saved = server.server().save();
        server.tick(delay / 2);
        take(&mut server, from, 20);
        let world = server.world_named(from);
        hylith_play::move_to_world(world, entity_of(world, "Ada"), &handle, None);
        if delay % 2 == 0 {
            server.tick_until(|server| is_in(server, to));
            take(&mut server, to, -5);
        }
        server.wait(saved).unwrap();
        let coins = after_crash(server);
        assert_eq!(coins.iter().sum::<i32>(), COINS, "from {from} after {delay}: {coins:?}");
    }
}

#[test]
fn among_many_entities_a_periodic_save_has_what_each_holds_at_that_moment() {
    let mut server = two_worlds(Nothing);
    server.join("Ada");
    for number in 0..300 {
        server.world().spawn(Transform::at(DVec3::new(f64::from(number % 60), 1.0, 9.0)));
    }
    console(&mut server, "save");
    // By now every column has been encoded for the coming save.
    server.tick(298);
    take(&mut server, "default", 20);
    server.tick(4);
    assert_eq!(after_crash(server), [30, 0, 20]);
}

#[test]
fn a_save_over_many_region_files_is_one_record() {
    let mut server = two_worlds(Nothing);
    (0..150).for_each(|x| _ = console(&mut server, &format!("setblock {} 5 0 Rock_Stone", x * 1024)));
    let _frozen = server.server().freeze_files();
    (0..150).for_each(|x| _ = console(&mut server, &format!("setblock {} 6 0 Rock_Stone", x * 1024)));
    console(&mut server, "save");
    let server = server.crash().start();
    assert_eq!(stats(server.dir().join("universe/worlds/default")).unwrap().blocks["Rock_Stone"], 300);
}

/// Refuses the column of the default world's purse while it is switched on.
#[derive(Clone, Default)]
struct Refusing(Arc<AtomicBool>);

struct RefusingStore(Refusing, Arc<dyn ChunkStore>);

impl Plugin for Refusing {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        let switch = self.clone();
        server.replace_storage(move |world, storage| {
            if world == "default" {
                storage.chunks = Arc::new(RefusingStore(switch.clone(), storage.chunks.clone()));
            }
        });
    }
}

impl ChunkStore for RefusingStore {
    fn load(&self, pos: ChunkPos, names: &dyn Names) -> Result<Option<Chunk>, LoadError> {
        self.1.load(pos, names)
    }

    fn save(&self, chunks: &[(ChunkPos, Chunk)], names: &dyn Names) -> Vec<Result<(), SaveError>> {
        let save = |chunk: &(ChunkPos, Chunk)| {
            if self.0.0.load(Relaxed) && chunk.0 == ChunkPos::new(0, 0) {
                return Err(SaveError::Other(Arc::new(std::io::Error::other("on purpose"))));
            }
            self.1.save(std::slice::from_ref(chunk), names).remove(0)
        };
        chunks.iter().map(save).collect()
    }

    fn contains(&self, pos: ChunkPos) -> Result<bool, LoadError> {
        self.1.contains(pos)
    }

    fn positions(&self) -> Result<Vec<ChunkPos>, LoadError> {
        self.1.positions()
    }
}

#[test]
fn a_column_that_its_store_refuses_holds_the_whole_save_back() {
    for (recovers, expected) in [(false, [COINS, 0, 0]), (true, [30, 0, 20])] {
        let switch = Refusing::default();
        let mut server = two_worlds(switch.clone());
        server.join("Ada");
        take(&mut server, "default", 20);
        switch.0.store(true, Relaxed);
        assert!(console(&mut server, "save").contains("the column (0, 0) was not saved: on purpose"));
        switch.0.store(false, Relaxed);
        if recovers {
            assert!(console(&mut server, "save").starts_with("Saved."));
        }
        assert_eq!(after_crash(server), expected);
    }
}

#[test]
fn a_default_world_that_dies_keeps_what_it_could_not_write() {
    let switch = Refusing::default();
    let mut server = two_worlds(switch.clone());
    server.join("Ada");
    take(&mut server, "default", 20);
    switch.0.store(true, Relaxed);
    let doom = SystemSpec::new("test::doom", Phase::Simulate, || -> () { panic!("on purpose") });
    server.world().add_systems([doom.essential()]).unwrap();
    server.tick(400);
    assert!(server.server().default_world().is_none() && !server.server().is_stopping());
    switch.0.store(false, Relaxed);
    server.tick_until(|server| server.server().default_world().is_some());
    assert_eq!(after_crash(server), [30, 0, 20]);
}

#[test]
fn saves_go_on_while_the_files_are_frozen_for_a_backup() {
    let mut server = two_worlds(Nothing);
    server.join("Ada");
    let (frozen, region) = (server.server().freeze_files(), "universe/worlds/default/chunks/0.0.region.bin");
    let before = std::fs::read(server.dir().join(region)).unwrap();
    take(&mut server, "default", 20);
    server.tick(302);
    assert!(server.dir().join("universe").join(Journal::FILE).exists());
    assert!(
        std::fs::read(server.dir().join(region)).unwrap() == before && frozen.is_some_and(|frozen| frozen.is_intact())
    );
    assert_eq!(after_crash(server), [30, 0, 20]);
}

#[test]
fn saves_go_on_without_a_world_that_hangs_and_say_so() {
    let folder =
        Harness::minimal().flat().file("universe/worlds/other/config.json", json!({"WorldGen": {"Type": "Void"}}));
    let mut booted = ServerBuilder::new(folder.dir()).workers(hylith_world::Workers::inline()).boot().unwrap();
    let (done, reports) = mpsc::channel();
    for ticks in [900, 1] {
        let done = done.clone();
        booted.server().save().then(move |report| done.send(report.unwrap()).unwrap());
        for _ in 0..ticks {
            assert!(reports.try_recv().is_err());
            booted.world_mut("default").unwrap().tick(TICK);
        }
        let report = reports.try_recv().unwrap();
        assert!(report.is_committed && report.failures[0].starts_with("the world \"other\" does not tick any more"));
    }
    booted.tick(TICK);
    assert_eq!(booted.finish().failures, [""; 0]);
}

#[test]
fn a_folder_of_chunks_that_is_deleted_under_the_server_is_put_back_or_reported() {
    let mut server = two_worlds(Nothing);
    console(&mut server, "setblock 5000 5 0 Rock_Stone");
    let mut server = server.restart();
    let world = server.dir().join("universe/worlds/default");
    console(&mut server, "setblock 1 5 0 Rock_Stone");
    std::fs::remove_dir_all(world.join("chunks")).unwrap();
    // The file that was open is put back. The other is gone, and no later save passes over that.
    assert!(console(&mut server, "save").contains("4.0.region.bin"));
    let failures = server.stop();
    assert!(
        failures.0.failures.len() == 1 && failures.0.failures[0].contains("deleted or emptied"),
        "{:?}",
        failures.0
    );
    let mut server = failures.1.start();
    let ada = server.join("Ada");
    assert_eq!(server[ada].block(BlockPos::new(1, 5, 0)), Some("Rock_Stone"));
}

#[cfg(unix)]
#[test]
fn a_world_that_two_servers_reach_through_a_link_opens_in_only_one() {
    let (first, second) = (two_worlds(Nothing), Harness::minimal().flat());
    std::os::unix::fs::symlink(first.dir().join("universe/worlds/other"), second.dir().join("universe/worlds/other"))
        .unwrap();
    let (mut first, mut second) = (first, second.start());
    assert!(console(&mut second, "world load other").contains("is already in use"));
    console(&mut first, "world remove other");
    assert!(!console(&mut second, "world load other").starts_with("Not"));
}

#[test]
fn a_component_that_no_chunk_could_hold_does_not_keep_its_neighbours_from_being_saved() {
    #[derive(Component, serde::Serialize, serde::Deserialize)]
    struct Notes(std::collections::BTreeMap<String, i32>);

    let mut server = two_worlds(Nothing);
    server.join("Ada");
    server.world().register_saved(hylith_ecs::Codec::of::<Notes>("Notes"));
    server.world().spawn((Transform::at(PURSE), Notes([("a\0b".into(), 1)].into())));
    take(&mut server, "default", 20);
    assert!(console(&mut server, "save").contains("a component Notes was not saved"));
    assert_eq!(after_crash(server), [30, 0, 20]);
}
