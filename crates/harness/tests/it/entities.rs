use std::fs;
use std::net::Ipv4Addr;
use std::path::Path;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::{CombatPlugin, Effects};
use hylith_ecs::bson::{Document, doc};
use hylith_ecs::{AddReason, Raised, RemoveReason, Store, SystemSpec};
use hylith_harness::{Harness, Profile};
use hylith_items::Item;
use hylith_physics::{BoundingBox, CollisionResult, PositionData};
use hylith_play::{Chat, PlayerJoin};
use hylith_protocol::packets::{ComponentUpdate, EntityUpdates, PlaySoundEventEntity};
use hylith_storage::{InternedNames, WorldDir};
use hylith_voxel::{BlockId, BlockPos, ChunkPos};
use hylith_world::*;
use serde_json::json;

use crate::{Coins, Saves, Score, console, say};

/// A flat world in which Ada is an operator, with items and effects.
fn flat() -> Harness {
    Harness::minimal().flat().operator("Ada").plugin(CombatPlugin::default()).start()
}

fn at(x: f64, z: f64) -> Transform {
    Transform::at(DVec3::new(x, 1.0, z))
}

fn stored(world: &Path) -> Vec<(ChunkPos, hylith_storage::Contents)> {
    let (store, names) = (WorldDir::open(world).unwrap().chunks(), InternedNames::new());
    let contents = |pos| (pos, store.load(pos, &names).unwrap().unwrap().extras.contents().unwrap());
    store.positions().unwrap().into_iter().map(contents).collect()
}

fn stored_entities(server: &Harness) -> Vec<(ChunkPos, Document)> {
    let all = stored(&server.dir().join("universe/worlds/default")).into_iter();
    all.flat_map(|(pos, contents)| {
        contents.entities.into_iter().map(move |entity| (pos, entity.get_document("Components").unwrap().clone()))
    })
    .collect()
}

fn slowed(seconds: f32) -> Effects {
    let mut effects = Effects::default();
    effects.add("Slow", Some(seconds));
    effects
}

#[test]
fn built_in_components_are_saved_in_the_games_form() {
    let mut server = flat();
    let named = (DisplayName("Rex".into()), Nameplate("Good boy".into()), slowed(9.0));
    let unsaved = (
        PositionData::default(),
        CollisionResult::default(),
        Audio(vec![1]),
        MovementAudio::new(1, 2.0),
        PlayerSkin::default(),
    );
    server.world().spawn((
        at(1.0, 2.0),
        Model::new("Player"),
        EntityScale(2.0),
        Item::new("Rock_Stone", 5),
        named,
        unsaved,
    ));
    console(&mut server, "pause");
    let mut server = server.restart();
    let mut saved = stored_entities(&server).remove(0).1;
    assert!(matches!(
        saved.remove("UUID").unwrap().as_document().unwrap().get("UUID"),
        Some(hylith_ecs::bson::Bson::Binary(_))
    ));
    let expected = doc! {
        "Transform": {"Position": {"X": 1.0, "Y": 1.0, "Z": 2.0}, "Rotation": {"Pitch": 0.0, "Yaw": 0.0, "Roll": 0.0}},
        "Model": {"Model": {"Id": "Player", "Scale": 1.0}},
        "EntityScale": {"Scale": 2.0},
        "Item": {"Item": {"Id": "Rock_Stone", "Quantity": 5, "Durability": 0.0, "MaxDurability": 0.0}},
        "DisplayName": {"DisplayName": {"RawText": "Rex"}},
        "Nameplate": {"Text": "Good boy"},
        "EffectController": {"ActiveEntityEffects": [{"EntityEffectId": "Slow", "RemainingDuration": 9.0, "Infinite": false}]},
    };
    assert_eq!(saved, expected);
    server.join("Ada");
    let world = server.world();
    let (item, name, effects) = world.query::<(&Item, &DisplayName, &Effects)>().single(world).unwrap();
    assert_eq!((item.quantity, &*name.0, &*effects.active[0].id), (5, "Rex", "Slow"));
}

