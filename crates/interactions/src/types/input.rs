//! The types that follow what the player presses. For an entity without a client, each makes up the answer.

use bevy_ecs::prelude::*;
use glam::{DVec3, Vec3};
use hylith_combat::{Effects, Living, push};
use hylith_content::Action;
use hylith_play::actor;
use hylith_protocol::packets::*;
use hylith_world::{Entities, TICKS_PER_SECOND, Transform, WorldSettings};

use super::conditions;
use crate::engine::{Flow, ForkKind};
use crate::{Step, movement};

/// A client's `charge_value` while the button is still held.
const STILL_HELD: f32 = -1.0;
/// How many seconds a charge may be short by the server's own clock, since packets do not all take equally long.
const CHARGE_SLACK: f32 = 0.1;

/// What `Charging` and `Wielding` have in common.
struct Hold<'a> {
    branches: &'a [(f32, i32)],
    forks: &'a [(InteractionType, i32)],
    is_indefinite: bool,
}

pub(super) fn chaining(step: &mut Step<'_>, chaining: &ChainingInteraction) {
    let (count, flag_count) = (chaining.chaining_next.len(), chaining.flags.as_ref().map_or(0, Vec::len));
    let label = match step.client.map(|client| (client.flag_index, client.chaining_index)) {
        Some((-1, -1)) => return step.wait_for_client(),
        Some((-1, entry)) => usize::try_from(entry).ok().filter(|&entry| entry < count),
        Some((flag, _)) => usize::try_from(flag).ok().filter(|&flag| flag < flag_count).map(|flag| count + flag),
        None => Some(next_in_combo(step, chaining)),
    };
    match label {
        Some(label) => step.finish_at(label),
        None => {
            step.fail();
            step.state.flow = Flow::Cancel;
        }
    }
}

fn next_in_combo(step: &mut Step<'_>, chaining: &ChainingInteraction) -> usize {
    let id = chaining.chain_id.as_ref().unwrap_or(&step.interaction.id);
    let allowance = f64::from(chaining.chaining_allowance);
    let entry = match step.owner.combos.get(id) {
        Some(&(last, at)) if allowance <= 0.0 || step.now - at <= allowance => last + 1,
        _ => 0,
    };
    let entry = entry % chaining.chaining_next.len().max(1);
    step.owner.combos.insert(id.clone(), (entry, step.now));
    entry
}

pub(super) fn charging(step: &mut Step<'_>, charging: &ChargingInteraction) {
    let (branches, forks) = (charging.charged_next.as_deref(), charging.forks.as_deref());
    let is_indefinite = charging.allow_indefinite_hold;
    hold(step, &Hold { branches: branches.unwrap_or_default(), forks: forks.unwrap_or_default(), is_indefinite });
    step.owner.is_charging |= step.state.record.state == InteractionState::NotFinished;
}

pub(super) fn wielding(world: &World, step: &mut Step<'_>, wielding: &WieldingInteraction) {
    let broken = &step.content.gameplay(&world.resource::<WorldSettings>().gameplay).survival.stamina_broken_effect;
    let mut effects = world.get::<Effects>(step.context.user).into_iter().flat_map(|effects| &effects.active);
    if !step.is_first_run && effects.any(|effect| effect.id == *broken) {
        return step.fail();
    }
    let (branches, forks) = (wielding.charged_next.as_deref(), wielding.forks.as_deref());
    hold(step, &Hold { branches: branches.unwrap_or_default(), forks: forks.unwrap_or_default(), is_indefinite: true });
    if let (InteractionState::NotFinished, Action::Wielding(guard)) =
        (step.state.record.state, &step.interaction.action)
    {
        step.owner.guard = Some(guard.clone());
    }
}

fn hold(step: &mut Step<'_>, hold: &Hold<'_>) {
    let longest = hold.branches.iter().map(|&(seconds, _)| seconds).fold(0.0, f32::max);
    step.set_state(InteractionState::NotFinished);
    let client = step.client;
    let charge = match client {
        Some(client) if client.state == InteractionState::Failed => return step.fail(),
        Some(client) if fork_for_clicks(step, client, hold.forks) => return,
        Some(client) if client.charge_value == STILL_HELD => {
            step.is_waiting = !hold.is_indefinite && step.time() > longest;
            return;
        }
        Some(client) => client.charge_value,
        None => {
            let wanted = step.context.charge_seconds;
            let charge = if hold.is_indefinite { wanted } else { wanted.min(longest) };
            if step.time() < charge {
                return;
            }
            charge
        }
    };

    // The labels are in the order of the times, so the number of those that are reached picks one.
    let reached = hold.branches.iter().map(|&(seconds, _)| seconds).filter(|&seconds| seconds <= charge);
    let (count, needed) = (reached.clone().count(), reached.fold(0.0, f32::max));
    if step.time() + CHARGE_SLACK < needed {
        // The client claims more time than has passed here. It gets its charge when that time has.
        return;
    }
    step.state.record.charge_value = charge;
    match count.checked_sub(1) {
        Some(label) => step.finish_at(label),
        None => step.set_state(InteractionState::Finished),
    }
}

/// Makes the forks for the other buttons that the player has clicked during a hold, one at a time. It tells whether any
/// is still owed.
fn fork_for_clicks(step: &mut Step<'_>, client: &InteractionSyncData, forks: &[(InteractionType, i32)]) -> bool {
    for &(kind, root) in forks {
        if fork_count(client, kind) > fork_count(&step.state.record, kind) {
            if step.state.last_fork != Some(InteractionState::NotFinished) {
                let mut context = step.context.clone();
                context.kind = kind;
                step.fork(root, context, ForkKind::Predicted);
                count_fork(&mut step.state.record, kind);
            }
            return true;
        }
    }
    false
}

