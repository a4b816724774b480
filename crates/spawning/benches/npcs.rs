//! Whole ticks of a world of generated terrain with its creatures, beside the same land without any. They are the
//! starter pack's, or those of the base game that `HYLITH_ASSETS` names. The arguments are the numbers of NPCs,
//! `mixed` to place the base game's roles at random and not in patches, so that they prey on each other everywhere, and
//! `profile` for the costliest systems and components.
#![allow(clippy::print_stdout, clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use cap::Cap;
use glam::DVec3;
use hylith_combat::simulated_player;
use hylith_ecs::{AddReason, RemoveReason, Store, Timings};
use hylith_npc::{Body, Mind, NewNpc, Npc, NpcAssets, NpcPlugin};
use hylith_server::{Booted, ServerBuilder};
use hylith_spawning::{SpawningPlugin, Tallies};
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_world::{Chunks, TICK, Tick, Transform, WorldSettings};
use mimalloc::MiMalloc;
use serde_json::json;

/// The server's own allocator, with a counter.
#[global_allocator]
static ALLOCATOR: Cap<MiMalloc> = Cap::new(MiMalloc, usize::MAX);

const TICKS: usize = 900;
const NPCS_A_COLUMN: f64 = 12.0;
const NPCS_A_PLAYER: usize = 200;
/// How many NPCs attack each stand-in for a player.
const CHASERS: usize = 8;
/// No other hostile NPC of the base game's is placed this near the middle of a player's circle.
const PEACEFUL_RADIUS: f64 = 40.0;
/// The side of a square in which all NPCs have one role, in columns.
const PATCH: i32 = 4;
const STARTER_FIGHTERS: [&str; 4] = ["Brigand", "Brigand", "Moon_Hound", "Brigand_Scout"];
const GAME_FIGHTERS: [&str; 4] = ["Trork_Warrior", "Wolf_Black", "Skeleton_Fighter", "Skeleton_Archer"];

struct Bench {
    booted: Booted,
    area: Vec<ChunkPos>,
    /// Each runs in a circle round its place.
    players: Vec<(Entity, DVec3)>,
    _dir: tempfile::TempDir,
}

fn main() {
    println!(
        "| NPCs | Columns | Moving | With a target | Spawned | Tick without NPCs | Mean tick | 99% | Longest | An NPC | Its heap |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|---|");
    let given: Vec<usize> = std::env::args().filter_map(|word| word.parse().ok()).collect();
    for npcs in if given.is_empty() { vec![5_000, 50_000] } else { given } {
        let mut bench = Bench::new(npcs);
        let bare = mean(&(0..TICKS / 3).map(|_| bench.tick()).collect::<Vec<_>>());
        bench.populate(npcs);
        let (before, mut times, mut samples) = (bench.spawned(), Vec::new(), Vec::new());
        bench.world().init_resource::<Timings>();
        let mut by_system = BTreeMap::<String, f64>::new();
        for tick in 0..TICKS {
            if tick % 30 == 0 {
                samples.push(bench.count());
                bench.hunt(npcs / 500);
            }
            times.push(bench.tick());
            for timing in bench.world().resource::<Timings>().last_tick() {
                *by_system.entry(timing.system.to_string()).or_default() +=
                    timing.took.as_secs_f64() * 1e3 / TICKS as f64;
            }
        }
        let [all, moving, chasing] =
            [0, 1, 2].map(|at| samples.iter().map(|sample| sample[at]).sum::<usize>() / samples.len());
        times.sort_by(f64::total_cmp);
        let (columns, spawned, mean) = (bench.area.len(), bench.spawned() - before, mean(&times));
        let (p99, longest, each) = (times[TICKS * 99 / 100], times[TICKS - 1], (mean - bare) * 1e6 / all as f64);
        let by_component = bench.heap_of_an_npc();
        let heap = by_component.values().sum::<f64>().round();
        println!(
            "| {all} | {columns} | {moving} | {chasing} | {spawned} | {bare:.2} ms | {mean:.2} ms | {p99:.1} ms | {longest:.1} ms | {each:.0} ns | {heap} B |"
        );
        if std::env::args().any(|word| word == "profile") {
            print_largest("Milliseconds", by_system);
            print_largest("Bytes", by_component);
        }
    }
}

fn print_largest(unit: &str, amounts: BTreeMap<String, f64>) {
    let mut amounts = Vec::from_iter(amounts);
    amounts.sort_by(|a, b| b.1.total_cmp(&a.1));
    let largest: Vec<_> = amounts.iter().take(20).map(|(name, amount)| format!("{name} {amount:.2}")).collect();
    println!("{unit}: {}", largest.join(", "));
}

