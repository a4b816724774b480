use glam::DVec3;
use hylith_harness::{Harness, PlayerId};
use hylith_protocol::packets::*;

use crate::{console, flat, leave, say, without_generator};

fn seen(server: &Harness, viewer: PlayerId, name: &str) -> Option<DVec3> {
    server[viewer].entity(name).map(|entity| entity.position)
}

#[test]
fn players_see_each_other_move_but_get_no_echo() {
    let mut server = flat();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    server[ada].forget();
    server[ada].move_to(DVec3::new(3.0, 1.0, 4.0));
    let relative_position = Some(HalfFloatPosition { x: 5000, y: 0, z: -10_000 });
    server[ada].send(ClientMovement { relative_position, ..ClientMovement::default() });
    server.tick(1);
    assert_eq!(seen(&server, bob, "Ada"), Some(DVec3::new(3.5, 1.0, 3.0)));
    assert!(server[bob].entity("Ada").unwrap().states.running);
    server[bob].forget();
    server.tick(10);
    assert_eq!([ada, bob].map(|player| server[player].received::<EntityUpdates>().len()), [0, 0]);
}

#[test]
fn far_players_are_sent_less_often_but_their_resting_place_arrives() {
    let mut server = flat();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    server[bob].send(ViewRadius { value: 192 });
    server[bob].forget();
    for step in 0..33 {
        server[ada].move_to(DVec3::new(150.0, 1.0, f64::from(step)));
        server.tick(1);
    }
    server.tick(8);
    assert!((4..=6).contains(&server[bob].received::<EntityUpdates>().len()));
    assert_eq!(seen(&server, bob, "Ada"), Some(DVec3::new(150.0, 1.0, 32.0)));

    for (x, visible) in [(200.0, false), (10.0, true)] {
        server[ada].move_to(DVec3::new(x, 1.0, 0.0));
        server.tick(1);
        assert_eq!(seen(&server, bob, "Ada"), visible.then_some(DVec3::new(x, 1.0, 0.0)));
    }
}

#[test]
fn reports_are_dropped_until_a_teleport_is_acknowledged() {
    let mut server = flat();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    assert_eq!(console(&mut server, "tp ada 10 ~1 ~"), "Teleported to 10.0 2.0 0.5.");
    server[ada].move_to(DVec3::new(1.0, 1.0, 1.0));
    server.tick(1);
    assert_eq!(seen(&server, bob, "Ada"), Some(DVec3::new(10.0, 2.0, 0.5)));
    server[ada].move_to(DVec3::new(11.0, 1.0, 1.0));
    server.tick(1);
    assert_eq!(seen(&server, bob, "Ada"), Some(DVec3::new(11.0, 1.0, 1.0)));
}

#[test]
fn a_wrong_acknowledgement_or_an_impossible_position_disconnects() {
    let mut server = flat();
    let at = |x| Some(Position { x, y: 1.0, z: 0.0 });
    for (teleport_id, absolute_position, reason) in [
        (Some(9), at(5.0), "incorrectTeleportId"),
        (Some(2), at(5.1), "invalidTeleport"),
        (None, at(1e12), "impossiblePosition"),
    ] {
        let ada = server.join("Ada");
        if teleport_id.is_some() {
            console(&mut server, "tp Ada 5 1 0");
        }
        let teleport_ack = teleport_id.map(|teleport_id| TeleportAck { teleport_id });
        server[ada].send(ClientMovement { teleport_ack, absolute_position, ..ClientMovement::default() });
        server.tick(2);
        assert_eq!(server[ada].farewell().unwrap(), format!("server.general.disconnect.{reason}"));
    }
}

#[test]
fn a_player_who_falls_out_returns_to_the_spawn_point() {
    let mut server = flat();
    let ada = server.join("Ada");
    server[ada].move_to(DVec3::new(9.0, -40.0, 9.0));
    server.tick(2);
    assert_eq!(server[ada].position(), Some(DVec3::new(0.5, 1.0, 0.5)));
}

#[test]
fn a_world_without_its_generator_ends_at_the_stored_land() {
    let mut server = flat();
    let bob = server.join("Bob");
    leave(&mut server, bob);
    let mut server = without_generator(server);
    let ada = server.join("Ada");
    for x in [80.0, 95.0, 97.0] {
        server[ada].move_to(DVec3::new(x, 1.0, 5.0));
        server.tick(4);
    }
    assert_eq!(server[ada].position(), Some(DVec3::new(95.0, 1.0, 5.0)));
    assert!(server[ada].heard("beyond the edge"));
    assert_eq!(server[ada].received::<SetAbsentChunks>()[0].ys.as_ref().unwrap().len(), 10);
    for line in ["/tp 500 1 0", "/setblock 500 1 0 Rock_Stone"] {
        assert!(say(&mut server, ada, line).contains("beyond the edge"));
    }
    let world = server.dir().join("universe/worlds/default");
    assert_eq!(console(&mut server, "save"), "Saved. Columns written: 0.");
    assert_eq!(hylith_storage::stats(world).unwrap().chunks, 13);
}

#[test]
fn a_spawn_point_off_the_stored_land_moves_to_the_nearest_safe_column() {
    let mut server = flat();
    for line in ["setblock 1000 5 1000 Rock_Stone", "setblock -80 9 -80 Wood_Oak_Trunk"] {
        console(&mut server, line);
    }
    let mut server = without_generator(server);
    let ada = server.join("Ada");
    let position = server[ada].position().unwrap();
    assert_eq!(
        (position.y, position.distance(DVec3::new(-79.5, 1.0, -79.5))),
        (1.0, 1.0),
        "beside the tree, not on it"
    );
}
