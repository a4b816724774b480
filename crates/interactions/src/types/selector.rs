//! `Selector`, which forks a chain for each entity and each block in a shape.
//!
//! A player's client says which entities it has hit, since it saw them where they were a moment ago. Each is checked
//! against the shape's reach and against walls. The server itself finds the blocks, and an NPC's victims.

use bevy_ecs::prelude::*;
use glam::{DVec3, Vec3};
use hylith_combat::{Dead, Living};
use hylith_content::{Action, NO_INDEX};
use hylith_physics::{BlockView, BoundingBox};
use hylith_play::{Player, actor};
use hylith_protocol::packets::*;
use hylith_world::{Entities, Transform};

use super::can_reach_entity;
use super::shapes::{self, MAX_BODY_RADIUS, Viewpoint, Volume};
use crate::engine::{ForkKind, Victim};
use crate::{Step, blocks};

/// The most entities that one step forks for.
const MAX_VICTIMS: usize = 64;
/// The most blocks that one step forks for.
const MAX_BLOCKS: usize = 32;
/// Testing an entity against a shape costs about as much as looking at this many cells.
const CELLS_PER_ENTITY: usize = 16;

pub(super) fn run(world: &World, step: &mut Step<'_>, select: &SelectInteraction) {
    let Some(mut user) = Viewpoint::of(world, step.content, step.context.user) else { return step.fail() };
    if let Some(client) = step.client {
        user = user.as_reported(client.attacker_pos.map(vector), client.attacker_rot);
        for hit in client.hit_entities.iter().flatten() {
            take_reported_hit(world, step, select, user, hit);
        }
    }
    let hit_block = match step.interaction.action {
        Action::Selector { hit_block } => hit_block,
        _ => NO_INDEX,
    };
    if let Some(shares) = new_share(step)
        && (step.client.is_none() || hit_block != NO_INDEX)
    {
        let volume = Volume::of(&select.selector, user, shares);
        step.examined_cells = volume.cell_count();
        if step.client.is_none() {
            select_entities(world, step, select, user, &volume);
        }
        if hit_block != NO_INDEX {
            select_blocks(world, step, &volume, hit_block);
        }
    }

    if step.client.is_some() {
        return step.follow_client();
    }
    let has_branch = select.next != NO_INDEX || select.failed != NO_INDEX;
    let lacks_entity = select.hit_entity != NO_INDEX && step.state.victim_count == 0;
    let lacks_block = hit_block != NO_INDEX && step.state.seen_blocks.is_empty();
    let has_missed = match select.fail_on {
        FailOnType::Neither => false,
        FailOnType::Entity => lacks_entity,
        FailOnType::Block => lacks_block,
        FailOnType::Either => lacks_entity || lacks_block,
    };
    if has_branch && has_missed && step.state.record.state == InteractionState::Finished {
        step.fail();
    }
}

/// The part of the run time, as shares from 0 to 1, that has passed since the step last ran, if any has.
fn new_share(step: &Step<'_>) -> Option<[f64; 2]> {
    if step.run_time() <= 0.0 {
        return step.is_first_run.then_some([0.0, 1.0]);
    }
    let [from, to] = [step.state.earlier_time, step.time()].map(|time| f64::from(time / step.run_time()).min(1.0));
    (to > from).then_some([from, to])
}

fn take_reported_hit(
    world: &World,
    step: &mut Step<'_>,
    select: &SelectInteraction,
    user: Viewpoint,
    hit: &SelectedHitEntity,
) {
    let Some(entity) = world.resource::<Entities>().by_network_id(hit.network_id) else { return };
    let Some(transform) = world.get::<Transform>(entity) else { return };
    if step.state.seen_entities.contains(&entity) {
        return;
    }
    let reach = shapes::reach(&select.selector) + actor::LAG_ALLOWANCE;
    let bounds = world.get::<BoundingBox>(entity).copied().unwrap_or_default().at(transform.position);
    let is_in_reach = if shapes::needs_sight(&select.selector) {
        can_reach_entity(world, step.content, step.context.user, entity, reach)
    } else {
        Viewpoint::of(world, step.content, step.context.user)
            .is_some_and(|own| bounds.nearest_to(own.eye).distance(own.eye) <= reach)
    };
    if !is_in_reach {
        return;
    }
    // Which way the victim faces is the server's to say, or any hit could be claimed to come from behind.
    let seen_at = hit.position.map(vector).filter(|seen| seen.distance(transform.position) <= actor::LAG_ALLOWANCE);
    let location = hit.hit_location.map(|location| bounds.nearest_to(Vec3::from(location).as_dvec3()));
    fork_for_entity(world, step, select, user, (entity, seen_at.unwrap_or(transform.position), location));
}

