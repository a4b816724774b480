use glam::DVec3;
use hylith_npc::FlockMember;
use hylith_spawning::{Rejection, Tallies, add_suppressor, populations};
use hylith_voxel::ChunkPos;
use hylith_world::Chunks;
use serde_json::{Value, json};

use crate::scene::{Scene, environment, merged, role, square};

/// The days of January whose evening has the full and the new moon.
const FULL: u32 = 1;
const NEW: u32 = 5;

pub(crate) fn wild(role: &str, weight: f64, more: Value) -> Value {
    merged(json!({"Environments": ["Env_Test"], "NPCs": [{"Id": role, "Weight": weight}]}), more)
}

fn populated(files: &[(&str, Value)], side: i32) -> Scene {
    let mut scene = Scene::new(files);
    scene.area = square(0, side - 1);
    scene.hold_time(FULL, "22:00");
    // The columns of the start must cool, which is counted in ticks.
    scene.ticks(250);
    scene.visitor(0.5, 61.0, 0.5);
    scene
}

fn shares(scene: &mut Scene) -> Vec<f64> {
    let all = populations(scene.world()).into_iter().find(|all| all.environment == "Env_Test").unwrap();
    all.roles.iter().map(|role| (role.expected * 100.0).round() / 100.0).collect()
}

fn moonlit(side: i32) -> Scene {
    let moon = json!({"MoonPhaseWeightModifiers": [0, 0, 0.5, 1, 2], "DayTimeRange": [20, 6]});
    let files = [
        ("NPC/Spawn/World/A", wild("Sheep", 20.0, json!({}))),
        ("NPC/Spawn/World/B", wild("Guard", 10.0, json!({}))),
        ("NPC/Spawn/World/C", wild("Wolf", 10.0, moon)),
    ];
    populated(&files, side)
}

#[test]
fn worked_example_4_no_wolves_at_full_moon_and_double_weight_at_new_moon() {
    let mut scene = moonlit(10);
    scene.seconds(20);
    assert_eq!(shares(&mut scene), [33.33, 16.67, 0.0]);
    let counts = ["Sheep", "Guard", "Wolf"].map(|role| scene.count(role));
    assert!([[33, 17, 0], [34, 16, 0]].contains(&counts), "{counts:?}");
    scene.hold_time(3, "22:00");
    assert_eq!(shares(&mut scene), [28.57, 14.29, 7.14]);
    scene.hold_time(NEW, "22:00");
    assert_eq!(shares(&mut scene), [20.0, 10.0, 20.0]);
    scene.run("spawning populate");
    scene.hold_time(NEW, "22:00");
    scene.seconds(20);
    assert_eq!(["Sheep", "Guard", "Wolf"].map(|role| scene.count(role)), [20, 10, 20]);
}

#[test]
fn worked_example_5_overpopulation() {
    let mut scene = moonlit(10);
    scene.seconds(20);
    assert!(scene.count("Sheep") >= 33);
    scene.hold_time(NEW, "22:00");
    scene.seconds(100);
    assert_eq!(scene.count("Sheep"), 29);
    assert!(scene.count("Wolf") > 4);
    scene.hold_time(FULL, "22:00");
    scene.seconds(100);
    assert_eq!(scene.count("Wolf"), 4);
}

#[test]
fn worked_example_6_a_flock_is_cut_to_the_shortfall() {
    // With a share of 7.14, a first flock of 3 or 4 leaves room for a second, one of 5 for exactly 3, and 6 for none.
    let herds =
        json!({"Environments": ["Env_Test"], "NPCs": [{"Id": "Sheep", "Weight": 1, "Flock": {"Size": [3, 5]}}]});
    let mut scene = populated(&[("NPC/Spawn/World/A", herds), ("Environments/Env_Test", environment(7.14 / 4.0))], 2);
    let mut totals = std::collections::BTreeSet::new();
    for _ in 0..60 {
        scene.run("spawning populate");
        scene.seconds(4);
        totals.insert(scene.count("Sheep"));
        assert!(scene.all("Sheep").into_iter().all(|npc| scene.world().get::<FlockMember>(npc).is_some()));
    }
    assert_eq!(Vec::from_iter(totals), [6, 7, 8]);
}

