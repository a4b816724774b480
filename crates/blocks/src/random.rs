//! Random ticks.

use bevy_ecs::prelude::*;
use hylith_server::Server;
use hylith_voxel::{CellIndex, Filler};
use hylith_world::{Chunks, Tick, WorldRng, WorldSettings};

use crate::BlockTicks;
use crate::land::stagger;

/// A column gets the hits of this many ticks at once, which spares most of the cost of looking at idle ones.
const BATCH: u64 = 32;
/// The hits by chance on a section in one tick. One more comes from a walk that misses no cell.
const BY_CHANCE: u64 = 3;
/// The walk's stride. Being odd, it reaches each of the 32,768 cells once.
const STRIDE: u64 = 20_253;

pub(crate) fn run(world: &mut World) {
    if !world.resource::<WorldSettings>().switches.is_block_ticking {
        return;
    }
    let (content, tick) = (world.resource::<Server>().content(), world.resource::<Tick>().number);
    let procedure = |id| content.block(id).random_tick_procedure.as_ref();
    let mut rng = world.resource_mut::<WorldRng>().0.fork();
    let (chunks, mut hits) = (world.resource::<Chunks>(), Vec::new());
    for pos in chunks.ticking_columns() {
        let turn = tick + stagger(pos.x, 0, pos.z);
        let Some(column) = turn.is_multiple_of(BATCH).then(|| chunks.column(pos)).flatten() else { continue };
        for (y, section) in (0..).zip(column.sections()) {
            if section.block_counts().any(|(id, _)| procedure(id).is_some()) {
                let walk = (turn..turn + BATCH).map(|step| step.wrapping_mul(STRIDE) as u16);
                let cells = walk.chain((0..BATCH * BY_CHANCE).map(|_| rng.u16(..)));
                let cells = cells.filter_map(|bits| CellIndex::new(bits & 0x7fff));
                let cells = cells.filter(|&cell| procedure(section.block_id(cell)).is_some());
                hits.extend(cells.map(|cell| pos.section(y).block(cell)));
            }
        }
    }
    for pos in hits {
        if let Some(block) = world.resource::<Chunks>().block(pos)
            && block.filler == Filler::NONE
            && !content.block(block.id).is_placeholder
            && let Some(asset) = procedure(block.id)
            && let Some(code) = world.resource::<BlockTicks>().random_procedure(&asset.kind)
        {
            BlockTicks::call(world, &code, asset, (pos, block));
        }
    }
}