fn mean(times: &[f64]) -> f64 {
    times.iter().sum::<f64>() / times.len() as f64
}

impl Bench {
    /// Every environment is dense, so that the cap decides the number of NPCs.
    fn new(npcs: usize) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let write = |path: &str, json: serde_json::Value| {
            let path = dir.path().join("mods/Dense").join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, json.to_string()).unwrap();
        };
        write("manifest.json", json!({"Group": "Bench", "Name": "Dense", "ServerVersion": "*"}));
        let cap = npcs - npcs / NPCS_A_PLAYER * CHASERS;
        write("Server/GameplayConfigs/Default.json", json!({"Parent": "super", "MaxEnvironmentalNPCSpawns": cap}));
        for name in
            hylith_content::Content::starter().unwrap().environment_names().filter(|name| name.starts_with("Env_"))
        {
            write(
                &format!("Server/Environments/{name}.json"),
                json!({"Parent": "super", "SpawnDensity": 2.0 * NPCS_A_COLUMN}),
            );
        }
        let mut server = ServerBuilder::new(dir.path()).seed(1).plugin(hylith_play::PlayPlugin::default());
        if let Some(assets) = std::env::var_os("HYLITH_ASSETS") {
            server = server.assets(assets);
        }
        let server = server.plugin(hylith_blocks::BlocksPlugin::default()).plugin(NpcPlugin::default());
        let side = (npcs as f64 / NPCS_A_COLUMN).sqrt().round() as i32;
        let area =
            (0..side * side).map(|index| ChunkPos::new(index % side - side / 2, index / side - side / 2)).collect();
        let mut bench = Self {
            booted: server.plugin(SpawningPlugin::default()).boot().unwrap(),
            area,
            players: Vec::new(),
            _dir: dir,
        };
        while bench.area.len() > bench.world().resource::<Chunks>().ticking_columns().len() {
            bench.tick();
            std::thread::sleep(TICK / 4);
        }
        bench.save();
        bench
    }

    fn world(&mut self) -> &mut World {
        self.booted.world_mut("default").unwrap().world_mut()
    }

    fn save(&mut self) {
        let (done, saved) = std::sync::mpsc::channel();
        self.booted.server().save().then(move |_| _ = done.send(()));
        while saved.recv_timeout(TICK).is_err() {
            self.tick();
        }
    }

    fn populate(&mut self, npcs: usize) {
        let (assets, mut rng) = (self.world().resource::<NpcAssets>().clone(), fastrand::Rng::with_seed(1));
        let names = if assets.roles.get(GAME_FIGHTERS[0]).is_ok() { GAME_FIGHTERS } else { STARTER_FIGHTERS };
        let fighters = names.map(|name| assets.roles.get(name).unwrap().clone());
        while self.players.len() < npcs / NPCS_A_PLAYER {
            let middle = rng.choice(&self.area).unwrap().block(16, 0, 16).center();
            let (world, start) = (self.world(), middle + DVec3::X * 10.0);
            let feet = surface(world, start);
            if world
                .resource::<Chunks>()
                .column(ChunkPos::containing(feet))
                .unwrap()
                .fluid(BlockPos::containing(feet))
                .is_empty()
            {
                for (role, step) in fighters.iter().cycle().take(CHASERS).zip(1..) {
                    let behind = surface(world, feet + DVec3::Z * f64::from(step + 1));
                    NewNpc::new(role.clone(), behind).spawn(world, ());
                }
                let stand_in = simulated_player(&world.resource::<Chunks>().content(), 1e6);
                let player = world.add_entity((stand_in, Transform::at(feet)), AddReason::Spawn).unwrap();
                self.players.push((player, middle));
            }
        }
        if names == GAME_FIGHTERS {
            self.scatter(npcs - self.players.len() * CHASERS, &mut rng);
        }
        while names == STARTER_FIGHTERS && self.count()[0] < npcs - npcs / 500 {
            self.activate();
            self.booted.tick(30 * TICK);
        }
        (0..150).for_each(|_| _ = self.tick());
        self.save();
    }

    /// The game's spawn rules do not fill Hylith's terrain, so the air breathers that they list are placed on dry land.
    fn scatter(&mut self, mut count: usize, rng: &mut fastrand::Rng) {
        let assets = self.world().resource::<NpcAssets>().clone();
        let entries = assets.world_spawns.iter().flat_map(|rule| &rule.entries);
        let listed = entries.filter_map(|entry| assets.roles.get(&entry.role).ok());
        let roles = Vec::from_iter(listed.filter(|role| role.breathes_air));
        self.world().resource_mut::<WorldSettings>().switches.is_spawning_npc = false;
        let (is_mixed, mut patches) = (std::env::args().any(|word| word == "mixed"), BTreeMap::new());
        while count > 0 {
            let stack = rng.choice(&self.area).unwrap().block(rng.u8(..32).into(), 0, rng.u8(..32).into());
            let patch = [stack.chunk().x, stack.chunk().z].map(|along| along.div_euclid(PATCH));
            let drawn = *rng.choice(&roles).unwrap();
            let role = if is_mixed { drawn } else { *patches.entry(patch).or_insert(drawn) }.clone();
            let is_near = |&(_, middle): &(Entity, DVec3)| middle.distance(stack.center()) < PEACEFUL_RADIUS;
            if role.tree().attacks_players && self.players.iter().any(is_near) {
                continue;
            }
            let world = self.world();
            let feet = surface(world, stack.center());
            if world.resource::<Chunks>().column(stack.chunk()).unwrap().fluid(BlockPos::containing(feet)).is_empty() {
                NewNpc::new(role, feet).spawn(world, ());
                count -= 1;
            }
        }
    }

    /// Removes some wild NPCs, so that spawning has work to do.
    fn hunt(&mut self, count: usize) {
        let world = self.world();
        let mut query = world.query::<(Entity, &Npc)>();
        let wild = query.iter(world).filter(|(_, npc)| npc.environment.is_some()).map(|(entity, _)| entity);
        for npc in wild.step_by(97).take(count).collect::<Vec<_>>() {
            world.remove_entity(npc, RemoveReason::Remove);
        }
    }

    /// Takes all NPCs apart, and gives for each component the mean of its own size and of what dropping it frees. The
    /// bytes that the columns keep of the saved NPCs count too.
    fn heap_of_an_npc(&mut self) -> BTreeMap<String, f64> {
        self.save();
        let world = self.world();
        let npcs = Vec::from_iter(world.query_filtered::<Entity, With<Mind>>().iter(world));
        let (mut bytes, share) = (BTreeMap::<String, f64>::new(), 1.0 / npcs.len() as f64);
        for npc in npcs {
            let saved = world.save_entity(npc).unwrap().to_vec().unwrap().len();
            *bytes.entry("its column".into()).or_default() += saved as f64 * share;
            let components = world.inspect_entity(npc).unwrap();
            let components = Vec::from_iter(components.map(|(id, info)| (id, info.layout().size())));
            for (id, size) in components {
                let before = ALLOCATOR.allocated();
                world.entity_mut(npc).remove_by_id(id);
                let freed = before.saturating_sub(ALLOCATOR.allocated());
                *bytes.entry(format!("{id:?} of {size}")).or_default() += (size + freed) as f64 * share;
            }
            world.despawn(npc);
        }
        bytes
    }

    /// All NPCs, those that move, and those that fight, flee or watch a target.
    fn count(&mut self) -> [usize; 3] {
        let world = self.world();
        let add = |[all, moving, chasing]: [usize; 3], (body, mind): (&Body, &Mind)| {
            [
                all + 1,
                moving + usize::from(body.is_moving()),
                chasing + usize::from(mind.target("LockedTarget").is_some()),
            ]
        };
        world.query::<(&Body, &Mind)>().iter(world).fold([0; 3], add)
    }

    fn spawned(&mut self) -> u64 {
        self.world().resource::<Tallies>().iter().map(|(.., tally)| tally.spawned).sum()
    }

    fn activate(&mut self) {
        let mut chunks = self.booted.world_mut("default").unwrap().world_mut().resource_mut::<Chunks>();
        self.area.iter().for_each(|&pos| chunks.activate(pos));
    }

    /// Moves the players, and gives the milliseconds of one tick.
    fn tick(&mut self) -> f64 {
        let tick = self.world().resource::<Tick>().number;
        if tick.is_multiple_of(30) {
            self.activate();
        }
        let world = self.booted.world_mut("default").unwrap().world_mut();
        let (sin, cos) = (tick as f64 / 150.0).sin_cos();
        for &(player, middle) in &self.players {
            let feet = surface(world, middle + DVec3::new(cos, 0.0, sin) * 10.0);
            world.get_mut::<Transform>(player).unwrap().position = feet;
        }
        let start = Instant::now();
        self.booted.tick(TICK);
        start.elapsed().div_duration_f64(Duration::from_millis(1))
    }
}

fn surface(world: &World, point: DVec3) -> DVec3 {
    let pos = BlockPos::containing(point);
    let height = world.resource::<Chunks>().column(pos.chunk()).and_then(|column| column.height(pos.x, pos.z));
    point.with_y(f64::from(height.unwrap_or(0) + 1))
}
