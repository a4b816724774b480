//! Many players at once, and a world that cannot keep its pace.

use std::net::Ipv4Addr;

use glam::DVec3;
use hylith_ecs::Store;
use hylith_harness::{Harness, PlayerId, Profile};
use hylith_play::{Player, Strain};
use hylith_protocol::packets::{EntityUpdates, MovementStates, SetColumn};
use hylith_replication::Motion;
use hylith_voxel::ChunkPos;
use hylith_world::{Chunks, Model, NetworkId, TICK, Tick, Transform};

use crate::flat;

fn connect(server: &mut Harness, name: &str, view_radius: u8) -> PlayerId {
    let mut profile = Profile::named(name);
    profile.view_radius = view_radius;
    server.connect(profile, Ipv4Addr::LOCALHOST.into()).unwrap()
}

fn view_limit(server: &mut Harness) -> Option<u8> {
    server.world().resource::<Strain>().view_limit()
}

#[test]
fn late_ticks_cut_the_view_and_slow_new_land_until_they_pass() {
    let mut server = flat();
    let ada = connect(&mut server, "Ada", 4);
    server.tick_until(|server| server[ada].columns().len() == 49);
    server.world().resource_mut::<Tick>().busy = 2 * TICK;
    server.tick_until(|server| view_limit(server) == Some(2));
    server.tick(2);
    assert_eq!(server[ada].columns().len(), 29, "those one chunk beyond the radius stay");
    assert_eq!(server[ada].messages().filter(|line| line.contains("The server is busy")).count(), 1);

    server[ada].move_to(DVec3::new(1000.0, 1.0, 0.0));
    server.tick(20);
    assert!(server.world().resource::<Strain>().is_slowing_land());
    assert_eq!(server[ada].columns().len(), 13, "land still comes");

    server.world().resource_mut::<Tick>().busy = TICK / 10;
    server.tick_until(|server| view_limit(server).is_none());
    server.tick_until(|server| server[ada].columns().len() == 49);
    assert!(server[ada].heard("The server has recovered"));
    assert_eq!(server.world().resource::<Strain>().view_cuts(), 2);
}

#[test]
fn a_frugal_world_lets_go_of_columns_once_they_are_saved() {
    let mut server = flat();
    let pos = ChunkPos::new(50, 50);
    server.world().resource_mut::<Chunks>().activate(pos);
    server.tick(1);
    server.console("save");
    server.world().remove_system(hylith_play::systems::STRAIN).unwrap();
    server.world().resource_mut::<Chunks>().set_memory_low(true);
    server.tick(60);
    assert!(server.world().resource::<Chunks>().column(pos).is_none());
}

#[test]
fn a_rush_of_joins_is_spread_over_ticks_and_everyone_gets_everything() {
    let mut server = flat();
    let all: Vec<_> = (0..60).map(|number| connect(&mut server, &format!("P{number}"), 3)).collect();
    let (mut players, mut most_columns) = (0, 0);
    server.tick_until(|server| {
        let world = server.world();
        let now = world.query::<&Player>().iter(world).count();
        assert!(now - std::mem::replace(&mut players, now) <= 2);
        most_columns = most_columns.max(all.iter().map(|&one| server[one].received::<SetColumn>().len()).sum());
        for &one in all.iter() {
            server[one].forget();
        }
        all.iter().all(|&one| server[one].columns().len() == 29 && server[one].entities().len() == 60)
    });
    assert!((40..=64).contains(&most_columns), "{most_columns}");
}

#[test]
fn a_viewer_ends_with_the_true_picture_however_entities_come_and_go() {
    let (mut server, mut rng) = (flat(), fastrand::Rng::with_seed(7));
    let ada = connect(&mut server, "Ada", 3);
    server.tick_until(|server| server[ada].columns().len() == 29);
    let mut alive = Vec::new();
    for round in 0..300 {
        let step = DVec3::new(rng.f64() - 0.5, 0.0, rng.f64() - 0.5);
        let world = server.world();
        match rng.u8(..8) {
            0 if !alive.is_empty() => _ = world.despawn(alive.swap_remove(rng.usize(..alive.len()))),
            0..3 => {
                let place = Transform::at(step * 240.0 + DVec3::Y);
                alive.push(world.spawn((place, Model::new("Player"), Motion::default(), hylith_world::NotSaved)).id());
            }
            _ => {}
        }
        for &entity in alive.iter().filter(|_| rng.bool()) {
            world.get_mut::<Transform>(entity).unwrap().position += step * if round % 40 == 0 { 90.0 } else { 6.0 };
            let states = MovementStates { running: round % 7 < 3, ..MovementStates::default() };
            *world.get_mut::<Motion>(entity).unwrap() = Motion(states);
        }
        server.tick(1);
        if round % 30 == 29 {
            server.tick(16);
            let (own, world) = (server[ada].position().unwrap(), server.world());
            let mut query = world.query::<(&NetworkId, &Transform, &Motion, &Model)>();
            let near = query.iter_many(world, &alive).flatten().filter(|parts| parts.1.position.distance(own) <= 96.0);
            let mut expected: Vec<_> =
                near.map(|(id, place, motion, _)| (id.get(), place.position, motion.0)).collect();
            expected.sort_by_key(|&(id, ..)| id);
            let others = server[ada].entities().iter().filter(|(id, _)| Some(**id) != server[ada].network_id());
            assert_eq!(Vec::from_iter(others.map(|(&id, seen)| (id, seen.position, seen.states))), expected);
        }
    }
    server[ada].forget();
    server.tick(20);
    assert_eq!(server[ada].received::<EntityUpdates>().len(), 0, "what rests is not sent");
}
