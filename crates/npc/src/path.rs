//! Path finding: A* over the middles of cells, with a limit on the work in one tick.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use bevy_ecs::prelude::*;
use glam::{DVec3, IVec3};
use hylith_ecs::Delta;
use hylith_npc_assets::MotionController;
use hylith_physics::BlockView;
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, TICK, Transform};
use rustc_hash::FxHashSet;

use crate::step::MoveProfile;
use crate::{Body, Mind};

/// The most nodes that one A* search expands.
const MAX_NODES_PER_SEARCH: usize = 600;
/// The nodes that all searches of a tick expand together. The last search may go over.
const NODES_PER_TICK: f64 = 900.0;
/// A long tick may expand more nodes, up to this many times as many.
const MAX_BUDGETS_PER_TICK: f64 = 4.0;
/// The cost of one step.
const STEP_COST: u32 = 10;
/// The estimated cost of each block to the goal. Overrating it a little keeps the search narrow.
const ESTIMATE_PER_BLOCK: f64 = 12.0;
/// The steps to neighbouring cells. A walker takes only the first four.
const SIDES: [DVec3; 6] = [DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z, DVec3::Y, DVec3::NEG_Y];

/// The NPCs that wait for a path, oldest first, each with its goal.
#[derive(Resource, Default)]
pub(crate) struct PathRequests(pub(crate) VecDeque<(Entity, DVec3)>);

pub(crate) fn find(
    mut npcs: Query<(&mut Body, &mut Mind, &Transform)>,
    (mut requests, chunks, delta): (ResMut<PathRequests>, Res<Chunks>, Res<Delta>),
) {
    let content = chunks.content();
    let blocks = BlockView::ticking(&chunks, &content);
    let mut budget = (NODES_PER_TICK * delta.0.div_duration_f64(TICK).min(MAX_BUDGETS_PER_TICK)) as usize;
    while budget > 0
        && let Some((entity, goal)) = requests.0.pop_front()
    {
        let Ok((mut body, mut mind, transform)) = npcs.get_mut(entity) else { continue };
        if mind.take_path_request(goal) {
            let (route, cost) = search(&blocks, &body.profile, transform.position, goal);
            budget = budget.saturating_sub(cost);
            body.follow(route);
        }
    }
}

/// A place that the search has reached.
#[derive(Clone, Copy)]
struct Node {
    position: DVec3,
    /// The index of the node from which it was reached.
    parent: Option<usize>,
    steps: u32,
}

/// The way to `goal`, or to the place found that is nearest to it, last step first; and how many nodes were expanded.
fn search(blocks: &BlockView<'_>, profile: &MoveProfile, from: DVec3, goal: DVec3) -> (Vec<DVec3>, usize) {
    let sides = if matches!(profile.controller, MotionController::Walk(_)) { &SIDES[..4] } else { &SIDES[..] };
    let start = BlockPos::containing(from).center().with_y(from.y);
    let estimate = |position: DVec3| ((goal - position).abs().element_sum() * ESTIMATE_PER_BLOCK) as u32;
    let cell = |position: DVec3| IVec3::from(BlockPos::containing(position));
    let mut nodes = vec![Node { position: start, parent: None, steps: 0 }];
    let (mut open, mut seen) = (BinaryHeap::from([Reverse((0, 0))]), FxHashSet::from_iter([cell(start)]));
    let (mut nearest, mut expanded) = (0, 0);
    while expanded < MAX_NODES_PER_SEARCH
        && let Some(Reverse((_, index))) = open.pop()
    {
        expanded += 1;
        let Node { position, steps, .. } = nodes[index];
        if estimate(position) < estimate(nodes[nearest].position) {
            nearest = index;
        }
        if position.distance_squared(goal) <= 1.0 {
            break;
        }
        for &side in sides {
            if !seen.contains(&cell(position + side))
                && let Some(next) = profile.step(blocks, position + side)
                && seen.insert(cell(next))
            {
                open.push(Reverse((STEP_COST * (steps + 1) + estimate(next), nodes.len())));
                nodes.push(Node { position: next, parent: Some(index), steps: steps + 1 });
            }
        }
    }
    if nearest == 0 {
        return (Vec::new(), expanded);
    }
    let way_back = std::iter::successors(Some(nodes[nearest]), |node| Some(nodes[node.parent?]));
    (way_back.map(|node| node.position).collect(), expanded)
}