#[test]
fn worked_examples_1_to_3_on_a_running_clock() {
    let mut scene = Scene::new(&[]);
    let mut at = |day, time| {
        scene.hold_time(day, time);
        *scene.world().resource::<hylith_world::GameClock>()
    };
    assert_eq!(
        [(1, "11:00"), (1, "12:00"), (3, "03:00"), (6, "13:00")].map(|(day, time)| at(day, time).moon_phase()),
        [4, 0, 1, 0]
    );
    let sun =
        |clock: hylith_world::GameClock| hylith_npc_assets::LightType::Sunlight.level([15, 0, 0, 0], clock.sunlight());
    assert_eq!(["00:00", "06:00", "12:00", "16:00", "18:00"].map(|time| sun(at(1, time))), [0, 7, 15, 6, 0]);

    let night = json!({"DayTimeRange": [20, 6], "Despawn": {"DayTimeRange": [8, 16]}});
    let mut scene = populated(&[("NPC/Spawn/World/A", wild("Wolf", 1.0, night))], 2);
    let wolves = ["20:30", "21:00", "05:00", "12:00", "05:00", "03:00"].map(|time| {
        scene.hold_time(2, time);
        scene.seconds(40);
        scene.count("Wolf")
    });
    assert_eq!(wolves, [0, 2, 2, 0, 0, 2]);
}

#[test]
fn light_ground_and_fluid_decide_where_wildlife_appears() {
    let anywhere =
        |entry: Value, more: Value| merged(json!({"Environments": ["Env_Test", "Env_Deep"], "NPCs": [entry]}), more);
    let mut scene = Scene::new(&[
        ("Item/Block/Sets/Sandy", json!({"IncludeBlockTypes": ["Soil_Sand"]})),
        ("Environments/Env_Test", environment(3.0)),
        ("Environments/Env_Deep", environment(3.0)),
        (
            "NPC/Spawn/World/Dark",
            anywhere(json!({"Id": "Bird", "Weight": 1}), json!({"LightRanges": {"SkyLight": [0, 10]}})),
        ),
        (
            "NPC/Spawn/World/Red",
            anywhere(json!({"Id": "Guard", "Weight": 1}), json!({"LightRanges": {"RedLight": [30, 100]}})),
        ),
        ("NPC/Spawn/World/Sand", anywhere(json!({"Id": "Sheep", "Weight": 1, "SpawnBlockSet": "Sandy"}), json!({}))),
        ("NPC/Spawn/World/Pond", anywhere(json!({"Id": "Fish", "Weight": 1, "SpawnFluidTag": "Water"}), json!({}))),
        (
            "NPC/Spawn/World/Hot",
            anywhere(
                json!({"Id": "Wolf", "Weight": 1, "SpawnFluidTag": "Lava", "MovementModes": {"Wade": 1}}),
                json!({}),
            ),
        ),
    ]);
    hylith_world::update_config(scene.world(), |config| {
        let mut switches = config.switches();
        switches.is_all_npc_frozen = true;
        config.set_switches(switches);
    });
    scene.fill([4, 60, 4], [7, 60, 7], "Soil_Sand");
    scene.fill([20, 61, 20], [23, 64, 23], "Water");
    scene.fill([12, 20, 12], [12, 20, 12], "Rock_Crystal_Red_Large");
    scene.area = square(-2, 2);
    scene.ticks(20);
    scene.visitor(-20.0, 61.0, -20.0);
    scene.seconds(200);
    let mut all_within = |role, min: [f64; 3], max: [f64; 3]| {
        let places: Vec<_> = scene.all(role).into_iter().map(|npc| scene.at(npc)).collect();
        assert!(
            !places.is_empty() && places.iter().all(|at| at.cmpge(min.into()).all() && at.cmple(max.into()).all()),
            "{role}: {places:?}"
        );
    };
    all_within("Bird", [-64.0, 22.0, -64.0], [96.0, 23.0, 96.0]);
    all_within("Guard", [0.0, 20.0, 0.0], [25.0, 21.0, 25.0]);
    all_within("Sheep", [4.0, 61.0, 4.0], [8.0, 61.0, 8.0]);
    all_within("Fish", [20.0, 63.0, 20.0], [24.0, 63.0, 24.0]);
    assert_eq!(scene.count("Wolf"), 0);
    let tallies = scene.world().resource::<Tallies>();
    let has = |rule, why| tallies.iter().any(|(_, id, _, tally)| id == rule && tally.rejections.contains_key(&why));
    assert!(
        has("Dark", Rejection::OutsideLightRange)
            && has("Sand", Rejection::InvalidSpawnBlock)
            && has("Pond", Rejection::NoPosition)
    );
}

