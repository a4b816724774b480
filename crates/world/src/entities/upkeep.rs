//! The systems that keep built-in components true.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::Content;
use hylith_voxel::{BlockId, BlockPos};

use super::*;
use crate::{Chunks, Tick};

/// How close to a block's top counts as resting on it.
const CONTACT: f64 = 0.01;
/// A larger box is tested for collisions only this many blocks along each axis.
const MAX_EXTENT: f64 = 32.0;

/// An effect whose asset is missing keeps its time, since the pack may come back.
pub(crate) fn count_down_effects(mut all: Query<&mut Effects>, (tick, chunks): (Res<Tick>, Res<Chunks>)) {
    let content = chunks.content();
    for mut effects in &mut all {
        let mut is_news = false;
        effects.bypass_change_detection().active.retain_mut(|effect| {
            if effect.infinite || content.effect(&effect.id).is_none() {
                return true;
            }
            let before = effect.remaining_duration;
            effect.remaining_duration -= tick.elapsed.as_secs_f32();
            // Whole seconds are enough for saves and for new viewers.
            is_news |= before.ceil() != effect.remaining_duration.ceil() || effect.remaining_duration <= 0.0;
            effect.remaining_duration > 0.0
        });
        if is_news {
            effects.set_changed();
        }
    }
}

type Resized = Or<(Changed<Model>, Changed<EntityScale>)>;

pub(crate) fn update_surroundings(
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
            commands
                .entity(entity)
                .try_insert(BoundingBox { min: asset.hitbox.min * scale, max: asset.hitbox.max * scale });
        }
    }
    let block = |point| chunks.block(BlockPos::containing(point)).map_or(BlockId::EMPTY, |block| block.id);
    for (&Transform { position, .. }, mut data) in &mut placed {
        data.set_if_neq(PositionData { inside: block(position), standing_on: block(position - DVec3::Y * CONTACT) });
    }
    for (&Transform { position, .. }, bounds, mut result) in &mut colliding {
        let (min, max) = (position + bounds.min, position + bounds.max);
        let on_ground = overlaps(&chunks, &content, min - DVec3::Y * CONTACT, max.with_y(min.y)).next().is_some();
        result.set_if_neq(CollisionResult { blocks: overlaps(&chunks, &content, min, max).collect(), on_ground });
    }
}

/// The cells in a box whose solid block has a hitbox in it.
fn overlaps(chunks: &Chunks, content: &Content, min: DVec3, max: DVec3) -> impl Iterator<Item = BlockPos> {
    let (first, last) = (BlockPos::containing(min), BlockPos::containing(max.min(min + MAX_EXTENT)));
    let cells = (first.y..=last.y).flat_map(move |y| {
        (first.z..=last.z).flat_map(move |z| (first.x..=last.x).map(move |x| BlockPos::new(x, y, z)))
    });
    cells.filter(move |&cell| {
        let Some(block) = chunks.block(cell).filter(|block| content.block(block.id).is_solid()) else { return false };
        let corner = block.filler.origin(cell).center() - 0.5;
        content.hitbox(content.block(block.id).hitbox).boxes.iter().any(|part| {
            let (low, high) = block.rotation.turn_box(part.min, part.max);
            (corner + low).cmplt(max).all() && (corner + high).cmpgt(min).all()
        })
    })
}
