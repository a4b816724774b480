//! Loot chests, and the blocks that turn into one when their column first ticks.

use std::hash::BuildHasher;

use bevy_ecs::prelude::*;
use hylith_content::{Content, DropList, pick_weighted};
use hylith_protocol::packets::GameMode;
use hylith_server::Server;
use hylith_voxel::{BlockPos, occupied_cells};
use hylith_world::{BlockEntity, Chunks, SetBlockFlags, WorldSettings};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::{Container, chest_at, roll_loot};

/// On a chest that is yet to be filled from the drop list with this id. It is saved with the chest.
#[derive(Component, Clone, Debug)]
pub(crate) struct UnrolledLoot(pub(crate) String);

/// On a block that the generator has left in the place of a chest or the like.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct BlockSpawner {
    #[serde(rename = "BlockSpawnerId", default, skip_serializing_if = "Option::is_none")]
    id: Option<String>,
}

type NewSpawners = QueryState<(&'static BlockEntity, &'static BlockSpawner), Added<BlockSpawner>>;
type NewChests = QueryState<(Entity, &'static BlockEntity, &'static UnrolledLoot), Added<UnrolledLoot>>;

/// Neither happens in a creative world, where builders set such blocks up for later.
pub(crate) fn run(world: &mut World, spawners: &mut NewSpawners, chests: &mut NewChests) {
    let settings = world.resource::<WorldSettings>();
    if settings.game_mode == Some(GameMode::Creative) {
        return;
    }
    let content = world.resource::<Server>().content();
    let mut unrolled: Vec<_> =
        chests.iter(world).map(|(chest, block, loot)| (chest, block.pos, loot.0.clone())).collect();
    if settings.switches.is_block_spawners_enabled {
        let new = spawners.iter(world).filter_map(|(block, spawner)| Some((block.pos, spawner.id.clone()?)));
        for (pos, id) in new.collect::<Vec<_>>() {
            unrolled.extend(replace_spawner(world, &content, pos, &id).map(|(chest, list)| (chest, pos, list)));
        }
    }
    for (chest, pos, list) in unrolled {
        fill(world, &content, chest, pos, &list);
    }
}

/// Sets the block that a spawner stands for. If that is a loot chest, it gives the chest and its drop list. A spawner
/// whose asset or block no pack has stays as it is.
fn replace_spawner(world: &mut World, content: &Content, pos: BlockPos, id: &str) -> Option<(Entity, String)> {
    let entries = content.block_spawner(id)?;
    let entry = pick_weighted(entries, |entry| entry.weight, rng_at(world, pos).f64())?;
    let block = content.block_id(&entry.block).filter(|&block| !content.block(block).is_placeholder)?;

    let mut chunks = world.resource_mut::<Chunks>();
    let (rotation, bounds) = (chunks.block(pos)?.rotation, content.block(block).bounds);
    let mut covered = occupied_cells(bounds.min, bounds.max, rotation).map(|filler| pos.offset(filler.offset()));
    if covered.any(|cell| cell != pos && chunks.has_block_entity(cell)) {
        return None;
    }
    chunks.set_block_with(pos, block, rotation, SetBlockFlags::NO_PARTICLES).ok()?;
    let (list, chest) = (entry.drop_list.clone()?, chest_at(world, pos)?);
    world.entity_mut(chest).insert(UnrolledLoot(list.clone()));
    Some((chest, list))
}

/// Each stack goes to a free slot of its own. A roll that gives nothing is tried again when the chest is next loaded.
fn fill(world: &mut World, content: &Content, chest: Entity, pos: BlockPos, list: &str) {
    let (stacks, mut rng) = (roll_loot(world, content, &DropList::named(list)), rng_at(world, pos));
    let Ok(mut chest) = world.get_entity_mut(chest) else { return };
    if stacks.is_empty() {
        return;
    }
    let Some(mut container) = chest.get_mut::<Container>() else { return };
    let mut free: Vec<u16> = (0..container.capacity()).filter(|&slot| container.get(slot).is_none()).collect();
    rng.shuffle(&mut free);
    let has_room = !free.is_empty();
    for (slot, stack) in free.into_iter().zip(stacks) {
        container.replace(slot, Some(stack));
    }
    if has_room {
        chest.remove::<UnrolledLoot>();
    }
}

/// Random numbers that depend only on the world's seed and a place.
fn rng_at(world: &World, pos: BlockPos) -> fastrand::Rng {
    fastrand::Rng::with_seed(FxBuildHasher.hash_one((world.resource::<WorldSettings>().seed, pos)))
}
