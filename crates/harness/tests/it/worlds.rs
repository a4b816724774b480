use std::sync::{Arc, Mutex};

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::{Phase, Store, SystemSpec};
use hylith_harness::{Harness, PlayerId, Profile};
use hylith_protocol::packets::*;
use hylith_server::{NameMatch, Plugin, ServerScope, WorldScope, WorldsError, broadcast};
use hylith_storage::WorldConfig;
use hylith_voxel::BlockPos;
use hylith_world::{Spawn, Transform, WorldSettings, *};
use serde_json::{Value, json};

use crate::{Coins, Saves, Score, console, entity_of, flat, flat_config, leave, say};

fn arrive(server: &mut Harness, player: PlayerId, world: &str) {
    server.tick_until(|server| {
        server.server().world(world).is_some_and(|world| server[player].world() == Some(world.uuid()))
            && server[player].position().is_some()
            && server[player].columns().len() == 13
    });
}

#[test]
fn worlds_are_added_found_and_removed_at_run_time() {
    let mut server = flat();
    let handle = server.server().clone();
    let arena = server.wait(handle.create_world("Arena", flat_config())).unwrap().unwrap();
    assert_eq!(
        [handle.world("ARENA"), handle.world_by_uuid(arena.uuid())].map(|world| world.unwrap().name().to_owned()),
        ["Arena"; 2]
    );
    assert!(matches!(server.wait(handle.load_world("arena")), Some(Err(WorldsError::AlreadyOpen(_)))));
    assert!(matches!(server.wait(handle.load_world("nowhere")), Some(Err(WorldsError::NotFound(_)))));
    assert_eq!(console(&mut server, "world load typo"), "Not opened: there is no world \"typo\".");
    assert!(console(&mut server, "world add ../up").contains("cannot be used as a name"));
    assert_eq!(console(&mut server, "world remove default"), "Not removed: the default world cannot be removed.");
    assert_eq!(console(&mut server, "world remove arena"), "Removed the world arena.");
    assert!(arena.is_stopping() && server.wait(arena.call(|_| ())).is_none());
    assert_eq!(server.wait(handle.load_world("arena")).unwrap().unwrap().uuid(), arena.uuid());
    assert_eq!(console(&mut server, "world add sky void"), "The world sky is open.");

    let mut server = server.stop().1.file("universe/worlds/broken/config.json", "{").start();
    assert_eq!(console(&mut server, "world list"), "Arena: 0 online\ndefault: 0 online\nsky: 0 online");
}

#[test]
fn players_move_between_worlds_with_their_saved_components() {
    let mut server = Harness::minimal().flat().operator("Ada").plugin(Saves).start();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    let entity = entity_of(server.world(), "Ada");
    server.world().entity_mut(entity).insert(Coins { count: 7 });
    server[ada].move_to(DVec3::new(9.0, 1.0, 9.0));
    server[ada].forget();
    for line in ["/world add arena flat", "/world tp arena", "/setblock 0 5 0 Rock_Stone"] {
        server[ada].say(line);
    }
    arrive(&mut server, ada, "arena");
    assert!(server[ada].received::<JoinWorld>()[0].clear_world && server[ada].received::<ClearChunks>().len() == 1);
    assert_eq!(
        [ada, bob].map(|player| server[player].block(BlockPos::new(0, 5, 0))),
        [Some("Rock_Stone"), Some("Empty")]
    );
    assert_eq!((server[bob].entity("Ada"), server[bob].players().len()), (None, 2));

    let mut server = server.restart();
    let ada = server.join("Ada");
    let arena = server.world_named("arena");
    let entity = entity_of(arena, "Ada");
    assert_eq!(arena.get(entity), Some(&Coins { count: 7 }));
    console(&mut server, "world tp default ad");
    arrive(&mut server, ada, "default");
    assert_eq!(server[ada].position(), Some(DVec3::new(9.0, 1.0, 9.0)));
}

