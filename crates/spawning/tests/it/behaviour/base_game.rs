//! Every role of the base game.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::DVec3;
use hylith_npc::{BehaviourTypes, Body};
use hylith_npc_assets::tree::Class;
use hylith_physics::BlockView;
use hylith_storage::WorldDir;
use hylith_voxel::BlockPos;
use hylith_world::Chunks;
use serde_json::json;

use crate::scene::{Scene, plugins, square};

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(path)
}

fn base_game() -> Scene {
    let config = json!({"Version": 4, "Seed": 1, "WorldGen": {"Type": "Flat"}, "IsSpawningNPC": false});
    Scene::start(plugins().world_config(&config).assets(shared("base-game")), square(-8, 8))
}

#[test]
#[ignore = "needs ../shared"]
fn every_role_compiles_and_nearly_all_that_they_use_runs() {
    let assets = base_game().assets();
    let (mut unusable, mut faults, mut missing) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
    let (mut roles, mut uses) = (0, 0);
    for id in assets.roles.ids() {
        match assets.roles.get(id) {
            Ok(role) => {
                let tree = role.tree();
                roles += 1;
                uses += tree.nodes.iter().filter(|node| node.class != Class::Instruction).count();
                for &node in &tree.plugin_nodes {
                    *missing.entry(tree.nodes[node as usize].label().to_owned()).or_insert(0) += 1;
                }
                for fault in &tree.faults {
                    *faults.entry(fault.clone()).or_insert(0) += 1;
                }
            }
            Err(hylith_npc_assets::Unusable::Template) => {}
            Err(why) => unusable.push(format!("{id}: {why:?}")),
        }
    }
    let share = 1.0 - missing.values().sum::<usize>() as f64 / uses as f64;
    println!(
        "{roles} roles, {uses} uses, {:.3}% run\nmissing: {missing:?}\nfaults: {faults:#?}\nunusable: {unusable:#?}",
        share * 100.0
    );
    assert!(roles > 680 && share >= 0.999 && faults.is_empty());
    let not_run = ["CompleteTask", "Flock", "HasTask", "OpenBarterShop", "StartObjective", "TestProbe"];
    assert_eq!(Vec::from_iter(missing.into_keys()), not_run);
    assert!(unusable.iter().all(|role| role.starts_with("Test_Attributes")));
}

/// Ten minutes pass: the first ten seconds in whole ticks, and the rest in ticks of a second.
#[test]
#[ignore = "needs ../shared"]
fn every_role_runs_for_ten_minutes_beside_a_player_without_a_fault() {
    let mut scene = base_game();
    let assets = scene.assets();
    let mut npcs = Vec::new();
    for (index, role) in assets.roles.iter().enumerate() {
        let [x, z] = [index % 30, index / 30].map(|step| step as f64 * 16.0 - 231.5);
        npcs.push(scene.spawn(&role.name, x, 1.0, z));
        scene.sturdy_visitor(x + 4.0, 1.0, z);
    }
    scene.ticks(300);
    scene.seconds(590);
    assert_eq!(scene.world().resource::<BehaviourTypes>().faults(), [""; 0]);
    let total = npcs.len();
    npcs.retain(|&npc| scene.exists(npc));
    println!("{} of {total} are left", npcs.len());
    assert!(npcs.len() > total / 2 && npcs.iter().all(|&npc| scene.at(npc).y >= 1.0));
}

/// A drop of more than this is a cliff. The roles' `MaxDropHeight` is at most 3.
const CLIFF: f64 = 3.5;

#[test]
#[ignore = "needs ../shared"]
fn on_real_land_no_walker_goes_over_a_cliff_or_stays_stuck() {
    let (builder, source) = (plugins().assets(shared("base-game")), shared("worlds/adventure-2026-01"));
    crate::real::copy(&source, &builder.dir().join("universe/worlds/default"));
    let mut scene = Scene::start(builder, WorldDir::open(&source).unwrap().chunks().positions().unwrap());
    scene.run("spawning disable");
    scene.hold_time(2, "12:00");
    let roles = ["Sheep", "Chicken", "Wolf_Black", "Bear_Grizzly", "Skeleton_Archer_Wander", "Trork_Warrior"];
    let mut npcs = Vec::new();
    for pos in scene.area.clone() {
        let (chunks, stack) = (scene.world().resource::<Chunks>(), pos.block(16, 0, 16));
        let (content, Some(column)) = (chunks.content(), chunks.column(pos)) else { continue };
        let top = BlockPos { y: column.height(stack.x, stack.z).unwrap_or(0), ..stack };
        let feet = top.center() + DVec3::Y / 2.0;
        let is_dry = !BlockView::ticking(chunks, &content).is_wet(feet);
        if is_dry && content.block(column.block_id(top)).name.starts_with("Soil") && npcs.len() < 60 {
            let role = roles[npcs.len() % roles.len()];
            npcs.push((scene.spawn(role, feet.x, feet.y, feet.z), role, feet));
        }
    }
    assert!(npcs.len() >= 18, "{}", npcs.len());
    scene.ticks(30);
    // For each: where it was, the height of its last footing, the ticks for which it has tried in vain to move, and its way.
    let mut records = Vec::from_iter(npcs.iter().map(|&(npc, ..)| (scene.at(npc), scene.at(npc).y, 0, 0.0)));
    for _ in 0..1800 {
        scene.step(3 * hylith_world::TICK);
        for (&(npc, role, _), (before, top, stuck_for, way)) in npcs.iter().zip(&mut records) {
            let Some(body) = scene.world().get::<Body>(npc) else { continue };
            let (tries, at) = (body.is_moving(), scene.at(npc));
            if scene.world().get::<hylith_replication::Motion>(npc).unwrap().0.on_ground {
                assert!(*top - at.y <= CLIFF, "{role} fell from {top} to {at}");
                *top = at.y;
            }
            *stuck_for = if tries && at == *before { *stuck_for + 1 } else { 0 };
            assert!(*stuck_for < 50, "{role} is stuck at {at}");
            *way += at.distance(std::mem::replace(before, at));
        }
    }
    let ways = Vec::from_iter(npcs.iter().zip(&records).map(|((_, role, _), record)| (*role, record.3.round())));
    println!("{ways:?}");
    let roamers = ways.iter().filter(|(role, _)| *role != "Trork_Warrior");
    assert!(roamers.clone().filter(|(_, way)| *way > 5.0).count() * 10 >= roamers.count() * 8, "{ways:?}");
}
