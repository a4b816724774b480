//! Building, on a real server without sockets.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failed test names its line")]

mod commands;
mod limits;
mod prefabs;
mod properties;
mod saving;

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use bevy_ecs::prelude::*;
use hylith_blocks::BlocksPlugin;
use hylith_builder::BuilderPlugin;
use hylith_ecs::Store;
use hylith_harness::{Harness, HarnessBuilder, PlayerId};
use hylith_interactions::InteractionsPlugin;
use hylith_items::{Container, Item, Stack};
use hylith_npc::{Npc, NpcPlugin};
use hylith_voxel::{BlockPos, Column, Region};
use hylith_world::{Chunks, EntityUuid, Transform};
use serde_json::json;

const STONE: &str = "Rock_Stone";
const DOOR: &str = "Furniture_Ancient_Door";
const CHEST: &str = "Furniture_Village_Chest_Small";

/// A flat world with the operator Ada in it. It dereferences to the server.
struct Site {
    server: Harness,
    ada: PlayerId,
}

/// Nothing in it moves by itself.
fn flat(plugin: BuilderPlugin) -> HarnessBuilder {
    let spawn = json!({"Id": "Global", "SpawnPoint": {"X": 0.5, "Y": 1, "Z": 0.5}});
    let config = json!({"Version": 4, "WorldGen": {"Type": "Flat"}, "SpawnProvider": spawn, "IsAllNPCFrozen": true});
    let builder = Harness::minimal()
        .world_config(&config)
        .operator("Ada")
        .plugin(BlocksPlugin::default())
        .plugin(InteractionsPlugin::default());
    builder.plugin(NpcPlugin::default()).plugin(plugin)
}

impl Site {
    fn new() -> Self {
        Self::on(flat(BuilderPlugin::default()))
    }

    fn on(builder: HarnessBuilder) -> Self {
        let mut server = builder.start();
        Self { ada: server.join("Ada"), server }
    }

    /// Runs console commands, parted by `; `, and gives the last one's last reply. No other may fail.
    #[track_caller]
    fn run(&mut self, lines: &str) -> String {
        let mut last = None::<hylith_server::Reply>;
        for line in lines.split("; ") {
            assert!(last.as_ref().is_none_or(|reply| !reply.is_error), "before {line}: {last:?}");
            last = self.console(line).pop();
        }
        self.tick(3);
        last.unwrap().text
    }

    /// The block as Ada's client has it, which must be the server's too.
    #[track_caller]
    fn block(&mut self, [x, y, z]: [i32; 3]) -> String {
        let (pos, chunks) = (BlockPos::new(x, y, z), self.world().resource::<Chunks>());
        let name = chunks.content().block(chunks.block(pos).unwrap().id).name.clone();
        assert_eq!(self.server[self.ada].block(pos), Some(&*name));
        name
    }

    fn column(&mut self, [x, y, z]: [i32; 3]) -> (Column, BlockPos) {
        let pos = BlockPos::new(x, y, z);
        (self.world().resource::<Chunks>().column(pos.chunk()).unwrap().clone(), pos)
    }

    fn count(&mut self, a: [i32; 3], b: [i32; 3], block: &str) -> usize {
        let (chunks, region) = (self.world().resource::<Chunks>(), Region::new(a, b));
        let id = chunks.content().block_id(block).unwrap();
        let counts = region.columns().flat_map(|pos| chunks.block_counts(pos).unwrap());
        counts.filter(|&(other, _)| other == id).map(|(_, count)| count).sum()
    }

    fn stock(&mut self, [x, y, z]: [i32; 3], quantity: i32) {
        self.run(&format!("setblock {x} {y} {z} {CHEST}"));
        let stack = Stack::new(self.server().content().item(STONE).unwrap(), quantity);
        let chest = Chunks::block_entity(self.world(), BlockPos::new(x, y, z)).unwrap();
        self.world().get_mut::<Container>(chest).unwrap().replace(0, Some(stack));
    }

    /// How many items each chest holds. None may lie on the ground.
    #[track_caller]
    fn chests(&mut self) -> BTreeMap<[i32; 3], i32> {
        let world = self.world();
        assert_eq!(world.query::<&Item>().iter(world).count(), 0);
        let mut chests = world.query::<(&hylith_world::BlockEntity, &Container)>();
        let held = |chest: &Container| chest.iter().map(|(_, stack)| stack.quantity).sum();
        chests.iter(world).map(|(block, chest)| ([block.pos.x, block.pos.y, block.pos.z], held(chest))).collect()
    }

    /// Where each NPC is, and its saved form.
    fn npcs(&mut self) -> BTreeMap<uuid::Uuid, ([f64; 3], bson::Document)> {
        let world = self.world();
        let mut all = world.query_filtered::<(Entity, &EntityUuid, &Transform), With<Npc>>();
        let all: Vec<_> = all.iter(world).map(|(entity, uuid, at)| (entity, uuid.0, at.position.into())).collect();
        all.into_iter().map(|(entity, uuid, at)| (uuid, (at, world.save_entity(entity).unwrap()))).collect()
    }
}

impl Deref for Site {
    type Target = Harness;

    fn deref(&self) -> &Harness {
        &self.server
    }
}

impl DerefMut for Site {
    fn deref_mut(&mut self) -> &mut Harness {
        &mut self.server
    }
}