#[test]
fn removing_a_world_drains_it_and_keeps_its_files_unless_told() {
    let once = json!({"Version": 4, "WorldGen": {"Type": "Flat"}, "DeleteOnRemove": true});
    let builder = Harness::minimal().flat().file("universe/worlds/once/config.json", once);
    let mut server =
        builder.file("universe/worlds/stale/config.json", json!({"Version": 4, "DeleteOnUniverseStart": true})).start();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    console(&mut server, "world add kept flat");
    for (name, player, world) in [("Ada", ada, "once"), ("Bob", bob, "kept")] {
        console(&mut server, &format!("world tp {world} {name}"));
        arrive(&mut server, player, world);
    }
    let once = server.server().world("once").unwrap();
    leave(&mut server, bob);
    console(&mut server, "world remove kept");
    let bob = server.join("Bob");
    assert_eq!(
        hylith_play::drain_players(server.world(), &once),
        1,
        "a player whose world is gone enters the default one"
    );
    console(&mut server, "world remove once");
    for player in [ada, bob] {
        arrive(&mut server, player, "default");
    }
    assert_eq!(
        ["kept", "once", "stale"].map(|name| server.dir().join("universe/worlds").join(name).exists()),
        [true, false, false]
    );
}

#[test]
fn players_are_found_by_uuid_and_name() {
    let mut server = flat();
    for name in ["Ada", "Adam", "Bob"] {
        server.join(name);
    }
    let find = |name, how| server.server().find_player(name, how).map(|player| player.name).unwrap_or_default();
    assert_eq!(
        [find("Ada", NameMatch::Exact), find("ada", NameMatch::Exact), find("ADAM", NameMatch::AnyCase)],
        ["Ada", "", "Adam"]
    );
    assert_eq!(["b", "ad", "ada"].map(|name| find(name, NameMatch::Prefix)), ["Bob", "", "Ada"]);
    assert_eq!(server.server().player(Profile::named("Bob").uuid).unwrap().world.unwrap().name(), "default");
}

#[test]
fn pausing_and_stopping_rest_the_simulation() {
    let mut server = flat();
    let ada = server.join("Ada");
    assert!(console(&mut server, "time noon").starts_with("It is 12:00, day, with the moon in phase 0."));
    assert!(console(&mut server, "pause").contains("paused"));
    let noon = server.world().resource::<GameClock>().now;
    assert_eq!(say(&mut server, ada, "/setblock 1 1 1 Rock_Stone"), "Set 1 1 1 to Rock_Stone.");
    assert!(
        server[ada].received::<ServerSetPaused>()[0].paused
            && server[ada].received::<UpdateTimeSettings>()[1].time_paused
    );
    assert_eq!(server[ada].received::<UpdateTime>().last().unwrap().game_time.unwrap().seconds, noon.as_second());
    console(&mut server, "pause");
    update_config(server.world(), |config| {
        let mut switches = config.switches();
        switches.is_ticking = false;
        config.set_switches(switches);
    });
    let mut server = server.restart();
    server.tick(5);
    assert_eq!(server.world().resource::<GameClock>().now, noon);
    assert!(console(&mut server, "pause").contains("IsTicking"));
}

#[test]
fn a_world_has_a_task_queue_and_a_broadcast() {
    let mut server = flat();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    console(&mut server, "world add arena flat");
    console(&mut server, "world tp arena Bob");
    arrive(&mut server, bob, "arena");
    let tick = server.server().world("arena").unwrap().call(|world| {
        broadcast(
            world,
            &ServerMessage { message: Some(FormattedMessage::text("only here")), ..ServerMessage::default() },
        );
        world.resource::<Tick>().number
    });
    assert_eq!(server.wait(tick), Some(server.world_named("arena").resource::<Tick>().number));
    assert_eq!([ada, bob].map(|player| server[player].heard("only here")), [false, true]);
}

#[test]
fn config_gameplay_death_spawn_and_paths_belong_to_a_world() {
    let area = json!({"KeepLoadedRegion": {"Min": {"X": 1000, "Y": 0}, "Max": {"X": 1030, "Y": 10}}});
    let death = json!({"ItemsAmountLossPercentage": 33});
    let config = json!({"Version": 4, "Seed": 7, "WorldGen": {"Type": "Flat"}, "DaytimeDurationSeconds": 60, "Death": death, "ChunkConfig": area});
    let mut server = Harness::minimal().world_config(&config).start();
    let settings = server.world().resource::<WorldSettings>();
    assert_eq!(
        (&*settings.gameplay, &settings.death),
        ("Default", &hylith_content::DeathConfig::from_json(&death).unwrap())
    );
    assert_eq!(server.world().resource_mut::<WorldRng>().0.u64(..), fastrand::Rng::with_seed(7).u64(..));
    server.tick(300);
    assert_eq!(server.world().resource::<Chunks>().loaded_count(), 2);
    server.world().insert_resource(Spawn::at(Transform::at(DVec3::new(40.0, 1.0, 40.0))));
    server.world().resource_mut::<Paths>().set("patrol", [DVec3::X, DVec3::Z]);
    let ada = server.join("Ada");
    assert_eq!(server[ada].position(), Some(DVec3::new(40.0, 1.0, 40.0)));
    assert_eq!(server[ada].received::<UpdateTimeSettings>()[0].daytime_duration_seconds, 60);
    let mut server = server.restart();
    assert_eq!(server.world().resource::<Paths>().get("patrol").unwrap().collect::<Vec<_>>(), [DVec3::X, DVec3::Z]);
}

