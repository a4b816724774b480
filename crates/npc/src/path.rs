//! Ways round obstacles: A* over the middles of cells, on a budget.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use bevy_ecs::prelude::*;
use glam::{DVec3, IVec3};
use hylith_ecs::Delta;
use hylith_npc_assets::MotionController;
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, TICK, Transform};
use rustc_hash::FxHashSet;

use crate::stride::Build;
use crate::{Body, Land, Mind};

/// The places that one search may look on from.
const MOST_PLACES: usize = 600;
/// The places that all searches of a tick may look on from. The last search may go over.
const BUDGET: f64 = 900.0;
/// The most ticks' budgets that one long tick gets.
const MOST_BUDGETS: f64 = 4.0;
const SIDES: [DVec3; 6] = [DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z, DVec3::Y, DVec3::NEG_Y];

/// The NPCs that wait for a path, oldest first, each with its goal.
#[derive(Resource, Default)]
pub(crate) struct Requests(pub(crate) VecDeque<(Entity, DVec3)>);

pub(crate) fn find(
    mut npcs: Query<(&mut Body, &mut Mind, &Transform)>,
    (mut requests, chunks, delta): (ResMut<Requests>, Res<Chunks>, Res<Delta>),
) {
    let content = chunks.content();
    let land = Land::new(&chunks, &content);
    let mut budget = (BUDGET * delta.0.div_duration_f64(TICK).min(MOST_BUDGETS)) as usize;
    while budget > 0
        && let Some((entity, goal)) = requests.0.pop_front()
    {
        let Ok((mut body, mut mind, transform)) = npcs.get_mut(entity) else { continue };
        if mind.take_path_request(goal) {
            let (route, cost) = search(&land, &body.build, transform.position, goal);
            budget = budget.saturating_sub(cost);
            body.follow(route);
        }
    }
}

/// The way to `goal`, or to the place found that is nearest to it, last step first; and the places looked on from.
fn search(land: &Land<'_>, build: &Build, from: DVec3, goal: DVec3) -> (Vec<DVec3>, usize) {
    let sides = if matches!(build.controller, MotionController::Walk(_)) { &SIDES[..4] } else { &SIDES[..] };
    let middle = BlockPos::containing(from).center().with_y(from.y);
    // Overrating the rest of the way a little keeps the search narrow.
    let rest = |place: DVec3| ((goal - place).abs().element_sum() * 12.0) as u32;
    let key = |place: DVec3| IVec3::from(BlockPos::containing(place));
    // Each place, the one before it, and the steps to it.
    let mut places = vec![(middle, 0, 0)];
    let (mut open, mut seen) = (BinaryHeap::from([Reverse((0, 0))]), FxHashSet::from_iter([key(middle)]));
    let (mut best, mut cost) = (0, 0);
    while cost < MOST_PLACES
        && let Some(Reverse((_, index))) = open.pop()
    {
        cost += 1;
        let (place, _, steps) = places[index];
        if rest(place) < rest(places[best].0) {
            best = index;
        }
        if place.distance_squared(goal) <= 1.0 {
            break;
        }
        for next in sides.iter().filter(|&&side| !seen.contains(&key(place + side))).collect::<Vec<_>>() {
            if let Some(next) = build.step(land, place + *next).filter(|&next| seen.insert(key(next))) {
                open.push(Reverse((10 * (steps + 1) + rest(next), places.len())));
                places.push((next, index, steps + 1));
            }
        }
    }
    let back = std::iter::successors((best > 0).then_some(best), |&index| (index > 0).then(|| places[index].1));
    (back.map(|index| places[index].0).collect(), cost)
}
