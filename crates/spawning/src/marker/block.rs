//! Blocks that keep a marker beside them.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::{EntityRemoving, Raised, RemoveReason, Store};
use hylith_npc::{NpcAssets, Vector};
use hylith_voxel::ChunkPos;
use hylith_world::{BlockEntity, Chunks, Entities, Transform};
use serde::{Deserialize, Serialize};

use super::{MarkerState, SpawnMarker, add_marker};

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

/// The id and position of the marker that a block should have, and that marker if it exists. A block stores no link to
/// its marker, so it is found by id and position.
fn wanted(world: &World, block: Entity) -> Option<(String, DVec3, Option<Entity>)> {
    let (own, block) = world.get_entity(block).ok()?.get_components::<(&MarkerBlock, &BlockEntity)>().ok()?;
    let config = own.config.as_ref()?;
    let position = block.pos.center() - DVec3::Y / 2.0 + DVec3::from(config.marker_offset);
    let is_match = |marker: &Entity| {
        world.get::<SpawnMarker>(*marker).is_some_and(|marker| marker.id().eq_ignore_ascii_case(&config.spawn_marker))
    };
    if !Transform::is_possible(position) {
        return None;
    }
    let mut near = world.resource::<Entities>().within(position, 0.01).map(|(entity, _)| entity);
    Some((config.spawn_marker.clone(), position, near.find(is_match)))
}

pub(crate) fn keep_at_blocks(world: &mut World) {
    let assets = world.resource::<NpcAssets>().clone();
    for block in world.query_filtered::<Entity, With<MarkerBlock>>().iter(world).collect::<Vec<_>>() {
        let Some((id, position, marker)) = wanted(world, block) else { continue };
        let is_ticking = world.resource::<Chunks>().is_ticking(ChunkPos::containing(position));
        let asset = if is_ticking { assets.markers.get(&id).ok() } else { None };
        let marker = marker.or_else(|| add_marker(world, asset?, Transform::at(position)));
        if let Some(mut state) = marker.and_then(|marker| world.get_mut::<MarkerState>(marker)) {
            state.has_block = true;
        }
    }
}

pub(super) fn drop_marker(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    if removing.reason == RemoveReason::Remove
        && let Some((.., Some(marker))) = wanted(world, removing.entity)
    {
        world.remove_entity_with(marker, RemoveReason::Remove, |_| ());
    }
}