#[test]
fn wildlife_spawns_in_a_cave_beneath_a_suppressor_and_other_groups_spawn_beside_it() {
    let everywhere = json!({"Environments": ["Env_Test", "Env_Deep"], "NPCs": [{"Id": "Guard", "Weight": 1}, {"Id": "Sheep", "Weight": 1}]});
    let mut scene = Scene::new(&[
        ("NPC/Spawn/World/A", everywhere),
        ("NPC/Groups/Armed", json!({"IncludeRoles": ["Gua*"]})),
        ("NPC/Spawn/Suppression/Peace", json!({"SuppressionRadius": 20, "SuppressedGroups": ["Armed"]})),
    ]);
    let peace = scene.assets().suppressions.get("Peace").unwrap().clone();
    let suppressor = add_suppressor(scene.world(), &peace, DVec3::new(16.0, 62.0, 16.0)).unwrap();
    scene.visitor(0.5, 61.0, 0.5);
    scene.seconds(60);
    let above = |scene: &mut Scene, role| {
        let heights: Vec<_> = scene.all(role).into_iter().map(|npc| scene.at(npc).y).collect();
        [61.0, 20.0].map(|y| heights.contains(&y))
    };
    assert_eq!([above(&mut scene, "Guard"), above(&mut scene, "Sheep")], [[false, true], [true, true]]);
    scene.remove(suppressor);
    scene.seconds(60);
    assert_eq!(above(&mut scene, "Guard"), [true, true]);
}

#[test]
fn nothing_spawns_without_a_player_or_beyond_the_cap_and_a_tick_has_a_budget() {
    let mut scene = Scene::new(&[
        ("NPC/Spawn/World/A", wild("Sheep", 1.0, json!({}))),
        ("Environments/Env_Test", environment(20.0)),
        ("GameplayConfigs/Default", json!({"Parent": "super", "MaxEnvironmentalNPCSpawns": 30})),
    ]);
    scene.area = square(-3, 3);
    scene.seconds(10);
    assert_eq!(scene.count("Sheep"), 0);
    scene.visitor(0.5, 61.0, 0.5);
    scene.ticks(1);
    assert_eq!(scene.count("Sheep"), 20);
    scene.seconds(10);
    assert_eq!(scene.count("Sheep"), 30);
}

#[test]
fn a_chunk_where_no_role_can_ever_fit_leaves_the_population() {
    let mut scene = populated(
        &[("NPC/Spawn/World/A", wild("Fish", 1.0, json!({}))), ("Environments/Env_Test", environment(2.0))],
        2,
    );
    scene.fill([4, 61, 4], [12, 64, 12], "Water");
    scene.seconds(120);
    let all = populations(scene.world()).into_iter().find(|all| all.environment == "Env_Test").unwrap();
    assert_eq!((all.segments, all.expected), (1024, 2.0));
}

