//! What fights, crops and furnaces add to a tick, each beside the same world at rest.
//!
//! `cargo bench -p hylith-harness --bench survival [fight] [farm]`. The time is that of the world's systems, which
//! includes encoding what the players are sent, and leaves out the mock clients' own work. The harness has no threads, so
//! its ticks also write the saves, which a real server does on the disk's thread. Most of that is shown apart.

#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a benchmark prints its figures, and stops at a fault")]

use std::sync::Mutex;
use std::time::{Duration, Instant};

use bevy_ecs::world::World;
use glam::DVec3;
use hylith_bot::Click;
use hylith_combat::{Health, Living};
use hylith_crafting::Processor;
use hylith_ecs::Timings;
use hylith_farming::Crop;
use hylith_harness::{Harness, PlayerId, Profile};
use hylith_interactions::ChainCounts;
use hylith_protocol::packets::InteractionType;
use hylith_server::{Plugin, ServerScope, WorldScope};
use hylith_voxel::{BlockPos, Rotation};
use hylith_world::{Chunks, Entities, SaveStage, Transform};
use serde_json::json;

/// The server's own allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PLAYERS: usize = 500;
/// How many players see each other.
const GROUP: usize = 10;
const CROPS: i32 = 10_000;
const FURNACES: i32 = 1000;

/// When the current save began to write its players and files, and how long all saves have taken for that.
static WRITING: Mutex<(Option<Instant>, Duration)> = Mutex::new((None, Duration::ZERO));

/// Keeps [`WRITING`] up to date. Columns are compressed before a plugin's job runs, so that is not counted.
struct WriteTimer;

impl Plugin for WriteTimer {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.on_save(SaveStage::Finished, |_| {
            let (began, total) = &mut *WRITING.lock().unwrap();
            *total += began.take().map_or(Duration::ZERO, |began| began.elapsed());
            Vec::new()
        });
    }

    fn build_world(&self, world: &mut WorldScope<'_>) {
        world.on_save(|_| {
            Box::new(|| {
                WRITING.lock().unwrap().0 = Some(Instant::now());
                Vec::new()
            })
        });
    }
}

fn main() {
    let rows: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, row) in [("fight", fight as fn()), ("farm", farm)] {
        if rows.is_empty() || rows.iter().any(|own| own == name) {
            row();
        }
    }
}

fn start() -> Harness {
    let config = json!({"Version": 4, "WorldGen": {"Type": "Flat"}, "IsPvpEnabled": true, "IsSpawningNPC": false});
    Harness::builder()
        .world_config(&config)
        .file("config.json", json!({"MaxPlayers": PLAYERS}))
        .plugin(WriteTimer)
        .start()
}

/// Runs some ticks, with `before` ahead of each, and prints what they took and the costliest systems.
fn measure(name: &str, server: &mut Harness, ticks: usize, mut before: impl FnMut(&mut Harness)) {
    server.world().init_resource::<Timings>();
    WRITING.lock().unwrap().1 = Duration::ZERO;
    let (mut times, mut by_system) = (Vec::new(), std::collections::BTreeMap::<String, f64>::new());
    for _ in 0..ticks {
        before(server);
        server.tick(1);
        let systems = server.world().resource::<Timings>().last_tick();
        times.push(systems.iter().map(|system| system.took.as_secs_f64() * 1e3).sum::<f64>());
        for system in systems {
            *by_system.entry(system.system.to_string()).or_default() += system.took.as_secs_f64() * 1e3 / ticks as f64;
        }
    }
    times.sort_by(f64::total_cmp);
    let mut by_system = Vec::from_iter(by_system);
    by_system.sort_by(|a, b| b.1.total_cmp(&a.1));
    let costliest: Vec<_> = by_system.iter().take(12).map(|(name, time)| format!("{name} {time:.2}")).collect();
    let (mean, p99) = (times.iter().sum::<f64>() / ticks as f64, times[ticks * 99 / 100]);
    let writing = WRITING.lock().unwrap().1.as_secs_f64() * 1e3 / ticks as f64;
    println!(
        "{name:<34} mean {:5.2} ms, and {writing:4.2} for writing saves; 99% of both under {p99:5.2} ms",
        mean - writing
    );
    println!("    {}", costliest.join(", "));
}

