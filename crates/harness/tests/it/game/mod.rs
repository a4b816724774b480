//! Playing: items, building and fighting.

mod building;
mod chains;
mod client;
mod combat;
mod command_permissions;
mod conservation;
mod crafting;
mod engine;
mod farming;
mod furniture;
mod gear;
mod inventory;
mod loot;
mod pipeline;
mod real;
mod resting;
mod runaway_packs;
mod stored;
mod surviving;
mod survivor;
mod visitors;
mod walls;

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_blocks::BlocksPlugin;
use hylith_combat::Health;
use hylith_crafting::CraftingPlugin;
use hylith_farming::FarmingPlugin;
use hylith_harness::{Harness, HarnessBuilder, MockPlayer, PlayerId, Profile};
use hylith_items::{Inventory, Item};
use hylith_npc::NpcPlugin;
use hylith_protocol::packets::{
    BlockPosition, BlockRotation, InteractionState, InteractionSyncData, InteractionType, SelectedHitEntity,
    SyncInteractionChain, SyncInteractionChains,
};
use hylith_voxel::BlockPos;
use hylith_world::Entities;
use serde_json::{Value, json};

const HOTBAR: i32 = -1;
const STORAGE: i32 = -2;
const ARMOR: i32 = -3;
const STONE: &str = "Rock_Stone";
const SWORD: &str = "Weapon_Sword_Iron";
/// A cell on the ground, two steps from the spawn point.
const NEAR: BlockPos = BlockPos::new(2, 1, 0);

/// A flat world with Ada in it, in adventure mode. It dereferences to the server.
struct Game {
    server: Harness,
    ada: PlayerId,
}

fn world_with(config: Value) -> HarnessBuilder {
    let spawn = json!({"Id": "Global", "SpawnPoint": {"X": 0.5, "Y": 1, "Z": 0.5}});
    let mut whole = json!({"Version": 4, "Seed": 1, "WorldGen": {"Type": "Flat"}, "SpawnProvider": spawn});
    whole.as_object_mut().unwrap().extend(config.as_object().unwrap().clone());
    let builder = Harness::minimal().world_config(&whole).plugin(BlocksPlugin::default());
    builder.plugin(NpcPlugin::default()).plugin(CraftingPlugin::default()).plugin(FarmingPlugin::default())
}

fn with_mod(builder: HarnessBuilder, files: &[(&str, Value)]) -> HarnessBuilder {
    let builder = builder.file("mods/test/manifest.json", json!({"Group": "Test", "Name": "Test", "Version": "1.0.0"}));
    files.iter().fold(builder, |builder, (path, json)| builder.file(&format!("mods/test/Server/{path}.json"), json))
}

fn player_file(name: &str) -> String {
    format!("universe/players/{}.json", Profile::named(name).uuid)
}

impl Game {
    fn new() -> Self {
        Self::on(world_with(json!({})))
    }

    fn on(builder: HarnessBuilder) -> Self {
        let mut server = builder.start();
        Self { ada: server.join("Ada"), server }
    }

    fn restart(self) -> Self {
        Self::on(self.server.stop().1)
    }

    fn ada(&mut self) -> &mut MockPlayer {
        &mut self.server[self.ada]
    }

    /// Has Ada do something, and lets the answer arrive.
    fn act(&mut self, action: impl FnOnce(&mut MockPlayer)) {
        action(self.ada());
        let ada = self.ada;
        self.tick(1);
        self.tick_until(|server| !server[ada].is_busy());
        self.tick(1);
    }

    /// Runs a console command, and gives its replies as one text.
    fn run(&mut self, line: &str) -> String {
        let replies: Vec<_> = self.console(line).into_iter().map(|reply| reply.text).collect();
        self.tick(2);
        replies.join("\n")
    }

    fn run_all(&mut self, lines: &[&str]) {
        for line in lines.iter() {
            self.run(line);
        }
    }

    fn wait(&mut self, seconds: f64) {
        for _ in 0..(seconds * 10.0).round() as usize {
            self.tick_for(Duration::from_millis(100));
        }
    }

    /// Has Ada's client claim, all at once, that it has swung some times with an empty hand and hit these.
    fn claim_swings(&mut self, count: usize, block: Option<BlockPos>, entity: Option<i32>) {
        let root_interaction = self.server().content().interactions().unarmed().get(InteractionType::Primary).unwrap();
        let record = |operation_counter| InteractionSyncData {
            root_interaction,
            operation_counter,
            block_position: block.map(|BlockPos { x, y, z }| BlockPosition { x, y, z }),
            hit_entities: entity.map(|network_id| vec![SelectedHitEntity { network_id, ..Default::default() }]),
            ..Default::default()
        };
        let (interaction_data, state) = (Some((0..3).map(record).map(Some).collect()), InteractionState::Finished);
        let first =
            SyncInteractionChain { interaction_data, state, ..self.ada().new_chain(InteractionType::Primary, block) };
        let chain = |_| SyncInteractionChain {
            chain_id: self.ada().new_chain(InteractionType::Primary, block).chain_id,
            ..first.clone()
        };
        let updates = (0..count).map(chain).collect();
        self.ada().send(SyncInteractionChains { updates });
    }

    fn place(&mut self, pos: BlockPos) {
        self.act(|ada| ada.place_block(pos, BlockRotation::default()));
    }

    /// The block as Ada's client has it, which must be the server's too.
    #[track_caller]
    fn block(&mut self, pos: BlockPos) -> String {
        let chunks = self.world().resource::<hylith_world::Chunks>();
        let name = chunks.content().block(chunks.block(pos).unwrap().id).name.clone();
        assert_eq!(self.ada().block(pos), Some(&*name));
        name
    }

    fn entity(&mut self, name: &str) -> Entity {
        self.world().resource::<Entities>().by_uuid(Profile::named(name).uuid).unwrap()
    }

    fn inventory(&mut self) -> Mut<'_, Inventory> {
        let ada = self.entity("Ada");
        self.world().get_mut(ada).unwrap()
    }

    fn health(&mut self, name: &str) -> f32 {
        let player = self.entity(name);
        self.world().get::<Health>(player).unwrap().value
    }

    /// The stacks on the ground, sorted.
    fn lying(&mut self) -> Vec<(String, i32)> {
        let world = self.world();
        let mut items: Vec<_> =
            world.query::<&Item>().iter(world).map(|item| (item.id.clone(), item.quantity)).collect();
        items.sort();
        items
    }

    fn walk_to(&mut self, x: f64, z: f64) {
        self.act(|ada| ada.move_to(DVec3::new(x, 1.0, z)));
    }

    fn saved_player(&mut self) -> Value {
        self.run("save");
        serde_json::from_slice(&std::fs::read(self.dir().join(player_file("Ada"))).unwrap()).unwrap()
    }
}

impl Deref for Game {
    type Target = Harness;

    fn deref(&self) -> &Harness {
        &self.server
    }
}

impl DerefMut for Game {
    fn deref_mut(&mut self) -> &mut Harness {
        &mut self.server
    }
}
