//! Blocks that keep a marker beside them.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::{EntityRemoving, Raised, RemoveReason, Store};
use hylith_npc::{NpcAssets, Vector};
use hylith_voxel::ChunkPos;
use hylith_world::{BlockEntity, Chunks, Entities, Transform};
use serde::{Deserialize, Serialize};

use super::{Post, SpawnMarker, add_marker};

#[derive(Component, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct MarkerBlock {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    config: Option<Config>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Config {
    spawn_marker: String,
    #[serde(default)]
    marker_offset: Vector,
}

/// The marker that a block wants, its place, and the one that is there. A block knows its marker by those two alone.
fn wanted(world: &World, block: Entity) -> Option<(String, DVec3, Option<Entity>)> {
    let (own, block) = world.get_entity(block).ok()?.get_components::<(&MarkerBlock, &BlockEntity)>().ok()?;
    let config = own.config.as_ref()?;
    let position = block.pos.center() - DVec3::Y / 2.0 + DVec3::from(config.marker_offset);
    let is_it = |marker: &Entity| {
        world.get::<SpawnMarker>(*marker).is_some_and(|marker| marker.id().eq_ignore_ascii_case(&config.spawn_marker))
    };
    let mut near = world
        .resource::<Entities>()
        .within(Some(position).filter(|&at| Transform::is_possible(at))?, 0.01)
        .map(|(entity, _)| entity);
    Some((config.spawn_marker.clone(), position, near.find(is_it)))
}

pub(crate) fn keep_at_blocks(world: &mut World) {
    let assets = world.resource::<NpcAssets>().clone();
    for block in world.query_filtered::<Entity, With<MarkerBlock>>().iter(world).collect::<Vec<_>>() {
        let Some((id, position, marker)) = wanted(world, block) else { continue };
        let asset = assets
            .markers
            .get(&id)
            .ok()
            .filter(|_| world.resource::<Chunks>().is_ticking(ChunkPos::containing(position)));
        let marker = marker.or_else(|| add_marker(world, asset?, Transform::at(position)));
        marker.and_then(|marker| world.get_mut::<Post>(marker)).into_iter().for_each(|mut post| post.has_block = true);
    }
}

pub(super) fn drop_marker(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    if let Some((.., Some(marker))) = wanted(world, removing.entity).filter(|_| removing.reason == RemoveReason::Remove)
    {
        world.remove_entity_with(marker, RemoveReason::Remove, |_| ());
    }
}
