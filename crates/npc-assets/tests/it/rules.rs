//! World spawns, beacons, markers, suppressions and flocks.

use std::time::Duration;

use hylith_npc_assets::{Bestiary, MovementMode, Unusable};

use crate::{codes, content, load, rule};

#[test]
fn a_beacon_has_the_games_defaults() {
    let bestiary = load(&[("Beacons/Test", &rule(""))]);
    let beacon = bestiary.beacons.get("test").unwrap();
    assert_eq!([beacon.target_distance, beacon.min_distance, beacon.radius, beacon.spawn_radius], [15., 5., 20., 15.]);
    assert_eq!((beacon.y_range, beacon.max_npcs, beacon.wave), ([-5, 5], 1, [1, 1]));
    assert_eq!((beacon.cooldown.range, beacon.cooldown.is_real_time), ([5, 10].map(Duration::from_secs), false));
    assert_eq!((&*beacon.name, &*beacon.target_slot, beacon.idle_time.as_secs()), ("Test", "LockedTarget", 10));
    assert_eq!(beacon.origin.file, "mod0/Server/NPC/Spawn/Beacons/Test.json");
    assert_eq!(codes(&bestiary), [""; 0]);
}

#[test]
fn durations_are_read_as_java_reads_them() {
    let vacant = |text: &str| {
        let bestiary = load(&[("Beacons/Test", &rule(&format!(r#""BeaconVacantDespawnGameTime": "{text}""#)))]);
        bestiary.beacons.get("Test").ok().map(|beacon| beacon.vacant_time.unwrap().as_secs_f64())
    };
    for (text, seconds) in [
        ("PT30S", 30.0),
        ("pt1h30m", 5400.0),
        ("P1D", 86_400.0),
        ("+P2DT0.25S", 172_800.25),
        ("PT1H-30M", 1800.0),
        ("-PT-5M", 300.0),
        ("-PT5M", 0.0),
    ] {
        assert_eq!(vacant(text), Some(seconds), "{text}");
    }
    for text in ["P1W", "P30M", "P1Y", "30s", "PT", "", "PT1D", "P3651D", "PT99999999999999999999S", "PTé"] {
        assert_eq!(vacant(text), None, "{text}");
    }
}

#[test]
fn game_time_wins_over_real_time_even_from_a_parent() {
    let bestiary = load(&[
        ("Beacons/Real", &rule(r#""SpawnAfterRealTimeRange": ["PT1M", "PT30S"], "ConcurrentSpawnsRange": [3, 1]"#)),
        ("Beacons/Game", &rule(r#""SpawnAfterGameTimeRange": ["PT1H", "PT2H"]"#)),
        ("Beacons/Both", r#"{"Parent": "Game", "SpawnAfterRealTimeRange": ["PT1S", "PT2S"]}"#),
    ]);
    let (real, both) = (bestiary.beacons.get("Real").unwrap(), bestiary.beacons.get("Both").unwrap());
    assert_eq!((real.cooldown.range.map(|time| time.as_secs()), real.cooldown.is_real_time), ([30, 60], true));
    assert_eq!((real.wave, real.origin.vanilla_differences.len()), ([1, 3], 2));
    assert_eq!((both.cooldown.range[0].as_secs(), both.cooldown.is_real_time), (3600, false));
}

#[test]
fn sizes_beyond_the_limits_are_refused() {
    for keys in [
        r#""SpawnRadius": 257"#,
        r#""BeaconRadius": 1e300"#,
        r#""YRange": [-2000000000, 5]"#,
        r#""MaxSpawnedNPCs": 1001"#,
        r#""ConcurrentSpawnsRange": [1, 1e12]"#,
        r#""NPCIdleDespawnTime": 1e30"#,
        r#""InitialSpawnDelayRange": [0, 1e30]"#,
        r#""MaxSpawnsScalingCurve": {"Points": [[1, 1e9]]}"#,
        r#""NPCs": [{"Id": "Woolback", "Weight": 1e308}]"#,
        r#""NPCs": [{"Id": "Woolback", "Weight": 1, "Flock": {"Size": [1, 2000000000]}}]"#,
        r#""NPCs": [{"Id": "Brigand", "Weight": 1, "Flock": {"Type": "Weighted", "MinSize": 256, "SizeWeights": [1, 1]}}]"#,
    ] {
        let bestiary = load(&[("Beacons/Test", &rule(keys))]);
        assert!(matches!(bestiary.beacons.get("Test"), Err(Unusable::Broken(_))), "{keys}");
        assert_eq!(codes(&bestiary), ["limit"], "{keys}");
    }
    let zones = load(&[
        ("Suppression/Wide", r#"{"SuppressionRadius": 2000}"#),
        ("Suppression/Endless", r#"{"SuppressionRadius": 1e9}"#),
    ]);
    assert_eq!(zones.suppressions.get("Wide").unwrap().radius, 2000.0);
    assert!(zones.suppressions.get("Endless").is_err());
}

#[test]
fn a_broken_file_gives_one_diagnostic_and_takes_its_children() {
    let bestiary = load(&[
        ("Beacons/Bad", &rule("\n\"SpawnRadius\": -1, \"YRange\": 3, \"Colour\": 1")),
        ("Beacons/Child", r#"{"Parent": "Bad"}"#),
        ("Beacons/Good", &rule("")),
    ]);
    assert_eq!(codes(&bestiary), ["out-of-range"]);
    let reason = "mod0/Server/NPC/Spawn/Beacons/Bad.json:2: `SpawnRadius` must be above 0, but is -1";
    for id in ["Bad", "Child"] {
        assert_eq!(bestiary.beacons.get(id).unwrap_err(), Unusable::Broken(reason.into()));
    }
    assert!(bestiary.beacons.get("Good").is_ok());
}

#[test]
fn references_that_are_not_at_hand_keep_the_file() {
    let spawn = r#"{"Environments": ["Moor"], "SpawnSuppression": "Hush",
        "NPCs": [{"Id": "Grouse", "Weight": 1, "SpawnBlockSet": "Peat", "Flock": "Covey"}],
        "MaxSpawnsScalingCurve": {"ResponseCurve": "Steep"}}"#;
    let bestiary = load(&[("Beacons/Test", spawn), ("Beacons/Child", r#"{"Parent": "Elsewhere"}"#)]);
    let beacon = bestiary.beacons.get("Test").unwrap();
    let absent: Vec<_> = beacon.origin.missing_references.iter().map(|(kind, id)| format!("{kind} {id}")).collect();
    let wanted = [
        "environment Moor",
        "role Grouse",
        "block set Peat",
        "flock Covey",
        "suppression Hush",
        "response curve Steep",
    ];
    assert_eq!(absent, wanted);
    assert!(beacon.entries[0].flock.is_none() && beacon.entries[0].block_set.is_some() && beacon.max_curve.is_none());
    assert_eq!(
        bestiary.beacons.get("Child").unwrap_err(),
        Unusable::NeedsMissingAsset { kind: "beacon", id: "Elsewhere".into() }
    );
    assert_eq!(codes(&bestiary), ["missing-parent", "missing-reference"]);
}

#[test]
fn a_repeated_pair_switches_the_later_file_off() {
    let other = r#"{"Environments": ["env_zone1_shores", "Env_Zone0"], "NPCs": [{"Id": "WOOLBACK", "Weight": 1}]}"#;
    let free = r#"{"Environments": ["Env_Zone0"], "NPCs": [{"Id": "Woolback", "Weight": 1}]}"#;
    let same = rule("");
    let mods = [&[("World/M", &*same), ("World/N", other)][..], &[("World/A", &same), ("World/B", free)]];
    let bestiary = Bestiary::load(&content(&mods));
    let winner = |id| bestiary.world_spawns.get(id).unwrap().clash.as_ref().map(|clash| clash.winner.as_str());
    // `N` is off as a whole, so it does not hold the pair that `B` wants.
    assert_eq!(["M", "N", "A", "B"].map(winner), [None, Some("M"), Some("M"), None]);
    assert_eq!(codes(&bestiary), ["spawn-clash"; 2]);
}

#[test]
fn overrides_are_recorded_and_a_broken_one_leaves_the_earlier_file() {
    let first = [("Suppression/Zone", r#"{"SuppressSpawnMarkers": true}"#), ("Suppression/Kept", "{}")];
    let second = [("Suppression/zone", r#"{"Parent": "super", "SuppressionRadius": 3}"#), ("Suppression/Kept", "{")];
    let bestiary = Bestiary::load(&content(&[&first, &second]));
    let (zone, kept) = (bestiary.suppressions.get("Zone").unwrap(), bestiary.suppressions.get("Kept").unwrap());
    assert_eq!((zone.radius, zone.suppresses_markers), (3.0, true));
    assert_eq!(zone.origin.overrides, ["mod0/Server/NPC/Spawn/Suppression/Zone.json"]);
    assert!(kept.origin.file.starts_with("mod0") && kept.origin.vanilla_differences[0].contains("broken"));
}

#[test]
fn entries_take_flocks_in_every_form_and_the_last_of_a_role() {
    let entries = r#""NPCs": [
        {"Id": "Woolback", "Weight": 9},
        {"Id": "Brigand", "Weight": 1, "Flock": {"Size": [3, 5]}, "MovementModes": {"Wade": 2}},
        {"Id": "Frost_Yak", "Weight": 1, "Flock": {"Parent": "Trio", "MinSize": 0}, "EnableSafeSpawning": false},
        {"Id": "woolback", "Weight": 2, "Flock": "Trio"}]"#;
    let trio = r#"{"Type": "Weighted", "MinSize": 3, "SizeWeights": [60, 25, 15], "MaxGrowSize": 4}"#;
    let bestiary = load(&[("World/Test", &rule(entries)), ("Flocks/Trio", trio)]);
    let entries = &bestiary.world_spawns.get("Test").unwrap().entries;
    let flocks = entries.iter().map(|entry| entry.flock.as_ref().unwrap());
    let sizes: Vec<_> = flocks.map(|flock| (flock.min_size, &*flock.size_weights, flock.max_grow_size)).collect();
    assert_eq!(sizes, [(3, &[1.0; 3][..], 8), (1, &[60.0, 25.0, 15.0], 4), (3, &[60.0, 25.0, 15.0], 4)]);
    assert_eq!(
        (&*entries[0].modes, entries[1].is_safe, entries[2].weight),
        (&[(MovementMode::Wade, 2.0)][..], false, 2.0)
    );
    assert_eq!(codes(&bestiary), ["repeated-entry"]);
}

#[test]
fn a_marker_uses_the_timer_of_its_kind() {
    let real = r#"{"RealtimeRespawn": true, "MaxHorizontalSpawnOffset": 2,
        "NPCs": [{"Name": "Brigand", "Weight": 1, "RealtimeRespawnTime": 2.5}, {"Weight": 3, "RealtimeRespawnTime": 1}]}"#;
    let game = r#"{"NPCs": [{"Name": "Brigand", "Weight": 1, "SpawnAfterGameTime": "PT2H"}]}"#;
    let bestiary = load(&[("Markers/Real", real), ("Markers/Game", game)]);
    let (real, game) = (bestiary.markers.get("Real").unwrap(), bestiary.markers.get("Game").unwrap());
    assert_eq!((real.entries[0].respawn.as_secs_f64(), &real.entries[1].role), (2.5, &None));
    assert_eq!(real.placement.max_offset, 2.0);
    assert_eq!((game.entries[0].respawn.as_secs(), game.is_real_time, game.max_drop_height), (7200, false, 2.0));
    assert_eq!(codes(&bestiary), [""; 0]);
}

#[test]
fn many_files_load_in_order() {
    let files: Vec<_> =
        (1..=600).map(|n| (format!("Suppression/Z{n}"), format!(r#"{{"SuppressionRadius": {n}}}"#))).collect();
    let bestiary = load(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    assert!((1..=600).all(|n| bestiary.suppressions.get(&format!("z{n}")).unwrap().radius == f64::from(n)));
    assert!(bestiary.suppressions.ids().is_sorted());
}