fn select_entities(world: &World, step: &mut Step<'_>, select: &SelectInteraction, user: Viewpoint, volume: &Volume) {
    let (blocks, mut met) = (BlockView::loaded(world.resource(), step.content), Vec::new());
    for (entity, _) in world.resource::<Entities>().within(user.feet, shapes::reach(&select.selector) + MAX_BODY_RADIUS)
    {
        step.examined_cells += CELLS_PER_ENTITY;
        if entity != step.context.user
            && world.get::<Living>(entity).is_some()
            && let (Some(body), Some(&Transform { position, .. })) =
                (world.get::<BoundingBox>(entity), world.get(entity))
            && let Some(share) = volume.meets(&blocks, body.at(position), position)
        {
            met.push((share, entity, position, body.at(position).nearest_to(user.eye)));
        }
    }
    met.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    met.truncate(if matches!(volume, Volume::Ray { .. }) { 1 } else { MAX_VICTIMS });
    for (_, entity, position, location) in met {
        if !step.state.seen_entities.contains(&entity) {
            fork_for_entity(world, step, select, user, (entity, position, Some(location)));
        }
    }
}

fn fork_for_entity(
    world: &World,
    step: &mut Step<'_>,
    select: &SelectInteraction,
    user: Viewpoint,
    (entity, position, hit_location): (Entity, DVec3, Option<DVec3>),
) {
    let is_owner = entity == step.context.owner && select.ignore_owner;
    let Some(living) = world.get::<Living>(entity) else { return };
    if is_owner || step.state.seen_entities.len() >= MAX_VICTIMS {
        return;
    }
    step.state.seen_entities.push(entity);
    let is_vulnerable =
        !living.is_invulnerable && !actor::is_creative(world, entity) && world.get::<Dead>(entity).is_none();
    let holds = |matcher: &EntityMatcher| match matcher.r#type {
        EntityMatcherType::VulnerableMatcher => is_vulnerable != matcher.invert,
        EntityMatcherType::Player => world.get::<Player>(entity).is_some() != matcher.invert,
        EntityMatcherType::Server => false,
    };
    let root = match select.hit_entity_rules.iter().flatten().rfind(|rule| rule.matchers.iter().all(holds)) {
        Some(rule) => rule.next,
        None if is_vulnerable => select.hit_entity,
        None => NO_INDEX,
    };
    if root == NO_INDEX {
        return;
    }
    let mut context = step.context.clone();
    let yaw = world.get::<Transform>(entity).map_or(0.0, |transform| transform.body.yaw);
    (context.target, context.block, context.hit_location, context.hit_detail) =
        (Some(entity), None, hit_location, None);
    context.victim = Some(Victim { position, yaw, number: step.state.victim_count });
    context.source = Some((user.feet, user.look.yaw));
    step.state.victim_count += 1;
    step.fork(root, context, ForkKind::HitEntity);
}

fn select_blocks(world: &World, step: &mut Step<'_>, volume: &Volume, root: i32) {
    for cell in volume.blocks(&BlockView::loaded(world.resource(), step.content)) {
        if step.state.seen_blocks.len() >= MAX_BLOCKS {
            return;
        }
        if let Some((origin, _)) = blocks::origin(world, cell)
            && !step.state.seen_blocks.contains(&origin)
        {
            step.state.seen_blocks.push(origin);
            let mut context = step.context.clone();
            (context.target, context.block, context.hit_location) = (None, Some(origin), None);
            step.fork(root, context, ForkKind::HitBlock);
        }
    }
}

fn vector(Position { x, y, z }: Position) -> DVec3 {
    DVec3::new(x, y, z)
}
