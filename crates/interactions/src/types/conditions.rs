//! The types that only test something.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::{Effects, compare};
use hylith_content::{Action, NO_INDEX};
use hylith_physics::{BlockView, BoundingBox};
use hylith_play::Player;
use hylith_protocol::packets::*;
use hylith_replication::Motion;
use hylith_world::{Transform, WorldSettings};

use crate::Step;
use crate::blocks::face_direction;

pub(super) fn movement_and_mode(world: &World, step: &mut Step<'_>, condition: &ConditionInteraction) {
    let user = step.context.user;
    let states = world.get::<Motion>(user).map(|motion| motion.0).unwrap_or_default();
    let tests = [
        (condition.jumping, states.jumping),
        (condition.swimming, states.swimming),
        (condition.crouching, states.crouching),
        (condition.running, states.running),
        (condition.flying, states.flying),
        (condition.gliding, states.gliding),
    ];
    let is_in_mode = match (condition.required_game_mode, world.get::<Player>(user)) {
        (Some(mode), Some(player)) => player.game_mode() == mode,
        _ => true,
    };
    let holds = is_in_mode && tests.iter().all(|&(wanted, actual)| wanted.is_none_or(|wanted| wanted == actual));
    step.set_state(if holds { InteractionState::Finished } else { InteractionState::Failed });
}

pub(super) fn effects(world: &World, step: &Step<'_>, condition: &EffectConditionInteraction) -> bool {
    let Some(entity) = step.context.entity(condition.entity_target) else { return true };
    let active = world.get::<Effects>(entity).map_or(&[][..], |effects| &effects.active);
    let has = |&index: &i32| {
        let effect = step.content.effect_at(index);
        effect.is_some_and(|effect| active.iter().any(|own| own.id.eq_ignore_ascii_case(&effect.name)))
    };
    match condition.r#match {
        Match::All => condition.entity_effects.iter().all(has),
        Match::None => !condition.entity_effects.iter().any(has),
    }
}

pub(super) fn durability(world: &World, step: &Step<'_>, condition: &DurabilityConditionInteraction) -> bool {
    let Some(stack) = step.context.held_stack(world) else { return false };
    let value = match condition.value_type {
        ValueType::Percent if stack.max_durability > 0.0 => 100.0 * stack.durability / stack.max_durability,
        ValueType::Percent => 100.0,
        ValueType::Absolute => stack.durability,
    };
    compare(value as f32, condition.operator, condition.threshold)
}

/// Whether the user stands on the ground, or is at most `tolerance` above it.
pub(super) fn grounded(world: &World, step: &Step<'_>, tolerance: f32) -> bool {
    let user = step.context.user;
    if world.get::<Motion>(user).is_some_and(|motion| motion.0.on_ground || motion.0.in_fluid || motion.0.climbing) {
        return true;
    }
    let Some(transform) = world.get::<Transform>(user) else { return false };
    let feet = BoundingBox { min: DVec3::new(-0.25, 0.0, -0.25), max: DVec3::new(0.25, 0.0, 0.25) };
    let depth = f64::from(tolerance).clamp(0.0, 32.0);
    BlockView::loaded(world.resource(), step.content).ground(feet, transform.position, depth).is_some()
}

pub(super) fn memories(world: &World, step: &mut Step<'_>, condition: &MemoriesConditionInteraction) {
    let own = step.content.gameplay(&world.resource::<WorldSettings>().gameplay).survival.memories_level();
    let reached = condition.memories_next.iter().filter(|&&(level, _)| level <= own).count();
    match reached.checked_sub(1) {
        Some(label) => {
            step.state.record.chaining_index = label as i32;
            step.finish_at(label);
        }
        None => step.fail(),
    }
}

pub(super) fn block(world: &mut World, step: &Step<'_>, condition: &BlockConditionInteraction) -> bool {
    let Some((_, block)) = step.visible_block(world) else { return false };
    let (kind, face) = (step.content.block(block.id), face_direction(step.block_face()));
    let tags = match &step.interaction.action {
        Action::BlockCondition { tags } => &tags[..],
        _ => &[],
    };
    condition.matchers.iter().flatten().enumerate().any(|(position, matcher)| {
        let wanted_face = face_direction(matcher.face).as_dvec3();
        let wanted_face = if matcher.static_face { wanted_face } else { block.rotation.turn(wanted_face) };
        let is_on_face = matcher.face == BlockFace::None || wanted_face.round().as_ivec3() == face;
        let is_block = matcher.block.as_ref().is_none_or(|wanted| {
            let tag = tags.get(position).and_then(Option::as_deref);
            wanted.id.as_ref().is_none_or(|id| kind.rules.item.as_ref() == Some(id))
                && wanted.state.as_ref().is_none_or(|state| kind.state_name() == state)
                && (wanted.tag_index == NO_INDEX || tag.is_some_and(|tag| kind.has_tag(tag)))
        });
        is_on_face && is_block
    })
}
