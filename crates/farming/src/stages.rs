//! What happens when a plant reaches a stage.

use bevy_ecs::prelude::*;
use glam::IVec3;
use hylith_blocks::is_reserved;
use hylith_content::{Content, Spread, Stage, StageKind, pick_weighted};
use hylith_ecs::{Cancellable, GameEvent, Store};
use hylith_interactions::has_room;
use hylith_play::feedback;
use hylith_voxel::{Block, BlockId, BlockPos, Region, Rotation, occupied_cells};
use hylith_world::{Chunks, SetBlockFlags};

use crate::crop::Plant;
use crate::{Crop, prefabs, rng_at};

/// The flags of an edit that leaves the plant its block entity.
const SAME_PLANT: SetBlockFlags =
    SetBlockFlags::SAME_BLOCK.union(SetBlockFlags::NO_BLOCK_ENTITY).union(SetBlockFlags::NO_PARTICLES);

/// The blocks of a prefab, at their places in the world.
type Blocks = [(BlockPos, Block)];

/// A plant is about to change other cells than its own: a tree grows, or a plant seeds. If a handler cancels, the plant
/// does as when it has no room.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PlantSpread {
    /// Where the plant stands.
    pub from: BlockPos,
    /// A box that has the plant, and all cells that may change.
    pub region: Region,
}

impl GameEvent for PlantSpread {}
impl Cancellable for PlantSpread {}

fn may_spread(world: &mut World, from: BlockPos, cells: impl Iterator<Item = BlockPos>) -> bool {
    let region = cells.fold(Region::new(from, from), |region, cell| region.union(Region::new(cell, cell)));
    region.min() == region.max() || !world.raise(PlantSpread { from, region }).is_cancelled()
}

/// The block that a stage makes of `block`, if it is of a type that names one.
pub(crate) fn block_of(content: &Content, block: BlockId, stage: &Stage) -> Option<BlockId> {
    match &stage.change {
        StageKind::State(state) => content.block_state(block, state),
        StageKind::Block(name) => content.block_id(name),
        _ => None,
    }
}

/// Applies the stage with a number. It tells `false` if there is no room for it, or no pack has what it needs.
pub(crate) fn apply(world: &mut World, content: &Content, plant: &mut Plant, number: usize) -> bool {
    let (stage, pos) = (plant.stages()[number].clone(), plant.pos);
    let Some(block) = world.resource::<Chunks>().block(pos) else { return false };
    let is_applied = match &stage.change {
        StageKind::State(_) | StageKind::Block(_) => block_of(content, block.id, &stage).is_some_and(|new| {
            let bounds = content.block(new).bounds;
            let cells = occupied_cells(bounds.min, bounds.max, block.rotation).map(|cell| pos.offset(cell.offset()));
            has_room(world.resource(), content, pos, new, block.rotation)
                && may_spread(world, pos, cells)
                && world.resource_mut::<Chunks>().set_block_with(pos, new, block.rotation, SAME_PLANT).is_ok()
        }),
        StageKind::Prefab { replaces_tags, .. } => prefab_of(world, pos, &stage).is_some_and(|new| {
            let earlier = number.checked_sub(1).and_then(|earlier| prefab_of(world, pos, &plant.stages()[earlier]));
            grow_prefab(world, content, pos, (&earlier.unwrap_or_default(), &new), replaces_tags)
        }),
        StageKind::Spread(spread) => {
            seed_neighbours(world, content, plant, spread);
            true
        }
        _ => true,
    };
    if is_applied {
        let now = world.resource::<Chunks>().block(pos).unwrap_or_default();
        let has_same_rules = content.block(now.id).rules.farming.as_ref() == Some(&plant.farming);
        let earlier = plant.crop.previous_block_type.take().unwrap_or_else(|| content.block(block.id).name.clone());
        plant.crop.previous_block_type = (!has_same_rules).then_some(earlier);
        feedback::play_sound_at(world, stage.sound.as_deref(), pos.center());
    }
    is_applied
}

