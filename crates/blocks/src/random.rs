//! Random ticks, by which grass spreads and plants grow: in each tick, a few cells of each section are hit.

use bevy_ecs::prelude::*;
use hylith_server::Server;
use hylith_voxel::{CellIndex, Filler};
use hylith_world::{Chunks, Tick, WorldRng, WorldSettings};

use crate::BlockTicks;
use crate::cells::stagger;

/// A column gets the hits of this many ticks at once, since fetching its cells from memory costs more than hitting them.
/// A column ticks for at least 7.5 seconds, so each gets at least one batch.
const BATCH_TICKS: u64 = 128;
/// The cells of a section that are picked at random in one tick. One more is picked in a fixed order, so that no cell
/// is missed for long.
const RANDOM_HITS_PER_TICK: u64 = 3;
/// The step of that fixed order. Being odd, it reaches each of the 32,768 cells once.
const STRIDE: u64 = 20_253;

pub(crate) fn run(world: &mut World) {
    if !world.resource::<WorldSettings>().switches.is_block_ticking {
        return;
    }
    let (content, tick) = (world.resource::<Server>().content(), world.resource::<Tick>().number);
    let procedure = |id| content.block(id).random_tick_procedure.as_ref();
    let mut rng = world.resource_mut::<WorldRng>().0.fork();
    let (chunks, mut hits) = (world.resource::<Chunks>(), Vec::new());
    let mut ticking_blocks = Vec::new();
    for pos in chunks.ticking_columns() {
        let turn = tick + stagger(pos.x, 0, pos.z);
        if !turn.is_multiple_of(BATCH_TICKS) {
            continue;
        }
        let Some(column) = chunks.column(pos) else { continue };
        for (y, section) in (0..).zip(column.sections()) {
            ticking_blocks.clear();
            ticking_blocks.extend(section.block_counts().map(|(id, _)| id).filter(|&id| procedure(id).is_some()));
            if !ticking_blocks.is_empty() {
                let walk = (turn..turn + BATCH_TICKS).map(|step| step.wrapping_mul(STRIDE) as u16);
                let cells = walk.chain((0..BATCH_TICKS * RANDOM_HITS_PER_TICK).map(|_| rng.u16(..)));
                let cells = cells.filter_map(|bits| CellIndex::new(bits & 0x7fff));
                let cells = cells.filter(|&cell| ticking_blocks.contains(&section.block_id(cell)));
                hits.extend(cells.map(|cell| pos.section(y).block(cell)));
            }
        }
    }
    for pos in hits {
        if let Some(block) = world.resource::<Chunks>().block(pos)
            && block.filler == Filler::NONE
            && !content.block(block.id).is_placeholder
            && let Some(asset) = procedure(block.id)
            && let Some(callback) = world.resource::<BlockTicks>().random_procedure(&asset.kind)
        {
            BlockTicks::call(world, &callback, asset, (pos, block));
        }
    }
}