/// In each pair, one swings a sword and the other shoots a bow.
fn fight() {
    let mut server = start();
    let mut players: Vec<PlayerId> = Vec::new();
    for number in 0..PLAYERS {
        let name = format!("Player{number}");
        let player = server.join(&name);
        let entity = server.world().resource::<Entities>().by_uuid(Profile::named(&name).uuid).unwrap();
        let place = DVec3::new((number / GROUP * 256 + number % 2 * 3) as f64, 1.0, (number % GROUP / 2 * 4) as f64);
        hylith_play::teleport(server.world(), entity, Transform::at(place));
        server.console(&format!("give {name} {}", ["Weapon_Sword_Iron", "Weapon_Shortbow_Crude"][number % 2]));
        server.console(&format!("give {name} Weapon_Arrow_Crude 100"));
        players.push(player);
        for &player in &players {
            server[player].forget();
        }
    }
    server.tick(90);
    let step = |server: &mut Harness, is_fighting: bool| {
        heal(server.world());
        for (number, &player) in players.iter().enumerate() {
            let target = server[players[number ^ 1]].network_id().unwrap();
            server[player].forget();
            if is_fighting && !server[player].is_clicking() {
                server[player].click(Click::new(InteractionType::Primary).on_entity(target).held_for(0.5));
            }
        }
    };
    measure("500 players at rest", &mut server, 300, |server| step(server, false));
    measure("500 players swinging and shooting", &mut server, 600, |server| step(server, true));
    println!("{:?}", server.world().resource::<ChainCounts>());
}

fn heal(world: &mut World) {
    for (mut health, _) in
        world.query::<(&mut Health, &Living)>().iter_mut(world).filter(|(health, _)| health.value < 50.0)
    {
        health.value = health.max;
    }
}

fn farm() {
    let mut server = start();
    // The player's view keeps the field ticking.
    let mut profile = Profile::named("Farmer");
    profile.view_radius = 6;
    let farmer = server.connect(profile, [127, 0, 0, 1].into()).unwrap();
    server.tick(300);
    measure("no crops or furnaces", &mut server, 900, |server| server[farmer].forget());

    let content = server.server().content();
    let set = |world: &mut World, pos, block| {
        world.resource_mut::<Chunks>().set_block(pos, content.block_id(block).unwrap(), Rotation::NONE).unwrap();
    };
    for number in 0..CROPS {
        set(server.world(), BlockPos::new(number % 100, 0, number / 100), "Soil_Dirt_Tilled");
        set(server.world(), BlockPos::new(number % 100, 1, number / 100), "Plant_Crop_Wheat_Block");
    }
    let slots = |id| json!({"Id": "Simple", "Capacity": 1, "Items": {"0": {"Id": id, "Quantity": 100}}});
    let burning =
        json!({"FuelContainer": slots("Wood_Oak_Trunk"), "InputContainer": slots("Ore_Iron_Stone"), "Active": true});
    let holder = hylith_storage::json_to_bson(&json!({"Components": {"ProcessingBenchBlock": burning}}));
    for pos in (0..FURNACES).map(|number| BlockPos::new(number % 100, 1, 102 + number / 100)) {
        set(server.world(), pos, "Bench_Furnace");
        Chunks::load_block_entity(server.world(), pos, holder.as_document().unwrap().clone()).unwrap();
    }
    server.tick(90);
    measure("10,000 crops and 1,000 furnaces", &mut server, 900, |server| server[farmer].forget());
    let world = server.world();
    let burning = world.query::<&Processor>().iter(world).filter(|furnace| furnace.is_active).count();
    println!("{} crops are still growing, and {burning} furnaces burning", world.query::<&Crop>().iter(world).count());
}
