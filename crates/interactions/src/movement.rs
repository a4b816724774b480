//! Puts back a player whose client reports a step that no player can take.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::Pushed;
use hylith_ecs::Raised;
use hylith_physics::BlockView;
use hylith_play::{PlayerMove, actor};
use hylith_protocol::packets::{SavedMovementStates, SetMovementStates};
use hylith_replication::Motion;
use hylith_voxel::{BlockPos, HEIGHT};
use hylith_world::{Chunks, Tick};

/// How fast a player in adventure mode may go, sideways and up. A sprint is 9 blocks a second; gliders and dashes
/// are faster.
const MAX_SPEED: f64 = 30.0;
/// The blocks that they may cover at once, as when reports that were held up arrive together.
const MAX_BUDGET: f64 = 48.0;
/// Pushes raise that to at most this, so that they cannot be saved up for a leap across the world.
const MAX_PUSHED_BUDGET: f64 = 512.0;
/// A push is taken to carry a player at its full speed for this many seconds.
const PUSH_SECONDS: f64 = 2.0;
/// How far above the feet the body is tested. It is low, so that a player who crouches or slides passes.
const TESTED_HEIGHT: f64 = 0.45;
/// How far a player may have risen and come down again between two reports.
const HOP: f64 = 1.0;
/// The most points that are tested on one straight line.
const MAX_SAMPLES: f64 = 1024.0;
/// The orders in which the three axes can be taken.
const AXIS_ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

/// The blocks that a player may still cover.
#[derive(Component)]
pub(crate) struct MovementBudget(f64);

impl Default for MovementBudget {
    fn default() -> Self {
        Self(MAX_BUDGET)
    }
}

/// What a push has added beyond the usual limit stays until it is used.
pub(crate) fn renew_budgets(mut budgets: Query<&mut MovementBudget>, tick: Res<Tick>) {
    for mut budget in &mut budgets {
        budget.0 = (budget.0 + MAX_SPEED * tick.elapsed.as_secs_f64()).min(MAX_BUDGET.max(budget.0));
    }
}

pub(crate) fn on_pushed(world: &mut World, push: &mut Raised<Pushed>) {
    allow_push(world, push.entity, f64::from(push.velocity.length()));
}

/// Lets a player move as far as a push of this many blocks a second takes them.
pub(crate) fn allow_push(world: &mut World, player: Entity, speed: f64) {
    if let Some(mut budget) = world.get_mut::<MovementBudget>(player) {
        budget.0 = (budget.0 + PUSH_SECONDS * speed).min(MAX_PUSHED_BUDGET);
    }
}

pub(crate) fn check(world: &mut World, step: &mut Raised<PlayerMove>) {
    let PlayerMove { player, from, to, .. } = **step;
    if actor::is_creative(world, player) {
        return;
    }
    if let Some(mut motion) = world.get_mut::<Motion>(player).filter(|motion| motion.0.flying) {
        motion.0.flying = false;
        if let Some(link) = actor::link(world, player) {
            link.send(&SetMovementStates { movement_states: Some(SavedMovementStates { flying: false }) });
        }
        return step.cancel();
    }
    if !try_step(world, player, from, to) {
        step.cancel();
    }
}

/// Tells whether a player can take a step, and if so counts it against their speed.
pub(crate) fn try_step(world: &mut World, player: Entity, from: DVec3, to: DVec3) -> bool {
    // Falling costs nothing.
    let length = (to - from).with_y((to.y - from.y).max(0.0)).length();
    let is_too_far = world.get::<MovementBudget>(player).is_some_and(|budget| length > budget.0);
    if is_too_far || goes_through_a_wall(world.resource(), from, to) {
        return false;
    }
    if let Some(mut budget) = world.get_mut::<MovementBudget>(player) {
        budget.0 -= length;
    }
    true
}

/// Whether walls, floors or ceilings leave no way between the two ends of a step. Only whole cubes count, and whoever
/// is inside one may leave it.
///
/// A report tells only where a step ended, and the straight line to there may cut the edge of a ledge that the player
/// went round. So a step also passes if they could have gone up or down, then across, and then down or up.
fn goes_through_a_wall(chunks: &Chunks, from: DVec3, to: DVec3) -> bool {
    let content = chunks.content();
    let blocks = BlockView::loaded(chunks, &content);
    let is_free = |feet: DVec3| !blocks.is_wall(BlockPos::containing(feet + DVec3::Y * TESTED_HEIGHT));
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
