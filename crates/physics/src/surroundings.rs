//! The components that tell an entity what is round it, and the system that keeps them true.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_voxel::{BlockId, BlockPos};
use hylith_world::{Chunks, EntityScale, Model, Transform};

use crate::{BlockView, BoundingBox};

/// How close to a block's top counts as resting on it.
const CONTACT: f64 = 0.01;
/// A larger box is tested for collisions only this many blocks along each axis.
const MAX_EXTENT: f64 = 32.0;

/// The blocks round an entity, kept up to date for entities that have it. They are air where nothing is loaded.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PositionData {
    /// The block at the feet.
    pub inside: BlockId,
    /// The block just under the feet.
    pub standing_on: BlockId,
}

/// The solid blocks that an entity's [`BoundingBox`] meets, kept up to date for entities that have both.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CollisionResult {
    /// The cells whose block it overlaps.
    pub blocks: Vec<BlockPos>,
    /// Whether it rests on one.
    pub on_ground: bool,
}

type Resized = Or<(Changed<Model>, Changed<EntityScale>)>;

pub(crate) fn update(
    resized: Query<(Entity, &Model, Option<&EntityScale>), Resized>,
    mut placed: Query<(&Transform, &mut PositionData)>,
    mut colliding: Query<(&Transform, &BoundingBox, &mut CollisionResult)>,
    chunks: Res<Chunks>,
    mut commands: Commands,
) {
    let content = chunks.content();
    for (entity, model, scale) in &resized {
        if let Some(asset) = content.model(&model.id) {
            let scale = f64::from(model.scale * scale.map_or(1.0, |scale| scale.0));
            let bounds = BoundingBox { min: asset.hitbox.min * scale, max: asset.hitbox.max * scale };
            commands.entity(entity).try_insert(bounds);
        }
    }

    let block_at = |point| chunks.block(BlockPos::containing(point)).map_or(BlockId::EMPTY, |block| block.id);
    for (&Transform { position, .. }, mut data) in &mut placed {
        let standing_on = block_at(position - DVec3::Y * CONTACT);
        data.set_if_neq(PositionData { inside: block_at(position), standing_on });
    }

    let blocks = BlockView::loaded(&chunks, &content);
    for (transform, body, mut result) in &mut colliding {
        let BoundingBox { min, max } = body.at(transform.position);
        let max = max.min(min + MAX_EXTENT);
        let soles = BoundingBox { min: min - DVec3::Y * CONTACT, max: max.with_y(min.y) };
        let on_ground = blocks.solid_cells(soles).next().is_some();
        result
            .set_if_neq(CollisionResult { blocks: blocks.solid_cells(BoundingBox { min, max }).collect(), on_ground });
    }
}
