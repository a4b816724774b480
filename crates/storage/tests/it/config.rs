use std::f32::consts::PI;

use glam::DVec3;
use hylith_storage::*;
use hylith_voxel::ChunkPos;
use serde_json::json;

use crate::fixture::new_config;

fn facing(yaw: f32) -> SpawnPoint {
    SpawnPoint { position: DVec3::new(1.0, 2.0, 3.0), rotation: Angles { yaw, ..Angles::default() } }
}

#[test]
fn a_new_config_reads_back_the_same() {
    let mut config = new_config();
    assert_eq!(config.json()["UUID"], json!({"$binary": "AAAAAAAAAAAAAAAAAAAAAQ==", "$type": "04"}));
    assert_eq!(config.json()["GameTime"], "0001-01-01T05:30:00Z");
    assert_eq!(config.json()["ClientEffects"]["BloomIntensity"], 0.300_000_011_920_928_96);
    config.set_spawn_point(facing(PI));
    assert_eq!(config.json()["SpawnProvider"]["SpawnPoint"]["Yaw"], 180.0);
    assert_eq!(WorldConfig::from_json(config.json().clone()).unwrap(), config);
}

#[test]
fn setters_keep_unknown_keys_and_their_order() {
    let json = json!({"Z": [1], "GameTime": "0001-02-03T05:24:20.820985330Z", "$Comment": "hi", "Seed": i64::MIN});
    let mut config = WorldConfig::from_json(json).unwrap();
    assert_eq!((config.uuid(), config.seed(), config.gameplay_config()), (None, Some(i64::MIN), "Default"));
    assert_eq!(config.world_gen(), &json!({"Type": "Hytale", "Name": "Default"}));
    config.set_game_time(config.game_time() + jiff::SignedDuration::new(1, 1));
    let mut switches = config.switches();
    assert!(switches.is_saving_chunks && !switches.is_pvp_enabled);
    switches.is_game_time_paused = true;
    config.set_switches(switches);
    let expected = r#"{"Z":[1],"GameTime":"0001-02-03T05:24:21.820985331Z","$Comment":"hi","Seed":-9223372036854775808,"IsGameTimePaused":true}"#;
    assert_eq!(config.json().to_string(), expected);
}

#[test]
fn spawn_angles_come_out_in_radians() {
    let point = json!({"X": 1, "Y": 2, "Z": 3, "Yaw": 1.5});
    let provider = |json| WorldConfig::from_json(json).unwrap().spawn_provider().cloned();
    let global =
        provider(json!({"SpawnProvider": {"Id": "Global", "SpawnPoint": {"X": 1, "Y": 2, "Z": 3, "Yaw": 180}}}));
    assert_eq!(global, Some(SpawnProvider::Global(facing(PI))));
    let inner = json!({"Id": "Individual", "SpawnPoints": [point]});
    let fitted = provider(json!({"SpawnProvider": {"Id": "FitToHeightMap", "SpawnProvider": inner}}));
    assert_eq!(fitted, Some(SpawnProvider::FitToHeightMap(SpawnProvider::Individual(vec![facing(1.5)]).into())));
    assert_eq!(provider(json!({"Version": 1, "SpawnPoint": point})), Some(SpawnProvider::Global(facing(1.5))));
}

#[test]
fn areas_and_keys_of_old_versions_are_read() {
    let config = WorldConfig::from_json(json!({
        "Version": 2,
        "Instance": {"Keep": true},
        "PregenerateRegion": {"Min": {"X": 0, "Y": 0, "Z": -64}, "Max": {"X": 1, "Y": 320, "Z": -40}},
        "ChunkConfig": {"KeepLoadedRegion": {"Min": {"X": -1, "Y": 32}, "Max": {"X": 31.5, "Y": 40}}},
    }))
    .unwrap();
    assert_eq!(config.plugin()["Instance"], json!({"Keep": true}));
    assert_eq!(config.pregenerate_region().unwrap().min.y, -64.0);
    let touched = [(-2, 1), (-1, 1), (0, 1), (1, 1), (0, 0)].map(|(x, z)| ChunkPos::new(x, z));
    assert_eq!(touched.map(|pos| config.keep_loaded_region().unwrap().touches(pos)), [false, true, true, false, false]);
}

#[test]
fn a_wrong_value_is_named_with_what_it_must_be() {
    for (json, expected) in [
        (json!({"Version": 5}), "`Version` is 5, but this Hylith reads up to 4"),
        (json!({"Seed": "7"}), "`Seed` is \"7\", but must be a whole number"),
        (json!({"Seed": 1e18}), "`Seed` is 1e"),
        (json!({"IsTicking": 1}), "`IsTicking` is 1, but must be true or false"),
        (json!({"GameMode": "Survival"}), "`GameMode` is \"Survival\", but must be \"Adventure\" or \"Creative\""),
        (json!({"GameTime": "noon"}), "`GameTime` is \"noon\", but must be an instant"),
        (json!({"UUID": {"$binary": "AA=="}}), "`UUID` is an object, but must be a UUID"),
        (json!({"DaytimeDurationSeconds": -1}), "`DaytimeDurationSeconds` is -1, but must be a number of seconds"),
        (json!({"SpawnProvider": {"Type": "Global"}}), "`SpawnProvider.Id` is missing, but must be \"Global\""),
        (json!({"SpawnProvider": {"Id": "Individual", "SpawnPoints": [{}]}}), "`SpawnProvider.SpawnPoints[0].X` is"),
        (json!({"ClientEffects": []}), "`ClientEffects` is a list, but must be an object"),
    ] {
        let error = WorldConfig::from_json(json).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn a_day_or_night_of_no_length_takes_one_second_and_is_stored_as_written() {
    let json = json!({"DaytimeDurationSeconds": 0, "NighttimeDurationSeconds": 0});
    let config = WorldConfig::from_json(json.clone()).unwrap();
    assert_eq!((config.daytime_seconds(), config.nighttime_seconds(), config.json()), (Some(1), Some(1), &json));
}
