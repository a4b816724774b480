//! What plugins can get wrong, and things that happen at a bad moment.

use std::net::Ipv4Addr;
use std::sync::mpsc;

use glam::DVec3;
use hylith_ecs::{EntityRemoving, Filter, Raised, RemoveReason, Store, SystemSpec};
use hylith_harness::{Harness, Profile};
use hylith_server::{Plugin, Server, ServerBuilder, WorldScope};
use hylith_voxel::ChunkPos;
use hylith_world::{Chunks, LoadedColumn, NotSaved, Spawn, Transform, WorldHandle};
use serde_json::json;

use crate::{Coins, Saves, entity_of, flat, flat_config};

#[test]
fn a_server_can_be_dropped_while_a_player_is_on_the_way_in() {
    let mut server = flat();
    server.connect(Profile::named("Ada"), Ipv4Addr::LOCALHOST.into()).unwrap();
    let handle = server.server().clone();
    assert_eq!(handle.players().len(), 1);
    drop(server);
    assert_eq!((handle.players().len(), handle.worlds().len()), (0, 0));
}

#[test]
fn a_spawn_provider_that_panics_turns_the_player_away() {
    let mut server = flat();
    server.world().insert_resource(Spawn::by(|_| panic!("on purpose")));
    let ada = server.connect(Profile::named("Ada"), Ipv4Addr::LOCALHOST.into()).unwrap();
    server.tick(2);
    assert_eq!(server[ada].farewell(), Some("The server failed to let you in. Its log has the cause."));
    assert!(server.server().players().is_empty());
}

#[test]
fn a_player_whose_entity_a_plugin_removes_is_saved_and_let_go() {
    let mut server = Harness::minimal().flat().plugin(Saves).start();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    let entity = entity_of(server.world(), "Ada");
    server.world().entity_mut(entity).insert(Coins { count: 7 });
    server.world().remove_entity(entity, RemoveReason::Remove).unwrap();
    server.tick(1);
    assert_eq!((server[ada].closed().is_some(), server[bob].players().len()), (true, 1));
    let entity = entity_of(server.world(), "Bob");
    server.world().despawn(entity);
    server.tick(600);
    assert_eq!(server.world().resource::<Chunks>().loaded_count(), 0);

    let mut server = server.crash().start();
    server.join("Ada");
    let entity = entity_of(server.world(), "Ada");
    assert_eq!(server.world().get(entity), Some(&Coins { count: 7 }));
}

#[test]
fn a_column_that_is_wanted_again_during_its_unload_gets_its_entity_back() {
    let (mut server, pos) = (Harness::minimal().flat().plugin(Saves).start(), ChunkPos::new(9, 9));
    let stamp = SystemSpec::on("test::stamp", |world, removing: &mut Raised<EntityRemoving>| {
        world.entity_mut(removing.entity).insert_if_new(Coins { count: 1 });
    });
    server.world().add_systems([stamp.only(Filter::has::<LoadedColumn>())]).unwrap();
    server.wait(server.server().default_world().unwrap().column(pos));
    server.tick_until(|server| server.world().resource::<Chunks>().entity(pos).is_none());
    assert!(server.world().resource::<Chunks>().flags(pos).needs_saving);

    for expected in [1, 2] {
        server.world().resource_mut::<Chunks>().hold(pos);
        server.tick(1);
        let entity = server.world().resource::<Chunks>().entity(pos).unwrap();
        let mut coins = server.world().get_mut::<Coins>(entity).unwrap();
        assert_eq!(coins.count, expected);
        coins.count += 1;
        server = server.restart();
    }
}

#[test]
fn not_saved_counts_from_when_it_is_added_until_it_is_removed() {
    let mut server = Harness::minimal().flat().plugin(Saves).start();
    let place = Transform::at(DVec3::ONE);
    let [hidden, shown] = [
        server.world().spawn((place, Coins { count: 1 })).id(),
        server.world().spawn((place, Coins { count: 2 }, NotSaved)).id(),
    ];
    // The first is marked while its column is still loading.
    server.tick(1);
    server.world().entity_mut(hidden).insert(NotSaved);
    server.tick(2);
    server.world().entity_mut(shown).remove::<NotSaved>();
    let mut server = server.restart();
    server.join("Ada");
    let world = server.world();
    assert_eq!(world.query::<&Coins>().iter(world).collect::<Vec<_>>(), [&Coins { count: 2 }]);
}

/// Calls its function while the world `late` is being built.
struct OnBuild<F>(F);

impl<F: Fn(&mut WorldScope<'_>) + Send + Sync + 'static> Plugin for OnBuild<F> {
    fn build_world(&self, world: &mut WorldScope<'_>) {
        if world.world_mut().resource::<WorldHandle>().name() == "late" {
            self.0(world);
        }
    }
}

#[test]
fn a_server_finishes_though_a_world_is_still_being_opened() {
    let (folder, (building, is_building)) = (Harness::minimal().flat(), mpsc::channel());
    let slow = OnBuild(move |world: &mut WorldScope<'_>| {
        building.send(()).unwrap();
        let server = world.world_mut().resource::<Server>();
        // Once the default world has gone, the last tick by hand is over.
        while !server.is_stopping() || server.remove_world("default").is_err_and(is_still_open) {
            std::thread::yield_now();
        }
    });
    let booted = ServerBuilder::new(folder.dir()).plugin(slow).boot().unwrap();
    let opened = booted.server().create_world("late", flat_config());
    is_building.recv().unwrap();
    assert_eq!(booted.finish().failures, [""; 0]);
    assert!(opened.wait().unwrap().unwrap().is_stopping());
}

fn is_still_open(error: hylith_server::WorldsError) -> bool {
    matches!(error, hylith_server::WorldsError::IsDefault)
}

#[test]
fn a_removed_world_is_not_deleted_under_a_backup() {
    let config = json!({"Version": 4, "WorldGen": {"Type": "Void"}, "DeleteOnRemove": true});
    let folder = Harness::minimal().flat().file("universe/worlds/late/config.json", config);
    let path = folder.dir().join("universe/worlds/late");
    let mut booted = ServerBuilder::new(folder.dir()).boot().unwrap();
    let backup = booted.server().freeze_files();
    let ((removed, is_removed), (saved, is_saved)) = (mpsc::channel(), mpsc::channel());
    booted.server().remove_world("late").unwrap().then(move |report| removed.send(report.unwrap()).unwrap());
    // The second save follows the world's last, and so does not wait for its deletion.
    for _ in 0..2 {
        let saved = saved.clone();
        booted.server().save().then(move |_| saved.send(()).unwrap());
        while is_saved.try_recv().is_err() {
            booted.tick(hylith_world::TICK);
        }
    }
    assert!((0..10_000).all(|_| path.join("config.json").exists()));
    drop(backup);
    assert_eq!((is_removed.recv().unwrap().failures, path.exists()), (Vec::new(), false));
}
