//! `spawn`, `warp`, and `tp` to a player.

use glam::DVec3;
use hylith_harness::Harness;
use serde_json::{Value, json};

use crate::{console, flat, say};

#[test]
fn tp_goes_to_a_player_in_any_world() {
    let mut server = flat();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    console(&mut server, "tp Bob 200.5 1 7.5");
    server.tick(4);
    assert_eq!(say(&mut server, ada, "/tp bob"), "Teleported to bob.");
    assert_eq!(server[ada].position(), Some(DVec3::new(200.5, 1.0, 7.5)));
    assert!(say(&mut server, ada, "/tp 1 2").starts_with("Usage"));
    console(&mut server, "world add other flat");
    console(&mut server, "world tp other Bob");
    server.tick(20);
    console(&mut server, "tp Ada Bob");
    server.tick(20);
    let other = server.server().world("other").unwrap().uuid();
    assert_eq!((server[ada].world(), server[ada].position()), (Some(other), server[bob].position()));
}

#[test]
fn the_spawn_point_can_be_moved_for_good() {
    let mut server = flat();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    console(&mut server, "perm user group add Bob hytale:Builder");
    assert!(say(&mut server, bob, "/spawn set").contains("hytale.command.spawn.set"));
    say(&mut server, ada, "/spawn set 40.5 1 9.5");
    say(&mut server, bob, "/spawn");
    assert_eq!(server[bob].position(), Some(DVec3::new(40.5, 1.0, 9.5)));
    let mut server = server.restart();
    let cy = server.join("Cy");
    assert_eq!(server[cy].position(), Some(DVec3::new(40.5, 1.0, 9.5)));
}

#[test]
fn warps_are_the_games_and_keep_what_else_they_hold() {
    let mine = json!({"Id": "Mine", "World": "default", "X": 90.5, "Y": 1, "Z": 3.5, "Yaw": 1.5, "Pitch": 0.25});
    let file = json!({"Warps": [mine, {"Id": "Lost", "World": "gone", "X": 0, "Y": 0, "Z": 0}], "Other": 1});
    let mut server = Harness::minimal().flat().operator("Ada").file("universe/warps.json", file).start();
    let ada = server.join("Ada");
    say(&mut server, ada, "/warp set Home");
    assert_eq!(say(&mut server, ada, "/warp mine"), "Warped to mine.");
    assert_eq!(server[ada].position(), Some(DVec3::new(90.5, 1.0, 3.5)));
    assert!(say(&mut server, ada, "/warp Lost").contains("not open"));
    assert!(say(&mut server, ada, "/warp Homee").contains("Did you mean Home?"));
    console(&mut server, "warp remove lost");
    assert_eq!(console(&mut server, "warp list"), "Mine, Home");
    assert_eq!(server.server().complete("warp go h"), ["Home"]);
    console(&mut server, "warp go home Ada");
    server.tick(4);
    assert_eq!(server[ada].position(), Some(DVec3::new(0.5, 1.0, 0.5)));

    let path = server.dir().join("universe/warps.json");
    let stored: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    assert_eq!(
        [&stored["Warps"][0], &stored["Other"], &stored["Warps"][1]["Creator"]],
        [&mine, &json!(1), &json!("Ada")]
    );
    std::fs::write(&path, "{").unwrap();
    assert!(console(&mut server, "warp set New 0 1 0").contains("warps.json"));
    assert_eq!(std::fs::read_to_string(path).unwrap(), "{");
}
