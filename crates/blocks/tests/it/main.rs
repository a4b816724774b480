//! Living blocks in a real world, one tick at a time.
#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a failure names its line")]

mod fluids;
mod light;
mod real;
mod real_light;
mod support;
mod ticks;

use hylith_blocks::BlocksPlugin;
use hylith_harness::{Harness, HarnessBuilder};
use hylith_voxel::{BlockPos, ChunkPos, Fluid, Rotation};
use hylith_world::Chunks;
use serde_json::{Value, json};

type Xyz = (i32, i32, i32);

fn at((x, y, z): Xyz) -> BlockPos {
    BlockPos::new(x, y, z)
}

/// One layer of grass at y 0, with further keys in its config.
fn flat(keys: Value) -> HarnessBuilder {
    let spawn = json!({"Id": "Global", "SpawnPoint": {"X": 0.5, "Y": 1, "Z": 0.5}});
    let mut config = json!({"Version": 4, "Seed": 1, "WorldGen": {"Type": "Flat"}, "SpawnProvider": spawn});
    config.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    let config_json = json!({"MaxViewRadius": 2});
    Harness::minimal().file("config.json", config_json).world_config(&config).plugin(BlocksPlugin::default())
}

/// Adds a mod that defines blocks.
fn with_blocks(builder: HarnessBuilder, blocks: Value) -> HarnessBuilder {
    let builder = builder.file("mods/test/manifest.json", json!({"Group": "Test", "Name": "Blocks"}));
    blocks.as_object().unwrap().iter().fold(builder, |builder, (name, block)| {
        builder.file(&format!("mods/test/Server/Item/Items/{name}.json"), json!({"BlockType": block}))
    })
}

/// A server with a player at the spawn point, who keeps the columns there ticking.
struct TestWorld(Harness);

impl TestWorld {
    fn new() -> Self {
        Self::start(flat(json!({})))
    }

    fn start(builder: HarnessBuilder) -> Self {
        let mut server = builder.start();
        server.join("Ada");
        // The four columns at the origin have all their neighbours.
        for n in 0..16 {
            server.world().resource_mut::<Chunks>().hold(ChunkPos::new(n % 4 - 2, n / 4 - 2));
        }
        server.tick(40);
        Self(server)
    }

    fn restart(self) -> Self {
        Self::start(self.0.stop().1)
    }

    fn chunks(&mut self) -> &mut Chunks {
        self.0.world().resource_mut::<Chunks>().into_inner()
    }

    /// Sets a block, which is a placeholder if no pack defines it.
    fn set(&mut self, pos: Xyz, name: &str) {
        self.set_turned(pos, name, Rotation::NONE);
    }

    fn set_turned(&mut self, pos: Xyz, name: &str, rotation: Rotation) {
        let id = self.0.server().content().intern_block(name).unwrap();
        self.chunks().set_block(at(pos), id, rotation).unwrap();
    }

    fn pour(&mut self, pos: Xyz, name: &str) {
        let id = self.0.server().content().intern_fluid(name).unwrap();
        self.chunks().set_fluid(at(pos), Fluid::new(id, 1)).unwrap();
    }

    fn block(&mut self, pos: Xyz) -> String {
        let id = self.chunks().block(at(pos)).unwrap().id;
        self.0.server().content().block(id).name.clone()
    }

    /// The fluid's name and level, as in `Water 7`.
    fn fluid(&mut self, pos: Xyz) -> String {
        let fluid = self.chunks().column(at(pos).chunk()).unwrap().fluid(at(pos));
        format!("{} {}", self.0.server().content().fluid(fluid.id).name, fluid.level)
    }

    fn is_flagged(&mut self, pos: Xyz) -> bool {
        self.chunks().column(at(pos).chunk()).unwrap().section(pos.1 >> 5).is_ticking(at(pos).cell())
    }

    /// Ticks until no cell of the four columns at the origin is flagged.
    fn settle(&mut self) {
        for _ in 0..3000 {
            self.0.tick(1);
            let chunks = self.chunks();
            let columns = [(0, 0), (-1, 0), (0, -1), (-1, -1)].map(|(x, z)| chunks.column(ChunkPos::new(x, z)));
            let mut sections = columns.into_iter().flat_map(|column| column.unwrap().sections());
            if sections.all(|section| section.ticking_cells().next().is_none()) {
                return;
            }
        }
        unreachable!("the land does not come to rest");
    }
}
