//! What follows from a player's reports of their movement: corrections, and the damage of a fall.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::Attack;
use hylith_ecs::Raised;
use hylith_play::{Health, Motion, PlayerMove};
use hylith_protocol::packets::{ClientMovement, SavedMovementStates, SetMovementStates};
use hylith_server::Server;
use hylith_voxel::HEIGHT;
use hylith_world::{Chunks, WorldSettings};

use crate::actor::{self, Actor};
use crate::blocks::is_wall;
use crate::{Dead, hurt};

/// How fast a player in adventure mode may go, sideways and up. A sprint is 9 blocks a second; gliders and dashes
/// are faster.
const TOP_SPEED: f64 = 30.0;
/// The blocks that they may cover at once, as when reports that were held up arrive together.
pub(crate) const MOST_LEEWAY: f64 = 48.0;
/// How far above the feet the body is tested. It is low, so that a player who crouches or slides passes.
const TESTED_HEIGHT: f64 = 0.45;
/// How far a player may have risen and come down again between two reports.
const HOP: f64 = 1.0;
/// The most points that are tested on one straight line.
const MAX_SAMPLES: f64 = 1024.0;
/// The orders in which the three axes can be taken.
const AXIS_ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
/// The speed up to which a roll takes all the harm from a fall, and the share that it takes beyond that.
const SOFT_ROLL: f64 = 25.0;
const ROLL_SHARE: f64 = 0.33;

pub(crate) fn renewed(leeway: f64, seconds: f64) -> f64 {
    (leeway + TOP_SPEED * seconds).min(MOST_LEEWAY.max(leeway))
}

pub(crate) fn vet(world: &mut World, step: &mut Raised<PlayerMove>) {
    let PlayerMove { player, from, to, .. } = **step;
    if actor::is_creative(world, player) {
        return;
    }
    let length = (to - from).with_y((to.y - from.y).max(0.0)).length();
    let is_flying = world.get::<Motion>(player).is_some_and(|motion| motion.0.flying);
    if is_flying {
        world.get_mut::<Motion>(player).into_iter().for_each(|mut motion| motion.0.flying = false);
        let landing = SetMovementStates { movement_states: Some(SavedMovementStates { flying: false }) };
        actor::link(world, player).inspect(|link| link.send(&landing));
    }
    let is_near = world.get::<Actor>(player).is_none_or(|actor| length <= actor.leeway);
    if is_flying || !is_near || goes_through_a_wall(world.resource(), from, to) {
        return step.cancel();
    }
    world.get_mut::<Actor>(player).into_iter().for_each(|mut actor| actor.leeway -= length);
}

/// Whether walls, floors or ceilings leave no way between the two ends of a step. Only whole cubes count, and whoever
/// is inside one may leave it.
///
/// A report tells only where a step ended, and the straight line to there may cut the edge of a ledge that the player
/// went round. So a step also passes if they could have gone up or down, then across, and then down or up.
fn goes_through_a_wall(chunks: &Chunks, from: DVec3, to: DVec3) -> bool {
    let content = chunks.content();
    let is_free = |feet: DVec3| !is_wall(chunks, &content, feet + DVec3::Y * TESTED_HEIGHT);
    // A fall may be of any length, and there are no blocks to meet above or below the world.
    let [from, to] = [from, to].map(|feet| feet.with_y(feet.y.clamp(-2.0, f64::from(HEIGHT) + 1.0)));
    if !is_free(from) || is_line_free(from, to, &is_free) {
        return false;
    }
    let is_free_at = |level: f64| {
        let corners = [from, from.with_y(level), to.with_y(level), to];
        corners.windows(2).all(|leg| is_line_free(leg[0], leg[1], &is_free))
    };
    ![from.y, to.y, from.y + HOP].into_iter().any(is_free_at)
}

/// Whether a body that is free at `from` can follow the line to `to`.
///
/// The line is taken in pieces of at most one block, and each piece one axis at a time, in any order that is free. So
/// no wall is stepped over, and the line may graze one corner but not pass between two that touch.
fn is_line_free(from: DVec3, to: DVec3, is_free: &impl Fn(DVec3) -> bool) -> bool {
    let pieces = from.distance(to).ceil().min(MAX_SAMPLES);
    let mut start = from;
    for piece in 1..=pieces as u32 {
        let end = from.lerp(to, f64::from(piece) / pieces);
        let is_free_in_order = |order: &[usize; 3]| {
            let mut point = start;
            order.iter().all(|&axis| {
                point[axis] = end[axis];
                is_free(point)
            })
        };
        if !AXIS_ORDERS.iter().any(is_free_in_order) {
            return false;
        }
        start = end;
    }
    true
}

pub(crate) fn on_movement(world: &mut World, player: Entity, report: &ClientMovement) {
    let Ok(mut entity) = world.get_entity_mut(player) else { return };
    let Ok((mut actor, &Motion(states), health, is_dead)) =
        entity.get_components_mut::<(&mut Actor, &Motion, &Health, Has<Dead>)>()
    else {
        return;
    };
    // The report that lands may already have the speed of standing still.
    let speed = report.velocity.map(|velocity| -velocity.y).filter(|&down| down > 0.0 || !states.on_ground);
    actor.fall_speed = speed.unwrap_or(actor.fall_speed);
    if is_dead || report.teleport_ack.is_some() || states.in_fluid || states.climbing || states.flying || states.gliding
    {
        actor.fall_speed = 0.0;
    }
    if !states.on_ground || actor.fall_speed <= 0.0 {
        return;
    }
    let (speed, most_health) = (std::mem::take(&mut actor.fall_speed), f64::from(health.max));
    let physics = world.resource::<Server>().content().movement_settings();
    let excess = speed - f64::from(physics.min_fall_speed_to_engage_roll);
    if excess > 0.0 && world.resource::<WorldSettings>().switches.is_fall_damage_enabled {
        let share = match states.rolling {
            true if speed <= SOFT_ROLL => 0.0,
            true if speed <= f64::from(physics.max_fall_speed_to_engage_roll) => 1.0 - ROLL_SHARE,
            _ => 1.0,
        };
        let amount = (most_health / 100.0 * ((0.58 * excess).powi(2) + 10.0)).floor() * share;
        hurt(world, player, &Attack::new("Fall", amount.floor().min(1e9) as f32), None);
    }
}