fn fork_count(record: &InteractionSyncData, kind: InteractionType) -> i32 {
    record.fork_counts.iter().flatten().find(|(own, _)| *own == kind).map_or(0, |&(_, count)| count)
}

fn count_fork(record: &mut InteractionSyncData, kind: InteractionType) {
    let counts = record.fork_counts.get_or_insert_default();
    match counts.iter_mut().find(|(own, _)| *own == kind) {
        Some((_, count)) => *count += 1,
        None => counts.push((kind, 1)),
    }
}

/// Forks once for each block of a drag, no faster than the asset allows.
pub(super) fn drag(step: &mut Step<'_>, root: i32, per_tick: i32, per_gesture: i32) {
    let Some(client) = step.client else { return step.fail() };
    let (kind, made) = (step.context.kind, step.state.record.total_forks);
    let wanted = fork_count(client, kind);
    if wanted < made || wanted > per_gesture {
        return step.fail();
    }
    let ticks = (step.time() * TICKS_PER_SECOND as f32).round() as i32;
    for _ in made..wanted.min(per_tick.saturating_mul(ticks.saturating_add(1))) {
        step.fork(root, step.context.clone(), ForkKind::Predicted);
        count_fork(&mut step.state.record, kind);
    }
    step.set_state(if step.state.record.total_forks < wanted { InteractionState::NotFinished } else { client.state });
    if step.state.record.state == InteractionState::ItemChanged {
        step.fail();
    }
}

/// Failing stands for a held button.
pub(super) fn first_click(step: &mut Step<'_>) {
    match step.client.map(|client| client.state) {
        Some(InteractionState::NotFinished) => step.wait_for_client(),
        Some(InteractionState::Failed) => step.fail(),
        None if step.context.charge_seconds > 0.0 => step.fail(),
        _ => step.set_state(InteractionState::Finished),
    }
}

pub(super) fn movement_condition(step: &mut Step<'_>) {
    let direction = step.client.map_or(MovementDirection::None, |client| client.movement_direction);
    step.state.record.movement_direction = direction;
    step.finish_at(direction as usize);
}

pub(super) fn select_place_mode(world: &World, step: &mut Step<'_>) {
    let label = actor::place_mode(world, step.context.owner) as usize;
    step.state.record.next_label = label as i32;
    step.finish_at(label);
}

/// A player's client pushes itself. The server pushes anyone else.
pub(super) fn apply_force(world: &mut World, step: &mut Step<'_>, force: &ApplyForceInteraction) {
    let (user, time) = (step.context.user, step.time());
    let is_new_tick = step.is_first_run || time > step.state.earlier_time;
    if step.client.is_some() && step.is_first_run {
        let speed: f32 = force.forces.iter().map(|one| one.force.abs()).sum();
        movement::allow_push(world, user, f64::from(speed * (1.0 + force.duration)));
    } else if step.client.is_none() && is_new_tick && (step.is_first_run || time < force.duration) {
        push_along_look(world, user, force);
    }
    step.set_state(InteractionState::NotFinished);
    if step.is_first_run || !is_new_tick {
        return;
    }

    let has_time_run_out = time >= step.run_time();
    let outcome = match step.client {
        Some(client) => client.apply_force_state,
        None if time < force.duration => ApplyForceState::Waiting,
        None if force.wait_for_ground && conditions::grounded(world, step, 0.1) => ApplyForceState::Ground,
        None if force.wait_for_collision && is_near_another(world, user, force.raycast_distance) => {
            ApplyForceState::Collision
        }
        None if step.run_time() > 0.0 || !force.wait_for_ground => ApplyForceState::Timer,
        None => ApplyForceState::Waiting,
    };
    step.state.record.apply_force_state = outcome;
    match outcome {
        ApplyForceState::Timer if has_time_run_out => step.finish_at(0),
        ApplyForceState::Ground if time >= force.ground_check_delay => step.finish_at(1),
        ApplyForceState::Collision if time >= force.collision_check_delay => step.finish_at(2),
        _ => step.state.record.apply_force_state = ApplyForceState::Waiting,
    }
}

fn push_along_look(world: &mut World, entity: Entity, force: &ApplyForceInteraction) {
    let Some(&Transform { look, .. }) = world.get(entity) else { return };
    let pitch = match force.vertical_clamp {
        Some(range) => look.pitch.max(range.inclusive_min).min(range.inclusive_max),
        None => look.pitch,
    };
    let mut velocity = DVec3::ZERO;
    for one in &force.forces {
        let direction = Vec3::from(one.direction).as_dvec3().normalize_or_zero();
        let direction = if one.adjust_vertical { direction.rotate_x(pitch.into()) } else { direction };
        velocity += direction.rotate_y(look.yaw.into()) * f64::from(one.force);
    }
    push(world, entity, velocity.as_vec3(), force.change_velocity_type == ChangeVelocityType::Set);
}

fn is_near_another(world: &World, entity: Entity, distance: f32) -> bool {
    let Some(own) = world.get::<Transform>(entity) else { return false };
    let mut near = world.resource::<Entities>().within(own.position, f64::from(distance).min(16.0));
    near.any(|(other, _)| other != entity && world.get::<Living>(other).is_some())
}
