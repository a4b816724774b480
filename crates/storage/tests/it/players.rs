use std::fs;

use glam::DVec3;
use hylith_storage::*;
use serde_json::json;
use uuid::Uuid;

const ID: Uuid = Uuid::from_u128(0xabc);

fn somewhere(x: f64) -> Location {
    let (body, head) = (Angles { yaw: 1.0, ..Angles::default() }, Angles { pitch: 0.3, yaw: 2.0, roll: 0.0 });
    Location::new(DVec3::new(x, 80.25, -0.1), body, head, true)
}

#[test]
fn a_player_is_found_where_they_left_each_world() {
    let folder = tempfile::tempdir().unwrap();
    let disk = UniverseDir::open(folder.path()).unwrap().players();
    for store in [&*disk as &dyn PlayerStore, &MemoryPlayers::new()] {
        assert!(store.load(ID).unwrap().is_none());
        let mut player = PlayerDocument::new(ID, "Ada");
        assert_eq!((player.location("default"), player.last_world(), player.game_mode()), (None, None, None));
        player.set_game_mode(GameMode::Creative);
        player.set_location("default", somewhere(1.0));
        player.set_location("Arena", somewhere(2.0));
        store.save(ID, &player).unwrap();

        let player = store.load(ID).unwrap().unwrap();
        assert_eq!((player.name(), player.last_world()), (Some("Ada"), Some("Arena")));
        assert_eq!((player.game_mode(), player.location("arena")), (Some(GameMode::Creative), Some(somewhere(2.0))));
        let earlier = player.location("default").unwrap();
        assert_eq!((earlier.position.x, earlier.head, earlier.body.yaw), (1.0, somewhere(1.0).head, 2.0));
    }
    assert!(folder.path().join("players/00000000-0000-0000-0000-000000000abc.json").exists());
}

#[test]
fn setters_keep_all_else() {
    let stored = json!({"Components": {
        "HotbarInventory": {"Inventory": {"Items": {"0": {"Id": "Modded_Sword"}}}},
        "Player": {"Version": 5, "PlayerData": {"PerWorldData": {"Default": {
            "RespawnPoints": [1],
            "LastPosition": {"X": 1, "Y": 2, "Z": 3, "Pitch": {"$numberDouble": "NaN"}, "Note": 4},
        }}}},
    }});
    let mut player = PlayerDocument::from_json(stored.clone()).unwrap();
    player.set_location("default", somewhere(f64::NAN));
    player.set_name("Bo");
    let components = &player.json()["Components"];
    assert_eq!(components["HotbarInventory"], stored["Components"]["HotbarInventory"]);
    let world = &components["Player"]["PlayerData"]["PerWorldData"]["Default"];
    assert_eq!((&world["RespawnPoints"], &world["LastPosition"]["Note"]), (&json!([1]), &json!(4)));
    assert_eq!(PlayerDocument::from_json(player.json().clone()).unwrap().location("default"), Some(somewhere(0.0)));
}

#[test]
fn a_damaged_file_is_never_a_new_player() {
    let folder = tempfile::tempdir().unwrap();
    let store = UniverseDir::open(folder.path()).unwrap().players();
    let (player, path) = (PlayerDocument::new(ID, "Ada"), folder.path().join(format!("players/{ID}.json")));
    store.save(ID, &player).unwrap();
    for (text, cause) in [
        ("", "is empty"),
        ("{\"Compo", "line 1"),
        ("{}", "has no `Components`"),
        (r#"{"Components": {"Player": {"Version": 6}}}"#, "`Components.Player.Version` is 6"),
        (r#"{"Components": {"Transform": {"Position": {"X": "far"}}}}"#, "`Components.Transform.Position.X` is"),
    ] {
        fs::write(&path, text).unwrap();
        let error = store.load(ID).unwrap_err().to_string();
        assert!(error.contains(&ID.to_string()) && error.contains(cause), "{error}");
    }
    (0..2).for_each(|_| store.save(ID, &player).unwrap());
    fs::write(&path, "{}").unwrap();
    assert_eq!(store.load(ID).unwrap(), Some(player));
}
