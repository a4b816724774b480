//! A flat world with grass at y 60 in `Env_Test`, and a cave from y 20 to 29 in `Env_Deep`.

use std::time::Duration;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_blocks::BlocksPlugin;
use hylith_ecs::{AddReason, RemoveReason, Store};
use hylith_harness::{Harness, HarnessBuilder};
use hylith_npc::{Leaving, NewNpc, Npc, NpcAssets, NpcPlugin};
use hylith_play::SimulatedPlayer;
use hylith_spawning::SpawningPlugin;
use hylith_voxel::{BlockPos, ChunkPos, Fluid, Rotation};
use hylith_world::{Chunks, GameClock, NotSaved, TICK, Transform};
use serde_json::{Value, json};

pub(crate) struct Scene {
    pub(crate) harness: Harness,
    /// The columns that are kept ticking.
    pub(crate) area: Vec<ChunkPos>,
}

pub(crate) fn square(from: i32, to: i32) -> Vec<ChunkPos> {
    (from..=to).flat_map(|x| (from..=to).map(move |z| ChunkPos::new(x, z))).collect()
}

pub(crate) fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// A role that wanders near its home, unless it is given other instructions.
pub(crate) fn role(more: Value) -> Value {
    let wander = json!({"Type": "WanderInCircle", "Radius": 10, "RelativeSpeed": 0.4});
    let base = json!({"Type": "Generic", "Appearance": "Small", "MaxHealth": 20, "NameTranslationKey": "test",
        "SpawnLockTime": 0, "MotionControllerList": [{"Type": "Walk", "MaxWalkSpeed": 5}],
        "Instructions": [{"BodyMotion": wander}]});
    merged(base, more)
}

/// A role that runs after its target in the state `Chase`, and takes a player within `range` for one.
pub(crate) fn chaser(range: f64, more: Value) -> Value {
    let state = |name: &str| json!({"Type": "State", "State": name});
    let seek = json!({"Type": "Seek", "StopDistance": 1, "SlowDownDistance": 2});
    let instructions = json!([
        {"Sensor": state("Idle"), "Instructions": [
            {"Sensor": {"Type": "Player", "Range": range, "LockOnTarget": true}, "Actions": [state("Chase")]},
        ]},
        {"Sensor": state("Chase"), "Instructions": [
            {"Sensor": {"Type": "Target", "Range": 40, "AutoUnlockTarget": true}, "BodyMotion": seek},
            {"Actions": [state("Idle")]},
        ]},
    ]);
    role(merged(json!({"StartState": "Idle", "Instructions": instructions}), more))
}

pub(crate) fn environment(density: f64) -> Value {
    json!({"Parent": "Default", "SpawnDensity": density})
}

fn model(width: f64, height: f64, eye: f64) -> Value {
    let hitbox = json!({"Min": {"X": -width, "Y": 0, "Z": -width}, "Max": {"X": width, "Y": height, "Z": width}});
    json!({"HitBox": hitbox, "EyeHeight": eye, "MinScale": 1, "MaxScale": 1})
}

/// Writes files below the `Server` folder of a mod.
pub(crate) fn pack(builder: HarnessBuilder, name: &str, files: &[(&str, Value)]) -> HarnessBuilder {
    let manifest = json!({"Group": "Test", "Name": name, "Version": "1.0.0", "ServerVersion": "*"});
    let builder = builder.file(&format!("mods/{name}/manifest.json"), manifest);
    files.iter().fold(builder, |builder, (path, json)| builder.file(&format!("mods/{name}/Server/{path}.json"), json))
}

pub(crate) fn plugins() -> HarnessBuilder {
    Harness::minimal().plugin(BlocksPlugin::default()).plugin(NpcPlugin::default()).plugin(SpawningPlugin::default())
}

impl Scene {
    /// `files` go in the mod `Mod`, which comes after the roles `Sheep`, `Guard`, `Wolf`, `Bird` and `Fish`.
    pub(crate) fn new(files: &[(&str, Value)]) -> Self {
        let layers = json!([
            {"From": 0, "To": 20, "BlockType": "Rock_Stone", "Environment": "Env_Deep"},
            {"From": 20, "To": 30, "Environment": "Env_Deep"},
            {"From": 30, "To": 60, "BlockType": "Rock_Stone", "Environment": "Env_Deep"},
            {"From": 60, "To": 61, "BlockType": "Soil_Grass", "Environment": "Env_Test"},
            {"From": 61, "Environment": "Env_Test"},
        ]);
        let spawn = json!({"Id": "Global", "SpawnPoint": {"X": 0.5, "Y": 61, "Z": 0.5}});
        let config = json!({"Version": 4, "Seed": 1, "WorldGen": {"Type": "Flat", "Layers": layers},
            "SpawnProvider": spawn, "IsBlockTicking": false, "DisabledFluidTickers": ["Fluid"]});
        let swims = json!({"Appearance": "Tiny", "BreathesInAir": false, "BreathesInWater": true,
            "MotionControllerList": [{"Type": "Dive"}]});
        let base = [
            ("Environments/Env_Test", environment(0.5)),
            ("Environments/Env_Deep", environment(0.5)),
            ("Models/Small", model(0.3, 0.9, 0.7)),
            ("Models/Tall", model(0.3, 1.85, 1.6)),
            ("Models/Wide", model(0.9, 0.9, 0.7)),
            ("Models/Tiny", model(0.2, 0.5, 0.3)),
            ("NPC/Roles/Sheep", role(json!({}))),
            ("NPC/Roles/Guard", chaser(0.01, json!({"Appearance": "Tall"}))),
            ("NPC/Roles/Wolf", chaser(16.0, json!({}))),
            ("NPC/Roles/Bird", role(json!({"MotionControllerList": [{"Type": "Fly", "MaxHeightOverGround": 8}]}))),
            ("NPC/Roles/Fish", role(swims)),
        ];
        let builder = pack(pack(plugins().world_config(&config).operator("Ada"), "Base", &base), "Mod", files);
        Self::start(builder, square(-1, 1))
    }