/// Keeps a world's config and its one resource in memory.
#[derive(Clone)]
struct Elsewhere(Arc<Mutex<(WorldConfig, Option<Value>)>>);

impl ConfigStore for Elsewhere {
    fn load(&self) -> Result<WorldConfig, StoreError> {
        Ok(self.0.lock().unwrap().0.clone())
    }

    fn save(&self, config: &WorldConfig) -> Result<(), StoreError> {
        self.0.lock().unwrap().0 = config.clone();
        Ok(())
    }
}

impl ResourceStore for Elsewhere {
    fn load(&self, id: &str) -> Result<Option<Value>, StoreError> {
        Ok(if id == "Score" { self.0.lock().unwrap().1.clone() } else { None })
    }

    fn save(&self, _: &str, value: &Value) -> Result<(), StoreError> {
        self.0.lock().unwrap().1 = Some(value.clone());
        Ok(())
    }
}

impl Plugin for Elsewhere {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        let store = Arc::new(self.clone());
        server.replace_storage(move |_, storage| (storage.config, storage.resources) = (store.clone(), store.clone()));
    }
}

#[test]
fn plugins_replace_resource_and_config_storage() {
    let config = flat_config();
    let store = Elsewhere(Arc::new(Mutex::new((config.clone(), Some(json!({"Points": 4}))))));
    let mut server = Harness::minimal().plugin(store.clone()).plugin(Saves).start();
    assert_eq!(Some(server.server().default_world().unwrap().uuid()), config.uuid());
    server.world().resource_mut::<Score>().points += 1;
    server.tick(1);
    assert!(!server.stop().1.dir().join("universe/worlds/default/resources").exists());
    let (saved, score) = store.0.lock().unwrap().clone();
    assert_eq!((saved.game_time() > config.game_time(), score), (true, Some(json!({"Points": 5}))));
}

#[derive(Resource)]
struct Doomed;

struct Fragile;

impl Plugin for Fragile {
    fn build_world(&self, world: &mut WorldScope<'_>) {
        world.add_system(
            SystemSpec::new("test::heart", Phase::Simulate, |doom: Option<Res<Doomed>>| assert!(doom.is_none()))
                .essential(),
        );
    }
}

#[test]
fn a_dying_world_saves_and_hands_over_its_players() {
    let mut server = Harness::minimal().flat().operator("Ada").plugin(Fragile).start();
    let ada = server.join("Ada");
    console(&mut server, "world add arena flat");
    for dies in [true, false] {
        console(&mut server, "world tp arena Ada");
        arrive(&mut server, ada, "arena");
        if dies {
            say(&mut server, ada, "/setblock 0 5 0 Rock_Stone");
            server.world_named("arena").insert_resource(Doomed);
            arrive(&mut server, ada, "default");
            assert!(server.server().world("arena").is_none() && server[ada].heard("has closed"));
            console(&mut server, "world add arena");
        }
    }
    assert_eq!(server[ada].block(BlockPos::new(0, 5, 0)), Some("Rock_Stone"));

    server.world().insert_resource(Doomed);
    server.tick(12);
    assert!(
        server.world().system_names().contains(&"test::heart".into()) && !server.world().contains_resource::<Doomed>(),
        "it is opened again"
    );
    assert_eq!((server[ada].closed(), server.server().is_stopping()), (None, false));
}

#[test]
fn a_backup_of_a_running_server_holds_the_latest_edit() {
    let mut server = flat();
    console(&mut server, "setblock 0 5 0 Rock_Stone");
    assert!(console(&mut server, "backup").ends_with(".zip is complete."));
    console(&mut server, "setblock 0 5 0 Soil_Dirt");
    let builder = server.stop().1;
    let zip = hylith_care::list_backups(&builder.dir().join("backup")).unwrap().remove(0).path;
    hylith_care::restore_backup(&zip, &builder.dir().join("universe"), &builder.dir().join("backup")).unwrap();
    let mut server = builder.start();
    let ada = server.join("Ada");
    assert_eq!(server[ada].block(BlockPos::new(0, 5, 0)), Some("Rock_Stone"));
}
