//! Explosions.

use bevy_ecs::prelude::*;
use glam::{DVec3, IVec3};
use hylith_combat::{Attack, Living, Strike, strike};
use hylith_content::{Action, Content, Explosion};
use hylith_physics::{BlockView, BoundingBox, cells_on_line};
use hylith_protocol::packets::InteractionType;
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, Entities, Transform};

use crate::Step;
use crate::blocks::{breaking, origin};

pub(crate) fn run(world: &mut World, step: &mut Step<'_>) -> bool {
    use InteractionType::{Collision, CollisionEnter, CollisionLeave};
    let (Action::Explode(explosion), context) = (&step.interaction.action, &*step.context) else { return false };
    let touched =
        if matches!(context.kind, Collision | CollisionEnter | CollisionLeave) { context.block } else { None };
    let at_user = world.get::<Transform>(context.user).map(|user| user.position);
    let Some(center) = context.hit_location.or(touched.map(BlockPos::center)).or(at_user) else { return false };
    explode(world, step.content, explosion, center, context.owner);
    step.examined_cells = (2.0 * explosion.block_radius + 1.0).powi(3) as usize;
    true
}

/// Blocks go first, so that only those which survive shield anyone. `owner` is not spared.
pub(crate) fn explode(world: &mut World, content: &Content, explosion: &Explosion, center: DVec3, owner: Entity) {
    damage_blocks(world, content, explosion, BlockPos::containing(center), owner);
    let near = world.resource::<Entities>().within(center, explosion.entity_radius);
    let victims: Vec<_> = near.filter(|&(entity, _)| world.get::<Living>(entity).is_some()).collect();
    for (victim, position) in victims {
        let bounds = world.get::<BoundingBox>(victim).copied().unwrap_or_default().at(position);
        let head = bounds.center().with_y(bounds.max.y - 0.1);
        let blocks = BlockView::loaded(world.resource(), content);
        let is_exposed = |part| cells_on_line(center, part).skip(1).all(|cell| !blocks.is_wall(cell));
        let closeness = 1.0 - center.distance(position) / explosion.entity_radius;
        if closeness > 0.0 && (is_exposed(bounds.center()) || is_exposed(head)) {
            let mut attack = Attack::default();
            let amount = explosion.entity_damage * closeness.powf(explosion.entity_falloff) as f32;
            (attack.damage, attack.knockback) = (vec![("Environment".into(), amount)], explosion.knockback);
            let mut details = Strike::by(world, Some(owner));
            details.source = Some((center, 0.0));
            strike(world, victim, &attack, details);
        }
    }
}

/// Hits each block from the middle outwards, unless a solid one still stands between it and the middle.
fn damage_blocks(world: &mut World, content: &Content, explosion: &Explosion, middle: BlockPos, owner: Entity) {
    if explosion.block_radius <= 0.0 {
        return;
    }
    let (reach, outer_radius) = (explosion.block_radius as i32, explosion.block_radius.max(explosion.entity_radius));
    let span = move || -reach..=reach;
    let cube = span().flat_map(|x| span().flat_map(move |y| span().map(move |z| IVec3::new(x, y, z))));
    let mut offsets: Vec<_> = cube.filter(|offset| offset.as_dvec3().length() <= explosion.block_radius).collect();
    offsets.sort_by_key(|offset| offset.length_squared());
    for offset in offsets {
        let cell = middle.offset(offset);
        let Some((pos, block)) = origin(world, cell).filter(|&(pos, _)| pos == cell) else { continue };
        let chunks = world.resource::<Chunks>();
        let is_solid = |other| chunks.block(other).is_none_or(|block| content.block(block.id).is_solid());
        if !cells_on_line(middle.center(), cell.center())
            .any(|other| other != cell && other != middle && is_solid(other))
        {
            let strength = 1.0 - (offset.as_dvec3().length() / outer_radius).powf(explosion.block_falloff);
            breaking::blast(world, content, owner, (pos, block), explosion, strength as f32);
        }
    }
}