    pub(crate) fn start(builder: HarnessBuilder, area: Vec<ChunkPos>) -> Self {
        let mut scene = Self { harness: builder.start(), area };
        scene.ticks(3);
        scene
    }

    /// Stops the server, lets `between` change its folder, and starts it again without players.
    pub(crate) fn restart(self, between: impl FnOnce(HarnessBuilder) -> HarnessBuilder) -> Self {
        let (report, builder) = self.harness.stop();
        assert_eq!(report.failures, [""; 0]);
        Self::start(between(builder), self.area)
    }

    pub(crate) fn world(&mut self) -> &mut World {
        self.harness.world()
    }

    pub(crate) fn assets(&mut self) -> NpcAssets {
        self.world().resource::<NpcAssets>().clone()
    }

    pub(crate) fn step(&mut self, elapsed: Duration) {
        let mut chunks = self.harness.world().resource_mut::<Chunks>();
        self.area.iter().for_each(|&pos| chunks.activate(pos));
        self.harness.tick_for(elapsed);
    }

    pub(crate) fn ticks(&mut self, count: usize) {
        (0..count).for_each(|_| self.step(TICK));
    }

    /// Lets time pass in ticks of a second.
    pub(crate) fn seconds(&mut self, count: usize) {
        (0..count).for_each(|_| self.step(Duration::from_secs(1)));
    }

    /// Stops the clock at a day of January and a time such as `12:00`.
    pub(crate) fn hold_time(&mut self, day: u32, time: &str) {
        let mut clock = self.world().resource_mut::<GameClock>();
        (clock.now, clock.paused) = (format!("0001-01-{day:02}T{time}:00Z").parse().unwrap(), true);
    }

    /// Adds a stand-in for a player in adventure mode.
    pub(crate) fn visitor(&mut self, x: f64, y: f64, z: f64) -> Entity {
        self.world()
            .add_entity((SimulatedPlayer, NotSaved, Transform::at(DVec3::new(x, y, z))), AddReason::Spawn)
            .unwrap()
    }

    /// Adds a stand-in that NPCs can hit, and that outlasts them.
    pub(crate) fn sturdy_visitor(&mut self, x: f64, y: f64, z: f64) -> Entity {
        let parts = (
            hylith_combat::simulated_player(&self.harness.server().content(), 1e6),
            Transform::at(DVec3::new(x, y, z)),
        );
        self.world().add_entity(parts, AddReason::Spawn).unwrap()
    }

    pub(crate) fn spawn(&mut self, role: &str, x: f64, y: f64, z: f64) -> Entity {
        let role = self.assets().roles.get(role).unwrap().clone();
        NewNpc::new(role, DVec3::new(x, y, z)).spawn(self.world(), ()).unwrap()
    }

    pub(crate) fn remove(&mut self, entity: Entity) {
        self.world().remove_entity(entity, RemoveReason::Remove).unwrap();
    }

    pub(crate) fn at(&mut self, entity: Entity) -> DVec3 {
        self.world().get::<Transform>(entity).unwrap().position
    }

    pub(crate) fn put(&mut self, entity: Entity, x: f64, y: f64, z: f64) {
        self.world().get_mut::<Transform>(entity).unwrap().position = DVec3::new(x, y, z);
    }

    pub(crate) fn exists(&mut self, entity: Entity) -> bool {
        self.world().get_entity(entity).is_ok()
    }

    /// The NPCs of a role that are not leaving.
    pub(crate) fn all(&mut self, role: &str) -> Vec<Entity> {
        let world = self.world();
        let mut query = world.query_filtered::<(Entity, &Npc), Without<Leaving>>();
        query.iter(world).filter(|(_, npc)| npc.role == role).map(|(entity, _)| entity).collect()
    }

    pub(crate) fn count(&mut self, role: &str) -> usize {
        self.all(role).len()
    }

    /// Fills a box, corners included, with a block or a fluid.
    pub(crate) fn fill(&mut self, from: [i32; 3], to: [i32; 3], name: &str) {
        let mut chunks = self.world().resource_mut::<Chunks>();
        let content = chunks.content();
        for (x, y) in (from[0]..=to[0]).flat_map(|x| (from[1]..=to[1]).map(move |y| (x, y))) {
            for pos in (from[2]..=to[2]).map(|z| BlockPos::new(x, y, z)) {
                match content.block_id(name) {
                    Some(block) => chunks.set_block(pos, block, Rotation::NONE).unwrap(),
                    None => chunks.set_fluid(pos, Fluid::new(content.fluid_id(name).unwrap(), 1)).unwrap(),
                }
            }
        }
    }

    /// Runs a console command, and gives its answer with a `!` before each error.
    pub(crate) fn run(&mut self, line: &str) -> String {
        let replies = self.harness.console(line).into_iter();
        replies.map(|reply| format!("{}{}\n", if reply.is_error { "!" } else { "" }, reply.text)).collect()
    }
}