#[test]
fn built_in_components_are_synced() {
    let mut server = flat();
    let ada = server.join("Ada");
    server.tick(1);
    let world = server.world();
    let entity =
        world.spawn((at(1.0, 2.0), Model::new("Player"), Nameplate("Rex".into()), MovementAudio::new(3, 2.0))).id();
    world.spawn((at(1.0, 2.0), Model::new("No_Such_Model")));
    world.spawn((at(1.0, 2.0), Model::new("Player"), HiddenFromAdventurePlayers));
    let mut sent = |ticks, change: fn(&mut EntityWorldMut<'_>)| {
        server[ada].forget();
        change(&mut server.world().entity_mut(entity));
        server.tick(ticks);
        let packets = server[ada].received::<EntityUpdates>();
        let updates = packets.iter().flat_map(|packet| packet.updates.iter().flatten());
        let name = |part: &ComponentUpdate| match part {
            ComponentUpdate::EntityEffectsUpdate(effects) => format!(
                "Effects{:?}",
                effects.entity_effect_updates.iter().map(|effect| effect.r#type).collect::<Vec<_>>()
            ),
            part => format!("{part:?}").split("Update").next().unwrap().into(),
        };
        let parts = updates.flat_map(|update| {
            update
                .removed
                .iter()
                .flatten()
                .map(|kind| format!("-{kind:?}"))
                .chain(update.updates.iter().flatten().map(name))
        });
        parts
            .chain(server[ada].received::<PlaySoundEventEntity>().iter().map(|_| "sound".into()))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(sent(1, |_| {}), "Nameplate Model Effects[] Transform");
    assert_eq!(
        sent(1, |entity| _ = entity.insert((EntityScale(2.0), PlayerSkin::default(), Audio(vec![1])))),
        "Model PlayerSkin Audio Transform"
    );
    assert_eq!(
        sent(1, |entity| _ = entity.remove::<(Nameplate, Model)>().insert(Item::new("rock_stone", 2))),
        "-Nameplate -Model Intangible Item Transform"
    );
    assert_eq!(sent(90, |entity| _ = entity.insert(slowed(2.5))), "Effects[Add] Transform Effects[Remove] Transform");
    assert_eq!(sent(1, |entity| entity.get_mut::<Transform>().unwrap().position.x += 2.0), "Transform sound");
    server.world().remove_entity(entity, RemoveReason::Remove);
    server.tick(1);
    assert_eq!(server[ada].entities().len(), 1);
}

#[test]
fn boxes_surroundings_and_collisions_follow_the_entity() {
    let mut server = flat();
    console(&mut server, "setblock 5 1 5 Rock_Stone_Brick_Half");
    let content = server.server().content();
    let [grass, slab] = ["Soil_Grass", "Rock_Stone_Brick_Half"].map(|name| content.block_id(name).unwrap());
    let entity = server
        .world()
        .spawn((at(0.5, 0.5), Model::new("Player"), PositionData::default(), CollisionResult::default()))
        .id();
    for (y, blocks, collisions, on_ground) in [
        (1.0, [slab, grass], vec![BlockPos::new(5, 1, 5)], true),
        (1.5, [slab, slab], vec![], true),
        (3.0, [BlockId::EMPTY; 2], vec![], false),
    ] {
        server.world().get_mut::<Transform>(entity).unwrap().position = DVec3::new(5.5, y, 5.5);
        server.tick(2);
        let (data, result, bounds) =
            server.world().entity(entity).components::<(&PositionData, &CollisionResult, &BoundingBox)>();
        assert_eq!(
            ([data.inside, data.standing_on], &result.blocks, result.on_ground),
            (blocks, &collisions, on_ground)
        );
        assert_eq!(bounds.max, content.model("Player").unwrap().hitbox.max);
    }
}

#[test]
fn entities_are_found_by_uuid_network_id_and_area() {
    let mut server = flat();
    let world = server.world();
    let near = world.add_entity((at(-1.0, -1.0), Nameplate("Twin".into())), AddReason::Spawn).unwrap();
    let far = world.clone_entity(near).unwrap();
    world.get_mut::<Transform>(far).unwrap().position.x = -40.0;
    server.tick(1);
    let world = server.world();
    let ids = [near, far]
        .map(|entity| (world.get::<EntityUuid>(entity).unwrap().0, world.get::<NetworkId>(entity).unwrap().get()));
    let found = |world: &World| {
        ids.map(|(uuid, id)| {
            [world.resource::<Entities>().by_uuid(uuid), world.resource::<Entities>().by_network_id(id)]
        })
    };
    let within = |world: &World, radius| {
        world.resource::<Entities>().within(DVec3::ZERO, radius).map(|(entity, _)| entity).collect::<Vec<_>>()
    };
    assert_eq!(
        (found(world), within(world, 2.0), within(world, 1e9).len()),
        ([[Some(near); 2], [Some(far); 2]], vec![near], 2)
    );
    world.despawn(near);
    assert_eq!((found(world), within(world, 41.0)), ([[None; 2], [Some(far); 2]], vec![far]));
}

#[test]
fn an_entity_is_saved_once_with_the_column_that_it_is_in() {
    let mut server = Harness::minimal().flat().plugin(Saves).start();
    server.join("Ada");
    let [walker, doomed] = [1, 2].map(|count| server.world().spawn((at(1.0, 1.0), Coins { count })).id());
    server.world().spawn((at(1.0, 1.0), NotSaved));
    server.world().spawn((at(5000.0, 1.0), Coins { count: 3 }));
    server.tick(1);
    console(&mut server, "save");
    server.world().get_mut::<Transform>(walker).unwrap().position.x = -1.0;
    server.world().despawn(doomed);
    server.tick(600);
    assert_eq!(server.world().query::<&Coins>().iter(server.world()).count(), 1, "the far one is unloaded");
    for _ in 0..2 {
        server = server.restart();
        let coins = stored_entities(&server)
            .into_iter()
            .map(|(pos, entity)| (pos.x, entity.get_document("Coins").unwrap().get_i32("Count").unwrap()));
        assert_eq!(coins.collect::<Vec<_>>(), [(-1, 1), (156, 3)]);
        server.join("Ada");
    }
}

#[test]
fn saved_resources_keep_unknown_keys() {
    let path = "universe/worlds/default/resources/Score.json";
    for (before, points, after) in
        [(r#"{"Old":1,"Points":4}"#, 4, r#"{"Old":1,"Points":5}"#), (r#"{"Points":"x"}"#, 0, r#"{"Points":"x"}"#)]
    {
        let mut server = Harness::minimal().flat().plugin(Saves).file(path, before).start();
        assert_eq!(server.world().resource::<Score>().points, points);
        server.world().resource_mut::<Score>().points += 1;
        assert_eq!(
            fs::read_to_string(server.stop().1.dir().join(path)).unwrap().split_whitespace().collect::<String>(),
            after
        );
    }
}

#[test]
fn join_chat_and_block_events_can_be_cancelled() {
    let mut server = flat();
    let stone = server.server().content().block_id("Rock_Stone").unwrap();
    let handlers = [
        SystemSpec::on(
            "join",
            |_, join: &mut Raised<PlayerJoin>| {
                if join.client.name == "Eve" { join.cancel() } else { join.place.position.x = 3.0 }
            },
        ),
        SystemSpec::on("chat", |_, chat: &mut Raised<Chat>| {
            if chat.message == "rude" { chat.cancel() } else { chat.message.make_ascii_uppercase() }
        }),
        SystemSpec::on(
            "place",
            move |_, place: &mut Raised<PlaceBlock>| if place.pos.y > 9 { place.cancel() } else { place.block = stone },
        ),
        SystemSpec::on("break", |_, broken: &mut Raised<BreakBlock>| {
            if broken.by.is_some() {
                broken.cancel();
            }
        }),
    ];
    server.world().add_systems(handlers).unwrap();
    let (eve, ada) = (server.connect(Profile::named("Eve"), Ipv4Addr::LOCALHOST.into()).unwrap(), server.join("Ada"));
    assert_eq!(
        (server[eve].farewell(), server[ada].position().unwrap().x),
        (Some("You may not enter that world."), 3.0)
    );
    say(&mut server, ada, "hello");
    assert!(say(&mut server, ada, "rude").ends_with("message=HELLO"));
    for line in ["/setblock 0 10 0 Soil_Dirt", "/setblock 0 0 0 Empty", "/setblock 0 0 0 Soil_Dirt"] {
        assert_eq!(say(&mut server, ada, line), "Not set: a plugin does not allow it.");
    }
    say(&mut server, ada, "/setblock 0 5 0 Soil_Dirt");
    assert_eq!(
        [10, 5, 0].map(|y| server[ada].block(BlockPos::new(0, y, 0)).unwrap()),
        ["Empty", "Rock_Stone", "Soil_Grass"]
    );
}

#[test]
#[ignore = "needs ../shared"]
fn real_entities_come_alive_and_are_stored_again_as_they_were() {
    for name in ["adventure-2026-01", "adventure-2026-05", "creative-2026-06"] {
        let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/worlds").join(name);
        let builder = Harness::minimal().world_config(&json!({"Version": 4, "WorldGen": {"Type": "Hytale"}}));
        let copy = builder.dir().join("universe/worlds/default");
        fs::create_dir(copy.join("chunks")).unwrap();
        for file in original.join("chunks").read_dir().unwrap().map(Result::unwrap) {
            fs::write(copy.join("chunks").join(file.file_name()), fs::read(file.path()).unwrap()).unwrap();
        }
        let (mut server, before) = (builder.start(), stored(&original));
        for (pos, _) in before.iter() {
            server.world().resource_mut::<Chunks>().activate(*pos);
        }
        server.tick(2);
        let world = server.world();
        let alive =
            (world.query::<&Transform>().iter(world).count(), world.query::<&BlockEntity>().iter(world).count());
        assert_eq!(
            alive,
            before.iter().fold((0, 0), |sum, (_, contents)| (
                sum.0 + contents.entities.len(),
                sum.1 + contents.block_entities.len()
            ))
        );
        assert_eq!(console(&mut server, "save"), "Saved. Columns written: 0.", "{name}");

        // One change in each column makes its documents go through the codecs and back into the chunk.
        let world = server.world();
        let marks: Vec<_> =
            before.iter().map(|(pos, _)| world.spawn(Transform::at(pos.block(1, 1, 1).center())).id()).collect();
        console(&mut server, "save");
        for mark in marks {
            server.world().despawn(mark);
        }
        let _kept = server.stop();
        assert!(stored(&copy) == before, "{name}");
    }
}