/// The blocks of the prefab that a plant has at a stage. Its place picks one, so a tree keeps its kind as it grows.
fn prefab_of(world: &mut World, pos: BlockPos, stage: &Stage) -> Option<Vec<(BlockPos, Block)>> {
    let StageKind::Prefab { prefabs: paths, .. } = &stage.change else { return None };
    let blocks = prefabs::blocks(world, draw(paths, rng_at(pos, 0).f64())?)?;
    Some(blocks.iter().map(|&(offset, block)| (pos.offset(offset), block)).collect())
}

/// Takes away what is left of the earlier stage, and sets the new blocks where nothing solid is in their way.
fn grow_prefab(
    world: &mut World,
    content: &Content,
    origin: BlockPos,
    (earlier, new): (&Blocks, &Blocks),
    replaces_tags: &[String],
) -> bool {
    if earlier
        .iter()
        .chain(new)
        .any(|&(pos, _)| world.resource::<Chunks>().column(pos.chunk()).is_none() || is_reserved(world, pos))
    {
        return false;
    }
    if !may_spread(world, origin, earlier.iter().chain(new).map(|&(pos, _)| pos)) {
        return false;
    }
    let mut chunks = world.resource_mut::<Chunks>();
    for &(pos, block) in earlier {
        if pos != origin && chunks.block(pos) == Some(block) && !chunks.has_block_entity(pos) {
            _ = chunks.set_block_with(pos, BlockId::EMPTY, Rotation::NONE, SetBlockFlags::NO_PARTICLES);
        }
    }
    for &(pos, block) in new {
        let there = chunks.block(pos).unwrap_or_default();
        let kind = content.block(there.id);
        let gives_way = !chunks.has_block_entity(there.filler.origin(pos))
            && (!kind.is_solid() || replaces_tags.iter().any(|tag| kind.has_tag(tag)));
        if (pos == origin || gives_way) && has_room(&chunks, content, pos, block.id, block.rotation) {
            _ = chunks.set_block_with(
                pos,
                block.id,
                block.rotation,
                if pos == origin { SAME_PLANT } else { SetBlockFlags::NO_PARTICLES },
            );
        }
    }
    true
}

/// Plants blocks in the air nearby, on the kind of ground that the parent stands on.
fn seed_neighbours(world: &mut World, content: &Content, plant: &Plant, spread: &Spread) {
    let mut rng = rng_at(plant.pos, plant.crop.generation);
    let id_at = |world: &World, pos| world.resource::<Chunks>().block(pos).map(|block| block.id);
    let ground = id_at(world, plant.pos.offset(IVec3::NEG_Y));
    let count = spread.count[0] + (spread.count[1] - spread.count[0]) * rng.f64();
    for _ in 0..count.round() as usize {
        let reach = -spread.reach..=spread.reach;
        let pos = plant.pos.offset(IVec3::new(rng.i32(reach.clone()), rng.i32(-1..=1), rng.i32(reach)));
        let is_free = id_at(world, pos) == Some(BlockId::EMPTY) && id_at(world, pos.offset(IVec3::NEG_Y)) == ground;
        let block = draw(&spread.blocks, rng.f64()).and_then(|name| content.block_id(name));
        if let Some(block) = block
            && is_free
            && rng.f64() < plant.crop.spread_rate
            && !is_reserved(world, pos)
            && has_room(world.resource(), content, pos, block, Rotation::NONE)
            && may_spread(world, plant.pos, [pos].into_iter())
            && world.resource_mut::<Chunks>().set_block(pos, block, Rotation::NONE).is_ok()
            && let Some(child) = Chunks::block_entity(world, pos)
            && let Some(mut child) = world.get_mut::<Crop>(child)
        {
            // At least a tenth is lost, so that every plant stops spreading in the end.
            child.spread_rate = plant.crop.spread_rate - (spread.decay_percent / 100.0).max(0.1);
        }
    }
}

/// The entry of a weighted list at `share`, from 0 to 1, of the total weight.
fn draw(entries: &[(String, f64)], share: f64) -> Option<&str> {
    pick_weighted(entries, |(_, weight)| *weight, share).map(|(name, _)| &**name)
}