#[test]
fn counts_are_saved_with_chunks_and_a_restart_doubles_nothing() {
    let mixed = role(json!({"FlockSpawnTypes": ["Sheep"]}));
    let herds = json!({"Environments": ["Env_Test"], "NPCs": [{"Id": "Ram", "Weight": 1, "Flock": {"Size": [2, 2]}}]});
    let mut scene = populated(&[("NPC/Roles/Ram", mixed), ("NPC/Spawn/World/A", herds)], 4);
    let booked = |scene: &mut Scene| {
        let count = |pos: ChunkPos| {
            let column = scene.world().resource::<Chunks>().entity(pos).unwrap();
            let saved = hylith_ecs::Store::save_entity(scene.world(), column).unwrap();
            let counts = saved.get_document("Components").unwrap().get_document("ChunkSpawnedNPCData").ok();
            counts.map_or(0.0, |counts| {
                counts.get_document("EnvironmentSpawnCounts").unwrap().get_f64("Env_Test").unwrap()
            })
        };
        square(0, 3).into_iter().map(count).collect::<Vec<_>>()
    };
    scene.seconds(10);
    assert_eq!((scene.count("Ram"), scene.count("Sheep"), booked(&mut scene)), (4, 4, vec![0.5; 16]));
    let mut scene = scene.restart(|same| same);
    scene.visitor(0.5, 61.0, 0.5);
    scene.seconds(60);
    assert_eq!((scene.count("Ram"), scene.count("Sheep"), booked(&mut scene)), (4, 4, vec![0.5; 16]));
    let sheep = scene.all("Sheep")[0];
    assert!(scene.world().get::<FlockMember>(sheep).is_some());
    scene.remove(sheep);
    assert_eq!(booked(&mut scene).iter().sum::<f64>(), 7.0);
}

#[test]
fn the_starter_packs_creatures_stay_out_of_a_world_that_the_game_made() {
    use crate::scene::{pack, plugins, square};

    let layers = json!([
        {"From": 0, "To": 61, "BlockType": "Soil_Grass", "Environment": "Env_Zone1_Plains"},
        {"From": 61, "Environment": "Env_Zone1_Plains"},
    ]);
    let mut config = json!({"Version": 4, "Seed": 1, "WorldGen": {"Type": "Flat", "Layers": layers}});
    let npcs = |scene: &mut Scene| {
        scene.hold_time(1, "12:00");
        scene.visitor(0.5, 61.0, 0.5);
        scene.seconds(60);
        let world = scene.world();
        world.query::<&hylith_npc::Npc>().iter(world).count()
    };
    assert!(npcs(&mut Scene::start(plugins().world_config(&config), square(-3, 3))) > 0);

    let run_by_the_game =
        plugins().world_config(&config).file("universe/worlds/default/resources/BlockCounter.json", "{}");
    let mut scene = Scene::start(run_by_the_game, square(-3, 3));
    assert_eq!(npcs(&mut scene), 0);

    // The rules of mods still count, also after a reload.
    config["WorldGen"] = json!({"Type": "Hytale"});
    let rule = json!({"Environments": ["Env_Zone1_Shores"], "NPCs": [{"Id": "Frost_Yak", "Weight": 1}]});
    let mut scene =
        scene.restart(|builder| pack(builder.world_config(&config), "Mod", &[("NPC/Spawn/World/Own", rule.clone())]));
    let file = scene.harness.dir().join("mods/Mod/Server/NPC/Spawn/World/Own.json");
    std::fs::rename(&file, file.with_file_name("Renamed.json")).unwrap();
    scene.harness.server().reload();
    scene.ticks(2);
    let assets = scene.assets();
    assert_eq!(Vec::from_iter(assets.world_spawns.ids()), ["Renamed"]);
    assert_eq!(assets.beacons.ids().count() + assets.markers.ids().count(), 0);
}
